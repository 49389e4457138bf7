"""A univariate ``fit`` keeps scipy's arguments."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import phstats
from phstats import FitWarning, phn

from .fitting import assert_same_fit, edges_allowed

X = phn.rvs(0.5, 2, 3, size=400, random_state=1)


@pytest.mark.parametrize("held", [{"f0": 0.5}, {"fbeta": 0.5}, {"fix_beta": 0.5}])
def test_ways_to_hold_a_shape(held):
    assert_same_fit(phn.fit(X, **held), phn.fit(X, fixed={"beta": 0.5}))


def test_guesses_and_names():
    assert_same_fit(phn.fit(X, 3.0, loc=1, scale=2, method="MLE"), phn.fit(data=X))
    assert phn.fit(X, floc=2, fscale=3)[1:] == (2, 3)


def test_method_of_moments():
    result = phn.fit(X, method="MM")
    assert_allclose(result.dist.stats("mvs"), (X.mean(), X.var(), stats.skew(X)), atol=2e-3)
    with pytest.raises(ValueError, match="maximum likelihood only"):
        _ = result.aic


def test_optimizer():
    assert_allclose(list(phn.fit(X, optimizer=optimize.fmin)), list(phn.fit(X)), rtol=1e-3)
    with pytest.warns(FitWarning, match="failed"):
        assert not phn.fit(X, 9.0, optimizer=lambda f, start, args, disp: start).success


def test_censored_data():
    parts = {"uncensored": X[:300], "left": X[300:330], "right": X[330:360]}
    data = stats.CensoredData(**parts, interval=np.column_stack([X[360:], X[360:] + 1]))
    result = phstats.fit(stats.norm, data)
    assert_allclose(list(result), stats.norm.fit(data), rtol=1e-4)
    censored = np.repeat([0, -1, 1, 0], [300, 30, 30, 40])
    upper = np.where(np.arange(400) >= 360, X + 1, np.nan)
    assert_same_fit(phn.fit(data), phn.fit(X, censored=censored, upper=upper))


@edges_allowed
def test_serves_scipy_goodness_of_fit():
    options = {"n_mc_samples": 19, "rng": 0}
    assert stats.goodness_of_fit(phn, X, **options).pvalue > 0.05
    assert stats.goodness_of_fit(phn, X**3, known_params={"beta": 1}, **options).pvalue == 0.05


@pytest.mark.parametrize(
    ("args", "options", "error", "match"),
    [
        ((), {"shape": 1}, TypeError, "Unknown arguments"),
        ((1, 2), {}, TypeError, "Too many"),
        ((), {"f0": 1, "fbeta": 1}, ValueError, "more than once"),
        ((), {"method": "two-stage"}, ValueError, "`method`"),
        ((), {"method": "MM", "censored": X > 5}, ValueError, "complete"),
    ],
)
def test_bad_arguments(args, options, error, match):
    with pytest.raises(error, match=match):
        phn.fit(X, *args, **options)


@pytest.mark.parametrize(
    "law", [stats.nct(4, 1.5), stats.rel_breitwigner(36), stats.rice(2), stats.norminvgauss(1, 0.5)]
)
def test_smooth_laws_with_no_quantiles_get_scipys_maximum_and_errors(law):
    x = law.rvs(300, random_state=0)
    result = phstats.fit(law.dist, x, floc=0)
    assert result.loglik >= -law.dist.nnlf(law.dist.fit(x, *law.args, floc=0), x) - 1e-7
    assert np.isfinite(list(result.stderr.values())).all()


@edges_allowed
def test_a_large_sample_reaches_its_kink():
    x = np.sort(stats.laplace_asymmetric.rvs(2, size=5000, random_state=0))
    # loc is one of the values, and the other parameters then have closed forms.
    below = (np.arange(1, 5001) * x - x.cumsum()) / 5000
    above = below + x.mean() - x
    profile = -5000 * (1 + 2 * np.log(np.sqrt(below.clip(0)) + np.sqrt(above.clip(0))))
    assert_allclose(phstats.fit(stats.laplace_asymmetric, x).loglik, profile.max(), atol=1e-5)


@edges_allowed
def test_burr12_reaches_paretos_law():
    x = stats.pareto.rvs(2, size=30, random_state=0)
    result = phstats.fit(stats.burr12, x, floc=0)
    assert result.success
    assert result.at_boundary
    assert_allclose(result.loglik, -stats.pareto.nnlf(stats.pareto.fit(x, floc=0), x), atol=2e-3)
