"""Groups, covariates, shapes and the user's own distributions, through the public interface."""

import json

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx
from simulate import GROUP_DIFFERENCE, POPULATIONS, answers, simulate

from raschreport import DataError, RaschReport, analysis


def frame_of(scores, **columns):
    return pd.DataFrame(scores, columns=[f"q{j + 1}" for j in range(scores.shape[1])]).assign(**columns)


def fitted(frame, **options):
    return RaschReport(frame, **{"items": "q*", "model": "pcm", "draws": 400, "progress": False} | options)


def assert_agrees(table, estimates, errors):
    assert np.all(np.abs(table["estimate"].to_numpy() - estimates) < np.array(errors) / 3)
    assert table["sd"].to_numpy() == approx(errors, rel=0.15)


def known_case(shared, name, **options):
    known = json.loads((shared / "designs" / f"{name}.json").read_text())
    coding = {"items": known["item_columns"], "reverse": known["reverse_keyed"]}
    return known["estimates"], fitted(shared / "designs" / known["csv"], draws=1000, **coding, **options)


def test_groups_agree_with_tam(shared):
    tam, report = known_case(shared, "groups", groups="gender")
    table = report.tables["groups"].set_index("group")
    for group, row in table.iterrows():
        assert abs(row["sd"] - tam["sd"][group]) < tam["sd_se"][group] / 3
        assert row["sd_se"] == approx(tam["sd_se"][group], rel=0.15)
    impact = report.tables["impact"].set_index("group")
    for group in ("male", "other"):
        assert abs(impact["unadjusted"][group] - tam["mean"][group]) < tam["mean_se"][group] / 3
        assert impact["sd"][group] == approx(tam["mean_se"][group], rel=0.15)


def test_regression_agrees_with_tam(shared):
    tam, report = known_case(shared, "regression", covariates=["age", "gender"])
    table = report.tables["regression"].set_index("term")
    estimates = tam["coefficients"] | {"residual_sd": tam["residual_sd"]}
    errors = tam["coefficients_se"] | {"residual_sd": tam["residual_sd_se"]}
    assert_agrees(table.loc[list(estimates)], list(estimates.values()), list(errors.values()))


@pytest.mark.parametrize(("items", "steps", "gap"), [(5, 1, 0.8), (9, 1, 0), (5, 3, 0), (9, 3, 0.8)])
def test_a_split_items_gap_is_unbiased_between_distant_groups(items, steps, gap):
    rng, group = np.random.default_rng(items), np.arange(40_000) % 2
    scores, _ = answers(rng.normal(1.5 * (group - 0.5), 1.2), rng, items, steps, easier=gap * group)
    report = fitted(frame_of(scores, arm=np.array(["a", "b"])[group]), groups="arm").revise(
        split={"q1": "arm"}
    )
    first, second = report.tables["item_locations"].head(2).itertuples()
    assert first.estimate - second.estimate == approx(gap, abs=3 * np.hypot(first.sd, second.sd))
    assert np.hypot(first.sd, second.sd) < 0.04
    assert report.tables["scores"].groupby("group")["score"].max().to_dict() == dict.fromkeys(
        "ab", items * steps
    )


@pytest.mark.parametrize("shape", POPULATIONS)
def test_thresholds_are_right_by_default_whatever_the_population(shape):
    rng = np.random.default_rng(1)
    scores, truth = answers(POPULATIONS[shape](rng, 8000), rng)

    def error(**options):
        report = fitted(frame_of(scores), **options)
        assert report.fits["pcm"].converged
        table = report.tables["thresholds"]
        return np.sqrt(np.mean(((table["estimate"] - truth.ravel()) / table["sd"]) ** 2))

    assert error() < 1.3 < 1.6 < error(population="normal")


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(2)
    age, sex, site = rng.uniform(20, 80, 3000), rng.choice(["F", "M"], 3000), rng.choice(["x", "y"], 3000)
    traits = rng.normal(0.02 * (age - 50) + 0.5 * (sex == "M") + 0.6 * (site == "y"), 0.8)
    return frame_of(answers(traits, rng, items=5, steps=2)[0], age=age, sex=sex, site=site), traits


@pytest.fixture(scope="module")
def regressed(people):
    frame = people[0].copy()
    frame.loc[:199, "age"] = np.nan
    return fitted(frame, covariates=["age", "sex"], groups="site", model="auto")


def test_a_normal_population_stays_normal(people):
    assert not fitted(people[0]).tables["population_trials"]["kept"].any()


def test_regression_finds_planted_effects_among_those_with_covariates(regressed):
    table = regressed.tables["regression"].query("scale == 'pcm'").set_index("term")
    for term, truth in {"age": 0.02, "sex=M": 0.5}.items():
        assert table["estimate"][term] == approx(truth, abs=3 * table["sd"][term])
    assert table["n"].eq(2800).all()
    assert list(regressed.fits) == ["pcm"]


def test_both_parts_of_the_hurdle_model_are_regressed():
    data = simulate("hurdle", 1500, 4, items=6)
    table = fitted(frame_of(data.values, dose=data.group * 10.0), covariates="dose", model="hurdle").tables[
        "regression"
    ]
    dose = table.query("term == 'dose'").set_index("scale").loc[["presence", "severity"]]
    assert (np.abs(10 * dose["estimate"] - GROUP_DIFFERENCE) < 30 * dose["sd"]).all()
    assert (dose["lower"] > 0).all()


def test_the_same_answers_get_the_same_measure(people, regressed):
    frame, traits = people
    persons = regressed.persons
    assert (persons.groupby([frame[f"q{j}"] for j in range(1, 6)]).nunique() <= 1).all(axis=None)
    by_score = regressed.tables["scores"].query("scale == 'pcm'")["eap"].to_numpy()
    assert persons["pcm_eap"].to_numpy() == approx(by_score[frame.filter(like="q").sum(axis=1)], abs=1e-4)
    population = regressed.tables["population"].query("scale == 'pcm'")
    assert list(population["estimate"]) == approx([traits.mean(), traits.std()], abs=0.06)


def test_plausible_values_keep_the_relations_that_point_estimates_shrink(people, regressed):
    (frame, traits), values = people, regressed.plausible_values(8)
    assert values.shape == (3000, 8)
    assert values.index.equals(frame.index)
    design = np.column_stack([np.ones(3000), frame["age"] / 50, frame["sex"] == "M", frame["site"] == "y"])[
        200:
    ]
    truth, drawn, shrunk = (
        np.linalg.lstsq(design, np.asarray(y)[200:])[0][1:]
        for y in (traits, values.mean(axis=1), regressed.persons["pcm_eap"])
    )
    assert drawn == approx(truth, abs=0.09)
    assert (shrunk < 0.85 * truth).all()
    assert values.std().mean() == approx(traits.std(), abs=0.06)
    assert_frame_equal(values, regressed.plausible_values(8))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": 3.0}, '"x" is the same for every'),
        ({"x": lambda frame: 2 * frame["age"] + 1}, '"x" is collinear with "age"'),
        ({"x": lambda frame: frame["sex"] == "M"}, '"x" is collinear with "sex"'),
    ],
)
def test_useless_covariates_are_refused_at_once(people, columns, message):
    with pytest.raises(DataError, match=message):
        fitted(people[0].assign(**columns), covariates=["age", "sex", "x"])


def skewed():
    return pm.SkewNormal.dist(mu=0, sigma=pm.HalfNormal("spread", 3), alpha=pm.Normal("slant", 0, 4))


def test_own_population_and_priors_are_fitted_and_saved_without_code(tmp_path, monkeypatch):
    rng = np.random.default_rng(3)
    scores, truth = answers(
        2.2 * (np.abs(rng.normal(size=1500)) * 0.95 + rng.normal(0, 0.31, 1500)) - 1.7, rng
    )
    own = {"population": skewed, "priors": {"threshold": pm.StudentT.dist(nu=4, sigma=2)}}
    report = fitted(frame_of(scores), **own)
    posterior, table = report.fits["pcm"].trace.posterior, report.tables["thresholds"]
    assert report.fits["pcm"].converged
    assert posterior["slant"].quantile(0.01) < 0.95 / 0.31 < posterior["slant"].quantile(0.99)
    assert posterior["slant"].min() > 0
    assert posterior["spread"].mean().item() == approx(2.2, abs=0.25)
    assert np.abs((table["estimate"] - truth.ravel()) / table["sd"]).max() < 3.5
    path = report.save(tmp_path / "own.nc")
    monkeypatch.setattr(analysis, "fit_model", lambda *_: pytest.fail("refitted"))
    loaded = RaschReport.load(path, progress=False)
    for name, table in report.tables.items():
        assert_frame_equal(loaded.tables[name], table)
    assert loaded.fits["pcm"].trace.posterior["slant"].equals(posterior["slant"])
    assert "SkewNormal" in repr(loaded.sections["methods"])
    with pytest.raises(DataError, match="Give it again"):
        loaded.fits["pcm"].model  # noqa: B018
    assert "slant" in RaschReport.load(path, **own).fits["pcm"].model.named_vars


def test_a_tight_prior_of_ones_own_is_the_one_that_is_sampled(people):
    priors = {"threshold": pm.Laplace.dist(0, 0.002), "trait_sd": pm.Gamma.dist(mu=2, sigma=0.002)}
    report = fitted(people[0].head(100), priors=priors, population="normal")
    assert report.tables["thresholds"]["estimate"].abs().max() < 0.01
    assert report.tables["population"]["estimate"][1] == approx(2, abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"population": lambda: 1 / 0}, "raised ZeroDivisionError"),
        ({"population": lambda: 3.0}, "must be a PyMC distribution"),
        ({"population": lambda: pm.Normal("trait")}, "must have no name"),
        ({"population": lambda: pm.Poisson.dist(3)}, "continuous"),
        ({"population": "skewed"}, '"flexible" or a function'),
        ({"priors": {"threshold": 2}}, "must be a PyMC distribution"),
        ({"priors": {"trait_sd": pm.Normal.dist()}}, "only positive"),
    ],
)
def test_bad_distributions_are_refused_at_once(people, options, message):
    with pytest.raises(DataError, match=message):
        fitted(people[0], **options)
