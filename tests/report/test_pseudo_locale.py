"""With a catalogue and data in other alphabets, any word in Latin letters is English that bypassed the catalogue."""

import json
import re
import string
from html import unescape
from types import NoneType, UnionType
from typing import Union, get_args, get_origin

import numpy as np
import openpyxl
import pandas as pd
import pypdf
import pytest
from support import charts_in, summary_of, text_of

import fairreport
from fairreport.render.narrative.catalogue import load_catalogue, tokens
from fairreport.render.report import report_of
from fairreport.results import adjusted, checks, comparison, compliance, features, remedies, tables
from fairreport.results.comparison import DesignName
from fairreport.results.frames import TABLES
from fairreport.settings import Profile, Settings
from fairreport.settings.base import Frozen

CYRILLIC = "".join(chr(first + place) for first in (0x430, 0x410) for place in range(26))
LETTERS = str.maketrans(string.ascii_letters, CYRILLIC)
# What a user types or a program reads: settings with their values, and the names of files, formats and designs.
NEW_YORKS_COLUMNS = "Racial", "Gender", "Vacancy"
KEYS = {*NEW_YORKS_COLUMNS, *Settings.model_fields, *get_args(Profile), *get_args(DesignName), "glm", "PDF", "JSON"}
GROUP, SEX, AGE, UNIT, SCORE, OUTCOME, DECISION, PRICE, COST, YEARS, PROXY = "αβγδεζηθικλ"
SCORED = {"score": SCORE, "threshold": 0.5, "outcome": OUTCOME, "positive_is": "benefit"}


def disguised(sentence):
    def part(tag, held, name, literal):
        return f"<{tag}>{disguised(held)}</{tag}>" if tag else f"{{{name}}}" if name else literal.translate(LETTERS)

    return "".join(part(*token) for token in tokens(sentence))


@pytest.fixture(scope="module")
def templates(tmp_path_factory):
    """Greek is the locale, so that Babel's months and conjunctions are not in Latin letters either."""
    entries = ['msgid ""\nmsgstr "Language: el\\nContent-Type: text/plain; charset=utf-8\\n"\n']
    for code, forms in load_catalogue().forms.items():
        texts = [json.dumps(disguised(form), ensure_ascii=False) for form in forms]
        plural = f'msgid_plural "{code}"\nmsgstr[0] {texts[0]}\nmsgstr[1]' if len(forms) > 1 else "msgstr"
        entries.append(f'msgid "{code}"\n{plural} {texts[-1]}\n')
    folder = tmp_path_factory.mktemp("pseudo")
    (folder / "locales/en").mkdir(parents=True)
    (folder / "locales/en/pseudo.po").write_text("\n".join(entries), encoding="utf-8")
    return folder


def people(size=3000, seed=0):
    """Group Β scores lower and pays more. Some groups are tiny, and some cells are blank."""
    random = np.random.default_rng(seed)
    group = random.choice(["Α", "Β", "Γ", "Δ", "Ε", None], size, p=[0.5, 0.35, 0.126, 0.002, 0.002, 0.02])
    ability, behind = random.normal(0, 1.8, size), group == "Β"
    score, price = 1 / (1 + np.exp(behind - ability)), np.exp(6 + 0.3 * behind - 0.1 * ability)
    columns = {
        GROUP: group,
        SEX: random.choice(["Θ", "Ω"], size),
        AGE: random.integers(18, 76, size),
        UNIT: random.choice(["Λ", "Μ", None], size, p=[0.5, 0.4, 0.1]),
        SCORE: np.where(random.random(size) < 0.01, np.nan, score.round(4)),
        OUTCOME: (random.random(size) < 1 / (1 + np.exp(-ability))).astype(int),
        DECISION: (score > 0.5).astype(int),
        PRICE: price.round(2),
        COST: random.gamma(2, price / 2).round(2),
        YEARS: random.uniform(0.3, 1, size).round(2),
        PROXY: (1.5 * behind + random.normal(size=size)).round(2),
    }
    return pd.DataFrame(columns)


def period(month, **settings):
    model = {"name": "Ψ", "data_from": f"2026-{month:02}-01", "data_to": f"2026-{month:02}"}
    return fairreport.audit(people(seed=month), groups=GROUP, **SCORED | settings, model=model)


def rival(name, **settings):
    return fairreport.audit(people().dropna(), groups=[GROUP, SEX], **settings, model={"name": name})


RESULTS = {
    "scores": lambda: fairreport.audit(
        people(), groups=[GROUP, SEX], **SCORED, within=UNIT, features=[PROXY, AGE], allow_group_rules=True
    ),
    "decisions": lambda: fairreport.audit(
        people(),
        groups=[GROUP, AGE],
        bins={AGE: [25, 45]},
        decision=DECISION,
        positive_is="benefit",
        where=f"{YEARS}>0.35",
        controls=[PROXY, UNIT],
        within=SEX,
        leave_out_small="Ξ",
        profiles=get_args(Profile),
        words={"columns": dict(zip((GROUP, AGE, SEX), NEW_YORKS_COLUMNS, strict=True))},
    ),
    "amounts": lambda: fairreport.audit(
        people(),
        groups=GROUP,
        amount=PRICE,
        outcome=COST,
        exposure=YEARS,
        positive_is="harm",
        within=UNIT,
        features=AGE,
        controls=[AGE, PROXY],
    ),
    "estimated": lambda: fairreport.audit(
        people().assign(μ=lambda it: 1 / (1 + np.exp(-it[PROXY])), ν=lambda it: 1 - it["μ"]),
        groups=GROUP,
        probabilities={GROUP: {"Β": "μ", "Α": "ν"}},
        profiles="us-employment",
        **SCORED,
    ),
    "failed check": lambda: fairreport.audit(
        people(), groups=SEX, **SCORED, positive_when="below", outcome_positive="1"
    ),
    "rivals": lambda: fairreport.compare([rival("Φ", **SCORED), rival("Χ", **SCORED | {"threshold": 0.2})]),
    "periods": lambda: fairreport.compare([period(1), period(2, min_ratio=0.9)]),
    "search": lambda: fairreport.find_alternatives(
        people(1500).dropna(), groups=GROUP, features=[PROXY, PRICE], **SCORED, alternatives={"learners": "glm"}
    ),
    "designs": lambda: fairreport.compare_designs(
        people(1500).dropna(),
        groups=SEX,
        outcome=COST,
        positive_is="harm",
        designs={"task": "amount", "legitimate": [AGE], "non_legitimate": [PROXY], "folds": 0, "along": AGE},
    ),
}


def on_page(path):
    """The text, what a screen reader is told, the charts' labels, and the words of the explorer's script."""
    html = path.read_text(encoding="utf-8")
    markup = re.sub(r"<(script|style)\b.*?</\1>", " ", html, flags=re.S)
    texts = [text_of(html), *map(text_of, charts_in(html))]
    texts += map(unescape, re.findall(r'\b(?:alt|aria-label|title)="([^"]*)"', markup))
    for data in map(json.loads, re.findall(r'<script type="application/json">(.*?)</script>', html, re.S)):
        texts += [part for words in data["words"].values() for part in words if isinstance(part, str)]
        texts += [group["who"] for group in data["groups"]]
    return " ".join(texts)


def in_workbook(path, stored):
    """All but the codes and names of the JSON file in its cells, which programs read."""
    codes = {word.replace("_", " ") for word in re.findall(r'"([^"]*)"', stored)}
    book = openpyxl.load_workbook(path, read_only=True)
    texts = [*book.sheetnames, book.properties.description]
    for headings, *rows in (sheet.values for sheet in book):
        texts += [*headings, *(cell for row in rows for cell in row if isinstance(cell, str) and cell not in codes)]
    return " ".join(texts)


def english_in(text, result=None):
    typed = json.dumps(result.settings.model_dump(), ensure_ascii=False) if isinstance(result, fairreport.Audit) else ""
    known = KEYS | set(re.findall(r"[\w-]+", typed)) | {check.code for check in getattr(result, "checks", ())}
    text = re.sub(r"\b[0-9a-f]{8,}\b", "", text)
    found = (one for one in re.finditer(r"[\w-]*[A-Za-z][\w-]*", text) if one[0] not in known)
    return {one[0]: text[max(0, one.start() - 30) : one.end() + 30] for one in found}


@pytest.mark.parametrize("name", RESULTS)
def test_no_output_holds_english(name, templates, tmp_path):
    result = RESULTS[name]()
    is_audit = isinstance(result, fairreport.Audit)
    fairreport.write_report(result, tmp_path, format="html,xlsx" + ",md" * is_audit, templates=templates)
    outputs = {
        "page": on_page(tmp_path / "index.html"),
        "workbook": in_workbook(tmp_path / "tables.xlsx", result.to_json()),
        "terminal": " ".join(report_of(result, templates).summary()),
    }
    if is_audit:
        front_matter, _, card = (tmp_path / "model-card.md").read_text(encoding="utf-8").partition("-->")
        outputs["card"] = " ".join([*re.findall(r'"name": "([^("]*)', front_matter), unescape(card).replace("\\", "")])
    if is_audit and "nyc-ll144" in result.settings.profiles:
        outputs["summary"] = text_of(summary_of(result, templates))
    assert all(len(text) > 200 for text in outputs.values())
    assert {kind: found for kind, text in outputs.items() if (found := english_in(text, result))} == {}


def plain_fields(model, *skip):
    """The columns that `flat` can make of a result."""
    for name, field in model.model_fields.items():
        kinds = get_args(field.annotation) if get_origin(field.annotation) in (Union, UnionType) else [field.annotation]
        for kind in () if name in (*skip, "weighted", "regression") else kinds:
            if isinstance(kind, type) and issubclass(kind, Frozen) and kind is not tables.Estimate:
                yield from plain_fields(kind)
            elif (get_origin(kind) or kind) not in (tuple, dict, NoneType):
                yield name


def test_every_column_that_a_workbook_can_have_is_in_the_catalogue():
    results = [
        (tables.Group, "outcomes_hidden"),
        (tables.Judgement,),
        (checks.Check,),
        (compliance.Category,),
        (compliance.CategoryTable,),
        (compliance.AdverseImpact,),
        (comparison.ComparedModel, "audit", "abroca"),
        (comparison.PairGap,),
        (comparison.Redistribution,),
        (comparison.Shift,),
        (remedies.Option, "rule", "measured", "expected"),
        (remedies.Expected, "comparison"),
        (remedies.RejectRow,),
        (adjusted.AdjustedGap, "judgement"),
        (features.ShadowTerm,),
        (features.ProxyFeature,),
    ]
    codes = {f"field.{name}" for result in results for name in plain_fields(*result)}
    codes |= {f"sheet.{name}" for name in (*TABLES, *get_args(Profile)) if name != "eu-ai-act"}
    assert codes - load_catalogue().forms.keys() == set()


def test_a_name_that_no_sheet_can_have_is_refused(demo, tmp_path):
    (tmp_path / "locales/en").mkdir(parents=True)
    (tmp_path / "locales/en/house.po").write_text('msgid "sheet.groups"\nmsgstr "Groups?"\n')
    with pytest.raises(fairreport.FairReportError, match="Excel refuses"):
        fairreport.write_report(demo, tmp_path, format="xlsx", templates=tmp_path)


def test_the_pdf_holds_no_english(templates, tmp_path, pango):
    audit = fairreport.audit(people(), groups=SEX, decision=DECISION, positive_is="harm", sections=["decisions"])
    reader = pypdf.PdfReader(fairreport.write_report(audit, tmp_path, format="pdf", templates=templates)[0])
    texts = [reader.metadata.title, reader.outline[0].title, *(page.extract_text() for page in reader.pages)]
    assert english_in(" ".join(texts)) == {}
    assert reader.root_object["/Lang"] == "el"


def test_the_site_holds_no_english(templates, tmp_path):
    for month, settings in ((1, {}), (2, {"reference": {GROUP: "Β"}})):
        fairreport.write_report(
            period(month, sections=["criteria"], **settings), tmp_path / f"audits/{month}", format="json"
        )
    fairreport.build_site(tmp_path / "audits", tmp_path / "site", templates=templates)
    pages = list((tmp_path / "site").rglob("index.html"))
    assert len(pages) == 4
    assert english_in(" ".join(map(on_page, pages))) == {}
