"""Compiled code is cached between runs, which must change no number and keep no old code."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import raschreport

DIGITS = """
import hashlib, sys
from raschreport import RaschReport, datasets
report = RaschReport(datasets.phq9().head(300), items="q*", draws=300, progress=False)
for name in ("thresholds", "infit", "q3", "reliability", "comparison", "slopes")[:: int(sys.argv[1])]:
    print(name, hashlib.sha256(report.tables[name].to_csv().encode()).hexdigest())
"""


def printed(code, *arguments, **environment):
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    done = subprocess.run(
        [sys.executable, "-c", code, *arguments], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_an_empty_cache_and_a_full_one_give_the_same_digits(tmp_path):
    caches = {
        "NUMBA_CACHE_DIR": tmp_path / "numba",
        "PYTENSOR_FLAGS": f"base_compiledir={tmp_path / 'pytensor'}",
    }
    first = printed(DIGITS, "1", **caches)
    assert list((tmp_path / "numba").glob("kernels-*/*/gradient.log_likelihood*.nbc"))
    assert printed(DIGITS, "-1", **caches) == first[::-1]


def test_a_change_to_a_called_kernel_is_noticed_even_with_no_writable_home(tmp_path):
    package = shutil.copytree(
        Path(raschreport.__file__).parent,
        tmp_path / "raschreport",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    (tmp_path / "a file").touch()
    code = "import numpy as np; from raschreport.models import quadrature as q; "
    code += "print(round(q.one_trait(q.Axis(), np.zeros(0)).weights.sum(), 6))"
    environment = {"PYTHONPATH": tmp_path, "NUMBA_CACHE_DIR": tmp_path / "a file" / "cache"}
    assert printed(code, **environment) == ["1.0"]
    source = (package / "kernels.py").read_text("utf-8")
    (package / "kernels.py").write_text(source.replace("= 1 / total[g]", "= 2 / total[g]"), "utf-8")
    assert printed(code, **environment) == ["2.0"]
    assert len(list(package.glob("__pycache__/kernels-*/*/quadrature.one_trait*.nbc"))) == 2
