"""The link to an anchor's metric: which items drift, and how firm the link is."""

import math
from typing import Any

from raschreport.document.blocks import Figure, Section, Table, Text, md
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records
from raschreport.sections.topic import Topic

_MOST_NAMED = 6


def _source(r: Results) -> str:
    anchor = r.analysis.terms.anchor
    assert anchor is not None
    if anchor.people:
        return f"an earlier calibration on {w.people(anchor.people[anchor.metric(r.responses.items)])}"
    return "an earlier analysis"


def _how(row: Any) -> str:
    if row.kind != "location":
        return "in the spacing of its thresholds"
    return f"{n.number(abs(row.estimate))} logits {'harder' if row.estimate > 0 else 'easier'}"


def _drifting(r: Results, scale: str) -> str:
    """What the test found, starting with a word that may be made a capital."""
    table = r("drift", scale)
    if table["p_adj"].isna().all():
        return "the link rests on one item, so drift cannot be tested."
    freed, held = table[table["freed"]], table[table["flag"] & ~table["freed"]]
    if freed.empty and held.empty:
        return f"no drift was found in the {w.count(len(table), 'anchor')}."
    named = [f"{w.item(row.item)} ({_how(row)})" for row in records(freed)]
    said = [
        f"{w.out_of(len(freed), len(table), 'anchor')} drifted and {'were' if len(freed) > 1 else 'was'} "
        f"freed: {w.some(named, _MOST_NAMED)}."
    ] * bool(named)
    doubt = (
        f"there is {'further ' * bool(named)}drift in {w.items(held['item'])}, but too few anchors would be "
        "left to say which have moved, so the link is doubtful."
    )
    return " ".join(said + [w.capital(doubt) if said else doubt] * bool(len(held)))


def _population(row: Any) -> str | None:
    if math.isnan(row.difference):
        return None
    side = f"{n.number(abs(row.difference))} logits {'above' if row.difference > 0 else 'below'}"
    side = side if round(row.difference, 2) else "level with"
    ends = sorted(math.copysign(1, row.difference) * end for end in (row.lower, row.upper))
    return f"The sample’s mean is {side} that of the calibration’s people (95% interval {n.interval(*ends)})."


def _reading(r: Results, scale: str) -> Text:
    row = r.row("link", scale)
    error = f"The link’s standard error is {n.number(row.error)} logits."
    return w.say(r.on(scale, _drifting(r, scale)), w.only(math.isfinite(row.error), error), _population(row))


def _table(r: Results) -> Table:
    whole = r.own("drift")
    shown = r.foremost(whole, first=whole["item"][whole["flag"]])
    rows = [
        [
            *(row.scale, row.item, n.estimate(row)),
            n.p_value(row.p_adj, row.flag) if math.isfinite(row.p_adj) else n.NOT_AVAILABLE,
            ("Freed" if row.freed else "Anchored") + " (spacing)" * (row.kind == "spacing"),
        ]
        for row in records(shown)
    ]
    note = w.say(
        md(
            "Drift = the item’s location here less that in the anchor, in logits, against the other anchors "
            "that were kept, with its 95% interval; positive is harder. {} is adjusted over the items. "
            r"\* Flagged.",
            w.P_ADJ,
        ),
        w.only((shown["kind"] == "spacing").any(), "Spacing = the gaps between its thresholds have changed."),
        r.left_out(shown, whole),
    )
    header: list[Text] = ["Item", "Drift", w.P_ADJ, "Treatment"]
    return Table("drift", "Drift of the anchors", *r.by_scale(header, rows, "lrrl"), note, len(rows) > 15)


def _figure(r: Results) -> list[Figure]:
    whole = r.own("drift").dropna(subset="estimate")
    if whole.empty:
        return []
    shown, columns = (
        r.foremost(whole, first=whole["item"][whole["flag"]]),
        ("estimate", "lower", "upper", "flag"),
    )
    drawing = r.drawing(
        "intervals",
        shown,
        **{name: name for name in columns},
        **{"row": "item", "panel": "scale", "reference": 0, "wording": r.wording},
        xlabel="Drift from the anchor (logits; positive is harder)",
    )
    alt = "Each anchor’s drift with its interval, to either side of zero."
    note = "The intervals are for single items, and the flags are adjusted for testing them all."
    return [Figure("drift", "Drift of the anchors", drawing, alt, note, supplement=True)]


def _sections(r: Results) -> list[Section]:
    if not r.analysis.known:
        return []
    anchored, figures = set(r("drift", "pcm")["item"]), _figure(r)
    new = [name for name in r.names.values() if name not in anchored]
    opening = w.paragraph(
        md(
            "The estimates are on the metric of {}, which has {} ({}).",
            _source(r),
            w.out_of(len(anchored), r.items, "item"),
            w.pointers(w.table("drift"), *(w.figure(own.key) for own in figures)),
        ),
        w.only(
            new,
            f"The {'others' if len(new) > 1 else 'other'}, {w.items(new)}, "
            f"{'were' if len(new) > 1 else 'was'} estimated beside them.",
        ),
    )
    caveat = (
        "A change that affects all anchors alike, as a translation may, cannot be told from a difference "
        "between the people."
    )
    text = w.finding(*(_reading(r, scale) for scale in r.scales), caveat)
    return [Section("anchoring", "Link to the anchor", [opening, text, _table(r), *figures])]


def _methods(r: Results) -> Text | None:
    anchor = r.analysis.terms.anchor
    if not r.analysis.known or anchor is None:
        return None
    held = (
        "had the calibration’s estimates and their covariance as their prior"
        if anchor.people
        else "had independent normal priors with the given standard errors"
        if anchor.covariance.any()
        else "were fixed at the given values, whose own error is therefore left out"
    )
    return (
        f"The anchored thresholds {held}. The prior of any others was centred on the anchors’ mean, and the "
        "population’s mean was free. Each anchor was first tested for drift by the conditional likelihood, "
        "in its location and in the spacing of its thresholds, at a family-wise 5%. Those that drift were "
        "freed, as long as more than half stayed. The link’s standard error is that of the remaining "
        "anchors’ mean shift, widened if they scatter more than their errors imply."
    )


def _headline(r: Results) -> Text | None:
    if not r.analysis.known:
        return None
    return w.say(f"Locations are on the metric of {_source(r)}.", *(_reading(r, scale) for scale in r.scales))


TOPIC = Topic(
    sections=_sections,
    conclusion=_headline,
    methods=_methods,
    paper_methods=lambda r: w.only(
        r.analysis.known, "Anchor items were tested for drift, and freed if they drifted."
    ),
    paper_results=_headline,
)
