"""Summaries of draws and replicates. Draws always run along the first axis."""

import numpy as np

from raschreport.kernels import Floats

LEVEL = 0.95
ALPHA = 0.05


def hdi(draws: Floats) -> tuple[Floats, Floats]:
    """The shortest single interval that holds 95% of the draws."""
    ordered = np.sort(draws, axis=0)
    inside = int(LEVEL * len(ordered))
    start = np.argmin(ordered[inside:] - ordered[: len(ordered) - inside], axis=0)[None]
    return np.take_along_axis(ordered, start, 0)[0], np.take_along_axis(ordered, start + inside, 0)[0]


def describe(draws: Floats) -> dict[str, Floats]:
    lower, upper = hdi(draws)
    return {"estimate": draws.mean(axis=0), "sd": draws.std(axis=0, ddof=1), "lower": lower, "upper": upper}


def band(replicates: Floats) -> dict[str, Floats]:
    """The central 95% of replicates."""
    lower, upper = np.quantile(replicates, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)
    return {"lower": lower, "upper": upper}


def weighted_moments(values: Floats, weights: np.ndarray) -> tuple[float, float]:
    """Mean and SD of values that occur `weights` times each; NaN where there are too few."""
    total = weights.sum()
    mean = values @ weights / total if total else np.nan
    return float(mean), float(np.sqrt((values - mean) ** 2 @ weights / (total - 1)) if total > 1 else np.nan)


def ppp(observed: Floats, replicated: Floats) -> Floats:
    """P(observed > replicated), paired by draw, ties counted half."""
    tied = np.isclose(observed, replicated, rtol=0, atol=1e-9)
    share = np.where(tied, 0.5, observed > replicated).mean(axis=0)
    return np.where(np.isnan(observed + replicated).any(axis=0), np.nan, share)


def max_t(observed: Floats, replicated: Floats, two_sided: bool) -> tuple[Floats, Floats]:
    """P-values of one observed value per column: singly, and by single-step max-T (Westfall and Young, 1993).

    Columns that are undefined, or that do not vary, get NaN and stay out of the family.
    """
    centre, spread = replicated.mean(axis=0), replicated.std(axis=0)
    tested = np.isfinite(observed) & (spread > 1e-9)
    reached = np.full((2, len(observed)), np.nan)
    if tested.any():
        fold = np.abs if two_sided else np.positive
        null = fold((replicated[:, tested] - centre[tested]) / spread[tested])
        seen = fold((observed - centre)[tested] / spread[tested]) - 1e-9
        reached[:, tested] = [(t >= seen).sum(axis=0) for t in (null, null.max(axis=1, keepdims=True))]
    single, adjusted = (1 + reached) / (1 + len(replicated))
    return single, adjusted


def family_reach(replicated: Floats, two_sided: bool) -> Floats:
    """How far from its replicates' mean each column may lie before `max_t` puts it below ALPHA."""
    centre, spread = replicated.mean(axis=0), replicated.std(axis=0)
    varies = spread > 1e-9
    null = (replicated[:, varies] - centre[varies]) / spread[varies]
    largest = np.sort((np.abs(null) if two_sided else null).max(axis=1, initial=-np.inf))[::-1]
    # With this many replicates at or beyond a value, or more, its p-value is ALPHA or more.
    enough = int(np.sum((1 + np.arange(len(largest))) / (1 + len(largest)) < ALPHA))
    return np.where(varies, spread, np.nan) * (largest[enough - 1] if enough else np.inf)


def compare(
    observed: Floats, replicated: Floats, two_sided: bool, adjusted: tuple[Floats, Floats] | None = None
) -> dict[str, np.ndarray]:
    """The columns of a posterior predictive check. Its p-values come from the adjusted pair, if any."""
    tested, reference = adjusted or (observed, replicated)
    p_single, p_adj = max_t(tested.mean(axis=0), reference, two_sided)
    return {
        "observed": observed.mean(axis=0, dtype=float),
        "expected": replicated.mean(axis=0, dtype=float),
        **band(replicated),
        "ppp": ppp(observed, replicated),
        "p_single": p_single,
        "p_adj": p_adj,
        "flag": p_adj < ALPHA,
    }
