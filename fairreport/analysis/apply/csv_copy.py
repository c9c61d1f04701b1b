"""A table as CSV, with every value as it was and the decisions in one more column."""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairreport.analysis.apply.decisions import COLUMN
from fairreport.inputs.arrays import is_from_pandas, is_text, texts_of
from fairreport.inputs.formats.content import Content, form_of
from fairreport.inputs.formats.delimited import DelimitedText, open_delimited
from fairreport.inputs.table import Table

_ROWS_A_BLOCK = 20_000
_NEEDS_QUOTES = r'[,"\r\n]'


def csv_with(table: Table, decisions: pd.Series, names: Sequence[str]) -> Iterator[bytes]:
    """Blocks of UTF-8 text. `names` are the columns that the table's header was found by."""
    cells = [(b"0", b"1", b"")[code] for code in decisions.to_numpy("int8", na_value=2).tolist()]
    text = table.text
    # Without a byte-order mark, Excel would garble the accents of a file that it had saved itself.
    if table.encoding not in (None, "utf-8") or (text and text[:3] == codecs.BOM_UTF8):
        yield codecs.BOM_UTF8
    if text and form_of(text) != "json":
        yield from _lines_as_typed(open_delimited(text, names), cells)
        return
    columns = _json_columns(text) if text else columns_of(table)
    yield _lines([pa.array([title]) for title in (*table.header, COLUMN)])
    rows = pa.table([*columns, pa.array(cells, pa.string())], [*table.header, COLUMN])
    rows = pa.table([_decoded_bytes(column) for column in rows.columns], rows.column_names)
    yield from (_lines([_as_text(column) for column in batch]) for batch in rows.to_batches(_ROWS_A_BLOCK))


def columns_of(table: Table) -> list[pa.ChunkedArray]:
    return pa.table(table.load(range(len(table.header))), table.header).columns


def _lines_as_typed(text: DelimitedText, cells: list[bytes]) -> Iterator[bytes]:
    """The header and each row byte for byte, with their own quotation marks and line endings."""
    separator, kept = text.separator.encode(), min(text.width, len(text.header))
    has_quotes = text.content.find(b'"', 0) >= 0

    def line(width: int, padding: bytes = b"") -> re.Pattern[bytes]:
        """`width` cells, as Arrow reads them, less those after the last column; or else a line that is no row."""
        between = re.escape(separator)
        cell = (rb'(?>(?:%b"[^"]*")*)' % padding if has_quotes else b"") + rb"[^%b\r\n]*+" % between
        first, rest = ((between + cell) * n for n in (kept - 1, width - kept))
        return re.compile(rb"(?=[^\r\n])(%b%b)%b(\r\n|\r|\n|\Z)|[^\r\n]+" % (cell, first, rest))

    header_lines = len("|".join([*text.header, "|"]).encode().splitlines())
    typed = b"".join(text.content[: text.start].removeprefix(codecs.BOM_UTF8).splitlines(True)[-header_lines:])
    header = line(len(text.header), b" *" * text.pads_quotes).match(typed)
    assert header is not None
    ending = header[2] or b"\n"
    yield header[1] + separator + COLUMN.encode() + ending
    found = (row for row in line(text.width).finditer(text.content, text.start) if row[1] is not None)
    rows = (row[1] + separator + cell + (row[2] or ending) for row, cell in zip(found, cells, strict=True))
    while block := b"".join(islice(rows, _ROWS_A_BLOCK)):
        yield block


def _json_columns(text: Content) -> list[pa.Array]:
    """Numbers are read as decimals, so that none loses a digit."""
    content, decode = bytes(text).removeprefix(codecs.BOM_UTF8), json.JSONDecoder(parse_float=Decimal).decode
    is_array = content.lstrip().startswith(b"[")
    lines = (line.decode().strip() for line in ([content] if is_array else content.splitlines()))
    values = [decode(line) for line in lines if line]
    records = values[0] if is_array else values
    keys = dict.fromkeys(chain.from_iterable(records))
    columns = ([record.get(key) for record in records] for key in keys)
    return [_texts([_as_json(one) if isinstance(one, bool) else one for one in column]) for column in columns]


def _decoded_bytes(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Some programs store text as bytes. A whole column is text or none of it, so that no two values read alike."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if column.type in (pa.binary(), pa.large_binary()):
        with suppress(pa.ArrowInvalid):
            texts = column.cast(pa.large_string())
            return column if pc.any(pc.match_substring_regex(texts, r"[\x00-\x08\x0e-\x1f]")).as_py() else texts
    return column


def _as_text(values: pa.Array) -> pa.Array:
    kind = values.type
    if is_from_pandas(kind):
        return texts_of(values)
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        # Arrow writes every decimal of the unit, and an offset without its colon.
        texts = pc.replace_substring_regex(values.cast(pa.string()), r"\.0+([-+Z]|$)", r"\1")
        return pc.replace_substring_regex(texts, "([-+][0-9]{2})([0-9]{2})$", r"\1:\2")
    if pa.types.is_floating(kind):
        # Arrow has the shortest digits that read back the same, but writes a long id as 1.2345678901e+10.
        texts = values.cast(pa.float32() if pa.types.is_float16(kind) else kind).cast(pa.string())
        is_long = pc.match_substring(texts, "e+").fill_null(False)
        return pc.replace_with_mask(texts, is_long, _texts(list(map(Decimal, texts.filter(is_long).to_pylist()))))
    if is_text(kind) or pa.types.is_integer(kind) or pa.types.is_date(kind):
        return values
    return _texts(values.to_pylist())


def _texts(values: list[Any]) -> pa.Array:
    return pa.array([_text(value).encode(errors="backslashreplace") for value in values], pa.string())


def _text(value: Any) -> str:
    match value:
        case None:
            return ""
        case bytes():
            return value.hex()
        case Decimal() if abs(value.adjusted()) < 100:
            return format(value, "f")
        case list() | tuple() | dict():
            return _as_json(value)
    return str(value)


def _as_json(value: Any) -> str:
    """As `json.dumps`, which has no way to write a decimal as a number."""
    match value:
        case dict():
            return "{" + ", ".join(f"{_as_json(key)}: {_as_json(item)}" for key, item in value.items()) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(_as_json, value)) + "]"
        case Decimal():
            return _text(value)
    return json.dumps(value, ensure_ascii=False, default=_text)


def _lines(columns: list[pa.Array]) -> bytes:
    """Arrow's own CSV writer would quote all text, numbers that were turned into text included."""
    cells = []
    for column in columns:
        texts = column.cast(pa.string()).fill_null("")
        # One look at all of a column's bytes is far quicker than one at each cell.
        if re.search(_NEEDS_QUOTES.encode(), texts.buffers()[2] or b""):
            quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
            texts = pc.if_else(pc.match_substring_regex(texts, _NEEDS_QUOTES), quoted, texts)
        cells.append(texts)
    return b"".join(line + b"\n" for line in pc.binary_join_element_wise(*cells, ",").cast(pa.binary()).to_pylist())
