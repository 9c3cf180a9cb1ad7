import io

import matplotlib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from raschreport import DataError, traits

pytestmark = pytest.mark.filterwarnings("error")
MODEL = traits.Binary([-1, 0, 1])


@pytest.mark.parametrize(("kind", "curve"), [("density", "pdf"), ("log_density", "logpdf"), ("cdf", "cdf")])
def test_posterior_curves(kind, curve):
    prior = stats.norm(30, 0.1)
    z, drawn = MODEL.posterior([None] * 3, prior=prior).plot(kind).axes[0].lines[0].get_data()
    assert_allclose(drawn, getattr(prior, curve)(z), atol=1e-8)
    assert prior.cdf(z[-1]) - prior.cdf(z[0]) > 0.99


def test_violins_mark_the_means():
    post = MODEL.posterior(sum_score=[range(2), 3])
    axes = post.plot("violin").axes[0]
    assert_allclose(axes.lines[0].get_xdata(), post.mean)
    assert [label.get_text() for label in axes.get_yticklabels()] == ["Score 0–1", "Score 3"]


def test_an_open_interval_ends_in_arrows():
    ml = MODEL.mle(sum_score=3)
    _, lower, estimate, upper = ml.plot().axes[1].lines
    assert [line.get_marker() for line in (lower, estimate, upper)] == ["|", ">", ">"]
    assert lower.get_xdata() == ml.lower


def test_information_curves_add_up():
    test, items = MODEL.plot_information().axes
    assert_allclose(test.lines[0].get_ydata(), sum(line.get_ydata() for line in items.lines))


@pytest.mark.parametrize("count", [2, 12])
def test_labels_stay_text_and_settings_survive(count):
    before = dict(matplotlib.rcParams)
    labels, scores = [r"_$\broken{$"] * count, np.arange(count) % 4
    post = MODEL.posterior(sum_score=scores)
    for figure in (post.plot(labels=labels), post.plot("violin", labels=labels)):
        figure.savefig(io.BytesIO(), format="png", dpi=30)
        assert labels[0] in [text.get_text() for text in figure.findobj(matplotlib.text.Text)]
    assert dict(matplotlib.rcParams) == before


def test_unusable_requests():
    post = MODEL.posterior(sum_score=[1] * 600)
    for ask in (post.plot, lambda: post[0].plot("pie"), lambda: post[:2].plot(labels=["a"])):
        with pytest.raises(DataError):
            ask()
