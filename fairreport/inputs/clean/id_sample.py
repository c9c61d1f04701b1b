"""A sample of a long column's ids, with all the rows of each.

An id is chosen by a checksum of its own value, so row order cannot matter and no table of all the ids is built.
"""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from fairreport.inputs.columns import Column
from fairreport.stats import Array

# A longer table is judged by ids that hold about this many rows.
MOST_EXAMINED_ROWS = 200_000
_LOT_BITS = 24
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_BLOCK, _MOST_BYTES = 1 << 15, 128
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


def sample_ids(column: Column, kept: Array | None) -> tuple[Column, Array]:
    """The sampled ids among the rows that a mask keeps, and a mask of their rows."""
    chosen = np.ones(len(column), bool) if kept is None else kept
    if (size := int(np.count_nonzero(chosen))) > MOST_EXAMINED_ROWS:
        chosen = chosen & _drawn(column, _winning_lots(size))
    if isinstance(column.values, pa.ChunkedArray):
        # Taking rows would first join the chunks.
        return Column(column.values.filter(chosen)), chosen
    return column.take(np.flatnonzero(chosen)), chosen


def sample_lazy_ids(frame: Any, alias: str, name: str, size: int) -> Any:
    """Add the column `name` to a narwhals LazyFrame of `size` rows: the ids in `alias` that are sampled, or null."""
    import narwhals as nw

    frame, engine = frame.with_columns(**{name: nw.col(alias)}), frame.implementation
    if size <= MOST_EXAMINED_ROWS:
        return frame
    # narwhals has no hash, so each engine uses its own. The names in these expressions are never the user's.
    native, lots, lot = frame.to_native(), 1 << _LOT_BITS, f"{name}_lot"
    if engine.is_duckdb():
        native = native.project(f"*, hash({name}) % {lots} AS {lot}")
    elif engine.is_spark_like():
        native = native.selectExpr("*", f"pmod(xxhash64({name}), {lots}) AS {lot}")
    elif engine.is_polars():
        import polars

        ids = polars.col(name)
        # A category's hash is that of its code, which depends on row order.
        ids = ids.cast(polars.String) if native.collect_schema()[name] == polars.Categorical else ids
        native = native.with_columns((ids.hash() % lots).alias(lot))
    else:
        return frame
    sampled = nw.when(nw.col(lot) < _winning_lots(size)).then(nw.col(name))
    return nw.from_native(native).with_columns(**{name: sampled})


def _winning_lots(size: int) -> int:
    return (MOST_EXAMINED_ROWS << _LOT_BITS) // size


def _drawn(column: Column, winning: int) -> Array:
    """A mask of the rows whose id draws one of the winning lots."""
    values = column.values
    if column.numeric is not None:
        return _in_blocks([values], _number_checksums, winning)
    if isinstance(values, np.ndarray):
        with suppress(pa.ArrowException, UnicodeError):
            parts = np.array_split(values, len(values) // _BLOCK + 1)
            return _in_blocks((pa.array(part, pa.binary(), from_pandas=True) for part in parts), _checksums, winning)
    elif isinstance(values, pa.ChunkedArray) and not pa.types.is_dictionary(values.type):
        with suppress(pa.ArrowException):
            return _in_blocks(values.chunks, _checksums, winning)
    return _in_blocks([column.distinct.texts], _checksums, winning)[column.distinct.codes]


def _in_blocks(parts: Any, checksums: Any, winning: int) -> Array:
    """Blocks keep the work in the processor's cache."""
    blocks = (part[start : start + _BLOCK] for part in parts for start in range(0, len(part), _BLOCK))
    return np.concatenate([_mixed(_mixed(checksums(block))) < winning << (64 - _LOT_BITS) for block in blocks])


def _mixed(words: Array) -> Array:
    return (words ^ (words >> np.uint64(32))) * _MIXER


def _number_checksums(numbers: Array) -> Array:
    return numbers.astype(np.float64).view(np.uint64) if numbers.dtype.kind == "f" else numbers.astype(np.uint64)


def _checksums(texts: pa.Array) -> Array:
    """Of each text's bytes, read eight at a time straight from Arrow's buffer."""
    texts = texts.cast(pa.large_binary())
    _, offsets, content = texts.buffers()
    ends = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    starts, lengths = ends[:-1] - ends[0], np.diff(ends)
    padded = b"".join((memoryview(content or b"")[ends[0] : ends[-1]], bytes(_MOST_BYTES + 8)))
    words = np.ndarray(len(padded) - 7, np.uint64, padded, strides=(1,))
    sums, shortest = np.zeros(len(texts), np.uint64), lengths.min()
    # From the end, so that the zeros beyond a short text leave its sum at zero, whatever else is in the block.
    for place in reversed(range(0, min(lengths.max(), _MOST_BYTES), 8)):
        word = words[place:][starts]
        if shortest < place + 8:
            word &= _FIRST_BYTES.take(lengths - place, mode="clip")
        sums = _mixed(sums) + word
    return sums
