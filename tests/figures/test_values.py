"""The marks stand where the tables say, beside the right labels."""

import numpy as np
import pandas as pd
import pytest
import sample_figures
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from numpy.testing import assert_allclose

from raschreport.figures import plot

TITLES = {"pcm": "Partial credit", "presence": "Presence", "severity": "Severity"}
CALLS = sample_figures.calls(groups=2)


def draw(name, calls=CALLS):
    arguments, keywords = calls[name]
    return plot(name, *arguments, **keywords), *arguments


def artists(parent, label):
    return [artist for artist in parent.get_children() if artist.get_label() == label]


def texts(figure, label):
    return [text.get_text() for text in figure.texts if text.get_label() == label]


def points(parent, *labels):
    lines = [line for label in labels for line in artists(parent, label) if isinstance(line, Line2D)]
    xy = np.vstack([np.empty((0, 2)), *(line.get_xydata() for line in lines)])
    return xy[~np.isnan(xy).all(axis=1)]


def boxes(ax, label):
    """Rows of x0, x1, y0, y1."""
    corners = np.vstack([np.empty((0, 2)), *(patch.get_path().vertices for patch in artists(ax, label))])
    return corners.reshape(-1, 10)[:, [0, 2, 1, 5]]


def label_beside(ax, y):
    """The row label that a reader finds by looking left from this height."""
    height = ax.transData.transform((0, y))[1]
    found = [
        (text.get_transform().transform(text.get_position()), text) for text in artists(ax.figure, "row")
    ]
    level = [(at[0], text.get_text()) for at, text in found if at[0] < ax.bbox.x0 and abs(at[1] - height) < 5]
    return max(level)[1]


def read(figure, *labels):
    """Each point's panel, row label and value."""
    return sorted(
        (ax.get_label(), label_beside(ax, round(y)), x) for ax in figure.axes for x, y in points(ax, *labels)
    )


def listed(table, label, *columns):
    titles = table.scale.map(TITLES) if "scale" in table else [""] * len(table)
    return sorted(row for column in columns for row in zip(titles, table[label], table[column], strict=True))


@pytest.mark.parametrize("count", [9, 61])
@pytest.mark.parametrize("name", ["fit_intervals", "pair_intervals"])
def test_fit(name, count):
    (table,), keywords = sample_figures.calls(count)[name]
    table = table.iloc[1:].sample(frac=1, random_state=0)
    figure = plot(name, table, **keywords)
    assert read(figure, "observed") == listed(table[~table.flag], "label", "observed")
    assert read(figure, "flagged") == listed(table[table.flag], "label", "observed")
    assert read(figure, "expected") == listed(table, "label", "expected", "expected")
    bars = [(ax, box) for ax in figure.axes for box in boxes(ax, "replicated")]
    ends = [(ax.get_label(), label_beside(ax, box[2:].mean()), x) for ax, box in bars for x in box[:2]]
    assert sorted(ends) == listed(table, "label", "lower", "upper")
    values = table[["observed", "lower", "upper"]].to_numpy()
    assert all(ax.get_xlim()[0] < values.min() < values.max() < ax.get_xlim()[1] for ax in figure.axes)


def test_labels_that_repeat_or_look_like_numbers_keep_their_rows_and_order():
    table = pd.DataFrame({"item": [10, "2", "a", "a", 1], "elpd_diff": [1.0, 2, 3, 4, 5], "se": 0.5})
    figure = plot("loo_by_item", table)
    assert texts(figure, "row") == ["10", "2", "a", "a", "1"]
    assert points(figure.axes[0], "estimate").tolist() == [[1, 0], [2, 1], [3, 2], [4, 3], [5, 4]]
    assert points(figure.axes[0], "estimate interval")[:4, 0].tolist() == [0, 2, 1, 3]


def test_loadings():
    figure, table = draw("loadings")
    assert read(figure, "estimate") == listed(table, "item", "loading")
    assert read(figure, "estimate interval") == listed(table, "item", "lower", "upper")


def test_dif():
    figure, table = draw("dif")
    assert read(figure, "estimate") == listed(table[~table.flag], "item", "estimate")
    assert read(figure, "flagged") == listed(table[table.flag], "item", "estimate")
    assert read(figure, "estimate interval", "flagged interval") == listed(table, "item", "lower", "upper")
    samples = [line.get_marker() for line in figure.artists if line.get_label() == "key"]
    group_of = dict(zip(samples[:2], texts(figure, "key"), strict=False))
    for line in (line for ax in figure.axes for line in artists(ax, "estimate") + artists(ax, "flagged")):
        assert set(table.group[table.estimate.isin(line.get_xdata())]) == {group_of[line.get_marker()]}
        assert (line.get_markerfacecolor() == "white") == (line.get_label() == "estimate")
    assert "Reference: q1" in texts(figure, "key")


def test_responses_stack_in_order_of_code_and_darken():
    table = pd.DataFrame(
        [
            ("b", 3, "Often", 0.5),
            ("b", 1, "No", 0.2),
            ("b", 2, "", 0.3),
            ("a", 1, "No", 0.6),
            ("a", 3, "Yes", 0.4),
        ],
        columns=["item", "code", "label", "share"],
    )
    figure = plot("responses", table)
    [ax] = figure.axes
    assert texts(figure, "row") == ["b", "a"]
    assert_allclose(boxes(ax, "code 1")[:, :2], [[0, 20], [0, 60]])
    assert_allclose(boxes(ax, "code 3"), [[50, 100, -0.4, 0.4], [60, 100, 0.6, 1.4]])
    assert texts(figure, "key") == ["1: No", "2", "3"]
    assert [text.get_text() for text in ax.texts] == ["Often (50)", "20", "30", "60", "Yes (40)"]
    greys = [np.dot(to_rgb(patch.get_facecolor()), (0.3, 0.59, 0.11)) for patch in ax.patches]
    assert np.diff(greys).max() < -0.2


def test_targeting():
    persons = pd.DataFrame({"location": [-2.01, 0.33, 0.33], "n": [70, 20, 5]})
    thresholds = pd.DataFrame(
        [("a", 1.03, 0.5, 1.5, True), ("a", -0.03, -0.5, 0.4, True), ("b", 40, 10, 70, False)],
        columns=["item", "estimate", "lower", "upper", "estimable"],
    )
    bands = [("a", 1, -np.inf, 0.5, 0), ("a", 2, np.nan, np.nan, 0.984), ("a", 3, 0.5, np.inf, 0)]
    bands += [("b", 1, -np.inf, 40, 0), ("b", 2, 40, np.inf, 0)]
    categories = pd.DataFrame(bands, columns=["item", "code", "start", "end", "prob_never"])
    figure = plot("targeting", persons, thresholds, categories, mean=-1.4, sd=1, names={1: "Absent"})
    people, steps, items = figure.axes
    low, high = items.get_xlim()
    assert people.get_xlim() == steps.get_xlim() == (low, high)
    assert high < 3
    for ax, places, counts in ((people, [-2.01, 0.33], [70, 25]), (steps, [-0.03, 1.03], [1, 1])):
        left, right, _, top = boxes(ax, ax.get_label()).T
        assert top.tolist() == counts
        assert ((left <= places) & (places < right)).all()
    assert_allclose(boxes(people, "sd")[0, :2], [-2.4, -0.4])
    assert points(people, "mean")[0, 0] == -1.4
    assert boxes(items, "code 1")[:, :2].tolist() == [[low, 0.5], [low, high]]
    assert boxes(items, "code 2").size == 0
    assert points(items, "interval")[:, 0].tolist() == [0.5, 1.5, -0.5, 0.4]
    colours = {line.get_xdata()[0]: line.get_markerfacecolor() for line in artists(items, "threshold")}
    assert list(colours) == [1.03, -0.03]
    assert to_rgb(colours[-0.03]) == to_rgb(artists(items, "code 3")[0].get_facecolor())
    assert read(figure, "never") == [("items", "a", 0.5)]
    assert texts(figure, "never") == ["2 (.98)"]
    assert {"Mean −1.40", "Absent"} <= set(texts(figure, "key"))


def test_category_curves_stay_within_a_hairline_of_the_table():
    figure, table = draw("category_curves")
    assert texts(figure, "title") == sample_figures.short(9)
    for code, rows in table.groupby("code"):
        for line, (_, curve) in zip(artists(figure, f"code {code}"), rows.groupby("item"), strict=True):
            assert_allclose(np.interp(curve.location, *line.get_data()), curve.probability, atol=0.003)


def test_characteristic_curves():
    figure, table = draw("characteristic_curves")
    outside = ~table.observed.between(table.lower, table.upper)
    assert outside.any()
    assert_allclose(points(figure, "outside"), table.loc[outside, ["location", "observed"]])
    assert_allclose(points(figure, "observed"), table.loc[~outside, ["location", "observed"]])
    assert_allclose(points(figure, "expected"), table[["location", "expected"]])
    first = table[table.item == "q1"]
    outline = artists(figure, "replicated")[0].get_path().vertices
    assert_allclose(outline[:-1, 1], [*first.lower, *first.upper[::-1]])


def test_small_multiples_put_values_at_their_tick_labels():
    (table,), _ = sample_figures.calls(2)["characteristic_curves"]
    figure = plot("characteristic_curves", table[table.item == "q1"])
    to_data = artists(figure, "expected")[0].get_transform().inverted()
    for axis, label in enumerate(["x tick", "y tick"]):
        found = artists(figure, label)
        at = [text.get_window_extent().transformed(to_data).get_points().mean(axis=0)[axis] for text in found]
        assert len(at) > 1
        assert_allclose(at, [float(text.get_text().replace("−", "-")) for text in found], atol=0.02)


def test_group_curves():
    figure, table = draw("group_curves")
    table = table.sort_values(["panel", "group", "location"])
    for column in ("observed", "expected"):
        assert_allclose(points(figure, column), table[["location", column]])


def test_heat_map_puts_each_pair_below_the_diagonal():
    table = pd.DataFrame(
        {
            "item_1": ["c", "b", "c"],
            "item_2": ["a", "a", "b"],
            "excess": [0.3, -0.1, 0.02],
            "flag": [1, 0, None],
        }
    ).assign(scale="pcm")
    figure = plot("q3_heatmap", table, ["c", "a", "b"])
    bar, ax = figure.axes
    [mesh] = artists(ax, "excess")
    assert (texts(figure, "column"), texts(figure, "row")) == (["c", "a"], ["a", "b"])
    assert mesh.get_array().tolist() == [[0.3, None], [0.02, -0.1]]
    assert mesh.get_clim() == bar.get_xlim() == (-0.3, 0.3)
    assert points(ax, "flagged").tolist() == [[0, 0]]
    assert points(ax, "negative").mean(axis=0).tolist() == [1, 1]
    for value in (-0.1, 0.02, 0.29):
        step = [patch for patch in bar.patches if patch.get_path().vertices[0, 0] <= value][-1]
        assert step.get_facecolor() == mesh.to_rgba(value)
    with pytest.raises(ValueError, match="two different entries"):
        plot("q3_heatmap", table, ["a", "b"])


def test_correlation():
    figure, draws, persons = draw("correlation")
    left, right, _, density = boxes(figure.axes[0], "draws").T
    mass = (right - left) * density
    assert mass.sum() == pytest.approx(1)
    assert mass @ (left + right) / 2 == pytest.approx(draws.mean(), abs=5e-4)
    assert points(figure.axes[0], "interval")[:, 0].tolist() == [0.76, 0.84]
    [circles] = artists(figure.axes[1], "people")
    assert_allclose(circles.get_offsets(), persons[["presence", "severity"]])
    assert np.corrcoef(circles.get_sizes(), persons.n)[0, 1] == pytest.approx(1)


def test_information():
    figure, table = draw("information")
    axes = {ax.get_label(): ax for ax in figure.axes}
    for scale, rows in table.groupby("scale"):
        top, bottom = axes[TITLES[scale]], axes[f"{TITLES[scale]} error"]
        assert_allclose(points(top, "information"), rows[["location", "information"]])
        assert_allclose(points(bottom, "se"), rows[["location", "se"]])
        assert 2 * rows.se.min() < bottom.get_ylim()[1] < rows.se.max()


@pytest.mark.parametrize("count", [9, 40])
def test_sum_scores(count):
    figure, table = draw("sum_scores", sample_figures.calls(count))
    assert texts(figure, "title") == ["Partial credit model", "Hurdle model"]
    for ax, (_, rows) in zip(figure.axes, table.groupby("model", sort=False), strict=True):
        bars = np.vstack([boxes(ax, "zero"), boxes(ax, "observed")])
        assert bars[:, 3].tolist() == rows.observed[rows.observed > 0].tolist()
        assert_allclose(points(ax, "expected")[:, 1], rows.expected)
        assert_allclose(points(ax, "interval")[:2, 1], rows[["lower", "upper"]].iloc[0])
    assert "Prior predictive, with 95% interval" in texts(plot("sum_scores", table, band="prior"), "key")


def test_an_unknown_scale_or_an_empty_table_is_refused():
    (table,), _ = CALLS["loadings"]
    with pytest.raises(ValueError, match="Unknown scale 'rsm'"):
        plot("loadings", table.assign(scale="rsm"))
    with pytest.raises(ValueError, match="no rows"):
        plot("loadings", table.iloc[:0])
