"""Columns of any library as Arrow arrays, and as the codes of their distinct values."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pandas.core.arrays.arrow.extension_types  # Lets Arrow recognise the periods and intervals in a file.
import pyarrow as pa
import pyarrow.compute as pc

from fairreport.inputs.text import text_of
from fairreport.stats import Array

_SAMPLE = 1_000
# A block's eight-byte codes stay in the processor's cache until they are narrowed.
_BLOCK = 1 << 15
_ONE_ARROW_TYPE = ("string", "floating", "integer", "mixed-integer-float", "boolean")


def to_arrow(values: Any) -> pa.ChunkedArray:
    """Numbers, booleans, dates, times on their own clock, text, or a dictionary of text. All else becomes text."""
    if isinstance(values, pd.Series | pd.Index):
        values = values.array
    if isinstance(values, pd.Categorical):
        codes = pa.array(values.codes, mask=values.isna() if values.codes.min(initial=0) < 0 else None)
        values = pa.DictionaryArray.from_arrays(codes, texts_of(values.categories), ordered=values.ordered, safe=False)
    elif isinstance(values, pd.arrays.PeriodArray | pd.arrays.IntervalArray):
        values = _written(values)
    elif isinstance(values, pd.arrays.DatetimeArray):
        values = _from_numpy(values.tz_localize(None).to_numpy() if values.tz else values.to_numpy())
    elif isinstance(values, np.ndarray | pd.arrays.NumpyExtensionArray | pd.arrays.SparseArray):
        values = _from_numpy(np.asarray(values))
    elif not isinstance(values, pa.Array | pa.ChunkedArray):
        values = pa.array(pd.Series(values))
    return _plain(values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values]))


def in_native_order(values: Array) -> Array:
    """Arrow takes bytes only in the machine's own order."""
    return values if values.dtype.isnative else values.astype(values.dtype.newbyteorder())


def is_from_pandas(kind: pa.DataType) -> bool:
    """Whether these are periods or intervals, which are stored as numbers that only pandas can read."""
    return getattr(kind, "extension_name", "").startswith("pandas.")


def _from_numpy(values: Array) -> pa.Array:
    values = in_native_order(values)
    if values.dtype.kind in "iub":
        return pa.array(values)
    if values.dtype.kind == "f":
        return pa.array(values.astype(np.float32 if values.itemsize <= 4 else np.float64, copy=False))
    if values.dtype.kind in "Mm":
        times = pd.Series(values, copy=False)
        if values.dtype.kind == "m" or np.isnat(plain := times.to_numpy()).any():
            return pa.array(times)
        # With no blank among them, they need no copy.
        return pa.array(plain.view(np.int64)).view(pa.from_numpy_dtype(plain.dtype))
    sample = values[:: len(values) // _SAMPLE + 1]
    kind = pd.api.types.infer_dtype(sample)
    with suppress(pa.ArrowException, UnicodeError, OverflowError, TypeError, ValueError):
        # Every value must be of one kind, or a time would be cut to its day, and a number be taken for a date.
        types = set(map(type, values)) - {type(None), type(pd.NaT)} if kind in ("date", "datetime") else None
        if types == {date}:
            return pa.array(values, pa.date32(), from_pandas=True)
        if types and types <= {datetime, pd.Timestamp}:
            return to_arrow(pd.DatetimeIndex(values)).chunk(0)
        if kind == "string" and len(values) > 10 * _SAMPLE:
            common = pd.unique(sample[pd.notna(sample)])
            if len(common) < _SAMPLE / 5:
                return _from_labels(values.astype(object, copy=False), common)
        if kind in _ONE_ARROW_TYPE:
            return pa.array(values, from_pandas=True)
    return _written(values)


def _from_labels(values: Array, common: Array) -> pa.Array:
    """Python's strings know their own hash, so looking them up is four times as quick as converting them."""
    known = pd.Index([*common, None, np.nan], dtype=object)
    # `Index.get_indexer` would first infer the values' type, which takes over half as long as the look-up.
    look_up = known._engine.get_indexer
    blocks = np.array_split(values, len(values) // _BLOCK + 1)
    codes = np.concatenate([look_up(block).astype(np.int16) for block in blocks])
    texts = _written(known)
    if len(rare := np.flatnonzero(codes < 0)):
        others = _written(values[rare]).dictionary_encode()
        codes, texts = codes.astype(np.int32), pa.concat_arrays([texts, others.dictionary])
        codes[rare] = others.indices.to_numpy() + len(known)
    return pa.DictionaryArray.from_arrays(codes, texts, safe=False)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_dictionary(kind):
        # Chunks can be joined only if their dictionaries hold no null, and the codes are wide enough for them all.
        index = kind.index_type if column.num_chunks < 2 else pa.int32()
        has_null = any(chunk.dictionary.null_count for chunk in column.chunks)
        if is_text(kind.value_type) and index == kind.index_type and not has_null:
            return column
        chunks = [
            pa.DictionaryArray.from_arrays(chunk.indices.cast(index), texts_of(chunk.dictionary), ordered=kind.ordered)
            for chunk in column.chunks
        ]
        return pa.chunked_array(chunks, pa.dictionary(index, pa.large_string(), kind.ordered))
    if is_from_pandas(kind):
        return to_arrow(column.to_pandas())
    if pa.types.is_timestamp(kind):
        return (pc.local_timestamp(column) if kind.tz else column).cast(pa.timestamp("us"), safe=False)
    if pa.types.is_date(kind):
        return column.cast(pa.date32(), safe=False)
    if pa.types.is_string_view(kind):
        return column.cast(pa.large_string())
    if pa.types.is_float16(kind):
        return column.cast(pa.float32())
    kept = (is_text, pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal128, pa.types.is_boolean)
    return column if any(test(kind) for test in kept) else pa.chunked_array([_written(column.to_pylist())])


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def _written(values: Any) -> pa.Array:
    return pa.array([text_of(value).encode(errors="replace") for value in values], pa.large_string())


def texts_of(values: Any) -> pa.Array:
    """Each value as a text file would hold it, with "" for a blank."""
    column = to_arrow(values)
    if pa.types.is_floating(column.type):
        if len(column) <= 100_000:
            return _written(column.to_numpy())
        column = pc.if_else(pc.is_nan(column), None, column)
    elif pa.types.is_boolean(column.type) or pa.types.is_decimal(column.type):
        return _written(column.to_pylist())
    texts = column.cast(pa.large_string()).combine_chunks().fill_null("")
    return pc.replace_substring_regex(texts, r"( 00:00:00)?\.0+$", "") if pa.types.is_timestamp(column.type) else texts


def encode(column: pa.ChunkedArray) -> tuple[Array, pa.Array]:
    """Codes and texts, so that row i holds `texts[codes[i]]`. A text may be listed twice, or belong to no row."""
    if not len(column):
        return np.zeros(0, np.uint8), _written([])
    if not column.null_count and (pa.types.is_integer(column.type) or column.type == pa.float64()):
        # Small whole numbers, such as 0 and 1, are their own codes.
        numbers = column.to_numpy()
        if numbers.min() >= 0 and (most := numbers.max()) < 256:
            codes = numbers.astype(np.uint8)
            if numbers.dtype.kind != "f" or (codes == numbers).all():
                return codes, _written(range(int(most) + 1))
    if not column.null_count and column.type == pa.date32():
        # So are the days since the first.
        days = column.cast(pa.int32()).to_numpy()
        first, span = int(days.min()), int(days.max()) - int(days.min()) + 1
        if span < min(len(days) / 100, 1 << 16):
            texts = texts_of(pa.array(np.arange(first, first + span, dtype=np.int32)).cast(pa.date32()))
            return (days - first).astype(np.min_scalar_type(span)), texts
    if (letters := _letters(column)) is not None and (last := letters.max()) - (first := letters.min()) < 16:
        return letters - first, _written(map(chr, range(first, last + 1)))
    encoded = column.dictionary_encode()
    encoded = encoded.chunk(0) if encoded.num_chunks == 1 else encoded.combine_chunks()
    codes, texts = encoded.indices, texts_of(encoded.dictionary)
    if codes.null_count:
        codes, texts = codes.cast(pa.int32()).fill_null(len(texts)), pa.concat_arrays([texts, _written([""])])
    return codes.to_numpy().astype(np.min_scalar_type(len(texts))), texts


def _letters(column: pa.ChunkedArray) -> Array | None:
    """A long column's bytes, if each row's text is one byte, as in 0 and 1, or Y and N."""
    if len(column) < 100_000 or column.null_count or not is_text(column.type) or len(column[0].as_py()) != 1:
        return None
    letters = []
    for chunk in filter(len, column.chunks):
        _, offsets, text = chunk.buffers()
        starts = np.frombuffer(
            offsets, np.int32 if pa.types.is_string(chunk.type) else np.int64, chunk.offset + len(chunk) + 1
        )
        if (np.diff(starts[chunk.offset :]) != 1).any():
            return None
        letters.append(np.frombuffer(text, np.uint8, len(chunk), starts[chunk.offset]))
    return np.concatenate(letters)


def take(values: Array, places: Array) -> Array:
    """`values[places]`, not to be written to. numpy would first widen each place to eight bytes."""
    return pc.take(values, places, boundscheck=False).to_numpy(zero_copy_only=False)


def numbered(columns: Iterable[Array], sizes: Iterable[int]) -> Array:
    """Each row's place among the sorted combinations of codes. A column's codes run from 0 to under its size."""
    key, span = np.zeros(1, np.int64), 1
    for codes, size in zip(columns, sizes, strict=True):
        if span * size >= 2**63:
            key = _ranks(key, span)
            span = int(key.max()) + 1
        key, span = key * size + codes, span * size
    return _ranks(key, span)


def examples_of(numbers: Array) -> Array:
    """For each of the numbers that `numbered` gave, a row that has it."""
    example = np.empty(numbers.max(initial=-1) + 1, np.intp)
    example[numbers] = np.arange(len(numbers))
    return example


def _ranks(key: Array, span: int) -> Array:
    if span > 20 * len(key):
        # A Tally's cells are in order already.
        if len(key) and (steps := np.diff(key, prepend=key[0])).min() >= 0:
            return np.cumsum(steps > 0)
        return np.unique(key, return_inverse=True)[1]
    is_used = np.zeros(span, bool)
    is_used[key] = True
    ranks = np.empty(span, np.min_scalar_type(len(key)))
    ranks[is_used] = np.arange(np.count_nonzero(is_used))
    return ranks[key].astype(np.intp)


def _counted(codes: Array, size: int) -> Array:
    """Arrow counts single bytes sooner than numpy does, and hashes anything wider."""
    if codes.itemsize > 1:
        return np.bincount(codes, minlength=size)
    found, counts = pc.value_counts(codes), np.zeros(size, np.int64)
    counts[found.field("values").to_numpy()] = found.field("counts").to_numpy()
    return counts


class Combinations:
    """Rows grouped by columns of codes, where a column's codes run from 0 to under its size.

    `codes` holds each combination's codes, in sorted order, and `sizes` its number of rows.
    """

    def __init__(self, columns: Sequence[Array], sizes: Sequence[int]) -> None:
        # Arrow's group-by cannot say which group a row is in, and takes several times as long as counting one key.
        if math.prod(sizes) <= max(len(columns[0]), 1 << 16):
            self._key = columns[0].astype(np.min_scalar_type(math.prod(sizes)))
            for codes, size in zip(columns[1:], sizes[1:], strict=True):
                self._key *= size
                np.add(self._key, codes, out=self._key, casting="unsafe")
            self._counts = _counted(self._key, math.prod(sizes))
            self.codes = list(np.unravel_index(np.flatnonzero(self._counts), sizes))
        else:
            self._key = numbered(columns, sizes)
            self._counts = np.bincount(self._key)
            example = examples_of(self._key)
            self.codes = [codes[example].astype(np.intp) for codes in columns]
        self.sizes = self._counts[self._counts > 0]

    @cached_property
    def of_row(self) -> Array:
        return self.spread(np.arange(len(self.sizes), dtype=np.min_scalar_type(len(self.sizes))))

    def spread(self, values: Array) -> Array:
        """For each row, its combination's value."""
        return take(values[np.cumsum(self._counts > 0) - 1], self._key)

    def total(self, terms: Array) -> Array:
        """For each combination, the sum of its rows' terms."""
        return np.bincount(self._key, terms, len(self._counts))[self._counts > 0]

    def order(self) -> Array:
        """The rows, combination by combination. Integers in a small range are sorted by counting."""
        return pc.array_sort_indices(self._key if self._key.itemsize == 1 else self.of_row).to_numpy().view(np.int64)
