"""Sampling weights, and the clusters and people that rows belong to."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairreport.errors import InputError, shown
from fairreport.inputs.arrays import encode
from fairreport.inputs.clean.identifiers import no_ids
from fairreport.inputs.clean.rules import ColumnRules
from fairreport.inputs.text import SPACES
from fairreport.stats import Array

FEWEST_CLUSTERS = 10


def scaled(weight: Array, count: Array | None) -> Array | None:
    if weight.min() == weight.max():
        return None
    weight = weight.astype(np.float64) / weight.max()
    return weight / np.average(weight, weights=count)


def codes_of(ids: pa.ChunkedArray, rules: ColumnRules, count: Array | None) -> Array | None:
    """A code for each id, and -1 for none; None if no id has several people. Ids are read as `ids_in` reads them."""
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
    return codes if np.bincount(codes + 1, count)[1:].max(initial=0) > 1 else None


def check_clusters(cluster: Array, count: Array | None, name: str) -> None:
    sizes = np.bincount(cluster + 1, count)
    if (clusters := int(sizes[0] + np.count_nonzero(sizes[1:]))) < FEWEST_CLUSTERS:
        raise InputError(
            f"The column {shown(name)} has only {clusters} value{'s' * (clusters != 1)}, and it takes "
            f"{FEWEST_CLUSTERS} clusters to tell how much they vary. To compare people inside each, use "
            f"--within {shown(name)} in place of --cluster."
        )


def lies_within(cluster: Array, groups: Iterable[Array]) -> bool:
    """Whether each cluster keeps to one group of every attribute, as a person does and a job or a branch does not."""
    return not any(
        is_mixed(cluster[inside], codes[inside]).any() for codes in groups for inside in [(codes >= 0) & (cluster >= 0)]
    )


def is_mixed(ids: Array, codes: Array, size: int = 0) -> Array:
    """A mask of the ids that have more than one code."""
    any_one = np.zeros(max(size, ids.max(initial=0) + 1), codes.dtype)
    any_one[ids] = codes
    return np.bincount(ids[codes != any_one[ids]], minlength=len(any_one)) > 0


def shares_of(person: Array, count: Array | None) -> Array:
    rows = np.bincount(person + 1, count).astype(float)
    rows[0] = 1
    return (1 if count is None else count) / rows[person + 1]
