"""The files of a Quarto project for a document, figures apart."""

import io
import re
import zipfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import yaml

from raschreport.document import citations, escape, markdown
from raschreport.document.blocks import Document
from raschreport.document.inline import replace_typed_references
from raschreport.document.outline import Outline
from raschreport.errors import RenderError
from raschreport.render.files import PathLike
from raschreport.resources import bundled

SOURCE = "report.qmd"
PLACEHOLDER = "{{< report >}}"
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)
_IMAGE = re.compile(r"(?<!\\)(!\[(?:[^\[\]]|\[[^\[\]]*\])*\]\()(<[^>\n]+>|[^\s)]+)")
# The options whose values are files. Only these are copied, so that nothing else leaks into an export.
_FILE_OPTIONS = {
    *("bibliography", "csl", "css", "theme", "reference-doc", "template", "template-partials", "filters"),
    *("include-in-header", "include-before-body", "include-after-body", "file", "path", "logo"),
}


def read_template(template: PathLike) -> tuple[dict[str, Any], str]:
    """The front matter and the body of a user's .qmd file."""
    try:
        text = Path(template).expanduser().read_text(encoding="utf-8-sig")
        found = _FRONT_MATTER.match(text)
        options = (yaml.safe_load(found[1]) if found else None) or {}
    except (OSError, UnicodeError, yaml.YAMLError) as error:
        raise RenderError(f"Cannot read the template {template}: {error}") from error
    body = text[found.end() :] if found else text
    if not isinstance(options, dict) or (body.strip() and body.count(PLACEHOLDER) != 1):
        raise RenderError(
            f"The template {template} must be a .qmd file: Quarto options between two lines of ---, "
            f"then either nothing or text that holds {PLACEHOLDER} once."
        )
    return options, body.strip() or PLACEHOLDER


class _Assets:
    """Copies of the user's own files, so that the project stands alone and names no local path."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}

    def _adopt(self, name: str, folder: Path) -> str | None:
        source = folder / name
        if ":/" in name[2:] or name.startswith("data:") or not source.is_file():
            return None
        content, safe_name = source.read_bytes(), re.sub(r"[^\w.-]", "_", source.name, flags=re.A)
        path = f"assets/{safe_name}"
        if self.files.get(path, content) != content:
            path = f"assets/{len(self.files)}/{safe_name}"
        self.files[path] = content
        return path

    def in_text(self, text: str, folder: Path) -> str:
        return _IMAGE.sub(lambda m: m[1] + (self._adopt(unquote(m[2].strip("<>")), folder) or m[2]), text)

    def in_options(self, value: Any, folder: Path, option: str = "") -> Any:
        if isinstance(value, dict):
            return {key: self.in_options(inner, folder, key) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.in_options(inner, folder, option) for inner in value]
        if isinstance(value, str) and option in _FILE_OPTIONS:
            return self._adopt(value, folder) or value
        return value


def _word_styles() -> bytes:
    """Word's reference document, zipped from its readable parts."""
    folder, buffer = bundled("templates") / "word", io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for part in sorted(path for path in folder.rglob("*") if path.is_file()):
            archive.writestr(zipfile.ZipInfo(part.relative_to(folder).as_posix()), part.read_bytes())
    return buffer.getvalue()


def project_files(document: Document, template: PathLike | None) -> dict[str, bytes]:
    """File contents by path within the project."""
    options, frame = ({}, PLACEHOLDER) if template is None else read_template(template)
    folder = Path(template or ".").expanduser().parent
    assets, outline = _Assets(), Outline(document)
    options, frame = assets.in_options(options, folder), assets.in_text(frame, folder)
    frame = replace_typed_references(frame, markdown.QuartoMarkdown(outline).typed_reference)

    text = markdown.body(outline, references=True)
    bibliography = citations.bibliography(text + frame)
    own = options.pop("bibliography", [])
    bibliographies = (["references.bib"] if bibliography else []) + ([own] if isinstance(own, str) else own)
    if not bibliographies:
        text = markdown.body(outline, references=False)
    text = frame.replace(PLACEHOLDER, assets.in_text(text, Path.cwd()))

    # Quarto sets the PDF of an exported project under the name "typst".
    if isinstance(formats := options.get("format"), dict):
        formats = {"typst" if name == "pdf" else name: settings for name, settings in formats.items()}
        options["format"] = dict.fromkeys(("html", "typst", "docx"), "default") | formats
    front = {
        "title": escape.literal(document.title.strip()),
        "author": [{"name": {"literal": escape.literal(name.strip())}} for name in document.authors],
        "report-style": document.style,
        "bibliography": bibliographies,
    }
    front = {key: value for key, value in front.items() if value} | options
    header = yaml.safe_dump(front, allow_unicode=True, sort_keys=False, width=10_000)

    templates = bundled("templates")
    return {
        SOURCE: f"---\n{header}---\n\n{text}".encode(),
        "_quarto.yml": (templates / "_quarto.yml").read_bytes(),
        "references.bib": bibliography.encode(),
        "style/reference.docx": _word_styles(),
        **{f"style/{path.name}": path.read_bytes() for path in sorted((templates / "style").iterdir())},
        **assets.files,
    }


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
