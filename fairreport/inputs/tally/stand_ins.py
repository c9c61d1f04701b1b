"""Expressions that shrink a lazy table without changing its audit.

An engine cannot group by a column of millions of different numbers. So each number is replaced by a stand-in that
gives the same answer to every comparison that the audit makes, and the small table of counts is then cleaned,
filtered and refused by the same code as any other.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from fairreport.inputs.clean.filters import Filter
from fairreport.inputs.clean.numbers import parse_numbers
from fairreport.inputs.columns import Column
from fairreport.inputs.table import places_of, same_column
from fairreport.settings import Config

# Not round, so that a stand-in is never taken for a --missing code.
_ANY_NUMBER = 0.4863
_WHOLE = r"^-?[0-9]+$"
_PLAIN = r"^-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"


@dataclass
class Use:
    """How the audit uses one column. `points` are the numbers that it is compared with."""

    alias: str
    dtype: Any
    names: list[str] = field(default_factory=list)
    points: set[float] = field(default_factory=set)
    is_label: bool = False
    is_number: bool = False
    by_day: bool = False

    @property
    def is_text(self) -> bool:
        return not self.dtype.is_numeric() and self.dtype != nw.Boolean

    @property
    def is_float32(self) -> bool:
        return self.dtype == nw.Float32

    @property
    def number(self) -> str:
        """The name of the column that holds its finite numbers."""
        return f"{self.alias}_number"

    @property
    def odd(self) -> str:
        """The name of the column that holds, as they are, its other values: words, infinities, 75%."""
        return f"{self.alias}_odd"

    def rounded(self, points: Any) -> list[float]:
        with np.errstate(over="ignore"):
            return np.unique(np.array(list(points), np.float32 if self.is_float32 else np.float64)).tolist()


def find_uses(config: Config, names: Sequence[str], header: list[str], dtypes: Sequence[Any]) -> dict[str, Use]:
    """By the names in the settings; two names for one column share a Use."""
    by_place: dict[int, Use] = {}
    uses = {}
    for name in names:
        place = places_of(name, header)[0]
        uses[name] = by_place.setdefault(place, Use(f"c{place}", dtypes[place]))
        uses[name].names.append(name)
        uses[name].is_label |= any(same_column(name, column) for column in config.recode)
    quantities = (config.score, config.amount, config.exposure, config.count, config.amount and config.outcome)
    for name in (*filter(None, quantities), *config.bins):
        uses[name].is_number = True
        uses[name].points.update(config.bins.get(name, ()))
    for name in (*config.groups, *config.within, *filter(None, (config.decision, config.outcome))):
        uses[name].is_label |= name not in config.bins and name not in quantities
    if config.exposure:
        uses[config.exposure].points.add(0)
    conditions = [Filter.parse(text) for text in config.where]
    for condition in conditions:
        use = uses[condition.column]
        if np.isnan(condition.numbers).any() or (use.is_text and condition.sign in ("=", "!=")):
            use.is_label = True
        else:
            use.is_number = True
            use.points.update(condition.numbers)
            use.is_label |= config.count in use.names
        only_dates = all(c.is_dated and not c.has_time for c in conditions if uses[c.column] is use)
        use.by_day = use.dtype == nw.Datetime and only_dates and not {*use.names} & {*config.groups, *config.within}
    return uses


def as_typed(use: Use) -> Any:
    value = nw.col(use.alias)
    return value.dt.date() if use.by_day else value.fill_nan(None) if use.dtype.is_float() else value


def missing_numbers(config: Config) -> np.ndarray:
    codes = parse_numbers(pa.array(config.missing, pa.string())).values
    return codes[np.isfinite(codes)]


def split_numbers(use: Use, config: Config, only_whole: bool) -> dict[str, Any]:
    """The columns `number` and `odd`. With `only_whole`, a point in a text may be a thousands mark."""
    value = as_typed(use)
    if use.is_text:
        value = value.cast(nw.String)
        is_plain = value.str.contains(_WHOLE if only_whole else _PLAIN)
        number = nw.when(is_plain).then(value).cast(nw.Float64)
    else:
        number = value.cast(nw.Float64)
        is_plain = number.is_finite()
        number, value = nw.when(is_plain).then(number), number
    if absent := use.rounded(missing_numbers(config)):
        number = nw.when(~number.is_in(absent)).then(number)
    return {use.number: number, use.odd: nw.when(~is_plain).then(value)}


def between_points(use: Use) -> Any:
    """A number that lies on the same side of each point as the real one."""
    value, points = nw.col(use.number), use.rounded(use.points)
    stand_in: Any = nw.when(~value.is_null()).then(_beyond(points[-1], 1) if points else _ANY_NUMBER)
    for place in reversed(range(len(points))):
        point = points[place]
        below = point - (point - points[place - 1]) * _ANY_NUMBER if place else _beyond(point, -1)
        stand_in = nw.when(value < point).then(below).otherwise(nw.when(value == point).then(point).otherwise(stand_in))
    return stand_in.cast(nw.Float64)


def _beyond(point: float, side: int) -> float:
    return point + side * max(1.0, abs(point)) * _ANY_NUMBER


def rejoined(use: Use, numbers: np.ndarray, odd: pa.ChunkedArray, decimal: str | None) -> Column:
    """One column again, from the stand-ins and the odd values."""
    is_odd = odd.is_valid().to_numpy()
    if not use.is_text or not is_odd.any():
        numbers = np.where(is_odd, odd.to_numpy(), numbers) if is_odd.any() else numbers
        return Column(numbers.astype(np.float32 if use.is_float32 else np.float64))
    distinct, codes = np.unique(numbers, return_inverse=True)
    texts = np.array([_unmistakable(number, decimal) for number in distinct.tolist()], object)[codes]
    return Column(pa.array(np.where(is_odd, odd.to_numpy(), texts), pa.string()))


def _unmistakable(number: float, decimal: str | None) -> str:
    if np.isnan(number):
        return ""
    return str(int(number)) if number.is_integer() else f"{number:.17e}".replace(".", decimal or ".")
