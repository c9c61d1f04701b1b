"""An index of 40 models, wide and on a phone."""

import contextlib
import os
from pathlib import Path

import pytest
from conftest import require
from playwright.sync_api import expect
from site_support import INCONCLUSIVE, OUTSIDE, WITHIN, store

import fairreport

pytestmark = [pytest.mark.xdist_group("browser"), pytest.mark.slow]
NAMES = [f"Model {number:02}" for number in range(40)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Each fourth model is outside, the later the further. The second is overdue, and the third getting worse."""
    with contextlib.chdir(tmp_path_factory.mktemp("forty")):
        for number, name in enumerate(NAMES):
            selected = [OUTSIDE - 300 * (number // 20), WITHIN, INCONCLUSIVE, WITHIN][number % 4]
            day, owner = "2025-01-31" if number == 1 else "2026-12-31", ["Zoë", "Retail", "Cards"][number % 3]
            store(name, selected, name, day, owner=owner)
        store("earlier", WITHIN, NAMES[2], "2026-09-30")
        return fairreport.build_site("audits").index.resolve()


def shown(page):
    return page.locator("tbody th:visible").all_inner_texts()


def is_accessible(page, width):
    axe = os.environ.get("AXE_CORE")
    require(axe, "set AXE_CORE to the path of axe.min.js, from the npm package axe-core")
    page.evaluate(Path(axe).read_text(encoding="utf-8"))
    assert [(fault["id"], fault["nodes"][0]["html"]) for fault in page.evaluate("axe.run()")["violations"]] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("width", [375, 1300])
def test_the_index_sorts_and_filters(browser, site, width):
    with browser.new_page(viewport={"width": width, "height": 900}) as page:
        trouble = []
        page.on("pageerror", lambda error: trouble.append(error))
        page.goto(site.as_uri())
        worst_first = shown(page)
        assert worst_first[:12] == [*NAMES[20::4], *NAMES[:20:4], NAMES[2], NAMES[1]]
        is_accessible(page, width)
        for heading, first in [
            ("Model", NAMES),
            ("Model", NAMES[::-1]),
            ("Latest audit", NAMES[1:2]),
            ("Owner", [NAMES[20], NAMES[32], NAMES[8]]),
            ("Trend", NAMES[2:3]),
            ("Gap", NAMES[20::4]),
            ("Result", worst_first),
        ]:
            page.get_by_role("button", name=heading).click()
            assert shown(page)[: len(first)] == first
        page.get_by_role("radio", name="10 Outside the limit").check()
        assert sorted(shown(page)) == NAMES[::4]
        page.get_by_role("searchbox").fill("zoe")
        assert sorted(shown(page)) == NAMES[::12]
        expect(page.locator("output")).to_have_text("4")
        page.get_by_role("radio", name="1 Getting worse").check()
        page.get_by_role("searchbox").fill("")
        page.get_by_role("link", name=NAMES[2]).click()
        expect(page.locator("figure img")).to_be_visible()
        is_accessible(page, width)
        assert not trouble


def test_without_scripts_every_model_shows_and_the_counts_still_filter(browser, site):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(site.as_uri())
        assert sorted(shown(page)) == NAMES
        expect(page.get_by_role("searchbox")).to_be_hidden()
        page.get_by_role("radio", name="1 Overdue").check()
        assert shown(page) == NAMES[1:2]
