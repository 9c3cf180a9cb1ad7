"""Plant a cause, and look for the sentence."""

import re
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from simulate import simulate

from raschreport import RaschReport, sections
from raschreport.document.blocks import Figure, Table, walk
from raschreport.document.outline import Outline
from raschreport.document.plain import plain_blocks
from raschreport.models.sampling import Run
from raschreport.sections.checks.invariance import size_of
from raschreport.sections.models import relation
from raschreport.sections.wording import spelled


def suggested(words):
    return re.findall(r"report\.revise\(.*\)$", words, re.M)


def test_fitting_data_meet_every_requirement(reports, text):
    summary = text(reports("clean"), "summary")
    assert "The sum score can be used to compare groups, but is too imprecise" in summary
    assert "No cause of misfit that matters was found." in summary
    assert "Item fit Met None of the six items flagged" in summary
    assert "Invariance Met No uniform or non-uniform DIF by arm" in summary
    assert "does not test stability over time" in summary
    assert not re.search("Not met|provisional|reject", summary) and not suggested(summary)
    assert "no revision is suggested" in text(reports("clean"), "next_steps")


def test_the_change_that_exceeds_error_is_the_first_that_the_calibration_calls_reliable(reports, text):
    report = reports("clean")
    table, mean = report.tables["scores"], report.tables["population"]["estimate"][0]
    totals = np.arange((table["wle"] - mean).abs().idxmin(), len(table))
    later = pd.DataFrame(
        1 + np.clip(totals[:, None] - 3 * np.arange(6), 0, 3), columns=[f"q{i}" for i in range(1, 7)]
    )
    points = report.calibration.change(later * 0 + later.iloc[0], later)["reliable"].to_numpy().argmax()
    assert points and f"must change by at least {spelled(points)} points" in text(report, "summary")


def test_a_flat_item_underfits_and_is_to_be_dropped(reports, text):
    report = reports("flat")
    infit = report.tables["infit"].set_index("item")["adjusted"]["q3"]
    assert f"q3 (infit {infit:.2f}) underfits" in text(report, "item_fit")
    summary = text(report, "summary")
    assert "q3 follows the trait less closely than the other items" in summary
    assert f"move people by {report.tables['diagnosis']['after'][0]:.2f} standard errors" in summary
    assert "dropping q3 would give one scale" in summary
    assert summary.count("Not met") == 1


def test_a_dependent_pair_is_named_and_its_sum_is_judged_as_a_sum(reports, text):
    report = reports("dependent")
    excess = f"{report.tables['q3']['excess'].max():.2f}".lstrip("0")
    assert f"q2–q5 (excess {excess})" in text(report, "pairs")
    before, after = (f"{x:.2f}"[1:] for x in report.tables["diagnosis"].loc[0, ["before", "after"]])
    summary = text(report, "summary")
    assert f"reliability is {after} instead of {before}" in summary
    assert f"Reliability Met for groups {after} once dependence is allowed for" in summary
    assert summary.count("Not met") == 1
    revised = report.revise(**report.next_step)
    assert "Underfit is expected of a summed item (q2+q5)" in text(revised, "item_fit")
    assert "summed item (q2+q5) need not be in order" in text(revised, "pcm")
    assert "Item fit Expected of sums" in text(revised, "summary")
    assert "Not met" not in text(revised, "summary")


def test_dif_has_its_direction_size_and_consequence(reports, text):
    report = reports("dif")
    found = re.search(r"For “b” against “a”, q4 is (\S+) logits easier \(large\)", text(report, "invariance"))
    assert float(found[1]) == pytest.approx(0.9, abs=0.25)
    assert "No group’s mean clearly differs" in text(report, "invariance")
    assert "Comparisons by arm must first allow" in text(report, "summary")
    assert "the anchor items q1, q2, q3, q5 and q6" in text(report, "next_steps")
    curves = next(b for b in walk(report._blocks()) if isinstance(b, Figure) and b.key == "dif_curves")
    assert curves.draw.args[1]["item"].iloc[0] == "q4"


def test_a_shift_is_called_large_only_with_evidence():
    def size(lower, flag):
        return size_of(SimpleNamespace(size="large", lower=lower, upper=2, flag=flag, group="b"))

    assert [size(-0.5, False), size(0.2, True), size(0.5, True)] == ["", "moderate", "large"]


def test_crossing_curves_and_dif_along_a_covariate_break_invariance(reports, text):
    assert "Invariance Not met Non-uniform DIF by arm in q4" in text(reports("crossing"), "summary")
    assert "q4 (steeper for “b”)" in text(reports("crossing"), "invariance")
    assert "Invariance Not met DIF by age in q2" in text(reports("covariates"), "summary")
    assert re.search(
        r"For each SD more of age, q2 is \S+ logits easier", text(reports("covariates"), "invariance")
    )


def test_the_regression_gives_the_planted_effect_and_names_a_group_too_small_to_test(reports, text):
    report = reports("covariates")
    found = re.search(r"is (\S+) logits higher for each SD \(\S+\) more of age", text(report, "regression"))
    assert float(found[1]) == pytest.approx(0.6, abs=0.2)
    assert "linear function of age" in text(report, "methods")
    assert "invariance in the group “c” (three people)" in text(report, "summary")


def test_invariance_is_not_simply_met_if_a_group_was_too_small(reports, text):
    assert re.search(
        r"Invariance Met where tested .* apart from one group too small", text(reports("few"), "summary")
    )


def test_impact_is_not_called_dif_and_an_able_sample_finds_the_items_easy(reports, text):
    report = reports("impact")
    assert "None of the six items is flagged" in text(report, "invariance")
    found = re.search(r"is (\S+) logits higher for “b”", text(report, "invariance"))
    assert float(found[1]) == pytest.approx(1, abs=0.25)
    assert "the items are easy for these people" in text(report, "pcm")
    assert re.search(r"Targeting Not met People lie \S+ logits above", text(report, "summary"))


def test_disordered_thresholds_are_named(reports, text):
    report = reports("disordered")
    assert re.search(r"disordered beyond chance in q2 \(.*?\)\. Category 3 is never", text(report, "pcm"))
    assert "Ordered categories Not met Disordered thresholds in q2" in text(report, "summary")


def test_a_second_dimension_rules_out_one_score(reports, text):
    report = reports("second_dimension")
    assert "The items do not measure one trait." in text(report, "summary")
    assert "must change by" not in text(report, "summary")
    sets = re.findall(r"holds (q\d, q\d and q\d)", text(report, "next_steps"))
    assert sorted(sets) == ["q1, q2 and q3", "q4, q5 and q6"]


def test_a_wrong_key_comes_before_any_use(reports, text):
    summary = text(reports("miskeyed"), "summary")
    assert "should not be used as it stands, because q3 seems to be keyed backwards" in summary
    assert suggested(summary) == ['report.revise(reverse=["q3"])']


def test_a_population_that_is_not_normal_is_named(reports, text):
    assert "reject a normal population, so a flexible one was fitted" in text(reports("bimodal"), "summary")
    assert "taken to be spread" in text(reports("bimodal"), "summary")
    assert "12 smooth bumps" in text(reports("bimodal"), "methods")
    assert "reject a normal population" in text(reports("forced_normal"), "summary")
    assert "does not reproduce the sum scores" in text(reports("forced_normal"), "comparison")
    assert "reproduces the distribution" in text(reports("clean"), "comparison")


def test_nothing_flagged_in_a_small_sample_is_weak_evidence(reports, text):
    report = reports("small")
    for key, claim in {"item_fit": "fit", "pairs": "independence", "invariance": "invariance"}.items():
        assert f"weak evidence of {claim}" in text(report, key)
    assert "Item fit Inconclusive Too little data" in text(report, "summary")
    assert "This is provisional" in text(report, "summary")


@pytest.mark.parametrize(
    ("interval", "reading"),
    [
        ((0.84, 0.78, 0.90), "closely related, but not the same trait"),
        ((0.95, 0.92, 0.98), "nearly one trait"),
        ((0.88, 0.7, 0.99), "may be one trait"),
        ((0.3, -0.3, 0.8), "say little"),
    ],
)
def test_a_correlation_is_read_by_how_near_to_one_it_may_be(interval, reading):
    assert reading in relation(*interval)


def test_the_main_text_is_the_reported_models(reports, text):
    report = reports("severity_pair")
    outline = Outline(report._document())
    main = {block.key for block in walk(outline.main) if isinstance(block, Table | Figure)}
    assert report.model == "hurdle" and not any(key.startswith("pcm") for key in main)
    assert {"presence_targeting", "severity_category_curves", "presence_scores"} <= main
    assert "Partial credit" not in text(report, "item_fit") + text(report, "invariance")
    assert {"pcm_targeting", "pcm_category_curves", "pcm_characteristic_curves"} <= set(report.figures)


def test_a_comparison_model_that_did_not_converge_withholds_only_its_own_results(reports, monkeypatch):
    report = reports("severity_pair")
    fits, document = report._analysis.fits.made, report._document()
    monkeypatch.setitem(fits, "pcm", replace(fits["pcm"], record=replace(fits["pcm"].record, grid_error=1)))
    document = sections.write(report._analysis, report._history, lambda blocks: None)
    words = {own.key: plain_blocks([own], Outline(document)) for own in document.blocks}
    assert "Requirements of measurement" in words["summary"]
    assert "did not converge for the partial credit model, which served only" in words["summary"]
    assert [key for key, own in words.items() if "not interpreted" in own] == ["comparison", "pcm"]


def test_sensitive_parameters_are_named(reports, text):
    report = reports("centred")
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
    assert "Sum scores cannot be compared" in text(booklets, "summary")
    assert "PSI without extremes" in text(booklets, "persons")


def test_methods_follow_the_settings(reports, text):
    theta, usual = text(reports("theta"), "methods"), text(reports("clean"), "methods")
    for words in ("person locations drawn from the posterior", "rating scale model", "LKJ(2)", "Johansson"):
        assert words in theta
        assert words not in usual


def test_a_revised_report_tells_its_whole_path(reports, text, tmp_path):
    report = reports("revised")
    assert "to six items. After two rounds of revision, five of them remain" in text(report, "summary")
    words = text(report, "revisions")
    assert re.search(r"- Dropped q1\..* analyst’s choice", words)
    assert re.search(r"- Split q4 by arm.* had found DIF by arm in q4 \(\S+ logits; group diff", words)
    infit = reports("dif").tables["infit"].set_index("item")["observed"]["q1"]
    assert float(re.search(r"^q1 1,000 (\S+) .* Dropped$", words, re.M)[1]) == pytest.approx(infit, abs=0.02)
    assert re.search(r"^First .* DIF by arm$", words, re.M)
    # The round between was never sampled, and the document did not need it to be.
    assert not report._history.earlier[1].fits.made
    assert text(RaschReport.load(report.save(tmp_path / "r.nc"), progress=False), "revisions") == words


def test_dif_that_a_sum_hides_is_still_told(reports, text):
    summed = reports("dif").revise(combine=[["q4", "q5"]])
    assert "found earlier in q4 by arm is now hidden in a sum" in text(summed, "summary")


def test_a_split_item_is_untested_by_design_and_each_group_has_its_score_table(reports, text):
    report = reports("revised")
    assert "By design there is no comparison for “q4 (a)” or “q4 (b)”" in text(report, "invariance")
    assert "Too few" not in text(report, "invariance") + text(report, "pairs")
    assert "Everyone answered every item of their group." in text(report, "data")
    assert re.findall(r"From score to measure, for (\S+)", text(report, "persons")) == ["“a”", "“b”"]
    assert "Each group by arm had its own mean" in text(report, "methods")


def test_names_cannot_be_mistaken_for_the_sentence(reports, text):
    assert re.search(r"item 3 \(infit \S+\) underfits", text(reports("numbered"), "item_fit"))
    assert '“*b* {} "$x$"”–“[@rasch1960] `e`” (excess' in text(reports("hostile"), "pairs")


@pytest.mark.parametrize("name", ["flat", "dependent", "dif", "disordered", "numbered", "hostile"])
def test_the_view_adds_a_call_that_runs_as_printed(reports, text, name):
    report = reports(name)
    (code,) = suggested(text(report, "summary"))
    assert not eval(code, {"report": report}).tables["responses"].equals(report.tables["responses"])


def test_a_fit_that_did_not_converge_opens_with_that_and_gives_no_verdict(text, monkeypatch):
    monkeypatch.setattr("raschreport.analysis.Run", partial(Run, retries=0))
    values = np.minimum(simulate("pcm", 1000, 1, fault="dependent", scale="pcm").values, 1)
    report = RaschReport(pd.DataFrame(values).add_prefix("q"), "q*", draws=50, chains=2, progress=False)
    with pytest.warns(UserWarning, match="did not converge"):
        summary = text(report, "summary")
    assert summary.startswith("1 Conclusion\n\nSampling did not converge for the Rasch model")
    everything = "\n".join([*(text(report, key) for key in report.sections), str(report.manuscript())])
    assert not re.search(r"Not met|Requirements|(pairs|items) (is|are) flagged|revise|RMU\) is", everything)
    assert "not interpreted" in text(report, "item_fit")


def test_the_phq9_reference_sample(reference, text):
    summary = text(reference, "summary")
    assert "The hurdle model, which separates presence" in summary
    assert "Requirements of measurement under the hurdle model" in summary
    assert "q2–q6" in text(reference, "pairs")
    assert len(str(reference.manuscript()).split()) < 600
