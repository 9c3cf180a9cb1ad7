"""What an art editor checks, in every figure."""

import io
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import sample_figures
from hypothesis import example, given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, FuncFormatter
from sample_figures import long, short

from raschreport.figures import plot, theme

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

CASES = {
    "smallest": {"count": 2, "categories": 2, "scales": ("severity",)},
    "summed": {"count": 3, "categories": 13, "name": sample_figures.sums},
    "hostile": {"count": 11, "categories": 7, "groups": 4, "name": long},
    "large": {"count": 100, "categories": 5, "groups": 3, "name": long},
    "huge": {"count": 500, "categories": 3, "scales": ("pcm", "presence")},
}
NAMES = list(sample_figures.calls(2, 2))
DPI = 72


@cache
def calls(case):
    return sample_figures.calls(**CASES[case])


def draw(name, case, **more):
    return sample_figures.draw(name, calls(case), **more)


def drawn_text(figure):
    """Each string that reaches the page, with a box in inches that is as high as its type."""
    found = []

    class Recorder(RendererAgg):
        def draw_text(self, gc, x, y, text, font, angle, ismath=False, mtext=None):
            assert not ismath
            length = self.get_text_width_height_descent(text, font, False)[0] / DPI
            x, y, size = x / DPI, (self.height - y) / DPI, font.get_size() / 72
            above, below = 0.76 * size, 0.21 * size
            box = (x - above, y, x + below, y + length) if angle else (x, y - below, x + length, y + above)
            if text.strip():
                found.append((text, font.get_size(), box))

    figure.set_dpi(DPI)
    with theme.themed(figure._theme):
        theme.settle(figure)
    figure.draw(Recorder(*figure.bbox.size, DPI))
    return found


def tick_faults(ax):
    """Every numeric axis has two ticks or more, and a label that is shown states its tick's value."""
    for axis in (ax.xaxis, ax.yaxis):
        if isinstance(axis.get_major_formatter(), FixedFormatter | FuncFormatter) or not len(
            axis.get_ticklocs()
        ):
            continue
        low, high = sorted(axis.get_view_interval())
        ticks = [tick for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
        if len(ticks) < 2:
            yield f"{len(ticks)} ticks from {low} to {high}"
        for tick in ticks:
            text = tick.label1.get_text()
            if abs(float(text.replace("−", "-")) - tick.get_loc()) > 1e-4 * min(
                high - low, abs(tick.get_loc()) + 1
            ):
                yield f"{text} stands at {tick.get_loc()}"


def faults(figure):
    width, height = figure.get_size_inches()
    found = [f"{width} by {height} in"] if width > 6.3 or height > 7.5 else []
    texts, sizes, boxes = zip(*drawn_text(figure), strict=True)
    x0, y0, x1, y1 = np.transpose(boxes)
    found += [f"{text} is small" for text, size in zip(texts, sizes, strict=True) if size < 8]
    found += [f"{text} has a hyphen" for text in texts if text[0] == "-" and text[1:2].isdigit()]
    found += [
        f"{texts[at]} is cut" for at in np.flatnonzero((x0 < 0) | (y0 < 0) | (x1 > width) | (y1 > height))
    ]
    meets = (x0[:, None] < x1) & (y0[:, None] < y1)
    found += [f"{texts[a]} meets {texts[b]}" for a, b in np.argwhere(np.triu(meets & meets.T, 1))]
    for ax in figure.axes:
        found += ["a panel is narrow"] * int(ax.bbox.width < 0.4 * DPI and ax.get_label() != "<colorbar>")
        found += tick_faults(ax)
    named = [figure.get_supxlabel(), *(ax.get_xlabel() + ax.get_ylabel() for ax in figure.axes)]
    return found + ["no axis has a label"] * (not "".join(named).strip())


def test_the_inspection_finds_faults():
    with theme.themed():
        figure = theme.new_figure(7, 2)
        figure.text(0.5, 0.5, "one")
        figure.text(0.51, 0.52, "-2", size=7)
        figure.text(0.99, 0.4, "edge")
        ax = figure.subplots()
        ax.set(xticks=[0.5], yticks=[0, 0.123456789])
        ax.yaxis.set_major_formatter("{x:.1f}")
    assert faults(figure) == [
        "7.0 by 2.0 in",
        "-2 is small",
        "-2 has a hyphen",
        "edge is cut",
        "one meets -2",
        "1 ticks from 0.0 to 1.0",
        "0.1 stands at 0.123456789",
        "no axis has a label",
    ]


@pytest.mark.parametrize("case", ["smallest", "summed", "hostile", "large"])
@pytest.mark.parametrize("name", NAMES)
def test_text_is_legible(name, case):
    assert faults(draw(name, case)) == []


@pytest.mark.parametrize("name", ["responses", "targeting", "fit_intervals", "q3_heatmap"])
def test_text_is_legible_with_five_hundred_items(name):
    assert faults(draw(name, "huge")) == []


@pytest.mark.parametrize("name", ["targeting", "dif", "group_curves", "q3_heatmap"])
def test_text_is_legible_in_the_wider_font_that_matplotlib_brings(name):
    assert faults(draw(name, "hostile", theme={"font.family": "DejaVu Sans"})) == []


@pytest.mark.parametrize("name", ["responses", "targeting", "fit_intervals", "loadings", "loo_by_item"])
def test_a_hundred_items_all_have_their_own_label(name):
    figure = draw(name, "large")
    rows = [text.get_text() for ax in figure.axes if ax.yaxis_inverted() for text in ax.get_yticklabels()]
    assert len(rows) == len(set(rows)) == 100


@pytest.mark.parametrize("name", [name for name in NAMES if sample_figures.takes_wording(name)])
def test_ten_items_appear_with_their_wording_in_a_compact_figure(name):
    wording = {item: f"Felt {item}ish and had little interest" for item in short(10)}
    figure = sample_figures.draw(name, sample_figures.calls(10, scales=("pcm",)), wording=wording)
    assert faults(figure) == []
    written = " ".join(text.get_text().replace("\n", " ") for text in figure.findobj(Text))
    assert "q3: Felt q3ish and had little interest" in written
    assert figure.get_figheight() <= (5.2 if name == "targeting" else 4.3)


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

    arguments, keywords = sample_figures.calls(3, 5, scales=("pcm",))[name]
    gapped = {name: (map(with_gaps, arguments), {key: with_gaps(v) for key, v in keywords.items()})}
    figure = sample_figures.draw(name, gapped)
    assert faults(figure) == []
    assert not [text for text in figure.findobj(Text) if "nan" in text.get_text()]


@pytest.mark.parametrize("name", ["responses", "lines:categorical", "dif"])
def test_hostile_labels_give_well_formed_svg_and_stay_in_the_legend(name):
    figure, buffer = draw(name, "hostile", theme={"text.parse_math": True}), io.BytesIO()
    figure.savefig(buffer, format="svg")
    assert ElementTree.fromstring(buffer.getvalue()).tag.endswith("svg")
    assert r"$\frac{1$ and $5" in " ".join(text.get_text() for text in figure.legends[0].get_texts())


@given(
    st.sampled_from(["intervals", "log", "lines"]),
    st.floats(-1000, 1000),
    st.floats(-3, 3.7).map(lambda power: 10**power),
    st.integers(1, 3),
)
@example("intervals", -101, 0.001, 3)
@example("lines", -101, 0.001, 3)
@example("log", 101, 0.001, 3)
def test_tick_labels_state_their_values(name, low, extent, panels):
    low = abs(low) + 0.01 if name == "log" else low
    table = sample_figures.cross(panel=short(panels), at=[low, low + extent]).assign(row=["a", "b"] * panels)
    shared = {"panel": "panel", "lower": "at", "upper": "at", "xlabel": "Value"}
    if name == "lines":
        figure = plot("lines", table, x="at", y="at", ylabel="Value", **shared)
    else:
        figure = plot("intervals", table, row="row", estimate="at", log=name == "log", **shared)
    assert faults(figure) == []
    for ax in figure.axes:
        assert ax.get_xlim()[0] <= low < low + extent <= ax.get_xlim()[1]
        assert len(ax.get_xticklabels()) >= 2


@settings(max_examples=settings().max_examples // 2)
@given(
    st.sampled_from(NAMES),
    st.integers(2, 110),
    st.integers(2, 21),
    st.integers(1, 8),
    st.sampled_from([short, long, sample_figures.sums]),
    st.integers(1, 3),
)
def test_text_is_legible_at_any_size(name, count, categories, groups, labels, scales):
    given_calls = sample_figures.calls(count, categories, groups, labels, sample_figures.SCALES[:scales])
    assert faults(sample_figures.draw(name, given_calls)) == []
