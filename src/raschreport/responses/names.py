"""Turn the names and patterns in an argument into the columns or items they stand for."""

import difflib
import os.path
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from raschreport.errors import DataError
from raschreport.read.table import Selector
from raschreport.responses.cells import as_list
from raschreport.responses.phrases import agree, quoted


def selector(*wanted: Any, optional: Any = None) -> Selector:
    """The columns that some arguments name. With `optional="*"` the rest are used too."""

    def select(columns: list[Hashable]) -> list[Hashable] | None:
        names = Names(columns)
        required = [names.matches(name) for argument in wanted for name in as_list(argument)]
        found = [*required, *map(names.matches, as_list(optional))]
        return [label for labels in found for label in labels] if all(required) else None

    return select


class Names:
    def __init__(self, labels: Iterable[Hashable], kind: str = "column") -> None:
        self.labels = list(labels)
        self.kind = kind
        self._by_text = {str(label): label for label in self.labels}
        self._uses = Counter(map(str, self.labels))

    def __contains__(self, name: Any) -> bool:
        return str(name) in self._by_text

    def find(self, wanted: Any, argument: str) -> list[Hashable]:
        """In the order asked for, each once. A pattern gives its matches in the order of the data."""
        asked = [wanted] if isinstance(wanted, tuple) and wanted in self else as_list(wanted)
        found = list(dict.fromkeys(label for name in asked for label in self._matches(name, argument)))
        self.require_unique(found)
        return found

    def one(self, wanted: Any, argument: str) -> Hashable:
        found = self.find(wanted, argument)
        if len(found) != 1:
            raise DataError(f"{argument}= must name one {self.kind}, but it names {quoted(found) or 'none'}.")
        return found[0]

    def spread(self, mapping: Mapping[Any, Any], argument: str) -> dict[Hashable, Any]:
        """A mapping keyed by names and patterns, keyed by single labels."""
        return {label: value for name, value in mapping.items() for label in self.find([name], argument)}

    def pattern(self, names: list[str]) -> str | None:
        """A pattern that stands for just these names, if their common start gives one."""
        prefix = os.path.commonprefix(names)  # noqa: RUF071 (names, not paths)
        matched = [str(label) for label in self.labels if str(label).startswith(prefix)]
        return prefix + "*" if prefix and matched == names and not set(prefix) & set("*?") else None

    def gathered(self, mapping: dict[str, Any]) -> dict[str, Any]:
        """The reverse of `spread`: names with the same value go under one pattern where there is one."""
        alike: dict[str, list[str]] = {}
        for name, value in mapping.items():
            alike.setdefault(repr(value), []).append(name)
        keys = {name: len(names) > 2 and self.pattern(names) for names in alike.values() for name in names}
        return {keys[name] or name: value for name, value in mapping.items()}

    def require_unique(self, labels: Iterable[Hashable]) -> None:
        if repeated := list(dict.fromkeys(str(label) for label in labels if self._uses[str(label)] > 1)):
            raise DataError(
                f"The {agree(len(repeated), 'name', 'names')} {quoted(repeated)} "
                f"{agree(len(repeated), 'is', 'are')} repeated. Give each {self.kind} its own name"
                + (", in the first row." if self.kind == "column" else ".")
            )

    def matches(self, name: Any) -> list[Hashable]:
        text = str(name)
        for spelling in (text, " ".join(text.split())):
            if spelling in self._by_text:
                return [self._by_text[spelling]]
        # Brackets are literal, since LimeSurvey and Google Forms put them in names.
        pattern = re.compile(re.escape(text).replace(r"\*", ".*").replace(r"\?", "."), re.DOTALL)
        if found := [label for label in self.labels if pattern.fullmatch(str(label))]:
            return found
        parts = [part.strip() for part in text.split(",")]
        if len(parts) > 1 and all(part in self or "*" in part for part in parts):
            each = [self.matches(part) for part in parts]
            return [label for labels in each for label in labels] if all(each) else []
        return []

    def _matches(self, name: Any, argument: str) -> list[Hashable]:
        if found := self.matches(name):
            return found
        text = str(name)
        folded = {known.casefold(): known for known in self._by_text}
        close = difflib.get_close_matches(text.casefold(), folded, n=1, cutoff=0.8)
        hint = f'Did you mean "{folded[close[0]]}"? ' if close else ""
        raise DataError(
            f'"{text}" in {argument}= matches no {self.kind}. {hint}'
            f"The {self.kind}s are {quoted(self.labels, 30)}."
        )
