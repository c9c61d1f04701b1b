"""What other cut-offs would do, with sliders to try them on a screen."""

from collections.abc import Sequence

from fairreport.render.narrative import document as d
from fairreport.render.narrative import messages as m
from fairreport.render.narrative import terms
from fairreport.render.narrative.messages import say
from fairreport.render.narrative.outline import Outline
from fairreport.render.narrative.sections import estimated, parts
from fairreport.results.remedies import SweepGroup


def blocks(outline: Outline, screen: bool) -> d.Blocks:
    settings, attribute = outline.audit.settings, outline.drawn
    sweep, groups = attribute.sweep, outline.swept_groups(attribute)
    if not settings.score:
        yield d.needs(say("scores.needed"))
    elif outline.void:
        yield d.needs(say("thresholds.void"))
    elif attribute.estimated:
        yield estimated.left_out(outline.audit, "thresholds")
    elif not sweep or not groups or len(sweep.cutoffs) < 2:
        yield d.needs(say("thresholds.needed", n=m.Persons(settings.min_drawn)))
    else:
        choice = say("thresholds.choice", column=m.Column(attribute.name))
        told: list[d.Block | None] = [
            d.paragraph(choice, say("thresholds.useful"), say("thresholds.modest")),
            d.box("swept", [d.figure("sweep", attribute)]),
        ]
        if (
            screen
            and sweep.reference in {one.name for one in groups}
            and min(len(groups), len(outline.common_steps(groups))) > 1
        ):
            told.append(_explorer(outline, groups, steps=len(sweep.cutoffs)))
        # In the body, a chart of another attribute would seem to answer page one.
        is_aside = outline.pair is not None and outline.pair.attribute.name != attribute.name
        yield from [parts.detail(*told)] if is_aside else told
        yield parts.detail(d.figure("heat_map", attribute), d.figure("frontier", attribute))
        yield estimated.left_out(outline.audit, "thresholds")


def _explorer(outline: Outline, groups: Sequence[SweepGroup], steps: int) -> d.Explorer:
    audit, attribute = outline.audit, outline.drawn
    outcomes = all(group.tp for group in groups)
    groups = outline.swept_groups(attribute, len(attribute.rows))
    counts = ("tp", "fp", "fn", "tn") if outcomes else ("selected",)
    criteria = outline.criteria if outcomes else ("demographic_parity",)
    labels = tuple(m.Label(attribute.name, group.name) for group in groups)
    return d.Explorer(
        attribute=attribute,
        last_step=steps - 1,
        group_sliders=() if audit.settings.selection_profile else labels,
        mode="by-group" if audit.cutoff and audit.cutoff.by_group else "common",
        row_names=tuple(parts.group_name(attribute, group.name) for group in groups),
        counts={count: say(f"explorer.count.{count}") for count in counts},
        criteria={criterion: terms.heading(audit, criterion) for criterion in criteria},
    )
