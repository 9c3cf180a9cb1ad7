"""Progress bars for the terminal and for Jupyter, which leave nothing behind."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

type Update = Callable[[float], None]


class Progress:
    """Shows one stage at a time, and keeps the seconds that each took apart from the stages inside it."""

    def __init__(self, shown: bool) -> None:
        self.shown = shown
        self.seconds: dict[str, float] = defaultdict(float)
        self._open: list[str] = []
        self._bar: Any = None

    @contextmanager
    def stage(self, name: str) -> Iterator[Update]:
        if self.shown and not self._open:
            self._bar = _NotebookBar() if _in_notebook() else _TerminalBar()
        self._open.append(name)
        self._update(0)
        start = time.perf_counter()
        try:
            yield self._update
        finally:
            took = time.perf_counter() - start
            self.seconds[self._open.pop()] += took
            if self._open:
                self.seconds[self._open[-1]] -= took
                self._update(0)
            elif self._bar:
                self._bar.close()
                self._bar = None

    def _update(self, share: float) -> None:
        bar, names = self._bar, self._open[-1:]  # the sampler's thread may call after the stage has ended
        if bar and names:
            bar.show(names[0], share)


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class _TerminalBar:
    def __init__(self) -> None:
        self.bar = tqdm(total=1, leave=False, bar_format="{desc:<34} |{bar:30}| {elapsed}")
        self.close = self.bar.close

    def show(self, name: str, share: float) -> None:
        self.bar.n = share
        self.bar.set_description_str(name)


class _NotebookBar:
    """Plain HTML, since widgets need an extension."""

    def __init__(self) -> None:
        self.handle = sys.modules["IPython"].display.display({"text/plain": ""}, raw=True, display_id=True)

    def show(self, name: str, share: float) -> None:
        value = f' value="{share:.2f}"' if share else ""
        self.handle.update(
            {"text/html": f"<progress{value}></progress> {name}", "text/plain": name}, raw=True
        )

    def close(self) -> None:
        self.handle.update({"text/plain": ""}, raw=True)
