"""How often is an audit's conclusion wrong? Audits are drawn at random from simulated worlds whose truth is known.

python benchmarks/truth.py [--runs 2000]

gap     one shown group is a quarter beyond the limit, overall or within every stratum. `keep` is an error.
no gap  every group is treated alike, in data as messy as that. `outside` is an error.
clean   no gap, nothing missing, rates from 20% to 80% and 5,000 people a group. Anything but `keep` is too cautious.
"""

import argparse
import math
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

import fairreport
from fairreport.errors import RepeatedPeopleError

World = Literal["gap", "no gap", "clean"]
WORLDS: tuple[World, ...] = ("gap", "no gap", "clean")
NAMES = np.array(["White", "Black", "Asian", "Hispanic", "Native", "Arab"])
# The default limits, a quarter further out.
RATIO, GAP, DEVIATIONS = 0.8**1.25, 0.125, 0.375


@dataclass
class Draw:
    """One simulated table, the settings to audit it with, and what is special about it."""

    frame: pd.DataFrame
    settings: dict[str, Any]
    traits: set[str] = field(default_factory=set)

    def audit(self, **more: Any) -> fairreport.Audit:
        """As a user would: told that people repeat, they name the id and keep one row each."""
        try:
            return fairreport.audit(self.frame, **self.settings | more)
        except RepeatedPeopleError as error:
            return fairreport.audit(self.frame, **self.settings | more, id=error.column, repeats="first")


def draw(world: World, seed: int) -> Draw:
    random = np.random.default_rng([WORLDS.index(world), seed])
    count = int(random.integers(2, 7))
    sizes = np.exp(random.uniform(math.log(60), math.log(20_000)) + random.normal(0, 0.7, count)).clip(25, 30_000)
    sizes = np.full(count, 5000) if world == "clean" else np.sort(sizes.astype(int))[::-1]
    group, traits = np.repeat(np.arange(count), sizes), set()

    # `shift` is each group's place between the better (-1 or 0) and the worse end (up to 1) of the true gap.
    shift = np.zeros(count)
    if world == "gap" and count > 2 and random.random() < 0.25:
        shift[random.choice(np.arange(1, count), 2, replace=False)] = 0.5, -0.5
        traits.add("gap between two groups that are not the reference")
    elif world == "gap":
        shift[random.integers(count)] = random.choice([1, -1])

    level, lift = np.zeros(len(group), int), np.zeros(len(group))
    if random.random() < 0.3:
        levels = int(random.choice([2, 5, 20, 100]))
        # In a world with a gap, the worse-off group may crowd into the easy levels, which hides it overall.
        crowding = 0.3 * shift[group] * (random.random() < 0.5)
        easy = random.random(len(group)) < 0.5 + crowding
        level, lift = 2 * random.integers(levels // 2, size=len(group)) + easy, np.where(easy, 1.0, -1.0)
        traits.add("strata")
    amounts = random.random() < 0.35
    columns, settings = (_amounts if amounts else _decisions)(random, shift[group], lift, traits)
    frame = pd.DataFrame({"group": NAMES[group].astype(object), **columns})
    settings |= {"groups": ["group"]}
    if "strata" in traits:
        frame["unit"], settings["within"] = level, "unit"
    if random.random() < 0.3:
        frame["sex"], settings["groups"] = random.choice(["Women", "Men"], len(frame)), ["group", "sex"]
        traits.add("two attributes")
    drawn = Draw(frame, settings, traits | {"amounts" if amounts else "decisions", settings["positive_is"]})
    return drawn if world == "clean" else _messed_up(random, drawn)


def _decisions(random: np.random.Generator, shift: Any, lift: Any, traits: set[str]) -> tuple[dict, dict]:
    harm, people = bool(random.random() < 0.5), len(shift)
    has_outcome, sign = random.random() < 0.6, 1 if harm else -1
    # With outcomes, the lead rate is the FPR for a harm and the TPR for a benefit, and the other is 20 points away.
    low, high = (0.2, 0.8) if not has_outcome else (0.2, 0.6) if harm else (0.4, 0.8)
    rate = random.uniform(low, high)
    lift = -sign * lift * min(0.1, rate - 0.15, 0.85 - rate)
    lead = rate + lift + sign * shift * _rate_gap(rate, sign * shift, spared=harm and not has_outcome)
    settings: dict[str, Any] = {"decision": "decided", "positive_is": "harm" if harm else "benefit"}
    if not has_outcome:
        return {"decided": (random.random(people) < lead).astype(float)}, settings
    outcome = random.random(people) < random.uniform(0.3, 0.7)
    other = random.uniform(rate + 0.2, 0.8) if harm else random.uniform(0.2, rate - 0.2)
    decided = random.random(people) < np.where(outcome != harm, lead, other)
    traits.add("outcomes")
    return {"decided": decided.astype(float), "actual": outcome.astype(float)}, settings | {"outcome": "actual"}


def _rate_gap(rate: float, moves: Any, spared: bool) -> float:
    """The narrowest gap that is a quarter beyond some limit, when groups move from `rate` by these shares of it."""
    down, up = -min(moves.min(), 0), max(moves.max(), 0)
    if not down + up:
        return 0.0
    by_ratio = [rate * (1 - RATIO) / (down + RATIO * up)] + [(1 - rate) * (1 - RATIO) / (up + RATIO * down)] * spared
    return min(GAP, *by_ratio)


def _amounts(random: np.random.Generator, shift: Any, lift: Any, traits: set[str]) -> tuple[dict, dict]:
    harm, people, shape = bool(random.random() < 0.5), len(shift), random.choice(["normal", "skewed", "centred"])
    moves = (1 if harm else -1) * shift
    if shape == "skewed":
        sigma = random.uniform(0.3, 1.0)
        amount = 100 * random.lognormal(0, sigma, people) * (1 + (-0.1 if harm else 0.1) * lift)
        # The smaller of the two limits, as a ratio.
        amount *= min(1 / RATIO, 1 + 1.25 * DEVIATIONS * math.sqrt(math.expm1(sigma**2) + 0.02)) ** moves
    else:
        spread = math.sqrt(1 + 0.09 * bool(lift.any()))
        deviations = random.normal(size=people) + (-0.3 if harm else 0.3) * lift + DEVIATIONS * spread * moves
        amount = deviations if shape == "centred" else 600 + 60 * deviations
    columns, settings = {"amount": amount}, {"amount": "amount", "positive_is": "harm" if harm else "benefit"}
    if random.random() < 0.4:
        columns["actual"], settings["outcome"] = amount + amount.std() * random.normal(0, 0.5, people), "actual"
        traits.add("outcomes")
    return columns, settings


def _messed_up(random: np.random.Generator, drawn: Draw) -> Draw:
    frame, traits, people = drawn.frame, drawn.traits, len(drawn.frame)
    if "outcomes" in traits and random.random() < 0.4:
        # How many outcomes are known differs by group, and for decisions by decision.
        cell = frame.groupby(["group", *(["decided"] if "decided" in frame else [])]).ngroup().to_numpy()
        frame.loc[random.random(people) < random.uniform(0, 0.45, cell.max() + 1)[cell], "actual"] = np.nan
        traits.add("blank outcomes")
    if random.random() < 0.25:
        frame.loc[random.random(people) < random.uniform(0, 0.2), frame.columns[1]] = np.nan
        traits.add("blank decisions or amounts")
    if random.random() < 0.25:
        frame.loc[random.random(people) < random.uniform(0, 0.4), "group"] = None
        traits.add("unrecorded groups")
    if random.random() < 0.2:
        rare = random.choice(np.flatnonzero(frame["group"] == NAMES[0]), min(people // 20, random.integers(3, 40)))
        frame.loc[rare, "group"] = [f"Rare {place % 8}" for place in range(len(rare))]
        traits.add("tiny groups")
    if random.random() < 0.15:
        frame["customer_id"] = np.arange(people)
        frame = frame.iloc[np.repeat(np.arange(people), random.integers(1, 7, people))]
        traits.add("repeated people")
    return Draw(frame, drawn.settings, traits)


def is_wrong(world: World, seed: int) -> tuple[bool, set[str]]:
    drawn = draw(world, seed)
    try:
        audit = drawn.audit()
    except fairreport.FairReportError:
        # A refusal concludes nothing. On clean data it is a failure.
        return world == "clean", drawn.traits | {"refused"}
    keep = audit.recommendation.action == "keep"
    return {"gap": keep, "no gap": audit.verdict == "outside", "clean": not keep}[world], drawn.traits


def main(runs: int) -> None:
    counts: dict[World, tuple[Counter[str], Counter[str]]] = {world: (Counter(), Counter()) for world in WORLDS}
    with ProcessPoolExecutor() as pool:
        for world, (wrong, drawn) in counts.items():
            for failed, traits in pool.map(partial(is_wrong, world), range(runs), chunksize=25):
                drawn.update({"all", *traits})
                wrong.update({"all", *traits} if failed else ())
    print("| Audits with | A gap, and `keep` | No gap, and `outside` | Clean, and not `keep` |\n|---|---|---|---|")
    for trait in sorted(set().union(*(drawn for _, drawn in counts.values()))):
        cells = (f"{w[trait] / d[trait]:.1%} of {d[trait]:,}" if d[trait] else "" for w, d in counts.values())
        print(f"| {trait} | {' | '.join(cells)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=2000, help="audits in each world")
    main(parser.parse_args().runs)
