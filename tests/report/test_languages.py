"""Each translation has the English catalogue's entries, and can use what they use."""

import re
from typing import get_args

import pytest

from fairreport.render.narrative.catalogue import load_catalogue
from fairreport.settings import Language

ENGLISH = load_catalogue()
TRANSLATED = [one for one in get_args(Language) if one != "en" and load_catalogue(language=one).forms]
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
