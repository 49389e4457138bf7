"""Censored, truncated and incomplete data."""

from itertools import product

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import phstats
from phstats import bphn, bpn, evbs_max, frailty_copula, joint, phn
from phstats._estimation.estimate import trial_arithmetic

from .fitting import assert_maximises, assert_same_fit, differences, edges_allowed, values

KINDS = ("observed", "right", "left", "interval")
TRUTH = {"alpha1": 0.7, "alpha2": 2.0, "alpha": 0.8, "loc1": 1, "loc2": 0, "scale1": 2, "scale2": 1}


def encode(x, kinds, width):
    """The arguments of ``fit`` for entries of the given kinds."""
    kinds = np.broadcast_to(kinds, np.shape(x))
    censored = (kinds == "right") * 1 - (kinds == "left")
    return {"censored": censored, "upper": np.where(kinds == "interval", np.add(x, width), np.nan)}


def mixed_sample(dist, n, seed):
    """Draws, each recorded at random as it is, or as its cell of a coarse grid."""
    rng = np.random.default_rng(seed)
    x = dist.rvs(size=n, random_state=rng)
    cuts = np.quantile(x, [0.2, 0.5, 0.8])
    cell = np.digitize(x, cuts)
    coarse = np.array(["left", "interval", "interval", "right"])[cell]
    kinds = np.where(rng.random(x.shape) < 0.5, "observed", coarse)
    x = np.where(kinds == "observed", x, cuts[np.maximum(cell - 1, 0)])
    return x, encode(x, kinds, cuts[np.minimum(cell, 2)] - x)


def rule(x, kind, width):
    """Nodes and weights that integrate a smooth, light-tailed density over one entry's set."""
    if kind == "observed":
        return np.array([x]), np.ones(1)
    low, high = {"right": (x, x + 30), "left": (x - 30, x), "interval": (x, x + width)}[kind]
    nodes, weights = special.roots_legendre(400)
    return low + (high - low) * (nodes + 1) / 2, weights * (high - low) / 2


@pytest.mark.parametrize("kinds", list(product(KINDS, repeat=2)), ids="-".join)
@pytest.mark.parametrize("family", [bphn, bpn], ids=["bphn", "bpn"])
def test_each_pair_is_an_integral_of_the_density(family, kinds):
    x, width = [1.3, -0.4], 0.9
    params = dict(zip(family._model.order, TRUTH.values()))
    result = family.fit([x], fixed=params, **encode([x], kinds, width))
    (u, a), (v, b) = (rule(point, kind, width) for point, kind in zip(x, kinds))
    density = result.dist.pdf(np.stack(np.broadcast_arrays(u[:, None], v), axis=-1))
    assert_allclose(result.loglik, np.log(a @ density @ b), rtol=1e-10)


def exact_term(x, kinds, width):
    """By inclusion-exclusion and differentiation of the survival function, in 400 digits."""

    def survival(*point):
        powers = (
            mp.ncdf((TRUTH[f"loc{j}"] - value) / TRUTH[f"scale{j}"])
            ** (-mp.mpf(TRUTH[f"alpha{j}"]) / TRUTH["alpha"])
            for j, value in zip((1, 2), point)
        )
        return (sum(powers) - 1) ** -mp.mpf(TRUTH["alpha"])

    def corners(value, kind):
        step, low = mp.mpf(10) ** -40, mp.mpf(value)
        return {
            "observed": [(low, 1 / step), (low + step, -1 / step)],
            "right": [(low, 1)],
            "left": [(-mp.inf, 1), (low, -1)],
            "interval": [(low, 1), (mp.mpf(value + width), -1)],
        }[kind]

    with mp.workdps(400):
        pairs = product(*map(corners, x, kinds))
        return float(mp.log(sum(a * b * survival(u, v) for (u, a), (v, b) in pairs)))


@pytest.mark.parametrize("kinds", list(product(KINDS, repeat=2)), ids="-".join)
def test_terms_hold_in_the_tails_and_for_narrow_intervals(kinds):
    for x, width in product([[40, 13], [-30, -12], [30, -9], [0.5, 0.1]], [2.0, 1e-11]):
        result = bphn.fit([x], fixed=TRUTH, **encode([x], kinds, width))
        assert_allclose(result.loglik, exact_term(x, kinds, width), rtol=1e-11, atol=1e-12)


def test_a_far_interval_is_not_clipped():
    result = phstats.fit(stats.norm, [39], upper=[40], floc=0, fscale=1)
    assert_allclose(result.loglik, -765.08316, atol=1e-5)


LIFETIMES = [stats.weibull_min, stats.lognorm]


@pytest.mark.parametrize(
    ("family", "arguments", "effect"),
    [
        (bphn, (0.7, 2, 0.8), "location"),
        (bphn, (0.7, 2, 0.8), "hazard"),
        (bpn, (0.8, 0.7, 2), "scale"),
        (joint(LIFETIMES), (1.5, 0.7, 0.5), "hazard"),
        (joint([*LIFETIMES, stats.expon]), (1.5, 0.7, 0.5), "scale"),
        (joint([stats.gamma, evbs_max]), (2, 0.8, -0.05, 1), "scale"),
        (frailty_copula(LIFETIMES, "gamma", "gumbel"), (1.5, 0.7, 0.5, 1.5), "hazard"),
    ],
    ids=lambda value: getattr(value, "name", value if isinstance(value, str) else ""),
)
@edges_allowed
def test_score_and_hessian_agree_with_differences(family, arguments, effect):
    x, options = mixed_sample(family(*arguments), 200, seed=0)
    rng = np.random.default_rng(1)
    options |= {"exog": rng.normal(size=(200, 1)), "weights": rng.uniform(0.5, 2, 200)}
    if family is not bpn:
        options["entry"] = np.where(rng.random(x.shape) < 0.3, x - np.abs(x) / 2, -np.inf)
    fitted = family.fit(x, effect=effect, **options)._fitted
    point, first = fitted.estimates.point + 0.05, np.zeros(1, int)
    with trial_arithmetic():
        sums = fitted.objective.sums(point, first)
        gradient, hessian = differences(
            lambda p: fitted.objective.values(p[None], first)[0],
            point[0],
            np.full(point.size, 3e-3),
        )
    assert_allclose(sums.gradient[0], gradient, atol=1e-6)
    assert_allclose(sums.hessian[0], hessian, atol=1e-6 * np.abs(hessian).max())


def test_mixed_censoring_recovers_the_parameters():
    truth = (0.7, 2, 0.8, 0, 0, 1, 1)
    x, options = mixed_sample(bphn(*truth[:3]), 20_000, seed=2)
    result = bphn.fit(x, **options)
    assert (np.abs(values(result.params) - truth) < 3 * values(result.stderr)).all()


def test_truncation_divides_by_the_joint_survival():
    family, rng = joint(LIFETIMES), np.random.default_rng(0)
    x = family.rvs(1.5, 0.7, 0.5, size=1500, random_state=rng)
    entry = np.where(rng.random(x.shape) < 0.7, rng.random(x.shape), -np.inf)
    seen = (x > entry).all(axis=1)
    x, entry = x[seen], entry[seen]

    def loglik(p):
        dist = family(p["c1"], p["s2"], p["alpha"], scale=(p["scale1"], p["scale2"]))
        return (dist.logpdf(x) - dist.logsf(entry)).sum()

    result = family.fit(x, entry=entry)
    assert_maximises(result, loglik)
    assert abs(result.params["c1"] - 1.5) < 3 * result.stderr["c1"]


def test_left_censoring_after_entry_is_an_interval():
    result = phstats.fit(stats.norm, [1.0], censored=[-1], entry=[0.2], floc=0, fscale=1)
    assert_allclose(result.loglik, np.log(1 - stats.norm.sf(1) / stats.norm.sf(0.2)))


def test_infinite_ends_of_intervals_are_censoring():
    x, options = mixed_sample(phn(0.5), 300, seed=0)
    flags, upper = options["censored"], options["upper"]
    low = np.where(flags < 0, -np.inf, x)
    high = np.select([flags > 0, np.isnan(upper)], [np.inf, x], upper)
    assert_same_fit(phn.fit(low, upper=high), phn.fit(x, **options))


def test_missing_values():
    x = bphn.rvs(0.5, 1.2, 0.6, size=400, random_state=0)
    x[:60, 0], x[50:100, 1] = np.nan, np.nan
    assert_same_fit(bphn.fit(x, nan_policy="omit"), bphn.fit(x[100:]))

    def loglik(p):
        dist = bphn(*list(p.values())[:3], (p["loc1"], p["loc2"]), (p["scale1"], p["scale2"]))
        alone = dist.marginal(1).logpdf(x[:50, 1]), dist.marginal(0).logpdf(x[60:100, 0])
        return dist.logpdf(x[100:]).sum() + sum(map(sum, alone))

    result = bphn.fit(x, nan_policy="marginal")
    assert result.nobs == 390
    assert_maximises(result, loglik)


@pytest.mark.parametrize("seed", [830, 1232])
def test_censored_values_do_not_mislead_the_starts(seed):
    """Taken as observed, they look skewed to the left, and lead to a lower maximum at the edge."""
    x = np.random.default_rng(seed).normal(size=150)
    seen = x[x <= -0.25]

    def loglik(p):
        law = stats.powernorm(np.exp(p[0]), p[1], np.exp(p[2]))
        return law.logpdf(seen).sum() + (len(x) - len(seen)) * law.logsf(-0.25)

    best = optimize.minimize(lambda p: -loglik(p), [-4, -2, -1.5])
    result = phn.fit(np.minimum(x, -0.25), censored=x > -0.25)
    assert_allclose(result.loglik, -best.fun, atol=1e-4)
