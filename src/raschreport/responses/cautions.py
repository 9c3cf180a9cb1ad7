"""What the user should look at before trusting a fit."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from raschreport.responses.coding import MISSING, Column
from raschreport.responses.model import Item
from raschreport.responses.phrases import agree, argument, counted, listed, quoted
from raschreport.responses.strays import is_cliff

FEW_PEOPLE = 100
_BLOCK_CELLS = 1_000_000
_CORRELATED_CELLS = 4_000_000


def find_cautions(
    values: NDArray[np.int8], items: tuple[Item, ...], lowest: int, person: NDArray[np.intp] | None = None
) -> tuple[str, ...]:
    """`person` says whose each row is, where people have several."""
    return (
        *_opposed(values, items),
        *_disconnected(values, items),
        *_floor(values, lowest),
        *_hole(values, lowest),
        *_cliffs(values, items, lowest),
        *_small(values, person),
    )


def correlations(values: NDArray[np.int8]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Pairwise correlations (0 on the diagonal and where undefined) and the people behind each."""
    step = -(-values.size // _CORRELATED_CELLS)
    if step > 1:
        values = values[np.random.default_rng(0).integers(len(values), size=len(values) // step)]
    answered = (values != MISSING).astype(float)
    scores = values * answered
    n, sums = answered.T @ answered, scores.T @ answered
    spread = n * ((scores**2).T @ answered) - sums**2
    scale = np.sqrt(spread * spread.T)
    r = np.divide(n * (scores.T @ scores) - sums * sums.T, scale, out=np.zeros_like(n), where=scale > 0)
    np.fill_diagonal(r, 0)
    np.fill_diagonal(n, 0)
    return r, n * (scale > 0)


def _opposed(values: NDArray[np.int8], items: tuple[Item, ...]) -> Iterator[str]:
    """Items on the minority side of the first component, clearly negative against the majority."""
    r, n = correlations(values)
    evidence = r * np.sqrt(n)  # each entry is standard normal if the items are unrelated
    strengths, components = np.linalg.eigh(evidence)
    # The first eigenvalue of pure noise lies near the edge of the Marchenko-Pastur law.
    others = len(items) - 1
    if not n.any() or strengths[-1] < 2 * np.sqrt(others) + others / np.sqrt(n[n > 0].mean()) + 1.5:
        return
    loadings = components[:, -1]
    side = np.sign(loadings.round(9))
    if side.sum() < 0 or (side.sum() == 0 and side[np.flatnonzero(side)[0]] < 0):
        side = -side
    majority = side > 0
    pairs = np.maximum((n[:, majority] > 0).sum(axis=1), 1)
    # Related items make the terms dependent, which widens the spread of their sum.
    dependence = 1 + (pairs - 1) * max(r[np.ix_(majority, majority)].mean(), 0)
    z = evidence[:, majority].sum(axis=1) / np.sqrt(pairs * dependence)
    opposed = [item for item, against in zip(items, ~majority & (z < -3.5), strict=True) if against]
    if not opposed:
        return
    count = len(opposed)
    finding = (
        f"{agree(count, 'Item', 'Items')} {listed((item.name for item in opposed), 10)} "
        f"{agree(count, 'runs', 'run')} against the rest: higher responses go with lower responses to the "
        "other items."
    )
    if not all(isinstance(item.coding, Column) for item in opposed):
        yield f"{finding} Check which items are listed in reverse=."
        return
    # An item that was reversed and now runs against the rest should no longer be reversed.
    wanted = [item.name for item in items if (item in opposed) != item.reversed]
    advice = f"use {argument('reverse', wanted)}" if wanted else "leave out reverse="
    if any(item.reversed for item in opposed):
        yield f"{finding} To score all items in one direction, {advice}."
    else:
        yield f"{finding} If {agree(count, 'it is', 'they are')} worded in the opposite direction, {advice}."


def _disconnected(values: NDArray[np.int8], items: tuple[Item, ...]) -> Iterator[str]:
    linked = np.eye(len(items), dtype=bool)
    rows = max(_BLOCK_CELLS // len(items), 1)
    for start in range(0, len(values), rows):
        answered = (values[start : start + rows] != MISSING).astype(np.float32)
        linked |= answered.T @ answered > 0
        if linked.all():
            return
    from scipy.sparse.csgraph import connected_components

    count, parts = connected_components(linked, directed=False)
    sets = [[items[i].name for i in np.flatnonzero(parts == part)] for part in range(count)]
    if len(sets) > 1:
        named = "; ".join(listed(names, 3) for names in sets[:4]) + ("; …" if len(sets) > 4 else "")
        yield (
            f"The design is disconnected: the items fall into {len(sets)} sets that no respondent links "
            f"({named}). The sets share a scale only if their respondents come from the same population."
        )


def _floor(values: NDArray[np.int8], lowest: int) -> Iterator[str]:
    """The lowest code decides what the hurdle model reads as absent."""
    using = int((values == 0).any(axis=0).sum())
    if 0 < using <= values.shape[1] / 3 and len(values) >= FEW_PEOPLE:
        yield (
            f"The lowest code, {lowest}, occurs in only {using} of the {values.shape[1]} items. Check that "
            "it is a response, not a code for no answer, and that all items are coded alike."
        )
    elif lowest == -1 and values.max() > 2:
        yield (
            "The code -1 was analysed as the lowest category. "
            f"If it means no answer, use {argument('missing', [-1])}."
        )


def _hole(values: NDArray[np.int8], lowest: int) -> Iterator[str]:
    """A top code that stands alone, as 6 does after 1 to 4, may be a "don't know"."""
    top = int(values.max())
    if top > 2 and len(values) >= FEW_PEOPLE and not (values == top - 1).any():
        yield (
            f"No item has the code {lowest + top - 1}, although {lowest + top} occurs. "
            f"If {lowest + top} means no answer, add it to missing=."
        )


def _cliffs(values: NDArray[np.int8], items: tuple[Item, ...], lowest: int) -> Iterator[str]:
    """Too few chose such an end for their other answers to show whether it is one."""
    plain = [j for j, item in enumerate(items) if isinstance(item.coding, Column) and not item.reversed]
    for labels in dict.fromkeys(items[j].labels for j in plain):
        alike = [j for j in plain if items[j].labels == labels]
        top = max(items[j].top for j in alike)
        counts = np.sum([np.bincount(values[:, j] + 1, minlength=top + 2)[1:] for j in alike], axis=0)
        # A lowest code with no label is left to `_floor`.
        for end, neighbour in [(top, top - 1), (0, 1)][: 1 + bool(labels)] if top > 2 else []:
            count, beside = int(counts[end]), int(counts[neighbour])
            if is_cliff(count, beside) and (labels or count):
                name = quoted([labels[end]]) if labels else f"The code {lowest + end}"
                yield (
                    f"{name} was taken as an end of the scale, but has {counted(count, 'response')} beside "
                    f"{beside:,} in the next category. If it is a typing error or means no answer, add it "
                    "to missing=."
                )


def _small(values: NDArray[np.int8], person: NDArray[np.intp] | None) -> Iterator[str]:
    if values.shape[1] == 2:
        yield "With only two items, people are measured coarsely and most checks of fit say little."
    answered = (values != MISSING).any(axis=1)
    people = int(np.count_nonzero(answered if person is None else np.bincount(person[answered])))
    if people < FEW_PEOPLE:
        yield (
            f"Only {counted(people, 'person', 'people')} responded. Estimates are imprecise and lean on the "
            "priors, and checks of fit have little power."
        )
