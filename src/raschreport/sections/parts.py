"""The section that compares presence with severity."""

import numpy as np
import pandas as pd

from raschreport.document.blocks import Section, Table, Text, md
from raschreport.sections import flags
from raschreport.sections import wording as w
from raschreport.sections.models import why_no_hurdle
from raschreport.sections.results import Results

_TITLE = "Presence and severity compared"
_PLACES = {
    (True, False): "in presence alone",
    (False, True): "in severity alone",
    (True, True): "in both parts",
    (False, False): "in neither part",
}


def _traced(noun: str, found: dict[str, pd.Series]) -> Text | None:
    """Where the things flagged on the partial credit scale are flagged again, and what is flagged anew."""
    presence, severity, whole = (set(found[scale]) for scale in ("presence", "severity", "pcm"))
    places: dict[str, list[str]] = {place: [] for place in _PLACES.values()}
    for name in found["pcm"]:
        places[_PLACES[name in presence, name in severity]].append(name)
    clauses = [f"{place} for {w.some(names, 4)}" for place, names in places.items() if names]
    new = [name for name in dict.fromkeys([*found["presence"], *found["severity"]]) if name not in whole]
    if not clauses and not new:
        return None
    return w.say(
        w.only(
            clauses, f"The {noun} found on the partial credit scale is flagged again {'; '.join(clauses)}."
        ),
        w.only(new, f"Only the hurdle model's parts show {noun} in {w.some(new, 4)}."),
    )


def section(r: Results) -> Section:
    if not r.hurdle:
        return Section("parts", _TITLE, [w.paragraph(f"There are no parts to compare: {why_no_hurdle(r)}.")])
    rows, cells, residuals = [], {}, {}
    for scale in r.scales:
        scores, given = r.analysis.scores[scale], r.analysis.scales[scale].conditional
        cells[scale], residuals[scale] = (
            int(scores.frequencies.sum()),
            int(given.size[given.informative].sum()),
        )
        error = np.sqrt(np.average(r.analysis.located[f"{scale}_sd"] ** 2, weights=scores.count))
        counts = cells[scale], scores.count[scores.mask.any(axis=1)].sum(), residuals[scale]
        counts += len(flags.misfitting(r, scale)), len(flags.dependent(r, scale))
        rows.append([r.label(scale), *(f"{count:,}" for count in counts), w.number(error)])
    table = Table(
        "parts",
        "What each scale rests on, and what it flags",
        ["Scale", "Responses", "People", "With residuals", "Items flagged", "Pairs flagged", "Error"],
        rows,
        "lrrrrrr",
        md(
            "People = those with a response on the scale; With residuals = those whose total leaves their pattern "
            "open; Error = root mean square of all people's posterior *SD*s, in logits."
        ),
    )
    thinner = min(("presence", "severity"), key=lambda scale: residuals[scale])
    other = "presence" if thinner == "severity" else "severity"
    amount = w.paragraph(
        md(
            "Severity is measured only where a response is above the lowest category, which gives it {} responses, "
            "{} of all ({}).",
            *(f"{cells['severity']:,}", w.percent(cells["severity"] / cells["pcm"]), w.table("parts")),
        ),
        f"The number of people whose pattern can test the model is {residuals['presence']:,} for presence and "
        f"{residuals['severity']:,} for severity.",
        w.only(
            residuals[thinner] < 0.75 * residuals[other],
            f"Checks of {thinner} therefore rest on less, and fewer flags there need not mean better fit.",
        ),
    )
    items = _traced("item misfit", {scale: flags.misfitting(r, scale)["item"] for scale in r.scales})
    pairs = _traced("dependence", {scale: flags.dependent(r, scale)["label"] for scale in r.scales})
    traced = (
        w.finding(items, pairs) if items or pairs else w.finding("No item or pair is flagged on any scale.")
    )
    return Section("parts", _TITLE, [amount, traced, table])
