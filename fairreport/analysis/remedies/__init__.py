"""The threshold sweep, and the search for rules that close a gap. docs/methods-remedies.md gives the reasons."""

from fairreport.analysis.remedies.options import add_options, choose

__all__ = ["add_options", "choose"]
