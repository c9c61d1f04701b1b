"""The pages in a real browser, and the PDF before veraPDF."""

import io
import os
import shutil
import subprocess
from pathlib import Path

import pypdf
import pytest
from conftest import ROOT, require
from PIL import Image
from playwright.sync_api import expect
from support import FUNNEL, SCORED, applicants, simulated, summary_of

import fairreport

pytestmark = [pytest.mark.xdist_group("browser"), pytest.mark.slow]
PAGES = ["report", "annexes", "jobs", "amounts", "comparison", "site", "site/models/simulated-loan-model", "summary"]
TRANSLATED = ["de", "fr"]
LAPTOP, PHONE = {"width": 1366, "height": 657}, {"width": 375, "height": 667}
FAULTS = Path(__file__).with_name("layout_faults.js").read_text(encoding="utf-8")
ARABIC, HEBREW = "مواطنون عرب", "אזרחים ותיקים"
# Each group's shift in the score. The Japanese names differ only at their ends.
LONG_NAMES = {
    HEBREW: 0.3,
    ARABIC: -1.8,
    "AMERICAN_INDIAN_OR_ALASKA_NATIVE": -1,
    "NATIVE_HAWAIIAN_OR_OTHER_PACIFIC_ISLANDER": -0.9,
    "東京都千代田区に在住する外国籍の正社員および契約社員の第一区分": -1,
    "東京都千代田区に在住する外国籍の正社員および契約社員の第二区分": 0,
    "Black or African American, not Hispanic or Latino": -0.5,
    "Two or more races, not Hispanic or Latino": 0,
    "Middle Eastern or North African, any origin": 0,
    "White, not Hispanic or Latino, born abroad": 0,
    "Asian or Asian British, any other background": 0,
    "Staatsangehörigkeitsnachweisinhaberinnen": 0,
}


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
def long_names():
    return fairreport.audit(simulated(9000, LONG_NAMES), **SCORED, reference={"group": HEBREW})


@pytest.fixture(scope="module")
def folder(results, long_names, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for name, result in results.items():
        fairreport.write_report(result, folder / name, format="json,html")
    fairreport.build_site(folder, folder / "site")
    fairreport.write_report(long_names, folder / "long-names", format="html")
    for language in TRANSLATED:
        fairreport.write_report(results["report"], folder / language, format="html", language=language)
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


@pytest.mark.parametrize(("viewport", "theme"), [(PHONE, "dark"), (LAPTOP, "light")], ids=["phone", "laptop"])
@pytest.mark.parametrize("name", [*PAGES, *TRANSLATED])
def test_axe_finds_no_violation_and_nothing_runs_off_the_screen(visit, name, viewport, theme):
    axe = os.environ.get("AXE_CORE")
    require(axe, "set AXE_CORE to the path of axe.min.js, from the npm package axe-core")
    page = visit(name, viewport=viewport, color_scheme=theme)
    if name == "report":
        expect(page.locator("#explorer")).to_be_visible()
    page.evaluate("document.querySelector('details')?.setAttribute('open', '')")
    page.evaluate(Path(axe).read_text(encoding="utf-8"))
    # Every rule runs, but describing each element that passes would take most of the time.
    faults = page.evaluate("axe.run({resultTypes: ['violations']}).then(result => result.violations)")
    assert [(fault["id"], fault["nodes"][0]["html"]) for fault in faults] == []
    assert page.evaluate(FAULTS, viewport is PHONE) == []


@pytest.mark.parametrize("name", ["report", "long-names", "comparison", *TRANSLATED])
def test_a_page_reads_on_a_laptop_on_a_phone_in_the_dark_and_on_paper(visit, name, long_names):
    page = visit(name, viewport=LAPTOP)
    for part in ("h1", ".story", ".recommendation"):
        expect(page.locator(f".page-one {part}")).to_be_in_viewport(ratio=1)
    if name == "long-names":
        check_the_order_of_names_and_that_the_explorer_has_every_group(page, long_names)
    if name in ("report", "long-names"):
        expect(page.locator(".story")).to_contain_text("Allowing for chance, the gap is between")
    assert page.evaluate(FAULTS, False) == []

    links = page.locator("a").evaluate_all("all => all.map(one => one.getAttribute('href'))")
    ids = page.locator("[id]").evaluate_all("all => all.map(one => one.id)")
    assert len(links) > 3 and len(ids) == len(set(ids))
    assert set(links) <= {f"#{one}" for one in ids}
    page.locator("nav a").last.click()
    expect(page.locator(":target")).to_be_in_viewport()

    page.set_viewport_size(PHONE)
    page.wait_for_function(
        "() => [...document.querySelectorAll('source')].every(one => one.nextElementSibling.currentSrc === one.srcset)"
    )
    assert page.evaluate(FAULTS, True) == []

    # Whether the reader asks for a dark theme or the browser imposes one, a chart's words stand out from the page.
    for theme, imposed in (("dark", False), ("light", True)):
        page.emulate_media(color_scheme=theme)
        session = page.context.new_cdp_session(page)
        session.send("Emulation.setAutoDarkModeOverride", {"enabled": imposed})
        chart = Image.open(io.BytesIO(page.locator("figure img").first.screenshot())).convert("L")
        (darkest, lightest), paper = chart.crop((2, 2, 30, chart.height - 2)).getextrema(), chart.getpixel((1, 1))
        assert lightest - darkest > 110 and (paper > 240 if imposed else paper < 40)
        session.detach()

    # A4, less a browser's margins.
    page.set_viewport_size({"width": 718, "height": 1000})
    page.emulate_media(media="print", color_scheme="dark")
    assert page.evaluate(FAULTS, False) == []
    assert page.locator("figure img:visible").count() == page.locator("figure").count()
    expect(page.locator("h1")).to_have_css("color", "rgb(27, 36, 48)")
    if name == "comparison":
        printed = " ".join(one.extract_text() for one in pypdf.PdfReader(io.BytesIO(page.pdf(format="A4"))).pages)
        assert all(one in " ".join(printed.split()) for one in page.locator("nav a").all_inner_texts())


def check_the_order_of_names_and_that_the_explorer_has_every_group(page, long_names):
    # Where the two names of each "A ÷ B" that is on one line start, from the left.
    places = page.evaluate(
        """([first, second]) => {
          const [walk, found] = [document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), []];
          while (walk.nextNode()) {
            const [text, range] = [walk.currentNode, new Range()];
            const pair = new RegExp(`${first}.{0,2} ÷ .?${second}`).exec(text.data);
            const box = (at) => (range.setStart(text, at), range.setEnd(text, at + 1), range.getBoundingClientRect());
            const boxes = pair ? [box(pair.index), box(pair.index + pair[0].length - 1)] : [];
            if (pair && Math.abs(boxes[0].top - boxes[1].top) < 9) found.push(boxes.map((one) => one.left));
          }
          return found;
        }""",
        [ARABIC, HEBREW],
    )
    assert places and all(first < second for first, second in places)
    expect(page.locator("#explorer tbody tr")).to_have_count(12)
    sweep = long_names.attribute("group").sweep
    rates = [group.rates["tpr"][sweep.current] for group in sweep.groups]
    expect(page.locator("#explorer-sentence")).to_contain_text(f"a gap of {100 * (max(rates) - min(rates)):.1f} points")


@pytest.mark.parametrize("name", ["report", *TRANSLATED])
def test_the_demo_is_under_700_kb(folder, name):
    assert (folder / name / "index.html").stat().st_size < 700_000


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
    for language, name in zip(TRANSLATED, ("amounts", "comparison"), strict=True):
        (written[language],) = fairreport.write_report(
            results[name], tmp_path / language, format="pdf", language=language
        )
        assert pypdf.PdfReader(written[language]).root_object["/Lang"] == language
    for flavour, files in (("ua1", list(written.values())), ("3a", [written["annexes"]])):
        checked = subprocess.run(
            [verapdf, "--flavour", flavour, "--format", "text", "-v", *files], capture_output=True, text=True
        )
        assert [line[:4] for line in checked.stdout.splitlines()] == ["PASS"] * len(files), checked.stdout
