"""A test that a search has not gamed the estimates of a gap between estimated groups.

The weighted estimate is right for an input that follows the neighbourhood, and the regression for one that follows the
group. So both can narrow while the true gap widens, if a model leans less on the first kind and more on the second.
Nothing shows which kind an input is. Each one's share of the change therefore counts by the less favourable estimate.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairreport.stats import Array, paired
from fairreport.stats.paired import Figure
from fairreport.stats.uncertain_groups import inverse_of


@dataclass(frozen=True)
class Carriers:
    """What one model gives people, shared among the inputs by least squares. A last part has all that they leave.

    shares, inputs: groups × people, and columns × people. `owner` has each column's input.
    """

    values: Array
    weight: Array
    shares: Array
    pair: list[int]
    inputs: Array
    owner: Array

    @cached_property
    def _fit(self) -> tuple[Array, Array]:
        """The columns' slopes, and each person's pull on them."""
        weight, design = self.weight * self.shares.any(axis=0), np.vstack([self.inputs, self.shares])
        levers = inverse_of((design * weight) @ design.T)[0] @ design * weight
        slopes, columns = levers @ self.values, len(self.inputs)
        return slopes[:columns], levers[:columns] * (self.values - slopes @ design)

    @cached_property
    def _of_columns(self) -> Array:
        """Columns × the two estimates of each one's own gap."""
        return np.reshape([[gap.value for gap in self._gaps(one)] for one in self.inputs], (-1, 2))

    def parts(self) -> Array:
        """Parts × the two estimates of the gap that each carries."""
        parts = np.zeros((self.owner.max(initial=-1) + 1, 2))
        np.add.at(parts, self.owner, self._of_columns * self._fit[0][:, None])
        return np.vstack([parts, [gap.value for gap in self._gaps(self.values)] - parts.sum(axis=0)])

    def gap(self, estimates: Array) -> Figure:
        """With each part counted by the given one of the two."""
        (slopes, pulls), usual = self._fit, int(estimates[-1])
        slopes, sway = np.array([slopes, self._of_columns @ (-1, 1)]) * (estimates[self.owner] != usual)
        carried = slopes @ self.inputs
        own, rest = self._gaps(carried)[1 - usual], self._gaps(self.values - carried)[usual]
        return Figure(own.value + rest.value, own.pulls + rest.pulls + (1 - 2 * usual) * sway @ pulls)

    def _gaps(self, values: Array) -> list[Figure]:
        return paired.estimated_gaps(values, self.weight, self.shares, self.pair)


def least_favourable(before: Carriers, after: Carriers, cluster: Array | None) -> paired.Tested:
    """The gap's move away from 0. Each estimate's own test rules out that it has only turned round."""
    way = np.sign(before.parts()[:, 0].sum())
    estimates = (way * (after.parts() - before.parts())).argmax(axis=1)
    one, other = (Figure(way * value, way * pulls) for value, pulls in (before.gap(estimates), after.gap(estimates)))
    return paired.change(one, other, cluster)
