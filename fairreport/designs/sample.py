"""The people that the designs are fitted to: checked, accounted for, and in an order that no file can change."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairreport.designs.columns import row_hashes
from fairreport.errors import InputError, listed, shown
from fairreport.inputs import CleanRows, read_rows
from fairreport.inputs.clean.labels import match_name
from fairreport.results.source import Exclusion, Note, Rows
from fairreport.settings import Config
from fairreport.settings.designs import Designs
from fairreport.stats import Array

# Fitting needs a row for each person, so counts are spelled out.
_MOST_COUNTED = 2_000_000


@dataclass(frozen=True)
class Sample:
    """One entry a person in each.

    labels: the groups and strata. columns: the features, the audits' own `features`, `along`, and any repeating id.
    target: what a learner fits: the outcome, or two columns of claims and cost.
    actual: what a prediction is measured against; NaN where it is not known.
    origin: the ledger, notes and file; its frame is dropped.
    """

    labels: pd.DataFrame
    columns: pd.DataFrame
    target: Array
    actual: Array
    exposure: Array | None
    origin: CleanRows

    @property
    def known(self) -> Array:
        return ~np.isnan(self.actual)


def read_sample(source: Any, config: Config, designs: Designs) -> Sample:
    outcome = None if designs.task == "frequency_severity" else config.outcome
    _check_roles(config, designs, outcome)
    origin, labels, frame = _read(source, config.model_copy(update={"outcome": outcome}), designs)
    people = frame.pop(config.count).to_numpy() if config.count else np.ones(len(frame), np.int64)
    if config.count and people.sum() > _MOST_COUNTED:
        raise InputError(
            f"The counts add up to {people.sum():,} people, and the designs are fitted to at most {_MOST_COUNTED:,} "
            "from a table of counts. Use a sample of them."
        )
    kept, rows = _with_exposure(frame, people, designs.exposure, origin.rows)
    frame, labels, people = frame[kept], labels[kept], people[kept]
    if designs.claims and designs.cost:
        frame = _checked_claims(frame, people, designs.claims, designs.cost)
        if ((frame[designs.claims] > 0) & (frame[designs.cost] == 0)).any():
            origin = replace(origin, notes=(*origin.notes, Note(code="nil_claims", column=designs.cost)))

    # Only what the models use decides the order, so that a change of `along` or `within` changes no fit.
    measured = [name for name in (outcome, designs.claims, designs.cost, designs.exposure) if name]
    parts = [pd.concat([labels, frame], axis=1), frame[measured], frame[sorted(designs.features)]]
    order = np.lexsort([*map(row_hashes, parts), row_hashes(labels[sorted(config.groups)])])
    order = np.repeat(order, people[order])
    frame, labels = frame.iloc[order].reset_index(drop=True), labels.iloc[order].reset_index(drop=True)
    for name, levels in designs.ordered.items():
        frame[name] = _in_order(frame[name], levels)

    exposure = frame[designs.exposure].to_numpy() if designs.exposure else None
    target = frame[outcome or [designs.claims, designs.cost]].to_numpy(float)
    actual = target if outcome else target[:, 1] / (1 if exposure is None else exposure)
    if len(np.unique(actual[~np.isnan(actual)])) < 2:
        raise InputError(f"The column {shown(outcome or designs.cost)} does not vary, so there is nothing to predict.")
    labels = labels.apply(lambda column: column.cat.remove_unused_categories())
    return Sample(labels, frame, target, actual, exposure, replace(origin, frame=pd.DataFrame(), rows=rows))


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


def _read(source: Any, config: Config, designs: Designs) -> tuple[CleanRows, pd.DataFrame, pd.DataFrame]:
    labelled = [*config.groups, *config.within]
    along = [designs.along] if designs.along and designs.along not in labelled else []
    repeating = [config.id] if config.id and config.repeats == "keep" else []
    features = list(dict.fromkeys([*designs.features, *config.features, *along, *repeating]))
    wanted: dict[str, Any] = {
        "numbers": [name for name in (designs.claims, designs.cost, designs.exposure) if name],
        "features": features,
        "categorical": list(designs.ordered),
        "binary_outcome": designs.task == "binary",
    }
    origin = read_rows(source, config, **wanted)
    frame = origin.frame.drop(columns=labelled)
    if strata := [name for name in config.within if name in features]:
        # A stratum comes back as labels or bands, and the model needs the column as it is.
        bins = {name: edges for name, edges in config.bins.items() if name in config.groups}
        frame[strata] = read_rows(source, config.model_copy(update={"within": (), "bins": bins}), **wanted).frame[
            strata
        ]
    return origin, origin.frame[labelled], frame


def _with_exposure(frame: pd.DataFrame, people: Array, name: str | None, rows: Rows) -> tuple[Array, Rows]:
    if name is None:
        return np.ones(len(frame), bool), rows
    exposure = frame[name].to_numpy()
    _refuse(people, exposure < 0, f"a negative {shown(name)}", f"{name}>0")
    if not (exposure > 0).any():
        raise InputError(f"The column {shown(name)} is 0 or blank in every row. Check `exposure`.")
    counts: Any = {"no_exposure": people[np.isnan(exposure)].sum(), "zero_exposure": people[exposure == 0].sum()}
    excluded = [Exclusion(code=reason, count=int(count)) for reason, count in counts.items() if count]
    used = int(people[exposure > 0].sum())
    return exposure > 0, Rows(read=rows.read, used=used, excluded=(*rows.excluded, *excluded))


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
