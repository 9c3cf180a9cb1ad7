"""An end code must behave like an end: those who chose it lie at that end on their other answers."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from raschreport.responses.coding import MISSING

_CELLS = 1_000_000
_MOST_CODES = 3
_FEWEST_PEOPLE = 6
# Real ends lie beyond their neighbour (above 1), and non-answers near the mean (0).
_LARGEST_REACH = 0.45
# The z of the shortfall that stops: where codes for no answer are usually put (on top, or at 0 and under),
# at any other lowest end, and where there is other reason to think the end is real.
_SOME_EVIDENCE, _EVIDENCE, _STRONG_EVIDENCE = 2.1, 2.5, 5.0
# Far-out categories hold slips of the pen too, so no more than this many SDs is expected of them.
_FARTHEST = 1.5
# Several codes for no answer hold less than this share of the responses.
_MINORITY = 0.25
# A lowest category this common is the "absent" of a hurdle model, if the same people keep choosing it.
_COMMON = 0.12


@dataclass(frozen=True)
class FalseEnd:
    lowest: bool
    # The values at that end, by the item's position.
    values: dict[int, list[int]]


def find_false_end(
    values: NDArray[np.int8],
    categories: Sequence[Sequence[Hashable]],
    judged: list[int],
    *,
    judge_lowest: bool,
) -> FalseEnd | None:
    """`categories[j][v]` says what value v of item j stands for. Items that end alike are judged together."""
    used: list[list[int]] = [[] for _ in categories]
    for j in judged:
        used[j] = np.flatnonzero(np.bincount(values[:, j] + 1)[1:]).tolist()
    # Deepest first, so that "Don't know" and "Refused" side by side are found together.
    for depth in range(_MOST_CODES, 0, -1):
        for lowest in (True, False) if judge_lowest else (False,):
            for ends in _alike(used, categories, depth, lowest):
                name = next(categories[j][found[0]] for j, found in ends.items())
                usual = not lowest or (isinstance(name, float) and name <= 0)
                if _is_false(values, ends, lowest, judged, _SOME_EVIDENCE if usual else _EVIDENCE):
                    return FalseEnd(lowest, ends)
    return None


def _alike(
    used: list[list[int]], categories: Sequence[Sequence[Hashable]], depth: int, lowest: bool
) -> Iterator[dict[int, list[int]]]:
    """For each run of `depth` categories that ends some item, its values in all items that it could end."""
    inward = [own if lowest else own[::-1] for own in used]
    names = [[categories[j][v] for v in own] for j, own in enumerate(inward)]
    for run in dict.fromkeys(frozenset(own[:depth]) for own in names if len(own) >= depth + 2):
        ends = {}
        for j, own in enumerate(names):
            size = len(run.intersection(own))
            if size and run.issuperset(own[:size]) and len(own) >= size + 2:
                ends[j] = inward[j][:size]
        yield ends


def _is_false(
    values: NDArray[np.int8], ends: dict[int, list[int]], lowest: bool, judged: list[int], needed: float
) -> bool:
    columns = list(ends)
    inner = np.array([found[-1] for found in ends.values()], dtype=np.int8)

    def chose(rows: NDArray[np.int8]) -> NDArray[np.bool_]:
        own = rows[:, columns]
        return (own != MISSING) & (own <= inner if lowest else own >= inner)

    if (size := _CELLS // values.shape[1]) < len(values):
        rows = np.random.default_rng(0).choice(len(values), size, replace=False)
        if chose(values[rows]).any(axis=1).sum() < 100:
            rows = np.union1d(rows, np.flatnonzero(chose(values).any(axis=1))[:100])
        values = values[rows]
    chosen, answered = chose(values), values[:, columns] != MISSING
    depth = max(map(len, ends.values()))
    if (depth > 1 and chosen.sum() > _MINORITY * answered.sum()) or (lowest and _is_hurdle(chosen, answered)):
        return False
    # The innermost code must fail by itself, or a real end would be taken along with its false neighbour.
    innermost = (values[:, columns] == inner) & np.array([len(found) == depth for found in ends.values()])
    edge = int(np.median(inner))
    likely_real = depth > 1 or _follows_neighbour(values[:, judged], edge, edge + (1 if lowest else -1))
    view = _OtherAnswers(values, columns, chosen, lowest)
    return all(
        reach < _LARGEST_REACH and evidence > (_STRONG_EVIDENCE if likely_real else needed)
        for reach, evidence in map(view.reach, (chosen, innermost))
    )


def _follows_neighbour(values: NDArray[np.int8], end: int, neighbour: int) -> bool:
    """Whether the end is chosen in the items where its neighbour is, rather than in all items alike."""
    counts, beside = (values == end).sum(axis=0), (values == neighbour).sum(axis=0) + 1
    answers = (values != MISSING).sum(axis=0) + 1
    return bool(counts @ np.log(beside / beside.sum() * answers.sum() / answers) > 1)


def _is_hurdle(chosen: NDArray[np.bool_], answered: NDArray[np.bool_]) -> bool:
    """Whether the code is common, and people's counts of it vary more than they would by chance."""
    share = chosen.sum(axis=0) / np.maximum(answered.sum(axis=0), 1)
    if share.mean() < _COMMON:
        return False
    excess = (chosen - share * answered).sum(axis=1)
    by_chance = (share * (1 - share) * answered).sum()
    return chosen.shape[1] < 2 or bool((excess**2).sum() > 1.1 * by_chance)


class _OtherAnswers:
    """Each person's place along each doubted item, from their other answers with the doubted codes removed.

    The place is a mean of standardised answers, weighted by their correlations with the item. So it follows
    the item's own direction and dimension, whichever way the items are keyed. A person's own answers are
    left out of the weights, or noise would predict itself. Places have mean 0 and SD 1 among the rest.
    """

    def __init__(
        self, values: NDArray[np.int8], columns: list[int], chosen: NDArray[np.bool_], lowest: bool
    ) -> None:
        answered = values != MISSING
        answered[:, columns] &= ~chosen
        scores = _standardised(values, answered)
        own, present = scores[:, columns], answered.astype(float)
        per_pair = 1 / (present[:, columns].T @ present + 10)  # doubted items x items
        per_pair[np.arange(len(columns)), columns] = 0
        weights = own.T @ scores * per_pair
        total = present @ abs(weights).T
        self.placed = total > 1e-9
        places = (scores @ weights.T - own * (scores**2 @ per_pair.T)) / np.where(self.placed, total, 1)
        rest = answered[:, columns] & self.placed
        outward = -1 if lowest else 1
        self.places = outward * _standardised(places, rest, keep=self.placed)  # people x doubted items
        self.people = np.maximum(rest.sum(axis=0), 1)
        self.correlation = (self.places * outward * own * rest).sum(axis=0) / self.people
        # How many SDs the neighbouring category lies from the item's mean.
        self.neighbour = np.minimum((outward * own).max(axis=0), _FARTHEST)

    def reach(self, chosen: NDArray[np.bool_]) -> tuple[float, float]:
        """How far out these people lie, with 1 for the neighbouring category, and the z of the shortfall.

        The neighbour's place is correlation x `neighbour`. Each person counts once, however many items.
        """
        chosen = chosen & self.placed
        count = chosen.sum(axis=0)
        # No one item decides, however often the code was chosen there.
        weight = np.maximum(self.correlation, 0) ** 2 * count / (count + 10)
        if chosen.any(axis=1).sum() < _FEWEST_PEOPLE or not weight.any():
            return 1.0, 0.0
        weight /= weight.sum()
        if weight @ self.correlation < 0.25 or weight @ (self.correlation * np.sqrt(self.people)) < 3.5:
            return 1.0, 0.0
        shares = chosen * weight / np.maximum(count, 1)
        found, expected = (shares * self.places).sum(), weight @ (self.correlation * self.neighbour)
        spread = max((shares * (self.places - found) ** 2).sum(), 1)
        error = weight @ (self.neighbour * (1 - self.correlation**2).clip(0) / np.sqrt(self.people))
        variance = spread * (shares.sum(axis=1) ** 2).sum() + error**2
        return float(found / expected), float((expected - found) / np.sqrt(variance))


def _standardised(
    values: NDArray[np.int8] | NDArray[np.float64],
    among: NDArray[np.bool_],
    keep: NDArray[np.bool_] | None = None,
) -> NDArray[np.float64]:
    """Columns with mean 0 and SD 1 over `among`. Cells outside `keep`, by default the same, become 0."""
    count = np.maximum(among.sum(axis=0), 1)
    centred = values - (values * among).sum(axis=0) / count
    sd = np.sqrt((centred**2 * among).sum(axis=0) / count)
    return centred * (among if keep is None else keep) / np.where(sd > 1e-9, sd, np.inf)
