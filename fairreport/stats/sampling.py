"""Variances for weighted and clustered samples, by linearisation (Korn and Graubard 1999)."""

import numpy as np
from numpy.typing import ArrayLike

from fairreport.stats import Array
from fairreport.stats.intervals import divide

# With fewer clusters than this their spread says too little, and each counts as one person.
FEWEST_TRUSTED = 5
# A figure that is known to rest on so many people needs no closer count of them.
PLENTY = 200
# Where a group of so many times `min_group` has no estimate, its size is not the reason.
AMPLE = 5


def in_effect(pulls: Array, people: Array | None) -> float:
    """How many people a figure's variance comes from, given each row's squared pull on it (Satterthwaite)."""
    weighted = pulls if people is None else pulls * people
    return float(np.nan_to_num(divide(weighted.sum() ** 2, weighted @ pulls)))


def student_over_normal(freedom: ArrayLike) -> Array:
    """How much wider Student's 95% interval is, by Fisher's series: within 0.1% from 4 degrees of freedom."""
    inverse = divide(1, freedom)
    return np.asarray(1 + 1.21036 * inverse + 1.44008 * inverse**2 + 1.30403 * inverse**3 + 0.81100 * inverse**4)


def bessel(clusters: ArrayLike) -> Array:
    """What a sum of squares about the clusters' own mean is multiplied by."""
    clusters = np.fmax(clusters, 2)
    return np.asarray(clusters / (clusters - 1))


def widening(clusters: ArrayLike) -> Array:
    """That, and what makes a normal interval as wide as Student's on the clusters' degrees of freedom."""
    return bessel(clusters) * student_over_normal(np.fmax(clusters, 2) - 1) ** 2


def overlap(correlation: Array, variance: Array, other_variance: Array) -> Array:
    """A difference's variance over what it would be if its two sides were independent."""
    shared = divide(2 * correlation * np.sqrt(variance * other_variance), variance + other_variance)
    return 1 - np.nan_to_num(shared, posinf=0, neginf=0)
