"""Audit each period with the whole's criterion, reference and cut-off, and follow each gap from one to the next."""

from fairreport.analysis.periods.findings import period_findings, recent_first
from fairreport.analysis.periods.tables import audit_periods, undated_share
from fairreport.analysis.periods.trends import trends_of

__all__ = ["audit_periods", "period_findings", "recent_first", "trends_of", "undated_share"]
