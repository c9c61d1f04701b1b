"""Each page and PDF is stamped with its audit, so that one left by another audit is never taken for this one's."""

import hashlib
import re
from pathlib import Path

from fairreport.results.audit import Audit

STAMPED = ("index.html", "report.pdf")


def stamp_of(*audits: Audit) -> str:
    identity = "".join(map(_identity, audits))
    return "fairreport:" + hashlib.sha256(identity.encode()).hexdigest()[:16]


def _identity(audit: Audit) -> str:
    """New rules can conclude otherwise from the same people. A migrated audit keeps the stamp that its pages have."""
    conclusion = "" if audit.provenance.migrated_from else audit.verdict + audit.recommendation.action
    return audit.provenance.people_sha256 + audit.settings.model_dump_json(exclude_defaults=True) + conclusion


def stamp_in(content: bytes) -> str | None:
    found = re.search(rb"fairreport:[0-9a-f]{16}", content)
    return found[0].decode() if found else None


def left_by_another(stamp: str, folder: Path) -> list[Path]:
    paths = (folder / name for name in STAMPED)
    return [path for path in paths if path.is_file() and stamp_in(path.read_bytes()) not in (None, stamp)]
