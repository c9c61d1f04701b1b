"""The recommendation: what to do, what it costs in people, what it leaves unfixed, and how sure it is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.front import adjusted, findings
from fairreport.render.narrative.front.checks import CheckStory
from fairreport.render.narrative.front.funnel import step_to_look_at
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.results.attribute import Attribute, trend_of
from fairreport.results.audit import Action, Audit
from fairreport.results.remedies import Option, Rule, Tuning
from fairreport.results.tables import Finding, parts_of, worst_of

# The grounds whose reason is always the same.
_FIXED_REASONS = {
    "gap_in_a_stratum": ("advice.hidden_overall", "advice.owner_decides"),
    "complement": ("advice.complement", "advice.owner_decides"),
    "near_limit": ("advice.near_limit",),
    "estimates_differ": ("advice.estimates_differ",),
    "controls_too_close": ("advice.no_all_clear", "advice.drop_control"),
    "alike_probabilities": ("advice.no_all_clear", "advice.better_probabilities"),
    "period_in_doubt": ("advice.no_all_clear", "trend.advice.check"),
    "mix_of_periods": ("trend.advice.mix",),
    "too_few_in_period": ("advice.no_all_clear", "trend.advice.longer"),
    "explained_by_controls": ("advice.explained", "advice.fair_grounds"),
}


def action(audit: Audit, code: Action) -> Message:
    advised, stated = audit.recommendation.rule, audit.cutoff
    is_stated = advised and stated and (stated.value, stated.by_group) == (advised.threshold, {})
    if is_stated and code == audit.recommendation.action == "move_threshold":
        return say("action.follow_threshold")
    by_hand = code == "revise_model" and not (audit.settings.score or audit.settings.amount)
    return say("action.revise_decisions" if by_hand else f"action.{code}")


def fixes(one: Option) -> Message:
    """Whether an option leaves no group outside the limit, in a word or two."""
    if one.fixes:
        return say("answer.yes" if one.is_reliable else "fixes.unsure")
    unreliably = one.name != "keep" and one.measured.in_tolerance and not one.left_outside
    return say("fixes.unreliably" if unreliably else "answer.no")


def rule(it: Rule) -> Message:
    """The whole rule, however many groups it names."""
    own = [
        say("rule.for", cutoff=m.Exact(cutoff), who=m.Who(str(it.attribute), group))
        for group, cutoff in it.thresholds.items()
        if cutoff != it.threshold
    ]
    cutoffs = say("rule.common", cutoff=m.Exact(it.threshold))
    if own:
        own.append(say("rule.rest", cutoff=m.Exact(it.threshold)))
        cutoffs = say("rule.by_group", cutoffs=m.listed(own, most=None))
    if it.kind != "reject_option":
        return cutoffs
    sides = {side: m.Who(str(it.attribute), str(getattr(it, side))) for side in ("favoured", "disfavoured")}
    return say(f"rule.band.{it.positive_is}", cutoffs=cutoffs, theta=m.Exact(it.theta or 0), **sides)


def unwatched(tuning: Tuning | None) -> list[str]:
    """The groups that are in no widest gap."""
    return [name for name in tuning.untuned if name not in (tuning.group, tuning.against)] if tuning else []


def _guards(one: Option) -> Argument:
    return m.listed(say(f"guard.{guard}") for guard in one.blocked_by[:2] or ("usefulness",))


@dataclass(frozen=True)
class Advice:
    outline: Outline

    @property
    def audit(self) -> Audit:
        return self.outline.audit

    @property
    def attribute(self) -> Attribute:
        return self.audit.attribute()

    def reason(self) -> list[Message]:
        ground = self.audit.recommendation.ground
        return list(map(say, _FIXED_REASONS[ground]) if ground in _FIXED_REASONS else getattr(self, f"_{ground}")())

    def option(self, one: Option) -> Iterator[Message]:
        """Whether an option is a fix, its rule, and what it leaves."""
        yield from self._obstacle(one)
        sense = one.nearest_by or "found"
        if not one.unchanged:
            yield say("option.rule" if one.measured.in_tolerance else f"option.nearest.{sense}", rule=rule(one.rule))
            yield from self._unfixed(one) if one.fixes else ()
        elif one.obstacle in ("guards", "out_of_reach"):
            # Rules by group are worded alike, so that two with the same result are told once.
            yield say(f"option.no_nearer.{sense if one.name == 'move_threshold' else 'found'}")

    def _rule_fixes_it(self) -> Iterator[Message]:
        option = self.attribute.options[self.audit.recommendation.option or 0]
        yield from self._overrides()
        yield say("option.rule", rule=rule(option.rule))
        yield from self._effect(option)
        yield from self._unfixed(option)
        yield self._sureness(option)

    def _no_rule_fixes_it(self) -> Iterator[Message]:
        options, place = self.attribute.options, self.audit.recommendation.option
        single = next((one for one in options if one.name == "move_threshold"), None)
        yield self._no_fix(single)
        nearest = options[place] if place is not None and options[place].permitted else single
        if nearest and not nearest.unchanged and not nearest.puts_outside:
            yield from self._nearest(nearest, options[0], told=nearest is single)
        if by_group := [one for one in options if not one.permitted and one.measured.in_tolerance]:
            best = min(by_group, key=lambda one: (not one.fixes, len(one.left_outside)))
            kind = "close" if best.fixes else "leave" if best.left_outside else "narrow"
            yield say(f"advice.by_group.{kind}", **self._left(best))
        yield from self._overrides()
        yield from self._leads()

    def _no_rule_applies(self) -> Iterator[Message]:
        found = self.outline.headline_finding
        assert found is not None
        if found.is_like_for_like:
            raw = self.attribute.judgement(str(found.group), str(found.against), found.question)
            way = "hidden" if not (raw and raw.real) else "weaker" if raw.worse_off == found.worse_off else "opposite"
            yield say("advice.within_strata")
            if "column" in found.figures:
                yield say(f"advice.overall.{way}", column=m.Column(str(found.figures["column"])))
            else:
                yield say(f"advice.unadjusted.{way}")
        else:
            yield say("advice.beyond")
        if found.criterion not in parts_of(self.audit.lead_criterion):
            yield say("advice.beyond_the_profile")
        yield from self._leads()

    def _gap_has_moved(self) -> Iterator[Message]:
        found = self.outline.headline_finding
        trend = found and trend_of(self.audit.trends, found)
        if found and found.awaits_outcomes:
            yield say("trend.advice.find", period=m.Day((trend and trend.since) or str(found.figures["period"])))
            latest = self.audit.latest_period
            yield say("trend.advice.waiting" + ".inconclusive" * (self.audit.verdict == "inconclusive"))
            if self.audit.verdict == "outside" and latest and latest.verdict != "outside":
                yield say("trend.advice.waiting.pooled")
            return
        if trend and trend.direction == "narrowing":
            yield say("trend.advice.still")
        elif trend and (start := trend.since if trend.since and not trend.changed else trend.changed):
            yield say("trend.advice.find", period=m.Day(start))
        else:
            yield say("advice.beyond")
        yield from [say("trend.advice.recent")] * bool(self.audit.cutoff)
        yield from self._leads() if self.audit.recommendation.leads else ()

    def _past_gap(self) -> Iterator[Message]:
        found = self.outline.headline_finding
        yield say("trend.advice.past")
        yield from [say("trend.advice.watch")] * bool(found and found.figures.get("status") == "unsettled")

    def _reverses_in_strata(self) -> Iterator[Message]:
        column = m.Column(str(self.audit.findings[self.audit.recommendation.leads[0]].figures["column"]))
        yield from (say(code, column=column) for code in ("advice.reverses", "advice.fair_ground"))

    def _failed_check(self) -> Iterator[Message]:
        yield say("advice.no_all_clear")
        yield CheckStory(self.audit, self.audit.checks[self.audit.recommendation.check or 0]).advice

    def _other_criterion(self) -> Iterator[Message]:
        found, lead = self.outline.headline_finding, parts_of(self.audit.lead_criterion)
        assert found is not None
        yield from (say("advice.not_chance"), say("advice.owner_decides"))
        judged = [self.attribute.judgement(str(found.group), str(found.against), part) for part in lead]
        if None in judged:
            return
        verdict = worst_of(one.verdict for one in judged if one)
        near = any(one and one.doubt == "near_limit" for one in judged)
        yield say(f"advice.main_measure.{'near_limit' if near and verdict == 'inconclusive' else verdict}")

    def _other_finding(self) -> Iterator[Message]:
        found = self.outline.headline_finding
        assert found is not None
        near = found.figures.get("verdict") == "inconclusive"
        yield from [say("advice.near_limit")] if near else [say("advice.not_chance"), say("advice.owner_decides")]

    def _inferred(self) -> Iterator[Message]:
        yield say("advice.inferred", columns=m.columns(self.audit.settings.inferred))

    def _too_few(self) -> Iterator[Message]:
        pair = self.outline.pair
        yield say("advice.no_all_clear")
        if (cluster := self.audit.settings.cluster) and self.audit.sampling and self.audit.sampling.clusters:
            yield say("advice.more_clusters", column=m.quoted(m.Column(cluster)))
        elif pair and pair.judgement and pair.judgement.people_needed:
            now, name = min((one.distinct_people or one.n or 0, one.name) for one in (pair.first, pair.second))
            sizes = {"needed": m.Count(pair.judgement.people_needed), "now": m.Count(now)}
            yield say("advice.people_needed", who=m.Who(pair.attribute.name, name), **sizes)
        else:
            yield say("advice.more_people")

    def _all_clear(self) -> Iterator[Message]:
        several = ".several" * (len(self.audit.settings.groups) > 1)
        yield say("advice.kept_then" if self.audit.provenance.migrated_from else f"advice.all_clear{several}")
        yield say("advice.audit_again")

    def _no_fix(self, single: Option | None) -> Message:
        audit, pair = self.audit, self.outline.pair
        if audit.settings.is_risk and audit.lead_criterion == "predictive_parity":
            return say("advice.recalibrate")
        if audit.kind == "amounts":
            follows_cost = audit.lead_criterion == "demographic_parity" and pair and pair.follows_actual
            return say("advice.follows_actual" if follows_cost else "advice.beyond")
        if audit.cutoff is None:
            return say("advice.no_cutoff" if audit.settings.score else "advice.no_scores")
        if single is None:
            return say("advice.estimated.start" if self.attribute.estimated else "advice.untested")
        # The options and the charts' titles go by `why_not` too.
        if (why := single.why_not) in ("volume", "worst_off"):
            return say("advice.guards", guards=_guards(single))
        code = "no_single" if why == "usefulness" else why or "unreliable"
        return say(f"advice.{code}", columns=m.columns(single.puts_outside), **self._left(single))

    def _left(self, one: Option) -> dict[str, Argument]:
        """Who stays outside the limit under a rule, and where."""
        where = "in_a_level" if one.left_in else "like_for_like" if one.left_like_for_like else "overall"
        return {
            "who": self._named(one.left_outside),
            "outside": say(f"left.{where}", columns=m.columns(one.left_in, "or")),
        }

    def _nearest(self, nearest: Option, today: Option, told: bool) -> Iterator[Message]:
        """`told`: the sentence before has already said what stands in this option's way."""
        gap, kind = nearest.expected.gap, "common" if nearest.name == "move_threshold" else "by_group"
        if nearest.measured.in_tolerance and nearest.left_outside:
            if not (told and nearest.obstacle == "leaves_a_group"):
                yield say(f"advice.nearest.leaves.{kind}", **self._left(nearest))
        elif nearest.measured.in_tolerance:
            yield say(f"advice.nearest.unsure.{kind}")
        elif gap is not None and gap < (today.expected.gap or 0) - 0.01 and (own := nearest.measured.gap) is not None:
            yield say(f"advice.nearest.{nearest.nearest_by or 'found'}", rule=rule(nearest.rule), gap=self._gap(own))
            if own <= self.audit.settings.max_gap:
                yield say("advice.nearest.ratio_left")

    def _effect(self, one: Option) -> Iterator[Message]:
        """First the rule's own figures, on the audited people; then those of the search, on people held out from it."""
        today, own, held_out = self.attribute.options[0].measured, one.measured, one.expected
        gain, lose = m.People(own.gain) if own.gain else say("nobody"), m.Count(own.lose) if own.lose else say("nobody")
        yield say("effect.people", gain=gain, lose=lose)
        untuned = unwatched(self.attribute.tuning)
        if today.gap is not None and own.gap is not None and held_out.gap is not None:
            code = "effect.gap.larger_groups" if untuned else "effect.gap"
            yield say(code, before=self._gap(today.gap), after=self._gap(own.gap))
            if today.accuracy is not None and own.accuracy is not None:
                yield say("effect.accuracy", before=m.Percent(today.accuracy), after=m.Percent(own.accuracy))
            yield say("effect.held_out", gap=self._gap(held_out.gap))
        if untuned:
            yield say("effect.untuned", who=self._named(untuned))

    def _unfixed(self, one: Option) -> Iterator[Message]:
        audit, comparison = self.audit, one.expected.comparison
        others = [name for name in self.outline.criteria if name not in parts_of(audit.lead_criterion)]
        if left := [name for name in others if comparison and comparison.criteria[name].verdict == "outside"]:
            subjects = (say("effect.in", subject=terms.subject(audit, name)) for name in left)
            yield say("effect.leaves", subjects=m.listed(subjects))
        for stays in (True, False):
            names = [it.attribute for it in one.side_effects if it.outside_after and it.outside_before == stays]
            # An intersection says nothing more where one of its own attributes is named.
            if names := [name for name in names if not (set(audit.attribute(name).columns) - {name}) & set(names)]:
                yield say("effect.stays" if stays else "effect.opens", columns=m.columns(names))
        if audit.settings.probabilities:
            yield say("effect.estimated", columns=m.columns(audit.settings.probabilities))
        if one.levelling_down:
            yield say("effect.levelling_down")

    def _sureness(self, one: Option) -> Message:
        return say("option.reliable" if one.is_reliable else "option.unreliable")

    def _obstacle(self, one: Option) -> Iterator[Message]:
        if one.fixes and one.puts_outside:
            yield say("option.opens_another", columns=m.columns(one.puts_outside))
        elif one.fixes:
            yield from (say("option.closes"), self._sureness(one))
        elif one.name == "move_threshold" and one.why_not in ("usefulness", "ratio"):
            yield say(f"obstacle.{one.why_not}")
        else:
            in_part = one.obstacle == "leaves_a_group" and one.left_like_for_like
            yield say(
                f"obstacle.{'leaves_a_part' if in_part else one.obstacle}", guards=_guards(one), **self._left(one)
            )

    def _overrides(self) -> Iterator[Message]:
        sweep, own = self.outline.main.sweep, self.attribute is self.outline.main
        if self.audit.settings.decision and sweep and sweep.current is not None and sweep.changed[sweep.current]:
            cause = own and sweep.in_tolerance[sweep.current]
            yield say("advice.overrides" + ".cause" * cause, share=m.InEvery(sweep.changed[sweep.current]))

    def _leads(self) -> Iterator[Message]:
        audit = self.audit
        found = [audit.findings[place] for place in audit.recommendation.leads]
        found = [one for one in found if one is found[0] or one.code != "subgroup"]
        shadows = [one for one in found if one.code == "shadow_model"]
        leads = [self.lead(one) for one in found if one not in shadows[1:]]
        if stage := step_to_look_at(self.outline):
            yield say("advice.step", step=terms.step(audit, stage))
            outside = (one.name for one in audit.stages if any(it.verdict == "outside" for it in one.attributes))
            if steps := [terms.step(audit, name) for name in outside if name != stage]:
                yield say("advice.other_steps", steps=m.listed(steps, 2))
        if leads := [lead for place, lead in enumerate(leads) if lead not in leads[:place]][:2]:
            yield say(f"advice.look.{len(leads)}", **dict(zip(("first", "second"), leads, strict=False)))
        elif self.outline.pair and self.outline.pair.adjusted:
            yield say("advice.look.1", first=say("lead.adjusted"))
        elif not stage and not audit.settings.regressors and not self.attribute.estimated:
            yield say("advice.add_inputs" if audit.settings.score or audit.settings.amount else "advice.add_facts")

    def lead(self, found: Finding) -> Message:
        """Where a finding says to look, as a phrase."""
        if found.code in ("adjusted_gap", "explained_gap"):
            return adjusted.lead(self.attribute, found)
        if found.code == "proxy":
            kind, names = findings.proxy(found)
            return say(f"lead.proxy.{kind}", **names)
        if found.code == "shadow_model":
            target = findings.target(self.audit, found.figures["target"])
            return say("lead.shadow", target=target, column=m.Column(found.attribute))
        if found.code == "subgroup":
            return findings.subgroup_of(self.audit, found)
        if found.figures["kind"] == "explained":
            return say("lead.mix", column=m.Column(str(found.figures["column"])))
        return say("lead.level", **findings.level(found))

    def _named(self, groups: Sequence[str]) -> Argument:
        return m.listed((m.Who(self.attribute.name, group) for group in groups), 3)

    def _gap(self, gap: float) -> Argument:
        return m.Fixed(100 * gap, 0, (0, 100 * self.audit.settings.max_gap))
