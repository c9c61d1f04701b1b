"""From a Reading to the Audit: ask each question of the analysis in turn."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from operator import call

from fairreport.analysis.adjusted import add_adjusted, adjusted_findings, control_checks
from fairreport.analysis.compliance import annexes
from fairreport.analysis.conclusions.checks import lost_by_group, refuse_reversed, run_checks, unrecorded_findings
from fairreport.analysis.conclusions.findings import is_lead_gap, ranked, table_findings
from fairreport.analysis.conclusions.recommendation import main_gap, recommend
from fairreport.analysis.conclusions.verdict import (
    attribute_verdict,
    audit_verdict,
    stage_tables,
    with_periods,
    with_stages,
    with_waiting,
)
from fairreport.analysis.curves import add_curves, with_coarse_risks_tied
from fairreport.analysis.disagreement import explain
from fairreport.analysis.estimated import estimated_attribute, estimated_tables
from fairreport.analysis.features import add_features, feature_findings
from fairreport.analysis.fingerprint import people_sha256
from fairreport.analysis.measures.mean_table import with_medians
from fairreport.analysis.measures.table import MeasureTable
from fairreport.analysis.periods import audit_periods, period_findings, recent_first, trends_of, undated_share
from fairreport.analysis.remedies import add_options
from fairreport.analysis.scores import add_scores, score_findings
from fairreport.analysis.scores.coarse import restated
from fairreport.analysis.scores.observed import add_observed
from fairreport.analysis.stages import audit_stages
from fairreport.analysis.strata import add_strata, strata_findings
from fairreport.analysis.study import Study, prepare
from fairreport.analysis.study.disclosure.people import named_notes
from fairreport.analysis.study.disclosure.recognised import with_exempt_first
from fairreport.analysis.tables import build_attribute, table_of
from fairreport.inputs.reading import Reading
from fairreport.inputs.table import in_threads
from fairreport.inputs.tally.rows import count_clusters
from fairreport.results.attribute import Attribute, Stage, projected
from fairreport.results.audit import Audit
from fairreport.results.checks import Check
from fairreport.results.source import Note, Provenance, Sampling
from fairreport.results.tables import Finding
from fairreport.settings import Config, Layout, Presentation, Settings
from fairreport.version import __version__


def analyse(reading: Reading, config: Config, *, as_stored: bool = False) -> Audit:
    """`as_stored` takes the columns in a stored audit's order, to verify it."""
    config = config if as_stored else with_exempt_first(config, reading.tally.labels)
    study, presentation = prepare(reading, config.part(Settings)), config.part(Presentation)
    missed = {"lost": tuple(lost_by_group(study, reading)), "undated": undated_share(study)}
    study = replace(study, rows=study.rows.model_copy(update=missed))
    tables, attributes = _compared(study)
    if (tied := with_coarse_risks_tied(study, attributes)) is not study:
        study = tied
        tables, attributes = _compared(study)
    singles = len(study.settings.groups)
    checks = run_checks(study, reading, tables[:singles], attributes[:singles])
    refuse_reversed(checks, study, reading)
    if any(check.voids_audit for check in checks):
        study = replace(study, void=True)
        tables, attributes = _compared(study)
    attributes = list(map(add_strata, tables, attributes))
    attributes = in_threads(partial(add_observed, study), attributes, len(study.tally.count))
    attributes = add_adjusted(study, tables, attributes)
    checks += control_checks(attributes)
    # Where yes and no may be swapped, nothing can say who is worse off.
    backwards = checks[0].voids_audit
    attributes, subgroups = (attributes, None) if backwards else add_features(study, attributes)
    found = [
        finding
        for attribute in (() if backwards else attributes)
        for findings_of in (table_findings, score_findings, strata_findings, adjusted_findings)
        for finding in findings_of(study, attribute)
    ]
    found += [
        finding for table in (() if study.void else tables[:singles]) for finding in unrecorded_findings(table.whole)
    ]
    stages, at_stages = audit_stages(study, attributes, checks, found)
    periods = audit_periods(study, reading, attributes, checks)
    trends = trends_of(study, attributes, periods)
    found += at_stages + period_findings(study, periods, trends, found)
    findings = recent_first(study, ranked(study, found + feature_findings(study, attributes, subgroups)), trends)
    attributes = [_concluded(study, attribute, findings, checks, stages) for attribute in attributes]
    recommendation = recommend(study, attributes, findings, checks, stages, periods, trends)
    decisive = [one for one in findings if one.criterion in study.decisive]
    attributes = [one.model_copy(update={"verdict": with_periods(one, periods, decisive)}) for one in attributes]
    if projected(periods):
        # A change in those periods' decisions would pass for a gap in base rates.
        attributes = [one.model_copy(update={"disagreement": None}) for one in attributes]
    attributes = add_curves(study, with_waiting(attributes, findings), main=recommendation.attribute)
    findings, checks = restated(study, attributes, findings, checks)
    provenance = _provenance(reading, study, config)
    return Audit(
        kind=study.settings.kind,
        provenance=provenance,
        settings=study.settings,
        presentation=presentation,
        rows=study.rows,
        sampling=_sampling(study),
        cutoff=study.cutoff,
        outcomes=study.outcomes,
        lead_criterion=study.lead,
        decisive_criteria=study.decisive,
        verdict=audit_verdict(attributes),
        checks=tuple(checks),
        attributes=tuple(attributes),
        stages=tuple(stages),
        periods=tuple(periods),
        trends=tuple(trends),
        skipped_intersections=study.skipped,
        subgroups=subgroups,
        findings=findings,
        recommendation=recommendation,
        compliance=tuple(annexes(study, attributes, presentation, provenance.data_sha256)),
    )


def _compared(study: Study) -> tuple[list[MeasureTable], list[Attribute]]:
    """The single attributes in the settings' order, then the pairs."""
    tables = [table_of(study, grouping) for grouping in study.groupings]
    jobs = [partial(add_scores, study, one.grouping, build_attribute(one)) for one in tables]
    # Single attributes share their costliest work, so they take turns.
    singles = sum(one.single for one in study.groupings)
    scored = [job() for job in jobs[:singles]] + in_threads(call, jobs[singles:], len(study.tally.count))
    built = {one.grouping.name: (one, own) for one, own in zip(tables, scored, strict=True)}
    built |= {one.grouping.name: (one, estimated_attribute(one)) for one in estimated_tables(study)}
    ordered = [built[name] for name in dict.fromkeys([*study.settings.groups, *built])]
    return [table for table, _ in ordered], [attribute for _, attribute in ordered]


def _concluded(
    study: Study, attribute: Attribute, findings: Sequence[Finding], checks: Sequence[Check], stages: Sequence[Stage]
) -> Attribute:
    """Add the parts that depend on the checks and the ranked findings."""
    grouping, main = study.grouping(attribute.name), main_gap(study, findings)
    ahead = [] if main is None else [findings[main]]
    own = [finding for finding in (*ahead, *findings) if finding.attribute == attribute.name]
    wanted = own[0].group if own and own[0].against == attribute.reference else None
    gap = next((finding for finding in own if is_lead_gap(study, finding)), None)
    verdict = attribute_verdict(attribute, study.decisive, study.rows.used, checks)
    verdict = with_stages(verdict, stage_tables(attribute.name, stages, study.decisive))
    if attribute.estimated:
        return attribute.model_copy(update={"verdict": verdict})
    update = {"verdict": verdict, "disagreement": explain(study, grouping, attribute, wanted)}
    attribute = attribute.model_copy(update=update)
    if any(one.failed and (one.code, one.attribute) == ("no_dominant_value", attribute.name) for one in checks):
        attribute = with_medians(grouping, attribute)
    return add_options(study, attribute, gap) if not study.void and (grouping.single or gap in ahead) else attribute


def _sampling(study: Study) -> Sampling | None:
    tally, rows = study.tally, study.tally.sample
    if rows is None:
        return None
    return Sampling(
        weighted=rows.weight is not None,
        clusters=None if rows.cluster is None else count_clusters(rows.cluster),
        people=None if tally.heads is None else round(tally.heads.sum()),
    )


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
        notes=(
            *named_notes(reading.notes, reading.tally, study.tally),
            *(Note(code="blended", column=one) for one in study.blended),
        ),
        outcome_yes=reading.outcome_yes,
        outcome_no=reading.outcome_no,
        decision_yes=reading.decision_yes,
        score_bins=reading.score_bins,
    )
