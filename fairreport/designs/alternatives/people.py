"""The people of a search: read with the current model's output, and split three ways whatever their order."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fairreport.designs.alternatives.copies import refuse_copies
from fairreport.designs.columns import row_hashes
from fairreport.designs.training_data import MOST_COUNTED, TrainingData
from fairreport.errors import InputError, nearest, shown
from fairreport.inputs.clean.labels import match_name
from fairreport.inputs.clean.people import clean, columns_named
from fairreport.inputs.reading import CleanedFrame
from fairreport.inputs.sources import load
from fairreport.inputs.tally import UNKNOWN
from fairreport.results.source import Rows
from fairreport.settings import Config
from fairreport.settings.alternatives import Alternatives
from fairreport.stats import Array

FIT, CHOOSE, REPORT = range(3)
# Of every ten people in turn, four are fitted to, three choose, and three are reported on.
_TURNS = np.array([FIT, CHOOSE, REPORT] * 3 + [FIT])
_FEWEST_PEOPLE, _FEWEST_CLUSTERS, _FEWEST_OUTCOMES = 300, 100, 10


def check_settings(config: Config, settings: Alternatives) -> None:
    """Refuse, before the table is read, what a search lacks or could not honour."""
    features, attribute = config.features, settings.attribute
    protected = next((name for name in features if match_name(name, config.groups)), None)
    not_input = next((name for name in features if name in (config.count, config.id, config.exposure)), None)
    stray = next((name for name in settings.keep if name not in features), "")
    rules: list[tuple[object, str]] = [
        (
            config.positives,
            "A search fits models to people's rows, so it cannot take --positives. Give --decision and --count.",
        ),
        (
            not config.outcome,
            "A search fits models to what really happened, so it needs --outcome. Without outcomes, nothing can show "
            "that another model serves the purpose as well.",
        ),
        (not features, "Name each input that a model may use with --feature (`features` in a settings file)."),
        (
            not (config.score or config.decision or config.amount),
            "A search is measured against the current model. Give its --score and --threshold, its --decision, or its "
            "--amount.",
        ),
        (
            config.is_score_alone,
            "Every candidate is held to the current volume, so --score needs --threshold, such as top:10%.",
        ),
        (
            protected,
            f"{shown(protected)} is a protected attribute, which no candidate may use. Drop it from --feature.",
        ),
        (not_input, f"{shown(not_input)} is a count, an id or an exposure, so leave it out of --feature."),
        (len(set(features)) < len(features), "A column is named twice in --feature. Name it once."),
        (stray, f"alternatives.keep names {shown(stray)}, which is not a --feature. {nearest(stray, features)}"),
        (
            attribute not in (None, *config.groups),
            f"alternatives.attribute names {shown(attribute)}, which is not a --group. "
            f"{nearest(attribute or '', config.groups)}",
        ),
        (config.stages, "A search replaces one decision, so it cannot take --stage. Use --decision-positive."),
        (
            "nyc-ll144" in config.profiles,
            "The nyc-ll144 profile publishes tables of everyone, and a search reports on a part. Leave it out.",
        ),
    ]
    for broken, message in rules:
        if broken:
            raise InputError(message)


def read_people(source: Any, config: Config) -> tuple[TrainingData, Array]:
    """One row a person, in an order that depends only on what the rows hold; and each one's part."""
    features = list(config.features)
    ids = [config.id] if config.id and config.repeats == "keep" and config.cluster else []
    table = clean(load(source, config, columns_named(config)), config, (), [*features, *ids])
    frame = table.collect_rows(config.controls)
    columns = table.features([*features, *ids], config.categorical, frame.count)
    frame = replace(frame, origin=table.origin())
    people = np.ones(len(columns), np.int64) if frame.count is None else frame.count
    if config.count and people.sum() > MOST_COUNTED:
        raise InputError(f"The counts add up to over {MOST_COUNTED:,} people, too many to fit. Use a sample of them.")
    if frame.sampling.share is not None:
        frame = replace(frame, sampling=frame.sampling._replace(share=frame.sampling.share / np.maximum(people, 1)))
    rows = np.repeat(np.arange(len(people)), people)
    frame, columns = frame.take(rows), columns.iloc[rows].reset_index(drop=True)

    outcome, labels = str(config.outcome), _labels(frame, config)
    actual = frame.numbers[outcome] if config.amount else frame.answers[outcome]
    actual = actual.astype(float) if config.amount else np.where(actual == UNKNOWN, np.nan, actual)
    exposure = frame.numbers[config.exposure].astype(float) if config.exposure else None
    if (weight := frame.sampling.weight) is not None:
        exposure = weight if exposure is None else weight * exposure
    data = TrainingData(frame, labels, columns[features], actual, actual, exposure)
    unit = _units(frame, columns[ids[0]] if ids else None, len(rows))
    order, part = _split(data, unit, config)
    _check_enough(data, unit, part, config)
    refuse_copies(data, config)
    return rows_of(data, order), part[order]


def rows_of(data: TrainingData, rows: Array) -> TrainingData:
    """These people alone. If they are only a part, the ledger of everyone is not theirs."""
    frame, actual = data.frame.take(rows), data.actual[rows]
    if len(rows) < len(data.actual):
        ledger = Rows(read=len(rows), used=len(rows))
        frame = replace(frame, origin=replace(frame.origin, rows=ledger, lost={}, lost_in_period={}, lost_weight={}))
    labels, columns = (table.iloc[rows].reset_index(drop=True) for table in (data.labels, data.columns))
    return TrainingData(frame, labels, columns, actual, actual, None if data.exposure is None else data.exposure[rows])


def _labels(frame: CleanedFrame, config: Config) -> pd.DataFrame:
    """For an estimated attribute, the likeliest group. It spreads people over the parts, and is in no figure."""
    labels = dict(frame.labels)
    for name, one in frame.probabilities(config).items():
        shares = one.of()
        likeliest = np.where(shares.any(axis=0), shares.argmax(axis=0), -1)
        labels[name] = pd.Categorical.from_codes(likeliest, [*config.probabilities[name]])
    return pd.DataFrame({name: labels[name] for name in (*config.groups, *config.within)})


def _units(frame: CleanedFrame, person: pd.Series | None, size: int) -> Array:
    """A code for each set of rows that must stay together: those that a cluster or a person joins."""
    own, keys = np.arange(size), [] if frame.sampling.cluster is None else [frame.sampling.cluster]
    keys += [] if person is None else [pd.factorize(person)[0]]
    if not keys:
        return own
    first = [np.where(key < 0, own, pd.Series(own).groupby(key).transform("first")) for key in keys]
    links = coo_array((np.ones(size * len(keys)), (np.tile(own, len(keys)), np.concatenate(first))), (size, size))
    return connected_components(links, directed=False)[1]


def _split(data: TrainingData, unit: Array, config: Config) -> tuple[Array, Array]:
    """An order of the rows, and each row's part. Each part gets its share of every group and outcome."""
    frame, groups = data.frame, data.labels[sorted(config.groups)]
    inputs = data.columns[sorted(config.features)]
    # Probabilities of 0 and 1 say no more than the labels, so they give the split that a plain column would.
    certain = [name for name in config.probability_columns if np.isin(np.nan_to_num(frame.numbers[name]), (0, 1)).all()]
    measured = pd.DataFrame({**frame.answers, **frame.numbers}).drop(columns=certain)
    rest = pd.concat([data.labels, measured, frame.features], axis=1)
    strata = row_hashes(groups.assign(**{"": np.sign(data.actual)}))
    # Rows with equal inputs would be split in lockstep with the rest of their values, unless these are mixed in.
    content = pd.util.hash_array(row_hashes(inputs) + pd.util.hash_array(row_hashes(rest)))
    signature, stratum = np.zeros((2, unit.max() + 1), np.uint64)
    np.add.at(signature, unit, content)
    np.maximum.at(stratum, unit, strata)
    # Alike rows are neighbours by signature. Dealing them out in turn would put one in every part.
    ranked = np.argsort(signature, kind="stable")
    ranked = ranked[np.random.default_rng(0).permutation(len(ranked))]
    place = np.argsort(ranked[np.argsort(stratum[ranked], kind="stable")])
    return np.lexsort((content, place[unit])), _TURNS[place % len(_TURNS)][unit]


def _check_enough(data: TrainingData, unit: Array, part: Array, config: Config) -> None:
    known, units, three = data.known, len(np.unique(unit)), "to split three ways, for fitting, choosing and reporting"
    if known.sum() < _FEWEST_PEOPLE:
        raise InputError(
            f"There are too few people {three}: {known.sum():,} have an outcome, and it takes {_FEWEST_PEOPLE}. "
            "Bring more rows, such as those of a longer period."
        )
    if units < _FEWEST_CLUSTERS:
        raise InputError(
            f"Rows with one {shown(config.clustered_by)} stay together, which leaves too few {three}: {units}, and it "
            f"takes {_FEWEST_CLUSTERS}. Bring more of them."
        )
    fewest = max(_FEWEST_OUTCOMES, config.min_group)
    for rows in (known & (part == one) for one in (FIT, CHOOSE, REPORT)):
        if rows.sum() - np.unique(data.actual[rows], return_counts=True)[1].max(initial=0) < fewest:
            raise InputError(
                f"Nearly everyone has the same {shown(config.outcome)}, so there are too few people {three}. Each "
                f"part needs {fewest} with another outcome. Bring more rows."
            )
