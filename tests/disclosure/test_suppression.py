import json

import pytest
from support import AS_RACE_AND_SEX, SCORED, from_counts, from_selections, simulated

import fairreport

LARGE = {"A": (60, 10, 20, 70), "B": (50, 15, 25, 60)}


def test_a_lone_tiny_group_leaves_every_table():
    audit = from_counts(LARGE | {"Tiny": (1, 1, 1, 0)})
    tiny = audit.attributes[0].group("Tiny")
    assert tiny.model_dump(exclude_defaults=True) == {"name": "Tiny", "values": ("Tiny",), "suppressed": True}
    assert [(one.count, one.code) for one in audit.rows.excluded] == [(3, "too_small")]
    assert audit.rows.used == audit.attributes[0].overall.n == 310


def stored(audit):
    content = json.loads(audit.to_json())
    del content["provenance"]["created"]
    return content


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"Tiny": (3, 0, 0, 0)}, {"Tiny": (0, 1, 0, 2)}),
        ({"X": (6, 0, 0, 1), "Y": (0, 4, 3, 0)}, {"X": (0, 2, 2, 1), "Y": (6, 2, 1, 0)}),
    ],
)
def test_what_happened_in_a_suppressed_group_changes_nothing_that_is_stored(one, other):
    """Suppressed groups that hold enough people between them show their total, which is the same here."""
    assert stored(from_counts(LARGE | one)) == stored(from_counts(LARGE | other))


def test_hidden_cells_of_an_intersection_can_be_traded_unseen():
    def audited(moved):
        cells = {(a, b): [40, 10, 10, 40] for a in "ABC" for b in "FM"} | {
            ("C", "F"): [2, 1, 1, 1],
            ("B", "F"): [20, 5, 5, 20],
        }
        for pair, change in ((("C", "F"), moved), (("C", "M"), -moved), (("B", "F"), -moved), (("B", "M"), moved)):
            cells[pair][0] += change
        return from_counts(cells)

    assert [group.name for group in audited(0).attributes[2].shown_groups] == ["A × F", "A × M"]
    assert stored(audited(0)) == stored(audited(2))


def test_removing_one_tiny_group_can_uncover_another():
    cells = {(a, b): (30, 5, 5, 30) for a in "AB" for b in "FM"} | {
        ("Tiny", "X"): (2, 1, 0, 1),
        ("A", "X"): (3, 1, 1, 2),
    }
    audit = from_counts(cells)
    assert audit.rows.excluded[0].count == 11
    assert audit.attribute("other").group("X").suppressed


def test_a_suppressed_reference_and_an_audit_of_only_tiny_groups_are_refused():
    with pytest.raises(fairreport.FairReportError, match="reference 'Tiny' has fewer than 10"):
        from_counts(LARGE | {"Tiny": (1, 1, 1, 0)}, reference={"group": "Tiny"})
    with pytest.raises(fairreport.FairReportError, match="min_group"):
        from_selections({"A": (2, 5), "B": (1, 4)})


def test_intersections_with_the_sign_in_their_names_stay_apart():
    cells = {("a × b", "c"): (20, 5, 5, 20), ("a", "b × c"): (10, 5, 5, 20)}
    assert sorted(group.n for group in from_counts(cells).attributes[2].shown_groups) == [40, 50]
    assert len({group.name for group in from_counts(cells).attributes[2].groups}) == 4


def test_an_intersection_of_too_many_cells_is_skipped():
    audit = from_selections({(f"a{a}", f"b{b}"): (1, 2) for a in range(50) for b in range(41)})
    assert (len(audit.attributes), audit.skipped_intersections) == (2, ("group × other",))


@pytest.mark.parametrize("settings", [{"group": None}, {"group": "Alone", "profiles": "nyc-ll144"}])
def test_one_persons_score_cannot_be_had_by_subtracting_two_sweeps(settings):
    def audited(score):
        frame = simulated(3000, {"A": 0, "B": 0}).assign(sex=["Female", "Male"] * 1500)
        frame.loc[0, ["group", "score"]] = [settings["group"], score]
        return fairreport.audit(
            frame, **SCORED | AS_RACE_AND_SEX | {"groups": ["group", "sex"], "profiles": settings.get("profiles")}
        )

    assert stored(audited(0.135)) == stored(audited(0.42))


def test_two_attributes_that_nobody_has_both_of():
    cells = dict.fromkeys([("A", None), ("B", None), (None, "M"), (None, "F")], (50, 9, 9, 50))
    assert from_counts(cells).skipped_intersections == ("group × other",)
