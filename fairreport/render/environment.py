"""The Jinja environment: our templates, behind any folder of the user's that overrides them."""

from functools import cache, lru_cache
from pathlib import Path

from jinja2 import BaseLoader, ChoiceLoader, Environment, FileSystemLoader, PackageLoader, StrictUndefined

from fairreport.errors import InputError
from fairreport.render.narrative.catalogue import Catalogue, catalogue_of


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
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
