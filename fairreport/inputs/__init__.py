"""Files and frames become checked columns, a ledger of every row, and the Tally."""

from fairreport.inputs.clean_rows import CleanRows, read_rows
from fairreport.inputs.reading import Reading
from fairreport.inputs.sources import read
from fairreport.inputs.starter import starter_settings
from fairreport.inputs.whole import WholeTable, read_whole

__all__ = ["CleanRows", "Reading", "WholeTable", "read", "read_rows", "read_whole", "starter_settings"]
