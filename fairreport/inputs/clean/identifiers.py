"""Columns of ids: which names suggest one, and which cells hold the same id."""

import re

import narwhals as nw

from fairreport.inputs.clean.filters import Filter
from fairreport.inputs.clean.rules import ColumnRules
from fairreport.inputs.scan import Scan
from fairreport.inputs.text import BLANKS, MAYBE_BLANKS, SPACES, words_of
from fairreport.settings import Config

# The name of a column that is likely to hold counts of people.
COUNT = "^(n|count|freq|frequency|people|persons|applicants|candidates|headcount|number|total|cases)$"
_NO_ID = BLANKS | MAYBE_BLANKS | {"n.a.", "unknown", "missing", "not available", "not recorded"}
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


def find_suspects(scan: Scan, config: Config) -> list[int]:
    """The places of the columns that may show repeated people."""
    if config.id or config.count:
        return []
    audited = {*config.recorded, config.outcome, config.score, config.decision, config.amount, config.exposure}
    audited -= {*config.within, *(Filter.parse(text).column for text in config.where)}
    audited.add(config.cluster)
    cleared = {place for name in audited if name for place in scan.places(name)}
    return [place for place, title in enumerate(scan.table.header) if place not in cleared and is_identifier(title)]


def no_ids(rules: ColumnRules) -> list[str]:
    """The texts, in lower case, that stand for no id."""
    return sorted(_NO_ID | {code.lower() for code in rules.missing})


def ids_in(scan: Scan, place: int, rules: ColumnRules) -> nw.Expr:
    """A column's ids without padding, and null where there is none. Case is kept: it can tell two ids apart."""
    ids, dtype = scan.column(place), scan.dtype(place)
    if dtype.is_integer() or dtype.is_float():
        ids, codes = ids.fill_nan(None) if dtype.is_float() else ids, list(rules.missing_numbers.values())
        codes = codes if dtype.is_float() else [int(code) for code in codes if code.is_integer()]
        return nw.when(~ids.is_in(codes)).then(ids) if codes else ids
    if dtype == nw.Binary:
        return ids
    ids = scan.text(place).str.strip_chars(SPACES)
    return nw.when(~ids.str.to_lowercase().is_in(no_ids(rules))).then(ids)
