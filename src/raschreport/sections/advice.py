"""The `revise` steps that the findings under the recommended model suggest, printed as code that runs."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from raschreport.document.blocks import Block, Code, Section, Text, md
from raschreport.read import limits
from raschreport.sections import calibration, choice, flags, rules
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records
from raschreport.source import call
from raschreport.statistics.checks import FEWEST_ITEMS

_MOST_SUMMED = 4
_MOST_MERGED = 3
# A sum is missing if any part is. It must keep this share of the people who answered a part.
_LEAST_KEPT = 0.9


@dataclass(frozen=True)
class Step:
    problem: str
    action: str
    arguments: dict[str, Any]

    @property
    def text(self) -> Text:
        return md("{}: {}", self.action, Code(call("report.revise", self.arguments)))


def _summable(r: Results, columns: list[int]) -> bool:
    answered, count = r.analysis.patterns.values[:, columns] >= 0, r.analysis.patterns.count
    return bool(
        len(columns) <= min(_MOST_SUMMED, r.items - FEWEST_ITEMS + 1)
        and sum(r.responses.items[j].top for j in columns) < limits.CATEGORIES
        and count @ answered.all(axis=1) >= _LEAST_KEPT * (count @ answered.any(axis=1))
    )


def _combine(r: Results) -> Step | None:
    """Sum the most dependent pair, with any items that are markedly dependent on one of them."""
    found = pd.concat([flags.dependent(r, scale) for scale in choice.scales(r)])
    marked = found[found["departure"] >= rules.MARKED].sort_values("excess", ascending=False, kind="stable")
    position = {item.name: j for j, item in enumerate(r.responses.items)}
    chosen: list[str] = []
    for row in records(marked):
        if not chosen or row.item_1 in chosen or row.item_2 in chosen:
            wider = sorted({*chosen, row.item_1, row.item_2}, key=lambda name: position[name])
            if _summable(r, [position[name] for name in wider]):
                chosen = wider
    if not chosen:
        return None
    return Step("the marked dependence", f"sum {w.items(chosen)} into one item", {"combine": [chosen]})


def _drop(r: Results) -> Step | None:
    """A sum of dependent items is spared: what its parts share beyond the trait shows as underfit."""
    summed = r.derived(lambda step: len(step.parts) > 1)
    found = pd.concat([flags.misfitting(r, scale, "underfit") for scale in choice.scales(r)])
    marked = found[found["flag"] & (found["departure"] >= rules.MARKED) & ~found["item"].isin(summed)]
    if marked.empty or r.items <= FEWEST_ITEMS:
        return None
    worst = records(marked.nlargest(1, "departure"))[0].item
    return Step("the marked underfit", f"drop {w.item(worst)}", {"drop": [worst]})


def _split(r: Results) -> Step | None:
    """A flagged item that is still in the anchor may owe its shift to the others, so it is left whole."""
    worst = next((row for row in flags.sizeable(r, choice.scales(r)) if not row.anchor), None)
    if not worst:
        return None
    action = f"split {w.item(worst.item)} by {worst.variable}"
    return Step("the differential item functioning", action, {"split": {worst.item: worst.variable}})


def _merge(r: Results) -> Step | None:
    """Merge the weakest category with its less used neighbour, but not the lowest, which means absent."""
    weak = calibration.weak_category(r, choice.scales(r)[-1])
    if not weak or weak[1]["prob_never"].max() < rules.LIKELY:
        return None
    code, rows = weak
    used = r("responses")[r("responses")["item"].isin(rows["item"])].groupby("code")["n"].sum()
    upper = code if code - 1 > r.responses.lowest and used[code - 1] < used[code + 1] else code + 1
    action, merge = f"merge categories {n.whole(upper - 1)} and {n.whole(upper)}", {upper: upper - 1}
    if 2 * len(rows) > r.items and len({item.top for item in r.responses.items}) == 1:
        return Step("the weak category", action, {"recode": merge})
    items = list(rows[rows["prob_never"] >= rules.LIKELY].nlargest(_MOST_MERGED, "prob_never")["item"])
    return Step("the weak category", f"{action} of {w.items(items)}", {"recode": dict.fromkeys(items, merge)})


def steps(r: Results) -> list[Step]:
    """Dependence comes first, since it distorts the other checks."""
    return [step for find in (_combine, _drop, _split, _merge) if (step := find(r))]


def section(r: Results) -> Section:
    found, model = steps(r), r.model(choice.recommended(r))
    blocks: list[Block] = [
        w.finding(
            f"The findings under the {model} suggest the following {'step' if len(found) == 1 else 'steps'}.",
            "The data cannot say whether a change makes sense for the items’ content.",
            w.only(
                len(found) > 1,
                "One fault can cause others, so it is best to take one step and then check again.",
            ),
            w.only(r.responses.cautions, "The warnings in the summary should be considered first."),
        ),
        *(w.finding(md("To address {}, {}.", step.problem, step.text)) for step in found),
    ]
    if not found:
        blocks = [
            w.finding(
                f"No revision is suggested. Under the {model}, the checks flag no marked dependence, marked "
                "underfit, sizeable DIF or clearly weak category that a single step could remedy."
            )
        ]
    return Section("next_steps", "Suggested revisions", blocks)
