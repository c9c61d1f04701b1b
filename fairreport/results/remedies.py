"""The threshold sweep, and the rules that could replace the current one."""

from fairreport.settings.base import Frozen


class Sweep(Frozen):
    pass


class Rule(Frozen):
    pass


class Expected(Frozen):
    pass


class Option(Frozen):
    pass


class RejectRow(Frozen):
    pass
