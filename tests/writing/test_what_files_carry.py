"""A report limited by `sections` carries no more than it shows; a stamp tells audits apart."""

import re
import shutil
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pypdf
import pytest
from conftest import ROOT
from huggingface_hub import ModelCard
from support import SCORED, carried_by, charts_in, simulated
from writing_support import audit_of, names

import fairreport
from fairreport.render.writers.stamp import stamp_of

PEOPLE = simulated(30_000, {"A": 0, "B": -0.5, "C": -0.6}).assign(team=np.resize(["Left", "Right"], 30_000))


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def limited(audit, *sections):
    return audit.model_copy(update={"presentation": audit.presentation.model_copy(update={"sections": sections})})


@pytest.mark.usefixtures("pango")
def test_no_format_and_no_site_carries_a_section_that_was_left_out():
    audit = fairreport.audit(PEOPLE, **SCORED, within="team")
    group = audit.attribute().group("B")
    step = next(one for one in audit.attribute().sweep.groups if one.name == "B").selected[10]
    left_out = [f"{group.confusion.fp}", f"{group.confusion.fp:,}", f"{group.rates.ppv.value:.6f}"[:-1], "Left"]
    left_out = [
        *(rf"(?<![\w.]){re.escape(one)}" for one in left_out),
        rf"(?<![\w.]){step}\b",
        f"{group.rates.ppv.value:.1%}",
    ]

    def leaking(*folders):
        paths = [path for folder in folders for path in Path(folder).rglob("[!.]*.*")]
        return {path.name for path in paths if re.search("|".join(left_out), carried_by(path))}

    fairreport.write_report(audit, format="json,html,docx,md,xlsx")
    fairreport.build_site("report")
    assert leaking("report") == {"audit.json", "index.html", "report.docx", "model-card.md", "tables.xlsx"}
    fairreport.write_report(limited(audit, "people"), format="json,html,pdf,docx,md,xlsx")
    fairreport.build_site("report")
    assert (leaking("report"), leaking("site")) == ({"audit.json"}, set())
    assert pypdf.PdfReader("report/report.pdf").attachments == {}
    with zipfile.ZipFile("report/report.docx") as archive:
        pictures = [name for name in archive.namelist() if "media" in name]
    assert len(pictures) == 2  # The crowds of page one
    assert openpyxl.load_workbook("report/tables.xlsx").sheetnames == ["Summary", "Rows", "Checks", "Key"]
    assert not ModelCard.load("report/model-card.md").data.eval_results
    (model,) = Path("site/models").glob("*/index.html")
    assert "audit.json" not in (page := model.read_text(encoding="utf-8")) and "report.pdf" in page
    assert charts_in(page) == []


@pytest.mark.parametrize(
    ("sections", "sheets"),
    [
        ((), []),
        (("decisions",), ["Groups"]),
        (("thresholds", "scores"), ["Calibration", "ABROCA", "Sweep"]),
        (("closer",), ["Strata"]),
    ],
)
def test_the_workbook_has_the_sheets_of_the_sections_that_are_shown(sections, sheets):
    frame = PEOPLE.assign(shift=np.resize(["Day", "Day", "Night"], len(PEOPLE)))
    audit = fairreport.audit(frame, **SCORED | {"groups": ["group", "team"]}, within="shift", sections=sections)
    fairreport.write_report(audit, format="xlsx")
    book = pd.read_excel("report/tables.xlsx", None, engine="openpyxl")
    assert list(book) == ["Summary", *sheets, "Key"]
    if "Groups" in book:
        assert "AUC" not in book["Groups"] and set(book["Groups"].Attribute) == {"group", "team"}


@pytest.mark.usefixtures("pango")
def test_a_comparison_does_not_attach_an_audit_that_leaves_sections_out():
    comparison = fairreport.compare({"old": audit_of(400), "new": limited(audit_of(690), "people")})
    (pdf,) = fairreport.write_report(comparison, format="pdf")
    assert pypdf.PdfReader(pdf).attachments == {} and "attached" not in carried_by(pdf)


def test_a_site_does_not_copy_a_released_pdf_with_the_sections_that_it_leaves_out():
    with tarfile.open(ROOT / "tests/stored/format-1/folders.tar.xz") as archive:
        Path("report").mkdir()
        for name in ("report/audit.json", "report/report.pdf"):
            with Path(name).open("wb") as file:
                shutil.copyfileobj(archive.extractfile(name), file)
    stored = Path("report/audit.json")
    stored.write_bytes(stored.read_bytes().replace(b'"sections": null', b'"sections": ["people"]'))
    fairreport.build_site("report")
    assert {Path(name).name for name in names("site")} == {"index.html"}


def test_the_stamp_follows_actual_amounts_and_not_the_order_of_rows_or_the_engine():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"group": np.resize(["A", "B"], 400), "price": rng.gamma(9, 50, 400)})
    frame["claims"] = frame.price * rng.gamma(9, 1 / 9, 400)

    def stamp(table):
        return stamp_of(fairreport.audit(table, groups="group", amount="price", outcome="claims", positive_is="harm"))

    changed = frame.assign(claims=frame.claims.mask(frame.index == 7, frame.claims + 5))
    assert stamp(frame) == stamp(pl.from_pandas(frame).lazy())
    assert stamp(frame) == stamp(frame.sample(frac=1, random_state=1)) != stamp(changed)
