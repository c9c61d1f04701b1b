"""Write a set of files so that a failure leaves the earlier ones whole, and nobody else's file is replaced."""

import io
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from fairreport.errors import OutputError

_MARKS = {
    ".json": b'"provenance"',
    ".html": b'name="generator" content="fairreport',
    ".pdf": b"fairreport:",
    ".md": b"<!-- Written by fairreport",
    ".xlsx": b"Written by fairreport",
}


def write_together(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    """Every file is complete on disk before the first takes an earlier one's place."""
    targets = [folder / name for name in files]
    try:
        for target in targets:
            _refuse_if_foreign(target)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".fairreport-") as staging:
            staged = [Path(staging, str(place)) for place in range(len(files))]
            for path, target, content in zip(staged, targets, files.values(), strict=True):
                path.write_bytes(content)
                target.parent.mkdir(parents=True, exist_ok=True)
            for path, target in zip(staged, targets, strict=True):
                path.replace(target)
    except OSError as error:
        cause = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
        raise OutputError(f"Cannot write to the folder {folder}: {cause}. Choose another with -o.") from None
    return targets


def _refuse_if_foreign(target: Path) -> None:
    if not target.exists():
        return
    content = b"a folder" if target.is_dir() else target.read_bytes()
    if target.suffix == ".xlsx" and zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as book:
            content = book.read("docProps/core.xml") if "docProps/core.xml" in book.namelist() else content
    if content and _MARKS[target.suffix] not in content:
        raise OutputError(
            f"{target} was not written by fairreport, so it is left alone. Move it, or choose another -o."
        )
