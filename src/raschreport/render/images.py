"""Draw each figure once, in the background where possible, and keep the saved files."""

import atexit
import gc
import io
import re
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from raschreport.document.blocks import Figure

_MOST_WORKERS = 4
_IDLE_SECONDS = 900
# No dates or program names, so that the same report gives the same bytes.
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None, "Creator": None, "Format": None, "Type": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    # PNG counts whole pixels a metre, and 300 dpi would round down to what others read as 299.
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"dpi": (300.02, 300.02)}},
}
_MISSING_GLYPH = re.compile(r"Glyph (\d+) .*missing from")
# matplotlib's settings belong to the whole process.
_drawing = threading.Lock()
_pool_lock = threading.Lock()
_pool: Any = None

type Saved = tuple[dict[str, bytes], list[tuple[str, type[Warning]]]]


def _save(draw: Callable[[], Any], file_types: Iterable[str]) -> Saved:
    import matplotlib

    from raschreport.figures.theme import theme

    files = {}
    with _drawing, theme(), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", _MISSING_GLYPH.pattern)
        figure = draw()
        with matplotlib.rc_context({"svg.hashsalt": "raschreport", "svg.fonttype": "path"}):
            for file_type in file_types:
                buffer = io.BytesIO()
                figure.savefig(buffer, format=file_type, dpi=300, **_SAVE_OPTIONS[file_type])
                files[file_type] = buffer.getvalue()
                # The first save has settled the layout.
                figure.set_layout_engine("none")
    return files, [(str(warning.message), warning.category) for warning in caught]


def _prepare_worker() -> None:
    import logging

    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    # seaborn's optional dependencies take longer to import than all the rest, and no figure needs them.
    unused = [name for name in ("scipy", "statsmodels", "ipywidgets") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(unused))  # type: ignore[arg-type]
    for module in ("raschreport.figures.theme", "matplotlib.figure", "matplotlib.backends.backend_svg"):
        import_module(module)
    for name in unused:
        del sys.modules[name]
    # Figures leave much garbage, and each collection would otherwise go through the libraries too.
    gc.freeze()


def _worker_count() -> int:
    from joblib import cpu_count

    return min(cpu_count() - 1, _MOST_WORKERS)


def _in_worker(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """Workers outlive a report, so that its revision finds them warm. loky needs no main guard."""
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

    global _pool
    with _pool_lock:
        if _pool is not None:
            try:
                return _pool.submit(function, *arguments)
            except BrokenProcessPool:
                _pool.shutdown(wait=False)
        one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        _pool = ProcessPoolExecutor(
            _worker_count(),
            timeout=_IDLE_SECONDS,
            initializer=_prepare_worker,
            env={"MPLBACKEND": "agg", **one_thread},
        )
        return _pool.submit(function, *arguments)


@atexit.register
def _release_workers() -> None:
    """Left to the very end, loky's clean-up finds its modules gone and prints a traceback."""
    global _pool
    _pool = None


@dataclass(eq=False)
class _Job:
    figure: Figure
    file_types: list[str]
    result: Future[Saved] = field(default_factory=Future)


class Images:
    """The saved figures of one document, by key. Do not share it between reports."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs: dict[tuple[str, str], _Job] = {}
        self._waiting: deque[_Job] = deque()
        self._feeders = 0
        self._warned: set[str] = set()

    def submit(self, figures: Iterable[Figure], file_types: Iterable[str]) -> None:
        """Start drawing in the background. Any error is raised by `collect`."""
        self._queue(figures, list(file_types))
        with self._lock:
            while self._waiting and self._feeders < _worker_count():
                self._feeders += 1
                threading.Thread(target=self._feed_worker, args=[_in_worker(int)], daemon=True).start()

    def collect(self, figures: Iterable[Figure], file_types: Iterable[str]) -> dict[str, bytes]:
        """The files, by name, drawing here whatever the workers have not yet begun."""
        figures, file_types = list(figures), list(file_types)
        # A few figures are drawn sooner than a worker starts.
        if _pool is not None or len(figures) > 4:
            self.submit(figures, file_types)
        jobs = self._queue(figures, file_types)
        for job in reversed(jobs.values()):
            if self._claim(job):
                self._run(job, _save)
        saved = {name: job.result.result() for name, job in jobs.items()}
        self._warn([warning for _, caught in saved.values() for warning in caught])
        return {f"{key}.{file_type}": files[file_type] for (key, file_type), (files, _) in saved.items()}

    def _queue(self, figures: Iterable[Figure], file_types: list[str]) -> dict[tuple[str, str], _Job]:
        jobs: dict[tuple[str, str], _Job] = {}
        with self._lock:
            for figure in figures:
                names = [(figure.key, file_type) for file_type in file_types]
                if lacking := [name for name in names if name not in self._jobs]:
                    job = next((job for job in self._waiting if job.figure.key == figure.key), None)
                    if job is None:
                        self._waiting.append(job := _Job(figure, []))
                    job.file_types += [file_type for _, file_type in lacking]
                    self._jobs |= dict.fromkeys(lacking, job)
                jobs |= {name: self._jobs[name] for name in names}
        return jobs

    def _claim(self, job: _Job) -> bool:
        with self._lock:
            if waiting := job in self._waiting:
                self._waiting.remove(job)
            return waiting

    def _run(self, job: _Job, save: Callable[..., Saved]) -> None:
        try:
            job.result.set_result(save(job.figure.draw, job.file_types))
        except BaseException as error:
            # Forgotten, so that the next request tries again.
            with self._lock:
                self._jobs = {name: other for name, other in self._jobs.items() if other is not job}
            error.add_note(f"while drawing the figure {job.figure.key!r}")
            job.result.set_exception(error)
            if not isinstance(error, Exception):
                raise

    def _feed_worker(self, started: Future[Any]) -> None:
        """Hand over one job at a time, once the worker is up, so that `collect` can take the rest."""
        started.exception()
        while True:
            with self._lock:
                if not self._waiting:
                    self._feeders -= 1
                    return
                job = self._waiting.popleft()
            self._run(job, lambda *arguments: _in_worker(_save, *arguments).result())

    def _warn(self, caught: list[tuple[str, type[Warning]]]) -> None:
        glyphs = {chr(int(found[1])): None for text, _ in caught if (found := _MISSING_GLYPH.match(text))}
        messages = {text: (text, category) for text, category in caught if not _MISSING_GLYPH.match(text)}
        if glyphs:
            messages["glyphs"] = (
                f"The figures' font lacks some characters of your labels ({''.join(glyphs)[:10]}), so they "
                "appear as boxes. Install a font that has them, such as Noto Sans CJK, or use other labels.",
                UserWarning,
            )
        for key, (text, category) in messages.items():
            if key not in self._warned:
                self._warned.add(key)
                warnings.warn(text, category, stacklevel=3)
