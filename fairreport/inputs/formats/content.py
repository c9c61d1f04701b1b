"""A file's bytes: mapped, piped or unpacked, and never all in memory when they are many."""

import bz2
import gzip
import io
import lzma
import mmap
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from os import fspath
from os.path import expanduser
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np
import pyarrow as pa

from fairreport import limits
from fairreport.errors import InputError, listed, shown

Content = bytes | mmap.mmap

LARGE_BYTES = 16 << 20
BLOCK_BYTES = 1 << 20

# How each form of file starts.
_FORMS = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9]1AY&SY",
    "xz": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "zip": rb"PK\x03\x04",
    "parquet": rb"PAR1",
    "arrow": rb"ARROW1",
    "xls": rb"\xd0\xcf\x11\xe0",
    "json": rb'(?:\xef\xbb\xbf)?\s*+((#|//|```).*\n\s*+){0,9}(\[\s*+)*+\{\s*"',
    "text": rb"",
}
_UNPACKERS: dict[str, Callable[[Any], Any]] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
    "zstd": lambda stream: pa.CompressedInputStream(stream, "zstd"),
}


def form_of(content: Content) -> str:
    return next(form for form, start in _FORMS.items() if re.match(start, content[:4096]))


def stream_of(content: Content, start: int = 0) -> pa.BufferReader:
    return pa.BufferReader(pa.py_buffer(content)[start:])


def path_of(source: Any) -> Path:
    if "\0" in fspath(source):
        raise InputError(f"There is no file {shown(source)}.")
    return Path(expanduser(source))  # noqa: PTH111 (pathlib's fails on a name such as ~$book.xlsx)


def content_of(path: Path) -> Content:
    with path.open("rb") as file:
        return _mapped(file, path.stat().st_size) if path.is_file() else piped(file)


def piped(stream: IO[Any]) -> Content:
    """All that a pipe or an open file holds."""

    def blocks() -> Iterator[bytes]:
        size = 0
        while block := stream.read(BLOCK_BYTES):
            if (size := size + len(block)) > limits.MOST_PIPED_BYTES:
                raise InputError(f"A pipe may bring {limits.MOST_PIPED_BYTES // 10**9} GB. Save the table as a file.")
            yield block.encode() if isinstance(block, str) else block

    return spooled(blocks())


def spooled(blocks: Iterable[bytes]) -> Content:
    """The blocks joined, in a nameless temporary file if they are many."""
    with SpooledTemporaryFile(LARGE_BYTES) as file:
        for block in blocks:
            file.write(block)
        return _mapped(file, file.tell())


def _mapped(file: IO[bytes], size: int) -> Content:
    file.seek(0)
    return file.read() if size <= LARGE_BYTES else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def unpacked(content: Content) -> Content:
    """What a compressed file, or a zip archive of one file, holds. Any other content is returned as it is."""
    form = form_of(content)
    if form in _UNPACKERS:
        return spooled(_inflated(_UNPACKERS[form](stream_of(content)), len(content)))
    if form != "zip":
        return content
    archive = zipfile.ZipFile(io.BufferedReader(stream_of(content)))
    check_expansion(len(content), size=sum(member.file_size for member in archive.infolist()))
    names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
    if {"[Content_Types].xml", "content.xml"} & set(names):
        return content
    if len(names) != 1:
        raise InputError(f"A zip archive must hold one table, and this holds {listed(names) or 'none'}. Unpack it.")
    try:
        return spooled(_inflated(archive.open(names[0]), len(content)))
    except RuntimeError:
        raise InputError("The zip archive has a password, or an unusual compression. Unpack it.") from None


def _inflated(stream: IO[bytes], packed: int) -> Iterator[bytes]:
    size = lines = 0
    while block := stream.read(BLOCK_BYTES):
        size, lines = size + len(block), lines + max(count_of(b"\n", block), count_of(b"\r", block))
        check_expansion(packed, size=size, rows=lines)
        yield block


def count_of(byte: bytes, block: bytes) -> int:
    """`block.count(byte)`, several times as fast."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(byte)))


def check_expansion(packed: int, *, size: int = 0, rows: int = 0) -> None:
    """Refuse a file of `packed` bytes that holds far more bytes or rows than a real table of its size does."""
    if size > (most := max(limits.MOST_UNPACKED_BYTES, packed * limits.MOST_EXPANSION)):
        held = f"{most / 10**9:.1f} GB"
    elif rows > (most := max(limits.MOST_LOADED_ROWS, packed * limits.MOST_ROWS_A_BYTE)):
        held = f"{most:,} rows"
    else:
        return
    raise InputError(
        f"The file has {packed:,} bytes and unpacks to over {held}, far more than a real table does. "
        "If it is one, save it as plain CSV."
    )
