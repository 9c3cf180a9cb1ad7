"""How subscales relate: their correlations, whether they may be added up, and where each item belongs."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtr

from raschreport.kernels import Floats, Ints
from raschreport.models.scores import Scores
from raschreport.statistics.dif import FEWEST_PEOPLE
from raschreport.statistics.pair import Trait, fit_pair
from raschreport.statistics.summaries import ALPHA, describe

_BLOCKS = 50


def correlations(traits: Mapping[str, Trait], seed: int) -> pd.DataFrame:
    """Between the traits of each two subscales; NaN if too few people answered both."""
    rows = []
    for number, names in enumerate(combinations(traits, 2)):
        both = [traits[name] for name in names]
        people = int(np.all([own.scores.mask.any(axis=1) for own in both], axis=0).sum())
        found: dict[str, Floats] = {}
        if people >= FEWEST_PEOPLE:
            found = describe(fit_pair(both, np.random.default_rng([seed, 7, number])).correlation)
        rows.append(
            [*names, *(float(found.get(key, np.nan)) for key in ("estimate", "lower", "upper", "sd")), people]
        )
    return pd.DataFrame(rows, columns=["subscale_1", "subscale_2", "estimate", "lower", "upper", "sd", "n"])


def _standard(values: Ints) -> tuple[Floats, Floats, Floats]:
    """Each column's mean and SD, and its values in those units, with 0 where missing."""
    cells = np.ma.masked_less(values, 0)
    mean, sd = cells.mean(axis=0).filled(0), cells.std(axis=0).filled(0)
    return mean, sd, (values >= 0) * (values - mean) / np.maximum(sd, 1e-9)


def testlet(values: Ints) -> Ints:
    """A subscale's sum, or -1 for a person who answered under half of it.

    A missing response counts as lying as many SDs from its item's mean as the person's others do from theirs.
    """
    (mean, sd, unit), answered = _standard(values), (values >= 0).sum(axis=1)
    expected = mean + sd * (unit.sum(axis=1) / np.maximum(answered, 1))[:, None]
    filled = np.where(values >= 0, values, np.clip(expected, 0, values.max(axis=0).clip(0)))
    return np.where(2 * answered >= values.shape[1], filled.sum(axis=1).round(), -1).astype(np.int64)


def as_scale(values: Ints) -> Scores | None:
    """Columns of any range as the items of one scale; None if fewer than two vary."""
    values = values[(values >= 0).any(axis=1)].astype(np.int64)
    low = values.min(axis=0, where=values >= 0, initial=np.iinfo(np.int16).max)
    columns = np.flatnonzero(values.max(axis=0, initial=-1) > low)
    if len(columns) < 2:
        return None
    scores = np.where(values >= 0, values - low, -1)[:, columns]
    return Scores(
        "pcm", columns, low[columns], scores.max(axis=0), scores, np.ones(len(scores), dtype=np.int64)
    )


def _loadings(sums: Floats, member: Floats) -> Floats:
    """items x subscales: the correlation of each item with each subscale's trait, without the item itself.

    With one factor, an item's mean correlation with some others is its loading times theirs, which is the
    root of their mean correlation with each other. `sums` holds the items' sums of products, and the people.
    """
    known = (sums[1] >= FEWEST_PEOPLE) & ~np.eye(len(member), dtype=bool)
    r = np.where(known, sums[0] / np.maximum(sums[1], 1), 0)
    total, pairs = r @ member, known @ member
    among, among_pairs = ((own * member).sum(axis=0) - 2 * own * member for own in (total, pairs))
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = total / pairs
        # Of two items, each is taken to load as the other does.
        return mean / np.sqrt(np.where(among_pairs > 0, among / among_pairs, np.abs(mean)))


def placement(values: Mapping[str, Ints], items: Sequence[object]) -> pd.DataFrame:
    """Each item against its own subscale's trait, and the other that it follows or opposes most.

    The difference is tested with a jackknife over blocks of people, adjusted for all items and subscales.
    """
    names, joined = np.array(list(values), dtype=object), np.hstack(list(values.values()))
    owner = np.repeat(range(len(names)), [own.shape[1] for own in values.values()])
    member, every = np.eye(len(names))[owner], np.arange(len(owner))
    joined = joined[(joined >= 0).any(axis=1)]
    tables, blocks = (_standard(joined)[2], 1.0 * (joined >= 0)), min(_BLOCKS, len(joined))
    block = np.random.default_rng(0).permutation(len(joined)) % blocks
    sums = np.array([[own[block == b].T @ own[block == b] for own in tables] for b in range(blocks)])
    whole = sums.sum(axis=0)
    found = _loadings(whole, member)
    other = np.where(member > 0, -1, np.nan_to_num(np.abs(found))).argmax(axis=1)

    def lead(loadings: Floats) -> Floats:
        return np.abs(loadings[every, other]) - np.abs(loadings[every, owner])

    sd = np.std([lead(_loadings(whole - own, member)) for own in sums], axis=0) * np.sqrt(blocks - 1)
    single = stdtr(blocks - 1, -lead(found) / np.maximum(sd, 1e-12))
    p_adj = np.maximum(1 - (1 - single) ** (len(owner) * (len(names) - 1)), np.finfo(float).eps)
    return pd.DataFrame(
        {
            "subscale": names[owner],
            "item": pd.Series(items, dtype=object),
            "correlation": found[every, owner].clip(-1, 1),
            "other": names[other],
            "other_correlation": found[every, other].clip(-1, 1),
            "p_adj": p_adj,
            "flag": p_adj < ALPHA,
        }
    ).infer_objects()
