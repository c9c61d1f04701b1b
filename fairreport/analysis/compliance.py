"""Each profile's annex, with its figures."""

from collections.abc import Iterator, Sequence

from fairreport.analysis.adverse_impact import against_highest, against_reference
from fairreport.analysis.checklists import checklist_of
from fairreport.analysis.new_york import categories, further_tables
from fairreport.analysis.study import Study
from fairreport.results.attribute import Attribute
from fairreport.results.compliance import Annex
from fairreport.settings import Presentation


def annexes(
    study: Study, attributes: Sequence[Attribute], presentation: Presentation, data_sha256: str
) -> Iterator[Annex]:
    for profile in dict.fromkeys(study.settings.profiles):
        checklist = checklist_of(study, attributes, presentation, profile, data_sha256)
        if profile == "nyc-ll144":
            yield Annex(
                profile=profile,
                draft=not all(item.present for item in checklist),
                scoring_rates=study.settings.threshold == "median" and not study.settings.decision,
                categories=tuple(categories(study, attributes)),
                tables=tuple(further_tables(study)),
                checklist=checklist,
            )
            continue
        has_tests = study.settings.kind == "decisions" and profile != "eu-ai-act"
        tested = [one for one in attributes if has_tests and one.single and one.reference is not None]
        tests = against_highest if profile == "us-employment" else against_reference
        impact = [row for one in tested for row in tests(study, one)]
        whole = tuple(row for row in impact if row.column is None and row.stage is None)
        parts = tuple(row for row in impact if row.column is not None or row.stage is not None)
        yield Annex(profile=profile, impact=whole, impact_by_part=parts, checklist=checklist)
