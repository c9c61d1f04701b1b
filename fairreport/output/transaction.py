"""Change several files in a folder, all or none, while no other run or thread does."""

import os
import secrets
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from fairreport.output.manifest import hidden_in

_STOPS = [one for one in signal.Signals if one.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder, and clear it of drafts before and after. A run that was killed outright leaves some."""
    from filelock import FileLock

    def clear() -> None:
        for draft in folder.glob(hidden_in(folder, ".*.partial").name):
            draft.unlink()

    folder.mkdir(parents=True, exist_ok=True)
    lock = hidden_in(folder, ".lock")
    # These signals would end the process before it could clean up.
    fatal = [one for one in _STOPS if signal.getsignal(one) == signal.SIG_DFL]
    with _handling(fatal, lambda number, _: sys.exit(128 + number)), FileLock(lock, mode=0o666):
        try:
            clear()
            yield
        finally:
            with uninterrupted():
                clear()
                # filelock tries again if the file that it locked is gone. On Windows, it removes the file itself.
                with suppress(PermissionError):
                    lock.unlink()


def drafted(folder: Path, target: Path, blocks: Iterable[bytes]) -> Path:
    """A whole file under a temporary name, with the permissions of the target that it is to replace.

    It is made in the folder itself: on Windows, a file from a temporary folder stays readable by its owner alone.
    """
    draft, exists = hidden_in(folder, f".{secrets.token_hex(8)}.partial"), target.exists()
    with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600 if exists else 0o666)) as file:
        if exists:
            _copy_permissions(target, draft)
        file.writelines(blocks)
        file.flush()
        os.fsync(file.fileno())
    return draft


def commit(folder: Path, changes: Mapping[Path, Path | None]) -> None:
    """Put each draft in its target's place, and remove the targets that have none. A failure undoes it all."""
    # Nothing can fail after the last change, so a single large file is never copied.
    backups = {target: _backup(folder, target) for target in list(changes)[:-1] if target.exists()}
    with uninterrupted(), ExitStack() as undo:
        for target, draft in changes.items():
            _put(draft, target)
            undo.callback(_put, backups.get(target), target)
        undo.pop_all()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C, or a request to terminate, takes effect when the block ends."""
    held: list[int] = []
    try:
        with _handling(_STOPS, lambda number, _: held.append(number)):
            yield
    finally:
        for number in held:
            signal.raise_signal(number)


def _backup(folder: Path, target: Path) -> Path:
    """It keeps the file's time, by which an edit to an unlisted file is told."""
    status, backup = target.stat(), drafted(folder, target, [target.read_bytes()])
    with suppress(PermissionError):
        os.utime(backup, ns=(status.st_atime_ns, status.st_mtime_ns))
    return backup


def _put(draft: Path | None, target: Path) -> None:
    if draft:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(target)
    else:
        target.unlink()


def _copy_permissions(source: Path, draft: Path) -> None:
    status = source.stat()
    # Only root can give a file away, and some file systems have no owners or modes.
    for user, group in [(-1, status.st_gid), (status.st_uid, -1)] if os.name == "posix" else []:
        with suppress(OSError):
            os.chown(draft, user, group)
    with suppress(PermissionError):
        shutil.copystat(source, draft)


@contextmanager
def _handling(signals: Iterable[int], handler: Callable[[int, Any], Any]) -> Iterator[None]:
    """Only the main thread can set a handler, and only one that Python set can be put back."""
    with ExitStack() as restore:
        for number in signals if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) is not None:
                restore.callback(signal.signal, number, signal.signal(number, handler))
        yield
