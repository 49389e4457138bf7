"""Moments, entropy and expectations."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from phstats import bst, evbs_max, kwg, phf, phn, reflected

from .reference import assert_close
from .univariate_laws import every_law


def test_extreme_shapes():
    beta = [1e-3, 1e6]
    assert_close(phn.mean(beta), [39.48317781, -4.862897486], 1e-9)
    assert_close(phn.var(beta), [432.230978, 0.06150627141], 1e-9)
    assert_close(phn.entropy(beta), [4.402847882, -0.04193390843], 1e-9)
    assert_close(phn.stats(1e-30, moments="mvsk"), stats.rayleigh(0, 1e15).stats("mvsk"))


@every_law
def test_moments_match_integrals_of_the_density(family, shapes):
    law = family(*shapes, loc=0.5, scale=2)
    tails = np.array([0, 1e-9, 1e-6, 1e-3, 0.1])
    cuts = np.concatenate([law.ppf(tails), law.isf(tails[::-1])])

    def mean_of(function):
        pieces = integrate.tanhsinh(lambda x: function(x) * law.pdf(x), cuts[:-1], cuts[1:])
        return pieces.integral.sum()

    mean, variance, skewness, _ = law.stats("mvsk")
    assert_close(mean, mean_of(lambda x: x), 1e-8)
    assert_close(variance, mean_of(lambda x: (x - mean) ** 2), 1e-8)
    assert_close(skewness * variance**1.5, mean_of(lambda x: (x - mean) ** 3), 1e-7)
    assert_close(law.entropy(), mean_of(lambda x: -np.log(law.pdf(x) + 1e-300)), 1e-8)
    assert_close([law.mean(), law.var(), law.std() ** 2], [mean, variance, variance])
    assert_close([law.moment(n) for n in range(3)], [1, mean, variance + mean**2])
    assert_close(law.interval(0.9), law.ppf([0.05, 0.95]))
    assert_close(law.cdf(law.median()), 0.5)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.floats(-3, 4), st.floats(-4, 6), st.integers(1, 6))
def test_kumaraswamy_moments(log_a, log_b, order):
    a, b = np.exp([log_a, log_b])
    assert_close(kwg(stats.uniform).moment(order, a, b), b * special.beta(1 + order / a, b), 1e-10)


def test_moments_up_to_the_tail_index_and_past_it():
    index = np.array([1e-4, 0.5, 1, 1.001, 2, 2.5, 4, 4.001, 50])
    law = phf(stats.pareto(1))(index)
    for order in 1, 2, 4:
        expected = np.where(index > order, index / np.maximum(index - order, 1e-9), np.inf)
        assert_close(law.moment(order), expected, 1e-10)
    assert_close(law.var(), stats.pareto.var(index), 1e-10)
    skewness, kurtosis = law.stats("sk")
    assert np.isnan([skewness[:5], kurtosis[:5]]).all()
    assert_close([skewness[5], *kurtosis[5:7]], np.inf)
    assert_close(kurtosis[7:], stats.pareto.stats(index[7:], moments="k"), 1e-10)


def test_opposed_tails_give_nan():
    assert np.isnan(phf(stats.cauchy).stats(1, moments="mvsk")).all()
    assert phf(stats.cauchy).mean(3) == -np.inf
    mean, variance, skewness, kurtosis = phf(stats.t(3)).stats(1, moments="mvsk")
    assert_close([mean, variance, kurtosis], [0, 3, np.inf], floor=1)
    assert np.isnan(skewness)


@pytest.mark.parametrize("alpha", [1e-6, 0.5, 20])
def test_evbs_moments_exist_below_half_the_reciprocal_of_gamma(alpha):
    for order in 1, 2, 4:
        values = evbs_max.moment(order, alpha, np.array([0.95, 1, 1.05]) / (2 * order))
        assert np.isfinite(values).tolist() == [True, False, False]
        assert (values > 0).all()


@pytest.mark.parametrize(
    "baseline",
    [stats.lognorm(8), stats.laplace(), stats.triang(0.3), stats.dgamma(3), stats.beta(0.5, 0.5)],
    ids=lambda law: law.dist.name,
)
def test_kinks_poles_and_long_tails(baseline):
    law = phf(baseline)(1)
    assert_close(law.stats("mvsk"), baseline.stats("mvsk"), 1e-10, floor=1)
    assert_close(law.entropy(), baseline.entropy(), 1e-8)


def test_closed_forms_match_quadrature():
    alpha = [0.01, 1.0, 30.0]
    by_quadrature = bst(phn(1)).stats(alpha, moments="mvsk")
    assert_close(bst(stats.norm).stats(alpha, moments="mvsk"), by_quadrature, floor=1)


def test_parameters_broadcast_and_invalid_ones_give_nan():
    beta, loc = [1, -1, 2], [[0], [1]]
    expected = np.add([0, np.nan, -1 / np.sqrt(np.pi)], loc)
    for found in phn.mean(beta, loc), phn.moment(1, beta, loc), phn(beta, loc).stats("m"):
        np.testing.assert_allclose(found, expected, atol=1e-14)
    for found in phn.entropy(beta, loc), phn.support(beta, loc)[0]:
        assert (np.isnan(found) == np.isnan(expected)).all()
    assert np.isnan(phn.var(-1))
    assert phn.mean([]).shape == (0,)
    assert_close(phn.mean(np.full(300, 2.0)), expected[0, 2])


def test_bad_requests_are_named():
    for call, name in [
        (lambda: phn.moment(1.5, 1), "order"),
        (lambda: phn.stats(1, moments="x"), "moments"),
        (lambda: phn.interval(2, 1), "confidence"),
        (lambda: phn([1, 2]).expect(abs), "not arrays"),
    ]:
        with pytest.raises(ValueError, match=name):
            call()


def test_what_cannot_be_resolved_is_refused():
    for call in (
        phf(stats.uniform)(1e-4).entropy,
        phf(stats.lognorm)(1, 30).mean,
        lambda: phf(stats.pareto(1))(1.01).expect(abs),
    ):
        with pytest.raises(ValueError, match="out of reach"):
            call()


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_expect_at_any_scale(scale):
    law = phf(stats.expon)(2, scale=2 * scale)
    assert_close(law.expect(), scale)
    assert_close(law.expect(lambda x: (x / scale) ** 2), 2, 1e-9)
    assert_close(law.expect(lambda x: 1, lb=0.1 * scale, ub=scale), np.exp(-0.1) - np.exp(-1), 1e-9)
    assert_close(law.expect(lambda x: 1, lb=scale, ub=0), np.expm1(-1), 1e-9)
    assert_close(law.expect(lambda x: x > scale, points=[scale]), np.exp(-1), 1e-9)
    assert_close(law.expect(lb=2000 * scale, conditional=True), 2001 * scale, 1e-9)


@pytest.mark.parametrize(
    "law",
    [
        stats.expon(),
        stats.weibull_min(0.7),
        stats.lognorm(0.6),
        stats.norm(),
        stats.gamma(2.5),
        stats.t(5),
        stats.invgauss(0.4),
        stats.skewnorm(-2),
        stats.gengamma(3, -2),
    ],
    ids=lambda law: law.dist.name,
)
def test_closed_moments_of_scipys_laws(law):
    mirror = reflected(law)
    found = -mirror.mean(), mirror.var(), -mirror.stats("s"), mirror.stats("k")
    assert_close(found, law.stats("mvsk"), 1e-8, floor=1)
