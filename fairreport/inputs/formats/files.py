"""Open a file, a folder or standard input by what it holds, whatever its name says."""

import hashlib
import lzma
import sys
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from os import PathLike, fsencode, fspath
from pathlib import Path
from typing import Any

import pyarrow as pa

from fairreport.errors import InputError, nearest, shown
from fairreport.inputs.formats.content import Content, check_expansion, content_of, form_of, path_of, piped, unpacked
from fairreport.inputs.formats.delimited import open_delimited
from fairreport.inputs.formats.encoding import as_utf8
from fairreport.inputs.formats.parquet import ParquetPart, open_parquet, parquet_parts, partition_of
from fairreport.inputs.frames import open_frame
from fairreport.inputs.table import Table
from fairreport.limits import MOST_COLUMNS
from fairreport.settings import Layout


def is_path(source: Any) -> bool:
    return isinstance(source, str | PathLike)


def open_table(source: Any, layout: Layout, names: Sequence[str]) -> Table:
    """A file or a frame as a Table. `names` are the columns that tell the header from titles above it."""
    if not is_path(source) and not hasattr(type(source), "read"):
        return open_frame(source)
    with reading_errors(source):
        if not is_path(source) or fspath(source) == "-":
            table = _open_content(piped(sys.stdin.buffer if is_path(source) else source), layout, names)
        elif parts := parquet_parts(source):
            is_one = path_of(source).is_file()
            table = open_parquet([ParquetPart(part, {} if is_one else partition_of(part)) for part in parts])
            table.file, table.sha256 = name_of(source), on_the_side(sha256_of, parts)
        else:
            table = _open_content(content_of(path_of(source)), layout, names)
            table.file = name_of(source)
    check_table(table, layout)
    table.load = reading_errors(source)(table.load)
    table.load_compact = table.load_compact and reading_errors(source)(table.load_compact)
    return table


def check_table(table: Table, layout: Layout) -> None:
    if len(table.header) > MOST_COLUMNS:
        raise InputError(f"The table has {len(table.header):,} columns. Keep at most {MOST_COLUMNS:,}.")
    if layout.sheet is not None and table.sheet is None:
        raise InputError("--sheet is for workbooks, and this file is not one. Leave it out.")


def name_of(source: Any) -> str:
    """A file's name without its folder, as valid text whatever bytes it has."""
    return fsencode(path_of(source).name).decode(errors="replace")


@contextmanager
def reading_errors(source: Any) -> Iterator[None]:
    """Turn the errors of the system and of the parsers into refusals."""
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
    except MemoryError:
        raise InputError(f"There is not enough memory to read {shown(source, 200)}.") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException) as error:
        cause = (
            getattr(error, "strerror", None) or f"it is damaged or incomplete ({''.join(str(error).splitlines()[:1])})"
        )
        raise InputError(f"Cannot read {shown(source, 200)}: {cause}.") from None


def sha256_of(parts: Sequence[Path]) -> str:
    """The hash of the files' bytes, one after another."""
    digest = hashlib.sha256()
    for part in parts:
        with part.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def on_the_side(work: Any, *arguments: Any) -> Any:
    """Start the work in a thread, and return the function that waits for its result."""
    pool = ThreadPoolExecutor(1)
    result = pool.submit(work, *arguments).result
    pool.shutdown(wait=False)
    return result


def _open_content(content: Content, layout: Layout, names: Sequence[str]) -> Table:
    sha256 = on_the_side(lambda raw: hashlib.sha256(raw).hexdigest(), content)
    form = form_of(content := unpacked(content))
    if form == "parquet":
        table = open_parquet([ParquetPart(content)])
    elif form == "arrow":
        table = _open_arrow(content)
    elif form in ("zip", "xls"):
        from fairreport.inputs.formats.workbooks import open_workbook

        table = open_workbook(bytes(content), names, layout.sheet)
    else:
        content, encoding = as_utf8(content, layout.encoding)
        if form_of(content) == "json":
            from fairreport.inputs.formats.records import open_json

            table = open_json(bytes(content))
        else:
            table = open_delimited(content, names).as_table()
        table.encoding, table.text = encoding, content
    table.sha256 = sha256
    return table


def _open_arrow(content: Content) -> Table:
    file, batches, size = pa.ipc.open_file(pa.py_buffer(content)), [], 0
    for at in range(file.num_record_batches):
        batches.append(file.get_batch(at))
        check_expansion(len(content), size=(size := size + batches[-1].nbytes))
    table = pa.Table.from_batches(batches, file.schema)
    return Table(table.column_names, lambda places: table.select(places).columns)
