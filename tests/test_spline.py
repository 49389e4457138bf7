"""Royston and Parmar's splines, against their plain formula."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

from phstats import FitWarning, cure, fit, frailty_copula, joint, spline

from .fitting import assert_same_fit, differences, values
from .reference import assert_close

KNOTS, GAMMAS = (0.5, 2.0, 4.0, 20.0), (-2.0, 1.5, 0.3, -0.35)
RNG = np.random.default_rng(0)
EXOG = RNG.normal(size=300)
TIMES = stats.lognorm.isf(RNG.uniform(size=300) ** np.exp(-0.5 * EXOG), 0.8)
X, CENSORED = np.minimum(TIMES, 3.0), TIMES > 3.0


def plain(t, gammas, knots, order=0):
    """The spline in log time, or its slope."""
    x, (first, *inner, last) = np.log(t), np.log(knots)

    def cube(knot):
        return np.maximum(x - knot, 0) ** (3 - order) * 3**order

    total = gammas[1] + 0 * x if order else gammas[0] + gammas[1] * x
    for gamma, knot in zip(gammas[2:], inner):
        share = (last - knot) / (last - first)
        total = total + gamma * (cube(knot) - share * cube(first) - (1 - share) * cube(last))
    return total


def plain_logs(t, gammas, knots, scale="hazard"):
    """log S and log f."""
    level, slope = plain(t, gammas, knots), plain(t, gammas, knots, 1)
    log_sf = -np.exp(level) if scale == "hazard" else -np.logaddexp(0, level)
    return log_sf, level + np.log(slope / t) + log_sf * (1 if scale == "hazard" else 2)


@pytest.mark.parametrize("scale", ["hazard", "odds"])
def test_the_law_follows_its_formula(scale):
    law, t = spline(KNOTS, scale)(*GAMMAS), np.geomspace(1e-30, 1e4, 150)
    assert_close([law.logsf(t), law.logpdf(t)], plain_logs(t, GAMMAS, KNOTS, scale), 1e-10)
    q = np.array([1e-200, 1e-9, 0.03, 0.2, 0.45])
    assert_close([law.cdf(law.ppf(q)), law.sf(law.isf(q))], [q, q])
    assert_close(law.ppf([0, 1]), [0, np.inf])
    assert_close([law.pdf([-1, 0, np.inf]), law.cdf([-1, 0, np.inf])], [[0, 0, 0], [0, 0, 1]])
    assert_close(law.mean(), integrate.quad(law.sf, 0, np.inf)[0], 1e-7)
    assert stats.kstest(law.rvs(2000, random_state=0), law.cdf).pvalue > 0.01


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.floats(-0.2, 2), st.lists(st.floats(-1, 1), min_size=2, max_size=2))
def test_the_domain_is_the_splines_that_rise(slope, bends):
    gammas = (0.0, slope, *bends)
    lowest = plain(np.geomspace(0.4, 25, 2000), gammas, KNOTS, 1).min()
    if abs(lowest) > 1e-4:
        assert np.isnan(spline(KNOTS).sf(1.0, *gammas)) == (lowest < 0)


@pytest.mark.parametrize(("scale", "law"), [("hazard", stats.weibull_min), ("odds", stats.fisk)])
def test_no_inner_knots(scale, law):
    found, expected = (fit(own, X, censored=CENSORED) for own in (spline(0, scale), law))
    assert_allclose([found.loglik, found.params["gamma1"]], [expected.loglik, expected[0]], 1e-7)


@pytest.mark.parametrize("scale", ["hazard", "odds"])
def test_a_fit_is_the_maximum_of_the_plain_likelihood(scale):
    """With late entry, and every kind of censoring."""
    kind = np.where(CENSORED, 1, np.resize([0, 0, 0, -1, 2], 300))
    upper, entry = np.where(kind == 2, 1.5 * X, np.nan), X * np.resize([0, 0.4, 0.2, 0, 0.5], 300)
    options = {"censored": kind * (kind < 2), "upper": upper, "entry": entry}
    result = fit(spline(2, scale), X, exog={"z": EXOG}, **options)
    knots = result.predict({"z": [0.0]}).knots

    def loglik(p):
        gammas = (p[0] + p[4] * EXOG, *p[1:4])
        (sf, pdf), (beyond, _), (late, _) = (
            plain_logs(t, gammas, knots, scale) for t in (X, 1.5 * X, entry + 1e-100)
        )
        cases = pdf, sf, np.log(np.exp(sf) - np.exp(beyond)), np.log(-np.expm1(sf))
        return (np.choose(kind % 4, cases) - late).sum()

    free = [0, 1, 2, 3, 6]
    point = values(result.params)[free]
    gradient, hessian = differences(loglik, point, np.full(5, 1e-3))
    assert_allclose(result.loglik, loglik(point), rtol=1e-11)
    assert_allclose(gradient, 0, atol=1e-3)
    assert_allclose(values(result.stderr)[free], np.linalg.inv(-hessian).diagonal() ** 0.5, 1e-4)


def test_knots_are_quantiles_of_the_log_event_times():
    counts = np.resize([1, 0, 3], 300)
    weighted = fit(spline(3), X, censored=CENSORED, weights=counts)
    logs = np.log(X.repeat(counts * ~CENSORED))
    assert_allclose(weighted.dist.knots, np.exp(np.quantile(logs, np.linspace(0, 1, 5))))
    assert_same_fit(weighted, fit(spline(3), X.repeat(counts), censored=CENSORED.repeat(counts)))


@pytest.mark.parametrize("unit", [1e-9, 3e7])
def test_units_do_not_matter(unit):
    one, other = (fit(spline(12), X * u, censored=CENSORED, exog={"z": EXOG}) for u in (1, unit))
    assert_allclose(other.loglik + (~CENSORED).sum() * np.log(unit), one.loglik, rtol=1e-10)
    assert_allclose(
        [other.params["z"], other.stderr["z"]], [one.params["z"], one.stderr["z"]], 1e-6
    )


def test_a_hazard_that_would_be_negative_in_a_gap_touches_zero():
    rng = np.random.default_rng(1)
    t = np.r_[rng.lognormal(0, 0.3, 60), rng.lognormal(4, 0.2, 80)]
    with pytest.warns(FitWarning, match="edge"):
        result = fit(spline(3), t)
    knots, gammas = result.dist.knots, np.array(result[:5])
    grid = np.geomspace(knots[0], knots[-1], 20_000)
    assert result.success
    assert 0 <= plain(grid, gammas, knots, 1).min() < 1e-4
    rises = {"type": "ineq", "fun": lambda gammas: plain(grid, gammas, knots, 1)}
    with np.errstate(all="ignore"):
        best = optimize.minimize(
            lambda gammas: -plain_logs(t, gammas, knots)[1].sum(), gammas, constraints=rises
        )
    assert_allclose(result.loglik, -best.fun, atol=1e-3)


@pytest.mark.parametrize(
    "family",
    [joint([spline(1)] * 2), frailty_copula([spline(1)] * 2), joint([cure(spline(1)), spline(0)])],
    ids=["copula", "frailty", "cure"],
)
@pytest.mark.filterwarnings("ignore::phstats.FitWarning")
def test_it_serves_as_a_margin(family):
    x = joint([stats.lognorm] * 2).rvs(0.5, 0.8, 1.0, size=200, random_state=1)
    x, censored = np.minimum(x, 2), x > 2
    result = family.fit(x, censored=censored)
    held = family.fit(x, censored=censored, fixed={"gamma12": result.params["gamma12"]})
    assert result.success
    assert_allclose(held.loglik, result.loglik, atol=1e-6)
    both = ~censored.any(axis=1)
    again = family.fit(x[both])
    assert_allclose(again.loglik, again.dist.logpdf(x[both]).sum(), rtol=1e-10)


def test_margins_that_share_a_spline_share_its_knots():
    x = joint([stats.lognorm] * 2).rvs(0.5, 0.5, 1.0, size=100, random_state=1)
    result = frailty_copula([spline(2)] * 2).fit(x, shared=True)
    alone = fit(spline(2), x.ravel())
    assert result.loglik > alone.loglik
    assert_allclose(
        joint([spline(2)] * 2).fit(x, shared=True).dist.marginal(1).knots, alone.dist.knots
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: spline(-1), "from 0 to 100"),
        (lambda: spline(2.5), "whole number"),
        (lambda: spline([1, 3, 2]), "increasing"),
        (lambda: spline([0, 1, 2]), "positive"),
        (lambda: spline(3, "log"), "'hazard' or 'odds'"),
        (lambda: spline(1).sf(1, 0, 1, 0), "no knots until a fit"),
        (lambda: fit(spline(3), [1, 1, 2, 2, 3, 3, 4, 4]), "5 distinct event times"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_one_quantile():
    dist = fit(spline(2), stats.gamma.rvs(2, size=99, random_state=0)).dist
    assert_allclose(dist.cdf(dist.median()), 0.5, rtol=1e-13)
