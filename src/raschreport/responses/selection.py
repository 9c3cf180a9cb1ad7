"""Decide which columns are the items, or propose them when that is not plain."""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from raschreport.errors import DataError
from raschreport.read import Table, limits
from raschreport.responses.answers import Answers
from raschreport.responses.cautions import correlations
from raschreport.responses.cells import TooManyValues, as_list
from raschreport.responses.coding import MISSING
from raschreport.responses.missing import MissingCodes
from raschreport.responses.names import Names
from raschreport.responses.phrases import agree, argument, listed
from raschreport.responses.strays import is_conventional, stray_codes

_IDENTIFIER = re.compile(
    r"(.+ )?id( .+)?|idstud|[psu]id|seqn|index|row|case|nr|no|unnamed 0"
    r"|(subject|participant|person|respondent|patient|student|record|response|user|case) ?(id|no|nr|number)?"
)
_BACKGROUND = re.compile(
    r"\b(sex|gender|female|male|age|agegroup|riagendr|ridageyr|race|ethnicity|education|educ|income|marital"
    r"|country|region|site|centre|center|school|class|grade|group|arm|condition|treatment|cohort|wave|visit"
    r"|form|booklet|language|status|finished|progress|consent|year|lastpage)\b"
)
# The last word of a name that shares the items' prefix but is not an item.
_COMPANION = re.compile(r"(^|.* )(complete|timestamp|text|total|tot|sum|score|mean|avg)|.*(total|sumscore)")
_ROWS_COMPARED = 20_000

type Reader = Callable[[Hashable], Answers]


def select_items(
    table: Table, items: Any, reserved: list[Hashable], read: Reader, missing: MissingCodes
) -> list[Hashable]:
    """Columns named one by one are taken on trust. Those found by a pattern, or by default, are vetted."""
    names = Names(table.frame.columns)
    if items is None:
        columns = [c for c in names.labels if c not in reserved]
        names.require_unique(c for c in columns if not _words(c).startswith("complete"))
        unique = [c for c in columns if names.labels.count(c) == 1]
        columns = [c for c in columns if c not in unique or not _is_identifier(table, c)]
        trusted = []
    else:
        trusted = names.find([name for name in as_list(items) if name in names], "items")
        if both := [column for column in trusted if column in reserved]:
            raise DataError(
                f'"{both[0]}" is in items= and also in id=, groups= or covariates=. It cannot be both.'
            )
        unique = columns = [column for column in names.find(items, "items") if column not in reserved]
    if items is not None or len(columns) > 2 * limits.ITEMS:
        limits.check_design(len(table.frame), len(columns))
    limits.check(len(table.frame) * len(columns), limits.RESPONSES, "cells", "Name fewer columns in items=.")
    if len(trusted) == len(columns):
        return columns

    doubts = {column: "a repeated name" for column in columns if column not in unique}
    candidates = {}
    for column in columns:
        if column not in doubts:
            try:
                candidates[column] = read(column)
            except TooManyValues:
                doubts[column] = "too many different values"
    for find in (_companions, _unlike, _dependent) if items is None else (_companions, _dependent):
        found = find({c: item for c, item in candidates.items() if c not in doubts and item.counts})
        doubts |= {column: reason for column, reason in found.items() if column not in trusted}
    if not doubts:
        return columns
    kept = [item for column, item in candidates.items() if column not in doubts and item.counts]
    raise DataError(_proposal(names, kept, doubts, missing))


def _words(column: Hashable) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(column))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def _is_identifier(table: Table, column: Hashable) -> bool:
    return bool(_IDENTIFIER.fullmatch(_words(column))) and table.frame[column].dropna().is_unique


def _companions(items: dict[Hashable, Answers]) -> dict[Hashable, str]:
    found = [c for c in items if _COMPANION.fullmatch(_words(c)) and len(_words(c).split()) <= 4]
    # If every name ends in "score", that is how the items are named.
    return dict.fromkeys(found if len(found) < len(items) - 1 else [], "a total or bookkeeping, by name")


def _format(item: Answers) -> tuple[Any, ...]:
    """What items of one scale have in common: their range of codes, or being text."""
    codes = [code for code in item.codes if not is_conventional(code)] or list(item.codes)
    if item.order or sum(item.codes.values()) < sum(item.counts.values()) / 2:
        return ("text",)
    return min(codes), max(codes)


def _unlike(items: dict[Hashable, Answers]) -> dict[Hashable, str]:
    """Columns that differ from the bulk in name, codes or labels."""
    doubts = {}
    uses = Counter(key for item in items.values() for key in item.text)
    for column, item in items.items():
        words = _words(column)
        if "___" in str(column) or (len(words.split()) <= 3 and _BACKGROUND.search(words)):
            doubts[column] = "background, by name"
        elif _IDENTIFIER.fullmatch(words) or len(item.counts) > limits.CATEGORIES + 5:
            doubts[column] = "an identifier or a measurement"
        elif _format(item) == ("text",) and not item.order and all(uses[key] == 1 for key in item.text):
            doubts[column] = "values that no other column has"
    rest = {column: item for column, item in items.items() if column not in doubts}
    stems = {column: re.sub(r"\d+[a-z]?(?![a-zA-Z])|\d+", "#", str(column)) for column in rest}
    sizes = Counter(stems.values())
    numbered = [column for column in rest if sizes[stems[column]] > 1]
    if len(numbered) >= max(len(rest) / 2, 2):
        doubts |= {column: "not numbered like the rest" for column in rest if column not in numbered}
        rest = {column: rest[column] for column in numbered}
    if rest:
        usual = Counter(map(_format, rest.values())).most_common(1)[0][0]
        alike = {stems[column] for column, item in rest.items() if _format(item) == usual}
        doubts |= {column: "other codes than the rest" for column in rest if stems[column] not in alike}
    return doubts


def _dependent(items: dict[Hashable, Answers]) -> dict[Hashable, str]:
    """Totals, reversed copies, and follow-up questions put only to those who reported something."""
    numeric = {column: item for column, item in items.items() if not item.order and not item.text}
    if len(numeric) < 3:
        return {}
    columns = list(numeric)
    strays = stray_codes(item.codes for item in numeric.values())
    low = min(
        (c for i, s in zip(numeric.values(), strays, strict=True) for c in i.codes if c not in s), default=0
    )

    def scores(item: Answers, without: list[int]) -> Any:
        kept = {float(c): c - low for c in item.codes if c not in without and 0 <= c - low < 128}
        return item.cells.translate(dict(kept.items()))[:_ROWS_COMPARED]

    values = np.column_stack([scores(*pair) for pair in zip(numeric.values(), strays, strict=True)])
    answered = values != MISSING
    total = np.where(answered, values, 0).sum(axis=1)
    count = answered.sum(axis=1)
    r, n = correlations(values)
    doubts = {}
    for j, column in enumerate(columns):
        others = total - np.maximum(values[:, j], 0)
        complete = count - answered[:, j] == len(columns) - 1
        whole = scores(numeric[column], [])
        floor, above = answered[complete & (others == 0), j], answered[complete & (others > 0), j]
        if complete.sum() >= 20 and others[complete].std() > 0 and _is_total(whole, others, complete):
            doubts[column] = "the sum of the others"
        elif ((r[j, :j] < -1 + 1e-9) & (n[j, :j] >= 50)).any():
            doubts[column] = "a reversed copy of another"
        elif min(len(floor), len(above)) >= 20 and floor.mean() < 0.05 and above.mean() > 0.8:
            doubts[column] = "put only to people who endorsed another item"
    return doubts


def _is_total(whole: Any, others: Any, complete: Any) -> bool:
    rows = complete & (whole != MISSING)
    return bool(rows.sum() >= 20 and np.ptp(others[rows]) > 1 and np.ptp(whole[rows] - others[rows]) == 0)


def _proposal(names: Names, kept: list[Answers], doubts: dict[Hashable, str], missing: MissingCodes) -> str:
    reasons: dict[str, list[Hashable]] = {}
    for column, reason in doubts.items():
        reasons.setdefault(reason, []).append(column)
    found = "; ".join(f"{listed(columns)} ({reason})" for reason, columns in reasons.items())
    lead = agree(len(doubts), "One column does not look like an item", "Some columns do not look like items")
    message = f"{lead}: {found}."
    if len(kept) < 2:
        return f"{message} Name the items one by one in items=."
    wanted = [item.name for item in kept]
    message += (
        f" If the rest are the items of one scale, use {argument('items', names.pattern(wanted) or wanted)}"
    )
    coded = [item for item in kept if not item.order]
    found_apart = zip(coded, stray_codes(item.codes for item in coded), strict=True)
    by_item = {item.column: codes for item, codes in found_apart if codes}
    strays = sorted({code for codes in by_item.values() for code in codes})
    if strays and all(map(is_conventional, strays)):
        missing.answers = {item.column: set(item.counts) for item in kept}
        message += (
            f", with {missing.adding(by_item)} if {listed(strays)}, apart from the other "
            f"codes, {agree(len(strays), 'means', 'mean')} no answer"
        )
    return f"{message}. Columns named one by one are always used."
