"""The calibration study's results as Markdown tables, each figure with its Monte Carlo error."""

import pandas as pd

FAMILIES = ["infit", "restscore", "q3", "dimensionality", "dif", "slopes", "nonuniform_dif", "person_fit"]
RULES = ["conditional", "theta", "conditional, singly", "theta, singly", "theta, ppp"]


def percent(values):
    values = values.dropna().astype(float)
    return f"{100 * values.mean():.1f} ({100 * values.sem():.1f})" if len(values) else ""


def markdown(title, table):
    table = table.reset_index().astype(str)
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return f"{title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def summary(rows, by, columns):
    groups = rows.groupby(by, sort=False)
    return groups[columns].agg(percent).assign(sets=groups.size())


def tables(results):
    results = sorted(results, key=lambda row: row["cell"])
    rows = pd.DataFrame(
        [row | {"scale": name} | own for row in results for name, own in row["scales"].items()]
    )
    true, faults = rows[rows["fault"] == ""], rows[rows["fault"].isin(["flat", "dependent"])].copy()
    gaps = pd.DataFrame(list(true["departure"]), index=true["scale"]).groupby("scale", sort=False)
    departure = pd.DataFrame(
        {
            "largest mean departure": gaps.mean().abs().max(axis=1).round(4),
            "largest in Monte Carlo errors": (gaps.mean() / gaps.sem()).abs().max(axis=1).round(1),
        }
    )
    faults[RULES] = faults[RULES].eq(False)
    biased = rows[rows["fault"] == "dif"].assign(**{"any other item": lambda t: t["others"] > 0})
    shaped = rows[rows["fault"] == "population"]
    sections = {
        "False flags, % of data sets": summary(true, "scale", FAMILIES),
        "By design": summary(true, ["scale", "n", "missing"], FAMILIES),
        "Coverage, %": summary(true, "scale", ["thresholds", "correlation", "impact"]),
        "Coverage by population, %": summary(shaped, ["planted", "n"], ["auto", "normal", "flexible"]),
        "Characteristic curves": summary(true, "scale", ["outside"]).join(departure),
        "Missed, %": summary(faults, "fault", RULES),
        "DIF flagged, %": summary(biased, "fault", ["found", "any other item"]),
    }
    return "\n\n".join(markdown(title, table) for title, table in sections.items())
