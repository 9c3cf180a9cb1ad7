"""What long work shows: a bar in a terminal or in Jupyter, a line in a log, and little when interrupted."""

import math
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from raschreport.lazy import rare_collection

type Update = Callable[[float], None]

_SECONDS_BETWEEN_UPDATES = 0.25


@contextmanager
def brief_interrupt() -> Iterator[None]:
    """Raise Ctrl-C afresh, without the hundreds of lines of the libraries that it passed through."""
    try:
        yield
    except (KeyboardInterrupt, Exception) as error:
        # Compiled code reports an interrupt as the cause of a SystemError.
        cause: BaseException | None = error
        while cause is not None and not isinstance(cause, KeyboardInterrupt):
            cause = cause.__cause__
        if cause is None:
            raise
        interrupt = KeyboardInterrupt()
        # IPython prints this in place of a traceback.
        interrupt._render_traceback_ = lambda: [  # type: ignore[attr-defined]
            "KeyboardInterrupt: stopped. Finished fits are kept, so run it again to go on."
        ]
        raise interrupt from None


class Progress:
    """Shows one stage at a time, and keeps the seconds that each took apart from the stages inside it."""

    def __init__(self, shown: bool) -> None:
        self.shown = shown
        self.seconds: dict[str, float] = defaultdict(float)
        self._open: list[str] = []
        self._bar: Any = None
        self._log = _Log()
        self._last_name, self._last_time = "", -math.inf

    @contextmanager
    def stage(self, name: str) -> Iterator[Update]:
        if self.shown and not self._open:
            self._bar = _NotebookBar() if _in_notebook() else _TerminalBar() if _on_terminal() else self._log
            self._last_name = ""
        self._open.append(name)
        start = time.perf_counter()
        try:
            with brief_interrupt(), rare_collection():
                self._update(0)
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
        now = time.monotonic()
        if (
            bar
            and names
            and (names[0] != self._last_name or now > self._last_time + _SECONDS_BETWEEN_UPDATES)
        ):
            self._last_name, self._last_time = names[0], now
            bar.show(names[0], share)


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


class _Log:
    """A file cannot be redrawn, so each stage gets one line, when it first starts."""

    def __init__(self) -> None:
        self.said: set[str] = set()

    def show(self, name: str, share: float) -> None:
        if name not in self.said:
            self.said.add(name)
            print(name, file=sys.stderr, flush=True)

    def close(self) -> None:
        pass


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
