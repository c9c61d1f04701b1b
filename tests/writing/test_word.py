"""report.docx holds the whole report, in Word's own structures, and the user's text stays text."""

import base64
import io
import random
import re
import zipfile
from pathlib import Path
from unittest import mock

import docx
import pytest
from docx.oxml.ns import qn
from PIL import Image, PngImagePlugin
from support import carried_by, from_counts, from_selections, html_of, run, text_of
from writing_support import MANIFEST, audit_of, names, table_of

import fairreport
from fairreport.errors import OutputError
from fairreport.render.narrative import document as d
from fairreport.render.narrative import prose
from fairreport.render.narrative.messages import Verbatim
from fairreport.render.report import report_of
from fairreport.render.writers.word import word
from fairreport.render.writers.word.pictures import logo
from fairreport.render.writers.word.text import Text

GROUPS = {"A": (700, 1000), "B": (400, 1000)}
TYPED = "First line\nand its *end*.\n\nWe did:\n- one <b>\n- two\n  a) under two"
TYPED += "\n\n1. then\n\n2. last\n\nSee\n\n14. as typed"


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def opened(result):
    return docx.Document(io.BytesIO(word(report_of(result))))


def values(element, tag, attribute="w:val"):
    return [one.get(qn(attribute)) for one in element.iter(qn(tag))]


def paragraphs(file):
    """Each one's style and text, in tables too."""
    return [(one.style, one.text) for one in file.element.iter(qn("w:p"))]


def uri(kind, content):
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def within(blocks):
    for block in blocks:
        yield block
        yield from within(getattr(block, "blocks", ()) or getattr(block, "paragraphs", ()))


@pytest.mark.parametrize("kind", ["demo", "comparison"])
def test_it_holds_the_whole_document_in_words_own_structures(kind, request, monkeypatch):
    if kind == "demo":  # Its charts take seconds to draw, and the comparison's are drawn.
        blank = mock.Mock(result=lambda: '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"></svg>')
        monkeypatch.setattr("fairreport.render.vega.svg", lambda _: blank)
    compared = {"old": audit_of(400), "new": audit_of(690)}
    result = request.getfixturevalue("demo") if kind == "demo" else fairreport.compare(compared)
    report, file = report_of(result), opened(result)
    body, text = file.element.body, report.wording.text
    blocks = list(within(report.document(screen=False).blocks))

    def bare(words):
        return re.sub(r"\s", "", words)

    whole = bare("".join(words for _, words in paragraphs(file)))
    said = [one.text for one in blocks if isinstance(one, d.Paragraph | d.Heading)]
    assert [text(one) for one in said if bare(text(one)) not in whole] == []
    sections = [text(one.title) for one in blocks if isinstance(one, d.Section)]
    assert [words for style, words in paragraphs(file) if style == "Heading1"] == sections

    tables = [one for one in file.tables if one.style.name == "Report Table"]
    for table, block in zip(tables, (one for one in blocks if isinstance(one, d.TableBlock)), strict=True):
        rows = [block.headings, *(row.cells for row in block.rows)]
        assert [[bare(cell.text) for cell in row.cells] for row in table.rows] == [
            [bare(text(cell)) for cell in row] for row in rows
        ]
        assert [bool(row._tr.xpath("w:trPr/w:tblHeader")) for row in table.rows[:2]] == [True, False]
        assert sum(column.width for column in table.columns) < file.sections[0].page_width
    figures = [one.style for one in body.xpath(".//w:tc[position() > 1]/w:p") if re.fullmatch(r"[\d,.%]+", one.text)]
    assert {name for name in figures if "Table" in name} <= {"TableFigure", "DenseTableFigure"}
    assert file.styles["Table Figure"].paragraph_format.alignment.name == "RIGHT"

    alts = [one.get("descr") for one in body.iter(qn("wp:docPr"))]
    assert alts and min(map(len, alts)) > 20
    assert all(one.xpath(".//w:drawing") for one in body.iter(qn("w:p")) if one.style == "Figure")
    bookmarks, links = values(body, "w:bookmarkStart", "w:name"), values(body, "w:hyperlink", "w:anchor")
    assert links and set(links) <= set(bookmarks) and len(set(bookmarks)) == len(bookmarks)
    assert all(re.fullmatch(r"[a-z]\w{,39}", name) for name in bookmarks)
    assert body.xpath(".//w:instrText")[0].text.split()[0] == "TOC"
    used = {name for tag in ("w:pStyle", "w:rStyle", "w:tblStyle") for name in values(body, tag)}
    assert used <= {one.style_id for one in file.styles}
    assert set(values(body, "w:numId")) - {"0"} <= set(values(file.part.numbering_part.element, "w:num", "w:numId"))


def test_the_house_style_and_the_properties(tmp_path):
    secrets = PngImagePlugin.PngInfo()
    secrets.add_text("Author", str(tmp_path))
    Image.new("RGB", (300, 100), "teal").save("logo.png", pnginfo=secrets)
    brand = {"name": "Simulated Bank", "accent": "#a0b", "paper": "Letter", "logo": tmp_path / "logo.png"}
    audit = from_selections(GROUPS, brand=brand, marking="Confidential", model={"name": "Loans"}, sections=[])
    (path,) = fairreport.write_report(audit, format="docx")
    file = docx.Document(path)
    (section,), about = file.sections, file.core_properties
    assert (section.page_width.inches, section.page_height.inches) == (8.5, 11)
    for header in (section.header, section.first_page_header):
        lines = [one.text for one in header.part.element.iter(qn("w:p"))]
        assert lines[:2] == ["Confidential", "Simulated Bank · Fairness audit: Loans"]
    assert section.first_page_header.part.element.xpath("//wp:docPr/@descr") == ["Simulated Bank"]
    for footer in (section.footer, section.first_page_footer):
        assert footer.part.element.xpath("//w:instrText/text()") == [" PAGE ", " NUMPAGES "]
    assert values(file.styles["Heading 1"].element, "w:top", "w:color") == ["aa00bb"]
    assert (about.title, about.language, about.author, about.last_modified_by) == (
        "Fairness audit: Loans",
        "en-GB",
        "",
        "",
    )
    with zipfile.ZipFile(path) as archive:
        assert [name for name in archive.namelist() if "docProps" in name] == ["docProps/core.xml"]
        assert not any(str(tmp_path).encode() in archive.read(name) for name in archive.namelist())
        assert {one.date_time for one in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}
    assert path.read_bytes() == word(report_of(audit))


def test_names_stay_text():
    odd = ["נשים", "女性", "</w:t>&amp;", '{ INCLUDETEXT "x" }', "{{ 7*7 }}"]
    audit = from_counts({name: (300 - 50 * place, 50, 100, 200) for place, name in enumerate(odd)})
    # A stored audit can hold what the settings would have removed.
    texts = {"notes": "a\x00\x13 PAGE \x15b\uffff\u202e\n\nשלום.", "marking": "x\x0by\x1b"}
    model = audit.presentation.model.model_copy(update={"name": "\x07" + "n" * 300, "author": "\x01me"})
    presentation = audit.presentation.model_copy(update=texts | {"model": model, "sections": ("people",)})
    file = opened(audit.model_copy(update={"presentation": presentation}))
    body = file.element.body
    assert all(any(words.startswith(name) for _, words in paragraphs(file)) for name in odd)
    assert ("BodyText", "a PAGE b") in paragraphs(file) and file.sections[0].header.paragraphs[0].text == "x y"
    assert {one.text.split()[0] for one in body.xpath(".//w:instrText")} == {"TOC", "PAGEREF"}
    assert {one.text for one in body.xpath(".//w:r[w:rPr/w:rtl]")} <= {"נשים", "שלום", ".", "שלום."}
    assert [one.text for one in body.xpath(".//w:p[w:pPr/w:bidi]")] == ["שלום."]
    assert body.xpath(".//w:r[w:rPr/w:rtl][w:t = 'נשים']")


def test_right_to_left_names_keep_their_order_and_their_brackets():
    text = Text(report_of(audit_of(400)).isolating().wording)
    runs = text.runs((Verbatim("נשים (30)"), Verbatim("÷"), Verbatim("גברים"), Verbatim("12")))
    assert [(one.text, bool(one.xpath("w:rPr/w:rtl"))) for one in runs] == [
        ("נשים (30)\u200f", True),
        ("\u200e ÷ ", False),
        ("גברים", True),
        ("\u200e 12", False),
    ]


def test_a_logo_brings_in_no_other_file(tmp_path):
    Image.new("RGB", (9, 9), "red").save("other.png")
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="2in" height="1in" viewBox="0 0 18 9">{}</svg>'

    def colours(address):
        svg = picture.format(f'<image width="9" height="9" href="{address}"/>').encode()
        return {colour for _, colour in Image.open(io.BytesIO(logo(uri("svg+xml", svg)).content)).getcolors()}

    assert (255, 0, 0, 255) in colours(uri("png", Path("other.png").read_bytes()))
    assert colours(tmp_path / "other.png") == {(0, 0, 0, 0)}


@pytest.mark.parametrize("kind", ["png", "jpeg", "svg+xml"])
def test_a_broken_logo_costs_only_the_word_file(kind):
    audit = from_selections(GROUPS, brand={"logo": uri(kind, b"no picture")}, sections=[])
    with pytest.raises(OutputError, match=r"\[brand\] logo opens. Written all the same"):
        fairreport.write_report(audit, format="json,docx")
    assert names("report") == ["audit.json"]


@pytest.mark.parametrize("listed", [True, False])
def test_an_old_word_file_is_removed_and_an_edited_one_is_not(listed):
    def audit(selected, formats):
        if not listed:
            Path("report", MANIFEST).unlink(missing_ok=True)
        return run(*table_of(selected), "--sections", "people", "--format", formats)

    assert audit(400, "docx").exit_code == audit(690, "xlsx").exit_code == 0
    assert names("report") == ["tables.xlsx"]
    assert audit(690, "docx").exit_code == 0
    file = docx.Document("report/report.docx")
    file.add_paragraph("My notes")
    file.save("report/report.docx")
    assert audit(400, "docx").exit_code == audit(400, "xlsx").exit_code == 3
    assert "My notes" in carried_by(Path("report/report.docx"))


def test_notes_and_statements_keep_their_paragraphs_and_lists():
    filing = {"business_need": TYPED}
    audit = from_selections(GROUPS, notes=TYPED, filing=filing, profiles="us-employment", sections="annexes")
    html = re.sub(r">\s+<", "><", html_of(audit))
    markup = (
        "<p>First line and its *end*.</p><p>We did:</p><ul><li>one &lt;b&gt;</li><li>two<br>a) under two</li></ul>"
        "<ol><li>then</li><li>last</li></ol><p>See</p><p>14. as typed</p>"
    )
    assert html.count(markup) == 2 and "- one" not in text_of(html)

    (card,) = fairreport.write_report(audit, format="md")
    lines = "First line and its \\*end\\*.\n\nWe did:\n\n- one &lt;b&gt;\n- two<br>a) under two\n\n1. then\n1. last"
    assert f"{lines}\n\nSee\n\n14\\. as typed\n" in card.read_text(encoding="utf-8")

    found = list(opened(audit).element.iter(qn("w:p")))
    starts = [place for place, one in enumerate(found) if one.text.startswith("First line")]
    words = ["First line and its *end*.", "We did:", "one <b>", "two\na) under two", "then", "last", "See"]
    assert [[one.text for one in found[start : start + 7]] for start in starts] == [words, words]
    notes, statement = ([values(one, "w:numId") for one in found[start + 1 : start + 7]] for start in starts)
    for before, one, two, then, last, after in (notes, statement):
        assert before == after == [] and one == two == ["2"] and then == last != one
    assert notes[3] != statement[3]  # So each counts from 1.


def test_each_number_one_starts_a_list():
    assert [len(one.paragraphs) for one in prose.blocks("1. a\n2. b\n\n1. c\n2. d\n3. e")] == [2, 3]


def test_no_typed_word_is_lost_or_moved():
    rng, text = random.Random(0), report_of(audit_of(400)).wording.text
    starts = ["", "", "\n", "- ", "  * ", "1. ", "2) ", "\t3. ", "(a) ", "-", "2026. ", "\r\n"]
    for _ in range(300):
        typed = "\n".join(f"{rng.choice(starts)}w{place}" for place in range(rng.randrange(9)))
        said = " ".join(text(one.text) for one in within(prose.blocks(typed)) if isinstance(one, d.Paragraph))
        assert re.findall(r"w\d|2026|\(a\)", said) == re.findall(r"w\d|2026|\(a\)", typed)
