"""Export a document as an editable Quarto project, with its figures and tables as files."""

import hashlib
import json
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from raschreport.document.blocks import Document, figures_in
from raschreport.errors import RenderError
from raschreport.render.files import PathLike, atomic, check_writable_file, check_writable_folder
from raschreport.render.images import Images
from raschreport.render.project import project_files, read_template
from raschreport.render.spreadsheets import csv_file, workbook

if TYPE_CHECKING:
    from pandas import DataFrame

EXPORT_FILE_TYPES = ("svg", "pdf", "png")
# The checksum of each file as exported, which tells our files from those a user has made or edited.
_RECORD = ".raschreport-export.json"


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_record(folder: Path) -> dict[str, str]:
    path = folder / _RECORD
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (OSError, ValueError, TypeError) as error:
        raise RenderError(f"{path} is damaged. Delete it, or export to another folder.") from error


def _refuse_to_overwrite(folder: Path, files: Mapping[str, bytes | None]) -> None:
    """Raise if one of `files` exists with content that is neither the new nor what we last wrote."""
    record = _read_record(folder)

    def is_theirs(name: str) -> bool:
        if not (folder / name).is_file():
            return (folder / name).exists()
        present = (folder / name).read_bytes()
        return present != files[name] and _checksum(present) != record.get(name)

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
    template: PathLike | None = None,
    images: Images | None = None,
) -> Path:
    """Write the project. Everything is made first, and replaces earlier files only when all is ready."""
    root = Path(folder).expanduser()
    check_writable_folder(root)
    contents = project_files(document, template)
    figures = figures_in([*document.sections, *document.supplement])
    drawn = (images or Images()).collect(figures, EXPORT_FILE_TYPES)
    contents |= {f"figures/{name}": content for name, content in drawn.items()}
    contents |= {f"tables/{name}.csv": csv_file(table) for name, table in tables.items()}
    contents |= {"tables.xlsx": workbook(tables)}
    contents |= {name: text.encode() for name, text in files.items()}

    try:
        _refuse_to_overwrite(root, contents)
        for name in contents:
            check_writable_file(root / name)
        earlier = {name: digest for name, digest in _read_record(root).items() if (root / name).exists()}
        record = earlier | {name: _checksum(content) for name, content in contents.items()}
        with ExitStack() as replacements:
            # The record is entered first, so it is replaced last.
            for name, content in {_RECORD: json.dumps(record, indent=1).encode(), **contents}.items():
                replacements.enter_context(atomic(root / name)).write_bytes(content)
    except OSError as error:
        raise RenderError(f"Could not export to {root}: {error}") from error
    if left := [name for name in earlier if name not in contents]:
        warnings.warn(
            f"{root} still holds files from an earlier export that are not part of this one. "
            f"Remove them before you share the folder: {', '.join(left)}.",
            stacklevel=2,
        )
    return root
