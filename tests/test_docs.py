"""Run what the docs show. A page's `sh` and `python` blocks run in order, in one folder; `console` blocks do not run.

A `toml` block whose first line is a comment with a file's name is saved under that name.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

from fairreport.render.charts import AUDIT_CHARTS, COMPARISON_CHARTS
from fairreport.settings import Config, resolve
from fairreport.settings.presentation import Brand, Filing, ModelDetails, Words

PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/README.md")])
BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.S | re.M)


def blocks_of(page):
    """Benchmarks are left out: they take minutes, and install other tools."""
    return [block for block in BLOCK.findall(page.read_text(encoding="utf-8")) if "benchmarks/" not in block[1]]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if dict(blocks_of(page)).keys() - {"toml"}], ids=name_of)
@pytest.mark.slow
def test_commands_and_code_run(page, tmp_path, tmp_path_factory, request, pango):
    blocks = blocks_of(page)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    temporary = tmp_path_factory.mktemp("temporary")
    environment["TMPDIR"] = str(temporary)
    if any("FAIRREPORT_DATA" in code for _, code in blocks):
        environment["FAIRREPORT_DATA"] = str(request.getfixturevalue("data"))
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    commands = [["bash", "-euc", code] for kind, code in blocks if kind == "sh"]
    program = "\n".join(code for kind, code in blocks if kind == "python")
    for kind, code in blocks:
        if kind == "toml" and (named := re.match(r"# (\S+\.toml)\n", code)):
            (tmp_path / named[1]).write_text(code, encoding="utf-8")
    for command in [*commands, [sys.executable, "-c", program]]:
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, f"{command[-1]}\n{result.stderr}"
    assert list(temporary.glob("weasyprint-*")) == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_setting_and_chart_is_in_the_manual():
    manual = " ".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    names = [name for model in (Config, ModelDetails, Words, Brand, Filing) for name in model.model_fields]
    assert [
        name for name in [*names, *AUDIT_CHARTS, *COMPARISON_CHARTS] if not re.search(rf"`\[*{name}\]*`", manual)
    ] == []


@pytest.mark.parametrize("guide", ["hiring", "lending", "monitoring", "insurance"])
def test_the_settings_of_each_guide_are_valid(guide, tmp_path):
    (tmp_path / "audit.toml").write_text(blocks_of(ROOT / f"docs/{guide}.md")[0][1], encoding="utf-8")
    assert resolve(tmp_path / "audit.toml", {}).data
