"""The tables of the diagnosis study, in Markdown. Figures are percentages of data sets."""

import pandas as pd
from diagnosis_simulate import CAUSES

FLAGS = ["slopes", "nonuniform_dif", "numeric_dif", "contrast", "disorder"]
LARGE = 800


def _markdown(title: str, table: pd.DataFrame) -> str:
    """Shares as percentages; whole numbers are counts."""
    cells = table.apply(
        lambda own: own.map("{:.0%}".format).str.rstrip("%").replace("nan", "") if own.dtype == float else own
    )
    rows = [[table.index.name or "", *table.columns], ["---"] * (table.shape[1] + 1), *cells.itertuples()]
    return "\n".join([f"{title}\n", *("| " + " | ".join(map(str, row)) + " |" for row in rows)])


def _frame(rows: list[dict]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    frame["cause"] = [" + ".join(own) or "none" for own in frame["planted"]]
    frame["first"] = [own[0][0] if own else "none" for own in frame["found"]]
    frame["causes"] = frame["planted"].map(len)
    frame["right"] = [
        first in (own or ["none"]) for first, own in zip(frame["first"], frame["planted"], strict=True)
    ]
    frame["all found"] = [set(row.planted) <= {cause for cause, _ in row.found} for row in frame.itertuples()]
    frame["no other"] = [set(row.planted) >= {cause for cause, _ in row.found} for row in frame.itertuples()]
    frame["hurdle"] = frame["chosen"] == "hurdle"
    frame["missing"] = frame["gaps"].map("{:.0%}".format).mask(frame["booklets"], "booklets")
    return frame


def _confusion(frame: pd.DataFrame) -> pd.DataFrame:
    order = [*CAUSES, "none"]
    table = pd.crosstab(frame["cause"], frame["first"], normalize="index").reindex(order, columns=order)
    mended = frame["mended"].astype(float).groupby(frame["cause"]).mean()
    table = table.where(table > 0).assign(sets=frame["cause"].value_counts(), mended=mended)
    return table.rename_axis(index="planted")


def _by_design(frame: pd.DataFrame) -> pd.DataFrame:
    parts = []
    for column in ("people", "items", "categories", "shape", "missing", "model"):
        planted = frame[(frame["causes"] == 1) & ((frame["people"] >= LARGE) | (column == "people"))]
        sound = frame[frame["causes"] == 0].groupby(column)["right"]
        own = {
            "first is right": planted.groupby(column)["right"].mean(),
            "mended": planted["mended"].astype(float).groupby(planted[column]).mean(),
            "diagnosis with no cause": 1 - sound.mean(),
            "sets with no cause": sound.size(),
        }
        parts.append(pd.DataFrame(own).rename(index=f"{column}: {{}}".format))
    return pd.concat(parts).rename_axis("design")


def _pairs(frame: pd.DataFrame) -> pd.DataFrame:
    columns = ["right", "all found", "no other"]
    parts = {cause: frame[[cause in own for own in frame["planted"]]] for cause in CAUSES} | {"all": frame}
    table = pd.DataFrame({name: own[columns].mean() for name, own in parts.items()}).T
    table.columns = ["first is one of them", "both are found", "nothing else is"]
    return table.assign(sets=[len(own) for own in parts.values()]).rename_axis("pairs with")


def _choice(frame: pd.DataFrame) -> pd.DataFrame:
    hurdle = frame["model"] == "hurdle"
    eligible = ~frame["reason"].isin(["inapplicable", "floor", "miskeyed"])
    parts = {
        "partial credit, no cause": (frame["model"] == "partial credit") & (frame["causes"] == 0),
        "partial credit, with causes": (frame["model"] == "partial credit") & (frame["causes"] > 0),
        "graded": frame["model"] == "graded",
        "of these, with many zeros in every item": ~hurdle & eligible,
        f"hurdle, no cause, n < {LARGE}": hurdle & (frame["causes"] == 0) & (frame["people"] < LARGE),
        f"hurdle, no cause, n ≥ {LARGE}": hurdle & (frame["causes"] == 0) & (frame["people"] >= LARGE),
        "hurdle, with a cause in presence": hurdle & (frame["causes"] > 0),
    }
    table = pd.DataFrame({name: frame[own][["hurdle", "right"]].mean() for name, own in parts.items()}).T
    table.columns = ["hurdle chosen", "first is right"]
    return table.assign(sets=[own.sum() for own in parts.values()]).rename_axis("data")


def _alarms(frame: pd.DataFrame) -> pd.DataFrame:
    """Graded responses are left out: the model does not hold for them, so a flag is no false alarm."""
    true = frame[(frame["causes"] == 0) & (frame["model"] != "graded")]
    flags = pd.DataFrame(
        [
            (scale if row.data in ("one trait", "hurdle") else f"pcm, {row.data}", name, flag)
            for row in true.itertuples()
            for name, scale, flag in row.flags
        ],
        columns=["scale", "name", "flag"],
    )
    grouped = pd.concat([flags, flags.assign(scale="together")]).groupby(["scale", "name"])["flag"]
    cells = (100 * grouped.mean()).map("{:.1f}".format) + grouped.size().map(" (of {})".format)
    return cells.unstack(fill_value="").reindex(columns=FLAGS, fill_value="")


def tables(rows: list[dict]) -> str:
    frame = _frame(rows)
    single = frame[(frame["data"] == "one trait") & (frame["causes"] < 2)]
    large = single[single["people"] >= LARGE]
    planted = large[large["causes"] == 1]
    parts = [
        f"{len(frame)} data sets. At n ≥ {LARGE}, the first is right in {planted['right'].mean():.1%} "
        f"and one step mends {planted['mended'].mean():.1%}. With no cause, at any n, "
        f"{1 - single.query('causes == 0')['right'].mean():.1%} get a diagnosis.",
        _markdown(f"First diagnosis, n ≥ {LARGE}", _confusion(large)),
        _markdown("By design", _by_design(single)),
        _markdown("Pairs of causes", _pairs(frame[frame["causes"] == 2])),
        _markdown("Choice of model", _choice(frame)),
        _markdown("False alarms", _alarms(frame)),
    ]
    return "\n\n".join(parts)
