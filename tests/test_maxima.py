"""A fit finds the highest maximum, and tells an edge from a failure.

Expected values come from closed forms, from limit laws, or from searches written here.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import phstats
from phstats import FitWarning, fit

from .awkward import draw_case
from .fitting import edges_allowed

pytestmark = edges_allowed
WEIBULL = stats.weibull_min
#: Losses above a deductible of 10, with a tail as heavy as Pareto's.
TAIL = np.array([10.2, 10.5, 11, 11.4, 12, 13, 14.5, 17, 24, 90])
PARETO = stats.pareto.logpdf(TAIL, 1 / np.log(TAIL / 10).mean(), scale=10).sum()
TIMES, GROUP = np.array([3, 5, 8, 11, 14, 6, 9, 12, 15, 10]), np.repeat([0, 1], 5)


def assert_edge(result, name):
    assert result.success
    assert name in result.at_boundary
    assert np.isnan(result.stderr[name])
    assert "converged" not in result.message


def polished(loglik, starts):
    options = {"xatol": 1e-6, "fatol": 1e-8}
    return max(
        -optimize.minimize(lambda p: -loglik(p), start, method="Nelder-Mead", options=options).fun
        for start in starts
    )


class TestLimits:
    @pytest.mark.parametrize(
        ("law", "name", "short"),
        # The first two come no nearer with a scale that float64 can square.
        [(WEIBULL, "c", 0.03), (stats.lognorm, "s", 0.006), (stats.fisk, "scale", 1e-6)],
    )
    def test_a_ridge_to_paretos_law_is_an_edge(self, law, name, short):
        result = fit(law, TAIL, entry=10)
        assert_edge(result, name)
        assert -1e-9 < PARETO - result.loglik < short

    @pytest.mark.parametrize("law", [stats.norm, stats.logistic])
    def test_a_ridge_in_loc_is_an_edge(self, law):
        result = fit(law, TAIL, entry=10)
        assert_edge(result, "loc")
        limit = stats.expon.logpdf(TAIL, 10, TAIL.mean() - 10).sum()
        assert_allclose(result.loglik, limit, atol=1e-4)

    def test_a_truncated_gamma_law_reaches_a_shape_of_zero(self):
        result = fit(stats.gamma, TAIL, entry=10)
        assert_edge(result, "a")
        assert_allclose(result.loglik, -32.6154, atol=1e-3)

    @pytest.mark.parametrize("sign", [1, -1])
    def test_a_higher_limit_beats_an_interior_maximum(self, sign):
        x = np.array([0.08, 0.15, 0.38, 0.45, 0.55, 0.57, 0.59, 0.64, 0.76, 1.1, 1.16, 1.25])
        result = fit(stats.skewnorm, sign * x)
        assert_edge(result, "a")
        half_normal = stats.halfnorm.logpdf(x, *stats.halfnorm.fit(x)).sum()
        assert_allclose(result.loglik, half_normal, atol=1e-3)

    @pytest.mark.parametrize("law", [stats.gennorm, stats.halfgennorm])
    def test_a_generalised_normal_law_reaches_its_uniform_limit(self, law):
        x = np.linspace(0, 1, 15) ** 1.1
        result = fit(law, x)
        assert_edge(result, "beta")
        assert_allclose(result.loglik, 0, atol=1e-3)

    def test_a_rise_towards_a_spike_is_no_limit(self):
        rng = np.random.default_rng([32, 15, 0])
        x = stats.gengamma.rvs(4.4162385429431925, -3.119309167924276, 3, 2, 15, random_state=rng)
        assert fit(stats.gengamma, x).at_boundary == ("loc",)

    def test_a_cliff_in_the_density_closes_on_the_data(self):
        x = np.r_[np.linspace(-0.5, 0.5, 12), np.linspace(19, 22, 14)]
        result = fit(stats.skewcauchy, x)
        assert_edge(result, "a")
        half_cauchy = stats.halfcauchy.logpdf(x, *stats.halfcauchy.fit(x)).sum()
        assert_allclose(result.loglik, half_cauchy, atol=0.01)

    @pytest.mark.parametrize("law", [WEIBULL, stats.gamma])
    def test_a_group_with_no_event_leaves_the_others_fit(self, law):
        censored = np.arange(10) > 3
        result = fit(law, TIMES, censored=censored, exog={"g": GROUP})
        assert_edge(result, "g")
        assert "fixed=" not in result.message
        alone = fit(law, TIMES[:5], censored=censored[:5])
        assert_allclose(list(result.params.values())[:3], list(alone), rtol=1e-4)


class TestSpikes:
    @pytest.mark.parametrize("law", [WEIBULL, stats.lognorm, stats.gamma, stats.norm])
    def test_one_last_event_has_no_maximum(self, law):
        result = fit(law, [40, 55, 70, 90, 120], censored=[1, 1, 1, 1, 0])
        assert not result.success
        assert "without bound" in result.message
        assert "`loc`" not in result.message

    @pytest.mark.parametrize("seed", [30025, 30035])
    def test_the_bound_of_an_extreme_value_index_is_no_limit(self, seed):
        # With three events, the profile of the index rises ever faster past its bound.
        _, _, x, censored = draw_case(seed, "genextreme")
        assert not fit(stats.genextreme, x, censored=censored).success

    def test_ties_let_a_t_law_collapse(self):
        assert "without bound" in fit(stats.t, [1, 1, 1, 1, 1, 1, 2, 3, 7]).message

    def test_a_perfect_regression_has_no_maximum(self):
        assert "without bound" in fit(stats.norm, 2 * np.arange(6), exog=np.arange(6)).message

    def test_advice_names_only_free_parameters(self):
        x = [0.04, 0.05, 0.06, 0.08, 0.2, 0.54, 0.55, 0.56, 0.68, 0.71]
        message = fit(stats.beta, x, floc=0, fa=1).message
        assert [f"`{name}`" in message for name in ("a", "b", "loc", "scale")] == [0, 1, 0, 1]


class TestSeveralMaxima:
    @pytest.mark.parametrize("law", [stats.dgamma, stats.dweibull])
    @pytest.mark.parametrize("seed", [0, 1])
    def test_the_best_gap_between_values_is_found(self, law, seed):
        x = np.sort(law.rvs(2.5, size=40, random_state=seed))
        grid = np.meshgrid(
            np.linspace(1.2, 5, 16), np.geomspace(0.4, 2.5, 16), (x[1:] + x[:-1]) / 2
        )
        points = np.reshape([grid[0], grid[2], grid[1]], (3, -1))
        heights = law.logpdf(x[:, None], *points).sum(axis=0)
        best = polished(lambda p: law.logpdf(x, *p).sum(), points.T[heights.argsort()[-2:]])
        assert fit(law, x).loglik > best - 1e-5

    @pytest.mark.parametrize(("law", "shapes"), [(stats.t, [1.0]), (stats.cauchy, [])])
    def test_leverage_points_do_not_trap_a_regression(self, law, shapes):
        rng = np.random.default_rng(84)
        exog = rng.normal(size=(60, 2))
        y = exog @ [1, 1] + stats.t.rvs(2, size=60, random_state=rng)
        exog[:6] += 5
        best = polished(
            lambda p: law.logpdf(y - exog @ p[:2], *p[2:]).sum(), [[1, 1, *shapes, 0, 1]]
        )
        assert fit(law, y, exog=exog).loglik > best - 1e-5

    def test_a_narrow_cauchy_law_finds_the_best_clump(self):
        samples = 3 * stats.cauchy.rvs(size=(8, 12), random_state=0)
        best = (
            stats.cauchy.logpdf(samples[:, None], samples[..., None], 0.3).sum(axis=2).max(axis=1)
        )
        assert all(fit(stats.cauchy, x, fscale=0.3).loglik > top for x, top in zip(samples, best))

    def test_a_t_law_prefers_a_tight_clump_to_the_normal_limit(self):
        x = np.r_[np.linspace(-0.02, 0.02, 9), np.linspace(9, 11, 11)]
        best = polished(lambda p: stats.t.logpdf(x, *p).sum(), [[0.3, 0, 0.02], [0.3, 10, 1]])
        assert best > stats.norm.logpdf(x, x.mean(), x.std()).sum() + 1
        assert fit(stats.t, x).loglik > best - 1e-5

    def test_a_large_sample_finds_the_best_gap_between_values(self):
        x = stats.dgamma.rvs(1.1023, 3, 2, size=5000, random_state=101)
        best = stats.dgamma.logpdf(x, 1.095, np.linspace(2.9, 3.1, 201)[:, None], 1.987).sum(axis=1)
        assert fit(stats.dgamma, x).loglik > best.max()

    @pytest.mark.parametrize(
        ("law", "shapes", "seed", "best"),
        # The best of the many simplex searches in benchmarks/law_sweep.py.
        [
            (stats.argus, (1,), [3, 15, 4], -3.070),
            (stats.kappa4, (0, 0), [55, 200, 0], -464.792),
            (stats.dpareto_lognorm, (3, 1.2, 1.5, 2), [15, 200, 0], -1164.485),
            (stats.dgamma, (1.1023326088288166,), [14, 200, 1], -500.145),
        ],
    )
    def test_a_maximum_that_the_likeliest_starts_miss(self, law, shapes, seed, best):
        result = fit(law, law.rvs(*shapes, 3, 2, seed[1], random_state=np.random.default_rng(seed)))
        assert result.success
        assert_allclose(result.loglik, best, atol=0.01, rtol=0)

    def test_no_held_pair_of_shapes_beats_kwg(self):
        law = phstats.kwg(stats.norm)
        samples = law.rvs(2, 0.5, size=(6, 40), random_state=0)
        found = law.fit_many(samples).loglik
        for a, b in [(1e-3, 1e-2), (1e-2, 30), (1e3, 0.1), (1e5, 1), (0.3, 1e-5), (30, 1e5)]:
            assert not (law.fit_many(samples, fa=a, fb=b).loglik > found + 1e-6).any()

    def test_the_mode_of_a_triangle_is_at_the_best_value(self):
        x = stats.triang.rvs(0.3, size=40, random_state=3)
        best = stats.triang.logpdf(x, x[:, None]).sum(axis=1).max()
        assert_allclose(fit(stats.triang, x, floc=0, fscale=1).loglik, best, atol=1e-5)

    def test_a_laplace_regression_has_the_least_absolute_deviations(self):
        rng = np.random.default_rng(0)
        exog, y = rng.normal(size=(50, 6)), rng.laplace(size=50)
        design = np.c_[np.ones(50), exog].T
        least = -optimize.linprog(-y, A_eq=design, b_eq=np.zeros(7), bounds=(-1, 1)).fun
        assert_allclose(fit(stats.laplace, y, exog=exog).params["scale"], least / 50, rtol=1e-3)


class TestEndsThatShapesSet:
    def test_a_shape_moves_on_once_both_ends_rest_on_the_data(self):
        x = stats.tukeylambda.rvs(3, size=60, random_state=1)
        middle, half = (x.max() + x.min()) / 2, np.ptp(x) / 2 * (1 + 1e-12)
        lam = np.linspace(2, 5, 61)[:, None]
        best = stats.tukeylambda.logpdf(x, lam, middle, lam * half).sum(axis=1).max()
        result = fit(stats.tukeylambda, x)
        assert result.success
        assert result.dist.logpdf(x).sum() > best - 1e-5

    def test_an_interior_maximum_is_found_beside_a_spike(self):
        x = [7.3, 7.3, 9.2, 9.7, 10.7, 10.8, 11, 11.8, 11.9, 12.9, 13.4, 15, 17, 17.7, 18.6]
        result = fit(stats.pearson3, x)
        assert result.message == "The fit converged."
        assert_allclose(result.loglik, fit(stats.gamma, x).loglik)

    def test_both_ends_can_rest_on_the_data(self):
        x = np.array([0.42, 0.45, 0.47, 0.5, 0.53, 0.56, 0.6, 0.66, 0.74, 0.85])
        result = fit(stats.truncnorm, x, fa=0, fb=3)
        assert result.success
        assert_allclose(result.loglik, 8.63386, atol=1e-5)
        wide = fit(stats.truncnorm, x)
        assert_allclose(wide.dist.support(), (0.42, 0.85), atol=1e-6)

    def test_a_generalised_pareto_law_can_end_as_a_uniform_one(self):
        x = np.random.default_rng(0).uniform(size=20)
        result = fit(stats.genpareto, x, floc=0)
        assert_edge(result, "c")
        assert_allclose(result.loglik, -20 * np.log(x.max()), atol=1e-7)

    def test_a_very_heavy_extreme_value_law_is_fitted(self):
        x = stats.genextreme.rvs(-3.5, size=100, random_state=0)
        result = fit(stats.genextreme, x)
        assert result.success
        assert_allclose(result.loglik, fit(stats.invweibull, x).loglik)


class TestHeldShapes:
    def test_constant_data_suffice(self):
        result = fit(WEIBULL, [500] * 5, censored=[0, 0, 1, 1, 1], fc=2)
        assert_allclose(result.params["scale"], 500 * np.sqrt(5 / 2))
        assert_allclose(fit(stats.norm, [3, 3], fscale=2).params["loc"], 3)
        rates = fit(stats.expon, [5] * 6, censored=[0, 0, 1, 0, 1, 1], exog={"g": GROUP[2:8]})
        assert_allclose(rates.params["g"], np.log(2))

    def test_a_sample_with_no_event_bounds_the_scale_below(self):
        x = np.array([100, 200, 300])
        with pytest.warns(FitWarning, match="edge"):
            result = fit(WEIBULL, x, censored=[1, 1, 1], fc=2)
        assert_edge(result, "scale")
        least = np.sqrt(2 * (x @ x) / stats.chi2.ppf(0.95, 1))
        assert_allclose(result.confint()["scale"], (least, np.inf), rtol=1e-4)

    def test_a_free_shape_still_needs_events(self):
        with pytest.raises(ValueError, match="no observed event"):
            fit(WEIBULL, [100, 200, 300], censored=[1, 1, 1])


def test_the_advised_value_of_an_unidentified_parameter_changes_nothing():
    family = phstats.frailty_copula([WEIBULL] * 2, "stable", "gumbel")
    x = family.rvs(4, 4, index=0.6, theta=1.5, size=80, random_state=0)
    result = family.fit(x)
    name, value = result.message.partition("fixed={")[2].rstrip("}.").split(": ")
    assert_allclose(family.fit(x, fixed={name.strip("'"): float(value)}).loglik, result.loglik)


def test_a_warning_blames_the_callers_line():
    with pytest.warns(FitWarning) as caught:
        fit(WEIBULL, TAIL, entry=10)
    assert caught[0].filename == __file__


def test_zeros_under_a_held_loc_give_a_spike_and_no_estimate():
    """A Lomax density at 0 is c / scale, and grows without bound as both shrink."""
    x = stats.lomax.rvs(2, size=80, random_state=0)
    many = fit(stats.lomax, np.r_[np.zeros(30), x], floc=0)
    assert not many.success
    assert "without bound" in many.message
    few = np.r_[0, 0, x]
    expected = -stats.lomax.nnlf(stats.lomax.fit(few, floc=0), few)
    assert fit(stats.lomax, few, floc=0).loglik == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("seed", "gamma"), [(0, None), (1, 0.12), (2, 0.07)])
def test_a_receding_end_does_not_hold_an_index_at_zero(seed, gamma):
    """The profile of gamma rises through 0: to a maximum near that `gamma`, or else to a spike."""
    x = -np.random.default_rng(seed).gamma(3, size=30)
    result = phstats.evbs_min.fit(x)
    assert result.success == (gamma is not None)
    if gamma:
        # Its limit at alpha = 0 is the GEV law of minima.
        near = stats.genextreme.fit(-x, fc=-gamma)
        assert result.loglik > -stats.genextreme.nnlf(near, -x) - 1e-3


@pytest.mark.parametrize("seed", [257, 409, 413])
def test_narrow_windows_do_not_hide_the_maximum_behind_a_limit(seed):
    rng = np.random.default_rng(seed)
    low = rng.uniform(0, 0.5, 200)
    high = low + (1 - low) * rng.uniform(0.3, 0.95, 200)
    entry, x, cutoff = stats.lomax.ppf([low, rng.uniform(low, high), high], 0.9)

    def loss(logs):
        law = stats.lomax(np.exp(logs[0]), scale=np.exp(logs[1]))
        return np.sum(np.log(law.sf(entry) - law.sf(cutoff)) - law.logpdf(x))

    best = optimize.minimize(loss, [0, 0])
    assert fit(stats.lomax, x, entry=entry, cutoff=cutoff).loglik > -best.fun - 1e-5


def test_rounding_far_in_a_truncated_tail_is_no_gain():
    rng = np.random.default_rng(0)
    low = rng.uniform(0, 0.9, 200)
    high = low + 0.6 * (1 - low)
    entry, x, cutoff = stats.gumbel_r.ppf([low, rng.uniform(low, high), high])
    result, scales = fit(stats.gumbel_r, x, entry=entry, cutoff=cutoff), np.geomspace(1e12, 1e14)
    assert np.all(result.likelihood(np.c_[26 * scales, scales]) < result.loglik)


@pytest.mark.parametrize("law", [WEIBULL, stats.lognorm])
def test_one_failure_among_suspensions(law):
    """Whether a dozen copies of its time have an exact mean depends on that time."""
    later = np.array([15.0, 80, 120, 150, 200, 260])
    for time in range(20, 60):
        data = stats.CensoredData([time], right=later)
        result = fit(law, data, floc=0)
        assert result.success
    assert_allclose(tuple(result), law.fit(data, floc=0), rtol=1e-3)
