"""What an art editor checks, in every figure."""

import io
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import sample_figures
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.text import Text

from raschreport.figures import plot, theme

CASES = {
    "smallest": {"count": 2, "categories": 2, "scales": ("severity",)},
    "usual": {},
    "hostile": {"count": 14, "categories": 7, "groups": 4, "name": sample_figures.long},
    "large": {"count": 100, "categories": 21, "groups": 11, "name": sample_figures.long},
    "huge": {"count": 500, "categories": 3, "scales": ("pcm", "presence")},
}
NAMES = list(sample_figures.calls(2, 2))
DPI = 50


@cache
def calls(case):
    return sample_figures.calls(**CASES[case])


def draw(name, case):
    arguments, keywords = calls(case)[name]
    return plot(name, *arguments, **keywords)


def drawn_text(figure):
    """Each string that reaches the page, with a box in inches that is as high as its type."""
    found = []

    class Recorder(RendererAgg):
        def draw_text(self, gc, x, y, text, font, angle, ismath=False, mtext=None):
            assert not ismath
            length = self.get_text_width_height_descent(text, font, False)[0] / DPI
            x, y, size = x / DPI, (self.height - y) / DPI, font.get_size() / 72
            above, below = 0.78 * size, 0.22 * size
            box = (x - above, y, x + below, y + length) if angle else (x, y - below, x + length, y + above)
            found.append((text, font.get_size(), box))

    figure.set_dpi(DPI)
    figure.draw(Recorder(*figure.bbox.size, DPI))
    return found


def faults(figure):
    width, height = figure.get_size_inches()
    found = [f"{width} by {height} in"] if width > 6.3 or height > 7.5 else []
    texts, sizes, boxes = zip(*drawn_text(figure), strict=True)
    x0, y0, x1, y1 = np.transpose(boxes)
    found += [f"{text} is small" for text, size in zip(texts, sizes, strict=True) if size < 8]
    found += [f"{text} has a hyphen" for text in texts if text.startswith("-")]
    found += [
        f"{texts[at]} is cut" for at in np.flatnonzero((x0 < 0) | (y0 < 0) | (x1 > width) | (y1 > height))
    ]
    meets = (x0[:, None] < x1) & (y0[:, None] < y1)
    found += [f"{texts[a]} meets {texts[b]}" for a, b in np.argwhere(np.triu(meets & meets.T, 1))]
    return found + [f"{ax.get_label()} is narrow" for ax in figure.axes if ax.bbox.width < 0.45 * DPI]


def test_the_inspection_finds_faults():
    figure = theme.new_figure(7, 2)
    figure.text(0.5, 0.5, "one")
    figure.text(0.51, 0.52, "-2", size=7)
    figure.text(0.99, 0.1, "edge")
    assert faults(figure) == [
        "7.0 by 2.0 in",
        "-2 is small",
        "-2 has a hyphen",
        "edge is cut",
        "one meets -2",
    ]


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("name", NAMES)
def test_text_is_legible(name, case):
    assert faults(draw(name, case)) == []


@pytest.mark.parametrize("name", NAMES)
def test_text_is_legible_in_the_wider_font_that_matplotlib_brings(name, monkeypatch):
    settings = theme._settings() | {"font.family": ["DejaVu Sans"]}
    monkeypatch.setattr(theme, "_settings", lambda: settings)
    assert faults(draw(name, "large")) == []


@pytest.mark.parametrize(
    "name", ["responses", "targeting", "fit_intervals", "loadings", "dif", "loo_by_item"]
)
def test_a_hundred_items_all_have_their_own_label(name):
    rows = [text.get_text() for text in draw(name, "large").texts if text.get_label() == "row"]
    assert len(rows) == len(set(rows)) == 100


@pytest.mark.parametrize("count", [9, 12, 15, 16, 20, 24])
@pytest.mark.parametrize("name", ["characteristic_curves", "fit_intervals"])
def test_a_figure_takes_half_a_page_or_a_whole_one(name, count):
    arguments, keywords = sample_figures.calls(count)[name]
    assert not 4 < plot(name, *arguments, **keywords).get_figheight() < 7


@pytest.mark.parametrize("at_zero", [0, 3])
def test_the_key_names_the_bar_at_zero_only_if_there_is_one(at_zero):
    counts = {"observed": [at_zero, 5], "expected": 2, "lower": 1, "upper": 4}
    figure = plot("sum_scores", pd.DataFrame({"model": "pcm", "score": [0, 1], **counts}))
    assert ("Observed at zero" in [text.get_text() for text in figure.texts]) == bool(at_zero)


@pytest.mark.parametrize("share", [0.3, 1])
@pytest.mark.parametrize("name", NAMES)
def test_any_number_may_be_missing(name, share):
    rng = np.random.default_rng(1)

    def with_gaps(value):
        if isinstance(value, pd.DataFrame):
            return value.assign(**{c: with_gaps(value[c].to_numpy()) for c in value.select_dtypes("float")})
        if isinstance(value, np.ndarray | float):
            return np.where(rng.random(np.shape(value)) < share, np.nan, value)[()]
        return value

    arguments, keywords = calls("usual")[name]
    figure = plot(name, *map(with_gaps, arguments), **{key: with_gaps(v) for key, v in keywords.items()})
    assert faults(figure) == []
    assert not [text for text in figure.findobj(Text) if "nan" in text.get_text()]


@pytest.mark.parametrize("name", ["responses", "group_curves", "dif"])
def test_hostile_labels_give_well_formed_svg_and_stay_in_the_key(name):
    figure, buffer = draw(name, "hostile"), io.BytesIO()
    figure.savefig(buffer, format="svg")
    assert ElementTree.fromstring(buffer.getvalue()).tag.endswith("svg")
    key = " ".join(text.get_text() for text in figure.texts if text.get_label() == "key")
    assert "_hidden" in key
    assert r"$\frac{1$ and $5" in key


@pytest.mark.parametrize("name", NAMES)
def test_a_tight_bounding_box_as_in_notebooks_keeps_the_size(name):
    figure = draw(name, "usual")
    assert figure.get_tightbbox().size == pytest.approx(figure.get_size_inches(), abs=0.3)


@given(
    st.sampled_from(NAMES),
    st.integers(2, 110),
    st.integers(2, 21),
    st.integers(1, 11),
    st.sampled_from([sample_figures.short, sample_figures.long]),
    st.integers(1, 3),
)
def test_text_is_legible_at_any_size(name, count, categories, groups, labels, scales):
    arguments, keywords = sample_figures.calls(
        count, categories, groups, labels, sample_figures.SCALES[:scales]
    )[name]
    assert faults(plot(name, *arguments, **keywords)) == []
