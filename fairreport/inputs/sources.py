"""The way in: open a table in memory or on an engine, clean it, and reduce it to the Tally."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import narwhals as nw

from fairreport.errors import InputError
from fairreport.inputs.clean.people import clean, columns_named
from fairreport.inputs.formats.files import is_path, open_table
from fairreport.inputs.formats.large import is_too_large, open_large
from fairreport.inputs.reading import Reading
from fairreport.inputs.scan import Scan
from fairreport.inputs.scan.dialects import engine_errors, header_of, is_lazy, places_in_utc
from fairreport.inputs.scan.engine import EngineScan
from fairreport.inputs.scan.memory import MemoryScan
from fairreport.inputs.table import Table
from fairreport.inputs.tally.binned import collect_for_tally
from fairreport.inputs.tally.cutoffs import check_reach
from fairreport.inputs.tally.reduce import reduce
from fairreport.limits import MOST_LOADED_BYTES, MOST_LOADED_ROWS
from fairreport.settings import Config, Layout


def read(source: Any, config: Config, arrays: Mapping[str, Any] | None = None) -> Reading:
    """Reduce a file, a frame or an engine's table to a Tally. `arrays` are further columns, by name."""
    if not (config.score or config.decision or config.positives or config.amount):
        raise InputError(
            "Say what to audit: --decision COLUMN for decisions already made, --score COLUMN for a model's "
            "scores (with --threshold if they are cut), or --amount COLUMN for prices. For a table of counts, give "
            "--count COLUMN and --positives COLUMN."
        )
    with _open(nw.to_native(source, pass_through=True), config, arrays or {}) as scan:
        frame = collect_for_tally(clean(scan, config), config)
    reading = reduce(frame, config)
    check_reach(config, reading)
    return reading


def load(source: Any, layout: Layout, names: Sequence[str], arrays: Mapping[str, Any] | None = None) -> MemoryScan:
    """Open a table in memory, for work that needs its rows. `names` tell a file's header from titles above it."""
    if is_lazy(nw.to_native(source, pass_through=True)):
        raise InputError(
            "This needs the rows themselves. Collect the table, or a sample, into a frame in memory first."
        )
    return MemoryScan(open_table(source, layout, names), arrays)


@contextmanager
def _open(source: Any, config: Config, arrays: Mapping[str, Any]) -> Iterator[Scan]:
    names = [name for name in columns_named(config) if name not in arrays]
    needs_rows = arrays or config.features or config.goes_by_file_order
    if is_lazy(source) and not arrays:
        _refuse_what_needs_rows(config)
        with engine_errors():
            yield EngineScan(Table(header_of(source), list, in_utc=places_in_utc(source)), source)
    elif is_path(source) and not needs_rows and is_too_large(source, MOST_LOADED_ROWS, MOST_LOADED_BYTES):
        with engine_errors(), open_large(source, config, names) as opened:
            yield EngineScan(*opened)
    else:
        yield load(source, config, names, arrays)


def _refuse_what_needs_rows(config: Config) -> None:
    if config.features:
        raise InputError(
            "--feature fits models on rows, which an engine does not hand over. Audit a sample in memory with "
            "--feature (a pandas frame or a file), or leave --feature out."
        )
    if config.goes_by_file_order:
        raise InputError(
            f"An engine's rows have no order, so there is no {config.repeats} one. Name a column of dates or "
            "numbers with --order COLUMN, or use --repeats max or --repeats keep."
        )
