"""What an Audit shows in a notebook."""

from fairreport.render.report import Report
from fairreport.results.audit import Audit


def display(audit: Audit) -> str:
    return Report(audit).render("notebook.html")
