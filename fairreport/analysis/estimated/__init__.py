"""An attribute that is known only as probabilities: each gap is estimated in two ways, and judged on both."""

from dataclasses import replace
from itertools import combinations
from typing import Any, TypeVar

import numpy as np

from fairreport.analysis.estimated.agreement import on_both
from fairreport.analysis.estimated.means import EstimatedMeans
from fairreport.analysis.estimated.rates import EstimatedRates
from fairreport.analysis.measures.table import MeasureTable
from fairreport.analysis.scores import add_scores
from fairreport.analysis.study import Study
from fairreport.analysis.study.estimated import EstimatedGrouping
from fairreport.analysis.study.grouping import RECORDED, SHOWN, SMALLER
from fairreport.analysis.tables import build_attribute, build_table
from fairreport.results.attribute import Attribute
from fairreport.results.tables import CRITERIA, Comparison, Criteria, Estimate, Group

Compared = TypeVar("Compared", bound=Comparison)


def estimated_tables(study: Study) -> list[EstimatedRates | EstimatedMeans]:
    """With the weighted estimates."""
    kind = EstimatedRates if study.settings.kind == "decisions" else EstimatedMeans
    return [kind(study, one) for one in study.estimated]


def estimated_attribute(weighted: EstimatedRates | EstimatedMeans) -> Attribute:
    return estimated_groups(weighted).model_copy(update=_totals(weighted.whole, weighted.grouping))


def estimated_groups(weighted: EstimatedRates | EstimatedMeans) -> Attribute:
    """It holds every pair of its groups, since the two estimates may find different ones the widest."""
    grouping = weighted.grouping
    regression = replace(weighted, by_regression=True)
    table, rows = build_table(weighted, grouping.name), _rows(weighted, regression)
    update: dict[str, Any] = {
        "groups": rows[:SMALLER],
        "smaller_groups": None if rows[SMALLER].suppressed else rows[SMALLER],
    }
    if weighted.judge and regression.judge:
        wanted = list(combinations(np.flatnonzero(grouping.ordinary_rows & ~grouping.hidden_rows).tolist(), 2))
        pairs = map(_merged, weighted.judge.pairs(wanted), regression.judge.pairs(wanted))
        update["comparisons"] = tuple(map(_merged, table.comparisons, regression.judge.comparisons()))
        update["pairs"] = tuple(one for one in pairs if update["smaller_groups"] or one.group != rows[SMALLER].name)
    return Attribute(**dict(table) | update, columns=grouping.columns, estimated=True, missing=0)


def _totals(table: MeasureTable, grouping: EstimatedGrouping) -> dict:
    """The figures that need no estimate: those of everyone who has probabilities, and of those who have none."""
    study, whole = table.study, build_attribute(table)
    whole = add_scores(study, grouping.whole, whole) if study.settings.score and study.settings.outcome else whole
    named = {"name": table.rows[SHOWN].name, "auc": whole.overall and whole.overall.auc}
    overall = None if grouping.suppressed.all() else table.rows[RECORDED].model_copy(update=named)
    return {"missing": whole.missing, "unrecorded": whole.unrecorded, "overall": overall}


def _rows(weighted: MeasureTable, regression: MeasureTable) -> tuple[Group, ...]:
    panel = regression.panel
    intervals = panel.measure.estimates()

    def with_regression(row: int, group: Group) -> Group:
        figures = {
            question: Estimate.of(intervals.at(int(panel.places(place, row))), "alike_probabilities")
            for place, question in enumerate(panel.questions)
            if group.measure(question).value is not None
        }
        return group.model_copy(update={"regression": figures})

    return tuple(with_regression(row, group) for row, group in enumerate(weighted.rows))


def _merged(weighted: Compared, regression: Compared) -> Compared:
    criteria = Criteria(**{name: on_both(weighted.criteria[name], regression.criteria[name]) for name in CRITERIA})
    errors = weighted.absolute_error, regression.absolute_error
    error = on_both(errors[0], errors[1]) if errors[0] and errors[1] else None
    return weighted.model_copy(update={"criteria": criteria, "absolute_error": error})
