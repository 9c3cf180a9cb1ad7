"""Each feature through Python, a notebook and the command line, on a small and a large input.

    python benchmarks/features.py [--sizes small large] [--through python notebook command]

Python and the notebook run the features in turn in one live session, after a first report has warmed it up.
The command line starts a process for each, and loads a saved report where Python has one at hand.
"""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
from nbclient import NotebookClient
from simulate import answers

SIZES = {"small": (350, 8), "large": (8000, 14)}
SETUP = """
from raschreport import Calibration, RaschReport
def new(path="one.csv", items="q*", **options):
    return RaschReport(path, items=items, progress=False, **options)
warm = new("two.csv").render("warm.html")
"""
ONE = "one.csv --items q*"
# In Python, and on the command line. Each needs only what those before it leave.
FEATURES = {
    "report": ("report = new(groups='sex'); report.render('a.html')", f"{ONE} --groups sex --save a.nc"),
    "diagnosis": ("new(groups='sex').tables['diagnosis']", None),
    "PDF": ("report.render('a.pdf')", "a.nc -o a.pdf"),
    "Word": ("report.render('a.docx')", "a.nc -o a.docx"),
    "export": ("report.export('a')", "a.nc --export a"),
    "save and load": ("RaschReport.load(report.save('a.nc'), progress=False).render('a.html')", "a.nc"),
    "revise": ("report.revise(reverse=['qa1']).render('a.html')", "a.nc --reverse qa1"),
    "covariates": ("new(covariates=['age', 'sex']).render('a.html')", f"{ONE} --covariates age sex"),
    "subscales": ("new(items={'a': 'qa*', 'b': 'qb*'}).render('a.html')", "one.csv --items a=qa* b=qb*"),
    "occasions": (
        "new('both.csv', id='person', time='visit').render('a.html')",
        "both.csv --items q* --id person --time visit",
    ),
    "scoring": (
        "Calibration.load('a/calibration.json').score('two.csv')",
        "score a/calibration.json two.csv -o scores.csv",
    ),
    "anchoring": (
        "new('two.csv', anchor='a/calibration.json').render('a.html')",
        "two.csv --items q* --anchor a/calibration.json",
    ),
    "short form": ("report.short_form(4).render('a.html')", "a.nc --short-form 4"),
}


def write_data(people, items):
    """Two visits of the same people, with five categories and 2% of cells missing."""
    rng = np.random.default_rng(people)
    age, sex = rng.uniform(18, 80, people), rng.choice(["f", "m"], people)
    first = rng.normal(0.01 * (age - 50), 1.2)
    values = answers(np.append(first, rng.normal(0.8 * first - 0.4, 0.7)), rng, items, steps=4)[0]
    frame = pd.DataFrame(values, columns=[f"q{'ab'[j % 2]}{j // 2 + 1}" for j in range(items)])
    frame = frame.mask(rng.random(values.shape) < 0.02).assign(
        person=np.tile(range(people), 2), visit=np.repeat([1, 2], people), age=[*age, *age], sex=[*sex, *sex]
    )
    for name, rows in {"one": frame[:people], "two": frame[people:], "both": frame}.items():
        rows.to_csv(f"{name}.csv", index=False)


def timed(run, column):
    seconds = {}
    for name, forms in FEATURES.items():
        if forms[column]:
            start = time.perf_counter()
            run(forms[column])
            seconds[name] = time.perf_counter() - start
    return seconds


def python():
    exec(SETUP, session := {})
    return timed(lambda code: exec(code, session), 0)


def notebook():
    client = NotebookClient(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(SETUP)]), timeout=3600)
    with client.setup_kernel():
        client.execute_cell(client.nb.cells[0], 0)
        return timed(lambda code: client.execute_cell(nbformat.v4.new_code_cell(code), 0), 0)


def command():
    def run(words):
        subprocess.run([sys.executable, "-m", "raschreport", *words.split()], check=True, capture_output=True)

    return timed(run, 1)


def main():
    interfaces = {run.__name__: run for run in (python, notebook, command)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--through", nargs="+", choices=interfaces, default=list(interfaces))
    options, seconds = parser.parse_args(), {}
    for size in options.sizes:
        for name in options.through:
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(Path(folder)):
                write_data(*SIZES[size])
                seconds[size, name] = interfaces[name]()
    table = pd.DataFrame(seconds)
    print("Seconds", table.round(1), "Against the report", (table / table.loc["report"]).round(2), sep="\n\n")


if __name__ == "__main__":
    main()
