"""The way in: choose between loading a table and leaving it to an engine."""

from collections.abc import Mapping
from typing import Any

from fairreport.errors import InputError
from fairreport.inputs.files import open_table
from fairreport.inputs.frames import add_arrays
from fairreport.inputs.people import columns_named
from fairreport.inputs.reading import Reading
from fairreport.inputs.reduce import reduce_table
from fairreport.settings import Config


def read(source: Any, config: Config, arrays: Mapping[str, Any] | None = None) -> Reading:
    """Reduce a file or a frame to a Tally. `arrays` supplies, by name, columns that the table does not hold."""
    if not (config.score or config.decision or config.amount):
        raise InputError(
            "Say what to audit: --decision COLUMN for decisions already made, --score COLUMN with --threshold "
            "for a model's scores, or --amount COLUMN for prices."
        )
    arrays = arrays or {}
    measures = (config.score, config.decision, config.amount, config.exposure, config.outcome)
    names = [name for name in columns_named(config, *measures, *config.features) if name not in arrays]
    table = open_table(source, config, names)
    table.fetch(names)
    add_arrays(table, arrays)
    return reduce_table(table, config)
