"""How a model stands today: its result, since when, which way it is moving, and whether that is out of date."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from itertools import pairwise
from statistics import median
from typing import Literal, NamedTuple, get_args

import numpy as np

from fairreport.render.narrative.site.record import Ends, Gap, Record
from fairreport.results.tables import Verdict, worst_of
from fairreport.settings.presentation import last_day
from fairreport.stats.intervals import Z
from fairreport.stats.pooling import two_sided
from fairreport.stats.significance import ALPHA, holm

# Worst first.
Flag = Literal["outside", "unreadable", "worse", "overdue", "inconclusive", "review", "within"]
FLAGS: tuple[Flag, ...] = get_args(Flag)
YEAR = 365


@cache
def end_of(moment: str) -> date:
    return date.fromisoformat(last_day(moment))


def start_of(period: str) -> date:
    year, _, part = period.partition("-")
    return date(int(year), 3 * int(part[1]) - 2 if part.startswith("Q") else int(part or 1), 1)


@dataclass(frozen=True)
class Published:
    """An audit on the site. `slug` is its folder below its model's, and `origin` the folder that it was found in."""

    record: Record
    date: str
    slug: str
    origin: str
    files: tuple[str, ...]

    @property
    def key(self) -> tuple[int, str]:
        """A later audit with the same key replaces this one."""
        return end_of(self.date).toordinal(), self.record.scope


class Unreadable(NamedTuple):
    """An audit that cannot be opened, with its date if that can be told."""

    date: str | None
    message: str


class Result(NamedTuple):
    """A point of a model's history: one audit, or one of an audit's periods."""

    date: str
    verdict: Verdict
    gaps: tuple[Gap, ...]
    audit: Published


class Move(NamedTuple):
    """It differs from the result that is dated `against`, or else it `began` in one of the latest audit's periods."""

    direction: Literal["worse", "better", "unclear", "untested"]
    against: str | None = None
    began: str | None = None


@dataclass(frozen=True)
class Model:
    """`audits` are oldest first. `slug` is its folder below models/, and `newest` the site's latest date."""

    name: str
    slug: str
    audits: Sequence[Published]
    damaged: Sequence[Unreadable]
    newest: date
    today: date

    @cached_property
    def counted(self) -> list[Published]:
        """One audit a date. A correction replaces the earlier one; of audits of different scopes, the worst counts."""
        by_day: dict[int, list[Published]] = {}
        for (day, _), one in {one.key: one for one in self.audits}.items():
            by_day.setdefault(day, []).insert(0, one)
        worst = [worst_of(one.record.verdict for one in same) for same in by_day.values()]
        return [
            next(one for one in same if one.record.verdict == verdict)
            for same, verdict in zip(by_day.values(), worst, strict=True)
        ]

    @property
    def latest(self) -> Published:
        return self.counted[-1]

    @cached_property
    def history(self) -> list[Result]:
        """Oldest first. Where several audits cover a period, the newest counts."""
        results: dict[date, Result] = {}
        for one in self.counted:
            # Its periods replace those of any other length that end among them.
            dates = [point.date for point in one.record.points if point.date]
            for day in [day for day in results if dates and start_of(dates[0]) <= day <= end_of(dates[-1])]:
                if results[day].audit.record.points[0].date:
                    del results[day]
            for point in one.record.points:
                results[end_of(point.date or one.date)] = Result(point.date or one.date, point.verdict, point.gaps, one)
        return [results[day] for day in sorted(results)]

    @cached_property
    def _judged(self) -> list[Result]:
        return [one for one in self.history if one.verdict != "not_assessable"]

    @cached_property
    def outside_since(self) -> str | None:
        """The start of the unbroken run of results that are outside. Within its periods, the audit's own word holds."""
        latest = self.latest
        own = [one.date for one in self._judged if one.audit is latest]
        since = latest.record.since or (latest.date if latest.record.points[0].date is None else None)
        if latest.record.verdict != "outside" or since is None or not own or len(self.history) < 2:
            return None
        for one in reversed([one for one in self._judged if end_of(one.date) < end_of(since)]):
            if one.verdict != "outside":
                break
            since = one.date
        return since

    @cached_property
    def move(self) -> Move:
        """The audit's own trend; failing that, the latest result against the one before, and that of a year before."""
        record = self.latest.record
        if "widening" in record.directions:
            return Move("worse", began=record.directions["widening"])
        tests = list(self._tests())
        corrected = holm(np.array([two_sided(z) for z, _ in tests]))
        real = [test for test, p_value in zip(tests, corrected, strict=True) if p_value < ALPHA]
        # One gap that widens is not made up for by another that narrows.
        if wider := [since for z, since in real if z > 0]:
            return Move("worse", wider[0])
        if "narrowing" in record.directions:
            return Move("better", began=record.directions["narrowing"])
        if real:
            return Move("better", real[0][1])
        return Move("unclear" if tests or record.directions else "untested")

    def _tests(self) -> Iterator[tuple[float, str]]:
        """How many standard errors wider each gap that decides the verdict is, than at each date."""
        record = self.latest.record
        now = next((one for one in reversed(self._judged) if one.audit is self.latest), None)
        if now is None:
            return
        others = (one for one in self._judged if one.audit is not self.latest and one.gaps)
        past = [one for one in others if end_of(one.date) < end_of(now.date)]
        past = [one for one in past if one.audit.record.measure == record.measure]
        in_year = [one for one in past[:-1] if (end_of(now.date) - end_of(one.date)).days <= YEAR + 1]
        for then in (*past[-1:], *in_year[:1]):
            before = {_pair(gap): gap for gap in then.gaps}
            for gap in (gap for gap in now.gaps if gap.criterion in record.decisive and _pair(gap) in before):
                if (z := _widening(before[_pair(gap)], gap)) is not None:
                    yield z, then.date

    @property
    def age(self) -> int:
        """In days, behind the site's newest audit."""
        return max((self.newest - end_of(self.latest.date)).days, 0)

    @cached_property
    def overdue(self) -> Literal["year", "intervals", "abandoned"] | None:
        steps = [(end_of(after.date) - end_of(before.date)).days for before, after in pairwise(self.counted)]
        if self.age >= YEAR:
            return "year"
        # Months differ in length, and a few audits in one month set no habit.
        if sum(steps) >= 28 and self.age >= 1.9 * median(steps):
            return "intervals"
        # If every model's audits stop, none is behind the newest.
        last_sign = max(end_of(self.latest.date), end_of(self.latest.record.created[:10]))
        return "abandoned" if (self.today - last_sign).days > YEAR else None

    @property
    def is_unreadable(self) -> bool:
        """Whether an audit that cannot be read may be the latest."""
        if not self.audits:
            return True
        return any(one.date is None or end_of(one.date) >= end_of(self.latest.date) for one in self.damaged)

    @property
    def dropped(self) -> list[str]:
        """The attributes that were outside the limit when last audited, and that the latest audit leaves out."""
        last = {name: verdict for one in self.audits for name, verdict in one.record.attributes.items()}
        return [name for name in last if last[name] == "outside" and name not in self.latest.record.attributes]

    @cached_property
    def flags(self) -> list[Flag]:
        """Worst first. A model is `within` only if nothing else is said of it."""
        if not self.audits:
            return ["unreadable"]
        verdict = self.latest.record.verdict
        holds: dict[Flag, object] = {
            "outside": verdict == "outside",
            "unreadable": self.is_unreadable,
            "worse": self.move.direction == "worse",
            "overdue": self.overdue,
            "inconclusive": verdict in ("inconclusive", "not_assessable"),
            "review": verdict == "within" and (self.dropped or not self.latest.record.is_cleared),
        }
        return [flag for flag in FLAGS if holds.get(flag)] or ["within"]

    def changes(self) -> Iterator[tuple[Published, dict[str, tuple[str, str]]]]:
        """Each audit whose settings differ from those of the one before, with each such setting's two values."""
        known = [(one, one.record.settings) for one in self.counted if one.record.settings is not None]
        for (_, before), (one, after) in pairwise(known):
            if changed := {key: (before[key], after[key]) for key in after if before[key] != after[key]}:
                yield one, changed


def _pair(gap: Gap) -> tuple[str, frozenset[str], str]:
    return gap.attribute, frozenset((gap.group, gap.against)), gap.criterion


def _widening(before: Gap, after: Gap) -> float | None:
    """On the ratio's logarithm, or on the difference where a ratio has none. The audits count as independent."""

    def size(ends: Ends, log: bool) -> tuple[float, float] | None:
        if ends.value is None or ends.low is None or ends.high is None or (log and min(ends.value, ends.low) <= 0):
            return None
        value, low, high = (math.log(end) if log else end for end in (ends.value, ends.low, ends.high))
        return abs(value), (high - low) / (2 * Z)

    for one, other, log in ((before.ratio, after.ratio, True), (before.difference, after.difference, False)):
        if (was := size(one, log)) and (now := size(other, log)) and (error := math.hypot(was[1], now[1])):
            return (now[0] - was[0]) / error
    return None
