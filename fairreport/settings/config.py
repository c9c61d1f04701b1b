"""Merge a TOML file with flags or keywords into one validated Config."""

import base64
import re
import tomllib
from collections.abc import Iterable, Mapping
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import BaseModel, Field, ValidationError

from fairreport.errors import InputError, nearest, shown
from fairreport.limits import (
    MOST_NAME_CHARACTERS,
    MOST_NESTING,
    MOST_PROSE_CHARACTERS,
    MOST_SETTINGS_BYTES,
    check_lengths,
    check_nesting,
    read_small_file,
)
from fairreport.settings.alternatives import Alternatives, with_search
from fairreport.settings.base import UNPRINTABLE, CommaSeparated, Frozen
from fairreport.settings.designs import Designs
from fairreport.settings.method import Layout, Settings
from fairreport.settings.presentation import Language, Presentation

Format = Literal["json", "html", "pdf", "docx", "md", "xlsx", "summary"]
Part = TypeVar("Part", bound=BaseModel)

_FLAG_OF_PLURAL = {key: key[:-1] for key in ("groups", "features", "controls", "stages", "profiles")}
_PROSE = {"where", "notes", "filing", "purpose", "data_source", "leave_out", "leave_out_small"}
_LOGO_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg+xml"}
# tomllib's time and memory grow with the square of the number of dots in a key.
_DEEP_KEY = rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MOST_NESTING}}}"""
_WAY_OUT = {
    "groups": "Name the protected attribute with --group COLUMN (`groups` in a settings file).",
    "positive_is": "Say whether a positive decision, or a larger amount, helps or hurts the person: "
    "--positive-is benefit or --positive-is harm (`positive_is` in a settings file). "
    "A guess could reverse the report's meaning.",
}


class Output(Frozen):
    """Which files to write, and when to fail the run."""

    format: Annotated[tuple[Format, ...], CommaSeparated] = Field(
        ("json", "html", "pdf"), min_length=1, description="Files to write, of json,html,pdf,docx,md,xlsx,summary."
    )
    fail_on: Literal["outside", "inconclusive"] | None = Field(
        None, description="Exit with status 1 if the verdict is this or worse."
    )

    @classmethod
    def of(cls, format: object) -> "Output":
        return validated(cls, {} if format is None else {"format": format})


class Config(Output, Presentation, Layout, Settings):
    """Every setting of one run."""

    data: str | None = None
    designs: Designs | None = None
    alternatives: Alternatives | None = None

    @property
    def audits_amounts(self) -> bool:
        return self.amount is not None if self.designs is None else self.designs.task != "binary"

    def part(self, kind: type[Part]) -> Part:
        return kind(**{name: getattr(self, name) for name in kind.model_fields})


def language_of(given: object) -> Language | None:
    return None if given is None else validated(Presentation, {"language": given}).language


def flag_of(key: str) -> str:
    return "--" + _FLAG_OF_PLURAL.get(key, key).replace("_", "-")


def resolve(file: str | PathLike[str] | None, overrides: Mapping[str, Any]) -> Config:
    """The Config of a file and its overrides. A table, such as `reference` or `words`, is merged key by key."""
    values = _read_toml(Path(file)) if file is not None else {}
    given = _with_logo({key: value for key, value in overrides.items() if value is not None}, Path())
    # A flag that changes the attributes leaves the file's bands, references and probabilities for the others behind.
    if given.keys() & (banded := ("groups", "within", "controls")):
        labels = {name for key in banded for name in _listed((values | given).get(key))}
        for key in ("bins", "reference", "probabilities"):
            if isinstance(values.get(key), dict):
                values[key] = {column: value for column, value in values[key].items() if column in labels}
    if given.keys() & (fitted := ("features", "controls")) and "categorical" in values:
        columns = [name for key in fitted for name in _listed((values | given).get(key))]
        values["categorical"] = [name for name in _listed(values["categorical"]) if name in columns]
    if "words" in values and given.get("language") not in (None, values.get("language", "en")):
        own = validated(Presentation, {key: values[key] for key in ("words", "language") if key in values})
        values["words"] = own.words.set_aside(own.language).model_dump(exclude_defaults=True)
    for key, value in given.items():
        both_tables = isinstance(value, dict) and isinstance(values.get(key), dict)
        values[key] = values[key] | value if both_tables else value
    config = validated(Config, _printable(with_search(values)))
    _refuse_idle_settings(config, given)
    return config


def formats_of(file: Path | None, format: object) -> tuple[Format, ...]:
    """Those that `resolve` will find, known before it loads pandas. It is left to `resolve` to refuse anything."""
    try:
        return Output.of(format or (_read_toml(file).get("format") if file else None)).format
    except InputError:
        return ()


def _printable(value: Any, keys: tuple[Any, ...] = ()) -> Any:
    """Settings without control characters. Text that is too long for a report, or is not Unicode, is refused."""
    if isinstance(value, dict):
        return {_printable(key, keys): _printable(item, (*keys, key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_printable(item, keys) for item in value]
    if not isinstance(value, str) or keys in ((), ("data",), ("brand", "logo")):
        return value
    where = f"The setting {shown(keys[0])}"
    check_lengths([value], where, MOST_PROSE_CHARACTERS if _PROSE & set(keys) else MOST_NAME_CHARACTERS)
    if value.encode(errors="ignore").decode() != value:
        raise InputError(f"{where} is not UTF-8 text: {shown(value)}. Set the terminal to UTF-8, or use --config.")
    return re.sub("[\v\f\x1c-\x1f\x85]", " ", UNPRINTABLE.sub("", value))


def _refuse_idle_settings(config: Config, given: Mapping[str, Any]) -> None:
    """Refuse a limit that does not apply, since the verdict would be taken for an answer to it.

    A stored settings file must keep opening, so for `max_gap` there, page one says that it had no effect.
    """
    if given.get("allow_group_rules") and "insurance" in config.profiles:
        raise InputError("The insurance profile recommends no rule by protected group. Leave out --allow-group-rules.")
    if config.is_score_alone:
        _refuse_idle_for_scores(config)
    elif config.audits_amounts:
        for_decisions = ("max_gap", "positive_when", *(() if config.designs else ("allow_group_rules",)))
        if idle := [key for key in for_decisions if given.get(key)]:
            advice = " Its limits are --min-ratio, --max-smd and --max-amount-gap." * (idle[0] == "max_gap")
            raise InputError(f"{flag_of(idle[0])} has no effect on an audit of amounts, so leave it out.{advice}")
    elif idle := [key for key in ("max_smd", "max_amount_gap") if key in config.model_fields_set]:
        raise InputError(
            f"{flag_of(idle[0])} has no effect on an audit of decisions, so leave it out. "
            "Its limits are --min-ratio and --max-gap."
        )


def _refuse_idle_for_scores(config: Config) -> None:
    idle = ["max_gap", "allow_group_rules", *(() if config.judges_averages else ("max_smd", "max_amount_gap"))]
    if key := next((key for key in idle if getattr(config, key) != Config.model_fields[key].default), None):
        raise InputError(
            f"{flag_of(key)} has no effect on this audit of a score with no --threshold. Leave it out, or give a "
            "--threshold to audit decisions."
        )
    if not config.outcome and not config.high_is_positive:
        raise InputError(
            "--positive-when has no effect on a score with no --threshold and no --outcome. Leave it out, and let "
            "--positive-is say whether a higher score helps or hurts."
        )


def _listed(names: Any) -> list[str]:
    return [str(name) for name in names] if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def validated(kind: type[Part], values: Mapping[str, Any]) -> Part:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError("\n".join(dict.fromkeys(_explain(kind, fault) for fault in faults))) from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        text = read_small_file(path, MOST_SETTINGS_BYTES, "the settings file").decode("utf-8-sig")
        if re.search(_DEEP_KEY, text):
            raise RecursionError
        check_nesting(values := tomllib.loads(re.sub("\r\n?", "\n", text)))
    except RecursionError:
        raise InputError(f"{path} is nested over {MOST_NESTING} levels deep, as no setting is.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be. Save it with the encoding UTF-8.") from None
    except ValueError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes, and a Windows path single ones."
        ) from None
    if isinstance(values.get("data"), str) and values["data"] != "-":
        values["data"] = str(path.parent / expanduser(values["data"]))  # noqa: PTH111
    if isinstance(filing := values.get("filing"), dict) and isinstance(filing.get("search"), str):
        filing["search"] = path.parent / filing["search"]
    return _with_logo(values, path.parent)


def _with_logo(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Embed the logo now, so that a stored audit holds no path to follow."""
    brand = values.get("brand")
    logo = brand.get("logo") if isinstance(brand, dict) else None
    if not isinstance(brand, dict) or not isinstance(logo, str | PathLike) or str(logo).startswith("data:"):
        return values
    path = folder / logo
    if path.suffix.lower() not in _LOGO_TYPES or "://" in str(logo):
        raise InputError(f"brand.logo must be a PNG, JPEG or SVG file on this computer, not {shown(logo)}.")
    content = base64.b64encode(read_small_file(path, MOST_SETTINGS_BYTES, "the logo")).decode()
    return {**values, "brand": {**brand, "logo": f"data:image/{_LOGO_TYPES[path.suffix.lower()]};base64,{content}"}}


def _explain(kind: type[BaseModel], fault: Any) -> str:
    path = [part for part in fault["loc"] if isinstance(part, str) and "[" not in part and part not in ("float", "str")]
    name = ".".join(path)
    if fault["type"] == "extra_forbidden":
        if len(path) > 1 and path[-1] in kind.model_fields:
            return f"{shown(path[-1])} is under [{path[0]}]. Move it above the first [table] of the file."
        for table in ("model", "words", "brand", "filing") if kind is Config and len(path) == 1 else ():
            if name in _keys_at(kind, [table]):
                return f"{shown(name)} belongs under [{table}]. If that line starts with #, remove the #."
        return f"There is no setting {shown(name)}. {nearest(path[-1], _keys_at(kind, path[:-1]))}"
    if name in _WAY_OUT and (fault["type"] == "missing" or (fault["type"] == "too_short" and not fault["input"])):
        return _WAY_OUT[name]
    if fault["type"] == "missing":
        return f"The setting {name} is required."
    if fault["type"] == "value_error":
        message = str(fault["ctx"]["error"])
        return f"{name}: {message}." if name else message
    if hasattr(fault["input"], "predict"):
        return f"{name} takes a column's name or an array, not a model. Give, say, model.predict_proba(X)[:, 1]."
    if hasattr(fault["input"], "columns"):
        return f"{name} takes the names of columns in the data, not a table."
    if name == "brand.accent":
        return f"brand.accent must be a colour such as '#12436d', not {shown(fault['input'])}."
    return f"{name}: {fault['msg'].replace('Input should', 'must')}, not {shown(fault['input'])}."


def _keys_at(kind: type[BaseModel], path: list[str]) -> list[str]:
    for key in path:
        annotation = kind.model_fields[key].annotation
        options = (annotation, *get_args(annotation))
        kind = next(option for option in options if isinstance(option, type) and issubclass(option, BaseModel))
    return list(kind.model_fields)
