"""Kendall's tau, Spearman's rho, the medial correlation and tail dependence."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from phstats import (
    bphn,
    bpn,
    kendall_tau,
    medial_correlation,
    pareto_copula,
    phn,
    spearman_rho,
    tail_dependence,
)

from .frailty_cases import COPULAS, FRAILTIES, PAIRS, unit
from .reference import CORE, assert_close

MEASURES = [kendall_tau, spearman_rho, medial_correlation]


def all_measures(*args, **kwds):
    return np.array([*(f(*args, **kwds) for f in MEASURES), *tail_dependence(*args, **kwds)])


@pytest.mark.parametrize("row", CORE["dependence"], ids=lambda row: str(row["alpha"]))
def test_stored_values(row):
    alpha = row["alpha"]
    expected = [*(row[f.__name__] for f in MEASURES), 0.0, row["upper_tail"]]
    for d in (
        alpha,
        bphn(2, 3, alpha),
        pareto_copula(alpha, 4),
        unit(None, "clayton", theta=1 / alpha),
    ):
        assert_close(all_measures(d), expected)
    assert_close(all_measures(bpn(2, 3, alpha))[[0, 1, 2, 4, 3]], expected)
    gamma = unit("gamma", "independence", variance=1 / alpha)
    assert_close(all_measures(gamma), expected, floor=1e-2)


def test_many_alphas():
    alphas = np.array([row["alpha"] for row in CORE["dependence"]]).reshape(2, 4)
    expected = np.array([all_measures(alpha) for alpha in alphas.flat]).T.reshape(5, 2, 4)
    assert_close(all_measures(alpha=alphas), expected, 1e-14)
    assert all_measures(alpha=[]).shape == (5, 0)


@pytest.mark.parametrize(
    ("args", "kwds", "error", "message"),
    [
        (([1.0, 2.0],), {}, TypeError, "scipy.stats.kendalltau"),
        (([1.0, 2.0], [3.0, 4.0]), {}, TypeError, "scipy.stats.kendalltau"),
        ((), {}, TypeError, "Pass either"),
        ((1.0,), {"alpha": 1.0}, TypeError, "Pass either"),
        ((bphn,), {}, TypeError, "frozen joint"),
        ((phn(1),), {}, TypeError, "frozen joint"),
        ((-1.0,), {}, ValueError, "`alpha` must be in"),
        ((), {"alpha": [1, np.nan]}, ValueError, "`alpha` must be in"),
    ],
)
def test_refusals(args, kwds, error, message):
    for measure in (*MEASURES, tail_dependence):
        with pytest.raises(error, match=message):
            measure(*args, **kwds)


@pytest.mark.parametrize(("frailty", "copula"), PAIRS)
def test_frailty_measures_match_draws(frailty, copula):
    dist = unit(frailty, copula)
    x = dist.rvs(60_000, random_state=np.random.default_rng(4))
    medial = np.sign(x - np.median(x, axis=0)).prod(axis=1).mean()
    sampled = [stats.kendalltau(*x.T).statistic, stats.spearmanr(*x.T).statistic, medial]
    np.testing.assert_allclose([measure(dist) for measure in MEASURES], sampled, atol=0.014)


@pytest.mark.parametrize(("frailty", "copula"), PAIRS)
def test_tail_dependence_is_the_limit_on_the_diagonal(frailty, copula):
    dist = unit(frailty, copula)
    margin = dist.marginal(0)
    far = {"stable": 1e4, None: 300, "truncated-normal": 300, "lognormal": 1e30}
    low, high = 1e-80, far.get(frailty, 1e9)
    lower = np.exp(dist.logcdf([low, low]) - margin.logcdf(low))
    upper = np.exp(dist.logsf([high, high]) - margin.logsf(high))
    np.testing.assert_allclose(tail_dependence(dist), [lower, upper], atol=1e-7)


@pytest.mark.parametrize(("frailty", "copula"), PAIRS[1::3])
def test_frailty_measures_broadcast(frailty, copula):
    names = FRAILTIES[frailty] | COPULAS[copula]
    grids = {name: value * np.array([[1.0], [0.9]]) for name, value in names.items()}
    found = all_measures(unit(frailty, copula, **grids))
    last = unit(frailty, copula, **{name: 0.9 * value for name, value in names.items()})
    assert_close(found[:, 1, 0] if names else found, all_measures(last), floor=1)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(0.01, 1 - 1e-6), st.floats(0, 6))
def test_stable_with_gumbel_has_gumbels_measures(index, log_theta):
    theta = np.exp(log_theta)
    mixed = unit("stable", "gumbel", index=index, theta=theta)
    assert_close(
        all_measures(mixed), all_measures(unit(None, "gumbel", theta=theta / index)), 1e-8, floor=1
    )


@pytest.mark.parametrize("theta", [1e-6, 0.3, 20, 1e4])
def test_a_vanishing_frailty_leaves_claytons_measures(theta):
    mixed = unit("inverse-gaussian", "clayton", variance=1e-12, theta=theta)
    assert_close(all_measures(mixed), all_measures(1 / theta), 1e-9, floor=1)


def test_known_values():
    assert_close(all_measures(unit(None, "fgm", theta=0.9)), [0.2, 0.3, 0.225, 0, 0], 1e-12)
    assert_close(all_measures(unit(None, "independence")), 0, 1e-13, floor=1)
    eta = np.array([0.1, 2.0, 500])
    expected = 0.5 - 1 / eta + 2 / eta**2 * np.exp(2 / eta) * special.exp1(2 / eta)
    assert_close(kendall_tau(unit("inverse-gaussian", "independence", variance=eta)), expected)


def test_fgm_leaves_pairs_independent_past_two_components():
    assert_close(all_measures(unit("gamma", "fgm", 3)), all_measures(unit("gamma", "independence")))


def test_many_values_of_rho_take_little_memory():
    tracemalloc.start()
    rho = spearman_rho(alpha=np.linspace(0.1, 3, 500))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    assert np.all(np.diff(rho) < 0)
