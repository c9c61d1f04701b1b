"""Audit the few chosen models on the people who played no part in choosing them, and test each against today's."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fairreport.analysis.audit import analyse
from fairreport.analysis.conclusions.verdict import unjudged
from fairreport.designs.alternatives.harms import Watch
from fairreport.designs.alternatives.narrowing import Today
from fairreport.designs.fitting import unused_name
from fairreport.designs.training_data import TrainingData
from fairreport.inputs.tally.reduce import reduce
from fairreport.results.audit import Audit
from fairreport.results.comparison import Focus, Shift
from fairreport.results.comparison.search import CURRENT, Condition, Finalist, Loser, Role
from fairreport.results.tables import Estimate
from fairreport.settings import Config, validated
from fairreport.stats import Array, paired
from fairreport.stats.intervals import Interval, finite

# Any refit moves a gap a little, and among the same people that is rarely chance.
_WORTH_A_CHANGE = 0.9


class Audited(NamedTuple):
    """A model's audit, and what each person in its figures receives."""

    audit: Audit
    received: Array


def audit_of(data: TrainingData, received: Array, config: Config, name: str = CURRENT) -> Audit:
    """Of the decisions or amounts alone. Curves of two models on the same people could be subtracted."""
    frame, column = data.frame, unused_name("received", [*data.labels, *data.frame.answers, *data.frame.numbers])
    own = {"score", "threshold", "thresholds", "positive_when", "decision_positive", "decision_negative"}
    values = config.model_dump(exclude=own)
    values["model"]["name"] = f"{config.model.name}, {name}" if config.model.name else name
    if config.amount:
        frame, values["amount"] = frame.with_numbers({column: received}), column
    else:
        frame = replace(frame, answers={**frame.answers, column: received.astype(np.int8)})
        # The audit of everyone has already checked that the outcome is the right way round.
        values |= {"decision": column, "outcome_positive": config.outcome_positive or frame.origin.outcome_yes}
    config = validated(Config, values)
    audit = analyse(reduce(frame, config), config)
    return audit.model_copy(
        update={"attributes": tuple(one.model_copy(update={"scores": None}) for one in audit.attributes)}
    )


class Judge:
    """`last` has the people of the final test. `unseen` has those who chose as well, and can only rule a model out."""

    def __init__(self, last: Watch, unseen: Watch, focus: Focus, today: Sequence[Today]) -> None:
        self.last, self.unseen, self.focus, self.part = last, unseen, focus, last.part
        self.today = today
        self.skill = self._skill(self.part.score, self.part.received)

    def finalist(
        self, name: str, role: Role, tested: tuple[Audited, Audited], predicted: Array, allowed: float
    ) -> Finalist:
        """`tested` is the model among the people of `last`, and of `unseen`."""
        last, (audit, received) = self.last, tested[0]
        gaps = (last.gaps(self.focus, one) for one in (self.part.received, received))
        widenings = [today.widening(*ends) for today, *ends in zip(self.today, *gaps, strict=True)]
        skill = self._skill(predicted, received)
        mixed = last.mixed_widening(self.focus, received)
        change = paired.change(self.skill, skill, last.cluster)
        unit = self.skill.value or math.inf if self.part.measure == "rmse" else -1
        loss, (low, high) = change.value / unit + 0.0, sorted((change.low / unit, change.high / unit))
        before, after = (last.distance(one, self.focus) for one in (last.current, audit))
        watched = list(zip((last, self.unseen), tested, strict=True))
        harms = tuple(dict.fromkeys(harm for watch, one in watched for harm in watch.harms(*one)))
        losers = dict.fromkeys(loser for watch, one in watched for loser in watch.losers(one.received))
        failing = {check.code for check in audit.failed_checks} - {check.code for check in last.current.failed_checks}
        met: dict[Condition, bool] = {
            "narrower": all(one.high < 0 for one in widenings)
            and (after <= _WORTH_A_CHANGE * before or after <= 1 < before),
            "mixed": mixed is None or mixed.high < 0,
            "other_group": not harms,
            "loss": loss <= allowed,
            "measured": self.part.is_measured(predicted, received),
            "volume": self.part.miss(received) <= 1,
            "checks": not failing,
        }
        widenings += [mixed] if mixed else []
        changes = [*(Estimate.of(Interval(*np.array(one[:3]))) for one in widenings), None, None]
        return Finalist(
            model=name,
            role=role,
            widening=changes[0],
            regression_widening=changes[1],
            mixed_widening=changes[2],
            p_value=finite(np.max([one.p_value for one in widenings])),
            skill=skill.value,
            loss=Estimate.of(Interval(*np.array([loss, low, high]))),
            untested=self._untested(received),
            harms=harms,
            losers=tuple(_loser(audit, *one) for one in losers),
            unmet=tuple(condition for condition, is_met in met.items() if not is_met),
        )

    def shifts(self, received: Array) -> dict[str, tuple[Shift, ...]]:
        """Beside both audits, exact counts of those who gain and lose would give the outcomes of a few."""
        step = self.last.study.settings.min_group

        def coarse(one: Shift) -> Shift:
            counts = {key: getattr(one, key) or 0 for key in ("gain", "lose")}
            steps = {key: min(round(n / step), (one.n or 0) // step) * (n >= step) for key, n in counts.items()}
            return one.model_copy(update={key: step * n or None for key, n in steps.items()})

        return {name: tuple(map(coarse, shifts)) for name, shifts in self.last.shifts(received).items()}

    def _untested(self, received: Array) -> int | None:
        part, settings = self.part, self.last.current.settings
        if part.unknown is None:
            return None
        gains = received < part.received if settings.harm else received > part.received
        people, step = int((gains & ~part.data.known).sum()), settings.min_group
        return step * round(people / step) * (people >= step)

    def _skill(self, score: Array, received: Array) -> paired.Figure:
        errors = self.part.errors(received)
        if self.part.measure == "auc":
            return paired.auc(score, self.part.data.actual, self.part.weights)
        if self.part.measure == "accuracy":
            return paired.mean(1 - np.abs(errors), self.part.weights)
        return paired.rmse(errors, self.part.weights)


def _loser(audit: Audit, attribute: str, group: str) -> Loser:
    table = audit.attribute(attribute)
    is_shown = group in (one.name for one in table.shown_groups)
    too_few = not is_shown or group in unjudged(table, audit.decisive_criteria, ())
    return Loser(attribute=attribute, group=group, too_few=too_few)
