"""Draw values by a checksum of each, so that row order cannot matter and no table of all the values is built.

Arrow has no hash to call, and pandas' needs a Python object for each text.
"""

import numpy as np
import pyarrow as pa

from fairreport.inputs.arrays import is_text
from fairreport.stats import Array

_MIXER = np.uint64(0x9E3779B97F4A7C15)
# Blocks keep the work in the processor's cache.
_BLOCK, _MOST_BYTES = 1 << 15, 128
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


def drawn(column: pa.ChunkedArray, share: float) -> Array:
    """A mask of the rows whose value is among a share of all the values. The share is under 1."""
    blocks = (chunk[start : start + _BLOCK] for chunk in column.chunks for start in range(0, len(chunk), _BLOCK))
    return np.concatenate([_mixed(_mixed(_checksums(block))) < int(share * 2**64) for block in blocks])


def _mixed(words: Array) -> Array:
    return (words ^ (words >> np.uint64(32))) * _MIXER


def _checksums(values: pa.Array) -> Array:
    if pa.types.is_integer(values.type):
        return values.fill_null(0).to_numpy().astype(np.uint64)
    if pa.types.is_floating(values.type):
        return values.cast(pa.float64()).fill_null(0).to_numpy().view(np.uint64)
    # Each text's bytes are read eight at a time, straight from Arrow's buffer.
    texts = (values if is_text(values.type) else values.cast(pa.string())).cast(pa.large_binary())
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
