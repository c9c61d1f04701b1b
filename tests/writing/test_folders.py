"""A run replaces or removes only its own unedited files, and leaves nothing stale."""

import json
import os
import shutil
import stat
import tarfile
from pathlib import Path

import pytest
from conftest import ROOT
from support import run
from writing_support import MANIFEST, audit_of, contents, edit, names, table_of

import fairreport
from fairreport import FairReportError, write_report
from fairreport.output.manifest import digest_of
from fairreport.render.writers.pages import Pages

EVERY_FILE = ["audit.json", "index.html", "model-card.md", "report.pdf", "tables.xlsx"]
ALL, QUICK = "json,html,pdf,md,xlsx", "json,md,xlsx"


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def whole(tmp_path_factory, pango):
    write_report(audit_of(400), folder := tmp_path_factory.mktemp("whole"), format=ALL)
    return folder


@pytest.fixture
def released():
    with tarfile.open(ROOT / "tests/stored/format-1/folders.tar.xz") as archive:
        archive.extraction_filter = lambda member, _: member
        archive.extractall()


@pytest.fixture(params=["today's", "released"])
def report(request):
    """The folder `report`, with every format of an audit that is outside the limit."""
    if request.param == "released":
        request.getfixturevalue("released")
    else:
        shutil.copytree(request.getfixturevalue("whole"), "report")


def refusal(folder, write):
    before = contents(folder)
    with pytest.raises(FairReportError, match="Move or delete") as caught:
        write()
    assert contents(folder) == before
    return str(caught.value)


@pytest.mark.usefixtures("report")
def test_a_rerun_with_fewer_formats_leaves_no_file_of_the_earlier_audit():
    Path("report/notes.txt").write_text("mine")
    result = run(*table_of(690), "--format", "json")
    assert names("report") == ["audit.json", "notes.txt"]
    assert "Removed, as out of date: " in result.stdout and "report.pdf" in result.stdout
    assert fairreport.load("report").verdict == "within"


@pytest.mark.usefixtures("report")
def test_render_into_the_audits_own_folder_keeps_the_audit_and_its_other_files():
    before = contents("report")
    for formats in ("md", "json,xlsx"):
        assert run("render", "report/audit.json", "--format", formats).exit_code == 0
    assert names("report") == EVERY_FILE
    assert all(contents("report")[name] == before[name] for name in ("audit.json", "index.html", "report.pdf"))
    write_report(audit_of(690), format="md")
    assert names("report") == ["model-card.md"]


@pytest.mark.usefixtures("report")
@pytest.mark.parametrize("name", EVERY_FILE)
def test_an_edited_file_is_neither_replaced_nor_removed(name):
    edit(f"report/{name}")
    for formats in (ALL, "md" if name == "audit.json" else "json"):
        said = refusal("report", lambda formats=formats: write_report(audit_of(690), format=formats))
        assert f"{name} " in said and "edited" in said and said.count("report/") == 1
    Path("report", name).rename("mine")
    write_report(audit_of(690), format="json")
    assert names("report") == ["audit.json"]


@pytest.mark.usefixtures("report")
@pytest.mark.parametrize("name", ["index.html", "model-card.md"])
def test_a_word_changed_the_next_day_is_noticed(name):
    path = Path("report", name)
    path.write_bytes(path.read_bytes().replace(b"Loans", b"Cards"))
    os.utime(path, (0, Path("report/audit.json").stat().st_mtime + 86_400))
    assert name in refusal("report", lambda: write_report(audit_of(690), format="json"))


@pytest.mark.usefixtures("report")
def test_a_folder_that_was_zipped_and_checked_out_with_other_line_endings_is_still_ours():
    shutil.unpack_archive(shutil.make_archive("sent", "zip", "report"), "moved")
    for path in Path("moved").iterdir():
        if path.suffix in (".json", ".html", ".md"):
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
            os.utime(path, (10**9, 10**9))
    write_report(audit_of(690), "moved", format=QUICK)
    assert names("moved") == ["audit.json", "model-card.md", "tables.xlsx"]


@pytest.mark.parametrize("manifest", [None, "<<<<<<< HEAD"])
def test_without_its_manifest_a_report_can_be_rendered_again_and_no_edit_is_lost(whole, manifest):
    for folder in ("report", "edited"):
        shutil.copytree(whole, folder)
        Path(folder, MANIFEST).write_text(manifest) if manifest else Path(folder, MANIFEST).unlink()
    assert run("render", "report", "--format", "json,html,md,xlsx").exit_code == 0
    write_report(audit_of(690), format="json")
    page = Path("edited/index.html")
    page.write_bytes(page.read_bytes().replace(b"Loans", b"Cards"))
    assert "index.html" in refusal("edited", lambda: write_report(fairreport.load("edited"), "edited", format="html"))


def test_an_audit_edited_by_hand_can_be_rendered_and_is_not_overwritten_later():
    write_report(audit_of(400), format=QUICK)
    stored = Path("report/audit.json")
    stored.write_bytes(edited := stored.read_bytes().replace(b"Loans", b"Cards"))
    assert run("render", stored, "--format", "json,md").exit_code == 0
    assert (stored.read_bytes(), names("report")) == (edited, ["audit.json", "model-card.md"])
    assert "Cards" in Path("report/model-card.md").read_text(encoding="utf-8")
    assert "audit.json was edited" in refusal("report", lambda: write_report(audit_of(690), format="json"))


@pytest.mark.parametrize("content", ['{"provenance": "another tool"}', "[]", "\x00"])
def test_a_foreign_audit_json_is_refused_before_the_data_is_read(content):
    Path("report").mkdir()
    Path("report/audit.json").write_text(content)
    command = table_of(400)
    Path("in.csv").unlink()
    result = run(*command)
    assert (result.exit_code, contents("report")) == (3, {"audit.json": content.encode()})
    assert "audit.json was not written by fairreport" in result.stderr


@pytest.mark.parametrize("is_released", [False, True])
def test_an_audit_a_comparison_and_a_site_never_replace_each_others_page(is_released, request):
    comparison = fairreport.compare({"old": audit_of(400), "new": audit_of(690)})
    write_report(audit_of(690), "audits", format="json")
    writers = {
        "report": lambda folder: write_report(audit_of(690), folder, format="html"),
        "comparison": lambda folder: write_report(comparison, folder, format="html"),
        "site": lambda folder: fairreport.build_site("audits", folder),
    }
    if is_released:
        request.getfixturevalue("released")
    for folder, write in () if is_released else writers.items():
        write(folder)
    for folder, write in writers.items():
        for other in writers.keys() - {folder}:
            assert "index.html is part of a" in refusal(other, lambda other=other, write=write: write(other))
    for folder, write in writers.items():
        write(folder)
    assert (names("report"), names("comparison")) == (["index.html"], ["index.html"])
    assert not list(Path("site").rglob("*.pdf"))


@pytest.mark.usefixtures("released")
def test_a_site_copies_a_released_report_and_drops_only_its_own_old_copies():
    shutil.copytree("report", "site/models/loans/mine")
    own = contents("site/models/loans/mine")
    fairreport.build_site("report")
    assert Path("site/models/loans/2026-06-30/report.pdf").read_bytes() == Path("report/report.pdf").read_bytes()
    write_report(audit_of(690, "Cards"), "audits", format="json")
    fairreport.build_site("audits")
    assert [path.name for path in Path("site/models/loans").iterdir()] == ["mine"]
    assert contents("site/models/loans/mine") == own


def test_a_site_takes_every_audit_but_the_copies_in_a_site(monkeypatch):
    monkeypatch.setattr(Pages, "html", lambda *_: "A page")
    write_report(audit_of(400), "models/loans/q1", format="json")
    for folder, output in [(".", "."), (".", "."), (".", "draft"), (".", "public"), ("public", "rebuilt")]:
        assert fairreport.build_site(folder, output).audits == 1
    with pytest.raises(FairReportError, match="no readable audit"):
        fairreport.build_site("public", "public")


def test_rendering_a_backup_leaves_the_audit_beside_it():
    write_report(audit_of(690), format="json")
    Path("report/audit.bak").write_text(audit_of(400).to_json(), encoding="utf-8")
    assert run("render", "report/audit.bak", "--format", "md").exit_code == 0
    assert names("report") == ["audit.bak", "audit.json", "audit/.fairreport-files.json", "audit/model-card.md"]


def test_a_file_written_again_the_same_gets_a_new_time_and_its_source_does_not():
    paths = write_report(audit_of(400), format="json,md")
    for path in paths:
        os.utime(path, (10**9, 10**9))
    assert run("render", "report", "--format", "json,md").exit_code == 0
    assert [path.name for path in paths if path.stat().st_mtime > 10**9] == ["model-card.md"]


def test_a_format_that_fails_leaves_no_file_of_the_earlier_audit(whole, monkeypatch):
    def fail(*_):
        raise fairreport.errors.OutputError("No font.")

    shutil.copytree(whole, "report")
    monkeypatch.setattr(Pages, "pdf", fail)
    with pytest.raises(FairReportError, match=r"No font\.$"):
        write_report(audit_of(690), format="pdf")
    assert contents("report") == contents(whole)
    with pytest.raises(FairReportError, match=r"Removed, as out of date: .*report\.pdf"):
        write_report(audit_of(690), format="json,pdf")
    assert names("report") == ["audit.json"]


def test_permissions_are_kept_and_a_new_file_has_the_usual_ones():
    write_report(audit_of(400), format="json")
    Path("report/audit.json").chmod(0o600)
    Path("usual").touch()
    write_report(audit_of(690), format="json,md")
    modes = [stat.S_IMODE(Path(name).stat().st_mode) for name in ("report/audit.json", "report/model-card.md", "usual")]
    assert modes == [0o600, modes[2], modes[2]]


@pytest.mark.parametrize("locked", ["report", "audit.json"])
def test_what_is_read_only_is_refused(locked, monkeypatch):
    write_report(audit_of(400), format="json")
    # Nothing is read-only to root, who runs the tests in a container.
    monkeypatch.setattr(os, "access", lambda path, _: Path(path).name != locked)
    with pytest.raises(FairReportError, match="is read-only"):
        write_report(audit_of(690), format="json")
    assert fairreport.load("report") == audit_of(400)


def test_a_link_to_a_folder_is_followed_and_a_link_inside_it_is_not():
    Path("real").mkdir()
    Path("report").symlink_to("real")
    write_report(audit_of(400), format="json")
    Path("real/model-card.md").symlink_to("../README.md")
    assert "is a link" in refusal("real", lambda: write_report(audit_of(690), format="json,md"))
    assert Path("report").is_symlink() and not Path("README.md").exists()


def test_a_manifest_cannot_reach_outside_its_folder():
    Path("report").mkdir()
    Path("report/up").symlink_to("..")
    (mine := Path("mine.txt")).write_text("mine")
    places = ["../mine.txt", str(mine.resolve()), "up/mine.txt", "", "\0"]
    listed = [{"name": name, "owner": "audit", "sha256": digest_of(mine)} for name in places]
    Path("report", MANIFEST).write_text(json.dumps(listed))
    write_report(audit_of(400), format="json")
    assert mine.read_text() == "mine"


def test_no_folder_is_called_dash_and_init_writes_to_standard_output():
    assert run(*table_of(400), "--format", "json", "-o", "-").exit_code == 2
    assert 'data = "in.csv"' in run("init", "in.csv", "-o", "-").stdout
    assert run("init", "in.csv").exit_code == 0
    assert sorted(contents(".")) == ["audit.toml", "in.csv"]
