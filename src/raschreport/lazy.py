"""Putting work off: values that are made when first asked for, and the search for garbage."""

import gc
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

type Names = Iterable[str] | Callable[[], Iterable[str]]


class Lazy[T](Mapping[str, T]):
    def __init__(self, names: Names, make: Callable[[str], T], keep: bool = True) -> None:
        """`names` may be a function, to put them off too. Without `keep`, every look-up makes a new value."""
        self._given, self._make, self._keep = names, make, keep
        self.made: dict[str, T] = {}

    @cached_property
    def _names(self) -> list[str]:
        return list(self._given() if callable(self._given) else self._given)

    def _require(self, name: str) -> None:
        if name not in self._names:
            raise KeyError(f"{name!r} is not one of: {', '.join(self._names)}")

    def __getitem__(self, name: str) -> T:
        self._require(name)
        if not self._keep:
            return self._make(name)
        if name not in self.made:
            self.made[name] = self._make(name)
        return self.made[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<mapping with the keys {', '.join(self._names)}>"

    def _ipython_key_completions_(self) -> list[str]:
        return self._names


class Replaceable[T](Lazy[T]):
    """Every look-up makes a new value, and assigning to a name hands the value to `put`."""

    def __init__(self, names: Names, make: Callable[[str], T], put: Callable[[str, T], None]) -> None:
        super().__init__(names, make, keep=False)
        self._put = put

    def __setitem__(self, name: str, value: T) -> None:
        self._require(name)
        self._put(name, value)


@contextmanager
def rare_collection() -> Iterator[None]:
    """Searching the libraries' objects for garbage, as they load and after, takes a tenth of a report."""
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], 300_000))
    try:
        yield
    finally:
        gc.set_threshold(*before)
