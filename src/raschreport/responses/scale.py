"""Put all items on one scale that starts at 0."""

from collections import Counter, defaultdict
from typing import Any

from raschreport.errors import DataError
from raschreport.read import limits
from raschreport.responses.answers import Answers
from raschreport.responses.cells import Key, key_of
from raschreport.responses.coding import MISSING, Column
from raschreport.responses.model import Item
from raschreport.responses.phrases import agree, argument, listed, quoted
from raschreport.responses.strays import is_conventional, scale_range, stray_codes


def settle_scale(items: list[Answers], lowest: int | None, missing: list[Any]) -> tuple[int, int]:
    """The lowest and highest code. Afterwards an item's labels, if it has any, span its own codes."""
    _align_orders(items)
    _vet_labels(items)
    numeric = [item for item in items if not item.order]
    _reject_strays(numeric, lowest, missing)
    known = [code for item in numeric for code in (*item.codes, *item.labels)]
    low = lowest if lowest is not None else min(known, default=0)
    high = max(known, default=low)
    for item in numeric:
        if item.unplaced:
            _place_labels(item, low, high, sure=lowest is not None)
        item.labels = {code: label for code, label in item.labels.items() if code >= low}
        _reject_outside(item, low, missing)
    for item in items:
        size = len(item.order) or max([*item.codes, *item.labels]) - low + 1
        if size > limits.CATEGORIES:
            raise DataError(
                f'Item "{item.name}" spans {size:,} categories; the limit is {limits.CATEGORIES}. Merge them '
                "into fewer, or leave the column out of items=."
            )
    return low, high


def coded_item(item: Answers, low: int, high: int, reverse: bool, wording: str) -> Item:
    values: dict[Key, int]
    if item.order:
        values = {key: value for value, key in enumerate(item.order)}
        labels = list(item.order.values())
    else:
        codes = range(low, max(item.labels, default=high) + 1)
        labels = [item.labels.get(code, str(code)) for code in codes] if item.labels else []
        # New people may come with labels in place of codes, where a label stands for one code.
        uses = Counter(map(key_of, labels))
        values = {k: v for v, k in enumerate(map(key_of, labels)) if isinstance(k, str) and uses[k] == 1}
        values |= {float(code): code - low for code in codes}
        if labels == [str(code) for code in codes]:
            labels = []
        if reverse and not item.labels:
            _reject_unclear_reversal(item, low, high)
    top = max(values.values())
    values |= dict.fromkeys(sorted(item.missing, key=str), MISSING)
    stated = bool(item.order or item.labels)
    coding = Column(item.name, tuple(values.items()), item.missing_ranges, top, stated=stated)
    if reverse:
        coding, labels = coding.mirrored(), labels[::-1]
    return Item(item.name, wording, tuple(labels), item.column, top, coding)


def may_be_shorter(reached: int, top: int) -> bool:
    """Whether an unlabelled item that reaches this value may have fewer categories than the scale."""
    return reached < top - 1 or reached == 1 < top


def _align_orders(items: list[Answers]) -> None:
    """A categorical that has lost its unused lowest levels must not start again from 0."""
    orders = {tuple(item.order): item.order for item in items if item.order and not item.stated}
    for item in items:
        own = tuple(item.order)
        if own and not item.stated:
            wider = [keys for keys in orders if any(keys[i : i + len(own)] == own for i in range(len(keys)))]
            item.order = orders[max(wider, key=len)]


def _vet_labels(items: list[Answers]) -> None:
    """Decide what a file's value labels say about the scale, for all items that share them."""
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
        # Codes such as 0, 10, 20 are a scale. One code by itself, or a 99, is not part of it.
        apart = [code for code in labels if code not in scale and not is_conventional(code)]
        spread = len(apart) > 1 or len(scale) == 1
        kept = {code: label for code, label in pairs if code in scale or (spread and code in apart)}
        gaps = len(kept) > 2 and max(kept) - min(kept) >= len(kept)
        for item in alike:
            if gaps and used.keys() <= kept.keys():
                item.order, item.labels = {float(code): label for code, label in kept.items()}, {}
            elif len(kept) > 1 and all(min(kept) <= code <= max(kept) for code in used if code in scale):
                item.labels = dict(kept)
            else:
                item.labels = {}  # they describe other codes than these


def _reject_strays(items: list[Answers], lowest: int | None, missing: list[Any]) -> None:
    unsettled = [item for item in items if item.unplaced or not item.stated]
    counts = [dict.fromkeys(_labelled_span(item), 0) | item.codes for item in unsettled]
    strays = dict(zip(unsettled, stray_codes(counts, lowest), strict=True))
    codes = sorted({code for found in strays.values() for code in found})
    if not codes:
        return
    fitting = [item for item, found in strays.items() if len(found) < len(item.codes)]
    for item, found in strays.items():
        if fitting and item not in fitting and not all(map(is_conventional, found)):
            raise DataError(
                f'"{item.name}" has the codes {found[0]} to {found[-1]}, but "{fitting[0].name}" has '
                f"{min(fitting[0].codes)} to {max(fitting[0].codes)}. Code all items from the same "
                "lowest code, and leave any other column out of items=."
            )
    names = [item.name for item, found in strays.items() if found]
    rest = [code for item, found in strays.items() for code in item.codes if code not in found]
    where = f"{agree(len(names), 'Item', 'Items')} {quoted(names, 3)} {agree(len(names), 'has', 'have')}"
    others = f"the other codes ({min(rest)} to {max(rest)})" if rest else "the scale"
    if lowest is not None and codes[0] < lowest:
        others, remedy = f"the scale, which starts at {lowest}", "Otherwise correct lowest=."
    elif rest and codes == [min(rest) - 1]:
        remedy = f"If it is the lowest category, use {argument('lowest', codes[0])}."
    else:
        remedy = (
            "Correct any typing error, and remove any row of totals. "
            "If the scale really has such gaps, list all of its codes in categories=."
        )
    advice = argument("missing", [*missing, *codes]) if len(codes) <= 12 else "missing="
    raise DataError(
        f"{where} the {agree(len(codes), 'code', 'codes')} {listed(codes)}, apart from {others}. "
        f"If {agree(len(codes), 'it means', 'they mean')} no answer, use {advice}. {remedy}"
    )


def _labelled_span(item: Answers) -> range:
    if not item.labels:
        return range(0)
    return range(min(item.labels), min(max(item.labels), min(item.labels) + limits.CATEGORIES) + 1)


def _place_labels(item: Answers, low: int, high: int, sure: bool) -> None:
    """Match the labels of `categories=` to numeric codes, the first to the lowest."""
    size = len(item.unplaced)
    if size > high - low + 1 and low != 0 and not sure:
        raise DataError(
            f"categories= has {size} labels but the codes run from {low} to {high}. "
            "Give the code of the first label in lowest=."
        )
    item.labels = dict(enumerate(item.unplaced, start=low))


def _reject_outside(item: Answers, low: int, missing: list[Any]) -> None:
    first = min(item.labels, default=low) if item.stated else low
    outside = [code for code in item.codes if not first <= code <= max(item.labels, default=code)]
    if outside:
        raise DataError(
            f'Item "{item.name}" has the {agree(len(outside), "code", "codes")} {listed(sorted(outside))}, '
            "for which the scale has no category. Correct categories= or lowest=, or use "
            f"{argument('missing', [*missing, *sorted(outside)[:12]])} for what means no answer."
        )


def _reject_unclear_reversal(item: Answers, low: int, high: int) -> None:
    """An item that stops well short of the others may have a shorter format, and reverse differently."""
    own = max(item.codes)
    if may_be_shorter(own - low, high - low):
        short, full = ({item.name: list(range(low, end + 1))} for end in (own, high))
        raise DataError(
            f'Item "{item.name}" reaches {own} and other items {high}, so it is unclear how to reverse it. '
            f"State its codes with {argument('categories', short)} or {argument('categories', full)}."
        )
