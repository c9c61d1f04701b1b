"""Who pays more and who less than under MU, by group and along a column."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fairreport.analysis.study import Study
from fairreport.analysis.study.disclosure.rows import Rows, shown_rows
from fairreport.analysis.study.disclosure.tables import published_rows
from fairreport.analysis.study.grouping import Grouping
from fairreport.designs.columns import is_number
from fairreport.errors import InputError, shown
from fairreport.inputs.clean.labels import band_names
from fairreport.inputs.tally import UNKNOWN
from fairreport.inputs.text import text_of
from fairreport.results.comparison import Shift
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
    """People by group, or by group and band. -1 is in none.

    listed: each segment's place, group and band, and whether it is hidden.
    """

    of_person: Array
    size: int
    listed: Sequence[tuple[int, str, str | None, bool]]

    @classmethod
    def by_group(cls, grouping: Grouping, cells: Array) -> Self:
        """`cells` has each person's cell in the Tally."""
        listed = [(row, name, None, bool(grouping.suppressed[row])) for row, name in enumerate(grouping.names)]
        return cls(grouping.group_of[cells], len(grouping.names), listed)

    @classmethod
    def by_band(cls, study: Study, columns: Sequence[str], cells: Array, bands: Bands) -> dict[str, Self]:
        """For these attributes, with the segments hidden that would give a few people away beside the audit's rows."""
        groupings, width, tables = [study.grouping(column) for column in columns], len(bands.names), []
        for grouping in groupings:
            group_of = grouping.group_of[cells]
            segment_of = np.where(group_of == UNKNOWN, -1, group_of * width + bands.codes)
            sizes = np.bincount(segment_of + 1, minlength=len(grouping.names) * width + 1)[1:]
            is_open = np.repeat(~grouping.suppressed, width) & (sizes >= study.settings.min_group)
            tables.append(Rows(segment_of, sizes * is_open * 1.0))
        fixed = [Rows(one.row_of[cells], one.worth) for one in published_rows(study.groupings, study.sliced)]
        masks, found = shown_rows([*tables, *fixed], np.ones(len(cells)), study.settings.min_group), {}
        for grouping, table, mask in zip(groupings, tables, masks, strict=False):
            # Empty and hidden segments are listed alike, in the bands that show somebody.
            wanted = np.outer(~grouping.suppressed, mask.reshape(-1, width).any(axis=0))
            listed = [
                (place, grouping.names[place // width], bands.names[place % width], not mask[place])
                for place in np.flatnonzero(wanted).tolist()
            ]
            found[grouping.name] = cls(table.row_of, len(mask), listed)
        return found

    def shifts(self, before: Array, after: Array, weights: Array, harm: bool) -> tuple[Shift, ...]:
        # Equal models can differ in their last digits.
        moved = np.where(np.isclose(after, before, rtol=1e-7, atol=0), 0, after - before) * (-1 if harm else 1)
        terms = (None, weights, weights * before, weights * after, moved > 0, moved < 0)
        people, weight, old, new, gain, lose = (
            np.bincount(self.of_person + 1, term, self.size + 1)[1:] for term in terms
        )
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
