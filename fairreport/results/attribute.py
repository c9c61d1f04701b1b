"""All that an audit found about one protected attribute, or one pair of them."""

from fairreport.results.features import Proxies, ShadowModel
from fairreport.results.remedies import Option, RejectRow, Sweep, ThetaCurve, Tuning
from fairreport.results.scores import Scores
from fairreport.results.strata import Stratification
from fairreport.results.tables import Disagreement, Group, Table, Verdict


class Attribute(Table):
    """`overall` pools the groups that are not suppressed. `verdict` is the lead criterion's, over all of them."""

    columns: tuple[str, ...]
    missing: int
    overall: Group | None = None
    verdict: Verdict = "not_assessable"
    disagreement: Disagreement | None = None
    scores: Scores | None = None
    strata: tuple[Stratification, ...] = ()
    shadow_model: ShadowModel | None = None
    proxies: Proxies | None = None
    sweep: Sweep | None = None
    tuning: Tuning | None = None
    options: tuple[Option, ...] = ()
    reject_option: tuple[RejectRow, ...] = ()
    theta_curve: ThetaCurve | None = None
