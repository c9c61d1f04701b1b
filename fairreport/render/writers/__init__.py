"""One module for each format that a report is written in."""

from collections.abc import Collection

from fairreport.render.vega import VEGA
from fairreport.render.writers.pdf import PRINTER


def get_ready(formats: Collection[str]) -> None:
    """Start the workers that these formats will need, so that they load beside the audit."""
    if {"html", "pdf", "docx"} & set(formats):
        # A PDF or a Word file has other work for the second core.
        VEGA.start(1 if {"pdf", "docx"} & set(formats) else 2)
    PRINTER.start(len({"pdf", "summary"} & set(formats)))
