"""From the judgements of an attribute's gaps to its verdict, and to the audit's."""

from collections.abc import Iterator, Sequence

from fairreport.results.attribute import Attribute, Period, Stage, latest_of
from fairreport.results.checks import Check
from fairreport.results.tables import Finding, Verdict, worst_of
from fairreport.settings import Criterion


def attribute_verdict(
    attribute: Attribute, criteria: Sequence[Criterion], used: int, checks: Sequence[Check]
) -> Verdict:
    """Within only if every gap is shown to be, no level's is outside, few people go unjudged, and no check failed."""
    in_table = {verdict for *_, verdict in _table_verdicts(attribute, criteria)}
    said = in_table | {verdict for *_, verdict in _like_for_like_verdicts(attribute, criteria)}
    if "outside" in said:
        return "outside"
    if in_table <= {"not_assessable"}:
        return "not_assessable"
    failed = any(check.failed and check.attribute in (None, *attribute.columns) for check in checks)
    in_doubt = failed or many_suppressed(attribute, used) or _outside_in_a_level(attribute, criteria)
    return "within" if said == {"within"} and not in_doubt else "inconclusive"


def stage_tables(name: str, stages: Sequence[Stage], criteria: Sequence[Criterion]) -> list[Attribute]:
    """An attribute's tables that count in its verdict. Stages compare only selection rates."""
    tables = (one for stage in stages for one in (*stage.attributes, *stage.among_everyone))
    return [one for one in tables if one.name == name and "demographic_parity" in criteria]


def with_stages(whole: Verdict, tables: Sequence[Attribute]) -> Verdict:
    """One step's gap counts though a later step makes up for it, and a pass needs every step to be within."""
    said = {one.verdict for one in tables}
    return "outside" if "outside" in said else "inconclusive" if whole == "within" and said - {whole} else whole


def with_periods(whole: Attribute, periods: Sequence[Period], findings: Sequence[Finding]) -> Verdict:
    """The worse of the whole and the latest period. A gap that was outside must be shown to have closed."""
    if not periods:
        return whole.verdict
    table = (latest := latest_of(periods)) and latest.attribute(whole.name)
    verdict = with_stages(whole.verdict, [table] if table else [])
    lingers = any(one.attribute == whole.name and one.figures.get("status") == "unsettled" for one in findings)
    return "inconclusive" if verdict == "within" and lingers else verdict


def with_waiting(attributes: Sequence[Attribute], findings: Sequence[Finding]) -> list[Attribute]:
    """A new gap in the latest decisions rules out a pass until their outcomes are known."""
    named = {one.attribute for one in findings if one.awaits_outcomes}
    named |= {column for one in attributes if one.name in named for column in one.columns}
    return [
        one.model_copy(update={"verdict": "inconclusive"}) if one.name in named and one.verdict == "within" else one
        for one in attributes
    ]


def audit_verdict(attributes: Sequence[Attribute]) -> Verdict:
    """An intersection's thin cells are nearly always inconclusive, so it counts only when it is outside."""
    if any(attribute.verdict == "outside" for attribute in attributes):
        return "outside"
    verdicts = {attribute.verdict for attribute in attributes if attribute.single}
    return verdicts.pop() if len(verdicts) == 1 else "inconclusive"


def many_suppressed(attribute: Attribute, used: int) -> bool:
    """Whether the suppressed groups hold over a tenth of the people who have a group."""
    return 10 * sum(group.n or 0 for group in attribute.shown_groups) < 9 * (used - attribute.missing)


def unjudged(attribute: Attribute, criteria: Sequence[Criterion], stages: Sequence[Stage]) -> tuple[str, ...]:
    """The groups whose result is not settled: the suppressed ones, and those in a gap that is neither in nor out."""
    judged = [*_table_verdicts(attribute, criteria), *_like_for_like_verdicts(attribute, criteria)]
    for table in stage_tables(attribute.name, stages, criteria):
        judged += _table_verdicts(table, ["demographic_parity"])
    outside = {group for group, against, verdict in judged if verdict == "outside" and against == attribute.reference}
    doubtful = [(group, against) for group, against, verdict in judged if verdict not in ("within", "outside")]
    names = {group for group, against in doubtful if against == attribute.reference} - outside
    if not names and all(verdict != "outside" for *_, verdict in judged):
        names = {name for pair in doubtful for name in pair}
    return tuple(row.name for row in attribute.rows if row.name in names or row.suppressed)


def _table_verdicts(attribute: Attribute, criteria: Sequence[Criterion]) -> Iterator[tuple[str, str, Verdict]]:
    """A suppressed group has no verdict of its own, unless that is outside."""
    suppressed = {group.name for group in attribute.rows if group.suppressed}
    for comparison, group, against in attribute.compared():
        verdict = worst_of(comparison.criteria[criterion].verdict for criterion in criteria)
        if group not in suppressed or verdict == "outside":
            yield group, against, verdict


def _outside_in_a_level(attribute: Attribute, criteria: Sequence[Criterion]) -> bool:
    compared = (one for strata in attribute.strata for level in strata.tables for one, *_ in level.compared())
    gaps = (gap for strata in attribute.strata for gap in strata.gaps)
    in_small = any(gap.worse_off_in_small_levels or gap.outside_among_few for gap in gaps)
    return in_small or any(one.criteria[criterion].verdict == "outside" for one in compared for criterion in criteria)


def _like_for_like_verdicts(attribute: Attribute, criteria: Sequence[Criterion]) -> Iterator[tuple[str, str, Verdict]]:
    for gap in (gap for strata in attribute.strata for gap in strata.gaps):
        if gap.judgement and gap.criterion in criteria:
            yield gap.group, gap.against, gap.judgement.verdict
    if "demographic_parity" in criteria:
        yield from ((gap.group, gap.against, gap.judgement.verdict) for gap in attribute.adjusted_gaps)
