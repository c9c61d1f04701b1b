"""Sampling weights, and the clusters and people that rows belong to."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairreport.errors import InputError, shown
from fairreport.inputs.arrays import encode
from fairreport.inputs.clean.identifiers import no_ids
from fairreport.inputs.clean.rules import ColumnRules
from fairreport.inputs.reading import CleanedFrame
from fairreport.inputs.tally.rows import count_clusters
from fairreport.inputs.text import SPACES
from fairreport.settings import Settings
from fairreport.stats import Array
from fairreport.stats.rounding import significant

FEWEST_CLUSTERS = 10
# The dominance rule of disclosure control: past this share, a total is in effect one person's.
_DOMINANT_SHARE = 0.8
# Where no more clusters than this hold several groups, those are slips in recording one person's.
_SLIP_SHARE = 0.1


def scaled(weight: Array, count: Array | None) -> Array | None:
    """To a mean of about 1. With exactly 1, the shown groups' totals would give away a hidden person's weight."""
    if weight.min() == weight.max():
        return None
    weight = weight.astype(np.float64) / np.median(weight)
    return weight / significant(np.average(weight, weights=count), 2)


def codes_of(ids: pa.ChunkedArray, rules: ColumnRules) -> Array:
    """A code for each id, and -1 for none. Ids are read as `ids_in` reads them."""
    is_whole = pa.types.is_integer(ids.type) and not ids.null_count and not rules.missing
    if is_whole and (numbers := ids.to_numpy()).max().item() - numbers.min().item() < 4 * len(ids):
        # Close-set numbers are their own codes, which spares hashing them.
        codes = np.subtract(numbers, numbers.min(), dtype=np.intp, casting="unsafe")
    else:
        codes, texts = encode(ids)
        texts = pc.utf8_trim(texts, SPACES)
        is_none = pc.is_in(pc.utf8_lower(texts), pa.array(no_ids(rules), texts.type))
        codes = (
            pc.if_else(is_none, None, texts).dictionary_encode().indices.fill_null(-1).to_numpy().astype(np.intp)[codes]
        )
    return codes


def repeating(codes: Array, count: Array | None, name: str) -> Array | None:
    """The codes, unless no id has several people."""
    sizes = np.bincount(codes + 1, count)
    if 2 * sizes[0] > sizes.sum():
        raise InputError(
            f"The column {shown(name)} is blank in most rows, so it cannot say which rows belong together. Fill it in, "
            "with a value of its own for a row that stands alone."
        )
    return codes if sizes[1:].max() > 1 else None


def check_clusters(cluster: Array, name: str) -> None:
    if (clusters := count_clusters(cluster)) < FEWEST_CLUSTERS:
        raise InputError(
            f"The column {shown(name)} has only {clusters} value{'s' * (clusters != 1)}, and it takes "
            f"{FEWEST_CLUSTERS} clusters to tell how much they vary. To compare people inside each, use "
            f"--within {shown(name)} in place of --cluster."
        )


def check_dominance(frame: CleanedFrame, person: Array | None, settings: Settings) -> None:
    """Refuse a group that is large enough to be shown, if its figures would be nearly those of one person."""
    weight, _, share, _ = frame.sampling
    for name in settings.recorded if weight is not None or person is not None else ():
        groups, names = frame.labels[name].codes + 1, frame.labels[name].categories
        mass = np.ones(len(groups)) if weight is None else weight
        each, mass = mass, mass if frame.count is None else mass * frame.count
        people, pool = frame.count if share is None else share, len(names) + 1
        is_small = np.bincount(groups, people) < settings.min_group
        if is_small[1:].any():
            groups = np.where(is_small[groups] & (groups > 0), pool, groups.astype(np.intp))
        totals, sizes = np.bincount(groups, mass), np.bincount(groups, people)
        limits = np.where(sizes >= max(settings.min_group, 2), _DOMINANT_SHARE * totals, np.inf)
        most = each.max() if person is None else max(each.max(), np.bincount(person + 1, mass)[1:].max())
        for group in np.flatnonzero(most > limits).tolist():
            own = groups == group
            held = 0 if person is None else np.bincount(person[own] + 1, mass[own])[1:].max(initial=0)
            if (held := max(held, each[own].max())) > limits[group]:
                pools = {0: "those with no group", pool: "the smaller groups"}
                whose = pools.get(group) or f"the group {shown(names[group - 1])}"
                raise InputError(
                    f"One person makes up {held / totals[group]:.0%} of {whose} in {shown(name)}, so its figures would "
                    f"be nearly that person's own. {_way_out(settings)}"
                )


def _way_out(settings: Settings) -> str:
    ways = [f"trim the largest weights in {shown(settings.weight)}"] * bool(settings.weight)
    ways += ["audit one row for each person, with --repeats last"] * (settings.repeats == "keep")
    return f"You can {' or '.join([*ways, 'leave that person out with --where'])}."


def lies_within(cluster: Array, groups: Sequence[Array]) -> bool:
    """Whether clusters keep to one group of every attribute, as people do and jobs or branches do not."""
    sizes = np.bincount(cluster + 1)[1:]
    # The first rows usually settle it.
    for rows in (slice(len(cluster) // 8), slice(None)):
        mixed, ids = np.zeros(len(sizes), bool), cluster[rows]
        for codes in (one[rows] for one in groups):
            inside = (codes >= 0) & (ids >= 0)
            mixed |= is_mixed(ids[inside], codes[inside], len(mixed))
        if mixed.sum() > _SLIP_SHARE * np.count_nonzero(sizes > 1):
            return False
    return True


def is_mixed(ids: Array, codes: Array, size: int = 0) -> Array:
    """A mask of the ids that have more than one code."""
    any_one = np.zeros(max(size, ids.max(initial=0) + 1), codes.dtype)
    any_one[ids] = codes
    return np.bincount(ids[codes != any_one[ids]], minlength=len(any_one)) > 0


def shares_of(person: Array, count: Array | None) -> Array:
    rows = np.bincount(person + 1, count).astype(float)
    rows[0] = 1
    return (1 if count is None else count) / rows[person + 1]
