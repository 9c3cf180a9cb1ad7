"""The `revise` steps that the findings suggest. Each is printed as code that runs."""

from dataclasses import dataclass
from typing import Any

from raschreport.document.blocks import Code, Text, md
from raschreport.read import limits
from raschreport.responses.phrases import listed
from raschreport.sections import calibration, flags
from raschreport.sections.results import LIKELY, MARKED_INFIT, MARKED_Q3, Results
from raschreport.source import call
from raschreport.statistics.checks import FEWEST_ITEMS


@dataclass(frozen=True)
class Step:
    action: str
    arguments: dict[str, Any]

    @property
    def code(self) -> Code:
        return Code(call("report.revise", self.arguments))

    @property
    def sentence(self) -> Text:
        return md("If the items' content supports it, one remedy is to {}: {}.", self.action, self.code)


def combine_items(r: Results) -> Step | None:
    """Sum the most dependent pair, with any items that are markedly dependent on either of them."""
    marked = flags.dependent(r, "pcm").query("excess.round(2) >= @MARKED_Q3")
    position = {item.name: j for j, item in enumerate(r.responses.items)}
    answered, count = r.analysis.patterns.values >= 0, r.analysis.patterns.count
    chosen: list[str] = []
    for row in marked.itertuples():
        if chosen and row.item_1 not in chosen and row.item_2 not in chosen:
            continue
        wider = sorted({*chosen, row.item_1, row.item_2}, key=lambda name: position[name])
        columns = [position[name] for name in wider]
        # A sum is missing if any part is, so it must not cost many responses.
        kept = count @ answered[:, columns].all(axis=1) >= 0.9 * (count @ answered[:, columns].any(axis=1))
        fits = sum(r.responses.items[j].top for j in columns) < limits.CATEGORIES
        if kept and fits and len(wider) <= min(4, r.items - FEWEST_ITEMS + 1):
            chosen = wider
    return Step(f"sum {listed(chosen)} into one item", {"combine": [chosen]}) if chosen else None


def drop_item(r: Results) -> Step | None:
    worst = list(flags.misfitting(r, "pcm", "underfit").query("size >= @MARKED_INFIT")["item"][:1])
    return Step(f"drop {worst[0]}", {"drop": worst}) if worst and r.items > FEWEST_ITEMS else None


def split_item(r: Results) -> Step | None:
    for row in flags.biased(r, "pcm").itertuples():
        if row.size != "negligible" and r.items >= FEWEST_ITEMS:
            return Step(f"split {row.item} by {row.variable}", {"split": {row.item: row.variable}})
    return None


def merge_categories(r: Results) -> Step | None:
    """Merge the weakest category with its less used neighbour, but never with the lowest, which means absent."""
    weak = calibration.weak_category(r, "pcm")
    if not weak or weak[1]["prob_never"].max() < LIKELY:
        return None
    code, rows = weak
    used = r("responses")[r("responses")["item"].isin(rows["item"])].groupby("code")["n"].sum()
    upper = code if code - 1 > r.responses.lowest and used[code - 1] < used[code + 1] else code + 1
    action, merge = f"merge categories {upper - 1} and {upper}", {upper: upper - 1}
    if 2 * len(rows) > r.items and len({item.top for item in r.responses.items}) == 1:
        return Step(action, {"recode": merge})
    items = list(rows.nlargest(3, "prob_never").query("prob_never >= @LIKELY")["item"])
    return Step(f"{action} of {listed(items)}", {"recode": dict.fromkeys(items, merge)})


def next_step(r: Results) -> Step | None:
    """Dependence comes first, since it distorts the other checks."""
    return combine_items(r) or drop_item(r) or split_item(r) or merge_categories(r)
