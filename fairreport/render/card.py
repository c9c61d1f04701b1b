"""model-card.md: a Hugging Face model card that also reads well on GitHub."""

import json
from typing import Any

from fairreport.render.report import Report
from fairreport.results.tables import RATE_OF


def model_card(report: Report) -> str:
    # JSON is YAML, and keeps every name a string. Dashes are escaped so that no name can end the front matter.
    index = json.dumps([_model_index(report)], indent=2, ensure_ascii=False).replace("---", r"-\u002d-")
    index = "".join(f"\\u{ord(c):04x}" if c in "\x7f\u2028\u2029" or "\x80" <= c <= "\x9f" else c for c in index)
    return f"---\ntags:\n- fairness\nmodel-index: {index.replace(chr(10), chr(10) + '  ')}\n---\n{report.render('model-card.md')}\n"


def _model_index(report: Report) -> dict[str, Any]:
    audit, model = report.audit, report.audit.presentation.model
    amounts = audit.kind == "amounts"
    # The format has no field for a group, so the group goes in the metric's name.
    metrics = [
        {
            "type": ("mean_amount" if criterion == "demographic_parity" else "actual_to_predicted")
            if amounts
            else RATE_OF[criterion],
            "name": f"{report.text('terms', 'metric', criterion)} ({attribute.name}: {group.name})",
            "value": round(value, 6),
        }
        for attribute in report.outline.singles
        for group in attribute.shown_groups
        for criterion in report.outline.criteria
        if (value := group.measure(criterion).value) is not None
    ]
    result = {
        "task": {"type": "tabular-regression" if amounts else "tabular-classification"},
        "dataset": {"type": "custom", "name": model.data_source or audit.provenance.file or "Audit data"},
        "metrics": metrics,
    }
    return {"name": model.name or "Unnamed model", "results": [result]}
