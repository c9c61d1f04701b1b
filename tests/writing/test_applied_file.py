"""`apply` copies the other columns exactly, and destroys no file."""

import codecs
import csv
import io
import os
import random
import uuid
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from support import SCORED, run, simulated
from writing_support import contents, names

import fairreport
from fairreport import FairReportError, Rule
from fairreport.analysis.apply import apply_to_file

RULE = Rule(kind="move_threshold", score="score", positive_when="at-least", positive_is="benefit", threshold=0.5)
ROWS, DECIDED = b"id,score\n1,0.7\n", b"id,score,new_decision\n1,0.7,1\n"


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def applied(content, output="out.csv"):
    Path("in").write_bytes(content)
    apply_to_file(RULE, "in", output)
    return Path(output).read_bytes()


def cells_of(content):
    return list(csv.reader(io.StringIO(content.decode(), newline="")))


@pytest.mark.parametrize(
    ("typed", "copy"),
    [
        (
            b'\xef\xbb\xbf"id","a\nb",score\r\n"007","",0.70\r\n12345678901234567890,,0.2',
            b'\xef\xbb\xbf"id","a\nb",score,new_decision\r\n"007","",0.70,1\r\n12345678901234567890,,0.2,0\r\n',
        ),
        (b"A title\n\nid;score\n1;0,7\n\n;\n2;0,2\n\x1a", b"id;score;new_decision\n1;0,7;1\n;;\n2;0,2;0\n"),
        (b"id,score\n1,0.7,\n2,0.2,\n", b"id,score,new_decision\n1,0.7,1\n2,0.2,0\n"),
        (b"id,score,\n1,0.7\n2,0.2\n", b"id,score,new_decision\n1,0.7,1\n2,0.2,0\n"),
        (b'score, "a"\r0.7, "x"\r', b'score, "a",new_decision\r0.7, "x",1\r'),
        (b'score\tsize\n0.7\t5" nail\n', b'score\tsize\tnew_decision\n0.7\t5" nail\t1\n'),
        ("name,score\nZoë,0.7\n".encode("utf-16"), codecs.BOM_UTF8 + "name,score,new_decision\nZoë,0.7,1\n".encode()),
    ],
)
def test_a_text_file_keeps_its_own_bytes(typed, copy):
    assert applied(typed) == copy


def test_any_cells_come_back_beside_their_own_decision():
    rng = random.Random(0)
    for _ in range(25):
        rows = [["".join(rng.choices('a0,"\n\r ;', k=rng.randrange(5))), f"{rng.random():.3f}"] for _ in range(12)]
        text = io.StringIO()
        csv.writer(text, quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])).writerows([["note", "score"], *rows])
        copy = cells_of(applied(text.getvalue().encode()))
        assert copy[1:] == [[note, score, str(int(float(score) >= 0.5))] for note, score in rows]


@pytest.mark.parametrize(
    ("values", "written"),
    [
        (
            pa.array(
                [pd.Timestamp("2026-07-01 00:00:00.000000001", tz="Asia/Kolkata")], pa.timestamp("ns", "Asia/Kolkata")
            ),
            "2026-07-01 00:00:00.000000001+05:30",
        ),
        (pa.array([pd.Timestamp("2026-07-01", tz="UTC")]).dictionary_encode(), "2026-07-01 00:00:00Z"),
        (pa.array([pd.Timestamp("2026-07-01 09:00:00.5")], pa.timestamp("ms")), "2026-07-01 09:00:00.500"),
        (pa.array([2**64 - 1], pa.uint64()), "18446744073709551615"),
        (pa.array([Decimal("12345678901234567890.10")]), "12345678901234567890.10"),
        (pa.array([Decimal(0)], pa.decimal256(50, 10)), "0.0000000000"),
        (pa.array([12345678901234.0]), "12345678901234"),
        (pa.array([1e19]), "10000000000000000000"),
        (pa.array([0.1], pa.float32()), "0.1"),
        (pa.array([b"\x00\xff\\x"]), "00ff5c78"),
        (pa.array([b"ab"], pa.binary(2)), "6162"),
        (pa.array(["Zoë".encode()]), "Zoë"),
        (pa.array([uuid.UUID(int=5).bytes], pa.uuid()), "00000000-0000-0000-0000-000000000005"),
        (pa.array([{"tags": ["a,b", None]}]), '{"tags": ["a,b", null]}'),
        (pa.array(['"a"\r'], pa.large_string()), '"a"\r'),
        (pa.array([True]), "True"),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_a_typed_value_loses_nothing(values, written):
    column = pa.concat_arrays([values, pa.nulls(1, values.type)])
    parquet.write_table(pa.table({"a,b": column, "score": [0.7, 0.2]}), stored := io.BytesIO())
    assert cells_of(applied(stored.getvalue())) == [
        ["a,b", "score", "new_decision"],
        [written, "0.7", "1"],
        ["", "0.2", "0"],
    ]


@pytest.mark.parametrize("form", ["{}\n{}\n", "[{},\n{}]"])
def test_json_keeps_every_digit(form):
    records = [
        '{"id": 12345678901234567891, "score": 0.70, "more": [1.10]}',
        '{"id": 1.5, "score": 0.2, "at": "01:00+02:00"}',
    ]
    assert cells_of(applied(form.format(*records).encode()))[1:] == [
        ["12345678901234567891", "0.70", "[1.10]", "", "1"],
        ["1.5", "0.2", "", "01:00+02:00", "0"],
    ]


@pytest.mark.parametrize("ids", [pd.RangeIndex(7, 11, 2), pd.Index([7, 9])])
def test_ids_that_pandas_stored_as_an_index_are_kept(ids):
    frame = pd.DataFrame({"score": [0.7, 0.2]}, ids.rename("id"))
    assert applied(frame.to_parquet()) == b"score,id,new_decision\n0.7,7,1\n0.2,9,0\n"
    assert fairreport.apply_rule(RULE, "in")["id"].tolist() == [7, 9]


def test_a_range_with_no_name_or_of_other_rows_is_no_column():
    frame = pd.DataFrame({"score": [0.7, 0.2]})
    assert applied(frame.to_parquet()) == b"score,new_decision\n0.7,1\n0.2,0\n"
    parquet.write_table(pa.Table.from_pandas(frame.rename_axis("id")).slice(1), "cut")
    assert applied(Path("cut").read_bytes()) == b"score,new_decision\n0.2,0\n"


def test_only_its_own_unedited_file_is_replaced():
    Path("notes.csv").write_text("my notes")
    with pytest.raises(FairReportError, match=r"notes\.csv was not written by fairreport"):
        apply_to_file(RULE, "absent.csv", "notes.csv")
    applied(b"id,score\n2,0.1\n")
    Path("out.csv").chmod(0o600)
    assert (applied(ROWS), Path("out.csv").stat().st_mode & 0o777) == (DECIDED, 0o600)
    Path("out.csv").write_bytes(overridden := DECIDED.replace(b",1\n", b",0\n"))
    with pytest.raises(FairReportError, match=r"out\.csv was edited"):
        applied(ROWS)
    assert (names("."), contents(".")["out.csv"]) == (["in", "notes.csv", "out.csv"], overridden)


def test_a_file_from_before_the_manifest_is_replaced_only_by_the_same_rows():
    Path("out.csv").write_bytes(DECIDED)
    with pytest.raises(FairReportError, match="may have been edited"):
        applied(b"id,score\n2,0.1\n")
    assert applied(ROWS) == DECIDED
    assert applied(b"id,score\n2,0.1\n").endswith(b"2,0.1,0\n")


def test_an_empty_file_a_link_and_a_pipe_are_written_through():
    Path("real.csv").touch()
    Path("link.csv").symlink_to("real.csv")
    assert applied(ROWS, "link.csv") == DECIDED and Path("link.csv").is_symlink()
    reading, writing = os.pipe()
    apply_to_file(RULE, "in", f"/dev/fd/{writing}")
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        assert pipe.read() == DECIDED


def test_standard_output_gets_the_rows_and_nothing_else():
    frame = simulated(30_000, {"A": 0, "B": -0.9})
    fairreport.write_report(fairreport.audit(frame, **SCORED, allow_group_rules=True), format="json")
    result = run("apply", "report", "-", "-o", "-", input=b"group,score\nA,0.9\nB,0.1\n")
    assert (result.stdout, names(".")) == (
        "group,score,new_decision\nA,0.9,1\nB,0.1,0\n",
        ["report/.fairreport-files.json", "report/audit.json"],
    )
    assert "Rows: 2" in result.stderr


def test_a_name_that_is_not_utf_8_is_remembered_and_a_folders_name_is_refused():
    name = os.fsdecode(b"caf\xe9.csv")
    applied(b"id,score\n2,0.1\n", name)
    assert applied(ROWS, name) == DECIDED
    with pytest.raises(FairReportError, match="new/ is a folder"):
        applied(ROWS, "new/")


def test_in_a_folder_that_users_share_each_has_a_manifest_of_their_own(monkeypatch):
    Path().chmod(0o1777)
    for user in (1, 2):
        monkeypatch.setattr(os, "getuid", lambda user=user: user)
        applied(ROWS, f"{user}.csv")
    assert names(".") == [".fairreport-1-files.json", ".fairreport-2-files.json", "1.csv", "2.csv", "in"]
