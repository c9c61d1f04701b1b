"""Refit a model five ways. Each fit ends in an ordinary Audit."""

from fairreport.designs.run import compare_designs

__all__ = ["compare_designs"]
