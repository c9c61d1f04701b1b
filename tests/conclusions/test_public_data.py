"""Every public data set, from its file to a PDF."""

import pandas as pd
import pytest
from pypdf import PdfReader
from support import run

pytestmark = pytest.mark.slow
BENEFIT, HARM = "--positive-is benefit", "--positive-is harm"
COMPAS = f"--group race --outcome two_year_recid {HARM}"
JOBS = {
    "adult.csv.gz": (f"--group sex --group race --decision target --decision-positive >50K {BENEFIT}", "outside"),
    "berkeley_counts.csv": (
        f"--group sex --decision admitted --count applicants --within department {BENEFIT}",
        "outside",
    ),
    "compas.csv": (f"{COMPAS} --group sex --score decile_score --threshold 5 --within age_cat", "outside"),
    "compas_holdout.csv": (f"{COMPAS} --score score --threshold 0.5 --where split=test", "outside"),
    "compas_two_groups.csv": (f"{COMPAS} --score score_mu --threshold 0.5 --feature priors_count", "outside"),
    "hmda_2024.csv.gz": (
        f"--group derived_sex --decision action_taken --decision-positive 3 --decision-negative 1 "
        "--decision-negative 2 "
        f"--where action_taken<=3 --profile us-lending {HARM}",
        None,
    ),
    "hmda_boston.csv": (f"--group afam --decision deny --feature pirat --feature lvrat {HARM}", "outside"),
    "loans_simulated.csv": (f"--group gender --score score --threshold 0.5 --outcome approved {BENEFIT}", None),
    "motor.csv.gz": (f"--group Gender --amount premium_m0 --outcome annual_cost --profile insurance {HARM}", "outside"),
    "ny_releases.csv.gz": (f"--group Gender --amount Age.at.Release --within Release.Year {HARM}", None),
    "ny_releases_scored.csv": (
        f"--group Gender --score score --threshold top:30% --outcome returned {HARM}",
        "outside",
    ),
    "nyc_published_counts.csv": (
        f"--group sex --group race --decision selected --count n --profile nyc-ll144 {BENEFIT}",
        None,
    ),
    "resume_callbacks.csv": (f"--group race --group gender --decision received_callback {BENEFIT}", "outside"),
    "bisg_probabilities.csv": (f"--group pr_white --bins pr_white=0.5 --amount pr_hispanic {HARM}", None),
}


@pytest.mark.parametrize("name", JOBS)
def test_from_file_to_pdf(name, data, pango, tmp_path):
    flags, verdict = JOBS[name]
    result = run("audit", data / name, *flags.split(), "--format", "json,pdf", "-o", tmp_path)
    assert result.exit_code == 0, result.stderr
    stored = pd.read_json(tmp_path / "audit.json", typ="series")
    assert verdict in (None, stored["verdict"])
    first_page = " ".join(PdfReader(tmp_path / "report.pdf").pages[0].extract_text().split())
    assert "Recommendation:" in first_page and "say whether a gap is lawful" in first_page
