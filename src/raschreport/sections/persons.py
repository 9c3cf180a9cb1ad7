"""The section on persons and reliability."""

from raschreport.document.blocks import Block, Figure, Section, Table, Text, md
from raschreport.responses.phrases import counted
from raschreport.sections import flags
from raschreport.sections import wording as w
from raschreport.sections.results import FOR_GROUPS, FOR_INDIVIDUALS, MARKED_Q3, Results


def _use(value: float) -> tuple[str, str]:
    """A verdict, and what such a reliability is conventionally good for."""
    groups, individuals = w.bounded(FOR_GROUPS), w.bounded(FOR_INDIVIDUALS)
    if round(value, 2) >= FOR_INDIVIDUALS:
        return "High", f"reaches the {individuals} usually asked for decisions about individuals"
    if round(value, 2) >= FOR_GROUPS:
        return (
            "Adequate for groups",
            f"reaches the {groups} usually asked for comparing groups, but not the {individuals} for individuals",
        )
    return "Low", f"is below the {groups} usually asked for comparing groups"


def verdict(r: Results) -> w.Verdict:
    row = r.row("reliability", "pcm")
    return w.Verdict("Reliability", _use(row.estimate)[0], f"RMU is {w.estimate(row, w.bounded)}.")


def _reliability(r: Results) -> list[Text | None]:
    row = r.row("reliability", "pcm")
    sentences: list[Text | None] = [
        f"{r.on('pcm')}, RMU is {w.estimate(row, w.bounded)}, which {_use(row.estimate)[1]}."
    ]
    if (flags.dependent(r, "pcm")["excess"].round(2) >= MARKED_Q3).any():
        sentences.append("The marked dependence between items makes this figure optimistic.")
    if r.hurdle:
        presence, severity = (w.estimate(r.row("reliability", scale), w.bounded) for scale in r.scales[1:])
        sentences.append(
            f"It is {presence} for presence and {severity} for severity; each of these includes what the other "
            "part says about a person."
        )
    information = r("information", "pcm")
    best = information.loc[information["se"].idxmin()]
    mean = r.row("population", "pcm", parameter="mean").estimate
    at_mean = information.loc[(information["location"] - mean).abs().idxmin(), "se"]
    sentences.append(
        f"{r.on('pcm')}, the standard error is smallest, {w.number(best.se, 1)} logits, at a location of about "
        f"{w.number(best.location, 1)}, and is {w.number(at_mean, 1)} at the population mean."
    )
    return sentences


def _person_fit(r: Results) -> list[Text | None]:
    table = r("person_fit").query("n > 0")
    if table.empty:
        return ["Nobody's total leaves their pattern open, so person fit cannot be assessed."]
    cases = [
        f"{row.observed:,} of {row.n:,}{f' on the {w.SCALE_NAMES[row.scale]} scale' * r.hurdle} "
        f"({w.whole(row.expected)} expected)"
        for row in table.itertuples()
    ]
    excess = [w.SCALE_NAMES[scale] for scale in table.loc[table["flag"], "scale"]]
    where = f" on the {w.some(excess)} {'scales' if len(excess) > 1 else 'scale'}" * r.hurdle
    return [
        md(
            "The number of people whose pattern is erratic for their total (person infit, *p* < .05) is {}.",
            w.some(cases),
        ),
        f"That is more than chance explains{where}, so some people answer in ways that the model does not describe."
        if excess
        else "That is no more than chance explains.",
    ]


def _reliability_table(r: Results) -> Table:
    rows = [
        [
            r.label(row.scale),
            w.estimate(row, w.bounded),
            w.bounded(row.psi) if row.psi >= 0 or row.psi != row.psi else "< 0",
            f"{row.psi_n:,}",
            w.bounded(row.alpha),
        ]
        for row in r("reliability").itertuples()
    ]
    note = w.say(
        md(
            "RMU is over all {} people. PSI = person separation index, from the WLEs of the *n* people with a response "
            r"on the scale, extreme totals included. Cronbach's $\alpha$ [@cronbach1951] uses pairwise covariances.",
            f"{r.people:,}",
        ),
        w.only(
            (r("reliability")["psi"] < 0).any(),
            "PSI is negative when the WLEs' error variance exceeds their variance.",
        ),
        w.only(
            r("reliability")["alpha"].isna().any(),
            md(
                r"$\alpha$ is undefined for {}.",
                "severity, and where two items were never answered together"
                if r.hurdle
                else "these data, in which two items were never answered together or the sum does not vary",
            ),
        ),
    )
    return Table(
        "reliability", "Reliability", ["Scale", "RMU", "PSI", md("*n*"), md(r"$\alpha$")], rows, "lrrrr", note
    )


def _score_table(r: Results, scale: str) -> Table:
    table, scores = r("scores", scale), r.analysis.scores[scale]
    # What a person's codes add up to at a score of 0.
    floor = 0 if scale == "presence" else int(scores.offset.sum()) + len(scores.top) * r.responses.lowest
    rows = [
        [f"{row.score:,}", *[w.whole(row.score + floor)] * bool(floor)]
        + [w.number(value) for value in (row.wle, row.wle_se, row.eap, row.eap_sd)]
        + [w.number(row.rescaled, 1)]
        for row in table.itertuples()
    ]
    items = counted(len(scores.top), "item")
    condition = {
        "pcm": f"The table holds only for people who answered all {items}.",
        "presence": f"The score is the number of responses above the lowest category, for people who answered all "
        f"{items} of this scale. The EAP is given that score alone.",
        "severity": f"The table is conditional on presence: it holds only for people who answered all {items} of "
        "this scale above the lowest category, and the EAP takes every presence item to be endorsed.",
    }[scale]
    header = ["Score", *["Sum of codes"] * bool(floor), "WLE", md("*SE*"), "EAP", md("*SD*"), "0–100"]
    note = w.say(
        condition,
        w.only(floor, "The score counts each item from its lowest used category."),
        md(
            "WLE and EAP are in logits, with their standard error and posterior *SD*; 0–100 is a linear rescaling of the WLE."
        ),
    )
    title = f"From score to measure{r.of(scale)}"
    return Table(
        f"{scale}_scores", title, header, rows, "r" * len(header), note, scale != "pcm" or len(rows) > 31
    )


def section(r: Results) -> Section:
    information = Figure(
        "information",
        "Information and standard error along the trait",
        r.drawing("information", r("information")),
        "Test information above and the standard error below, along the trait, over the population's distribution.",
        w.say(
            "Bands are central 95% intervals, and the grey shape is the population's distribution.",
            w.only(
                any(not r.analysis.scores[scale].mask.all() for scale in r.scales),
                "Each item is weighted by the share of the scale's people who have a response to it on that scale.",
            ),
        ),
    )
    scores = [_score_table(r, scale) for scale in r.scales]
    guide = md(
        r"{} sets RMU beside two familiar figures: the person separation index of RUMM and Winsteps, and $\alpha$. All "
        "three estimate the share of variance that is not error, but RMU carries the uncertainty of the item "
        "parameters and has an interval. {} shows how error varies along the trait. Total scores are converted to "
        "measures in {}; the conversion is only as sound as the fit reported above.",
        *(
            w.table("reliability"),
            w.figure("information"),
            w.series([w.table(table.key) for table in scores]),
        ),
    )
    blocks: list[Block] = [w.paragraph(guide), w.finding(*_reliability(r)), w.finding(*_person_fit(r))]
    return Section(
        "persons", "Persons and reliability", [*blocks, _reliability_table(r), information, *scores]
    )
