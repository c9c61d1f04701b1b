"""A hash of the people audited, the same in any row order and from any kind of file."""

import hashlib
import json

import numpy as np

from fairreport.analysis.study import Study
from fairreport.analysis.study.counts import kind_of
from fairreport.inputs.tally import SortedScores


def people_sha256(study: Study) -> str:
    """It covers only groups that are shown: a few hidden people's figures could be guessed until the hash matched."""
    tally = study.tally
    checksums = np.zeros(len(tally.count), np.uint64)
    if tally.runs is not None:
        by_cell = np.array([_checksum(run) for run in tally.runs], np.uint64)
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


def _checksum(run: SortedScores) -> np.uint64:
    # Adding 0 turns -0.0 into 0.0. The sum of the bit patterns wraps round, so its order cannot matter.
    bits = np.add(run.values, 0, dtype=np.float64).view(np.uint64)
    return np.uint64(bits.sum() if run.weights is None else bits @ run.weights.astype(np.uint64))
