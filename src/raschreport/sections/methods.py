"""The Methods section and the decision rules, written from what was fitted."""

from collections.abc import Sequence

from raschreport.diagnosis import choice, dependence, items, structure
from raschreport.document.blocks import Block, Equation, Ref, Section, Text, md
from raschreport.models.model import BUMP_SD, BUMPS, EFFECT_SD, LOG_RATIO_SD, Own
from raschreport.sections import numbers as n
from raschreport.sections import rules
from raschreport.sections import wording as w
from raschreport.sections.checks import CHECKS
from raschreport.sections.results import Results
from raschreport.sections.topic import Topic


def _partial_credit(r: Results) -> list[Block]:
    if r.binary:
        opening = md(
            "In the dichotomous Rasch model [@rasch1960], the log odds that person $p$ scores 1 rather "
            "than 0 on item $i$ are"
        )
        equation = r"\log\frac{P(Y_{pi}=1)}{P(Y_{pi}=0)} = \theta_p - \tau_i,"
        threshold = md(r"the threshold $\tau_i$ is the item’s difficulty")
    else:
        opening = md(
            "In the partial credit model [@rasch1960; @masters1982], the log odds that person $p$ responds "
            "in category $k$ of item $i$ rather than in the category below it are"
        )
        equation = r"\log\frac{P(Y_{pi}=k)}{P(Y_{pi}=k-1)} = \theta_p - \tau_{ik},"
        threshold = md(r"the threshold $\tau_{ik}$ is the location at which the two are equally likely")
    closing = w.paragraph(
        md(r"where $\theta_p$ is the person’s location on the trait, and {}.", threshold),
        w.only(
            "rsm" in r.analysis.families,
            md(
                "The rating scale model [@andrich1978] restricts each threshold to an item location plus a "
                "step that all items share."
            ),
        ),
    )
    return [w.paragraph(opening), Equation("pcm", equation), closing]


def _hurdle() -> list[Block]:
    presence = md(
        "The hurdle partial credit model follows easyRaschBayes [@johansson2026], where it was implemented "
        "by Kristoffer Magnusson, and builds on hurdle models [@cragg1971] and their use for symptom data "
        "[@magnus2022]. *Presence*, any response above the lowest category, follows a Rasch model with its "
        r"own trait $\zeta_p$ and thresholds $\delta_i$:"
    )
    severity = md(
        "Given presence, *severity* follows {} over the remaining categories, with a second trait and its "
        "own thresholds. The two traits are bivariate normal. Each part is a scale, and was checked as one.",
        Ref("equation", "pcm"),
    )
    equation = Equation("presence", r"\log\frac{P(Y_{pi}>0)}{P(Y_{pi}=0)} = \zeta_p - \delta_i.")
    return [w.paragraph(presence), equation, w.paragraph(severity)]


def _population(r: Results) -> Text:
    found, covariates = r.analysis.population, list(r.responses.covariates)
    subject = f"The {r.model('pcm')}’s population" if r.others else "The population"
    shape: Text = f"{subject} was normal."
    if found.shape and found.shape.function:
        shape = f"{subject} was specified by the analyst, as {found.shape.function.description}."
    elif found.shape:
        shape = (
            f"{subject} was flexible: a fitted normal density times the exponential of a weighted sum of "
            f"{BUMPS} smooth bumps, whose weights had normal priors with standard deviation {BUMP_SD:g}. "
            "Only the combinations of weights that the data inform were sampled; the rest stayed at their "
            "mode."
        )
    grouped = [name for name in found.groups if not r.responses.is_time(name)]
    strata = ["occasion"] * (len(grouped) < len(found.groups)) + [f"group by {w.some(grouped)}"] * bool(
        grouped
    )
    tried = [own.variable for own in found.trials if own.variable and not own.kept]
    flexible = any(own.variable is None and not own.kept for own in found.trials)
    richer = ["a flexible shape"] * flexible + [f"separate populations by {w.some(tried)}"] * bool(tried)
    incomplete = r.own("regression")["n"].iloc[0] < r.people if covariates else False
    return w.say(
        shape,
        w.only(found.groups, f"Each {w.some(strata)} had its own mean and standard deviation."),
        w.only(
            richer,
            f"{w.capital(w.some(richer))} {'was' if richer == ['a flexible shape'] else 'were'} tried, and "
            "not needed for the thresholds.",
        ),
        w.only(
            covariates, f"The mean was a linear function of {w.some(covariates, 12)} (latent regression)."
        ),
        w.only(incomplete, "People who lack a covariate informed the items, but not the regression."),
    )


def _priors(r: Results) -> Text:
    priors, found = r.settings.priors, r.analysis.population
    sd, own = priors.trait_sd, priors.threshold
    parts: list[Text] = [
        f"{own.description if own else f'Normal(0,\u00a0{priors.threshold_sd:g})'} for thresholds",
    ]
    if found.groups or r.responses.covariates:
        parts.append(f"Normal(0,\u00a0{EFFECT_SD:g}) for effects on the trait’s mean")
    if found.groups:
        parts.append(f"Normal(0,\u00a0{LOG_RATIO_SD:g}) for the log ratio of two groups’ standard deviations")
    if "hurdle" in r.analysis.families:
        parts.append(md("LKJ({}) for the correlation [@lewandowski2009]", f"{priors.lkj_eta:g}"))
    spread = sd.description if isinstance(sd, Own) else f"half-normal({sd:g})"
    return w.say(
        md("The priors ({}) were {}.", w.section("priors"), w.series(parts)),
        w.only(
            not found.shape or r.others, f"The standard deviation of a normal trait had the prior {spread}."
        ),
    )


def _models(r: Results) -> Section:
    assumptions = w.paragraph(
        _population(r),
        _priors(r),
        w.only(not r.complete, "Missing responses were assumed to be missing at random."),
    )
    hurdle = _hurdle() if "hurdle" in r.analysis.families else []
    return Section("models", "Models", [*_partial_credit(r), *hurdle, assumptions])


def _runs(r: Results) -> Text:
    rows = r.rows("convergence")
    models: dict[str, list[str]] = {}
    for row in rows:
        run = (
            f"{w.count(row.chains, 'chain')} of {row.draws:,} draws after {row.warm_up:,} warm-up iterations"
        )
        models.setdefault(run, []).append(f"the {r.model(row.model)}")
    runs = w.capital(w.clauses([f"{w.some(names)} had {run}" for run, names in models.items()]))
    if len(models) == 1:
        runs = f"{'Each' if len(rows) > 1 else 'The'} model had {run}"
    single = [f"the {r.model(row.model)}" for row in rows if row.one_step]
    return w.say(
        md("{} ({}).", runs, w.section("convergence")),
        w.only(
            single,
            f"A trial showed the posterior{f' of {w.some(single)}' * (len(single) < len(rows))} to be nearly "
            f"normal, so each {'of its draws' if len(single) < len(rows) else 'draw'} was a single "
            "Hamiltonian step, accepted or rejected, in place of a whole trajectory.",
        ),
    )


def _estimation(r: Results) -> Section:
    origin = r.origin(r.scales[0], f"from the mean of {'each' if r.several else 'the'} scale’s thresholds")
    text = w.paragraph(
        md(
            "The model was written in PyMC [@abrilpla2023], with person locations integrated out numerically "
            "[@bock1981], and sampled with the No-U-Turn sampler [@hoffman2014] of nutpie [@nutpie]."
        ),
        _runs(r),
        f"Locations are in logits, {origin}; a higher one means more of the trait, or a harder item. "
        "Estimates are posterior means, and brackets hold 95% highest-density intervals unless a note says "
        "otherwise.",
        md(
            "People were located by their posterior mean (EAP), and by the weighted likelihood estimate "
            "(WLE) of @warm1989."
        ),
    )
    return Section("estimation", "Estimation", [text])


def _replication(r: Results) -> Text:
    replicates = n.whole(min(r.analysis.replications[scale].batch for scale in r.scales))
    return w.say(
        md(
            "Fit statistics were compared with {} data sets replicated from the posterior [@gelman1996], "
            "or with more where a flag was too close to call.",
            replicates,
        ),
        "Residuals for infit, outfit, Q3 and dimensionality were taken at person locations drawn from the "
        "posterior, which makes those checks conservative; the others were conditional on the total score."
        if r.settings.residuals == "theta"
        else md(
            "They were conditional on each person’s total score, and so do not depend on estimated person "
            "locations [@andersen1973; @muller2020]."
        ),
        md(
            "Only people with two or more responses and a total that is not extreme are *informative* for "
            "this. An item or pair is *flagged* when its family-wise {} is below .05 [@westfall1993], in "
            "place of fixed cut-offs.",
            w.P_ADJ,
        ),
    )


def section(r: Results, topics: Sequence[Topic]) -> Section:
    paragraphs = [
        _replication(r),
        w.say(*(check.method(r) for check in CHECKS)),
        *(topic.methods(r) for topic in topics),
    ]
    checks = Section("checks", "Checks", [w.paragraph(text) for text in paragraphs if w.say(text) != w.say()])
    return Section("methods", "Methods", [_models(r), _estimation(r), checks])


def _what_matters() -> Text:
    return (
        "A wrong key always matters. Two sets of items matter if their traits correlate below "
        f"{n.bounded(structure.DIMENSIONS)}, or below {n.bounded(structure.WORDING)} for reversed wording. "
        f"Dependence matters from an excess residual correlation of {n.bounded(dependence.DEPENDENT)}, or "
        f"half of that if the items vary little or it adds {n.bounded(dependence.INFLATION)} to the "
        f"reliability. DIF matters from a shift of {items.SHIFT:g} logits or {items.SHIFT_IN_SDS:g} "
        f"residual standard deviations ({items.TREND:g} and {items.TREND_IN_SDS:g} over two standard "
        f"deviations of a covariate), or if it biases a group difference by {items.BIAS:g} standard "
        f"deviations of the trait. Slopes matter from a ratio of {items.SLOPE_RATIO:g}, or of "
        f"{items.MODERATE_RATIO:g} if freeing them moves people by {items.MOVEMENT:g} standard errors, and "
        f"disorder from a reversal of {items.REVERSAL:g} logits. A requirement is not met if such a cause "
        "breaks it, or if it has marked flags and no revision leads to a sound scale."
    )


def rules_section(r: Results) -> Section:
    flags = md(
        "For infit, γ and Q3, {} is the single-step max-*T* probability over the scale’s items (two-sided) "
        "or pairs (upper tail). If the model holds, each check should flag something in {} one data set in "
        "20. A departure of infit or Q3 is *marked* from {}. The absence of flags is inconclusive when the "
        "typical replicated interval reaches {} to either side.",
        w.P_ADJ,
        "about" if r.settings.residuals == "conditional" else "at most about",
        *map(n.number, (rules.MARKED, rules.WEAK)),
    )
    models = w.paragraph(
        w.only(
            r.analysis.hurdle_applies,
            f"The hurdle model is chosen if the lowest category holds {n.percent(choice.FLOOR)} of all "
            f"responses and {n.percent(choice.FLOOR_OF_EACH)} of every item’s; if its log-likelihood, less "
            f"its added parameters, is {choice.MARGIN:g} ahead of a flexible population, of free slopes and "
            "of a trait for each of two sets of items (or ahead once it allows for those too); if its "
            f"traits correlate below {n.bounded(choice.ONE_TRAIT)}; and if presence has a reliability of "
            f"{n.bounded(choice.MEASURES)}. In cross-validation, a model is clearly behind when it is so by "
            f"more than {rules.SMALLEST_ELPD} and by two standard errors.",
        ),
        md(
            "The sum scores reject a model if their Freeman–Tukey discrepancy has a posterior predictive *p* "
            "below {}, and a normal population also if a flexible one gains clearly in log-likelihood. The "
            "share of people that a model misplaces is half the summed difference between the observed and "
            "the expected shares. All these bounds are conventions.",
            n.bounded(rules.REJECTED),
        ),
    )
    own = w.paragraph(*(check.rule(r) for check in CHECKS))
    return Section("rules", "Decision rules", [w.paragraph(flags), own, w.paragraph(_what_matters()), models])
