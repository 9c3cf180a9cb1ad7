"""Power-scaling sensitivity of the reported parameters (Kallioinen et al., 2024), with no refit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from raschreport.statistics.scale import Scale

# The authors' cut-off for their distance measure.
SENSITIVE = 0.05
_POWERS = 0.99, 1.01


def sensitivity(scales: Sequence[Scale]) -> pd.DataFrame:
    """`prior` and `likelihood` are the distances; `shift` is the mean's change, in SDs, per doubling of the
    prior's power."""
    from arviz_stats.base import array_stats

    fit = scales[0].fit
    # An anchor is earlier data, and is meant to hold the thresholds.
    chosen = [name for name in fit.log_prior if not str(name).endswith("_known_weights")]
    prior = fit.log_prior[chosen].to_dataarray().sum("variable").to_numpy().ravel()
    terms = {"prior": prior, "likelihood": fit.log_likelihood}
    tables = []
    for scale in scales:
        names = list(scale.population)
        values = np.column_stack([scale.thresholds, *scale.population.values()]).T
        distances, moving = {name: np.zeros(len(values)) for name in terms}, np.ptp(values, axis=1) > 1e-9
        for name, term in terms.items():
            weights = [np.exp((power - 1) * (term - term.mean())) for power in _POWERS]
            lower, upper = [np.broadcast_to(w / w.sum(), values[moving].shape) for w in weights]
            distances[name][moving] = array_stats.power_scale_sense(
                values[moving], lower, upper, *_POWERS, chain_axis=None
            )
        standard = (values - values.mean(axis=1, keepdims=True)) / np.maximum(values.std(axis=1), 1e-12)[
            :, None
        ]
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
