"""Simulated applicants whose groups differ in the factors that decide."""

import numpy as np
import pandas as pd

import fairreport

CONTROLS = ["income", "debt", "purpose"]
DECISIONS = {"groups": "group", "reference": {"group": "A"}, "decision": "approved", "positive_is": "benefit"}
AMOUNTS = {"groups": "group", "reference": {"group": "A"}, "amount": "price", "positive_is": "harm"}


def applicants(size=3000, seed=0, penalty=0.0, poorer=0.8, shares=(0.55, 0.3, 0.15), visits=1):
    """Group B's income is lower by `poorer`, and its log odds by `penalty` beyond that. A person has `visits` rows."""
    random = np.random.default_rng(seed)
    person = np.arange(size) // visits
    group = random.choice(list("ABC")[: len(shares)], size, p=shares)[person]
    income, debt = random.normal(size=size) - poorer * (group == "B"), random.gamma(2, 1, size)
    purpose, own = random.choice([1, 2, 31], size), random.normal(size=size)[person] * (visits > 1)
    merit = 1 + 1.2 * income - 0.3 * debt + 0.6 * (purpose == 2) - penalty * (group == "B") + own
    columns = {
        "approved": (random.logistic(size=size) < merit).astype(int),
        "price": 500 - 40 * merit + random.normal(size=size) * (30 + 10 * debt),
        "score": 1 / (1 + np.exp(random.normal(size=size) - merit)),
        "weight": random.lognormal(0, 0.6, size),
        "years": random.uniform(0.2, 1, size),
    }
    return pd.DataFrame(
        {"person": person, "group": group, "income": income, "debt": debt, "purpose": purpose} | columns
    )


def audit(data, kind=DECISIONS, **settings):
    return fairreport.audit(data, **kind | {"controls": CONTROLS} | settings)


def gap_of(result, group="B"):
    return next(gap for gap in result.attributes[0].adjusted if gap.group == group)


def error_of(estimate):
    return (estimate.high - estimate.low) / 2 / 1.959964


def parts_of(gap):
    return {driver.name: driver.amount for driver in gap.drivers}


def figures_of(gap):
    return [gap.adjusted.value, gap.adjusted.low, gap.adjusted.high, *(driver.amount for driver in gap.drivers)]
