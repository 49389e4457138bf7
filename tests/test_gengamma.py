"""The generalised gamma law on both sides of its lognormal limit, and at it."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from phstats import FitWarning, fit, phf

from .reference import assert_close
from .univariate_laws import gamma_sf


@pytest.mark.parametrize(("a", "c"), [(2, 1.5), (0.01, -40), (900, 0.05), (2e5, -0.5), (2e5, 3)])
def test_tails_match_mpmath(a, c):
    law = phf(stats.gengamma)(1, a, c)
    x = law.ppf([1e-12, 0.01, 0.5, 0.99])
    with mp.workdps(60):
        upper = [gamma_sf(mp.mpf(z) ** c, mp.mpf(a)) for z in x]
        expected = [float(mp.log(1 - tail if c > 0 else tail)) for tail in upper]
    assert_close(law.logcdf(x), expected, 1e-9)
    assert_close(law.logpdf(x), stats.gengamma.logpdf(x, a, c), 1e-8, floor=1)


def test_the_density_at_zero():
    assert_close(
        phf(stats.gengamma).pdf(0, 1, [2, 2, 2, 2], [1, 0.5, 0.2, -1]), [0, 0.5, np.inf, 0]
    )


def loglik(parameters, x, censored):
    law = stats.gengamma(*parameters)
    return law.logpdf(x[~censored]).sum() + law.logsf(x[censored]).sum()


@pytest.mark.parametrize("c", [0.7, -0.7])
def test_a_fit_finds_either_sign(c):
    t = stats.gengamma.rvs(3, c, size=300, random_state=1)
    x, censored = np.minimum(t, np.quantile(t, 0.8)), t > np.quantile(t, 0.8)
    result = fit(stats.gengamma, x, censored=censored, start={"a": 3, "c": -c})
    assert np.sign(result.params["c"]) == np.sign(c)
    assert_allclose(result.loglik, loglik(list(result), x, censored), rtol=1e-11)
    start = [result[0], result[1], result[3]]
    best = optimize.minimize(
        lambda p: -loglik([*p[:2], 0, p[2]], x, censored), start, method="Nelder-Mead"
    )
    assert -best.fun < result.loglik + 1e-6


def test_the_lognormal_law_is_an_edge():
    x = np.exp(stats.norm.ppf((np.arange(100) + 0.5) / 100))
    with pytest.warns(FitWarning, match="edge"):
        result = fit(stats.gengamma, x, floc=0)
    assert result.success
    assert "a is at its upper edge: it tends to a lognormal law" in result.message
    assert_allclose(result.loglik, stats.gengamma.logpdf(x, *result).sum(), rtol=1e-9)
    assert_allclose(result.loglik, fit(stats.lognorm, x, floc=0).loglik, atol=0.01)
    name, limit = result.limit_laws["a"]
    assert name == "lognorm"
    assert_allclose([limit["s"][0], limit["scale"][0]], [np.log(x).std(), 1], rtol=1e-3)


def test_intervals_cross_the_lognormal_law():
    x = np.random.default_rng(0).lognormal(2, 1, 100)
    result = fit(stats.gengamma, x, floc=0)
    limits = result.confint()
    assert limits["c"][0] < 0 < limits["c"][1]
    assert (limits["a"][1], limits["scale"]) == (np.inf, (0, np.inf))
    for limit in result.confint(of=lambda law: law.ppf(0.99)):

        def loss(p, limit=limit):
            a, c = p[0] ** -2, p[0] / p[1]
            return -stats.gengamma.logpdf(x, a, c, 0, limit / stats.gengamma.ppf(0.99, a, c)).sum()

        start = [0.3 if limit < result.dist.ppf(0.99) else -0.3, 1]
        best = optimize.minimize(loss, start, method="Nelder-Mead")
        assert_allclose(2 * (result.loglik + best.fun), stats.chi2.ppf(0.95, 1), atol=0.01)


def test_a_limit_of_the_mean_that_lies_near_the_lognormal_law():
    t = np.random.default_rng(4).lognormal(2, 0.7, 50)
    limit = np.quantile(t, 0.75)
    result = fit(stats.gengamma, t.clip(max=limit), censored=t > limit)
    mean = result.estimate("mean", method="profile").low

    def loglik(p):
        q, sigma = p
        a, c = q**-2, q / sigma
        logs = c * np.log(np.r_[t[t <= limit], limit] / mean)
        logs += c * (special.gammaln(a + 1 / c) - special.gammaln(a))
        beyond = (special.gammaincc if q > 0 else special.gammainc)(a, np.exp(logs[-1]))
        seen = stats.loggamma.logpdf(logs[:-1], a) + np.log(abs(c) / t[t <= limit])
        return seen.sum() + np.sum(t > limit) * np.log(beyond)

    best = optimize.minimize(lambda p: -loglik(p), [0.1, 0.6], method="Nelder-Mead")
    assert abs(best.x[0]) < 0.03
    assert_allclose(2 * (result.loglik + best.fun), stats.chi2.ppf(0.95, 1), atol=0.005)
