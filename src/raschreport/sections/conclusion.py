"""The conclusion: what the score is good for, under which model, and what is wrong."""

import math
from collections.abc import Sequence

import numpy as np

from raschreport.document.blocks import Alert, Block, Bullets, Section, Table, Text, md
from raschreport.sections import advice, comparison, data, rules
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.causes import Cause
from raschreport.sections.checks import CHECKS, invariance, reliability
from raschreport.sections.results import Results, records
from raschreport.sections.topic import Topic

_MOST_CAUSES = 3

# Each requirement's verdict on each scale that it applies to.
type Verdicts = dict[str, dict[str, rules.Verdict]]


def verdicts(r: Results) -> Verdicts:
    found = {
        check.requirement: {scale: own for scale in r.scales if (own := check.verdict(r, scale))}
        for check in CHECKS
    }
    return {name: own for name, own in found.items() if own}


def requirements(r: Results) -> Table:
    found, rows = verdicts(r), []
    for name, own in found.items():
        cells: list[Text] = []
        for verdict in map(own.get, r.scales):
            if verdict and r.several:
                cells.append(md("**{}**: {}", verdict.word, verdict.evidence))
            else:
                cells += (
                    [md("**{}**", verdict.word), w.opening(verdict.evidence)]
                    if verdict
                    else ["Does not apply"]
                )
        rows.append([w.capital(name), *cells])
    header = ["Requirement", *(map(r.label, r.scales) if r.several else ["Verdict", "Evidence"])]
    words = {verdict.word for own in found.values() for verdict in own.values()}
    meanings = [f"{word} = {meaning}" for word, meaning in rules.MEANINGS.items() if word in words]
    evidence = " ".join(verdict.evidence for own in found.values() for verdict in own.values())
    meanings += ["DIF = differential item functioning"] * ("DIF" in evidence)
    note = "; ".join(meanings) + "." * bool(meanings)
    title = f"Requirements of measurement under the {r.model()}"
    return Table("summary", title, header, rows, "l" * len(header), note)


def _good_for(value: float) -> str:
    if round(value, 2) >= rules.FOR_INDIVIDUALS:
        return "can be used to compare groups and to assess individuals"
    if round(value, 2) >= rules.FOR_GROUPS:
        return "can be used to compare groups, but is too imprecise for decisions about individuals"
    return "is too imprecise to assess individuals, and a weak basis for comparing groups"


def _parts(r: Results) -> str:
    values = {scale: r.row("reliability", scale).estimate for scale in r.scales}
    enough = [scale for scale, value in values.items() if round(value, 2) >= rules.FOR_GROUPS]
    which = {0: "neither is", len(values): "both are"}.get(len(enough), f"only {w.some(enough)} is")
    return (
        "The sum score blends two traits, so it is a summary rather than an interval measure; taken apart, "
        f"{which} measured reliably enough to compare groups."
    )


def divided(r: Results) -> bool:
    """Whether the items measure several traits, which no sum of items would mend."""
    broad = [own.finding for own in r.causes if own.finding.cause in ("wording", "dimensions")]
    return any(not own.subscale and "combine" not in (own.step or {}) for own in broad)


GAPS = "Many people lack some items, so it is the model’s measures that can be compared, and not raw sums."


def gappy(r: Results) -> bool:
    """Whether more than a tenth of the people lack an item."""
    scores = r.analysis.scores["pcm"]
    return bool(np.average(~scores.mask.all(axis=1), weights=scores.count) > 0.1)


def use(r: Results) -> Text:
    """Whether the sum score can be used, and for what."""
    value, allowed = reliability.of_sum_score(r)
    reliable = f"{n.bounded(value)}{f' once {allowed} allowed for' * bool(allowed)}"
    enough = round(value, 2) >= rules.FOR_GROUPS
    first = r.causes[0].finding if r.causes else None
    if first and first.cause == "miskeyed":
        seem = "seems" if len(first.items) == 1 else "seem"
        reason = f"{r.causes[0].items(first.items)} {seem} to be keyed backwards"
        return md("**The sum score should not be used as it stands**, because {}.", reason)
    rough = (
        f"The sum score can still serve as a broad summary for comparing groups (reliability {reliable}), "
        "but not as an interval measure of one trait."
        if enough
        else f"The sum score’s reliability, {reliable}, is below the {n.bounded(rules.FOR_GROUPS)} that is "
        "conventionally required even for comparing groups."
    )
    if divided(r):
        return md("**The items do not measure one trait.** {}", rough)
    if r.unmendable:
        return md("**The items do not form one Rasch scale.** {}", rough)
    # Where people had different items, their sums cannot be compared, but their measures can.
    forms = len(r.analysis.forms) > 1
    apart = not forms and not r.analysis.scores["pcm"].mask.all(axis=1).any()
    differing = [own.finding for own in r.causes if own.finding.variable]
    biased = list(
        dict.fromkeys(own.variable for own in differing if abs(own.consequence) >= rules.BIAS * own.trait_sd)
    )
    # The table of group differences frees every flagged item, and can show more than the diagnosis does.
    biased += [
        row.variable
        for row in records(r.own("impact"))
        if abs((row.estimate - row.unadjusted) * row.d) > rules.BIAS * abs(row.estimate)
        and any(own.variable == row.variable for own in differing)
    ]
    biased = list(dict.fromkeys(biased))
    spared = list(dict.fromkeys(own.variable for own in differing if own.variable not in biased))
    return w.say(
        md(
            "**The {} {}** (reliability {}).",
            "measure from the model" if apart or forms else "sum score",
            _good_for(value),
            reliable,
        ),
        w.only(apart, "Sum scores cannot be compared, because nobody answered every item."),
        w.only(not apart and not forms and gappy(r), GAPS),
        w.only(
            forms,
            f"Sum scores must first be converted by each group’s own table, because some items are split by "
            f"{w.some(r.analysis.split_by)}.",
        ),
        w.only(
            biased, f"Comparisons by {w.some(biased)} must first allow for the items that work differently."
        ),
        w.only(
            spared,
            f"Some items work differently by {w.some(spared)}, but that hardly changes a comparison of "
            "means.",
        ),
        _parts(r)
        if r.several
        else w.only(r.causes, "With misfit that matters, the model’s interval scale is only approximate."),
    )


def _change(r: Results) -> Text | None:
    """How far one person's score must move. It is not given for a score that should not be used."""
    broken = {"miskeyed", "wording", "dimensions"} & {own.finding.cause for own in r.causes}
    if broken or r.unmendable:
        return None
    scale = r.scales[0]
    if len(r.analysis.forms) == 1 and not r.analysis.scores[scale].mask.all(axis=1).any():
        return None
    points = r("detectable_change", scale)["points"].abs().max(skipna=False)
    score = "number of items present" if r.several else "sum score"
    if math.isnan(points):
        return f"No change in a typical person’s {score} would exceed measurement error."
    amount = w.spelled(int(points)) if r.several else w.count(int(points), "point")
    return f"A typical person’s {score} must change by at least {amount} to exceed measurement error."


def _unsettled(r: Results) -> list[str]:
    """The requirements of fit that were untested or inconclusive on every scale."""
    found = verdicts(r)
    return [
        name
        for name in ("item fit", "local independence", "unidimensionality")
        if {own.word for own in found[name].values()} <= {rules.INCONCLUSIVE, rules.NOT_TESTED}
    ]


def statement(r: Results) -> Text:
    """The verdict on the score, with how firm it is."""
    open_ = w.some(_unsettled(r), last="or")
    return w.say(
        use(r), _change(r), w.only(open_, f"This is provisional, because the data cannot settle {open_}.")
    )


def _bullet(cause: Cause) -> Text:
    return w.say(
        md("*{}:* {}.", w.capital(cause.kind + cause.place), cause.what),
        cause.cost,
        w.only(cause.finding.kept, "Such steep items measure well, and are better kept."),
    )


def diagnosis(r: Results) -> list[Block]:
    if not r.causes:
        measures = md(
            "The model thus converts the score to an interval measure ({}).", w.table(f"{r.scales[0]}_scores")
        )
        firm = not r.several and not _unsettled(r)
        return [
            w.paragraph(
                "No cause of misfit that matters was found.", w.only(firm, measures), advice.minor(r, 2)
            )
        ]
    whole = [own for own in r.causes if not own.finding.subscale]
    shown, within = whole[: _MOST_CAUSES + (len(whole) == _MOST_CAUSES + 1)], len(r.causes) - len(whole)
    lead = md(
        "The diagnosis finds {} of misfit that {}{} ({}):",
        *(w.count(len(whole), "cause"), "matter" if len(whole) > 1 else "matters"),
        f", and {w.spelled(within)} more within the sets of items" * bool(within),
        w.table("diagnosis"),
    )
    later = [f"{own.label}{own.place} ({own.brief_cost})" for own in whole[len(shown) :]]
    if len(later) > _MOST_CAUSES + 1:
        later[_MOST_CAUSES:] = [w.count(len(later) - _MOST_CAUSES, "other")]
    return [
        w.paragraph(lead),
        Bullets([*map(_bullet, shown), *[md("*After these:* {}.", w.clauses(later))] * bool(later)]),
        w.paragraph(
            w.only(len(whole) > 1, "The figures of later causes allow for the remedies of earlier ones."),
            advice.minor(r, 1),
            advice.outlook(r),
        ),
        *advice.hint(r),
    ]


def untested(r: Results) -> Text:
    things = [
        *invariance.untested(r),
        *["stability over time"] * (not r.repeated),
        "validity against outside criteria",
    ]
    return f"The analysis does not test {w.some(things, len(things), 'or')}."


def section(r: Results, topics: Sequence[Topic]) -> Section:
    alerts: list[Block] = [Alert(caution) for caution in r.responses.cautions]
    if not r.converged:
        alert = md(
            "**Sampling did not converge** for the {} ({}). All verdicts are withheld, and the numbers below "
            "should not be reported.",
            r.model(),
            w.table("convergence"),
        )
        return Section("summary", "Conclusion", [Alert(alert), *alerts, w.paragraph(data.scope(r))])
    failed = [f"the {r.model(name)}" for name, fit in r.analysis.fits.items() if not fit.converged]
    blocks = [
        *alerts,
        w.paragraph(data.scope(r), statement(r)),
        w.paragraph(
            comparison.reason(r),
            comparison.population(r),
            w.only(
                failed, f"Sampling did not converge for {w.some(failed)}, which served only for comparison."
            ),
        ),
        *diagnosis(r),
        w.paragraph(
            *(topic.conclusion(r) for topic in topics),
            md("{} gives the verdict on each requirement of measurement.", w.table("summary")),
            untested(r),
        ),
        requirements(r),
    ]
    return Section("summary", "Conclusion", blocks)
