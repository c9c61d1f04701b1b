"""Whether a finalist's gap is narrower: it moved towards 0, and did not merely turn into its mirror image.

The move is tested person by person, and is sure. Today's gap is the uncertain part of the mirror image, but the current
model was not fitted here, so everyone can measure it. The pair was picked by some of those people, and that test is
therefore corrected for all the gaps that could have been picked (Bonferroni).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from fairreport.stats import Array, paired
from fairreport.stats.intervals import Z
from fairreport.stats.paired import Figure, Tested


@dataclass(frozen=True)
class Today:
    """One estimate of the current model's gap, with a pull for everyone. `last` has the places of the final test."""

    gap: Figure
    cluster: Array | None
    last: Array
    choices: int

    def widening(self, before: Figure, after: Figure) -> Tested:
        """As `paired.widening`, which serves where the correction would cost more than the further people bring."""
        cluster, way = None if self.cluster is None else self.cluster[self.last], -1 if self.gap.value < 0 else 1
        move, pulls = paired.change(before, after, cluster), np.zeros(len(self.gap.pulls))
        pulls[self.last] = after.pulls - before.pulls
        mirrored = Figure(-2 * self.gap.value, -2 * self.gap.pulls)
        turn = paired.change(mirrored, Figure(move.value, pulls), self.cluster)
        reach = (turn.high - turn.value) * float(ndtri(1 - 0.025 / self.choices)) / Z
        alone = paired.change(Figure(-before.value, -before.pulls), after, cluster)
        if not reach < alone.high - alone.value:
            return paired.widening(before, after, cluster)
        steps = np.array([-1, 0, 1])
        ends = np.maximum(way * move.value + (move.high - move.value) * steps, -way * turn.value + reach * steps)
        low, value, high = ends.tolist()
        return Tested(value, low, high, min(max(move.p_value, self.choices * turn.p_value), 1))
