"""Read rendered files as their readers would."""

import re
import shutil
import zipfile
from contextlib import contextmanager

import pytest

from raschreport.document.omission import printed
from raschreport.document.outline import Outline
from raschreport.document.plain import plain_blocks


def squeezed(text):
    """Without white space, which line breaks and justification make unreliable."""
    return re.sub(r"[\s\u2060\u00ad]", "", text)


def pdf_pages(path):
    from pypdf import PdfReader

    return [page.extract_text() for page in PdfReader(path).pages]


def word_text(path):
    import docx

    paragraphs = docx.Document(path).element.xpath("//w:p")
    return "\n".join("".join(paragraph.xpath(".//w:t/text()")) for paragraph in paragraphs)


def html_text(markup):
    import lxml.html

    root = lxml.html.fromstring(markup)
    for hidden in root.xpath("//style | //script | //annotation | //head"):
        hidden.drop_tree()
    return root.text_content()


def text_of(path):
    if path.suffix == ".pdf":
        return "\n".join(re.sub(r"\d+\s*$", "", page) for page in pdf_pages(path))  # less page numbers
    return word_text(path) if path.suffix == ".docx" else html_text(path.read_text(encoding="utf-8"))


def all_bytes(path):
    """The content with its metadata, unzipped where need be."""
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return b"".join(archive.read(name) for name in archive.namelist())


@contextmanager
def browse(path, width=1280):
    """Yield the page in Chromium, and a list of its network requests, errors and dialogs."""
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page, trouble = browser.new_page(viewport={"width": width, "height": 900}), []
        page.on(
            "request", lambda r: r.url.startswith("data:") or r.url == path.as_uri() or trouble.append(r.url)
        )
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.goto(path.as_uri())
        yield page, trouble
        browser.close()


def document_text(report):
    """All that a report prints, without rendering it."""
    outline = Outline(printed(report._document()))
    return " ".join(plain_blocks([*outline.main, *outline.supplement], outline).split())
