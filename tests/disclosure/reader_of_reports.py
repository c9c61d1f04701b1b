"""A reader who knows which people each published figure covers, and does linear algebra on them."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from fairreport.analysis.study.disclosure.people import to_set_aside, without_rare_names
from fairreport.inputs import read
from fairreport.settings import Config


def exposed(sets, fewest=10):
    """The people, fewer than `fewest`, whom some sum and difference of these sets comes down to; or None."""
    kinds, kind_of, people = np.unique(np.transpose(sets), axis=0, return_inverse=True, return_counts=True)
    few = np.flatnonzero(people < fewest)
    if not len(few):
        return None
    # The unknowns are each set's multiplier, then whether each small kind is added, then whether it is taken away.
    counted, none = sparse.eye(len(kinds), format="csc")[:, few], np.zeros(len(sets))
    both = sparse.hstack([sparse.csr_array((len(few), len(sets))), *[sparse.eye(len(few))] * 2])
    found = milp(
        np.zeros(len(sets) + 2 * len(few)),
        integrality=[*none, *[1] * 2 * len(few)],
        bounds=Bounds([*(none - 20), *[0] * 2 * len(few)], [*(none + 20), *[1] * 2 * len(few)]),
        constraints=[
            LinearConstraint(sparse.hstack([sparse.csr_array(kinds * 1.0), -counted, counted]), 0, 0),
            LinearConstraint(both, 0, 1),
            LinearConstraint([*none, *people[few], *people[few]], 1, fewest - 1),
        ],
    )
    assert found.status in (0, 2), found.message
    if found.status == 2:
        return None
    return np.flatnonzero(np.isin(kind_of.ravel(), few[found.x[len(sets) :].reshape(2, -1).sum(axis=0) > 0.5]))


def rows_of(audit, frame):
    """Each row of the audit that has figures, with a mask of the people whom its name picks out."""
    for attribute in audit.attributes:
        columns = frame[list(attribute.columns)]
        tables = [(attribute, True)]
        for strata in attribute.strata:
            tables += [(level, frame[strata.column] == level.name) for level in strata.levels]
            tables += [(strata.unrecorded, frame[strata.column].isna())] if strata.unrecorded else []
        for table, inside in tables:
            yield from ((row, (columns == list(row.values)).all(axis=1) & inside) for row in table.groups if row.n)
        shown = pd.MultiIndex.from_frame(columns).isin([row.values for row in attribute.groups if row.n])
        recorded = columns.notna().all(axis=1)
        pools = (
            (attribute.overall, shown),
            (attribute.smaller_groups, recorded & ~shown),
            (attribute.unrecorded, ~recorded),
        )
        yield from ((row, pd.Series(mask, frame.index)) for row, mask in pools if row and row.n)


def in_the_figures(audit, frame):
    """The people who were not set aside, whom the reader is told. Every count in the audit must bear that out."""
    tally, groups = read(frame, Config(**dict(audit.settings))).tally, list(audit.settings.groups)
    aside = to_set_aside(without_rare_names(tally, audit.settings), audit.settings)
    gone = {
        tuple((*tally.labels[name], "")[tally.codes[name][cell]] for name in groups) for cell in np.flatnonzero(aside)
    }
    kept = frame[[key not in gone for key in frame[groups].fillna("").itertuples(index=False, name=None)]]
    assert all(mask.sum() == row.n for row, mask in rows_of(audit, kept))
    return kept


def curves_of(audit, frame, score="score"):
    """Masks of each drawn group's people: all of them, and those under each cut-off at which the report counts them."""
    for attribute in (one for one in audit.attributes if one.scores):
        scores, sweep, names = attribute.scores, attribute.sweep, frame[attribute.name]
        axis = scores.bins.edges or scores.bins.values
        cuts = [(names == one.group, [], one) for one in scores.distributions]
        for _, own, one in cuts:
            parts = filter(None, (one.everyone, one.with_outcome, one.without_outcome))
            own += [axis[start] for part in parts for start, _ in part.spans[1:]]
        for group in sweep.groups if sweep else ():
            cuts.append((names == group.name, [sweep.cutoffs[step] for step in group.steps], None))
        for one in scores.calibration.groups if scores.calibration else ():
            bands = [point.band or band for point, band in zip(one.points, scores.calibration.bands, strict=False)]
            cuts.append((names == one.group, [band.low for band in bands[1:]], None))
        for members, own, _ in cuts:
            yield [members.to_numpy(), *((members & (frame[score] < cut)).to_numpy() for cut in sorted(set(own)))]


def steps_of(curves):
    """The same sets as steps, which say as much and are far quicker to reason about."""
    by_group = {}
    for members, *below in curves:
        by_group.setdefault(members.tobytes(), {0: members & False}).update(
            {one.sum(): one for one in (members, *below)}
        )
    rising = ([masks[size] for size in sorted(masks)] for masks in by_group.values())
    return [upper & ~lower for masks in rising for lower, upper in pairwise(masks)]
