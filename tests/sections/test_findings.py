"""Plant a cause, and look for the sentence."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from simulate import simulate

from raschreport import RaschReport
from raschreport.models.sampling import Run


def suggested(words):
    return re.findall(r"(report\.revise\(.*\))\.$", words, re.M)


def run(code, report):
    return eval(code, {"report": report})


def test_fitting_data_meet_every_requirement(reports, text):
    report = reports("clean")
    summary = text(report, "summary")
    assert "no requirement of measurement clearly fails" in summary
    for row in ("Item fit Met 0 of 6 items", "Local independence Met 0 of 15 pairs", "Targeting Met"):
        assert row in summary
    assert "weak evidence" not in text(report, "item_fit") + text(report, "local_dependence")
    assert "No revision is suggested" in text(report, "next_steps")


def test_a_flat_item_underfits_and_is_to_be_dropped(reports, text):
    report = reports("flat")
    infit = report.tables["infit"].set_index("item")["observed"]["q3"]
    assert f"q3 (infit {infit:.2f}) underfits" in text(report, "item_fit")
    assert "marked for q3" in text(report, "item_fit")
    assert "underfit in q3" in text(report, "summary")
    assert 'report.revise(drop=["q3"])' in suggested(text(report, "next_steps"))


def test_a_dependent_pair_is_named_and_is_to_be_summed(reports, text):
    report = reports("dependent")
    row = report.tables["q3"].set_index(["item_1", "item_2"]).loc["q2", "q5"]
    excess = f"{row['observed'] - row['expected']:.2f}".lstrip("0")
    assert f"flagged: q2–q5 (excess {excess})" in text(report, "pairs")
    assert "probably inflates reliability" in text(report, "persons")
    (code,) = suggested(text(report, "summary"))
    assert code == 'report.revise(combine=[["q2", "q5"]])'
    revised = run(code, report)
    assert re.search(r"q2\+q5 \(infit \S+\) underfits.* marked", text(revised, "item_fit"))
    assert not re.search("combine|drop", text(revised, "next_steps"))


def test_dif_has_its_direction_and_size(reports, text):
    report = reports("dif")
    found = re.search(
        r"For group “b”, compared with the reference group, q4 is (\S+) logits easier \(a large shift\)\.",
        text(report, "invariance"),
    )
    assert float(found[1]) == pytest.approx(0.9, abs=0.25)
    assert "no group’s mean clearly differs" in text(report, "invariance")
    assert suggested(text(report, "summary")) == ['report.revise(split={"q4": "arm"})']


def test_impact_is_not_called_dif_and_an_able_sample_finds_the_items_easy(reports, text):
    report = reports("impact")
    assert "none of the six items is flagged" in text(report, "invariance")
    found = re.search(r"is (\S+) logits higher in group “b”", text(report, "invariance"))
    assert float(found[1]) == pytest.approx(1, abs=0.25)
    assert re.search(
        r"easy for this population, 9\d% of which is estimated to lie above", text(report, "pcm")
    )
    assert "falls short on targeting" in text(report, "summary")


def test_disordered_thresholds_are_named_and_the_category_is_to_be_merged(reports, text):
    report = reports("disordered")
    assert "Thresholds are clearly disordered in q2. For q2, category 3 is never" in text(report, "pcm")
    (code,) = suggested(text(report, "summary"))
    assert code.startswith('report.revise(recode={"q2": {')
    assert "clearly disordered in" not in text(run(code, report), "pcm")


def test_a_second_dimension_is_contrasted_with_the_first(reports, text):
    words = text(reports("second_dimension"), "dimensionality")
    assert "larger than chance explains" in words
    sides = re.search(r"The component sets (.*) against (.*?)[;.]", words).groups()
    assert sorted(sorted(re.findall(r"q\d", side)) for side in sides) == [
        ["q1", "q2", "q3"],
        ["q4", "q5", "q6"],
    ]


def test_nothing_flagged_in_a_small_sample_is_weak_evidence(reports, text):
    report = reports("small")
    for key, claim in {"item_fit": "fit", "pairs": "independence", "invariance": "invariance"}.items():
        assert f"weak evidence of {claim}" in text(report, key)
    assert "Item fit Uncertain" in text(report, "summary")
    assert re.search(r"The evidence on item fit, .* is inconclusive", text(report, "summary"))


def test_the_step_comes_from_the_model_to_report(reports, text):
    report = reports("severity_pair")
    first, second = report.tables["q3"].query("scale == 'severity' and flag").iloc[0][["item_1", "item_2"]]
    summary = text(report, "summary")
    assert "Under the hurdle model, severity falls short on local independence" in summary
    assert "marked" not in text(report, "pairs").split("On the presence scale")[0]
    assert suggested(summary) == [f'report.revise(combine=[["{first}", "{second}"]])']


def test_a_hurdle_model_whose_presence_measures_nothing_is_not_recommended(shared, text):
    """Only 3% of these responses are in the lowest category."""
    path = shared / "real" / "bfi_agreeableness.csv"
    summary = text(RaschReport(path, "A?", reverse=["A1"], draws=400, progress=False), "summary")
    assert "The hurdle model predicts left-out responses clearly better" in summary
    assert re.search(
        r"presence hardly separates people .* partial credit model is the one to report", summary
    )


def test_sensitive_parameters_are_named(reports, text):
    report = reports("centred")
    table = report.tables["sensitivity"]
    assert table.loc[table["prior"].idxmax(), "item"] == "q1"
    assert re.search(r"sensitive to the priors: the \S+ \| \S+ threshold of q1", text(report, "priors"))
    assert "No response falls in category 0 of q1" in text(report, "pcm")


def test_checks_that_do_not_apply_say_why(reports, text):
    assert "the residuals of two items mirror each other" in text(reports("two_items"), "item_fit")
    assert "too few people are informative" in text(reports("eight_people"), "pairs")
    booklets = reports("booklets")
    assert "every item has only two categories in use" in text(booklets, "hurdle")
    assert "no grouping variable was given" in text(booklets, "invariance")
    assert "to test nine other pairs" in text(booklets, "pairs")
    assert "some pairs of items share fewer than two people" in text(booklets, "persons")
    assert "α is undefined" not in text(reports("clean"), "persons")


def test_methods_follow_the_settings(reports, text):
    theta, usual = text(reports("theta"), "methods"), text(reports("clean"), "methods")
    for words in ("person locations drawn from the posterior", "rating scale model", "LKJ(2)"):
        assert words in theta
        assert words not in usual


def test_a_revised_report_says_so(reports, text):
    assert "after two rounds of revision" in text(reports("revised"), "summary")
    assert "Each part of a split item counts as missing" in text(reports("revised"), "data")


def test_names_cannot_be_mistaken_for_the_sentence(reports, text):
    assert re.search(r"item 3 \(infit \S+\) underfits", text(reports("numbered"), "item_fit"))
    assert '“*b* {} "$x$"”–“[@rasch1960] `e`” (excess' in text(reports("hostile"), "pairs")


@pytest.mark.parametrize("name", ["flat", "dependent", "dif", "disordered", "numbered", "hostile", "centred"])
def test_suggested_steps_run_as_printed(reports, text, name):
    report = reports(name)
    steps = suggested(text(report, "next_steps"))
    assert suggested(text(report, "summary")) == steps[:1] != []
    for code in steps:
        assert not run(code, report).tables["responses"].equals(report.tables["responses"])


def test_a_fit_that_did_not_converge_opens_with_that_and_gives_no_verdict(text, monkeypatch):
    monkeypatch.setattr("raschreport.analysis.Run", partial(Run, retries=0))
    values = np.minimum(simulate("pcm", 1000, 1, fault="dependent", scale="pcm").values, 1)
    report = RaschReport(pd.DataFrame(values).add_prefix("q"), "q*", draws=50, chains=2, progress=False)
    with pytest.warns(UserWarning, match="did not converge"):
        summary = text(report, "summary")
    assert summary.startswith("1 Summary\n\nSampling did not converge for the Rasch model")
    everything = "\n".join(text(report, key) for key in report.sections)
    assert not re.search(r"Not met|Requirements|(pairs|items) (is|are) flagged|revise|RMU is", everything)
    assert "not interpreted" in text(report, "item_fit")


def test_the_phq9_reference_sample(reference, text):
    assert "flagged: q2–q6 (excess .32), q1–q2 (.22)" in text(reference, "pairs")
    assert re.search(r"q3 \(infit 1\.27\) and q5 \S+ \S+ underfit", text(reference, "item_fit"))
    assert "For all nine items, category 2 is never the most likely" in text(reference, "pcm")
    assert "weak middle category" in text(reference, "pcm")
    summary = text(reference, "summary")
    assert re.search(r"The hurdle model predicts .* clearly better .* and is the one to report", summary)
    assert re.search(r"Under the hurdle model, .* underfit in q3 .* dependence in q2–q6, q1–q2", summary)
    (code,) = suggested(summary)
    assert "q1+q2+q6" in set(run(code, reference).tables["responses"]["item"])
