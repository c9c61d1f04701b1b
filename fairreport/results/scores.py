"""Score distributions, calibration and ROC curves."""

from fairreport.settings.base import Frozen


class Scores(Frozen):
    pass
