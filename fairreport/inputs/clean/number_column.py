"""A column that is read as numbers, on any engine."""

import re
from collections.abc import Iterable, Sequence

import narwhals as nw
import numpy as np
import pyarrow.compute as pc

from fairreport.inputs.clean.rules import ColumnRules
from fairreport.inputs.numbers import parse_numbers
from fairreport.inputs.scan import NO_ROWS, Distinct, Scan, every, some, unless


class NumberColumn:
    """The engine casts the numbers that are written plainly. Any other text is one of `others`, and is read in Python.

    `name` is the scan's Float64 column of the result, with null for a blank or a missing code. The faults, which are
    `words`, `ambiguous`, `lacks_percent` and `infinite`, are known once the column is settled.
    """

    def __init__(self, scan: Scan, place: int, rules: ColumnRules) -> None:
        dtype = scan.dtype(place)
        self.scan, self.place, self.name, self.value = scan, place, f"n{place}", nw.col(f"n{place}")
        self.rules = rules.for_type(dtype)
        self.dtype = np.float32 if dtype == nw.Float32 else np.float64
        self.words = self.ambiguous = self.percent = self.lacks_percent = NO_ROWS
        self.others: Distinct | None = None
        self._plain = None if rules.recoding else scan.plain_numbers(place, rules.decimal)
        self._mark: str | None = None
        if self._plain is None and dtype == nw.String and not rules.recoding:
            self._split(rules.decimal or ("," if rules.separator == ";" else "."))
        elif self._plain is None:
            self.others = scan.values(place)
        self._is_settled = self.others is None
        self._define(nw.lit(None, nw.Float64) if self._plain is None else self._plain)

    def _split(self, mark: str | None) -> None:
        """Without a decimal mark, only whole numbers are plain."""
        fraction = rf"({re.escape(mark)}[0-9]+)?([eE][-+]?[0-9][0-9]?)?" if mark else ""
        text = self.scan.column(self.place)
        is_plain = text.str.contains(f"^-?[0-9]+{fraction}$")
        plain = nw.when(is_plain).then(text)
        self._plain, self._mark = (plain.str.replace_all(",", ".") if mark == "," else plain).cast(nw.Float64), mark
        self.scan.forget(f"o{self.place}_")
        self.others = self.scan.distinct(f"o{self.place}_", nw.when(~is_plain).then(text), nw.String())

    def _define(self, numbers: nw.Expr) -> None:
        self.scan.forget(f"{self.name}_")
        codes = dict(zip(self.rules.missing_numbers, self.rounded(self.rules.missing_numbers.values()), strict=True))
        self.coded = {
            code: self.flag(f"code{at}", numbers == number) for at, (code, number) in enumerate(codes.items())
        }
        self.scan.add_numbers(
            self.name, nw.when(~numbers.is_in(list(codes.values()))).then(numbers) if codes else numbers
        )
        self.blank = self.flag("blank", self.value.is_null())
        self.infinite = self.flag("infinite", ~self.value.is_finite())

    def settle(self) -> bool:
        """Read the other texts. True if that changed the column, so that its keys must be registered again."""
        if self._is_settled or self.others is None:
            return False
        self._is_settled = True
        is_split_again = self._doubts_mark()
        if is_split_again:
            self._split(None)
            self._define(self._plain)  # type: ignore[arg-type]
        read = self.rules.numbers(self.others.texts)
        self.words, self.ambiguous = self.others.where(read.words), self.others.where(read.ambiguous)
        if np.isnan(read.values).all() and not read.percent.any():
            return is_split_again
        spelled = self.others.as_numbers(read.values)
        self._define(spelled if self._plain is None else nw.coalesce(self._plain, spelled))
        if read.percent.any():
            self.percent = self.others.where(read.percent)
            large = self.flag("large", self.value.abs() > 1)
            self.lacks_percent = every(large, unless(self.percent))
        return True

    def _doubts_mark(self) -> bool:
        """Whether the other texts leave the decimal mark open, so that the whole column must decide it."""
        if self._mark is None or self.rules.decimal or self.others is None:
            return False
        texts = self.others.texts
        if not pc.any(pc.match_substring(texts, "," if self._mark == "." else ".")).as_py():
            return False
        alone, marked = parse_numbers(texts, None, self.rules.separator), parse_numbers(texts, self._mark)
        return not np.array_equal(alone.values, marked.values, equal_nan=True)

    @property
    def has_percent(self) -> bool:
        return self.percent is not NO_ROWS

    @property
    def faulty(self) -> nw.Expr:
        return some(self.words, self.ambiguous, self.lacks_percent, self.infinite)

    def rounded(self, points: Iterable[float]) -> list[float]:
        """Numbers to compare with. A float32 column is compared in float32, so that its 0.7 is at least 0.7."""
        with np.errstate(over="ignore"):
            return np.array(list(points), self.dtype).tolist()

    def flag(self, key: str, condition: nw.Expr) -> nw.Expr:
        return self.scan.flag(f"{self.name}_{key}", condition)

    def bands(self, edges: Sequence[float]) -> Distinct:
        """A key whose value is the number of edges at or under the row's number."""
        passed = [(self.value >= edge).cast(nw.Int16) for edge in self.rounded(edges)]
        return self.scan.distinct(f"{self.name}_band", sum(passed[1:], passed[0]).cast(nw.Int16), nw.Int16())

    def span(self, rows: nw.Expr) -> tuple[float, float]:
        return self.scan.span(self.name, every(rows, unless(self.infinite)))
