"""The rows themselves, kept beside the Tally for what its cells cannot answer: models, samples and probabilities."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fairreport.inputs.tally.probabilities import Probabilities
from fairreport.stats import Array
from fairreport.stats.intervals import divide
from fairreport.stats.sampling import FEWEST_TRUSTED, widening

if TYPE_CHECKING:
    import pandas as pd

# Up to this many columns, the clusters' cross products are worked out once, for every table to add up.
_MOST_CACHED = 1500


@dataclass(frozen=True)
class PersonRows:
    """The used rows, in no particular order. A field is None if the audit has no such column.

    cell: each row's place in the Tally, which gives its groups, outcome and decision.
    features: and the controls. Each is float64 with NaN for gaps, or a Categorical of text with sorted categories.
    count: how many people alike the row stands for.
    weight: each one's sampling weight, scaled to a mean of about 1. None if they are all the same.
    cluster: a code from 0, or -1 for people who are each on their own. None if everyone is.
    share: how much of a person the row is, where some have several. person: their code from 0, or -1.
    probabilities: by attribute, for those that are known only so.
    """

    cell: Array
    features: "pd.DataFrame | None" = None
    count: Array | None = None
    amount: Array | None = None
    actual: Array | None = None
    exposure: Array | None = None
    score: Array | None = None
    weight: Array | None = None
    cluster: Array | None = None
    share: Array | None = None
    person: Array | None = None
    probabilities: Mapping[str, Probabilities] = field(default_factory=dict)

    @property
    def is_plain(self) -> bool:
        """Whether the people are a simple random sample."""
        return self.weight is None and self.cluster is None

    def take(self, rows: Array) -> "PersonRows":
        arrays = {name: getattr(self, name) for name in self.__dataclass_fields__}
        kept: dict[str, Any] = {name: array[rows] for name, array in arrays.items() if isinstance(array, np.ndarray)}
        kept["probabilities"] = {name: one.take(rows) for name, one in self.probabilities.items()}
        features = None if self.features is None else self.features.iloc[rows].reset_index(drop=True)
        return replace(self, features=features, **kept)

    @cached_property
    def mass(self) -> Array:
        """What each row counts for in an estimate: its people times their weight."""
        weight = np.ones(len(self.cell)) if self.weight is None else self.weight
        return weight if self.count is None else weight * self.count

    @cached_property
    def person_mass(self) -> Array:
        """What one of each row's people counts for over all their rows, if those weigh alike."""
        people = self.count if self.share is None else self.share
        return self.mass if people is None else divide(self.mass, people)

    @cached_property
    def reach(self) -> Array:
        """What each row counts for in its cluster's total. Alike people who are independent add up as squares."""
        if self.count is None:
            return self.mass
        return self.mass / np.sqrt(self.count if self.cluster is None else np.where(self.cluster < 0, self.count, 1))

    @cached_property
    def unit(self) -> Array:
        """Each row's cluster, with one of its own for a row that is in none."""
        if self.cluster is not None and self.cluster.min(initial=0) >= 0:
            return self.cluster
        own = np.arange(len(self.cell))
        return own if self.cluster is None else np.where(self.cluster < 0, own + self.cluster.max() + 1, self.cluster)

    @cached_property
    def rows_a_cluster(self) -> float:
        return len(self.unit) / int(np.count_nonzero(np.bincount(self.unit)))

    @cached_property
    def squares(self) -> Array:
        """By cell, the sum of its people's squared weights."""
        return np.bincount(self.cell, self.reach**2)

    @cached_property
    def with_scores_rising(self) -> "PersonRows":
        """Those with no score come last."""
        assert self.score is not None
        return replace(self, features=None).take(np.argsort(self.score))

    def cluster_weights(self, places: Array | slice) -> tuple[Array, float]:
        """Each cluster's weight in these rows, and how many equal clusters they are worth (Kish)."""
        reach = self.reach[places]
        weights = reach if self.cluster is None else np.bincount(self.unit[places], reach)
        return weights, float(divide(self.mass[places].sum() ** 2, np.square(weights).sum()))

    def variance(self, influence: Array, places: Array | slice = slice(None), uneven: bool = False) -> float:
        """The variance of an estimate whose error is the sum of `mass` × `influence` over the rows at `places`.

        It allows for there being few clusters, so that a normal interval on it holds. With very few, it is no less
        than if each cluster's people all erred as one. With `uneven`, a few clusters that carry much of the error
        lower its degrees of freedom further (Satterthwaite).
        """
        reach = self.reach[places]
        if self.cluster is None:
            return float(np.square(reach * influence).sum())
        unit, mass = self.unit[places], self.mass[places]
        clusters = self.cluster_weights(places)[1]
        squares = np.square(np.bincount(unit, reach * influence))
        freedom = np.fmin(clusters, divide(2 * squares.sum() ** 2, np.square(squares).sum())) if uneven else clusters
        spread = squares.sum() * float(widening(freedom))
        as_one = (mass * influence**2).sum() * mass.sum() / clusters if clusters < FEWEST_TRUSTED else 0
        return float(max(spread, as_one))

    def cross_products(self, place_of: Array, size: int) -> Array:
        """Σ tt' over the clusters, where t holds a cluster's `size` totals.

        `place_of` is cells × terms: the total to which each term of a cell adds, or -1. See `terms`.
        """
        from scipy import sparse

        columns = np.flatnonzero(place_of.ravel() >= 0)
        adding = sparse.csc_array((np.ones(len(columns)), (columns, place_of.ravel()[columns])), (place_of.size, size))
        adding = adding[: self._totals.shape[1]]
        if self._cell_products is not None:
            return np.asarray(adding.T @ (adding.T @ self._cell_products).T)
        return products(self._totals @ adding)

    @property
    def term_count(self) -> int:
        return 1 if self.amount is None else 2 if self.actual is None else 4

    def terms(self) -> Iterator[Array]:
        """A row's 1; or for amounts its exposure w, then w times its amount, its outcome and its absolute error."""
        if self.amount is None:
            yield self.reach
            return
        exposure = self.reach if self.exposure is None else self.reach * self.exposure
        yield from (exposure, exposure * self.amount)
        if self.actual is not None:
            yield from (exposure * np.nan_to_num(one) for one in (self.actual, np.abs(self.amount - self.actual)))

    @cached_property
    def _totals(self) -> Any:
        """Clusters × the cells' terms."""
        terms, width = np.column_stack(list(self.terms())), self.term_count
        columns = self.cell if width == 1 else (self.cell[:, None] * width + np.arange(width)).ravel()
        units, size = self.unit if width == 1 else np.repeat(self.unit, width), (self.cell.max() + 1) * width
        return by_cluster(units, columns, terms.ravel(), size)

    @cached_property
    def _cell_products(self) -> Array | None:
        return products(self._totals) if self._totals.shape[1] <= _MOST_CACHED else None


def count_clusters(cluster: Array) -> int:
    """Those that are named, without the rows that stand alone."""
    return int(np.count_nonzero(np.bincount(cluster + 1)[1:]))


def by_cluster(units: Array, columns: Array, values: Array, size: int) -> Any:
    """The values' totals as clusters × columns: an array where that is small, which is much quicker, or else sparse."""
    from scipy import sparse

    shape = int(units.max()) + 1, size
    if size <= _MOST_CACHED and shape[0] * size <= 6 * len(values):
        return np.bincount(units * size + columns, values, shape[0] * size).reshape(shape)
    totals = sparse.csr_array((values, (units.astype(np.int32), columns.astype(np.int32))), shape)
    return totals if size <= _MOST_CACHED else totals.tocsc()


def products(totals: Any) -> Array:
    """Σ tt' over the rows t of such totals."""
    found = totals.T @ totals
    return np.asarray(found if isinstance(found, np.ndarray) else found.toarray())
