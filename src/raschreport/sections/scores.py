"""The tables that turn a score into a measure: one for each scale, and for each group after a split."""

from dataclasses import replace

import numpy as np
import pandas as pd

from raschreport.document.blocks import Table, Text, md
from raschreport.responses.key import floor as points_floor
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records

_MOST_IN_MAIN_TEXT, _MOST_ROWS, _MOST_GROUPS = 31, 151, 12


def _table(r: Results, scale: str, key: str, group: str, table: pd.DataFrame) -> Table:
    scores = r.analysis.scores[scale]
    form = r.analysis.forms[group][scores.columns]
    on_scale = np.isin(np.arange(r.items), scores.columns[form])
    # What a person's codes add up to at a score of 0.
    floor = 0 if scale == "presence" else int(scores.offset[form].sum()) + points_floor(r.responses, on_scale)
    stride = -(-len(table) // _MOST_ROWS)
    rows = [
        [
            *map(n.whole, [row.score, row.score + floor] if floor else [row.score]),
            *map(n.number, (row.wle, row.wle_se, row.eap, row.eap_sd)),
            n.number(row.rescaled, 1),
        ]
        for row in records(table[(table["score"] % stride == 0) | (table["score"] == table["score"].max())])
    ]
    items = w.out_of(int(form.sum()), int(form.sum()), "item") + " of this group" * bool(group)
    condition = {
        "presence": "The score is the number of responses above the lowest category, for people who "
        f"answered {items}. The EAP is given that score alone.",
        "severity": f"The table holds only for people who answered {items} above the lowest category; anyone "
        "else is measured on the items that they did.",
    }.get(scale, f"The table holds only for people who answered {items}.")
    header: list[Text] = [
        "Score",
        *["Sum of codes"] * bool(floor),
        "WLE",
        md("*SE*"),
        "EAP",
        md("*SD*"),
        "0–100",
    ]
    note = w.say(
        condition,
        w.only(floor, "The score counts each item from its lowest used category on this scale."),
        md(
            "WLE and EAP are in logits, with their standard error (*SE*) and posterior standard deviation "
            "(*SD*); 0–100 is a linear rescaling of the WLE{}.",
            ", the same for all groups" * bool(group),
        ),
        w.only(stride > 1, f"Scores are shown in steps of {stride}; the exported tables hold them all."),
    )
    whole = bool(group) or scores.mask.all(axis=1).any()
    apart = scale != r.scales[0] or len(r("scores", scale)) > _MOST_IN_MAIN_TEXT or not whole
    title = f"From score to measure{r.of(scale)}" + f", for {w.group(group)}" * bool(group)
    return Table(key, title, header, rows, "r" * len(header), note, apart)


def tables(r: Results, scale: str) -> list[Table]:
    """With many groups, the later tables are spare."""
    made = []
    for number, (group, table) in enumerate(r("scores", scale).groupby("group", sort=False), 1):
        own = _table(r, scale, f"{scale}_scores" + f"_{number}" * (number > 1), str(group), table)
        made.append(replace(own, spare=number > _MOST_GROUPS))
    return made
