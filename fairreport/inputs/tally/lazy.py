"""Let DuckDB, Polars or Spark reduce a table of any size to counts, from which the audit goes on as usual."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from fairreport.errors import InputError, shown
from fairreport.inputs.clean.cutoffs import positive_when_of
from fairreport.inputs.clean.filters import Filter
from fairreport.inputs.clean.id_sample import MOST_EXAMINED_ROWS, sample_lazy_ids
from fairreport.inputs.clean.identifiers import find_suspects
from fairreport.inputs.clean.numbers import parse_numbers
from fairreport.inputs.clean.people import REPEATS_KEPT, repeats_error
from fairreport.inputs.columns import Column
from fairreport.inputs.reading import Reading
from fairreport.inputs.table import Table
from fairreport.inputs.tally.cells import amount_sums, product
from fairreport.inputs.tally.extremes import CoarseSummaryError, extreme_keys
from fairreport.inputs.tally.reduce import reduce_table
from fairreport.inputs.tally.score_grid import LARGEST_AMOUNT_SHARE, LARGEST_SCORE_SHARE, Grid
from fairreport.inputs.tally.stand_ins import (
    Use,
    as_typed,
    between_points,
    find_uses,
    missing_numbers,
    rejoined,
    split_numbers,
)
from fairreport.results.source import Note
from fairreport.settings import Config

# Up to this many rows, scores are not binned.
MOST_EXACT_ROWS = 200_000
_MOST_REFINEMENTS = 12
_TOTAL = r"(?i)^ *(.*total|all|overall|sum)s?:? *$"
_MOST_SUMMARY_ROWS = 2_000_000


def reduce_lazy(
    frame: Any, header: list[str], names: Sequence[str], config: Config, separator: str | None, size: int | None
) -> Reading:
    """`frame` is a narwhals LazyFrame whose columns are called c0, c1, … in place of `header`.

    `size` is a rough number of rows, where counting them would mean reading a file again.
    """
    if config.features:
        raise InputError(
            "--feature fits models on rows, which an engine does not hand over. Audit a sample in memory with "
            "--feature (a pandas frame or a file), or leave --feature out."
        )
    if config.repeats in ("first", "last"):
        raise InputError(
            f"An engine's rows have no order, so there is no {config.repeats} one. Keep one row a person before "
            "the audit, or use --repeats keep."
        )
    summary = _Summary(frame, header, names, config, separator, size)
    try:
        reading = summary.read(_MOST_REFINEMENTS)
    except CoarseSummaryError as coarse:
        summary.set_apart(coarse.low, coarse.high)
        reading = summary.read(0)
    if summary.is_binned and isinstance(config.threshold, str):
        # The rank is now known to within a bin, and that bin's own scores make it exact.
        assert reading.cutoff is not None
        summary.exact_near += summary.neighbours(reading)
        reading = summary.read(0)
    notes = (*reading.notes, *summary.notes)
    return replace(reading, notes=notes, score_bins=summary.bin_count if summary.is_binned else None)


class _Summary:
    def __init__(
        self,
        frame: Any,
        header: list[str],
        names: Sequence[str],
        config: Config,
        separator: str | None,
        size: int | None,
    ) -> None:
        self.config, self.header, self.separator, self.size = config, header, separator, size
        self.aliases, self.dtypes = frame.collect_schema().names(), frame.collect_schema().dtypes()
        self.uses = find_uses(config, names, header, self.dtypes)
        self.columns = list({use.alias: use for use in self.uses.values()}.values())
        self.notes: list[Note] = []
        self.is_binned, self.bin_count = False, 0
        if separator:
            frame = frame.filter(~nw.all_horizontal(nw.all().is_null(), ignore_nulls=False))
        only_whole = separator == ";" or config.decimal == ","
        for use in self.columns:
            frame = frame.with_columns(**split_numbers(use, config, only_whole)) if use.is_number else frame
        self.frame = frame
        self.keys: dict[str, Any] = {}
        self.totals = {"rows": nw.len()}
        self.measure = self.uses.get(config.score or config.amount or "")
        for use in self.columns:
            self._add_key(use)
        if separator or config.count:
            self._watch_for_totals()
        if config.id:
            self._check_repeats(self.uses[config.id])
        if config.amount:
            self._add_sums()
        # Bins are open at the top. Where a tie with the cut-off falls low, scores are binned in a mirror.
        self.sign = -1.0 if config.score and positive_when_of(config) in ("above", "at-most") else 1.0
        cutoffs = [config.threshold, *(value for table in config.thresholds.values() for value in table.values())]
        self.exact_near = [cutoff for cutoff in cutoffs if isinstance(cutoff, float)]
        # Otherwise a bin whose edge is a --missing code would be taken for blanks.
        self.exact_near += missing_numbers(config).tolist()
        self.grid = self._first_grid()
        self.suspects = self._carry_ids(find_suspects(header, names, config))

    def _add_key(self, use: Use) -> None:
        number = nw.col(use.number)
        if use.is_label:
            self.keys[use.alias] = as_typed(use)
        elif use.is_number:
            self.keys[use.odd] = nw.col(use.odd)
            if use is self.measure:
                self.keys[use.alias] = number
            elif self.config.count in use.names:
                is_count = (number >= 0.0) & (number < 1e15) & (number == number.floor())
                # A count of 0 stays apart, so that an amount which nobody holds is never the most extreme.
                self.keys[use.alias] = nw.when(is_count & (number > 0.0)).then(1.0).otherwise(number)
                self.frame = self.frame.with_columns(multiple=nw.when(is_count).then(number).otherwise(1.0))
                self.totals["multiple"] = nw.col("multiple").sum()
            elif self.config.exposure in use.names:
                # A negative one is refused, by its own value.
                self.keys[use.alias] = nw.when(number < 0).then(number).otherwise(between_points(use))
            else:
                self.keys[use.alias] = between_points(use)

    def _watch_for_totals(self) -> None:
        """A totals row may be labelled in a column that is not audited. Text files and counts may have one."""
        used = {use.alias for use in self.columns}
        for alias, dtype in zip(self.aliases, self.dtypes, strict=True):
            if dtype == nw.String and alias not in used:
                self.keys[alias] = nw.when(nw.col(alias).str.contains(_TOTAL)).then(nw.col(alias))

    def _check_repeats(self, use: Use) -> None:
        known = self.frame.select(id=as_typed(use)).drop_nulls()
        known = known.filter(nw.col("id").cast(nw.String) != "") if use.is_text else known
        counts = _collect(known.group_by("id").agg(n=nw.len()).select(extra=(nw.col("n") - 1).sum()))
        extra = int(counts["extra"][0].as_py() or 0)
        if extra and self.config.repeats == "keep":
            self.notes.append(Note(code="other", column=self.config.id, name=REPEATS_KEPT))
        elif extra and not self.config.where:
            raise repeats_error(use.names[0], extra)
        elif extra and use.alias not in self.keys:
            # Only repeats among the rows that pass --where matter, so those ids go along to be judged there.
            self.frame = self.frame.with_columns(namesakes=nw.len().over(use.alias))
            self.keys[use.alias] = nw.when(nw.col("namesakes") > 1).then(as_typed(use))

    def _carry_ids(self, suspects: Sequence[int]) -> dict[int, str]:
        """A sample of each suspect's ids goes along as a key, to be judged among the rows that are audited."""
        usable = [at for at in suspects if not self.dtypes[at].is_nested() and self.dtypes[at] != nw.Object]
        keys = {place: f"{self.aliases[place]}_id" for place in usable}
        for place, key in keys.items():
            self.size = self.size or _collect(self.frame.select(rows=nw.len()))["rows"][0].as_py()
            self.frame = sample_lazy_ids(self.frame, self.aliases[place], key, self.size)
            self.keys[key] = nw.col(key)
        return keys

    def _add_sums(self) -> None:
        config = self.config
        named = {"x": config.amount, "y": config.outcome, "w": config.exposure, "n": config.count}
        factors = {letter: nw.col(self.uses[name].number) for letter, name in named.items() if name}
        if config.outcome:
            factors["e"] = (factors["x"] - factors["y"]).abs()

        def total(letters: str) -> str:
            if set(letters) <= set(factors):
                term = product(factors, letters + "n" * bool(config.count))
                self.frame = self.frame.with_columns(**{f"sum_{letters}": nw.lit(1.0, nw.Float64) * term})
                self.totals[f"sum_{letters}"] = nw.col(f"sum_{letters}").sum()
            return f"sum_{letters}"

        self.sum_names = amount_sums(total, config.exposure is not None)

    def _first_grid(self) -> Grid | None:
        if self.measure is None or self.measure.is_label:
            return None
        self.frame = self.frame.with_columns(value=nw.col(self.measure.number) * self.sign)
        value = nw.col("value")
        (found,) = _collect(self.frame.select(rows=nw.len(), low=value.min(), high=value.max())).to_pylist()
        self.size = found["rows"]
        if found["rows"] <= MOST_EXACT_ROWS or found["low"] is None:
            return None
        if self.config.amount:
            # Unless their rows are left out, these are the audit's own extremes, and no further pass is needed.
            self.set_apart(found["low"], found["high"])
        return Grid.spanning(found["low"], found["high"], self.measure.is_float32)

    def set_apart(self, low: float, high: float) -> None:
        """Split the bins so that the most extreme amount, one of these two, can be told exactly."""
        self.keys |= extreme_keys(nw.col("value"), low, high)

    def read(self, refinements: int) -> Reading:
        counts = self._counts()
        most_rows = _MOST_SUMMARY_ROWS + MOST_EXAMINED_ROWS * len(self.suspects)
        for _ in range(refinements):
            if self.grid is None or len(counts) > most_rows or not (finer := self._finer(counts)):
                break
            self.grid = finer
            counts = self._counts()
        table = self._table(counts)
        config = self.config
        if config.id and config.id not in table.columns:
            config = config.model_copy(update={"id": None})
        return reduce_table(table, config)

    def _counts(self) -> pa.Table:
        frame, keys, totals = self.frame, dict(self.keys), dict(self.totals)
        if self.grid and self.measure:
            frame = self.grid.with_edges(frame, "value")
            value, lower, upper = nw.col("value"), nw.col("lower"), nw.col("upper")
            # A bin that holds a cut-off, or a number in --where, keeps its own scores.
            points = self.measure.rounded(self.sign * point for point in (*self.exact_near, *self.measure.points))
            holds = [(lower <= point) & (upper > point) for point in points]
            near = nw.any_horizontal(*holds, ignore_nulls=False) if holds else None
            keys[self.measure.alias] = (
                lower if near is None else nw.when(near).then(value).otherwise(lower)
            ) * self.sign
            totals |= {"least": value.min(), "most": value.max(), "lower": lower.min(), "upper": upper.max()}
            totals["digits"] = nw.col("digits").max()
        frame = frame.with_columns(**{f"key_{name}": key for name, key in keys.items()})
        counts = frame.group_by([f"key_{name}" for name in keys]).agg(
            **{f"total_{name}": total for name, total in totals.items()}
        )
        table = _collect(counts)
        return table.rename_columns([name.split("_", 1)[1] for name in table.column_names])

    def _finer(self, counts: pa.Table) -> Grid | None:
        assert self.grid is not None
        bins = pd.DataFrame(
            {name: _floats(counts, name) for name in ("rows", "least", "most", "lower", "upper", "digits")}
        )
        filtered = [self.uses[Filter.parse(text).column] for text in self.config.where]
        groupings = [[self.uses[name], *filtered] for name in self.config.groups]
        codes = {use.alias: Column(counts[use.alias]).distinct.codes for uses in groupings for use in uses}
        kept = [[codes[use.alias] for use in uses if use is not self.measure] for uses in groupings]
        return self.grid.refined(bins, kept, LARGEST_AMOUNT_SHARE if self.config.amount else LARGEST_SCORE_SHARE)

    def _table(self, counts: pa.Table) -> Table:
        def load(places: Sequence[int]) -> list[Column]:
            return [Column(counts[self.aliases[place]]) for place in places if self.aliases[place] in self.keys]

        table = Table(self.header, load, lambda row: "", separator=self.separator)
        table.suspects = {place: Column(counts[key]) for place, key in self.suspects.items()}
        table.times = _floats(counts, "rows").astype(np.int64)
        table.count_factor = _floats(counts, "multiple" if "multiple" in self.totals else "rows").astype(np.int64)
        for use in (use for use in self.columns if use.alias in self.keys):
            if use.odd in self.keys:
                numbers = self._measured(counts, use) if use is self.measure else _floats(counts, use.alias)
                column = rejoined(use, numbers, counts[use.odd], self.config.decimal)
            else:
                column = Column(counts[use.alias])
            table.columns |= dict.fromkeys(use.names, column)
        if self.config.amount:
            self._check_summed(counts)
            summed = {name: np.nan_to_num(_floats(counts, name)) for name in self.totals}
            table.sums = {name: summed.get(total, np.zeros(len(counts))) for name, total in self.sum_names.items()}
            if self.grid:
                table.amount_range = _floats(counts, "least"), _floats(counts, "most")
        return table

    def _measured(self, counts: pa.Table, use: Use) -> np.ndarray:
        if self.grid is None:
            return _floats(counts, use.alias)
        least = _floats(counts, "least")
        self.is_binned = not np.array_equal(least, _floats(counts, "most"), equal_nan=True)
        self.bin_count = len(pd.unique(_floats(counts, "lower")))
        return _floats(counts, use.alias) if self.is_binned else least * self.sign

    def _check_summed(self, counts: pa.Table) -> None:
        """The engine's sums leave out a number that it could not read, such as $1,200."""
        config = self.config
        for name in filter(None, (config.amount, config.outcome, config.exposure, config.count)):
            use = self.uses[name]
            odd = (
                counts[use.odd].drop_null().unique()
                if use.odd in self.keys and use.is_text
                else pa.array([], pa.string())
            )
            is_recoded = use.is_label and (use.is_text or any(name in config.recode for name in use.names))
            if is_recoded or not np.isnan(parse_numbers(odd, config.decimal, self.separator).values).all():
                raise InputError(
                    f"An engine can add up {shown(name)} only if it holds plain numbers, such as 1200.5. "
                    "Convert the column first."
                )

    def neighbours(self, reading: Reading) -> list[float]:
        """The stand-ins just under and just over the cut-off."""
        assert reading.cutoff is not None and reading.tally.runs is not None
        values = np.concatenate([run.values for run in reading.tally.runs])
        cutoff = values.dtype.type(reading.cutoff.value)
        return [float(values[values <= cutoff].max()), float(values[values >= cutoff].min())]


def _collect(frame: Any) -> pa.Table:
    return frame.collect().to_arrow()


def _floats(counts: pa.Table, name: str) -> np.ndarray:
    return counts[name].cast(pa.float64(), safe=False).to_numpy()
