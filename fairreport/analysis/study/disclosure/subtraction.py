"""Find the sums and differences of published totals that come down to a few people.

A reader multiplies each total by some number and adds them up. Each person then counts by the sum of the multipliers of
the totals that hold them: their *form*. A leak is a choice of multipliers under which only a few people count at all.

People with the same form count or vanish together, so a form that many share must be 0. Solving for that makes more
forms the same. When none is left that many share, the people are dealt into more folds than a leak could reach, and
each fold in turn is taken to vanish. So the search is exact. Its arithmetic is modulo a prime, with no rounding.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fairreport.stats import Array

_PRIME = 2**31 - 1
_PARTS_OF_A_PERSON = 256

Multipliers = dict[int, int]
Form = tuple[tuple[int, int], ...]


class Leak(NamedTuple):
    """The multiplier of each total that a reader would use, and the cells that are then left."""

    multipliers: Multipliers
    cells: frozenset[int]


class TooTangledError(Exception):
    """The search was given up, so nothing is known to be safe."""


class _People(NamedTuple):
    size: int
    cells: tuple[int, ...]


Forms = dict[Form, _People]


def leaks(totals: Array, people: Array, fewest: int, most_work: int) -> list[Leak]:
    """Some leaks of under `fewest` people; none only if there is none.

    `totals` is cells × tables: in each table, the number of the published total that holds the cell, or -1.
    `most_work` counts terms of forms, of which a second gets through about two million.
    """
    if (people % 1).any():
        # People with several rows are shared between cells. Rounding up keeps a finer table from seeming to hold fewer.
        people, fewest = np.ceil(people * _PARTS_OF_A_PERSON - 1e-6), fewest * _PARTS_OF_A_PERSON
    people = people.astype(np.int64)
    cells = np.flatnonzero((people > 0) & (totals >= 0).any(axis=1))
    if (many := np.count_nonzero(people[cells] >= fewest)) == len(cells):
        return []
    # With everyone in every table no multiplier can be shown to be 0, so the first pass costs at least this much.
    least_work = 2 * totals.shape[1] * (many + len(cells) - 1)
    if many and totals.shape[1] > 1 and least_work > most_work and (totals[cells] >= 0).all():
        raise TooTangledError
    forms: Forms = {}
    terms = [(total, 1) for total in range(totals.max() + 1)]
    for cell, row, count in zip(cells.tolist(), np.sort(totals[cells]).tolist(), people[cells].tolist(), strict=True):
        _gather(forms, tuple([terms[total] for total in row if total >= 0]), _People(count, (cell,)), fewest)
    return _Search(fewest, most_work).leaks(forms, vanishing=[])


def _gather(forms: Forms, form: Form, more: _People, fewest: int) -> None:
    if known := forms.get(form):
        count = known.size + more.size
        more = _People(count, known.cells + more.cells if count < fewest else ())
    forms[form] = more


class _Equations:
    """Forms that are 0, kept solved: some multipliers as sums of the others, which are free."""

    def __init__(self) -> None:
        self.solved: dict[int, Multipliers] = {}
        self.users: defaultdict[int, set[int]] = defaultdict(set)
        self.work = 0

    def reduced(self, form: Form) -> Form:
        """The form in free multipliers, scaled so that it starts with 1."""
        terms: Multipliers = {}
        for total, factor in form:
            parts = self.solved.get(total, {total: 1})
            self.work += 1 + len(parts)
            for free, share in parts.items():
                terms[free] = (terms.get(free, 0) + factor * share) % _PRIME
        left = sorted(term for term in terms.items() if term[1])
        if not left or left[0][1] == 1:
            return tuple(left)
        scale = pow(left[0][1], -1, _PRIME)
        return tuple((free, factor * scale % _PRIME) for free, factor in left)

    def add(self, form: Form) -> None:
        if not (terms := dict(self.reduced(form))):
            return
        pivot = min(terms, key=lambda total: (len(self.users[total]), -total))
        scale = -pow(terms.pop(pivot), -1, _PRIME)
        self.solved[pivot] = {pivot: 1}
        for user in (pivot, *self.users.pop(pivot)):
            parts = self.solved[user]
            share = parts.pop(pivot) * scale
            self.work += 1 + len(terms)
            for free, factor in terms.items():
                if value := (parts.pop(free, 0) + share * factor) % _PRIME:
                    parts[free] = value
                    self.users[free].add(user)
                else:
                    self.users[free].discard(user)

    def completed(self, free: Multipliers) -> Multipliers:
        """Every multiplier that is not 0, given the free ones."""
        every = dict(free)
        for total, value in free.items():
            for user in self.users[total]:
                every[user] = (every.get(user, 0) + self.solved[user][total] * value) % _PRIME
        return {total: value for total, value in every.items() if value}


class _Search:
    def __init__(self, fewest: int, most_work: int) -> None:
        self.fewest, self.work_left = fewest, most_work

    def leaks(self, forms: Forms, vanishing: list[Form]) -> list[Leak]:
        """The leaks under which these forms are 0."""
        equations = _Equations()
        while vanishing := vanishing or [form for form, people in forms.items() if people.size >= self.fewest]:
            for form in self._metered(sorted(vanishing, key=len), equations):
                equations.add(form)
            before, forms, vanishing = forms, {}, []
            zero = {(total, 1) for total, parts in equations.solved.items() if not parts}
            for form in self._metered(before, equations):
                if not zero.issuperset(form) and (left := equations.reduced(form)):
                    _gather(forms, left, before[form], self.fewest)
        found = self._plain_leaks(forms) or [leak for part in _parts(forms) for leak in self._leaks_by_fold(part)]
        return [Leak(equations.completed(leak.multipliers), leak.cells) for leak in found]

    def _metered(self, forms: Iterable[Form], equations: _Equations) -> Iterator[Form]:
        for form in forms:
            self.work_left, equations.work = self.work_left - equations.work, 0
            if self.work_left < 0:
                raise TooTangledError
            yield form

    def _plain_leaks(self, forms: Forms) -> list[Leak]:
        """Those that need only one of the free multipliers."""
        held: defaultdict[int, list[_People]] = defaultdict(list)
        for form, people in forms.items():
            for total, _ in form:
                held[total].append(people)
        return [
            Leak({total: 1}, frozenset(cell for people in some for cell in people.cells))
            for total, some in held.items()
            if sum(people.size for people in some) < self.fewest
        ]

    def _leaks_by_fold(self, forms: Forms) -> list[Leak]:
        """People are dealt in lots, each of one form. A leak that reached every fold would hold too many."""
        counts, lots = (
            np.array([people.size for people in forms.values()]),
            np.unique(np.linspace(1, self.fewest - 1, 30).astype(int)),
        )
        dealt, folds = (counts // lots[:, None]).sum(axis=1), -(-self.fewest // lots)
        best = int(np.argmax((dealt >= folds) * dealt / folds**2))
        lot, count = int(lots[best]), int(folds[best])
        # A fold settles most if it has people from every total, so the smallest totals are dealt out first.
        sizes = Counter[int]()
        for form, people in forms.items():
            sizes.update(dict.fromkeys((total for total, _ in form), people.size))
        order = sorted(forms, key=lambda form: sorted((sizes[total], total) for total, _ in form))
        hand = [form for form in order for _ in range(forms[form].size // lot)]
        each = dict.fromkeys(tuple(hand[fold::count]) for fold in range(count))
        return next(filter(None, (self.leaks(forms, list(fold)) for fold in each)), [])


def _parts(forms: Forms) -> Iterator[Forms]:
    """The forms, split into sets that share no multiplier."""
    holding: defaultdict[int, list[Form]] = defaultdict(list)
    for form in forms:
        for total, _ in form:
            holding[total].append(form)
    while holding:
        part, waiting = {}, holding.popitem()[1]
        for form in waiting:
            if form not in part:
                part[form] = forms[form]
                waiting += [other for total, _ in form for other in holding.pop(total, ())]
        yield part
