"""Made-up tables for every figure, at any size."""

import numpy as np
import pandas as pd

from raschreport.figures import plot

SCALES = ("pcm", "presence", "severity")
HOSTILE = [
    "_hidden",
    r"$\frac{1$ and $5",
    "two\nlines\x00",
    "two lines",
    "10",
    "2",
    "W" * 300,
    "<b>&amp;</b> -- ]]>",
    "Ångström λ Ж",
]


def short(count):
    return [f"q{index + 1}" for index in range(count)]


def long(count):
    stem = "Over the last two weeks, how often have you been bothered by"
    return (HOSTILE + [f"{stem} problem {index} or something like it" for index in range(count)])[:count]


def sums(count):
    return [f"depressed{index}+unhappy+guilty+hopeless" for index in range(count)]


def cross(**levels):
    return pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)


def with_interval(table, column, values, half):
    return table.assign(**{column: values, "lower": values - half, "upper": values + half})


def fit(table, rng, centre):
    table = with_interval(table, "expected", rng.normal(centre, 0.01, len(table)), 0.06)
    table["observed"] = rng.normal(centre, 0.05, len(table))
    return table.assign(flag=(table.observed - table.expected).abs() > 0.08)


def probabilities(steps, location):
    logits = np.cumsum(np.column_stack([0 * location, location[:, None] - steps]), axis=1)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def targeting(items, steps, rng):
    thresholds = cross(item=items, threshold=range(1, steps.shape[1] + 1))
    thresholds = with_interval(thresholds, "estimate", steps.ravel(), rng.uniform(0.1, 0.4, steps.size))
    thresholds["estimable"] = thresholds.index != 3
    grid = np.linspace(-12, 12, 601)
    bands = []
    for item, own in zip(items, steps, strict=True):
        modal = probabilities(own, grid).argmax(axis=1)
        edges = np.r_[-np.inf, grid[1:], np.inf]
        for code in range(len(own) + 1):
            at = np.flatnonzero(modal == code)
            ends = (edges[at[0]], edges[at[-1] + 1], 0.02) if at.size else (np.nan, np.nan, 0.87)
            bands.append((item, code, *ends))
    persons = pd.DataFrame({"location": rng.normal(-1, 1.2, 300), "n": rng.integers(1, 40, 300)})
    categories = pd.DataFrame(bands, columns=["item", "code", "start", "end", "prob_never"])
    return (persons, thresholds, categories), {"mean": -1.0, "sd": 1.2}


def curves(items, steps, groups, rng):
    grid = np.linspace(-4, 4, 61)
    top = steps.shape[1]
    category = cross(item=items, code=range(top + 1), location=grid)
    p = np.concatenate([probabilities(own, grid).T.ravel() for own in steps])
    bins = grid[10:55:6]
    mean = np.concatenate([probabilities(own, bins) @ np.arange(top + 1) for own in steps])
    binned = cross(item=items, location=bins).assign(n=50, top=top)
    binned = with_interval(binned, "expected", mean, 0.3 * mean * (1 - mean / top))
    grouped = binned.rename(columns={"item": "panel"}).merge(pd.DataFrame({"group": groups}), how="cross")
    for table in (binned, grouped):
        table["observed"] = table.expected + rng.normal(0, 0.3, len(table)) * (table.upper - table.lower)
    return {
        "category_curves": ((with_interval(category, "probability", p, 0.2 * p * (1 - p)),), {}),
        "characteristic_curves": ((binned,), {"ylabel": "Mean item score"}),
        "group_curves": ((grouped,), {}),
    }


def calls(count=9, categories=4, groups=1, name=short, scales=SCALES):
    """The arguments and keywords of each figure. What follows a colon names a variant."""
    rng = np.random.default_rng(count)
    items, codes = name(count), range(categories)
    reference, *others = name(groups + 1)
    steps = np.linspace(-1, 1, categories - 1) + rng.normal(0, 0.6, (count, categories - 1))

    shares = cross(item=items, code=codes).assign(n=100)
    shares["label"] = name(categories) * count
    shares["share"] = rng.dirichlet(3 / np.arange(1, categories + 1), count).ravel()

    first, second = np.triu_indices(count, 1)
    pairs = pd.DataFrame(
        {"item_1": np.array(items, object)[first], "item_2": np.array(items, object)[second]}
    )
    pairs = fit(pd.DataFrame({"scale": scales}).merge(pairs, how="cross"), rng, -0.1)
    pairs = pairs.assign(excess=pairs.observed - pairs.expected, flag=pairs.observed > 0.01)
    largest = pairs.sort_values("excess", ascending=False).groupby("scale").head(10)

    by_item = cross(scale=scales, item=items)
    by_group = cross(scale=scales, group=others, item=items)
    by_group = with_interval(by_group, "estimate", rng.normal(0, 0.2, len(by_group)), 0.2)

    along = cross(scale=scales, location=np.linspace(-5, 5, 81))
    amount = count * np.exp(-(along.location**2) / 5) / (1 + along.index // 81)
    along = with_interval(along, "information", amount, amount / 10)
    trait = np.linspace(-4, 4, 41)
    reaching = pd.concat(
        pd.DataFrame({"cutoff": cut, "location": trait, "probability": 1 / (1 + np.exp(4 * (at - trait)))})
        for cut, at in ((5, -1), (10, 0.5))
    ).assign(density=np.tile(np.exp(-(trait**2) / 2), 2))
    along = along.assign(se=amount**-0.5, density=np.exp(-((along.location + 1) ** 2) / 3))

    highest = min(count * (categories - 1), 500)
    sums = cross(model=["pcm", "hurdle"][: len(scales)], score=range(highest + 1))
    mean = 900 * np.exp(-5 * sums.score / highest)
    sums = with_interval(sums, "expected", mean, 2 * mean**0.5)
    sums["observed"] = rng.poisson(mean * np.where(sums.score == 0, 1.6, 1))

    trait = rng.normal(size=min(count * 150, 5000))
    people = pd.DataFrame({"presence": trait, "severity": trait + rng.normal(0, 0.4, trait.size)})
    people["n"] = np.minimum(rng.zipf(2, trait.size), 1700)
    slopes = with_interval(by_group, "estimate", rng.lognormal(0, 0.3, len(by_group)), 0.3)
    bounds = {"lower": "lower", "upper": "upper"}
    waves = cross(scale=scales, group=others, time=name(min(categories, 12)))
    waves = with_interval(waves, "mean", rng.normal(0, 0.5, len(waves)), 0.2)
    cuts = list(zip((-1, -0.9, 2, 4.9), name(4), strict=True))
    return curves(items[:24], steps[:24], [reference, *others], rng) | {
        "responses": ((shares,), {}),
        "targeting": targeting(items, steps, rng),
        "fit_intervals": ((fit(cross(scale=scales, label=items), rng, 1),), {"xlabel": "Infit"}),
        "pair_intervals": (
            (largest.assign(label=largest.item_1 + " – " + largest.item_2),),
            {"xlabel": "Q3"},
        ),
        "q3_heatmap": ((pairs, items), {}),
        "loadings": ((with_interval(by_item, "loading", rng.normal(0, 0.3, len(by_item)), 0.1),), {}),
        "dif": ((by_group.assign(flag=by_group.estimate.abs() > 0.35),), {"reference": reference}),
        "correlation": ((rng.normal(0.8, 0.02, 2000), people), {"lower": 0.76, "upper": 0.84}),
        "information": ((along,), {}),
        "cutoffs": ((reaching,), {"marks": [(-1.0, "5 or more"), (0.5, "10 or more")]}),
        "loo_by_item": (
            (pd.DataFrame({"item": items, "elpd_diff": rng.normal(20, 25, count), "se": 8.0}),),
            {},
        ),
        "sum_scores": ((sums,), {}),
        "intervals": (
            (slopes,),
            {"row": "item", "estimate": "estimate", "panel": "scale", "hue": "group", **bounds}
            | {"xlabel": "Slope", "reference": 1, "log": True},
        ),
        "lines": (
            (along,),
            {"x": "location", "y": "information", "hue": "scale", "marks": cuts, **bounds}
            | {"xlabel": "Location (logits)", "ylabel": "Information"},
        ),
        "lines:categorical": (
            (waves,),
            {"x": "time", "y": "mean", "hue": "group", "panel": "scale", **bounds}
            | {"xlabel": "Occasion", "ylabel": "Mean location (logits)"},
        ),
        "matrix": (
            (pairs[pairs.scale == scales[0]].assign(r=lambda t: np.tanh(8 * t.excess)),),
            {"row": "item_2", "column": "item_1", "value": "r", "label": "Correlation of the traits"},
        ),
    }


def draw(name, calls, **more):
    arguments, keywords = calls[name]
    return plot(name.split(":")[0], *arguments, **keywords, **more)


def takes_wording(name):
    return name.split(":")[0] not in (
        "correlation",
        "information",
        "cutoffs",
        "sum_scores",
        "lines",
        "matrix",
    )
