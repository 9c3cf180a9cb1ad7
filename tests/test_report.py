import re
import runpy
import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from outputs import all_bytes, text_of
from pandas.testing import assert_frame_equal
from scipy.stats import norm
from simulate import simulate

from raschreport import DataError, RaschReport
from raschreport.document import markdown
from raschreport.document.omission import without
from raschreport.document.outline import Outline
from raschreport.errors import RenderError
from raschreport.models.gradient import log_likelihood
from raschreport.models.quadrature import Axis
from raschreport.statistics.conditional import Conditional

COLUMNS = {
    "responses": "item code n share",
    "thresholds": "scale item threshold estimate sd lower upper",
    "population": "scale parameter estimate sd lower upper",
    "category_order": "scale item prob_disordered",
    "infit": "scale item observed expected ppp p_adj flag",
    "restscore": "scale item observed expected ppp p_adj flag",
    "q3": "scale item_1 item_2 n observed expected ppp p_adj flag",
    "dimensionality": "scale observed expected ppp flag",
    "dif": "scale variable group item estimate lower upper flag",
    "impact": "scale variable group estimate lower upper",
    "reliability": "scale estimate lower upper",
    "scores": "scale score wle wle_se eap eap_sd",
    "comparison": "unit model elpd elpd_diff se_diff se_diff_pointwise max_pareto_k",
    "comparison_by_item": "item elpd_diff",
    "convergence": "model max_rhat min_ess_bulk min_ess_tail divergences",
}
ITEMS = ["q1", "q2", "q3", "q4", "q5"]
OPTIONS = {
    "items": "q*",
    "id": "patient",
    "groups": "arm",
    "missing": [9],
    "reverse": ["q2"],
    "progress": False,
}


@pytest.fixture(scope="module")
def frame():
    """Coded from 1, with a reversed item, 9 for no answer, an empty row and private columns."""
    data = simulate("hurdle", 300, 7, items=5, missing=0.05)
    frame = pd.DataFrame(data.values + 1, columns=ITEMS, index=np.arange(300)[::-1] * 3)
    frame["q2"] = (5 - frame["q2"]).where(frame["q2"] > 0, 0)
    frame = frame.replace(0, 9)
    frame.iloc[4] = 9
    private = {"patient": [f"ZX{n:05}" for n in range(300)], "comorbidity": "SECRETNOTE"}
    return frame.assign(arm=np.array(["control", "treated"])[data.group], **private)


@pytest.fixture(scope="module")
def report(frame):
    return RaschReport(frame, **OPTIONS)


def test_tables_have_the_promised_columns(report):
    for name, columns in COLUMNS.items():
        table = report.tables[name]
        assert set(columns.split()) <= set(table.columns), name
        assert table.index.equals(pd.RangeIndex(len(table))), name
        assert len(table), name
        assert "flag" not in table or table["flag"].dtype == bool, name


def test_editing_a_result_changes_nothing(report):
    table, persons = report.tables["infit"], report.persons
    table["observed"], persons["pcm_eap"] = 0, 0
    assert report.tables["infit"]["observed"].min() > 0.5
    assert report.persons["pcm_eap"].std() > 0.5


def test_the_same_seed_gives_the_same_numbers_whatever_is_asked_first(frame, report):
    again = RaschReport(frame, **OPTIONS)
    for name in reversed(list(report.tables)):
        assert_frame_equal(again.tables[name], report.tables[name], check_exact=True)
    assert_frame_equal(again.persons, report.persons, check_exact=True)
    assert not np.array_equal(
        RaschReport(frame, seed=2, **OPTIONS).fits["pcm"].vectors, report.fits["pcm"].vectors
    )


def fingerprint(frame, items):
    """Both log-likelihoods, and the expected scores, at thresholds that follow from the data."""
    analysis, found = RaschReport(frame, items=items, progress=False)._analysis, []
    for name in analysis.families:
        model = analysis.declare(name, [])
        rough = [part.rough_thresholds() for part in model.parts]
        x = np.concatenate([*rough, np.full(3 * len(rough) - 1, 0.3)])
        found.append(log_likelihood(x, model.likelihood.on((Axis(),) * len(rough)))[0])
        for part, thresholds in zip(model.parts, rough, strict=True):
            given_ = Conditional(part, thresholds)
            found += [*np.sort(np.tensordot(given_.size, given_.probabilities(thresholds)[0], 1), axis=None)]
    return found


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_order_names_codes_and_empty_rows_change_no_likelihood(seed):
    rng = np.random.default_rng(seed)
    values = simulate("hurdle", 200, seed, items=5, missing=0.1).values
    clean = pd.DataFrame(values, columns=ITEMS).where(values >= 0)
    changed = (clean + 1).reindex(range(207)).iloc[rng.permutation(207), rng.permutation(5)]
    changed.columns = [3, "item", "draw", "q 10", "é"]
    assert fingerprint(changed, list(changed)) == pytest.approx(fingerprint(clean, ITEMS), abs=1e-8)


def test_row_order_names_codes_and_empty_rows_change_no_number(frame, report):
    names = dict(zip(ITEMS, [3, 1, 2, "item", "draw"], strict=True))
    changed = frame.assign(**{item: frame[item].replace(9, np.nan) - 1 for item in ITEMS}).rename(
        columns=names
    )
    changed = changed.reindex([*frame.index[::-1], -1, -2])
    other = RaschReport(changed, items=list(names.values()), groups="arm", reverse=[1], progress=False)
    for name in set(COLUMNS) - {"responses"}:
        columns = report.tables[name].select_dtypes(["float", "bool"]).columns
        assert_frame_equal(other.tables[name][columns], report.tables[name][columns], check_exact=True)
    assert list(other.tables["infit"]["item"][:5]) == list(names.values())


def test_persons_are_on_the_inputs_index_and_scoring_them_again_gives_the_same(frame, report):
    assert report.persons.index.equals(frame.index)
    assert report.persons.iloc[4].isna().all()
    assert report.persons["severity_eap"].notna().sum() == 299
    assert_frame_equal(report.score(frame), report.persons, check_exact=True)
    assert_frame_equal(report.score(frame.iloc[[17]]), report.persons.iloc[[17]], atol=1e-5)
    assert report.score(frame.iloc[[4]]).isna().all(axis=None)


def test_the_score_table_is_what_complete_people_get(report):
    people = pd.DataFrame([[2, 1, 4, 3, 2], [4, 1, 4, 4, 4], [1, 4, 1, 1, 1]], columns=ITEMS)
    found, table = report.score(people), report.tables["scores"].set_index(["scale", "score"])
    for column, measure in {"wle": "wle", "wle_se": "wle_se", "eap": "eap", "sd": "eap_sd"}.items():
        assert list(found[f"pcm_{column}"]) == pytest.approx(
            list(table.loc["pcm", measure][[10, 15, 0]]), abs=1e-5
        )
    assert list(found["severity_eap"][:2]) == pytest.approx(
        list(table.loc["severity", "eap"][[5, 10]]), abs=1e-5
    )
    assert list(found["presence_wle"]) == pytest.approx(list(table.loc["presence", "wle"][[5, 5, 0]]))
    assert list(table.loc["pcm", "rescaled"][[0, 15]]) == pytest.approx([0, 100])


def test_item_uncertainty_widens_what_known_items_would_give(report):
    mean, sd = report.tables["population"]["estimate"][:2]
    known = report.item_model().posterior(sum_score=12, prior=norm(mean, sd))
    row = report.tables["scores"].iloc[12]
    assert known.mean == pytest.approx(row["eap"], abs=0.03)
    assert known.sd < row["eap_sd"] < 1.1 * known.sd


def test_a_category_that_nobody_chose_before_is_scored_as_its_neighbour(frame):
    capped = RaschReport(frame.assign(q5=frame["q5"].replace(4, 3)), draws=300, **OPTIONS)
    with pytest.warns(UserWarning, match="q5"):
        found = capped.score(pd.DataFrame([[2, 2, 2, 2, 4], [2, 2, 2, 2, 3]], columns=ITEMS))
    assert found.iloc[0].equals(found.iloc[1])


def test_revising_equals_starting_from_revised_data(frame, report):
    revised = report.revise(drop=["q1"]).revise(recode={4: 3})
    by_hand = frame.drop(columns="q1").assign(q2=(5 - frame["q2"]).replace(-4, 9)).replace(4, 3)
    expected = RaschReport(by_hand, **OPTIONS | {"reverse": None})
    assert_frame_equal(revised.tables["thresholds"], expected.tables["thresholds"])
    assert_frame_equal(revised.score(frame), expected.persons)
    rounds = revised.tables["revisions"]
    assert list(rounds["items"]) == [5, 4, 4]
    assert list(rounds["reliability"][[0, 2]]) == [
        r.tables["reliability"]["estimate"][0] for r in (report, expected)
    ]
    assert len(report.tables["revisions"]) == 1


def test_a_round_counts_no_flags_for_a_check_that_could_not_be_made(report):
    with pytest.warns(UserWarning, match="only two items"):
        last = report.revise(drop=ITEMS[2:]).tables["revisions"].iloc[-1]
    assert last["items"] == 2
    assert last[["items_flagged", "pairs_flagged"]].isna().all()


def test_long_data_give_the_same_fit(frame, report):
    long = frame.melt(["patient", "arm"], ITEMS, "question", "answer")
    options = {"groups": "arm", "missing": [9], "reverse": ["q2"], "progress": False}
    other = RaschReport.from_long(long, person="patient", item="question", response="answer", **options)
    assert_frame_equal(other.tables["dif"], report.tables["dif"])


@pytest.mark.parametrize(
    "wrong",
    [
        {"style": "ieee"},
        {"draws": 10.5},
        {"chains": 1},
        {"seed": -1},
        {"residuals": "x"},
        {"priors": {"sd": 1}},
    ],
)
def test_wrong_settings_are_named(frame, wrong):
    with pytest.raises(DataError, match=next(iter(wrong))):
        RaschReport(frame, **OPTIONS, **wrong)


def test_outputs_are_checked_before_sampling(frame, tmp_path):
    fresh = RaschReport(frame, **OPTIONS)
    (tmp_path / "file").touch()
    for attempt, name in [
        (fresh.render, "a.txt"),
        (fresh.render, "file/a.pdf"),
        (fresh.export, "file"),
        (fresh.save, "file/a.nc"),
    ]:
        with pytest.raises(RenderError):
            attempt(tmp_path / name)
    assert not fresh._analysis.fits.made


def test_figures_are_matplotlibs_and_leave_the_users_settings(report):
    with matplotlib.rc_context({"font.size": 31}):
        before = dict(matplotlib.rcParams)
        assert all(isinstance(figure, Figure) for figure in report.figures.values())
        assert dict(matplotlib.rcParams) == before


def test_adding_text_again_changes_nothing_and_replacing_replaces(report):
    own = repr(report.sections["data"])
    for text in ("One.\n\nTwo.", "Three.", "One.\n\nTwo.\n", "Three.", "Thr"):
        report.add_text("data", text)
    assert repr(report.sections["data"]).count("One.\n\nTwo.\n\nThree.\n\nThr") == 1
    assert repr(report.sections["data"]).count("Three.") == 1
    report.add_text("data", "Instead.", replace=True)
    assert "Instead." in repr(report.sections["data"]) and "One." not in repr(report.sections["data"])
    report.add_text("data", "", replace=True)
    assert repr(report.sections["data"]) == own


def test_what_the_document_numbers_can_be_shown_by_its_number(report):
    for typed, label in [("Table 2", "Table 2"), ("fig. 1", "Figure 1"), ("table\xa0s1", "Table S1")]:
        assert repr(report.show(typed)).replace("\xa0", " ").startswith(f"{label}. ")
    with pytest.raises(KeyError, match="Table 99"):
        report.show("Table 99")


def test_any_section_can_be_omitted_with_no_reference_left_dangling(report):
    for key in report.sections:
        document = without(report._document(), [key])
        source = markdown.body(Outline(document), references=False)
        targets = set(re.findall(r"\{#([\w-]+)", source))
        assert set(re.findall(r"(?:@|\(#)(s?(?:tbl|fig|sec|eq)-\w+)", source)) <= targets, key
        assert not {f"sec-{key}", f"ssec-{key}"} & targets


def test_progress_bars_can_be_turned_off(frame, capfd):
    RaschReport(frame, **OPTIONS).fits["pcm"]
    assert capfd.readouterr() == ("", "")
    RaschReport(frame, **OPTIONS | {"progress": True}).fits["pcm"]
    assert "Sampling the partial credit model" in capfd.readouterr().err


def test_importing_and_help_load_nothing_heavy():
    code = "import sys, raschreport.cli; print({'numpy', 'pandas', 'numba'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.filterwarnings("ignore:.*q2")
def test_default_outputs_are_private_and_the_script_repeats_the_analysis(frame, tmp_path, monkeypatch):
    source, out = tmp_path / "privatename.xlsx", tmp_path / "résumé folder"
    with pd.ExcelWriter(source) as book:
        frame[:100].to_excel(book, sheet_name="pilot", index=False)
        frame.to_excel(book, sheet_name="main", index=False)
    first = RaschReport(source, sheet="main", seed=5, priors={"trait_sd": 2}, **OPTIONS | {"reverse": None})
    revised = first.revise(reverse=["q2"], recode={"q1": {4: 3}})
    assert_frame_equal(revised.score(source, sheet=2), revised.persons)
    revised.add_text("data", "Recruited in *primary care*.")
    revised.render(*(out / f"report.{suffix}" for suffix in ("html", "pdf", "docx")))
    folder = revised.export(out / "supplement")
    files = [path for path in out.rglob("*") if path.is_file()]
    printed = text_of(out / "report.pdf")
    assert "primarycare" in printed.replace(" ", "")
    for path in files:
        for secret in ("ZX00017", "SECRETNOTE", "comorbidity", "privatename", tmp_path.name):
            assert secret.encode() not in all_bytes(path), (path.name, secret)
            assert secret not in printed
    assert not (folder / "tables" / "persons.csv").exists()
    persons = revised.export(folder, persons=True) / "tables" / "persons.csv"
    joined = frame.merge(pd.read_csv(persons), on="patient")
    np.testing.assert_allclose(joined["pcm_eap"], revised.persons["pcm_eap"])
    revised.export(folder, omit="parts")
    assert not any(b"ZX00017" in all_bytes(path) for path in folder.rglob("*") if path.is_file())
    assert "sec-parts" not in (folder / "report.qmd").read_text("utf-8")

    monkeypatch.setattr(sys, "argv", ["reproduce.py", str(source), str(tmp_path / "again.html")])
    again = runpy.run_path(str(folder / "reproduce.py"))["report"]
    assert_frame_equal(again.tables["infit"], revised.tables["infit"], check_exact=True)
    assert "primary care" in (tmp_path / "again.html").read_text(encoding="utf-8")
