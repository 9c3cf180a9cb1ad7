"""The argument `missing=`: what it says of each column, and how to extend it without losing an answer."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from raschreport.responses.cells import Key, as_list, key_of
from raschreport.responses.names import Names
from raschreport.responses.phrases import argument


@dataclass(eq=False)
class MissingCodes:
    columns: Names
    # Given as a list, for the items.
    shared: list[Any]
    # Given as a mapping.
    own: dict[Hashable, list[Any]]
    # The answers that occur in each item, once the items are known.
    answers: dict[Hashable, set[Key]] = field(default_factory=dict)

    @classmethod
    def given(cls, missing: Any, columns: Names) -> "MissingCodes":
        if not isinstance(missing, Mapping):
            return cls(columns, as_list(missing), {})
        return cls(columns, [], {c: as_list(v) for c, v in columns.spread(missing, "missing").items()})

    def of(self, item: Hashable) -> list[Any]:
        return [*self.shared, *self.own.get(item, [])]

    def adding(self, found: Mapping[Hashable, Iterable[Any]]) -> str:
        """The argument with `found` added: by column if a code is a real answer in some other item."""
        new = {column: list(codes) for column, codes in found.items()}
        codes = list(dict.fromkeys(code for codes in new.values() for code in codes))
        if not any(isinstance(code, str) for code in codes):
            codes.sort()
        keys = set(map(key_of, codes))
        real = any(keys & used - set(map(key_of, new.get(c, []))) for c, used in self.answers.items())
        if not (self.own or real) and new.keys() <= self.answers.keys():
            return argument("missing", [*self.shared, *codes])
        whole = {item: self.shared for item in self.answers if self.shared} | self.own
        whole |= {column: [*whole.get(column, []), *codes] for column, codes in new.items()}
        by_name = {str(c): codes for c, codes in whole.items() if codes or c not in self.answers}
        return argument("missing", self.columns.gathered(by_name))
