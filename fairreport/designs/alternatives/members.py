"""Who is in which group, for the quick measures of a search: each person's group, or their probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairreport.designs.training_data import TrainingData
from fairreport.settings import Settings
from fairreport.stats import Array
from fairreport.stats.intervals import divide
from fairreport.stats.uncertain_groups import inverse_of

# While choosing, only this many of a recorded attribute's groups are watched. The finalists' audits cover them all.
_MOST_WATCHED = 12


@dataclass(frozen=True)
class Members:
    """`groups` has each person's code, with -1 for none; or it is groups × people, of probabilities."""

    groups: Array

    @classmethod
    def of(cls, data: TrainingData, attribute: str, settings: Settings) -> Self:
        if attribute in settings.probabilities:
            return cls(data.frame.probabilities(settings)[attribute].of())
        codes = data.labels[attribute].cat.codes.to_numpy()
        place = np.argsort(np.argsort(-np.bincount(codes[codes >= 0]), kind="stable"))
        return cls(np.append(np.where(place < _MOST_WATCHED, place, -1), -1)[codes])

    @property
    def is_estimated(self) -> bool:
        return self.groups.ndim == 2

    @property
    def sides(self) -> Array:
        """How much of each person is in the first group, and in the second."""
        return self.groups[:2] if self.is_estimated else (self.groups == np.array([[0], [1]])) * 1.0

    def take(self, rows: Array) -> "Members":
        return Members(self.groups[..., rows])

    def places_of(self, pair: "Members") -> list[int]:
        """Where the first two groups of the same attribute are among these; empty unless both are."""
        if self.is_estimated:
            return [0, 1]
        places = [int(self.groups[side > 0].max(initial=-1)) for side in pair.sides]
        return places if min(places) >= 0 else []

    def total(self, term: Array) -> Array:
        return self.groups @ term if self.is_estimated else np.bincount(self.groups + 1, term, 3)[1:]

    def means(self, total: Array, weight: Array, weights: Array) -> tuple[Array, Array]:
        """Estimates × groups: the weighted means, then any by regression. `weight` is the total of people's `weights`.

        With them comes each estimate's covariance, if people's values were independent and had a variance of 1.
        """
        if not self.is_estimated:
            return divide(total, weight)[None], np.diag(divide(self.total(weights**2), weight**2))[None]
        weighted = self.groups * weights
        inverse, is_own = inverse_of(weighted @ self.groups.T)
        breads = np.array([np.diag(np.where(weight > 0, divide(1, weight), 0)), inverse])
        return np.where([weight > 0, is_own], breads @ total, np.nan), breads @ (weighted @ weighted.T) @ breads
