"""Find each audit's people again in the table that they all read, so that they can be paired by row."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairreport.analysis.estimated import estimated_tables
from fairreport.analysis.fingerprint import people_sha256
from fairreport.analysis.study import Study, prepare
from fairreport.analysis.tables import table_of
from fairreport.errors import InputError, shown
from fairreport.inputs.clean.people import clean, columns_named
from fairreport.inputs.sources import load
from fairreport.inputs.tally.reduce import reduce
from fairreport.results.audit import Audit
from fairreport.results.tables import Group
from fairreport.settings import Config, Settings, validated

_WITHOUT = "or compare the audits without --data."


def studies_of(audits: Mapping[str, Audit], data: Any) -> dict[str, Study]:
    """Each audit's Study. The one feature of its rows, "row", is their place in the table."""
    for name, audit in audits.items():
        if audit.provenance.migrated_from:
            raise InputError(f"The audit {shown(name)} read its table by earlier rules. Run it again, {_WITHOUT}")
        if audit.settings.positives:
            raise InputError(
                f"The audit {shown(name)} read counts with --positives, which do not say who got which decision. "
                f"Audit a table with each model's decision in a column, {_WITHOUT}"
            )
    if len({audit.settings.clustered_by for audit in audits.values()}) > 1:
        raise InputError(f"The audits differ in which rows belong together. Use one --cluster or --id, {_WITHOUT}")
    studies = {}
    for name, audit in audits.items():
        try:
            studies[name] = _study(audit, data)
        except InputError as error:
            raise InputError(f"The table could not be read as the audit {shown(name)} read it. {error}") from None
        if not _matches(audit, studies[name]):
            raise InputError(
                f"This is not the table that the audit {shown(name)} read: its people or their figures differ. Give "
                f"one table that has each model's output in a column of its own, as it was audited, {_WITHOUT}"
            )
    return studies


def _study(audit: Audit, data: Any) -> Study:
    config = validated(Config, dict(audit.settings) | dict(audit.presentation) | dict(audit.provenance.layout))
    scan = load(data, config, columns_named(config))
    table = clean(scan, config)
    frame, places = table.collect_rows(), np.flatnonzero(scan.row_mask(table.reader.ledger.kept))
    return prepare(reduce(replace(frame, features=pd.DataFrame({"row": places})), config), config.part(Settings))


def _matches(audit: Audit, study: Study) -> bool:
    """The hash leaves out weights and amounts' outcomes, and an engine's is of bins. So the figures are checked too."""
    if audit.rows.used != study.rows.used:
        return False
    if not audit.provenance.score_bins and audit.provenance.people_sha256 != people_sha256(study):
        return False
    for table in (*(table_of(study, one) for one in study.groupings if one.single), *estimated_tables(study)):
        grouping = table.grouping
        fresh = {row.name: row for row in table.rows[: len(grouping.names)]}
        for row in audit.attribute(grouping.name).shown_groups:
            if row.name not in fresh or not np.allclose(_figures(row), _figures(fresh[row.name]), 1e-6, 1e-12, True):
                return False
    return True


def _figures(row: Group) -> list[float]:
    figures = row.n, row.measure("demographic_parity").value, row.measure("predictive_parity").value
    return [math.nan if figure is None else figure for figure in figures]
