"""Repeat the comparison inside each value of a `--within` column."""

from fairreport.analysis.strata.findings import strata_findings
from fairreport.analysis.strata.levels import add_strata, outside_in_a_level
from fairreport.analysis.strata.standardised import outside_within_strata

__all__ = ["add_strata", "outside_in_a_level", "outside_within_strata", "strata_findings"]
