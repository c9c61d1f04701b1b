"""An attribute's options: search each kind of rule, check it on held-out people, and say what it does."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fairreport.analysis.remedies.constraints import (
    Constraints,
    changed,
    gain_and_loss,
    implied_cost_ratio,
    shown_groups,
    tuned_groups,
    worth_of,
)
from fairreport.analysis.remedies.cutoff_counts import CutoffCounts, outcomes_known
from fairreport.analysis.remedies.figures import figures_of, judge_under
from fairreport.analysis.remedies.grid import MOST_POINTS, grid_of
from fairreport.analysis.remedies.rules import (
    cutoff_edges,
    own_cutoffs,
    reject_edges,
    resting_cutoffs,
    rule_of,
    rule_today,
)
from fairreport.analysis.remedies.search import NO_MARGIN, FoundRule, GroupCutoffSearch, OneParameterSearch, Shortfall
from fairreport.analysis.remedies.side_effects import RuleEffects, rule_effects
from fairreport.analysis.remedies.windows import span_of
from fairreport.analysis.study import Study
from fairreport.analysis.study.grouping import Grouping
from fairreport.results.attribute import Attribute
from fairreport.results.remedies import Expected, Figures, Obstacle, Option, OptionName, Rule, Tuning
from fairreport.results.tables import Finding
from fairreport.stats import Array

FOLDS = 5
# Past this many groups × cut-offs, the search's cut-offs are thinned evenly.
_MOST_CANDIDATES = 40_000
# The least `chance` at which each kind of rule held nine times in ten, in benchmarks/remedies.py. With a capped
# margin and more than two groups, `chance` is too hopeful at any level.
_LEAST_CHANCE = {"assured": 0.9, "capped": 0.95}

Search = OneParameterSearch | GroupCutoffSearch


class GapPair(NamedTuple):
    """The two groups of a gap, as places in a grouping. `worse_off` is one of them."""

    group: int
    against: int
    worse_off: int

    @property
    def better_off(self) -> int:
        return self.against if self.worse_off == self.group else self.group


def add_options(study: Study, attribute: Attribute, finding: Finding | None) -> Attribute:
    """finding: the attribute's first-ranked gap on the lead criterion, if it has one."""
    grouping = study.grouping(attribute.name)
    if study.cutoff is None or grouping.suppressed.all():
        return attribute
    search = RemedySearch(study, grouping, _pair(study, grouping, attribute, finding))
    options = (
        search.keep(fixes=finding is None and attribute.verdict != "outside"),
        *(search.remedies() if finding else ()),
    )
    study.memo["search", attribute.name] = search
    return attribute.model_copy(update={"tuning": search.tuning(), "options": options})


def choose(attribute: Attribute) -> tuple[int | None, bool]:
    """A place in attribute.options, and whether it is recommended (True) or merely the nearest (False)."""
    remedies = {place: option for place, option in enumerate(attribute.options) if option.name != "keep"}
    if able := [place for place, one in remedies.items() if one.permitted and one.reliable and not one.puts_outside]:
        return min(able, key=lambda place: remedies[place].expected.cost), True
    return min(remedies, key=lambda place: _distance(remedies[place]), default=None), False


def _distance(option: Option) -> tuple[float, ...]:
    """A rule that is useful and does something comes first, and of those one that may be used."""
    shortfalls = bool(option.failed_guards), option.unchanged, not option.permitted, not option.fixes
    return *shortfalls, not option.measured.in_tolerance, 1 if option.expected.gap is None else option.expected.gap


def _pair(study: Study, grouping: Grouping, attribute: Attribute, finding: Finding | None) -> GapPair | None:
    """The finding's two groups or, without one, the only two that are shown."""
    names: tuple[str | None, ...] = ()
    if finding:
        names = finding.group, finding.against, finding.worse_off
    elif len(attribute.shown_groups) == 2:
        other = next(group.name for group in attribute.shown_groups if group.name != attribute.reference)
        judgements = [attribute.comparison(other).criteria[part] for part in study.lead_parts]
        names = other, attribute.reference, max(judgements, key=lambda one: one.affected or 0).worse_off or other
    places = [grouping.names.index(name) for name in names if name in grouping.names]
    return GapPair(*places) if len(places) == 3 and not grouping.suppressed[places].any() else None


class RemedySearch:
    """The search for one attribute's remedies: its counts, and every rule that may be tried on them.

    places: where each of `cutoffs` is among the counted edges. resting: each group's pick when a rule does not move it.
    reject: the reject option's picks, thetas × groups; None if there is no pair, or a profile bars it.
    counted: each group's picks under the rules whose figures the options give.
    """

    def __init__(self, study: Study, grouping: Grouping, pair: GapPair | None) -> None:
        self.study, self.grouping, self.pair = study, grouping, pair
        resting, cutoffs = resting_cutoffs(study, grouping), grid_of(study).search
        most = max(MOST_POINTS, _MOST_CANDIDATES // len(resting))
        self.cutoffs = np.union1d(cutoffs[:: -(-len(cutoffs) // most)], resting)
        edges, reject = cutoff_edges(study, self.cutoffs), None
        # A band around one cut-off would silently drop those that another attribute's groups have today.
        by_another = study.cutoff is not None and study.cutoff.attribute not in (None, grouping.name)
        if pair and not study.settings.selection_profile and not by_another:
            reject = reject_edges(study, grouping, pair.worse_off, pair.better_off)
        self.by_cutoff = CutoffCounts.of(study, grouping, edges if reject is None else np.append(edges, reject))
        self.places, self.resting = self.by_cutoff.places(edges), self.by_cutoff.places(cutoff_edges(study, resting))
        self.reject = None if reject is None else self.by_cutoff.places(reject)

        self.counted: list[Array] = []
        self.tuned = tuned_groups(study, grouping)
        watched = self.tuned.copy()
        watched[list(pair or ())] = True
        by_cost = study.outcomes.usable and outcomes_known(study, grouping)[watched].all()
        ratio = (study.settings.cost_ratio or implied_cost_ratio(self.by_cutoff, self.resting)) if by_cost else None
        self.constraints = Constraints(study, watched, ratio, worth_of(study, grouping)[watched])

    def tuning(self) -> Tuning:
        names, settings = self.grouping.names, self.study.settings
        group, against, worse_off = (names[place] for place in self.pair) if self.pair else (None, None, None)
        return Tuning(
            group=group,
            against=against,
            worse_off=worse_off,
            tuned=tuple(names[place] for place in np.flatnonzero(self.tuned)),
            untuned=tuple(names[place] for place in np.flatnonzero(shown_groups(self.grouping) & ~self.tuned)),
            objective="changes" if self.constraints.cost_ratio is None else "cost",
            cost_ratio=self.constraints.cost_ratio,
            cost_implied=self.constraints.cost_ratio is not None and settings.cost_ratio is None,
            fixed_volume=settings.fixed_volume,
        )

    def keep(self, fixes: bool) -> Option:
        figures = self._figures(self.by_cutoff.today, self.by_cutoff.people.today, None)
        return Option(name="keep", rule=rule_today(self.study), permitted=True, fixes=fixes, unchanged=True, **figures)

    def remedies(self) -> list[Option]:
        searches = self._searches()
        choices = {name: self._best(search) for name, search in searches.items()}
        counts = {name: self.by_cutoff.under(choice.picks) for name, choice in choices.items()}
        # Decisions already made may not follow the score, and then no cut-off need spare everyone.
        if "nobody_loses" in counts and gain_and_loss(counts["nobody_loses"], self.study.settings.harm)[1].any():
            del choices["nobody_loses"]
        # With no band at all, it is only the stated cut-off, which recorded decisions may not follow.
        if "reject_option" in counts and not choices["reject_option"].row and changed(counts["reject_option"]).any():
            del choices["reject_option"]
        moved = [name for name in choices if (choices[name].picks != searches[name].unmoved().picks).any()]
        held_out = {name: np.zeros_like(self.by_cutoff.today) for name in moved}
        for rest, fold in self.by_cutoff.splits(self.study, self.grouping, FOLDS) if moved else ():
            for name in moved:
                held_out[name] += fold.under(searches[name].best(rest, choices[name].stage).picks)
        self.counted = [choice.picks for choice in choices.values()]
        edges = self.by_cutoff.edges[np.array(self.counted)]
        effects = zip(choices, rule_effects(self.study, self.grouping, edges), strict=True)
        return [self._option(name, searches[name], choices[name], held_out.get(name), after) for name, after in effects]

    def _searches(self) -> dict[OptionName, Search]:
        constraints, settings = self.constraints, self.study.settings
        fixed_volume = settings.fixed_volume
        common = np.repeat(self.places[:, None], len(self.resting), axis=1)
        today = int(np.searchsorted(self.cutoffs, resting_cutoffs(self.study, self.grouping)[-1]))
        searches: dict[OptionName, Search] = {
            "move_threshold": OneParameterSearch(constraints, common, today, pinned=fixed_volume)
        }
        if not settings.selection_profile:
            priced = fixed_volume and constraints.cost_ratio
            price = implied_cost_ratio(self.by_cutoff, self.resting) if priced else None
            by_group = GroupCutoffSearch(constraints, self.places, self.resting, price=price)
            searches |= {"group_thresholds": by_group, "nobody_loses": replace(by_group, nobody_loses=True)}
        if self.reject is not None:
            searches["reject_option"] = OneParameterSearch(constraints, self.reject, 0)
        return searches

    def _barrier(self) -> Obstacle | None:
        """What stops every rule from being a fix, whatever the search finds."""
        if self.pair is None:
            return "too_small"
        if self.study.lead != "demographic_parity" and self.constraints.cost_ratio is None:
            return "outcomes_unknown"
        return None if self.tuned[list(self.pair)].all() else "too_small"

    def _best(self, search: Search) -> FoundRule:
        """A group too small to tune gets no cut-off of its own, but one dial for many people can still be turned."""
        barrier = self._barrier()
        if barrier is None or (barrier == "too_small" and self.pair and isinstance(search, OneParameterSearch)):
            return search.best(self.by_cutoff)
        return search.unmoved()

    def _option(
        self, name: OptionName, search: Search, choice: FoundRule, held_out: Array | None, after: RuleEffects
    ) -> Option:
        """Whether the rule is a fix, how sure that is, and what it asks of whom."""
        counts, obstacle = self.by_cutoff.under(choice.picks), self._barrier()
        failed = self.constraints.failed(counts, self.by_cutoff.today)
        in_tolerance, shortfall = self.constraints.spread(counts).in_tolerance, Shortfall()
        if obstacle is None:
            if failed or not in_tolerance:
                shortfall = search.shortfall(self.by_cutoff, choice)
                obstacle = "guards" if shortfall.blocked_by else "out_of_reach"
            elif choice.stage >= NO_MARGIN:
                obstacle = "no_margin"
            elif held_out is not None and not self.constraints.spread(held_out).in_tolerance:
                obstacle = "held_out"
            elif after.left_outside:
                obstacle = "leaves_a_group"
        watched, parts = counts[self.constraints.watched] * self.constraints.worth[:, None], self.study.lead_parts
        capped = any(span_of(watched, part, self.study.tolerance, margin=True).capped.any() for part in parts)
        gain, lose = gain_and_loss(counts, self.study.settings.harm)
        helped = self.pair is not None and gain[self.pair.worse_off] > lose[self.pair.worse_off]
        assurance = "none" if choice.stage >= NO_MARGIN else "capped" if capped else "assured"
        chance = self.constraints.chance_of_holding(counts) if in_tolerance else None
        proven = assurance == "assured" or (assurance == "capped" and len(watched) == 2)
        return Option(
            name=name,
            rule=self._rule(name, choice),
            permitted=name == "move_threshold" or self.study.settings.may_decide_by_group,
            fixes=obstacle is None,
            reliable=bool(obstacle is None and proven and (chance or 0) >= _LEAST_CHANCE[assurance]),
            obstacle=obstacle,
            **shortfall._asdict(),
            assurance=assurance,
            chance=chance,
            failed_guards=failed,
            unchanged=not changed(counts).any(),
            levelling_down=bool(lose[shown_groups(self.grouping)].any() and not helped),
            **after._asdict(),
            **self._figures(counts, self.by_cutoff.people.under(choice.picks), held_out),
        )

    def _figures(self, counts: Array, people: Array, held_out: Array | None) -> dict[str, Any]:
        measured, comparison = figures_of(self.constraints, self.grouping, counts, people), None
        if self.pair:
            judged = counts if held_out is None else held_out
            comparison = judge_under(self.study, self.grouping, judged).comparison(self.pair.group, self.pair.against)
        expected = measured if held_out is None else figures_of(self.constraints, self.grouping, held_out, held_out)
        return {
            "measured": Figures(**measured),
            "expected": Expected(folds=0 if held_out is None else FOLDS, comparison=comparison, **expected),
        }

    def _rule(self, name: OptionName, choice: FoundRule) -> Rule:
        study, grouping = self.study, self.grouping
        if name == "move_threshold":
            return rule_of(study, name, threshold=float(self.cutoffs[choice.row]))
        if name == "reject_option":
            assert self.pair is not None
            favoured, disfavoured = grouping.names[self.pair.worse_off], grouping.names[self.pair.better_off]
            theta = float(grid_of(study).thetas[choice.row])
            return rule_of(study, name, grouping, theta=theta, favoured=favoured, disfavoured=disfavoured)
        moved = self.cutoffs[np.searchsorted(self.places, choice.picks)]
        cutoffs = np.where(choice.picks == self.resting, resting_cutoffs(study, grouping), moved)
        tuned = {grouping.names[group]: float(cutoffs[group]) for group in np.flatnonzero(self.tuned)}
        return rule_of(study, "group_thresholds", grouping, thresholds=own_cutoffs(study, grouping) | tuned)
