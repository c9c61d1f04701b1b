"""Reading an attribute that is known only as probabilities, from one column a group."""

from collections.abc import Mapping
from functools import reduce
from operator import add

import narwhals as nw
import numpy as np
import pyarrow as pa

from fairreport.errors import InputError, listed, shown
from fairreport.inputs.clean.labels import Coding
from fairreport.inputs.clean.reader import Reader
from fairreport.inputs.scan import every, some, to_table, unless
from fairreport.inputs.tally import UNKNOWN
from fairreport.inputs.tally.probabilities import Probabilities
from fairreport.stats import Array


def rounding_of(columns: int) -> float:
    """How far from 1 so many probabilities can add up to, if each is rounded to a whole percent."""
    return 0.005 * columns + 1e-6


class ProbabilityColumns:
    """One attribute's columns, on any engine. `titles` has each group's."""

    def __init__(self, reader: Reader, attribute: str, titles: Mapping[str, str]) -> None:
        self.reader, self.attribute, self.titles = reader, attribute, titles
        self.columns = [reader.numbers(title) for title in titles.values()]

    def register(self) -> None:
        """Add the keys that `check` reads, after each change to the columns."""
        scan, rounding = self.reader.scan, rounding_of(len(self.columns))
        self._total = "sum" + "".join(column.name for column in self.columns)
        scan.forget(f"{self._total}_")
        scan.add_sum(self._total, [column.name for column in self.columns])
        total = nw.col(self._total)
        # Both are false throughout a sound table of fractions, and a flag that no row meets costs nothing more.
        self._above = scan.flag(f"{self._total}_above", total > 1 + rounding)
        self._below = scan.flag(f"{self._total}_below", total < 1 - rounding)
        self._negative = [column.flag("negative", column.value < 0) for column in self.columns]

    def check(self) -> None:
        """Among the rows that are still in. A blank beside probabilities that add up is 0."""
        reader, ledger, names = self.reader, self.reader.ledger, listed(self.titles.values())
        for title, negative in zip(self.titles.values(), self._negative, strict=True):
            reader.refuse_any(title, negative, "but a probability cannot be negative. Name a code with --missing.")
        given = unless(every(*(column.blank for column in self.columns)))
        if not ledger.people_in(given):
            raise InputError(f"The columns {names} are blank in every row that is audited.")
        whole, self._misses = 1, some(self._above, self._below)
        if 2 * ledger.people_in(self._above) > ledger.people_in(given):
            miss = (nw.col(self._total) - 100).abs() > 100 * rounding_of(len(self.columns))
            of_100 = reader.scan.flag(f"{self._total}_not_100", miss)
            whole, self._misses = (100, of_100) if ledger.people_in(unless(of_100)) else (whole, self._misses)
        if ledger.people_in(faulty := every(given, self._misses)):
            _, place = reader.example(next(iter(self.titles.values())), faulty)
            total = reader.scan.select(every(ledger.kept, faulty), [self._total]).head(1)
            raise InputError(
                f"The probabilities of {shown(self.attribute)} in {names} add up to {to_table(total)[0][0].as_py():.6g}"
                f"{f' at {place}' if place else ' in one row'}, and not to {whole}. Every group needs a "
                "column, and every row the same total, 1 or 100. Leave them all blank where none is known."
            )

    def lost(self) -> dict[str | None, int]:
        """After `check`: the people who were lost to a blank, shared between the groups. None is for no group."""
        return self._by_group(self._lost_totals(), 1)

    def lost_in(self, periods: Coding) -> list[dict[str | None, int]]:
        """The same, for each period."""
        table, shares = self._lost_shares(None, periods.values.key)
        of_row, in_summary = periods.codes(table), periods.codes(self.reader.scan.summary)
        return [
            self._by_group(shares[:, of_row == code].sum(axis=1), in_summary == code)
            for code in range(len(periods.names))
        ]

    def _by_group(self, totals: Array, among: Array | int) -> dict[str | None, int]:
        """`among` is a mask over the summary."""
        ledger, people = self.reader.ledger, np.rint(totals).astype(int).tolist()
        ungrouped = int(((ledger.people(some(*ledger.lost.values())) - ledger.people(self._lost_rows())) * among).sum())
        return {name: count for name, count in zip([None, *self.titles], [ungrouped, *people], strict=True) if count}

    def weigh_lost(self, weight: str) -> dict[str, float]:
        """For each group, the mean weight of those people, over that of everyone who was not lost."""
        scan, people, name = self.reader.scan, self.reader.ledger.people(), self.reader.numbers(weight).name
        mean = np.average(np.nan_to_num(scan.totals(name) / scan.sizes, posinf=0).clip(0), weights=people)
        totals = zip(self.titles, self._lost_totals(name), self._lost_totals(), strict=True)
        return {group: float(weighed / lost / mean) for group, weighed, lost in totals if lost}

    def _lost_rows(self) -> nw.Expr:
        """What would be refused in an audited row is no group here."""
        return every(some(*self.reader.ledger.lost.values()), unless(self._misses), unless(some(*self._negative)))

    def _lost_totals(self, weight: str | None = None) -> Array:
        return self._lost_shares(weight)[1].sum(axis=1)

    def _lost_shares(self, weight: str | None, *keys: str) -> tuple[pa.Table, Array]:
        """The lost rows, and as groups × rows the people, or their weight, in each."""
        names, factors = [column.name for column in self.columns], [*filter(None, [self.reader.ledger.count, weight])]
        table = self.reader.scan.collect(self._lost_rows(), [*names, *factors, *keys])
        each = [table[name].to_numpy() for name in ("rows", *factors) if name in table.column_names]
        shares = Probabilities(tuple(table[name].to_numpy() for name in names)).of()
        return table, shares * np.nan_to_num(np.prod([np.ones(len(table)), *each], axis=0), posinf=0).clip(0)

    def bands(self) -> Coding:
        """Bands of the probabilities, which one person's rows share as they would a group. No figure rests on them."""
        ranks = reduce(add, (column.value.fill_null(0.0) * place for place, column in enumerate(self.columns)))
        total = nw.col(self._total)
        bands = (ranks * 8 / nw.when(total > 0.5).then(total)).fill_nan(None).clip(0.0, 1000.0).floor().cast(nw.Int16)
        values = self.reader.scan.distinct(f"{self._total}_band", bands, nw.Int16())
        texts = values.texts.to_pylist()
        known = self.reader.ledger.people_by(values).astype(bool) & np.array(texts, bool)
        return Coding(values, np.where(known, np.cumsum(known) - 1, UNKNOWN), tuple(np.compress(known, texts)))
