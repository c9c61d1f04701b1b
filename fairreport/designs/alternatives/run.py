"""From a table and an audit's settings to the record of a search."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fairreport.analysis.compare import side_by_side
from fairreport.designs.alternatives.baseline import Baseline
from fairreport.designs.alternatives.estimator import Alternative
from fairreport.designs.alternatives.finalists import Audited, audit_of
from fairreport.designs.alternatives.people import CHOOSE, FIT, check_settings, read_people, rows_of
from fairreport.designs.alternatives.screen import Screen, Subset, sample_of
from fairreport.designs.alternatives.trials import Candidate, Trials, grid_of, predictions
from fairreport.designs.alternatives.yardstick import Point
from fairreport.designs.columns import is_number
from fairreport.designs.fitting import family_of, learners_of
from fairreport.designs.learners import GLM, Family
from fairreport.designs.run import Progress
from fairreport.errors import InputError, nearest, shown
from fairreport.inputs.clean.rules import CellRules
from fairreport.results.audit import Audit
from fairreport.results.comparison import Choice, ModelComparison, Shift
from fairreport.results.comparison.search import ALL_INPUTS, CURRENT, Finalist, Role, Search, Trial
from fairreport.settings import Config, Presentation
from fairreport.settings.alternatives import Alternatives
from fairreport.settings.designs import Designs
from fairreport.stats import Array

_USUAL_LEARNERS = ("glm", "boosting")
# A miss of the volume that is too small to grow much among other people.
_FEW_TIES = 0.1
# How far the work has got, in per cent, when each step starts.
_SCREENING, _FITTING, _TESTING = 10, 35, 90


def find_alternatives(
    source: Any,
    config: Config,
    *,
    learners: Mapping[str, Any] | Sequence[str] | None = None,
    progress: Progress | None = None,
) -> ModelComparison:
    """Fit candidates on one part of the people, choose on a second, and test the choice on a third."""
    settings, config, done = config.alternatives or Alternatives(), config.model_copy(update={"designs": None}), 0

    def tell(share: float, label: str) -> None:
        nonlocal done
        done = max(done, int(share))
        if progress:
            progress(done, 100, label)

    check_settings(config, settings)
    given = {type(learners).__name__: learners} if hasattr(learners, "fit") else learners
    given = (settings.learners or None) if given is None else given
    recipe = Designs(task="amount" if config.amount else "binary", legitimate=config.features, learners=_USUAL_LEARNERS)
    _check_grid(learners_of(given, recipe), settings)
    tell(0, "Reading and auditing the data")
    data, part = read_people(source, config)
    recipe = family_of(recipe, data)
    fitting, choosing = np.flatnonzero((part == FIT) & data.known), np.flatnonzero(part == CHOOSE)
    # One thread gives the same sums on any number of cores.
    with threadpool_limits(1):
        base = Baseline(data, part, config, recipe, settings.attribute)
        trials = Trials(rows_of(data, fitting), base.yardstick(choosing), learners_of(given, recipe), settings)
        for name in trials.learners:
            tell(5, f"Fitting {name} to all the inputs")
            is_near = trials.refit(name).loss <= settings.max_loss / 2
            if given is None and is_near and settings.grid.keys() <= set(trials.tried):
                break
        screened, telling = _screened(base, trials, fitting, choosing, recipe.family or "binomial", tell)
        share = (_TESTING - _FITTING) / (settings.fits * len(screened))
        trials.tick = lambda fits: tell(min(_FITTING + share * fits, _TESTING), f"Fitted {fits} candidates")
        for name, points in screened.items():
            trials.search(name, points)
        tell(_TESTING, "Testing the finalists")
        finals = _Finals(base, trials)
        chosen = finals.chosen(telling)
    passed = any(not one.unmet for one in finals.finalists.values())
    search = Search(
        settings=settings.model_copy(update={"cores": None}),
        result="found" if chosen else "no_gap" if not base.is_real else "unsettled" if passed else "none_found",
        inputs=config.features,
        learners=trials.tried,
        parts=tuple(np.bincount(part).tolist()),
        rows=data.frame.origin.rows.model_copy(update={"lost": ()}),
        verdict=base.whole.verdict,
        period=config.period,
        gap_verdict=base.gap_verdict,
        failed_checks=tuple(dict.fromkeys(check.code for check in base.whole.failed_checks)),
        unknown_outcomes=round(1 - float(data.known.mean()), 2),
        favoured_only=bool(base.unknown and (base.received[data.known] != base.whole.settings.harm).all()),
        measure=base.measure,
        skill=base.judge.skill.value,
        gap=trials.yardstick.coarse(base.received[choosing])[1],
        telling=dict(zip(config.features, telling.round(2).clip(max=0.99).tolist(), strict=True)),
        screened=len(set().union(*screened.values())),
        trials=tuple(finals.record()),
        finalists=tuple(finals.finalists.values()),
    )
    tell(100, "Done")
    return finals.comparison(search, chosen)


def _check_grid(learners: Mapping[str, Any], settings: Alternatives) -> None:
    for name in settings.grid:
        if name not in learners:
            raise InputError(f"alternatives.grid names {shown(name)}, which is no learner. {nearest(name, learners)}")
        grid_of(name, learners[name], settings)


def _screened(
    base: Baseline, trials: Trials, fitting: Array, choosing: Array, family: Family, tell: Callable[[float, str], None]
) -> tuple[dict[str, dict[Subset, Point]], Array]:
    """By learner, what the screen expects of each subset; and how well each input tells the focus pair apart."""
    keep = frozenset(base.data.columns.columns.get_indexer(trials.settings.keep).tolist())
    fitting, yardstick = sample_of(fitting, base.pair), base.yardstick(sample_of(choosing, base.pair))
    curved = {name: not isinstance(trials.learners[name], GLM) for name in trials.tried}
    points, telling = {}, np.array(0.5)

    def tick(share: float) -> None:
        tell(_SCREENING + share * (_FITTING - _SCREENING), "Screening sets of inputs")

    for kind in set(curved.values()):
        tick(0)
        screen = Screen(rows_of(base.data, fitting), base.pair.take(fitting), yardstick, family, kind)
        points[kind], telling = screen.explore(keep, trials.promising, tick), np.fmax(telling, screen.telling)
    return {name: points[kind] for name, kind in curved.items()}, telling


@dataclass
class _Finals:
    """The few candidates that are tested on the last part."""

    base: Baseline
    trials: Trials
    finalists: dict[Candidate, Finalist] = field(default_factory=dict)
    audits: dict[str, Audit] = field(default_factory=dict)
    estimators: dict[str, Alternative] = field(default_factory=dict)
    shifts: dict[str, dict[str, tuple[Shift, ...]]] = field(default_factory=dict)

    def chosen(self, telling: Array) -> str | None:
        """At most two candidates can be recommended, and each one-sided test is at 2.5%."""
        trials, allowed, chosen = self.trials, self.trials.settings.max_loss, None
        refits = (Candidate(name, trials.everything) for name in trials.tried)
        self._test(min(refits, key=lambda one: trials.points[one].loss), "refit")
        if not self.base.is_real:
            return None
        if best := trials.best(allowed, telling):
            tested = self._test(best, "best")
            margin = max((tested.loss.high or 0) - (tested.loss.value or 0), 0)
            most = trials.points[best].loss - margin if "loss" in tested.unmet else allowed
            safer = trials.best(most, telling, _FEW_TIES if "volume" in tested.unmet else 1)
            if safer and safer != best:
                best, tested = safer, self._test(safer, "safer")
            chosen = None if tested.unmet else best
        is_inside = chosen is not None and trials.points[chosen].gap <= 1
        if not is_inside and (costlier := trials.costlier()) and costlier not in self.finalists:
            self._test(costlier, "costlier")
        return self.finalists[chosen].model if chosen else None

    def record(self) -> Iterator[Trial]:
        trials, frontier = self.trials, self.trials.frontier()
        for one, point in trials.points.items():
            ratio, gap = trials.coarse.get(one, (None, None))
            yield Trial(
                learner=one.learner,
                parameters=dict(one.parameters),
                inputs=tuple(trials.names(one.inputs)),
                ratio=ratio,
                gap=gap,
                loss=round(point.loss, 3) + 0.0 if np.isfinite(point.loss) else None,
                barred=point.barred,
                harms=point.harms,
                frontier=one in frontier,
                model=self.finalists[one].model if one in self.finalists else None,
            )

    def comparison(self, search: Search, chosen: str | None) -> ModelComparison:
        """The search's own focus and tests take the place of those that audits alone would give."""
        focus, audits = self.base.focus, {CURRENT: self.base.audit} | self.audits
        found = side_by_side(audits, CURRENT, attribute=focus.attribute)
        pairs = [
            focus.model_copy(update={"criterion": name}) for name in dict.fromkeys((focus.criterion, *found.criteria))
        ]
        own = {
            one.model: {"learner": one.learner, "inputs": one.inputs, "frontier": one.frontier} for one in search.trials
        }
        models = tuple(
            model.model_copy(
                update={"gaps": {pair.criterion: self.base.standard.gap(model.audit, pair) for pair in pairs}}
                | {"changes": (), "frontier": False, "barred": None, "shifts": self.shifts.get(model.name, {})}
                | own.get(model.name, {})
            )
            for model in found.models
        )
        found = found.model_copy(
            update={
                "provenance": found.provenance.model_copy(
                    update={"data_sha256": self.base.whole.provenance.data_sha256}
                ),
                "focus": focus,
                "criteria": tuple(pair.criterion for pair in pairs),
                "presentation": self.base.config.part(Presentation),
                "paired": True,
                "recommendation": Choice(ground="searched", model=chosen, candidates=(chosen,) if chosen else ()),
                "search": search,
                "models": models,
            }
        )
        found._estimators.update(self.estimators)
        return found

    def _test(self, candidate: Candidate, role: Role) -> Finalist:
        if candidate in self.finalists:
            self.finalists[candidate] = self.finalists[candidate].model_copy(update={"role": role})
            return self.finalists[candidate]
        base, trials, config = self.base, self.trials, self.base.config
        name = ALL_INPUTS if role == "refit" else f"Candidate {len(self.finalists)}"
        model, columns = trials.fitted(candidate), base.last.columns[trials.names(candidate.inputs)]
        predicted = predictions(model, columns)
        held = base.judge.part.hold(predicted[base.shown])
        audit = self.audits[name] = audit_of(base.last, held.given(predicted), config, name)
        others = held.given(predictions(model, base.unseen.columns[columns.columns]))
        tested = (
            Audited(audit, held.received),
            Audited(audit_of(base.unseen, others, config), others[base.shown_unseen]),
        )
        inputs = {key: None if is_number(column) else list(column.cat.categories) for key, column in columns.items()}
        rules = CellRules(config.recode, config.missing, config.decimal)
        self.estimators[name] = Alternative(model, inputs, rules, held.cutoff, held.scale, held.shift)
        self.estimators[name].estimator_ = model
        found = base.judge.finalist(name, role, tested, predicted[base.shown], trials.settings.max_loss)
        self.finalists[candidate], self.shifts[name] = found, base.judge.shifts(held.received)
        return found
