"""One file of output, which may be standard output, a pipe or a device."""

import os
import sys
from collections.abc import Callable, Collection, Iterable
from contextlib import nullcontext, suppress
from pathlib import Path

from fairreport.errors import InputError, OutputError
from fairreport.output.folder import Folder
from fairreport.output.manifest import Owner, Written


class File:
    """`owner` is as for a Folder. `has_our_mark` tells whether a file that no manifest lists could be the owner's."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        owner: Owner | None = None,
        has_our_mark: Callable[[Path], bool] = lambda _: False,
    ) -> None:
        self.path = Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's fails on a name such as ~draft)
        self.is_stdout = os.fspath(path) == "-" or _is_stdout(self.path)
        # Unlike pathlib's, these tests take a name that is too long, or a folder that is closed, as no file.
        if not self.is_stdout and (os.path.isdir(self.path) or os.fspath(path).endswith(("/", os.sep))):  # noqa: PTH112
            raise InputError(f"{path} is a folder. Name a file.")
        self._is_stream = self.is_stdout or (os.path.exists(self.path) and not os.path.isfile(self.path))  # noqa: PTH110, PTH113
        self._target = Path(os.path.realpath(self.path)) if os.path.islink(self.path) else self.path  # noqa: PTH114
        self._has_our_mark = has_our_mark
        self._folder = Folder(self._target.parent, owner, self._recognise)

    def check(self) -> None:
        """Refuse now, before any slow work, what `write` is sure to refuse."""
        if not self._is_stream:
            self._folder.check([self._target.name])

    def write(self, blocks: Iterable[bytes]) -> None:
        if not self._is_stream:
            self._folder.write({self._target.name: blocks})
            return
        try:
            with nullcontext(sys.stdout.buffer) if self.is_stdout else self.path.open("wb") as stream:
                stream.writelines(blocks)
                stream.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise OutputError(f"Cannot write to {self}: {error.strerror}.") from None

    def __str__(self) -> str:
        return "standard output" if self.is_stdout else str(self.path)

    def _recognise(self, _: Path, listed: Collection[str]) -> Iterable[Written]:
        owner, target = self._folder.owner, self._target
        if owner and target.name not in listed and target.is_file() and self._has_our_mark(target):
            yield Written(target.name, owner, None)


def _is_stdout(path: Path) -> bool:
    """Whether this is /dev/stdout, or the file that standard output goes to. A daemon has none."""
    with suppress(OSError, AttributeError):
        return os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    return False
