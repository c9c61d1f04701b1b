"""The Tally's sums of amounts, and the most extreme amount, which may be a placeholder such as 999999."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from fairreport.inputs.arrays import Combinations
from fairreport.inputs.table import in_threads
from fairreport.inputs.tally import AMOUNT_SUMS, REST_SUMS
from fairreport.stats import Array

# Each term of a sum is kept to this many bits below the largest term.
_SUM_BITS = 84


def find_extreme(amounts: Array, people: Array | None) -> float:
    """The lowest or the highest amount, whichever is farther from the median person's. A tie goes to the highest.

    Of an even number of people, the median person is the lower of the middle two, as in `Run.quantiles`.
    """
    low, high = float(amounts.min()), float(amounts.max())
    # Counting those in the lower half of the range places the median without a sort.
    lower = in_lower_half(amounts, low, high)
    is_high = 2 * lower.sum() >= len(lower) if people is None else 2 * people[lower].sum() >= people.sum()
    return (high if is_high else low) + 0.0  # -0.0 becomes 0.0, so that row order cannot pick between them.


def in_lower_half(amount: Any, low: float, high: float) -> Any:
    return high - amount >= amount - low


def letters_of(name: str, factors: Mapping[str, Any]) -> str | None:
    """The factors whose product a sum adds up. None if it is 0, for want of an outcome."""
    letters = name if "w" in factors else name.replace("w", "")
    return letters if set(letters) <= set(factors) else None


def product(factors: Mapping[str, Any], letters: str) -> Any:
    return math.prod((factors[letter] for letter in letters), start=1.0)


def sums_of_rows(
    cells: Combinations, order: Array, columns: Mapping[str, Array], people: Array | None, extreme: float
) -> dict[str, Array]:
    """From single rows' amounts `x`, and any outcomes `y` and exposures `w`. `order` lists the rows cell by cell."""
    factors = {letter: column.take(order).astype(np.float64, copy=False) for letter, column in columns.items()}
    people, starts = None if people is None else people.take(order), np.cumsum(cells.sizes) - cells.sizes
    factors["r"] = factors["x"] != extreme
    if "y" in factors:
        unknown = np.isnan(factors["y"])
        factors["e"] = np.abs(factors["x"] - factors["y"])
        factors["e"][unknown] = factors["y"][unknown] = 0
    everyone = cells.sizes if people is None else np.add.reduceat(people, starts)

    def total(letters: str | None) -> Array:
        if not letters:
            return everyone * float(letters is not None)
        return _exact_sums(product(factors, letters), people, starts, int(everyone.sum()))

    names = {name: name for name in AMOUNT_SUMS} | {f"rest_{name}": f"r{name}" for name in REST_SUMS} | {"rest": "r"}
    letters = {name: letters_of(product_of, factors) for name, product_of in names.items()}
    # Without an exposure, several of the sums are the same.
    needed = list(dict.fromkeys(letters.values()))
    totals = dict(zip(needed, in_threads(total, needed, len(order)), strict=True))
    return {name: totals[letters[name]] for name in names if name != "rest"} | {"extreme_n": everyone - totals["r"]}


def sums_of_bins(cells: Combinations, sums: Mapping[str, Array], people: Array, extreme: float) -> dict[str, Array]:
    """From an engine's sums for each bin. A bin that holds the extreme amount holds no other."""
    is_extreme = sums["least"] == extreme
    rest = {f"rest_{name}": cells.total(np.where(is_extreme, 0, sums[name])) for name in REST_SUMS}
    return (
        {name: cells.total(sums[name]) for name in AMOUNT_SUMS} | rest | {"extreme_n": cells.total(people * is_extreme)}
    )


def _exact_sums(terms: Array, people: Array | None, starts: Array, total: int) -> Array:
    """Sums that do not depend on the order of the terms, which are overwritten.

    Each term is cut into pieces on fixed grids, so coarse that no sum of `total` pieces is ever rounded.
    """
    bits = 52 - total.bit_length()
    exponent = math.frexp(max(terms.max(), -terms.min()))[1]
    sums, piece = np.zeros(len(starts)), np.empty_like(terms)
    for step in range(1, math.ceil(_SUM_BITS / bits) + 1):
        # Adding and removing a large number rounds to multiples of its last bit.
        large = math.ldexp(1.5, exponent - step * bits + 52)
        np.subtract(np.add(terms, large, out=piece), large, out=piece)
        terms -= piece
        sums += np.add.reduceat(piece if people is None else piece * people, starts)
    return sums
