"""Write files so that a failure never damages what was there, and a killed run leaves nothing for long."""

import errno
import itertools
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from raschreport.errors import RenderError

type PathLike = str | os.PathLike[str]

# A writer's hidden files share a stem. It holds the lock STEM.lock for as long as it lives.
_HIDDEN = re.compile(r"(\.raschreport-[a-z0-9_]{8})(\.\w+)*")


def _new_stem() -> str:
    return f".raschreport-{secrets.token_hex(4)}"


def _remove(folder: Path, stem: str) -> None:
    for path in folder.glob(f"{stem}*"):
        if path.is_dir():
            path.rmdir()
        else:
            path.unlink(missing_ok=True)


def _remove_abandoned(folder: Path) -> None:
    """Remove the drafts of writers that were killed. They may hold person-level data."""
    hidden = (_HIDDEN.fullmatch(path.name) for path in folder.glob(".raschreport-*"))
    for stem in {found[1] for found in hidden if found}:
        # Without the lock or the permission, they are a living writer's or another user's.
        with suppress(OSError):
            lock = FileLock(folder / f"{stem}.lock", timeout=0)
            lock.acquire()
            lock.release()
            _remove(folder, stem)


@contextmanager
def drafts(folder: Path) -> Iterator[Callable[[], Path]]:
    """Yield a source of hidden paths in `folder`. Whatever is left at them afterwards is removed."""
    folder.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(folder)
    stem, numbers = _new_stem(), itertools.count()
    lock = FileLock(folder / f"{stem}.lock", timeout=10)
    try:
        try:
            lock.acquire()
        except OSError as error:
            # Some network drives have no locks. There, nobody can take a draft for abandoned either.
            if error.errno not in (errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP):
                raise
        yield lambda: folder / f"{stem}.{next(numbers)}.tmp"
    finally:
        lock.release()
        _remove(folder, stem)


def put_in_place(draft: Path, target: Path) -> None:
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only if the block ends without error."""
    target = Path(path).expanduser().resolve()
    with drafts(target.parent) as new_draft:
        draft = new_draft()
        yield draft
        put_in_place(draft, target)


def check_writable_folder(folder: Path) -> None:
    """Raise unless files can be made in `folder`, or it can itself be made. Leaves nothing behind."""
    try:
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise RenderError(f"Cannot write into {folder}: {nearest} is a file, not a folder.")
        # Not `tempfile`, which on Windows takes a denial for a clash of names and tries again and again.
        probe = nearest / _new_stem()
        probe.touch(exist_ok=False)
        probe.unlink(missing_ok=True)
    except OSError as error:
        raise RenderError(f"Cannot write into {folder}: {error.strerror}.") from error


def check_writable_file(path: Path) -> None:
    check_writable_folder(path.parent)
    try:
        if path.is_dir():
            raise RenderError(f"Cannot write {path}: it is a folder.")
        if path.exists():
            path.open("r+b").close()
    except OSError as error:
        raise RenderError(f"Cannot replace {path}: {error.strerror}. Is it open or read-only?") from error
