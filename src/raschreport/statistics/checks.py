"""Tables of item fit, local dependence and dimensionality, from a `Replication`."""

import numpy as np
import pandas as pd

from raschreport.kernels import Floats
from raschreport.statistics.replication import Replication
from raschreport.statistics.summaries import ALPHA, band, compare, family_reach, hdi, ppp

# With two items the residuals mirror each other, whatever the data.
FEWEST_ITEMS = 3


def _adjusted(values: Floats, surplus: Floats) -> tuple[Floats, Floats]:
    """Observed and replicated values, less what the item's own category counts predict of them.

    The thresholds were fitted to the observed counts, so these sit at their expectations while replicated
    counts scatter. Left in, that scatter widens the reference distribution and hides misfit.
    """
    observed, replicated = values[:, 0].copy(), values[:, 1].copy()
    for item in np.flatnonzero(np.isfinite(values).all(axis=(0, 1))):
        counts = surplus[:, :, item, 1:]
        centred = counts[:, 1] - counts[:, 1].mean(axis=0)
        slopes = np.linalg.lstsq(centred, replicated[:, item] - replicated[:, item].mean(), rcond=1e-8)[0]
        observed[:, item] -= counts[:, 0] @ slopes
        replicated[:, item] -= counts[:, 1] @ slopes
    return observed, replicated


def _item_table(found: Replication, **columns: object) -> pd.DataFrame:
    table = found.scale.table(item=found.scale.items, **columns)
    return table if len(table) >= FEWEST_ITEMS else table.assign(p_single=np.nan, p_adj=np.nan, flag=False)


def _as_tested(expected: Floats, observed: Floats, replicated: Floats) -> dict[str, Floats]:
    """The departure that is tested, whose sign is the direction of the misfit, and the same in the
    statistic's own units: an item is flagged exactly when `adjusted` lies outside the family-wise limits.
    """
    excess = observed.mean(axis=0) - replicated.mean(axis=0)
    reach = family_reach(np.where(np.isfinite(excess), replicated, np.nan), True)
    limits = {"limit_lower": expected - reach, "limit_upper": expected + reach}
    return {"excess": excess, "adjusted": expected + excess, **limits}


def infit(found: Replication) -> pd.DataFrame:
    """Sum (x - E)^2 / sum V, and outfit, mean (x - E)^2 / V (Müller, 2020)."""
    values, outfit = found.found["infit"], found.found["outfit"]
    pair = values[:, 0], values[:, 1]
    tested = _adjusted(values, found.found["surplus"]) if found.residuals == "conditional" else pair
    return _item_table(
        found,
        n=found.people.diagonal().astype(int),
        **compare(*pair, True, tested),
        **_as_tested(pair[1].mean(axis=0, dtype=float), *tested),
        outfit=outfit[:, 0].mean(axis=0),
        outfit_ppp=ppp(outfit[:, 0], outfit[:, 1]),
    )


def restscore(found: Replication) -> pd.DataFrame:
    """Gamma of item and rest score against its expectation given the totals (Kreiner, 2011)."""
    given = found.scale.conditional
    people = (given.size * (found.with_rest >= 0)) @ given.mask
    values = np.where(people > 1, found.found["gamma"], np.nan)
    tested = _adjusted(values[:, :2] - values[:, 2:], found.found["surplus"])
    columns = compare(values[:, 0], values[:, 1], True, tested) | {"expected": values[:, 2].mean(axis=0)}
    return _item_table(found, n=people, **columns, **_as_tested(columns["expected"], *tested))


def q3(found: Replication) -> pd.DataFrame:
    """Residual correlations (Yen, 1984). A pair that too few people answered has its n and no values."""
    items, values = found.scale.items, found.found["q3"]
    first, second = np.triu_indices(len(items), 1)
    table = found.scale.table(
        item_1=items[first], item_2=items[second], n=found.people[first, second].astype(int)
    )
    rows = np.flatnonzero(found.usable[first, second])
    columns = compare(values[:, 0], values[:, 1], False)
    columns["excess"] = columns["observed"] - columns["expected"]
    columns["limit_upper"] = columns["expected"] + family_reach(values[:, 1], False)
    table = table.join(pd.DataFrame(columns, index=rows))
    if len(items) < FEWEST_ITEMS:
        table[["p_single", "p_adj"]] = np.nan
    return table.assign(flag=table["flag"].eq(True) & table["p_adj"].notna())


def dimensionality(found: Replication) -> pd.DataFrame:
    """The first eigenvalue of the standardised residuals' correlations (Chou and Wang, 2010)."""
    values = found.found["eigenvalue"]
    if len(found.scale.items) < FEWEST_ITEMS or not len(found.pairs[0]):
        values = np.full_like(values, np.nan)
    table = found.scale.table(**compare(values[:, :1], values[:, 1:], False))
    return table.drop(columns="p_single").rename(columns={"p_adj": "p"})


def undecided(found: Replication) -> bool:
    """Whether some flag's p-value is within two Monte Carlo standard errors of its bound."""
    p = np.concatenate(
        [*(check(found)["p_adj"] for check in (infit, restscore, q3)), dimensionality(found)["p"]]
    )
    return bool(np.any(np.abs(p - ALPHA) < 2 * np.sqrt(ALPHA * (1 - ALPHA) / found.replicates)))


def loadings(found: Replication) -> pd.DataFrame:
    """Loadings on the first residual component, with the largest one positive."""
    draws = found.found["loadings"]
    direction = np.linalg.svd(draws, full_matrices=False)[2][0]
    direction *= np.sign(direction[np.abs(direction).argmax()])
    aligned = draws * np.where(draws @ direction < 0, -1, 1)[:, None]
    lower, upper = hdi(aligned)
    return found.scale.table(item=found.scale.items, loading=aligned.mean(axis=0), lower=lower, upper=upper)


def characteristic_curves(found: Replication) -> pd.DataFrame:
    """Mean score per item and bin, against the mean expectation of the same cells given the totals."""
    given, sums = found.scale.conditional, found.found["bin_sums"]
    member = (found.bins[:, None] == np.arange(sums.shape[2])) * given.size[:, None]
    people = member.T @ given.mask
    item, at = np.nonzero(people.T)
    means = sums[:, :, at, item] / people[at, item]
    expected = means[:, 2].mean(axis=0)
    return found.scale.table(
        item=found.scale.items[item],
        bin=at + 1,
        location=((member.T * np.nan_to_num(given.wle)) @ given.mask)[at, item] / people[at, item],
        n=people[at, item],
        observed=means[0, 0],
        expected=expected,
        **band(means[:, 1]),
    )
