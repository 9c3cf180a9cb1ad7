from hypothesis import given
from hypothesis import strategies as st

from raschreport.figures import labels
from raschreport.figures.theme import themed

STEM = "How often have you been bothered by "
texts = st.builds(str.__add__, st.sampled_from(["", STEM]), st.text("aW1 #…+\n", max_size=40))


@given(st.lists(texts, max_size=30), st.floats(0.45, 3), st.integers(1, 3))
def test_shortened_labels_fit_and_stay_apart(given_labels, room, lines):
    with themed():
        short = labels.shorten(given_labels, room, lines)
        assert labels.width(*short) <= room + 1e-6
    assert labels.depth(*short) <= lines
    assert len(set(short)) == len(set(given_labels)) == len(set(zip(given_labels, short, strict=True)))


@given(st.lists(st.text("abW", min_size=1, max_size=6), min_size=1, max_size=12), st.floats(0.8, 3))
def test_wrapping_breaks_no_word_and_loses_none(words, room):
    with themed():
        assert labels.wrap(" ".join(words), room, 12).split() == words


def test_a_sum_breaks_between_its_items():
    with themed():
        assert labels.wrap("depressed+unhappy+guilty", 1.2, 2) == "depressed+unhappy+\nguilty"


def test_shortening_keeps_the_word_that_differs():
    with themed():
        short = labels.shorten([f"{STEM}sleep problems", f"{STEM}sleepiness", f"{STEM}appetite", "q1"], 1.6)
    assert short == ["…sleep problems", "…sleepiness", "…appetite", "q1"]


def test_wording_follows_the_name_without_a_long_shared_opening():
    assert labels.worded(["a", "b", "c"], {"a": "I am sad", "b": "I am tired"}) == [
        "a: I am sad",
        "b: I am tired",
        "c",
    ]
    assert labels.worded(["a", "b"], {"a": f"{STEM}noise", "b": f"{STEM}nerves"}) == [
        "a: …noise",
        "b: …nerves",
    ]


def test_thinning_prefers_the_wanted_rows():
    with themed():
        assert labels.thin(10, labels.line()) == list(range(10))
        assert labels.thin(10, labels.line() / 2.5, [4]) == [0, 4, 7]
