"""A folder of output, in which a command replaces or removes only its own unedited files."""

import filecmp
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from fairreport.errors import InputError, OutputError
from fairreport.output.manifest import Owner, Written, digest_of, manifest_in, manifest_of, read_manifest
from fairreport.output.transaction import commit, drafted, locked, uninterrupted

_ELSEWHERE = "Choose another output (-o)."
_BELONGS_TO: dict[Owner, str] = {
    "audit": "is part of an audit's report",
    "comparison": "is part of a comparison",
    "site": "is part of a site",
    "apply": "holds the decisions of `apply`",
}


class Folder:
    """
    owner: what is being written. Files without one are the user's from then on, so the manifest does not list them.
    recognise: finds our files that the manifest does not list, such as an earlier release's. It is told the listed.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        owner: Owner | None,
        recognise: Callable[[Path, Collection[str]], Iterable[Written]] = lambda *_: (),
    ) -> None:
        if os.fspath(path) == "-":
            raise InputError("This output is a folder of files, so it cannot go to standard output. Name a folder.")
        self.path = Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's fails on a name such as ~draft)
        self.owner, self._recognise = owner, recognise

    def check(
        self, names: Collection[str], stamp: str | None = None, is_stale: Callable[[Written], bool] = lambda _: False
    ) -> None:
        """Refuse now, before any slow work, what `write` is sure to refuse."""

        def obstacles() -> list[str]:
            ours = self._ours()
            # A file of the same result may turn out to be the very one that is written.
            digests = {name: None if name in ours and ours[name].stamp == stamp else "" for name in names}
            return self._obstacles(ours, digests, self._stale(ours, names, is_stale))

        with self._errors():
            nearest = next(one for one in (self.path, *self.path.absolute().parents) if os.path.lexists(one))
            if not nearest.is_dir():
                raise OutputError(f"Cannot write to the folder {self.path}: {nearest} is no folder. {_ELSEWHERE}")
            if not os.access(nearest, os.W_OK | os.X_OK):
                raise OutputError(f"Cannot write to the folder {self.path}: it is read-only. {_ELSEWHERE}")
            if obstacles():
                # Another run may have been half-way through.
                with locked(self.path):
                    self._refuse(obstacles())

    def write(
        self,
        files: Mapping[str, Iterable[bytes]],
        stamp: str | None = None,
        is_stale: Callable[[Written], bool] = lambda _: False,
        sources: Collection[str] = (),
    ) -> list[Path]:
        """Write the files from their blocks, and remove the owner's others that are stale. Returns those removed.

        `sources` are those of the files that the rest were made from, which keep their times.
        """
        with self._errors(), locked(self.path):
            drafts = {name: drafted(self.path, self.path / name, blocks) for name, blocks in files.items()}
            digests = {name: digest_of(draft) for name, draft in drafts.items()}
            before, same = self._ours(), {name for name, draft in drafts.items() if self._holds(name, draft)}
            stale = self._stale(before, files, is_stale)
            self._refuse(self._obstacles(before, {name: digests[name] for name in files if name not in same}, stale))
            changes: dict[Path, Path | None] = dict.fromkeys(self.path / name for name in stale)
            changes |= {self.path / name: draft for name, draft in drafts.items() if name not in same}
            if self.owner is None:
                commit(self.path, changes)
                return []
            after = [one for name, one in before.items() if name not in {*files, *stale}]
            # A file that stays as it is keeps its first digest, so an edit to it is still known for one.
            digests |= {name: before[name].sha256 or digests[name] for name in same if name in before}
            after += [Written(name, self.owner, digest, stamp) for name, digest in digests.items()]
            # While the files change, the manifest lists both versions, in case the run is killed outright.
            manifest = manifest_in(self.path)
            lists = dict.fromkeys([*before.values(), *after]), after
            both, final = (drafted(self.path, manifest, [manifest_of(one)]) for one in lists)
            with uninterrupted():
                commit(self.path, {manifest: both} | changes)
                final.replace(manifest)
                self._remove_emptied(stale)
            # Tools such as make tell by its time that a file is up to date.
            for name in same.difference(sources):
                with suppress(OSError):
                    os.utime(self.path / name)
            return [self.path / name for name in stale]

    def own_files(self) -> list[Path]:
        """The owner's files here, edited since or not."""
        with self._errors():
            return [self.path / name for name, one in self._ours().items() if one.owner == self.owner]

    def listed(self) -> dict[str, str]:
        """The owner's files that the manifest vouches for, with their digests when they were written."""
        with self._errors():
            files = read_manifest(self.path) if self.path.is_dir() else []
            own = (one for one in files if one.owner == self.owner and self._is_inside(one.name))
            return {one.name: one.sha256 for one in own if one.sha256 and (self.path / one.name).is_file()}

    def _ours(self) -> dict[str, Written]:
        """The files here that fairreport wrote, edited since or not."""
        found: dict[str, Written] = {}
        for one in read_manifest(self.path):
            path = self.path / one.name
            if (
                self._is_inside(one.name)
                and path.is_file()
                and (one.name not in found or one.sha256 == digest_of(path))
            ):
                found[one.name] = one
        return {one.name: one for one in self._recognise(self.path, found) if self._is_inside(one.name)} | found

    def _stale(self, ours: Mapping[str, Written], names: Collection[str], test: Callable[[Written], bool]) -> list[str]:
        return [name for name, one in ours.items() if one.owner == self.owner and name not in names and test(one)]

    def _obstacles(self, ours: Mapping[str, Written], digests: Mapping[str, str | None], stale: list[str]) -> list[str]:
        """A sentence for each file in the way. `digests` are the new files': None if unknown, and "" for any other."""
        new = {**digests, **dict.fromkeys(stale, "")}
        causes = {name: self._obstacle(name, ours.get(name), digest) for name, digest in new.items()}
        remarks = dict.fromkeys(stale, ", and would be out of date beside the new files")
        return [f"{self.path / name} {cause}{remarks.get(name, '')}." for name, cause in causes.items() if cause]

    def _obstacle(self, name: str, ours: Written | None, new_digest: str | None) -> str | None:
        path = self.path / name
        if not self._is_inside(name):
            return "is a link, or is below one"
        if not path.exists():
            return None
        if not path.is_file():
            return "is not a regular file"
        if ours and ours.owner != self.owner:
            return _BELONGS_TO[ours.owner]
        if not os.access(path, os.W_OK):
            return "is read-only"
        # Nothing is lost with an empty file, or with one that is written again as it is.
        if not path.stat().st_size or digest_of(path) in (new_digest, ours and ours.sha256):
            return None
        if ours is None:
            return "was not written by fairreport" if self.owner else "exists"
        if ours.sha256:
            return "was edited after fairreport wrote it"
        return None if new_digest is None else "may have been edited after fairreport wrote it"

    def _refuse(self, obstacles: list[str]) -> None:
        if obstacles:
            more = f" And {len(obstacles) - 5:,} more." if len(obstacles) > 5 else ""
            them = "them" if len(obstacles) > 1 else "it"
            way_out = f"Nothing was changed. Move or delete {them}, or choose another"
            if self.owner is None:
                raise InputError(f"{obstacles[0]} {way_out} name.")
            raise OutputError(f"{' '.join(obstacles[:5])}{more} {way_out} output (-o).")

    def _is_inside(self, name: str) -> bool:
        """Whether the name leads, through no link, to a place in the folder. Anyone may have written a manifest."""
        parts = Path(name).parts
        if "\0" in name or Path(name).anchor or ".." in parts:
            return False
        return not any(self.path.joinpath(*parts[: depth + 1]).is_symlink() for depth in range(len(parts)))

    def _holds(self, name: str, draft: Path) -> bool:
        return (self.path / name).is_file() and filecmp.cmp(self.path / name, draft, shallow=False)

    def _remove_emptied(self, names: Iterable[str]) -> None:
        for name in names:
            with suppress(OSError):
                for parent in Path(name).parents[:-1]:
                    (self.path / parent).rmdir()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # A failed rename names its target second.
            file = Path(error.filename2 or error.filename or "")
            named = f" ({file.name})" if file.suffix not in ("", ".partial") else ""
            raise OutputError(
                f"Cannot write to the folder {self.path}: {error.strerror or error}{named}. Its files are as they "
                "were. Put that right, or choose another output (-o)."
            ) from None
