"""The one verdict on a gap that has two estimates."""

from fairreport.analysis.gaps.judgement import unassessable
from fairreport.results.tables import Judgement, Verdict
from fairreport.stats.significance import ALPHA


def on_both(weighted: Judgement, regression: Judgement) -> Judgement:
    """Outside or within only if both are. The gap is real if either is, allowing for the two tests (Simes 1986)."""
    agree = weighted.verdict == regression.verdict
    agree &= weighted.verdict != "outside" or weighted.worse_off == regression.worse_off
    if weighted.difference.value is None:
        return weighted if agree else unassessable(weighted.difference.reason or "undefined")
    if regression.difference.value is None and not regression.tipped:
        regression = unassessable("alike_probabilities")
    both = {"weighted": weighted, "regression": regression}
    if weighted.p_value is None:
        return weighted.model_copy(update=both)
    least, most = sorted([weighted.p_value, 1 if regression.p_value is None else regression.p_value])
    p_value = min(2 * least, most)
    real = (weighted.real and regression.real) or ((weighted.real or regression.real) and p_value < ALPHA)
    verdict: Verdict = weighted.verdict if agree else "inconclusive"
    doubt = "too_few" if not real else "near_limit" if agree else "estimates_differ"
    needed = [one.people_needed for one in both.values() if one.verdict != "within"]
    judged = {
        "verdict": verdict,
        "p_value": p_value,
        "real": real,
        "notable": real and (weighted.notable or regression.notable),
        "doubt": doubt if verdict == "inconclusive" else None,
        "people_needed": max(filter(None, needed), default=None) if all(needed) else None,
        "tipped": weighted.tipped or regression.tipped,
    }
    return weighted.model_copy(update=judged | both)
