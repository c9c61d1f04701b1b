"""Small results to write, and edits to make to their files."""

import json
from functools import cache
from pathlib import Path

import openpyxl
import pypdf
from pypdf.annotations import Text
from support import from_selections

MANIFEST = ".fairreport-files.json"
TABLE = "group,decision,n\nA,1,700\nA,0,300\nB,1,{}\nB,0,{}\n"
COUNTED = ["--group", "group", "--decision", "decision", "--count", "n", "--positive-is", "benefit"]


@cache
def audit_of(selected, name="Loans"):
    """400 is outside the limit, and 690 within."""
    model = {"name": name, "data_to": "2026-06-30"}
    return from_selections({"A": (700, 1000), "B": (selected, 1000)}, model=model)


def table_of(selected):
    Path("in.csv").write_text(TABLE.format(selected, 1000 - selected))
    return ["audit", "in.csv", *COUNTED]


def contents(folder):
    """Every file below a folder, hidden ones too."""
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def names(folder):
    return sorted(set(contents(folder)) - {MANIFEST, ".fairreport-site.json"})


def edit(path):
    """Add something, as a person would with the usual program."""
    path = Path(path)
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        book.create_sheet("Mine")["A1"] = "My notes"
        book.save(path)
    elif path.suffix == ".pdf":
        writer = pypdf.PdfWriter(clone_from=path)
        writer.add_annotation(0, Text(rect=(0, 0, 9, 9), text="My notes"))
        writer.write(path)
    elif path.suffix == ".json":
        path.write_text(json.dumps(json.loads(path.read_bytes()) | {"mine": "My notes"}))
    else:
        path.write_bytes(path.read_bytes() + b"\n## My notes\n")
