"""The section on persons: reliability, person fit, and the conversion of scores to measures."""

from raschreport.document.blocks import Block, Paragraph, Section, Table, Text, md
from raschreport.sections import numbers as n
from raschreport.sections import reliability
from raschreport.sections import wording as w
from raschreport.sections.results import Results

_MOST_ROWS = 31


def _person_fit(r: Results) -> Paragraph:
    rows = [row for row in r.rows("person_fit") if row.n]
    if not rows:
        return w.paragraph("Person fit was not tested, because nobody is informative.")
    first, *rest = rows
    share = w.out_of(first.observed, first.n, "informative person", "informative people")
    others = {row.scale: f"{row.observed:,} of {row.n:,} ({n.whole(row.expected)} expected)" for row in rest}
    excess = [w.SCALE_NAMES[row.scale] for row in rows if row.flag]
    where = f" on the {w.some(excess)} {'scales' if len(excess) > 1 else 'scale'}" * bool(rest)
    return w.finding(
        md("A response pattern is called erratic when its infit, given its total, is high (*p* < .05)."),
        f"{r.on(first.scale)}, that applies to {share} ({n.whole(first.expected)} expected by chance).",
        md("The count is {}.", r.each(others)) if others else None,
        f"The excess{where} is more than chance explains, so some people’s answers are poorly described."
        if excess
        else f"{'No count is' if rest else 'That is not'} more than chance explains.",
    )


def _score_table(r: Results, scale: str) -> Table:
    scores = r.analysis.scores[scale]
    # What a person's codes add up to at a score of 0.
    floor = 0 if scale == "presence" else int(scores.offset.sum()) + len(scores.top) * r.responses.lowest
    rows = [
        [
            *map(n.whole, [row.score, row.score + floor] if floor else [row.score]),
            *map(n.number, (row.wle, row.wle_se, row.eap, row.eap_sd)),
            n.number(row.rescaled, 1),
        ]
        for row in r.rows("scores", scale)
    ]
    items = w.out_of(len(scores.top), len(scores.top), "item")
    condition = {
        "pcm": f"The table holds only for people who answered {items}.",
        "presence": "The score is the number of responses above the lowest category, for people who answered "
        f"{items} of this scale. The EAP is conditional on that score alone.",
        "severity": f"The table is conditional on presence: it holds only for people who answered {items} of "
        "this scale above the lowest category, and the EAP assumes presence on every item.",
    }[scale]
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
            "(*SD*); 0–100 is a linear rescaling of the WLE."
        ),
    )
    apart = scale != "pcm" or len(rows) > _MOST_ROWS or not scores.mask.all(axis=1).any()
    return Table(
        f"{scale}_scores", f"From score to measure{r.of(scale)}", header, rows, "r" * len(header), note, apart
    )


def section(r: Results) -> Section:
    scores = {scale: _score_table(r, scale) for scale in r.scales}
    guide = w.paragraph(
        md(
            "{} sets RMU beside the person separation index (PSI) and α. All three estimate the share of "
            "variance that is not error, α in the sum scores and the others in logits, but only RMU carries "
            "the uncertainty of the item parameters. {} shows how error varies along the trait.",
            w.table("reliability"),
            w.figure("information"),
        )
    )
    conversion = w.paragraph(
        md(
            "Total scores can be converted to measures ({}), but the conversion is only as sound as the "
            "model’s fit.",
            r.each({scale: w.table(table.key) for scale, table in scores.items()}),
        ),
        w.only(
            not r.analysis.scores["pcm"].mask.all(axis=1).any(),
            "It assumes a response to every item, which nobody in these data gave; each person was measured "
            "on their own items instead.",
        ),
    )
    text: list[Block] = [guide, reliability.finding(r), _person_fit(r), conversion]
    floats: list[Block] = [reliability.table(r), reliability.figure(r), *scores.values()]
    return Section("persons", "Persons and reliability", [*text, *floats])
