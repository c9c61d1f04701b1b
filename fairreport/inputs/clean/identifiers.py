"""Columns of ids: which names suggest one, and which cells hold the same id."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from fairreport.inputs.clean.cleaner import Cleaner
from fairreport.inputs.clean.filters import Filter
from fairreport.inputs.columns import Column
from fairreport.inputs.table import places_of
from fairreport.inputs.text import BLANKS, MAYBE_BLANKS, words_of
from fairreport.settings import Config
from fairreport.stats import Array

_PERSON = (
    "person|individual|applicant|candidate|customer|cust|cliente?|employee|emp|staff|worker|patient|member|user|"
    "student|borrower|policyholder|claimant|defendant|participant|respondent|subject|"
    "kunden?|personal|mitarbeiter|patienten|mitglieds?|bewerber"
)
_RECORD = "account|acct|application|badge|card|case|contract|loan|passport|payroll|phone|policy|record|security|nhs"
_NUMBER = "(id|no|nr|num|nbr|number|nummer)"

# Each is matched against whole words of a name. These say by themselves that a column identifies people.
PERSON_ID = ("^(id|uuid|guid|ssn|mrn|e ?mail( address)?)$", f"^({_PERSON}) ?{_NUMBER}$")
# These could as well identify jobs or branches, so the values must bear them out.
_ANY_ID = (
    "id|uid|uuid|guid|identifier|ssn|mrn|e ?mail( ?address)?$",
    f"({_PERSON})( ?(key|code|ref|name|hash))?$",
    rf"({_PERSON}|{_RECORD}|id) ?{_NUMBER}|\w*nummer|matricule",
)


def is_identifier(title: str) -> bool:
    return re.search(rf"\b({'|'.join((*PERSON_ID, *_ANY_ID))})\b", words_of(title)) is not None


def find_suspects(header: Sequence[str], names: Sequence[str], config: Config) -> list[int]:
    """The places of the columns that may show repeated people. `names` are the columns that the settings use."""
    if config.id or config.count:
        return []
    audited = {*config.groups, config.outcome, config.score, config.decision, config.amount, config.exposure}
    audited -= {*config.within, *(Filter.parse(text).column for text in config.where)}
    cleared = {place for name in names if name in audited for place in places_of(name, header)}
    return [place for place, title in enumerate(header) if place not in cleared and is_identifier(title)]


def read_ids(cleaner: Cleaner, column: Column) -> tuple[Array, Array]:
    """A number for each row, equal where the ids are, and a mask of the rows whose id is not blank."""
    if (ids := column.numeric) is not None:
        return ids, ~np.isnan(ids) & ~np.isin(ids, cleaner.missing_numbers)
    # Case is kept: in some systems it alone tells two ids apart.
    texts = pc.utf8_trim_whitespace(column.distinct.texts)
    blank = pc.is_in(pc.utf8_lower(texts), pc.cast(sorted(BLANKS | MAYBE_BLANKS | cleaner.missing), texts.type))
    ids = column.distinct.codes
    known = ~blank.to_numpy(zero_copy_only=False)[ids]
    if not texts.equals(column.distinct.texts):
        ids = texts.dictionary_encode().indices.to_numpy()[ids]
    return ids, known
