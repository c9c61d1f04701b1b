"""One table of groups and comparisons, for decisions or amounts."""

from collections.abc import Iterator

from fairreport.analysis.gaps.pairs import PairJudge
from fairreport.analysis.measures.amounts import AmountTable
from fairreport.analysis.measures.rates import DecisionTable
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import SHOWN, SMALLER, UNRECORDED, Grouping
from fairreport.results.attribute import Attribute
from fairreport.results.tables import Table

Figures = DecisionTable | AmountTable

# Of an intersection's cells under four-fifths, this many are judged against the benchmark: those furthest short of it.
_MOST_CELLS_CITED = 12


def figures_of(study: Study, grouping: Grouping) -> Figures:
    return (AmountTable if study.amounts else DecisionTable)(study, grouping)


def judge_of(figures: Figures, tables: int) -> PairJudge | None:
    """`tables` is how many such tables share the 5% chance of a false alarm. None if no group can be the reference."""
    study, reference = figures.study, figures.grouping.reference
    return None if reference is None else PairJudge(figures.panel, reference, study.tolerance, tables, study.void)


def build_table(figures: Figures, judge: PairJudge | None, name: str) -> Table:
    names, reference = figures.grouping.names, figures.grouping.reference
    return Table(
        name=name,
        reference=None if reference is None else names[reference],
        benchmark=None if figures.benchmark is None else names[figures.benchmark],
        groups=figures.rows[:SMALLER],
        comparisons=judge.comparisons() if judge else (),
    )


def build_attribute(figures: Figures) -> Attribute:
    study, grouping, rows = figures.study, figures.grouping, figures.rows
    judge, missing = judge_of(figures, len(study.groupings)), int(grouping.row_counts[UNRECORDED].sum())
    wanted = [*judge.telling_pairs(study.decisive, settle=grouping.single), *_with_benchmark(figures)] if judge else []
    return Attribute(
        **dict(build_table(figures, judge, grouping.name))
        | {
            "smaller_groups": None if rows[SMALLER].suppressed else rows[SMALLER],
            "pairs": judge.pairs(wanted) if judge else (),
        },
        columns=grouping.columns,
        missing=missing,
        unrecorded=rows[UNRECORDED] if missing and grouping.single else None,
        overall=None if grouping.suppressed.all() else rows[SHOWN],
    )


def _with_benchmark(figures: Figures) -> Iterator[tuple[int, int]]:
    """The pairs that impact ratios cite: every group under a hiring rule, and otherwise those under four-fifths."""
    best, rows = figures.benchmark, figures.rows[:UNRECORDED]
    if best is None:
        return
    cited = [row for row, group in enumerate(rows) if group.below_four_fifths]
    if figures.study.settings.hiring_profile:
        cited += [row for row, group in enumerate(figures.rows[:SMALLER]) if group.n]
    elif not figures.grouping.single:
        cited = sorted(cited, key=lambda row: rows[row].impact_ratio.high or 0)[:_MOST_CELLS_CITED]  # type: ignore[union-attr]
    # The smaller groups together may hold a benchmark that only a profile shows.
    holds_best = len(rows) - 1 if figures.grouping.suppressed[best] else None
    yield from ((row, best) for row in cited if row != holds_best)
