"""The controls as a regression takes them, over rows that are sorted so that alike people are together."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from fairreport.analysis.adjusted.extremes import is_lopsided
from fairreport.analysis.features.rows import pool_rare
from fairreport.analysis.features.terms import standardise, varies
from fairreport.errors import InputError, listed, shown
from fairreport.inputs.arrays import Combinations
from fairreport.inputs.clean.identifiers import is_identifier
from fairreport.inputs.sampling import shares_of
from fairreport.inputs.tally import Tally
from fairreport.inputs.tally.rows import PersonRows
from fairreport.inputs.tally.runs import SortedScores
from fairreport.results.features import FeatureNote
from fairreport.settings import Settings
from fairreport.stats import Array

# Whole numbers with this many values or fewer are categories.
_MOST_CODES = 12
_MOST_LEVELS = 200
_GLANCE = 2000
_BANDS = 30


class Control(NamedTuple):
    """By row: its numbers, and codes from 0 for the categories, or for a number's blanks. None if they are flat."""

    name: str
    numbers: Array | None
    codes: Array | None
    is_category: bool
    notes: tuple[FeatureNote, ...]


@dataclass(frozen=True)
class SortedRows:
    """A Tally's rows, sorted into cells that are alike in the Tally's own cell and in every control's codes.

    controls: by name, so that the order in which they were given cannot matter.
    order: each sorted row's place in `rows`. starts, sizes: each cell's first row, and how many it has.
    tally_cell: by cell. `levels` has each control's codes by cell, and `numbers` the `quantities`, standardised.
    """

    rows: PersonRows
    controls: tuple[Control, ...]
    order: Array
    starts: Array
    sizes: Array
    tally_cell: Array
    levels: dict[str, Array]
    quantities: tuple[str, ...]
    numbers: Array

    @classmethod
    def of(cls, tally: Tally, settings: Settings, banded: tuple[str, ...] = ()) -> Self:
        """`banded` names the numbers that get a term for each narrow band, beside their line."""
        rows = tally.rows
        assert rows is not None and rows.features is not None
        # Where people have several rows, it takes enough people to make a level, and not just enough rows.
        by_person = tally.heads is not None and not (settings.cluster and settings.repeats == "keep")
        heads = shares_of(rows.cluster, rows.count) if by_person and rows.cluster is not None else rows.count
        controls = tuple(_control(rows.features[name], heads, settings) for name in sorted(settings.controls))
        controls = tuple(_with_bands(one, heads, settings) if one.name in banded else one for one in controls)
        codes = {one.name: one.codes for one in controls if one.codes is not None}
        quantities = {one.name: one.numbers for one in controls if one.numbers is not None}
        if not codes and not quantities:
            raise InputError(
                f"All or nearly all of the audited people are alike in {listed(settings.controls)}, so there is "
                "nothing to adjust for. Check --control and --where."
            )
        cells = Combinations(
            [rows.cell, *codes.values()], [len(tally.count), *(int(one.max()) + 1 for one in codes.values())]
        )
        order, numbers = cells.order(), np.empty((len(quantities), len(rows.cell)))
        for line, values in zip(numbers, quantities.values(), strict=True):
            standardise(np.take(values, order, out=line, mode="clip"))
        starts, levels = np.cumsum(cells.sizes) - cells.sizes, dict(zip(codes, cells.codes[1:], strict=True))
        return cls(rows, controls, order, starts, cells.sizes, cells.codes[0], levels, tuple(quantities), numbers)

    @cached_property
    def lopsided(self) -> tuple[str, ...]:
        return tuple(name for name, scores in zip(self.quantities, self.numbers, strict=True) if is_lopsided(scores))

    @cached_property
    def furthest(self) -> Array:
        """By quantity, the most standard deviations that any value is from the mean."""
        return np.maximum(self.numbers.max(axis=1), -self.numbers.min(axis=1))

    @cached_property
    def heaviest(self) -> float:
        """No person or cluster counts for more in a fit."""
        rows, weight = self.rows, 1.0 if self.rows.weight is None else self.rows.weight.max()
        weight = weight if rows.cluster is None else np.bincount(rows.unit, rows.mass).max()
        return float(weight * (1 if rows.exposure is None else rows.exposure.max()))

    def spread(self, by_cell: Array) -> Array:
        return np.repeat(by_cell, self.sizes)

    def total(self, by_row: Array) -> Array:
        return np.add.reduceat(by_row, self.starts)


def _control(column: pd.Series, heads: Array | None, settings: Settings) -> Control:
    name, edges = str(column.name), settings.bins.get(str(column.name))
    if isinstance(column.dtype, pd.CategoricalDtype):
        if edges:
            raise InputError(f"--bins needs numbers, and the control {shown(name)} is read as categories.")
        return _category(name, column.cat.codes.to_numpy(), heads, settings)
    values = column.to_numpy()
    gaps = np.isnan(values)
    if edges:
        return _category(name, np.where(gaps, -1, np.digitize(values, edges)), heads, settings)
    if _are_codes(values[:_GLANCE]) and _are_codes(values):
        return _category(name, pd.factorize(values, sort=True)[0], heads, settings)
    if is_identifier(name) and not np.nansum(values % 1):
        raise InputError(
            f"The control {shown(name)} is named like an identifier, and is no quantity. If it is a code that many "
            f"people share, add --categorical {shown(name)}. Otherwise leave it out of --control."
        )
    blanks = _category(name, -gaps.astype(np.int8), heads, settings) if gaps.any() else None
    return Control(
        name, values if varies(values) else None, blanks and blanks.codes, False, blanks.notes if blanks else ()
    )


def _with_bands(control: Control, heads: Array | None, settings: Settings) -> Control:
    if control.numbers is None:
        return control
    gaps, shares = np.isnan(control.numbers), np.arange(1, _BANDS) / _BANDS
    values, places = np.unique(control.numbers[~gaps], return_inverse=True)
    people = SortedScores(values, np.bincount(places, None if heads is None else heads[~gaps]))
    bands = np.digitize(control.numbers, np.unique(people.quantiles(shares)))
    codes = _category(control.name, np.where(gaps, -1, bands), heads, settings).codes
    return control._replace(codes=codes, notes=(*control.notes, FeatureNote(name=control.name, reason="banded")))


def _are_codes(values: Array) -> bool:
    distinct = pd.unique(values)
    distinct = distinct[~np.isnan(distinct)]
    return len(distinct) <= _MOST_CODES and not (distinct % 1).any()


def _category(name: str, codes: Array, heads: Array | None, settings: Settings) -> Control:
    """Blanks are a level, and so are the rare values together. Too few of either join the commonest level."""
    people = np.bincount(codes + np.intp(1), heads).round(6)
    blank, people, fewest = people[0], people[1:], settings.min_group
    if not people.any():
        raise InputError(f"The column {shown(name)} is blank in every row that is audited. Check --control.")
    is_rare = (people > 0) & (people < fewest)
    if np.count_nonzero(people >= fewest) > _MOST_LEVELS or (
        is_rare.sum() > _MOST_CODES and 2 * people[is_rare].sum() > people.sum()
    ):
        raise InputError(
            f"The control {shown(name)} has {np.count_nonzero(people):,} different values, too many to find people "
            "who are alike in it. Combine them with [recode] or, if it is an id, leave it out of --control."
        )
    lookup, _ = pool_rare(np.append(np.arange(len(people)), -1), np.append(people, blank), fewest, _MOST_LEVELS)
    sizes = np.bincount(lookup, np.append(people, blank))
    # A term for a few people would fit them exactly, and its part of the gap would give their figures away.
    present, lookup = np.unique(np.where(sizes[lookup] < fewest, sizes.argmax(), lookup), return_inverse=True)
    notes = [FeatureNote(name=name, reason="blanks_flagged")] * bool(blank)
    notes += [FeatureNote(name=name, reason="rare_values_pooled")] * bool(is_rare.any())
    return Control(name, None, lookup.astype(np.uint8)[codes] if len(present) > 1 else None, True, tuple(notes))
