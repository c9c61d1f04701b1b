"""A hash of the people audited, the same in any row order and from any kind of file."""

import hashlib
import json

import numpy as np

from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import kind_of
from fairreport.inputs.tally.runs import Runs
from fairreport.stats import Array


def people_sha256(study: Study) -> str:
    """It covers only groups that are shown: a few hidden people's figures could be guessed until the hash matched."""
    tally = study.tally
    checksums = np.zeros(len(tally.count), np.uint64)
    if tally.runs is not None:
        by_cell = _checksums(tally.runs)
        checksums = by_cell * (2 * kind_of(tally.outcome, tally.decision) + 1).astype(np.uint64)
    content: list[tuple] = []
    for grouping in study.partitions:
        figures = zip(grouping.names, grouping.counts.tolist(), grouping.total(checksums).tolist(), strict=True)
        shown = [(grouping.name, *row) for row, hidden in zip(figures, grouping.suppressed, strict=True) if not hidden]
        # A category's own order depends on the kind of file. That of bands depends only on the settings.
        content += shown if grouping.name in study.settings.bins else sorted(shown)
        if stages := study.settings.stages:
            stopped = np.eye(len(stages), dtype=int)[tally.codes[str(study.settings.decision)]] * tally.count[:, None]
            by_group = zip(grouping.names, grouping.total(stopped).tolist(), grouping.suppressed, strict=True)
            content += sorted((name, counts) for name, counts, hidden in by_group if not hidden)
    for slices in study.periods[: len(study.settings.groups)]:
        rows = zip(slices.grouping.names, (slices.sizes * ~slices.hidden).tolist(), strict=True)
        content += sorted((slices.names, name, sizes) for name, sizes in rows if any(sizes))
    for one in study.estimated:
        content += [(one.name, one.names[row], one.counts[row].tolist()) for row in np.flatnonzero(~one.suppressed)]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _checksums(runs: Runs) -> Array:
    # The sum of the bit patterns wraps round, so its order cannot matter. No run holds -0.0.
    bits, people = runs.flat.values.astype(np.float64, copy=False).view(np.uint64), runs.flat.weights
    return runs.sum(bits if people is None else bits * people.astype(np.uint64))
