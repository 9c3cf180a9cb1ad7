"""Do the flags fire as often as they claim, and do they find planted faults?

    python benchmarks/calibration.py            # runs or resumes the study, then prints its tables

Each data set's result is a line of benchmarks/results/calibration.jsonl, so an interruption loses nothing.
"""

import argparse
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
from calibration_tables import FAMILIES, tables
from joblib import Parallel, delayed
from simulate import GROUP_DIFFERENCE, POPULATIONS, answers, simulate

from raschreport.analysis import Analysis
from raschreport.progress import Progress
from raschreport.responses import prepare
from raschreport.settings import Settings
from raschreport.statistics import checks
from raschreport.statistics.replication import Replication
from raschreport.statistics.summaries import ALPHA

RESULTS = Path(__file__).parent / "results" / "calibration.jsonl"
SCALES = {"pcm": "pcm", "presence": "hurdle", "severity": "hurdle"}
TRUE = [(model, n, gaps, "", "") for model in ("pcm", "hurdle") for n in (300, 1000) for gaps in (0.0, 0.1)]
SHAPES = [("pcm", n, 0.0, "population", shape) for shape in POPULATIONS for n in (500, 2000)]
FAULTS = [
    (model, 1000, 0.0, f, scale) for f in ("flat", "dependent", "dif") for scale, model in SCALES.items()
]
CELLS = [*TRUE, *SHAPES, *FAULTS]
KEYS = ["model", "n", "missing", "fault", "planted"]


def rows_of(analysis, table, scale):
    """One scale's rows of a table. Only its own model is fitted."""
    found = analysis.table(table, [SCALES[scale]])
    return found[found["scale"].isin([scale, SCALES[scale]])]


def coverage(analysis, name, thresholds):
    """The share of intervals that hold the true thresholds (items x steps), counted from the same origin."""
    table, scores = rows_of(analysis, "thresholds", name), analysis.scores[name]
    steps = scores.offset[scores.item_of] + scores.step_of - 1 - (name == "severity")
    truth = thresholds[scores.columns[scores.item_of], steps]
    truth = truth - truth[scores.estimable].mean()
    return float(((table["lower"] <= truth) & (truth <= table["upper"])).mean())


def true_model(analysis, data, name):
    """What one scale of a data set with no fault flags, and what its intervals cover."""
    result = {family: bool(rows_of(analysis, family, name)["flag"].any()) for family in FAMILIES}
    result["thresholds"] = coverage(analysis, name, data.thresholds[name])
    impact = rows_of(analysis, "impact", name).iloc[0]
    result["impact"] = bool(impact["lower"] <= GROUP_DIFFERENCE <= impact["upper"])
    curves = rows_of(analysis, "characteristic_curves", name)
    result["outside"] = float((~curves["observed"].between(curves["lower"], curves["upper"])).mean())
    # The sum over items is zero by construction, so follow single items: the easiest, middle and hardest.
    curves = curves[curves["item"].isin([0, 4, 8])]
    third = np.ceil(3 * curves["bin"] / curves["bin"].max()).astype(int)
    gaps = (curves["observed"] - curves["expected"]).groupby([curves["item"], third]).mean()
    result["departure"] = {f"{item}/{part}": gap for (item, part), gap in gaps.items()}
    if name == "severity":
        row = rows_of(analysis, "population", name).query("parameter == 'correlation'").iloc[0]
        result["correlation"] = bool(row["lower"] <= data.correlation <= row["upper"])
    return result


def planted_fault(analysis, data, name, fault, seed):
    if fault == "dif":
        table = rows_of(analysis, "dif", name)
        hit = table["item"] == data.faulty[0]
        return {"found": bool(table["flag"][hit].any()), "others": int(table["flag"][~hit].sum())}
    result, parts = {}, [own.scores for own in analysis.scales_of(SCALES[name])]
    for residuals in ("conditional", "theta"):
        found = Replication(analysis.scales[name], residuals, seed, parts)
        if fault == "flat":
            row = checks.infit(found).query("item == @data.faulty[0]").iloc[0]
            too_high = row["excess"] > 0
        else:
            row = checks.q3(found).query("item_1 == @data.faulty[0] and item_2 == @data.faulty[1]").iloc[0]
            too_high = row["observed"] > row["expected"]
        result[residuals] = bool(row["flag"] and too_high)
        result[f"{residuals}, singly"] = bool(row["p_single"] < ALPHA and too_high)
    # The customary rule: the paired probability, in either tail for an item and the upper one for a pair.
    result["theta, ppp"] = bool(row["ppp"] > 1 - ALPHA / (2 if fault == "flat" else 1))
    return result


def analysed(values, number, group=None, **settings):
    frame = pd.DataFrame(values).where(values >= 0).assign(group=group)
    responses = prepare(frame, items=list(range(9)), groups=None if group is None else "group", lowest=0)
    return Analysis(responses, Settings(seed=number, draws=500, chains=2, **settings), Progress(False))


def other_population(shape, n, rng, number):
    values, thresholds = answers(POPULATIONS[shape](rng, n), rng)
    analyses = {kind: analysed(values, number, model="pcm", population=kind) for kind in ("auto", "normal")}
    result = {kind: coverage(analysis, "pcm", thresholds) for kind, analysis in analyses.items()}
    return result | {"flexible": analyses["auto"].population.shape is not None}


def one(cell, number):
    model, n, missing, fault, planted = CELLS[cell]
    if fault == "population":
        scales = {"pcm": other_population(planted, n, np.random.default_rng([cell, number]), number)}
    else:
        data = simulate(model, n, [cell, number], missing=missing, fault=fault, scale=planted)
        analysis = analysed(
            data.values, number, data.group, model=model, population="auto" if model == "pcm" else "normal"
        )
        if fault:
            scales = {planted: planted_fault(analysis, data, planted, fault, number)}
        else:
            scales = {name: true_model(analysis, data, name) for name in SCALES if SCALES[name] == model}
    return dict(zip(KEYS, CELLS[cell], strict=True)) | {"cell": cell, "number": number, "scales": scales}


def finished():
    """The results so far. A last line that an interruption cut short is dropped."""
    text = RESULTS.read_text() if RESULTS.exists() else ""
    whole = text[: text.rfind("\n") + 1]
    if whole != text:
        RESULTS.write_text(whole)
    return [json.loads(line) for line in whole.splitlines()]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sets", type=int, default=40, help="data sets per cell of a true model")
    parser.add_argument("--others", type=int, default=10, help="data sets per population or fault")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    RESULTS.parent.mkdir(exist_ok=True)
    done = {(row["cell"], row["number"]) for row in finished()}
    sets = [options.sets if design in TRUE else options.others for design in CELLS]
    wanted = [(c, number) for number in range(max(sets)) for c in range(len(CELLS)) if number < sets[c]]
    todo = [job for job in wanted if job not in done]
    with RESULTS.open("a") as file:
        for row in Parallel(options.jobs, return_as="generator_unordered")(
            delayed(one)(*job) for job in todo
        ):
            print(json.dumps(row), file=file, flush=True)
    print(tables(finished()))


if __name__ == "__main__":
    main()
