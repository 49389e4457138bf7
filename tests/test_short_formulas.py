"""The short formulas for the body of a law are as right as the guarded ones, on either route."""

from itertools import combinations

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from phstats import bphn, bpn, frailty_copula, pareto_copula, phn
from phstats._numerics import normal, special

from . import oracle
from .frailty_cases import FRAILTIES
from .reference import assert_close
from .test_joint_reference import QUANTITIES
from .univariate_laws import every_law

#: More points than scipy's scalar loops are used for.
MANY = 600
LOGS = [-800, -41, -39, -3, -1e-9, 0.3, 3.5, 6.4, 6.6, 39, 41, 705]
FUNCTIONS = {
    special.softplus: (lambda x: mp.log1p(mp.exp(x)), [*LOGS[1:], 1e5]),
    special.log_softplus: (lambda x: mp.log(mp.log1p(mp.exp(x))), LOGS),
    special.log_cdf: (lambda x: mp.log(-mp.expm1(-mp.exp(x))), LOGS[:7]),
    special.log_expm1_exp: (lambda x: mp.log(mp.expm1(mp.exp(x))), LOGS[:-1]),
    special.log1mexp: (lambda x: mp.log(-mp.expm1(-x)), [1e-320, 1e-299, 1e-9, 0.7, 30, 699, 705]),
    special.log_hazard_of_log_cdf: (lambda x: mp.log(-mp.log1p(-mp.exp(x))), LOGS[:5]),
}


def log_uniform(low, high):
    return st.floats(np.log(low), np.log(high)).map(np.exp)


def among_others(x, others):
    """`x` as the first of many rows."""
    return np.concatenate([[x], others])


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_special_functions_alone_and_beside_extremes(function):
    formula, points = FUNCTIONS[function]
    with mp.workdps(400):
        expected = [float(formula(mp.mpf(x))) for x in points]
    with np.errstate(all="ignore"):
        assert_close([function(np.array([x], float))[0] for x in points], expected, 1e-14)
        together = function(np.array([*points, np.nan]))
    assert_close(together[:-1], expected, 1e-14)
    assert np.isnan(together[-1])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(log_uniform(1e-3, 1e4), st.floats(-12, 30))
def test_phn_on_both_routes(beta, z):
    many = among_others(z, phn.rvs(beta, size=MANY, random_state=0))
    for name, expected in oracle.phn_values(z, beta).items():
        found = [getattr(phn, name)(z, beta), getattr(phn, name)(many, beta)[0]]
        assert_close(found, float(expected), 1e-12, floor=1.0 if name == "logpdf" else 1e-290)


parameters = st.tuples(log_uniform(0.03, 1e4), log_uniform(0.03, 30), log_uniform(0.01, 1e5))
hazards = st.tuples(log_uniform(1e-8, 20), log_uniform(1e-8, 20)).map(np.array)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(parameters, hazards)
def test_bphn_on_both_routes(arguments, cumulative):
    dist, x = bphn(*arguments), phn.isf(np.exp(-cumulative), arguments[:2])
    many = among_others(x, dist.rvs(MANY, random_state=0))
    for name, expected in oracle.bphn_values(*x, *arguments).items():
        found = [QUANTITIES[name](dist, x), QUANTITIES[name](dist, many)[0]]
        assert_close(found, float(expected), floor=1.0 if name == "logpdf" else 1e-290)
    assert_close(dist.cdf(many), np.exp(dist.logcdf(many)), 1e-12)
    assert_close(bpn(*arguments).logpdf(-many), dist.logpdf(many), 1e-13, floor=1)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(parameters, hazards, st.tuples(log_uniform(1e-6, 3), log_uniform(1e-3, 3)))
def test_rectangles_on_both_routes(arguments, cumulative, widths):
    dist, lower = bphn(*arguments), phn.isf(np.exp(-cumulative), arguments[:2])
    upper, others = lower + widths, dist.rvs(MANY, random_state=0)
    with mp.workdps(oracle.DIGITS):
        beta1, beta2, alpha = map(mp.mpf, arguments)
        powers = [
            [oracle.upper(z) ** (-beta / alpha) for z in ends]
            for beta, ends in zip((beta1, beta2), zip(lower, upper))
        ]
        corners = [(first + second - 1) ** -alpha for first in powers[0] for second in powers[1]]
        expected = corners[0] - corners[1] - corners[2] + corners[3]
    if expected > 1e-200:  # beyond, the corners' own digits cancel
        many = among_others(upper, others + 1), among_others(lower, others)
        found = [dist.cdf(upper, lower_limit=lower), dist.cdf(many[0], lower_limit=many[1])[0]]
        assert_close(found, float(expected))


def test_one_far_row_leaves_the_others_alone():
    dist = bphn(0.5, 1.2, 0.6)
    x = dist.rvs(5, random_state=0)
    for far in [np.nan, 0], [np.inf, 0], [-np.inf, np.inf], [60, 60], [-40, 1]:
        for method in dist.logpdf, dist.logcdf, dist.cdf, dist.logsf:
            found = method(among_others(far, x))
            assert_close(found[1:], method(x), 1e-13)
            np.testing.assert_array_equal(found[0], method(far))


@every_law
def test_one_point_against_many_parameters(family, shapes):
    factors = np.array([1.0, 0.9, 1.1])
    point = family.ppf(0.4, *shapes)
    for j in range(len(shapes)):
        law = family(*shapes[:j], shapes[j] * factors, *shapes[j + 1 :])
        for method, x in (law.logpdf, point), (law.logcdf, point), (law.sf, point), (law.ppf, 1e-9):
            assert_close(method(x), method(np.full(3, x)), 1e-13)


class Zeros(np.random.RandomState):
    def random(self, size):
        return np.zeros(size)


@every_law
def test_a_zero_from_the_generator_gives_a_finite_draw(family, shapes):
    assert np.isfinite(family.rvs(*shapes, size=2, random_state=Zeros())).all()


@pytest.mark.parametrize("alpha", [1e-3, 0.05, 0.7, 1e4])
@pytest.mark.parametrize("dim", [3, 6])
def test_the_cdf_of_many_components(dim, alpha):
    dist = pareto_copula(alpha, dim)
    u = np.concatenate([dist.rvs(8, random_state=0), [[0.9997] * dim, [1 - 1e-9] * dim]])
    with mp.workdps(60):
        excesses = [[(1 - mp.mpf(value)) ** (-1 / mp.mpf(alpha)) - 1 for value in row] for row in u]
        expected = [
            sum(
                (-1) ** count * (1 + sum(chosen, mp.mpf(0))) ** -alpha
                for count in range(dim + 1)
                for chosen in combinations(row, count)
            )
            for row in excesses
        ]
        assert_close(dist.cdf(u), list(map(float, expected)))
        assert_close(dist.logcdf(u), [float(mp.log(value)) for value in expected])


@pytest.mark.parametrize("frailty", ["gamma", "stable", None])
@pytest.mark.parametrize(("copula", "theta"), [("gumbel", 1.2), ("gumbel", 30), ("fgm", -1)])
def test_conditional_quantiles_by_newton_and_by_bracketing(frailty, copula, theta):
    dist = frailty_copula([stats.expon] * 2, frailty, copula)(**FRAILTIES[frailty], theta=theta)
    law = dist.conditional(x1=np.array([[1e-9], [0.01], [1], [30]]))
    q = np.array([1e-100, 1e-9, 0.01, 0.5, 0.9])
    assert_close(law.cdf(law.ppf(q)), q, 1e-10)
    assert_close(law.sf(law.isf(q)), q, 1e-10)
    np.testing.assert_array_equal(law.ppf([0, 1, np.nan]), [[0, np.inf, np.nan]] * 4)


@pytest.mark.parametrize("size", [(), (3,), (5000,)])
@pytest.mark.parametrize("far", [7.0, 1e6])
def test_the_normal_hazard_keeps_its_slope_far_right(far, size):
    z = np.zeros(size)
    z.flat[0] = far
    with mp.workdps(50):
        hazard = mp.npdf(far) / mp.ncdf(-far)
        expected = float(mp.log(hazard)), float(hazard - far)
    with np.errstate(all="ignore"):
        _, log_hazard, _, slope = normal.hazards_and_slope(z[()])
    assert_allclose([np.ravel(log_hazard)[0], np.ravel(slope)[0]], expected, rtol=1e-13)
