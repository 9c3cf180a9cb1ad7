"""How much work an analysis is: the limits on it, and the notice that a long one gives.

The rates are CPU seconds, fitted to the cases of benchmarks/speed.py. They are good to a factor of about two.
"""

from collections.abc import Sequence

import numpy as np

from raschreport.analysis import Analysis
from raschreport.errors import DataError
from raschreport.models.model import FAMILIES
from raschreport.models.scores import distinct
from raschreport.parallel import cores
from raschreport.read import limits

MOST_CPU_SECONDS = 3600
# Matrices over all pairs of thresholds, and over all pairs of one person's items, have to fit in memory.
MOST_THRESHOLDS, MOST_ANSWERS = 6000, 500
_SECONDS_FOR_NOTICE = 180
# Only sampling's four chains gain from more cores for certain.
_MOST_CORES = 4


def cpu_seconds(analysis: Analysis, model: str) -> float:
    """To fit and check one model.

    Sampling costs by the kinds of person (same items, totals and covariates) and by the thresholds. The
    checks cost by the answers in the distinct patterns, and more for each where totals can be large.
    """
    scores = analysis.scores["pcm"]
    parts = [analysis.scores[scale] for scale in FAMILIES[model].scales]
    kinds = len(distinct(*(table for part in parts for table in (part.mask, part.total)))[0])
    if analysis.responses.covariates:
        kinds = len(analysis.declare(model, []).likelihood.size)
    answers, thresholds = int(scores.mask.sum()), len(scores.item_of)
    each = answers / len(scores.count)
    checks = answers * (3e-5 + 5e-7 * each * float(scores.top.mean()))
    sampling = kinds * 3e-3 + thresholds * (0.03 + 9e-5 * thresholds)
    if len(parts) == 1:
        return sampling + checks
    return sampling + kinds * 0.009 * (1 + each / 15) + 2 * checks


def _duration(seconds: float) -> str:
    """To two digits."""
    size, unit = (seconds / 3600, "hours") if seconds >= 7200 else (seconds / 60, "minutes")
    return f"{float(f'{size:.2g}'):,.0f} {unit}"


def _require_memory(analysis: Analysis) -> None:
    scores = analysis.scores["pcm"]
    fewer = "Choose the items of one scale with items=."
    limits.check(int(np.max(scores.mask.sum(axis=1))), MOST_ANSWERS, "answers from one person", fewer)
    limits.check(len(scores.item_of), MOST_THRESHOLDS, "thresholds (steps between categories)", fewer)


def notice(analyses: Sequence[Analysis]) -> str | None:
    """What to tell the user of a long job. One that is past the limits is refused."""
    for analysis in analyses:
        _require_memory(analysis)
    least = sum(cpu_seconds(analysis, "pcm") for analysis in analyses)
    hurdles = {
        a: cpu_seconds(a, "hurdle") for a in analyses if a.hurdle_applies and a.settings.model != "pcm"
    }
    workers = min(cores(), _MOST_CORES)
    if least <= MOST_CPU_SECONDS and least + sum(hurdles.values()) > _SECONDS_FOR_NOTICE * workers:
        # Choosing the models takes seconds, which only a long job is asked to wait for.
        hurdles = {analysis: own for analysis, own in hurdles.items() if "hurdle" in analysis.families}
    whole = least + sum(hurdles.values())
    if whole > MOST_CPU_SECONDS:
        without = ', or use model="pcm"' * (least <= MOST_CPU_SECONDS)
        raise DataError(
            f"This analysis would take about {_duration(whole if without else least)} of CPU time; the "
            f"limit is {_duration(MOST_CPU_SECONDS)}. Analyse a random sample of the people{without}. The "
            "report's calibration can then score everyone."
        )
    if whole <= _SECONDS_FOR_NOTICE * workers:
        return None
    quicker = (
        f'model="pcm" is quicker: it leaves out the hurdle model, and {1 - least / whole:.0%} of the work.'
        if hurdles
        else 'It leaves out the hurdle model, so model="pcm" is no quicker. A random sample of the people is.'
    )
    return f"This analysis will take about {_duration(whole / workers)}. {quicker}"
