"""Audits drawn at random from worlds whose truth is known: how often they err, and that each agrees with itself."""

import re
from functools import cache

import numpy as np
import pytest
import truth
from support import page_one, text_in

import fairreport
from fairreport.render.narrative.front.findings import finding
from fairreport.render.narrative.messages import Badge, Listed, Message
from fairreport.render.report import Report
from fairreport.results.tables import QUESTIONS

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("truth")]
CHANCE = {"sure.or_chance", "sure.either_way", "sure.too_few", "story.four_fifths.chance", "headline.too_few"}
NOT_CHANCE = {
    "sure.between",
    "sure.tight",
    "sure.size_unknown",
    "story.four_fifths.clear",
    "story.four_fifths.near",
    "advice.not_chance",
    "advice.beyond",
    "advice.no_scores",
    "advice.no_cutoff",
    "advice.near_limit",
    "advice.within_strata",
}
SEVERITY = ["within", "inconclusive", "not_assessable", "outside"]


@pytest.mark.parametrize(("world", "most"), [("gap", 0.01), ("no gap", 0.05), ("clean", 0.1)])
def test_conclusions_are_rarely_wrong(world, most):
    assert np.mean([truth.is_wrong(world, seed)[0] for seed in range(100)]) <= most


def drawn(seed):
    return truth.draw(("gap", "gap", "no gap")[seed % 3], 5000 + seed)


@cache
def audited(seed):
    return drawn(seed).audit()


def codes_in(*parts):
    """Of these messages, and of every message inside them."""
    for part in parts:
        if isinstance(part, Message):
            yield part.code
            yield from codes_in(*part.arguments.values())
        elif isinstance(part, Listed):
            yield from codes_in(*part.items)


def judgements_in(audit):
    for attribute in audit.attributes:
        for table in (attribute, *(level for strata in attribute.strata for level in strata.levels)):
            yield from filter(None, (one.on(question) for one, *_ in table.compared() for question in QUESTIONS))
        yield from (gap.judgement for strata in attribute.strata for gap in strata.gaps)


@pytest.mark.parametrize("seed", range(90))
def test_no_two_statements_disagree(seed):
    audit = audited(seed)
    report, advice = Report(audit), audit.recommendation
    page, pair = report.page_one, report.outline.pair

    for judgement in judgements_in(audit):
        assert judgement.verdict != "outside" or judgement.real
        assert judgement.verdict != "within" or not judgement.beyond
        assert advice.action != "keep" or judgement.verdict != "outside"
    for attribute in audit.attributes:
        pairs = [frozenset(names) for _, *names in attribute.compared()]
        assert len(pairs) == len(set(pairs))
    for found in (one for one in audit.findings if "p_value" in one.figures and "column" not in one.figures):
        cited = audit.attribute(found.attribute).judgement(found.group, found.against, found.question)
        assert (found.figures["p_value"], found.worse_off) == (cited.p_value, cited.worse_off)
        assert found.figures.get("real", True) == cited.real and found.is_outside <= (cited.verdict == "outside")

    decisive = any(found.is_outside and found.criterion in audit.decisive_criteria for found in audit.findings)
    assert (audit.verdict == "outside") == decisive
    assert audit.verdict != "within" or not audit.failed_checks
    assert advice.action != "keep" or audit.verdict == "within"
    assert page.headline.code.startswith("headline.no_gap") == (advice.action == "keep")

    for _, one, other, result in (row.cells for row in page.questions[0].rows) if page.questions else ():
        assert result != Badge("outside") or (advice.action != "keep" and one != other)

    said = set(codes_in(page.headline, *page.story.sentences, *page.recommendation.sentences))
    assert not (said & CHANCE and said & NOT_CHANCE)
    if "finding.withheld.why" in said:
        # The headline's gap has no figures, so the table is of another one.
        assert not said & CHANCE and report.outline.headline_finding.is_outside
    elif pair and advice.check is None and said & (CHANCE | NOT_CHANCE):
        assert bool(said & NOT_CHANCE) == pair.judgement.real
        assert "sure.within" not in said or pair.judgement.verdict == "within"


@pytest.mark.parametrize("seed", range(12))
def test_the_whole_report_agrees_with_page_one(seed):
    audit = audited(seed)
    text = text_in(audit)
    assert ("▲ Outside" in text) <= (audit.recommendation.action != "keep")
    assert audit.verdict != "outside" or "▲ Outside the limit" in page_one(audit) or "withheld" in page_one(audit)
    real = [
        one.criteria.demographic_parity.real
        for table in audit.attributes
        for one, *_ in table.compared()
        if table.single
    ]
    if len(audit.attributes) == 1 and (audit.kind == "amounts" or not audit.outcomes.usable):
        assert bool(re.search(r"(share \w+|average amount) is higher for", text)) == any(real)


@pytest.mark.parametrize("seed", range(30))
def test_swapping_two_groups_swaps_the_sentences(seed):
    def said(audit):
        report = Report(audit)
        page = report.page_one
        paragraphs = (page.story, page.recommendation, *page.explanations, *page.also_found, *page.limits)
        found = (finding(audit, one) for one in audit.findings)
        return list(map(report.wording.sentences, ([page.headline], *(one.sentences for one in paragraphs), *found)))

    swap, original = {"White": "Black", "Black": "White"}, drawn(seed)
    sizes = original.frame.group.value_counts()
    if tied := sizes["White"] == sizes["Black"]:
        original.settings["reference"] = {"group": "White"}
    settings = original.settings | ({"reference": {"group": "Black"}} if "reference" in original.settings else {})
    swapped = truth.Draw(original.frame.assign(group=original.frame.group.replace(swap)), settings)
    before = said(original.audit() if tied else audited(seed))
    expected = [re.sub("White|Black", lambda name: swap[name[0]], sentence) for sentence in before]
    assert said(swapped.audit()) == expected


@pytest.mark.parametrize("seed", range(30))
def test_a_comparison_means_what_an_audit_means(seed):
    one = drawn(seed)
    lax = {"min_ratio": 0.5} | ({"max_smd": 1} if "amounts" in one.traits else {"max_gap": 0.3})
    strict = audited(seed)
    compared = fairreport.compare([strict, one.audit(**lax)], ["strict", "lax"])
    assert [model.verdict for model in compared.models] == [strict.verdict] * 2
    assert compared.model("lax").verdicts == {attribute.name: attribute.verdict for attribute in strict.attributes}


@pytest.mark.parametrize("seed", range(45))
def test_a_profile_never_gives_a_milder_verdict(seed):
    profile = ("nyc-ll144", "us-employment", "us-lending")[seed // 15]
    seed = next(one for one in range(seed, 50_000, 1000) if "decisions" in drawn(one).traits)
    audit = drawn(seed).audit(profiles=profile, words={"columns": {"group": "Race", "unit": "Job"}})
    assert SEVERITY.index(audit.verdict) >= SEVERITY.index(audited(seed).verdict)
