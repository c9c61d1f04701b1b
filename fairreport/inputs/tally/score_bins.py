"""Fine bins that an engine can put scores in: decimal steps, made finer wherever scores bunch."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd

_FEWEST_BINS = 3_000
# Ties within a bin blur AUC by at most about half of the bin's share of a group. Amounts only draw distributions.
LARGEST_SCORE_SHARE, LARGEST_AMOUNT_SHARE = 0.002, 0.01
_FEWEST_TO_SPLIT = 16
_ZONES_A_PASS = 12


@dataclass(frozen=True)
class Zone:
    """From `low` to under `high`, bins are 10 ** -digits wide."""

    low: float
    high: float
    digits: int


@dataclass(frozen=True)
class ScoreBins:
    """Bins that are 10 ** -digits wide. Each zone covers one or more of the bins before it, and overrides them."""

    digits: int
    is_float32: bool
    zones: tuple[Zone, ...] = ()

    @classmethod
    def spanning(cls, low: float, high: float, is_float32: bool) -> Self:
        digits = math.ceil(math.log10(_FEWEST_BINS) - math.log10((high - low) or 1))
        return cls(min(digits, _most_digits(max(abs(low), abs(high)))), is_float32)

    def with_edges(self, frame: Any, column: str) -> Any:
        """Add `lower` and `upper`, so that lower <= value < upper, and `digits`."""
        value = nw.col(column)
        # Adding 0 × value keeps these as columns: Polars would divide by a constant inexactly.
        frame = frame.with_columns(
            digits=self._by_zone(value, float),
            times=self._by_zone(value, lambda digits: float(10 ** max(digits, 0))) + value * 0.0,
            over=self._by_zone(value, lambda digits: float(10 ** max(-digits, 0))) + value * 0.0,
        )
        step, times, over = nw.col("step"), nw.col("times"), nw.col("over")
        frame = frame.with_columns(step=(value * times / over).floor().cast(nw.Float64))

        def edge(steps: Any) -> Any:
            exact = steps * over / times
            return exact.cast(nw.Float32).cast(nw.Float64) if self.is_float32 else exact

        # The product is rounded (0.29 * 100 is under 29), so comparing has the last word.
        corrected = step + (value >= edge(step + 1.0)).cast(nw.Float64) - (value < edge(step)).cast(nw.Float64)
        return frame.with_columns(step=corrected).with_columns(lower=edge(step), upper=edge(step + 1.0))

    def _by_zone(self, value: Any, of_digits: Any) -> Any:
        chosen = nw.lit(of_digits(self.digits), nw.Float64)
        for zone in self.zones:
            chosen = nw.when((value >= zone.low) & (value < zone.high)).then(of_digits(zone.digits)).otherwise(chosen)
        return chosen

    def refined(self, bins: pd.DataFrame, groupings: list[Any], largest_share: float) -> Self | None:
        """Finer bins, or None if no bin holds too much of any group.

        `bins` has `rows`, their `least` and `most` values, and `lower`, `upper` and `digits`.
        A grouping is an array with a code for each row of `bins`.
        """
        crowded = pd.concat([_crowded(bins, codes, largest_share) for codes in groupings])
        spread = (crowded["upper"] - crowded["lower"]) / (crowded["most"] - crowded["least"])
        more = np.ceil(np.log10(2 * crowded["share"] / largest_share) + np.log10(spread.clip(1, 1e9))).clip(1, 3)
        limits = [_most_digits(size) for size in np.maximum(crowded["lower"].abs(), crowded["upper"].abs())]
        crowded["finer"] = np.minimum(crowded["digits"] + more, limits)
        crowded = crowded[crowded["finer"] > crowded["digits"]]
        if crowded.empty:
            return None
        crowded = crowded.groupby("lower", as_index=False).max()
        gap = crowded["lower"] - crowded["upper"].shift()
        is_apart = (gap > 20 * (crowded["upper"] - crowded["lower"])) | crowded["finer"].diff().ne(0)
        runs = crowded.groupby(is_apart.cumsum()).agg({"lower": "min", "upper": "max", "finer": "max", "share": "sum"})
        chosen = runs.nlargest(_ZONES_A_PASS, "share").itertuples()
        zones = [*self.zones, *(Zone(float(run.lower), float(run.upper), int(run.finer)) for run in chosen)]
        return replace(self, zones=tuple(sorted(zones, key=lambda zone: zone.digits)))


def _crowded(bins: pd.DataFrame, codes: Any, largest_share: float) -> pd.DataFrame:
    ways = {"rows": "sum", "least": "min", "most": "max", "upper": "max", "digits": "max"}
    found = bins.assign(group=codes).groupby(["group", "lower"]).agg(ways).reset_index()
    found["share"] = found["rows"] / found.groupby("group")["rows"].transform("sum")
    is_crowded = (found["share"] > largest_share) & (found["rows"] >= _FEWEST_TO_SPLIT)
    return found[is_crowded & (found["least"] < found["most"])]


def _most_digits(size: float) -> int:
    """Beyond this, a bin's number would not be a whole float."""
    return min(14 - math.ceil(math.log10(size or 1)), 300)
