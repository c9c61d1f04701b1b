"""Audit the few chosen models on the people who played no part in choosing them, and test each against today's."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairreport.analysis.audit import analyse
from fairreport.analysis.compare import Standard
from fairreport.analysis.study import Study
from fairreport.designs.alternatives.yardstick import Held, Part
from fairreport.designs.fitting import unused_name
from fairreport.designs.redistribution import Segments
from fairreport.designs.training_data import TrainingData
from fairreport.inputs.tally.reduce import reduce
from fairreport.inputs.tally.rows import PersonRows
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.comparison import Focus, Shift
from fairreport.results.comparison.search import CURRENT, Condition, Finalist, Harm, Role
from fairreport.results.tables import Estimate
from fairreport.settings import Config, validated
from fairreport.stats import Array, paired
from fairreport.stats.intervals import Interval, finite

# Any refit moves a gap a little, and among the same people that is rarely chance.
_WORTH_A_CHANGE = 0.9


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
    """`part` has the people who are in the figures, each of whom is in one of the `cells` of `study`."""

    def __init__(
        self, part: Part, study: Study, cells: Array, current: Audit, standard: Standard, focus: Focus
    ) -> None:
        self.part, self.study, self.cells, self.standard, self.focus = part, study, cells, standard, focus
        self.current = standard.applied(current)
        cluster = part.data.frame.sampling.cluster
        self.cluster = None if cluster is None else PersonRows(cells, cluster=cluster).unit
        self.skill = self._skill(part.score, part.received)

    def finalist(self, name: str, role: Role, audit: Audit, predicted: Array, held: Held, allowed: float) -> Finalist:
        widening, skill = self._widening(self.focus, held.received), self._skill(predicted, held.received)
        change = paired.change(self.skill, skill, self.cluster)
        unit = self.skill.value or math.inf if self.part.measure == "rmse" else -1
        loss, (low, high) = change.value / unit + 0.0, sorted((change.low / unit, change.high / unit))
        audit = self.standard.applied(audit)
        before, after = (self._distance(one, self.focus) for one in (self.current, audit))
        harms = tuple(dict.fromkeys(one for it in audit.attributes for one in self._harms(audit, it, held.received)))
        failing = {check.code for check in audit.failed_checks} - {check.code for check in self.current.failed_checks}
        met: dict[Condition, bool] = {
            "narrower": widening.high < 0 and (after <= _WORTH_A_CHANGE * before or after <= 1 < before),
            "other_group": not harms,
            "loss": loss <= allowed,
            "volume": self.part.miss(held.received) <= 1,
            "checks": not failing,
        }
        return Finalist(
            model=name,
            role=role,
            widening=Estimate.of(Interval(*np.array(widening[:3]))),
            p_value=finite(widening.p_value),
            skill=skill.value,
            loss=Estimate.of(Interval(*np.array([loss, low, high]))),
            harms=harms,
            unmet=tuple(condition for condition, is_met in met.items() if not is_met),
        )

    def shifts(self, received: Array) -> dict[str, tuple[Shift, ...]]:
        """Beside both audits, exact counts of those who gain and lose would give the outcomes of a few."""
        settings, part, step = self.study.settings, self.part, self.study.settings.min_group

        def coarse(one: Shift) -> Shift:
            counts = {key: getattr(one, key) or 0 for key in ("gain", "lose")}
            steps = {key: min(round(n / step), (one.n or 0) // step) * (n >= step) for key, n in counts.items()}
            return one.model_copy(update={key: step * n or None for key, n in steps.items()})

        by_group = {name: Segments.by_group(self.study.grouping(name), self.cells) for name in settings.groups}
        figures = part.received, received, part.weights, settings.harm
        return {name: tuple(map(coarse, segments.shifts(*figures))) for name, segments in by_group.items()}

    def _skill(self, score: Array, received: Array) -> paired.Figure:
        errors = self.part.errors(received)
        if self.part.measure == "auc":
            return paired.auc(score, self.part.data.actual)
        if self.part.measure == "accuracy":
            return paired.mean(1 - np.abs(errors))
        return paired.rmse(errors, self.part.weights)

    def _distance(self, audit: Audit, pair: Focus) -> float:
        return self.standard.distance(self.standard.gap(audit, pair), pair.criterion)

    def _widening(self, pair: Focus, received: Array) -> paired.Tested:
        grouping = self.study.grouping(pair.attribute)
        sides = [grouping.group_of[self.cells] == grouping.names.index(name) for name in (pair.group, pair.reference)]

        def gap(given: Array) -> paired.Figure:
            values, weights = self.part.terms(given, pair.criterion)
            return paired.difference(*(paired.mean(values, weights * side) for side in sides))

        return paired.widening(gap(self.part.received), gap(received), self.cluster)

    def _harms(self, audit: Audit, table: Attribute, received: Array) -> Iterator[Harm]:
        """Each gap that is outside the limit, and is new, has changed sides, or is wider beyond chance."""
        today, named = self.current.attribute(table.name), {group.name for group in table.shown_groups}
        outside = [
            (one.criteria[criterion], Focus(attribute=table.name, group=group, reference=against, criterion=criterion))
            for one, group, against in table.compared()
            for criterion in audit.decisive_criteria
            if one.criteria[criterion].verdict == "outside"
        ]
        for after, pair in outside:
            if named >= {pair.group, pair.reference}:
                before = self.standard.gap(self.current, pair)
                nearer = self._distance(audit, pair) <= self._distance(self.current, pair)
                as_before = nearer or (before.verdict == "outside" and not self._widening(pair, received).low > 0)
                as_before &= before.worse_off == after.worse_off
            else:
                stored = today.judgement(pair.group, pair.reference, pair.criterion)
                as_before = stored is not None and stored.verdict == "outside"
            if not as_before:
                yield Harm(attribute=table.name, group=after.worse_off or pair.group)
        if table.verdict == "outside" and today.verdict != "outside" and not outside:
            yield Harm(attribute=table.name)
