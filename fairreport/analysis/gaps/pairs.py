"""Which pairs of a table's groups are judged, and how their tests share the 5% chance of a false alarm.

Every pair has one p-value and so one judgement, whoever asks for it. Each group against the reference is the first
look at the data, with Holm's correction. Any other pair is a second look, and is corrected for all pairs.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from typing import NamedTuple

import numpy as np

from fairreport.analysis.gaps.judgement import Gap, judge, unassessable, with_figures_of, withheld, worse_side
from fairreport.analysis.gaps.panel import Panel
from fairreport.analysis.gaps.tolerance import Tolerance, beyond_limit, strain
from fairreport.analysis.study.grouping import SMALLER
from fairreport.results.reasons import in_reference
from fairreport.results.tables import CRITERIA, Comparison, Criteria, Judgement, Pair, Question
from fairreport.stats import Array
from fairreport.stats.intervals import Interval
from fairreport.stats.significance import ALPHA, holm

# Exact tests are run on at most this many pairs at a time, those with the strongest evidence.
_MOST_TESTED = 30
# No gap of fewer standard errors survives a second look's correction.
_LEAST_EVIDENCE = 2

# What stands for a criterion that is not among a panel's questions.
_UNASKED: dict[Question, Judgement] = dict.fromkeys(CRITERIA, unassessable("decisions_only"))
_UNASKED["demographic_parity"] = unassessable("may_follow_risk")


class Trial(NamedTuple):
    """One comparison to judge, as places in a panel's questions and rows."""

    question: int
    one: int
    other: int


def second_look_tests(comparisons: int) -> int:
    """What a second look's p-value is multiplied by. Each kind gets one criterion's share of the 5%."""
    return comparisons * len(CRITERIA)


def _least_z(p_value: float) -> float:
    """The evidence that a p-value of 5% or less takes. Even an exact test's is over exp(-z²)."""
    return 0.9 * math.sqrt(-math.log(p_value))


@dataclass(frozen=True)
class PairJudge:
    """Judges any pair of a panel's rows.

    tables: how many such tables share the 5%.
    void: a check has found that no gap can be judged, so only their sizes are kept.
    shown: the judge of the figures that may be stored, where they leave out some of what `panel` has.
    """

    panel: Panel
    reference: int
    tolerance: Tolerance
    tables: int
    void: bool = False
    shown: "PairJudge | None" = None

    @property
    def _smaller(self) -> int:
        return len(self.panel.names) + SMALLER

    def comparisons(self, among: Array | None = None) -> tuple[Comparison, ...]:
        """Each group, or each that a mask picks, against the reference."""
        rows = (row for row in range(self._smaller) if among is None or among[row])
        pairs = [(row, self.reference) for row in rows if row != self.reference]
        return tuple(Comparison(**figures) for figures in self._compared(pairs))

    def comparison(self, one: int, other: int) -> Comparison:
        """Any two rows, as `one` ÷ `other`."""
        return Comparison(**next(self._compared([(one, other)])))

    def pairs(self, wanted: Iterable[tuple[int, int]]) -> tuple[Pair, ...]:
        """The smaller groups against the reference, and those of the wanted pairs that leave the reference out."""
        chosen = {frozenset(pair): pair for pair in wanted if self.reference not in pair and pair[0] != pair[1]}
        pairs = [(self._smaller, self.reference)] * bool(self.panel.ordinary[SMALLER]) + list(chosen.values())
        compared = zip(pairs, self._compared(pairs), strict=True)
        return tuple(Pair(against=self.panel.names[other], **figures) for (_, other), figures in compared)

    def telling_pairs(
        self, decisive: Collection[Question], settle: bool, only: bool = False
    ) -> Iterator[tuple[int, int]]:
        """Pairs that say what no comparison with the reference does: 62% and 78% are each near a reference of 70%.

        With `settle`, that includes one which is not shown to be within the limit on a decisive question. With `only`,
        no other question is looked at.
        """
        for place, question in enumerate(self.panel.questions):
            if (
                (only and question not in decisive)
                or not self._has_others(place)
                or self._real_and_wide(place, first_look=True)
            ):
                continue
            found = self._real_and_wide(place, first_look=False)
            watched = question in decisive or self.tolerance.small_gap_finding
            if not found and watched and not self._real_and_wide(place, first_look=True, notable=True):
                found = self._real_and_wide(place, first_look=False, notable=True)
            yield from ((trial.one, trial.other) for trial in found)
            if settle and question in decisive:
                yield from self._least_settled(place)

    def other_pairs_outside(self, questions: Collection[Question]) -> Iterator[tuple[int, int]]:
        """On each question, the widest pair outside the limit that leaves the reference out."""
        for place in self._places(questions):
            if self._has_others(place):
                yield from ((trial.one, trial.other) for trial in self._real_and_wide(place, first_look=False))

    def outside(self, questions: Collection[Question]) -> tuple[str, ...]:
        """Who is worse off in the gaps that an audit would find outside the limit on these questions."""
        trials = [trial for place in self._places(questions) for trial in self.real_and_beyond(place)]
        return tuple(dict.fromkeys(str(one.worse_off) for one in self.judgements(trials)))

    def any_outside(self, questions: Collection[Question], counts: Callable[[int, Interval], bool]) -> bool:
        """Whether any of those gaps counts, going by the row that is worse off and the difference."""
        for place in self._places(questions):
            wide = self._wide(place, first_look=True)
            # One plain gap against the reference rules out a second look, which spares testing every other.
            if wide and not any(starmap(counts, self._sized(wide))) and self._is_plain(wide[0]):
                continue
            if any(starmap(counts, self._sized(self.real_and_beyond(place)))):
                return True
        return False

    def _places(self, questions: Collection[Question]) -> list[int]:
        return [place for place, question in enumerate(self.panel.questions) if question in questions]

    def _sides(self, trials: Sequence[Trial]) -> tuple[Array, Array]:
        """Their places in the panel's measure."""
        questions, *rows = np.array(trials).T
        first, second = self.panel.places(questions, np.array(rows))
        return first, second

    def _sized(self, trials: Sequence[Trial]) -> Iterator[tuple[int, Interval]]:
        """For each, the row that is worse off, and the difference."""
        gaps = np.transpose(self.panel.measure.intervals(*self._sides(trials))["difference"]).tolist() if trials else []
        for (question, *rows), gap in zip(trials, starmap(Interval, gaps), strict=True):
            yield rows[worse_side(self.panel.questions[question], gap.value, self.tolerance.harm)], gap

    def _is_plain(self, trial: Trial) -> bool:
        """Whether it is real under any correction that a gap against the reference could get."""
        tests = second_look_tests(len(self.panel.names) ** 2 * self.tables)
        return bool(self.panel.measure.p_values(*self._sides([trial]))[0] * tests < ALPHA)

    def real_and_beyond(self, question: int) -> list[Trial]:
        """The pairs that are outside the limit against the reference or, with none, the widest other one that is."""
        return self._real_and_wide(question, first_look=True) or self._real_and_wide(question, first_look=False)

    def real_and_notable(self, question: int) -> list[Trial]:
        """The same, for gaps that call for a review even inside the limit."""
        return self._real_and_wide(question, True, notable=True) or self._real_and_wide(question, False, notable=True)

    def judgements(self, trials: Sequence[Trial]) -> list[Judgement]:
        judged = self._judged(trials)
        figures = self.shown._judged(trials) if self.shown else judged
        return [self._storable(trial, judged.get(trial), figures.get(trial)) for trial in trials]

    def _judged(self, trials: Sequence[Trial]) -> dict[Trial, Judgement]:
        panel, comparable = self.panel, self.panel.comparable.tolist()
        able = [
            trial
            for trial in trials
            if comparable[trial.question][trial.one] and comparable[trial.question][trial.other]
        ]
        judged = {}
        if able:
            first, second = self._sides(able)
            intervals = panel.measure.intervals(first, second)
            tested, heads = self._tested(able), panel.headcounts.tolist()
            # Plain floats are several times as quick, one by one.
            weights, z_scores = panel.measure.weight.astype(float), panel.measure.z(first, second).tolist()
            sizes = [*zip(weights[first].tolist(), weights[second].tolist(), strict=True)]
            ends = [*zip(*(map(Interval._make, np.array(one).T.tolist()) for one in intervals.values()), strict=True)]
            for n, trial in enumerate(able):
                gap = Gap(
                    question=panel.questions[trial.question],
                    names=(panel.names[trial.one], panel.names[trial.other]),
                    intervals=dict(zip(intervals, ends[n], strict=True)),
                    undefined=panel.measure.undefined,
                    weights=sizes[n],
                    fewest=int(min(heads[trial.one], heads[trial.other])),
                    p_value=tested[n][0],
                    tests=tested[n][1],
                    z=z_scores[n],
                )
                judged[trial] = judge(gap, self.tolerance)
        return judged

    def _storable(self, trial: Trial, judgement: Judgement | None, figures: Judgement | None) -> Judgement:
        panel = (self.shown or self).panel
        stored = panel.stored[trial.question]
        if not (stored[trial.one] and stored[trial.other]):
            lacking = trial.other if stored[trial.one] else trial.one
            reason = panel.reason(panel.questions[trial.question], lacking)
            return withheld(
                None if self.void else judgement, in_reference(reason) if lacking == self.reference else reason
            )
        assert figures is not None
        if self.void:
            sizes = figures.model_dump(include={"ratio", "difference", "complement_ratio", "standardised"})
            return Judgement(**sizes, verdict="not_assessable")
        return with_figures_of(figures, judgement) if self.shown and judgement else figures

    def _compared(self, pairs: Sequence[tuple[int, int]]) -> Iterator[dict]:
        """The keywords of each pair's Comparison."""
        questions = self.panel.questions
        judgements = iter(self.judgements([Trial(n, *pair) for pair in pairs for n in range(len(questions))]))
        for one, _ in pairs:
            judged = _UNASKED | {question: next(judgements) for question in questions}
            yield {
                "group": self.panel.names[one],
                "criteria": Criteria(**{name: judged[name] for name in CRITERIA}),
                "standardised_difference": judged["demographic_parity"].standardised,
                "absolute_error": judged.get("absolute_error"),
            }

    @cached_property
    def _first_look(self) -> dict[Trial, float]:
        """The corrected p-values of the ordinary rows against the reference, on the criteria."""
        panel = self.panel
        tested = panel.comparable & panel.comparable[:, [self.reference]] & panel.ordinary
        tested[[question not in CRITERIA for question in panel.questions]] = tested[:, self.reference] = False
        questions, rows = np.nonzero(tested)
        one, other = panel.places(questions, rows), panel.places(questions, self.reference)
        # Among many tables, a weak gap's p-value is corrected to 1 whatever it is.
        raw, run = np.ones(len(rows)), np.ones(len(rows), bool)
        if self.tables >= 1 / ALPHA:
            run = ~(np.abs(panel.measure.z(one, other)) <= _least_z(1 / self.tables))
        raw[run] = panel.measure.p_values(one[run], other[run])
        trials = (Trial(*place, self.reference) for place in zip(questions.tolist(), rows.tolist(), strict=True))
        return dict(zip(trials, holm(raw, self.tables).tolist(), strict=True))

    def _tested(self, trials: Sequence[Trial]) -> list[tuple[float, int]]:
        """Each trial's corrected p-value, and the number of tests that it allows for."""
        panel, second_looks = self.panel, {}
        tested: dict[Trial, tuple[float, int]] = {}
        for trial in trials:
            question, one, other = trial
            known = self._first_look.get(trial if other == self.reference else Trial(question, other, one))
            if known is not None:
                tested[trial] = known, len(self._first_look) * self.tables
                continue
            # Rows that only a profile shows must not weaken the tests of the others.
            among = panel.ordinary if panel.ordinary[[one, other]].all() else self._compared_rows
            pairs = math.comb(np.count_nonzero(panel.comparable[question] & among), 2)
            alike = max(pairs, 1) if max(one, other) <= self._smaller else 1
            second_looks[trial] = second_look_tests(alike * self.tables)
        if second_looks:
            raw = panel.measure.p_values(*self._sides([*second_looks])).tolist()
            for (trial, tests), p_value in zip(second_looks.items(), raw, strict=True):
                tested[trial] = min(1.0, p_value * tests), tests
        return [tested[trial] for trial in trials]

    @cached_property
    def _compared_rows(self) -> Array:
        """A mask of the groups, and of the smaller ones together."""
        return (np.arange(len(self.panel.names)) < self._smaller) | self.panel.ordinary

    def _has_others(self, question: int) -> bool:
        """Whether any pair that leaves the reference out can be judged."""
        able = self.panel.comparable[question] & self._compared_rows
        return not self.void and int(np.count_nonzero(able)) - int(able[self.reference]) > 1

    def _against_reference(self, question: int) -> tuple[Array, Array]:
        able = self.panel.comparable[question] & self._compared_rows & self.panel.comparable[question, self.reference]
        rows = np.flatnonzero(able & (np.arange(len(able)) != self.reference))
        return rows, np.full(len(rows), self.reference)

    def _among_others(self, question: int, rows: Array) -> tuple[Array, Array]:
        """Every pair of these rows that leaves the reference out, and does not set the pool against its own part."""
        able = np.flatnonzero(self.panel.comparable[question] & rows & (np.arange(len(rows)) != self.reference))
        one, other = (able[side] for side in np.nonzero(able[:, None] < able))
        apart = (other != self._smaller) | self.panel.ordinary[one]
        return one[apart], other[apart]

    def _real_and_wide(self, question: int, first_look: bool, notable: bool = False) -> list[Trial]:
        """The real gaps that are beyond the limit, or notable: all against the reference, or the widest of the rest.

        A wider gap between tiny groups may be chance, and must not hide a real one.
        """
        trials = self._wide(question, first_look, notable)
        real = [trial for trial, (p_value, _) in zip(trials, self._tested(trials), strict=True) if p_value < ALPHA]
        return real if first_look else real[:1]

    def _wide(self, question: int, first_look: bool, notable: bool = False) -> list[Trial]:
        """Those that are worth testing."""
        panel, measure = self.panel, self.panel.measure
        rows = self._compared_rows
        one, other = self._against_reference(question) if first_look else self._among_others(question, rows)
        evidence = np.abs(measure.z(panel.places(question, one), panel.places(question, other)))
        kept = evidence > (_least_z(ALPHA / self.tables) if first_look else _LEAST_EVIDENCE)
        if not kept.any():
            return []
        one, other, evidence = one[kept], other[kept], evidence[kept]
        gaps = measure.gaps(panel.places(question, one), panel.places(question, other))
        is_wide = self.tolerance.is_notable if notable else self.tolerance.is_beyond
        wide = np.flatnonzero(is_wide(panel.questions[question], gaps))
        if not first_look:
            strongest = wide[np.argsort(-evidence[wide], kind="stable")[:_MOST_TESTED]]
            wide = strongest[np.argsort(-np.abs(gaps["difference"][strongest]), kind="stable")]
        return [Trial(question, int(one[n]), int(other[n])) for n in wide]

    def _least_settled(self, question: int) -> Iterator[tuple[int, int]]:
        """If every group is within the limit of the reference, the other pair that is furthest from being shown so."""
        panel, limits = self.panel, self.tolerance.limits(self.panel.questions[question])
        against_reference = self._against_reference(question)
        one, other = np.hstack([against_reference, self._among_others(question, panel.ordinary)])
        intervals = panel.measure.intervals(panel.places(question, one), panel.places(question, other))
        inside = ~np.any(
            [beyond_limit(scale, np.array(intervals[scale]), limit) for scale, limit in limits.items()], axis=(0, 1)
        )
        if inside[: len(against_reference[0])].all() and not inside.all():
            ends = ({scale: interval[end] for scale, interval in intervals.items()} for end in (1, 2))
            worst = np.argmax(np.maximum(*(strain(gaps, limits) for gaps in ends)))
            yield int(one[worst]), int(other[worst])
