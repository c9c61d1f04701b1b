"""The reader's words are bent to fit each language's sentences."""

from dataclasses import replace

import pytest
from babel import Locale
from support import from_selections

import fairreport
from fairreport.render.charts.drawing import drawing_of
from fairreport.render.narrative.catalogue import load_catalogue
from fairreport.render.narrative.grammar import French, German
from fairreport.render.narrative.messages import Day, Fixed, People, Who, listed, say
from fairreport.render.narrative.wording import Wording
from fairreport.render.report import Report
from fairreport.settings import resolve

UNEVEN = {"A": (300, 1000), "B": (600, 1000)}


def worded(locale, entries, message, **words):
    english = load_catalogue()
    forms = {**english.forms, **{code: (text,) for code, text in entries.items()}}
    catalogue = replace(english, forms=forms, locale=Locale(locale))
    return Wording(from_selections(UNEVEN, words=words), catalogue).text(message)


@pytest.mark.parametrize(
    ("people", "dative"),
    [
        ("Antragsteller", "Antragstellern"),
        ("Angeklagte", "Angeklagten"),
        ("Personen", "Personen"),
        ("eBikes mit race „A“", "eBikes mit race „A“"),
        ("Start-ups", "Start-ups"),
        ("Kundinnen und Bewerber", "Kundinnen und Bewerbern"),
        ("ältere Berliner Mieter", "älteren Berliner Mietern"),
        ("weibliche Kinder mit Farbe „Blaue Tinte“", "weiblichen Kindern mit Farbe „Blaue Tinte“"),
        ("Bewerber „White“", "Bewerbern „White“"),
        ("Fahrer ohne Vorstrafe und Punkte", "Fahrern ohne Vorstrafe und Punkte"),
    ],
)
def test_the_german_dative_plural(people, dative):
    assert German().inflected(people, "dat") == dative


@pytest.mark.parametrize(
    ("before", "filled", "joined"),
    [
        ("le nombre de ", "hommes", "le nombre d’hommes"),
        ("le taux de ", "handicap", "le taux de handicap"),
        ("La ", "indemnité", "L’indemnité"),
        ("près du ", "écart", "près de l’écart"),
        ("près de ", "les autres", "près des autres"),
        ("À ", "le seuil", "Au seuil"),
        ("à ", "Albi", "à Albi"),
        ("une grande ", "entreprise", "une grande entreprise"),
        ("plus de ", "80", "plus de 80"),
    ],
)
def test_french_elides_and_contracts(before, filled, joined):
    assert French().joined(before, filled) == joined


@pytest.mark.parametrize(
    ("amount", "expected"),
    [
        ("die Prämie", "bei der Prämie"),
        ("das Gehalt", "beim Gehalt"),
        (None, "beim Betrag"),
        ("Prämie", "beim Betrag „Prämie“"),
        ("die Kosten", "beim Betrag „Kosten“"),
        ("die jährliche Prämie", "beim Betrag „die jährliche Prämie“"),
    ],
)
def test_an_amounts_article_gives_its_gender_and_without_one_it_is_quoted(amount, expected):
    entries = {"words.amount": "der Betrag", "quoted": "„{text}“", "x": "{amount:beim|bei der|beim} {amount}"}
    assert worded("de", entries, say("x"), amount=amount) == expected


@pytest.mark.parametrize(
    ("amount", "expected"), [("un salaire", "du salaire"), ("une prime", "de la prime"), ("une aide", "de l’aide")]
)
def test_a_french_article_is_chosen_and_then_elided(amount, expected):
    entries = {"words.amount": "un montant", "x": "de {amount:le|la} {amount}"}
    assert worded("fr", entries, say("x"), amount=amount) == expected


def test_a_form_reaches_lists_counts_and_nested_entries():
    entries = {"x": "bei {who:dat}", "number.people@dat": "{n} {people:dat}", "who.in": "in {column} „{name}“"}
    who = listed([Who("group", "A"), People(1200)])
    assert worded("de", entries, say("x", who=who), people="Fahrer") == "bei Fahrern in group „A“ und 1.200 Fahrern"


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("{who} warten.", "Leute, die zahlten, warten."),
        ("<b>{who}</b> warten.", "Leute, die zahlten, warten."),
        ("Es warten {who}.", "Es warten Leute, die zahlten."),
        ("für {who}", "für Leute, die zahlten"),
    ],
)
def test_a_relative_clause_is_closed_only_where_the_sentence_goes_on(sentence, expected):
    assert worded("de", {"x": sentence, "y": "Leute, die zahlten,"}, say("x", who=say("y"))) == expected


def test_a_choice_by_gender_needs_a_noun():
    with pytest.raises(fairreport.FairReportError, match=r"cannot use \{people:der\|die\}"):
        worded("de", {"x": "{people:der|die}"}, say("x"))


def test_words_serve_only_their_own_language_and_names_serve_all(tmp_path):
    path = tmp_path / "audit.toml"
    path.write_text(
        'groups = "g"\ndecision = "d"\npositive_is = "benefit"\n'
        '[words]\npeople = "drivers"\npositive_decision = "insured"\ncolumns = {g = "sex", d = "cover"}\n'
        '[words.de]\npeople = "Fahrer"\ncolumns = {g = "Geschlecht"}\n'
    )
    # A language can be chosen for the audit, or later for a report of it.
    for config in resolve(path, {"language": "de"}), resolve(path, {}):
        german, french, english = (config.in_language(language).words for language in ("de", "fr", "en"))
        assert (german.people, german.positive_decision) == ("Fahrer", None)
        assert german.columns == {"g": "Geschlecht", "d": "cover"}
        assert (french.people, french.positive_decision, french.columns["g"]) == (None, None, "sex")
        assert (english.people, english.positive_decision) == ("drivers", "insured")


@pytest.mark.parametrize(
    ("language", "expected"),
    [("en", "1 March 2026, 0.5 percentage points"), ("fr", "1er mars 2026, 0,5 point de pourcentage")],
)
def test_first_days_and_small_decimals(language, expected):
    parts = listed([Day("2026-03-01"), say("percentage_points", n=Fixed(0.5, 1))], joined_by="comma")
    assert Wording(from_selections(UNEVEN), load_catalogue(language=language)).text(parts) == expected


def test_a_long_german_word_stays_whole_above_its_panel(demo):
    report = Report(demo, language="de")
    rows = drawing_of(report, "criteria", report.audit.attributes[0]).spec["datasets"]["rows"]
    assert {"Chancengleichheit", "Demografische\nParität"} <= {row["panel"] for row in rows}
