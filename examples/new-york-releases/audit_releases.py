"""Fit a model of returning to prison, and audit it on people whom it has not seen."""

import sys

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fairreport

COUNTY, AGE = "County.of.Indictment", "Age.at.Release"

releases = pd.read_csv(sys.argv[1]).dropna(subset=[AGE])
releases["returned"] = releases["Return.Status"] != "Not Returned"
train, test = train_test_split(releases, test_size=0.25, random_state=0)

inputs = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), [COUNTY]), (StandardScaler(), [AGE]))
model = make_pipeline(inputs, LogisticRegression(max_iter=1000)).fit(train, train["returned"])

audit = fairreport.audit(
    test,
    groups=["Gender"],
    score=model.predict_proba(test)[:, 1],
    threshold=0.5,
    outcome="returned",
    positive_is="harm",
    features=[COUNTY, AGE],
    model={"name": "Return to prison", "data_source": "New York State's releases, from the R package abroca"},
    words={
        "positive_decision": "rated likely to return",
        "negative_decision": "rated unlikely to return",
        "outcome_yes": "returned to prison",
        "outcome_no": "did not return",
        "columns": {"Gender": "gender", COUNTY: "county", AGE: "age"},
        "groups": {"FEMALE": "Women", "MALE": "Men"},
    },
)
fairreport.write_report(audit, "releases-report")
print(audit.table("Gender")[["n", "fpr", "fnr", "auc"]])
print(audit.table("Gender", kind="abroca"))
