"""Clean rows, for the steps that fit models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairreport.inputs.clean.features import read_features
from fairreport.inputs.clean.identifiers import find_suspects
from fairreport.inputs.clean.people import choose_people, columns_named, label_people, origin_of
from fairreport.inputs.formats.files import open_table
from fairreport.inputs.tally import UNKNOWN
from fairreport.inputs.tally.reduce import read_outcome
from fairreport.results.source import Note, Rows
from fairreport.settings import Config


@dataclass(frozen=True)
class CleanRows:
    """`frame` holds the rows that pass `--where` and `--repeats`. The other fields are as in a Reading."""

    frame: pd.DataFrame
    rows: Rows
    notes: tuple[Note, ...]
    reference: Mapping[str, str]
    file: str | None
    file_sha256: str | None
    encoding: str | None
    outcome_yes: tuple[str, ...] = ()
    outcome_no: tuple[str, ...] = ()


def read_rows(
    source: Any,
    config: Config,
    *,
    numbers: Sequence[str],
    features: Sequence[str],
    categorical: Sequence[str] = (),
    binary_outcome: bool,
) -> CleanRows:
    """Groups and strata are Categoricals, and stay so if they are also named among the numbers or features."""
    names = columns_named(config, config.outcome, *numbers, *features)
    table = open_table(source, config, names)
    table.fetch(names, suspects=find_suspects(table.header, names, config))
    cleaner = choose_people(table, config, [config.outcome] if binary_outcome else [])
    take = cleaner.ledger.take
    labels, reference, _ = label_people(cleaner, config)
    columns: dict[str, Any] = dict(read_features(cleaner, features, categorical).items())
    outcome = read_outcome(cleaner, config) if binary_outcome else None
    for name in [*numbers, *([config.outcome] if config.outcome and not outcome else [])]:
        columns[name] = take(cleaner.numbers(name)).astype(np.float64)
    if config.outcome and outcome:
        columns[config.outcome] = take(np.where(outcome.values == UNKNOWN, np.nan, outcome.values))
    if config.count:
        columns[config.count] = take(cleaner.ledger.people)
    return CleanRows(
        frame=pd.DataFrame(columns | {column: found.categorical() for column, found in labels.items()}),
        reference=reference,
        outcome_yes=outcome.yes if outcome else (),
        outcome_no=outcome.no if outcome else (),
        **origin_of(cleaner),
    )
