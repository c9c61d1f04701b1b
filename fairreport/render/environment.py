"""The Jinja environment: our templates, behind any folder of the user's that overrides them."""

from functools import cache, lru_cache
from pathlib import Path

from jinja2 import BaseLoader, ChoiceLoader, Environment, FileSystemLoader, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from fairreport.errors import InputError
from fairreport.render import numbers
from fairreport.render.narrative.catalogue import Catalogue, catalogue_of
from fairreport.render.narrative.vocabulary import series
from fairreport.render.narrative.wording import capitalised
from fairreport.results.features import STRONG_PROXY
from fairreport.results.tables import parts_of

_NUMBER_FILTERS = (
    numbers.about,
    numbers.change,
    numbers.count,
    numbers.day,
    numbers.exact,
    numbers.fixed,
    numbers.in_every,
    numbers.out_of,
    numbers.p_value,
    numbers.percent,
    numbers.quantity,
    numbers.rough,
)


def environment(overrides: Path | None = None) -> Environment:
    if overrides is None:
        return _ours()
    if not overrides.is_dir():
        raise InputError(f"There is no folder of templates at {overrides}.")
    return _configured(ChoiceLoader([FileSystemLoader(overrides), PackageLoader("fairreport")]))


@cache
def _ours() -> Environment:
    return _configured(PackageLoader("fairreport"))


@lru_cache(maxsize=4)
def catalogue_in(jinja: Environment) -> Catalogue:
    """The entries of every file in locales/en."""
    assert jinja.loader is not None
    names = [name for name in jinja.list_templates(["po"]) if name.startswith("locales/en/")]
    return catalogue_of("\n".join(jinja.loader.get_source(jinja, name)[0] for name in names))


def _configured(loader: BaseLoader) -> Environment:
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    jinja.filters |= {number_filter.__name__: number_filter for number_filter in _NUMBER_FILTERS}
    jinja.filters |= {"sentence": sentence, "series": _series, "setting": _setting, "zip": zip}
    jinja.globals |= {
        "STRONG_PROXY": STRONG_PROXY,
        "parts_of": parts_of,
        "denominator": numbers.denominator,
    }
    return jinja


def sentence(text: str, capital: bool = True) -> Markup:
    """One line, with a capital."""
    line = " ".join(escape(text).split())
    return Markup(capitalised(line) if capital else line)


def _setting(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_setting(item)}" for key, item in value.items())
    if isinstance(value, tuple):
        return ", ".join(map(_setting, value))
    return "yes" if value is True else numbers.exact(value) if isinstance(value, float) else str(value)


def _series(items: list[str], most: int = 8, last: str = "and") -> Markup:
    return Markup(series([escape(item) for item in items], most, last))
