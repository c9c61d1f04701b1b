"""Decide new rows by a rule that an audit found."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairreport.analysis.remedies.grid import band
from fairreport.errors import InputError
from fairreport.inputs import WholeTable, read_whole
from fairreport.inputs.clean.cutoffs import decide
from fairreport.inputs.clean.labels import Labels
from fairreport.inputs.tally import UNKNOWN
from fairreport.inputs.text import key_of
from fairreport.results.audit import Audit
from fairreport.results.remedies import Rule
from fairreport.results.source import Cutoff, Note
from fairreport.settings import Layout, validated

COLUMN = "new_decision"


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


def apply_rule(
    audit_or_rule: Audit | Rule,
    data: Any,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
) -> Any:
    """A copy of the frame, or the file as a pandas frame, with `new_decision`: 1, 0, or null for a blank score.

    An audit stands for the rule that it recommends. Every row is decided: the audit's `where` does not apply.
    """
    layout = validated(Layout, {"sheet": sheet, "encoding": encoding, "decimal": decimal})
    table, decisions, _ = _decided(_rule_in(audit_or_rule), data, layout)
    return table.with_column(COLUMN, decisions)


def apply_to_file(
    audit_or_rule: Audit | Rule, data: str | PathLike[str], output: str | PathLike[str], layout: Layout | None = None
) -> Applied:
    """Write the rows of `data`, with `new_decision`, to a CSV file. Nothing is written unless all of it is."""
    rule, source, target = _rule_in(audit_or_rule), Path(data).expanduser(), Path(output).expanduser()
    if target.exists() and source.exists() and target.samefile(source):
        raise InputError(f"The output would overwrite the input, {source}. Give another file with -o.")
    if target.is_dir() or target.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".json", ".gz", ".zip"):
        raise InputError(f"The output is a CSV file, so it cannot be {target}. Give a name such as decided.csv.")
    table, decisions, applied = _decided(rule, data, layout or Layout())
    table.write_csv(target, COLUMN, decisions)
    return applied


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


def _decided(rule: Rule, data: Any, layout: Layout) -> tuple[WholeTable, pd.Series, Applied]:
    table = read_whole(
        data, layout, score=rule.score, groups=rule.columns, recode=rule.recode, bins=rule.bins, missing=rule.missing
    )
    scores, groups = table.scores, _groups_of(rule, table)
    cutoff = Cutoff(
        value=rule.threshold, positive_when=rule.positive_when, attribute=rule.attribute, by_group=rule.thresholds
    )
    positive = decide(cutoff, scores, {rule.attribute or "": groups})
    places = groups.lookup[groups.raw]
    for name, favoured in ((rule.favoured, True), (rule.disfavoured, False)):
        if rule.theta and name in groups.names:
            low, high = np.array(band(rule.thresholds.get(name, rule.threshold), rule.theta), scores.dtype)
            inside = (places == groups.names.index(name)) & (scores > low) & (scores < high)
            positive[inside] = favoured == (rule.positive_is == "benefit")

    blank, no_group = np.isnan(scores), np.zeros(len(scores), bool)
    for column in rule.columns:
        no_group |= table.groups[column].codes == UNKNOWN
    unseen = (places == UNKNOWN) & ~no_group & bool(rule.columns)
    chosen = int(positive[~blank].sum())
    applied = Applied(
        rule=rule,
        rows=len(scores),
        positive=chosen,
        negative=int((~blank).sum()) - chosen,
        blank_scores=int(blank.sum()),
        unseen_groups=int((unseen & ~blank).sum()),
        missing_groups=int((no_group & ~blank).sum()),
        notes=table.notes,
    )
    return table, pd.Series(pd.arrays.IntegerArray(positive, blank)), applied


def _groups_of(rule: Rule, table: WholeTable) -> Labels:
    """Each row's place among the rule's groups, however this table spells them."""
    # Each column's values are numbered as the rule lists them; one more number stands for any other value, or none.
    known = [sorted({values[side] for values in rule.groups.values()}) for side in range(len(rule.columns))]
    lookup = np.full([len(names) + 1 for names in known], UNKNOWN)
    for place, values in enumerate(rule.groups.values()):
        lookup[tuple(names.index(value) for names, value in zip(known, values, strict=True))] = place
    raw = np.zeros(len(table.scores), np.intp)
    for column, names in zip(rule.columns, known, strict=True):
        number_of = {key_of(name): number for number, name in enumerate(names)}
        numbers = [number_of.get(key_of(name), len(names)) for name in table.groups[column].categories]
        raw = raw * (len(names) + 1) + np.array([*numbers, len(names)])[table.groups[column].codes]
    return Labels(tuple(rule.groups), lookup.ravel(), raw)
