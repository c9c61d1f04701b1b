"""Tell which columns are the sex, race and job of New York City's tables, which publish categories however small."""

import re
from collections.abc import Mapping, Sequence

from fairreport.errors import InputError, shown
from fairreport.inputs.text import key_of, words_of
from fairreport.settings import Config, Presentation

# All the words of a column's name must fit, so that sex_offender is not taken for sex.
_FILLER = r"applicants?|candidates?|employee|self|reported|identified|eeoc?|code|category|group|desc|is|or|and|\d+"
_NAMES = {"sex": r"sex|gender|(fe)?male", "race": r"race|racial|ethnic\w*|hispanic|latin[aox]"}
# Or else two of its groups must.
_GROUPS = {
    "sex": r"(fe)?males?|(wo)?m[ae]n|[fm]",
    "race": r"(white|black|asian|hispanic|latin[aox]|african|native|americanindian).*",
}
_JOB = r"job\w*|(role|position|post|posting|occupation|req|requisition|opening|tool|aedt|model|assessment)s?|vacanc\w+"


def recognised(columns: Sequence[str], labels: Mapping[str, Sequence[str]], presentation: Presentation) -> list[str]:
    """The column of sex and that of race, if there is one, in the order given. Names count before groups."""
    found: list[str] = []
    for kind, words in _NAMES.items():
        free = [one for one in columns if one not in found]
        pattern = rf"(({_FILLER}) )*({words})( ({_FILLER}|{words}))*"
        named = [one for one in free if any(re.fullmatch(pattern, name) for name in _names(one, presentation))]
        held = [one for one in free if sum(bool(re.fullmatch(_GROUPS[kind], key_of(own))) for own in labels[one]) > 1]
        found += [*named, *held][:1]
    return [one for one in columns if one in found]


def with_exempt_first(config: Config, labels: Mapping[str, Sequence[str]]) -> Config:
    """The city's tables are of the first two groups and the first `within` column, so nothing else may stand there."""
    if "nyc-ll144" not in config.profiles:
        return config
    exempt = recognised(config.groups, labels, config)
    others = [one for one in config.groups if one not in exempt]
    if others and len(exempt) < 2:
        raise InputError(
            "The nyc-ll144 profile publishes every category of sex and of race or ethnicity, however small, and "
            f"{shown(others[0])} is not recognised as either. Give both as groups. If it is one of them, name it "
            '"Sex" or "Race" under [words.columns].'
        )
    jobs = [one for one in config.within if any(re.search(rf"\b({_JOB})\b", name) for name in _names(one, config))]
    if config.within and not jobs:
        raise InputError(
            f"The nyc-ll144 profile publishes every category in each job, however small, and {shown(config.within[0])} "
            'is not recognised as a job or a tool. Give the job as --within too. If this is it, name it "Job" under '
            "[words.columns]."
        )
    within = dict.fromkeys((*jobs[:1], *config.within))
    return config.model_copy(update={"groups": (*exempt, *others), "within": tuple(within)})


def _names(column: str, presentation: Presentation) -> list[str]:

    return [words_of(name) for name in (column, presentation.words.columns.get(column, ""))]
