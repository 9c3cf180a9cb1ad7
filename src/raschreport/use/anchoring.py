"""An analysis on an anchor's metric: the link of each scale, and its tables."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from raschreport.errors import DataError
from raschreport.settings import Settings
from raschreport.statistics.dif import Z
from raschreport.statistics.drift import Known, Link, link

if TYPE_CHECKING:
    from raschreport.analysis import Analysis

DRIFT = "scale item estimate lower upper flag p_adj kind freed"
LINK = "scale anchors freed new error mean mean_se anchor_mean difference lower upper"


def known(a: "Analysis") -> dict[str, Known]:
    """By scale, for those that the anchor reaches. A short form has its metric from the full scale."""
    anchor = a.terms.anchor
    if anchor is None or a.terms.full:
        return {}
    barred = anchor.objections(a.responses, a.patterns)
    found = {name: anchor.known(scores, a.responses.items, barred) for name, scores in a.scores.items()}
    return {name: own for name, own in found.items() if own}


def within_reach(a: "Analysis") -> Settings:
    """The settings, without the hurdle model if the anchor gives it no metric."""
    if a.hurdle_anchored:
        return a.settings
    if a.settings.model == "hurdle":
        raise DataError(
            'model="hurdle" needs an anchor with presence and severity thresholds for these items.'
        )
    return replace(a.settings, model="pcm")


def link_of(a: "Analysis", scale: str) -> Link:
    """Drift is tested on one row of each person."""
    rows = a.patterns.of_row[a.responses.independent]
    return link(a.scores[scale].counted(np.bincount(rows, minlength=len(a.patterns.count))), a.known[scale])


def drift_table(a: "Analysis", scale: str) -> list[pd.DataFrame]:
    if scale not in a.known:
        return []
    found = a.links[scale]
    items = pd.Series([a.columns[j] for j in a.scores[scale].columns[found.items]], dtype=object)
    return [found.drift.assign(scale=scale, item=items).infer_objects()[DRIFT.split()]]


def link_table(a: "Analysis", scale: str) -> list[pd.DataFrame]:
    """The difference is from the mean of the calibration's own people, which a typed anchor does not have."""
    if scale not in a.known or a.terms.anchor is None:
        return []
    found, mean, anchor = a.links[scale], a.scales[scale].population["mean"], a.terms.anchor
    earlier, earlier_se = anchor.means.get((anchor.metric(a.responses.items), scale), (np.nan, np.nan))
    freed, difference = int(found.drift["freed"].sum()), mean.mean() - earlier
    margin = Z * np.hypot(mean.std(ddof=1), earlier_se)
    counts = [len(found.items) - freed, freed, len(a.scores[scale].top) - len(found.items)]
    means = [mean.mean(), mean.std(ddof=1), earlier, difference, difference - margin, difference + margin]
    return [pd.DataFrame([[scale, *counts, found.error, *means]], columns=LINK.split())]
