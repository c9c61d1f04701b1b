"""Small tables to audit, and a reader for what a report says."""

import base64
import re
import zipfile
from html import unescape
from unittest import mock
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pypdf
from click.testing import CliRunner

import fairreport
from fairreport.cli import main
from fairreport.render.narrative.hiring.new_york import summary
from fairreport.render.report import report_of
from fairreport.render.writers.pages import Pages

SCORED = {"groups": "group", "score": "score", "threshold": 0.5, "outcome": "repaid", "positive_is": "benefit"}
HIRED = {"groups": ["sex", "race"], "decision": "hired", "positive_is": "benefit"}
# New York City's tables are only of sex and race, so the tests' own columns are named as those.
AS_RACE_AND_SEX = {"words": {"columns": {"group": "Race", "other": "Sex"}}}
STAGES = ["Applied", "Screened", "Met", "Offer"]
FUNNEL = HIRED | {"decision": "stage", "stages": STAGES}
FLAGS = [
    "--group",
    "group",
    "--score",
    "score",
    "--threshold",
    "0.5",
    "--outcome",
    "repaid",
    "--positive-is",
    "benefit",
]


def counts_frame(groups):
    """`groups` maps a name, or a tuple of names, to tp, fp, fn, tn."""
    rows = [
        (*(name if isinstance(name, tuple) else (name,)), decision, outcome, people)
        for name, cells in groups.items()
        for (decision, outcome), people in zip([(1, 1), (1, 0), (0, 1), (0, 0)], cells, strict=True)
    ]
    return pd.DataFrame(rows, columns=[*["group", "other"][: len(rows[0]) - 3], "decision", "outcome", "n"])


def from_counts(groups, /, **settings):
    frame = counts_frame(groups)
    defaults = {"groups": list(frame.columns[:-3]), "positive_is": "benefit", "outcome": "outcome"}
    return fairreport.audit(frame, decision="decision", count="n", **defaults | settings)


def from_selections(groups, /, **settings):
    """`groups` maps a name to the number selected and the number assessed."""
    cells = {name: (selected, 0, people - selected, 0) for name, (selected, people) in groups.items()}
    return from_counts(cells, outcome=None, **settings)


def simulated(people, shifts, seed=0, shares=None):
    """Scores that are calibrated but for each group's shift in log odds."""
    random = np.random.default_rng(seed)
    group, ability = random.choice(list(shifts), people, p=shares), random.normal(0, 1.8, people)
    score = 1 / (1 + np.exp(-ability - pd.Series(group).map(shifts).to_numpy()))
    repaid = random.random(people) < 1 / (1 + np.exp(-ability))
    return pd.DataFrame({"group": group, "score": score.round(4), "repaid": repaid.astype(int)})


def applicants(size=1200, seed=0, jobs=("Cook", "Driver", "Porter")):
    """Race D is under 2% of all, but common among drivers. Some jobs and categories are blank, and one job is rare."""
    random = np.random.default_rng(seed)
    job = random.choice([*jobs, None], size, p=[0.7, *[0.28 / (len(jobs) - 1)] * (len(jobs) - 1), 0.02])
    race = random.choice(["A", "B", "C", None], size, p=[0.6, 0.32, 0.01, 0.07])
    race[np.flatnonzero(job == jobs[1])[:8]], job[-1] = "D", "Chief taster"
    reached = np.minimum(random.geometric(np.where(race == "B", 0.5, 0.3)) - 1, 3)
    sex = random.choice(["F", "M", None], size, p=[0.47, 0.47, 0.06])
    stage, hired = np.array(STAGES)[reached], (reached == 3) * 1
    return pd.DataFrame({"job": job, "sex": sex, "race": race, "stage": stage, "hired": hired})


def run(*arguments, **options):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], **options)


def html_of(result):
    return Pages(report_of(result)).html()


def summary_of(audit, templates=None):
    return Pages(report_of(audit, templates)).html(summary(audit, screen=True))


def text_of(html):
    """What a reader sees, on one line."""
    html = re.sub(r"<(script|style)\b.*?</\1>", " ", html, flags=re.S)
    html = re.sub(r"</?(b|span|a|code|strong)\b[^>]*>", "", html)
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", html)).split())


def without_pictures(result):
    """The whole page, with every chart made but not sent to Vega, which takes longest and adds no text."""
    with mock.patch.object(Pages, "_ticket", lambda *_: ""):
        return html_of(result)


def text_in(result):
    return text_of(without_pictures(result))


def page_one(result, drawn=False):
    html = html_of(result) if drawn else without_pictures(result)
    return text_of(re.search(r'<section class="page-one.*?</section>', html, re.S)[0])


def charts_in(html):
    return [base64.b64decode(svg).decode() for svg in re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', html)]


def carried_by(path):
    """All the text that a reader could get out of a file."""
    if path.suffix == ".pdf":
        reader = pypdf.PdfReader(path)
        attached = (content.decode() for contents in reader.attachments.values() for content in contents)
        metadata = reader.root_object["/Metadata"].get_data().decode()
        return " ".join([*(page.extract_text() for page in reader.pages), *attached, metadata, str(reader.metadata)])
    if path.suffix == ".docx":
        with zipfile.ZipFile(path) as archive:
            parts = [ElementTree.fromstring(archive.read(name)) for name in archive.namelist() if name.endswith(".xml")]
        elements = [one for part in parts for one in part.iter()]
        return " ".join(filter(None, (text for one in elements for text in (one.text, one.get("descr")))))
    if path.suffix == ".xlsx":
        cells = (cell for sheet in openpyxl.load_workbook(path) for row in sheet.values for cell in row)
        return " ".join(map(str, cells))
    text = path.read_text(encoding="utf-8")
    return " ".join([re.sub(r"base64,[^\"]+|<style>.*?</style>", "", text, flags=re.S), *charts_in(text)])
