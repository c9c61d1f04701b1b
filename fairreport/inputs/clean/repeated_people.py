"""Notice people who have several rows, when no `--id` was given.

A person keeps their groups from row to row, and a job or a branch does not.
"""

from collections.abc import Sequence

import narwhals as nw
import numpy as np
import pandas as pd

from fairreport.errors import InputError, RepeatedPeopleError, shown
from fairreport.inputs.clean.identifiers import ids_in
from fairreport.inputs.clean.labels import Coding
from fairreport.inputs.clean.reader import Reader
from fairreport.inputs.clean.repeats import ways_out
from fairreport.inputs.sampling import is_mixed
from fairreport.inputs.tally import UNKNOWN
from fairreport.settings import Config
from fairreport.stats import Array

# A longer table is judged by a sample of its ids, which hold about this many rows.
MOST_EXAMINED_ROWS = 200_000
_FEWEST_REPEATED = 20
# Ids with mixed groups are slips if they are under this share of what chance would give, and that is this many.
_SLIP_SHARE, _FEWEST_BY_CHANCE = 0.1, 20


def check_repeated_people(reader: Reader, config: Config, suspects: Sequence[int], groups: Sequence[Coding]) -> None:
    """Refuse the rows that are still in, if the column at one of these places identifies people who repeat."""
    for place in suspects:
        title, dtype = reader.scan.table.header[place].strip(), reader.scan.dtype(place)
        is_usable = not dtype.is_nested() and dtype != nw.Object and reader.ledger.used >= 2 * _FEWEST_REPEATED
        if is_usable and _identifies_people(reader, place, title, groups):
            raise RepeatedPeopleError(
                f"The column {shown(title)} seems to identify people, and many of them have several rows, so the "
                f"intervals would be too narrow. Use --id {shown(title)} with {ways_out(config)} If the column "
                f"is not of people, give it as --cluster {shown(title)}. Or choose one period with --where.",
                title,
            )


def check_not_stage_rows(person: Array, stage: Array, count: Array | None, name: str) -> None:
    """Refuse to keep a row for each stage reached. Separate applications often end at one stage, and skip others."""
    named = person >= 0
    rows = np.zeros((person.max() + 1, stage.max() + 1), np.int32)
    np.add.at(rows, (person[named], stage[named]), 1 if count is None else count[named])
    has_each_earlier = (np.diff(rows[rows[:, 1:].any(axis=1)]) <= 0).all(axis=1)
    has_none_twice = rows[rows.sum(axis=1) > 1].max(axis=1) == 1
    for signs, fewest in ((has_each_earlier, _FEWEST_REPEATED // 4), (has_none_twice, _FEWEST_REPEATED)):
        if signs.size >= fewest and signs.mean() >= 1 - _SLIP_SHARE:
            raise InputError(
                f"The ids in {shown(name)} seem to have a row for each stage reached, and --repeats keep would count "
                "each as an application that stopped there. Use --repeats max to count each person once, at their "
                f"furthest stage. If each row really is an application, give --cluster {shown(name)} in place of --id."
            )


def _identifies_people(reader: Reader, place: int, title: str, groups: Sequence[Coding]) -> bool:
    scan, ledger = reader.scan, reader.ledger
    sample = scan.sample(ledger.kept, [one.values.key for one in groups], place, MOST_EXAMINED_ROWS / ledger.used)
    rules = reader.cell_rules.of(title, None)
    sample = nw.from_native(sample).with_columns(id=ids_in(scan, place, rules)).drop_nulls("id").to_native()
    ids = sample["id"].dictionary_encode().combine_chunks().indices.to_numpy()
    weights = sample["rows"].to_numpy() if "rows" in sample.column_names else np.ones(len(ids))
    codes = np.array([one.codes(sample) for one in groups])
    # An id that never has a group shows nothing, and may be the code for "not recorded".
    sizes = np.bincount(ids, weights)[np.bincount(ids, (codes != UNKNOWN).any(axis=0)) > 0]
    if np.count_nonzero(sizes > 1) < _FEWEST_REPEATED or len(sizes) <= _group_count(groups, codes):
        return False
    size = int(ids.max()) + 1
    has_several, alike_by_chance = np.zeros(size, bool), np.ones(size)
    for coding, code in zip(groups, codes, strict=True):
        recorded = code != UNKNOWN
        has_several |= is_mixed(ids[recorded], code[recorded], size)
        people = np.bincount(coding.lookup + 1, ledger.people_by(coding.values))[1:]
        alike_by_chance *= _chance_of_one_group(people, np.bincount(ids, recorded * weights))
    mixed, by_chance = np.count_nonzero(has_several), (1 - alike_by_chance).sum()
    return bool(not mixed or (by_chance >= _FEWEST_BY_CHANCE and mixed < _SLIP_SHARE * by_chance))


def _group_count(groups: Sequence[Coding], codes: Array) -> int:
    """A column with no more values than this may be a code for the groups, or for their intersections."""
    complete = codes.T[(codes != UNKNOWN).all(axis=0)]
    return max(len(pd.DataFrame(complete).drop_duplicates()), *(len(coding.names) for coding in groups))


def _chance_of_one_group(people: Array, draws: Array) -> Array:
    """For each number of rows drawn at random from groups of these sizes, the chance that all have the same one."""
    counts, places = np.unique(draws.clip(1), return_inverse=True)
    return ((people / people.sum()) ** counts[:, None]).sum(axis=1)[places]
