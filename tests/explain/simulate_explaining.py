"""How often each test raises an alarm on simulated people: python tests/explain/simulate_explaining.py [RUNS]"""

import sys

import numpy as np
from explain_data import binormal, calibrated, featured, findings, scored, with_features

# Decisions that are given spare the search for remedies, which these figures do not depend on.
GIVEN = {"decision": "flagged", "threshold": None}


def decided(frame):
    return scored(frame.assign(flagged=(frame.score >= 0.5).astype(int)), **GIVEN)


def above_chance(*arguments, **keywords):
    def run(rng):
        abroca = decided(binormal(rng, *arguments, **keywords)).attributes[0].comparisons[0].abroca
        return {"ABROCA above chance": abroca.value is not None and abroca.value > abroca.chance}

    return run


def miscalibrated(*arguments, **keywords):
    return lambda rng: {"calibration": bool(findings(decided(calibrated(rng, *arguments, **keywords)), "calibration"))}


def feature_alarms(*arguments, **keywords):
    def run(rng):
        audit = featured(with_features(rng, *arguments, **keywords))
        return {code: bool(findings(audit, code)) for code in ("shadow_model", "proxy", "subgroup")}

    return run


CASES = {
    "one curve, 50 and 50": above_chance((50, 50)),
    "one curve, 30 and 2,000": above_chance((2000, 30)),
    "one curve, 2,000 each, base rates 20% and 60%": above_chance((2000, 2000), base_rates=(0.2, 0.6)),
    "one curve, 500 each, 11 score values": above_chance((500, 500), decimals=1),
    "one curve, 500 each, most scores tied at the floor": above_chance((500, 500), floor=0.7),
    "one curve with AUC 0.96, 300 each": above_chance((300, 300), (2.5, 2.5)),
    "AUC 0.76 and 0.64, 500 each": above_chance((500, 500), (1, 0.5)),
    "calibrated, scores 1.5 SD apart, 600": miscalibrated(600),
    "calibrated, scores 1.5 SD apart, 20,000": miscalibrated(20_000),
    "log odds 0.5 too low, 4,000": miscalibrated(4000, bias=0.5),
    "features, nothing planted, 400": feature_alarms(400),
    "features, nothing planted, 4,000": feature_alarms(4000),
    "features, all three planted, 4,000": feature_alarms(4000, proxy=0.6, effect=0.4, failing=0.3),
}


def alarm_rates(case, runs):
    results = [CASES[case](np.random.default_rng(seed)) for seed in range(runs)]
    return {name: float(np.mean([result[name] for result in results])) for name in results[0]}


if __name__ == "__main__":
    for case in CASES:
        rates = alarm_rates(case, int(sys.argv[1]) if len(sys.argv) > 1 else 400)
        print(f"{case}: " + ", ".join(f"{name} {rate:.1%}" for name, rate in rates.items()), flush=True)
