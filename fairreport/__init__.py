"""Audit a model's decisions for fairness, and write the report."""

from importlib import import_module
from typing import Any

from fairreport.errors import FairReportError
from fairreport.version import __version__


def __getattr__(name: str) -> Any:
    if name == "audit":
        return getattr(import_module("fairreport.api"), name)
    raise AttributeError(name)
