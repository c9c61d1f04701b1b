"""How often each test raises an alarm on simulated people: python tests/explain/simulate_explaining.py [RUNS [WORD]]"""

import sys

import numpy as np
from explain_data import binormal, by_the_score, calibrated, featured, findings, partly_known, scored, with_features

# Decisions that are given spare the search for remedies, which these figures do not depend on.
GIVEN = {"decision": "flagged", "threshold": None}


def decided(frame):
    return scored(frame.assign(flagged=(frame.score >= 0.5).astype(int)), **GIVEN)


def above_chance(*arguments, known=1, **keywords):
    def run(rng):
        frame = binormal(rng, *arguments, **keywords)
        abroca = decided(partly_known(rng, frame, known)).attributes[0].comparisons[0].abroca
        return {"ABROCA above chance": abroca.value is not None and abroca.value > abroca.chance}

    return run


def miscalibrated(*arguments, **keywords):
    return lambda rng: {"calibration": bool(findings(decided(calibrated(rng, *arguments, **keywords)), "calibration"))}


def feature_alarms(*arguments, **keywords):
    def run(rng):
        audit = featured(with_features(rng, *arguments, **keywords))
        return {code: bool(findings(audit, code)) for code in ("shadow_model", "proxy", "subgroup")}

    return run


def subgroup_alarms(size, harm=False, **keywords):
    def run(rng):
        frame, kind = by_the_score(rng, size, harm, **keywords), "harm" if harm else "benefit"
        audits = {"scores": {"score": "score"}, "decisions only": {}}
        return {name: bool(featured(frame, positive_is=kind, **own).subgroups.found) for name, own in audits.items()}

    return run


CASES = {
    "one curve, 50 and 50": above_chance((50, 50)),
    "one curve, 30 and 2,000": above_chance((2000, 30)),
    "one curve, 2,000 each, base rates 20% and 60%": above_chance((2000, 2000), base_rates=(0.2, 0.6)),
    "one curve, 500 each, 11 score values": above_chance((500, 500), decimals=1),
    "one curve, 500 each, most scores tied at the floor": above_chance((500, 500), floor=0.7),
    "one curve with AUC 0.96, 300 each": above_chance((300, 300), (2.5, 2.5)),
    "one curve, 1,000 each, partly known": above_chance((1000, 1000), known=0.55),
    "AUC 0.76 and 0.64, 500 each": above_chance((500, 500), (1, 0.5)),
    "calibrated, scores 1.5 SD apart, 600": miscalibrated(600),
    "calibrated, scores 1.5 SD apart, 20,000": miscalibrated(20_000),
    "log odds 0.5 too low, 4,000": miscalibrated(4000, bias=0.5),
    "features, nothing planted, 400": feature_alarms(400),
    "features, nothing planted, 4,000": feature_alarms(4000),
    "features, all three planted, 4,000": feature_alarms(4000, proxy=0.6, effect=0.4, failing=0.3),
    "subgroups, calibrated, benefit, 2,000": subgroup_alarms(2000),
    "subgroups, calibrated, harm, 2,000": subgroup_alarms(2000, harm=True),
    "subgroups, calibrated, benefit, 50,000": subgroup_alarms(50_000),
    "subgroups, calibrated, harm, 50,000": subgroup_alarms(50_000, harm=True),
    "subgroups, calibrated, curved, cut-off 0.7, 2,000": subgroup_alarms(2000, curved=True, cutoff=0.7),
    "subgroups, calibrated, unseen inputs, cut-off 0.2, 2,000": subgroup_alarms(2000, unseen=2, cutoff=0.2),
    "subgroups, log odds 1.5 too low, 8,000": subgroup_alarms(8000, bias=1.5),
    "subgroups, half refused whatever the score, 8,000": subgroup_alarms(8000, overruled=0.5),
}


def alarm_rates(case, runs):
    results = [CASES[case](np.random.default_rng(seed)) for seed in range(runs)]
    return {name: float(np.mean([result[name] for result in results])) for name in results[0]}


if __name__ == "__main__":
    for case in (case for case in CASES if "".join(sys.argv[2:3]) in case):
        rates = alarm_rates(case, int(sys.argv[1]) if len(sys.argv) > 1 else 400)
        print(f"{case}: " + ", ".join(f"{name} {rate:.1%}" for name, rate in rates.items()), flush=True)
