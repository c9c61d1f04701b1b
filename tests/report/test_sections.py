"""Each section's text, against the files in snapshots/.

After a change that is meant, run `REFRESH_SNAPSHOTS=1 pytest tests/report/test_sections.py`, and read the diff.
"""

import os
from pathlib import Path
from typing import get_args

import pytest
from conftest import ROOT
from support import AS_RACE_AND_SEX, from_counts, from_selections

import fairreport
from fairreport.render.narrative import document as d
from fairreport.render.report import Report
from fairreport.settings import Profile
from fairreport.settings.presentation import Section

SNAPSHOTS = Path(__file__).parent / "snapshots"


def lines_of(block, text):
    match block:
        case d.Box() | d.Section():
            return [line for inner in block.blocks for line in lines_of(inner, text)]
        case d.TableBlock():
            rows = (block.headings, *(row.cells for row in block.rows))
            cells = (" | ".join(" ".join(text(cell).split()) for cell in row).strip() for row in rows)
            return [f"[table] {text(block.caption)}", *(f"  {row}" for row in cells)]
        case d.Items():
            return [f"- {text(one.text)}" for one in block.paragraphs]
        case d.Figure():
            return [f"[chart] {block.chart}"]
        case d.Explorer():
            return ["[explorer] " + " | ".join(map(text, (*block.counts.values(), *block.criteria.values())))]
    return [("## " if isinstance(block, d.Heading) else "") + text(block.text)]


def showing(audit, sections):
    return audit.model_copy(update={"presentation": audit.presentation.model_copy(update={"sections": sections})})


def sections_of(audit, screen=True):
    report = Report(audit)
    blocks = [block for block in report.document(screen).blocks if isinstance(block, d.Section)]
    return {block.anchor: lines_of(block, report.wording.text) for block in blocks}


@pytest.fixture(scope="module")
def reports():
    """Stored audits, and audits of counts, so that no figure depends on a library's version."""
    stored = ROOT / "tests/stored/format-1"
    cells = {"Women": (240, 60, 260, 440), "Men": (480, 120, 120, 280), "Other": (9, 3, 4, 8), "Rare": (1, 1, 1, 1)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fairreport.analysis.checklists._today", lambda: "2027-01-04")
        hiring = fairreport.audit(config=ROOT / "tests/screening/audit.toml")
    audits = {
        "hiring": hiring,
        "mistakes": from_counts(cells, profiles=["us-lending", "insurance", "eu-ai-act"]),
        "stored scores": fairreport.load(stored / "audit.json"),
        "stored amounts": fairreport.load(stored / "amounts/audit.json"),
    }
    funnel = {"group": [*"AAABBB"], "stage": ["Applied", "Tested", "Hired"] * 2, "n": [400, 300, 300, 380, 310, 110]}
    by_stage = {"decision": "stage", "stages": funnel["stage"][:3], "sections": ["stages"]}
    audits["funnel"] = fairreport.audit(funnel, groups="group", count="n", positive_is="benefit", **by_stage)
    months = {"group": [*"AB"] * 4, "month": [f"2026-0{n // 2 + 1}" for n in range(8)], "n": [900] * 6 + [4, 3]}
    months["yes"] = [450, 445, 460, 450, 455, 270, 2, 1]
    by_month = {"positives": "yes", "period": "month", "sections": ["periods"]}
    audits["months"] = fairreport.audit(months, groups="group", count="n", positive_is="benefit", **by_month)
    fixed = {"created": "2027-01-04T09:30:00+00:00", "version": "1.0", "data_sha256": "0123"}
    audits = {
        name: audit.model_copy(update={"provenance": audit.provenance.model_copy(update=fixed)})
        for name, audit in audits.items()
    }
    # In a whole report these two end other sections, so they are also read alone.
    alone = ("scores", "thresholds")
    return {
        name: sections_of(audit) | ({} if audit.presentation.sections else sections_of(showing(audit, alone)))
        for name, audit in audits.items()
    }


@pytest.mark.parametrize("section", get_args(Section))
def test_a_section_reads_as_its_snapshot(reports, section):
    text = "\n".join("\n".join([f"# {name}", *one[section], ""]) for name, one in reports.items() if section in one)
    path = SNAPSHOTS / f"{section}.txt"
    if os.environ.get("REFRESH_SNAPSHOTS"):
        path.write_text(text, encoding="utf-8")
    assert text == path.read_text(encoding="utf-8")


@pytest.mark.parametrize("profile", get_args(Profile))
@pytest.mark.parametrize("present", [True, False])
def test_every_checklist_item_has_its_words(profile, present):
    audit = from_selections(
        {"A": (30, 100), "B": (60, 100)}, profiles=[profile], filing={"test_data": True}, **AS_RACE_AND_SEX
    )
    (annex,) = audit.compliance
    checklist = tuple(item.model_copy(update={"present": present, "partly": None}) for item in annex.checklist)
    audit = audit.model_copy(update={"compliance": (annex.model_copy(update={"checklist": checklist}),)})
    rows = [line.split(" | ") for line in sections_of(audit)["annexes"][-len(checklist) :]]
    assert {status for _, status, _ in rows} == {"Present" if present else "To supply"}


def test_paper_shortens_a_long_table_of_comparisons_and_says_so():
    audit = from_selections({f"g{n}": (20 + n, 100) for n in range(45)})
    screen, paper = ("\n".join(sections_of(audit, screen)["appendix"]) for screen in (True, False))
    assert (screen.count(") | p "), paper.count(") | p ")) == (44, 39)
    assert ("cover the 40 groups" in screen, "cover the 40 groups" in paper) == (False, True)


def test_a_ratio_of_the_shares_spared_is_starred_between_other_groups_too():
    selections = {"Low": (8400, 10_000), "Middle": (17_200, 20_000), "High": (8800, 10_000)}
    lines = sections_of(from_selections(selections, positive_is="harm"))["criteria"]
    place = lines.index("[table] Ratios between other groups by group")
    assert lines[place + 2].startswith("  High ÷ Low | 0.75*")
    assert lines[place + 3].startswith("* The ratio of the shares not flagged")
