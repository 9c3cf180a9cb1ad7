"""The Summary: half a page that can be read alone."""

from raschreport.document.blocks import Alert, Block, Section, Table, Text, md
from raschreport.responses.phrases import counted
from raschreport.sections import (
    advice,
    calibration,
    comparison,
    dependence,
    flags,
    invariance,
    item_fit,
    models,
    persons,
)
from raschreport.sections import wording as w
from raschreport.sections.results import Results


def _hurdle_parts(r: Results) -> Text:
    row = r.row("population", "hurdle")
    clauses = []
    for scale in r.scales[1:]:
        counts = {
            ("misfitting item", ""): len(flags.misfitting(r, scale)),
            ("dependent pair", ""): len(flags.dependent(r, scale)),
            ("item with DIF", "items with DIF"): flags.biased(r, scale)["item"].nunique(),
            ("item with disordered thresholds", "items with disordered thresholds"): len(
                calibration.disordered(r, scale)
            ),
        }
        found = [counted(count, *nouns) for nouns, count in counts.items() if count]
        found += ["residual structure beyond one trait"] * bool(r.row("dimensionality", scale).flag)
        state = w.some(found) or (
            "nothing flagged" if item_fit.checked(r, scale) else "too few items or people to check"
        )
        clauses.append(
            f"{w.capital(scale)} (RMU {w.bounded(r.row('reliability', scale).estimate)}) has {state}."
        )
    return w.say(
        f"The hurdle model separates whether an item is endorsed (presence) from how strongly (severity). The two "
        f"correlate at {w.estimate(row, w.bounded)}: {models.one_trait_or_two(r)[0]}.",
        *clauses,
    )


def section(r: Results, revisions: int) -> Section:
    convergence = r("convergence")
    failed = [r.model(name) for name in convergence.loc[~convergence["converged"], "model"]]
    alerts: list[Block] = [Alert(caution) for caution in r.responses.cautions]
    opening = w.say(
        f"Responses of {counted(r.people, 'person', 'people')} to {counted(r.items, 'item')} were analysed with the "
        f"Bayesian {w.some(map(r.model, r.analysis.models))}" + ("" if revisions else "."),
        w.only(
            revisions, md("after {} of revision ({}).", counted(revisions, "round"), w.section("revisions"))
        ),
    )
    if failed:
        alert = md(
            "**Sampling did not converge** for the {}, even after automatic retries ({}). All verdicts are withheld, "
            "and the numbers below should not be reported.",
            *(w.some(failed), w.table("convergence")),
        )
        return Section("summary", "Summary", [Alert(alert), *alerts, w.paragraph(opening)])
    verdicts = [
        item_fit.verdict(r),
        *dependence.verdicts(r),
        invariance.verdict(r),
        *calibration.verdicts(r),
        persons.verdict(r),
    ]
    table = Table(
        "summary",
        f"Requirements of measurement under the {r.model()}",
        ["Requirement", "Verdict", "Evidence"],
        [[verdict.requirement, verdict.verdict, verdict.evidence] for verdict in verdicts],
        "lll",
        "Met = no departure was detected. DIF = differential item functioning; RMU = reliability as relative "
        "measurement uncertainty, with its 95% interval.",
    )
    unmet = [verdict.requirement.lower() for verdict in verdicts if verdict.verdict == "Not met"]
    overall = (
        f"falls short on {w.some(unmet)}"
        if unmet
        else "shows no clear failure of the requirements that were tested"
    )
    blocks: list[Block] = [
        *alerts,
        w.paragraph(opening, md("Under the {}, the scale {} ({}).", r.model(), overall, w.table("summary"))),
        table,
    ]
    blocks.append(w.paragraph(comparison.recommendation(r), _hurdle_parts(r) if r.hurdle else None))
    if (step := advice.next_step(r)) and not r.responses.cautions:
        blocks.append(
            w.paragraph(
                md("If the items' content supports it, the next step is to {}: {}.", step.action, step.code)
            )
        )
    return Section("summary", "Summary", blocks)
