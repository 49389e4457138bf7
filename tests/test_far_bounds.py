"""Users write a huge number for infinity. Such a bound must act as none."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import phstats

from .fitting import assert_same_fit

WEIBULL = stats.weibull_min


@pytest.mark.parametrize(
    ("law", "shapes"), [(phstats.bst(stats.norm), [1]), (phstats.evbs_max, [0.5, -0.1])]
)
def test_a_far_cutoff_leaves_the_fit_alone(law, shapes):
    x = law.rvs(*shapes, size=80, random_state=1)
    data = {"x": x.clip(max=1.2), "censored": x > 1.2}
    assert_same_fit(law.fit(**data, cutoff=1e10), law.fit(**data))


def test_a_far_lower_end_leaves_a_regression_alone():
    rng = np.random.default_rng(0)
    dose = rng.normal(size=80)
    x = dose + stats.t.rvs(3, size=80, random_state=rng)
    low, top = x < -0.5, x.clip(-0.5)
    far = phstats.fit(stats.t, np.where(low, -1e12, x), upper=top, exog=dose)
    assert_same_fit(far, phstats.fit(stats.t, top, censored=-1 * low, exog=dose))


@pytest.mark.parametrize("far", [70, 1e10])
@pytest.mark.parametrize(
    ("copula", "theta", "dim"),
    [
        ("t", [0.5, 4], 2),
        ("skew_conditional", [1], 2),
        ("gaussian", [0.5, 0.3, 0.4], 3),
        ("frank", [3], 3),
    ],
)
def test_a_far_upper_end_has_the_derivatives_of_right_censoring(copula, theta, dim, far):
    rng = np.random.default_rng(0)
    x, censored = rng.weibull(1.5, (12, dim)), rng.random((12, dim)) < 0.4
    family = phstats.joint([WEIBULL] * dim, getattr(phstats, f"{copula}_copula"))
    bounded = phstats.likelihood(family, x, upper=np.where(censored, far, np.nan))
    plain, point = phstats.likelihood(family, x, censored=censored), [1.5] * dim + theta + [1] * dim
    assert_allclose(bounded(point), plain(point), rtol=1e-11)
    assert_allclose(bounded.hessian(point), plain.hessian(point), atol=1e-7)
