"""Threads for compiled code, which releases the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  numba multiplies matrices with SciPy's BLAS, so load it before limiting it
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)
cores: Callable[[], int] = cache(cpu_count)


def one_blas_thread() -> AbstractContextManager[Any]:
    """Our own threads fill the cores, and the matrices are too small to gain from BLAS's."""
    return _controller().limit(limits=1, user_api="blas")


def threaded[T, R](function: Callable[[T], R], jobs: Iterable[T]) -> list[R]:
    with one_blas_thread(), ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(function, jobs))


def seeded[T, R](function: Callable[[T, np.random.Generator], R], jobs: list[T], *seed: int) -> list[R]:
    """`threaded` with a random stream per job, so that results do not depend on the number of cores."""
    return threaded(lambda j: function(jobs[j], np.random.default_rng([*seed, j])), range(len(jobs)))
