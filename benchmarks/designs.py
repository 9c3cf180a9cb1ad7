"""Do the intervals of change and of correlations cover the truth, and do repeated rows raise false alarms?

    python benchmarks/designs.py            # runs or resumes the study, then prints its tables

Each data set's results are a line of benchmarks/results/designs.jsonl, so an interruption loses nothing.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from designs_simulate import CONTROL, SD, TREATMENT, battery, trial

from raschreport import RaschReport
from raschreport.models.population import Population
from raschreport.models.sampling import Run, fit_model

RESULTS = Path(__file__).parent / "results" / "designs.jsonl"
CORRELATIONS = np.array([[1, 0.9, 0.3], [0.9, 1, 0.6], [0.3, 0.6, 1]])
TRIALS = {
    "300 people, 3 occasions, dropout": {"people": 300, "occasions": 3, "dropout": True},
    "100 people, 5 items, a floor, dropout": {"people": 100, "items": 5, "floor": 1.5, "dropout": True},
    "300 people, skewed trait, dropout": {"people": 300, "skewed": True, "dropout": True},
    "200 people, 4 occasions, carry-over": {"people": 200, "occasions": 4, "carry_over": 0.4},
}
UNCHANGED = {
    "10 items of 4 categories": {"items": 10},
    "5 items of 4 categories": {"items": 5},
    "5 items of 4 categories, a floor": {"items": 5, "floor": 1.5},
    "9 items of 4 categories, a floor": {"items": 9, "floor": 1.5},
    "10 binary items": {"items": 10, "top": 1},
    "10 items of 4 categories, carry-over": {"items": 10, "carry_over": 0.4},
}


def quickly(frame, **options):
    """A report with a normal population and one short run."""
    report = RaschReport(frame, model="pcm", population="normal", progress=False, **options)
    for part in report._whole.parts.values():
        part.population = Population(tuple(part.required_groups))
        part.fits.made["pcm"] = fit_model(part.modes["pcm"], Run(150, 2, warm_up=75, retries=0))
    return report


def repeated(frame):
    return quickly(frame, items="q*", id="id", time="visit", groups="arm")


def interval(what, row, truth, prefix=""):
    estimate = row[prefix.rstrip("_") or "estimate"]
    return what, float(row[f"{prefix}lower"] <= truth <= row[f"{prefix}upper"]), float(estimate - truth)


def alarms(report, by, checks):
    dif = report.tables["dif"]
    found = {f"DIF by {name}": dif["flag"][dif["variable"] == name].any() for name in by}
    return found | {name: report.tables[name]["flag"].any() for name in checks}


def of_trial(design, seed):
    """(what, whether the interval covers or the flag is raised, error) for each result of a data set."""
    frame = trial(seed=seed, **design)
    report = repeated(frame)
    for row in report.tables["change"].to_dict("records"):
        treated = {"": 0.5, "control": 0, "treated": 1}[row["group"]]
        truth = (row["time"] - 1) * (CONTROL + TREATMENT * treated)
        yield interval("change by group" if row["group"] else "change", row, truth)
        if row["group"]:
            yield interval("correlation", row, 0.7, "correlation_")
        elif np.isfinite(row["correlation_apart"]):
            between = ((row["time"] - 1) * TREATMENT / 2 / SD) ** 2
            yield "correlation apart", np.nan, row["correlation_apart"] - 0.7 / np.sqrt(1 + between)
    for row in report.tables["change_difference"].to_dict("records"):
        yield interval("difference", row, (row["time"] - 1) * TREATMENT)
    yield "flag: carry-over", float(report.tables["carry_over"]["flag"][0]), np.nan
    if "carry_over" in design:
        found = alarms(report, ["arm", "visit"], ["infit", "q3", "dimensionality"])
        found["diagnosis"] = len(report.tables["diagnosis"]) > 0
        stacked = quickly(frame, items="q*", groups="arm")
        found["DIF by arm, rows taken as people"] = alarms(stacked, ["arm"], [])["DIF by arm"]
        yield from ((f"flag: {name}", float(raised), np.nan) for name, raised in found.items())


def of_subscales(seed):
    report = quickly(battery(200, seed, CORRELATIONS), items={own: f"{own}*" for own in "abc"})
    truths = CORRELATIONS[np.triu_indices(3, 1)]
    for row, truth in zip(report.tables["correlations"].to_dict("records"), truths, strict=True):
        yield interval(f"correlation of {truth}", row, truth)
    yield "flag: misplaced item", float(report.tables["item_placement"]["flag"].any()), np.nan


def of_unchanged(design, seed):
    report = repeated(trial(5000, seed, correlation=1, moves=0, **design))
    yield "flag: reliable", float(report.changes["reliable"].mean()), np.nan


def jobs(sets):
    """(the cell, the data set's number, its results when they are asked for)."""
    for cell, design in UNCHANGED.items():
        yield f"5,000 unchanged, {cell}", 0, of_unchanged(design, 0)
    for number in range(sets):
        for place, (cell, design) in enumerate(TRIALS.items()):
            yield cell, number, of_trial(design, [place, number])
        yield "200 people, 3 subscales of 5 items", number, of_subscales(number)


def tables(lines):
    rows = [(line["cell"], line["number"], *own) for line in lines for own in line["found"]]
    table = pd.DataFrame(rows, columns=["cell", "number", "what", "share", "error"])
    summary = table.groupby(["cell", "what"], sort=False).agg(
        sets=("number", "nunique"),
        results=("number", "size"),
        share=("share", "mean"),
        bias=("error", "mean"),
    )
    return summary.round(3).to_string()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sets", type=int, default=100, help="data sets per cell")
    sets = parser.parse_args().sets
    warnings.filterwarnings("ignore", category=UserWarning)  # cautions about the simulated data
    RESULTS.parent.mkdir(exist_ok=True)
    text = RESULTS.read_text() if RESULTS.exists() else ""
    lines = [json.loads(line) for line in text.splitlines()]
    done = {(line["cell"], line["number"]) for line in lines}
    with RESULTS.open("a") as file:
        for cell, number, found in jobs(sets):
            if (cell, number) not in done:
                lines.append({"cell": cell, "number": number, "found": list(found)})
                print(json.dumps(lines[-1]), file=file, flush=True)
    print(tables(lines))


if __name__ == "__main__":
    main()
