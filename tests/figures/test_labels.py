import pytest
from hypothesis import given
from hypothesis import strategies as st

from raschreport.figures import labels, ticks
from raschreport.figures.theme import theme

STEM = "How often have you been bothered by "
texts = st.builds(str.__add__, st.sampled_from(["", STEM]), st.text("aW1 #…\n", max_size=40))


@given(st.lists(texts, max_size=30), st.floats(0.45, 3))
def test_shortened_labels_fit_and_stay_apart(given_labels, room):
    with theme():
        short = labels.shorten(given_labels, room)
        assert labels.widest(short) <= room + 1e-6
    assert len(set(short)) == len(set(given_labels)) == len(set(zip(given_labels, short, strict=True)))


def test_shortening_keeps_the_word_that_differs():
    with theme():
        short = labels.shorten([f"{STEM}sleep problems", f"{STEM}sleepiness", f"{STEM}appetite", "q1"], 1.6)
    assert [text.split("…")[-1] for text in short] == ["sleep problems", "sleepiness", "appetite", "q1"]


def test_thinning_prefers_the_wanted_rows():
    assert labels.thin(10, labels.LINE) == list(range(10))
    assert labels.thin(10, labels.LINE / 2.5, [4]) == [0, 4, 7]


@given(st.floats(-1000, 1000), st.floats(0.001, 5000), st.floats(1.2, 6))
def test_tick_labels_state_their_values(low, extent, length):
    with theme():
        for found in (ticks.across((low, low + extent), length), ticks.up((low, low + extent), length)):
            assert found
            for value, text in found.items():
                assert low - 1e-6 <= value <= low + extent + 1e-6
                assert float(text.replace("−", "-").replace(",", "")) == pytest.approx(value, abs=1e-9)
