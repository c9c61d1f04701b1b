"""The hidden file in which a folder lists what fairreport wrote there."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

MANIFEST = ".fairreport-files.json"
Owner = Literal["audit", "comparison", "site", "apply"]


@dataclass(frozen=True)
class Written:
    """A file as fairreport wrote it.

    name: its path below the folder, with forward slashes.
    sha256: its digest then. None if the file bears our mark, but could have been edited.
    stamp: that of the audit or comparison that it reports.
    """

    name: str
    owner: Owner
    sha256: str | None
    stamp: str | None = None


_MANIFEST = TypeAdapter(list[Written])


def read_manifest(folder: Path) -> list[Written]:
    """A damaged manifest vouches for no file, like a missing one."""
    try:
        return _MANIFEST.validate_json((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, ValidationError):
        return []


def manifest_of(files: Iterable[Written]) -> bytes:
    return _MANIFEST.dump_json(sorted(files, key=lambda one: one.name), indent=1) + b"\n"


def digest_of(path: Path) -> str:
    """A file's SHA-256 without its carriage returns, which git adds and removes."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block.replace(b"\r", b""))
    return digest.hexdigest()
