"""Page one for groups that are known only as probabilities: each gap as the range between its two estimates."""

from collections.abc import Iterator
from dataclasses import replace

from fairreport.render import numbers
from fairreport.render.narrative import estimates, terms
from fairreport.render.narrative import messages as m
from fairreport.render.narrative.document import Paragraph, Picture
from fairreport.render.narrative.estimates import EstimatedGap, between
from fairreport.render.narrative.front.story import PairStory
from fairreport.render.narrative.messages import Message, say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.spotlight import PAIRWISE, Spotlight, widest_of
from fairreport.results.tables import Question


def story_of(outline: Outline, pair: Spotlight) -> PairStory:
    return (EstimatedStory if pair.attribute.estimated else PairStory)(outline, pair)


class EstimatedStory(PairStory):
    def on(self, asked: Question, rest: bool = False) -> EstimatedGap:
        return EstimatedGap(self.audit, self.pair.attribute, self.pair.first.name, self.pair.second.name, asked, rest)

    @property
    def gap(self) -> EstimatedGap:
        return self.on(self.pair.question, self.pair.rest)

    def headline(self) -> Message:
        gap, groups, asked = self.gap, self.groups, self.pair.question
        if len(gap.gaps) > 1 and gap.gaps[0] * gap.gaps[1] <= 0:
            return say("estimated.headline.either_way", **groups)
        if len(gap.gaps) < 2:
            return say("estimated.headline.weighted", claim=self.claim())
        way = "higher" if gap.gaps[0] > 0 else "lower"
        if self.audit.kind == "amounts" and asked == "demographic_parity":
            sizes = [abs(one) for one in gap.gaps]
            size = between(sizes, m.MoneyGap, numbers.decimals_of(max(sizes)))
            return say(f"estimated.headline.amount.{way}", gap=size, **groups)
        if self.audit.kind == "amounts":
            return say("estimated.headline.both", claim=say(f"claim.{asked}.{way}", **groups))
        first, event = terms.among(asked, groups["first"]), terms.event(asked, self.pair.rest)
        if gap.is_out_of_range or not min(gap.sides[1]):
            # The two agree on the direction, though only one gives a size.
            code = "claim.more" if way == "higher" else "claim.less"
            return say("estimated.headline.both", claim=say(code, first=first, event=event, second=groups["second"]))
        times = [one / other for one, other in zip(*gap.sides, strict=True)]
        digits = 1 if min(times) >= 1.3 else 2
        if way == "higher":
            told = between(times, lambda value: m.Fixed(value, digits, (1,)), digits)
        else:
            told = between(times, lambda value: m.Percent(value, 0), 2)
        return say(f"estimated.headline.{way}", first=first, event=event, times=told, second=groups["second"])

    def sentences(self) -> Iterator[Message]:
        gap, asked = self.gap, self.pair.question
        if self.audit.kind == "amounts":
            yield say("sentence", clause=gap.contrast())
        else:
            for side, who in enumerate(self.groups.values()):
                told = {"who": terms.among(asked, who), "range": gap.told(side, unit=False)}
                yield say("estimated.of_every", base=m.Count(gap.base), event=terms.event(asked, gap.rest), **told)
        yield from gap.verdicts()
        if self.outline.low_ratio is not None:
            fitted = estimates.regression_impact(self.audit, gap.attribute, gap.first, gap.second).value
            yield say("estimated.four_fifths." + ("both" if fitted is not None and fitted < 0.8 else "weighted"))
        yield from self._consequence()
        yield from self._with_both_ranges()._sureness()

    def pictures(self) -> tuple[Picture, ...]:
        """A crowd would show one estimate as if it were the figure."""
        return ()

    def _consequence(self) -> Iterator[Message]:
        pair, gaps, judgement = self.pair, self.gap.gaps, self.pair.judgement
        sampling = self.audit.sampling
        # Weights and repeated rows give no total of people.
        if self.audit.kind == "amounts" or (sampling and (sampling.weighted or sampling.people)):
            return
        is_sound = len(gaps) > 1 and gaps[0] * gaps[1] > 0 and not self.gap.is_out_of_range
        if not (is_sound and pair.finding and judgement) or pair.question == "predictive_parity":
            return
        people = [numbers.rough(one.shortfall or 0) for one in judgement.estimates]
        if min(people) > 1:
            wrongly = pair.question == "predictive_equality" and self.audit.settings.harm
            decision = say("decision.negative" if pair.rest else "decision.wrongly" if wrongly else "decision.positive")
            code = "estimated.fewer" if gaps[0] > 0 else "estimated.more"
            yield say(code, range=between(people, m.Count, 0), decision=decision, **self.groups)

    def _with_both_ranges(self) -> PairStory:
        """The plain story of a gap whose range, allowing for chance, holds those of both estimates."""
        judgement = self.pair.judgement
        assert judgement is not None
        gap = estimates.hull(one.difference for one in judgement.estimates)
        if self.audit.kind == "decisions":
            gap = gap.model_copy(update={"low": max(gap.low or 0, -1), "high": min(gap.high or 0, 1)})
        return PairStory(self.outline, replace(self.pair, judgement=judgement.model_copy(update={"difference": gap})))


def why_a_range(outline: Outline) -> Iterator[Paragraph]:
    """Why figures are ranges, and the range of any estimated attribute that page one would otherwise pass over."""
    audit = outline.audit
    if not audit.settings.probabilities:
        return
    columns = m.columns(audit.settings.probabilities)
    sentences = [
        say("estimated.why", columns=columns, n=m.Count(len(audit.settings.probabilities))),
        say("estimated.why.between"),
    ]
    told = {found.attribute for found in outline.also_found if found.code in PAIRWISE}
    told |= {outline.pair.attribute.name} if outline.pair else set()
    for attribute in (one for one in outline.singles if one.estimated and one.name not in told):
        if pair := widest_of(audit, attribute, outline.lead):
            gap = EstimatedStory(outline, pair).gap
            sentences.append(say("estimated.widest", column=m.Column(attribute.name), contrast=gap.contrast()))
            sentences += gap.verdicts()
    is_headline = outline.pair is not None and outline.pair.attribute.estimated
    yield Paragraph(tuple(sentences), say("estimated.why.lead" if is_headline else "estimated.why.aside"))
