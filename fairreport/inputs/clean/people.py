"""From a table's rows to the people who are audited. These rules are the same for every engine and command."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from fairreport.errors import InputError, listed, shown
from fairreport.inputs.clean.features import read_collected, read_features
from fairreport.inputs.clean.filters import Filter, apply_filter, filter_key
from fairreport.inputs.clean.identifiers import COUNT, find_suspects
from fairreport.inputs.clean.labels import Coding, count_lost, label_key, read_labels, resolve_name, weigh_lost
from fairreport.inputs.clean.missing_codes import check_missing_codes, codes_among_groups
from fairreport.inputs.clean.number_column import NumberColumn
from fairreport.inputs.clean.reader import Reader, all_blank
from fairreport.inputs.clean.repeated_people import check_not_stage_rows, check_repeated_people
from fairreport.inputs.clean.repeats import handle_repeats
from fairreport.inputs.clean.rules import CellRules
from fairreport.inputs.clean.stray_rows import drop_empty_rows, find_totals
from fairreport.inputs.clean.yes_no import YesNo, read_decision, read_yes_no
from fairreport.inputs.counts import check_positives, count_flags, count_people, positives_by_row, split
from fairreport.inputs.periods import lost_in_periods, period_key, read_periods
from fairreport.inputs.probabilities import ProbabilityColumns
from fairreport.inputs.reading import CleanedFrame, Origin, Sampling
from fairreport.inputs.sampling import (
    check_clusters,
    check_dominance,
    codes_of,
    lies_within,
    repeating,
    scaled,
    shares_of,
)
from fairreport.inputs.scan import Scan, unless
from fairreport.inputs.scan.memory import MemoryScan
from fairreport.inputs.tally import UNKNOWN
from fairreport.limits import MOST_GROUPS, MOST_STRATA
from fairreport.settings import Config
from fairreport.stats import Array

# Fourth powers of amounts are summed, and must stay finite.
_LARGEST_AMOUNT = 1e60
_MOST_COUNT_ROWS = 2000
_TOO_LARGE = "which is too large. Correct it, or name it with --missing."


@dataclass(frozen=True)
class CleanedTable:
    """All that was decided about a table, whose rows are still on their engine. `reader.ledger.kept` selects them."""

    reader: Reader
    decided: Origin
    labels: Mapping[str, Coding]
    answers: Mapping[str, Coding]
    numbers: Mapping[str, NumberColumn]
    codes_in_groups: Mapping[str, str]
    config: Config

    @property
    def keys(self) -> list[str]:
        return _unique(*(coding.values.key for coding in (*self.labels.values(), *self.answers.values())))

    @property
    def quantities(self) -> list[str]:
        """The scan's columns of numbers, the count among them."""
        return _unique(*(one.name for one in self.numbers.values()), self.reader.ledger.count)

    def origin(self) -> Origin:
        """With the notes so far, which reading features can add to."""
        return replace(self.decided, notes=tuple(self.reader.notes))

    def collect(self, features: Sequence[str] = ()) -> CleanedFrame:
        """The people in memory. Without numbers or features, the summary already holds them."""
        scan, ledger = self.reader.scan, self.reader.ledger
        if not self.numbers and not features and not self.config.clustered_by:
            people = ledger.people()
            if name := self.config.positives:
                return self._split(scan.summary.select(self.keys), people, positives_by_row(self.reader, name))[1]
            return self.frame_of(scan.summary.select(self.keys).filter(people > 0), people[people > 0])
        return self.collect_rows(features)

    def collect_rows(self, features: Sequence[str] = ()) -> CleanedFrame:
        ledger = self.reader.ledger
        in_memory = isinstance(self.reader.scan, MemoryScan)
        as_typed = [f"c{self.reader.places[name]}" for name in (*self._id_columns, *(() if in_memory else features))]
        positives = self.reader.numbers(self.config.positives).name if self.config.positives else None
        table = self.reader.scan.collect(ledger.kept, _unique(*self.keys, *self.quantities, *as_typed, positives))
        factors = [table[name] for name in ("rows", ledger.count) if name in table.column_names]
        count = np.prod(factors, axis=0, dtype=np.int64) if factors else None
        columns, categorical = None, self.config.categorical
        if features and in_memory:
            columns = self.features(features, categorical, count)
        elif features:
            columns = read_collected(self.reader, table, features, categorical, count, self.codes_in_groups)
        if positives and count is not None:
            alike = table["rows"].to_numpy() if "rows" in table.column_names else 1
            table, frame = self._split(table, count, table[positives].to_numpy().astype(np.int64) * alike, columns)
        else:
            frame = self.frame_of(table, count, columns)
        return self._with_sampling(table, frame)

    def _split(
        self, table: pa.Table, people: Array, positives: Array, features: pd.DataFrame | None = None
    ) -> tuple[pa.Table, CleanedFrame]:
        """The rows as a table with a decision and a count would hold them."""
        rows, count, decisions = split(people, positives)
        table, features = table.take(rows), None if features is None else features.iloc[rows].reset_index(drop=True)
        frame = self.frame_of(table, count, features)
        return table, replace(frame, answers={**frame.answers, str(self.config.positives): decisions})

    @property
    def _id_columns(self) -> list[str]:
        return _unique(self.config.cluster, self.config.id if self.config.repeats == "keep" else None)

    def _with_sampling(self, table: pa.Table, frame: CleanedFrame) -> CleanedFrame:
        reader, config, count = self.reader, self.config, frame.count
        codes = {name: codes_of(table[f"c{reader.places[name]}"], reader.rules(name)) for name in self._id_columns}
        for name in (name for name, ids in codes.items() if ids.min() < 0):
            reader.note("blank_ids", name)
        person, cluster = (
            repeating(codes[name], count, name) if name in codes else None
            for name in (config.id or "", config.cluster or "")
        )
        if person is not None and config.stages:
            check_not_stage_rows(person, frame.labels[str(config.decision)].codes, count, str(config.id))
        if cluster is not None:
            check_clusters(cluster, str(config.cluster))
            groups = [frame.labels[name].codes for name in config.recorded]
            groups += [one.mixture() for one in frame.probabilities(config).values()]
            if not config.id and lies_within(cluster, groups):
                person = cluster
        weight = scaled(frame.numbers[config.weight], count) if config.weight else None
        share = None if person is None else shares_of(person, count)
        sampling = Sampling(weight, person if cluster is None else cluster, share, person)
        frame = replace(frame, origin=self.origin(), sampling=sampling)
        # A cluster that may be a person is protected as one, but one large school may well dominate a group.
        check_dominance(frame, person if config.id else None, config)
        return frame

    def features(self, names: Sequence[str], categorical: Sequence[str], count: Array | None) -> pd.DataFrame:
        return read_features(self.reader, names, categorical, count, self.codes_in_groups)

    def frame_of(self, table: pa.Table, count: Array | None, features: pd.DataFrame | None = None) -> CleanedFrame:
        """From collected rows, which have the keys and the numbers."""
        return CleanedFrame(
            origin=self.origin(),
            labels={name: coding.categorical(table) for name, coding in self.labels.items()},
            answers={name: coding.codes(table) for name, coding in self.answers.items()},
            numbers={
                name: table[one.name].to_numpy().astype(one.dtype, copy=False) for name, one in self.numbers.items()
            },
            count=count,
            features=features,
        )


def columns_named(config: Config) -> list[str]:
    """Every column that the settings use."""
    measures = (config.score, config.decision, config.amount, config.exposure, config.outcome)
    others = config.count, config.positives, config.id, config.order, config.weight, config.cluster, config.period
    filtered = [Filter.parse(text).column for text in config.where]
    labels = *config.recorded, *config.probability_columns, *config.within
    return _unique(*labels, *measures, *config.regressors, *filtered, *others)


def _unique(*names: str | None) -> list[str]:
    return [name for name in dict.fromkeys(names) if name is not None]


def clean(scan: Scan, config: Config, numbers: Sequence[str] = (), features: Sequence[str] = ()) -> CleanedTable:
    """Decide who is audited, and what their cells mean. `numbers` and `features` are further columns, for a model."""
    conditions = [Filter.parse(text, number) for number, text in enumerate(config.where)]
    labelled = [*config.recorded, *config.within]
    amounts = [name for name in (config.amount, config.exposure, config.amount and config.outcome) if name]
    quantities = _unique(config.score or None, *amounts, config.weight, *config.probability_columns, *numbers)
    yes_no = [name for name in (config.outcome, config.decision) if name and name not in quantities]
    names = _unique(*columns_named(config), *numbers, *features)
    rules = CellRules(config.recode, config.missing, config.decimal, config.count, config.positives)
    rules.check_columns([*scan.table.header, *names])
    suspects = find_suspects(scan, config)
    only_numbers = config.score, config.amount, config.exposure, config.weight, *config.probability_columns
    reader = Reader(scan, rules, names, () if config.decimal == "," or config.recode else only_numbers, suspects)
    estimated = {name: ProbabilityColumns(reader, name, titles) for name, titles in config.probabilities.items()}

    def register_keys() -> None:
        for name in (*labelled, *yes_no):
            label_key(reader, name, config.bins.get(name))
        if config.period:
            period_key(reader, config.period)
        for name in quantities:
            reader.numbers(name)
        for probabilities in estimated.values():
            probabilities.register()
        for condition in conditions:
            filter_key(reader, condition)
        for name in amounts:
            _too_large(reader.numbers(name))
        for name in _unique(config.exposure, config.weight):
            _signs(reader.numbers(name))
        for name in _unique(config.count, config.positives):
            count_flags(reader.numbers(name))

    # With every key registered first, one pass over the table serves all the rules.
    register_keys()
    if reader.settle():
        register_keys()
    if not len(scan.summary):
        raise InputError("The table has no rows.")
    reader.check_twins()
    drop_empty_rows(reader)
    # A totals row holds no people, so it counts once, whatever its own count says.
    reader.ledger.exclude(find_totals(reader, config.recorded, [*labelled, *yes_no]), "totals_row")
    in_groups = codes_among_groups(reader, [name for name in labelled if name not in config.bins])
    check_missing_codes(reader, in_groups, labelled, yes_no)
    if config.count:
        count_people(reader, config.count, config.positives)
    if not reader.ledger.used:
        raise InputError("The table has no people in it: every row is empty, a total, or has a count of 0.")
    for condition in conditions:
        before = reader.ledger.used
        apply_filter(reader, condition)
        is_audited = condition.column in (config.decision, config.score, config.amount, config.positives)
        if is_audited and reader.ledger.used < before:
            reader.note("filtered_on_result", condition.column)
    if config.id:
        rest = _unique(
            config.outcome,
            *labelled,
            *quantities,
            config.count,
            config.cluster,
            config.period,
            *config.features,
            *features,
        )
        handle_repeats(reader, config, [name for name in rest if name not in (config.score, config.amount, *yes_no)])
    decision = _read_measures(reader, config)
    if config.weight:
        _check_weights(reader, config.weight)
    outcome = None
    if config.outcome in yes_no:
        outcome = read_yes_no(reader, str(config.outcome), "outcome", config.outcome_positive, config.outcome_negative)
    columns = {name: reader.checked_numbers(name) for name in quantities}
    labels, lost = _label_people(reader, config)
    for name, probabilities in estimated.items():
        probabilities.check()
        lost |= {name: probabilities.lost()} if reader.ledger.lost else {}
    groups = {name: one.names for name, one in labels.items()} | config.probabilities
    reference = {
        column: resolve_name("--reference", column, wanted, list(groups[column]))
        for column, wanted in config.reference.items()
    }
    if suspects:
        bands = (one.bands() for one in estimated.values())
        check_repeated_people(reader, config, suspects, [*(labels[name] for name in config.recorded), *bands])
    _note_unused_count(reader, config)
    origin = Origin(
        rows=reader.ledger.rows(),
        reference=reference,
        file=scan.table.file,
        file_sha256=scan.table.sha256(),
        encoding=scan.table.encoding,
        outcome_yes=outcome.yes if outcome else (),
        outcome_no=outcome.no if outcome else (),
        decision_yes=decision.yes if decision else (),
        lost=lost,
        lost_weight={
            name: estimated[name].weigh_lost(config.weight)
            if name in estimated
            else weigh_lost(reader, name, config.bins.get(name), labels[name], config.weight)
            for name in config.groups
            if config.weight and reader.ledger.lost
        },
    )
    if config.period:
        labels[config.period] = read_periods(reader, config.period, config.every)
        origin = replace(origin, lost_in_period=lost_in_periods(reader, config, labels, estimated))
    if decision and decision.stages:
        labels[decision.column] = decision.stages
    answers = {one.column: one.coding for one in (outcome, decision) if one}
    return CleanedTable(reader, origin, labels, answers, columns, in_groups, config)


def _too_large(column: NumberColumn) -> nw.Expr:
    return column.flag("too_large", (column.value > _LARGEST_AMOUNT) | (column.value < -_LARGEST_AMOUNT))


def _signs(column: NumberColumn) -> tuple[nw.Expr, nw.Expr]:
    return column.flag("negative", column.value < 0), column.flag("zero", column.value == 0)


def _check_weights(reader: Reader, name: str) -> None:
    column = reader.checked_numbers(name)
    negative, zero = _signs(column)
    way_out = f"Correct it, or leave such rows out with --where {shown(name + '>0')}."
    reader.refuse_any(name, column.blank, f"but --weight needs a number in every row. {way_out}")
    reader.refuse_any(name, negative, f"but a weight cannot be negative. {way_out}")
    reader.ledger.exclude(zero, "zero_weight")
    if not reader.ledger.used:
        raise InputError(f"The column {shown(name)} is 0 in every row. Check --weight.")


def _read_measures(reader: Reader, config: Config) -> YesNo | None:
    """Leave out the people who lack what is audited, and return the decisions if they are a column."""
    ledger, decision = reader.ledger, None
    if config.decision:
        decision = read_decision(reader, config)
        ledger.lose(decision.coding.values.where(decision.coding.lookup == UNKNOWN), "no_decision")
    if config.positives:
        check_positives(reader, config)
    if config.score:
        blank = _blanks(reader, config.score, "--score")
        if decision is None:
            ledger.lose(blank, "no_score")
        elif ledger.people_in(blank):
            reader.note("unscored", config.score)
    if config.amount:
        ledger.lose(_blank_amounts(reader, config.amount, "--amount"), "no_amount")
        if (amounts := reader.numbers(config.amount)).has_percent and ledger.people_in(amounts.percent):
            reader.note("percentages", config.amount)
    if config.exposure:
        blank = _blank_amounts(reader, config.exposure, "--exposure")
        negative, zero = _signs(reader.numbers(config.exposure))
        way_out = f"Correct it, or leave such rows out with --where {shown(config.exposure + '>0')}."
        reader.refuse_any(config.exposure, negative, f"but an exposure cannot be negative. {way_out}")
        ledger.lose(blank, "no_exposure")
        ledger.exclude(zero, "zero_exposure")
        if not ledger.used:
            raise InputError(f"The column {shown(config.exposure)} is 0 in every row. Check --exposure.")
    if config.amount and config.outcome:
        _blank_amounts(reader, config.outcome, "--outcome")
    return decision


def _blanks(reader: Reader, name: str, flag: str) -> nw.Expr:
    blank = reader.checked_numbers(name).blank
    if not reader.ledger.people_in(unless(blank)):
        raise all_blank(name, flag)
    return blank


def _blank_amounts(reader: Reader, name: str, flag: str) -> nw.Expr:
    blank = _blanks(reader, name, flag)
    reader.refuse_any(name, _too_large(reader.numbers(name)), _TOO_LARGE)
    return blank


def _label_people(reader: Reader, config: Config) -> tuple[dict[str, Coding], dict[str, dict[str | None, int]]]:
    """The kept rows' groups and strata, and the groups of those who were lost to a blank."""
    labels, lost = {}, {}
    for name in (*config.recorded, *config.within):
        is_group = name in config.groups
        labels[name] = read_labels(reader, name, config.bins.get(name), MOST_GROUPS if is_group else MOST_STRATA)
        names = labels[name].names
        if is_group and reader.ledger.lost:
            lost[name] = count_lost(reader, name, config.bins.get(name), names)
        if is_group and len(names) < 2:
            raise _one_group(name, names, [one for one in lost.get(name, ()) if one and one not in names], reader)
        if not names:
            raise all_blank(name, "--within")
    return labels, lost


def _one_group(name: str, names: Sequence[str], gone: Sequence[str], reader: Reader) -> InputError:
    held = f"only one group, {shown(names[0])}" if names else "no recorded group"
    reasons = " or ".join(code.replace("_", " ") for code in reader.ledger.lost)
    cause = f"Everyone in {listed(gone)} was left out for having {reasons}. Fill in those blanks."
    return InputError(
        f"Among the rows that are audited, the column {shown(name)} has {held}, so there is nothing to "
        f"compare. {cause if gone else 'Check --group, --where and --bins.'}"
    )


def _note_unused_count(reader: Reader, config: Config) -> None:
    """A short table with a column called, say, `applicants` is likely to hold counts."""
    if not config.count and reader.scan.sizes.sum() <= _MOST_COUNT_ROWS:
        for place, title in enumerate(reader.scan.table.header):
            if place not in reader.places.values() and re.match(COUNT, title.strip().casefold()):
                reader.note("unused_count", title.strip())
