"""People who have several rows, by the ids in the `--id` column."""

from typing import Any

import narwhals as nw
import numpy as np
import pyarrow.compute as pc

from fairreport.errors import InputError, shown
from fairreport.inputs.clean.identifiers import ids_in
from fairreport.inputs.clean.reader import Reader
from fairreport.inputs.scan import to_table
from fairreport.inputs.scan.memory import MemoryScan


def handle_repeats(reader: Reader, name: str, repeats: str | None) -> None:
    """Among the rows that are still in."""
    scan, place = reader.scan, reader.places[name]
    ids = scan.select(reader.ledger.kept, [f"c{place}"]).select(id=ids_in(scan, place, reader.rules(name)))
    if repeats in ("first", "last"):
        assert isinstance(scan, MemoryScan)
        rows = scan.row_mask(reader.ledger.kept).copy()
        rows[rows] = _is_repeat(ids, repeats)
        reader.ledger.exclude(scan.flag("repeat", scan.store("is_repeat", rows)), "repeat")
    elif extra := to_table(ids.drop_nulls().select(extra=nw.len() - nw.col("id").n_unique()))["extra"][0].as_py():
        if repeats == "keep":
            reader.note("repeats_kept", name)
            return
        raise InputError(
            f"The ids in {shown(name)} repeat in {extra:,} row{'s' * (extra != 1)}{_first_pair(reader, ids)}, so the "
            "intervals would be too narrow. Use --repeats first or --repeats last for one row a person, or "
            "--repeats keep to audit records."
        )


def _is_repeat(ids: Any, keep: str) -> Any:
    codes = ids.to_native()["id"].dictionary_encode().combine_chunks().indices
    return (codes.to_pandas().duplicated(keep) & pc.is_valid(codes).to_pandas()).to_numpy()


def _first_pair(reader: Reader, ids: Any) -> str:
    """Where the first repeat is, if rows have an order."""
    if not isinstance(reader.scan, MemoryScan):
        return ""
    same = (ids["id"] == ids["id"][int(_is_repeat(ids, "first").argmax())]).fill_null(False).to_numpy()
    rows = np.flatnonzero(reader.scan.row_mask(reader.ledger.kept))[same][:2].tolist()
    return f" (first at {' and '.join(map(reader.scan.table.locate, rows))})"
