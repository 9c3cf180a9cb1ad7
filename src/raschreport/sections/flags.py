"""What was flagged, in which direction and how much: the facts that several sections speak of."""

import numpy as np
import pandas as pd

from raschreport.sections.results import Results


def item_fit(r: Results, scale: str) -> pd.DataFrame:
    """Infit's columns beside item-restscore's (prefixed `gamma_`), worst first, with `kind` where flagged."""
    gamma = r("restscore", scale).drop(columns=["scale", "item"]).add_prefix("gamma_")
    table = r("infit", scale).join(gamma)
    under = np.where(table["flag"], table["excess"] > 0, table["gamma_excess"] < 0)
    kind = np.where(table["flag"] | table["gamma_flag"], np.where(under, "underfit", "overfit"), "")
    table = table.assign(kind=kind, size=(table["observed"] - table["expected"]).abs().round(2))
    return table.sort_values("size", ascending=False, kind="stable")


def misfitting(r: Results, scale: str, kind: str = "") -> pd.DataFrame:
    table = item_fit(r, scale)
    return table[table["kind"] == kind] if kind else table[table["kind"] != ""]


def pairs(r: Results, scale: str) -> pd.DataFrame:
    """The pairs that could be checked, by how far Q3 exceeds its expectation."""
    table = r("q3", scale).dropna(subset="p_adj")
    table = table.assign(excess=table["observed"] - table["expected"])
    table["label"] = [f"{a}–{b}" for a, b in zip(table["item_1"], table["item_2"], strict=True)]
    return table.sort_values("excess", ascending=False, kind="stable")


def dependent(r: Results, scale: str) -> pd.DataFrame:
    table = pairs(r, scale)
    return table[table["flag"]]


def biased(r: Results, scale: str) -> pd.DataFrame:
    table = r("dif", scale)
    return table[table["flag"]].sort_values("estimate", key=np.abs, ascending=False, kind="stable")
