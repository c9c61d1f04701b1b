"""The threshold sweep, and the search for rules that close a gap. docs/methods-remedies.md gives the reasons."""

from fairreport.analysis.remedies.options import add_options, choose
from fairreport.analysis.remedies.sweep import add_sweep

__all__ = ["add_options", "add_sweep", "choose"]
