"""Files, frames and engines' tables become a cleaned frame, a ledger of every row, and the Tally."""

from fairreport.inputs.reading import Reading
from fairreport.inputs.sources import read
from fairreport.inputs.starter import starter_settings

__all__ = ["Reading", "read", "starter_settings"]
