"""The first page of a comparison: which model to use, why, and where the audits are not alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from fairreport.render import numbers
from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.comparison import gaps
from fairreport.render.narrative.estimates import between, regression_of
from fairreport.render.narrative.front import advice
from fairreport.render.narrative.front.story import how_sure
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.results.audit import Action, Audit
from fairreport.results.comparison import Change, ComparedModel, Difference, ModelComparison, WidestGap
from fairreport.settings import Criterion

_MOST_TOLD = 3
_UNLIKE = ("not_comparable", "unlike_attributes", "unlike_controls", "unlike_parts")
_PICKS_ROWS = ("where", "id", "repeats", "order")
_READS_VALUES = ("outcome", "outcome_positive", "outcome_negative", "recode", "bins", "missing", "exposure", "weight")


def pair(comparison: ModelComparison, kind: type[m.Label]) -> dict[str, Argument]:
    """The two groups in focus, as the arguments `first` and `second`."""
    return m.sides(comparison.focus.attribute, comparison.focus.group, comparison.focus.reference, kind)


def named(models: Sequence[str], most: int = 4) -> dict[str, Argument]:
    """The arguments `models` and `n`. As a run of their own, the names keep their case at the start of a sentence."""
    return {"models": m.Styled(m.listed(map(m.Verbatim, models), most), "model"), "n": m.Count(len(models))}


def overall(comparison: ModelComparison, clause: Message) -> Message:
    """Marks a claim about two groups as a whole, where an audit also compared like with like."""
    like_for_like = any(model.audit.settings.within or model.audit.settings.controls for model in comparison.models)
    return say("compare.overall", clause=clause) if like_for_like else clause


def _deciding(model: ComparedModel) -> Argument:
    """The attributes that give a model its verdict. An intersection is named only if no single one does."""
    names = [name for name, verdict in model.verdicts.items() if verdict == model.verdict] or [*model.verdicts]
    return m.columns([name for name in names if name in model.audit.settings.groups] or names)


def performance(comparison: ModelComparison, value: float | None) -> Argument:
    return m.Percent(value) if comparison.measure == "accuracy" else m.Money(value)


def _worse_off(gap: gaps.Followed) -> str | None:
    return gap.judgement.worse_off if isinstance(gap, WidestGap) else gap.worse_off


@dataclass(frozen=True)
class ComparisonStory:
    """`audit` is the baseline's, with the limit that every model is held to.

    headline_of: gives the headline of a model's own report, in that audit's own words.
    """

    comparison: ModelComparison
    audit: Audit
    headline_of: Callable[[Audit], str]

    @property
    def baseline(self) -> ComparedModel:
        return self.comparison.model(self.comparison.baseline)

    @property
    def chosen(self) -> ComparedModel:
        """The model that the page dwells on: the recommendation's, or else the baseline."""
        return self.comparison.model(self.comparison.recommendation.model or self.comparison.baseline)

    @property
    def is_about_prices(self) -> bool:
        return self.comparison.kind == "amounts" and self.comparison.positive_is == "harm"

    @property
    def is_known_alike(self) -> bool:
        """Whether more than their counts shows that the audits cover the same people: the rows, or one file."""
        comparison = self.comparison
        is_one_table = bool(comparison.provenance.data_sha256) and not self._differs(*_PICKS_ROWS)
        return comparison.relation == "rivals" and (comparison.paired or is_one_table)

    @property
    def coverage(self) -> str:
        """How far the audits are known to cover the same people."""
        if self._differs("people"):
            return "nearly" if self.comparison.relation == "rivals" else "different"
        return "same" if self.is_known_alike else "as_many"

    @property
    def unlike_readings(self) -> list[str]:
        """The settings that can by themselves explain why audits of as many people have other groups or outcomes."""
        return [] if self._differs("people", "period", *_PICKS_ROWS) else self._differs(*_READS_VALUES)

    def _differs(self, *names: str) -> list[str]:
        return [one.name for one in self.comparison.differences if one.name in names]

    def _incomparable(self) -> Message:
        """The headline for audits that are not of the same people, groups and outcomes."""
        names = self.unlike_readings
        settings = m.listed((m.Styled(m.Verbatim(name), "code") for name in names), 4)
        code = ".settings" if names else ".mix" if self._differs("mix") and not self._differs("where") else ""
        return say(f"compare.headline.not_comparable{code}", settings=settings)

    @property
    def misleads_by_pair(self) -> bool:
        """Whether the two groups in focus would hide that some model is outside the limit."""
        criterion = self.comparison.focus.criterion
        return any(
            model.verdict == "outside" != model.gaps[criterion].verdict and model.widest
            for model in self.comparison.models
        )

    def headline(self) -> Message:
        models, chosen = self.comparison.models, self.chosen
        code: str = self.comparison.recommendation.ground
        if code == "not_comparable":
            return self._incomparable()
        if code == "only_one":
            code += ".main_measure" * bool(chosen.others_outside)
            code += ".permitted" * (sum(model.verdict == "within" for model in models) > 1)
        elif code == "unsettled":
            code += f".{self._next_step()}"
        elif code == "nearest" and any(model.verdict == "not_assessable" and not model.barred for model in models):
            code += ".not_assessed"
        elif code == "nearest" and all(model.verdict == "outside" for model in models):
            code += ".both" if len(models) == 2 else ".all"
        model, verdict = m.Verbatim(chosen.name), terms.verdict(chosen.verdict)
        return say(f"compare.headline.{code}", total=m.Count(len(models)), model=model, verdict=verdict)

    def story(self) -> Iterator[Message | None]:
        comparison, chosen, reversal = self.comparison, self.chosen, self._reversal()
        focus = comparison.focus
        beside = comparison.models if len(comparison.models) == 2 else () if reversal else [self.baseline]
        shown = [chosen, *(model for model in beside if model is not chosen)]
        rest = [model for model in comparison.models if model not in shown]
        # The designs are many, and were made to differ. Of rivals, the reader needs to hear what each does wrong.
        harms = [(model, gap) for model in shown for gap in self._harms(model, figures_told=True)]
        for model in () if comparison.designs else rest:
            # The chart shows the two groups in focus, so an old gap between them needs no sentence.
            news = (one for one in self._harms(model) if isinstance(one, Change) or not gaps.is_pair(one, focus))
            harms += [(model, gap) for gap in islice(news, 1)]
        harms = harms[:_MOST_TOLD]
        yield reversal
        for model in (*shown, *rest):
            own = [gap for one, gap in harms if one is model]
            yield self._figures(model) if model in shown else None
            leaves = (one for one in model.changes if one.leaves_limit and one.measure == focus.criterion)
            if model in shown and (left := next((one for one in leaves if gaps.is_pair(one, focus)), None)):
                yield self._is_outside(left)
            yield from self._how_sure(model) if model is chosen else ()
            yield self._unseen(model) if model is chosen and not own else None
            yield from (sentence for gap in own for sentence in self._harm(model, gap))
        if any(model.audit.attribute(comparison.focus.attribute).estimated for model in comparison.models):
            yield say("estimated.compared", column=m.Column(comparison.focus.attribute))
        told = {comparison.focus.attribute, *(gap.attribute for one, gap in harms if one is chosen)}
        others = [name for name in self.audit.settings.groups if name not in told]
        if failing := [name for name, verdict in chosen.verdicts.items() if verdict == "outside" and name in others]:
            yield say("compare.outside_by", model=m.Verbatim(chosen.name), columns=m.columns(failing))
        losers = [one for one in comparison.models if one.every_group == "loses" and one.name != comparison.recommends]
        yield from map(self._all_lose, sorted(losers, key=lambda one: one is not chosen)[:1])
        for model in (model for model in comparison.models if model.audit.failed_checks):
            check = say(f"check.{model.audit.failed_checks[0].code}")
            yield say("compare.fails_check", check=check, **named([model.name]))
        told_of = [chosen, *(model for model, _ in harms)]
        untold = [model for model in comparison.models if model not in told_of and model.verdict != "within"]
        yield from map(self._unseen, untold[:2])

    def _harms(self, model: ComparedModel, figures_told: bool = False) -> list[gaps.Followed]:
        """The gaps that the model puts outside the limit, and then its widest that are. One for each group."""
        focus, decisive = self.comparison.focus, {one.criterion for one in model.widest}
        found: list[gaps.Followed] = [one for one in model.changes if one.leaves_limit and one.measure in decisive]
        found += [one for one in model.widest if one.judgement.verdict == "outside"]
        in_focus = model.gaps[focus.criterion]
        behind = {(focus.attribute, in_focus.worse_off)} if figures_told and in_focus.verdict == "outside" else set()
        kept: list[gaps.Followed] = []
        for gap in sorted(found, key=lambda gap: gap.attribute not in model.audit.settings.groups):
            # An intersection says nothing new where a single attribute is outside.
            is_new = gap.attribute in model.audit.settings.groups or not behind
            if is_new and (gap.attribute, _worse_off(gap)) not in behind:
                kept.append(gap)
                behind.add((str(gap.attribute), _worse_off(gap)))
        return kept

    def _harm(self, model: ComparedModel, gap: gaps.Followed) -> Iterator[Message]:
        name, clause = m.Verbatim(model.name), gaps.contrast(model.audit, gap, _worse_off(gap))
        if clause is None:
            yield say("compare.outside_by", model=name, columns=m.Column(str(gap.attribute)))
            return
        yield say("compare.under", model=name, clause=clause)
        yield self._is_outside(gap)

    def _is_outside(self, gap: gaps.Followed) -> Message:
        before = gap.verdict_before if isinstance(gap, Change) else None
        return say(f"compare.is_outside{f'.{before}' if before else ''}", baseline=m.Verbatim(self.baseline.name))

    def _all_lose(self, model: ComparedModel) -> Message:
        now, was = model.mean or 0, self.baseline.mean or 0
        both = terms.in_every(one=now, other=was) if self.comparison.kind == "decisions" else terms.amounts(now, was)
        code = f"compare.all_lose.{self.comparison.kind}"
        return say(code, model=m.Verbatim(model.name), baseline=m.Verbatim(self.baseline.name), **both)

    def recommendation(self) -> d.Paragraph:
        choice, reasons = self.comparison.recommendation, [*self._reasons()]
        if choice.passed_over:
            attributes = m.columns(self.audit.settings.groups)
            reasons.append(say("compare.passed_over", columns=attributes, **named(choice.passed_over)))
        return d.Paragraph(tuple(filter(None, reasons)), say("recommendation", action=self._action()))

    def differences(self) -> list[Message]:
        return [self._difference(one) for one in self.comparison.differences]

    def summary(self) -> list[d.Box]:
        """For the terminal."""
        lines = d.items(map(self._line, self.comparison.models))
        return [
            d.box("", [d.paragraph(self.headline()), d.paragraph(*self.story())]),
            d.box("", [self.recommendation(), lines, *map(d.paragraph, self.differences())]),
        ]

    def _line(self, model: ComparedModel) -> Message:
        comparison, gap = self.comparison, model.gaps[self.comparison.focus.criterion]
        figures = [say("ratio", ratio=between((gap.ratio.value, regression_of(gap).value), m.Ratio, 2))]
        size = abs(gap.difference.value or 0)
        if size and comparison.kind == "decisions":
            figures.append(say("compare.line.points", gap=m.Points(size, signed=False)))
        elif size and comparison.focus.criterion == "demographic_parity":
            figures.append(say("compare.line.gap", gap=m.Money(size)))
        figures.append(terms.verdict(gap.verdict))
        if comparison.measure:
            value = performance(comparison, model.performance.value)
            figures.append(say(f"compare.line.{comparison.measure}", value=value))
        line = say("compare.line", figures=m.listed(figures, joined_by="comma"), **named([model.name]))
        if model.verdict == gap.verdict:
            return line
        return say("compare.line.all", line=line, verdict=terms.verdict(model.verdict), columns=_deciding(model))

    def _next_step(self) -> Action:
        audit = self.chosen.audit
        if audit.failed_checks:
            return "check_data"
        return "review" if audit.recommendation.action == "review" else "collect_more_data"

    def _action(self) -> Message:
        ground, chosen, own = self.comparison.recommendation.ground, self.chosen, self.chosen.audit.recommendation
        if self.comparison.recommends:
            has_other_gap = chosen.others_outside or own.finding is not None
            return say("compare.use.if_accepted" if has_other_gap else "compare.use", model=m.Verbatim(chosen.name))
        if ground == "latest":
            return say("compare.keep_monitoring") if own.action == "keep" else advice.action(chosen.audit, own.action)
        if ground == "unsettled":
            return advice.action(chosen.audit, self._next_step())
        if ground == "not_comparable":
            return say("compare.same_parts" if self.unlike_readings else "compare.same_data")
        if ground in _UNLIKE:
            return say(f"compare.same_{ground.removeprefix('unlike_')}")
        return say("action.revise_model" if ground == "nearest" else "action.review")

    def _reasons(self) -> Iterator[Message | None]:
        comparison, choice, chosen = self.comparison, self.comparison.recommendation, self.chosen
        if self.unlike_readings and choice.ground == "not_comparable":
            yield say("compare.because.unlike_readings")
        elif choice.ground in ("latest", *_UNLIKE):
            yield say(f"compare.because.{choice.ground}", model=m.Verbatim(chosen.name))
        elif choice.ground in ("nearest", "unsettled"):
            yield say("compare.because.nearest", model=m.Verbatim(chosen.name))
        elif choice.model:
            yield self._all_lose(chosen) if chosen.every_group == "loses" else None
            yield from (self._cost(), self._accuracy())
            if comparison.unknown_outcomes:
                yield say("compare.unknown_outcomes", share=m.Percent(comparison.unknown_outcomes, 0))
            if not self.is_known_alike:
                yield say("compare.taken_as_same")
            if not comparison.paired and choice.ground == "most_accurate":
                yield say("compare.unpaired")
            elif choice.as_good:
                yield say("compare.as_good", chosen=m.Verbatim(chosen.name), **named(choice.as_good))
            for place, criterion in enumerate(chosen.others_outside[:2]):
                code = "compare.leaves_gap" if criterion in self.baseline.others_outside else "compare.opens_gap"
                yield say(code, subject=terms.subject(self.audit, criterion))
                if place == 0 and criterion in chosen.gaps and chosen.gaps[criterion].verdict == "outside":
                    yield self._figures(chosen, criterion)

    def _cost(self) -> Message | None:
        choice, measure = self.comparison.recommendation, self.comparison.measure
        if choice.most_accurate is None:
            return None
        if not choice.cost or choice.most_accurate == choice.model:
            return say("compare.cost.none")
        cost = m.Fixed(100 * choice.cost, 1, (0,)) if measure == "accuracy" else m.Percent(choice.cost, 2)
        return say(f"compare.cost.{measure}", cost=cost, model=m.Verbatim(choice.most_accurate))

    def _accuracy(self) -> Message | None:
        """How sure the change in accuracy is, where two models were tested person by person."""
        others = [model for model in self.comparison.models if model is not self.baseline]
        model = others[0] if len(others) == 1 else self.chosen
        change = next((one for one in model.changes if one.difference and one.direction != "same"), None)
        if not change or not change.difference or change.difference.low is None or change.difference.high is None:
            return None
        kind = m.Points if change.measure == "accuracy" else partial(m.MoneyGap, signed=True)
        ends = {"low": kind(change.difference.low), "high": kind(change.difference.high)}
        names = {"model": m.Verbatim(model.name), "baseline": m.Verbatim(self.baseline.name)}
        return say(f"compare.range.{change.measure}", **ends, **names)

    def _figures(self, model: ComparedModel, criterion: Criterion | None = None) -> Message | None:
        comparison, criterion = self.comparison, criterion or self.comparison.focus.criterion
        gap, groups = model.gaps[criterion], pair(comparison, m.Who)
        (first, second), one, other = groups.values(), gap.value.value, gap.reference_value.value
        if one is None or other is None:
            return None
        if one == other:
            code = "compare.no_gap.in" if len(comparison.criteria) > 1 else "compare.no_gap"
            clause = overall(comparison, say(code, subject=terms.subject(self.audit, criterion), **groups))
        elif gap.worse_off == comparison.focus.reference:
            clause = terms.contrast(self.audit, criterion, second, first, other, one)
        else:
            clause = terms.contrast(self.audit, criterion, first, second, one, other)
        code = "compare.under" + ".chance" * (not gap.real and abs(one - other) > 0.01 * abs(other))
        return say(code, model=m.Verbatim(model.name), clause=clause)

    def _how_sure(self, model: ComparedModel) -> Iterator[Message]:
        """The range of the gap whose figures were just told. An estimated gap has two, which the body gives."""
        criterion = self.comparison.focus.criterion
        gap = model.gaps[criterion]
        one, other = gap.value.value, gap.reference_value.value
        if one is not None and other is not None and not gap.regression:
            base = numbers.denominator(one, other) if self.comparison.kind == "decisions" else 100
            yield from how_sure(self.audit, criterion, gap.difference, gap.real, base)

    def _unseen(self, model: ComparedModel) -> Message | None:
        """What a model's own audit found, if the two groups' overall figures do not show it."""
        looks_clear = model.gaps[self.comparison.focus.criterion].verdict == "within"
        told_later = model.verdict == "within" and model.others_outside
        if model.audit.recommendation.finding is None or not looks_clear or told_later:
            return None
        headline = m.Verbatim(self.headline_of(model.audit))
        return say("compare.no_all_clear", model=m.Verbatim(model.name), headline=headline)

    def _reversal(self) -> Message | None:
        study = self.comparison.designs
        if study is None or not study.reversals:
            return None
        one = study.reversals[0]
        pays = self.is_about_prices and one.criterion == "demographic_parity"
        used, unused = m.Who(one.attribute, one.worse_off_with), m.Who(one.attribute, one.worse_off_without)
        return say("compare.reversal" + ".pays" * pays, column=m.Column(one.attribute), used=used, unused=unused)

    def _difference(self, one: Difference) -> Message:
        def value(name: str, text: str | None) -> Argument:
            audit = self.comparison.model(name).audit
            if text is None:
                return say("compare.not_set")
            own: dict[str, Argument] = {"people": m.Count(audit.rows.used), "period": terms.period(audit.presentation)}
            return own.get(one.name, m.Verbatim(text)) if one.about == "data" else m.Verbatim(text)

        values = (say("compare.value", value=value(*each), model=m.Verbatim(each[0])) for each in one.values.items())
        code = f"compare.differ.{one.name if one.about == 'data' else 'setting'}"
        return say(code, name=m.Verbatim(one.name), values=m.listed(values, 6))
