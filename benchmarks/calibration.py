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
from calibration_tables import tables
from joblib import Parallel, delayed
from simulate import GROUP_DIFFERENCE, simulate

from raschreport.analysis import Analysis
from raschreport.models.sampling import Run, fit_model
from raschreport.progress import Progress
from raschreport.responses import prepare
from raschreport.settings import Settings
from raschreport.statistics import checks, dif
from raschreport.statistics.replication import Replication
from raschreport.statistics.summaries import ALPHA

RESULTS = Path(__file__).parent / "results" / "calibration.jsonl"
SCALES = {"pcm": "pcm", "presence": "hurdle", "severity": "hurdle"}
CELLS = [
    (model, n, gaps, "", "") for model in ("pcm", "hurdle") for n in (300, 1000) for gaps in (0.0, 0.1)
] + [
    (model, 1000, 0.0, fault, scale)
    for fault in ("flat", "dependent", "dif")
    for scale, model in SCALES.items()
]
# A ratio of two middling miss rates needs more data sets than one rate does.
QUADRUPLED = [("flat", "presence"), ("flat", "severity")]
KEYS = ["model", "n", "missing", "fault", "planted"]


def true_model(analysis, data, name):
    """What one scale of a data set with no fault flags, and what its intervals cover."""
    scale = analysis.scales[name]
    found = analysis.replications[name]
    families = {
        f.__name__: f(found) for f in (checks.infit, checks.restscore, checks.q3, checks.dimensionality)
    }
    families["dif"] = analysis.tables["dif"].query("scale == @name")
    result = {family: bool(table["flag"].any()) for family, table in families.items()}
    thresholds = analysis.tables["thresholds"].query("scale == @name")
    scores = scale.scores
    truth = data.thresholds[name][
        scores.columns[scores.item_of],
        scores.offset[scores.item_of] + scores.step_of - 1 - (name == "severity"),
    ]
    truth = truth - truth[scores.estimable].mean()
    result["thresholds"] = float(((thresholds["lower"] <= truth) & (truth <= thresholds["upper"])).mean())
    impact = analysis.tables["impact"].query("scale == @name").iloc[0]
    result["impact"] = bool(impact["lower"] <= GROUP_DIFFERENCE <= impact["upper"])
    curves = checks.characteristic_curves(found)
    result["outside"] = float((~curves["observed"].between(curves["lower"], curves["upper"])).mean())
    # The sum over items is zero by construction, so follow single items: the easiest, middle and hardest.
    curves = curves[curves["item"].isin([0, 4, 8])]
    third = np.ceil(3 * curves["bin"] / curves["bin"].max()).astype(int)
    gaps = (curves["observed"] - curves["expected"]).groupby([curves["item"], third]).mean()
    result["departure"] = {f"{item}/{part}": gap for (item, part), gap in gaps.items()}
    if name == "severity":
        row = analysis.tables["population"].query("parameter == 'correlation'").iloc[0]
        result["correlation"] = bool(row["lower"] <= data.correlation <= row["upper"])
    return result


def planted_fault(analysis, data, name, fault, seed):
    scale = analysis.scales[name]
    if fault == "dif":
        table = dif.dif(scale, analysis.groupings[0])
        hit = table["item"] == data.faulty[0]
        return {"found": bool(table["flag"][hit].any()), "others": int(table["flag"][~hit].sum())}
    result = {}
    for residuals in ("conditional", "theta"):
        found = Replication(scale, residuals, seed)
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


def one(cell, number):
    model, n, missing, fault, planted = CELLS[cell]
    data = simulate(model, n, [cell, number], missing=missing, fault=fault, scale=planted)
    frame = pd.DataFrame(data.values).where(data.values >= 0).assign(group=data.group)
    responses = prepare(frame, items=list(range(9)), groups="group", lowest=0)
    analysis = Analysis(responses, Settings(seed=number), Progress(False), models=[model])
    analysis.fits.made[model] = fit_model(analysis.models[model], Run(500, 2, number, retries=0))
    if fault:
        scales = {planted: planted_fault(analysis, data, planted, fault, number)}
    else:
        scales = {name: true_model(analysis, data, name) for name in analysis.scales}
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
    parser.add_argument("--sets", type=int, default=100, help="data sets per cell")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    RESULTS.parent.mkdir(exist_ok=True)
    done = {(row["cell"], row["number"]) for row in finished()}
    sets = [options.sets * (4 if cell[3:] in QUADRUPLED else 1) for cell in CELLS]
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
