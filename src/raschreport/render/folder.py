"""Export a document as an editable Quarto project, with its figures and tables as files."""

import hashlib
import json
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from raschreport.document.blocks import Document, Figure, figures_in
from raschreport.errors import RenderError
from raschreport.render.files import (
    PathLike,
    atomic,
    check_writable_file,
    check_writable_folder,
    drafts,
    put_in_place,
)
from raschreport.render.images import Images
from raschreport.render.project import project_files, read_template
from raschreport.render.spreadsheets import csv_file, workbook

if TYPE_CHECKING:
    from pandas import DataFrame

EXPORT_FILE_TYPES = ("svg", "pdf", "png")
# The checksum of each file as exported, which tells our files from those a user has made or edited.
# While an export replaces another, a file has both checksums, with a space between them.
_RECORD = ".raschreport-export.json"


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_record(folder: Path) -> dict[str, str]:
    path = folder / _RECORD
    try:
        record = dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (OSError, ValueError, TypeError) as error:
        raise RenderError(f"{path} is damaged. Delete it, or export to another folder.") from error
    # A folder may have come from someone else, so its record must not reach outside it.
    return {
        name: str(checksums)
        for name, checksums in record.items()
        if not Path(name).anchor and ".." not in Path(name).parts
    }


def _write_record(folder: Path, record: Mapping[str, str]) -> None:
    with atomic(folder / _RECORD) as draft:
        draft.write_bytes(json.dumps(record, indent=1).encode())


def _is_unedited(folder: Path, name: str, record: Mapping[str, str]) -> bool:
    path = folder / name
    return path.is_file() and _checksum(path.read_bytes()) in record.get(name, "").split()


def _refuse_to_overwrite(folder: Path, files: Mapping[str, bytes | None]) -> None:
    """Raise if one of `files` exists with content that is neither the new nor what we last wrote."""
    record = _read_record(folder)

    def is_theirs(name: str) -> bool:
        if not (folder / name).is_file():
            return (folder / name).exists()
        return not _is_unedited(folder, name, record) and (folder / name).read_bytes() != files[name]

    if theirs := [name for name in files if is_theirs(name)]:
        listed = ", ".join(theirs[:8]) + (f" and {len(theirs) - 8} more" if len(theirs) > 8 else "")
        raise RenderError(
            f"Nothing was exported, because it would overwrite what you have made or edited in {folder}: "
            f"{listed}. Export to another folder, or rename what is in the way."
        )


def check_folder(folder: PathLike, *, template: PathLike | None = None) -> Path:
    """Raise RenderError now if the folder cannot be written, or holds edits that an export would lose."""
    path = Path(folder).expanduser()
    check_writable_folder(path)
    if template is not None:
        read_template(template)
    _refuse_to_overwrite(path, {"report.qmd": None, "tables.xlsx": None})
    return path


def export(
    document: Document,
    folder: PathLike,
    *,
    tables: Mapping[str, "DataFrame"],
    files: Mapping[str, str],
    figures: Sequence[Figure] = (),
    template: PathLike | None = None,
    images: Images | None = None,
) -> Path:
    """Write the project. Everything is made first, and replaces earlier files only when all is ready.

    `figures` are saved too, though the document may not print them.
    """
    root = Path(folder).expanduser()
    check_writable_folder(root)
    contents = project_files(document, template)
    figures = list({figure.key: figure for figure in [*figures, *figures_in(document.blocks)]}.values())
    drawn = (images or Images()).collect(figures, EXPORT_FILE_TYPES)
    contents |= {f"figures/{name}": content for name, content in drawn.items()}
    contents |= {f"tables/{name}.csv": csv_file(table) for name, table in tables.items()}
    contents |= {"tables.xlsx": workbook(tables)}
    contents |= {name: text.encode() for name, text in files.items()}

    try:
        _refuse_to_overwrite(root, contents)
        for name in contents:
            check_writable_file(root / name)
        # Ctrl-C does not reach another thread, and waits for it, so the folder is never left half new.
        with ThreadPoolExecutor(1) as thread:
            left = thread.submit(_replace, root, contents).result()
    except OSError as error:
        raise RenderError(f"Could not export to {root}: {error}") from error
    if left:
        warnings.warn(
            f"{root} still holds files that you edited after an earlier export, and that are not part of "
            f"this one. Remove them before you share the folder: {', '.join(left)}.",
            stacklevel=2,
        )
    return root


def _replace(root: Path, contents: Mapping[str, bytes]) -> list[str]:
    """Put `contents` in place of the earlier export. Returns its other files that stay, having been edited.

    If the process is killed at any point, the record still knows every file as ours.
    """
    earlier, new = _read_record(root), {name: _checksum(content) for name, content in contents.items()}
    targets = {name: (root / name).resolve() for name in contents}
    stale = [name for name in earlier if name not in contents and (root / name).exists()]
    left = {name: earlier[name] for name in stale if not _is_unedited(root, name, earlier)}
    with ExitStack() as stack:
        folders = {target.parent for target in targets.values()}
        new_draft = {folder: stack.enter_context(drafts(folder)) for folder in folders}
        ready = {name: new_draft[target.parent]() for name, target in targets.items()}
        for name, draft in ready.items():
            draft.write_bytes(contents[name])
        _write_record(root, earlier | {name: f"{earlier.get(name, '')} {new[name]}" for name in new})
        for name in set(stale) - set(left):
            (root / name).unlink()
        for name, draft in ready.items():
            put_in_place(draft, targets[name])
        _write_record(root, left | new)
    return list(left)
