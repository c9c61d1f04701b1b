"""Read new rows as the audit read its own, and decide each by the rule."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairreport.analysis.apply.parquet_index import with_index
from fairreport.analysis.remedies.grid import band
from fairreport.errors import InputError, shown
from fairreport.inputs.clean.labels import label_key, read_labels
from fairreport.inputs.clean.reader import Reader
from fairreport.inputs.clean.rules import CellRules
from fairreport.inputs.clean.stray_rows import drop_empty_rows, find_totals
from fairreport.inputs.scan import ALL_ROWS, every, unless
from fairreport.inputs.sources import load
from fairreport.inputs.table import Table
from fairreport.inputs.tally import UNKNOWN
from fairreport.inputs.tally.cutoffs import decide
from fairreport.inputs.text import key_of
from fairreport.results.audit import Audit
from fairreport.results.remedies import Rule
from fairreport.results.scores import Scores
from fairreport.results.source import Cutoff, Note
from fairreport.settings import Layout
from fairreport.stats import Array

COLUMN = "new_decision"
# Fewer scores than this can all be extreme by chance.
_SMALL_BATCH = 20


@dataclass(frozen=True)
class Applied:
    """Counts of rows: rows = positive + negative + blank_scores.

    unseen_groups, missing_groups: rows with a score that got the common cut-off because the rule does not know
        their group, or because they have none. Both are 0 for a rule that does not look at groups.
    """

    rule: Rule
    rows: int
    positive: int
    negative: int
    blank_scores: int
    unseen_groups: int
    missing_groups: int
    notes: tuple[Note, ...]


def _rule_in(audit_or_rule: Audit | Rule) -> Rule:
    if isinstance(audit_or_rule, Rule):
        return audit_or_rule
    if not isinstance(audit_or_rule, Audit):
        raise InputError(
            f"Give an Audit or a Rule, not {type(audit_or_rule).__name__}. fairreport.load reads an audit.json."
        )
    recommendation = audit_or_rule.recommendation
    if recommendation.rule is None:
        raise InputError(
            f"This audit recommends no new rule (it says: {recommendation.action.replace('_', ' ')}), so there is "
            "nothing to apply. Its report gives the reason. A rule that decides by group needs --allow-group-rules."
        )
    return recommendation.rule


def _read(rule: Rule, data: Any, layout: Layout) -> tuple[Reader, Array, dict[str, pd.Categorical]]:
    """Every row's score and groups, read as in the audit. A row that is no person, such as a total, has no score."""
    names = [*rule.columns, rule.score]
    scan = load(data, layout, names)
    reader = Reader(scan, CellRules(rule.recode, rule.missing, layout.decimal), names)
    keys = [label_key(reader, name, rule.bins.get(name)).key for name in rule.columns]
    reader.numbers(rule.score)
    reader.settle()
    reader.check_twins()
    drop_empty_rows(reader)
    if scan.holds(totals := find_totals(reader, rule.columns, rule.columns)):
        # Someone can be called Sum, so a row is decided whatever its label, if a person could have its score.
        score = reader.numbers(rule.score)
        most = 2 * float(np.nanmax(np.abs([1, rule.threshold, *score.span(unless(totals))])))
        reader.ledger.drop(every(totals, unless(score.flag("ordinary", score.value.abs() <= most))))
    score = reader.checked_numbers(rule.score)
    codings = {name: read_labels(reader, name, rule.bins.get(name), None) for name in rule.columns}
    rows = scan.collect(ALL_ROWS, [*keys, score.name])
    scores = np.where(scan.row_mask(reader.ledger.kept), rows[score.name].to_numpy(), np.nan).astype(score.dtype)
    return reader, scores, {name: coding.categorical(rows) for name, coding in codings.items()}


def _check_scale(audit_or_rule: Audit | Rule, rule: Rule, scores: Array) -> None:
    """Refuse scores far beyond the audit's, or fractions in place of its points. A Rule has only its cut-off."""
    attributes = audit_or_rule.attributes if isinstance(audit_or_rule, Audit) else ()
    drawn = next((one.scores for one in attributes if one.scores and one.scores.distributions), None)
    if not len(scores) or not (drawn or 0 < rule.threshold < 1):
        return
    axis = (drawn.bins.values or drawn.bins.edges) if drawn else (0, 1)
    low, high = (0, 1) if axis[0] >= 0 and axis[-1] <= 1 else (axis[0], axis[-1])
    margin = (high - low) * (1 if len(scores) >= _SMALL_BATCH and drawn and not drawn.bins.logarithmic else 10)
    is_beyond = ((scores < low - margin) | (scores > high + margin)).mean() > 0.25
    if is_beyond or (drawn and _are_fractions(scores, drawn)):
        raise InputError(
            f"The scores in {shown(rule.score)} run from {scores.min():g} to {scores.max():g}, but the rule cuts at "
            f"{rule.threshold:g} on a scale of about {low:g} to {high:g}. Give scores on the audit's scale."
        )


def _are_fractions(scores: Array, audited: Scores) -> bool:
    """Whether all are from 0 to 1, and are too many to be the lowest of scores like the audited ones."""
    axis, groups = audited.bins.values or audited.bins.edges, [one.everyone for one in audited.distributions]
    if scores.min() < 0 or scores.max() > 1 or not (scores % 1).any() or min(axis[1:2], default=0) <= 1:
        return False
    # The first bin holds everyone who was audited with a score under 1.
    lowest = sum(one.n * one.shares[0] for one in groups)
    is_seldom = lowest < sum(one.n for one in groups) / 2
    return axis[0] >= 10 or (is_seldom and len(scores) >= max(_SMALL_BATCH, lowest))


def decided(audit_or_rule: Audit | Rule, data: Any, layout: Layout) -> tuple[Table, pd.Series, Applied]:
    rule = _rule_in(audit_or_rule)
    reader, scores, labels = _read(rule, data, layout)
    _check_scale(audit_or_rule, rule, scores[~np.isnan(scores)])
    table, groups = with_index(reader.scan.table, data), _groups_of(rule, labels, len(scores))
    cutoff = Cutoff(
        value=rule.threshold, positive_when=rule.positive_when, attribute=rule.attribute, by_group=rule.thresholds
    )
    positive = decide(cutoff, scores, {rule.attribute or "": groups})
    for name, favoured in ((rule.favoured, True), (rule.disfavoured, False)):
        if rule.theta and name in rule.groups:
            low, high = np.array(band(rule.thresholds.get(name, rule.threshold), rule.theta), scores.dtype)
            positive[(groups == name) & (scores > low) & (scores < high)] = favoured == (rule.positive_is == "benefit")

    blank, no_group = np.isnan(scores), np.zeros(len(scores), bool)
    for column in rule.columns:
        no_group |= labels[column].isna()
    unseen = groups.isna() & ~no_group & bool(rule.columns)
    chosen = int(positive[~blank].sum())
    applied = Applied(
        rule=rule,
        rows=len(scores),
        positive=chosen,
        negative=int((~blank).sum()) - chosen,
        blank_scores=int(blank.sum()),
        unseen_groups=int((unseen & ~blank).sum()),
        missing_groups=int((no_group & ~blank).sum()),
        notes=tuple(reader.notes),
    )
    if key_of(COLUMN) in map(key_of, table.header):
        raise InputError(f"The table already has a column {shown(COLUMN)}. Rename or remove it first.")
    return table, pd.Series(pd.arrays.IntegerArray(positive, blank)), applied


def _groups_of(rule: Rule, labels: Mapping[str, pd.Categorical], size: int) -> pd.Categorical:
    """Each row's group in the rule, however this table spells it."""
    # Each column's values are numbered as the rule lists them; one more number stands for any other value, or none.
    known = [sorted({values[side] for values in rule.groups.values()}) for side in range(len(rule.columns))]
    lookup = np.full([len(names) + 1 for names in known], UNKNOWN)
    for place, values in enumerate(rule.groups.values()):
        lookup[tuple(names.index(value) for names, value in zip(known, values, strict=True))] = place
    raw = np.zeros(size, np.intp)
    for column, names in zip(rule.columns, known, strict=True):
        number_of = {key_of(name): number for number, name in enumerate(names)}
        numbers = [number_of.get(key_of(name), len(names)) for name in labels[column].categories]
        raw = raw * (len(names) + 1) + np.array([*numbers, len(names)])[labels[column].codes]
    return pd.Categorical.from_codes(lookup.ravel()[raw], list(rule.groups))
