"""Tell the codes of a scale from those that stand for no answer."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

_CONVENTIONAL = re.compile(r"-\d+|[789]|9[5-9]|99+[5-9]|(66+|77+|88+)")
_NO_ANSWER = re.compile(
    r"(i )?(do ?n[o']?t know|prefer not|rather not|can(no|')t say).*|refus(ed|al)\b.*|declined( to .*)?"
    r"|not (applicable|asked|answered)|no (answer|response)|missing|skipped|dk|n/a"
)
_NOT_APPLYING = re.compile(r"unknown|does ?n[o']?t apply")


def is_conventional(code: int) -> bool:
    """Whether surveys commonly use the code for a refusal or a skipped question."""
    return _CONVENTIONAL.fullmatch(str(code)) is not None


def means_no_answer(label_key: object, could_be_lowest: bool = False) -> bool:
    """Some scales run from "Does not apply" to "Applies fully"."""
    patterns = [_NO_ANSWER] if could_be_lowest else [_NO_ANSWER, _NOT_APPLYING]
    return isinstance(label_key, str) and any(pattern.fullmatch(label_key) for pattern in patterns)


def is_cliff(end: int, neighbour: int) -> bool:
    """Whether an end code is so much rarer than the next that it looks like a slip. Both are counts."""
    return end <= 5 and neighbour >= 50 * max(end, 2)


def scale_range(counts: Mapping[int, int], lowest: int | None = None) -> range:
    """The codes that belong together: the main run, and runs that one unused code separates from it."""
    runs = _runs(counts)
    main = max(
        runs,
        key=lambda run: (not all(map(is_conventional, run)), len(run), sum(counts[code] for code in run)),
    )
    low, high = main[0], main[-1]
    for run in runs:
        if run[0] == high + 2 and not all(code > 0 and is_conventional(code) for code in run):
            high = run[-1]
    for run in reversed(runs):
        if run[-1] == low - 2 and (run[0] >= 0 or run[0] == -high or high < 0):
            low = run[0]
    if lowest is not None:
        return range(lowest, high + 1)
    # A rare -1 under a scale from 0 is a missing code, unless the scale is centred.
    if low == -1 and high > 1 and counts[-1] < counts.get(0, 0) / 2:
        low = 0
    return range(low, high + 1)


def stray_codes(items: Iterable[Mapping[int, int]], lowest: int | None = None) -> list[list[int]]:
    """For each item, the codes in use that lie apart. A count of 0 marks a code known only by its label."""
    items = list(items)
    pooled: Counter[int] = Counter()
    for counts in items:
        pooled.update(counts)
    scale = scale_range(pooled, lowest) if pooled else range(0)
    return [
        sorted({code for code in counts if counts[code] and code not in scale} | _beyond_a_cliff(counts))
        for counts in items
    ]


def _beyond_a_cliff(counts: Mapping[int, int]) -> set[int]:
    """The 9 of an item scored 0 to 3, which an item scored 0 to 10 would hide when codes are pooled."""
    codes = sorted(counts)
    for position, code in enumerate(codes[:-1]):
        above = codes[position + 1 :]
        if code >= 0 and counts[code] >= 10 and above[0] > code + 3 and all(map(is_conventional, above)):
            return {code for code in above if counts[code]}
    return set()


def _runs(codes: Iterable[int]) -> list[list[int]]:
    runs: list[list[int]] = []
    for code in sorted(codes):
        if runs and runs[-1][-1] == code - 1:
            runs[-1].append(code)
        else:
            runs.append([code])
    return runs
