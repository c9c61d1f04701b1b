"""Guess each column's role in an audit from its name and its values."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from fairreport.errors import InputError
from fairreport.inputs.arrays import encode, to_arrow
from fairreport.inputs.clean.features import FeatureColumn
from fairreport.inputs.clean.identifiers import COUNT, PERSON_ID
from fairreport.inputs.clean.reader import Reader
from fairreport.inputs.clean.rules import CellRules
from fairreport.inputs.clean.stray_rows import drop_empty_rows, find_totals
from fairreport.inputs.clean.yes_no import meaning_of
from fairreport.inputs.frames import open_frame
from fairreport.inputs.scan.memory import MemoryScan
from fairreport.inputs.starter.probabilities import find_probabilities
from fairreport.inputs.starter.stages import Stages, hiring_stages, tiers
from fairreport.inputs.table import Table, places_of
from fairreport.inputs.text import MAYBE_BLANKS, is_non_answer, key_of, words_of
from fairreport.limits import MOST_GROUPS, MOST_STAGES
from fairreport.settings import Layout
from fairreport.stats import Array

_SAMPLE_ROWS = 100_000
_MOST_LISTED = 8

# Each is matched against whole words of a name. Within a role, earlier patterns are the stronger signs.
_PROTECTED = (
    "race|afam|rasse|raza",
    "ethnic\\w*",
    "sex|gender|female|male|geschlecht|sexe|sexo|genre",
    "age|alter|edad|âge",
    "group|protected|sensitive|minority",
)
_ALSO_PROTECTED = "religio\\w*|disab\\w*|nationality|citizen\\w*|origin|marital|veteran|pregnan\\w*|orientation|caste"
# A name that ends so, such as credit_score_type or denial_reason_1, says something about a thing and does not hold it.
_ABOUT = (
    "(type|kind|version|name|source|method|provider|reasons?|date|time|observed|id)( [0-9]+)?$|"
    "(score|risk|rating) (model|code)( [0-9]+)?$|^(type|kind|source|date) of"
)
_SCORE = ("^score$", "proba?|probability|pd|propensity", "score|pred|prediction|predicted|risk|rating|decile")
_DECISION = (
    "decision|entscheidung|décision|pred|prediction|predicted|yhat",
    "approved?|approval|accepted|admit|admitted|hired?|selected|shortlisted|callback|interview(ed)?|offer(ed)?|granted",
    "deny|denied|declined|rejected|flag(ged)?|stage|action",
)
_CODED_DECISION = ("(decision|action|stage)( taken| code)?$",)
# Low, medium and high could as well be an input, such as education, so the name must bear them out.
_TIERED = (
    "tier|stage|decision|recommendation|prediction|result|fit|match",
    "rating|score|risk|priority|^(band|level|class|category|grade)$",
)
_ASSESSED = "assessed|applicants|applications|applied|candidates|headcount|people|persons|total|count|^n$|^number$"
_SELECTED = (
    "selected|selections|hired|hires|passed|advanced|shortlisted|interviewed|offered|offers|approved|approvals|"
    "accepted|admitted|admits|promoted|flagged|positives|successful|(above|over)( the)? median"
)
_NOT_COUNTS = "not|non|rate|ratio|share|percent(age)?|pct|amount|amt|value|limit|cost|pay|income|hours|days|years?|id"
_OUTCOME = (
    "outcome|target|label|actual|truth|y true|^y$",
    "two year recid|repaid|default(ed)?|recid\\w*|reoffend\\w*|rearrest\\w*|fraud|return(ed)?|churn(ed)?|readmi\\w*",
    "success|good|bad|paid|qualified|result",
)
_AMOUNT = (
    "premium|price|quote|tariff|\\w*(prämie|praemie|beitrag|preis)|cotisation|prix|^prime",
    "salary|wage|pay|fee|limit|apr|amount|\\w*(gehalt|lohn|betrag)|salaire|montant",
)
_ACTUAL = (
    "actual|annual cost|pure premium",
    "cost|loss(es)?|incurred|\\w*(aufwand|kosten)|schadens?(summe|höhe)|coûts?",
)
_PERIOD = "date|datetime|timestamp|datum|^(month|quarter|year|period)$"
_ORDER = ("date|datetime|timestamp|datum", "^(month|year|period|visit|wave|attempt|seq|sequence)( no| number)?$")
_EXPOSURE = ("exposure|^years$|jahreseinheiten|exposition",)
_POSITIVE = (
    "approved?|accept(ed)?|admit(ted)?|hired?|selected|shortlisted|interview(ed)?|offer(ed)?|granted|pass(ed)?|"
    "repaid|(fully )?paid|good|flagged|high|positive|success|>.*|ja|oui|s[ií]"
)
_NEGATIVE = "not? .*|reject(ed)?|denied|deny|declined?|refused|fail(ed)?|default(ed)?|bad|low|negative|<.*|nein|non"


@dataclass(frozen=True)
class ColumnProfile:
    """A summary of one column.

    `labels` are listed, commonest first, only if they are few and recur: ids and free text never appear.
    """

    name: str
    distinct: int
    labels: list[str]
    repeats: bool = False
    low: float = np.nan
    high: float = np.nan
    is_whole: bool = False
    numbers: Array | None = field(default=None, compare=False, repr=False)
    cells: pd.Series | None = field(default=None, compare=False, repr=False)

    def counted_by(self, count: "ColumnProfile") -> "ColumnProfile":
        """With the labels of the most people first, where each row stands for several."""
        if self.cells is None or count.numbers is None:
            return self
        people = pd.Series(count.numbers).groupby(self.cells, observed=True).sum()
        return replace(self, labels=sorted(self.labels, key=lambda label: (-people.get(label, 0), label)))

    @property
    def values(self) -> list[str]:
        """The labels, if they are few enough to print in a comment."""
        return self.labels if len(self.labels) <= _MOST_LISTED else []

    @property
    def is_number(self) -> bool:
        return not np.isnan(self.low)

    @property
    def is_probability(self) -> bool:
        return self.low >= 0 and self.high <= 1

    @property
    def needs_bins(self) -> bool:
        return self.is_number and self.distinct > _MOST_LISTED and self.says("age|alter|edad|âge")

    @property
    def is_yes_no(self) -> bool:
        return bool(self.values) and {meaning_of(key_of(value)) for value in self.values} - MAYBE_BLANKS <= {"0", "1"}

    @property
    def is_choice(self) -> bool:
        """Whether it could hold a decision or an outcome."""
        return self.is_yes_no or (
            len(self.values) > 1
            and not self.says("reasons?|date|source")
            and (not self.is_number or (self.is_whole and self.distinct == 2))
        )

    @property
    def group_names(self) -> list[str]:
        return [value for value in self.values if not is_non_answer(key_of(value))]

    @property
    def sides(self) -> list[list[str]]:
        """The values that sound positive, and those that sound negative."""
        return [sorted(v for v in self.values if re.fullmatch(side, v.casefold())) for side in (_POSITIVE, _NEGATIVE)]

    def says(self, pattern: str) -> bool:
        return re.search(rf"\b({pattern})\b", words_of(self.name)) is not None


@dataclass
class Guesses:
    """The column that seems to fill each role."""

    groups: list[ColumnProfile] = field(default_factory=list)
    probabilities: dict[str, dict[str, str]] = field(default_factory=dict)
    partial_probabilities: dict[str, dict[str, str]] = field(default_factory=dict)
    other_groups: list[ColumnProfile] = field(default_factory=list)
    score: ColumnProfile | None = None
    decision: ColumnProfile | None = None
    stages: Stages | None = None
    positives: ColumnProfile | None = None
    amount: ColumnProfile | None = None
    exposure: ColumnProfile | None = None
    outcome: ColumnProfile | None = None
    count: ColumnProfile | None = None
    id: ColumnProfile | None = None
    order: ColumnProfile | None = None
    period: ColumnProfile | None = None
    others: list[ColumnProfile] = field(default_factory=list)


def profile_columns(table: Table, layout: Layout) -> list[ColumnProfile]:
    """A profile of each titled column, from a sample of its rows."""
    places = {title.strip(): place for place, title in reversed(list(enumerate(table.header))) if title.strip()}
    names = sorted(places, key=places.__getitem__)
    whole = pa.table(list(map(to_arrow, table.load([places[name] for name in names]))) if names else [], names)
    if not len(whole):
        raise InputError("The table has no rows under its header.")
    sample = whole
    if len(whole) > _SAMPLE_ROWS:
        sample = whole.take(np.sort(np.random.default_rng(0).choice(len(whole), _SAMPLE_ROWS, replace=False)))
    scan = MemoryScan(replace(open_frame(sample), separator=table.separator))
    reader = Reader(scan, CellRules({}, (), layout.decimal), names)
    for name in names[:2]:
        reader.values(name)
    drop_empty_rows(reader)
    reader.ledger.drop(find_totals(reader, names[:1], names[:2]))
    kept = scan.row_mask(reader.ledger.kept)
    return [_profile(FeatureColumn(reader, name, kept), whole[name]) for name in names]


def _profile(column: FeatureColumn, whole: pa.ChunkedArray) -> ColumnProfile:
    name, count, values = column.name, len(pd.unique(column.encoded[0])), []
    cells = pd.Series(column.as_categories()) if count <= MOST_GROUPS else None
    if cells is not None:
        sizes = cells.value_counts()
        count = len(sizes)
        if count <= MOST_STAGES and 2 * count <= sizes.sum() and all(len(value) <= 40 for value in sizes.index):
            values = sorted(sizes.index, key=lambda value: (-sizes[value], value))
    found = ColumnProfile(name, count, values, cells=cells)
    if found.says(f"{_ASSESSED}|{_SELECTED}"):
        column.rules = replace(column.rules, is_count=True)
    found = replace(found, repeats=any(map(found.says, PERSON_ID)) and _has_repeats(whole))
    known = column.numbers.values[np.isfinite(column.numbers.values)]
    # A stray word does not stop a score from being a score; the audit will name it.
    if not len(known) or 10 * column.numbers.words.sum() > len(known):
        return found
    return replace(
        found,
        low=float(known.min()),
        high=float(known.max()),
        is_whole=not (known % 1).any(),
        numbers=column.numbers.values,
    )


def _has_repeats(column: pa.ChunkedArray) -> bool:
    codes, texts = encode(column)
    return any(texts.filter(np.bincount(codes, minlength=len(texts)) > 1).to_pylist())


def guess_roles(columns: list[ColumnProfile], count: str | None) -> Guesses:
    free = list(columns)

    def claim(patterns: tuple[str, ...], fits: Callable[[ColumnProfile], bool]) -> ColumnProfile | None:
        for pattern in patterns:
            if found := [column for column in free if column.says(pattern) and fits(column)]:
                best = max(found, key=lambda column: (column.says("two year recid"), column.is_probability))
                free.remove(best)
                return best
        return None

    guesses = Guesses()
    sets = find_probabilities({one.name: one.numbers for one in free if one.numbers is not None})
    for attribute, titles, adds_up in sorted(sets, key=lambda one: not one[2]):
        is_taken = any(column.name.casefold() == attribute for column in columns)
        if adds_up:
            guesses.probabilities.setdefault(f"estimated_{attribute}" if is_taken else attribute, titles)
        elif is_taken or attribute in guesses.probabilities:
            continue
        else:
            guesses.partial_probabilities.setdefault(attribute, titles)
        free[:] = [column for column in free if column.name not in titles.values()]
    if count:
        guesses.count = free.pop(places_of(count, [column.name for column in free])[0])
    else:
        guesses.count = claim((COUNT,), lambda column: column.is_whole and column.low >= 0)
    guesses.id = claim(PERSON_ID, lambda column: True)
    for pattern in _PROTECTED:
        # Ready-made bands are better than ours.
        found = claim((pattern,), lambda column: 2 <= column.distinct <= MOST_GROUPS and not column.is_number)
        found = found or claim((pattern,), lambda c: c.needs_bins or (c.is_whole and 2 <= c.distinct <= _MOST_LISTED))
        if found and (pattern != _PROTECTED[-1] or not (guesses.groups or guesses.probabilities)):
            guesses.groups.append(found)
        elif found:
            free.append(found)
    protected = [column for column in free if column.says("|".join((*_PROTECTED[:-1], _ALSO_PROTECTED)))]
    guesses.other_groups = [c for c in protected if c.distinct > 1 and not c.says(f"{_ABOUT}|median|mean|average")]
    if not (guesses.groups or guesses.probabilities):
        guesses.groups = [column for column in guesses.other_groups if column.distinct <= MOST_GROUPS]
        guesses.other_groups = []
    free[:] = [column for column in free if column not in guesses.groups]
    if not _guess_wide_counts(guesses, free, is_named=bool(count)):
        _guess_measures(guesses, claim, free)
    if guesses.count:
        guesses.groups = [column.counted_by(guesses.count) for column in guesses.groups]
    dated = (one for one in free if one.says(_PERIOD) and one.distinct > 1 and not one.says("birth|dob"))
    guesses.period = next(dated, None)
    if guesses.id and guesses.id.repeats:
        guesses.order = claim(_ORDER, lambda column: column.distinct > 1 and not column.says("birth|dob"))
    not_inputs = "|".join((*_OUTCOME[:2], *_AMOUNT[:1], *_ACTUAL, "^score|decile|claims|split|fold|id|reasons?"))
    # Another coding of a protected attribute would be found as its proxy, to no purpose.
    others = [column for column in free if column.distinct > 1 and (column not in protected or column.needs_bins)]
    # Beside counts, other numbers are rates and further counts.
    others = [column for column in others if not (guesses.positives and column.is_number)]
    has_groups = guesses.groups or guesses.probabilities
    guesses.others = [column for column in others if not column.says(not_inputs)] if has_groups else free
    return guesses


def _guess_wide_counts(guesses: Guesses, free: list[ColumnProfile], is_named: bool) -> bool:
    """How many were assessed and how many selected, unless rows are people. Of several stages' counts, the last."""

    def total(column: ColumnProfile) -> float:
        return float(np.nansum(column.numbers if column.numbers is not None else 0))

    decided = any(one.says(_SCORE[0]) or (one.is_yes_no and one.says("|".join(_DECISION))) for one in free)
    if guesses.id or decided:
        return False
    counts = [one for one in free if one.is_whole and one.low >= 0 and one.high > 1 and not one.says(_NOT_COUNTS)]
    counts = [column for column in counts if "%" not in column.name]
    assessed = [*filter(None, [guesses.count]), *(one for one in counts if one.says(_ASSESSED) and not is_named)]
    if (count := max(assessed, key=total, default=None)) is None:
        return False
    selected = [column for column in counts if column.says(_SELECTED) and total(column) < total(count)]
    if selected:
        guesses.count, guesses.positives = count, min(selected, key=total)
        free[:] = [column for column in free if column not in (guesses.count, guesses.positives)]
    return bool(selected)


def _guess_measures(guesses: Guesses, claim: Callable[..., ColumnProfile | None], free: list[ColumnProfile]) -> None:
    def is_quantity(column: ColumnProfile) -> bool:
        return column.is_number and not column.is_yes_no and not column.says(_ABOUT)

    guesses.amount = claim(_AMOUNT[:1], is_quantity) if not any(column.is_yes_no for column in free) else None
    if not guesses.amount:
        guesses.score = claim(_SCORE, is_quantity)
        funnel = claim((".*",), lambda column: hiring_stages(column.labels) is not None)
        guesses.outcome = claim(_OUTCOME, lambda column: column.is_choice)
        guesses.decision = funnel or claim(_DECISION, lambda column: column.is_choice)
        if not guesses.score:
            guesses.decision = guesses.decision or claim(_TIERED, lambda one: tiers(one.labels, one.name) is not None)
            guesses.decision = guesses.decision or claim(_CODED_DECISION, lambda column: len(column.values) > 1)
        if guesses.score and guesses.decision and not guesses.outcome and guesses.score.name.casefold() == "score":
            # Beside a score, a lone yes-or-no column that is not called a decision is what the score predicts.
            if guesses.decision.is_yes_no and not guesses.decision.says(_DECISION[0]):
                guesses.outcome, guesses.decision = guesses.decision, None
        elif guesses.outcome and not guesses.score and not guesses.decision:
            guesses.decision, guesses.outcome = guesses.outcome, None
    if found := guesses.decision:
        guesses.stages = hiring_stages(found.labels) or tiers(found.labels, found.name)
    if not (guesses.amount or guesses.score or guesses.decision):
        guesses.amount = claim(_AMOUNT, is_quantity)
    if guesses.amount:
        guesses.exposure = claim(_EXPOSURE, is_quantity)
        guesses.outcome = claim(_ACTUAL, is_quantity)
    elif not guesses.outcome and not guesses.decision and sum(column.is_yes_no for column in free) == 1:
        found = claim((".*",), lambda column: column.is_yes_no)
        guesses.outcome, guesses.decision = (found, None) if guesses.score else (None, found)
