"""The Methods section, written from the settings that were used."""

from raschreport.document.blocks import Block, Equation, Ref, Section, Text, md
from raschreport.models.fit import MAX_DIVERGENT, MAX_RHAT, MIN_ESS
from raschreport.models.grid import TOLERANCE
from raschreport.sections import numbers as n
from raschreport.sections import rules
from raschreport.sections import wording as w
from raschreport.sections.results import Results
from raschreport.statistics import dif


def _partial_credit(r: Results) -> list[Block]:
    if r.binary:
        opening = md(
            "With two categories per item, the model is the dichotomous Rasch model [@rasch1960]. The log "
            "odds that person $p$ scores 1 rather than 0 on item $i$ are"
        )
        equation = r"\log\frac{P(Y_{pi}=1)}{P(Y_{pi}=0)} = \theta_p - \tau_i,"
        threshold = md(r"the threshold $\tau_i$ is the item’s difficulty")
    else:
        opening = md(
            "In the partial credit model [@rasch1960; @masters1982], the log odds that person $p$ responds "
            "in category $k$ of item $i$ rather than in the category below it are"
        )
        equation = r"\log\frac{P(Y_{pi}=k)}{P(Y_{pi}=k-1)} = \theta_p - \tau_{ik},"
        threshold = md(
            r"$\tau_{ik}$ is the location at which the two are equally likely (the Andrich threshold)"
        )
    closing = w.paragraph(
        md(
            r"where {}, and the person’s location $\theta_p$ is normal with mean 0 and standard deviation "
            r"$\sigma$.",
            threshold,
        ),
        w.only(
            "rsm" in r.analysis.models,
            md(
                "The rating scale model [@andrich1978] restricts each threshold to an item location plus a "
                "step that all items share."
            ),
        ),
    )
    return [w.paragraph(opening), Equation("pcm", equation), closing]


def _hurdle() -> list[Block]:
    presence = md(
        "The hurdle model [@cragg1971; @magnus2022] divides a response in two. *Presence*, any response "
        r"above the lowest category, follows a Rasch model with its own trait $\zeta_p$ and thresholds "
        r"$\delta_i$:"
    )
    severity = md(
        "Given presence, *severity* follows {} over the remaining categories, with a second trait and its "
        r"own thresholds. The two traits are bivariate normal with correlation $\rho$. The two models thus "
        "give three *scales* (partial credit, presence and severity), which were checked in the same way.",
        Ref("equation", "pcm"),
    )
    equation = Equation("presence", r"\log\frac{P(Y_{pi}>0)}{P(Y_{pi}=0)} = \zeta_p - \delta_i.")
    return [w.paragraph(presence), equation, w.paragraph(severity)]


def _models(r: Results) -> Section:
    priors = r.settings.priors
    assumptions = w.paragraph(
        md(
            "Thresholds had normal priors with mean 0 and standard deviation {}, and {} a half-normal prior "
            "with scale {}.",
            f"{priors.threshold_sd:g}",
            "each trait’s standard deviation had" if r.hurdle else md(r"$\sigma$ had"),
            f"{priors.trait_sd:g}",
        ),
        w.only(
            r.hurdle, md("The correlation had an LKJ({}) prior [@lewandowski2009].", f"{priors.lkj_eta:g}")
        ),
        md("{} examines the influence of the priors.", w.section("priors")),
        w.only(not r.complete, "Missing responses were assumed to be missing at random."),
    )
    return Section("models", "Models", [*_partial_credit(r), *(_hurdle() if r.hurdle else []), assumptions])


def _runs(r: Results) -> str:
    models: dict[str, list[str]] = {}
    for row in r.rows("convergence"):
        draws = f"{w.count(row.chains, 'chain')} of {row.draws:,} draws"
        run = f"{draws} after {row.warm_up:,} warm-up iterations"
        models.setdefault(run, []).append(f"the {r.model(row.model)}")
    if len(models) == 1:
        return f"{'Each' if len(r.analysis.models) > 1 else 'The'} model had {run}."
    return w.capital(w.clauses([f"{w.some(names)} had {run}" for run, names in models.items()])) + "."


def _estimation(r: Results) -> Section:
    estimation = w.paragraph(
        md(
            "Person locations were integrated out of the likelihood numerically [@bock1981]. The posterior "
            "of the other parameters was sampled with the No-U-Turn sampler [@hoffman2014] in nutpie "
            "[@nutpie]."
        ),
        _runs(r),
        md(
            r"A fit was accepted if every $\hat{R}$ was at most {}, every bulk and tail effective sample "
            "size was at least {} [@vehtari2021], at most {} of transitions diverged, and a finer, wider "
            "grid changed no person’s log-likelihood by more than {} in draws that span the posterior ({}).",
            *(f"{MAX_RHAT}", f"{MIN_ESS}", f"{MAX_DIVERGENT:.1%}", f"{TOLERANCE:f}", w.table("convergence")),
        ),
    )
    scale = w.paragraph(
        f"Locations are in logits. The origin of {'each' if r.hurdle else 'the'} scale is the mean of its "
        "estimable thresholds, subtracted from items and persons in every draw. A higher location means a "
        "person with more of the trait, or a harder item, on which a high response takes more of it. "
        "Estimates are posterior means, and brackets hold 95% highest-density intervals unless a note says "
        "otherwise.",
        md(
            "People were located by their posterior mean (EAP), which carries the uncertainty of the item "
            "parameters, and by the weighted likelihood estimate (WLE) of @warm1989 at the estimated "
            "thresholds."
        ),
    )
    return Section("estimation", "Estimation", [estimation, scale])


def _residuals(r: Results) -> Text:
    informative = md(
        "Only people with two or more responses and a total that is not extreme are *informative* for a "
        "conditional check."
    )
    if r.settings.residuals == "theta":
        return w.say(
            "Residuals for infit, outfit, Q3 and dimensionality were taken at person locations drawn from "
            "the posterior, which makes those checks conservative. The item–restscore check, the "
            "characteristic curves and person fit were conditional on each person’s total score instead.",
            informative,
            "The thresholds were fitted to each item’s category counts, so γ was adjusted for those counts "
            "by regression before it was tested.",
        )
    return w.say(
        md(
            "Expectations and replicates were conditional on each person’s total score, so the checks do not "
            "depend on estimated person locations [@andersen1973; @muller2020]."
        ),
        informative,
        "The thresholds were fitted to each item’s category counts, so infit and γ were adjusted for those "
        "counts by regression before they were tested.",
    )


def _checks(r: Results) -> Section:
    replicates = sorted({len(r.analysis.fits[model].checked) for model in r.analysis.described})
    checks = w.paragraph(
        md(
            "The following statistics were compared with their values in {} data sets replicated from the "
            "posterior [@gelman1996]: infit and outfit; the item–restscore association, Goodman and "
            "Kruskal’s γ [@kreiner2011]; the residual correlation Q3 [@yen1984; @christensen2017]; and the "
            "first eigenvalue of the standardised residuals’ correlations [@chou2010].",
            " or ".join(map(n.whole, replicates)),
        ),
        _residuals(r),
        "For person fit, the number of people with a high infit was compared with the central 95% of its "
        "replicates, at the estimated thresholds.",
    )
    invariance = md(
        "Differential item functioning (DIF) was estimated as a shift of all of an item’s thresholds, from "
        "the conditional likelihood, which is unaffected by differences in the groups’ trait distributions. "
        "Each shift is relative to the other items, from which flagged items were set apart one at a time. "
        "Intervals for DIF and for differences in group means are normal approximations at the posterior "
        "mode."
    )
    rest = w.paragraph(
        w.only(r.analysis.groupings, invariance),
        md(
            "Reliability is the relative measurement uncertainty (RMU) of @bignardi2025: the correlation, "
            "over all people, between two independent draws of their locations. Predictive accuracy is the "
            "expected log predictive density (elpd) from Pareto-smoothed leave-one-out cross-validation "
            "[@vehtari2017; @vehtari2024], with the person integrated out [@merkle2019]."
        ),
    )
    return Section("checks", "Checks", [checks, rest])


def _rules(r: Results) -> Section:
    rate = "about" if r.settings.residuals == "conditional" else "at most about"
    flags = w.paragraph(
        md(
            "An item or pair is *flagged* when {} < .05, where {} is the single-step max-*T* probability "
            "[@westfall1993] over the scale’s items (two-sided) or pairs (upper tail).",
            *[w.P_ADJ] * 2,
        ),
        "This takes the place of fixed cut-offs such as 0.7 to 1.3 for infit: if the model holds, each check "
        f"should flag something in {rate} one data set in 20.",
        md(
            "Size is judged apart from evidence. A departure from the expectation is called *slight* below "
            "{} and, for infit and Q3, *marked* from {}. The absence of flags is called weak evidence when "
            "the typical replicated interval reaches {} or more to either side.",
            *map(n.number, (rules.SLIGHT, rules.MARKED, rules.WEAK)),
        ),
        w.only(
            r.analysis.groupings,
            md(
                "For DIF, {} is Šidák-adjusted over items and groups, and a shift is *negligible* below {} "
                "logits, *large* from {} and otherwise *moderate* [@zwick2012]; evidence is weak when the "
                "typical interval reaches {} logits to either side.",
                w.P_ADJ,
                *map(n.number, (dif.MODERATE, dif.LARGE, rules.WEAK_DIF)),
            ),
        ),
    )
    rest = w.paragraph(
        w.only(
            not r.binary,
            "Thresholds count as clearly disordered, or clearly in order, when that has a posterior "
            f"probability of {n.bounded(rules.LIKELY)} or more.",
        ),
        f"Items are on target when the population mean’s interval lies within {rules.OFF_TARGET:g} logit of "
        "the origin, and off target when it lies wholly beyond.",
        w.only(
            len(r.analysis.models) > 1,
            f"A model is clearly behind when its elpd is lower by more than {rules.SMALLEST_ELPD} and by "
            "more than two standard errors.",
        ),
        w.only(
            r.hurdle,
            "The hurdle model is recommended if it leaves the simpler alternatives clearly behind by "
            f"response, and presence has a reliability of {n.bounded(rules.MEASURES)} or more.",
        ),
        "These bounds are conventions.",
    )
    return Section("rules", "Decision rules", [flags, rest])


def section(r: Results) -> Section:
    return Section("methods", "Methods", [_models(r), _estimation(r), _checks(r), _rules(r)])
