"""One table of groups and comparisons, for decisions or amounts."""

from fairreport.analysis.amounts import compare_amounts, describe_amounts
from fairreport.analysis.criteria import compare_rates
from fairreport.analysis.grouping import Grouping
from fairreport.analysis.rates import describe_groups, describe_overall
from fairreport.analysis.study import Study
from fairreport.inputs.tally import UNKNOWN
from fairreport.results.attribute import Attribute
from fairreport.results.tables import Table


def build_table(study: Study, grouping: Grouping, name: str, tables: int) -> Table:
    """`tables` is how many such tables share the 5% chance of a false alarm."""
    reference = None if grouping.reference is None else grouping.names[grouping.reference]
    if study.amounts:
        groups, benchmark = describe_amounts(study, grouping)[:-1], None
    else:
        groups, benchmark = describe_groups(study, grouping)
    comparisons = (compare_amounts if study.amounts else compare_rates)(study, grouping, tables)
    return Table(name=name, reference=reference, benchmark=benchmark, groups=groups, comparisons=comparisons)


def build_attribute(study: Study, grouping: Grouping) -> Attribute:
    table = build_table(study, grouping, grouping.name, len(study.groupings))
    overall = describe_amounts(study, grouping)[-1] if study.amounts else describe_overall(study, grouping)
    return Attribute(
        **dict(table),
        columns=grouping.columns,
        missing=int(study.tally.count[grouping.group_of == UNKNOWN].sum()),
        overall=None if grouping.suppressed.all() else overall,
    )
