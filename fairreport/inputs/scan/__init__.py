"""A table as the reader sees it: narwhals expressions over its rows, and a summary that decides what they mean.

The reader registers *keys*: a column's distinct values, or a flag such as "the score is blank". One group-by counts the
rows with each combination of keys, and that small table is the *summary*. Every rule is decided on it, once, and
yields an expression over the keys, which selects the same rows of the summary and of the table itself.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairreport.inputs.table import Table, places_of
from fairreport.stats import Array

# These are told by identity, so that a rule which selects nothing costs nothing.
NO_ROWS, ALL_ROWS = nw.lit(False), nw.lit(True)
# Up to this many texts are tested one by one, without a pattern first.
_FEW_TEXTS = 200


def every(*conditions: nw.Expr) -> nw.Expr:
    if any(condition is NO_ROWS for condition in conditions):
        return NO_ROWS
    parts = [condition for condition in conditions if condition is not ALL_ROWS]
    return nw.all_horizontal(*parts, ignore_nulls=False) if len(parts) > 1 else parts[0] if parts else ALL_ROWS


def some(*conditions: nw.Expr) -> nw.Expr:
    if any(condition is ALL_ROWS for condition in conditions):
        return ALL_ROWS
    parts = [condition for condition in conditions if condition is not NO_ROWS]
    return nw.any_horizontal(*parts, ignore_nulls=False) if len(parts) > 1 else parts[0] if parts else NO_ROWS


def unless(condition: nw.Expr) -> nw.Expr:
    return ALL_ROWS if condition is NO_ROWS else NO_ROWS if condition is ALL_ROWS else ~condition


class Distinct(ABC):
    """A key that holds a column's values. `order` has their own order, if the column is an ordered category."""

    key: str
    order: Sequence[str] = ()

    @property
    @abstractmethod
    def texts(self) -> pa.Array:
        """Each value as a text file would hold it, with "" for a blank. A text may be listed twice, or be in no row."""

    @abstractmethod
    def codes(self, table: pa.Table) -> Array:
        """For each row of the summary, or of collected rows, its value's place in `texts`."""

    @abstractmethod
    def _holding(self, chosen: Array) -> nw.Expr: ...

    @abstractmethod
    def as_numbers(self, numbers: Array) -> nw.Expr:
        """A column in which each value has become its number, and NaN has become null."""

    def where(self, chosen: Array) -> nw.Expr:
        """The rows whose value a mask over `texts` picks."""
        if not chosen.any() or chosen.all():
            return ALL_ROWS if chosen.any() else NO_ROWS
        return self._holding(chosen)

    def passing(self, pattern: str, test: Callable[[str], bool]) -> Array:
        """A mask of the texts that pass the test. The pattern matches all of those, and spares testing the others."""
        hits = np.ones(len(self.texts), bool)
        if len(hits) > _FEW_TEXTS:
            hits = pc.match_substring_regex(self.texts, pattern).to_numpy(zero_copy_only=False)
        hits[hits] = [test(text) for text in self.texts.filter(hits).to_pylist()]
        return hits


class Scan(ABC):
    """The operations that differ between Arrow in memory and a lazy engine. No rule of reading is here.

    Columns go by their place in the header, since each engine has its own idea of a dot or a quote in a name.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        self._keys: dict[str, Distinct | None] = {}
        self._summary: pa.Table | None = None

    def places(self, name: str) -> list[int]:
        """The places of the columns of that name."""
        return places_of(name, self.table.header)

    def column(self, place: int) -> nw.Expr:
        return nw.col(f"c{place}")

    def text(self, place: int) -> nw.Expr:
        return self.column(place).cast(nw.String)

    def dates(self, place: int) -> tuple[nw.Expr, Any]:
        """A column of dates in its most compact form, and that form's type."""
        return self.column(place), self.dtype(place)

    def distinct(self, key: str, values: nw.Expr, dtype: Any) -> Distinct:
        """Register a key of values, unless it is there already."""
        if key not in self._keys:
            self._keys[key], self._summary = self._add_distinct(key, values, dtype), None
        found = self._keys[key]
        assert found is not None
        return found

    def values(self, place: int) -> Distinct:
        return self.distinct(f"v{place}", self.column(place), self.dtype(place))

    def flag(self, key: str, condition: nw.Expr) -> nw.Expr:
        """Register a condition as a key, unless it is there already. A null does not meet it."""
        if key not in self._keys:
            self._add_flag(key, condition)
            self._keys[key], self._summary = None, None
        return nw.col(key)

    def forget(self, prefix: str) -> None:
        """Drop the keys whose names start so, to register them anew."""
        self._keys = {key: found for key, found in self._keys.items() if not key.startswith(prefix)}
        self._summary = None

    @property
    def summary(self) -> pa.Table:
        """The keys' combinations, and the `rows` with each. Registering all keys first keeps this to one pass."""
        if self._summary is None:
            self._summary = self._summarise()
        return self._summary

    @property
    def sizes(self) -> Array:
        return self.summary["rows"].to_numpy()

    def mask(self, rows: nw.Expr) -> Array:
        """Which rows of the summary the expression selects."""
        if rows is NO_ROWS or rows is ALL_ROWS:
            return np.full(len(self.summary), rows is ALL_ROWS)
        return nw.from_native(self.summary).select(mask=rows).to_native()["mask"].to_numpy()

    def holds(self, rows: nw.Expr) -> bool:
        return rows is not NO_ROWS and bool(self.mask(rows).any())

    def look_up(self, values: Distinct, numbers: Array) -> nw.Expr:
        """As `values.as_numbers`, for any number of values."""
        return values.as_numbers(numbers)

    @abstractmethod
    def flag_repeats(
        self, rows: nw.Expr, ids: nw.Expr, leading: Sequence[nw.Expr], rest: Sequence[nw.Expr]
    ) -> tuple[nw.Expr, nw.Expr]:
        """Rank these rows of each id by `leading` and then by `rest`, none of which is null there.

        Returns two flags: the rows that are not their id's highest, and those that tie with another on `leading`.
        """

    @abstractmethod
    def load(self, places: Collection[int], numbers: Collection[int] = ()) -> None:
        """Get columns ready, all in one pass. Those among `numbers` need not keep their spelling."""

    @abstractmethod
    def dtype(self, place: int) -> Any:
        """The column's narwhals type."""

    @abstractmethod
    def plain_numbers(self, place: int, decimal: str | None) -> nw.Expr | None:
        """The column as Float64 with null for NaN, if it is known to hold nothing but numbers."""

    @abstractmethod
    def add_numbers(self, name: str, numbers: nw.Expr) -> None:
        """Add a Float64 column, or replace it."""

    def add_sum(self, name: str, parts: Sequence[str]) -> None:
        """Add the sum of some added columns, in which a null counts as 0."""
        self.add_numbers(name, nw.sum_horizontal(*parts))

    @abstractmethod
    def totals(self, name: str) -> Array:
        """For each row of the summary, the sum of an added column."""

    @abstractmethod
    def span(self, name: str, rows: nw.Expr) -> tuple[float, float]:
        """The lowest and highest of an added column in these rows; NaN if they have none."""

    @abstractmethod
    def example(self, rows: nw.Expr, place: int) -> tuple[str, str]:
        """The text of one of these rows in a column, and where that row is, if rows have an order."""

    @abstractmethod
    def select(self, rows: nw.Expr, columns: Sequence[str]) -> Any:
        """A narwhals frame of these rows, on the table's own engine."""

    @abstractmethod
    def collect(self, rows: nw.Expr, columns: Sequence[str]) -> pa.Table:
        """These rows in memory. An engine merges those that are alike, and adds their number as `rows`."""

    @abstractmethod
    def sample(self, rows: nw.Expr, columns: Sequence[str], place: int, share: float) -> pa.Table:
        """As `collect`, for all the rows of a share of the values at `place`, drawn by a hash of each value."""

    @abstractmethod
    def _add_distinct(self, key: str, values: nw.Expr, dtype: Any) -> Distinct: ...

    @abstractmethod
    def _add_flag(self, key: str, condition: nw.Expr) -> None: ...

    @abstractmethod
    def _summarise(self) -> pa.Table: ...


def to_table(frame: Any) -> pa.Table:
    """Run a narwhals frame's query."""
    return (frame.collect() if isinstance(frame, nw.LazyFrame) else frame).to_arrow()
