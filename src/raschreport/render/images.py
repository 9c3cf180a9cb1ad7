"""Draw each figure once, in the background where possible, and keep the saved files."""

import atexit
import gc
import io
import logging
import multiprocessing
import re
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any

from raschreport.document.blocks import Figure
from raschreport.lazy import rare_collection

if TYPE_CHECKING:
    import matplotlib.figure

_MOST_WORKERS = 4
_IDLE_SECONDS = 900
# No dates or program names, so that the same report gives the same bytes.
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None, "Creator": None, "Format": None, "Type": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    # PNG counts whole pixels a metre, and 300 dpi would round down to what others read as 299.
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"dpi": (300.02, 300.02)}},
}
_FILE_SETTINGS: Any = {"svg.hashsalt": "raschreport", "svg.fonttype": "path", "pdf.fonttype": 42}
_MISSING_GLYPH = re.compile(r"Glyph (\d+) .*missing from")
# matplotlib's settings belong to the whole process.
_drawing = threading.Lock()
_pool_lock = threading.Lock()
_pool: Any = None

type Theme = Mapping[str, Any]
type Caught = list[tuple[str, type[Warning]]]
type Saved = tuple[dict[str, bytes], Caught]


def _files(figure: "matplotlib.figure.Figure", file_types: Iterable[str]) -> dict[str, bytes]:
    import matplotlib

    files = {}
    with matplotlib.rc_context(_FILE_SETTINGS):
        for file_type in file_types:
            buffer = io.BytesIO()
            figure.savefig(buffer, format=file_type, dpi=300, **_SAVE_OPTIONS[file_type])
            files[file_type] = buffer.getvalue()
    return files


@contextmanager
def _noting_warnings() -> Iterator[Caught]:
    noted: Caught = []
    with _drawing, warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", _MISSING_GLYPH.pattern)
        yield noted
    noted += [(str(warning.message), warning.category) for warning in caught]


def _save(draw: Callable[[], Any], file_types: Iterable[str], theme: Theme | None) -> Saved:
    from raschreport.figures.theme import settle, themed

    with _noting_warnings() as caught, themed(theme):
        figure = draw()
        settle(figure)
        files = _files(figure, file_types)
    return files, caught


def _prepare_worker() -> None:
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    with rare_collection():
        for module in ("raschreport.figures.theme", "matplotlib.backends.backend_svg"):
            import_module(module)
    # Figures leave much garbage, and each collection would otherwise go through the libraries too.
    gc.freeze()


def _worker_count() -> int:
    """None in a process that is itself a worker: a pool's may not have children, and the cores are taken."""
    from joblib import cpu_count

    return 0 if multiprocessing.parent_process() else min(cpu_count() - 1, _MOST_WORKERS)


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

    def __init__(self, theme: Theme | None = None) -> None:
        """`theme` holds matplotlib rcParams, which are laid over the report's own."""
        if theme is not None:
            from raschreport.figures.theme import checked

            theme = checked(theme)
        self._theme = theme
        self.replaced: dict[str, matplotlib.figure.Figure] = {}
        self._lock = threading.Lock()
        self._jobs: dict[tuple[str, str], _Job] = {}
        self._waiting: deque[_Job] = deque()
        self._feeders = 0
        self._warned: set[str] = set()

    @staticmethod
    def warm_up() -> None:
        """Start the workers, which take seconds to import seaborn, before there is anything to draw."""
        if _worker_count():
            _in_worker(int)

    def draw(self, figure: Figure) -> "matplotlib.figure.Figure":
        """A new matplotlib figure in the theme, or the one that has replaced it."""
        from raschreport.figures.theme import themed

        if figure.key in self.replaced:
            return self.replaced[figure.key]
        with _drawing, themed(self._theme):
            return figure.draw()

    def replace(self, key: str, figure: "matplotlib.figure.Figure") -> None:
        """Use this figure in every output, as it is at that time. Axes or a seaborn grid stand for theirs."""
        import matplotlib.figure

        whole = getattr(figure, "figure", None)
        if not isinstance(whole, matplotlib.figure.Figure):
            raise TypeError(f"The figure {key!r} needs a matplotlib figure, not {type(figure).__name__}.")
        self.replaced[key] = whole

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
        for key in (figure.key for figure in figures if figure.key in self.replaced):
            # Saved each time, since its owner may have edited it, and under the owner's own settings.
            with _noting_warnings() as noted:
                drawn = _files(self.replaced[key], file_types)
            saved |= {(key, file_type): (drawn, noted) for file_type in file_types}
        self._warn([warning for _, caught in saved.values() for warning in caught])
        return {f"{key}.{file_type}": files[file_type] for (key, file_type), (files, _) in saved.items()}

    def _queue(self, figures: Iterable[Figure], file_types: list[str]) -> dict[tuple[str, str], _Job]:
        jobs: dict[tuple[str, str], _Job] = {}
        with self._lock:
            for figure in (figure for figure in figures if figure.key not in self.replaced):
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
            job.result.set_result(save(job.figure.draw, job.file_types, self._theme))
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

    def _warn(self, caught: Caught) -> None:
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
