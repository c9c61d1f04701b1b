import gc
import importlib.util
import os
import shutil
from itertools import groupby
from pathlib import Path

import pytest

import fairreport
from fairreport.demo import SETTINGS, simulated_lender
from fairreport.render.writers.pdf import PRINTER, load

ROOT = Path(__file__).parent.parent


def require(present, reason):
    """Skip on a user's machine; CI must have everything."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def pytest_addoption(parser):
    parser.addoption("--one-in", type=int, default=1, metavar="N", help="Run every Nth test of each file.")


def pytest_configure(config):
    # Workers fill every core, and a library's own threads would only spin while they wait for one.
    if config.getoption("numprocesses", None):
        os.environ.update(OMP_WAIT_POLICY="PASSIVE", OPENBLAS_NUM_THREADS="1")


def pytest_collection_finish():
    # The collector would otherwise walk every imported library again and again.
    gc.freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Every case on Spark is slow, but for those about the engines themselves."""
    files = (list(tests) for _, tests in groupby(items, key=lambda item: item.path))
    items[:] = [item for tests in files for item in tests[:: config.getoption("one_in")]]
    # The docs take longest, and one that began last would leave the other workers idle.
    items.sort(key=lambda item: item.path.name != "test_docs.py")
    for item in items:
        on_spark = any(group.args == ("spark",) for group in item.iter_markers("xdist_group"))
        if on_spark and item.path.name != "test_input_engines.py":
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    folder = os.environ.get("FAIRREPORT_DATA")
    require(folder and Path(folder).is_dir(), "set FAIRREPORT_DATA to the folder of public data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def compas(data):
    return fairreport.audit(data / "compas.csv", config=ROOT / "examples/compas/audit.toml")


@pytest.fixture(scope="session")
def demo():
    return fairreport.audit(simulated_lender(), **SETTINGS)


@pytest.fixture(scope="session")
def pango():
    try:
        PRINTER.submit(load).result()
    except fairreport.FairReportError as error:
        require(False, str(error))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    require(chromium, "needs Chromium on the PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    require(importlib.util.find_spec("pyspark") and shutil.which("java"), "needs pyspark and Java")
    from engines import start_spark

    session = start_spark(tmp_path_factory.mktemp("warehouse"))
    yield session
    session.stop()


@pytest.fixture(params=["arrow", "polars", "duckdb", pytest.param("spark", marks=pytest.mark.xdist_group("spark"))])
def engine(request):
    """Hands a table to one engine."""
    from engines import Engine

    return Engine(request.param, request.getfixturevalue("spark") if request.param == "spark" else None)


@pytest.fixture
def every_engine(engine, monkeypatch):
    """Each table that the test reads is read by an engine too, which must give the same result or refusal."""
    monkeypatch.setattr("input_checks.SHADOW", [engine])
