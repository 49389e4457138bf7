"""Expectations of payoffs, the ends of a support, and living beside scipy's laws."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.stats.tests import common_tests

from phstats import evbs_max, fit, joint, kwg, pareto_copula, phf, phn, reflected

from .reference import assert_close

EXPONENTIAL = phf(stats.expon)(1)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.floats(0.01, 30), st.floats(-3, 1), st.sampled_from([1e-6, 1.0, 3e7]))
def test_expect_of_bands_and_layers(start, log_width, scale):
    law, width = phf(stats.expon)(1, scale=scale), 10**log_width
    low, high, mass = start * scale, (start + width) * scale, -np.exp(-start) * np.expm1(-width)
    assert_close(law.expect(lambda x: (x > low) & (x <= high)), mass, 1e-8)
    assert_close(law.expect(lambda x: np.clip(x - low, 0, high - low)), mass * scale, 1e-8)


@pytest.mark.parametrize(
    ("payoff", "expected"),
    [
        (lambda x: 1 < x <= 1.000001, np.exp(-1) * -np.expm1(-1e-6)),
        (lambda x: abs(x - 2.5) < 1e-6, np.exp(-2.5) * 2e-6),
        (lambda x: max(x - 40, 0), np.exp(-40)),
        (lambda x: math.exp(x / 2), 2),
        (lambda x: math.log(x), -np.euler_gamma),
        (lambda x: np.floor(100 * x), 1 / np.expm1(0.01)),
        (lambda x: np.maximum(1e-3 - abs(x - np.pi), 0), np.exp(-np.pi) * 4 * np.sinh(5e-4) ** 2),
        (lambda x: stats.norm.pdf(x, np.e, 1e-3), np.exp(5e-7 - np.e)),
        (lambda x: np.cos(30 * x), 1 / 901),
        (lambda x: x < 0, 0),
    ],
)
def test_expect_of_awkward_payoffs(payoff, expected):
    assert_close(EXPONENTIAL.expect(payoff), expected, 1e-8)


def test_points_mark_a_band_that_a_scan_would_miss():
    band = np.pi, np.pi + 1e-7
    found = EXPONENTIAL.expect(lambda x: band[0] < x < band[1], points=band)
    assert_close(found, np.exp(-np.pi) * 1e-7, 1e-6)


@pytest.mark.parametrize(
    ("law", "end", "expected"),
    [
        (kwg(stats.uniform)(2, [1, 2, 0.5]), 1, [2, 0, np.inf]),
        (phf(stats.uniform)(1, loc=1, scale=4), 5, 0.25),
        (phf(stats.beta)(0.5, 1, 2), 1, 1),
        (phf(stats.truncexpon)(1, 2), 2, 1 / np.expm1(2)),
        (phf(stats.genpareto)(1, [-1, -0.5, -2]), [1, 2, 0.5], [1, 0, np.inf]),
        (phf(stats.weibull_max)(1, 1), 0, 1),
        (reflected(stats.genextreme)(1), -1, 1),
    ],
)
def test_the_density_at_an_end_is_its_limit(law, end, expected):
    assert_close(law.pdf(end), expected)


@pytest.mark.parametrize(
    ("family", "shapes"), [(phn, {"beta": 0.5}), (evbs_max, {"alpha": 0.5, "gamma": -0.2})]
)
def test_scipy_can_truncate_a_law(family, shapes):
    truncated = stats.truncate(stats.make_distribution(family)(**shapes), 0.2, 1)
    expected = family(**shapes).expect(lb=0.2, ub=1, conditional=True)
    assert_close(truncated.mean(), expected, 1e-8)


def test_scipys_own_checks():
    family = phf(stats.gamma)
    common_tests.check_random_state_property(family, (0.5, 2))
    common_tests.check_random_state_property(phn(0.5), ())
    common_tests.check_pickling(family, (0.5, 2))
    x = phn.rvs(1, size=100, random_state=0)
    for number in *phn.fit(x), *phn.fit_loc_scale(x, 1), phn.nnlf((1, 0, 1), x):
        assert isinstance(number, np.number)


def test_a_frozen_law_keeps_its_own_settings():
    first, second = stats.levy_stable(1.5, 0.5), stats.levy_stable(1.5, 0.5)
    second.parameterization = "S0"
    dist, expected = joint([first, second], pareto_copula(1)), [first.cdf(0), second.cdf(0)]
    second.parameterization = "S1"
    for copy in dist, pickle.loads(pickle.dumps(dist)):
        assert_close([copy.marginal(j).cdf(0) for j in (0, 1)], expected, 1e-9)


GAMMA = stats.make_distribution(stats.gamma)


@pytest.mark.parametrize(
    "law",
    [
        stats.Normal(),
        stats.Normal(mu=1, sigma=2),
        stats.Uniform(a=1, b=4),
        GAMMA(a=2) * 3 + 1,
        1 - 2 * GAMMA(a=2),
        stats.make_distribution(phn)(beta=0.5),
        stats.truncate(stats.Normal(), -1, 2) + 5,
        stats.exp(stats.Normal()),
        stats.Mixture([stats.Normal(), stats.Normal(mu=3)], weights=[0.3, 0.7]),
    ],
    ids=str,
)
def test_new_style_laws_serve_as_baselines_and_margins(law):
    x = law.icdf(np.array([0.01, 0.4, 0.9]))
    assert_close(phf(law).logsf(x, 2.0), 2 * law.logccdf(x), 1e-9)
    margin = joint([law, stats.norm()], pareto_copula(1)).marginal(0)
    assert_close([margin.pdf(x), margin.ppf([0.01, 0.4, 0.9])], [law.pdf(x), x], 1e-9)


class Lomax(stats.make_distribution(stats.lomax)):
    """A class whose classic origin is hidden."""


def test_a_new_style_class_is_a_family():
    x = stats.lomax.rvs(3, size=100, random_state=0)
    for new, old in (GAMMA, stats.gamma), (Lomax, stats.lomax), (stats.Normal, stats.norm):
        assert_close(list(fit(new, x, floc=0)), list(fit(old, x, floc=0)), 1e-5)
    with pytest.raises(ValueError, match="scalar parameters"):
        phf(stats.truncate(stats.Normal(), [0, 1]))
