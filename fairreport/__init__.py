"""Audit a model's decisions for fairness, and write the report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairreport.errors import FairReportError
from fairreport.version import __version__

if TYPE_CHECKING:
    from fairreport import estimators
    from fairreport.analysis.apply import apply_rule
    from fairreport.analysis.verify import Verification
    from fairreport.api import (
        audit,
        build_site,
        chart,
        compare,
        compare_designs,
        find_alternatives,
        scorer,
        verify,
        write_report,
    )
    from fairreport.results.attribute import Attribute
    from fairreport.results.audit import Audit, Recommendation
    from fairreport.results.comparison import ModelComparison
    from fairreport.results.remedies import Rule
    from fairreport.results.stored import json_schema, load
    from fairreport.results.tables import Estimate, Finding, Group

__all__ = [
    "Attribute",
    "Audit",
    "Estimate",
    "FairReportError",
    "Finding",
    "Group",
    "ModelComparison",
    "Recommendation",
    "Rule",
    "Verification",
    "__version__",
    "apply_rule",
    "audit",
    "build_site",
    "chart",
    "compare",
    "compare_designs",
    "estimators",
    "find_alternatives",
    "json_schema",
    "load",
    "scorer",
    "verify",
    "write_report",
]

# Searched in order, lightest first. Loading on first use keeps `fairreport --help` quick.
_HOMES = ("results.tables", "results.audit", "results.stored", "api", "analysis.apply")


def __getattr__(name: str) -> Any:
    if name == "estimators":
        return import_module("fairreport.estimators")
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := import_module(f"fairreport.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module 'fairreport' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
