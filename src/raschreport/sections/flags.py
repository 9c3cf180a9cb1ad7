"""What was flagged, in which direction and how much: the facts that several sections speak of."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from raschreport.sections import wording as w
from raschreport.sections.results import Results, records
from raschreport.statistics.checks import FEWEST_ITEMS


def item_fit(r: Results, scale: str) -> pd.DataFrame:
    """Infit's columns beside item-restscore's (prefixed `gamma_`), worst first, with `kind` where flagged."""
    gamma = r("restscore", scale).drop(columns=["scale", "item"]).add_prefix("gamma_")
    table = r("infit", scale).join(gamma)
    under = np.where(table["flag"], table["excess"] > 0, table["gamma_excess"] < 0)
    return table.assign(
        tested=table["p_adj"].notna() | table["gamma_p_adj"].notna(),
        kind=np.where(table["flag"] | table["gamma_flag"], np.where(under, "underfit", "overfit"), ""),
        departure=(table["observed"] - table["expected"]).abs().round(2),
        gamma_departure=(table["gamma_observed"] - table["gamma_expected"]).abs().round(2),
    ).sort_values("departure", ascending=False, kind="stable")


def misfitting(r: Results, scale: str, kind: str = "") -> pd.DataFrame:
    table = item_fit(r, scale)
    return table[table["kind"] == kind] if kind else table[table["kind"] != ""]


def pairs(r: Results, scale: str) -> pd.DataFrame:
    """The pairs that could be checked, by how far Q3 exceeds its expectation."""
    table = r("q3", scale).dropna(subset="p_adj")
    excess = table["observed"] - table["expected"]
    labels = list(map(w.pair, table["item_1"], table["item_2"]))
    table = table.assign(excess=excess, departure=excess.round(2), label=labels)
    return table.sort_values("excess", ascending=False, kind="stable")


def dependent(r: Results, scale: str) -> pd.DataFrame:
    table = pairs(r, scale)
    return table[table["flag"]]


def biased(r: Results, scale: str) -> pd.DataFrame:
    table = r("dif", scale)
    return table[table["flag"]].sort_values("estimate", key=np.abs, ascending=False, kind="stable")


def sizeable(r: Results, scales: Iterable[str]) -> list[Any]:
    """The rows of flagged DIF that is not negligible, the largest first."""
    rows = [row for scale in scales for row in records(biased(r, scale)) if row.size != "negligible"]
    return sorted(rows, key=lambda row: -abs(row.estimate))


def half_width(table: pd.DataFrame) -> float:
    """Of the typical interval from `lower` to `upper`."""
    return round(float((table["upper"] - table["lower"]).median() / 2), 2)


def shortage(r: Results, scale: str) -> str:
    """Why a check of the residuals could not be made."""
    return "too few items" if len(r.analysis.scores[scale].top) < FEWEST_ITEMS else "too few people"


def untested(r: Results, scale: str, check: str) -> str:
    if len(r.analysis.scores[scale].top) < FEWEST_ITEMS:
        return f"{r.on(scale)}, {check} was not tested, because that takes {w.count(FEWEST_ITEMS, 'item')}."
    return f"{r.on(scale)}, {check} was not tested, because too few people are informative."


def nowhere_tested(r: Results, check: str) -> str:
    """The reason why a check was made on no scale."""
    if r.items < FEWEST_ITEMS:
        return f"{w.capital(check)} was not tested, because the residuals of two items mirror each other."
    return f"{w.capital(check)} was not tested, because too few people are informative."
