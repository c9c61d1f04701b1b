"""Each profile's checklist of what is present, and what the user must still supply."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from fairreport.analysis.study import Study
from fairreport.analysis.study.disclosure.recognised import recognised
from fairreport.results.attribute import Attribute
from fairreport.results.compliance import ChecklistItem
from fairreport.results.tables import Group
from fairreport.settings import Presentation, Profile
from fairreport.settings.presentation import first_day, last_day

# Matched against all of a text's words, in lower case.
_PLACEHOLDER = re.compile(
    r"|[x ]+|t ?b ?[acd]( .*)?|to ?do|fixme|n ?a|nil|null|nan|(none|nothing|not)( yet)?|unknown|pending|later|wip|"
    r"placeholder|draft|lorem ipsum.*|(to be|to|not|not yet) \w+|(fill|insert|enter|add)( .*)? (here|in|later)|"
    r"(noch )?(offen|ausstehend|zu \w+)|(noch )?nicht \w+|(wird )?(folgt|nachgereicht|ergänzt)( noch)?|k ?a|"
    r"keine( angaben?)?|entfällt|unbekannt|entwurf|platzhalter|"
    r"[àa] (compléter|définir|préciser|confirmer|venir|faire|renseigner)|en (cours|attente)|non \w+|néant|aucune?|"
    r"sans objet|s ?o|inconnue?|brouillon"
)
# A note to oneself, anywhere; or a blank in brackets, as in a form.
_UNFINISHED = re.compile(r"\b(TB[CD]|TODO|FIXME|XXX+)\b|^(?i:to ?do):|\?\?|^(<[^>]*>|\[[^]]*]|\{.*})$")

Standing = dict[str, Any]


def checklist_of(
    study: Study, attributes: Sequence[Attribute], presentation: Presentation, profile: Profile, data_sha256: str
) -> tuple[ChecklistItem, ...]:
    items = _Evidence(study, attributes, presentation, data_sha256).items(profile)
    return tuple(
        ChecklistItem(code=code, **found if isinstance(found, dict) else {"present": found})
        for code, found in items.items()
    )


def _stated(*texts: str | None) -> bool:
    """Whether each says something, and is no placeholder."""
    return all(
        text and not _UNFINISHED.search(text.strip()) and not _PLACEHOLDER.fullmatch(_plain(text)) for text in texts
    )


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _dated(text: str | None) -> bool:
    return _stated(text) and re.search(r"(19|20)\d\d|\d[./-]\d\d?[./-]\d\d", text or "") is not None


def _today() -> str:
    """The latest date that it is anywhere, so that no auditor's own day counts as the future."""
    return (datetime.now(UTC) + timedelta(hours=14)).date().isoformat()


@dataclass(frozen=True)
class _Evidence:
    study: Study
    attributes: Sequence[Attribute]
    presentation: Presentation
    data_sha256: str

    def items(self, profile: Profile) -> dict[str, bool | Standing]:
        """Each item's code, as in templates/locales/en/legal.po, and whether it is present or how far."""
        settings, model, filing = self.study.settings, self.presentation.model, self.presentation.filing
        signers, ratios = self.presentation.sign_off, self._compared(_has_ratio)
        adjusted = self._compared(lambda one: any(gap.drivers for gap in one.adjusted))
        standardised = self._compared(self._has_standardised)
        test_data = {"test_data": _stated(filing.test_data_reason, filing.test_data_method)} if filing.test_data else {}
        reasons = [*settings.leave_out.values(), *filter(None, [settings.leave_out_small])]
        checklists: dict[Profile, dict[str, bool | Standing]] = {
            "nyc-ll144": {
                "three_tables": self._has_sex_and_race(),
                "auditor": _stated(filing.auditor) and filing.auditor_independent,
                # A month or a year does not say when the audit lapses.
                "audit_date": model.date is not None and model.date == last_day(model.date) <= _today(),
                "data_source": _stated(model.data_source),
                "data_explanation": _stated(filing.data_explanation),
                "in_use_since": _dated(filing.in_use_since) and self._starts_in_time(),
                **({} if self._data_came_first() else {"data_dates": False}),
                **test_data,
                **({"leave_out": _stated(*reasons)} if reasons else {}),
            },
            "us-employment": {
                "four_fifths": self._compared(_has_test),
                "across_jobs": self._compared(_has_pooled_test),
                "period": bool(model.data_from and model.data_to) and self._data_came_first(),
                "business_need": _stated(filing.business_need),
            },
            "us-lending": {
                "control_group": self._each(lambda one: one.name in settings.reference),
                "impact_ratio": ratios,
                "standardised": standardised,
                "marginal_effects": adjusted,
                "alternative": self._alternative(),
                "business_need": _stated(filing.business_need),
            },
            "insurance": {
                "impact_ratio": ratios,
                "denial_odds": self._compared(_has_odds_ratio),
                "marginal_effects": adjusted,
                "standardised": standardised,
                "significance": self._compared(_has_test),
                "drivers": adjusted,
                "schedule": _stated(filing.testing_schedule),
                "alternative": self._alternative(),
            },
            "eu-ai-act": {
                "examined": self._each(_is_judged),
                "mitigation": _stated(filing.mitigation),
                "representative": _stated(filing.representativeness),
                "accuracy": self._each(lambda one: self.study.outcomes.usable and _has_accuracy(one)),
                "test_data_described": _stated(filing.data_explanation)
                and (_stated(model.data_source) or {"present": False, "partly": "no_source"}),
                "metrics": self._metrics(),
                # A name and a date are no signature, and nothing here can tell whether one was added.
                "signed": bool(signers)
                and all(_stated(one.name) and _dated(one.date) for one in signers)
                and {"present": False, "partly": "unsigned"},
                "purpose": _stated(model.purpose),
                "risks": _stated(filing.foreseeable_risks),
            },
        }
        return checklists[profile]

    @property
    def _audited(self) -> str:
        return min(last_day(self.presentation.model.date or _today()), _today())

    def _starts_in_time(self) -> bool:
        """A tool may be audited before it is used, but the audit is good for only a year."""
        start, day = first_day(self.presentation.filing.in_use_since), self._audited
        return start is not None and start <= f"{int(day[:4]) + 1}{day[4:]}"

    def _data_came_first(self) -> bool:
        """Whether the data's dates, as stated and as read, are in order and none is after the audit."""
        model, period = self.presentation.model, self.study.settings.period
        dates = (model.data_from, model.data_to, *(self.study.tally.labels[period][-1:] if period else ()))
        in_order = not model.data_to or (first_day(model.data_from) or "") <= last_day(model.data_to)
        return in_order and all((first_day(one) or "") <= self._audited for one in dates)

    def _each(self, has: Callable[[Attribute], bool]) -> bool | Standing:
        """A figure is present only if every attribute has it."""
        singles = [one for one in self.attributes if one.single]
        lacking = tuple(one.name for one in singles if not has(one))
        if 0 < len(lacking) < len(singles):
            return {"present": False, "partly": "some_attributes", "lacking": lacking}
        return not lacking

    def _compared(self, has: Callable[[Attribute], bool]) -> bool | Standing:
        return self._each(lambda one: self.study.settings.judges_averages and _is_judged(one) and has(one))

    def _has_standardised(self, attribute: Attribute) -> bool:
        found = (one.standardised_difference for one in attribute.comparisons)
        has_scores = not attribute.estimated or self.study.settings.kind == "amounts"
        return has_scores and any(one and one.value is not None for one in found)

    def _has_sex_and_race(self) -> bool:
        pair = recognised(self.study.settings.exempt_groups, self.study.tally.labels, self.presentation)
        return len(pair) == 2 and any(set(one.columns) == set(pair) for one in self.attributes)

    def _alternative(self) -> bool | Standing:
        """An audit can try only other cut-offs, so a search of other models is the user's to record."""
        if _stated(self.presentation.filing.alternative_search):
            return True
        if search := self.presentation.filing.search:
            # A search narrows one attribute's gap, so it says nothing of another that is outside the limit.
            searched = next((one.columns for one in self.attributes if one.name == search.attribute), ())
            wanted = (one.name for one in self.attributes if one.single and (one.verdict == "outside" or not searched))
            if lacking := tuple(name for name in wanted if name not in searched):
                return {"present": False, "partly": "search_of_other_attribute", "lacking": lacking}
            return search.data_sha256 == self.data_sha256 or {"present": False, "partly": "search_of_other_data"}
        obstacles = {option.obstacle for one in self.attributes for option in one.options[1:]}
        return bool(obstacles - {"too_small", "outcomes_unknown"}) and {"present": False, "partly": "cutoffs_only"}

    def _metrics(self) -> bool | Standing:
        measured = self._each(_is_judged)
        is_unexplained = measured is True and not _stated(self.presentation.filing.metrics_reason)
        return {"present": False, "partly": "unexplained"} if is_unexplained else measured


def _is_judged(attribute: Attribute) -> bool:
    return attribute.verdict != "not_assessable"


def _has_ratio(attribute: Attribute) -> bool:
    return any(one.criteria.demographic_parity.ratio.value is not None for one in attribute.comparisons)


def _has_test(attribute: Attribute) -> bool:
    return any(one.criteria.demographic_parity.p_value is not None for one in attribute.comparisons)


def _has_pooled_test(attribute: Attribute) -> bool:
    gaps = (gap for strata in attribute.strata for gap in strata.gaps if gap.criterion == "demographic_parity")
    return any(gap.mantel_haenszel and gap.mantel_haenszel.p_value is not None for gap in gaps)


def _has_odds_ratio(attribute: Attribute) -> bool:
    """It needs both decisions in the reference, and in another group."""
    mixed = [one.name for one in attribute.shown_groups if one.rates and 0 < (one.rates.selection_rate.value or 0) < 1]
    return attribute.reference in mixed and len(mixed) > 1


def _has_accuracy(attribute: Attribute) -> bool:
    def figure(group: Group) -> float | None:
        return group.rates.accuracy.value if group.rates else group.amounts.rmse if group.amounts else None

    return sum(figure(group) is not None for group in attribute.shown_groups) > 1
