"""Who pays more and who less than under MU, by group and along a column."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fairreport.analysis.study.suppression import hidden_cells
from fairreport.designs.columns import is_number
from fairreport.errors import InputError, shown
from fairreport.inputs.clean.labels import band_names
from fairreport.inputs.text import text_of
from fairreport.results.comparison import Shift
from fairreport.results.tables import GroupTable
from fairreport.stats import Array
from fairreport.stats.rounding import significant

_MOST_BANDS, _MOST_VALUES = 12, 60
_NOT_RECORDED = "not recorded"


@dataclass(frozen=True)
class Bands:
    """The ranges or values of the `along` column, and each person's place among them."""

    names: tuple[str, ...]
    codes: Array

    @classmethod
    def of(cls, column: pd.Series, edges: tuple[float, ...]) -> Self:
        """Only the bands that have people. Those with no value come last, since a total would reveal them anyway."""
        if is_number(column):
            column = _banded(column, edges)
        elif edges:
            raise InputError(f"`bands` cuts numbers, and {shown(column.name)} holds text. Leave `bands` out.")
        column = column.cat.remove_unused_categories()
        names, codes = [str(name) for name in column.cat.categories], column.cat.codes.to_numpy(np.intp)
        if len(names) > _MOST_VALUES:
            raise InputError(
                f"`along` has {len(names):,} bands or values, and the limit is {_MOST_VALUES}. "
                "Choose another column, or combine its values with [recode]."
            )
        if (codes < 0).any():
            codes = np.where(codes < 0, len(names), codes)
            names.append(f"({_NOT_RECORDED})" if _NOT_RECORDED in names else _NOT_RECORDED)
        return cls(tuple(names), codes)


def _banded(column: pd.Series, edges: tuple[float, ...]) -> pd.Series:
    known = column.dropna().to_numpy()
    if not edges and len(np.unique(known)) <= _MOST_BANDS:
        return column.astype("category").cat.rename_categories(lambda value: text_of(float(value)))
    edges = edges or _round_edges(known)
    return pd.cut(column, [-np.inf, *edges, np.inf], right=False, labels=band_names(edges))


def _round_edges(values: Array) -> tuple[float, ...]:
    """Even, round steps; or rounded deciles, if those would put most people in one band."""
    low, high = np.quantile(values, [0.01, 0.99])
    if high > low:
        unit = 10.0 ** math.floor(math.log10((high - low) / _MOST_BANDS))
        step = next(unit * size for size in (1, 2, 5, 10, 20) if (high - low) / (unit * size) <= _MOST_BANDS)
        edges = [significant(step * place, 12) for place in range(math.floor(low / step) + 1, math.ceil(high / step))]
        if edges and np.bincount(np.searchsorted(edges, values, "right")).max() <= 0.4 * len(values):
            return tuple(edges)
    above_least = values[values > values.min()]
    deciles = np.quantile(above_least, np.arange(10) / 10, method="inverted_cdf")
    return tuple(sorted({significant(decile, 2) for decile in deciles}))


@dataclass(frozen=True)
class Segments:
    """People by group, or by group and band. `listed` has each segment's place, group, band, and if it is hidden."""

    of_person: Array
    size: int
    listed: list[tuple[int, str, str | None, bool]]

    @classmethod
    def of(cls, groups: pd.Series, table: GroupTable, bands: Bands | None, min_group: int) -> Self:
        # People with no recorded group take a last row, which is never shown.
        names, columns = list(groups.cat.categories), bands.names if bands else (None,)
        rows = np.where(groups.isna(), len(names), groups.cat.codes).astype(np.intp)
        of_person = rows * len(columns) + (bands.codes if bands else 0)
        sizes = np.bincount(of_person, minlength=(len(names) + 1) * len(columns)).reshape(-1, len(columns))
        open_groups = {group.name for group in table.shown_groups if (group.n or 0) >= min_group}
        secret = np.array([*(name not in open_groups for name in names), True])
        hidden = secret[:, None]
        if bands:
            # A band's total is not shown here, but another attribute's table can add up to it.
            hidden = hidden_cells(sizes, min_group, secret, sizes.sum(axis=0) < min_group) | hidden
        # Which bands a suppressed group has people in would say something about them.
        wanted = ((sizes > 0) | hidden) & ~secret[:, None] if bands else np.ones_like(hidden)
        listed = [
            (row * len(columns) + band, names[row], columns[band], bool(hidden[row, band]))
            for row, band in np.argwhere(wanted[:-1]).tolist()
        ]
        return cls(of_person, sizes.size, listed)

    def shifts(self, before: Array, after: Array, weights: Array, harm: bool) -> tuple[Shift, ...]:
        # Equal models can differ in their last digits.
        moved = np.where(np.isclose(after, before, rtol=1e-7, atol=0), 0, after - before) * (-1 if harm else 1)
        terms = (None, weights, weights * before, weights * after, moved > 0, moved < 0)
        people, weight, old, new, gain, lose = (np.bincount(self.of_person, term, self.size) for term in terms)
        return tuple(
            Shift(group=group, band=band, suppressed=True)
            if hidden
            else Shift(
                group=group,
                band=band,
                n=int(people[cell]),
                before=old[cell] / weight[cell],
                after=new[cell] / weight[cell],
                change=new[cell] / old[cell] - 1 if old[cell] > 0 else None,
                gain=int(gain[cell]),
                lose=int(lose[cell]),
            )
            for cell, group, band, hidden in self.listed
        )
