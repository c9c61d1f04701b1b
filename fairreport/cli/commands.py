"""The commands. Each imports the engine when it runs, so that `--help` stays quick."""

import glob
import json
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import fairreport
from fairreport.cli import options
from fairreport.cli.options import config_option, language_option, output_option, settings_options, templates_option
from fairreport.cli.terminal import echo, progress_bar, summarise, working
from fairreport.errors import InputError
from fairreport.output import File
from fairreport.render.writers import get_ready
from fairreport.settings import Format, Language, Layout, Output, Settings, resolve, validated
from fairreport.settings.alternatives import uncited
from fairreport.settings.config import formats_of

if TYPE_CHECKING:
    from fairreport import Audit, ModelComparison
    from fairreport.render.writers.outputs import Kind

_PATH = click.Path(path_type=Path)
_MOST_DIFFERENCES = 20


@click.command()
@output_option("demo-report")
@settings_options(["format"])
@language_option
@click.option("--save-data", type=_PATH, help="Also save the simulated table, as a CSV file to practise on.")
def demo(output: Path, format: str | None, language: Language | None, save_data: Path | None) -> None:
    """Write a full report on a simulated lender."""
    formats, practice = Output.of(format).format, File(save_data) if save_data else None
    if practice and practice.is_stdout:
        raise InputError("The summary goes to standard output, so give --save-data the name of a file.")
    _prepare("audit", output, formats)
    from fairreport.demo import SETTINGS, simulated_lender

    applications = simulated_lender()
    if practice:
        practice.write([applications.to_csv(index=False, lineterminator="\n").encode()])
    with working("Auditing the simulated lender"):
        result = fairreport.audit(applications, **SETTINGS)
    _publish(result, output, formats, None, language)


@click.command()
@click.argument("data", type=_PATH)
@output_option("audit.toml", "File to write, or - for standard output.")
@settings_options(["sheet", "encoding", "decimal"])
def init(data: Path, output: Path, **layout: Any) -> None:
    """Look at the columns and write a commented audit.toml."""
    from fairreport.inputs import starter_settings

    file = File(output)
    folder = Path() if file.is_stdout else file.path.parent
    file.write([starter_settings(data, validated(Layout, layout), folder).encode()])
    if file.is_stdout:
        return
    echo(f"Wrote {output}. Check its guesses and set positive_is, then run:")
    echo(f"  fairreport audit --config {shlex.quote(str(output))}")


@click.command()
@click.argument("data", required=False)
@config_option
@output_option("report")
@settings_options(options.ALL)
@templates_option
def audit(data: str | None, config: Path | None, output: Path, templates: Path | None, **settings: Any) -> None:
    """Audit a table and write the report.

    DATA is a CSV, workbook, Parquet or JSON Lines file, a folder or glob of Parquet files, or - for standard input.
    """
    get_ready(formats_of(config, settings.get("format")))
    resolved = resolve(config, settings)
    _prepare("audit", output, resolved.format, settings=resolved)
    with working("Reading and auditing the data"):
        result = fairreport.audit(data, config=config, **settings)
    _publish(result, output, resolved.format, templates)
    if resolved.fail_on and result.verdict in ("outside", "not_assessable", resolved.fail_on):
        failed = "".join(
            f" The check {code} failed." for code in dict.fromkeys(one.code for one in result.failed_checks)
        )
        if latest := result.latest_period:
            failed += f" The latest period that can be judged, {latest.name}, is {latest.verdict}."
        if waiting := next((one for one in result.findings if one.awaits_outcomes), None):
            failed += f" In {waiting.figures['period']}, which awaits its outcomes, a new gap in decisions is outside."
        echo(f"The gate tripped: the verdict is {result.verdict.replace('_', ' ')}.{failed}", err=True)
        raise click.exceptions.Exit(1)


@click.command()
@click.argument("stored", metavar="AUDIT.json", type=_PATH)
@output_option(None, "Folder to write to.  [default: the file's own]")
@settings_options(["format"])
@language_option
@templates_option
def render(
    stored: Path, output: Path | None, format: str | None, language: Language | None, templates: Path | None
) -> None:
    """Write the same report again, without the data."""
    get_ready(formats := Output.of(format).format)
    # A file of another name gets a folder of its own, since the audit.json beside it may be a different audit.
    own = stored.parent if stored.name in ("audit.json", "comparison.json") else stored.with_suffix("")
    _publish(fairreport.load(stored), output or (stored if stored.is_dir() else own), formats, templates, language)


@click.command()
@click.argument("stored", metavar="AUDIT.json", type=_PATH)
@click.argument("data")
@click.option("-o", "--output", type=click.Path(), required=True, help="CSV file to write, or - for standard output.")
@settings_options(["sheet", "encoding", "decimal"])
def apply(stored: Path, data: str, output: str, **layout: Any) -> None:
    """Add the column new_decision, from the recommended rule."""
    from fairreport.analysis.apply import apply_to_file
    from fairreport.results.stored import load_audit

    with working("Deciding"):
        done = apply_to_file(load_audit(stored), data, output, validated(Layout, layout))
    file = File(output)
    counts = f"Rows: {done.rows:,}; new_decision is 1 for {done.positive:,} and 0 for {done.negative:,}."
    echo(counts if file.is_stdout else f"Wrote {output}. {counts}", err=file.is_stdout)
    for what, rows in [
        ("Rows with no score, and so no decision", done.blank_scores),
        ("Rows of a group that the audit did not see, given the common cut-off", done.unseen_groups),
        ("Rows with no group, given the common cut-off", done.missing_groups),
    ]:
        if rows:
            echo(f"{what}: {rows:,}.", err=file.is_stdout)
    for note in done.notes:
        if note.code == "encoding":
            echo(f"The file was read as {note.name}. If names look wrong, give --encoding.", err=file.is_stdout)


@click.command()
@click.argument("stored", metavar="A.json B.json ...", nargs=-1, required=True, type=_PATH)
@click.option("--name", "names", multiple=True, help="A name for each audit, in order. Repeatable.")
@click.option("--attribute", help="The attribute to focus on; else the one with the worst gap.")
@click.option("--data", metavar="TABLE", help="The table that they all read, to test changes person by person.")
@output_option("comparison")
@settings_options(["format"])
@language_option
@templates_option
def compare(
    stored: tuple[Path, ...],
    names: tuple[str, ...],
    attribute: str | None,
    data: str | None,
    output: Path,
    format: str | None,
    language: Language | None,
    templates: Path | None,
) -> None:
    """Set models or versions side by side."""
    _prepare("comparison", output, formats := Output.of(format).format)
    audits = [match for path in stored for match in _matching(path)]
    result = fairreport.compare(audits, names or None, attribute=attribute, data=data)
    _publish(result, output, formats, templates, language)


@click.command()
@click.argument("data", required=False)
@config_option
@output_option("comparison")
@settings_options(name for name in options.ALL if name not in ("score", "decision", "amount", "fail_on"))
@templates_option
def designs(data: str | None, config: Path | None, output: Path, templates: Path | None, **settings: Any) -> None:
    """Refit a model five ways, and compare the results."""
    _prepare("comparison", output, formats := resolve(config, settings).format)
    with progress_bar("Fitting the designs") as progress:
        result = fairreport.compare_designs(data, config=config, progress=progress, **settings)
    _publish(result, output, formats, templates)


@click.command()
@click.argument("data", required=False)
@config_option
@output_option("alternatives")
@settings_options(name for name in options.ALL if name != "fail_on")
@templates_option
def alternatives(data: str | None, config: Path | None, output: Path, templates: Path | None, **settings: Any) -> None:
    """Search for a less discriminatory model.

    It takes an audit's settings, with --outcome and a --feature for each input.
    """
    resolved = resolve(config, uncited(settings))
    _prepare("comparison", output, resolved.format)
    if resolved.fail_on:
        echo("fail_on is the gate of `fairreport audit`. A search has none, and exits 0 whatever it finds.", err=True)
    with progress_bar("Searching") as progress:
        result = fairreport.find_alternatives(data, config=config, progress=progress, **settings)
    _publish(result, output, resolved.format, templates)


@click.command()
@click.argument("folder", type=_PATH)
@output_option("site")
@language_option
@templates_option
def site(folder: Path, output: Path, language: Language | None, templates: Path | None) -> None:
    """Build a static site over every audit below FOLDER."""
    with working("Building the site"):
        built = fairreport.build_site(folder, output, templates=templates, language=language)
    for problem in built.unreadable:
        echo(f"Left out: {problem}", err=True)
    echo(f"Wrote {built.index} (models: {built.models}, audits: {built.audits}).")


@click.command()
@click.argument("stored", metavar="AUDIT.json", type=_PATH)
@click.argument("data")
def verify(stored: Path, data: str) -> None:
    """Recompute an audit, and say whether its figures match."""
    with working("Recomputing"):
        result = fairreport.verify(stored, data)
    matches = "Every count matches." if result.counts_only else "Every figure matches."
    echo(matches if result else f"The audit does not match. Differences: {len(result.differences):,}.")
    for line in (*result.differences[:_MOST_DIFFERENCES], *result.notes):
        echo(f"- {line}")
    raise click.exceptions.Exit(0 if result else 1)


@click.command()
@click.argument("kind", type=click.Choice(["audit", "comparison"]), default="audit")
def schema(kind: str) -> None:
    """Print the JSON Schema of audit.json or comparison.json."""
    echo(json.dumps(fairreport.json_schema(kind), indent=1))


def _prepare(kind: "Kind", output: Path, formats: Sequence[Format], settings: Settings | None = None) -> None:
    """Start the workers, and refuse a folder that cannot take the report before any time is spent on it."""
    get_ready(formats)
    from fairreport.render.writers.outputs import check

    check(kind, output, formats, settings)


def _publish(
    result: "Audit | ModelComparison",
    output: Path,
    formats: Sequence[Format],
    templates: Path | None,
    language: Language | None = None,
) -> None:
    from fairreport.render.writers.outputs import write

    with working("Writing the report"):
        published = write(result, output, formats, templates, language)
    summarise(published)


def _matching(path: Path) -> list[Path]:
    """The files that a pattern names. A shell on Windows leaves that to the program."""
    return [path] if os.path.lexists(path) else sorted(map(Path, glob.glob(str(path)))) or [path]  # noqa: PTH207


ALL = [demo, init, audit, render, apply, compare, designs, alternatives, site, verify, schema]
