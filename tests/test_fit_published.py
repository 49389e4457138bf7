"""Fits that were made elsewhere, in R or by a separate search, on the data that phstats ships."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import phstats
from phstats import FitWarning, bphn, datasets, joint, phn

from .fitting import edges_allowed, values


def test_boards_end_at_the_rayleigh_edge_in_both_margins():
    with pytest.warns(FitWarning, match="edge") as caught:
        result = bphn.fit(datasets.boards())
    assert [warning.filename for warning in caught] == [__file__]
    assert result.success
    assert result.at_boundary == ("alpha1", "alpha2")
    assert_allclose(result.loglik, -405.53921, atol=1e-4)
    assert_allclose(result.aic, 825.08, atol=5e-3)
    expected = [1e-6, 1e-6, 0.25049, 1256.6, 1106.1, 0.51449, 0.50659]
    assert_allclose(values(result.params), expected, rtol=1e-4)
    assert np.isnan(values(result.stderr)).tolist() == [True, True, False, True, True, True, True]
    assert "Rayleigh" in result.message
    assert np.isfinite(result.dist.rvs(1000, random_state=0)).all()


@edges_allowed
def test_limit_law_is_the_fit_of_that_law():
    x = datasets.boards()
    rayleigh = joint([stats.rayleigh] * 2).fit(x, start={"loc1": 1000, "loc2": 1000})
    for j in "12":
        name, found = bphn.fit(x).limit_laws[f"alpha{j}"]
        assert name == "Rayleigh"
        for label, own in (("threshold", f"loc{j}"), ("scale", f"scale{j}")):
            assert_allclose(found[label], (rayleigh.params[own], rayleigh.stderr[own]), rtol=2e-3)


@pytest.mark.parametrize(("j", "beta", "loglik"), [(0, 0.0293, -214.218), (1, 0.0344, -213.309)])
def test_boards_margins_alone_are_interior(j, beta, loglik):
    result = phn.fit(datasets.boards()[:, j])
    assert_allclose(result.params["beta"], beta, atol=5e-5)
    assert_allclose(result.loglik, loglik, atol=5e-4)


def test_boards_in_two_stages():
    result = bphn.fit(datasets.boards(), method="two-stage")
    assert_allclose(result.params["alpha"], 0.290, atol=5e-4)


def test_boards_with_birnbaum_saunders_margins():
    result = joint([stats.fatiguelife] * 2).fit(datasets.boards())
    theta, theta_error = 3.447923239, 1.126744121
    expected = {
        "c1": (0.169288399, 0.02147897901),
        "c2": (0.1808842864, 0.02316075689),
        "scale1": (1868.153828, 56.46007665),
        "scale2": (1706.59252, 55.48649321),
        "alpha": (1 / theta, theta_error / theta**2),
    }
    assert_allclose(result.loglik, -405.8746707, atol=1e-6)
    for name, pair in expected.items():
        assert_allclose((result.params[name], result.stderr[name]), pair, rtol=1e-4)


def test_kidney_with_weibull_margins_and_hazard_ratios():
    data = datasets.kidney()
    exog = [np.column_stack([data["female"], age]) for age in data["age"].T]
    result = joint([stats.weibull_min] * 2).fit(
        data["time"], censored=~data["event"], exog=exog, effect="hazard", shared=True
    )
    theta, theta_error = 0.2063377856, 0.1954849081
    expected = {
        "c": (0.9045378988, 0.08469796983),
        "exog1": (-0.9382390912, 0.3005789447),
        "exog2": (0.002851180879, 0.009631497727),
        "alpha": (1 / theta, theta_error / theta**2),
    }
    assert_allclose(result.loglik, -335.6352915, atol=1e-6)
    assert_allclose(result.params["scale"] ** -result.params["c"], 0.02257281791, rtol=1e-4)
    for name, pair in expected.items():
        assert_allclose((result.params[name], result.stderr[name]), pair, rtol=2e-4)
    assert "hazard ratio" in result.summary()


@pytest.mark.parametrize(
    ("law", "held"),
    [
        (stats.norm, {}),
        (stats.expon, {}),
        (stats.gumbel_r, {}),
        (stats.logistic, {}),
        (stats.laplace, {}),
        (stats.uniform, {}),
        (stats.rayleigh, {}),
        (stats.gamma, {"floc": 0}),
        (stats.lognorm, {"floc": 0}),
        (stats.invgauss, {"floc": 0}),
        (stats.weibull_min, {"floc": 0}),
        (stats.pareto, {"floc": 0}),
        (stats.beta, {"floc": 0, "fscale": 1}),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
@edges_allowed
def test_agrees_with_scipy_where_scipy_solves_the_equations(law, held):
    x = law.rvs(*[2.5] * law.numargs, size=201, random_state=1)
    result, expected = phstats.fit(law, x, **held), law.fit(x, **held)
    assert result.success
    assert_allclose(list(result), expected, rtol=1e-4, atol=1e-5)
    assert result.loglik > law.logpdf(x, *expected).sum() - 1e-6
