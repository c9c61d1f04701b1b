"""When vl-convert or WeasyPrint fails, the cause is shown and the audit is kept."""

import base64
import logging
import os
import subprocess
import sys

import pytest

import fairreport
from fairreport.render.writers.pdf import print_page

pytestmark = pytest.mark.usefixtures("pango")
TABLE = "group,decision\n" + "A,1\nA,0\nB,1\nB,0\nB,0\n" * 20


@pytest.mark.parametrize(
    ("module", "said"),
    [
        ("def vegalite_to_svg(spec): ...", "unexpected keyword argument 'allowed_base_urls'"),
        ("raise ImportError('libv8 is missing')", "libv8 is missing"),
        ("raise SystemExit('out of memory')", "out of memory"),
    ],
)
def test_the_chart_engine_s_own_error_is_shown_and_the_audit_is_kept(module, said, tmp_path):
    (tmp_path / "vl_convert.py").write_text(module)
    flags = ["--group", "group", "--decision", "decision", "--positive-is", "benefit", "--format", "json,html"]
    path = os.pathsep.join([str(tmp_path), *sys.path])
    result = subprocess.run(
        [sys.executable, "-m", "fairreport", "audit", "-", *flags, "-o", tmp_path / "out"],
        input=TABLE,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, said in result.stderr, "Internal" in result.stderr) == (3, True, False), result.stderr
    assert fairreport.load(tmp_path / "out").rows.used == 100


def printed(svg):
    picture = f'<svg xmlns="http://www.w3.org/2000/svg" width="90" height="20">{svg}</svg>'
    page = (
        f'<title>a</title><img alt="a" src="data:image/svg+xml;base64,{base64.b64encode(picture.encode()).decode()}">'
    )
    return print_page(page, stamp="a", archive=False, accessibility_claim="", attachments={}).result()


@pytest.mark.parametrize(
    ("svg", "said"),
    [
        ("<text>\U0010fff0</text>", r"U\+10FFF0"),
        ("<text>", "picture"),
        ('<path d="M 1 1 L 9 9" stroke="red" stroke-miterlimit="x"/>', "picture"),
    ],
)
def test_a_faulty_picture_is_refused_whatever_the_level_of_logging(svg, said):
    logging.disable()
    try:
        with pytest.raises(fairreport.FairReportError, match=said):
            printed(svg)
    finally:
        logging.disable(logging.NOTSET)


def test_other_users_of_weasyprint_are_not_patched():
    code = (
        "import sys; from fairreport.render.writers.pdf import print_page;"
        "pdf = print_page('<title>a</title>b', stamp='a', archive=False, accessibility_claim='', attachments={});"
        "print(pdf.result()[:4], 'weasyprint' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-W", "error", "-c", code], text=True) == "b'%PDF' False\n"
