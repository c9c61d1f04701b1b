"""A table that DuckDB, Polars or Spark holds. Only group-bys come back from it."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairreport.errors import InputError
from fairreport.inputs.arrays import texts_of, to_arrow
from fairreport.inputs.scan import ALL_ROWS, Distinct, Scan, to_table
from fairreport.inputs.scan.dialects import by_place, on_engine_of, with_lots
from fairreport.inputs.table import Table
from fairreport.stats import Array

# A query lists at most this many texts, each with its number.
MOST_LISTED_NUMBERS = 500
_LOTS = 1 << 24


class _Grouped(Distinct):
    """The key holds the values themselves, in a type whose literals mean the same on every engine."""

    def __init__(self, scan: "EngineScan", key: str, values: nw.Expr, dtype: Any) -> None:
        self.scan, self.key, self.dtype = scan, key, dtype
        self.order = dtype.categories if isinstance(dtype, nw.Enum) else ()
        if dtype.is_float():
            self.expression = values.cast(nw.Float64).fill_nan(None)
        else:
            is_plain = dtype.is_integer() or dtype in (nw.String, nw.Boolean, nw.Date)
            self.expression = values if is_plain else values.cast(nw.String)

    @cached_property
    def _values(self) -> pa.Array:
        """Sorted, with any null last."""
        return self._key_in(self.scan.summary).unique().sort()

    def _key_in(self, table: pa.Table) -> pa.ChunkedArray:
        # Adding 0 turns -0.0 into 0.0, since an engine may give either for both.
        return pc.add(table[self.key], 0.0) if self.dtype.is_float() else to_arrow(table[self.key])

    @cached_property
    def texts(self) -> pa.Array:
        if self.dtype == nw.Decimal:
            return texts_of(np.array([text and Decimal(text) for text in self._values.to_pylist()], object))
        if self.dtype == nw.Datetime:
            # Cut to microseconds, as in memory. Nanoseconds do not reach the year 9999.
            return texts_of(pc.utf8_slice_codeunits(self._values, 0, 26).cast(pa.timestamp("us")))
        return texts_of(self._values.cast(pa.float32()) if self.dtype == nw.Float32 else self._values)

    def codes(self, table: pa.Table) -> Array:
        codes = pc.index_in(self._key_in(table), self._values)
        if codes.null_count:
            raise InputError("The table changed while it was being read. Cache it, or audit a copy.")
        return codes.to_numpy()

    def _holding(self, chosen: Array, column: nw.Expr | None = None) -> nw.Expr:
        column = nw.col(self.key) if column is None else column
        known = self._values.is_valid().to_numpy(zero_copy_only=False)
        places = np.flatnonzero(chosen & known)
        values, others = (self._values.filter(side & known).to_pylist() for side in (chosen, ~chosen))
        if not values or not others:
            return ~column.is_null() if values else column.is_null()
        if len(values) > 8 and places[-1] - places[0] < len(places):
            # As for a span of days. DuckDB would go through a list one value at a time.
            listed = (column >= nw.lit(values[0])) & (column <= nw.lit(values[-1]))
        else:
            listed = column.is_in(values) if len(values) <= len(others) else ~column.is_in(others)
        return listed | column.is_null() if chosen[~known].any() else listed & ~column.is_null()

    def as_numbers(self, numbers: Array) -> nw.Expr:
        """A formula reads most spellings, such as $1,200 and 7,5%. The values that it would get wrong are listed."""
        values = nw.from_native(pa.table({"value": self._values}))

        def wrong(formula: nw.Expr) -> Array:
            read = values.with_columns(read=formula)["read"].to_numpy()
            return (read != numbers) & ~(np.isnan(read) & np.isnan(numbers))

        errors = [wrong(formula) for formula in self._formulas(nw.col("value"))]
        best = int(np.argmin([misses.sum() for misses in errors]))
        misread, formula = errors[best], self._formulas(self.expression)[best]
        listed = np.flatnonzero(misread & ~np.isnan(numbers))
        if len(listed) > MOST_LISTED_NUMBERS:
            raise InputError(
                f"A column holds {len(listed):,} different numbers in a form that an engine cannot read, such as "
                f"{self.texts[listed[0]].as_py()[:60]!r}. Convert it to plain numbers, such as 1200.5."
            )
        if not misread.any():
            return formula
        rest = formula if not misread.all() else nw.lit(None, nw.Float64)
        parts = [
            nw.when(self._holding(np.arange(len(numbers)) == at, self.expression)).then(float(numbers[at]))
            for at in listed
        ]
        return nw.coalesce(*parts, nw.when(~self._holding(misread, self.expression)).then(rest)).cast(nw.Float64)

    def _formulas(self, value: nw.Expr) -> list[nw.Expr]:
        if self.dtype.is_integer() or self.dtype.is_float():
            return [value.cast(nw.Float64)]
        text = value.cast(nw.String)
        digits = (text.str.replace_all(f"[^-0-9%{mark}]", "").str.replace_all(",", ".") for mark in ".,")
        return [
            nw.when(one.str.contains(r"^-?[0-9]*\.?[0-9]+%?$")).then(one.str.replace_all("%", "e-2")).cast(nw.Float64)
            for one in digits
        ]


class EngineScan(Scan):
    """`frame` has the columns of `table`, which loads nothing itself. `zones` has time zones that the engine lost."""

    def __init__(self, table: Table, frame: Any, zones: Mapping[int, str] | None = None) -> None:
        super().__init__(table)
        self._rows = by_place(frame, zones or {})
        self._dtypes = self._rows.collect_schema().dtypes()
        self._numbers: dict[str, nw.Expr] = {}
        self._expressions: dict[str, nw.Expr] = {}

    def load(self, places: Collection[int], numbers: Collection[int] = ()) -> None:
        """An engine's own planner picks the columns."""

    def dtype(self, place: int) -> Any:
        return self._dtypes[place]

    def plain_numbers(self, place: int, decimal: str | None) -> nw.Expr | None:
        dtype = self.dtype(place)
        if dtype == nw.Decimal:
            return self.text(place).cast(nw.Float64)
        numbers = self.column(place).cast(nw.Float64)
        return numbers.fill_nan(None) if dtype.is_float() else numbers if dtype.is_numeric() else None

    def add_numbers(self, name: str, numbers: nw.Expr) -> None:
        self._numbers[name], self._summary = numbers, None

    def _add_distinct(self, key: str, values: nw.Expr, dtype: Any) -> Distinct:
        found = _Grouped(self, key, values, dtype)
        self._expressions[key] = found.expression
        return found

    def _add_flag(self, key: str, condition: nw.Expr) -> None:
        self._expressions[key] = condition.fill_null(False)

    def _summarise(self) -> pa.Table:
        ways = ("min", "max", "sum")
        figures = {f"{way}_{name}": getattr(nw.col(name), way)() for name in self._numbers for way in ways}
        frame = self._rows
        # One at a time, since a later one may add up others.
        for name, numbers in self._numbers.items():
            frame = frame.with_columns(**{name: numbers})
        self._frame = frame.with_columns(**{key: self._expressions[key] for key in self._keys})
        return to_table(self._frame.group_by(list(self._keys)).agg(rows=nw.len().cast(nw.Int64), **figures))

    def look_up(self, values: Distinct, numbers: Array) -> nw.Expr:
        """By a join, since a query cannot list thousands of values."""
        assert isinstance(values, _Grouped)
        name, listed = f"{values.key}_number", pa.table({"listed": values._values, "number": numbers}).drop_null()
        listed = on_engine_of(self._rows, listed).rename({"number": name})
        rows = self._rows.with_columns(listed=values.expression)
        self._rows, self._summary = rows.join(listed, "listed", "left"), None
        return nw.col(name)

    def flag_repeats(
        self, rows: nw.Expr, ids: nw.Expr, leading: Sequence[nw.Expr], rest: Sequence[nw.Expr]
    ) -> tuple[nw.Expr, nw.Expr]:
        assert self.summary is not None
        keys, person = {f"rank{at}": key for at, key in enumerate((*leading, *rest))}, nw.col("person")
        ranked = self._frame.with_columns(person=ids if rows is ALL_ROWS else nw.when(rows).then(ids), **keys)
        self._rows = ranked.with_columns(
            is_highest=person.is_last_distinct().over(order_by=list(keys)),
            alike=person.count().over("person", *list(keys)[: len(leading)]),
        )
        return self.flag("repeat", ~person.is_null() & ~nw.col("is_highest")), self.flag("tied", nw.col("alike") > 1)

    def totals(self, name: str) -> Array:
        return self.summary[f"sum_{name}"].fill_null(0).to_numpy()

    def span(self, name: str, rows: nw.Expr) -> tuple[float, float]:
        chosen = self.summary.filter(self.mask(rows))
        low, high = np.array([pc.min(chosen[f"min_{name}"]).as_py(), pc.max(chosen[f"max_{name}"]).as_py()], float)
        return low, high

    def example(self, rows: nw.Expr, place: int) -> tuple[str, str]:
        return texts_of(to_table(self.select(rows, [f"c{place}"]).head(1))[0])[0].as_py(), ""

    def select(self, rows: nw.Expr, columns: Sequence[str]) -> Any:
        assert self.summary is not None
        return (self._frame if rows is ALL_ROWS else self._frame.filter(rows)).select(columns)

    def collect(self, rows: nw.Expr, columns: Sequence[str]) -> pa.Table:
        return _counted(self.select(rows, columns), columns)

    def sample(self, rows: nw.Expr, columns: Sequence[str], place: int, share: float) -> pa.Table:
        columns = [*columns, f"c{place}"]
        frame = self.select(rows, columns)
        if share < 1:
            frame = with_lots(frame, f"c{place}", _LOTS).filter(nw.col("lot") < int(share * _LOTS))
        return _counted(frame, columns)


def _counted(frame: Any, columns: Sequence[str]) -> pa.Table:
    return to_table(frame.group_by(columns).agg(rows=nw.len().cast(nw.Int64)))
