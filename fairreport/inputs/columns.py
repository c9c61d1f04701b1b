"""One column of any library, seen as numbers or as a few distinct texts, so that cleaning never visits each row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairreport.inputs.text import text_of
from fairreport.stats import Array

_SAMPLE = 2_000


@dataclass(frozen=True)
class Distinct:
    """Row i holds `texts[codes[i]]`, which is "" for a blank. A text may be listed twice, or belong to no row."""

    codes: Array
    texts: pa.Array


class Column:
    """`values` is a pandas Series or Index, a numpy array or an Arrow array."""

    def __init__(self, values: Any) -> None:
        self.values: Any = values.values if isinstance(values, Column) else _plain(values)
        self._distinct: Distinct | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def numeric(self) -> Array | None:
        """The values, if they are stored as numbers."""
        return self.values if isinstance(self.values, np.ndarray) and self.values.dtype.kind in "iuf" else None

    @property
    def text(self) -> pa.ChunkedArray | None:
        """The values, if they are stored as Arrow text."""
        return self.values if isinstance(self.values, pa.ChunkedArray) and _is_text(self.values.type) else None

    @property
    def distinct(self) -> Distinct:
        if self._distinct is None:
            self._distinct = _distinct(self.values)
        return self._distinct

    def take(self, rows: Array) -> "Column":
        return Column(self.values.take(rows))

    def texts(self) -> pa.Array:
        return self.distinct.texts.take(self.distinct.codes)

    def at(self, row: int) -> str:
        return self.take(np.array([row])).texts()[0].as_py()


def _is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def _plain(values: Any) -> Any:
    """A numpy array, a Categorical or a chunked Arrow array; numbers are always numpy."""
    if isinstance(values, pd.Series | pd.Index):
        values = values.array
    if isinstance(values, pd.Categorical):
        return values
    if isinstance(values, pd.arrays.NumpyExtensionArray | pd.arrays.SparseArray):
        values = np.asarray(values)
    elif isinstance(values, pd.arrays.PeriodArray | pd.arrays.IntervalArray):
        values = np.asarray(values, object)
    elif isinstance(values, pd.api.extensions.ExtensionArray):
        values = pa.array(values) if hasattr(values, "__arrow_array__") else pa.array(pd.Series(values))
    if isinstance(values, np.ndarray):
        return _plain_numpy(values)
    values = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
    kind = values.type
    if pa.types.is_string_view(kind):
        return values.cast(pa.large_string())
    if pa.types.is_decimal(kind):
        # By way of text, which rounds as a file's reader would.
        return pc.replace_substring_regex(values.cast(pa.string()), "^0E.*", "0")
    if pa.types.is_floating(kind) or (pa.types.is_integer(kind) and not values.null_count):
        return _plain_numpy(values.to_numpy())
    if pa.types.is_integer(kind):
        extremes = pc.min_max(values).as_py().values()
        return values.to_numpy() if all(abs(end or 0) < 2**53 for end in extremes) else values.cast(pa.string())
    return values


def _plain_numpy(values: Array) -> Any:
    if values.dtype.kind in "Mm":
        return _plain(pd.Series(values))
    if values.dtype.kind == "f" and values.dtype not in (np.float32, np.float64):
        return values.astype(np.float32 if values.dtype.itemsize <= 4 else np.float64)
    if values.dtype.kind == "O" and all(isinstance(value, float | np.float32) for value in values[:_SAMPLE]):
        try:
            return _plain(pa.array(values, from_pandas=True))
        except (pa.ArrowException, OverflowError):
            return values
    return values if values.dtype.kind in "iufbO" else values.astype(object)


def _distinct(values: Any) -> Distinct:
    if isinstance(values, pd.Categorical):
        return _with_blank(values.codes, Column(values.categories).texts())
    if isinstance(values, pa.ChunkedArray):
        return _distinct_arrow(values)
    if values.dtype.kind == "O":
        return _distinct_objects(values)
    if values.dtype.kind == "b":
        return Distinct(values.view(np.uint8), _texts(["False", "True"]))
    if small := _distinct_small_numbers(values):
        return small
    codes, uniques = pd.factorize(values)
    many = len(uniques) > 100_000
    return _with_blank(codes, pa.array(uniques).cast(pa.large_string()) if many else _texts(uniques))


def _distinct_small_numbers(values: Array) -> Distinct | None:
    """Small whole numbers, such as 0 and 1, are their own codes."""
    with np.errstate(invalid="ignore"):
        codes = values.astype(np.uint8)
    if not len(values) or not (codes == values).all():
        return None
    return Distinct(codes, _texts(range(int(codes.max()) + 1)))


def _distinct_objects(values: Array) -> Distinct:
    # Equal labels are usually one object, and addresses are far quicker to hash than text.
    sample = values[:: max(1, len(values) // _SAMPLE)]
    if len(set(map(id, sample))) < len(sample) // 2:
        codes, addresses = pd.factorize(np.frombuffer(values.tobytes(), np.intp), size_hint=1024)
        rows = np.empty(len(addresses), np.intp)
        rows[codes] = np.arange(len(codes))
        inner = _distinct_by_value(values[rows])
        return Distinct(inner.codes.astype(np.min_scalar_type(len(inner.texts)))[codes], inner.texts)
    return _distinct_by_value(values)


def _distinct_by_value(values: Array) -> Distinct:
    try:
        blocks = np.array_split(values, len(values) // 50_000 + 1)
        encoded = [pa.array(block, pa.string(), from_pandas=True) for block in blocks]
        return _distinct_arrow(pa.chunked_array(encoded))
    except (pa.ArrowException, UnicodeError):
        return _distinct_arrow(pa.chunked_array([_texts(values)]))


def _distinct_arrow(values: pa.ChunkedArray) -> Distinct:
    if pa.types.is_dictionary(values.type):
        if pa.types.is_string_view(values.type.value_type):
            chunks = [chunk.dictionary.cast(pa.large_string()).take(chunk.indices) for chunk in values.chunks]
            return _distinct_arrow(pa.chunked_array(chunks, pa.large_string()))
        encoded = values.combine_chunks()
    elif (
        pa.types.is_nested(values.type)
        or pa.types.is_null(values.type)
        or isinstance(values.type, pa.BaseExtensionType)
    ):
        return _distinct_arrow(pa.chunked_array([_texts(values.to_pylist())]))
    else:
        encoded = values.dictionary_encode()
        # The chunks share one dictionary.
        indices = pa.chunked_array([chunk.indices for chunk in encoded.chunks], pa.int32()).combine_chunks()
        uniques = encoded.chunks[-1].dictionary if encoded.chunks else pa.array([], values.type)
        encoded = pa.DictionaryArray.from_arrays(indices, uniques, safe=False)
    uniques = encoded.dictionary
    if _is_text(uniques.type):
        texts = uniques.cast(pa.large_string()).fill_null("")
    elif pa.types.is_timestamp(uniques.type):
        local = pc.local_timestamp(uniques).cast(pa.large_string())
        texts = pc.replace_substring_regex(local, r"( 00:00:00)?(\.0+)?$", "").fill_null("")
    else:
        texts = _texts(uniques.to_numpy(zero_copy_only=False) if uniques.type == pa.float32() else uniques.to_pylist())
    if not encoded.indices.null_count:
        return Distinct(encoded.indices.to_numpy(), texts)
    return _with_blank(encoded.indices.cast(pa.int32()).fill_null(-1).to_numpy(), texts)


def _with_blank(codes: Array, texts: pa.Array) -> Distinct:
    """From codes in which -1 is a blank."""
    if not len(codes) or codes.min() >= 0:
        return Distinct(codes, texts)
    return Distinct(codes + 1, pa.concat_arrays([_texts([""]), texts]))


def _texts(values: Any) -> pa.Array:
    return pa.array([text_of(value).encode(errors="replace") for value in values], pa.large_string())
