"""The likelihood terms of frailty-copula models, and their derivatives."""

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from phstats import bphn, frailty_copula, kendall_tau
from phstats._numerics.jet import Jet

from . import frailty_oracle as oracle
from .frailty_cases import COPULAS, FRAILTIES, PAIRS, log_box, unit
from .reference import assert_close

#: Shapes from one search bound to the other.
SHAPES = {
    "gamma": [1e-6, 0.05, 3, 1e3],
    "inverse-gaussian": [1e-6, 0.5, 1e6],
    "stable": [0.01, 0.3, 0.9, 1 - 1e-6],
    "truncated-normal": [1e-6, 2, 1e3],
    "zero-truncated-normal": [-300, -2, 0.5, 300],
    "folded-normal": [0.03, 2, 300],
    None: [0],
}
THETAS = {"independence": [0], "gumbel": [1, 1 + 1e-6, 1.5, 6], "fgm": [-1, 0.4, 1]}


def build(frailty, shape, copula, theta, dim):
    values = dict.fromkeys(FRAILTIES[frailty], shape) | dict.fromkeys(COPULAS[copula], theta)
    return unit(frailty, copula, dim, **values)


def entries(kinds, lows, widths):
    """Letters stand for observed, right-censored, missing, left-censored and interval."""
    return (
        [0.0 if kind in "ml" else low for kind, low in zip(kinds, lows)],
        [kind == "o" for kind in kinds],
        [width if kind in "li" else None for kind, width in zip(kinds, widths)],
    )


@settings(derandomize=True, deadline=None, max_examples=120)
@given(st.data())
def test_closed_forms_in_any_pattern(data):
    frailty, copula = (data.draw(st.sampled_from(list(table))) for table in (SHAPES, THETAS))
    shape, theta = (data.draw(st.sampled_from(row)) for row in (SHAPES[frailty], THETAS[copula]))
    kinds = data.draw(st.text("ormli", min_size=2, max_size=3))
    sizes = st.lists(st.floats(-9, 2).map(lambda e: 10**e), min_size=3, max_size=3)
    row = entries(kinds, data.draw(sizes), data.draw(sizes))
    expected = oracle.log_box(frailty, shape, copula, theta, *row, digits=250)
    found = log_box(build(frailty, shape, copula, theta, len(kinds)), *row)
    assert_close(found, expected, floor=1e-100 if set(kinds) <= set("rm") else 1.0)


@pytest.mark.parametrize(
    ("frailty", "shape", "copula", "theta", "kinds", "lows", "widths"),
    [
        ("gamma", 0.4, "clayton", 30, "oi", [0.5, 0.51], [0, 1e-12]),
        ("stable", 0.5, "clayton", 2, "ll", [0, 0], [1e-6, 1e-4]),
        ("inverse-gaussian", 2, "clayton", 1e-6, "ooo", [0.1, 3, 20], [0, 0, 0]),
        ("truncated-normal", 1, "clayton", 0.5, "lr", [0, 8], [1e-9, 0]),
        ("zero-truncated-normal", -1, "clayton", 4, "ii", [1, 2], [1e-7, 3]),
        ("folded-normal", 2, "clayton", 1, "lll", [0, 0, 0], [1e-20, 1, 1e-3]),
        ("lognormal", 2, "independence", 0, "ll", [0, 0], [1e-9, 1e-12]),
        ("lognormal", 0.5, "gumbel", 2.5, "ooo", [0.3, 0.2, 1], [0, 0, 0]),
        ("lognormal", 0.5, "gumbel", 1.001, "ll", [0, 0], [1e-7, 1e-8]),
        ("lognormal", 1, "fgm", -1, "oo", [1e-9, 1e-8], [0, 0]),
        ("stable", 0.5, "gumbel", 1.5, "oooo", [0.3, 0.2, 1, 2], [0] * 4),
        ("inverse-gaussian", 1.5, "independence", 0, "ooooo", [0.3, 0.2, 1, 2, 1], [0] * 5),
    ],
)
def test_terms_are_the_frailty_integral(frailty, shape, copula, theta, kinds, lows, widths):
    row = entries(kinds, lows, widths)
    expected = oracle.integrated_log_box(frailty, shape, copula, theta, *row, digits=50)
    assert_close(log_box(build(frailty, shape, copula, theta, len(kinds)), *row), expected, floor=1)


@pytest.mark.parametrize("frailty", [name for name in SHAPES if name])
def test_quadrature_matches_the_closed_forms_up_to_the_search_bounds(frailty):
    rng = np.random.default_rng(0)
    model = unit(frailty, "independence")._joint.dependence
    (parameter,) = model.frailty.parameters
    assert parameter.search == (SHAPES[frailty][0], SHAPES[frailty][-1])
    shape = np.array(SHAPES[frailty], dtype=float)[:, None]
    observed = list(rng.random((30, 50)) < rng.random(50) ** 3)
    x = list(10 ** rng.uniform(-8, 4, 50) * rng.random((30, 50)))

    def both(x, observed, shape):
        with np.errstate(all="ignore"):
            numerical = model.integral.log_box(x, observed, [None] * len(x), shape, ())
            return numerical, model._log_term(x, observed, shape, ())

    assert_close(*both(x, observed, shape), floor=1)
    moving = parameter.from_search(Jet.variable(parameter.to_search(shape), 0))
    numerical, closed = both(list(rng.uniform(0.01, 3, (2, 50))), observed[:2], moving)
    assert_close(numerical.first[0], closed.first[0], 1e-8, floor=1)
    assert_close(numerical.second[0, 0], closed.second[0, 0], 1e-3, floor=1)


@pytest.mark.parametrize(("frailty", "copula"), PAIRS)
@pytest.mark.parametrize("kinds", ["ormo", "lio", "oorooo"])
def test_derivatives(frailty, copula, kinds):
    dist = unit(frailty, copula, len(kinds))
    count = len(dist._joint.theta)
    centre = np.array([*dist._joint.theta, 0.7, 0.4, 1.3, 0.2, 0.9, 0.6, 0.5, 1e-5, *[0.1] * 4])

    def term(values):
        lows, widths = values[count : count + 6], values[count + 6 :]
        return log_box(dist, *entries(kinds, lows, widths), theta=values[:count])

    # Two directions, through all the variables at once.
    moves = centre * np.random.default_rng(1).uniform(-1, 1, (2, len(centre)))
    jet = term([Jet(np.full(1, c), dict(enumerate(d)), {}) for c, d in zip(centre, moves.T)])
    step = 2e-3
    for weights in np.array([[1.0, 0.0], [0.0, 1.0], [0.6, 0.6]]):
        f = term(list(centre[:, None] + np.outer(weights @ moves, step * np.arange(-2, 3))))
        slope = sum(weights[i] * entry for i, entry in jet.first.items())
        bend = sum(weights[i] * weights[j] * (1 + (i < j)) * v for (i, j), v in jet.second.items())
        assert_close(slope, f @ [1, -8, 0, 8, -1] / (12 * step), 1e-8, floor=1)
        assert_close(bend, f @ [-1, 16, -30, 16, -1] / (12 * step**2), 1e-5, floor=1)


@pytest.mark.parametrize("copula", COPULAS)
@pytest.mark.parametrize(
    ("frailty", "log_size"),
    # Huge hazards keep a fair probability only under a frailty that is often tiny.
    [(name, -500.0) for name in FRAILTIES]
    + [(name, 500.0) for name in ("gamma", "zero-truncated-normal", "folded-normal")],
)
def test_derivatives_at_hazards_whose_squares_leave_float64(frailty, copula, log_size):
    dist = unit(frailty, copula)

    def term(log):
        return log_box(dist, [0.7 * np.exp(log), 1.2 * np.exp(log)], [True, False])

    jet, step = term(Jet.variable(np.full(1, log_size), 0)), 0.01
    f = term(log_size + step * np.arange(-2, 3))
    floor = 1 + np.abs(f[2]) / 100
    assert_close(jet.first[0], f @ [1, -8, 0, 8, -1] / (12 * step), 1e-7, floor)
    assert_close(jet.second[0, 0], f @ [-1, 16, -30, 16, -1] / (12 * step**2), 1e-5, floor)


@pytest.mark.parametrize(("frailty", "copula"), PAIRS)
def test_rows_of_all_sizes_share_a_call(frailty, copula):
    """Some rows take a careful route and the others do not. Many rows share quadrature nodes."""
    dist = unit(frailty, copula)
    awkward = np.array([[0, 0], [1e-9, 1e-8], [1e-7, 2], [0, 1], [40, 50], [1e-4, 1e-3]])
    x = np.concatenate([awkward, dist.rvs(300, random_state=0)])
    for method in (dist.logpdf, dist.logsf, dist.logcdf):
        assert_close(method(x)[:12], [method(row) for row in x[:12]], floor=1e-3)


def test_densities_at_the_most_components():
    """Both are derivatives of exp(-sqrt(t)), which are Bessel functions."""
    x = np.linspace(0.01, 0.5, 150)
    root, order = mp.sqrt(x @ x), len(x) - 0.5
    expected = float(mp.log(mp.besselk(order, root) / (2 * root) ** order / mp.sqrt(mp.pi)))
    assert_close(unit("stable", "independence", 150, index=0.5).logpdf(x * x), expected)
    assert_close(unit(None, "gumbel", 150, theta=2).logpdf(x), expected + np.log(2 * x).sum())


@pytest.mark.parametrize("copula", ["independence", "gumbel"])
@pytest.mark.parametrize("dim", [5, 8])
def test_many_intervals(copula, dim):
    row = entries("l" * dim, [0] * dim, np.geomspace(1e-3, 3, dim))
    expected = oracle.log_box("inverse-gaussian", 0.5, copula, 1.5, *row)
    assert_close(log_box(build("inverse-gaussian", 0.5, copula, 1.5, dim), *row), expected)


def test_an_integrand_far_narrower_than_its_distance_from_the_bulk():
    """So heavy a frailty gives a power law, of index 1 / variance."""
    dist, x = build("gamma", 1e3, "clayton", 1e4, 2), np.array([1.89953747, 1.89956941])
    sizes = np.geomspace(1e20, 1e300, 200)
    found = log_box(dist, list(np.outer(x, sizes)), [False, True]) + 1.001 * np.log(sizes)
    assert_close(found, found[0], floor=1)
    assert 0.999 < kendall_tau(dist) < 1


def test_gumbels_log_density_may_be_huge():
    assert_close(unit(None, "gumbel", theta=2).logpdf([3e200, 4e200]), -5e200)


def test_a_marginal_hazard_far_out():
    """It tends to the least value of the frailty."""
    margin = unit("truncated-normal", "independence", ratio=2).marginal(0)
    assert_close(margin.hazard(1e15), 2 / stats.halfnorm(2).mean())


@pytest.mark.parametrize(("frailty", "copula"), [("stable", "independence"), (None, "gumbel")])
def test_a_degenerate_conditional_law_is_refused(frailty, copula):
    law = unit(frailty, copula).conditional(x1=[1.0, 0.0])
    for method in (law.sf, law.ppf):
        with pytest.raises(ValueError, match="too near the start of its support"):
            method(0.5)


@pytest.mark.parametrize("copula", ["independence", "clayton", "fgm"])
def test_conditioning_on_the_start_of_the_support(copula):
    dist, x = unit("gamma", copula), np.array([1e-5, 0.5, 3.0])
    assert_close(dist.conditional(x1=0).sf(x), dist.conditional(x1=1e-60).sf(x), floor=1)


@pytest.mark.parametrize(("frailty", "copula"), PAIRS)
def test_missing_components_drop_out(frailty, copula):
    """Rows of one batch differ in their masks, and the last has nothing left."""
    first, second = np.array([[0.3, 1.2, 0.5, 0.0]]), np.array([[0.8, 0.1, 0.0, 0.0]])
    seen = [np.array([[True, False, True, False]]), np.array([[True, True, False, False]])]
    dist = unit(frailty, copula, 3)
    theta = [Jet.variable(np.array([[v], [v]]), 3 + i) for i, v in enumerate(dist._joint.theta)]
    x = [Jet.variable(value, i) for i, value in enumerate([first, second, 0 * first])]
    term = log_box(dist, x, [*seen, np.zeros((1, 4), bool)], theta=theta)
    pair = unit(frailty, "independence" if copula == "fgm" else copula)
    assert_close(term.value, log_box(pair, [first, second], seen), 1e-13, floor=1)
    assert np.all(term.value[:, -1] == 0)
    assert all(np.isfinite(entry).all() for entry in [*term.first.values(), *term.second.values()])


@pytest.mark.parametrize("copula", COPULAS)
@pytest.mark.parametrize("frailty", ["gamma", "lognormal", "stable", "folded-normal"])
def test_weighting_by_the_frailty(frailty, copula):
    dist = build(frailty, 0.5, copula, 1.0 if copula == "fgm" else 1.5, 2)
    theta = [*dist._joint.theta[:-1], 2.0]
    weighted = dist._joint.dependence.weighted_by_frailty()
    x, width = [np.array([0.2]), np.array([0.4])], np.log([0.25])
    with np.errstate(all="ignore"):
        found = weighted.log_box(x, [True, False], [None, width], theta)
        origin = weighted.log_term([np.zeros(1)] * 2, [False] * 2, theta)
    row = [0.4, 0.8], [True, False], [None, 0.5]
    expected = oracle.integrated_log_box(frailty, 0.5, copula, theta[-2], *row, 20, power=1)
    assert_close(found, expected + np.log(4), 1e-10)
    assert_close(np.exp(origin), 2 * oracle.frailty_law(frailty, 0.5).mean())


@pytest.mark.parametrize("dist", [bphn(1, 1, 1), unit(None, "gumbel"), unit(None, "clayton")])
def test_copulas_have_no_frailty_to_weight_by(dist):
    with pytest.raises(ValueError, match="has no frailty"):
        dist.fit(dist.rvs(200, random_state=0)).predict_frailty()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([stats.expon] * 11, "gamma", "fgm"), "'fgm' copula takes at most 10 components"),
        (([stats.expon] * 51, "gamma", "clayton"), "'clayton' copula takes at most 50"),
        (([stats.expon] * 2001, None, "gumbel"), "'gumbel' copula takes at most 2000"),
        (([stats.expon] * 2, "normal"), "`frailty` must be one of 'gamma'"),
        (([stats.expon] * 2, stats.gamma), "`frailty` must be one of"),
        (([stats.expon] * 2, "gamma", None), "`copula` must be one of 'independence'"),
        (([stats.expon],), "`baselines` must be a list of two or more"),
        ((stats.expon,), "`baselines` must be a list of two or more"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        frailty_copula(*arguments)
