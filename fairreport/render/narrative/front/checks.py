"""What each check saw and, if it failed, what that means and what to look at."""

from dataclasses import dataclass

from fairreport.render import numbers
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.document import Picture
from fairreport.render.narrative.messages import Argument, Message, say
from fairreport.results.audit import Audit
from fairreport.results.checks import Check
from fairreport.results.tables import QUESTIONS, Question


@dataclass(frozen=True)
class CheckStory:
    audit: Audit
    check: Check

    @property
    def name(self) -> Message:
        name = say(f"check.{self.check.code}")
        several = self.check.attribute and len(self.audit.settings.groups) > 1
        return say("check.by", check=name, column=self._column) if several else name

    @property
    def headline(self) -> Message:
        """For a check that failed."""
        cause, figures = self.check.cause, self.check.figures
        if cause == "all_alike":
            return say(f"failed.all_alike.{figures.get('decision', 'amounts')}")
        group = {"who": self._who("group")} if "group" in figures else {}
        return say(f"failed.{cause}", column=self._column, **group)

    @property
    def advice(self) -> Message:
        return say(f"look_at.{self.check.cause}", column=self._column)

    @property
    def seen(self) -> list[Message]:
        if self.check.status == "not_checked":
            return [say(f"not_checked.{self.check.cause}")]
        return getattr(self, f"_{self.check.code}")()

    @property
    def pictures(self) -> tuple[Picture, ...]:
        """The two shares that a failed check set side by side, if it did."""
        cause, attribute = self.check.cause, str(self.check.attribute)
        labels: list[Argument]
        if cause in ("decisions_reversed", "uninformative"):
            keys, labels, caption = (
                ("tpr", "fpr"),
                [say("those.yes"), say("those.no")],
                "picture.demographic_parity",
            )
        elif cause == "uneven" and not self._withheld:
            labels = [m.Label(attribute, str(self.check.figures[key])) for key in ("group", "against")]
            keys, caption = ("value", "against_value"), "picture.lost"
        elif self._unrecorded_differ and self.audit.kind == "decisions":
            labels = [say("picture.unrecorded", column=self._column), m.Capital(say("who.everyone_else"))]
            keys, caption = ("value", "against_value"), f"picture.{self._question}"
        else:
            return ()
        shares = [self._number(key) for key in keys]
        base = numbers.denominator(*shares)
        return tuple(
            Picture("crowd", share, label, m.OutOf(share, base), say(caption, base=m.Count(base)))
            for share, label in zip(shares, labels, strict=True)
        )

    def _direction(self) -> list[Message]:
        figures = self.check.figures
        if "correlation" in figures:
            return [say("seen.correlation", correlation=m.Fixed(self._number("correlation"), 2))]
        ranking = [say("seen.ranking", share=m.InEvery(self._number("auc"), 100))] if "auc" in figures else []
        return (
            ranking if self.check.cause == "scores_reversed" or "tpr" not in figures else [self._separation(), *ranking]
        )

    def _decides(self) -> list[Message]:
        if self.check.cause == "all_alike":
            return [say("seen.all_alike", n=m.People(self.audit.rows.used))]
        if self.check.cause == "one_outcome":
            return [say("seen.one_outcome")]
        if self.check.cause == "uninformative_scores":
            return [say("seen.ranking", share=m.InEvery(self._number("auc"), 100)), say("seen.uninformative_scores")]
        if "tpr" not in self.check.figures:
            return [say(f"seen.differ.{self.audit.kind}")]
        if not self.check.failed:
            return [say("seen.differ.decisions"), say("seen.informative")]
        return [self._separation(), say("seen.uninformative")]

    def _separation(self) -> Message:
        return say("seen.separation", **terms.in_every(tpr=self._number("tpr"), fpr=self._number("fpr")))

    def _groups_recorded(self) -> list[Message]:
        figures, missing = self.check.figures, self._number("unrecorded")
        if not missing:
            return [say("seen.all_recorded", column=self._column)]
        counted = say("seen.unrecorded", column=self._column, n=m.Count(missing), of=m.People(self._number("people")))
        if "share" in figures:
            counted = say("seen.unrecorded.weighted", counted=counted, share=m.Percent(self._number("share"), 0))
        if "value" not in figures:
            return [counted]
        who = say("who.unrecorded", column=self._column), say("who.everyone_else")
        contrast = terms.contrast(self.audit, self._question, *who, *self._values)
        return [counted, say("sentence", clause=contrast), say(f"seen.gap.{figures['verdict']}")]

    def _exclusions_even(self) -> list[Message]:
        if not self.check.failed:
            lost = self._number("lost")
            return [say("seen.lost_evenly", n=m.People(lost)) if lost else say("seen.none_lost")]
        sides = {"first": self._who("group"), "second": self._who("against")}
        if self._withheld:
            return [say("seen.lost.withheld", blank=blank_column(self.audit), **sides)]
        figures = terms.in_every(one=self._number("value"), other=self._number("against_value"))
        return [say("seen.lost", blank=blank_column(self.audit), **sides, **figures)]

    def _scores_overlap(self) -> list[Message]:
        if not self.check.failed:
            return [say("seen.scores_overlap")]
        return [say("seen.scores_apart", first=self._who("group"), second=self._who("against"))]

    def _controls_sound(self) -> list[Message]:
        names = next(one.adjustment.lopsided for one in self.audit.attributes if one.adjustment)
        return [say("seen.extreme_control", controls=m.columns(names)) if names else say("seen.controls_sound")]

    def _no_dominant_value(self) -> list[Message]:
        if not self.check.failed:
            return [say("seen.no_dominant_value")]
        attribute, who = self.audit.attribute(self.check.attribute), self._who("group")
        if self.check.cause == "hidden_by_extremes":
            contrast = terms.contrast(self.audit, "demographic_parity", who, self._who("against"), *self._values)
            seen = [say("seen.capped" + ".exposure" * bool(self.audit.settings.exposure), contrast=contrast)]
        elif "value" in self.check.figures:
            value, mean, without = (self._number(key) for key in ("value", "mean", "mean_without"))
            means = {"mean": m.Money(mean, without), "without": m.Money(without, mean)}
            seen = [say("seen.dominant", n=m.People(self._number("people")), value=m.Money(value), who=who, **means)]
        else:
            code = "seen.dominant.exposure" if self.check.cause == "dominant_exposure" else "seen.dominant.few"
            seen = [say(code, who=who)]
        named = who.group, self.check.figures.get("against")
        rows = sorted(attribute.rows, key=lambda row: (row.name != named[0], row.name not in named, -(row.n or 0)))
        medians = [
            say("seen.median", median=m.Money(row.amounts.median), who=m.Who(attribute.name, row.name))
            for row in rows[:3]
            if row.amounts and row.amounts.median is not None
        ]
        return [*seen, *([say("seen.medians", medians=m.listed(medians))] if medians else [])]

    @property
    def _column(self) -> m.Column:
        return m.Column(self.check.attribute or "")

    @property
    def _question(self) -> Question:
        return next(question for question in QUESTIONS if question == self.check.figures["criterion"])

    @property
    def _values(self) -> tuple[float, float]:
        return self._number("value"), self._number("against_value")

    @property
    def _withheld(self) -> bool:
        return None in (self.check.figures["value"], self.check.figures["against_value"])

    @property
    def _unrecorded_differ(self) -> bool:
        return self.check.code == "groups_recorded" and self.check.figures.get("verdict") == "outside"

    def _who(self, key: str) -> m.Who:
        return m.Who(str(self.check.attribute), str(self.check.figures[key]))

    def _number(self, key: str) -> float:
        return float(self.check.figures[key] or 0)


def blank_column(audit: Audit) -> Message:
    """What an excluded person lacks."""
    given = (kind for kind in ("decision", "score", "exposure") if getattr(audit.settings, kind))
    return say(f"blank.{next(given, 'amount')}")
