"""Item moments along the trait, and Warm's (1989) weighted likelihood estimate."""

import numpy as np

from raschreport.kernels import Bools, Floats, Ints, partial_credit


def curves(locations: Floats, thresholds: Floats, top: Ints) -> tuple[Floats, Floats]:
    """`partial_credit` with every item at the same locations."""
    return partial_credit(np.tile(locations, (len(top), 1)), np.ascontiguousarray(thresholds), top)


def cumulants(probabilities: Floats) -> tuple[Floats, Floats, Floats]:
    """Mean, variance (the information) and third central moment of scores, which run along the first axis."""
    scores = np.arange(len(probabilities), dtype=float)
    mean = np.tensordot(scores, probabilities, 1)
    gap = np.subtract.outer(scores, mean)
    squares = gap * gap * probabilities
    return mean, squares.sum(axis=0), (squares * gap).sum(axis=0)


def wle(mask: Bools, total: Ints, thresholds: Floats, top: Ints) -> tuple[Floats, Floats]:
    """Estimate and standard error for rows of counted items and their totals; NaN with no counted item.

    The estimate maximises likelihood x sqrt(information). That can have several peaks when thresholds
    leave a gap, so a scan finds the highest, and the root of Warm's equation is then taken within one step.
    """
    step = 0.1
    # The lowest score's estimate is about log(2 x items) below the easiest threshold.
    reach = np.log(2 * len(top) + 1) + 3
    scan = np.arange(thresholds.min() - reach, thresholds.max() + reach, step)
    probabilities, log_normaliser = curves(scan, thresholds, top)
    information = cumulants(probabilities)[1]
    estimate, error = np.full((2, len(total)), np.nan)
    answered = np.flatnonzero(mask.any(axis=1))
    for rows in np.array_split(answered, 1 + len(answered) * len(thresholds) // 200_000):
        if not len(rows):
            continue
        counted = mask[rows].astype(float)
        height = np.outer(total[rows], scan) - counted @ log_normaliser + np.log(counted @ information) / 2
        now = scan[height.argmax(axis=1)]
        low, high = now - step, now + step
        before = value_before = None
        for _ in range(8):
            mean, variance, third = (
                (m * counted.T).sum(axis=0) for m in cumulants(curves(now, thresholds, top)[0])
            )
            value = total[rows] - mean + third / (2 * variance)
            slope = -variance  # secant steps, after a first one that ignores the correction's own slope
            if before is not None:
                moved = np.abs(now - before) > 1e-9
                slope = np.divide(value - value_before, now - before, out=slope, where=moved)
            before, value_before = now, value
            now = np.clip(now - value / np.minimum(slope, -1e-3 * variance), low, high)
        estimate[rows], error[rows] = now, 1 / np.sqrt(variance)
    return estimate, error
