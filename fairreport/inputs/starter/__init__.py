"""A first `audit.toml`, written from guesses."""

import json
import os
import re
from pathlib import Path
from typing import Any

from fairreport.errors import InputError, shown
from fairreport.inputs.clean.yes_no import meaning_of
from fairreport.inputs.formats.files import open_table, path_of
from fairreport.inputs.starter.guesses import ColumnProfile, Guesses, guess_roles, profile_columns
from fairreport.inputs.starter.stages import Stages
from fairreport.inputs.text import key_of
from fairreport.settings import Layout

# It is no stage, so the audit is refused until it is replaced.
_UNPLACED = "WHICH STAGE?"


def starter_settings(path: str | os.PathLike[str], layout: Layout, folder: Path) -> str:
    """The text of a commented settings file, to be saved in `folder`. It leaves `positive_is` for the user."""
    table = open_table(path, layout, [])
    guesses = guess_roles(profile_columns(table, layout), layout.count)
    given = {"sheet": table.sheet, "encoding": layout.encoding, "decimal": layout.decimal}
    sections = [
        [
            "# Settings for `fairreport audit --config`. Each is a guess from the columns: check them all.",
            "# A line that starts with # is not in use. A flag overrides the setting of the same name.",
        ],
        [_setting("data", _relative(path, folder)), *(_setting(key, value) for key, value in given.items() if value)],
        [
            f"# REQUIRED. Does {_positive(guesses)} help the person (a loan, an interview)",
            "# or hurt them (a denial, a fraud flag, a higher price)? Remove the # from one line.",
            '# positive_is = "benefit"',
            '# positive_is = "harm"',
        ],
        _groups(guesses),
        *(_partial(*table) for table in guesses.partial_probabilities.items()),
        _audited(guesses),
        _outcome(guesses),
        _rows(guesses),
        ['# Keep only some rows, as in "age>=18" or "state=NY|NJ".', "# where = []"],
        _others(guesses),
        _period(guesses.period.name) if guesses.period else [],
        [
            "# Details for the report's title block.",
            "# [model]",
            *_unset("name", "version", "owner", "purpose", "data_source", "author"),
        ],
        _words(guesses),
        *(_probabilities(*table) for table in guesses.probabilities.items()),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _relative(path: str | os.PathLike[str], folder: Path) -> str:
    if os.fspath(path) == "-":
        return "-"
    data = path_of(path).parent.resolve() / path_of(path).name
    is_near = data.is_relative_to(folder.resolve().parent)
    name = Path(os.path.relpath(data, folder.resolve()) if is_near else data).as_posix()
    if name.encode(errors="ignore").decode() != name:
        raise InputError(f"The name {shown(name, 200)} is not UTF-8, so a settings file cannot hold it. Rename it.")
    return name


def _toml(value: Any) -> str:
    """On one line and with no control character, so that it is as safe in a comment."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text)


def _setting(key: str, value: Any, *, in_use: bool = True) -> str:
    return f"{'' if in_use else '# '}{key} = {_toml(value)}"


def _unset(*keys: str) -> list[str]:
    return [_setting(key, "", in_use=False) for key in keys]


def _names(columns: list[ColumnProfile]) -> list[str]:
    return [column.name for column in columns]


def _positive(guesses: Guesses) -> str:
    if guesses.stages:
        return f"reaching {_toml(guesses.stages.order[-1])}"
    if guesses.positives:
        return f"being counted in {_toml(guesses.positives.name)}"
    if guesses.decision:
        return f"{'a yes' if guesses.decision.is_yes_no else 'a positive decision'} in {_toml(guesses.decision.name)}"
    return "a larger amount" if guesses.amount else "a score that meets the cut-off"


def _words(guesses: Guesses) -> list[str]:
    words = {"people": "applicants"}
    if guesses.amount:
        hint = '"the average <amount>" and "the actual <actual>"'
        words |= {"amount": "price", "actual": "cost", "unit": "$"}
    else:
        hint = '"<people> were <positive_decision>" and "<people> who <outcome_yes>"'
        words |= {"positive_decision": "", "negative_decision": ""}
        words |= {"outcome_yes": "", "outcome_no": ""} if guesses.outcome else {}
    names = {column.name: {value: value for value in column.group_names} for column in guesses.groups if column.values}
    return [
        f"# The report's own words. These complete {hint}.",
        "# [words]",
        *(_setting(key, value, in_use=False) for key, value in words.items()),
        "# Names for readers, in place of the ones in the file.",
        _setting("columns", {column.name: column.name for column in guesses.groups}, in_use=False),
        _setting("groups", names, in_use=False),
    ]


def _groups(guesses: Guesses) -> list[str]:
    lines = ["# The protected attributes. Each pair of them is also audited together."]
    if not (guesses.groups or guesses.probabilities):
        return [*lines, "# REQUIRED. No column looks like one; the columns are listed below.", "# groups = []"]
    lines.append(_setting("groups", [*guesses.probabilities, *_names(guesses.groups)]))
    if guesses.other_groups:
        lines.append(f"# These could be protected too: {_toml(_names(guesses.other_groups))}")
    if bins := {column.name: [25, 45] for column in guesses.groups if column.needs_bins}:
        lines += ["# Bands: under 25, 25 to under 45, 45 and over.", _setting("bins", bins)]
    if largest := {one.name: one.group_names[0] for one in guesses.groups if one.group_names and not one.needs_bins}:
        lines += ["# The others are compared with the largest group, unless you name another."]
        lines.append(_setting("reference", largest, in_use=False))
    return lines


def _probabilities(attribute: str, titles: dict[str, str]) -> list[str]:
    return [
        f"# These columns add up in each row, so they seem to be probabilities of {attribute}. One line a group.",
        f"[probabilities.{attribute}]",
        *(_setting(group if group.isalpha() else _toml(group), title) for group, title in titles.items()),
    ]


def _partial(attribute: str, titles: dict[str, str]) -> list[str]:
    return [
        f"# NOT AUDITED: {attribute}. These look like its probabilities, but do not add up to 1 or 100 in each row:",
        f"# {_toml(list(titles.values()))}",
        "# If they are, add a column for the rest to the data, named like them with `other` or the missing group.",
        "# Then run `fairreport init` again. If they are inputs of the model, add them to `features`.",
    ]


def _audited(guesses: Guesses) -> list[str]:
    lines = []
    if score := guesses.score:
        lines += [
            f"# The model's score, which runs from {score.low:.3g} to {score.high:.3g}.",
            _setting("score", score.name),
            '# The cut-off that is really used: a number, "median", "top:5%" or "top:500".'
            + (" Remedies need it." if guesses.decision else " This one is only a guess."),
            *["# If the score is used as a risk, with no cut-off, remove this line."] * (not guesses.decision),
            _setting("threshold", 0.5 if score.is_probability else "median", in_use=not guesses.decision),
            '# A decision is positive when the score is "at-least" the cut-off; or "above", "at-most" or "below" it.',
            '# positive_when = "at-least"',
        ]
    if guesses.decision and guesses.stages:
        lines += _stages(guesses.decision.name, guesses.stages)
    elif guesses.decision:
        lines += ["# The decisions to audit. If this is what really happened, it is the outcome: add a model's score."]
        lines += _yes_no("decision", guesses.decision)
    if guesses.positives:
        lines += [
            "# How many of each row's people got the positive decision.",
            _setting("positives", guesses.positives.name),
            "# This says that they are the people who scored above the median, which makes the rates scoring rates.",
            _setting("threshold", "median", in_use=guesses.positives.says("median")),
        ]
    if guesses.amount:
        lines += ["# The price or other quantity to audit.", _setting("amount", guesses.amount.name)]
    if guesses.exposure:
        lines += [
            "# Amount and outcome must already be per unit of this, and not totals.",
            _setting("exposure", guesses.exposure.name),
        ]
    return lines or [
        "# REQUIRED. No column looks like a model's output. Name a score and any cut-off, a decision, or an amount.",
        *_unset("score", "threshold", "decision", "amount"),
    ]


def _stages(name: str, stages: Stages) -> list[str]:
    lines = [
        "# The furthest stage, or the tier, that each person reached.",
        _setting("decision", name),
        "# CHECK THE ORDER, a guess: from the one that everyone reaches, or the lowest, to the last or highest.",
        _setting("stages", stages.order),
    ]
    if stages.recode:
        lines += ["# These values are no stage. Check that each is given the furthest stage that its people reached."]
    if stages.unplaced:
        lines += [
            f"# REQUIRED. Replace each {_toml(_UNPLACED)} with the furthest stage that those people reached, or list",
            "# the value in `stages`. Do not leave out people who were turned down: that hides gaps.",
        ]
    if recode := stages.recode | dict.fromkeys(stages.unplaced, _UNPLACED):
        lines += [_setting("recode", {name: recode})]
    if stages.withdrawn:
        lines += [
            f"# REQUIRED. These people withdrew: {_toml(stages.withdrawn)}. `recode` each to the stage reached,",
            "# or leave them out by removing the # from this line.",
            _setting("where", [f"{name}!={value}" for value in stages.withdrawn], in_use=False),
        ]
    return lines


def _outcome(guesses: Guesses) -> list[str]:
    if guesses.positives:
        return []
    lines = ["# What really happened. Without it, the report compares selection only."]
    if guesses.outcome is None:
        return [*lines, '# outcome = ""']
    if guesses.amount:
        return [*lines, _setting("outcome", guesses.outcome.name)]
    return [*lines, *_yes_no("outcome", guesses.outcome)]


def _yes_no(role: str, column: ColumnProfile) -> list[str]:
    lines = [_setting(role, column.name)]
    meaning = "mean a positive decision" if role == "decision" else "a positive decision predicts"
    if column.is_yes_no:
        return [
            *lines,
            f"# 1, yes or true is the value that {meaning.replace('mean', 'means')}. If not, name it here.",
            _setting(f"{role}_positive", [v for v in column.values if meaning_of(key_of(v)) == "0"], in_use=False),
        ]
    positive, negative = column.sides
    lines.append(f"# Its values are {_toml(sorted(column.values))}. Name those that {meaning}.")
    is_settled = bool(positive) and len(positive) + len(negative) == len(column.values)
    lines.append(_setting(f"{role}_positive", positive, in_use=bool(positive)))
    if len(column.values) > 2:
        lines.append(_setting(f"{role}_negative", negative, in_use=bool(negative)))
        if not is_settled:
            lines.append("# REQUIRED. Add each other value to one list, or leave its rows out with `where`.")
    elif not positive:
        lines.insert(-1, "# REQUIRED.")
    return lines


def _rows(guesses: Guesses) -> list[str]:
    lines = []
    if guesses.count:
        lines += ["# Each row stands for this many people.", _setting("count", guesses.count.name)]
    if guesses.id and guesses.id.repeats:
        lines += [
            "# This column seems to identify people, and its values repeat, which would make the intervals too narrow.",
            '# Choose "keep" to audit every row, with intervals that allow for the repeats. For one row a person,',
            '# choose "first", "last" or "max" (their highest score, decision or amount).',
            _setting("id", guesses.id.name),
            '# repeats = "first"',
            "# The dates or numbers that say which row is first or last. Without them, the file's order does.",
            _setting("order", guesses.order.name if guesses.order else "", in_use=False),
        ]
    return lines


def _period(name: str) -> list[str]:
    hint = '# To see since when a gap has been there, audit each "month", "quarter" or "year" too.'
    return [hint, _setting("period", name, in_use=False), _setting("every", "month", in_use=False)]


def _others(guesses: Guesses) -> list[str]:
    if guesses.probabilities and not guesses.groups:
        return []
    # A table of counts has a column only if it was split by it.
    is_wide = guesses.positives and guesses.groups
    strata = _names([column for column in guesses.others if column.values or is_wide]) if guesses.count else []
    return [
        "# Repeat the comparison inside each value of a column, such as a department.",
        _setting("within", strata, in_use=bool(strata)),
        "# The model's inputs, to look for proxies and hidden subgroups. Keep only those known when it decided.",
        _setting("features", [name for name in _names(guesses.others) if name not in strata], in_use=False),
    ]
