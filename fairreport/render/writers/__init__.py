"""One module for each format that a report is written in."""

from collections.abc import Collection

from fairreport.render.vega import VEGA
from fairreport.render.writers.pdf import PRINTER


def get_ready(formats: Collection[str]) -> None:
    """Start the workers that these formats will need, so that they load beside the audit."""
    if {"html", "pdf", "docx"} & set(formats):
        # With a PDF, the second core is the printer's.
        VEGA.start(1 if "pdf" in formats else 2)
    PRINTER.start(len({"pdf", "summary"} & set(formats)))
