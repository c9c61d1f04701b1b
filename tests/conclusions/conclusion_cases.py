"""Audit one of the tables in cases/, by the columns that it has."""

from pathlib import Path

import pandas as pd

import fairreport

CASES = Path(__file__).with_name("cases")


def flags_of(name):
    columns = pd.read_csv(CASES / f"{name}.csv", nrows=0).columns
    roles = {role: role for role in ("decision", "outcome", "amount") if role in columns}
    return {"groups": "group", "positive_is": "benefit", **roles, **({"count": "n"} if "n" in columns else {})}


def case(name, **settings):
    return fairreport.audit(CASES / f"{name}.csv", **flags_of(name) | settings)


def failed(audit):
    return [check.code for check in audit.failed_checks]


def conclusion(audit):
    return audit.verdict, audit.recommendation.action
