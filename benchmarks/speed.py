"""Whole processes side by side: the report against ordinary PyMC code that only fits the two models.

    python benchmarks/speed.py [CASE ...] [--brms]

Compiler caches start empty, in a temporary folder. The `first` cases fill them with other data than the
timed ones. Cases that need the reference data (../shared/data) are left out where these are absent. The
cases at the limits take long, and run only if they are named.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from simulate import answers, simulate

HERE = Path(__file__).parent
SHARED = HERE.parents[1] / "shared" / "data"
PHQ9 = HERE.parent / "tests" / "published" / "phq9_nhanes.csv"
# Every ratio rests on these, so the better of two runs is kept.
REPEATED = ("baseline", "1000x9")
# People, items, steps, and the share of cells that are missing. All are from the partial credit model.
SIZES = {
    "600x70": (600, 70, 3, 0),
    "4000x24-missing": (4000, 24, 3, 0.1),
    "1200x280-bank": (1200, 280, 1, 0.9),
    "500x160": (500, 160, 3, 0),
    "100000x9": (100_000, 9, 3, 0),
}
AT_THE_LIMITS = {
    "limit-items": (4000, 2000, 1, 0.97),
    "limit-answers": (400, 500, 1, 0),
    "limit-people": (2_000_000, 6, 3, 0),
    "limit-thresholds": (3000, 2000, 3, 0.97),
    "limit-cells": (100_000, 500, 1, 0.96),
    "limit-work": (130_000, 100, 4, 0),
}


def measured(command, environment):
    """The process's JSON, with its wall time and the peak memory of it and its children together."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=errors, env=environment)
        waiting = threading.Thread(target=process.communicate)
        waiting.start()
        while waiting.is_alive():
            # A process may end between the listing and the reading.
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            waiting.join(0.25)  # looking more often would take time from the process
        seconds = time.perf_counter() - start
        output.seek(0), errors.seek(0)
        if process.returncode:
            raise subprocess.SubprocessError(errors.read())
        return {"seconds": seconds, "gigabytes": peak / 1e9} | json.loads(output.read().splitlines()[-1])


def written(folder, values):
    frame = pd.DataFrame(values, columns=[f"q{i + 1}" for i in range(values.shape[1])], dtype="Int8")
    path = folder / "{}x{}.csv".format(*values.shape)
    frame.mask(values < 0).assign(gender=np.resize(["f", "m"], len(values))).to_csv(path, index=False)
    return path


def one_trait(folder, people, items, steps, missing):
    rng = np.random.default_rng(people + items)
    values = answers(rng.normal(0, 1.3, people), rng, items, steps)[0]
    return written(folder, np.where(rng.random(values.shape) < missing, -1, values))


def two_traits(folder, people, items, missing=0.0):
    return written(folder, simulate("hurdle", people, people + items, items=items, missing=missing).values)


def cases(folder):
    """Each case's name, and a call that prepares its data and returns its command."""
    timed, baseline = [sys.executable, HERE / "timed_report.py"], [sys.executable, HERE / "baseline.py"]

    def report(path, *options):
        return [
            *timed,
            path,
            *(options or ["--items", "q*", "--groups", "gender"]),
            "-o",
            folder / "report.html",
        ]

    def real(name):
        known = json.loads((SHARED / "real" / f"{name}.json").read_text())
        reverse = ["--reverse", *known["reverse_keyed"]] if known["reverse_keyed"] else []
        options = ["--items", *known["item_columns"], "--groups", known["group_column"], *reverse]
        return report(SHARED / "real" / f"{name}.csv", *options)

    found = {
        "first": lambda: report(two_traits(folder, 1000, 8)),
        "first-baseline": lambda: [*baseline, two_traits(folder, 40, 9)],
        "baseline": lambda: [*baseline, PHQ9],
        "1000x9": lambda: report(PHQ9),
        **{
            name: lambda size=size: report(one_trait(folder, *size))
            for name, size in (SIZES | AT_THE_LIMITS).items()
        },
        "100000x9-hurdle": lambda: report(two_traits(folder, 100_000, 9)),
        "5000x20-missing-hurdle": lambda: report(two_traits(folder, 5000, 20, 0.1)),
        "help": lambda: [
            sys.executable,
            "-c",
            "import atexit; atexit.register(print, '{}'); import raschreport.cli as c; c.main(['--help'])",
        ],
        "import": lambda: [sys.executable, "-c", "import raschreport; print('{}')"],
        "brms": lambda: ["Rscript", HERE / "brms.R", PHQ9],
    }
    if SHARED.exists():
        found |= {name: lambda name=name: real(name) for name in ("msq_distress_long", "ctest_booklets")}
    return found


def show(results):
    pd.set_option("display.width", 200, "display.max_columns", 20, "display.float_format", "{:.2f}".format)
    table = pd.DataFrame(results).T.reindex(columns=["seconds", "gigabytes", "rhat"]).astype(float)
    if "1000x9" in results:
        table["times 1000x9"] = table["seconds"] / table.loc["1000x9", "seconds"]
    if "baseline" in results:
        table["faster than baseline"] = table.loc["baseline", "seconds"] / table["seconds"]
    stages = pd.DataFrame({name: result["stages"] for name, result in results.items() if "stages" in result})
    rates = pd.DataFrame(
        {
            name: {model: run["ess"] / run["seconds"] for model, run in result["sampling"].items()}
            for name, result in results.items()
            if "sampling" in result
        }
    )
    if {"baseline", "1000x9"} <= set(rates):
        rates["1000x9 / baseline"] = rates["1000x9"] / rates["baseline"]
    print(table, "Seconds by stage", stages, "Smallest bulk ESS per second of sampling", rates, sep="\n\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help="default: all but brms and the limits")
    parser.add_argument(
        "--brms", action="store_true", help="add brms, which needs Rscript, brms and cmdstanr"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, results = Path(name), {}
        caches = {"NUMBA_CACHE_DIR": folder / "numba", "MPLCONFIGDIR": folder / "matplotlib"}
        caches |= {
            "XDG_CACHE_HOME": folder / "cache",
            "PYTENSOR_FLAGS": f"base_compiledir={folder / 'pytensor'}",
        }
        environment = os.environ | {key: str(value) for key, value in caches.items()}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        available = cases(folder)
        chosen = {
            "first",
            *(options.cases or set(available) - {"brms", *AT_THE_LIMITS}),
            *["brms"] * options.brms,
        }
        chosen |= {"first-baseline"} if "baseline" in chosen else set()
        if unknown := chosen - set(available):
            parser.error(f"no case {', '.join(unknown)}; the cases are {', '.join(available)}")
        for case in filter(chosen.__contains__, available):
            command = available[case]()
            runs = [measured(command, environment) for _ in range(2 if case in REPEATED else 1)]
            results[case] = min(runs, key=lambda run: run["seconds"])
            print("{}: {seconds:.1f} s, {gigabytes:.2f} GB".format(case, **results[case]), file=sys.stderr)
    show(results)


if __name__ == "__main__":
    main()
