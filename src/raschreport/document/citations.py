"""The bundled bibliography: which works a text cites, and how to name them without Quarto."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from raschreport.document.blocks import Md, Text, md
from raschreport.document.inline import fill, outside_code
from raschreport.resources import bundled

_KEY = r"(?<![\w\\])@(\w+)"
_GROUP = re.compile(r"(?<!\\)\[([^\[\]]*@[^\[\]]*)\]")


@cache
def _entries() -> dict[str, str]:
    source = (bundled("templates") / "references.bib").read_text(encoding="utf-8")
    return {found[1]: found[0] for found in re.finditer(r"^@\w+\{(\w+),.*?^\}", source, re.M | re.S)}


def bibliography(markdown: str) -> str:
    """The BibTeX entries of the works that `markdown` cites."""
    cited = set(re.findall(_KEY, markdown))
    return "".join(f"{entry}\n\n" for key, entry in _entries().items() if key in cited)


def _fields(key: str) -> dict[str, str]:
    return dict(re.findall(r"^\s*(\w+) = \{(.*)\},?$", _entries()[key], re.M))


def _authors_and_year(key: str, conjunction: str) -> tuple[str, str]:
    fields = _fields(key)
    names = [name.split(",")[0].strip("{}") for name in fields["author"].split(" and ")]
    authors = f"{names[0]} et al." if len(names) > 2 else f" {conjunction} ".join(names)
    return authors, fields.get("year", "n.d.")


def _alphabetical(text: str) -> str:
    """Accents do not count, so Müller comes before Muraki."""
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c)).casefold()


def _parenthetical(found: re.Match[str]) -> str:
    works = []
    for citation in found[1].split(";"):
        parts = re.fullmatch(rf"(.*?)(-?){_KEY}(.*)", citation.strip(), re.S)
        if not parts or parts[3] not in _entries():
            return found[0]
        works.append((*_authors_and_year(parts[3], "&"), parts[1], parts[2], parts[4]))
    if not any(before for _, _, before, _, _ in works):
        works.sort(key=lambda work: (_alphabetical(work[0]), work[1]))
    cited = (
        f"{before}{'' if year_only else authors + ', '}{year}{after}"
        for authors, year, before, year_only, after in works
    )
    return f"({'; '.join(cited)})"


def _narrative(found: re.Match[str]) -> str:
    return "{} ({})".format(*_authors_and_year(found[1], "&")) if found[1] in _entries() else found[0]


def spell_out(markdown: str) -> str:
    """Replace citations of bundled works by their APA author-year form."""
    return outside_code(markdown, lambda prose: re.sub(_KEY, _narrative, _GROUP.sub(_parenthetical, prose)))


def _plain(field: str) -> str:
    return re.sub(r"\\url|[{}\\]", "", field).replace("---", "—").replace("--", "–").replace("'", "’")


def _reference(key: str) -> Md:
    """An entry of the reference list, in APA style."""
    fields = {name: _plain(value) for name, value in _fields(key).items()}
    *others, last = fields["author"].split(" and ")
    authors = ", ".join([*others, f"& {last}"]) if others else last
    opening = f"{authors.removesuffix('.')}. ({fields.get('year', 'n.d.')})."
    title, stop = fields["title"], "" if fields["title"].endswith(("?", "!")) else "."
    link = f" https://doi.org/{fields['doi']}" if "doi" in fields else ""
    if "journal" in fields:
        source = ", ".join(fields[name] for name in ("journal", "volume") if name in fields)
        issue = f"({fields['number']})" if "number" in fields else ""
        pages = f", {fields['pages']}" if "pages" in fields else ""
        return md("{} *{}*{}", f"{opening} {title}{stop}", source, f"{issue}{pages}.{link}")
    series = f" ({fields['type']} {fields['number']})" if {"type", "number"} <= fields.keys() else ""
    publisher = "".join(f" {fields[name]}." for name in ("publisher", "institution") if name in fields)
    kind = " [Computer software]" if _entries()[key].startswith("@software") else ""
    return md("{} *{}*{}", opening, title, f"{series}{kind}{stop}{publisher}{link}")


def references(texts: Iterable[Text]) -> list[Md]:
    """The bundled works that `texts` cite, in alphabetical order."""
    cited: set[str] = set()

    def note(prose: str) -> str:
        cited.update(re.findall(_KEY, prose))
        return prose

    for text in texts:
        outside_code(fill(text, lambda _: " "), note)
    entries = map(_reference, cited & _entries().keys())
    return sorted(entries, key=lambda entry: _alphabetical(fill(entry, str)))
