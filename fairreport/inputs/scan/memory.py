"""A table in memory, as Arrow columns that are loaded when first needed."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairreport.inputs.arrays import Combinations, encode, is_text, texts_of, to_arrow
from fairreport.inputs.frames import aligned_columns
from fairreport.inputs.numbers import cast_or_none, plain_numbers
from fairreport.inputs.scan import ALL_ROWS, Distinct, Scan
from fairreport.inputs.scan.checksums import drawn
from fairreport.inputs.table import Table, in_threads
from fairreport.stats import Array


@cache
def _narwhals_type(kind: pa.DataType) -> Any:
    return nw.from_native(pa.chunked_array([], kind), series_only=True).dtype


class _Encoded(Distinct):
    """The key holds each row's code."""

    def __init__(self, scan: "MemoryScan", key: str, column: pa.ChunkedArray) -> None:
        self.scan, self.key = scan, key
        if pa.types.is_dictionary(column.type) and column.type.ordered and column.num_chunks:
            self.order = column.chunk(0).dictionary.to_pylist()

    @property
    def texts(self) -> pa.Array:
        return self.scan.encoded(self.key)[1]

    def codes(self, table: pa.Table) -> Array:
        return table[self.key].to_numpy()

    def _holding(self, chosen: Array) -> nw.Expr:
        is_most = 2 * chosen.sum() > len(chosen)
        listed = nw.col(self.key).is_in(np.flatnonzero(chosen != is_most).tolist())
        return ~listed if is_most else listed

    def as_numbers(self, numbers: Array) -> nw.Expr:
        codes = self.scan.encoded(self.key)[0]
        return self.scan.store(f"{self.key}_numbers", pa.array(numbers[codes], from_pandas=True))


class MemoryScan(Scan):
    """`arrays` are further columns, by name. Unlike an engine's, these rows have an order."""

    def __init__(self, table: Table, arrays: Mapping[str, Any] | None = None) -> None:
        super().__init__(table)
        self._arrays = dict(arrays or {})
        self._columns: dict[str, Any] = {}
        self._unencoded: dict[str, pa.ChunkedArray] = {}
        self._encoded: dict[str, tuple[Array, pa.Array]] = {}
        self._flags: dict[str, Array] = {}

    def places(self, name: str) -> list[int]:
        if name in self._arrays:
            return [len(self.table.header) + list(self._arrays).index(name)]
        return super().places(name)

    def load(self, places: Collection[int], numbers: Collection[int] = ()) -> None:
        table, width = self.table, len(self.table.header)
        if needed := sorted({at for at in places if at < width and f"c{at}" not in self._columns}):
            loaded = table.load_compact(needed, numbers) if table.load_compact else table.load(needed)
            self._columns |= {f"c{at}": to_arrow(column) for at, column in zip(needed, loaded, strict=True)}
        if self._arrays and f"c{width}" not in self._columns:
            size = self.size if self._columns else len(table.load([0])[0]) if width else None
            given = aligned_columns(table, self._arrays, size)
            self._columns |= {f"c{at}": column for at, column in enumerate(given, width)}

    @property
    def size(self) -> int:
        return len(next(iter(self._columns.values())))

    def array(self, place: int) -> pa.ChunkedArray:
        return self._columns[f"c{place}"]

    def dtype(self, place: int) -> Any:
        return _narwhals_type(self.array(place).type)

    def store(self, name: str, column: Any) -> nw.Expr:
        self._columns[name] = column
        return nw.col(name)

    def evaluate(self, expression: nw.Expr) -> pa.ChunkedArray:
        return nw.from_native(pa.table(self._columns)).with_columns(value=expression).to_native()["value"]

    def floats(self, place: int, decimal: str | None) -> Array | None:
        """The column's numbers, if it holds nothing else."""
        column = self.array(place)
        if is_text(column.type):
            return plain_numbers(column, decimal, self.table.separator)
        if pa.types.is_decimal(column.type):
            # By way of text, which rounds as a file's reader would.
            return column.cast(pa.string()).cast(pa.float64()).to_numpy()
        return column.cast(pa.float64(), safe=False).to_numpy() if self.dtype(place).is_numeric() else None

    def plain_numbers(self, place: int, decimal: str | None) -> nw.Expr | None:
        if (numbers := self.floats(place, decimal)) is None:
            return None
        blank = np.isnan(numbers)
        return self.store(f"c{place}_plain", pa.array(numbers, mask=blank if blank.any() else None))

    def dates(self, place: int) -> tuple[nw.Expr, Any]:
        column, name = self.array(place), f"c{place}_dates"
        if (
            name not in self._columns
            and is_text(column.type)
            and (dates := cast_or_none(column, pa.timestamp("us"))) is not None
        ):
            self.store(name, to_arrow(dates))
        return (nw.col(name), nw.Datetime("us")) if name in self._columns else super().dates(place)

    def add_numbers(self, name: str, numbers: nw.Expr) -> None:
        self.store(name, self.evaluate(numbers))

    def add_sum(self, name: str, parts: Sequence[str]) -> None:
        """In place, which is four times as quick as Arrow's new array for each step."""
        total = np.zeros(self.size)
        for column in map(self._columns.__getitem__, parts):
            with np.errstate(invalid="ignore", over="ignore"):
                total += (column.fill_null(0) if column.null_count else column).to_numpy()
        self.store(name, pa.array(total))

    def _add_distinct(self, key: str, values: nw.Expr, dtype: Any) -> Distinct:
        self._unencoded[key] = self.evaluate(values)
        return _Encoded(self, key, self._unencoded[key])

    def encoded(self, key: str) -> tuple[Array, pa.Array]:
        """A key's codes and texts. All the keys that are waiting are encoded side by side."""
        if key in self._unencoded:
            waiting, self._unencoded = self._unencoded, {}
            self._encoded |= zip(waiting, in_threads(encode, list(waiting.values()), self.size), strict=True)
            self._columns |= {name: pa.array(self._encoded[name][0]) for name in waiting}
        return self._encoded[key]

    def _add_flag(self, key: str, condition: nw.Expr) -> None:
        met = self.evaluate(condition)
        self._flags.pop(key, None)
        if pc.any(met).as_py():
            self._flags[key] = met.fill_null(False).to_numpy()

    def _summarise(self) -> pa.Table:
        coded = {key: self.encoded(key) for key, found in self._keys.items() if found}
        keys = {key: (codes, max(len(texts), 1)) for key, (codes, texts) in coded.items()}
        keys |= {key: (met, 2) for key, met in self._flags.items() if key in self._keys}
        columns, sizes = zip(*keys.values() or [(np.zeros(self.size, np.uint8), 1)], strict=True)
        found = self._combinations = Combinations(columns, sizes)
        summary = dict.fromkeys(self._keys, np.zeros(len(found.sizes), bool)) | {"rows": found.sizes}
        for key, codes in zip(keys, found.codes, strict=False):
            summary[key] = codes if key in coded else codes.astype(bool)
        return pa.table(summary)

    def row_mask(self, rows: nw.Expr) -> Array:
        """Which of the table's own rows the expression selects."""
        chosen = self.mask(rows)
        return np.ones(self.size, bool) if chosen.all() else self._combinations.spread(chosen)

    def flag_repeats(
        self, rows: nw.Expr, ids: nw.Expr, leading: Sequence[nw.Expr], rest: Sequence[nw.Expr]
    ) -> tuple[nw.Expr, nw.Expr]:
        codes = self.evaluate(ids).dictionary_encode().combine_chunks().indices.fill_null(-1).to_numpy()
        places = np.flatnonzero(self.row_mask(rows) & (codes >= 0))
        keys = [pa.array(codes), *map(self.evaluate, (*leading, *rest))]
        table = pa.table({str(at): key for at, key in enumerate(keys)}).take(places)
        places = places[pc.sort_indices(table, [(name, "ascending") for name in table.column_names]).to_numpy()]
        ranked = (np.asarray(key)[places] for key in keys[: len(leading) + 1])
        same = [key[1:] == key[:-1] for key in ranked]
        repeat, tied = np.zeros((2, self.size), bool)
        repeat[places[:-1]], tied[places[1:]] = same[0], np.all(same, axis=0)
        return self.flag("repeat", self.store("is_repeat", repeat)), self.flag("tied", self.store("is_tied", tied))

    def totals(self, name: str) -> Array:
        assert self.summary is not None
        return self._combinations.total(self._columns[name].fill_null(0).to_numpy())

    def span(self, name: str, rows: nw.Expr) -> tuple[float, float]:
        low, high = np.array(list(pc.min_max(self.collect(rows, [name])[name]).as_py().values()), float)
        return low, high

    def example(self, rows: nw.Expr, place: int) -> tuple[str, str]:
        return self.cell(int(self.row_mask(rows).argmax()), place)

    def cell(self, row: int, place: int) -> tuple[str, str]:
        return texts_of(self.array(place).slice(row, 1))[0].as_py(), self.table.locate(row)

    def select(self, rows: nw.Expr, columns: Sequence[str]) -> Any:
        return nw.from_native(self.collect(rows, columns))

    def collect(self, rows: nw.Expr, columns: Sequence[str]) -> pa.Table:
        table = pa.table({name: self._columns[name] for name in columns})
        return table if rows is ALL_ROWS else table.filter(self.row_mask(rows))

    def sample(self, rows: nw.Expr, columns: Sequence[str], place: int, share: float) -> pa.Table:
        table = self.collect(ALL_ROWS, [*columns, f"c{place}"])
        return table.filter(self.row_mask(rows) & (share >= 1 or drawn(self.array(place), share)))
