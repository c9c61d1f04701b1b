"""The employment annex's tests across jobs, in each job and at each step."""

from collections.abc import Iterator, Sequence

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.messages import Argument, say
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.compliance import AdverseImpact
from fairreport.stats.significance import ALPHA

# A table of more comparisons than the first lists only those that matter, and at most the second.
_MOST_ROWS, _MOST_CHOSEN = 24, 12


def blocks(audit: Audit, attribute: Attribute, tests: Sequence[AdverseImpact]) -> d.Blocks:
    name = m.Column(attribute.name)
    if steps := [_row(audit, test) for test in tests if test.column is None]:
        yield from (d.table(say("steps.each", attribute=name), steps, "dense"), d.note(say("steps.each.meaning")))
    for place, strata in enumerate(attribute.strata):
        column = m.Column(strata.column)
        across = d.table(say("jobs.across", attribute=name, column=column), _across(audit, attribute, place), "dense")
        yield from (across, d.note(say("jobs.across.meaning" if across else "annex.across.too_few", column=column)))
        own = [test for test in tests if test.column == strata.column and test.stage is None]
        yield from _listed(audit, say("jobs.each", attribute=name, column=column), own)
        levels = len(strata.levels) + strata.unlisted_levels
        thin = levels - len({test.level for test in own} & {level.name for level in strata.levels})
        yield d.note(
            say("jobs.each.meaning", column=column) if own else None,
            say("jobs.each.thin", column=column, n=m.Count(thin), levels=m.Count(levels)) if thin else None,
        )
        by_step = [test for test in tests if test.column == strata.column and test.stage is not None]
        yield from _listed(audit, say("jobs.each.step", attribute=name, column=column), by_step)


def _across(audit: Audit, attribute: Attribute, place: int) -> Iterator[d.Cells]:
    # The stored test is of the positive decision, and a shortfall is of the favourable one.
    sign = -1 if audit.settings.harm else 1
    tables: list[tuple[Argument | None, Attribute]] = [(say("steps.whole") if audit.stages else None, attribute)]
    tables += [(terms.step(audit, stage.name), stage.attribute(attribute.name)) for stage in audit.stages]
    for where, gap in ((where, gap) for where, table in tables for gap in table.strata[place].gaps):
        test = gap.mantel_haenszel
        if gap.criterion == "demographic_parity" and test and test.observed is not None and test.expected is not None:
            yield {
                "jobs.pair": _pair(attribute.name, gap.group, gap.against, where),
                "jobs.observed": m.Count(test.observed),
                "jobs.expected": m.Fixed(test.expected, 2),
                "jobs.shortfall": m.Fixed(sign * (test.expected - test.observed), 2),
                "jobs.deviations": m.Fixed(test.z, 3, signed=True),
                "jobs.p": m.PValue(test.p_value),
                "jobs.ratio": terms.ratio(test.rate_ratio),
            }


def _listed(audit: Audit, caption: Argument, tests: Sequence[AdverseImpact]) -> d.Blocks:
    shown = tests
    if len(tests) > _MOST_ROWS:
        low = sorted(
            (one for one in tests if one.below_four_fifths and one.fisher_p < ALPHA), key=lambda one: one.fisher_p
        )
        shown = low[:_MOST_CHOSEN]
        counts = {"tests": m.Count(len(tests)), "n": m.Count(len(low))}
        yield d.paragraph(
            say("jobs.chosen", table=caption, **counts),
            say("jobs.chosen.strongest", n=m.Count(len(shown))) if len(shown) < len(low) else None,
            say("jobs.chosen.rest"),
        )
    yield d.table(caption, (_row(audit, test) for test in shown), "dense")


def _pair(attribute: str, group: str, against: str, *where: Argument | None) -> Argument:
    pair = say("group.over", one=m.Label(attribute, group), other=m.Label(attribute, against))
    named = tuple(filter(None, where))
    return (pair, m.LineBreak(), m.small(m.listed(named, joined_by="comma"))) if named else pair


def _row(audit: Audit, test: AdverseImpact) -> d.Cells:
    job = m.Label(test.column, test.level) if test.column and test.level else None
    step = terms.step(audit, test.stage) if test.stage else None
    return {
        "jobs.pair": _pair(test.attribute, test.group, test.against, job, step),
        "jobs.rates": say("annex.shortfalls", pooled=m.Percent(test.rate), highest=m.Percent(test.against_rate)),
        "impact_ratio": m.Ratio(test.ratio.value),
        "four_fifths": say("answer.yes" if test.below_four_fifths else "answer.no"),
        "z": m.Fixed(test.z, 2),
        "jobs.shortfall": m.Fixed(test.shortfall_at_pooled_rate, 1),
        "one_reverses": say("answer.yes" if test.one_selection_reverses else "answer.no"),
        "fisher": m.PValue(test.fisher_p),
    }
