"""The Archimedean and FGM copulas: their values, rotations, edges, names and refusals."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import phstats
from phstats import (
    FitWarning,
    bb1_copula,
    clayton_copula,
    fgm_copula,
    frailty_copula,
    frank_copula,
    gumbel_copula,
    independence_copula,
    joe_copula,
    joint,
    kendall_tau,
    pareto_copula,
    spearman_rho,
)
from phstats._numerics.jet import Jet
from phstats._numerics.parameter import Parameter

from . import copula_oracle as oracle
from .frailty_cases import log_box
from .reference import DATA, assert_close

STORED = json.loads((DATA / "copulas.json").read_text())
THETAS = {
    "clayton": [(1e-6,), (4.0,)],
    "gumbel": [(1.0,), (1 + 1e-6,), (4.0,)],
    "joe": [(1.0,), (1.001,), (4.0,)],
    "frank": [(1e-6,), (5.0,), (60.0,)],
    "bb1": [(1e-6, 1 + 1e-6), (0.5, 1.0), (1.5, 2.0)],
    "fgm": [(-1.0,), (0.3,)],
}


def copula(name, degrees=0):
    return getattr(phstats, f"{name}_copula").rotated(degrees)


@pytest.mark.parametrize("name", THETAS)
def test_stored_values(name):
    for degrees in {row["rotation"] for row in STORED if row["family"] == name}:
        rows = [row for row in STORED if (row["family"], row["rotation"]) == (name, degrees)]
        theta, x = (np.array([row[key] for row in rows]) for key in ("parameters", "x"))
        dist = joint([stats.expon()] * 2, copula(name, degrees)(*theta.T))
        laws = {
            "2_given_1": dist.conditional(x1=x[:, 0]),
            "1_given_2": dist.conditional(x2=x[:, 1]),
        }
        found = {method: getattr(dist, method)(x) for method in ("logpdf", "logcdf", "logsf")}
        for (key, law), own in zip(laws.items(), x.T[::-1]):
            found |= {f"logcdf_of_{key}": law.logcdf(own), f"logsf_of_{key}": law.logsf(own)}
        for key, values in found.items():
            assert_close(
                values, [row[key] for row in rows], floor=1e-290 if "pdf" not in key else 1
            )


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.data())
def test_any_pattern_in_any_dimension(data):
    name = data.draw(st.sampled_from(list(THETAS)))
    theta, kinds = (
        data.draw(st.sampled_from(THETAS[name])),
        data.draw(st.text("ormli", min_size=2, max_size=4)),
    )
    degrees = data.draw(st.sampled_from([0, 180] + [90, 270] * (len(kinds) == 2)))
    sizes = st.floats(-8, 0.8).map(lambda e: 10**e)
    x = [0.0 if kind in "ml" else data.draw(sizes) for kind in kinds]
    row = (
        x,
        [kind == "o" for kind in kinds],
        [data.draw(sizes) if k in "li" else None for k in kinds],
    )
    expected = oracle.log_probability(name, theta, degrees, *row, digits=200)
    assert_close(log_box(copula(name, degrees)(*theta, len(kinds)), *row), expected, floor=1)


@pytest.mark.parametrize("name", THETAS)
def test_a_small_orthant_of_many_components(name):
    """Inclusion-exclusion would leave no digit."""
    theta, x = THETAS[name][1], np.linspace(4, 6, 5)
    dist = joint([stats.expon()] * 5, copula(name)(*theta))
    expected = oracle.log_probability(name, theta, 0, x, [False] * 5, [None] * 5, 40)
    assert_close(dist.logsf(x), expected)


@pytest.mark.parametrize("name", ["clayton", "gumbel", "joe", "frank", "bb1"])
def test_rows_censored_in_many_ways_share_a_call(name):
    theta, rng = (
        {"gumbel": (1.5,), "joe": (1.5,)}.get(name, THETAS[name][1]),
        np.random.default_rng(0),
    )
    dist, x = copula(name)(*theta, dim=5), rng.exponential(size=(5, 6))
    observed = rng.permuted(np.arange(5)[:, None] >= np.arange(6), axis=0)
    x[np.argmin(observed[:, 4]), 4] = 0
    step, jet = 1e-5, log_box(dist, [Jet(row, {0: row}, {}) for row in x], list(observed))
    below, here, above = (log_box(dist, x * (1 + k * step), list(observed)) for k in (-1, 0, 1))
    assert_close(jet.value, here)
    assert_close(jet.first[0], (above - below) / (2 * step), 1e-5)


@pytest.mark.parametrize("name", ["clayton", "gumbel", "joe", "frank", "bb1"])
def test_many_components_are_drawn_and_fitted(name):
    theta = THETAS[name][-1]
    u = copula(name)(*theta, dim=20).rvs(300, random_state=0)
    result = copula(name).fit(u)
    for key, value in zip(result.free, theta, strict=True):
        assert abs(result.params[key] - value) < 4 * result.stderr[key]
    assert abs(stats.kendalltau(u[:, 3], u[:, 17]).statistic - kendall_tau(result)) < 0.05


@pytest.mark.parametrize("name", ["clayton", "gumbel", "joe", "bb1"])
@pytest.mark.parametrize("degrees", [0, 90, 180])
def test_tails_whose_probabilities_underflow(name, degrees):
    theta = {"clayton": (0.5,), "bb1": (0.5, 1.1)}.get(name, (1.2,))
    dist = joint([stats.weibull_min(100)] * 2, copula(name, degrees)(*theta))
    for x in np.array([[3e-4, 3.1e-4], [3e-4, 1.07], [1.069, 1.07]]):
        row = [oracle.mp.mpf(value) ** 100 for value in x], [True] * 2, [None] * 2
        expected = oracle.log_probability(name, theta, degrees, *row, digits=1400)
        assert_close(dist.logpdf(x), expected + np.sum(np.log(100) + 99 * np.log(x)))


def test_densities_on_the_boundary_are_their_limits():
    assert_close(frank_copula(3).pdf([1, 0.4]), 3 * np.exp(3 * 0.4) / np.expm1(3))
    assert_close(joe_copula(3).pdf([[0, 0.4], [1, 0.4]]), [3 * 0.6**2, 0])
    assert_close(clayton_copula(2).pdf([[0, 0.4], [1, 0.4]]), [0, 3 * 0.4**2])
    assert_close(gumbel_copula(2).cdf([[0, 0.4], [1, 0.4], [1, 1]]), [0, 0.4, 1])


def test_families_meet():
    u = np.random.default_rng(0).random((20, 2))
    for first, second in [
        (pareto_copula(0.4), clayton_copula(2.5).rotated(180)),
        (pareto_copula(0.4).rotated(180), clayton_copula(2.5)),
        (frank_copula(-3), frank_copula.rotated(90)(3)),
        (frank_copula(0), independence_copula()),
        (bb1_copula(2, 1), clayton_copula(2)),
        (bb1_copula(1e-14, 2), gumbel_copula(2)),
        (joe_copula(2).rotated(180).rotated(180), joe_copula(2)),
        (frailty_copula([stats.uniform()] * 2, None, "joe")(2), joe_copula(2).rotated(180)),
    ]:
        for method in ("pdf", "cdf", "sf"):
            assert_close(getattr(first, method)(u), getattr(second, method)(u))


def test_a_frailty_mixes_any_copula():
    margins, x = [stats.expon] * 2, np.array([[0.3, 1.0], [2.0, 1e-4], [1e-7, 1e-6]])
    general = frailty_copula(margins, "gamma", "bb1")(0.5, 1.5, 1.0)
    special = frailty_copula(margins, "gamma", "clayton")(0.5, 1.5)
    for method in ("logpdf", "logsf", "logcdf"):
        assert_close(getattr(general, method)(x), getattr(special, method)(x))
    turned = frailty_copula(margins, "gamma", clayton_copula.rotated(90))(0.5, 2.0)
    draws = turned.rvs(20_000, random_state=0).T
    assert abs(kendall_tau(turned) - stats.kendalltau(*draws).statistic) < 0.015
    assert abs(spearman_rho(turned) - stats.spearmanr(*draws).statistic) < 0.02


@pytest.mark.parametrize(("frailty", "shape"), [("gamma", 1e-6), ("gamma", 50), ("stable", 0.4)])
def test_the_general_kendalls_tau_of_a_mixture(frailty, shape):
    """Gumbel's has a closed form, which the family itself does not use."""
    general, closed = (
        frailty_copula([stats.expon] * 2, frailty, link)(shape, 3.0)
        for link in (gumbel_copula.rotated(180), "gumbel")
    )
    assert_close(kendall_tau(general), kendall_tau(closed), 1e-10)


def test_measures_of_a_named_pair():
    dist = phstats.gaussian_copula([[1, 0.5, -0.3], [0.5, 1, 0], [-0.3, 0, 1]])
    for pair in (0, 2), ("x3", "x1"), (-1, 0):
        assert_close(kendall_tau(dist, pair=pair), 2 / np.pi * np.arcsin(-0.3))
    assert kendall_tau(fgm_copula(1, dim=3)) == 0
    with pytest.raises(ValueError, match="pairs differ"):
        kendall_tau(dist)
    with pytest.raises(ValueError, match="two different components"):
        kendall_tau(dist, pair=(1, 3))


@pytest.mark.parametrize(
    ("family", "truth", "words"),
    [
        (gumbel_copula, frank_copula(-3), "tends to independence"),
        (clayton_copula.rotated(90), frank_copula(3), "no positive dependence"),
        (fgm_copula, frank_copula(9), "most positive"),
        (bb1_copula, joe_copula(3), "Gumbel's with delta, joining cdfs"),
        (
            bb1_copula.rotated(180),
            joe_copula(3).rotated(180),
            "Gumbel's with delta, joining survival functions",
        ),
    ],
)
def test_edges_name_their_limit(family, truth, words):
    with pytest.warns(FitWarning, match="edge"):
        assert words in family.fit(truth.rvs(300, random_state=0)).message


@pytest.mark.parametrize(
    "dist",
    [clayton_copula(500), gumbel_copula(200), joe_copula(400), frank_copula(-2000)],
    ids=repr,
)
def test_nearly_perfect_dependence_is_not_capped(dist):
    result = dist.family.fit(dist.rvs(500, random_state=0))
    assert abs(result.params["theta"] - dist.params["theta"]) < 4 * result.stderr["theta"]


def test_printed_names_say_what_is_joined():
    margins = [stats.norm] * 2
    assert "joins cdfs" in repr(gumbel_copula(2))
    assert "joins survival functions" in repr(joint(margins, clayton_copula.rotated(180)))
    assert "survival function 1 and cdf 2" in repr(clayton_copula.rotated(90))
    assert "joins survival functions" in repr(frailty_copula(margins, None, "gumbel"))
    result = gumbel_copula.fit(gumbel_copula(2).rvs(50, random_state=0))
    assert "joins cdfs" in str(pickle.loads(pickle.dumps(result)).summary())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gumbel_copula(0.9), r"`theta` must be in \[1, inf\)"),
        (lambda: bb1_copula(1, 0.5), "`delta` must be in"),
        (lambda: frank_copula(-1, dim=3), r"`theta` must be in \(0, inf\)"),
        (lambda: joint([stats.norm] * 3, frank_copula(-1)), r"`theta` must be in \(0, inf\)"),
        (lambda: joe_copula.rotated(45), "90, 180 or 270 degrees"),
        (lambda: joe_copula(2, dim=3).rotated(90), "Only 180 applies"),
        (lambda: joint([stats.norm] * 3, joe_copula.rotated(270)), "Only 180 applies"),
        (lambda: clayton_copula(2).conditional(x1=0).cdf(0.5), "start of its support"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_parameter_is_searched_within_its_domain():
    rho = Parameter("rho", -1, 1)
    assert_close(rho.search, [-1 + 1e-6, 1 - 1e-6])
    assert_close(rho.to_search(0.5), np.log(3))
    assert_close(rho.from_search(np.log(3)), 0.5)
    assert_close(Parameter("theta", 1).link(3.0), np.log(2))
