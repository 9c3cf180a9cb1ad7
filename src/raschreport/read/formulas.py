"""Failed formulas that calamine reads as empty cells: those never calculated, and errors in .ods."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

UNCALCULATED = "#UNCALCULATED"

type Failures = dict[tuple[int, int], str]


def failed_cells(path: Path, sheet: str) -> Failures:
    """The text of each such cell, by its row and column from 0."""
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return _in_excel(archive, sheet)
        return dict(_in_open_document(archive.read("content.xml"), sheet))


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.items()}


def _rows(content: bytes, *tags: str) -> Iterator[ElementTree.Element]:
    for _, element in ElementTree.iterparse(BytesIO(content)):
        if element.tag.rpartition("}")[2] in tags:
            yield element
            element.clear()


def _in_excel(archive: zipfile.ZipFile, sheet: str) -> Failures:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    link = next(_attributes(e)["id"] for e in book.iterfind(".//{*}sheet") if e.get("name") == sheet)
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(element.attrib["Target"] for element in links if element.get("Id") == link)
    content = archive.read(posixpath.normpath(posixpath.join("/xl", target)).lstrip("/"))
    if not re.search(rb"[<:]f[ >/]", content):
        return {}
    results: Failures = {}
    number = -1
    for row in _rows(content, "row"):
        number, column = int(row.get("r", number + 2)) - 1, -1
        for cell in row:
            column = _column(cell.attrib["r"]) if "r" in cell.attrib else column + 1
            if cell.find("{*}f") is not None:
                value = cell.findtext("{*}v")
                results[number, column] = value or ("" if cell.get("t") in ("str", "inlineStr") else "none")
    # Some libraries store 0 as every formula's value, and ask the spreadsheet to calculate on opening.
    pending = any(e.get("fullCalcOnLoad") in ("1", "true") for e in book.iterfind("{*}calcPr"))
    placeholders = pending and set(results.values()) == {"0"}
    return {at: UNCALCULATED for at, value in results.items() if value == "none" or placeholders}


def _column(reference: str) -> int:
    number = 0
    for letter in reference.rstrip("0123456789"):
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _in_open_document(content: bytes, sheet: str) -> Iterator[tuple[tuple[int, int], str]]:
    if not re.search(rb"""value-type=["']error|:formula=""", content):
        return
    number = 0
    found: list[tuple[tuple[int, int], str]] = []
    for element in _rows(content, "table-row", "table"):
        facts = _attributes(element)
        if element.tag.endswith("}table"):
            if facts.get("name") == sheet:
                yield from found
            number, found = 0, []
            continue
        rows, column = int(facts.get("number-rows-repeated", 1)), 0
        for cell in element:
            about, text = _attributes(cell), "".join(cell.itertext())
            columns = int(about.get("number-columns-repeated", 1))
            uncalculated = "formula" in about and "value-type" not in about and not len(cell)
            if about.get("value-type") == "error" or uncalculated:
                shown = UNCALCULATED if uncalculated else text if text.startswith("#") else "#VALUE!"
                found += [((number + i, column + j), shown) for i in range(rows) for j in range(columns)]
            column += columns
        number += rows
