"""A simulated lender, whose model never sees gender and still treats women worse."""

from typing import Any

import numpy as np
import pandas as pd

SETTINGS: dict[str, Any] = {
    "groups": ["gender", "age"],
    "bins": {"age": [30, 50]},
    "reference": {"gender": "Men"},
    "score": "score",
    "threshold": 0.7,
    "outcome": "repaid",
    "positive_is": "benefit",
    "within": ["loan_type"],
    "features": ["income", "debt_ratio", "late_payments", "months_out_of_work"],
    "model": {
        "name": "Simulated loan model",
        "purpose": "to approve or decline applications for personal loans",
        "data_source": "simulated for this demonstration; no real person or lender is in it",
        "author": "fairreport demo",
    },
    "words": {
        "people": "applicants",
        "person": "applicant",
        "positive_decision": "approved",
        "negative_decision": "declined",
        "outcome_yes": "proved able to repay",
        "outcome_no": "proved unable to repay",
        "de": {
            "people": "Antragsteller",
            "person": "Antragsteller",
            "positive_decision": "angenommen",
            "negative_decision": "abgelehnt",
            "outcome_yes": "zurückzahlen konnten",
            "outcome_no": "nicht zurückzahlen konnten",
            "columns": {
                "gender": "Geschlecht",
                "age": "Alter",
                "loan_type": "Kreditart",
                "score": "Score",
                "repaid": "zurückgezahlt",
                "income": "Einkommen",
                "debt_ratio": "Schuldenquote",
                "late_payments": "Zahlungsverzüge",
                "months_out_of_work": "Monate ohne Arbeit",
            },
            "groups": {"Women": "Frauen", "Men": "Männer", "Car": "Auto", "Home repair": "Haus", "Other": "Sonstige"},
        },
        "fr": {
            "people": "demandeurs",
            "person": "demandeur",
            "positive_decision": "obtenu un prêt",
            "negative_decision": "reçu un refus",
            "outcome_yes": "pu rembourser",
            "outcome_no": "fait défaut",
            "columns": {
                "gender": "sexe",
                "age": "âge",
                "loan_type": "type de prêt",
                "repaid": "remboursé",
                "income": "revenu",
                "debt_ratio": "taux d’endettement",
                "late_payments": "retards de paiement",
                "months_out_of_work": "mois sans emploi",
            },
            "groups": {"Women": "Femmes", "Men": "Hommes", "Car": "Auto", "Home repair": "Travaux", "Other": "Autre"},
        },
    },
}


def simulated_lender(people: int = 12_000, seed: int = 2) -> pd.DataFrame:
    """The planted proxy, `months_out_of_work`, is higher for women and lowers the score, but has no say in repaying."""
    random = np.random.default_rng(seed)
    woman = random.random(people) < 0.48
    income = np.round(random.lognormal(10.7, 0.4, people), -2)
    debt_ratio = np.round(random.beta(3, 7, people), 2)
    late_payments = random.poisson(0.7, people)
    months_out_of_work = np.round(random.gamma(np.where(woman, 2.0, 0.6), 8.0)).astype(int)
    ability = 1.5 + 2.0 * np.log(income / 44_000) - 6.0 * (debt_ratio - 0.3) - 0.9 * (late_payments - 0.7)
    return pd.DataFrame(
        {
            "gender": np.where(woman, "Women", "Men"),
            "age": random.integers(20, 70, people),
            "loan_type": random.choice(["Car", "Home repair", "Other"], people, p=[0.45, 0.35, 0.2]),
            "income": income,
            "debt_ratio": debt_ratio,
            "late_payments": late_payments,
            "months_out_of_work": months_out_of_work,
            "score": np.round(_logistic(ability + 0.5 - 0.09 * months_out_of_work), 4),
            "repaid": (random.random(people) < _logistic(ability)).astype(int),
        }
    )


def _logistic(log_odds: Any) -> Any:
    return 1 / (1 + np.exp(-log_odds))
