"""The two models in ordinary PyMC, with a non-centred parameter per person.

    python benchmarks/baseline.py DATA.csv      # fits both, and prints seconds and ESS as JSON

The speed benchmark times this, and the tests compare the package's posterior with it.
"""

import json
import sys
import time

import arviz as az
import numpy as np
import nutpie
import pandas as pd
import pymc as pm
import pytensor.tensor as pt


def partial_credit(name, scores, trait, threshold_sd):
    """Add one scale's thresholds and responses. Its items all have the same number of categories."""
    person, item = np.nonzero(scores >= 0)
    items, steps = scores.shape[1], int(scores.max())
    thresholds = pm.Normal(f"{name}_thresholds", 0, threshold_sd, shape=items * steps).reshape((items, steps))
    gaps = pm.Deterministic(f"{name}_trait", trait)[person, None] - thresholds[item]
    if steps == 1:
        pm.Bernoulli(name, logit_p=gaps[:, 0], observed=scores[person, item])
    else:
        logits = pt.concatenate([pt.zeros((len(item), 1)), gaps.cumsum(axis=1)], axis=1)
        pm.Categorical(name, logit_p=logits, observed=scores[person, item])


def ordinary_model(values, name, threshold_sd=3, trait_sd=3, lkj_eta=2):
    values = values.astype(int)
    with pm.Model() as model:
        z = pm.Normal("z", shape=len(values))
        if name == "pcm":
            partial_credit("pcm", values, pm.HalfNormal("pcm_sd", trait_sd) * z, threshold_sd)
            return model
        rho = pm.Deterministic("correlation", 2 * pm.Beta("unit", lkj_eta, lkj_eta) - 1)
        second = rho * z + pt.sqrt(1 - rho**2) * pm.Normal("z2", shape=len(values))
        partial_credit(
            "presence", np.minimum(values, 1), pm.HalfNormal("presence_sd", trait_sd) * z, threshold_sd
        )
        partial_credit("severity", values - 1, pm.HalfNormal("severity_sd", trait_sd) * second, threshold_sd)
    return model


def sample(model, draws=1000, **options):
    compiled = nutpie.compile_pymc_model(model)
    start = time.perf_counter()
    trace = nutpie.sample(compiled, draws=draws, tune=500, chains=4, seed=1, progress_bar=False, **options)
    trace.attrs["seconds"] = time.perf_counter() - start
    return trace


if __name__ == "__main__":
    responses = pd.read_csv(sys.argv[1]).filter(regex="^q").fillna(-1).to_numpy()
    result = {}
    for model_name in ("pcm", "hurdle"):
        fitted = sample(ordinary_model(responses, model_name))
        shared = [v for v in fitted.posterior.data_vars if v.endswith(("_thresholds", "_sd", "correlation"))]
        ess = az.ess(fitted, var_names=shared)
        result[model_name] = {
            "seconds": fitted.attrs["seconds"],
            "ess": min(float(ess[v].min()) for v in shared),
        }
    print(json.dumps({"sampling": result}))
