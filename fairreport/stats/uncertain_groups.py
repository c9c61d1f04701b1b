"""Groups' means, from each person's probability of being in each (Chen and others 2019; Elzayn and others 2023).

A mean is a ratio of two sums, of each person's `top` and `bottom`. Errors are robust, and summed by cluster. It is all
done with cross products: statsmodels, which the tests compare it with, would take longer than ten whole audits.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fairreport.stats import Array
from fairreport.stats.intervals import divide
from fairreport.stats.sampling import PLENTY, in_effect

# Columns that are this near to depending on each other cannot be told apart in floating point.
_COLLINEAR = 1e-10
# So many rows stay in the processor's cache, and are too few for BLAS to start threads, which cost more than they save.
_BLOCK = 1 << 13


@dataclass(frozen=True)
class Batch:
    """Some of the rows.

    shares: groups × rows, the probabilities.
    mass, reach: what a row counts for in an estimate, and in its cluster's total; None if each counts once.
    cluster: each row's, out of `clusters`; None if the rows are independent.
    heads: how many people each row is; None if it is one.
    """

    shares: Array
    mass: Array | None = None
    reach: Array | None = None
    cluster: Array | None = None
    clusters: int = 0
    heads: Array | None = None

    @property
    def is_certain(self) -> bool:
        """Whether every probability is 0 or 1."""
        return not np.triu(self._products, 1).any()

    def weighted(self, weight: Array) -> "Batch":
        mass, reach = (weight if one is None else weight * one for one in (self.mass, self.reach))
        return replace(self, mass=mass, reach=reach)

    def total(self, term: Array | float) -> Array:
        """By group, the sum of a term. One that is the same in every row needs no new pass over them."""
        if not np.ndim(term):
            return term * self._products.sum(axis=1)
        return np.einsum("gr,r->g", self.shares, _times(term, self.mass))

    def products(self, term: Array | float) -> Array:
        """The same, groups × groups."""
        return _crossed(self.shares, _times(term, self.mass)) if np.ndim(term) else term * self._products

    def squares(self, factor: Array) -> Array:
        """Σ ss', where s is a row's shares times a factor, which is by group, by row or both."""
        if factor.shape[1] == 1:
            return factor * factor.T * self._squares
        factor, squares = _times(factor, self.reach), np.zeros((len(self.shares),) * 2)
        for rows in _blocks(self.shares):
            scaled = self.shares[:, rows] * factor[:, rows]
            squares += scaled @ scaled.T
        return squares

    def by_cluster(self, factor: Array) -> Array:
        """Groups × clusters: the sums of s."""
        return factor * self._by_cluster if factor.shape[1] == 1 else self.summed(self.shares * factor)

    @cached_property
    def _products(self) -> Array:
        return _crossed(self.shares, self.mass)

    @cached_property
    def _squares(self) -> Array:
        return self._products if self.reach is None else _crossed(self.shares, np.square(self.reach))

    @cached_property
    def _by_cluster(self) -> Array:
        return self.summed(self.shares)

    def summed(self, terms: Array) -> Array:
        assert self.cluster is not None
        return np.array([np.bincount(self.cluster, own, self.clusters) for own in _times(terms, self.reach)])


class Terms(NamedTuple):
    """What a batch's people add to a mean."""

    batch: Batch
    top: Array | float
    bottom: Array | float

    def residuals(self, fitted: Array) -> Array:
        """Each row's shares add up to 1, so terms that are the same in every row can go into the coefficients."""
        if np.ndim(self.top) or np.ndim(self.bottom):
            return self.top - self.bottom * np.einsum("g,gr->r", fitted, self.batch.shares)
        return np.einsum("g,gr->r", self.top - self.bottom * fitted, self.batch.shares)

    @classmethod
    def of_nobody(cls, groups: int) -> "Terms":
        return cls(Batch(np.zeros((groups, 0))), 0.0, 0.0)


class GroupMeans(NamedTuple):
    """By group. A value that cannot be estimated is NaN.

    total: the sum of `bottom`.
    independent: what the covariance would be if people's figures were independent, each with a variance of 1.
    clusters: how many of equal size a mean in effect rests on; None without clusters.
    """

    value: Array
    covariance: Array
    total: Array
    independent: Array
    clusters: Array | None

    @property
    def size(self) -> Array:
        """How many people of a known group would give a mean that is as precise (Kish's effective size)."""
        return np.where(np.isnan(self.value), 0, divide(1, np.diagonal(self.independent)))


Estimator = Callable[[Sequence[Terms]], GroupMeans]


def weighted_means(terms: Sequence[Terms]) -> GroupMeans:
    """Each person counts in each group in proportion to their probability."""
    total = np.sum([batch.total(bottom) for batch, _, bottom in terms], axis=0)
    inverse = np.diag(np.where(total > 0, divide(1, total), 0))
    value = divide(np.sum([batch.total(top) for batch, top, _ in terms], axis=0), np.where(total > 0, total, np.inf))
    residuals = [top - value[:, None] * bottom for _, top, bottom in terms]
    return _with_errors(np.where(total > 0, value, np.nan), total, inverse, residuals, terms)


def regression_means(terms: Sequence[Terms], fewest: int = 0) -> GroupMeans:
    """Least squares of top ÷ bottom on the probabilities, weighted by bottom and with no intercept.

    A coefficient that rests on under `fewest` people has no honest error and would give theirs away, so it is NaN.
    """
    products = np.sum([batch.products(bottom) for batch, _, bottom in terms], axis=0)
    inverse, is_own = inverse_of(products)
    value = inverse @ np.sum([batch.total(top) for batch, top, _ in terms], axis=0)
    residuals = [one.residuals(value) for one in terms]
    means = _with_errors(np.where(is_own, value, np.nan), products.sum(axis=1), inverse, residuals, terms)
    # A coefficient rests on no fewer rows than its effective size, which nearly always spares a pass over them.
    for group in np.flatnonzero(is_own & ((means.size < max(PLENTY, fewest)) | (means.clusters is not None))):
        people, clusters = _carriers(terms, inverse[group])
        if round(people) < fewest:
            means.value[group] = np.nan
        if means.clusters is not None and 2 * clusters < means.clusters[group]:
            means.clusters[group] = clusters
    return means


def inverse_of(products: Array) -> tuple[Array, Array]:
    """With a mask of the groups that have a coefficient of their own. One whose column is a mix of others' has none."""
    diagonal = np.diagonal(products)
    scale = np.outer(*[np.where(diagonal > 0, divide(1, np.sqrt(np.abs(diagonal))), 0)] * 2)
    inverse = np.linalg.pinv(products * scale, _COLLINEAR, hermitian=True) * scale
    return inverse, np.diagonal(inverse @ products) > 1 - 1e-4


def _carriers(terms: Sequence[Terms], direction: Array) -> tuple[float, float]:
    """How many people, and how many clusters, a coefficient in effect rests on."""
    batches = [one.batch for one in terms]
    pulls = [np.square(direction @ batch.shares) for batch in batches]
    heads = [np.ones(len(pull)) if one.heads is None else one.heads for one, pull in zip(batches, pulls, strict=True)]
    people = in_effect(np.concatenate(pulls), np.concatenate(heads))
    if batches[0].cluster is None:
        return people, people
    by_cluster = [one.summed(pull[None])[0] for one, pull in zip(batches, pulls, strict=True)]
    return people, in_effect(np.sum(by_cluster, axis=0), None)


def correlation_of(covariance: Array) -> Array:
    """Short of 1, or rounding would leave a gap between two nearly equal columns no variance, and make it real."""
    error = np.sqrt(np.maximum(np.diagonal(covariance), 0))
    return np.clip(np.nan_to_num(divide(covariance, np.outer(error, error)), posinf=0, neginf=0), -1, 1 - _COLLINEAR)


def _with_errors(
    value: Array, total: Array, inverse: Array, residuals: Sequence[Array], terms: Sequence[Terms]
) -> GroupMeans:
    """The sandwich, with `inverse` as its bread."""
    batches, bottoms = [one.batch for one in terms], [np.atleast_2d(one.bottom) for one in terms]
    apart = np.sum([batch.squares(bottom) for batch, bottom in zip(batches, bottoms, strict=True)], axis=0)
    clusters = None
    if batches[0].cluster is not None:
        clusters = divide(total**2, np.diagonal(_spread(batches, bottoms)))
    covariance = inverse @ _spread(batches, map(np.atleast_2d, residuals)) @ inverse
    return GroupMeans(value, covariance, total, inverse @ apart @ inverse, clusters)


def _spread(batches: Sequence[Batch], factors: Iterable[Array]) -> Array:
    parts = zip(batches, factors, strict=True)
    if batches[0].cluster is None:
        return np.sum([batch.squares(factor) for batch, factor in parts], axis=0)
    return _crossed(np.sum([batch.by_cluster(factor) for batch, factor in parts], axis=0))


def _crossed(rows: Array, weight: Array | None = None) -> Array:
    """The weighted cross products of a few long rows."""
    products = np.zeros((len(rows), len(rows)))
    for part in _blocks(rows):
        block = rows[:, part]
        products += (block if weight is None else block * weight[part]) @ block.T
    return products


def _blocks(rows: Array) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, rows.shape[1], _BLOCK)]


def _times(term: Array | float, factor: Array | None) -> Array:
    return np.asarray(term if factor is None else term * factor)
