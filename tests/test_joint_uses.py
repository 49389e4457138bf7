"""Subsets, conditionals, expectations, sums and the Rosenblatt transform of a joint law."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, stats

from phstats import (
    bphn,
    bpn,
    clayton_copula,
    cure,
    fgm_copula,
    frailty_copula,
    frank_copula,
    gaussian_copula,
    gumbel_copula,
    independence_copula,
    joint,
    kendall_tau,
    phf,
    t_copula,
)

NORMAL = stats.norm()
RHO = np.array([[1, 0.5, 0.2], [0.5, 1, -0.3], [0.2, -0.3, 1]])
LIVES = [stats.expon(), stats.weibull_min(2), stats.lognorm(0.5)]
TRIPLES = {
    "t": joint(LIVES, t_copula(RHO, 4)),
    "gumbel": joint(LIVES, gumbel_copula(2)),
    "frank": joint(LIVES, frank_copula(3).rotated(180)),
    "fgm": joint(LIVES, fgm_copula(0.7)),
    "frailty": frailty_copula(LIVES, "gamma", "gumbel")(0.2, 1.5),
    "stable": frailty_copula(LIVES, "stable")(0.6),
}
PAIRS = {name: TRIPLES[name].marginal([2, 0]) for name in ("gumbel", "frailty", "stable")} | {
    "rotated": joint(LIVES[:2], clayton_copula(3).rotated(90)).marginal([1, 0]),
    "bpn": bpn(2, 0.5, 1, loc=[1, -1], scale=[2, 3]),
}


def normals(rho):
    return joint([NORMAL] * 2, gaussian_copula(rho))


@pytest.mark.parametrize("name", TRIPLES)
def test_a_subset_is_the_law_with_the_others_unbounded(name):
    dist = TRIPLES[name]
    pair = dist.marginal([2, 0])
    assert_allclose(pair.sf([1.2, 0.4]), dist.sf([0.4, 0, 1.2]), 1e-7)
    assert_allclose(dist.marginal([1, 2, 0]).logpdf([2, 3, 1]), dist.logpdf([1, 2, 3]))
    assert_allclose(kendall_tau(pair), kendall_tau(dist, pair=(2, 0)), atol=1e-12)
    assert "marginal([2, 0])" in repr(pair)
    assert pair.params["s1"] == 0.5
    law = dist.conditional(x1=0.4, component=2)
    assert_allclose(law.pdf(1.2), pair.pdf([1.2, 0.4]) / dist.marginal([0]).pdf(0.4))
    draws = pair.rvs(2000, random_state=0)
    assert stats.kstest(pair.rosenblatt(draws).ravel(), "uniform").pvalue > 1e-3
    u = np.array([[0.2, 0.9, 0.5], [1e-9, 0.3, 0.999]])
    assert_allclose(dist.rosenblatt(dist.inverse_rosenblatt(u)), u)


def test_a_subset_of_a_copula_is_a_copula():
    for copula, same in [
        (gaussian_copula(RHO).marginal([2, 1]), gaussian_copula(-0.3)),
        (gumbel_copula(2).rotated(90).marginal([1, 0]), gumbel_copula(2).rotated(270)),
    ]:
        assert repr(copula) == repr(same)
        assert joint(LIVES[:2], copula).cdf([1, 2]) == joint(LIVES[:2], same).cdf([1, 2])


def test_rosenblatt_whitens_a_normal_law():
    x = np.array([0.3, -1.0, 2.0])
    found = joint([NORMAL] * 3, gaussian_copula(RHO)).rosenblatt(x)
    assert_allclose(found, NORMAL.cdf(np.linalg.solve(np.linalg.cholesky(RHO), x)))


def test_columns_are_never_misread():
    x = joint([NORMAL] * 3, gaussian_copula(RHO)).rvs(100, random_state=0)
    family = joint([stats.norm] * 3, gaussian_copula)
    plain = family.fit(x).dist
    dist = family.fit(pd.DataFrame(x, columns=["x2", "component", "loss"])).dist
    assert dist.marginal(["loss", "x2"]).columns == ("loss", "x2")
    assert_allclose(dist.marginal("x2").mean(), plain.mean()[0])
    assert_allclose(kendall_tau(dist, pair=("x2", "loss")), kendall_tau(plain, pair=(0, 2)))
    found = dist.conditional({"component": 1}, x2=2).median()
    assert_allclose(found, plain.conditional(x1=2, x2=1).median())
    for bad in ({"x2": 1, "component": 2}, {"x1": 1, "loss": 2}, {"loss": 1}):
        with pytest.raises(TypeError):
            dist.conditional(**bad)


@pytest.mark.parametrize("rho", [0.5, -0.999])
def test_kinks_jumps_and_bands(rho):
    dist, total = normals(rho), stats.norm(0, np.sqrt(2 + 2 * rho))
    for g, expected in [
        (np.maximum, np.sqrt((1 - rho) / np.pi)),
        (lambda x: (x < 0).all(axis=-1), 0.25 + np.arcsin(rho) / (2 * np.pi)),
        (lambda x, y: abs(x + y - 0.1) < 0.05, total.cdf(0.15) - total.cdf(0.05)),
        (lambda x, y: abs(x - 1) < 0.002, NORMAL.cdf(1.002) - NORMAL.cdf(0.998)),
        (lambda x, y: x + y > 15 * total.std(), NORMAL.sf(15)),
        (lambda x: x[:, :, None] * x[:, None], [[1, rho], [rho, 1]]),
    ]:
        assert_allclose(dist.expect(g), expected, 1e-7)


def test_a_band_thinner_than_the_first_scan():
    found = normals(0).expect(lambda x, y: abs(y - 1) < 0.002)
    assert_allclose(found, NORMAL.cdf(1.002) - NORMAL.cdf(0.998), 1e-7)


def test_a_layer_with_expenses_against_dblquad():
    def payment(loss, expense):
        return (np.clip(loss, 1, 3) - 1) * (1 + expense / np.minimum(loss, 3))

    def integrand(v, u):
        loss, expense = u ** (-1 / 1.2) - 1, -np.log(v)
        return payment(loss, expense) * (1 + 0.8 * (1 - 2 * u) * (1 - 2 * v))

    ends = (0, 4**-1.2), (4**-1.2, 2**-1.2)
    expected = sum(integrate.dblquad(integrand, *pair, 0, 1)[0] for pair in ends)
    dist = joint([stats.lomax(1.2), stats.expon()], fgm_copula(0.8))
    assert_allclose(dist.expect(payment), expected, 1e-7)


def test_heavy_tails_and_means_that_do_not_exist():
    def lomax(*shapes):
        return joint([stats.lomax(c) for c in shapes], gaussian_copula(0.5, len(shapes)))

    assert_allclose(lomax(2, 1.1).expect(np.add), 11)
    assert lomax(2, 1).expect(np.subtract) == -np.inf
    assert lomax(1.4, 1.4).expect(np.multiply) == np.inf
    assert lomax(2, 3, 0.9).expect(lambda x: x.sum(axis=-1)) == np.inf
    assert np.isnan(joint([stats.cauchy(), NORMAL], frank_copula(2)).expect(np.add))
    assert joint([cure(stats.expon)(0.2), NORMAL], frank_copula(2)).expect(np.add) == np.inf
    total = lomax(0.8, 3).sum()
    assert total.mean() == total.expect(lb=3, conditional=True) == np.inf


def test_univariate_means_at_the_edge_of_existence():
    pareto = phf(stats.pareto(1))
    assert pareto(0.9).expect(abs) == pareto(1).expect(lb=3) == np.inf
    assert_allclose(pareto(1.1).expect(lb=3), 11 * 3**-0.1)
    assert np.isnan(phf(stats.cauchy)(1).expect(lambda x: x))


def test_three_components_by_quasi_random_points():
    dist = clayton_copula(2, dim=3)
    assert_allclose(dist.expect(lambda u: (u < 0.5).all(axis=-1)), dist.cdf([0.5] * 3), 1e-3)
    assert_allclose(dist.expect(lambda u, v, w: u * w), 1 / 4 + 0.6822338 / 12, 1e-4)


def test_array_parameters_and_unfrozen_calls():
    arguments = [1, 2], 1, [[1], [2]]
    dist, last = bphn(*arguments), bphn(2, 1, 2)
    assert_allclose(bphn.expect(lambda x: x, *arguments), dist.mean(), atol=1e-9)
    assert_allclose(
        bphn.sum(*arguments, weights=[1, -2]).ppf(0.3)[1, 1], last.sum([1, -2]).ppf(0.3)
    )
    assert_allclose(bphn.rosenblatt([0, 1], *arguments)[1, 1], last.rosenblatt([0, 1]))
    assert_allclose(dist.marginal([1, 0]).pdf([1, 0]), dist.pdf([0, 1]))
    assert dist.sum().rvs((3, 2, 2), random_state=0).shape == (3, 2, 2)


@pytest.mark.parametrize(
    ("margins", "copula", "weights", "law"),
    [
        ([stats.gamma(0.5), stats.gamma(3)], independence_copula, None, stats.gamma(3.5)),
        ([stats.expon(), stats.expon(-1)], independence_copula, [1, -1], stats.laplace(1)),
        ([stats.cauchy(), stats.cauchy(1, 3)], independence_copula, [2, -1], stats.cauchy(-1, 5)),
        ([NORMAL] * 2, gaussian_copula(1 - 1e-6), None, stats.norm(0, np.sqrt(4 - 2e-6))),
        ([NORMAL, stats.norm(1, 2)], frank_copula(3), [0, -2], stats.norm(-2, 4)),
    ],
)
def test_sums_in_closed_form(margins, copula, weights, law):
    total, q = joint(margins, copula).sum(weights), np.array([1e-100, 1e-12, 0.3])
    x = np.r_[law.ppf(q), law.isf(q)]
    for method in ("cdf", "sf", "pdf"):
        assert_allclose(getattr(total, method)(x), getattr(law, method)(x), 1e-9)
    assert_allclose(np.r_[total.ppf(q), total.isf(q)], x, 1e-9)
    assert_allclose(total.support(), law.support())


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.floats(-0.99, 0.99), st.floats(0.1, 10), st.sampled_from([-1, 1]), st.floats(-8, 8))
def test_tail_means_of_normal_sums(rho, weight, sign, z):
    total = normals(rho).sum([sign * weight, 1])
    spread = np.sqrt(1 + weight**2 + 2 * sign * weight * rho)
    above = total.expect(lb=z * spread, conditional=True)
    assert_allclose(above, spread * NORMAL.pdf(z) / NORMAL.sf(z), 1e-8, 1e-9)
    assert_allclose(total.expect(ub=z * spread), -spread * NORMAL.pdf(z), 1e-8, 1e-9)


def test_quantiles_add_under_perfect_dependence():
    found = joint(LIVES[:2], gumbel_copula(1e4)).sum().ppf(0.99)
    assert_allclose(found, LIVES[0].ppf(0.99) + LIVES[1].ppf(0.99), 1e-7)


@pytest.mark.parametrize("name", PAIRS)
def test_a_sum_agrees_with_expect_and_with_draws(name):
    dist = PAIRS[name]
    total = dist.sum([1, -0.5])
    limit = total.ppf(0.9)
    assert_allclose(dist.expect(lambda x, y: x - y / 2 > limit), 0.1, 1e-7)
    assert_allclose(total.mean(), dist.mean() @ [1, -0.5])
    assert abs(np.mean(total.rvs(20000, random_state=0) > limit) - 0.1) < 0.007


def test_standard_errors_agree_with_those_of_closed_forms():
    result = joint([NORMAL] * 2, gaussian_copula).fit(normals(0.5).rvs(60, random_state=0))
    for of, closed in [
        (lambda d: d.expect(np.maximum), lambda d: np.sqrt((1 - d.params["rho"]) / np.pi)),
        (lambda d: d.sum().ppf(NORMAL.cdf(2)), lambda d: 2 * np.sqrt(2 + 2 * d.params["rho"])),
    ]:
        found, expected = (result.estimate(f).stderr for f in (of, closed))
        assert_allclose(found, expected, 1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: d.marginal([0, -3]), "different components"),
        (lambda d: d.marginal([]), "one or more"),
        (lambda d: d.marginal("loss"), "No component is called"),
        (lambda d: d.sum(), "one or two are not 0"),
        (lambda d: d.sum([1, np.nan, 0]), "finite weight"),
        (lambda d: d.inverse_rosenblatt([0.5, 1.5, 0.5]), "between 0 and 1"),
        (lambda d: d.expect(lambda x: x[0] * x[1]), "a value for each point"),
        (lambda d: normals(0.5).expect(np.divide), "out of reach"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call(TRIPLES["gumbel"])
