"""Small audits to publish, and readers for the site's pages."""

import re
import secrets
from functools import cache
from pathlib import Path

from support import from_selections, text_of

import fairreport
from fairreport.render.writers.stamp import stamp_of
from fairreport.settings.presentation import ModelDetails

WITHIN, INCONCLUSIVE, OUTSIDE = 6900, 6050, 4000
QUARTERS = ["2026-03-31", "2026-06-30", "2026-09-30", "2026-12-31"]


@cache
def selecting(selected, **settings):
    """Of 10,000 in group B, against 7,000 of 10,001 in group A."""
    return from_selections({"A": (7000, 10001), "B": (selected, 10000)}, **settings)


def store(folder, audit, name=None, date=None, created="2099-01-01T00:00:00Z", page=True, **details):
    """With `page`, a stand-in for its report is stored too, which spares the time of drawing one."""
    audit = selecting(audit) if isinstance(audit, int) else audit
    presentation = audit.presentation.model_copy(update={"model": ModelDetails(name=name, data_to=date, **details)})
    provenance = audit.provenance.model_copy(update={"created": created})
    audit = audit.model_copy(update={"presentation": presentation, "provenance": provenance})
    folder = Path("audits", folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "audit.json").write_text(audit.to_json(), encoding="utf-8")
    text = secrets.token_hex(8)
    if page:
        (folder / "index.html").write_text(f"<!-- {stamp_of(audit)} --><body>\n{text}</body>", encoding="utf-8")
    return text


def page(address=""):
    return Path("site", address, "index.html").read_text(encoding="utf-8")


def rows():
    """Builds the site. By model, in the index's order, its row's flags, text and markup."""
    fairreport.build_site("audits")
    found = re.findall(r'<tr class="(is-[^"]+)"[^>]*>(<th.*?</th>)(.*?)</tr>', page(), re.S)
    return {text_of(name): (flags.replace("is-", "").split(), text_of(cells), cells) for flags, name, cells in found}


def flags():
    return {name: row[0] for name, row in rows().items()}
