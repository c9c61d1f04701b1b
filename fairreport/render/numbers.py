"""Numbers and dates as readers see them. Rounding never lands on 0, 100% or a limit that the figure is not on."""

import contextlib
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal, localcontext
from functools import lru_cache

from babel import Locale
from babel.dates import format_date, format_skeleton
from babel.numbers import format_decimal

UNDEFINED = "—"
MINUS = "−"
_MOST_DECIMALS = 15


@dataclass(frozen=True)
class NumberFormat:
    """This chooses the digits, and Babel writes them in the locale's way."""

    locale: Locale

    def fixed(self, number: float | None, digits: int = 0, edges: Iterable[float] = (), signed: bool = False) -> str:
        """Takes more digits where fewer would print the number as one of the edges."""
        if number is None:
            return UNDEFINED
        beside = [edge for edge in edges if abs(number - edge) > 1e-9]
        while digits < 8 and any((round(number, digits) - edge) * (number - edge) < 1e-18 for edge in beside):
            digits += 1
        return _written(f"{number:.{digits}f}", f"#,##0{_decimals(digits)}", self.locale, signed)

    def percent(self, share: float | None, digits: int = 1, bare: bool = False) -> str:
        """`bare` leaves out the per cent sign."""
        if share is None:
            return UNDEFINED
        bound, value, step = "", 100 * share, 10.0**-digits
        if 0 < value <= step / 2:
            bound, value = "<", step
        elif 100 - step / 2 <= value < 100:
            bound, value = ">", 100 - step
        digits = 0 if share in (0, 1) else digits
        return bound + (self.fixed(value, digits) if bare else self._per_cent(value, digits))

    def change(self, share: float | None) -> str:
        return UNDEFINED if share is None else self._per_cent(100 * share, 1, signed=True)

    def ratio(self, value: float | None, min_ratio: float = 0.8) -> str:
        if value is not None and 0 < value < 0.005:
            return "<" + self.fixed(0.01, 2)
        return self.fixed(value, 2, (0.8, min_ratio, 1 / min_ratio))

    def points(self, difference: float | None, max_gap: float = 0.1, signed: bool = True) -> str:
        return self.fixed(None if difference is None else 100 * difference, 1, (100 * max_gap, -100 * max_gap), signed)

    def p_value(self, value: float | None) -> str:
        return "<" + self.fixed(0.001, 3) if value is not None and value < 0.001 else self.fixed(value, 3, (0.05,))

    def exact(self, number: float | None, grouped: bool = False) -> str:
        """A cut-off or a setting, with all its digits and no exponent."""
        if number is None:
            return UNDEFINED
        digits, whole = _digits(number), "#,##0" if grouped or abs(number) >= 10_000 else "0"
        return _written(digits, whole + _decimals(len(digits.partition(".")[2])), self.locale)

    def quantity(self, number: float | None, signed: bool = False, beside: float | None = None) -> str:
        return self.fixed(number, decimals_of(number, beside), signed=signed)

    def day(self, moment: str) -> str:
        """An ISO day, month or quarter in words; any other text as it is."""
        with contextlib.suppress(ValueError):
            return format_date(datetime.strptime(moment.partition("T")[0], "%Y-%m-%d"), "long", self.locale)
        with contextlib.suppress(ValueError):
            return format_skeleton("yMMMM", datetime.strptime(moment, "%Y-%m"), locale=self.locale)
        if quarter := re.fullmatch(r"([0-9]{4})-?Q([1-4])", moment):
            return format_skeleton("yQQQ", datetime(int(quarter[1]), 3 * int(quarter[2]), 1), locale=self.locale)
        return moment

    def _per_cent(self, value: float, digits: int, signed: bool = False) -> str:
        pattern = self.locale.percent_formats[None].pattern.replace("0", f"0{_decimals(digits)}")
        return _written(f"{value:.{digits}f}e-2", pattern, self.locale, signed)


def rough(number: float) -> int:
    """Two significant digits, for a figure that is an estimate."""
    return round(float(f"{number:.2g}"))


def shortened(number: float) -> float:
    """A cut-off that came from the data, to four digits if its many would tell a reader nothing."""
    short = float(f"{number:.4g}")
    return number if len(_digits(number)) <= len(_digits(short)) + 2 else short


def decimals_to_subtract(amount: float, beside: float) -> int:
    """One decimal more where two rounded amounts would not subtract to their gap as it is shown."""
    digits, gap = decimals_of(amount, beside), abs(amount - beside)
    seen = abs(round(amount, digits) - round(beside, digits))
    return digits + (decimals_of(gap) == digits and round(seen, digits) != round(gap, digits))


def decimals_of(amount: float | None, beside: float | None = None) -> int:
    """As many decimals as an amount's size calls for, and as tell it from one that it stands beside."""
    size = max(abs(amount or 0), abs(beside or 0))
    smallest = abs(amount or 0) or size
    decimals = 0 if size >= 1000 and smallest >= 10 else 2
    if 0 < smallest < 0.1:
        decimals = 1 - math.floor(math.log10(smallest))
    return decimals_apart(amount, beside, min(decimals, _MOST_DECIMALS))


def decimals_apart(number: float | None, beside: float | None, fewest: int) -> int:
    """The fewest decimals at which two different numbers print differently, within reason."""
    if number is None or beside is None:
        return fewest
    more = range(fewest, fewest + 4)
    return next((decimals for decimals in more if round(number, decimals) != round(beside, decimals)), fewest)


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


def out_of(share: float, base: int) -> tuple[int, bool]:
    """The 42 of "42 in 100", and whether that is none or all of them only by rounding."""
    people = round(share * base)
    return people, 0 < share < 1 and people in (0, base)


@lru_cache(maxsize=8192)
def _written(rounded: str, pattern: str, locale: Locale, signed: bool = False) -> str:
    """Cached, since a report's tables repeat the same few thousand figures, and Babel is slow."""
    number = Decimal(rounded)
    # Decimal's usual 28 digits are too few for the largest floats.
    with localcontext(prec=400):
        size = format_decimal(abs(number), pattern, locale)
    return (MINUS if number < 0 else "+" if signed and number else "") + size


def _digits(number: float) -> str:
    return format(Decimal(f"{number:.12g}"), "f")


def _decimals(digits: int) -> str:
    """The end of a pattern for so many decimals."""
    return "." + "0" * digits if digits else ""
