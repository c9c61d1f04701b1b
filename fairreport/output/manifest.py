"""The hidden file in which a folder lists what fairreport wrote there."""

import hashlib
import json
import os
import stat
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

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


def hidden_in(folder: Path, ending: str) -> Path:
    """One of our hidden files. Where nobody may replace another's file, as in /tmp, each user has their own."""
    user = f"-{os.getuid()}" if folder.stat().st_mode & stat.S_ISVTX else ""
    return folder / f".fairreport{user}{ending}"


def manifest_in(folder: Path) -> Path:
    return hidden_in(folder, "-files.json")


def read_manifest(folder: Path) -> list[Written]:
    """A damaged manifest vouches for no file, like a missing one."""
    try:
        return _MANIFEST.validate_python(json.loads(manifest_in(folder).read_bytes()))
    except (FileNotFoundError, ValueError, RecursionError):
        return []


def manifest_of(files: Iterable[Written]) -> bytes:
    # Unlike pydantic, json can write a file's name that is not UTF-8.
    return json.dumps([asdict(one) for one in sorted(files, key=lambda one: one.name)], indent=1).encode() + b"\n"


def digest_of(path: Path) -> str:
    """A file's SHA-256 without its carriage returns, which git adds and removes."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block.replace(b"\r", b""))
    return digest.hexdigest()
