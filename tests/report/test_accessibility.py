"""The pages in a real browser, and the PDF before veraPDF."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, require
from playwright.sync_api import expect
from support import FUNNEL, applicants, summary_of

import fairreport

pytestmark = [pytest.mark.xdist_group("browser"), pytest.mark.slow]
PAGES = ["report", "annexes", "jobs", "amounts", "comparison", "site", "site/models/simulated-loan-model", "summary"]


@pytest.fixture(scope="module")
def results(demo):
    stored = ROOT / "tests/stored/format-1"
    return {
        "report": demo,
        "annexes": fairreport.audit(
            config=ROOT / "tests/screening/audit.toml",
            profiles=["nyc-ll144", "us-employment", "eu-ai-act"],
            archive=True,
        ),
        "jobs": fairreport.audit(
            applicants(),
            **FUNNEL,
            within="job",
            leave_out_small="Too few",
            profiles=["nyc-ll144", "us-employment"],
            sections=["annexes"],
        ),
        "amounts": fairreport.load(stored / "amounts/audit.json"),
        "comparison": fairreport.load(stored / "comparison.json"),
    }


@pytest.fixture(scope="module")
def folder(results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for name, result in results.items():
        fairreport.write_report(result, folder / name, format="json,html")
    fairreport.build_site(folder, folder / "site")
    (folder / "summary").mkdir()
    (folder / "summary/index.html").write_text(summary_of(results["jobs"]), encoding="utf-8")
    return folder


@pytest.fixture
def visit(browser, folder):
    """Opens a page, and afterwards checks that it logged nothing and asked for nothing."""
    trouble, opened = [], []

    def open_page(name, **options):
        page, address = browser.new_page(**options), (folder / name / "index.html").as_uri()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("request", lambda request: request.url.startswith(("data:", address)) or trouble.append(request.url))
        page.goto(address)
        opened.append(page)
        return page

    yield open_page
    for page in opened:
        page.close()
    assert not trouble


@pytest.mark.parametrize("width", [380, 1300])
@pytest.mark.parametrize("name", PAGES)
def test_axe_finds_no_violation_and_nothing_runs_off_the_screen(visit, name, width):
    axe = os.environ.get("AXE_CORE")
    require(axe, "set AXE_CORE to the path of axe.min.js, from the npm package axe-core")
    page = visit(name, viewport={"width": width, "height": 900})
    if name == "report":
        expect(page.locator("#explorer")).to_be_visible()
    page.evaluate("document.querySelector('details')?.setAttribute('open', '')")
    page.evaluate(Path(axe).read_text(encoding="utf-8"))
    # Every rule runs, but describing each element that passes would take most of the time.
    faults = page.evaluate("axe.run({resultTypes: ['violations']}).then(result => result.violations)")
    assert [(fault["id"], fault["nodes"][0]["html"]) for fault in faults] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_explorer_shows_the_audits_own_numbers(visit, demo):
    page, sweep = visit("report"), demo.attribute("gender").sweep
    women = next(group for group in sweep.groups if group.name == "Women")
    row = page.locator("#explorer tr", has_text="Women")

    def shows(step):
        expect(row.locator("[data-count]")).to_have_text(
            [f"{getattr(women, cell)[step]:,}" for cell in ("tp", "fp", "fn", "tn")]
        )
        expect(page.locator("#explorer-sentence")).to_contain_text(f"{women.rates['tpr'][step]:.1%} of such women")

    shows(sweep.current)
    assert women.tp[sweep.current] == demo.attribute("gender").group("Women").confusion.tp
    chart = page.locator("#explorer-chart").inner_html()
    for _ in range(5):
        page.get_by_label("Cut-off for everyone", exact=True).press("ArrowLeft")
    shows(sweep.current - 5)
    expect(row.locator("[data-criterion=equal_opportunity]")).to_contain_text(
        f"ratio {women.ratios['equal_opportunity'][sweep.current - 5]:.2f}"
    )
    assert page.locator("#explorer-chart").inner_html() != chart

    page.get_by_label("one for each group").check()
    shows(sweep.current - 5)
    page.get_by_role("slider", name="Women").press("ArrowRight")
    shows(sweep.current - 4)
    page.get_by_role("radio").first.check()
    shows(sweep.current - 4)
    page.get_by_role("button", name="Back to the start").click()
    shows(sweep.current)


def test_with_scripts_off_every_chart_shows(visit):
    page = visit("report", java_script_enabled=False)
    expect(page.locator("#explorer")).to_be_hidden()
    assert page.locator("figure img:visible").count() == page.locator("figure").count() > 15


def test_verapdf_passes_every_kind_of_report(results, tmp_path, pango, monkeypatch):
    # The run is too short to repay Java's optimising compiler.
    monkeypatch.setenv("JAVA_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    verapdf = os.environ.get("VERAPDF") or shutil.which("verapdf")
    require(verapdf, "needs veraPDF, on the PATH or named by VERAPDF")
    written = {
        name: fairreport.write_report(result, tmp_path / name, format="summary" if name == "jobs" else "pdf")[-1]
        for name, result in results.items()
    }
    for flavour, files in (("ua1", list(written.values())), ("3a", [written["annexes"]])):
        checked = subprocess.run(
            [verapdf, "--flavour", flavour, "--format", "text", "-v", *files], capture_output=True, text=True
        )
        assert [line[:4] for line in checked.stdout.splitlines()] == ["PASS"] * len(files), checked.stdout
