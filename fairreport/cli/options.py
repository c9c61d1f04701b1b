"""Flags made from the settings' own declarations."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from fairreport.errors import InputError, shown
from fairreport.settings import Config, Language, Layout, Output, Presentation, Settings
from fairreport.settings.config import flag_of, language_of

Command = Callable[..., Any]

ALL = [name for part in (Settings, Layout, Presentation, Output) for name in part.model_fields]
_COMMA_SEPARATED = ("format", "sections")
_PLACEHOLDERS = {
    "VALUE": ("outcome_positive", "outcome_negative", "decision_positive", "decision_negative", "stages", "missing"),
    "COL=GROUP": ("reference",),
    "COL=25,45": ("bins",),
    "EXPR": ("where",),
    "X": ("threshold", "min_ratio", "max_gap", "max_smd", "max_amount_gap", "min_group", "cost_ratio"),
    "TEXT": ("sheet", "encoding", "marking", "notes", "leave_out_small"),
    "LIST": _COMMA_SEPARATED,
}


def settings_options(names: Iterable[str]) -> Callable[[Command], Command]:
    """A flag for each of these settings that has a description. One that is not given arrives as None."""

    def decorate(command: Command) -> Command:
        for name in reversed(list(names)):
            if Config.model_fields[name].description:
                command = _option(name)(command)
        return command

    return decorate


def output_option(default: str | None, help: str = "Folder to write to.") -> Callable[[Command], Command]:
    return click.option(
        "-o", "--output", type=click.Path(path_type=Path), default=default, show_default=True, help=help
    )


templates_option = click.option(
    "--templates", type=click.Path(path_type=Path), help="Folder of templates that override ours."
)
language_option = click.option(
    "--language",
    metavar="|".join(get_args(Language)),
    callback=lambda _, __, given: language_of(given),
    help="The language to write in; else the audit's own.",
)
config_option = click.option(
    "--config", type=click.Path(path_type=Path), help="TOML file of settings. A flag overrides it."
)


def _option(name: str) -> Callable[[Command], Command]:
    field = Config.model_fields[name]
    kind, help = get_origin(field.annotation), str(field.description)
    if field.annotation is bool:
        return click.option(flag_of(name), name, is_flag=True, help=help, callback=lambda _, __, given: given or None)
    repeats = kind in (tuple, dict) and name not in _COMMA_SEPARATED
    choices = next(
        (get_args(one) for one in (field.annotation, *get_args(field.annotation)) if get_origin(one) is Literal), ()
    )
    placeholder = next((text for text, names in _PLACEHOLDERS.items() if name in names), None)
    if len(choices) > 4 and not placeholder:
        placeholder, help = "NAME", f"{help.removesuffix('.')}: {', '.join(choices)}."
    default = f" Default: {field.default}." if isinstance(field.default, str | int | float) else ""
    return click.option(
        flag_of(name),
        name,
        multiple=repeats,
        metavar=placeholder or "|".join(choices) or "COL",
        help=help + default + (" Repeatable." if repeats else ""),
        callback=_pairs if kind is dict else lambda _, __, given: given or None,
    )


def _pairs(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str] | None:
    for text in given:
        if "=" not in text:
            raise InputError(f"{option.opts[0]} takes {option.metavar}, not {shown(text)}.")
    return {column.strip(): value.strip() for column, _, value in (text.partition("=") for text in given)} or None
