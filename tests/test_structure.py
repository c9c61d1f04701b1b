"""Limits that keep the package easy to find one's way in, and its templates to markup."""

import subprocess
import sys
from collections import Counter

from conftest import ROOT
from jinja2 import Environment, nodes

TEMPLATES = {
    path.name: Environment().parse(path.read_text(encoding="utf-8"))
    for path in (ROOT / "templates").rglob("*")
    if path.is_file() and path.suffix != ".po"
}
ARITHMETIC = (nodes.Add, nodes.Sub, nodes.Mul, nodes.Div, nodes.FloorDiv, nodes.Mod, nodes.Pow, nodes.Neg)
STRING_METHODS = {name for name in dir(str) if not name.startswith("_")}


def test_no_folder_holds_over_16_python_files():
    files = (path for top in ("fairreport", "tests", "benchmarks") for path in (ROOT / top).rglob("*.py"))
    # `make benchmark` installs other tools there.
    files = (path for path in files if not path.is_relative_to(ROOT / "benchmarks/.peers"))
    assert {folder: n for folder, n in Counter(path.parent for path in files).items() if n > 16} == {}


def test_the_templates_hold_at_most_100_branches():
    trees = TEMPLATES.values()
    choices = [node for tree in trees for node in tree.find_all((nodes.If, nodes.CondExpr, nodes.And, nodes.Or))]
    loops = [node for tree in trees for node in tree.find_all(nodes.For) if node.test or node.else_]
    assert 0 < len(choices) + len(loops) <= 100


def test_the_templates_do_no_arithmetic_and_no_string_surgery():
    def is_computation(node):
        match node:
            case nodes.Filter():
                return node.name != "tojson"
            case nodes.Call():
                return isinstance(node.node, nodes.Getattr) and node.node.attr in STRING_METHODS
        return isinstance(node, (*ARITHMETIC, nodes.Concat, nodes.Slice))

    found = [(name, node) for name, tree in TEMPLATES.items() for node in tree.find_all(nodes.Expr)]
    assert found
    assert [(name, node.lineno) for name, node in found if is_computation(node)] == []


def test_an_audit_with_no_pages_loads_no_library_for_making_them(tmp_path):
    audit = ["audit", "--config", ROOT / "tests/screening/audit.toml", "--format", "json", "-o", tmp_path]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "fairreport", *audit], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "Recommendation" in done.stdout
    assert loaded & {"babel", "jinja2", "altair", "weasyprint", "xlsxwriter"} == {"babel"}
