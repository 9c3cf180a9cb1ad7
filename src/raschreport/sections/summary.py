"""The Summary: half a page that can be read alone."""

from collections.abc import Callable

import pandas as pd

from raschreport.document.blocks import Alert, Block, Section, Table, Text, md
from raschreport.sections import (
    advice,
    calibration,
    choice,
    dependence,
    dimensionality,
    flags,
    invariance,
    item_fit,
    models,
    reliability,
    rules,
    supplement,
    targeting,
)
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results

_REQUIREMENTS: dict[str, Callable[[Results, str], rules.Verdict | None]] = {
    "item fit": item_fit.verdict,
    "local independence": dependence.verdict,
    "unidimensionality": dimensionality.verdict,
    "invariance": invariance.verdict,
    "ordered categories": calibration.verdict,
    "targeting": targeting.verdict,
    "reliability": reliability.verdict,
}

# Each scale's verdict on each requirement that applies to it.
type Verdicts = dict[str, dict[str, rules.Verdict]]


def _verdicts(r: Results) -> Verdicts:
    return {
        scale: {name: verdict for name, judge in _REQUIREMENTS.items() if (verdict := judge(r, scale))}
        for scale in r.scales
    }


def _table(r: Results, verdicts: Verdicts) -> Table:
    rows = []
    for name in filter(lambda name: any(name in own for own in verdicts.values()), _REQUIREMENTS):
        found = [own.get(name) for own in verdicts.values()]
        if r.hurdle:
            cells = [f"{v.word} ({v.evidence})" if v else n.NOT_AVAILABLE for v in found]
        else:
            cells = [text for v in found if v for text in (v.word, w.capital(v.evidence))]
        rows.append([w.capital(name), *cells])
    header = ["Requirement", *(map(r.label, r.scales) if r.hurdle else ["Verdict", "Evidence"])]
    words = {verdict.word for own in verdicts.values() for verdict in own.values()}
    note = w.say(
        "The evidence is the number of items or pairs flagged, the first residual eigenvalue against its "
        "expectation, the population mean in logits from the mean threshold, and reliability (RMU).",
        w.only(rules.MET in words, "Met = no departure was detected."),
        w.only(rules.GROUPS_ONLY in words, "Met for groups = enough to compare groups, but not individuals."),
        w.only(rules.UNCERTAIN in words, "Uncertain = too imprecise to tell."),
        w.only(any(n.NOT_AVAILABLE in row for row in rows), "A dash marks a scale with only two categories."),
    )
    title = "Requirements of measurement" + (", by scale" if r.hurdle else f" under the {r.model()}")
    return Table("summary", title, header, rows, "l" * len(header), note)


def _overall(r: Results, verdicts: Verdicts) -> Text:
    scales = choice.scales(r)
    unmet = {
        scale: names
        for scale in scales
        if (names := [name for name, verdict in verdicts[scale].items() if verdict.word == rules.NOT_MET])
    }
    parts = [
        f"{scale if len(scales) > 1 else 'the scale'} "
        f"{'on' if position else 'falls short on'} {w.some(names)}"
        for position, (scale, names) in enumerate(unmet.items())
    ]
    words = {name: {verdicts[s][name].word for s in scales if name in verdicts[s]} for name in _REQUIREMENTS}
    untested = [name for name, own in words.items() if own == {rules.NOT_TESTED}]
    unclear = [
        name
        for name, own in words.items()
        if own & {rules.UNCERTAIN, rules.NOT_TESTED} and rules.NOT_MET not in own and name not in untested
    ]
    return w.say(
        md(
            "Under the {}, {} ({}).",
            r.model(choice.recommended(r)),
            w.clauses(parts) if parts else "no requirement of measurement clearly fails",
            w.table("summary"),
        ),
        _departures(r),
        w.only(unclear, f"The evidence on {w.some(unclear)} is inconclusive."),
        w.only(untested, f"No test of {w.some(untested, last='or')} was made."),
    )


def _departures(r: Results) -> Text | None:
    """The flags that are more than slight, under the model to report."""

    def largest(find: Callable[[Results, str], pd.DataFrame], column: str) -> list[str]:
        table = pd.concat([find(r, scale) for scale in choice.scales(r)])
        table = table[table["departure"] >= rules.SLIGHT]
        return list(table.sort_values("departure", ascending=False, kind="stable")[column].unique())

    biased = flags.sizeable(r, choice.scales(r))
    found = {
        "underfit": map(w.item, largest(lambda r, scale: flags.misfitting(r, scale, "underfit"), "item")),
        "dependence": largest(flags.dependent, "label"),
        "differential item functioning": map(w.item, dict.fromkeys(row.item for row in biased)),
        "disordered thresholds": map(w.item, calibration.disordered(r, choice.scales(r)[-1])),
    }
    parts = [f"{problem} in {named}" for problem, names in found.items() if (named := w.some(names, 2))]
    return w.only(parts, f"In particular, the checks find {w.clauses(parts)}.")


def _opening(r: Results, revisions: int) -> Text:
    names = [f"a {r.model(name)}" for name in r.analysis.models]
    return w.say(
        md(
            "This Bayesian analysis fits {} to the responses of {} to {}{}.",
            *(w.some(names), w.people(r.people), w.count(r.items, "item")),
            md(", after {} of revision ({})", w.count(revisions, "round"), w.section("revisions"))
            if revisions
            else "",
        ),
        w.only(
            r.hurdle,
            md(
                "The hurdle model separates *presence* (any response above the lowest category) from "
                "*severity* (how far above it)."
            ),
        ),
    )


def section(r: Results, revisions: int) -> Section:
    alerts: list[Block] = [Alert(caution) for caution in r.responses.cautions]
    if failed := supplement.unconverged(r):
        alert = md(
            "**Sampling did not converge** for {} ({}). All verdicts are withheld, and the numbers below "
            "should not be reported.",
            failed,
            w.table("convergence"),
        )
        return Section("summary", "Summary", [Alert(alert), *alerts, w.paragraph(_opening(r, revisions))])
    verdicts, steps = _verdicts(r), advice.steps(r)
    traits = None
    if r.hurdle:
        row = r.row("population", "hurdle")
        correlation = f"{n.bounded(row.estimate)}, 95% interval {n.interval(row.lower, row.upper, n.bounded)}"
        traits = f"The two correlate at {correlation}, so {models.one_trait_or_two(r)[1]}."
    step = None
    if steps and not alerts:
        step = md("If the items’ content supports it, the next step is to {}.", steps[0].text)
    text = [
        w.paragraph(_opening(r, revisions), traits, choice.recommendation(r)),
        w.paragraph(_overall(r, verdicts), step),
    ]
    return Section("summary", "Summary", [*alerts, *text, _table(r, verdicts)])
