"""Input at or past a limit is read, or refused quickly and clearly, under a cap on memory and CPU time."""

import bz2
import gzip
import json
import lzma
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest
import xlsxwriter
from input_checks import ods_cell, write_sheets
from pyarrow import parquet

from fairreport import limits

# One process runs every case, since starting it costs more than they do.
pytestmark = [pytest.mark.xdist_group("limits"), pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")]

HEADER, BODY = b"group,decision\n", b"A,1\nA,0\nB,1\nB,0\nB,0\n" * 20
TABLE = HEADER + BODY
SHORT_ROWS, WIDE_ROWS = BODY * 10_000, (b"A" * 9997 + b",1\n") * 1000
LONG = "x" * 30_000
RECORD = b'{"group": "A", "decision": 1}\n'
FLAGS = ["--decision", "decision", "--positive-is", "benefit", "-o", "out"]


def audit(file="table", group="group", formats="json", *more):
    return ["audit", file, "--group", group, *FLAGS, "--format", formats, *more]


def repeated(compress, block, times):
    """Compressed streams may be joined, which spares compressing gigabytes."""
    return lambda: compress(HEADER) + compress(block) * times


def zstd(block):
    return pa.compress(block, "zstd", asbytes=True)


def zipped(*names):
    def write(path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in names:
                archive.writestr(name, TABLE)
            archive.filelist[-1].file_size = 6 * 10**9

    return write


def with_cell_at(place):
    def write(path):
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for at, line in enumerate(TABLE.decode().split()):
                sheet.write_row(at, 0, line.split(","))
            sheet.write(place, "stray")
            sheet.write_blank("XFC1048576", None, book.add_format({"bold": True}))

    return write


def repeated_cells(path):
    row = ods_cell(1, 'table:number-columns-repeated="16000"')
    write_sheets(path, {"People": f'<table:table-row table:number-rows-repeated="6000">{row}</table:table-row>'})


def endless_parquet(path):
    table = pa.table({"group": pa.nulls(10**7, pa.bool_()), "decision": pa.nulls(10**7, pa.bool_())})
    parquet.write_table(pa.concat_tables([table] * 4), path)


def long_labels(path):
    labels = pa.DictionaryArray.from_arrays(pa.array([0, 1] * 100_000), [LONG, "B"])
    parquet.write_table(pa.table({"group": labels, "decision": [0, 1, 1, 0] * 50_000}), path, store_schema=False)


def settings(text):
    return lambda: text.encode(), ["audit", "--config", "table"]


LATIN_1 = os.fsdecode(b"donn\xe9es")
ALL = "json,html,pdf,md,xlsx"
# Each has its content or its writer, the command, and the words of the refusal or None.
CASES = {
    "gzip of 6 GB": (repeated(gzip.compress, WIDE_ROWS, 600), audit(), "unpacks to over 1.0 GB"),
    "zstd of 6 GB": (repeated(zstd, WIDE_ROWS, 600), audit(), "unpacks to over 1.0 GB"),
    "gzip of a billion rows": (repeated(gzip.compress, SHORT_ROWS, 1000), ["init", "table"], "rows, far more"),
    "xz of a billion rows": (repeated(lzma.compress, SHORT_ROWS, 1000), audit(), "rows, far more"),
    "bzip2 of a billion rows": (repeated(bz2.compress, b"\n" * 10**7, 100), audit(), "rows, far more"),
    "zip of 6 GB": (zipped("a.csv"), audit(), "unpacks to over 1.0 GB"),
    "xlsx of 6 GB": (zipped("[Content_Types].xml", "xl/sharedStrings.xml"), audit(), "unpacks to over 1.0 GB"),
    "parquet of empty rows": (endless_parquet, ["init", "table"], "rows, far more"),
    "one endless line": (repeated(gzip.compress, b"x" * 10**7, 10), audit(), "line 2 is longer than 1 MB"),
    "no line at all": (lambda: b"x" * 10**7, audit(), "longer than 1 MB"),
    "a quote that never ends": (lambda: TABLE + b'"' + SHORT_ROWS, audit(), "line 102 has a quotation mark"),
    "cell at XFD2000": (with_cell_at("XFD2000"), audit(), "reaches to XFD2000"),
    "cell at XFD1048576": (with_cell_at("XFD1048576"), ["init", "table"], "reaches to XFD1048576"),
    "cell at XFD1": (with_cell_at("XFD1"), audit(), None),
    "cell at D100000": (with_cell_at("D100000"), audit(), None),
    "ods of repeated cells": (repeated_cells, audit(), "reaches to WQJ6000"),
    "too many columns": (lambda: HEADER[:-1] + b",c" * 30_000 + b"\n", audit(), "30,002 columns"),
    "a key for each record": (lambda: b"".join(b'{"k%d": 1}\n' % n for n in range(50_000)), audit(), "50,000 columns"),
    "long column name": (lambda: TABLE.replace(b"group", LONG.encode()), audit("table", LONG, ALL), "1,000 characters"),
    "long name, mistyped": (lambda: TABLE.replace(b"group", LONG.encode()), audit(), "no column 'group'"),
    "long name, unused": (lambda: f"{LONG},".encode() + TABLE.replace(b"\n", b"\n,")[:-1], audit(), None),
    "long group name": (lambda: TABLE.replace(b"A", LONG.encode()), audit(formats=ALL), "1,000 characters"),
    "long text, init": (lambda: TABLE.replace(b"A", LONG.encode()), ["init", "table", "-o", "a.toml"], None),
    "long group name in parquet": (long_labels, audit(formats=ALL), "1,000 characters"),
    "long model name": (*settings(f'model.name = "{LONG[:1001]}"'), "1,000 characters"),
    "long notes": (*settings(f'notes = "{LONG}"'), "20,000 characters"),
    "deep JSON": (lambda: b'[{"group":' + b"[" * 10**5 + b"]" * 10**5 + b"}]", audit(), "nested over 32"),
    "deep JSON line": (lambda: RECORD * 2000 + b'{"group":' * 10**5 + b"1" + b"}" * 10**5, audit(), "line 2,001"),
    "long JSON number": (lambda: b'{"group": ' + b"9" * 10**5 + b"}", audit(), "a number is too long"),
    "deep audit.json": (lambda: b"[" * 10**5, ["render", "table"], "damaged"),
    "deep TOML array": (*settings("groups = " + "[" * 10**5), "nested over 32"),
    "deep TOML tables": (*settings("words = " + "{a.b.c.d.e = " * 200 + "1" + "}" * 200), "nested over 32"),
    "deep TOML key": (*settings("a" + ".a" * 10**5 + " = 1"), "nested over 32"),
    "deep TOML header": (*settings("[a" + ' . "a"' * 10**5 + "]"), "nested over 32"),
    "long TOML number": (*settings("threshold = " + "9" * 10**5), "not valid TOML"),
    "huge TOML": (*settings("#" * (10**7 + 1)), "over 10 MB"),
    "NUL in a logo's name": (*settings('brand.logo = "a\\u0000.png"'), "Cannot read the logo"),
    "nobody's home": (lambda: b"", audit("~$book.xlsx"), "no file"),
    "control characters": (
        lambda: TABLE.replace(b"A", b"A\x01\x07\x1b]0;\x7f\xc2\x9b\xef\xbf\xbf").replace(b"group", b"gr\x08oup"),
        audit("table", "gr\boup", ALL),
        None,
    ),
    "Latin-1 file name": (lambda: TABLE, audit(LATIN_1, formats="json,md,xlsx"), None),
    "Latin-1 file name, init": (lambda: TABLE, ["init", LATIN_1, "-o", "a.toml"], "Rename it"),
    "Latin-1 argument": (lambda: TABLE, audit(group=LATIN_1), "UTF-8"),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    commands = {}
    for name, (make, arguments, _) in CASES.items():
        folder = tmp_path_factory.mktemp("limit")
        path = folder / (LATIN_1 if arguments[1] == LATIN_1 else "table")
        make(path) if make.__code__.co_argcount else path.write_bytes(make())
        commands[name] = [str(folder / one) if one in (path.name, "out", "a.toml") else one for one in arguments]
    script = [sys.executable, Path(__file__).with_name("capped_runs.py")]
    done = subprocess.run(script, input=json.dumps(commands), capture_output=True, text=True, cwd=folder)
    assert done.returncode == 0, (done.stdout[-300:], done.stderr[-1000:])
    return {name: rest for name, *rest in map(json.loads, done.stdout.splitlines())}


@pytest.mark.parametrize("name", CASES)
def test_is_read_or_refused_within_seconds(name, results):
    (status, output, seconds, megabytes), said = results[name], CASES[name][2]
    assert (status, (said or "Wrote") in output) == (2 if said else 0, True), output
    assert len(output) < 2000 and output.replace("\n", "").isprintable()
    assert seconds < 20 and megabytes < 1000


def test_the_docs_list_the_limits():
    listed = (Path(__file__).parents[2] / "docs/files.md").read_text("utf-8").partition("## Limits")[2]
    for name, value in vars(limits).items():
        if name.startswith("MOST_"):
            sizes = [f"{value / 10**9:g} GB", f"{value / 10**6:g} MB", f"{value / 2**20:g} MB"]
            assert any(f" {form}" in listed for form in (f"{value:,} ", f"{value / 10**6:g} million", *sizes)), name
