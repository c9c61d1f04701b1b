"""Shared by the tests of reading."""

import re
import zipfile
from collections import Counter
from pathlib import Path
from unittest import mock
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from fairreport.errors import InputError, RepeatedPeopleError
from fairreport.inputs import read
from fairreport.inputs.arrays import to_arrow
from fairreport.inputs.clean.people import columns_named
from fairreport.inputs.formats.files import open_table
from fairreport.results.remedies import Rule
from fairreport.settings import resolve

FILES = Path(__file__).parent / "files"
USUAL = {"groups": "group", "score": "score", "threshold": 0.5, "outcome": "repaid", "positive_is": "benefit"}
CLEAN = {"Métis": (6, 3, 2, 9), "White": (9, 1, 3, 12)}
DECIDED = {"score": None, "threshold": None, "outcome": None, "decision": "decision"}
PRICED = {"score": None, "threshold": None, "outcome": None, "amount": "price"}


def config(**changes):
    return resolve(None, USUAL | changes)


# While a test uses the fixture `every_engine`, this holds the engine that must agree with each reading.
SHADOW = []


def reading(source, **changes):
    for engine in SHADOW:
        assert_engine_agrees(engine, source, config(**changes))
        if engine.duckdb and isinstance(source, Path):
            assert_size_is_irrelevant(source, config(**changes))
    return read(source, config(**changes))


def outcome_of(source, settings):
    """All that a reading yields, or its refusal without the row's place, which an engine cannot give."""
    try:
        found = read(source, settings)
    except InputError as error:
        return re.sub(
            r" \(first at (row.*?0\)|line [^)]*)\)| at row [\d,]+ \(counting from 0\)| at line [\d,]+(?=,)",
            "",
            str(error),
        )
    return *everything(found), found.notes, found.outcome_yes, found.outcome_no, found.decision_yes


def as_arrow(source, settings):
    """The columns of a frame or a file, in types that every engine has."""
    table = open_table(source, settings, columns_named(settings))
    columns = [to_arrow(column) for column in table.load(range(len(table.header)))]
    columns = [one.cast(pa.string()) if pa.types.is_dictionary(one.type) else one for one in columns]
    names = [title + " " * table.header[:at].count(title) or "untitled" for at, title in enumerate(table.header)]
    return pa.table(columns, names)


def assert_engine_agrees(engine, source, settings):
    """The engine reads the same table as pandas does, in either time zone. Returns what both give."""
    if settings.features or settings.goes_by_file_order:
        return None
    try:
        table = as_arrow(source, settings)
    except InputError:
        return None  # The file is refused before it is a table.
    expected = outcome_of(table.to_pandas(types_mapper=pd.ArrowDtype), settings)
    for zone in engine.zones_for(table, settings):
        with engine.in_zone(zone):
            found = outcome_of(engine(table), settings)
        assert found == expected, f"{engine.name} in {zone} gives {found}, and pandas {expected}"
    return expected


def assert_size_is_irrelevant(path, settings):
    """A file that is too large to load is opened in another way, and goes to DuckDB."""
    expected = outcome_of(path, settings)
    with mock.patch.multiple("fairreport.inputs.sources", MOST_LOADED_ROWS=0, MOST_LOADED_BYTES=0):
        assert outcome_of(path, settings) == expected


def refusal(source, **changes):
    with pytest.raises(InputError) as caught:
        reading(source, **changes)
    return str(caught.value)


def clean_frame():
    return pd.read_csv(FILES / "clean.csv")


def cells(found):
    """People by (labels…, outcome, decision), with None for no label."""
    tally = found.tally
    names = [[(*tally.labels[column], None)[code] for code in codes] for column, codes in tally.codes.items()]
    return dict(
        zip(
            zip(*names, tally.outcome.tolist(), tally.decision.tolist(), strict=True), tally.count.tolist(), strict=True
        )
    )


def confusion(found):
    """tp, fp, fn and tn of each group of the only attribute."""
    counts = cells(found)
    (names,) = found.tally.labels.values()
    return {name: tuple(counts.get((name, *cell), 0) for cell in ((1, 1), (0, 1), (1, 0), (0, 0))) for name in names}


def sizes(found):
    people = Counter()
    for (name, *_), count in cells(found).items():
        people[name] += count
    return dict(people)


def selected(found):
    return int(found.tally.count[found.tally.decision == 1].sum())


def ledger(found):
    assert found.rows.read == found.rows.used + sum(exclusion.count for exclusion in found.rows.excluded)
    assert found.rows.used == found.tally.count.sum()
    return {f"{one.code} {one.column or one.condition or ''}".strip(): one.count for one in found.rows.excluded}


def scores(found):
    run = found.tally.pooled(found.tally.count > 0)
    return np.repeat(run.values, run.people).tolist()


def everything(found):
    """All that may not depend on the file's form, to the last bit."""
    tally = found.tally
    runs = [(run.values.tobytes(), None if run.weights is None else run.weights.tolist()) for run in tally.runs or ()]
    sums = {name: values.tobytes() for name, values in (tally.sums or {}).items()}
    others = found.rows, found.cutoff, found.reference, found.extreme_amount, found.lost
    return list(cells(found).items()), tally.labels, runs, sums, *others


def written(folder, text, name="table.csv", encoding="utf-8"):
    path = folder / name
    path.write_bytes(text.encode(encoding))
    return path


def ods_cell(value, attributes=""):
    if pd.isna(value):
        return "<table:table-cell/>"
    if isinstance(value, str):
        attributes, value = f'{attributes} office:value-type="string"', escape(value)
        return f"<table:table-cell {attributes}><text:p>{value}</text:p></table:table-cell>"
    return f'<table:table-cell {attributes} office:value-type="float" office:value="{value}"/>'


def write_sheets(path, sheets):
    """An .ods file, from the XML of each sheet's rows."""
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    spaces += ' xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"'
    tables = "".join(f'<table:table table:name="{name}">{rows}</table:table>' for name, rows in sheets.items())
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f"<office:document-content {spaces}>{body}</office:document-content>")
    return path


def rule(**changes):
    usual = {"kind": "move_threshold", "score": "score", "threshold": 0.5}
    return Rule(positive_when="at-least", positive_is="benefit", **usual | changes)


def simulated(seed, size=400):
    """Messy people, with ties, blanks and respellings, and enough twins for a table of counts to be shorter."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "group": rng.choice(["Métis", "MÉTIS", "White", "white", "Española", "None", "Unknown", None], size),
            "sex": rng.choice([1.0, 2.0, np.nan], size, p=[0.5, 0.45, 0.05]),
            "age": rng.choice([18, 25, 31, 45, 70], size),
            "repaid": rng.choice([0, 1, np.nan], size, p=[0.45, 0.45, 0.1]),
            "price": rng.lognormal(5, 2, size).round(2),
            "cost": np.where(rng.random(size) < 0.1, np.nan, rng.lognormal(4, 3, size).round(4)),
            "years": rng.choice([0, 0.1, 1 / 8, 1, np.nan], size),
            "day": rng.choice(["2024-01-31", "2024-02-01", "2024-12-31"], size),
        }
    )
    score = (rng.random(size) * 0.6 + 0.4 * frame["repaid"].fillna(0.5)).round(2)
    frame["score"] = score.where(rng.random(size) > 0.05)
    frame["decision"] = np.where(score > 0.4, "yes", "no")
    return frame.loc[frame.index.repeat(rng.integers(1, 4, size))].reset_index(drop=True)


def monthly(people=200, months=3):
    """A row for each customer and month. Each branch has customers of both groups."""
    person, month = np.divmod(np.arange(people * months), months)
    columns = {"customer_id": 1001 + person, "branch_id": person // 4, "month": month}
    return pd.DataFrame(columns | {"group": np.where(person % 2, "Men", "Women"), "decision": (person + month) % 2})


def suspected(source, **changes):
    """The column that is refused for showing repeated people, if any."""
    try:
        reading(source, **DECIDED | changes)
    except RepeatedPeopleError as error:
        return error.column
    return None


AUDITS = {
    "scores": {"groups": ["group", "sex"], "within": "age", "bins": {"age": [25, 45]}, "where": "day<=2024-02-01"},
    "median": {"threshold": "median", "where": ["age>18", "sex=1|2", "price<1000"]},
    "top": {"threshold": "top:7%", "positive_when": "at-most", "outcome": None, "reference": {"group": "WHITE"}},
    "by group": {"thresholds": {"group": {"métis": 0.29, "None": 0.57}}, "positive_when": "above"},
    "decisions": {"decision": "decision", "threshold": None, "where": "group!=None"},
    "amounts": PRICED | {"outcome": "cost", "exposure": "years"},
}


def two_groups(**columns):
    size = len(next(iter(columns.values())))
    return pd.DataFrame({"group": (["A", "B"] * size)[:size], "decision": ([1, 1, 0] * size)[:size]} | columns)
