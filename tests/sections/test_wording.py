import math

import pytest

from raschreport.sections import numbers as n
from raschreport.sections import wording as w


@pytest.mark.parametrize(
    ("part", "total", "expected"),
    [
        (0, 1, "no item is"),
        (1, 1, "the only item is"),
        (0, 2, "neither item is"),
        (1, 2, "one of the two items is"),
        (2, 2, "both items are"),
        (0, 9, "none of the nine items is"),
        (9, 9, "all nine items are"),
        (10, 1200, "10 of the 1,200 items are"),
    ],
)
def test_parts_of_a_whole(part, total, expected):
    assert f"{w.out_of(part, total, 'item')} {w.be(part)}" == expected


def test_lists_never_hide_a_single_entry():
    assert [w.some("abcde"[:size], 3) for size in range(6)] == [
        *("", "a", "a and b", "a, b and c"),
        *("a, b, c and d", "a, b, c and two others"),
    ]


def test_rounding_claims_no_more_than_the_number():
    assert [n.p_value(p) for p in (0.0004, 0.0499, 0.05, 0.9999)] == ["< .001", ".049", ".050", "> .999"]
    assert [n.percent(share) for share in (0, 0.004, 0.996, 1)] == ["0%", "< 1%", "> 99%", "100%"]
    assert [n.probability(p) for p in (0, 0.5, 1)] == ["< .01", ".50", "> .99"]
    assert [n.number(x) for x in (-0.001, -1234.5, math.nan)] == ["0.00", "−1,234.50", "–"]
