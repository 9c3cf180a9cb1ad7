"""Put all items on one scale that starts at 0."""

from collections import Counter

from raschreport.errors import DataError
from raschreport.read import limits
from raschreport.responses.answers import Answers, stating
from raschreport.responses.cells import Key, key_of
from raschreport.responses.coding import MISSING, Column
from raschreport.responses.labels import align_labels, align_starts, vet_labels
from raschreport.responses.missing import MissingCodes
from raschreport.responses.model import Item
from raschreport.responses.phrases import agree, argument, listed, quoted
from raschreport.responses.strays import is_conventional, stray_codes


def settle_scale(items: list[Answers], lowest: int | None, missing: MissingCodes) -> tuple[int, int]:
    """The lowest and highest code. Afterwards an item's labels, if it has any, span its own codes."""
    vet_labels(items, missing)
    align_starts(items)
    _reject_strays([item for item in items if not item.order], items, lowest, missing)
    align_labels(items)
    _reject_unplaceable(items)
    if lowest is None:
        _start_at_first_label(items, missing)
    numeric = [item for item in items if not item.order]
    known = [code for item in numeric for code in (*item.codes, *item.labels)]
    low = lowest if lowest is not None else min(known, default=0)
    high = max(known, default=low)
    if lowest is None:
        _reject_spare_lowest([item for item in numeric if item.unplaced], low, missing)
    for item in numeric:
        if item.unplaced:
            _place_labels(item, low, high, sure=lowest is not None)
        item.labels = {code: label for code, label in item.labels.items() if code >= low}
    _reject_outside(numeric, low, missing)
    for item in items:
        size = len(item.order) or max([*item.codes, *item.labels]) - low + 1
        if size > limits.CATEGORIES:
            raise DataError(
                f'Item "{item.name}" spans {size:,} categories; the limit is {limits.CATEGORIES}. Merge them '
                "into fewer, or leave the column out of items=."
            )
    return low, high


def coded_item(item: Answers, low: int, high: int, wording: str) -> Item:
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
    top = max(values.values())
    spelled = {cell: values[key] for cell, key in item.spellings.items() if key in values}
    if any(isinstance(cell, float) for cell in spelled) and item.labelled_by_file:
        values = {key: value for key, value in values.items() if isinstance(key, str)}  # numbers are codes
    values |= spelled | dict.fromkeys(sorted(item.missing, key=str), MISSING)
    stated = bool(item.order or item.labels)
    coding = Column(item.name, tuple(values.items()), item.missing_ranges, top, stated=stated)
    return Item(item.name, wording, tuple(labels), item.column, top, coding)


def may_be_shorter(reached: int, top: int) -> bool:
    """Whether an unlabelled item that reaches this value may have fewer categories than the scale."""
    return reached < top - 1 or reached == 1 < top


def _reject_unplaceable(items: list[Answers]) -> None:
    """Labels cannot be laid over bare codes where other items show that the codes are not in their order."""
    bare = [item for item in items if item.unplaced]
    for other in items if bare else []:
        if other.labelled_by_file and tuple(other.order.values()) == bare[0].unplaced:
            raise DataError(
                f'Item "{bare[0].name}" has no value labels, and the codes of "{other.name}" do not run in '
                "the order of categories=. Label the item in the file, or list its codes, lowest first, "
                "under its own name in categories=."
            )


def _start_at_first_label(items: list[Answers], missing: MissingCodes) -> None:
    """An item labelled in full from 1 starts where one labelled from 0 does."""
    labelled = [item for item in items if item.labels and item.labelled_by_file]
    low = min((min(item.labels) for item in labelled), default=0)
    for item in labelled:
        if min(item.labels) > low and len(item.labels) == max(item.labels) - min(item.labels) + 1:
            _reject_outside([item], low, missing)
            item.score_by_position()


def _reject_strays(
    items: list[Answers], every: list[Answers], lowest: int | None, missing: MissingCodes
) -> None:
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
    elif any(item.labels for item in unsettled) or any(item.stated for item in unsettled):
        remedy = "Otherwise correct the data, or list all of the scale's categories in categories=."
    elif rest and codes == [min(rest) - 1]:
        remedy = f"If it is the lowest category, use {argument('lowest', codes[0])}."
    else:
        remedy = (
            "Correct any typing error, and remove any row of totals. "
            "If the scale really has such gaps, list all of its codes in categories=."
        )
    apart = sum(item.codes[code] for item, found in strays.items() for code in found)
    common = apart > sum(sum(item.codes.values()) for item in unsettled) / 5
    below = lowest is not None and codes[0] < lowest
    if common and not below and len(codes) <= 12 and not all(map(is_conventional, codes)):
        # So many answers are part of the scale.
        whole = dict.fromkeys(unsettled, sorted({*codes, *rest}))
        raise DataError(
            f"The codes of the items, {listed(sorted({*codes, *rest}), 12)}, are not consecutive. If they "
            f"are the categories in order, use {stating(whole, every, missing.columns)}. Otherwise name "
            "those that mean no answer in missing=."
        )
    by_item = {item.column: found for item, found in strays.items() if found}
    advice = missing.adding(by_item) if len(codes) <= 12 else "missing="
    raise DataError(
        f"{where} the {agree(len(codes), 'code', 'codes')} {listed(codes)}, apart from {others}. "
        f"If {agree(len(codes), 'it means', 'they mean')} no answer, use {advice}. {remedy}"
    )


def _labelled_span(item: Answers) -> range:
    if not item.labels:
        return range(0)
    return range(min(item.labels), min(max(item.labels), min(item.labels) + limits.CATEGORIES) + 1)


def _reject_spare_lowest(items: list[Answers], low: int, missing: MissingCodes) -> None:
    """Under four labels, the spare one of the codes 0 to 4 is taken to be the rarer end, not the last."""
    counts: Counter[int] = Counter()
    for item in items:
        counts.update(item.codes)
    size = max((len(item.unplaced) for item in items), default=0)
    spare = sorted(code for code in counts if code <= max(counts) - size)
    if (
        low < 1
        and spare
        and sum(counts[code] for code in spare)
        < sum(count for code, count in counts.items() if code >= low + size)
    ):
        raise DataError(
            f"categories= has {size} labels but the codes run from {low} to {max(counts)}. Complete "
            f"categories=, or if {listed(spare)} {agree(len(spare), 'means', 'mean')} no answer, use "
            f"{missing.adding({item.column: spare for item in items})}."
        )


def _place_labels(item: Answers, low: int, high: int, sure: bool) -> None:
    """Match the labels of `categories=` to numeric codes, the first to the lowest."""
    size = len(item.unplaced)
    if size > high - low + 1 and low != 0 and not sure:
        raise DataError(
            f"categories= has {size} labels but the codes run from {low} to {high}. "
            "Give the code of the first label in lowest=."
        )
    item.labels = dict(enumerate(item.unplaced, start=low))


def _reject_outside(items: list[Answers], low: int, missing: MissingCodes) -> None:
    found = {}
    for item in items:
        first = min(item.labels, default=low) if item.stated else low
        if outside := [code for code in item.codes if not first <= code <= max(item.labels, default=code)]:
            found[item] = sorted(outside)
    if found:
        item, codes = next(iter(found.items()))
        # Codes that are chosen as often as the others are a longer scale, which missing= would cut short.
        chosen = sum(own.codes[code] for own, beyond in found.items() for code in beyond)
        rare = chosen < sum(sum(own.codes.values()) / len(own.codes) for own in found) / 2
        advice = missing.adding({own.column: beyond[:12] for own, beyond in found.items()})
        raise DataError(
            f'Item "{item.name}" has the {agree(len(codes), "code", "codes")} '
            f"{listed(item.described(float(code)) for code in codes)}, for which the scale has no category. "
            f"Correct categories= or lowest=, or use {advice if rare else 'missing='} for what means "
            "no answer."
        )
