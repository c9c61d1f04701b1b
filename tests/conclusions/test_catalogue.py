"""The message catalogue, and how its entries are chosen."""

import ast
import re
from collections import Counter

import pytest
from conftest import ROOT
from support import from_selections

import fairreport
from fairreport.render.narrative.catalogue import load_catalogue
from fairreport.render.narrative.messages import Count, say
from fairreport.render.report import Report

CATALOGUE = load_catalogue()
UNEVEN = {"Women": (300, 1000), "Men": (600, 1000)}
NODES = [node for path in (ROOT / "fairreport").rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
IN_TEMPLATES = {
    code
    for path in (ROOT / "templates").rglob("*")
    if path.suffix in (".html", ".css")
    for code in re.findall(r"""\b(?:tell|css_content)\(["']([\w.]+)["'][,)]""", path.read_text(encoding="utf-8"))
}


def patterns_of(node):
    """The codes that an expression spells out, with a group for each part that is filled in."""
    match node:
        case ast.Constant(str(code)):
            return [re.escape(code)]
        case ast.JoinedStr(parts):
            return ["".join(re.escape(one.value) if isinstance(one, ast.Constant) else "(.*)" for one in parts)]
        case ast.BinOp(left, ast.Add()):
            return [f"{pattern}(.*)" for pattern in patterns_of(left)]
        case ast.IfExp():
            return patterns_of(node.body) + patterns_of(node.orelse)
    return []


def test_every_code_that_is_used_has_an_entry():
    calls = [node for node in NODES if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "say"]
    patterns = {pattern for call in calls for pattern in patterns_of(call.args[0])} | set(map(re.escape, IN_TEMPLATES))
    codes = "\n".join(CATALOGUE.forms)
    assert len(patterns) > 400
    assert [pattern for pattern in patterns if not re.search(f"^{pattern}$", codes, re.MULTILINE)] == []


def test_every_entry_is_used():
    """A code is written out whole, or can be put together from words that the source holds."""
    strings = {str(node.value) for node in NODES if isinstance(node, ast.Constant)}
    words = {"", *(word for string in strings if " " not in string for word in re.split("[._]", string))}
    words |= {node.arg for node in NODES if isinstance(node, ast.keyword)}
    # The workbook's columns go by the results' fields.
    strings |= {f"field.{ast.unparse(node.target)}" for node in NODES if isinstance(node, ast.AnnAssign)}
    formats = {one for node in NODES if isinstance(node, ast.JoinedStr | ast.BinOp) for one in patterns_of(node)}
    formats = [re.compile(one) for one in formats if re.search(r"^\w+\\\.|\\\.\w+$", one)]

    def can_be_made(code):
        matches = filter(None, (one.fullmatch(code) for one in formats))
        return any({word for part in match.groups() for word in re.split("[._]", part)} <= words for match in matches)

    # A variant is used if the entry that it replaces is there, and is used.
    variants = {code for code in CATALOGUE.forms if code.startswith(("score_alone.", "as_risk."))}
    assert {code.partition(".")[2] for code in variants} <= CATALOGUE.forms.keys()
    unused = [code for code in CATALOGUE.forms.keys() - variants - strings - IN_TEMPLATES if not can_be_made(code)]
    assert not unused, ", ".join(sorted(unused))


@pytest.mark.parametrize("folder", sorted((ROOT / "templates/locales").iterdir()), ids=lambda folder: folder.name)
def test_no_code_has_two_entries(folder):
    source = "".join(path.read_text(encoding="utf-8") for path in folder.glob("*.po"))
    entries = Counter(re.findall(r'^(?:msgctxt "(.*)"\n)?msgid "(.*)"', source, re.MULTILINE))
    assert [entry for entry, n in entries.items() if n > 1] == []


def test_an_unknown_code_is_an_error():
    with pytest.raises(fairreport.FairReportError, match=r"no entry 'no\.such\.code'"):
        Report(from_selections(UNEVEN)).wording.text(say("no.such.code"))


def test_plurals_follow_the_count():
    tell = Report(from_selections(UNEVEN)).wording.text
    assert [tell(say("left_out.repeat", n=Count(n)))[:6] for n in (1, 2)] == ["1 row ", "2 rows"]


def test_braces_in_a_name_are_text():
    audit = from_selections({"{people.__class__}": (300, 1000), "{0}": (600, 1000)}, words={"people": "{no}"})
    report = Report(audit)
    assert report.wording.sentences([report.page_one.headline]).startswith("{no} in group “{people.__class__}” were")


def test_a_folder_of_templates_can_reword_page_one(tmp_path):
    (tmp_path / "own/locales/en").mkdir(parents=True)
    (tmp_path / "own/locales/en/house.po").write_text('msgid "recommendation"\nmsgstr "We advise: {action}."\n')
    (page,) = fairreport.write_report(from_selections(UNEVEN), tmp_path, format="html", templates=tmp_path / "own")
    assert "We advise: revise" in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('msgid "recommendation"\nmsgstr "{advice}"', r"cannot use \{advice\}"),
        ('msgid "words.people"\nmsgstr "{people}"', r"cannot use \{people\}"),
        ("recommendation = We advise", "cannot be read"),
    ],
)
def test_a_faulty_entry_of_ones_own_is_named(tmp_path, entry, message):
    (tmp_path / "locales/en").mkdir(parents=True)
    (tmp_path / "locales/en/house.po").write_text(entry)
    with pytest.raises(fairreport.FairReportError, match=message):
        Report(from_selections(UNEVEN), tmp_path).summary()
