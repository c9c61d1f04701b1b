"""Finding the table in a file, and saying what is wrong when there is none."""

import bz2
import gzip
import hashlib
import io
import json
import lzma
import zipfile

import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from input_checks import CLEAN, DECIDED, FILES, USUAL, clean_frame, confusion, ledger, reading, refusal, sizes, written

import fairreport
from fairreport.errors import InputError
from fairreport.settings import resolve

TEXT = (FILES / "clean.csv").read_text("utf-8")
HEADER, BODY = TEXT.split("\n", 1)

on_every_engine = pytest.mark.usefixtures("every_engine")


@pytest.mark.parametrize(
    "text",
    [
        "sep=,\n" + TEXT,
        'Loans; by "group"\n\nExported 2026-01-01, 09:00\n' + TEXT,
        TEXT.replace("\n", ",\n"),
        HEADER + "\n" + BODY.replace("\n", ",\n"),
        HEADER + ",\n" + BODY,
        TEXT.replace(",", ", "),
        TEXT.replace(",", " "),
        TEXT.replace("\n", "\n\n") + "   \n,,\n\x1a",
        TEXT.replace("P0007", '"two\nlines, ""quoted"""'),
        TEXT.replace("P0007", "5'10\" tall"),
        TEXT.replace("P0020", f"{HEADER}\nP0020"),
        TEXT.rstrip("\n"),
    ],
)
@on_every_engine
def test_the_table_is_found(text, tmp_path):
    found = reading(written(tmp_path, text))
    assert (confusion(found), ledger(found)) == (CLEAN, {})
    assert found.file_sha256 == hashlib.sha256(text.encode()).hexdigest()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "empty"),
        (HEADER.encode(), "no rows"),
        (f"{HEADER}\n\n\n".encode(), "no rows"),
        (f"{HEADER}\n,,,\n".encode(), "no people"),
        (TEXT.replace("P0007", '"P0007').encode(), "line 8 has a quotation mark"),
        (b'group,score,repaid,note\nA,1,1,x\nB,0,0,"open\nA,1,0,x\n', "line 3 has a quotation mark"),
        (f'Title\n\n{HEADER}\n"a\nb",A,1,1\n\nc,B,high,0\n'.encode(), "'high' at line 7"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-30], "damaged"),
        (b"PAR1 and no more", "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        (bytes(range(256)) * 9, "--encoding"),
        (b'{"group": "A"}\n{"group": \n', "line 2"),
        (b'{"group":"A","score":1,"repaid":1}\n\n{"group":"B","score":"high","repaid":1}', "'high' at line 3"),
    ],
)
@on_every_engine
def test_a_damaged_file_is_refused(content, said, tmp_path):
    (tmp_path / "table").write_bytes(content)
    assert said in refusal(tmp_path / "table")


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (("Männer", "Española"), "cp1252"),
        (("Женщины", "Мужчины"), "cp1251"),
        (("女性です", "男性です"), "cp932"),
        (("女", "男"), "utf-16-le"),
    ],
)
@on_every_engine
def test_names_survive_their_encoding(names, encoding, tmp_path):
    path = written(tmp_path, TEXT.replace("Métis", names[0]).replace("White", names[1]), encoding=encoding)
    assert set(sizes(reading(path, encoding=encoding))) == set(names)
    if encoding != "utf-16-le":
        assert set(sizes(reading(path))) == set(names)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("late", [0, 30_000])
@pytest.mark.parametrize(
    ("names", "encoding", "is_certain"),
    [
        (("Non–binary", "Woman"), "cp1252", True),
        (("Don’t", "18–24"), "cp1252", False),
        (("М", "Ж"), "cp1251", False),
        (("м", "ж"), "cp1251", False),
        (("É", "È"), "cp1252", False),
        (("50 €", "£20k"), "cp1252", True),
        (("Москва", "Казань"), "cp1251", False),
        (("Да", "Нет"), "cp1251", False),
        (("女", "男"), "gb18030", False),
        (("Ø", "Å"), "utf-8", True),
        (("≥65", "£20k–£30k"), "utf-8", True),
        (("😀", "Fémi×nin"), "utf-8-sig", True),
        (("女", "男"), "utf-16", True),
    ],
)
def test_an_encoding_is_right_or_refused(names, encoding, is_certain, late, end, tmp_path):
    text = "group,decision\n" + "plain,1\n" * late + "".join(f"{name},1\n{name},0\n" for name in names) * 9
    text = text.replace("\n", end)
    try:
        assert set(sizes(reading(written(tmp_path, text, encoding=encoding), **DECIDED))) - {"plain"} == set(names)
    except InputError as error:
        assert not is_certain and encoding in str(error).partition("--encoding")[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_json_on_one_long_line_keeps_its_accents(encoding, tmp_path):
    records = [{"group": name, "decision": at % 2} for at in range(2000) for name in ("Métis", "女性")]
    path = written(tmp_path, json.dumps(records, ensure_ascii=False), encoding=encoding)
    assert sizes(reading(path, **DECIDED)) == {"Métis": 2000, "女性": 2000}


@pytest.mark.parametrize("last", [{}, {"extra": 1}, {"decision": "yes"}])
@pytest.mark.parametrize("stamp", ["2026-06-30T23:30:00-05:00", "2026-06-30 23:30:00-0500", "2026-06-30T23:30:00Z"])
def test_json_lines_keep_a_timestamp_s_own_clock(stamp, last, tmp_path):
    late = {"group": "B", "decision": 1, "at": "2026-07-01T00:30:00+09:00"}
    records = [{"group": "AB"[at % 2], "decision": at % 2, "at": stamp} for at in range(1200)] + [late | last]
    path = written(tmp_path, "\n".join(map(json.dumps, records)))
    assert sizes(reading(path, where="at<=2026-06-30", **DECIDED)) == {"A": 600, "B": 600}


@pytest.mark.parametrize(
    "compress", [bz2.compress, lzma.compress, lambda data: pa.compress(data, "zstd", asbytes=True)]
)
def test_a_compressed_file_is_read_unless_it_is_cut_short(compress, tmp_path):
    (tmp_path / "table").write_bytes(packed := compress(TEXT.encode()))
    assert confusion(reading(tmp_path / "table")) == CLEAN
    (tmp_path / "table").write_bytes(packed[:-30])
    assert "damaged" in refusal(tmp_path / "table")


def test_a_pipe_has_a_limit(monkeypatch):
    assert confusion(reading(io.StringIO(TEXT))) == CLEAN
    monkeypatch.setattr("fairreport.limits.MOST_PIPED_BYTES", len(TEXT) - 1)
    assert "Save the table as a file" in refusal(io.StringIO(TEXT))


def test_a_zip_archive_must_hold_one_table(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/a.csv", TEXT)
        archive.writestr("__MACOSX/export/._a.csv", "x")
    assert confusion(reading(path)) == CLEAN
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.csv", TEXT)
    assert "holds 'export/a.csv', 'b.csv'. Unpack it" in refusal(path)


@pytest.mark.parametrize(("fault", "said"), [("", None), ('x,A,1,"1\n', "quotation mark"), ("x,A,1\n", "3 cells")])
def test_a_file_for_duckdb_has_the_same_rules(fault, said, tmp_path, monkeypatch):
    monkeypatch.setattr("fairreport.inputs.sources.MOST_LOADED_BYTES", 0)
    text = TEXT.replace("P0007", '"two\nlines"').replace(",White", ', "White"') + " \n,,\n" + fault + "\x1a"
    if said:
        assert said in refusal(written(tmp_path, text))
    else:
        text = text.replace("id,", "note,", 1).replace("\x1a", "Total,,22,20\n")
        found = reading(written(tmp_path, text, encoding="cp1252"))
        assert (confusion(found), sum(ledger(found).values()), found.encoding) == (CLEAN, 1, "cp1252")


@on_every_engine
def test_a_file_of_two_encodings_is_refused(tmp_path):
    (tmp_path / "joined.csv").write_bytes((TEXT + BODY * 9).encode("utf-8-sig") + BODY.encode("cp1252"))
    assert "--encoding" in refusal(tmp_path / "joined.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_settings_file_is_utf8_whatever_it_says_of_the_data(encoding, end, tmp_path):
    text = f'encoding = "cp1252"{end}where = ["city!=Köln"]{end}'
    assert "Köln" in str(resolve(written(tmp_path, text, "a.toml", encoding), USUAL).where)
    with pytest.raises(InputError, match="not UTF-8"):
        resolve(written(tmp_path, text, "a.toml", "cp1252"), USUAL)


@pytest.mark.parametrize("encoding", ["utf-8", "klingon"])
def test_a_wrong_encoding_is_refused(encoding):
    assert "--encoding" in refusal(FILES / "excel_europe.csv", encoding=encoding)


def test_two_sheets_that_fit_need_choosing(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        clean_frame().head(30).to_excel(book, sheet_name="2025")
        clean_frame().to_excel(book, sheet_name="2026")
    assert "'2025', '2026' each hold the named columns. Choose one with --sheet" in refusal(path)
    assert confusion(reading(path, sheet=2026)) == CLEAN


@on_every_engine
def test_merged_cells_hold_their_value_in_every_row(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet("People")
        sheet.write_row("B3", ["group", "decision", "n"])
        sheet.merge_range("B4:B5", "A")
        sheet.merge_range("B6:B7", "B")
        sheet.write_column("C4", [True, False, "yes", 0])
        sheet.write_column("D4", [1, 2, "3", 4])
        sheet.write_column("E3", ["score", 1, 1, "high", 1])
    assert sizes(reading(tmp_path / "book.xlsx", count="n", **DECIDED)) == {"A": 3, "B": 7}
    assert "row 6 of the sheet 'People'" in refusal(tmp_path / "book.xlsx", outcome=None)


@on_every_engine
def test_a_pattern_reads_parquet_files_only(tmp_path):
    frame = clean_frame()
    frame[:10].to_parquet(tmp_path / "a.parquet")
    frame[10:].astype({"repaid": float})[frame.columns[::-1]].to_parquet(tmp_path / "b.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert confusion(reading(tmp_path)) == CLEAN
    written(tmp_path, TEXT)
    assert confusion(reading(tmp_path / "*.parquet")) == CLEAN
    assert "'table.csv' is not one" in refusal(tmp_path)
    assert "no files" in refusal(tmp_path / "*.pq")


def test_an_exact_name_wins_over_a_similar_one():
    assert confusion(reading(clean_frame().assign(Score=0.0))) == CLEAN


@pytest.mark.parametrize("source", [None, 5, [1, 2], pd.Series([1])])
def test_what_is_no_table_is_refused(source):
    assert "must be a file's path or a table" in refusal(source)


def test_a_row_that_never_ends_is_refused_every_time(tmp_path):
    """Arrow's threads race when such a row stops them, and could deadlock, so one reading proves little."""
    path = tmp_path / "table.csv"
    path.write_bytes(b"group,decision\nA,1\n" + b"x" * 12_000_000)
    for _ in range(40):
        with pytest.raises(InputError, match="line 3 is longer than 1 MB"):
            fairreport.audit(path, groups="group", decision="decision", positive_is="benefit")
