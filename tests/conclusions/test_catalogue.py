"""The message catalogue, and how its entries are chosen."""

import re
import shutil

import pytest
from conftest import ROOT
from support import from_selections

import fairreport
from fairreport.render.environment import catalogue_in, environment
from fairreport.render.narrative.messages import Count, say
from fairreport.render.report import Report

CATALOGUE = catalogue_in(environment())
SOURCES = " ".join(
    path.read_text(encoding="utf-8")
    for folder in ("fairreport/render", "templates")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".py", ".html", ".jinja", ".md", ".txt")
)
UNEVEN = {"Women": (300, 1000), "Men": (600, 1000)}


def test_every_code_that_is_written_out_has_an_entry():
    assert set(re.findall(r'\b(?:say|tell)\("([\w.]+)"[,)]', SOURCES)) - CATALOGUE.forms.keys() == set()


def test_an_unknown_code_is_an_error():
    with pytest.raises(fairreport.FairReportError, match=r"no entry 'no\.such\.code'"):
        Report(from_selections(UNEVEN)).tell(say("no.such.code"))


def test_plurals_follow_the_count():
    tell = Report(from_selections(UNEVEN)).tell
    assert [tell(say("left_out.repeat", n=Count(n)))[:6] for n in (1, 2)] == ["1 row ", "2 rows"]


def test_braces_in_a_name_are_text():
    audit = from_selections({"{people.__class__}": (300, 1000), "{0}": (600, 1000)}, words={"people": "{no}"})
    assert Report(audit).tell([Report(audit).tell.page.headline]).startswith("{no} in group “{people.__class__}” were")


def test_a_folder_of_templates_can_reword_page_one(tmp_path):
    shutil.copytree(ROOT / "templates/locales", tmp_path / "own/locales")
    path = tmp_path / "own/locales/en/advice.po"
    path.write_text(path.read_text(encoding="utf-8").replace("Recommendation:", "We advise:"), encoding="utf-8")
    (page,) = fairreport.write_report(from_selections(UNEVEN), tmp_path, format="html", templates=tmp_path / "own")
    assert "We advise: revise" in page.read_text(encoding="utf-8")
