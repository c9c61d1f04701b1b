"""Each translation has the English catalogue's entries, and every output can be had in it."""

import re
from typing import get_args

import docx
import openpyxl
import pytest
from conftest import ROOT
from support import charts_in, from_selections, run, text_of

import fairreport
from fairreport.render.narrative.catalogue import load_catalogue
from fairreport.settings import Language

ENGLISH = load_catalogue()
TRANSLATED = [one for one in get_args(Language) if one != "en"]
STORED = ROOT / "tests/stored/format-2"
ENGLISH_WORDS = re.compile(r"\b(the|and|of|with|were|people|than|limit|gap|January|March)\b")
READERS_WORDS = {"people", "person", "counted", "positive", "negative", "favourable", "yes", "no", "amount", "actual"}


def arguments(forms):
    names = {name for form in forms for name in re.findall(r"\{(\w+)[:}]", form)}
    return {name for name in names if name.lower() not in READERS_WORDS}


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_translation_has_every_code_and_no_other(language):
    catalogue = load_catalogue(language=language)
    assert catalogue.locale.language == language
    assert sorted(ENGLISH.forms.keys() - catalogue.forms.keys()) == []
    assert sorted({code.partition("@")[0] for code in catalogue.forms} - ENGLISH.forms.keys()) == []


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_translated_entry_has_the_arguments_and_the_code_of_the_english_one(language):
    def parts(forms):
        return arguments(forms), {typed for form in forms for typed in re.findall("<code>(.*?)</code>", form)}

    entries = load_catalogue(language=language).forms.items()
    assert [code for code, forms in entries if parts(forms) != parts(ENGLISH.forms[code.partition("@")[0]])] == []


@pytest.mark.parametrize("language", TRANSLATED)
def test_every_form_that_is_asked_for_exists(language):
    forms = load_catalogue(language=language).forms
    asked = {form for sentences in forms.values() for form in re.findall(r"\{\w+:([^{}]+)\}", " ".join(sentences))}
    choices = {form for form in asked if "|" in form}
    assert asked - choices == {code.partition("@")[2] for code in forms} - {""}
    assert {form.count("|") + 1 for form in choices} == {{"de": 3, "fr": 2}[language]}


@pytest.mark.parametrize(
    ("language", "count", "day"),
    [("de", "12.000", "31. März 2026"), ("fr", "12\u202f000", "31 mars 2026")],
)
def test_a_stored_audit_renders_in_any_language_and_stays_as_it_was(language, count, day, tmp_path):
    words = {"people": "drivers", "positive_decision": "insured"}
    audit = from_selections({"A": (3000, 6000), "B": (4500, 6000)}, words=words, model={"data_to": "2026-03-31"})
    (stored,) = fairreport.write_report(audit, tmp_path, format="json")
    before = stored.read_bytes()
    done = run("render", stored, "--language", language, "--format", "html,docx,md,xlsx")
    assert done.exit_code == 0 and stored.read_bytes() == before and f"[words.{language}]" in done.stdout

    html, word = (tmp_path / "index.html").read_text(encoding="utf-8"), docx.Document(tmp_path / "report.docx")
    assert f'lang="{language}"' in html and word.core_properties.language == language
    assert count in html and day in text_of(html)
    sheets = openpyxl.load_workbook(tmp_path / "tables.xlsx", read_only=True)
    texts = [text_of(html), *map(text_of, charts_in(html)), *(one.text for one in word.paragraphs), *sheets.sheetnames]
    texts.append((tmp_path / "model-card.md").read_text(encoding="utf-8").partition("-->")[2])
    assert ENGLISH_WORDS.findall(" ".join(texts)) == [] and "drivers" not in " ".join(texts)


def test_an_audit_keeps_its_own_language_and_words(tmp_path):
    audit = fairreport.load(STORED / "amounts/audit.json")
    own, english = (
        fairreport.write_report(audit, tmp_path / str(language), format="md", language=language)[0].read_text("utf-8")
        for language in (None, "en")
    )
    assert "Prämie" in own and "premium" not in own
    assert "average premium" in english and "Prämie" not in english


def test_a_site_is_in_one_language_which_is_that_of_its_newest_audit(tmp_path):
    for language, day in (("en", "2026-03-31"), ("fr", "2026-06-30")):
        audit = from_selections({"A": (30, 100), "B": (60, 100)}, language=language, model={"name": day, "date": day})
        fairreport.write_report(audit, tmp_path / "audits" / language, format="json")
    for asked, expected in ((None, "fr"), ("de", "de")):
        index = fairreport.build_site(tmp_path / "audits", tmp_path / "site", language=asked).index.read_text("utf-8")
        assert f'lang="{expected}"' in index and ENGLISH_WORDS.findall(text_of(index)) == []


def test_an_unknown_language_is_refused(tmp_path):
    done = run("render", STORED / "risk/audit.json", "--language", "es", "-o", tmp_path)
    assert done.exit_code == 2 and "'en', 'de' or 'fr'" in done.stderr
