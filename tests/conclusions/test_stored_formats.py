"""What a release stored opens whole, and keeps its conclusions."""

import json
from typing import get_args

import pandas as pd
import pytest
from conclusion_cases import CASES, conclusion
from conftest import ROOT
from support import page_one, run, text_in

import fairreport
from fairreport.render.narrative.catalogue import load_catalogue
from fairreport.results.migrations import from_format_1
from fairreport.results.reasons import Cause

FORMAT_1 = ROOT / "tests/stored/format-1"
FILES = sorted(path.relative_to(FORMAT_1).as_posix() for path in FORMAT_1.rglob("*.json"))
RENAMED = {"standing": "verdict"}


def holds(migrated, stored):
    """Whether every stored figure is still there. A reason is now a code."""
    if isinstance(stored, dict) and stored.keys() == {"reason", "count"}:
        return migrated["count"] == stored["count"] and migrated["code"]
    if isinstance(stored, dict):
        coded = {"reason": migrated["reason"]} if stored.get("reason") and migrated.get("reason") else {}
        return all(
            key == "format" or holds(migrated[RENAMED.get(key, key)], value) for key, value in (stored | coded).items()
        )
    if isinstance(stored, list):
        return len(migrated) == len(stored) and all(map(holds, migrated, stored))
    return migrated == stored


@pytest.mark.parametrize("name", FILES)
def test_format_1_opens_whole_and_renders(name, tmp_path):
    loaded = fairreport.load(FORMAT_1 / name)
    assert loaded.format == 2 and holds(json.loads(loaded.to_json()), json.loads((FORMAT_1 / name).read_bytes()))
    for audit in [model.audit for model in loaded.models] if name == "comparison.json" else [loaded]:
        assert {check.status for check in audit.checks} == {"not_checked"}
    written = fairreport.write_report(loaded, tmp_path, format="json,html,xlsx")
    assert fairreport.load(written[0]) == loaded and "Recommendation:" in text_in(loaded)


def test_an_old_all_clear_stays_and_says_that_it_is_old():
    audit = fairreport.load(FORMAT_1 / "cases/backwards.json")
    assert conclusion(audit) == ("within", "keep")
    assert "made under earlier rules" in page_one(audit) and "No check failed" not in page_one(audit)
    assert "check passed" not in text_in(audit)


def test_format_1_settings_still_give_their_audit():
    fresh, stored = fairreport.audit(config=FORMAT_1 / "audit.toml"), fairreport.load(FORMAT_1 / "audit.json")
    assert (fresh.settings, fresh.presentation, fresh.rows) == (stored.settings, stored.presentation, stored.rows)
    assert fairreport.verify(stored, FORMAT_1 / "loans.csv.gz")


def test_a_settings_file_with_a_limit_that_never_applied_still_opens(tmp_path):
    (tmp_path / "audit.toml").write_text(
        'groups = ["group"]\namount = "amount"\npositive_is = "harm"\nmax_gap = 0.25\n'
    )
    audit = fairreport.audit(CASES / "apr.csv", config=tmp_path / "audit.toml")
    assert audit.settings.max_gap == 0.25 and "has no effect on amounts" in page_one(audit)


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("small_minority", "recommendation from keep to collect_more_data"),
        ("backwards", "The check direction was not run then, and would fail today."),
        ("partial_clear", "verdict from within to outside"),
        ("monthly_rows", "Today's rules would refuse it. The column 'customer_id'"),
        ("small_employer", "only its counts are compared"),
        ("apr", "recommendation from keep to review"),
    ],
)
def test_verify_matches_the_counts_and_notes_what_would_change(name, note):
    result = run("verify", FORMAT_1 / f"cases/{name}.json", CASES / f"{name}.csv")
    assert (result.exit_code, result.stdout.splitlines()[0]) == (0, "Every count matches.")
    assert note in result.stdout


def test_verify_finds_a_changed_count_in_format_1(tmp_path):
    (tmp_path / "audit.json").write_text(
        (FORMAT_1 / "cases/small_minority.json").read_text().replace('"selected":38', '"selected":48')
    )
    result = fairreport.verify(tmp_path / "audit.json", CASES / "small_minority.csv")
    assert result.differences == ('attributes["group"].groups["Black"].selected: stored 48, recomputed 38',)


def test_old_and_new_audits_share_a_comparison_and_a_site(tmp_path):
    old = fairreport.load(FORMAT_1 / "cases/small_minority.json")
    new = fairreport.audit(CASES / "small_minority.csv", **old.settings.model_dump(exclude_defaults=True), count="n")
    assert [model.verdict for model in fairreport.compare({"old": old, "new": new}).models] == ["inconclusive"] * 2
    (tmp_path / "audits/old").mkdir(parents=True)
    (tmp_path / "audits/old/audit.json").write_bytes((FORMAT_1 / "cases/small_minority.json").read_bytes())
    fairreport.write_report(new, tmp_path / "audits/new", format="json")
    assert fairreport.build_site(tmp_path / "audits", tmp_path / "site").audits == 2


def test_a_damaged_format_1_file_is_named(tmp_path):
    (tmp_path / "audit.json").write_text('{"format": 1, "provenance": []}')
    with pytest.raises(fairreport.FairReportError, match="is damaged"):
        fairreport.load(tmp_path / "audit.json")


def test_every_reason_has_words_and_a_stored_phrase_becomes_its_code():
    assert {f"reason.{cause}" for cause in get_args(Cause)} <= load_catalogue().forms.keys()
    stored = json.loads((ROOT / "tests/stored/format-1/audit.json").read_text(encoding="utf-8"))
    stored["attributes"][0]["comparisons"][0]["abroca"] = {"reason": "no outcome is known in the reference group"}
    stored["settings"]["recode"] = {"gender": {"reason": "undefined word"}}
    audit = fairreport.Audit.model_validate(from_format_1(stored))
    assert audit.attributes[0].comparisons[0].abroca.reason == "no_outcome_known_in_reference"
    assert audit.settings.recode == {"gender": {"reason": "undefined word"}}


def test_format_1_is_verified_as_it_was_read():
    """It had "Race Not Available" as a group, and applied a bare missing code to every column."""
    race = ["White", "Race Not Available", "9"] * 100
    frame = pd.DataFrame({"race": race, "score": [number % 10 + 1 for number in range(300)]})
    settings = {"missing": {"race": 9, "score": 9}, "recode": {"race": {race[1]: race[1]}}}
    then = fairreport.audit(frame, groups="race", score="score", threshold=5, positive_is="benefit", **settings)
    changes = {"settings": {"missing": ("9",), "recode": {}}, "provenance": {"migrated_from": 1}}
    parts = {name: getattr(then, name).model_copy(update=update) for name, update in changes.items()}
    assert fairreport.verify(then.model_copy(update=parts), frame)


def test_verify_matches_groups_that_now_keep_their_own_order():
    counts = pd.read_csv(CASES / "small_employer.csv")
    counts["group"] = pd.Categorical(counts.group, sorted(set(counts.group), reverse=True), ordered=True)
    assert fairreport.verify(FORMAT_1 / "cases/small_employer.json", counts)
    assert not fairreport.verify(FORMAT_1 / "cases/small_employer.json", counts.assign(n=counts.n + 1))
