"""The report as an argument: a short body that opens with its answers, and an appendix that loses nothing."""

import re
from collections import Counter
from typing import get_args

import pypdf
import pytest
from support import from_counts, from_selections, page_one, simulated, without_pictures
from test_sections import lines_of, sections_of, showing

import fairreport
from fairreport.render.charts.drawing import drawing_of
from fairreport.render.narrative import document as d
from fairreport.render.report import Report
from fairreport.settings.presentation import Section

UNEVEN = {"Women": (300, 1000), "Men": (600, 1000)}


def findings_of(audit):
    report = Report(audit)
    (section,) = (one for one in report.document(True).blocks[1].blocks if isinstance(one, d.Section))
    return [line for line in lines_of(section, report.wording.text) if line.startswith("- ")]


def test_the_demos_body_fits_seven_pages_and_none_is_a_third_blank(demo, tmp_path, pango):
    (path,) = fairreport.write_report(demo, tmp_path, format="pdf")
    reader = pypdf.PdfReader(path)
    marks = {one.title: reader.get_destination_page_number(one) + 1 for one in reader.outline if hasattr(one, "title")}
    assert marks["6 Appendix"] <= 7

    def blank_share(page):
        heights = []
        page.extract_text(visitor_text=lambda text, cm, tm, *_: text.strip() and heights.append(tm[5] * cm[3] + cm[5]))
        margin = 19 / 25.4 * 72
        return (min(one for one in heights if one > margin) - margin) / (float(page.mediabox.height) - 2 * margin)

    assert max(map(blank_share, reader.pages[:-1])) < 1 / 3


def test_the_demo_tells_each_story_once(demo):
    gap, proxy, subgroup, score = findings_of(demo)
    assert gap.count("45 against 70 in 100") == 1
    assert "45 against 70 in 100. That is under four-fifths as often, by more than chance" in gap
    assert all(figures in gap for figures in ("53 against 80", "18 against 37", "53 against 81"))
    assert [one.rpartition("Evidence: ")[2] for one in (gap, proxy, subgroup, score)] == [
        "The three criteria",
        "Do the inputs stand in for the group?",
        "Is there a subgroup that the model fails?",
        "What the scores show",
    ]


def test_what_can_be_done_gives_steps_and_does_not_repeat_page_one(demo):
    report = Report(demo)
    reason = report.wording.text(report.page_one.recommendation.sentences[0])
    lead, *rest = sections_of(demo)["options"]
    assert lead.startswith("Recommendation: revise the model.")
    assert rest[0].startswith("- Decide")
    assert reason not in " ".join([lead, *rest])


def test_a_bare_yes_or_no_is_labelled_with_its_column():
    text = page_one(from_selections({"yes": (300, 1000), "no": (600, 1000)}))
    assert "Question group: yes group: no Result" in text
    assert "“group: yes”" not in text


def test_the_limit_on_an_amount_is_given_in_its_own_units():
    rows = {"group": ["A"] * 400 + ["B"] * 400, "price": [100, 120] * 200 + [90, 110] * 200}
    text = page_one(fairreport.audit(rows, groups="group", amount="price", positive_is="harm"))
    assert re.search(r"“A” are worse off.*the limit comes to a gap of about 3\.0", text)


def test_gaps_against_different_people_are_different_stories():
    cells = {"A": (480, 120, 120, 280), "B": (240, 60, 360, 340), "C": (200, 50, 400, 350)}
    entries = findings_of(from_counts({"A": tuple(2 * n for n in cells.pop("A")), **cells}))
    assert [re.search("group “(.)”", entry)[1] for entry in entries] == ["C", "B"]


def test_the_body_is_in_plain_words_and_opens_each_section_with_a_sentence(demo):
    body = {name: lines for name, lines in sections_of(demo).items() if name != "appendix"}
    assert list(body) == ["people", "decisions", "criteria", "closer", "options"]
    assert all(lines[0].endswith(".") and lines[0][0].isupper() for lines in body.values())
    assert re.findall(r"\bp [=<]|--\w+|\w+_\w+", "\n".join(line for lines in body.values() for line in lines)) == []
    assert "By age, the result on the main measure is within the limit." in body["decisions"]
    assert not any("50 and over" in line for line in body["decisions"] + body["criteria"])


def test_the_appendix_takes_every_table_and_chart_that_the_body_gives_up(demo):
    def exhibits(audit):
        lines = (line for lines in sections_of(audit).values() for line in lines)
        return Counter(line for line in lines if line.startswith(("[", "  ")))

    in_place = exhibits(showing(demo, tuple(one for one in get_args(Section) if one != "appendix")))
    assert in_place + exhibits(showing(demo, ("appendix",))) == exhibits(demo)
    assert {f"[chart] {name}" for name in ("roc", "theta", "heat_map", "frontier", "intersection")} < set(in_place)


@pytest.mark.parametrize("sections", [None, (), ("scores",), ("closer", "appendix"), ("criteria", "thresholds")])
def test_every_link_has_one_target(demo, sections):
    html = without_pictures(showing(demo, sections))
    targets = Counter(re.findall(r'\sid="([^"]+)"', html))
    assert {targets[link] for link in re.findall(r'href="#([^"]*)"', html)} == (set() if sections == () else {1})
    assert all(targets[name] == 1 for name in sections or ())


def test_what_could_not_be_computed_is_one_list():
    sections = sections_of(from_selections(UNEVEN))
    assert list(sections) == ["people", "decisions", "criteria", "options", "appendix"]
    assert [name for name, lines in sections.items() if "(--" in " ".join(lines)] == ["appendix"]
    assert sum("a column of scores (--score)" in line for line in sections["appendix"]) == 1


def test_a_pass_over_all_the_periods_does_not_read_as_a_pass_today():
    months = {"group": [*"AB"] * 6, "month": [f"2026-0{n // 2 + 1}" for n in range(12)], "n": [2000] * 12}
    months["yes"] = [1000] * 11 + [700]
    audit = fairreport.audit(months, groups="group", count="n", positives="yes", period="month", positive_is="benefit")
    assert audit.attribute().comparisons[0].criteria.demographic_parity.verdict == "within"
    sections = sections_of(audit)
    assert list(sections) == ["people", "periods", "options", "appendix"]
    assert "(All periods together.) 48 in 100 50 in 100 This average masks the recent gap" in page_one(audit)
    sections = sections_of(showing(audit, ("decisions", "criteria")))
    for name in ("decisions", "criteria"):
        assert re.match("These figures pool all the periods.*June 2026, is outside the limit", sections[name][0])


def test_nor_do_the_cut_offs_or_the_appendix():
    frame = simulated(3000, {"A": 0, "B": 0}).assign(month=[f"2026-0{n % 3 + 1}" for n in range(3000)])
    frame.loc[(frame.month == "2026-03") & (frame.group == "B"), "score"] *= 0.5
    settings = {"score": "score", "threshold": 0.5, "period": "month", "positive_is": "benefit"}
    sections = sections_of(fairreport.audit(frame, groups="group", **settings))
    for name, heading in (
        ("options", "## Moving the cut-off"),
        ("appendix", "## In detail: Each group against the limit"),
    ):
        assert sections[name][sections[name].index(heading) + 1].startswith("These figures pool all the periods")


@pytest.mark.parametrize(("groups", "note"), [(3, None), (6, "of the 6 groups")])
def test_a_chart_says_when_it_leaves_groups_out(groups, note):
    frame = simulated(4000, {f"g{n}": -0.2 * n for n in range(groups)})
    settings = {"score": "score", "threshold": 0.5, "outcome": "repaid", "positive_is": "benefit"}
    report = Report(fairreport.audit(frame, groups="group", **settings))
    for chart in ("distributions", "calibration", "roc", "sweep", "heat_map"):
        said = re.search(r"of the \d+ groups", drawing_of(report, chart, report.outline.main).subtitle)
        assert (said and said[0]) == note


def test_a_comparison_says_how_sure_the_chosen_models_gap_is():
    new = from_selections({"Women": (440, 1000), "Men": (460, 1000)})
    text = page_one(fairreport.compare({"Old": from_selections(UNEVEN), "New": new}))
    assert "could be chance. Allowing for chance, the gap could be up to 6 in 100, or up to 2 the other way." in text
