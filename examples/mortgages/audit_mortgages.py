"""Fit a model to past mortgage decisions, and audit its choices against the lenders' own."""

import sys

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fairreport

FEATURES = ["pirat", "hirat", "lvrat", "chist", "mhist", "phist", "selfemp", "insurance", "unemp"]

applications = pd.read_csv(sys.argv[1])
applications["approved"] = applications["deny"] == "no"
inputs = pd.get_dummies(applications[FEATURES], drop_first=True)
model = make_pipeline(StandardScaler(), LogisticRegression())
chance = cross_val_predict(model, inputs, applications["approved"], method="predict_proba")[:, 1]

audit = fairreport.audit(
    applications,
    config="examples/mortgages/audit.toml",
    score=chance,
    threshold=0.8,
    outcome="approved",
    features=FEATURES,
)
fairreport.write_report(audit, "mortgage-report")

groups = audit.table("afam × single").dropna(subset=["fpr", "fnr"])
print("Most over-approved:", groups["fpr"].idxmax(), f"({groups['fpr'].max():.0%} of those the lenders declined)")
print("Most under-approved:", groups["fnr"].idxmax(), f"({groups['fnr'].max():.0%} of those the lenders approved)")
print(audit.table("afam", kind="shadow_model")[["group", "odds_ratio", "odds_ratio_low", "odds_ratio_high"]])
