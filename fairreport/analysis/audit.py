"""From a Reading to the Audit: ask each question of the analysis in turn."""

from datetime import UTC, datetime

from fairreport.analysis.compliance import annexes
from fairreport.analysis.disagreement import explain
from fairreport.analysis.features import add_features, feature_findings
from fairreport.analysis.findings import is_lead_gap, ranked, table_findings
from fairreport.analysis.fingerprint import people_sha256
from fairreport.analysis.recommendation import recommend
from fairreport.analysis.remedies import add_options, add_sweep
from fairreport.analysis.scores import add_scores, score_findings
from fairreport.analysis.standing import attribute_verdict, audit_verdict
from fairreport.analysis.strata import add_strata, strata_findings
from fairreport.analysis.study import Study, prepare
from fairreport.analysis.tables import build_attribute
from fairreport.inputs.reading import Reading
from fairreport.results.attribute import Attribute
from fairreport.results.audit import Audit
from fairreport.results.source import Provenance
from fairreport.results.tables import Finding
from fairreport.settings import Config, Layout, Presentation, Settings
from fairreport.version import __version__


def analyse(reading: Reading, config: Config) -> Audit:
    study, presentation = prepare(reading, config.part(Settings)), config.part(Presentation)
    attributes: list[Attribute] = []
    found: list[Finding] = []
    for grouping in study.groupings:
        attribute = build_attribute(study, grouping)
        for add in (add_scores, add_strata, add_sweep):
            attribute = add(study, grouping, attribute)
        attributes.append(attribute)
        found += table_findings(study, grouping, attribute)
        found += score_findings(study, attribute) + strata_findings(study, attribute)
    attributes, subgroups = add_features(study, attributes)
    findings = ranked(study, found + feature_findings(study, attributes, subgroups))
    attributes = [_concluded(study, attribute, findings) for attribute in attributes]
    return Audit(
        kind="amounts" if study.amounts else "decisions",
        provenance=_provenance(reading, study, config),
        settings=study.settings,
        presentation=presentation,
        rows=study.rows,
        cutoff=study.cutoff,
        outcomes=study.outcomes,
        lead_criterion=study.lead,
        verdict=audit_verdict(attributes),
        attributes=tuple(attributes),
        skipped_intersections=study.skipped,
        subgroups=subgroups,
        findings=findings,
        recommendation=recommend(study, attributes, findings),
        compliance=tuple(annexes(study, attributes, presentation)),
    )


def _concluded(study: Study, attribute: Attribute, findings: tuple[Finding, ...]) -> Attribute:
    """Add the parts that depend on the ranked findings."""
    own = [finding for finding in findings if finding.attribute == attribute.name]
    grouping = study.grouping(attribute.name)
    wanted = own[0].group if own and own[0].against == attribute.reference else None
    gap = next((finding for finding in own if is_lead_gap(study, finding)), None)
    verdict = attribute_verdict(attribute, attribute.verdicts(study.lead), study.rows.used, outside=gap is not None)
    update = {"verdict": verdict, "disagreement": explain(study, grouping, attribute, wanted)}
    attribute = attribute.model_copy(update=update)
    return add_options(study, attribute, gap) if grouping.single or gap in findings[:1] else attribute


def _provenance(reading: Reading, study: Study, config: Config) -> Provenance:
    people = people_sha256(study)
    return Provenance(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        version=__version__,
        data_sha256=reading.file_sha256 or people,
        people_sha256=people,
        file=reading.file,
        encoding=reading.encoding,
        layout=config.part(Layout),
        notes=reading.notes,
        outcome_yes=reading.outcome_yes,
        outcome_no=reading.outcome_no,
        decision_yes=reading.decision_yes,
        score_bins=reading.score_bins,
    )
