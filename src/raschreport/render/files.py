"""Write files so that a failure never damages what was there."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from raschreport.errors import RenderError

type PathLike = str | os.PathLike[str]


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only if the block ends without error."""
    target = Path(path).expanduser().resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".raschreport-") as folder:
        # Beside the target, not inside the private folder, whose permissions Windows would pass on.
        draft = Path(f"{folder}{target.suffix or '.tmp'}")
        try:
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def check_writable_folder(folder: Path) -> None:
    """Raise unless files can be made in `folder`, or it can itself be made. Leaves nothing behind."""
    try:
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise RenderError(f"Cannot write into {folder}: {nearest} is a file, not a folder.")
        tempfile.TemporaryFile(dir=nearest).close()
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
