"""The comparison repeated inside each value of a `--within` column."""

from fairreport.results.tables import Table
from fairreport.settings.base import Frozen


class Stratification(Frozen):
    column: str
    levels: tuple[Table, ...]
