"""Find columns that hold each person's probability of being in each group, as BISG and the like write them."""

import re
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from fairreport.inputs.probabilities import rounding_of
from fairreport.inputs.text import words_of
from fairreport.stats import Array

# Each pattern is matched against whole words of a name, and the first that matches names the group.
_GROUPS = {
    "race": {
        "Multiracial or other": "mult\\w* (or )?other",
        "Multiracial": "mult|multi ?(race|racial)?|multiple|mixed|two or more( races)?|2 ?prace",
        "Asian or Pacific Islander": "a?api|asian (or )?pacific( islander)?",
        "Native Hawaiian or Pacific Islander": "nho?pi|(native )?hawaiian|pacific( islander)?",
        "American Indian or Alaska Native": "aian|native( american)?|american indian",
        "White": "white|whi",
        "Black": "black|bla|african american",
        "Hispanic": "hispanic|hisp?|latino",
        "Asian": "asian|asi",
        "Other": "other|oth",
    },
    "sex": {"Female": "female|woman|women", "Male": "male|man|men"},
}
_NOT_HISPANIC = r"\b(nh|no[nt] hispanic)\b"
_SAYS_SO = r"\b(pr?|prob\w*|bif?sg)\b"


def find_probabilities(numbers: Mapping[str, Array]) -> list[tuple[str, dict[str, str], bool]]:
    """Each set's attribute, its column for each group, and whether they add up. The likeliest estimate comes first."""
    sets: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for title in numbers:
        words = re.sub(_NOT_HISPANIC, "", words_of(title))
        for attribute, groups in _GROUPS.items():
            if group := next((name for name, pattern in groups.items() if re.search(rf"\b({pattern})\b", words)), None):
                rest = " ".join(re.sub(rf"\b({groups[group]})\b", "", words).split())
                sets[attribute, rest].setdefault(group, title)
    # pr_white is the estimate, and name_pr_white and geo_pr_white are what it was made from.
    ranked = sorted(sets, key=lambda key: (key[0], not re.search("bif?sg", key[1]), len(key[1])))
    found = [(key, [numbers[title] for title in sets[key].values()]) for key in ranked]
    return [
        (key[0], sets[key], adds_up)
        for key, columns in found
        if (adds_up := _add_up(columns)) or _could_be_some(columns, bool(re.search(_SAYS_SO, key[1])))
    ]


def _could_be_some(columns: list[Array], named_so: bool) -> bool:
    """Several columns of fractions; or, if their names say so, even one, or percentages."""
    values = np.nan_to_num(columns)
    in_range = values.min(initial=0) >= 0 and values.max(initial=0) <= (100 if named_so else 1)
    return bool((named_so or len(columns) > 1) and in_range and not np.isin(values, (0, 1)).all())


def _add_up(columns: list[Array]) -> bool:
    """A few rows that do not are left for the audit to name. Columns of only 0 and 1 are recorded groups."""
    table = np.array(columns)
    totals = np.nansum(table[:, np.isfinite(table).any(axis=0)], axis=0)
    fits = (np.mean(np.abs(totals / whole - 1) <= rounding_of(len(table))) for whole in (1, 100))
    return len(table) > 1 and max(fits) > 0.9 and not np.isin(np.nan_to_num(table), (0, 1)).all()
