"""The settings that change how a report reads and looks, and none of its figures."""

import contextlib
import re
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from fairreport.errors import shown
from fairreport.settings.base import CommaSeparated, Frozen, Text

Section = Literal[
    "people",
    "decisions",
    "stages",
    "periods",
    "criteria",
    "scores",
    "closer",
    "thresholds",
    "options",
    "annexes",
    "appendix",
]
Language = Literal["en", "de", "fr"]
# The words that suit a sentence in any language.
SHARED_WORDS = ("unit", "columns", "groups")
IMAGE_URI = r"^data:image/(png|jpeg|svg\+xml);base64,[A-Za-z0-9+/=]+$"


def _iso(text: str) -> str:
    """A day, month, quarter or year in ISO form, since the site and `compare` put audits in order by these."""
    from pandas import Period

    day_or_month_first = re.match(r"\d{1,2}[/.-]\d", text)
    with contextlib.suppress(ValueError):
        if re.search(r"\d{4}", text) and not day_or_month_first:
            return str(Period(re.sub(r"^(Q\d) (\d{4})$", r"\2\1", text)))[:10]
    raise ValueError(f"write a date such as 2026-06-30, 2026-06, 2026Q2 or 2026, not {shown(text)}")


Date = Annotated[Text, AfterValidator(_iso)]


def last_day(date: str) -> str:
    """The day on which a Date ends. These sort as text, which `2026Q1` and `2026-09-30` do not."""
    from pandas import Period

    return str(Period(date).asfreq("D", "end"))


def first_day(text: str | None) -> str | None:
    """The earliest day that a date in any usual form can mean, or None if there is no such day."""
    from pandas import Period

    text = (text or "").strip()
    if numbers := re.search(r"(?<![\d./-])(\d\d?)[./-](\d\d?)[./-](\d\d)?(\d\d)\b", text):
        one, other, year = numbers[1].zfill(2), numbers[2].zfill(2), (numbers[3] or "20") + numbers[4]
        return min(filter(None, map(first_day, (f"{year}-{one}-{other}", f"{year}-{other}-{one}"))), default=None)
    # Among other words, as in "spring 2024", the part around the year must do.
    around = r"(?:\b\d\d? [A-Za-z]{3,9},? |[A-Za-z]{3,9} \d\d?, )?(?:19|20)\d\d(?:[./-]\d\d?\b){0,2}"
    for part in (text, *re.findall(around, text)):
        with contextlib.suppress(ValueError):
            return str(Period(_iso(part)).asfreq("D", "start"))
    return None


class ModelDetails(Frozen):
    name: Text | None = None
    version: Text | None = None
    owner: Text | None = None
    purpose: Text | None = None
    data_source: Text | None = None
    data_from: Date | None = None
    data_to: Date | None = None
    author: Text | None = None
    date: Date | None = None

    @field_validator("data_from", "data_to", "date", mode="before")
    @classmethod
    def _day_of_an_odd_period(cls, value: Any, info: ValidationInfo) -> Any:
        """A week, or a fiscal quarter or year, has no ISO form, so its first or last day stands for it."""
        if getattr(value, "freqstr", "D") in ("D", "M", "Q-DEC", "Y-DEC") or not hasattr(value, "asfreq"):
            return value
        return value.asfreq("D", "start" if info.field_name == "data_from" else "end")


class Phrases(Frozen):
    """Phrases that complete "<people> were <positive_decision>" and "<people> who <outcome_yes>"."""

    people: Text | None = None
    person: Text | None = None
    positive_decision: Text | None = None
    negative_decision: Text | None = None
    outcome_yes: Text | None = None
    outcome_no: Text | None = None
    amount: Text | None = None
    actual: Text | None = None
    unit: Text | None = None
    columns: dict[Text, Text] = {}
    groups: dict[Text, Text | dict[Text, Text]] = {}


class Words(Phrases):
    """The phrases in the report's own language, and a table of them for any other."""

    en: Phrases | None = Field(None, exclude_if=lambda table: table is None)
    de: Phrases | None = Field(None, exclude_if=lambda table: table is None)
    fr: Phrases | None = Field(None, exclude_if=lambda table: table is None)

    def set_aside(self, language: Language) -> "Words":
        """For a report in another language: the phrases go to their own language's table, and names stay for all."""
        own = self.model_dump(exclude_defaults=True, exclude={*SHARED_WORDS, *get_args(Language)})
        table = (getattr(self, language) or Phrases()).model_dump(exclude_defaults=True)
        return self.model_copy(update=dict.fromkeys(own) | {language: Phrases(**own | table)}) if own else self

    def read_in(self, language: Language) -> "Words":
        """With that language's table laid over the rest."""
        table = (getattr(self, language) or Phrases()).model_dump(exclude_defaults=True)
        names = {key: getattr(self, key) | table.get(key, {}) for key in ("columns", "groups")}
        return self.model_copy(update=table | names)


class Brand(Frozen):
    name: Text | None = None
    logo: str | None = Field(None, pattern=IMAGE_URI)
    accent: str = Field("#12436d", pattern=r"^#([0-9a-fA-F]{3}){1,2}$")
    paper: Literal["A4", "Letter"] = "A4"


class SignOff(Frozen):
    name: Text
    role: Text | None = None
    date: Text | None = None


class CitedSearch(Frozen):
    """What an audit keeps of the comparison.json that `fairreport alternatives` wrote."""

    created: Date
    attribute: Text
    result: Literal["found", "unsettled", "none_found", "no_gap"]
    screened: int
    fitted: int
    data_sha256: Text
    sha256: Text


class Filing(Frozen):
    """What the compliance annexes ask for and no table can supply."""

    auditor: Text | None = None
    auditor_independent: bool = False
    data_explanation: Text | None = None
    in_use_since: Text | None = None
    test_data: bool = False
    test_data_reason: Text | None = None
    test_data_method: Text | None = None
    business_need: Text | None = None
    alternative_search: Text | None = None
    search: CitedSearch | None = Field(None, exclude_if=lambda search: search is None)
    metrics_reason: Text | None = None
    mitigation: Text | None = None
    representativeness: Text | None = None
    foreseeable_risks: Text | None = None
    testing_schedule: Text | None = None


class Presentation(Frozen):
    model: ModelDetails = Field(default_factory=ModelDetails)
    words: Words = Field(default_factory=Words)
    brand: Brand = Field(default_factory=Brand)
    filing: Filing = Field(default_factory=Filing)
    sign_off: tuple[SignOff, ...] = ()
    marking: Text | None = Field(None, description="A marking for every page, such as Confidential.")
    notes: Text | None = Field(None, description="The auditor's own notes.")
    sections: Annotated[tuple[Section, ...], CommaSeparated] | None = Field(
        None, description="The sections to include after page one; else all."
    )
    archive: bool = Field(False, description="Write the PDF as PDF/A-3, for archives.")
    language: Language = Field("en", description="The report's language.")

    def in_language(self, language: Language) -> "Presentation":
        """As a report in that language needs it. Phrases in another would break its sentences, so they are not used."""
        words = self.words if language == self.language else self.words.set_aside(self.language)
        return self.model_copy(update={"language": language, "words": words.read_in(language)})
