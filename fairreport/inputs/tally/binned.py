"""Bring an engine's people into memory as counts by fine bins of their scores or amounts."""

from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from fairreport.inputs.clean.people import CleanedTable
from fairreport.inputs.reading import CleanedFrame
from fairreport.inputs.scan import some, to_table
from fairreport.inputs.scan.engine import EngineScan
from fairreport.inputs.tally import AMOUNT_SUMS
from fairreport.inputs.tally.amounts import in_lower_half, letters_of, product
from fairreport.inputs.tally.cutoffs import positive_when_of, resolve_cutoff
from fairreport.inputs.tally.score_bins import LARGEST_AMOUNT_SHARE, LARGEST_SCORE_SHARE, ScoreBins
from fairreport.settings import Config

# Up to this many rows, an engine hands over exact numbers.
MOST_EXACT_ROWS = 200_000
_MOST_REFINEMENTS, _MOST_COUNTS_TO_REFINE = 12, 2_000_000


def collect_for_tally(table: CleanedTable, config: Config) -> CleanedFrame:
    """Exact numbers if they are in memory or few, and otherwise bins."""
    # These need the rows, of which an engine hands over only the columns that are audited.
    needs_rows = config.weight or config.clustered_by or config.probabilities or config.controls
    scan, name = table.reader.scan, None if needs_rows else config.score or config.amount
    rows = scan.sizes[table.reader.ledger.people() > 0].sum()
    if not name or not isinstance(scan, EngineScan) or rows <= MOST_EXACT_ROWS:
        return table.collect(config.regressors)
    query = _BinnedQuery(table, config, name)
    counts = query.counts()
    for _ in range(_MOST_REFINEMENTS):
        if len(counts) > _MOST_COUNTS_TO_REFINE or not query.refine(counts):
            break
        counts = query.counts()
    frame = query.frame_of(counts)
    if frame.origin.score_bins and isinstance(config.threshold, str) and (cutoff := resolve_cutoff(frame, config)):
        # The rank is now known to within a bin, and the scores in the bins around it make it exact.
        scores = frame.numbers[name]
        value = scores.dtype.type(cutoff.value)
        beside = scores[scores < value].max(initial=-np.inf), value, scores[scores > value].min(initial=np.inf)
        query.exact_near += [float(score) for score in beside if np.isfinite(score)]
        frame = query.frame_of(query.counts())
    return frame


class _BinnedQuery:
    """The group-by of the people by their labels and bin. A bin that holds one of `exact_near` keeps its own values."""

    def __init__(self, table: CleanedTable, config: Config, name: str) -> None:
        ledger, self.table, self.config, self.column = table.reader.ledger, table, config, table.numbers[name]
        # A bin includes its lower edge. Where a tie with the cut-off counts as lower, the scores are negated first.
        self.sign = -1.0 if config.score and positive_when_of(config) in ("above", "at-most") else 1.0
        low, high = sorted(self.sign * end for end in self.column.span(ledger.kept))
        self.bins = ScoreBins.spanning(low, high, self.column.dtype is np.float32)
        cutoffs = [config.threshold, *(value for own in config.thresholds.values() for value in own.values())]
        self.exact_near = [cutoff for cutoff in cutoffs if isinstance(cutoff, float)]
        value = nw.col("value")
        self.frame = table.reader.scan.select(ledger.kept, [*table.keys, *table.quantities])
        self.frame = self.frame.with_columns(value=self.column.value * self.sign)
        self.keys: dict[str, Any] = {}
        self.totals = {"rows": nw.len(), "least": value.min(), "most": value.max()}
        self.totals |= {"people": nw.col(ledger.count).sum() if ledger.count else nw.len()}
        self.letters: dict[str, str | None] = {}
        if config.amount:
            # These keys keep the most extreme amount, and who holds it, exact.
            self.keys = {"lowest": value == low, "highest": value == high, "half": in_lower_half(value, low, high)}
            self._add_sums()

    def _add_sums(self) -> None:
        named = {"x": self.config.amount, "y": self.config.outcome, "w": self.config.exposure}
        factors = {letter: self.table.numbers[name].value for letter, name in named.items() if name}
        if "y" in factors:
            self.keys["unknown"], factors["e"] = factors["y"].is_null(), (factors["x"] - factors["y"]).abs()
        count = self.table.reader.ledger.count
        people = nw.col(count) if count else nw.lit(1.0, nw.Float64)
        self.letters = {name: letters_of(name, factors) for name in AMOUNT_SUMS}
        terms = {f"term_{one}": people * product(factors, one) for one in self.letters.values() if one is not None}
        self.frame = self.frame.with_columns(**terms)
        self.totals |= {name: nw.col(name).sum() for name in terms}

    def counts(self) -> pa.Table:
        lower, points = nw.col("lower"), self.column.rounded(self.sign * at for at in self.exact_near)
        near = some(*((lower <= point) & (nw.col("upper") > point) for point in points))
        edge = nw.when(near).then(nw.col("value")).otherwise(lower) if points else lower
        frame = self.bins.with_edges(self.frame, "value").with_columns(edge=edge, **self.keys)
        counts = to_table(frame.group_by([*self.table.keys, "edge", *self.keys]).agg(**self.totals))
        return to_table(self.bins.with_edges(nw.from_native(counts), "least"))

    def refine(self, counts: pa.Table) -> bool:
        """Split the bins that hold too much of any group. False if none does."""
        bins = counts.select(["rows", "least", "most", "lower", "upper", "digits"]).to_pandas().astype(float)
        groups = [self.table.labels[name].codes(counts) for name in self.config.groups]
        finer = self.bins.refined(bins, groups, LARGEST_AMOUNT_SHARE if self.config.amount else LARGEST_SCORE_SHARE)
        self.bins = finer or self.bins
        return finer is not None

    def frame_of(self, counts: pa.Table) -> CleanedFrame:
        least, zeros = _floats(counts, "least"), np.zeros(len(counts))
        is_binned = not np.array_equal(least, _floats(counts, "most"), equal_nan=True)
        # The sums stand for the outcomes and exposures, so all that is left of those is whether an outcome is known.
        known = np.where(counts["unknown"].to_numpy(), np.nan, 0) if "unknown" in self.keys else zeros
        columns = {one.name: known for one in self.table.numbers.values()}
        columns[self.column.name] = (_floats(counts, "edge") if is_binned else least) * self.sign
        rows = pa.table({key: counts[key] for key in self.table.keys} | columns)
        frame = self.table.frame_of(rows, _floats(counts, "people").astype(np.int64))
        origin = replace(frame.origin, score_bins=len(pd.unique(_floats(counts, "lower"))) if is_binned else None)
        sums = {
            name: zeros if letters is None else np.nan_to_num(_floats(counts, f"term_{letters}"))
            for name, letters in self.letters.items()
        }
        return replace(frame, origin=origin, sums=sums | {"least": least} if sums else None)


def _floats(counts: pa.Table, name: str) -> np.ndarray:
    return counts[name].cast(pa.float64(), safe=False).to_numpy()
