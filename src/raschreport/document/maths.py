"""TeX as running text, for where MathML and style sheets do not reach: untrusted notebooks and terminals."""

import html
import re
from xml.etree.ElementTree import Element

# Pandoc's rule for what is maths, so that "$5 or $6" is not.
MATHS = re.compile(r"\$\$(.+?)\$\$|(?<!\\)\$(?=\S)((?:\\.|[^$\\])+?)(?<=\S)\$(?!\d)", re.S)

_RELATIONS = set("=<>≤≥≠≈∼~∝∈→←∣")
_OPERATIONS = set("+−×·⋅±")
_LARGE = set("∑∏∫")
_FUNCTIONS = {"exp", "log", "ln", "logit", "max", "min"}
_ACCENTS = {"^": "\u0302", "ˆ": "\u0302", "¯": "\u0304", "―": "\u0304", "~": "\u0303", "˙": "\u0307"}


def linear(latex: str, *, markup: bool) -> str:
    """One line a row, with a fraction as (a + b) / c. With `markup`, HTML that needs only i, sub and sup."""
    from latex2mathml.converter import convert_to_element

    latex = latex.replace(r"\begin{aligned}", r"\begin{array}{rl}").replace(r"\end{aligned}", r"\end{array}")
    return re.sub(" +", " ", _Writer(markup).node(convert_to_element(latex))).strip()


def _token(node: Element) -> str:
    """The text of a node that holds one symbol or number, else nothing."""
    if len(node) == 1 and node.tag in ("mrow", "mstyle"):
        return _token(node[0])
    return "" if len(node) else html.unescape(node.text or "")


def _base(node: Element) -> str:
    return _token(node[0] if node.tag.startswith(("msub", "msup", "munder")) else node)


def _is_fraction(node: Element) -> bool:
    return node.tag == "mfrac" or (len(node) == 1 and _is_fraction(node[0]))


class _Writer:
    def __init__(self, markup: bool) -> None:
        self.markup = markup
        self.in_script = False

    def node(self, node: Element) -> str:
        match node.tag, list(node):
            case "mi" | "mn" | "mo" | "mtext", []:
                return self._symbol(node)
            case "mspace", _:
                return "" if node.get("width", "").startswith(("negative", "-")) else " "
            case "mfrac", [above, below] if node.get("linethickness") == "0":
                return f"{self.node(above)} choose {self.node(below)}"
            case "mfrac", [above, below]:
                return f"{self._bracketed(above)} / {self._bracketed(below)}"
            case "msqrt", parts:
                return f"√({self._row(parts)})"
            case "mroot", [base, degree]:
                return f"{self._script('sup', degree)}√({self.node(base)})"
            case "mover", [base, accent] if _token(accent) in _ACCENTS:
                # Inside the base's own element, or the accent would not sit on its letter.
                return re.sub(r"(</\w+>)*$", _ACCENTS[_token(accent)] + r"\g<0>", self.node(base), count=1)
            case "msub" | "munder", [base, low]:
                return self._under_script(base) + self._script("sub", low)
            case "msup" | "mover", [base, high]:
                return self._under_script(base) + self._script("sup", high)
            case "msubsup" | "munderover", [base, low, high]:
                return self._under_script(base) + self._script("sub", low) + self._script("sup", high)
            case "mtable", rows:
                return ("<br>" if self.markup else "; ").join(self.node(row).strip() for row in rows)
            case "mtr", cells:
                return "\N{EN SPACE}".join(self.node(cell).strip() for cell in cells)
            case _, parts:
                return self._row(parts)

    def _symbol(self, node: Element) -> str:
        text = _token(node)
        if not self.markup:
            return text
        italic = node.tag == "mi" and len(text) == 1 and text.isalpha() and not node.get("mathvariant")
        text = re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(text))
        return f"<i>{text}</i>" if italic else text

    def _row(self, parts: list[Element]) -> str:
        written, gap = "", "" if self.in_script else " "
        for position, part in enumerate(parts):
            text, symbol = self.node(part), _base(part)
            before = _token(parts[position - 1]) if position else "("
            after = _token(parts[position + 1]) if position + 1 < len(parts) else ")"
            apart = _RELATIONS | _OPERATIONS | {"(", "[", ")", "]", ",", "."}
            if _is_fraction(part) and not {before, after} <= apart:
                text = f"({text})"
            if symbol in _RELATIONS or (symbol in _OPERATIONS and before not in _RELATIONS | {"(", "["}):
                text = f"{gap}{text}{gap}"
            elif symbol in _LARGE or symbol in _FUNCTIONS:
                text = text if before in ("(", "[") else f" {text}"
                bracket = after == "(" or any(map(_is_fraction, parts[position + 1 : position + 2]))
                text = text if bracket and symbol in _FUNCTIONS else f"{text} "
            elif symbol == "," and len(parts) > 1:
                text += gap
            written += text
        return written

    def _bracketed(self, node: Element) -> str:
        text = self.node(node).strip()
        applied = re.fullmatch(r"[^\W\d]\([^()]*\)", re.sub("<[^>]*>", "", text) if self.markup else text)
        single = applied or _token(node) or (len(node) == 1 and _base(node[0]))
        return text if single else f"[{text}]" if "(" in text else f"({text})"

    def _under_script(self, base: Element) -> str:
        return f"({self.node(base)})" if _is_fraction(base) else self.node(base)

    def _script(self, tag: str, node: Element) -> str:
        outer, self.in_script = self.in_script, True
        text = self.node(node).strip()
        self.in_script = outer
        if self.markup:
            return f"<{tag}>{text}</{tag}>"
        return {"sub": "_", "sup": "^"}[tag] + (text if text.isalnum() else f"({text})")
