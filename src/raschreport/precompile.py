"""In the first run after an installation, a second process compiles the kernels that are needed later.

numba compiles in one thread only. This run then finds those kernels in the cache, or compiles them itself.
"""

import atexit
import multiprocessing
import subprocess
import sys
from functools import cache

import numpy as np

from raschreport.kernels import cache_folder
from raschreport.models.design import Design
from raschreport.models.model import FAMILIES, Model
from raschreport.models.quadrature import Axis
from raschreport.models.scores import Patterns
from raschreport.parallel import cores
from raschreport.statistics.loo import leave_rows_out


@cache
def start() -> None:
    folder = cache_folder()
    if folder is None or (folder / "begun").exists() or cores() < 2 or multiprocessing.parent_process():
        return
    (folder / "begun").touch()
    process = subprocess.Popen([sys.executable, "-P", "-m", __name__], stdin=subprocess.DEVNULL)
    atexit.register(process.wait)
    atexit.register(process.terminate)


def _cross_validate_a_toy() -> None:
    """Kernels do not depend on the data's shape, so any data compile them."""
    rng = np.random.default_rng(0)
    values = rng.integers(0, 3, (20, 2), dtype=np.int8)
    model = Model(
        FAMILIES["pcm"], Patterns.of(values), ("a", "b"), Design.of(np.ones(20, dtype=bool), {}, {})
    )
    likelihood, grid, vectors = model.likelihood, (Axis(),), rng.normal(0, 0.1, (100, 6))
    likelihood.log_integrals(vectors[0], likelihood.on(grid))
    leave_rows_out(model, vectors, grid)


if __name__ == "__main__":
    _cross_validate_a_toy()
