"""Open a stored audit.json or comparison.json, and publish their schema."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from fairreport.errors import InputError
from fairreport.limits import MOST_STORED_BYTES, read_small_file
from fairreport.results.audit import Audit
from fairreport.results.comparison import ModelComparison
from fairreport.results.migrations import from_format_1

FORMAT = 2


def load(path: str | PathLike[str]) -> Audit | ModelComparison:
    """Open an audit.json or a comparison.json, or the folder that holds one."""
    path = Path(path)
    if path.is_dir():
        path = next(filter(Path.exists, (path / "audit.json", path / "comparison.json")), path / "audit.json")
    if path.suffix in (".pdf", ".html"):
        raise InputError(f"{path} is the report. Give the audit.json that is stored beside it, or attached to the PDF.")
    return parsed(read_small_file(path, MOST_STORED_BYTES, "the stored audit"), path)


def parsed(content: bytes, path: Path) -> Audit | ModelComparison:
    """`path` is where the content was read, for the messages."""
    try:
        stored = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged or is not JSON ({error}). Run the audit again.") from None
    written = stored.get("format") if isinstance(stored, dict) else None
    if not isinstance(written, int):
        raise InputError(f"{path} is not an audit.json or a comparison.json: it has no format number.")
    if written > FORMAT:
        raise InputError(f"{path} is in format {written}, newer than this fairreport's {FORMAT}. Upgrade fairreport.")
    try:
        stored = from_format_1(stored) if written == 1 else stored
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: a part is missing or misshapen ({error}). Run the audit again.") from None
    try:
        return (ModelComparison if "models" in stored else Audit).model_validate(stored)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the top"
        raise InputError(f"{path} is damaged at {place}: {fault['msg']}. Run the audit again.") from None


def load_audit(source: Audit | str | PathLike[str]) -> Audit:
    loaded = source if isinstance(source, Audit) else load(source)
    if not isinstance(loaded, Audit):
        raise InputError(f"{source} is a comparison of models. This needs one audit.json.")
    return loaded


def json_schema(kind: str = "audit") -> dict[str, Any]:
    """The JSON Schema of audit.json, or with "comparison" of comparison.json."""
    schema = (ModelComparison if kind == "comparison" else Audit).model_json_schema()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
