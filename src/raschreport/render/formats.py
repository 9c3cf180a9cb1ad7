"""Render a document to HTML, PDF and Word."""

import base64
import re
import tempfile
import warnings
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

from raschreport.document.blocks import Document, figures_in
from raschreport.errors import RenderError
from raschreport.render.files import PathLike, atomic, check_writable_file
from raschreport.render.images import Images
from raschreport.render.project import SOURCE, project_files, read_template, write_files
from raschreport.render.quarto import Quarto, find_quarto


class _Format(NamedTuple):
    quarto_name: str
    file_type: str


_FORMATS = {".html": _Format("html", "svg"), ".pdf": _Format("typst", "svg"), ".docx": _Format("docx", "png")}


_STYLE_LINK = b'<link rel="stylesheet" href="style/report.css">'
# In the user's own text: a tag, a shortcode, options, or an image that is not one of the report's figures.
_MAY_BRING_FILES = re.compile(rb"(?<!\\)<[A-Za-z]|\{\{<|\n\n---\n|(?<!\\)!\[(?!\]\(figures/)")


def _suffix(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS:
        raise RenderError(f"Cannot tell the format of {path}: the name must end in .html, .pdf or .docx.")
    return suffix


def file_types(paths: Iterable[PathLike]) -> list[str]:
    """The types of figure file that these outputs need."""
    return sorted({_FORMATS[_suffix(path)].file_type for path in paths})


def check_outputs(paths: Iterable[PathLike], *, template: PathLike | None = None) -> list[Path]:
    """Raise RenderError now for whatever would stop a render later. Fetches Quarto if there is none."""
    outputs = [Path(path).expanduser() for path in paths]
    if not outputs:
        raise RenderError("Name at least one file to write, such as report.html, report.pdf or report.docx.")
    for path in outputs:
        _suffix(path)
        check_writable_file(path)
    if template is not None:
        read_template(template)
    find_quarto()
    return outputs


def render(
    document: Document,
    paths: Iterable[PathLike],
    *,
    template: PathLike | None = None,
    images: Images | None = None,
) -> list[Path]:
    """Write each path in the format of its suffix. If one fails, the others are still written."""
    outputs = check_outputs(paths)
    quarto, project, images = find_quarto(), project_files(document, template), images or Images()
    figures = figures_in(document.blocks)
    suffixes = {_suffix(path) for path in outputs}
    if template is None:
        # Every option is our own, and building the schema to check them is a tenth of Quarto's work.
        project["_quarto.yml"] += b"validate-yaml: false\n"

    with ThreadPoolExecutor(len(suffixes)) as threads:
        runs: dict[str, Future[tuple[bytes, list[str]]]] = {}
        # HTML takes its figures afterwards, so Quarto runs while they are drawn and never parses them.
        if ".html" in suffixes:
            runs[".html"] = threads.submit(_run_html, quarto, project, plain=template is None)
        if suffixes == {".html"}:
            # The workers and Quarto fill the cores, so drawing here too would only hold Quarto up.
            images.submit(figures, file_types(outputs))
            wait(runs.values())
        drawn = {f"figures/{n}": data for n, data in images.collect(figures, file_types(outputs)).items()}
        for suffix in suffixes - {".html"}:
            runs[suffix] = threads.submit(_run, quarto, project | drawn, suffix)

        failures, complaints = {}, []
        for path in outputs:
            try:
                content, said = runs[_suffix(path)].result()
                complaints += said
                with atomic(path) as draft:
                    draft.write_bytes(_embed(content, drawn) if _suffix(path) == ".html" else content)
            except (RenderError, OSError) as error:
                failures[path] = f"Could not write {path}. {error}"
    if failures:
        written = [f"{path} was written." for path in outputs if path not in failures]
        raise RenderError("\n".join([*failures.values(), *written]))
    for complaint in dict.fromkeys(complaints):
        warnings.warn(f"Quarto: {complaint}", stacklevel=2)
    return outputs


def _run(quarto: Quarto, files: dict[str, bytes], suffix: str, *options: str) -> tuple[bytes, list[str]]:
    """The output and Quarto's warnings. Renders in one folder share scratch files, so each has its own."""
    with tempfile.TemporaryDirectory(prefix="raschreport-", ignore_cleanup_errors=True) as name:
        folder, output = Path(name), f"report{suffix}"
        write_files(folder, files)
        to = _FORMATS[suffix].quarto_name
        log = quarto.run("render", SOURCE, "--to", to, "--output", output, *options, folder=folder)
        said = re.findall(r"^\[?WARN(?:ING)?\]?:? (?:\(.*?:\d+\) )?(.+)$", log, re.M)
        return (folder / output).read_bytes(), said


def _run_html(quarto: Quarto, files: dict[str, bytes], *, plain: bool) -> tuple[bytes, list[str]]:
    """Quarto embeds files in a second run of Pandoc, which a page with only our style sheet can spare."""
    if plain and not _MAY_BRING_FILES.search(files[SOURCE]):
        options = files["_quarto.yml"].replace(b"embed-resources: true", b"embed-resources: false")
        files = files | {"_quarto.yml": options}
    page, said = _run(quarto, files, ".html", "-M", "figures-later:true")
    return page.replace(_STYLE_LINK, b"<style>\n%s</style>" % files["style/report.css"]), said


def _embed(page: bytes, drawn: dict[str, bytes]) -> bytes:
    def source(found: re.Match[bytes]) -> bytes:
        if found[1].decode() not in drawn:
            raise RenderError(f"The image {found[1].decode()} does not exist.")
        return b'<img src="data:image/svg+xml;base64,%s"' % base64.b64encode(drawn[found[1].decode()])

    return re.sub(rb'<img data-figure="([^"]+)"', source, page)
