"""What the model's inputs show: the shadow model, proxies, and subgroups that the model fails."""

from fairreport.analysis.study import Study
from fairreport.results.attribute import Attribute
from fairreport.results.features import Proxies, ShadowModel, SubgroupSearch
from fairreport.results.tables import Finding


def add_features(study: Study, attributes: list[Attribute]) -> tuple[list[Attribute], SubgroupSearch | None]:
    if study.tally.rows is None or not study.settings.features or not study.settings.recorded:
        return attributes, None
    if study.tally.sample:
        left_out = [_left_out(study, one) if one.name in study.settings.recorded else one for one in attributes]
        return left_out, SubgroupSearch(reason="not_a_plain_sample")
    # These load scikit-learn, which is slow, and whose threads can be limited only once it is loaded.
    from threadpoolctl import threadpool_limits

    from fairreport.analysis.features.proxies import find_proxies
    from fairreport.analysis.features.rows import DistinctRows
    from fairreport.analysis.features.shadow import shadow_models
    from fairreport.analysis.features.subgroups import search_subgroups

    people, explained = DistinctRows.of(study.tally.rows, study.settings), []
    # One thread gives the same sums on every machine, and for fits this small it is also quickest.
    with threadpool_limits(1):
        for attribute in attributes:
            grouping = study.grouping(attribute.name)
            if attribute.name in study.settings.recorded:
                update = shadow_models(study, grouping, people) | {"proxies": find_proxies(study, grouping, people)}
                attribute = attribute.model_copy(update=update)
            explained.append(attribute)
        if study.tally.rows.score is not None and study.outcomes.usable:
            people = DistinctRows.of(study.tally.rows, study.settings, by_score=True)
        return explained, search_subgroups(study, people)


def _left_out(study: Study, attribute: Attribute) -> Attribute:
    """These fits and searches take each row for an independent person of equal weight."""
    settings = study.settings
    model = ShadowModel(
        kind="linear" if settings.amount else "logistic",
        target="amount" if settings.amount else "decision",
        column=str(settings.amount or settings.decided_by),
        reason="not_a_plain_sample",
    )
    return attribute.model_copy(update={"shadow_model": model, "proxies": Proxies(reason="not_a_plain_sample")})


def feature_findings(study: Study, attributes: list[Attribute], subgroups: SubgroupSearch | None) -> list[Finding]:
    shadows = [_shadow_finding(study, one, model) for one in attributes for model in one.shadow_models[::-1]]
    found = list(filter(None, [*shadows, *map(_proxy_finding, attributes)]))
    if subgroups is None:
        return found
    for place, subgroup in enumerate(subgroups.found):
        figures = {
            "subgroup": place,
            "measure": subgroups.measure,
            "value": subgroup.value.value,
            "against_value": subgroup.against_value.value,
            "people": subgroup.people,
            "p_value": subgroup.p_value,
            "affected": subgroup.affected,
        }
        found.append(Finding(code="subgroup", attribute=subgroup.attribute, figures=figures))
    return found


def _shadow_finding(study: Study, attribute: Attribute, model: ShadowModel) -> Finding | None:
    if not (terms := [term for term in model.terms if term.matters]):
        return None
    term = min(terms, key=lambda term: (term.p_value, -term.n))
    return Finding(
        code="shadow_model",
        attribute=attribute.name,
        group=term.group,
        against=model.reference,
        worse_off=term.group if term.higher == study.settings.harm else model.reference,
        figures={
            "target": model.target,
            "column": model.column,
            "higher": term.higher,
            "unused": next((one.name for one in model.dropped if one.reason == "like_an_id"), None),
            "odds_ratio": term.odds_ratio.value if term.odds_ratio else None,
            "difference": term.difference.value if term.difference else None,
            "p_value": term.corrected_p_value,
            "affected": attribute.group(term.group).n,
        },
    )


def _proxy_finding(attribute: Attribute) -> Finding | None:
    if attribute.proxies is None or not attribute.proxies.detected:
        return None
    first = attribute.proxies.groups[0]
    return Finding(
        code="proxy",
        attribute=attribute.name,
        group=first.group,
        against=attribute.proxies.reference,
        figures={
            "auc": first.auc,
            "feature": first.features[0].name,
            "strength": first.features[0].strength,
            "alone": first.features[0].detected,
            "p_value": first.p_value,
            "affected": attribute.group(first.group).n,
        },
    )
