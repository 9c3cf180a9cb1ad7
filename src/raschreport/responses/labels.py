"""What the labels that came with the data say about the scale. One label has one score in all items."""

from collections import Counter, defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from raschreport.errors import DataError
from raschreport.responses.answers import Answers, stating
from raschreport.responses.cells import Key, key_of
from raschreport.responses.coding import MISSING
from raschreport.responses.missing import MissingCodes
from raschreport.responses.phrases import agree, listed, quoted
from raschreport.responses.strays import is_conventional, scale_range

# An item's labels, lowest first, with None for a code that has none.
type Ladder = tuple[Key | None, ...]

_MOST_MERGED = 40


def vet_labels(items: list[Answers], missing: MissingCodes) -> None:
    """Decide which codes a file's value labels make part of the scale, for all items that share them."""
    sharing = defaultdict(list)
    for item in items:
        if item.labels and not item.stated and not item.order:
            sharing[tuple(sorted(item.labels.items()))].append(item)
    for pairs, alike in sharing.items():
        labels = dict(pairs)
        used: Counter[int] = Counter()
        for item in alike:
            used.update(item.codes)
        scale = scale_range({**dict.fromkeys(labels, 0), **used})
        # Codes such as 0, 10, 20 are a scale. One code by itself, a 99, or two rare ones are not part of it.
        apart = [code for code in labels if code not in scale and not is_conventional(code)]
        common = sum(used[code] for code in apart) > 0.15 * used.total()
        spread = len(scale) == 1 or (len(apart) > 1 and (common or len(scale) < 4))
        kept = {code: label for code, label in pairs if code in scale or (spread and code in apart)}
        if len(kept) < 2 or _describe_other_codes(kept, used, scale):
            kept = {}
        elif odd := _unlabelled(kept, used, scale):
            raise DataError(_beyond_labels(alike, odd, items, missing))
        gaps = len(kept) > 2 and max(kept) - min(kept) >= len(kept)
        for item in alike:
            item.labels = dict(kept)
            if gaps and used.keys() <= kept.keys():
                item.score_by_position(list(kept))


def _describe_other_codes(labels: dict[int, str], used: Counter[int], scale: range) -> bool:
    """Labels left over from before the codes were shifted, or on a few points of a longer scale."""
    codes = [code for code in used if code in scale]
    outside = [code for code in codes if not min(labels) <= code <= max(labels)]
    if sum(used[code] for code in outside) < 0.05 * used.total():
        return False
    shifted = max(codes) - min(codes) == max(labels) - min(labels)
    return shifted or (len(outside) > 1 and (len(labels) == 2 or max(labels) - min(labels) >= len(labels)))


def _unlabelled(labels: dict[int, str], used: Counter[int], scale: range) -> list[int]:
    """Codes just past the labels, and rare ones in a gap of a scale that is otherwise labelled in full."""
    inside = [code for code in used if min(labels) < code < max(labels) and code not in labels]
    rare = len(labels) > 2 and sum(used[code] for code in inside) < 0.01 * used.total()
    beyond = [code for code in used if code in scale and not min(labels) <= code <= max(labels)]
    return sorted([*beyond, *inside * rare])


def _beyond_labels(alike: list[Answers], odd: list[int], items: list[Answers], missing: MissingCodes) -> str:
    found = {item: codes for item in alike if (codes := [code for code in odd if code in item.codes])}
    item, (code, *_) = next(iter(found.items()))
    span = {other: sorted({*odd, *other.labels, *other.codes}) for other in alike}
    return (
        f'Item "{item.name}" has the code {code} in row {item.row_of(float(code))} of the data, but the '
        f"file's labels are for the codes {listed(sorted(item.labels), 12)}. Correct any typing error. If "
        f"{listed(odd)} {agree(len(odd), 'means', 'mean')} no answer, use "
        f"{missing.adding({other.column: codes for other, codes in found.items()})}. If "
        f"{agree(len(odd), 'it is', 'they are')} part of the scale, use "
        f"{stating(span, items, missing.columns)}."
    )


def reject_unlabelled_levels(items: list[Answers], missing: MissingCodes) -> None:
    """pandas keeps a code that has no label as a number among the ordered categories."""
    found: dict[Answers, list[Key]] = {}
    for item in items:
        keys = list(item.order)
        worded = [position for position, key in enumerate(keys) if isinstance(key, str)]
        if item.stated or not item.cells.ordered or len(worded) < 2:
            continue
        levels = item.table.frame[item.column].cat.categories
        numbers = {key_of(level) for level in levels if not isinstance(level, str)}
        beyond = [*keys[: worded[0]], *keys[worded[-1] + 1 :]]
        if odd := [key for key in beyond if key in numbers and key in item.counts]:
            found[item] = odd
    if found:
        item, odd = next(iter(found.items()))
        raise DataError(
            f'Item "{item.name}" has the code {listed(odd[:1])} in row {item.row_of(odd[0])} of the data, '
            "beyond its labelled categories. Correct any typing error, or for what means no answer use "
            f"{missing.adding({own.column: codes for own, codes in found.items()})}. To score it, list "
            "every category in order in categories=."
        )


def align_labels(items: list[Answers]) -> None:
    """Give a label the same score in every item, whatever its code and whichever labels an item lacks."""
    labelled = [item for item in items if (item.order or item.labels) and not item.stated]
    _align_orders(labelled)
    ladders = {_ladder(item): item for item in reversed(labelled) if None not in _ladder(item)}
    text = {key: label for item in ladders.values() for key, label in _named(item).items()}
    full = _with_unions(list(reversed(ladders)))
    for item in labelled:
        own = _ladder(item)
        wide = max((other for other in full if _within(own, other)), key=len, default=own)
        # A file's own No and Yes are two categories, even beside No, Maybe and Yes.
        if len(wide) > len(own) and (item.order or len(own) > 2):
            model = ladders.get(wide)
            if item.labels and model and model.labels.items() >= item.labels.items():
                item.labels = dict(model.labels)
            else:
                item.score_by_position()
                item.order = {key: text[key] for key in wide if key is not None}
    align_starts(items)


def align_starts(items: list[Answers]) -> None:
    """An item with the others' labels under shifted codes is scored by label."""
    starts = defaultdict(list)
    for item in items:
        if item.labels and item.labelled_by_file:
            starts[frozenset(_ladder(item))].append(item)
    for alike in starts.values():
        usual = Counter(min(item.labels) for item in alike).most_common(1)[0][0]
        for item in alike:
            first, last = min(item.labels), max(item.labels)
            if first != usual and all(first <= code <= last for code in item.codes):
                item.score_by_position()


def _named(item: Answers) -> dict[Key, str]:
    return item.order or {key_of(label): label for label in item.labels.values()}


def _ladder(item: Answers) -> Ladder:
    if item.order:
        return tuple(item.order)
    codes = range(min(item.labels), min(max(item.labels), min(item.labels) + 100) + 1)
    keys = [key_of(item.labels[code]) if code in item.labels else None for code in codes]
    return tuple(key if keys.count(key) == 1 else None for key in keys)


def _align_orders(labelled: list[Answers]) -> None:
    """Items with the same labels in another order follow the majority."""
    sharing = defaultdict(list)
    for item in labelled:
        sharing[frozenset(_ladder(item)), len(_ladder(item))].append(item)
    for alike in sharing.values():
        counts = Counter(map(_ladder, alike))
        usual = counts.most_common(1)[0][0]
        model = next(item for item in alike if _ladder(item) == usual)
        for item in alike:
            if (own := _ladder(item)) == usual:
                continue
            if own == usual[::-1]:
                item.mirrors = model if item.labelled_by_file else None
            elif counts[own] == counts[usual] or None in own:
                raise DataError(
                    f'Items "{model.name}" and "{item.name}" have the same labels in different orders. List '
                    f"them from lowest to highest in categories=: {quoted(_named(model).values(), 31)}."
                )
            else:
                item.score_by_position()
                item.order = {key: item.order[key] for key in usual if key is not None}


def _within(short: Ladder, long: Ladder) -> bool:
    remaining = iter(long)
    return all(key in remaining for key in short)


def _with_unions(ladders: list[Ladder]) -> list[Ladder]:
    """Also the ladders that two of them make up between them, where that leaves no doubt of the order."""
    found = list(ladders)
    for first, second in combinations(ladders if len(ladders) <= _MOST_MERGED else [], 2):
        steps = {*pairwise(first), *pairwise(second)}
        sorter: TopologicalSorter[Key | None] = TopologicalSorter()
        for lower, higher in steps:
            sorter.add(higher, lower)
        try:
            union = tuple(sorter.static_order())
        except CycleError:  # the two disagree, so they are different scales
            continue
        if len(set(first) & set(second)) > 1 and steps.issuperset(pairwise(union)):
            found.append(union)
    return found


def against_their_codes(
    items: list[Answers], values: NDArray[np.int8], turned: NDArray[np.bool_], missing: MissingCodes
) -> list[int]:
    """Which items, labelled in the opposite order to the rest, are to be scored by label rather than code.

    A file may hold such an item because it was reversed already. Its codes then go with the other items,
    and they stay. `values` are by code, and `turned` marks the items in `reverse=`.
    """
    mirrored = [j for j, item in enumerate(items) if item.mirrors]
    if not mirrored:
        return []
    values = values[:: -(-len(values) // 20_000)]
    answered = values != MISSING
    means = (values * answered).sum(axis=0) / np.maximum(answered.sum(axis=0), 1)
    centred = (values - means) * answered * np.where(turned, -1, 1)
    rest = np.delete(centred, mirrored, axis=1).sum(axis=1)
    products = centred[:, mirrored] * rest[:, None]
    z = products.sum(axis=0) / np.sqrt((products**2).sum(axis=0) + 1e-9)
    for j in np.array(mirrored)[abs(z) < 2]:
        item, model = items[j], items[j].mirrors
        assert model is not None
        own = {other: list(_named(other).values()) for other in items if other.mirrors}
        usual = {other: labels[::-1] for other, labels in own.items()}
        raise DataError(
            f'Item "{item.name}" has the labels of "{model.name}" in the opposite order. To score by label, '
            f"use {stating(usual, items, missing.columns)}. If it was reversed already, use "
            f"{stating(own, items, missing.columns)}."
        )
    return [j for j, evidence in zip(mirrored, z, strict=True) if evidence < 0]
