"""Open a file, a folder or standard input by what it holds, whatever its name says."""

import glob
import gzip
import hashlib
import json
import mmap
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import pyarrow as pa

from fairreport.errors import InputError, nearest, shown
from fairreport.inputs.formats.delimited import LARGE_BYTES, open_delimited
from fairreport.inputs.formats.encoding import Content, as_utf8
from fairreport.inputs.formats.workbooks import cell_column, open_workbook
from fairreport.inputs.frames import open_arrow, open_frame
from fairreport.inputs.table import Table
from fairreport.settings import Layout

# How each form of file starts.
_FORMS = {
    "gzip": rb"\x1f\x8b",
    "parquet": rb"PAR1",
    "arrow": rb"ARROW1",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "json": rb'(?:\xef\xbb\xbf)?\s*((#|//|```).*\n\s*){0,9}(\[\s*)?\{\s*"',
    "text": rb"",
}


def form_of(content: Content) -> str:
    return next(form for form, start in _FORMS.items() if re.match(start, content[:4096]))


def is_path(source: Any) -> bool:
    return isinstance(source, str | PathLike)


def open_table(source: Any, layout: Layout, names: Sequence[str]) -> Table:
    """`names` are the columns that tell the header from titles above it."""
    if not is_path(source) and not hasattr(type(source), "read"):
        return open_frame(source)
    with reading_errors(source):
        if not is_path(source) or fspath(source) == "-":
            content = (sys.stdin.buffer if is_path(source) else source).read()
            table = _open_bytes(content.encode() if isinstance(content, str) else content, layout, names)
        else:
            parts = parquet_parts(source)
            table = _open_parquet(source, parts) if parts else _open_bytes(content_of(path_of(source)), layout, names)
            table.file = path_of(source).name
    if layout.sheet is not None and table.sheet is None:
        raise InputError("--sheet is for workbooks, and this file is not one. Leave it out.")
    table.frame = None
    table.load = reading_errors(source)(table.load)
    table.load_compact = table.load_compact and reading_errors(source)(table.load_compact)
    return table


def path_of(source: Any) -> Path:
    if "\0" in fspath(source):
        raise InputError(f"There is no file {shown(source)}.")
    return Path(source).expanduser()


@contextmanager
def reading_errors(source: Any) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        if "://" in str(source):
            raise InputError("Only files on this computer are read. Download the file first.") from None
        path = path_of(source)
        beside = [other.name for other in path.parent.glob("*")]
        offer = nearest(path.name, beside)
        raise InputError(f"There is no file {shown(source, 200)}. {offer * offer.startswith('Did')}".strip()) from None
    except UnicodeError as error:
        raise InputError(
            f"The file is not all in the encoding {getattr(error, 'encoding', 'given')}. Name the right one with "
            "--encoding, or save the table as UTF-8 CSV."
        ) from None
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or incomplete ({str(error).splitlines()[0]})"
        raise InputError(f"Cannot read {shown(source, 200)}: {cause}.") from None


def parquet_parts(source: Any) -> list[Path]:
    """The Parquet files that a path, folder or glob names; none if it is one file of another type."""
    path = path_of(source)
    if path.is_dir():
        found = [part for part in path.rglob("*") if not any(p[0] in "._" for p in part.relative_to(path).parts)]
    elif not path.exists() and re.search(r"[*?[]", str(path)):
        found = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
        found = [part for part in found if part.name[0] not in "._"]
    else:
        return [path] if path.is_file() and _is_parquet(path) else []
    parts = sorted(part for part in found if part.is_file())
    if not parts:
        raise InputError(f"There are no files in {shown(source, 200)}. Name one file, or Parquet files.")
    if other := next((part for part in parts if not _is_parquet(part)), None):
        raise InputError(
            f"A folder or pattern must hold only Parquet files, and {shown(other.name)} is not one. "
            "Name one file, or a pattern such as 'folder/*.parquet'."
        )
    return parts


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def sha256_of(parts: Sequence[Path]) -> str:
    """Of the files' bytes, one after another."""
    digest = hashlib.sha256()
    for part in parts:
        with part.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def on_the_side(work: Any, *arguments: Any) -> Any:
    """Start the work in a thread, and return the function that waits for its result."""
    pool = ThreadPoolExecutor(1)
    result = pool.submit(work, *arguments).result
    pool.shutdown(wait=False)
    return result


def _open_parquet(source: Any, parts: list[Path]) -> Table:
    from pyarrow import parquet

    if path_of(source).is_file():
        header = parquet.read_schema(parts[0]).names

        def read(titles: list[str]) -> pa.Table:
            return parquet.ParquetFile(parts[0]).read(titles)

    else:
        dataset = _dataset(parts)
        header, read = dataset.schema.names, dataset.to_table

    def load(places: Sequence[int]) -> list[pa.ChunkedArray]:
        table = read(list(dict.fromkeys(header[place] for place in places)))
        twin = {place: header[:place].count(header[place]) for place in places}
        return [table.column(table.schema.get_all_field_indices(header[at])[twin[at]]) for at in places]

    return Table(header, load, sha256=on_the_side(sha256_of, parts))


def _dataset(parts: list[Path]) -> Any:
    """Folders named like sex=F supply a column, which stays text so that 01 stays 01."""
    from pyarrow import dataset, parquet

    stored = pa.unify_schemas([parquet.read_schema(part) for part in parts], promote_options="permissive")
    named = dict.fromkeys(folder.split("=")[0] for part in parts for folder in part.parent.parts if "=" in folder)
    folders = pa.schema([(name, pa.string()) for name in named if name not in stored.names])
    partitioning = dataset.partitioning(folders, flavor="hive")
    return dataset.dataset(list(map(str, parts)), pa.unify_schemas([stored, folders]), partitioning=partitioning)


def content_of(path: Path) -> Content:
    with path.open("rb") as file:
        return (
            file.read() if path.stat().st_size <= LARGE_BYTES else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        )


def _open_bytes(content: Content, layout: Layout, names: Sequence[str]) -> Table:
    sha256 = on_the_side(lambda raw: hashlib.sha256(raw).hexdigest(), content)
    if form_of(content) == "gzip":
        content = gzip.decompress(content)
    if form_of(content) == "parquet":
        from pyarrow import parquet

        table = open_arrow(parquet.ParquetFile(pa.BufferReader(pa.py_buffer(content))).read())
    elif form_of(content) == "arrow":
        table = open_arrow(pa.ipc.open_file(pa.py_buffer(content)).read_all())
    elif form_of(content) == "workbook":
        table = open_workbook(bytes(content), names, layout.sheet)
    else:
        content, encoding = as_utf8(content, layout.encoding)
        table = _open_json(bytes(content)) if form_of(content) == "json" else open_delimited(content, names)
        table.encoding = encoding
    table.sha256 = sha256
    return table


def _open_json(content: bytes) -> Table:
    """JSON Lines, or one array of records."""
    from pyarrow import json as arrow_json

    content = content.decode("utf-8-sig").encode()

    def lines() -> Iterator[tuple[int, bytes]]:
        return ((number, line) for number, line in enumerate(content.splitlines(), 1) if line.strip())

    if content[:1000].lstrip().startswith(b"["):
        table = _open_records([_record(record, None) for record in _json(content, 1)])
        table.locate = lambda row: f"record {row + 1:,}"
        return table
    try:
        table = open_arrow(arrow_json.read_json(pa.BufferReader(content)))
    except pa.ArrowException:
        # Arrow refuses a key whose values differ in type, such as 0.5 and "n/a".
        table = _open_records([_record(_json(line, number), number) for number, line in lines()])
    table.locate = lambda row: f"line {next(islice(lines(), row, None), (row + 1,))[0]:,}"
    return table


def _json(text: bytes, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"The JSON at line {line + error.lineno - 1:,} is not valid: {error.msg}. Write one whole record a line."
        ) from None


def _record(value: Any, line: int | None) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"Each record must be a JSON object{f', and line {line:,} is not' if line else ''}.")
    return value


def _open_records(records: list[dict[str, Any]]) -> Table:
    header = list(dict.fromkeys(key for record in records for key in record))
    return Table(header, lambda places: [cell_column([record.get(header[at]) for record in records]) for at in places])
