"""The way in: choose between loading a table and leaving it to an engine."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from fairreport.errors import InputError
from fairreport.inputs.clean.identifiers import find_suspects
from fairreport.inputs.clean.people import columns_named
from fairreport.inputs.formats.files import is_path, open_table
from fairreport.inputs.formats.large import is_too_large
from fairreport.inputs.frames import add_arrays, is_lazy
from fairreport.inputs.reading import Reading
from fairreport.inputs.starter.guesses import COUNT
from fairreport.inputs.table import Table
from fairreport.inputs.tally.reduce import reduce_table
from fairreport.limits import MOST_LOADED_BYTES, MOST_LOADED_ROWS
from fairreport.results.source import Note
from fairreport.settings import Config

_MOST_COUNT_ROWS = 2000


def read(source: Any, config: Config, arrays: Mapping[str, Any] | None = None, *, cleaned: bool = False) -> Reading:
    """Reduce a file or a frame to a Tally.

    arrays: by name, columns that the table does not hold.
    cleaned: the rows have been read once already, so repeated people have been dealt with.
    """
    if not (config.score or config.decision or config.amount):
        raise InputError(
            "Say what to audit: --decision COLUMN for decisions already made, --score COLUMN with --threshold "
            "for a model's scores, or --amount COLUMN for prices."
        )
    arrays = arrays or {}
    measures = (config.score, config.decision, config.amount, config.exposure, config.outcome)
    names = [name for name in columns_named(config, *measures, *config.features) if name not in arrays]
    if is_lazy(source) and not arrays:
        from fairreport.inputs.engines import read_lazy

        return read_lazy(source, config, names)
    needs_rows = arrays or config.features or config.repeats in ("first", "last")
    if (
        is_path(source)
        and not needs_rows
        and is_too_large(source, config.encoding, MOST_LOADED_ROWS, MOST_LOADED_BYTES)
    ):
        from fairreport.inputs.engines import read_large_file

        return read_large_file(source, config, names)
    table = open_table(source, config, names)
    is_respelled = config.decimal == "," or config.recode
    numbers = () if is_respelled else (config.score, config.amount, config.exposure)
    table.fetch(names, numbers, () if cleaned else find_suspects(table.header, names, config))
    add_arrays(table, arrays)
    reading = reduce_table(table, config)
    return replace(reading, notes=(*reading.notes, *_unused_count(table, config, names)))


def _unused_count(table: Table, config: Config, used: list[str]) -> Iterator[Note]:
    """A short table with a column called, say, `applicants` is likely to hold counts."""
    if not config.count and table.size <= _MOST_COUNT_ROWS:
        for title in table.header:
            if title.strip() not in used and re.match(COUNT[0], title.strip().casefold()):
                advice = (
                    f"Each row was read as one person. If “{title.strip()}” says how many it stands for, give --count."
                )
                yield Note(code="other", name=advice)
