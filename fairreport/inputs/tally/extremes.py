"""The most extreme amount, which may be a placeholder such as 999999."""

from typing import Any

import numpy as np

from fairreport.stats import Array


class CoarseSummaryError(Exception):
    """An engine's bins hide the most extreme amount, or who holds it. Grouping by `extreme_keys` reveals both."""

    def __init__(self, low: float, high: float) -> None:
        super().__init__(low, high)
        self.low, self.high = low, high


def find_extreme(least: Array, most: Array, people: Array | None) -> tuple[float, Array]:
    """The lowest or the highest amount, whichever is farther from the median person's, and a mask of its rows.

    A row's amounts run from `least` to `most`, which differ only in an engine's bins. A tie goes to the highest.
    Of an even number of people, the median person is the lower of the middle two, as in `Run.quantiles`.
    """
    low, high = float(least.min()), float(most.max())
    total = len(least) if people is None else int(people.sum())

    def is_high(amounts: Array) -> bool:
        # Counting those in the lower half of the range places the median without a sort.
        lower = _in_lower_half(amounts, low, high)
        return 2 * int(np.count_nonzero(lower) if people is None else people[lower].sum()) >= total

    side = is_high(most)
    extreme, holds = (high, most == high) if side else (low, least == low)
    if least is not most and (side != is_high(least) or (least[holds] != most[holds]).any()):
        raise CoarseSummaryError(low, high)
    return extreme + 0.0, holds  # -0.0 becomes 0.0, so that row order cannot pick between them.


def extreme_keys(amount: Any, low: float, high: float) -> dict[str, Any]:
    """What an engine must group by for `find_extreme` to be exact."""
    return {"lowest": amount == low, "highest": amount == high, "half": _in_lower_half(amount, low, high)}


def _in_lower_half(amount: Any, low: float, high: float) -> Any:
    return high - amount >= amount - low
