"""Mixture cure laws, against their plain formula."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from phstats import FitWarning, cure, fit, joint, pareto_copula, phf, reflected

from .fitting import differences, values
from .reference import assert_close


@pytest.mark.parametrize("cured", [0.0, 1e-9, 0.3, 0.9])
@pytest.mark.parametrize("base", [stats.weibull_min(1.5), stats.gamma(2), stats.uniform()])
def test_the_law_follows_its_formula(base, cured):
    law, x = cure(base)(cured), np.array([1e-30, 0.2, 0.9, 5.0, 40.0])
    assert_close(law.sf(x), cured + (1 - cured) * base.sf(x))
    assert_close([law.cdf(x), law.pdf(x)], (1 - cured) * np.array([base.cdf(x), base.pdf(x)]))
    assert_close(law.hazard(x[:3]), law.pdf(x[:3]) / law.sf(x[:3]))
    assert_close(law.ppf((1 - cured) * base.cdf(x[:3])), x[:3])
    assert_close(law.stats(), [np.inf, np.inf] if cured else base.stats(), 1e-9)
    assert law.isf(cured / 2) == (np.inf if cured else base.support()[1])
    assert_allclose(np.isinf(law.rvs(4000, random_state=0)).mean(), cured, atol=0.02)


def test_no_cure_keeps_the_far_tail():
    assert_close(cure(stats.expon).logsf(1e4, [0, 1e-300]), [-1e4, np.log(1e-300)])


@pytest.mark.parametrize("cured", [0.2, 0.8])
def test_expectations_count_the_cured(cured):
    law = cure(stats.expon)(cured)
    restricted = 3 * cured - (1 - cured) * np.expm1(-3)
    assert_close(law.expect(lambda x: np.minimum(x, 3)), restricted, 1e-9)
    assert_close(law.expect(lambda x: (x > 9) & (x < 9.1)), law.cdf(9.1) - law.cdf(9), 1e-8)
    assert [phf(law)(9).mean(), reflected(law).mean()] == [np.inf, -np.inf]


@pytest.mark.parametrize("intercept", [-1.0, 2.0])
def test_covariates_on_the_cured_share(intercept):
    rng = np.random.default_rng(0)
    u, v = rng.normal(size=(2, 600))
    t = cure(stats.weibull_min).rvs(
        special.expit(intercept + u), 1.5, 0, np.exp(v / 2), random_state=1
    )
    x, censored = np.minimum(t, 6), t > 6
    result = fit(
        cure(stats.weibull_min), x, censored=censored, exog={"v": v}, on={"cured": {"u": u}}
    )

    def loglik(p):
        cured = special.expit(special.logit(p[0]) + p[4] * u)
        base = stats.weibull_min(p[1], scale=p[2] * np.exp(p[3] * v))
        return np.log(
            np.where(censored, cured + (1 - cured) * base.sf(x), (1 - cured) * base.pdf(x))
        ).sum()

    free = [0, 1, 3, 4, 5]
    point = values(result.params)[free]
    gradient, hessian = differences(loglik, point, np.full(5, 1e-3))
    assert_allclose(result.loglik, loglik(point), rtol=1e-11)
    assert_allclose(gradient, 0, atol=1e-3)
    assert_allclose(values(result.stderr)[free], np.linalg.inv(-hessian).diagonal() ** 0.5, 1e-4)


def test_no_cure_is_an_edge():
    t = stats.weibull_min.rvs(2, size=100, random_state=0)
    options = {"censored": np.arange(100) % 5 == 0}
    with pytest.warns(FitWarning, match="edge"):
        result = fit(cure(stats.weibull_min), t, **options)
    assert result.success
    assert (result.at_boundary, result.params["cured"]) == (("cured",), 0)
    assert_allclose(result.loglik, fit(stats.weibull_min, t, **options).loglik, rtol=1e-10)


def test_it_serves_as_a_margin():
    dist = joint([cure(stats.expon)(0.3), cure(stats.expon)(0.6)], pareto_copula(1))
    x = dist.rvs(2000, random_state=0)
    both = 1 / (1 / 0.3 + 1 / 0.6 - 1)
    assert_close(dist.sf([1e3, 1e3]), both)
    assert_allclose(np.isinf(x).all(axis=1).mean(), both, atol=0.03)
    result = joint([cure(stats.expon)] * 2).fit(np.minimum(x, 5), censored=x > 5)
    for name, truth in ("cured1", 0.3), ("cured2", 0.6), ("alpha", 1):
        assert abs(result.params[name] - truth) < 3 * result.stderr[name]


def test_any_cured_share_makes_the_mean_infinite():
    cured, c = np.meshgrid(np.linspace(0.01, 0.3, 30), [0.5, 1.5, 2, 4])
    assert (cure(stats.weibull_min).mean(cured, c) == np.inf).all()
