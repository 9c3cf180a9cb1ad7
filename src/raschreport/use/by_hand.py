"""The tables behind the page for scoring by hand. Sums are of points; see `responses.key`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from raschreport.responses import key
from raschreport.statistics.dif import FEWEST_PEOPLE
from raschreport.statistics.hurdle_table import hurdle_table

if TYPE_CHECKING:
    from raschreport.analysis import Analysis

HURDLE = "group present sum presence_eap presence_sd severity_eap severity_sd rescaled"
PRECISION = "scale n difference se_table se_pattern"


def scoring_key(a: "Analysis") -> pd.DataFrame:
    scores = a.scores["pcm"]
    table = key.key(a.responses, scores.offset, scores.offset + scores.top)
    groups = {item.column: ", ".join(split.groups[0] for split in item.splits) for item in a.responses.items}
    return table.assign(group=[groups[item] for item in table["item"]])


def sums(a: "Analysis") -> Iterator[pd.DataFrame]:
    """The partial credit rows of `tables["scores"]`, by the sum of points."""
    table, offset = a.table("scores", ["pcm"]), a.scores["pcm"].offset.astype(int)
    for group, own in table.groupby("group", sort=False):
        form = a.forms[str(group)]
        total = own["score"] + key.floor(a.responses, form) + form @ offset
        columns = {"sum": total, "measure": own["wle"], "se": own["wle_se"], "rescaled": own["rescaled"]}
        yield pd.DataFrame({"group": group, **columns})


def hurdle_scores(a: "Analysis") -> list[pd.DataFrame]:
    """Where the hurdle model is reported. `rescaled` maps severity to 0 to 100."""
    if a.reported != "hurdle":
        return []
    fit, tables = a.fits["hurdle"], []
    presence, how_much = fit.specification.parts
    for group, form in a.forms.items():
        own = hurdle_table(presence, how_much, a.patterns.lowest_positive, form, fit.summary.points)
        tables.append(own.assign(group=group, sum=own["total"] + key.floor(a.responses, form)))
    table = pd.concat(tables, ignore_index=True)
    severity = table["severity_eap"].where(table["present"] > 0)
    return [
        table.assign(rescaled=100 * (severity - severity.min()) / (severity.max() - severity.min()))[
            HURDLE.split()
        ]
    ]


def hurdle_precision(a: "Analysis") -> list[pd.DataFrame]:
    """What that table loses against the whole pattern, as root mean squares over the people who answered a
    whole form and have an item present."""
    if a.reported != "hurdle":
        return []
    table, values, found = a.table("hurdle_scores", ["hurdle"]), a.patterns.values, []
    for group, form in a.forms.items():
        rows = np.flatnonzero(((values >= 0) == form).all(axis=1) & (values > 0).any(axis=1))
        own = values[rows][:, form]
        people = (
            a.located["hurdle"]
            .iloc[rows]
            .assign(
                group=group,
                present=(own > 0).sum(axis=1),
                sum=own.sum(axis=1, dtype=int) + key.floor(a.responses, form),
                count=a.patterns.count[rows],
            )
        )
        found.append(people.merge(table, on=["group", "present", "sum"], suffixes=("", "_table")))
    both = pd.concat(found)
    if (people_count := int(both["count"].sum())) < FEWEST_PEOPLE:
        return []

    def typical(values: pd.Series) -> float:
        return float(np.sqrt(np.average(values**2, weights=both["count"])))

    lost = [
        [scale, people_count, typical(both[f"{scale}_eap_table"] - both[f"{scale}_eap"])]
        + [typical(both[f"{scale}_sd{source}"]) for source in ("_table", "")]
        for scale in ("presence", "severity")
    ]
    return [pd.DataFrame(lost, columns=PRECISION.split())]
