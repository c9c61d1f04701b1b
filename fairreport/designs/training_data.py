"""The people that the designs are fitted to: checked, accounted for, and in an order that no file can change."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairreport.designs.columns import row_hashes
from fairreport.errors import InputError, listed, shown
from fairreport.inputs.clean.labels import match_name
from fairreport.inputs.clean.people import clean, columns_named
from fairreport.inputs.reading import CleanedFrame
from fairreport.inputs.sources import load
from fairreport.inputs.tally import UNKNOWN
from fairreport.results.source import Note
from fairreport.settings import Config
from fairreport.settings.designs import Designs
from fairreport.stats import Array

# Fitting needs a row for each person, so counts are spelled out.
MOST_COUNTED = 2_000_000


@dataclass(frozen=True)
class TrainingData:
    """The people that the designs are fitted to, with one entry a person in each field.

    frame: what an audit reads. labels: its groups and strata, as a table.
    columns: the features, `along`, any repeating id, and what is measured.
    target: what a learner fits: the outcome, or two columns of claims and cost.
    actual: what a prediction is measured against; NaN where it is not known.
    set_aside: a mask of the few who are in no figure. A model fitted to them would give their outcomes away.
    """

    frame: CleanedFrame
    labels: pd.DataFrame
    columns: pd.DataFrame
    target: Array
    actual: Array
    exposure: Array | None
    set_aside: Array | bool = False

    @property
    def known(self) -> Array:
        """A mask of the people who can be fitted to."""
        return ~(np.isnan(self.actual) | self.set_aside)


def read_training_data(source: Any, config: Config, designs: Designs) -> TrainingData:
    outcome = None if designs.task == "frequency_severity" else config.outcome
    _check_roles(config, designs, outcome)
    frame, columns = _read(source, config, designs, outcome)
    labels, people = pd.DataFrame(frame.labels), np.ones(len(columns), np.int64) if frame.count is None else frame.count
    if config.count and people.sum() > MOST_COUNTED:
        raise InputError(
            f"The counts add up to {people.sum():,} people, and the designs are fitted to at most {MOST_COUNTED:,} "
            "from a table of counts. Use a sample of them."
        )
    if designs.claims and designs.cost:
        columns = _checked_claims(columns, people, designs.claims, designs.cost)
        if ((columns[designs.claims] > 0) & (columns[designs.cost] == 0)).any():
            notes = (*frame.origin.notes, Note(code="nil_claims", column=designs.cost))
            frame = replace(frame, origin=replace(frame.origin, notes=notes))

    # Only what the models use decides the order, so that a change of `along` or `within` changes no fit.
    measured = [name for name in (outcome, designs.claims, designs.cost, designs.exposure) if name]
    parts = [pd.concat([labels, columns, frame.features], axis=1), columns[measured], columns[sorted(designs.features)]]
    order = np.lexsort([*map(row_hashes, parts), row_hashes(labels[sorted(config.groups)])])
    order = np.repeat(order, people[order])
    frame, columns = frame.take(order), columns.iloc[order].reset_index(drop=True)
    for name, levels in designs.ordered.items():
        columns[name] = _in_order(columns[name], levels)

    exposure = columns[designs.exposure].to_numpy() if designs.exposure else None
    target = columns[outcome or [designs.claims, designs.cost]].to_numpy(float)
    actual = target if outcome else target[:, 1] / (1 if exposure is None else exposure)
    if len(np.unique(actual[~np.isnan(actual)])) < 2:
        raise InputError(f"The column {shown(outcome or designs.cost)} does not vary, so there is nothing to predict.")
    return TrainingData(frame, pd.DataFrame(frame.labels), columns, target, actual, exposure)


def _check_roles(config: Config, designs: Designs, outcome: str | None) -> None:
    if designs.task != "frequency_severity" and not outcome:
        raise InputError(f"The task {designs.task} needs `outcome`, the column to predict, above the first [table].")
    for name in (*designs.features, *config.features):
        if match_name(name, config.groups):
            raise InputError(
                f"{shown(name)} is a protected attribute, which M0 adds itself. Leave it out of the features."
            )
        if match_name(name, filter(None, (config.outcome, designs.claims, designs.cost, config.count))):
            raise InputError(f"{shown(name)} is an outcome or a count, so it cannot be a feature too.")
    for name in filter(None, (outcome, designs.claims, designs.cost, designs.exposure)):
        if match_name(name, (*config.groups, *config.within)):
            raise InputError(f"{shown(name)} is measured, so it cannot be a group or a stratum too.")
    if designs.bands and designs.along in (*config.groups, *config.within):
        raise InputError(f"{shown(designs.along)} is a group or a stratum, so give its edges in `bins`, not `bands`.")


def _read(source: Any, config: Config, designs: Designs, outcome: str | None) -> tuple[CleanedFrame, pd.DataFrame]:
    """The cleaned frame, and the columns that the models use. The user's own score or decision is ignored."""
    along = [designs.along] if designs.along and designs.along not in (*config.groups, *config.within) else []
    repeating = [config.id] if config.id and config.repeats == "keep" else []
    features = list(dict.fromkeys([*designs.features, *along, *repeating]))
    numbers = [name for name in (designs.claims, designs.cost, designs.task != "binary" and outcome) if name]
    roles = {"score": None, "decision": None, "amount": None, "outcome": outcome, "exposure": designs.exposure}
    config = config.model_copy(update=roles)
    table = clean(load(source, config, [*columns_named(config), *numbers, *features]), config, numbers, features)
    frame = table.collect_rows(config.regressors)
    measured = {name: values.astype(np.float64) for name, values in frame.numbers.items()}
    measured |= {name: np.where(answers == UNKNOWN, np.nan, answers) for name, answers in frame.answers.items()}
    columns = table.features(features, list(designs.ordered), frame.count)
    return replace(frame, origin=table.origin()), pd.DataFrame(dict(columns.items()) | measured)


def _checked_claims(frame: pd.DataFrame, people: Array, claims: str, cost: str) -> pd.DataFrame:
    """A blank cost beside no claims is 0. Any other blank could mean none or not known, which differ."""
    frame = frame.assign(**{cost: frame[cost].mask(frame[cost].isna() & (frame[claims] == 0), 0)})
    for name in (claims, cost):
        _refuse(people, frame[name].isna(), f"a blank {shown(name)}, which could mean 0 or not known", f"{name}>=0")
        _refuse(people, frame[name] < 0, f"a negative {shown(name)}, which the model cannot fit", f"{name}>=0")
    _refuse(people, (frame[cost] > 0) & (frame[claims] == 0), f"a {shown(cost)} above 0 and no {shown(claims)}", None)
    return frame


def _refuse(people: Array, faulty: Any, fault: str, keep: str | None) -> None:
    if count := int(people[np.asarray(faulty)].sum()):
        way_out = f", or leave such rows out with where = [{shown(keep)}]" if keep else ""
        raise InputError(f"{count:,} {'row has' if count == 1 else 'rows have'} {fault}. Correct the data{way_out}.")


def _in_order(column: pd.Series, levels: tuple[str, ...]) -> pd.Series:
    present = list(column.cat.remove_unused_categories().cat.categories)
    spelled = list(dict.fromkeys(filter(None, (match_name(level, present) for level in levels))))
    if unplaced := [name for name in present if name not in spelled]:
        raise InputError(
            f"designs.ordered does not place {listed(unplaced)} of {shown(column.name)}. List every level."
        )
    return column.cat.set_categories(spelled, ordered=True)
