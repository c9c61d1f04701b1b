"""What an Audit shows in a notebook."""

from fairreport.render.narrative.summary import for_notebook
from fairreport.render.report import Report
from fairreport.render.writers.html import render
from fairreport.results.audit import Audit


def display(audit: Audit) -> str:
    report = Report(audit)
    return render(report, "notebook.html", blocks=filter(None, for_notebook(report.page_one)))
