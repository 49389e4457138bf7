"""The likelihood as a function, and through it the engine's predictors and truncation."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import phstats
from phstats import bphn, joint, likelihood

from .fitting import assert_same_fit, differences

RNG = np.random.default_rng(0)
U, V = RNG.normal(3, 1, 150), RNG.integers(0, 2, 150)
PAIR = joint([stats.weibull_min] * 2)
X = PAIR.rvs(1.5, 1.5, 0.7, size=150, random_state=RNG) * np.exp(0.2 * U[:, None])
T, W = X[:, 0], stats.weibull_min
CENSORED, CUTOFF = T > 2.5, np.maximum(T + 0.5, 4 + V)


def censored_sum(law):
    return np.where(CENSORED, law.logsf(T), law.logpdf(T)).sum()


def shape_and_scale(p):
    c, scale = p["c"] * np.exp(p["c:v"] * V), p["scale"] * np.exp(p["u"] * U)
    return censored_sum(W(c, scale=scale))


def held_intercept_and_coefficient(p):
    return censored_sum(stats.norm(1 + p["u"] * U + 0.2 * V, p["scale"] * np.exp(p["scale:u"] * U)))


def gumbel_hazard(p):
    law, ratio = stats.gumbel_l(p["loc"], p["scale"]), np.exp(p["u"] * U)
    return (np.log(law.pdf(T) / law.sf(T) * ratio) + law.logsf(T) * ratio).sum()


def bounded_shape(p):
    share = special.expit(special.logit(p["index"]) + p["index:v"] * V)
    family = phstats.frailty_copula([W] * 2, "stable")
    return family.logpdf(X, p["c"], p["c"], share, scale=p["scale"]).sum()


def dependence_by_row(p):
    scale = np.exp(np.outer(U, [p["u"], p["u"]])) * [p["scale1"], p["scale2"]]
    return PAIR.logpdf(X, p["c"], p["c"], p["alpha"] * np.exp(p["alpha:v"] * V), scale=scale).sum()


def shared_scale(p):
    scale = p["scale"] * np.exp(np.outer(V, [p["x1:v"], p["x2:v"]]))
    return PAIR.logpdf(X, p["c1"], p["c2"], p["alpha"], scale=scale).sum()


def window(p):
    law = stats.lognorm(p["s"], scale=p["scale"])
    seen = law.cdf(CUTOFF) - law.cdf(np.where(U > 3, T / 2, 0))
    return np.log(np.where(CENSORED, law.cdf(CUTOFF) - law.cdf(T), law.pdf(T)) / seen).sum()


def joint_cutoff(p):
    dist = PAIR(p["c1"], p["c2"], p["alpha"], scale=[p["scale1"], p["scale2"]])
    return (dist.logpdf(X) - dist.logcdf(X * [2, np.inf] + [1, 0])).sum()


CASES = {
    shape_and_scale: (W, T, {"censored": CENSORED, "exog": {"u": U}, "on": {"c": {"v": V}}}),
    held_intercept_and_coefficient: (
        stats.norm,
        T,
        {
            "censored": CENSORED,
            "exog": {"u": U, "v": V},
            "on": {"scale": {"u": U}},
            "fixed": {"loc": 1, "v": 0.2},
        },
    ),
    gumbel_hazard: (stats.gumbel_l, T, {"exog": {"u": U}, "effect": "hazard"}),
    bounded_shape: (
        phstats.frailty_copula([W] * 2, "stable"),
        X,
        {"on": {"index": {"v": V}}, "shared": True},
    ),
    dependence_by_row: (
        PAIR,
        X,
        {"exog": {"u": U}, "on": {"alpha": {"v": V}}, "shared": ["c", "u"]},
    ),
    shared_scale: (PAIR, X, {"exog": {"v": V}, "shared": ["scale"]}),
    window: (
        stats.lognorm,
        T,
        {"censored": CENSORED, "entry": np.where(U > 3, T / 2, -np.inf), "cutoff": CUTOFF},
    ),
    joint_cutoff: (PAIR, X, {"cutoff": X * [2, np.inf] + [1, 0]}),
}


@pytest.mark.parametrize("plain", CASES, ids=lambda plain: plain.__name__)
def test_fit_and_derivatives_agree_with_a_plain_likelihood(plain):
    family, x, options = CASES[plain]
    result, ll = phstats.fit(family, x, **options), likelihood(family, x, **options)
    assert ll.names == result.free
    point = np.array([result.params[name] for name in ll.names])
    assert_allclose(result.likelihood(point), result.loglik)
    errors = np.sqrt(np.linalg.inv(-ll.hessian(point)).diagonal())
    assert_allclose(errors, [result.stderr[name] for name in ll.names], rtol=1e-4)
    assert np.abs(ll.gradient(point) * errors).max() < 1e-4

    def at(p):
        return plain(dict(zip(ll.names, p)))

    point += 0.1 * errors
    gradient, hessian = differences(at, point, 0.01 * errors)
    assert_allclose(ll(point), at(point), rtol=1e-12)
    assert_allclose(ll.gradient(point) * errors, gradient * errors, atol=1e-6)
    units = np.outer(errors, errors)
    assert_allclose(ll.hessian(point) * units, hessian * units, atol=1e-4, rtol=1e-5)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.floats(allow_nan=True), min_size=7, max_size=7))
def test_any_parameters_give_a_number_or_minus_infinity(p):
    value = likelihood(bphn, X, censored=X > 2)(p)
    valid = np.isfinite(p).all() and min(p[:3] + p[5:]) > 0
    assert value < np.inf if valid else value == -np.inf


def test_leading_axes_names_pickles_and_threads():
    ll = likelihood(bphn, X, censored=np.where(X < 0.5, -1, X > 2))
    points = np.random.default_rng(1).uniform(0.5, 2, (2, 3, 7))
    points[1, 2, 0] = -1
    for method in (ll, ll.gradient, ll.hessian):
        with ThreadPoolExecutor(3) as pool:
            alone = list(pool.map(method, points.reshape(6, 7)))
        assert_allclose(method(points).reshape(np.shape(alone)), alone, rtol=1e-11, atol=1e-11)
    assert ll(points)[1, 2] == -np.inf
    assert np.isnan(ll.gradient(points)[1, 2]).all()
    assert_array_equal(pickle.loads(pickle.dumps(ll))(points), ll(points))
    assert ll(dict(zip(ll.names[::-1], points[0, 0, ::-1]))) == ll(points[0, 0])
    with pytest.raises(ValueError, match="alpha1, alpha2"):
        ll([1, 2])


def test_a_stack_with_its_own_patterns_of_censoring():
    x = PAIR.rvs(1.5, 1.5, 0.7, size=(3, 80), random_state=2)
    flags = np.where(x < [[[0.3]], [[0.0]], [[0.5]]], -1, x > 1.5)
    upper = np.where((flags == 0) & (x > [[[1.0]], [[0.8]], [[9.0]]]), x + 0.2, np.nan)
    for family, j in ((PAIR, slice(None)), (phstats.phf(stats.expon), 0)):
        held = {} if family is PAIR else {"fixed": {"beta": 1}}
        results = family.fit_many(x[..., j], censored=flags[..., j], upper=upper[..., j], **held)
        for i in range(3):
            alone = family.fit(x[i, :, j], censored=flags[i, :, j], upper=upper[i, :, j], **held)
            assert_same_fit(results[i], alone)


def test_at_risk_with_no_frailty_is_entry():
    assert_same_fit(phstats.fit(W, T, at_risk=T / 3), phstats.fit(W, T, entry=T / 3))
    with pytest.raises(ValueError, match="`at_risk` needs"):
        PAIR.fit(X, at_risk=X / 3)


def test_a_lifetime_starts_at_zero_unless_the_call_is_scipys():
    assert "loc" not in phstats.fit(W, T, censored=CENSORED).free
    assert "loc" in likelihood(W, T, censored=CENSORED, start={"loc": -0.1}).names
    assert "loc" in likelihood(W, stats.CensoredData.right_censored(T, CENSORED)).names
    assert "loc" in likelihood(W, T, exog=U, effect="location").names


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"on": {"shape": V}}, "`on` names 'shape'"),
        ({"on": {"scale": V}, "exog": U}, "covariates twice"),
        ({"on": {"c": {"a": V, "b": 1 - V}}}, r"\['a', 'b'\] of `on` are collinear"),
        ({"shared": ["age"]}, "`shared` names"),
    ],
)
def test_bad_predictors_are_refused(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        PAIR.fit(X, **options)


@pytest.mark.parametrize("exact", [0, 10])
def test_rows_on_a_grid_share_their_terms_and_keep_their_own_scores(exact):
    """With some `exact` rows, only so large a sample gains by a block for its ties."""
    rng, family = np.random.default_rng(0), phstats.joint([stats.weibull_min] * 2)
    x = family.rvs(1.5, 1.5, 1, size=6000, random_state=rng) + 0.25
    arm, weights = rng.integers(2, size=6000), rng.uniform(1, 2, 6000)
    low = np.floor(4 * x) / 4
    high = low + 0.25
    high[:exact] = low[:exact]
    data = {"upper": high, "weights": weights, "entry": [0.1, 0.2], "effect": "scale"}
    result = family.fit(low, exog=arm, **data)
    dist = result.dist
    terms = np.r_[dist.logpdf(low)[:exact], dist.logcdf(high, lower_limit=low)[exact:]]
    assert_allclose(result.loglik, weights @ (terms - dist.logsf([0.1, 0.2])), rtol=1e-10)
    untied = family.fit(low, exog=arm + 1e-9 * rng.random(6000), **data)
    assert_allclose([*result.stderr.values()], [*untied.stderr.values()], rtol=1e-5)
