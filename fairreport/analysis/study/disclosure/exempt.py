"""Protect every other attribute beside New York City's tables, which count everyone, however few."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairreport.analysis.study.disclosure.people import own_rows, to_set_aside
from fairreport.analysis.study.disclosure.rows import Rows, exposed_cells, kinds_of, shown_rows
from fairreport.analysis.study.grouping import SMALLER, UNRECORDED, by_column
from fairreport.errors import InputError, listed
from fairreport.inputs.tally import Tally
from fairreport.settings import Settings
from fairreport.stats import Array


def with_few_blended(tally: Tally, settings: Settings) -> tuple[Tally, list[str]]:
    """Count a few people in another attribute's largest group, and say in which attributes that was done.

    They cannot be set aside: the city's tables, less the rows that are shown, would leave just them.
    """
    read, fewest, others = tally, settings.min_group, _others(settings)
    largest = {column: by_column(tally, column, fewest).sizes.argmax() for column in others}

    def blended(cells: dict[str, Array]) -> Tally | None:
        cells = {one: own & (tally.count > 0) & (tally.codes[one] != largest[one]) for one, own in cells.items()}
        codes = {one: np.where(own, largest[one], tally.codes[one]) for one, own in cells.items() if own.any()}
        return replace(tally, codes={**tally.codes, **codes}) if codes else None

    while others:
        singles = [by_column(tally, column, fewest) for column in others]
        few = {
            one.name: np.append(one.suppressed & one.hidden_rows[SMALLER], one.hidden_rows[UNRECORDED])[one.group_of]
            for one in singles
        }
        if changed := blended(few):
            tally = changed
            continue
        exempt, people = _exempt_rows(tally, settings)
        exposed = exposed_cells([exempt, *map(own_rows, singles)], people, fewest) & (people > 0)
        # Each row says how many outcomes it lacks, which would place the people whose own are withheld.
        aside = to_set_aside(tally, settings) & bool(settings.outcome or settings.score)
        if changed := blended(dict.fromkeys(others, exposed | aside)):
            tally = changed
        elif exposed.any():
            raise InputError(
                f"Beside the tables that nyc-ll144 publishes in full, the groups of {listed(others)} would single out "
                "a few people. Give only sex and race as groups, or merge groups with [recode]."
            )
        else:
            break
    return tally, [column for column in others if (tally.codes[column] != read.codes[column]).any()]


def beside_exempt(tables: Sequence[Rows], tally: Tally, settings: Settings) -> list[Rows]:
    """The same tables, with any row hidden that the city's tables would turn into a few people."""
    if not _others(settings):
        return list(tables)
    exempt, people = _exempt_rows(tally, settings)
    cells = len(kinds_of([exempt], people)[1])
    further = [place for place, table in enumerate(tables) if len(kinds_of([exempt, table], people)[1]) > cells]
    kept = dict(
        zip(further, shown_rows([exempt, *(tables[at] for at in further)], people, settings.min_group)[1:], strict=True)
    )
    return [Rows(table.row_of, np.where(kept.get(at, True), table.worth, 0)) for at, table in enumerate(tables)]


def _others(settings: Settings) -> list[str]:
    return [column for column in settings.groups if settings.exempt_groups and column not in settings.exempt_groups]


def _exempt_rows(tally: Tally, settings: Settings) -> tuple[Rows, Array]:
    """The finest rows that the city's tables give, and people by cell such that a small row is no leak by itself.

    A reader can cancel a small row's commonest kind of people for nothing, so they are made too many to be left over.
    The rest count for no more than that kind, since the reader might cancel them instead.
    """

    def kinds(*columns: str | None) -> tuple[Array, Array]:
        tables = [Rows(tally.codes[one].astype(np.intp), np.ones(len(tally.labels[one]))) for one in columns if one]
        return kinds_of(tables, tally.people)[1:]

    sizes, row_of = kinds(*settings.exempt_groups, *settings.within[:1])
    heads, kind_of = kinds(*settings.groups, *settings.within, settings.period)
    by_size = np.lexsort((kind_of, -heads[kind_of], row_of))
    commonest = kind_of[by_size[np.unique(row_of[by_size], return_index=True)[1]]][row_of]
    most, small = heads[commonest], sizes[row_of] < settings.min_group
    rest = sizes[row_of] - most
    scale = np.where(
        kind_of == commonest, settings.min_group / most.clip(1e-9), most / np.maximum(rest, most.clip(1e-9))
    )
    # A small row of one kind cancels whole, whatever else is added up.
    people = tally.people * np.where(small, scale * (rest > 1e-9), 1)
    return Rows(row_of, np.where(np.bincount(row_of, people) > 0, np.inf, 0)), people
