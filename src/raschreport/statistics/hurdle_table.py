"""The hurdle model's measures by the number of items present and their total, for scoring by hand.

Given how many items are present, which ones they are does not depend on the traits. So the chance of a number
m and a total t is P(m | presence) * P(t | m, severity), and one recursion over the items gives the second.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from raschreport.kernels import Bools, Floats, Ints
from raschreport.models.pooled import Pooled
from raschreport.models.quadrature import two_traits
from raschreport.models.scores import Scores
from raschreport.statistics.wle import curves

# Cells of the recursion, over all the draws that are used.
_MOST_WORK = 2e8


def hurdle_table(presence: Scores, severity: Scores, least: Ints, form: Bools, draws: Pooled) -> pd.DataFrame:
    """Posterior means and SDs for each possible `present` and `total` of a person who answers all of a form.

    `least` is each column's lowest value above 0, and `total` counts from 0 for the lowest code.
    """
    tops = least.astype(int)
    tops[severity.columns] += severity.top
    shape = int(form.sum()) + 1, int(tops @ form) + 1
    work = np.prod(shape) * shape[1] * len(draws.grid[1].nodes())
    vectors = draws.vectors[: 2 * max(1, int(_MOST_WORK / work / 2))]
    moments = np.mean(
        [_moments(presence, severity, least, form, draws, own, shape) for own in vectors], axis=0
    )
    present, total = np.nonzero(np.isfinite(moments[0, 0]))
    table = {"present": present, "total": total}
    for name, (mean, square) in zip(("presence", "severity"), moments[..., present, total], strict=True):
        table |= {f"{name}_eap": mean, f"{name}_sd": np.sqrt(square - mean**2)}
    return pd.DataFrame(table)


def _moments(
    presence: Scores,
    severity: Scores,
    least: Ints,
    form: Bools,
    draws: Pooled,
    vector: Floats,
    shape: tuple[int, int],
) -> Floats:
    """One draw's mean and mean square: traits x 2 x number present x total; NaN where impossible."""
    p = draws.layout.unpack(vector)
    rule = two_traits(draws.grid[0], draws.grid[1], p.fisher_z[0])
    first, second = (p.mean[j] + np.exp(p.log_sd[j]) * nodes for j, nodes in enumerate((rule.u, rule.v)))
    hurdles, steps = np.split(p.thresholds, [len(presence.top)])
    # Any one trait value serves for which items are present.
    there = dict(zip(presence.columns, expit(hurdles.mean() - hurdles), strict=True))
    totals = np.zeros((*shape, len(second)))
    totals[0, 0] = 1
    for j, given_present in zip(
        np.flatnonzero(form), if_present(severity, steps, second, least, form), strict=True
    ):
        before, totals = totals, (1 - there.get(j, 1.0)) * totals
        for value, chance in enumerate(given_present, 1):
            totals[1:, value:] += there.get(j, 1.0) * chance * before[:-1, :-value]
    own = hurdles[form[presence.columns]]
    number = np.arange(shape[0]) - (form.sum() - len(own))
    by_number = softmax(np.outer(number, first) - np.logaddexp(0, first - own[:, None]).sum(axis=0), axis=1)

    def integral(of_first: Floats | float, of_second: Floats | float) -> Floats:
        return np.einsum("mv,mtv->mt", by_number * of_first @ rule.weights * of_second, totals)

    mass = integral(1, 1)
    sums = [[integral(first**k, 1) for k in (1, 2)], [integral(1, second**k) for k in (1, 2)]]
    return np.array(sums) / np.where(mass > 0, mass, np.nan)


def if_present(
    severity: Scores, thresholds: Floats, traits: Floats, least: Ints, form: Bools
) -> list[Floats]:
    """For each of a form's items, the chances of the values from 1 up (values x nodes), if it is present.

    An item that does not vary in severity is always at its one positive value.
    """
    chances = curves(traits, thresholds, severity.top)[0]
    varying = {j: chances[: severity.top[i] + 1, i] for i, j in enumerate(severity.columns)}
    return [
        np.pad(varying.get(j, np.ones((1, len(traits)))), ((int(least[j]) - 1, 0), (0, 0)))
        for j in np.flatnonzero(form)
    ]
