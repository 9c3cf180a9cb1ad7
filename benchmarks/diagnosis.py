"""Does the diagnosis name the planted cause, and does its advice mend it?

    python benchmarks/diagnosis.py            # runs or resumes the study, then prints its tables

Each data set's result is a line of benchmarks/results/diagnosis-SEED.jsonl, so an interruption loses nothing.
"""

import argparse
import json
from dataclasses import asdict
from itertools import combinations
from pathlib import Path

import numpy as np
from diagnosis_simulate import CAUSES, Design, Questionnaire, questionnaire
from diagnosis_tables import FLAGS, tables

from raschreport.diagnosis import Diagnosis
from raschreport.responses import Responses, prepare, revise

# Each cell is a kind of data, the planted causes, and its data sets for every 100 of `--sets`.
CELLS = [
    ("one trait", (), 400),
    *(("one trait", (cause,), 100) for cause in CAUSES),
    *(("one trait", pair, 8) for pair in combinations(CAUSES, 2)),
    ("hurdle", (), 60),
    *(("hurdle", (cause,), 12) for cause in ("dependence", "dif", "discrimination")),
    ("0 to 10", (), 100),
    ("equal thresholds", (), 100),
]


def drawn(cell: int, number: int, seed: int) -> tuple[Design, Questionnaire]:
    (data, causes, _), rng = CELLS[cell], np.random.default_rng([seed, cell, number])
    fixed: dict[str, object] = {}
    if "disorder" in causes:
        fixed = {"categories": int(rng.choice([3, 4, 5, 7, 11]))}
    if len(causes) == 2:
        fixed |= {"people": int(rng.choice([800, 2000])), "items": int(rng.choice([10, 12, 15, 20]))}
    if data == "hurdle":
        fixed = {"model": "hurdle", "shape": str(rng.choice(["normal", "skewed"])), "booklets": False}
        fixed |= {"items": int(rng.integers(7, 13)), "categories": int(rng.choice([4, 4, 5]))}
    if data == "0 to 10":
        fixed = {"model": "partial credit", "people": 150, "categories": 11}
    if data == "equal thresholds":
        fixed = {"model": "partial credit", "spacing": 0.0, "categories": int(rng.choice([3, 5, 7, 11]))}
        fixed |= {"people": int(rng.choice([150, 400, 800])), "trait_sd": 0.7, "offset": 0.0}
    design = Design.drawn(rng, **fixed)
    return design, questionnaire(design, list(causes), rng)


def prepared(data: Questionnaire) -> Responses:
    """As a user would who knows the response format."""
    items = [name for name in data.frame if name.startswith("i")]
    codes = list(range(int(data.frame[items].max(axis=None)) + 1))
    return prepare(
        data.frame, items=items, groups="group", covariates="age", reverse=data.reverse, categories=codes
    )


def revised(responses: Responses, step: dict) -> list[Responses]:
    """The scales that a step leaves."""
    if "subscales" not in step:
        return [revise(responses, **step)[0]]
    names = [item.name for item in responses.items]
    return [
        revise(responses, drop=[n for n in names if n not in own])[0] for own in step["subscales"].values()
    ]


def one(cell: int, number: int, seed: int) -> dict:
    design, data = drawn(cell, number, seed)
    diagnosis = Diagnosis(prepared(data))
    step, major = diagnosis.next_step, [own for own in diagnosis.findings if own.matters]
    row = {"cell": cell, "number": number, "data": CELLS[cell][0], **asdict(design)}
    row |= {"planted": data.planted, "kinds": data.kinds, "found": [[own.cause, own.items] for own in major]}
    row |= {"chosen": diagnosis.choice.model, "reason": diagnosis.choice.reason, "end": diagnosis.outlook.end}
    if len(data.planted) == 1:
        scales = revised(diagnosis.responses, step) if step else []
        row["mended"] = bool(step) and all(Diagnosis(own).table.empty for own in scales)
    if not data.planted:
        scales = ["presence", "severity"] if design.model == "hurdle" else ["pcm"]
        evidence = {(name, scale): diagnosis.evidence(name, [scale]) for name in FLAGS for scale in scales}
        row["flags"] = [[*key, bool(table["flag"].any())] for key, table in evidence.items() if len(table)]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sets", type=int, default=130, help="data sets for each single cause")
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    path = Path(__file__).parent / "results" / f"diagnosis-{options.seed}.jsonl"
    path.parent.mkdir(exist_ok=True)
    # A last line that an interruption cut short is dropped.
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    path.write_text("".join(f"{line}\n" for line in lines))
    rows = [json.loads(line) for line in lines]
    done = {(row["cell"], row["number"]) for row in rows}
    wanted = [(c, n) for c, (*_, share) in enumerate(CELLS) for n in range(options.sets * share // 100)]
    with path.open("a") as file:
        for job in sorted(set(wanted) - done, key=lambda job: job[1] / CELLS[job[0]][2]):
            line = json.dumps(one(*job, options.seed))
            print(line, file=file, flush=True)
            rows.append(json.loads(line))
    print(tables(rows))


if __name__ == "__main__":
    main()
