import numpy as np
import pandas as pd
import pytest
from brute_force import patterns_with_total
from scipy.optimize import minimize
from simulate import GROUP_DIFFERENCE, partial_credit, simulate

from raschreport import RaschReport


def report_of(values, group):
    frame = pd.DataFrame(values).where(values >= 0).assign(group=group)
    return RaschReport(frame, items=list(range(values.shape[1])), groups="group", draws=400, progress=False)


def test_two_binary_items_give_mcnemars_log_odds_ratio():
    counts = {("a", 1, 0): 300, ("a", 0, 1): 150, ("b", 1, 0): 200, ("b", 0, 1): 400}
    counts |= {(group, x, x): 500 for group in "ab" for x in (0, 1)}
    rows = np.repeat(np.array(list(counts)), list(counts.values()), axis=0)
    with pytest.warns(UserWarning):
        row = report_of(rows[:, 1:].astype(int), rows[:, 0]).tables["dif"].iloc[0]
    assert row["estimate"] == pytest.approx(np.log(0.5 / 2), abs=0.005)
    assert (row["upper"] - row["lower"]) / 3.92 == pytest.approx(
        np.sqrt(1 / 300 + 1 / 150 + 1 / 200 + 1 / 400), rel=0.005
    )


def test_shifts_maximise_the_enumerated_conditional_likelihood():
    data = simulate("pcm", 3000, 8, items=3, fault="dif", scale="pcm")
    rows, count = np.unique(
        np.column_stack([data.group, np.minimum(data.values, 2)]), axis=0, return_counts=True
    )

    def loss(x):
        total = 0.0
        for group in (0, 1):
            thresholds = np.append(0, x[:5]).reshape(3, 2) - group * np.append(0, x[5:])[:, None]
            for score in range(1, 6):
                patterns, chance = patterns_with_total([True] * 3, score, thresholds)
                seen = (rows[rows[:, 0] == group, None, 1:] == patterns).all(axis=2)
                total -= count[rows[:, 0] == group] @ seen @ np.log(chance)
        return total

    shifts = np.append(0, minimize(loss, np.zeros(7)).x[5:])
    table = report_of(np.minimum(data.values, 2), data.group).tables["dif"].query("scale == 'pcm'")
    first, second = np.flatnonzero(table["anchor"])
    assert table["estimate"].iloc[first] == pytest.approx(shifts[first] - shifts[second], abs=0.005)
    assert list(table["flag"]) == [item in data.faulty for item in range(3)]


def test_impact_is_not_dif_and_one_biased_item_moves_neither_the_others_nor_the_impact():
    rng = np.random.default_rng(3)
    group = np.arange(9000) % 3
    traits = np.tile(rng.normal(np.array([0, 1, -0.5])[group], 1.3)[:, None], 6)
    traits[group == 2, 4] += 1
    tables = report_of(
        partial_credit(traits, np.linspace(-1, 1, 6)[:, None], rng), np.array(list("abc"))[group]
    ).tables
    flagged = tables["dif"].query("flag")
    assert flagged[["group", "item", "size"]].to_numpy().tolist() == [["c", 4, "large"]]
    assert flagged["lower"].iloc[0] < 1 < flagged["upper"].iloc[0]
    assert tables["impact"]["estimate"].to_numpy() == pytest.approx([1, -0.5], abs=0.1)


def test_hurdle_impact_and_groups_that_cannot_be_compared():
    data = simulate("hurdle", 6000, 5, items=6)
    group = np.array(["b", "c"], dtype=object)[data.group]
    group[:4], group[4:30] = "a", None
    data.values[group == "c", 2] = -1
    tables = report_of(data.values, group).tables
    dif, impact = tables["dif"], tables["impact"].query("scale != 'pcm'")
    assert set(dif["reference"]) == {"b"}
    assert (dif["estimate"].isna() == ((dif["group"] == "a") | (dif["item"] == 2))).all()
    assert impact.query("group == 'a'")["estimate"].isna().all()
    assert impact.query("group == 'c'")["estimate"].to_numpy() == pytest.approx(
        [GROUP_DIFFERENCE] * 2, abs=0.15
    )


@pytest.mark.parametrize("alone", ["alone", None])
def test_the_answers_of_one_person_show_neither_directly_nor_by_subtraction(alone, tmp_path):
    data = simulate("pcm", 400, 2, items=5)
    group = np.array(["a", "b"], dtype=object)[data.group]
    group[0], data.values[0] = alone, [3, 0, 1, 0, 2]
    report = report_of(data.values, group)
    dif, curves = report.tables["dif"], report.tables["group_curves"]
    assert dif.query("group == 'alone'")[["estimate", "n"]].isna().all(axis=None)
    assert set(curves["group"]) == {"a", "b"}
    assert curves["n"].min() >= 10
    everyone = report.tables["characteristic_curves"].query("scale == 'pcm'").groupby("item")["n"].sum()
    row = dif.query("scale == 'pcm' and group == 'b'").set_index("item")
    assert list(everyone - row["n"] - row["n_reference"]) == [11] * 5
    assert (everyone - curves.query("scale == 'pcm'").groupby("item")["n"].sum()).min() >= 11
