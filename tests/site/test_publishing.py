"""Addresses stay, every report links back, and a rebuild holds exactly the current audits."""

import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from conftest import ROOT
from site_support import OUTSIDE, QUARTERS, WITHIN, page, rows, selecting, store
from support import run, text_of

import fairreport
from fairreport.render.writers.pages import Pages
from fairreport.render.writers.site import reuse
from fairreport.render.writers.site.sources import Source, model_slug
from fairreport.render.writers.stamp import stamp_of


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def served(folder="site"):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def links_lead_somewhere():
    for path in Path("site").rglob("*.html"):
        html = path.read_text(encoding="utf-8")
        for link in re.findall(r'<a href="([^"]+)"', html):
            assert f'id="{link[1:]}"' in html if link.startswith("#") else (path.parent / link).is_file()


def test_publish_correct_withdraw_and_rebuild_then_check_every_old_address():
    names = ["Cards", "Loans", "住宅ローン", "Кредиты"]
    texts = {(name, day): store(f"{name}/{day}", WITHIN, name, day) for name in names for day in QUARTERS[2:]}
    wrong = Path("audits/Cards", QUARTERS[3])
    (wrong / "report.pdf").write_text(stamp_of(fairreport.load(wrong)))
    fairreport.build_site("audits")
    before = served()
    address = {key: next(name for name in before if text.encode() in before[name]) for key, text in texts.items()}
    assert "models/cards/2026-12-31/report.pdf" in before
    Path("site/CNAME").write_text("example.org")

    texts["Cards", QUARTERS[3]] = store(f"Cards/{QUARTERS[3]}", OUTSIDE, "Cards", QUARTERS[3])
    shutil.rmtree("audits/Кредиты")
    shutil.rmtree(f"audits/Loans/{QUARTERS[2]}")
    store("new", OUTSIDE, "Αυτοκίνητα", QUARTERS[3])
    assert rows()["Cards"][0] == ["outside", "worse"]

    after, withdrawn = served(), [("Loans", QUARTERS[2]), *(("Кредиты", day) for day in QUARTERS[2:])]
    for key, text in texts.items():
        assert address[key] not in after if key in withdrawn else text.encode() in after[address[key]]
    gone = {str(Path(address[key]).with_name(file)) for key in withdrawn for file in ("index.html", "audit.json")}
    gone |= {"models/cards/2026-12-31/report.pdf", f"models/{model_slug('Кредиты')}/index.html"}
    assert {str(Path(name)) for name in before.keys() - after.keys()} == {str(Path(name)) for name in gone}
    assert not [name for name, content in after.items() if "Кредиты".encode() in content]
    fairreport.build_site("audits", "fresh")
    assert after == served("fresh") | {"CNAME": b"example.org"}
    links_lead_somewhere()


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        ("Personal loans", "personal-loans"),
        ("Cards & loans (UK), v1.2", "cards-loans-uk-v1-2"),
        ("credit_cards", "credit-cards"),
        ("Long " * 20, "long-" * 12),
    ],
)
def test_a_plain_name_keeps_the_address_that_it_was_released_with(name, slug):
    assert model_slug(name) == slug


def test_names_that_a_slug_would_confuse_have_addresses_of_their_own():
    draw = random.Random(0)
    names = {"".join(draw.choices("aé住宅Ж+#<>%", k=draw.randint(1, 4))) for _ in range(500)} | {"model", "-", ".."}
    slugs = set(map(model_slug, names))
    assert len(slugs) == len(names)
    assert all(re.fullmatch(r"[a-z0-9][a-z0-9-]*", slug) for slug in slugs)
    assert model_slug("Cre\u0301dit") == model_slug("Crédit")
    assert model_slug("住宅ローン") == "model--a69798f797"


def test_names_that_differ_only_in_punctuation_share_a_page_and_never_a_row():
    first = store("one", OUTSIDE, "Cards A", QUARTERS[2])
    store("other", WITHIN, "cards-a", QUARTERS[3])
    assert {name: row[0] for name, row in rows().items()} == {"Cards A": ["outside"], "cards-a": ["within"]}
    assert first in page("models/cards-a/2026-09-30")
    assert "This address is shared with “cards-a”" in text_of(page("models/cards-a"))
    links_lead_somewhere()


def test_a_second_audit_of_a_date_moves_no_address_and_the_first_points_to_it():
    first = store("z", OUTSIDE, "Cards", QUARTERS[3])
    fairreport.build_site("audits")
    second = store("a", WITHIN, "Cards", QUARTERS[3], created="2099-01-02T00:00:00Z")
    assert rows()["Cards"][0] == ["within"]
    assert first in page("models/cards/2026-12-31") and second in page("models/cards/2026-12-31-2")
    assert '"../2026-12-31-2/index.html">A later audit' in page("models/cards/2026-12-31")
    assert "A later audit" not in page("models/cards/2026-12-31-2")


def test_the_command_links_every_report_back_and_never_reads_its_own_copies():
    store("x/1", WITHIN, "<Cards> & more", "2026-03-31")
    store("x/2", OUTSIDE, "<Cards> & more", "2026-06-30", page=False)
    Path("audits/broken").mkdir()
    Path("audits/broken/audit.json").write_text("{")
    for _ in range(2):
        result = run("site", "audits", "-o", "audits/site")
        assert "models: 1, audits: 2" in result.stdout
    assert "broken/audit.json is damaged" in result.stderr
    shutil.move("audits/site", "first")
    fairreport.build_site("first")
    reports = [path.read_text(encoding="utf-8") for path in Path("site").glob("models/*/*/index.html")]
    back = '<a href="../../../index.html">All models</a> › <a href="../index.html">&lt;Cards&gt; &amp; more</a>'
    assert [report.count(back) for report in reports] == [1, 1]
    links_lead_somewhere()


@pytest.fixture
def work(monkeypatch):
    """Builds the site, and tells which audits had to be summed up and how many pages were made."""
    opened, made, record, html = [], [], Source.record, Pages.html
    monkeypatch.setattr(Source, "record", lambda self: opened.append(self.place.name) or record(self))
    monkeypatch.setattr(Pages, "html", lambda *given: made.append(1) or html(*given))

    def build(**options):
        opened.clear()
        made.clear()
        fairreport.build_site("audits", **options)
        return sorted(opened), len(made)

    return build


def test_a_rebuild_makes_only_what_changed_and_serves_nothing_stale(work, monkeypatch):
    short = selecting(WITHIN, sections=())
    store("a", short, "Cards", QUARTERS[3], page=False)
    store("b", WITHIN, "Loans", QUARTERS[3])
    assert (work(), work()) == ((["a", "b"], 4), ([], 1))

    store("a", selecting(OUTSIDE, sections=()), "Cards", QUARTERS[3], page=False)
    assert work() == (["a"], 3)
    assert "40 in 100" in text_of(page("models/cards/2026-12-31"))
    edited = store("b", WITHIN, "Loans", QUARTERS[3])
    assert work() == ([], 1) and edited in page("models/loans/2026-12-31")
    Path("site/models/cards/index.html").unlink()
    assert work() == ([], 2)
    store("c", WITHIN, "Later", "2028-01-01")
    work()
    assert "Overdue" in page("models/loans")

    shutil.rmtree("audits/c")
    Path("own/locales/en").mkdir(parents=True)
    for advice in ("We say", "We ask"):
        Path("own/locales/en/a.po").write_text(f'msgid "recommendation"\nmsgstr "{advice}: {{action}}."\n')
        assert work(templates="own") == (["a", "b"], 4) and advice in page("models/cards/2026-12-31")
    monkeypatch.setattr(reuse, "__version__", "99")
    assert work(templates="own") == (["a", "b"], 4)


@pytest.mark.parametrize("name", ["models/cards/index.html", ".fairreport-site.json"])
def test_an_edited_file_is_never_taken_for_the_sites_own(name):
    store("a", OUTSIDE, "Cards", QUARTERS[3])
    fairreport.build_site("audits")
    path = Path("site", name)
    path.write_bytes(path.read_bytes().replace(b"outside", b"within"))
    with pytest.raises(fairreport.FairReportError, match="was edited"):
        fairreport.build_site("audits")
    path.unlink()
    assert rows()["Cards"][0] == ["outside"]


def test_a_short_report_gives_away_no_more_through_any_file_of_the_site():
    def holds(*texts):
        fairreport.build_site("audits")
        everything = b" ".join(served().values()).decode()
        return [text in everything for text in texts]

    secrets = "A. Keeper", "min_group", "0.571", "0.57<", "Getting worse</span>", "data:image"
    for sections, expected in [(None, True), (("decisions",), False)]:
        for place, selected in enumerate([WITHIN, OUTSIDE]):
            audit = selecting(selected, sections=sections, min_group=10 + place)
            store(str(place), audit, "Cards", QUARTERS[place], owner="A. Keeper")
        assert holds(*secrets) == [expected] * len(secrets)
    assert "B: 40 in 100 A: 70 in 100" in rows()["Cards"][1]


@pytest.mark.slow
def test_the_example_workflow_audits_every_model_it_can_and_builds_the_site():
    steps = yaml.safe_load((ROOT / "examples/site/publish.yml").read_text())["jobs"]["publish"]["steps"]
    scripts = {step["name"]: step["run"] for step in steps if "name" in step}
    Path("models").mkdir()
    Path("models/in.csv").write_text("group,decision,n\nA,1,700\nA,0,300\nB,1,400\nB,0,600\n")
    settings = 'groups = ["group"]\ndecision = "decision"\ncount = "n"\npositive_is = "benefit"\nsections = []\n'
    for name, data in {"broken": "missing.csv", "cards": "in.csv"}.items():
        Path(f"models/{name}.toml").write_text(f'data = "{data}"\n{settings}')
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    assert subprocess.run(["bash", "-ec", scripts["Audit"]], env=environment).returncode == 2
    assert run(*scripts["Build the site"].split()[1:]).exit_code == 0
    assert "cards — ▲ Outside the limit" in text_of(page())
