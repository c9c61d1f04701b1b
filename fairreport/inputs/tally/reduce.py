"""A table, reduced once to the Reading that an audit starts from."""

from dataclasses import dataclass

import numpy as np

from fairreport.errors import InputError, shown
from fairreport.inputs.clean.cleaner import Cleaner
from fairreport.inputs.clean.cutoffs import decide, resolve_cutoff
from fairreport.inputs.clean.features import read_features
from fairreport.inputs.clean.people import choose_people, label_people, origin_of
from fairreport.inputs.clean.yes_no import YesNo, read_yes_no
from fairreport.inputs.reading import Reading
from fairreport.inputs.table import Table
from fairreport.inputs.tally import UNKNOWN, FeatureRows, Tally
from fairreport.inputs.tally.cells import find_cells
from fairreport.inputs.tally.extremes import find_extreme
from fairreport.settings import Config
from fairreport.stats import Array

# Fourth powers of amounts are summed, and must stay finite.
_LARGEST_AMOUNT = 1e60


@dataclass(frozen=True)
class _Measures:
    """For every row of the table. `values` are the scores or the amounts."""

    values: Array | None
    decision: YesNo | None = None
    outcome: YesNo | None = None
    actual: Array | None = None
    exposure: Array | None = None


def reduce_table(table: Table, config: Config) -> Reading:
    cleaner = choose_people(table, config, [] if config.amount else [config.outcome, config.decision])
    measures = _read_amounts(cleaner, config) if config.amount else _read_decisions(cleaner, config)
    labels, reference, lost = label_people(cleaner, config)
    take = cleaner.ledger.take
    people, values = take(cleaner.ledger.people), take(measures.values)
    actual, exposure = take(measures.actual), take(measures.exposure)
    size = len(labels[config.groups[0]].raw)

    cutoff = None
    if config.threshold is not None:
        scored = ~np.isnan(values) if measures.decision else slice(None)
        cutoff = resolve_cutoff(config, values[scored], None if people is None else people[scored], labels)
    if measures.decision:
        decision = take(measures.decision.values)
    else:
        decision = decide(cutoff, values, labels) if cutoff else np.zeros(size, np.int8)
    if measures.outcome:
        outcome = take(measures.outcome.values)
    else:
        outcome = np.full(size, UNKNOWN, np.int8)
        if actual is not None:
            outcome[~np.isnan(actual)] = 1

    cells = find_cells([*labels.values(), outcome, decision], people)
    sums = rows = extreme = None
    if config.amount:
        least, most = map(take, table.amount_range) if table.amount_range else (values, values)
        extreme, is_extreme = find_extreme(least, most, people)
        if table.sums is None:
            sums = cells.sums(values, actual, exposure, extreme)
        else:
            sums = cells.merged_sums({name: take(terms) for name, terms in table.sums.items()}, is_extreme)
    if config.features:
        features = read_features(cleaner, config.features)
        amount, score = (values, None) if config.amount else (None, values)
        rows = FeatureRows(features, cells.of_row.astype(np.intp), people, amount, actual, exposure, score)
    tally = Tally(
        labels={column: found.names for column, found in labels.items()},
        codes=dict(zip(labels, cells.parts, strict=False)),
        outcome=cells.parts[-2],
        decision=cells.parts[-1],
        count=cells.count,
        runs=None if values is None else cells.runs(values),
        sums=sums,
        rows=rows,
    )
    return Reading(
        tally=tally,
        cutoff=cutoff,
        reference=reference,
        outcome_yes=measures.outcome.yes if measures.outcome else (),
        outcome_no=measures.outcome.no if measures.outcome else (),
        decision_yes=measures.decision.yes if measures.decision else (),
        extreme_amount=extreme,
        lost=lost,
        **origin_of(cleaner),
    )


def read_outcome(cleaner: Cleaner, config: Config) -> YesNo | None:
    if config.outcome is None:
        return None
    return read_yes_no(cleaner, config.outcome, "outcome", config.outcome_positive, config.outcome_negative)


def _read_decisions(cleaner: Cleaner, config: Config) -> _Measures:
    decision = scores = None
    if config.decision:
        decision = read_yes_no(cleaner, config.decision, "decision", config.decision_positive, config.decision_negative)
        if decision.has_unknown:
            cleaner.ledger.lose(decision.values == UNKNOWN, "no decision")
    if config.score:
        scores = cleaner.numbers(config.score)
        blank = _blanks(cleaner, config.score, scores, "--score")
        if decision is None:
            cleaner.ledger.lose(blank, "no score")
        elif cleaner.ledger.first(blank) is not None:
            sentence = "People with a decision but no score count in the rates, and are left out of the curves."
            cleaner.note("other", config.score, sentence)
    return _Measures(scores, decision, read_outcome(cleaner, config))


def _read_amounts(cleaner: Cleaner, config: Config) -> _Measures:
    assert config.amount is not None
    amounts = _amounts(cleaner, config.amount)
    cleaner.ledger.lose(_blanks(cleaner, config.amount, amounts, "--amount"), "no amount")
    exposure = actual = None
    if config.exposure:
        exposure = _amounts(cleaner, config.exposure)
        way_out = f"Correct it, or leave such rows out with --where {shown(config.exposure + '>0')}."
        cleaner.refuse_any(config.exposure, exposure < 0, f"but an exposure cannot be negative. {way_out}")
        cleaner.ledger.lose(_blanks(cleaner, config.exposure, exposure, "--exposure"), "no exposure")
        cleaner.ledger.exclude(exposure == 0, "an exposure of zero")
        if not cleaner.ledger.used:
            raise InputError(f"The column {shown(config.exposure)} is 0 in every row. Check --exposure.")
    if config.outcome:
        actual = _amounts(cleaner, config.outcome)
        _blanks(cleaner, config.outcome, actual, "--outcome")
    return _Measures(amounts, actual=actual, exposure=exposure)


def _amounts(cleaner: Cleaner, name: str) -> Array:
    values = cleaner.numbers(name).astype(np.float64, copy=False)
    cleaner.refuse_any(
        name, abs(values) > _LARGEST_AMOUNT, "which is too large. Correct it, or name it with --missing."
    )
    return values


def _blanks(cleaner: Cleaner, name: str, values: Array, flag: str) -> Array:
    blank = np.isnan(values)
    if cleaner.ledger.first(~blank) is None:
        raise InputError(f"The column {shown(name)} is blank in every row that is audited. Check {flag}.")
    return blank
