"""Whole processes side by side: the report against ordinary PyMC code that only fits the two models.

    python benchmarks/speed.py [CASE ...] [--brms]

Compiler caches start empty, in a temporary folder. The `first` cases fill them with other data than the
timed ones. Cases that need the reference data (../shared/data) are left out where these are absent.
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
from simulate import simulate

from raschreport import datasets

HERE = Path(__file__).parent
SHARED = HERE.parents[1] / "shared" / "data"
# Short cases are the noisiest, and every ratio rests on the first of these, so the median of three is kept.
REPEATED = ("1000x9", "revise")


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


def simulated(folder, people, items, missing=0.0, model="hurdle"):
    data = simulate(model, people, people + items, items=items, missing=missing)
    frame = pd.DataFrame(data.values, columns=[f"q{i + 1}" for i in range(items)], dtype="Int8")
    path = folder / f"{people}x{items}.csv"
    frame.mask(data.values < 0).assign(gender=np.array(["f", "m"])[data.group]).to_csv(path, index=False)
    return path


def cases(folder):
    """Each case's name, and a call that prepares its data and returns its command."""
    phq9 = SHARED / "phq9" / "phq9_nhanes.csv"
    if not phq9.exists():
        phq9 = folder / "phq9.csv"
        datasets.phq9().head(1000).to_csv(phq9, index=False)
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
        "first": lambda: report(simulated(folder, 1000, 8)),
        "first-baseline": lambda: [*baseline, simulated(folder, 100, 8)],
        "baseline": lambda: [*baseline, phq9],
        "1000x9": lambda: report(phq9),
        "revise": lambda: [*timed, "--revise", phq9],
        "100000x9": lambda: report(simulated(folder, 100_000, 9)),
        "1000000x9": lambda: report(simulated(folder, 1_000_000, 9)),
        "5000x20-missing": lambda: report(simulated(folder, 5000, 20, 0.1)),
        "1000x9-one-trait": lambda: report(simulated(folder, 1000, 9, model="pcm")),
        "100000x9-one-trait": lambda: report(simulated(folder, 100_000, 9, model="pcm")),
        "5000x20-missing-one-trait": lambda: report(simulated(folder, 5000, 20, 0.1, "pcm")),
        "help": lambda: [
            sys.executable,
            "-c",
            "import atexit; atexit.register(print, '{}'); import raschreport.cli as c; c.main(['--help'])",
        ],
        "import": lambda: [sys.executable, "-c", "import raschreport; print('{}')"],
        "brms": lambda: ["Rscript", HERE / "brms.R", phq9],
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
    parser.add_argument("cases", nargs="*", help="default: all but brms")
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
        chosen = {"first", *(options.cases or set(available) - {"brms"}), *["brms"] * options.brms}
        chosen |= {"first-baseline"} if "baseline" in chosen else set()
        if unknown := chosen - set(available):
            parser.error(f"no case {', '.join(unknown)}; the cases are {', '.join(available)}")
        for case in filter(chosen.__contains__, available):
            command = available[case]()
            runs = [measured(command, environment) for _ in range(3 if case in REPEATED else 1)]
            results[case] = sorted(runs, key=lambda run: run["seconds"])[len(runs) // 2]
            print(f"{case}: {results[case]['seconds']:.1f} s", file=sys.stderr)
    show(results)


if __name__ == "__main__":
    main()
