"""The employment annex's tests across jobs, in each job and at each step."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.messages import Argument, say
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.compliance import AdverseImpact
from fairreport.results.strata import StratifiedGap
from fairreport.stats.significance import ALPHA

# A table of more comparisons than the first lists only those that matter, and at most the second.
_MOST_ROWS, _MOST_CHOSEN = 24, 12


def blocks(audit: Audit, attribute: Attribute, tests: Sequence[AdverseImpact]) -> d.Blocks:
    name = m.Column(attribute.name)
    if steps := [test for test in tests if test.column is None]:
        yield from (_table(audit, say("steps.each", attribute=name), steps), d.note(say("steps.each.meaning")))
    for place, strata in enumerate(attribute.strata):
        column = m.Column(strata.column)
        yield from _across(audit, attribute, place)
        own = [test for test in tests if test.column == strata.column and test.stage is None]
        yield from _listed(audit, say("jobs.each", attribute=name, column=column), own, len(own) <= _MOST_ROWS)
        levels = len(strata.levels) + strata.unlisted_levels
        thin = levels - len({test.level for test in own} & {level.name for level in strata.levels})
        yield d.note(
            say("jobs.each.meaning", column=column) if own else None,
            say("jobs.each.thin", column=column, n=m.Count(thin), levels=m.Count(levels)) if thin else None,
        )
        if by_step := [test for test in tests if test.column == strata.column and test.stage is not None]:
            yield from _listed(audit, say("jobs.each.step", attribute=name, column=column), by_step, in_full=False)


def _across(audit: Audit, attribute: Attribute, place: int) -> d.Blocks:
    """The pooled test of the whole, and of each step."""
    column, listed = m.Column(attribute.strata[place].column), False
    caption = say("jobs.across", attribute=m.Column(attribute.name), column=column)
    steps = ((terms.step(audit, stage.name), stage.attribute(attribute.name)) for stage in audit.stages)
    for step, own in [(None, attribute), *steps]:
        rows = _across_rows(audit, attribute.name, own.strata[place].gaps)
        table = d.table(say("jobs.across.step", table=caption, step=step) if step else caption, rows, "dense tests")
        listed |= table is not None
        yield table
    if not listed:
        yield d.note(say("annex.across.too_few", column=column))
        return
    observed = say("jobs.across.observed.steps" if audit.stages else "jobs.across.observed")
    yield d.note(observed, say("jobs.across.meaning", column=column))


def _across_rows(audit: Audit, attribute: str, gaps: Sequence[StratifiedGap]) -> Iterator[d.Cells]:
    # The stored test is of the positive decision, and a shortfall is of the favourable one.
    sign = -1 if audit.settings.harm else 1
    for gap in gaps:
        test = gap.mantel_haenszel
        if gap.criterion == "demographic_parity" and test and test.observed is not None and test.expected is not None:
            yield {
                "jobs.pair": say(
                    "group.over", one=m.Label(attribute, gap.group), other=m.Label(attribute, gap.against)
                ),
                "jobs.observed": m.Count(test.observed),
                "jobs.expected": m.Fixed(test.expected, 2),
                "jobs.shortfall": m.Fixed(sign * (test.expected - test.observed), 2),
                "jobs.deviations": m.Fixed(test.z, 3, signed=True),
                "jobs.p": m.PValue(test.p_value),
                "jobs.ratio": m.Ratio(test.rate_ratio.value),
            }


def _listed(audit: Audit, caption: Argument, tests: Sequence[AdverseImpact], in_full: bool) -> d.Blocks:
    if in_full:
        yield _table(audit, caption, tests)
        return
    low = [one for one in tests if one.below_four_fifths and one.fisher_p < ALPHA]
    chosen = sorted(low, key=lambda one: one.fisher_p)[:_MOST_CHOSEN]
    yield _table(audit, caption, [one for one in low if one in chosen])
    yield d.paragraph(
        say("jobs.chosen", tests=m.Count(len(tests)), n=m.Count(len(low))),
        say("jobs.chosen.strongest", n=m.Count(len(chosen))) if len(chosen) < len(low) else None,
        say("jobs.chosen.chance") if low else None,
        say("jobs.chosen.rest"),
        lead=None if low else say("lead_in", text=m.Capital(caption)),
        style="note",
    )


def _table(audit: Audit, caption: Argument, tests: Sequence[AdverseImpact]) -> d.TableBlock | None:
    """Each job or step opens with a row for its highest rate."""
    rows, styles = list[d.Cells](), {}
    # Rates are of the favourable decision, which for a harm is not to go on.
    rate = "rate.stopped" if audit.settings.harm and any(test.stage for test in tests) else "rate"
    for _, (first, *rest) in groupby(tests, lambda test: (test.level, test.stage)):
        job = m.Label(first.column, first.level) if first.column and first.level else None
        where = m.listed(
            filter(None, (job, terms.step(audit, first.stage) if first.stage else None)), joined_by="comma"
        )
        against = say("jobs.against", group=m.Label(first.attribute, first.against))
        styles[len(rows)] = "chosen"
        lead: dict[str, Argument | None] = {
            "group": (m.Styled(m.Capital(where), "b"), m.LineBreak(), against),
            rate: m.Percent(first.against_rate),
        }
        rows += [dict.fromkeys(_row(first, rate), ()) | lead, *(_row(test, rate) for test in (first, *rest))]
    return d.table(caption, rows, "dense tests", styles)


def _row(test: AdverseImpact, rate: str) -> d.Cells:
    return {
        "group": m.Label(test.attribute, test.group),
        rate: m.Percent(test.rate),
        "impact_ratio": m.Fixed(test.ratio.value, 2, (0.8,)),
        "four_fifths": say("answer.yes" if test.below_four_fifths else "answer.no"),
        "jobs.z": m.Fixed(test.z, 2),
        "jobs.shortfall": m.Fixed(test.shortfall_at_pooled_rate, 1),
        "one_reverses": say("answer.yes" if test.one_selection_reverses else "answer.no"),
        "jobs.fisher": m.PValue(test.fisher_p),
    }
