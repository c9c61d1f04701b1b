"""Numbers as readers see them. Rounding is honest: it never lands on 0, 100% or a limit that the figure is not on."""

import math
import re
from calendar import month_name
from collections.abc import Iterable
from decimal import Decimal

UNDEFINED = "—"
MINUS = "−"
_MOST_DECIMALS = 15


def count(number: float | None) -> str:
    return UNDEFINED if number is None else f"{round(number):,}".replace("-", MINUS)


def rough(number: float) -> int:
    """Two significant digits, for a figure that is an estimate."""
    return round(float(f"{number:.2g}"))


def fixed(number: float | None, digits: int = 2, edges: Iterable[float] = (), signed: bool = False) -> str:
    """Takes more digits where fewer would print the number as one of the edges."""
    if number is None:
        return UNDEFINED
    beside = [edge for edge in edges if abs(number - edge) > 1e-9]
    while digits < 8 and any((round(number, digits) - edge) * (number - edge) < 1e-18 for edge in beside):
        digits += 1
    rounded = round(number, digits) + 0.0
    return f"{rounded:{'+' if signed and rounded else ''},.{digits}f}".replace("-", MINUS)


def percent(share: float | None, digits: int = 1) -> str:
    if share is None:
        return UNDEFINED
    step = 10.0**-digits
    if 0 < 100 * share <= step / 2:
        return f"<{step:.{digits}f}%"
    if 100 - step / 2 <= 100 * share < 100:
        return f">{100 - step:.{digits}f}%"
    return fixed(100 * share, 0 if share in (0, 1) else digits) + "%"


def change(share: float | None) -> str:
    return UNDEFINED if share is None else fixed(100 * share, 1, signed=True) + "%"


def ratio(value: float | None, min_ratio: float = 0.8) -> str:
    if value is not None and 0 < value < 0.005:
        return "<0.01"
    return fixed(value, 2, (0.8, min_ratio, 1 / min_ratio))


def points(difference: float | None, max_gap: float = 0.1, signed: bool = True) -> str:
    return fixed(None if difference is None else 100 * difference, 1, (100 * max_gap, -100 * max_gap), signed)


def exact(number: float | None, grouped: bool = False) -> str:
    """A cut-off or a setting, with all its digits and no exponent."""
    if number is None:
        return UNDEFINED
    digits = format(Decimal(f"{number + 0:.12g}"), ",f" if grouped or abs(number) >= 10_000 else "f")
    return digits.replace("-", MINUS)


def shortened(number: float) -> float:
    """A cut-off that came from the data, to four digits if its many would tell a reader nothing."""
    short = float(f"{number:.4g}")
    return number if len(exact(number)) <= len(exact(short)) + 2 else short


def about(number: float) -> str:
    return exact(number) if shortened(number) == number else f"about {exact(shortened(number))}"


def quantity(number: float | None, signed: bool = False, beside: float | None = None) -> str:
    """An amount, with as many decimals as its size calls for, and as tell it from one that it stands beside."""
    size = max(abs(number or 0), abs(beside or 0))
    smallest = abs(number or 0) or size
    decimals = 0 if size >= 1000 and smallest >= 10 else 2
    if 0 < smallest < 0.1:
        decimals = 1 - math.floor(math.log10(smallest))
    return fixed(number, decimals_apart(number, beside, min(decimals, _MOST_DECIMALS)), signed=signed)


def decimals_apart(number: float | None, beside: float | None, fewest: int) -> int:
    """The fewest decimals at which two different numbers print differently, within reason."""
    if number is None or beside is None:
        return fewest
    more = range(fewest, fewest + 4)
    return next((decimals for decimals in more if round(number, decimals) != round(beside, decimals)), fewest)


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else fixed(value, 3, (0.05,))


def denominator(*shares: float | None) -> int:
    """The smallest of 100, 1,000 and so on out of which these shares can be told truly, and apart."""
    known = [share for share in shares if share is not None]
    inexact = [share for share in known if 0 < share < 1]
    for base in (100, 1_000, 10_000):
        distorted = any(abs(round(share * base) / (share * base) - 1) > 0.02 for share in inexact)
        coarse = inexact and max(known) * base < (20 if distorted else 10)
        on_an_edge = any(round(share * base) in (0, base) for share in inexact)
        if not coarse and not on_an_edge:
            return base
    return 100_000


def out_of(share: float | None, base: int = 100) -> str:
    """The 42 of "42 in 100"."""
    if share is None:
        return UNDEFINED
    people = round(share * base)
    if 0 < share < 1 and people in (0, base):
        return f"over {base - 1:,}" if people else "under 1"
    return f"{people:,}"


def in_every(share: float | None, base: int | None = None) -> str:
    base = base or (100 if 0.02 <= (share or 0) <= 0.99 else denominator(share))
    return UNDEFINED if share is None else f"{out_of(share, base)} in {base:,}"


def day(moment: str) -> str:
    """An ISO day or month in words; any other text as it is."""
    found = re.fullmatch(r"(\d{4})-(0[1-9]|1[0-2])(?:-(\d\d)(?:T.*)?)?", moment)
    if not found:
        return moment
    month = f"{month_name[int(found[2])]} {found[1]}"
    return f"{int(found[3])} {month}" if found[3] else month
