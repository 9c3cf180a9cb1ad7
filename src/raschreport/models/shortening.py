"""A fit of some of the items, made from the draws of all of them.

Fitting a short form to the same people anew would either move its metric or count their answers twice.
"""

from dataclasses import replace

import numpy as np

from raschreport.kernels import Bools, Floats
from raschreport.models.fit import Fit
from raschreport.models.model import Model, Shape
from raschreport.models.pooled import origins


def shortened(fit: Fit, model: Model) -> Fit:
    """`model` has some of the fit's items, the same design, and is `centred`."""
    whole = fit.specification
    kept = [_kept(whole, model.items, j) for j in range(len(whole.parts))]

    def packed(vectors: Floats) -> Floats:
        p, origin = fit.likelihood.layout.unpack(vectors), origins(whole, vectors)
        thresholds = p.thresholds - np.repeat(origin, [len(own) for own in kept], axis=1)
        return p._replace(
            thresholds=thresholds[:, np.concatenate(kept)], mean=p.mean - origin[..., None]
        ).packed()

    posterior = fit.posterior
    for part, own in zip(whole.parts, kept, strict=True):
        posterior = posterior.isel({f"{part.name}_threshold": own})
        if (location := f"{part.name}_location") in posterior and whole.fixes_metric(part):
            # The short form's PyMC model has no anchors, and counts from the population.
            posterior[f"{part.name}_thresholds"] = posterior[f"{part.name}_thresholds"] - posterior[location]
    vectors, prior_vectors = packed(fit.vectors), packed(fit.prior_vectors)
    return replace(
        fit, specification=model, posterior=posterior, vectors=vectors, prior_vectors=prior_vectors
    )


def shortened_shape(fit: Fit, items: tuple[str, ...]) -> Shape | None:
    """A flexible shape is placed from the mean threshold, which fewer items move."""
    whole, shape = fit.specification, fit.specification.shape
    if shape is None or shape.kind != "flexible":
        return shape
    thresholds = fit.pooled.thresholds(whole.parts[0].name).mean(axis=0)
    absolute = whole.fixes_metric(whole.parts[0])
    level = 0 if absolute else thresholds.mean()
    return replace(shape, centre=float(shape.centre + level - thresholds[_kept(whole, items, 0)].mean()))


def _kept(whole: Model, items: tuple[str, ...], part: int) -> Bools:
    scores = whole.parts[part]
    return np.array([whole.items[column] in items for column in scores.columns[scores.item_of]])
