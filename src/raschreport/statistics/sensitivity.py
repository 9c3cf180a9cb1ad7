"""Power-scaling sensitivity of the reported parameters (Kallioinen et al., 2024), with no refit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from raschreport.models.priors import log_prior
from raschreport.statistics.scale import Scale

# The authors' cut-off for their distance measure.
SENSITIVE = 0.05
_POWERS = 0.99, 1.01


def sensitivity(scales: Sequence[Scale]) -> pd.DataFrame:
    """`prior` and `likelihood` are the distances; `shift` is the mean's change, in SDs, per doubling of the
    prior's power."""
    from arviz_stats.base import array_stats

    fit = scales[0].fit
    settings = fit.specification.priors.vector()
    prior, jacobian = np.array([log_prior(x, settings, len(scales))[:2] for x in fit.draws]).T
    terms = {"prior": prior, "likelihood": fit.log_density.ravel() - prior - jacobian}
    tables = []
    for scale in scales:
        names = ["mean", "sd"] + ["correlation"] * scale.part
        values = np.column_stack([scale.thresholds, -scale.origin, scale.sd, np.tanh(fit.draws[:, -1])])
        values = values[:, : len(scale.estimates) + len(names)].T
        distances = {}
        for name, term in terms.items():
            weights = [np.exp((power - 1) * (term - term.mean())) for power in _POWERS]
            lower, upper = [np.broadcast_to(w / w.sum(), values.shape) for w in weights]
            distances[name] = array_stats.power_scale_sense(values, lower, upper, *_POWERS, chain_axis=None)
        standard = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
        blank = [None] * len(names)
        tables.append(
            scale.table(
                parameter=["threshold"] * len(scale.estimates) + names,
                item=pd.Series([*scale.items[scale.scores.item_of], *blank], dtype=object),
                threshold=pd.array([*scale.scores.step_of, *blank], dtype="Int64"),
                **distances,
                shift=np.log(2) * standard @ (prior - prior.mean()) / len(prior),
                flag=distances["prior"] >= SENSITIVE,
            )
        )
    return pd.concat(tables, ignore_index=True)
