"""The Methods section, written from the settings that were used."""

from raschreport.document.blocks import Block, Equation, Md, Ref, Section, Text, md
from raschreport.models.fit import MAX_RHAT, MIN_ESS
from raschreport.models.grid import TOLERANCE
from raschreport.sections import results as rules
from raschreport.sections import wording as w
from raschreport.sections.results import Results
from raschreport.statistics import dif


def _models(r: Results) -> Section:
    priors = r.settings.priors
    if r.binary:
        opening = md(
            "With two categories per item, the model is the dichotomous Rasch model [@rasch1960]. The log odds "
            "that person $p$ scores 1 on item $i$ are"
        )
        equation = r"\log\frac{P(Y_{pi}=1)}{P(Y_{pi}=0)} = \theta_p - \tau_i,"
        closing = r"where the threshold $\tau_i$ is the item's difficulty"
    else:
        opening = md(
            "In the partial credit model [@rasch1960; @masters1982], the log odds that person $p$ chooses "
            "category $k$ of item $i$ rather than the category below it are"
        )
        equation = r"\log\frac{P(Y_{pi}=k)}{P(Y_{pi}=k-1)} = \theta_p - \tau_{ik},"
        closing = (
            r"where $\tau_{ik}$ is the threshold at which the two are equally likely (the Andrich threshold)"
        )
    blocks: list[Block] = [
        w.paragraph(opening),
        Equation("pcm", equation),
        w.paragraph(
            Md(
                closing
                + r", and the person's location $\theta_p$ is normal with mean 0 and standard deviation $\sigma$."
            ),
            w.only(
                "rsm" in r.analysis.models,
                md(
                    "The rating scale model [@andrich1978] restricts each threshold to an item location plus a "
                    "step that all items share."
                ),
            ),
        ),
    ]
    if r.hurdle:
        blocks += [
            w.paragraph(
                md(
                    "The hurdle model [@cragg1971; @magnus2022] divides a response in two. *Presence*, any "
                    "response above the lowest category, follows a Rasch model with its own trait:"
                )
            ),
            Equation("presence", r"\log\frac{P(Y_{pi}>0)}{P(Y_{pi}=0)} = \zeta_p - \delta_i."),
            w.paragraph(
                md(
                    "Given presence, *severity* follows {} over the remaining categories, with a second trait "
                    r"and its own thresholds. The two traits are bivariate normal with correlation $\rho$. This "
                    "gives three scales (partial credit, presence and severity), which were checked in the same way.",
                    Ref("equation", "pcm"),
                )
            ),
        ]
    blocks.append(
        w.paragraph(
            f"Thresholds had Normal(0, {priors.threshold_sd:g}) priors and "
            + (
                f"standard deviations HalfNormal({priors.trait_sd:g}) priors,"
                if r.hurdle
                else f"the standard deviation a HalfNormal({priors.trait_sd:g}) prior,"
            ),
            "each given by its scale" + ("," if r.hurdle else "."),
            w.only(
                r.hurdle,
                md("and the correlation had an LKJ({}) prior [@lewandowski2009].", f"{priors.lkj_eta:g}"),
            ),
            md("{} examines their influence.", w.section("priors")),
            "Missing responses were assumed to be missing at random."
            * bool((r.analysis.patterns.values < 0).any()),
        )
    )
    return Section("models", "Models", blocks)


def _runs(r: Results) -> str:
    runs = {
        row.model: f"{row.chains} chains of {row.draws:,} draws after {row.warm_up:,} warm-up iterations"
        for row in r("convergence").itertuples()
    }
    if len(set(runs.values())) == 1:
        return f"{'each model' if len(runs) > 1 else 'it'} had {runs['pcm']}"
    return w.some(f"the {r.model(name)} had {run}" for name, run in runs.items())


def _estimation(r: Results) -> Section:
    estimation = w.paragraph(
        md(
            "Person locations were integrated out of the likelihood numerically [@bock1981]. The posterior of the "
            "other parameters was sampled with the No-U-Turn sampler [@hoffman2014] in nutpie [@nutpie]; {}. A fit "
            r"was accepted if every $\hat{R}$ was at most {}, every bulk and tail effective sample size was at "
            "least {} [@vehtari2021], at most 0.1% of transitions diverged, and a finer, wider grid changed no "
            "person's log-likelihood by more than {} in draws that span the posterior ({}).",
            *(_runs(r), f"{MAX_RHAT}", f"{MIN_ESS}", f"{TOLERANCE:f}", w.table("convergence")),
        )
    )
    scale = w.paragraph(
        f"Locations are in logits. The origin of {'each' if r.hurdle else 'the'} scale is the mean of its "
        "estimable thresholds, subtracted from items and persons in every draw, and higher values mean more of "
        "the trait or a harder item. Estimates are posterior means, and brackets hold 95% highest-density "
        "intervals unless a note says otherwise.",
        md(
            "People were located by their posterior mean (EAP), which carries the uncertainty of the item "
            "parameters, and by the weighted likelihood estimate [WLE, @warm1989] at the estimated thresholds."
        ),
    )
    return Section("estimation", "Estimation", [estimation, scale])


def _residuals(r: Results) -> Text:
    if r.settings.residuals == "theta":
        return (
            "Residuals for infit, outfit, Q3 and dimensionality were taken at person locations drawn from the "
            "posterior, which makes those checks conservative. The item–restscore check, the characteristic "
            "curves and person fit condition on each person's total score instead."
        )
    return md(
        "Expectations and replicates were conditional on each person's total score, so the checks do not depend "
        "on estimated person locations [@andersen1973; @muller2020]. People with an extreme total or a single "
        "response have no residuals. Infit was adjusted by regression for the item's own category counts before "
        "it was tested, because the thresholds were fitted to those counts."
    )


def _checks(r: Results) -> Section:
    replicates = len(r.analysis.fits["pcm"].checked)
    checks = w.paragraph(
        md(
            "Each statistic was compared with its values in {} data sets replicated from the posterior "
            "[@gelman1996]: infit and outfit; the item–restscore association, Goodman and Kruskal's "
            r"$\gamma$ [@kreiner2011]; the residual correlation Q3 [@yen1984; @christensen2017]; and the first "
            "eigenvalue of the standardised residuals' correlations [@chou2010].",
            f"{replicates:,}",
        ),
        _residuals(r),
        md(r"The test of $\gamma$ was adjusted for the item's own category counts.")
        if r.settings.residuals == "theta"
        else md(r"So was $\gamma$."),
    )
    flags = w.paragraph(
        md(
            "An item or pair is *flagged* when {} < .05, where {} is the single-step max-*T* probability "
            "[@westfall1993] over the scale's items (two-sided) or pairs (upper tail). It takes the place of fixed "
            "cut-offs such as 0.7 to 1.3 for infit: if the model holds, each check should flag something in about "
            "one data set in twenty, at any sample size.",
            *[w.P_ADJ] * 2,
        )
        if r.settings.residuals == "conditional"
        else md(
            "An item or pair is *flagged* when {} < .05, where {} is the single-step max-*T* probability "
            "[@westfall1993] over the scale's items (two-sided) or pairs (upper tail).",
            *[w.P_ADJ] * 2,
        ),
        f"Size is judged apart from evidence. Infit within {rules.SLIGHT_INFIT} of its expectation is called slight "
        f"and from {rules.MARKED_INFIT} away marked; the bounds for Q3 are {w.bounded(rules.SLIGHT_Q3)} and "
        f"{w.bounded(rules.MARKED_Q3)}.",
        w.only(
            not r.binary,
            f"Thresholds are called disordered when the probability of that is at least {w.bounded(rules.LIKELY)}.",
        ),
    )
    invariance = md(
        "Differential item functioning (DIF) was estimated as a shift of all of an item's thresholds, from the "
        "conditional likelihood, which is unaffected by differences in the groups' trait distributions (impact). "
        "Each shift is relative to the other items, from which flagged items were removed one at a time. Its {} "
        "is Šidák-adjusted over items and groups, and shifts from {} and {} logits are called moderate and large "
        "[@zwick2012]. Intervals for DIF and impact are normal approximations at the posterior mode.",
        *(w.P_ADJ, str(dif.MODERATE), str(dif.LARGE)),
    )
    rest = w.paragraph(
        w.only(r.analysis.groupings, invariance),
        md(
            "Reliability is the relative measurement uncertainty [RMU, @bignardi2025]: the correlation, over all "
            "people, between two independent draws of their locations. Predictive accuracy is the expected log "
            "predictive density (elpd) from Pareto-smoothed leave-one-out cross-validation [@vehtari2017; "
            "@vehtari2024], with the person integrated out [@merkle2019]."
        ),
    )
    return Section("checks", "Checks and decision rules", [checks, flags, rest])


def section(r: Results) -> Section:
    return Section("methods", "Methods", [_models(r), _estimation(r), _checks(r)])
