"""Observed sum scores against those that a model simulates, from its posterior or its priors."""

from collections import Counter
from typing import Any

from raschreport.document.blocks import Text
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results


def _miss(row: Any) -> str:
    """Judged against the interval as it is printed, in whole people."""
    if row.observed > round(row.upper):
        return "too few"
    return "too many" if row.observed < round(row.lower) else ""


def coverage(r: Results, table: str) -> str:
    rows = r.rows(table)
    outside = Counter(dict.fromkeys(r.analysis.described, 0))
    outside.update(row.model for row in rows if _miss(row))
    total = len(rows) // len(outside)
    if not any(outside.values()):
        which = " of both models" * r.hurdle
        return f"The observed count lies within the 95% interval{which} at every sum score."
    cases = [
        (w.spelled(count) if position else w.out_of(count, total, "sum score"))
        + f" under the {r.model(name)}" * r.hurdle
        for position, (name, count) in enumerate(outside.most_common())
    ]
    return f"The observed count lies outside the 95% interval at {', and at '.join(cases)}."


def floor(r: Results) -> Text | None:
    rows = [row for row in r.rows("sum_scores") if row.score == 0]
    misses = list(map(_miss, rows))
    if not rows[0].observed and not any(misses):
        return None
    cases = [
        f"the {r.model(row.model)} predicts {n.whole(row.expected)} "
        f"{n.interval(row.lower, row.upper, n.whole)}"
        for row in rows
    ]
    readings = [miss or "in line with the data" for miss in misses]
    if len(set(readings)) == len(rows):
        text = w.clauses(list(map("{}, which is {}".format, cases, readings)))
    else:
        text = f"{w.some(cases)}; both are {readings[0]}"
    return f"The floor, a sum score of zero, holds {w.people(rows[0].observed)}. {w.capital(text)}."
