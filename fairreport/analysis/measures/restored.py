"""The figures that a stored attribute was judged from, rebuilt from its rows."""

import numpy as np

from fairreport.analysis.gaps.pairs import PairJudge
from fairreport.analysis.gaps.panel import Panel
from fairreport.analysis.gaps.tolerance import Tolerance
from fairreport.analysis.measures import Mean, Measure, Rate
from fairreport.analysis.measures.mean import critical_t
from fairreport.analysis.measures.mean_table import amount_questions
from fairreport.analysis.study.counts import KINDS, denominator, fraction
from fairreport.analysis.study.grouping import POOLS
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.tables import CRITERIA, RATE_OF, Group, Question
from fairreport.stats.intervals import Z, divide


def restored_judge(audit: Audit, attribute: Attribute, tolerance: Tolerance) -> PairJudge:
    nobody = Group(name="", values=(), suppressed=True)
    rows = [*attribute.rows, *[nobody] * (len(attribute.groups) + len(POOLS) - len(attribute.rows))]
    amounts = audit.kind == "amounts"
    questions = amount_questions(audit.settings) if amounts else CRITERIA
    published = np.array([[row.measure(question).value is not None for row in rows] for question in questions])
    panel = Panel(
        questions=questions,
        names=tuple(row.name for row in rows),
        measure=_means(attribute, rows, questions) if amounts else _rates(audit, rows, published),
        headcounts=np.array([row.n or 0 for row in rows]),
        ordinary=np.array([not row.suppressed and (row.n or 0) >= audit.settings.min_group for row in rows]),
        published=published,
        reason=lambda question, row: rows[row].measure(question).reason or "suppressed",
    )
    void = any(check.voids_audit for check in audit.checks)
    tables = len(audit.attributes) * audit.settings.correction
    return PairJudge(panel, panel.names.index(str(attribute.reference)), tolerance, tables, void)


def _rates(audit: Audit, rows: list[Group], published: np.ndarray) -> Measure:
    if audit.sampling:
        # Each effective size is the one that its stored interval implies, by Wilson's own equation.
        estimates = [row.measure(criterion) for criterion in CRITERIA for row in rows]
        value, low, high = (
            np.array([getattr(one, end) for one in estimates], float) for end in ("value", "low", "high")
        )
        end = np.where(value - low > high - value, low, high)
        effective = np.nan_to_num(Z**2 * divide(end * (1 - end), (value - end) ** 2))
        return Rate.of(np.nan_to_num(value) * effective, effective)
    counts = np.zeros((len(rows), len(KINDS)), np.int64)
    for place, row in enumerate(rows):
        tp, fp, fn, tn = row.confusion.model_dump().values() if row.confusion else (0, 0, 0, 0)
        selected, others = row.selected or 0, (row.n or 0) - (row.selected or 0)
        counts[place] = tp, fp, fn, tn, selected - tp - fp, others - fn - tn
    hits, size = np.stack([fraction(counts, RATE_OF[criterion]) for criterion in CRITERIA], axis=1) * published
    weight = np.stack([denominator(counts, RATE_OF[criterion]) for criterion in CRITERIA])
    return Rate(hits.ravel(), size.ravel(), weight.ravel())


def _means(attribute: Attribute, rows: list[Group], questions: tuple[Question, ...]) -> Measure:
    """Each variance is the one that its stored interval implies."""
    entries = [(question, row) for question in questions for row in rows]
    value, high = np.array([(row.measure(one).value, row.measure(one).high) for one, row in entries], float).T
    people = np.array([row.sample_size(question) for question, row in entries])
    deviation = [
        row.amounts.standard_deviation if row.amounts and one == "demographic_parity" else None for one, row in entries
    ]
    ratios = (one.criteria.demographic_parity.ratio for one in attribute.comparisons)
    both_signs = any(ratio.reason == "both_signs" for ratio in ratios)
    has_ratio = np.array([not (both_signs and question == "demographic_parity") for question, _ in entries])
    variance = ((high - value) / critical_t(people - 1)) ** 2
    return Mean(value, variance, people, people, np.array(deviation, float), has_ratio)
