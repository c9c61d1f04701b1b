"""model-card.md: a Hugging Face model card that also reads well on GitHub."""

import json
import re
from typing import Any

from fairreport.render.narrative import card, terms
from fairreport.render.narrative.messages import say
from fairreport.render.report import Report
from fairreport.render.writers.markdown import Markdown
from fairreport.results.tables import RATE_OF
from fairreport.version import __version__


def model_card(report: Report) -> str:
    # JSON is YAML, and keeps every name a string. What could end the front matter, or upset YAML, is escaped.
    index = json.dumps([_model_index(report)], indent=2, ensure_ascii=False)
    index = re.sub(r"[\x7f-\x9f\u2028\u2029]|-(?=--)", lambda match: f"\\u{ord(match[0]):04x}", index)
    front_matter = "---\ntags:\n- fairness\nmodel-index: " + index.replace("\n", "\n  ") + "\n---\n"
    body = Markdown(report.wording).blocks(card.blocks(report.outline, report.page_one))
    return f"{front_matter}<!-- Written by fairreport {__version__} -->\n\n{body}\n"


def _model_index(report: Report) -> dict[str, Any]:
    audit, model, text = report.audit, report.audit.presentation.model, report.wording.text
    amounts = audit.kind == "amounts"
    # The format has no field for a group, so the group goes in the metric's name.
    metrics = [
        {
            "type": ("mean_amount" if criterion == "demographic_parity" else "actual_to_predicted")
            if amounts
            else RATE_OF[criterion],
            "name": f"{text(terms.metric(audit, criterion))} ({attribute.name}: {group.name})",
            "value": round(value, 6),
        }
        for attribute in card.with_results(report.outline)
        for group in attribute.shown_groups
        for criterion in report.outline.criteria
        if (value := group.measure(criterion).value) is not None
    ]
    result = {
        "task": {"type": "tabular-regression" if audit.settings.amount else "tabular-classification"},
        "dataset": {"type": "custom", "name": model.data_source or audit.provenance.file or text(say("card.dataset"))},
        "metrics": metrics,
    }
    return {"name": model.name or text(say("model.unnamed")), "results": [result] if metrics else []}
