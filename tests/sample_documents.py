"""Documents to render in tests: labels that look like markup, and a report of realistic size."""

from functools import partial

import numpy as np

from raschreport.document.blocks import (
    Alert,
    Bullets,
    Code,
    Document,
    Equation,
    Figure,
    Paragraph,
    Ref,
    Section,
    Table,
    md,
)

HOSTILE = [
    "{{< env HOME >}}",
    "a >}} b",
    "<script>alert(1)</script>",
    "<b>x</b> &amp; y",
    "$5 or $6",
    r"\(x\) \input{a}",
    "*a* _b_ `c` ~d~ ^e^",
    "[a](b) ![c](d)",
    "@masters1982 @fig-curves",
    "a | b",
    "- dash",
    "= equals",
    "+ plus",
    "/ term: x",
    "1. first",
    "A) second",
    "(i) third",
    "# hash #emph[x]",
    "a -- b --- c ... d",
    '"double" it\'s',
    "::: {.x}",
    "// slash /* star */",
    "=1+1",
    "Trött på {} %s \\",
]
CODE = [
    'report.revise(drop=["q3"], recode={3: 2})',
    "revise(split={'a': {'b': 1}})",
    'drop=["{{< env HOME >}}", "a|b", "`c`", "x  y", "--"]',
    'drop=["$a$", "<b>", "\\\\", "@tbl-long"]',
]
WORDING = "Moving or speaking so slowly that other people could have noticed, or being fidgety or restless"
PROSE = (
    "The partial credit model places persons and thresholds on one logit scale, so that the distance between "
    "them gives the probability of each response. Infit was 1.21 [1.08, 1.35] with p < .001, which is 95% of "
    "what the replicated data would lead one to expect, and the lowest threshold lay at −0.25 logits. "
)


def curves(height=2.5, width=6.3, label="Probability"):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.subplots()
    trait = np.linspace(-4, 4, 80)
    for threshold in (-1, 0, 1):
        axes.plot(trait, 1 / (1 + np.exp(threshold - trait)))
    axes.set(xlabel="Location (logits)", ylabel=label)
    return figure


def figure(key, height=2.5, width=6.3, **options):
    options = {"title": "Category curves", "alt": "Three rising curves.", "note": "Bands are 95%."} | options
    return Figure(key, draw=partial(curves, height, width), **options)


def table(key, length, wording="", **options):
    header = [
        "Item",
        "Wording",
        "n",
        "Estimate",
        "95% interval",
        "Infit",
        "Outfit",
        md("$p_\\text{adj}$"),
        "Flag",
    ]
    rows = [
        [f"item{i}", wording, f"{i * 97:,}", ["−0.25", "1.5", "12"][i % 3], "[−0.31, 0.42]", "1.02", "0.98"]
        for i in range(1, length + 1)
    ]
    rows = [[*row, "< .001" if i % 4 else ".412", "underfit" * (i % 5 == 0)] for i, row in enumerate(rows)]
    note = md("$n$ = {}. Higher is more severe [@masters1982].", "1,000")
    return Table(key, "Item thresholds and fit", header, rows, "llrrrrrrl", note, **options)


def small(style="journal"):
    """Every kind of block, and every hostile label in every position."""
    everything = " ".join(HOSTILE)
    summary = [
        Alert(md("**Take care.** {}", everything)),
        Paragraph(
            md(
                "See {}, {}, {}, {}, {}, {} and {} [@masters1982]. With $\\alpha = {}$, *all* is well.",
                *(Ref("table", "labels"), Ref("table", "long"), Ref("figure", "curves")),
                *(Ref("figure", "extra"), Ref("equation", "pcm"), Ref("section", "inner")),
                *(Ref("section", "software"), "0.05"),
            )
        ),
        Equation("pcm", r"P(X_{pi} = k) \propto \exp \sum_{j=1}^{k} (\theta_p - \tau_{ij})"),
        figure("extra", width=3, supplement=True),
        table("long", 100, supplement=True),
    ]
    labels = [
        *(Paragraph(label) for label in HOSTILE),
        Bullets(HOSTILE),
        *(Paragraph(md("Run {} next.", Code(source))) for source in CODE),
        Table("labels", everything, HOSTILE[:2], [[x, md("*{}*", x)] for x in HOSTILE], "ll", everything),
        Table("code", "Steps", ["Call"], [[Code(source)] for source in CODE], "l"),
        figure("curves", title=everything, alt=everything, note=everything),
        Section("inner", everything, [table("wide", 4, WORDING)]),
    ]
    return Document(
        f"Title {everything}",
        [HOSTILE[0], HOSTILE[2]],
        style,
        [Section("summary", "Summary", summary), Section("labels", "Labels", labels)],
        [Section("software", "Software", [Paragraph("Versions.")])],
    )


def realistic(style="journal"):
    sections = []
    for s in range(12):
        blocks = [Paragraph(md("{} See {} [@masters1982].", PROSE * 2, Ref("table", f"t{s}")))]
        blocks += [table(f"t{s}", [9, 5, 27][s % 3], WORDING * (s % 4 == 0)), Paragraph(PROSE)]
        blocks += [figure(f"f{s}", [2.5, 4, 7.9, 5][s % 4])]
        inner = [Paragraph(PROSE * 2), figure(f"g{s}", [3, 5.5][s % 2], supplement=s % 3 == 0)]
        inner += [table(f"s{s}", 100 if s < 3 else 12, supplement=True)] * (s < 8)
        sections.append(Section(f"s{s}", f"Topic {s}", [*blocks, Section(f"i{s}", "Detail", inner)]))
    return Document("A Bayesian Rasch analysis", [], style, sections, [Paragraph(PROSE), figure("last")])
