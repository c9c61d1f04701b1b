"""The first page of a search: what was found, what it changes and costs, and who gains and loses."""

from collections.abc import Iterator
from dataclasses import dataclass

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.estimates import EstimatedGap, hull
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.results.audit import Audit
from fairreport.results.comparison import ComparedModel, ModelComparison
from fairreport.results.comparison.search import ALL_INPUTS, CURRENT, Finalist, Search, Trial
from fairreport.results.tables import Verdict

_FAR_MORE, _MOST_TOLD = 0.01, 3


def name_of(model: str) -> Message:
    """A model's name as it stands in a table."""
    if model in (CURRENT, ALL_INPUTS):
        return say("search.model.current" if model == CURRENT else "search.model.refit")
    return say("search.model.candidate", number=m.Verbatim(model.rpartition(" ")[2]))


def subject_of(model: str) -> Message:
    """The same, as it stands in a sentence."""
    if model in (CURRENT, ALL_INPUTS):
        return say("search.the.current" if model == CURRENT else "search.the.refit")
    return name_of(model)


def about(people: int | None, audit: Audit) -> Message:
    if people is None:
        return say("search.few", n=m.Count(audit.settings.min_group))
    return say("search.about", n=m.Count(people))


def _quoted(inputs: list[str]) -> Argument:
    return m.listed((m.quoted(m.Column(name)) for name in inputs), 4)


@dataclass(frozen=True)
class SearchStory:
    """`audit` is the current model's."""

    comparison: ModelComparison
    search: Search
    audit: Audit

    @property
    def featured(self) -> Finalist | None:
        """The one that met every condition, or else the last that was tested for a recommendation."""
        finalists = self.search.finalists
        if self.search.result == "unsettled":
            return next(one for one in reversed(finalists) if not one.unmet)
        return next((one for role in ("safer", "best") for one in finalists if one.role == role), None)

    @property
    def costlier(self) -> Finalist | None:
        return next((one for one in self.search.finalists if one.role == "costlier"), None)

    @property
    def is_within(self) -> bool:
        """Whether the gap to be narrowed is within the limit already, among everyone."""
        return "within" in (self.search.verdict, self.search.gap_verdict)

    @property
    def is_out_of_reach(self) -> bool:
        """Whether none was found, and even the refit on all inputs loses far more than is allowed."""
        loss, allowed = self.search.finalists[0].loss, self.search.settings.max_loss
        is_far = (loss.value or 0) > allowed + _FAR_MORE and (loss.low or 0) > allowed
        return is_far and self.search.result == "none_found"

    @property
    def is_estimated(self) -> bool:
        """Whether the two groups are known only as probabilities."""
        return self.comparison.focus.attribute in self.audit.settings.probabilities

    def pair(self, kind: type[m.Label] = m.Who) -> dict[str, Argument]:
        focus = self.comparison.focus
        return m.sides(focus.attribute, focus.group, focus.reference, kind)

    def dropped(self, model: ComparedModel | Trial) -> list[str]:
        return [name for name in self.search.inputs if name not in (model.inputs or self.search.inputs)]

    def loss(self, value: float | None, signed: bool = False) -> Argument:
        """In points, or for amounts in per cent. It never prints as the allowance unless it is."""
        edges = (0, 100 * self.search.settings.max_loss)
        return m.Fixed(None if value is None else 100 * value, 1, edges, signed)

    def headline(self) -> Message:
        search, featured = self.search, self.featured
        code: str = search.result
        model = self._which(featured or search.finalists[0])
        if self.is_within and (search.verdict == "within" or code != "no_gap"):
            today = say("search.within.model" if search.verdict == "within" else "search.within.gap")
            return say(f"search.headline.within.{code}", today=today, model=model, **self.pair())
        if featured and code == "found":
            verdict = self._verdict(featured)
            code = "estimated" if self.is_estimated else code
            code += f".{verdict if verdict in ('within', 'outside') else 'unsure'}"
        elif featured and code == "unsettled":
            code += f".{self._doubt(featured)}"
        return say(f"search.headline.{code}", model=model, **self.pair())

    def story(self) -> Iterator[Message | None]:
        search, featured = self.search, self.featured
        for code in search.failed_checks[:2]:
            yield say("search.failed_check", check=say(f"check.{code}"))
        yield self._figures(CURRENT)
        if search.result == "no_gap":
            yield say("search.could_be_chance")
        elif featured is None:
            yield say("search.none_within", allowed=self.allowance())
            cheap = (one for one in search.trials if (one.loss or 0) <= search.settings.max_loss)
            if harmed := list(dict.fromkeys(one.harms for one in cheap if one.harms)):
                yield say("search.barred_for_harm", columns=m.columns(harmed))
        else:
            yield self._figures(featured.model)
            if self.is_estimated and (gap := self._estimated(featured.model)).gaps:
                yield from gap.verdicts()
            yield self._sureness(featured)
        if search.result == "no_gap" or self.is_within:
            yield say("search.no_gap", verdict=terms.verdict(search.verdict), n=m.People(search.rows.used))

    def recommendation(self) -> d.Paragraph:
        search, featured = self.search, self.featured
        action, reasons = say("search.action.no_gap"), list[Message | None]()
        if search.result == "found" and featured:
            action = say(
                "search.action.consider" if self.is_within else "search.action.adopt", model=subject_of(featured.model)
            )
            reasons = [self._as_measured(say("search.meets")), *self._untested(featured), *self._leaves(featured)]
        elif search.result == "unsettled" and featured:
            action = say("search.action.confirm", model=subject_of(featured.model))
            doubt = say(f"search.doubt.{self._doubt(featured)}", allowed=self.allowance())
            reasons = [doubt, *self._untested(featured), *self._leaves(featured)]
        elif search.result == "none_found":
            reasons = [*(self._refusal(featured) if featured else ()), say("search.not_proof")]
            if self.is_out_of_reach:
                loss = self.loss(search.finalists[0].loss.value)
                lost = say(f"search.refit_loses.{search.measure}", loss=loss, allowed=self.allowance())
                reasons = [lost, say("search.maybe_trained"), say("search.do_not_rely"), *reasons[:-1]]
            if not self.is_within:
                action = say("search.action.again" if self.is_out_of_reach else "search.action.none_found")
        elif search.verdict != "within":
            reasons = [say("search.no_all_clear")]
        if search.result == "none_found" and any(one.barred == "unmeasured" for one in search.trials):
            reasons.insert(0, say("search.barred_unmeasured"))
        if search.failed_checks:
            action = say("action.check_data")
        return d.Paragraph(tuple(filter(None, reasons)), say("recommendation", action=action))

    def account(self) -> Iterator[d.Paragraph | None]:
        """What the recommended model would mean."""
        if self.search.result in ("found", "unsettled") and (chosen := self.featured):
            told = [*self._change(chosen), *self._refit(chosen)]
            yield d.paragraph(*told, lead=say("search.lead.change"))
            yield d.paragraph(*self._cost(chosen), lead=say("search.lead.cost"))
            yield d.paragraph(*self._moves(chosen), *self._losers(chosen), lead=say("search.lead.moves"))

    def estimated(self) -> d.Paragraph | None:
        """That some groups are estimated, and what that can hide."""
        if not (names := self.audit.settings.probabilities):
            return None
        code = "found" if self.search.result in ("found", "unsettled") else "none"
        why = say("estimated.why", columns=m.columns(names), n=m.Count(len(names)))
        doubt = say(f"search.estimated.{code if self.is_estimated else 'others'}")
        return d.paragraph(why, doubt, lead=say("estimated.why.aside"))

    def cautions(self) -> Iterator[d.Paragraph | None]:
        search = self.search
        if (costlier := self.costlier) and costlier is not self.featured:
            verdict = terms.verdict(self._verdict(costlier))
            figures = self._figures(costlier.model), say("search.costlier.verdict", verdict=verdict)
            told = [*self._change(costlier, why=False), *figures, self._loss(costlier), *self._harms(costlier)]
            code = "search.costlier" if "loss" in costlier.unmet else "search.costlier.unsettled"
            doubt = None if "loss" in costlier.unmet else say("search.doubt.cost", allowed=self.allowance())
            yield d.paragraph(*told, doubt, lead=say(code))
        unknown = say("search.unknown", share=m.Percent(search.unknown_outcomes, 0))
        yield d.paragraph(
            say("search.fresh", n=m.People(search.parts[2])),
            unknown if search.unknown_outcomes >= 0.05 else None,
            say("search.pooled", column=m.Column(search.period)) if search.period else None,
            say("search.outcomes_trusted"),
            lead=say("search.limits"),
        )

    def allowance(self) -> Message:
        return say(f"search.allowance.{self.search.measure}", n=m.Exact(round(100 * self.search.settings.max_loss, 9)))

    def volume(self, finalist: Finalist) -> Message:
        today, then = (self.comparison.model(name).mean or 0 for name in (CURRENT, finalist.model))
        if self.audit.kind == "decisions" and abs(today - then) >= 0.0005:
            return say("search.volume.near", today=m.Percent(today), then=m.Percent(then))
        return say(f"search.volume.{self.audit.kind}")

    def summary(self) -> list[d.Box]:
        """For the terminal."""
        return [
            d.box("", [d.paragraph(self.headline()), d.paragraph(*self.story())]),
            d.box("", [self.recommendation(), *self.account(), self.estimated(), *self.cautions()]),
        ]

    def _which(self, finalist: Finalist) -> Message:
        dropped = self.dropped(self.comparison.model(finalist.model))
        if len(dropped) > 2:
            return say("search.which.fewer", n=m.Count(len(dropped)), total=m.Count(len(self.search.inputs)))
        return say("search.which.without", columns=_quoted(dropped)) if dropped else say("search.which.refit")

    def _doubt(self, finalist: Finalist) -> str:
        """Why a model that passed the final test was not the search's choice."""
        loss = next(one.loss for one in self.search.trials if one.model == finalist.model)
        return "cost" if finalist.role == "costlier" or (loss or 0) > self.search.settings.max_loss else "choice"

    def _verdict(self, finalist: Finalist) -> Verdict:
        return self.comparison.model(finalist.model).gaps[self.comparison.focus.criterion].verdict

    def _estimated(self, model: str) -> EstimatedGap:
        """It starts with the group that is behind today."""
        focus, audit = self.comparison.focus, self.comparison.model(model).audit
        behind = self.comparison.model(CURRENT).gaps[focus.criterion].worse_off
        first, second = sorted((focus.group, focus.reference), key=lambda name: name != behind)
        return EstimatedGap(audit, audit.attribute(focus.attribute), first, second, focus.criterion)

    def _figures(self, model: str) -> Message | None:
        criterion = self.comparison.focus.criterion
        gap, (first, second) = self.comparison.model(model).gaps[criterion], self.pair().values()
        one, other = gap.value.value, gap.reference_value.value
        if one is None or other is None:
            return None
        if self.comparison.model(CURRENT).gaps[criterion].worse_off == self.comparison.focus.reference:
            first, second, one, other = second, first, other, one
        ranged = self._estimated(model) if self.is_estimated else None
        if model == CURRENT:
            clause = ranged.contrast() if ranged else terms.contrast(self.audit, criterion, first, second, one, other)
            return say("search.today" if gap.real else "search.today.chance", clause=clause)
        sides = {"one": terms.figure(self.audit, criterion, one, other), "first": first}
        sides |= {"other": terms.figure(self.audit, criterion, other, one), "second": second}
        sides |= {"one": ranged.told(0), "other": ranged.told(1)} if ranged else {}
        return say("search.then", model=subject_of(model), **sides)

    def _sureness(self, finalist: Finalist) -> Message | None:
        either = hull((finalist.widening, finalist.regression_widening, finalist.mixed_widening))
        low, high = either.low, either.high
        if {"narrower", "mixed"} & set(finalist.unmet) or low is None or high is None:
            return None
        if self.audit.kind == "amounts" and self.comparison.focus.criterion == "demographic_parity":
            return say("search.sure.amounts", low=m.MoneyGap(-high), high=m.MoneyGap(-low))
        least, most = (m.Fixed(-100 * end, int(-high < 0.01), (0,)) for end in (high, low))
        return say("search.sure", low=least, high=most)

    def _change(self, finalist: Finalist, why: bool = True) -> Iterator[Message]:
        model, telling = self.comparison.model(finalist.model), self.search.telling
        if not (dropped := sorted(self.dropped(model), key=lambda name: -telling[name])):
            yield say("search.change.refit", model=subject_of(model.name))
            return
        yield say("search.change", model=subject_of(model.name), columns=_quoted(dropped))
        if why and telling[dropped[0]] >= 0.6:
            share = m.OutOf(telling[dropped[0]])
            yield say("search.proxy", column=_quoted(dropped[:1]), n=share, **self.pair())

    def _cost(self, finalist: Finalist) -> Iterator[Message]:
        yield self._loss(finalist)
        yield from self._untested(finalist)
        before, after = (self.comparison.model(name).performance.value for name in (CURRENT, finalist.model))
        if self.audit.kind == "decisions" and not self.search.unknown_outcomes and before and after:
            yield say("effect.accuracy", before=m.Percent(before), after=m.Percent(after))
        yield self.volume(finalist)

    def _loss(self, finalist: Finalist) -> Message:
        loss = finalist.loss
        if (loss.value or 0) <= 0:
            return self._as_measured(say("search.loss.gain" if (loss.high or 0) < 0 else "search.loss.none"))
        lost = {"loss": self.loss(loss.value), "allowed": self.allowance()}
        return self._as_measured(say(f"search.loss.{self.search.measure}", **lost))

    def _as_measured(self, claim: Message) -> Message:
        """Where some outcomes are unknown, a sentence about the cost says among whom it was measured."""
        if not self.search.unknown_outcomes:
            return claim
        among = say("search.among.favoured" if self.search.favoured_only else "search.among.known")
        return say(f"{claim.code}.among", among=among, **claim.arguments)

    def _untested(self, finalist: Finalist) -> Iterator[Message]:
        if finalist.untested is not None and self.search.unknown_outcomes:
            count = m.Count(finalist.untested or self.audit.settings.min_group)
            yield say("search.untested" if finalist.untested else "search.untested.few", count=count)

    def _refit(self, chosen: Finalist) -> Iterator[Message]:
        """That a mere refit passed too, and why it is not the one put forward."""
        refit = self.search.finalists[0]
        if refit is not chosen and not refit.unmet and self._verdict(refit) == "within":
            yield say("search.refit_too" if self._verdict(chosen) == "within" else "search.refit_alone")
            yield say("search.refit_not_chosen")

    def _moves(self, finalist: Finalist) -> Iterator[Message]:
        """For the two groups, starting with the one that is behind; for two cells, the groups that they are made of."""
        focus, shifts = self.comparison.focus, self.comparison.model(finalist.model).shifts
        table, behind = self.audit.attribute(focus.attribute), self.comparison.model(CURRENT).gaps[focus.criterion]
        pair = sorted((focus.group, focus.reference), key=lambda name: name != behind.worse_off)
        sides = (side for name in pair for side in zip(table.columns, table.group(name).values, strict=True))
        for attribute, group in dict.fromkeys(sides):
            one = next(one for one in shifts[attribute] if one.group == group)
            people = {"gain": about(one.gain, self.audit), "lose": about(one.lose, self.audit)}
            yield say(
                "search.moves.estimated" if self.is_estimated else "search.moves",
                total=m.Count(one.n),
                who=m.Who(attribute, group),
                **people,
            )

    def _losers(self, finalist: Finalist) -> Iterator[Message]:
        """Every other group that loses much; the first few with their figures, if the final test shows the loss."""
        focus, shifts = self.comparison.focus, self.comparison.model(finalist.model).shifts
        pair = {(focus.attribute, focus.group), (focus.attribute, focus.reference)}
        losers = {(one.attribute, one.group): one for one in finalist.losers if (one.attribute, one.group) not in pair}
        sign = 1 if self.audit.settings.harm else -1
        shown = [
            (name, one)
            for name, own in shifts.items()
            for one in own
            if (name, one.group) in losers and sign * ((one.after or 0) - (one.before or 0)) > 0
        ]
        told = sorted(shown, key=lambda each: -abs(each[1].change or 0))[:_MOST_TOLD]
        for name, one in told:
            today, then = (terms.measure(self.audit, "demographic_parity", value) for value in (one.before, one.after))
            yield say(f"search.loses.{self.audit.kind}", who=m.Who(name, one.group), today=today, then=then)
        if rest := [m.Who(*key) for key in losers if key not in [(name, one.group) for name, one in told]]:
            yield say("search.loses.others", who=m.listed(rest, 8))
        if few := [m.Who(*key) for key, one in losers.items() if one.too_few]:
            yield say("search.too_few_to_clear", who=m.listed(few, 8))

    def _leaves(self, finalist: Finalist) -> Iterator[Message]:
        model, today = self.comparison.model(finalist.model), self.comparison.model(CURRENT)
        others = [name for name in model.verdicts if name != self.comparison.focus.attribute]
        if outside := [name for name in others if model.verdicts[name] == "outside"]:
            yield say("effect.stays", columns=m.listed(map(m.Column, outside), 3))
        elif model.verdict != "within" and self._verdict(finalist) == "within":
            yield say("search.unsettled", verdict=terms.verdict(model.verdict))
        for criterion in model.others_outside[:2]:
            code = "search.leaves_gap" if criterion in today.others_outside else "search.opens_gap"
            yield say(code, subject=terms.subject(self.audit, criterion))

    def _refusal(self, finalist: Finalist) -> Iterator[Message]:
        yield from self._change(finalist, why=False)
        for condition in finalist.unmet:
            if condition == "loss":
                yield self._loss(finalist)
            elif condition == "other_group":
                yield from self._harms(finalist)
            elif condition != "mixed" or "narrower" not in finalist.unmet:
                yield say(f"search.unmet.{condition}")

    def _harms(self, finalist: Finalist) -> Iterator[Message]:
        harms = [one for one in finalist.harms if one.attribute in self.audit.settings.groups] or finalist.harms
        overall = [one for one in harms if one.basis == "overall"]
        if groups := [m.Who(one.attribute, one.group) for one in overall if one.group]:
            yield say("search.harms", who=m.listed(groups, 3))
        if columns := [one.attribute for one in overall if not one.group]:
            yield say("effect.opens", columns=m.columns(columns))
        for one in [one for one in harms if one not in overall][:_MOST_TOLD]:
            column, controls = m.Column(one.column or ""), m.columns(self.audit.settings.controls)
            where = say(f"search.at.{one.basis}", column=column, level=m.Verbatim(one.level or ""), controls=controls)
            if one.group:
                yield say("search.harms.at", where=where, who=m.Who(one.attribute, one.group))
            else:
                yield say("search.harms.at.by", where=where, column=m.Column(one.attribute))
