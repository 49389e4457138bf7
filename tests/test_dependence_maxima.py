"""An outlier can give a joint likelihood a second, far higher maximum at another dependence."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import phstats

from .awkward import FAMILIES, draw_case, fit_case

pytestmark = pytest.mark.filterwarnings("ignore::phstats.FitWarning")


def gamma_frailty_loss(logs, x):
    """Minus the log-likelihood of Weibull clusters, one in each row."""
    (c, scale, variance), members = np.exp(logs), x.shape[1]
    log_h = c * np.log(x / scale)
    total = np.logaddexp(0, np.log(variance) + special.logsumexp(log_h, axis=1))
    rising = np.log1p(variance * np.arange(members)).sum()
    return ((1 / variance + members) * total - rising).sum() - (log_h + np.log(c / x)).sum()


@pytest.mark.parametrize("unit", [30, 100, 1e3, 1e4])
def test_a_cluster_in_the_wrong_unit_gets_the_higher_of_two_maxima(unit):
    x = 10 * np.random.default_rng(2).weibull(8, (40, 5))
    x[0] /= unit
    losses = [
        optimize.minimize(gamma_frailty_loss, np.log(start), (x,), "Nelder-Mead", tol=1e-7).fun
        for start in ([4, 10, 0.01], [8, 10 / unit, 50])
    ]
    assert abs(losses[0] - losses[1]) > 1
    result = phstats.fit(stats.weibull_min, x.ravel(), cluster=np.arange(200) // 5, frailty="gamma")
    assert result.success
    assert result.loglik == pytest.approx(-min(losses), abs=1e-3)


@pytest.mark.parametrize(
    ("seed", "held"),
    [
        (50667, {"theta": 1.8}),
        (51373, {"alpha": 0.034}),
        (52536, {"variance": 40}),
        (53425, {"rho": 0.965}),
        (53429, {"theta": 6.3}),
        (53701, {"theta": 105}),
    ],
)
def test_holding_the_dependence_cannot_raise_the_likelihood(seed, held):
    name, _, x, censored = draw_case(seed)
    model = FAMILIES[name]
    free, fixed = (fit_case(model._replace(options={"fixed": h}), x, censored) for h in ({}, held))
    assert free.success
    assert free.loglik > fixed.loglik - 1e-6


def test_each_sample_of_a_stack_is_searched_as_it_is_alone():
    family = phstats.frailty_copula([stats.weibull_min] * 2, "gamma")
    samples = 10 * np.random.default_rng(0).weibull(8, (3, 40, 2))
    samples[1, 0] /= 1e6
    alone = [family.fit(x).loglik for x in samples]
    assert family.fit_many(samples).loglik == pytest.approx(alone, abs=1e-6)
