"""How the data was read, and whom the audit left out."""

from collections import Counter
from collections.abc import Iterator

from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.source import Note
from fairreport.results.tables import QUESTIONS, Group
from fairreport.settings import Settings

# Page one counts these reasons for an exclusion under another heading.
_COUNTED_AS = {"no_value": "filtered", "not_met": "filtered", "zero_exposure": "no_exposure"}
# These notes go with how the decision was read.
UNEVEN_SPLIT = ("over_half", "far_under_half")


def everyone(audit: Audit) -> tuple[Group, ...]:
    """The pooled rows of the attribute that can show the most people."""
    pooled = (one.everyone for one in audit.attributes if one.single)
    return max(pooled, key=lambda rows: sum(row.n or 0 for row in rows))


def columns_read(audit: Audit) -> list[Message]:
    settings, source = audit.settings, audit.provenance
    first: list[Message] = [_amount_read(settings) if audit.kind == "amounts" else _decision_read(audit)]
    first += (say(f"note.{one.code}") for one in source.notes if one.code in UNEVEN_SPLIT)
    first += (
        say(f"note.{one.code}", column=m.Column(str(one.column)))
        for one in source.notes
        if one.code == "filtered_on_result"
    )
    if not settings.outcome:
        return [*first, say("read.no_outcome"), *sampled(audit)]
    if settings.amount:
        return [*first, say("read.actual", column=m.quoted(m.Column(settings.outcome))), *sampled(audit)]
    kind = "own_words" if audit.presentation.words.outcome_yes else settings.positive_is
    values = m.listed(map(m.Verbatim, source.outcome_yes), 4, "or")
    code = f"read.outcome.{kind if source.outcome_yes else 'none'}"
    return [*first, say(code, column=m.Column(settings.outcome), values=values), *sampled(audit)]


def _amount_read(settings: Settings) -> Message:
    if settings.score:
        way = f"{'higher' if settings.high_is_positive else 'lower'}.{settings.positive_is}"
        return say(f"read.score.{way}", column=m.quoted(m.Column(settings.score)))
    roles = [role for role in ("amount", "exposure") if getattr(settings, role)]
    names = {f"{role}_column": m.quoted(m.Column(getattr(settings, role))) for role in roles}
    return say(f"read.{'_'.join(roles)}.{settings.positive_is}", **names)


def _decision_read(audit: Audit) -> Message:
    settings, cutoff, rows = audit.settings, audit.cutoff, everyone(audit)
    selected, people = sum(row.selected or 0 for row in rows), sum(row.n or 0 for row in rows)
    if settings.decision and not audit.provenance.decision_yes:
        return say(f"read.none_positive.{settings.positive_is}", column=m.Column(settings.decision))
    if settings.decision:
        values = m.listed(map(m.Verbatim, audit.provenance.decision_yes), 4, "or")
        rule = say("read.values", column=m.Column(settings.decision), values=values)
    elif settings.positives:
        # The default words already name the median.
        side = audit.presentation.words.positive_decision and settings.counted_beyond_median
        rule = say(f"read.counted.{side or 'selected'}", column=m.quoted(m.Column(settings.positives)))
    else:
        assert cutoff is not None
        value = m.Exact(cutoff.value, shortened=isinstance(settings.threshold, str))
        rule = say(f"read.{cutoff.positive_when}", column=m.Column(str(settings.score)), cutoff=value)
        if settings.threshold == "median" or cutoff.by_group:
            rule = say("read.by_group" if cutoff.by_group else "read.median", rule=rule)
        elif settings.top_share:
            rule = say("read.top", rule=rule, share=m.Exact(100 * settings.top_share))
        elif settings.top_count:
            code = "read.top_count" + ".tied" * (selected > settings.top_count and people == audit.rows.used)
            rule = say(code, rule=rule, n=m.Count(settings.top_count), selected=m.Count(selected))
    if audit.sampling and audit.sampling.weighted:
        # The pooled rows' weights are not stored, so only one row that holds nearly everyone can give the share.
        if rows and 200 * (rows[0].n or 0) >= 199 * audit.rows.used:
            rule = say("read.share", rule=rule, share=m.InEvery(rows[0].measure("demographic_parity").value))
    elif people:
        rule = say("read.share", rule=rule, share=_share(selected, people))
    return say(f"read.decision.{settings.positive_is}", rule=rule)


def _share(selected: int, people: int) -> Argument:
    """A share that lies halfway has no nearest whole number."""
    halfway = 200 * selected % (2 * people) == people and 50 * selected >= people
    return say("in_100", n=m.Fixed(100 * selected / people, 1)) if halfway else m.InEvery(selected / people)


def note(one: Note) -> Argument:
    if one.code == "other":
        return m.Verbatim(one.name or "")
    values = m.listed(m.quoted(m.Verbatim(value)) for value in one.values)
    names: dict[str, Argument] = {"column": m.Column(one.column or ""), "name": m.Verbatim(one.name or "")}
    return say(f"note.{one.code}", n=m.Count(len(one.values)), values=values, **names)


def left_out(audit: Audit) -> Iterator[Message]:
    """Those with no decision, no group or no outcome, and the groups too small to show."""
    excluded: Counter[str] = Counter()
    for exclusion in audit.rows.excluded:
        excluded[_COUNTED_AS.get(exclusion.code, exclusion.code)] += exclusion.count
    del excluded["totals_row"]
    yield from (say(f"left_out.{code}", n=m.Count(count), who=m.People(count)) for code, count in excluded.items())
    yield from (
        say("note.blended", column=m.Column(str(one.column))) for one in audit.provenance.notes if one.code == "blended"
    )
    if "too_small" in excluded and len(audit.settings.groups) > 1 and not audit.provenance.migrated_from:
        yield say("left_out.still_judged")
    # With nobody set aside, a score with no threshold is tipped only by its steps.
    for attribute in (one for one in audit.attributes if one.single):
        if ("too_small" in excluded or not audit.settings.is_risk) and (tipped := _tipped(attribute)):
            yield say("left_out.tipped", who=m.listed(m.Who(attribute.name, name) for name in tipped))
    for attribute in (one for one in audit.attributes if one.single):
        if attribute.missing:
            yield ungrouped(attribute)
        if hidden := suppressed(attribute):
            groups, pool = m.labels(attribute.name, hidden, 3), attribute.smaller_groups
            small = terms.by(
                audit,
                "left_out.small",
                [attribute.name],
                n=m.Count(len(hidden) + max(attribute.unnamed - 1, 0)),
                groups=groups,
            )
            yield (
                say("left_out.pooled", groups=small, n=m.People(pool.n))
                if pool and pool.n
                else say("sentence", clause=small)
            )
    if unknown := sum(_unknown_outcomes(row) for row in everyone(audit)) if audit.settings.outcome else 0:
        # A few outcomes can be known and yet be in no figure, to protect their people.
        some_withheld = "nyc-ll144" in audit.settings.profiles or any(
            one.amounts and not one.amounts.known for one in everyone(audit)
        )
        yield say("left_out.no_outcome" + ".or_withheld" * some_withheld, n=m.People(unknown))
        if audit.outcomes.usable:
            weighted = audit.kind == "decisions" and not audit.provenance.migrated_from
            yield say("left_out.weighted" if weighted else "left_out.known_only")
    if audit.settings.repeats == "keep" and audit.provenance.migrated_from:
        yield say("left_out.repeats_kept")


def sampled(audit: Audit) -> Iterator[Message]:
    """How the weights and clusters were allowed for."""
    settings, sampling = audit.settings, audit.sampling
    if sampling and sampling.weighted:
        yield say("sample.weighted", column=m.quoted(m.Column(str(settings.weight))))
    if sampling and sampling.people and settings.repeats == "keep":
        yield say("sample.repeated", records=m.Count(audit.rows.used), n=m.Persons(sampling.people))
    if sampling and sampling.clusters and settings.cluster:
        yield say("sample.clustered", column=m.quoted(m.Column(settings.cluster)), n=m.Count(sampling.clusters))
        if sampling.people and not settings.id and any(suppressed(one) for one in audit.attributes if one.single):
            yield say("sample.as_people", column=m.quoted(m.Column(settings.cluster)), n=m.Count(settings.min_group))


def ungrouped(attribute: Attribute) -> Message:
    code = "left_out.no_probabilities" if attribute.estimated else "left_out.no_group"
    return say(code, column=m.Column(attribute.name), n=m.People(attribute.missing))


def _tipped(attribute: Attribute) -> list[str]:
    """The groups with a verdict that the people who are set aside have changed."""
    judged = [(group, one.on(question)) for one, group, _ in attribute.compared() for question in QUESTIONS]
    judged += [(gap.group, gap.judgement) for gap in attribute.adjusted_gaps]
    return list(dict.fromkeys(group for group, judgement in judged if judgement and judgement.tipped))


def suppressed(attribute: Attribute) -> list[str]:
    return [group.name for group in attribute.groups if group.suppressed]


def _unknown_outcomes(row: Group) -> int:
    return (row.n or 0) - row.amounts.known if row.amounts else row.unknown_outcomes or 0
