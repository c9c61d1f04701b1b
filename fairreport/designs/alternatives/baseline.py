"""What a search is measured against: the current model, and the gap of it that is to be narrowed."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairreport.analysis.audit import analyse
from fairreport.analysis.compare import standard_of
from fairreport.designs.alternatives.finalists import Judge, audit_of
from fairreport.designs.alternatives.harms import Watch
from fairreport.designs.alternatives.members import Members
from fairreport.designs.alternatives.narrowing import Today
from fairreport.designs.alternatives.people import FIT, REPORT, rows_of
from fairreport.designs.alternatives.unknown import unknown_of
from fairreport.designs.alternatives.yardstick import Measure, Part, Yardstick
from fairreport.designs.auditor import Auditor
from fairreport.designs.training_data import TrainingData
from fairreport.errors import InputError, shown
from fairreport.inputs.tally.cutoffs import check_reach, decide
from fairreport.inputs.tally.reduce import reduce
from fairreport.inputs.tally.rows import PersonRows
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.comparison import Focus
from fairreport.results.tables import Judgement, Verdict, parts_of
from fairreport.settings import Config
from fairreport.settings.designs import Designs
from fairreport.stats import Array

_SHARE_REPORTED = 0.3


class Baseline:
    """
    whole, audit: the current model's audits, of everyone and of the `last` part.
    is_real: the gap of `focus` is beyond chance in the first two parts.
    unseen: the people whom no candidate is fitted to.
    shown, shown_unseen: masks of those in the last part, and of the unseen, who are not set aside.
    """

    def __init__(self, data: TrainingData, part: Array, config: Config, recipe: Designs, attribute: str | None) -> None:
        categorical = tuple(name for name in config.categorical if name in config.controls)
        config = config.model_copy(update={"features": (), "categorical": categorical})
        reading = reduce(data.frame, config)
        check_reach(config, reading)
        self.whole = analyse(reading, config)
        # The parts are drawn from all periods together.
        labels = {name: one for name, one in data.frame.labels.items() if name != config.period}
        self.data = data = replace(data, frame=replace(data.frame, labels=labels))
        config = config.model_copy(update={"period": None, "every": None})
        self.received, self.score, self.measure = _current(data, config, self.whole)
        self.unknown = None if config.amount or data.known.all() else unknown_of(data, self.score)
        # A part could have its own lead criterion, if about half of the outcomes are known.
        lead = None if config.selection_profile else self.whole.lead_criterion
        self.config = config = config.model_copy(update={"criterion": config.criterion or lead})
        earlier, reported = np.flatnonzero(part != REPORT), np.flatnonzero(part == REPORT)
        self.last = rows_of(data, reported)
        try:
            self.audit = audit_of(self.last, self.received[reported], config)
        except InputError as error:
            raise InputError(f"There are too few people to split three ways. In the last part: {error}") from None
        earlier_audit = audit_of(rows_of(data, earlier), self.received[earlier], config)
        self.focus, self.is_real = _focus_of(earlier_audit, self.audit, attribute)
        self.standard = standard_of([self.audit])
        self.unseen = rows_of(data, unseen := np.flatnonzero(part != FIT))
        last, self.shown = self._watch(reported, self.audit, recipe)
        more, self.shown_unseen = self._watch(unseen, audit_of(self.unseen, self.received[unseen], config), recipe)
        pairs = sum(math.comb(len(one.rows), 2) for one in earlier_audit.attributes if attribute in (None, one.name))
        today = self._today(reported[self.shown], pairs * len(earlier_audit.decisive_criteria), recipe)
        self.judge = Judge(last, more, self.focus, list(today))
        self.pair = _pair_of(data, self.audit.attribute(self.focus.attribute), self.focus, config)

    def part(self, rows: Array) -> Part:
        unknown = self.unknown.take(rows) if self.unknown else None
        return Part(rows_of(self.data, rows), self.received[rows], self.score[rows], self.measure, unknown)

    def yardstick(self, rows: Array) -> Yardstick:
        criteria, tolerance = self.whole.decisive_criteria, self.standard.tolerance
        return Yardstick(self.part(rows), self.pair.take(rows), self.focus, criteria, tolerance, self.config)

    @property
    def gap_verdict(self) -> Verdict | None:
        """On the focus pair's gap, among everyone."""
        focus, tables = self.focus, (one for one in self.whole.attributes if one.name == self.focus.attribute)
        # A gap that is within over all periods can be outside in the latest.
        tables = (one for one in tables if not (self.whole.periods and one.verdict == "outside"))
        gaps = (one.judgement(focus.group, focus.reference, focus.criterion) for one in tables)
        return next((gap.verdict for gap in gaps if gap), None)

    def _today(self, last: Array, choices: int, recipe: Designs) -> Iterator[Today]:
        rows, cluster = np.arange(len(self.received)), self.data.frame.sampling.cluster
        everyone, counted = self._watch(rows, self.audit, recipe)
        unit = None if cluster is None else PersonRows(rows, cluster=cluster).unit
        for gap in everyone.gaps(self.focus, self.received[counted]):
            yield Today(gap._replace(pulls=np.bincount(rows[counted], gap.pulls, len(rows))), unit, last, choices)

    def _watch(self, rows: Array, current: Audit, recipe: Designs) -> tuple[Watch, Array]:
        study, cells = Auditor(rows_of(self.data, rows), self.config, recipe).study()
        counted = cells >= 0
        return Watch(self.part(rows[counted]), study, cells[counted], current, self.standard), counted


def _pair_of(data: TrainingData, table: Attribute, focus: Focus, config: Config) -> Members:
    names = focus.group, focus.reference
    if table.estimated:
        groups = list(config.probabilities[table.name])
        order = [groups.index(name) for name in dict.fromkeys([*names, *groups])]
        return Members(Members.of(data, table.name, config).groups[order])
    sides = [(data.labels[list(table.columns)] == list(table.group(name).values)).all(axis=1) for name in names]
    return Members(np.select(sides, [0, 1], -1))


def _current(data: TrainingData, config: Config, whole: Audit) -> tuple[Array, Array, Measure]:
    """What each person got, the score that ranked them, and so how a loss is measured."""
    frame = data.frame
    if config.amount:
        amounts = frame.numbers[config.amount].astype(float)
        return amounts, amounts, "rmse"
    scores = frame.numbers[config.score] if config.score else np.full(len(data.actual), np.nan)
    decided = decide(whole.cutoff, scores, frame.labels) if whole.cutoff and not config.decision else None
    received = (frame.answers[str(config.decision)] if decided is None else decided).astype(float)
    if np.ptp(received) == 0 or any(check.voids_audit for check in whole.checks):
        raise InputError(
            "The current decisions are all alike, or run against the outcome, so no gap can be judged. "
            "Run `fairreport audit`, which says what to check."
        )
    if not np.isnan(scores[data.known]).any():
        return received, scores * (1.0 if config.high_is_positive else -1.0), "auc"
    if not whole.outcomes.usable:
        raise InputError(
            "Outcomes are mostly unknown for one of the decisions, so a candidate's accuracy cannot be set against "
            "theirs. Give the current model's --score for everyone with an outcome."
        )
    return received, received, "accuracy"


def _focus_of(earlier: Audit, reported: Audit, attribute: str | None) -> tuple[Focus, bool]:
    """The gap that matters most among the `earlier` people, and whether it is beyond chance.

    Gaps outside the limit come first, then real ones, then those of single attributes, then those with the
    reference, then by people affected. `reported` says only which groups are large enough in the last part.
    """

    def fewest(audit: Audit, pair: Focus) -> int:
        table = next((one for one in audit.attributes if one.name == pair.attribute), None)
        sizes = {one.name: one.sample_size(pair.criterion) for one in table.shown_groups} if table else {}
        return min(sizes.get(name, 0) for name in (pair.group, pair.reference))

    def rank(found: tuple[Focus, Judgement]) -> tuple[float, ...]:
        pair, gap = found
        single, enough = pair.attribute in earlier.settings.groups, fewest(reported, pair) >= least
        affected = abs(gap.difference.value or 0) * fewest(earlier, pair)
        other_criterion = pair.criterion not in parts_of(earlier.lead_criterion)
        aside = pair.reference != earlier.attribute(pair.attribute).reference
        return gap.verdict != "outside", not gap.real, not enough, not single, other_criterion, aside, -affected

    least = 2 * earlier.settings.min_group
    pair, gap = min(_gaps(earlier, attribute), key=rank, default=(None, None))
    if pair is None or gap is None or fewest(reported, pair) < least:
        groups = f"{shown(pair.group)} and {shown(pair.reference)}" if pair else "two groups"
        raise InputError(
            f"There are too few people to split three ways, for fitting, choosing and reporting. To compare {groups}"
            f" by {shown(pair.attribute if pair else attribute or earlier.settings.groups[0])}, each needs about "
            f"{round(least / _SHARE_REPORTED)} who count in the criterion. Bring more rows, or merge groups with "
            "--bins or [recode]."
        )
    last = reported.attribute(pair.attribute).judgement(pair.group, pair.reference, pair.criterion)
    if gap.real and any(one.regression and one.regression.difference.value is None for one in (gap, last or gap)):
        raise InputError(
            f"The probabilities of {shown(pair.group)} and {shown(pair.reference)} are too alike for a regression, or "
            "set too few people apart, so no gap between them could be shown to narrow. Bring more rows, or "
            "probabilities from both surname and address."
        )
    return pair, gap.real


def _gaps(audit: Audit, attribute: str | None) -> Iterator[tuple[Focus, Judgement]]:
    for table in (one for one in audit.attributes if attribute in (None, one.name)):
        named = {group.name for group in table.shown_groups}
        for comparison, group, against in table.compared():
            for criterion in audit.decisive_criteria if named >= {group, against} else ():
                if (gap := comparison.criteria[criterion]).verdict != "not_assessable":
                    yield Focus(attribute=table.name, group=group, reference=against, criterion=criterion), gap
