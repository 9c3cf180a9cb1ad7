"""The marks stand where the tables say, beside the right labels."""

import numpy as np
import pandas as pd
import pytest
import sample_figures
from matplotlib.colors import to_rgb
from matplotlib.path import Path
from numpy.testing import assert_allclose

from raschreport.figures import plot

TITLES = {"pcm": "Partial credit", "presence": "Presence", "severity": "Severity"}
CALLS = sample_figures.calls(5, groups=2)
COLUMNS = {"row": "term", "estimate": "b", "lower": "low", "upper": "high", "xlabel": "Effect"}


def draw(name, calls=CALLS, **more):
    return sample_figures.draw(name, calls, **more), *calls[name][0]


def artists(ax, *labels):
    return [artist for artist in ax.get_children() if artist.get_label() in labels]


def texts(found):
    return [text.get_text() for text in found]


def legend(figure):
    return [text for each in figure.legends for text in texts(each.get_texts())]


def points(ax, *labels):
    """The points of lines, and the ends of segments."""
    parts = [np.empty((0, 2))]
    for artist in artists(ax, *labels):
        parts += artist.get_segments() if hasattr(artist, "get_segments") else [artist.get_xydata()]
    return np.vstack(parts)


def boxes(ax, label):
    """Rows of x0, x1, y0, y1."""
    paths = [path for artist in artists(ax, label) for path in artist.get_paths()]
    return np.reshape([path.vertices.ravel()[[0, 2, 1, 5]] for path in paths], (-1, 4))


def heights(ax, label, places):
    """A histogram's height at each place."""
    [outline] = artists(ax, label)[0].get_paths()
    levels = np.unique(outline.vertices[:, 1])
    middles = (levels[1:] + levels[:-1]) / 2
    inside = [Path(outline.vertices).contains_points([(x, y) for y in middles]) for x in places]
    return [levels[1:][each].max(initial=0) for each in inside]


def label_beside(ax, y):
    """The row label that a reader finds by looking left from this height."""
    spec = ax.get_subplotspec()
    left = [
        other
        for other in ax.figure.axes
        if other.get_subplotspec().rowspan == spec.rowspan
        and other.get_subplotspec().num1 <= spec.num1
        and len(other.get_yticks())
    ][-1]
    assert left.get_ylim() == ax.get_ylim()
    return dict(zip(left.get_yticks(), texts(left.get_yticklabels()), strict=True))[round(y)]


def read(figure, *labels):
    """Each point's panel, row label and value."""
    return sorted(
        (ax.get_title(), label_beside(ax, y), x) for ax in figure.axes for x, y in points(ax, *labels)
    )


def listed(table, label, *columns):
    titles = table.scale.map(TITLES) if "scale" in table else [""] * len(table)
    return sorted(row for column in columns for row in zip(titles, table[label], table[column], strict=True))


@pytest.mark.parametrize("count", [9, 61])
@pytest.mark.parametrize("name", ["fit_intervals", "pair_intervals"])
def test_fit(name, count):
    (table,), keywords = sample_figures.calls(count)[name]
    table = table.iloc[1:].sample(frac=1, random_state=0)
    figure = plot(name, table, limits="Where no flag is raised", **keywords)
    for ax in figure.axes:
        ax.set_title(ax.get_title().replace("\n", " "))
    assert read(figure, "observed") == listed(table[~table.flag], "label", "observed")
    assert read(figure, "flagged") == listed(table[table.flag], "label", "observed")
    assert read(figure, "expected") == listed(table, "label", "expected", "expected")
    bars = [(ax, box) for ax in figure.axes for box in boxes(ax, "limits")]
    ends = [(ax.get_title(), label_beside(ax, box[2:].mean()), x) for ax, box in bars for x in box[:2]]
    assert sorted(ends) == listed(table, "label", "lower", "upper")
    values = table[["observed", "lower", "upper"]].to_numpy()
    assert all(ax.get_xlim()[0] < values.min() < values.max() < ax.get_xlim()[1] for ax in figure.axes)
    assert legend(figure)[-1] == "Where no flag is raised"


def test_labels_that_repeat_or_look_like_numbers_keep_their_rows_and_order():
    table = pd.DataFrame({"item": [10, "2", "a", "a", 1], "elpd_diff": [1.0, 2, 3, 4, 5], "se": 0.5})
    [ax] = plot("loo_by_item", table).axes
    assert texts(ax.get_yticklabels()) == ["10", "2", "a", "a", "1"]
    assert points(ax, "estimate").tolist() == [[1, 0], [2, 1], [3, 2], [4, 3], [5, 4]]
    assert points(ax, "interval")[:4, 0].tolist() == [0, 2, 1, 3]


def test_loadings():
    figure, table = draw("loadings")
    assert read(figure, "estimate") == listed(table, "item", "loading")
    assert read(figure, "interval") == listed(table, "item", "lower", "upper")


def test_dif():
    figure, table = draw("dif")
    assert table.flag.any()
    assert read(figure, "estimate") == listed(table[~table.flag], "item", "estimate")
    assert read(figure, "flagged") == listed(table[table.flag], "item", "estimate")
    assert read(figure, "interval") == listed(table, "item", "lower", "upper")
    assert legend(figure) == ["q2", "q3", "Reference: q1", "Filled: flagged"]
    samples = [line.get_marker() for line in figure.legends[0].legend_handles]
    group_of = dict(zip(samples[:2], legend(figure), strict=False))
    for line in (line for ax in figure.axes for line in artists(ax, "estimate", "flagged")):
        assert set(table.group[table.estimate.isin(line.get_xdata())]) == {group_of[line.get_marker()]}
        assert (line.get_markerfacecolor() == "white") == (line.get_label() == "estimate")


def test_intervals_on_a_log_axis_run_to_the_edge_if_they_have_no_end():
    table = pd.DataFrame({"term": ["a", "b"], "b": [0.5, 2], "low": [0, 1.5], "high": [0.8, np.inf]})
    [ax] = plot("intervals", table, reference=1, log=True, **COLUMNS).axes
    low, high = ax.get_xlim()
    assert (ax.get_xscale(), ax.get_xlabel()) == ("log", "Effect")
    assert_allclose(points(ax, "estimate"), [[0.5, 0], [2, 1]])
    assert_allclose(points(ax, "interval")[:, 0], [low, 0.8, 1.5, high])
    assert points(ax, "reference")[0, 0] == 1
    assert {"0.5", "1", "2"} <= set(texts(ax.get_xticklabels()))


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("panels", [2, 5])
def test_intervals_in_panels_that_share_their_rows_or_have_their_own(panels, shared):
    table = sample_figures.cross(part=list("VWXYZ"[:panels]), term=["a", "b"])
    table = table.assign(term=table.term if shared else table.part + table.term, b=table.index, low=0, high=9)
    figure = plot("intervals", table, panel="part", **COLUMNS)
    assert read(figure, "estimate") == list(zip(table.part, table.term, table.b, strict=True))
    assert all(abs(np.diff(ax.get_ylim())) == 2 for ax in figure.axes)


def test_lines():
    figure, table = draw("lines")
    [ax] = figure.axes
    assert legend(figure) == list(TITLES.values())
    assert len({line.get_linestyle() for line in artists(ax, "curve")}) > 1
    assert_allclose(points(ax, "curve"), table[["location", "information"]])
    for band, (_, rows) in zip(artists(ax, "interval"), table.groupby("scale"), strict=True):
        outline = set(map(tuple, band.get_paths()[0].vertices))
        assert outline == {(x, y) for edge in ("lower", "upper") for x, y in rows[["location", edge]].values}
    assert [(text.xy[0], text.get_text()) for text in ax.texts] == CALLS["lines"][1]["marks"]
    assert points(ax, "mark")[::2, 0].tolist() == [-1, -0.9, 2, 4.9]


def test_lines_follow_the_order_of_a_categorical_axis():
    time = pd.Categorical(["post", "pre"], ["pre", "mid", "post"], ordered=True)
    table = pd.DataFrame({"time": time, "y": [3.0, 1], "low": [2, 0], "high": [5, 2]})
    names = {"x": "time", "y": "y", "xlabel": "Time", "ylabel": "Mean"}
    [ax] = plot("lines", table, lower="low", upper="high", marks=[("post", "End")], **names).axes
    assert texts(ax.get_xticklabels()) == ["pre", "post"]
    assert points(ax, "curve").tolist() == [[0, 1], [1, 3]]
    assert points(ax, "interval").tolist() == [[1, 2], [1, 5], [0, 0], [0, 2]]
    assert points(ax, "mark")[0, 0] == 1
    with pytest.raises(ValueError, match="both"):
        plot("lines", table, lower="low", **names)


def test_matrix():
    table = pd.DataFrame({"one": ["a", "a", "b"], "other": ["b", "c", "c"], "r": [0.5, -0.254, 1]})
    names = {"row": "other", "column": "one", "value": "r", "label": "Correlation"}
    ax, bar = plot("matrix", table, **names).axes
    assert (texts(ax.get_xticklabels()), texts(ax.get_yticklabels())) == (["a", "b"], ["b", "c"])
    assert ax.collections[0].get_array().tolist() == [[0.5, None], [-0.254, 1]]
    written = {text.get_position(): text.get_text() for text in ax.texts}
    assert written == {(0.5, 0.5): ".50", (0.5, 1.5): "−.25", (1.5, 1.5): "1.00"}
    assert (bar.get_ylim(), bar.get_ylabel()) == ((-1, 1), "Correlation")
    with pytest.raises(ValueError, match="more than one"):
        plot("matrix", pd.concat([table, table]), **names)


def test_responses_stack_in_order_of_code_and_darken():
    rows = [("b", 3, "Often", 0.5), ("b", 1, "No", 0.2), ("b", 2, "", 0.3)]
    rows += [("a", 1, "No", 0.6), ("a", 3, "Yes", 0.4)]
    figure = plot("responses", pd.DataFrame(rows, columns=["item", "code", "label", "share"]))
    [ax] = figure.axes
    assert texts(ax.get_yticklabels()) == ["b", "a"]
    bars = [[(bar.get_x(), bar.get_x() + bar.get_width()) for bar in each] for each in ax.containers]
    assert_allclose(bars, [[(0, 20), (0, 60)], [(20, 50), (60, 60)], [(50, 100), (60, 100)]])
    assert_allclose([bar.get_center()[1] for bar in ax.containers[0]], [0, 1], atol=1e-9)
    assert legend(figure) == ["1: No", "2", "3"]
    assert texts(ax.texts) == ["Often: 50%", "20%", "30%", "60%", "Yes: 40%"]
    assert [text.get_position() for text in ax.texts] == [(75, 0), (10, 0), (35, 0), (30, 1), (80, 1)]
    colours = [each[0].get_facecolor() for each in ax.containers]
    assert colours == [sample.get_facecolor() for sample in figure.legends[0].legend_handles]
    assert np.diff(np.dot(colours, (0.3, 0.59, 0.11, 0))).max() < -0.2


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
    assert heights(people, "people", [-2.01, -1.03, 0.33]) == [70, 0, 25]
    assert heights(steps, "thresholds", [-0.03, 0.53, 1.03]) == [1, 0, 1]
    [spread] = artists(people, "sd")
    assert_allclose([spread.get_x(), spread.get_width()], [-2.4, 2])
    assert points(people, "mean")[0, 0] == -1.4
    assert boxes(items, "code 1")[:, :2].tolist() == [[low, 0.5], [low, high]]
    assert points(items, "interval")[:, 0].tolist() == [0.5, 1.5, -0.5, 0.4]
    colours = {line.get_xdata()[0]: line.get_markerfacecolor() for line in artists(items, "threshold")}
    assert sorted(colours) == [-0.03, 1.03]
    assert to_rgb(colours[-0.03]) == to_rgb(artists(items, "code 3")[0].get_facecolor()[0])
    assert [(label_beside(items, y), x) for x, y in points(items, "never")] == [("a", 0.5)]
    assert [(text.xy[1], text.get_text()) for text in items.texts] == [(0, "2 (.98)")]
    assert {"Mean −1.40", "Absent"} <= set(legend(figure))


def test_category_curves():
    figure, table = draw("category_curves")
    panels = {ax.get_title(): ax for ax in figure.axes}
    for (item, code), rows in table.groupby(["item", "code"]):
        assert_allclose(points(panels[item], f"code {code}"), rows[["location", "probability"]])


def test_among_many_categories_each_written_code_stands_over_its_own_peak():
    figure, table = draw("category_curves", sample_figures.calls(3, 13))
    peaks = table.loc[table.groupby(["item", "code"]).probability.idxmax()].set_index(["item", "code"])
    for ax in figure.axes:
        assert len(ax.texts) >= 5
        for text in ax.texts:
            peak = peaks.location[ax.get_title(), int(text.get_text())]
            assert text.get_position()[0] == pytest.approx(np.clip(peak, *ax.get_xlim()), abs=0.2)


def test_characteristic_curves():
    figure, table = draw("characteristic_curves")
    outside = ~table.observed.between(table.lower, table.upper)
    assert outside.any()
    for ax in figure.axes:
        own = table.item == ax.get_title()
        assert_allclose(points(ax, "outside"), table.loc[own & outside, ["location", "observed"]])
        assert_allclose(points(ax, "observed"), table.loc[own & ~outside, ["location", "observed"]])
        assert_allclose(points(ax, "expected"), table.loc[own, ["location", "expected"]])
        outline = artists(ax, "replicated")[0].get_paths()[0].vertices
        assert set(outline[:, 1]) == {*table.lower[own], *table.upper[own]}


def test_group_curves_show_the_chosen_items_first():
    (table,), _ = CALLS["group_curves"]
    table = table.assign(item=table.panel, panel=table.panel + " (severity)")
    figure = plot("group_curves", table, first=["q4", "absent", "q2"], wording={"q2": "Sad"})
    titles = [ax.get_title() for ax in figure.axes]
    assert titles[:3] == ["q4 (severity)", "q2 (severity): Sad", "q1 (severity)"]
    for ax, title in zip(figure.axes, titles, strict=True):
        rows = table[table.item == title[:2]].sort_values(["group", "location"])
        for column in ("observed", "expected"):
            assert_allclose(points(ax, column), rows[["location", column]])


def test_heat_map_puts_each_pair_below_the_diagonal():
    pairs = {"item_1": ["c", "b", "c"], "item_2": ["a", "a", "b"]}
    table = pd.DataFrame(pairs).assign(excess=[0.3, -0.1, 0.02], flag=[1, 0, None], scale="pcm")
    ax, bar = plot("q3_heatmap", table, ["c", "a", "b"]).axes
    [mesh] = ax.collections
    assert (texts(ax.get_xticklabels()), texts(ax.get_yticklabels())) == (["c", "a"], ["a", "b"])
    assert mesh.get_array().tolist() == [[0.3, None], [0.02, -0.1]]
    assert mesh.get_clim() == bar.get_ylim() == (-0.3, 0.3)
    assert points(ax, "flagged").tolist() == [[0.5, 0.5]]
    assert points(ax, "negative").tolist() == [[1.5, 1.5]]
    ax, _ = plot("q3_heatmap", table, ["c", "a", "b"], wording={"c": "Sad"}).axes
    assert texts(ax.get_yticklabels()) == ["c: Sad", "a", "b"]
    assert points(ax, "flagged").tolist() == [[0.5, 1.5]]
    assert ax.collections[0].get_array()[1, 0] == 0.3
    with pytest.raises(ValueError, match="two different entries"):
        plot("q3_heatmap", table, ["a", "b"])


def test_correlation():
    figure, draws, persons = draw("correlation")
    places = np.linspace(0.7, 0.9, 1001)
    mass = np.array(heights(figure.axes[0], "draws", places)) * 0.0002
    assert mass.sum() == pytest.approx(1, abs=0.005)
    assert np.average(places, weights=mass) == pytest.approx(draws.mean(), abs=5e-4)
    assert points(figure.axes[0], "interval")[:, 0].tolist() == [0.76, 0.84]
    [circles] = artists(figure.axes[1], "people")
    assert_allclose(circles.get_offsets(), persons[["presence", "severity"]])
    assert np.corrcoef(circles.get_sizes(), persons.n)[0, 1] == pytest.approx(1)


def test_information():
    figure, table = draw("information")
    for top, bottom in np.reshape(figure.axes, (2, -1)).T:
        rows = table[table.scale.map(TITLES) == top.get_title()]
        assert_allclose(points(top, "information"), rows[["location", "information"]])
        assert_allclose(points(bottom, "standard error"), rows[["location", "se"]])
        assert 2 * rows.se.min() < bottom.get_ylim()[1] < rows.se.max()


@pytest.mark.parametrize("count", [9, 40])
def test_sum_scores(count):
    figure, table = draw("sum_scores", sample_figures.calls(count))
    assert [ax.get_title() for ax in figure.axes] == ["Partial credit model", "Hurdle model"]
    for ax, (_, rows) in zip(figure.axes, table.groupby("model", sort=False), strict=True):
        assert [boxes(ax, "zero")[0, 3], *heights(ax, "observed", rows.score[1:])] == rows.observed.tolist()
        assert_allclose(points(ax, "expected")[:, 1], rows.expected)
        assert_allclose(points(ax, "interval")[:2, 1], rows[["lower", "upper"]].iloc[0])
    assert "Prior predictive, with 95% interval" in legend(plot("sum_scores", table, band="prior"))


@pytest.mark.parametrize("at_zero", [0, 3])
def test_the_legend_names_the_bar_at_zero_only_if_there_is_one(at_zero):
    counts = {"observed": [at_zero, 5], "expected": 2, "lower": 1, "upper": 4}
    figure = plot("sum_scores", pd.DataFrame({"model": "pcm", "score": [0, 1], **counts}))
    assert ("Observed at zero" in legend(figure)) == bool(at_zero)


def test_another_scale_keeps_its_name_and_an_empty_table_is_refused():
    (table,), _ = CALLS["loadings"]
    figure = plot("loadings", table.replace({"pcm": "Anxiety"}))
    assert [ax.get_title() for ax in figure.axes] == ["Presence", "Severity", "Anxiety"]
    with pytest.raises(ValueError, match="no rows"):
        plot("loadings", table.iloc[:0])
