"""The public functions. Each joins layers, and holds no logic of its own.

Rendering and model fitting are imported where they are used, since they are slow to load.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from fairreport.analysis.audit import analyse
from fairreport.analysis.verify import Verification, as_read_then, check
from fairreport.errors import InputError, RepeatedPeopleError
from fairreport.inputs import read
from fairreport.inputs.clean.people import columns_named
from fairreport.results.audit import Audit
from fairreport.results.comparison import ModelComparison
from fairreport.results.stored import load_audit
from fairreport.settings import Config, Language, LeadCriterion, Output, resolve, validated
from fairreport.settings.alternatives import uncited
from fairreport.settings.config import language_of
from fairreport.settings.keywords import Keywords, described_keywords, errors_name_keywords

if TYPE_CHECKING:
    from fairreport.render.writers.site import Site

Location = str | PathLike[str]
_MOST_NAMED_GROUPS = 20


@errors_name_keywords()
def audit(data: Any = None, *, config: Location | None = None, **settings: Unpack[Keywords]) -> Audit:
    """Audit a table: a path, or a pandas, Polars, Arrow, DuckDB or Spark frame.

    Keywords override the TOML file `config`. `score`, `decision`, `amount`, `outcome`, `weight` and `cluster` take a
    column's name or an array. `groups` also takes a Series, or a mapping from names to arrays, and `data` may then
    be left out.
    """
    given: dict[str, Any] = dict(settings)
    roles = "score", "decision", "amount", "outcome", "weight", "cluster"
    arrays = {role: given[role] for role in roles if _is_array(given.get(role))}
    given |= {role: role for role in arrays}
    names, groups = _groups_as_arrays(given.get("groups"))
    resolved = resolve(config, given | {"groups": names})
    source = {} if groups and data is None and resolved.data is None else _source(data, resolved)
    return analyse(read(source, resolved, groups | arrays), resolved)


audit.__doc__ = f"""{audit.__doc__}
    Name the protected `groups`, say what a positive decision is, and give what the model put out: a `score` with its
    `threshold`, a `decision`, or an `amount`. With the `outcome`, mistakes are compared too. Bad input raises
    FairReportError.

    >>> result = fairreport.audit(
    ...     "loans.csv", groups=["gender"], score="score", threshold=0.7, outcome="repaid", positive_is="benefit"
    ... )
    >>> verdict, action, by_group = result.verdict, result.recommendation.action, result.table()
    >>> files = fairreport.write_report(result, "report")

    Keywords (one that can repeat takes a value or a list)
    --------
{described_keywords()}"""


@errors_name_keywords()
def compare(
    audits: Iterable[Audit | Location] | Mapping[str, Audit | Location],
    names: Sequence[str] | None = None,
    *,
    attribute: str | None = None,
    data: Any = None,
) -> ModelComparison:
    """Set two or more audits side by side: rival models, or one model over time. A mapping's keys name them.

    With `data`, the file or frame that they all read, changes are tested person by person.
    """
    from fairreport.analysis.compare import compare as compare_audits

    if isinstance(audits, Mapping):
        names, audits = [str(name) for name in audits], audits.values()
    sources = list(audits)
    return compare_audits(
        [load_audit(source) for source in sources],
        names,
        fallback_names=[_label(s) for s in sources],
        attribute=attribute,
        data=data,
    )


@errors_name_keywords()
def compare_designs(
    data: Any = None,
    *,
    config: Location | None = None,
    learners: Any = None,
    progress: Callable[[int, int, str], None] | None = None,
    **settings: Unpack[Keywords],
) -> ModelComparison:
    """Refit a model five ways, and compare the audits. `learners` takes names, or scikit-learn estimators by name."""
    from fairreport.designs import compare_designs as refit

    resolved = resolve(config, settings)
    return refit(_source(data, resolved), resolved, learners=learners, progress=progress)


@errors_name_keywords()
def scorer(
    group: Any, criterion: LeadCriterion = "demographic_parity", *, positive: Any = None, **settings: Any
) -> Callable[..., float]:
    """A scikit-learn scorer: the lowest group's rate or mean over the highest's. 1 is level, and NaN is undefined.

    group: a column of X, a pandas Series with the index of X, or a list of them, of which the worst counts.
    positive: the class that is a positive decision; by default the second of two.
    settings: `threshold` (on predict_proba), `min_group`, `bins`, `recode` and `missing`, as in an audit.
    """
    from fairreport.designs.scorer import Scorer

    return Scorer(group, criterion, positive, {key: value for key, value in settings.items() if value is not None})


@errors_name_keywords()
def find_alternatives(
    data: Any = None,
    *,
    config: Location | None = None,
    learners: Any = None,
    progress: Callable[[int, int, str], None] | None = None,
    **settings: Unpack[Keywords],
) -> ModelComparison:
    """Search for a less discriminatory model. It takes an audit's settings, with `features` and `outcome`.

    `learners` takes names, or scikit-learn estimators by name, and `alternatives` the search's own settings.

    >>> result = fairreport.find_alternatives("loans.csv", config="audit.toml", alternatives={"max_loss": 0.02})
    >>> if result.recommendation.model:
    ...     model = result.estimator(result.recommendation.model)
    """
    from fairreport.designs.alternatives import find_alternatives as search

    resolved = resolve(config, uncited(settings))
    return search(_source(data, resolved), resolved, learners=learners, progress=progress)


@errors_name_keywords()
def verify(stored: Audit | Location, data: Any) -> Verification:
    """Recompute an audit from its recorded settings and the data. The result is true if every figure matches."""
    stored = load_audit(stored)
    source, notes = stored.provenance, []
    settings = dict(stored.settings) | dict(stored.presentation) | dict(source.layout)
    if source.migrated_from:
        settings |= as_read_then(stored, columns_named(validated(Config, settings)))
    try:
        try:
            reading = read(data, validated(Config, settings))
        except RepeatedPeopleError as error:
            if not source.migrated_from:
                raise
            settings |= {"id": error.column, "repeats": "keep"}
            reading, notes = read(data, validated(Config, settings)), [f"Today's rules would refuse it. {error}"]
        fresh = analyse(reading, validated(Config, settings), as_stored=True)
    except InputError as error:
        raise InputError(f"This is not the data that was audited ({source.file or 'a table'}). {error}") from None
    result = check(stored, fresh, reading)
    return replace(result, notes=(*notes, *result.notes))


@errors_name_keywords()
def write_report(
    result: Audit | ModelComparison,
    folder: Location = "report",
    *,
    format: str | Sequence[str] | None = None,
    language: Language | None = None,
    templates: Location | None = None,
) -> list[Path]:
    """Write the report's files into a folder. `format` picks from json, html, pdf, docx, md, xlsx and summary.

    An earlier result's files there are replaced or removed. Nothing is written if one was edited, or is not ours.
    `language` is en, de or fr; by default the result's own.
    """
    from fairreport.render.writers.outputs import write

    own = None if templates is None else Path(templates)
    return write(result, Path(folder), Output.of(format).format, own, language_of(language)).written


def chart(result: Audit | ModelComparison, name: str, attribute: str | None = None) -> Any:
    """One of the report's charts, as an Altair chart with its title."""
    from fairreport.render.charts.drawing import titled_chart

    return titled_chart(result, name, attribute)


@errors_name_keywords()
def build_site(
    folder: Location, output: Location = "site", *, language: Language | None = None, templates: Location | None = None
) -> "Site":
    """Write a static site over every audit.json below a folder, by default in the language of the newest."""
    from fairreport.render.writers.site import build

    return build(Path(folder), Path(output), None if templates is None else Path(templates), language_of(language))


def _is_array(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str)


def _groups_as_arrays(groups: Any) -> tuple[Any, dict[str, Any]]:
    """The attributes' names, and the values of those that were given as arrays. An unnamed one is called "group"."""
    if isinstance(groups, Mapping):
        return list(map(str, groups)), {str(name): values for name, values in groups.items()}
    several = list(groups) if isinstance(groups, list | tuple) and not _holds_people(groups) else [groups]
    if not any(map(_holds_people, several)):
        return groups, {}
    names = [str(getattr(one, "name", None) or "group") if _holds_people(one) else one for one in several]
    return names, {name: one for name, one in zip(names, several, strict=True) if _holds_people(one)}


def _holds_people(values: Any) -> bool:
    """A Series does. A list or a plain array could hold the names of columns, but those would be few."""
    if not _is_array(values) or hasattr(values, "columns"):
        return False
    return type(values).__name__ in ("Series", "Categorical") or len(values) > _MOST_NAMED_GROUPS


def _source(data: Any, config: Config) -> Any:
    if data is None and config.data is None:
        raise InputError('Which data? Name a file, or set data = "FILE" in the settings file.')
    if isinstance(data, str | PathLike) and Path(data).suffix == ".toml":
        raise InputError(f"{data} holds settings, not data. Give it as --config {data}.")
    return config.data if data is None else data


def _label(source: Audit | Location) -> str | None:
    """A name for an audit that has none: its file's, or for audit.json its folder's."""
    if isinstance(source, Audit):
        return None
    path = Path(source).resolve()
    name = path.parent.name if path.name == "audit.json" else path.name.removesuffix(".json")
    return name.encode(errors="replace").decode()
