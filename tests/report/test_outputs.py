"""The page, the PDF, the model card and the workbook."""

import base64
import re
import shutil
import subprocess
import sys
import zipfile
from html import unescape

import funnels
import monitoring
import openpyxl
import pandas as pd
import pypdf
import pytest
from conftest import ROOT, require
from huggingface_hub import ModelCard
from PIL import Image
from support import FLAGS, SCORED, charts_in, from_selections, html_of, run, simulated, text_of

import fairreport
from fairreport.render.charts import AUDIT_CHARTS, COMPARISON_CHARTS

FILES = ROOT / "tests/inputs/files"
ALL = "json,html,pdf,md,xlsx"
MARKUP = ["<25", "=1+1", "R&D </script><b>x", "a|b *c*", "{{ 7*7 }}"]

pytestmark = pytest.mark.usefixtures("pango")


def pages_of(folder):
    return [" ".join(page.extract_text().split()) for page in pypdf.PdfReader(folder / "report.pdf").pages]


def everything_in(folder):
    html = (folder / "index.html").read_text(encoding="utf-8")
    with zipfile.ZipFile(folder / "tables.xlsx") as book:
        sheets = [book.read(name).decode() for name in book.namelist()]
    texts = [(folder / name).read_text(encoding="utf-8") for name in ("audit.json", "model-card.md")]
    return " ".join([html, *charts_in(html), *pages_of(folder), *sheets, *texts])


def test_the_compas_pdf(compas, tmp_path):
    fairreport.write_report(compas, tmp_path)
    reader, pages = pypdf.PdfReader(tmp_path / "report.pdf"), pages_of(tmp_path)
    assert "What this audit cannot tell" in pages[0]
    assert "Contents" in pages[1]
    assert 12 <= len(pages) <= 17
    assert all(f"Page {number} of {len(pages)}" in page for number, page in enumerate(pages, 1))
    assert min(map(len, pages)) > 500
    assert reader.attachments["audit.json"] == [(tmp_path / "audit.json").read_bytes()]
    assert "3 The three criteria" in [mark.title for mark in reader.outline if not isinstance(mark, list)]
    assert not any(page.images for page in reader.pages)


def test_names_stay_text_everywhere(tmp_path):
    frame = simulated(3000, dict(zip(MARKUP, [0, -1.5, 0, 0, 0], strict=True))).rename(columns={"group": "age [yrs]"})
    frame.to_csv(tmp_path / "in.csv", index=False)
    (tmp_path / "a.toml").write_text('[model]\nname = "--- <i>x</i>: [a](b)"\n')
    result = run(
        "audit",
        tmp_path / "in.csv",
        "--group",
        "age [yrs]",
        *FLAGS[2:],
        "--config",
        tmp_path / "a.toml",
        "--format",
        ALL,
        "-o",
        tmp_path,
    )
    html, card = ((tmp_path / name).read_text(encoding="utf-8") for name in ("index.html", "model-card.md"))
    cells = [cell for sheet in openpyxl.load_workbook(tmp_path / "tables.xlsx") for row in sheet for cell in row]
    for name in MARKUP:
        assert name in result.stdout
        assert name in text_of(html)
        assert name in unescape(" ".join(charts_in(html)))
        assert name in " ".join(pages_of(tmp_path))
        assert name in [cell.value for cell in cells]
        assert name in unescape(card.partition("\n---\n")[2].replace("\\", ""))
    assert "<b>x" not in html
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    assert r"a\|b \*c\*" in card
    assert "<b>" not in ModelCard(card).text
    assert ModelCard(card).data.model_name == "--- <i>x</i>: [a](b)"


def test_no_unused_column_reaches_any_output(tmp_path):
    frame = simulated(2000, {"A": 0, "B": -1}).assign(id=[f"MARKER{n}" for n in range(2000)], note="MARKER")
    fairreport.write_report(fairreport.audit(frame, **SCORED, id="id"), tmp_path, format=ALL)
    assert "MARKER" not in everything_in(tmp_path)


def test_the_card_and_the_workbook_hold_the_audits_numbers(demo, tmp_path):
    fairreport.write_report(demo, tmp_path, format="md,xlsx")
    tpr = demo.attribute("gender").group("Women").rates.tpr.value
    card = ModelCard.load(tmp_path / "model-card.md")
    results = {result.metric_name: result for result in card.data.eval_results}
    assert results["true positive rate (gender: Women)"].metric_value == pytest.approx(tpr, abs=1e-6)
    assert not any(result.verified for result in results.values())
    for heading in (
        "## Bias, Risks, and Limitations",
        "### Recommendations",
        "### Testing Data, Factors & Metrics",
        "### Results",
    ):
        assert heading in card.text
    groups = pd.read_excel(tmp_path / "tables.xlsx", "Groups").set_index("Group")
    assert groups.loc["Women", "TPR"] == pytest.approx(tpr)


def test_every_chart_is_valid_titled_and_drawn(demo):
    adjusted = fairreport.audit(simulated(500, {"A": 0, "B": -1}).assign(age=range(500)), **SCORED, controls="age")
    own = {
        "adjusted": adjusted,
        "funnel": fairreport.audit(funnels.applicants(900, 0), groups="sex", **funnels.SETTINGS),
        "trend": fairreport.audit(
            monitoring.applicants(2000, 0), groups="sex", decision="approved", **monitoring.SETTINGS
        ),
    }
    for name in AUDIT_CHARTS.keys() - {"means"}:
        spec = fairreport.chart(own.get(name, demo), name).to_dict(validate=True)
        assert 3 <= len(" ".join(spec["title"]["text"]).split()) <= 15, name
    html = html_of(demo)
    assert len(re.findall(r'<img [^>]*alt="[^"]{15}', html)) == len(charts_in(html)) > 15
    assert html.count("<figure>") == html.count("Show the data")
    assert all(svg.count("<path") + svg.count("<line") > 1 for svg in charts_in(html))
    with pytest.raises(fairreport.FairReportError, match="nothing for the chart 'means'"):
        fairreport.chart(demo, "means")


def test_each_panel_shows_its_own_figures(demo):
    svg = next(svg for svg in charts_in(html_of(demo)) if "Demographic" in svg and "Women" in svg)
    ratio = demo.attribute("gender").comparison("Women").criteria.predictive_equality.ratio.value
    assert svg.count(f">{ratio:.2f}<") == 1


def test_the_report_does_not_grow_with_the_rows():
    small, large = (
        len(html_of(fairreport.audit(simulated(n, {"A": 0, "B": -1}), **SCORED))) for n in (20_000, 400_000)
    )
    assert large < 1.05 * small


def test_two_hundred_groups_give_charts_of_those_that_matter_and_a_table_of_all():
    names = [f"District {number} of the region" for number in range(200)]
    html = html_of(from_selections({name: (30 if name == names[77] else 150, 300) for name in names}))
    assert all(name in text_of(html) for name in names)
    drawn = charts_in(html)[2]
    assert "District 77" in drawn
    assert len(set(re.findall(r"District \d+", drawn))) == 12


def test_a_comparison_of_designs(data, tmp_path):
    settings = {
        "config": ROOT / "examples/motor/designs.toml",
        "where": "CalYear=2009",
        "designs": {"learners": ["glm"], "folds": 0},
    }
    comparison = fairreport.compare_designs(data / "motor.csv.gz", **settings)
    fairreport.write_report(comparison, tmp_path, format="json,html,pdf,xlsx")
    assert (
        "Removing gender reverses who pays more: men when the model uses it, and women when it does not."
        in pages_of(tmp_path)[0]
    )
    assert fairreport.load(tmp_path) == comparison
    assert len(charts_in((tmp_path / "index.html").read_text(encoding="utf-8"))) == 3
    assert all(fairreport.chart(comparison, name).to_dict(validate=True) for name in COMPARISON_CHARTS)


def test_house_style(tmp_path):
    Image.new("RGB", (60, 20), "teal").save(tmp_path / "logo.png")
    (tmp_path / "ours/locales/en").mkdir(parents=True)
    wording = (ROOT / "templates/locales/en/sections.po").read_text(encoding="utf-8")
    wording = wording.replace("The data holds {read},", "We counted {used}.").replace(
        "Page {page} of", '\\"{page}\\" </style> of'
    )
    (tmp_path / "ours/locales/en/sections.po").write_text(wording, encoding="utf-8")
    audit = fairreport.audit(
        FILES / "clean.csv",
        **SCORED,
        brand={"name": "The Bank", "logo": tmp_path / "logo.png", "accent": "#005f5f", "paper": "Letter"},
        marking="Confidential",
        notes="Checked <twice>.",
        sign_off=[{"name": "The audit committee", "date": "2026-12-01"}],
        sections="people,appendix",
    )
    assert "logo.png" not in audit.to_json()
    fairreport.write_report(audit, tmp_path / "out", templates=tmp_path / "ours")
    pages, first = pages_of(tmp_path / "out"), pypdf.PdfReader(tmp_path / "out/report.pdf").pages[0]
    assert all("CONFIDENTIAL" in page.replace(" ", "") and "The Bank" in page for page in pages)
    assert all(words in " ".join(pages) for words in ("We counted 45.", "Checked <twice>.", "The audit committee"))
    assert f'"2" </style> of {len(pages)}' in pages[1]
    assert "three criteria" not in " ".join(pages)
    assert (first.mediabox.width, first.mediabox.height, len(first.images)) == (612, 792, 1)


def test_a_logo_cannot_make_the_pdf_read_a_file(tmp_path):
    Image.new("RGB", (60, 20), "teal").save(tmp_path / "private.png")
    image = f'<image href="{(tmp_path / "private.png").as_uri()}" width="60" height="20"/>'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="60" height="20">{image}</svg>'
    logo = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
    audit = fairreport.audit(FILES / "clean.csv", **SCORED, brand={"logo": logo}, sections=[])
    fairreport.write_report(audit, tmp_path, format="pdf")
    assert not any(page.images for page in pypdf.PdfReader(tmp_path / "report.pdf").pages)


def test_names_in_other_scripts_reach_the_pdf(tmp_path):
    require(shutil.which("fc-list") and subprocess.check_output(["fc-list", ":lang=ja"]), "needs a Japanese font")
    fairreport.write_report(from_selections({"日本人": (20, 100), "Русский": (60, 100)}), tmp_path)
    assert "日本人" in pages_of(tmp_path)[0].replace(" ", "")
    assert "Русский" in pages_of(tmp_path)[0]


def test_a_right_to_left_name_is_set_the_same_in_charts_as_in_tables(tmp_path):
    require(shutil.which("pdftotext") and subprocess.check_output(["fc-list", ":lang=he"]), "needs Poppler, and Hebrew")
    name = "עברית"
    fairreport.write_report(from_selections({name: (20, 100), "Other": (60, 101)}), tmp_path, format="pdf")
    text = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"]).decode()
    assert name in text
    assert name[::-1] not in text


def test_a_character_that_no_font_has_is_never_an_empty_box(tmp_path):
    with pytest.raises(fairreport.FairReportError, match=r"No installed font has U\+10FFF0.*Install Noto"):
        fairreport.write_report(from_selections({"A\U0010fff0": (20, 100), "B": (60, 100)}), tmp_path)
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["audit.json", "index.html"]


def test_without_pango_the_rest_is_written_and_the_message_gives_the_install_line(tmp_path):
    (tmp_path / "weasyprint.py").write_text("raise OSError('cannot load library libpango')")
    command = [sys.executable, "-m", "fairreport", "audit", FILES / "clean.csv", *FLAGS, "-o", "out"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 3
    assert re.search("Install it with: .*pango", result.stderr)
    assert fairreport.load(tmp_path / "out").rows.used == 45
    assert "Recommendation" in (tmp_path / "out/index.html").read_text(encoding="utf-8")
