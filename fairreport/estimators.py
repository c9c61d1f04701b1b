"""The repair and the five designs as scikit-learn estimators, so that the design you pick can be deployed."""

from fairreport.designs.learners import GLM, Boosting, FrequencySeverity
from fairreport.designs.models import M0, MC, MCDP, MDP, MU
from fairreport.designs.repair import Repair

__all__ = ["GLM", "M0", "MC", "MCDP", "MDP", "MU", "Boosting", "FrequencySeverity", "Repair"]
