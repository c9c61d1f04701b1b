"""What groups are compared on: a rate or a mean, each with its estimate, its gaps and their uncertainty."""

from fairreport.analysis.measures.base import Measure, contrast
from fairreport.analysis.measures.mean import Mean
from fairreport.analysis.measures.rate import Rate

__all__ = ["Mean", "Measure", "Rate", "contrast"]
