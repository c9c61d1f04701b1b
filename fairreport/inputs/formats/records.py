"""JSON Lines, and a JSON array of records."""

import codecs
import io
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import pyarrow as pa

from fairreport.errors import InputError
from fairreport.inputs.formats.workbooks import cell_column
from fairreport.inputs.table import Table
from fairreport.limits import MOST_NESTING, check_nesting

_SAMPLE_RECORDS = 1000


def open_json(content: bytes) -> Table:
    from pyarrow import json as arrow_json

    content = content.removeprefix(codecs.BOM_UTF8)

    def lines() -> Iterator[tuple[int, str]]:
        numbered = enumerate(io.TextIOWrapper(io.BytesIO(content), "utf-8"), 1)
        return ((number, line.rstrip()) for number, line in numbered if line.strip())

    def records() -> Iterator[dict[str, Any]]:
        return (_record(_parsed(line, number), f"line {number:,}") for number, line in lines())

    def locate(row: int) -> str:
        return f"line {next(islice(lines(), row, None), (row + 1,))[0]:,}"

    if content[:4096].lstrip().startswith(b"["):
        listed = [_record(value, f"record {at:,}") for at, value in enumerate(_parsed(content.decode(), 1), 1)]
        return _open_records(listed, lambda row: f"record {row + 1:,}")
    # Arrow is ten times as fast, while keys and types stay those of the first records. Left to infer the types
    # itself, it would move timestamps to UTC.
    with suppress(pa.ArrowException, OverflowError, UnicodeEncodeError):
        schema = pa.schema(pa.infer_type(list(islice(records(), _SAMPLE_RECORDS))))
        options = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
        table = arrow_json.read_json(pa.BufferReader(content), parse_options=options)
        table.validate(full=True)
        return Table(table.column_names, lambda places: table.select(places).columns, locate)
    return _open_records(list(records()), locate)


def _parsed(text: str, line: int) -> Any:
    try:
        value = json.loads(text)
        if text.count("{") + text.count("[") > MOST_NESTING:
            check_nesting(value)
    except RecursionError:
        raise InputError(f"The JSON at line {line:,} is nested over {MOST_NESTING} levels deep. Flatten it.") from None
    except ValueError as error:
        line, cause = line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", "a number is too long")
        raise InputError(f"The JSON at line {line:,} is not valid: {cause}. Write one whole record a line.") from None
    return value


def _record(value: Any, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"Each record must be a JSON object, and {place} is not.")
    return value


def _open_records(records: list[dict[str, Any]], locate: Any) -> Table:
    keys = list(dict.fromkeys(key for record in records for key in record))
    header = [key.encode(errors="replace").decode() for key in keys]
    return Table(header, lambda places: [cell_column([one.get(keys[at]) for one in records]) for at in places], locate)
