"""What every family of copulas does, in every rotation."""

import numpy as np
from scipy import special, stats

from phstats import joint, kendall_tau, medial_correlation, spearman_rho, tail_dependence
from phstats._numerics.jet import Jet

from .copula_cases import every_copula
from .frailty_cases import log_box
from .reference import assert_close

POINTS = np.array([[0.1, 0.2], [0.3, 0.8], [0.75, 0.25], [0.9, 0.95], [0.5, 0.5]])


@every_copula
def test_draws_agree_with_the_cdf(family, theta):
    dist, size = family(*theta), 4000
    u, expected = dist.rvs(size, random_state=1), dist.cdf(POINTS)
    found = (u[:, None] <= POINTS).all(axis=-1).mean(axis=0)
    assert np.all(np.abs(found - expected) < 4 * np.sqrt(expected / size))
    one, own = dist._joint.dependence.marginal([1], theta)
    with np.errstate(all="ignore"):
        assert_close(one.log_term([POINTS[:, 1]], [False], own), -POINTS[:, 1], 1e-10)
    assert_close(dist.sf(POINTS), 1 - POINTS.sum(axis=1) + expected, 1e-10, floor=1)


@every_copula
def test_conditionals_are_slopes_of_the_cdf_and_invert(family, theta):
    dist, q = family(*theta), np.array([[1e-12], [0.02], [0.5]])
    for j, step in enumerate(1e-5 * np.eye(2)):
        law, other = dist.conditional(**{f"x{j + 1}": POINTS[:, j]}), POINTS[:, 1 - j]
        slope = (dist.cdf(POINTS + step) - dist.cdf(POINTS - step)) / 2e-5
        assert_close(law.cdf(other), slope, 1e-7, floor=1)
        assert_close(law.pdf(other), dist.pdf(POINTS), 1e-9)
        law = joint([stats.logistic()] * 2, dist).conditional(**{f"x{j + 1}": [-9, 0.3, 9]})
        assert_close(law.cdf(law.ppf(q)), q, 1e-9)
        assert_close(law.sf(law.isf(q)), q, 1e-9)


@every_copula
def test_measures_agree_with_quadrature(family, theta):
    dist, t = family(*theta), np.linspace(-13, 13, 53)
    u = np.stack(np.meshgrid(*[special.expit(t)] * 2), axis=-1)
    weights, cdf = (u * (1 - u)).prod(axis=-1) / 4, dist.cdf(u)
    assert_close(kendall_tau(dist), 4 * np.sum(cdf * dist.pdf(u) * weights) - 1, 1e-3, floor=1)
    assert_close(spearman_rho(dist), 12 * np.sum(cdf * weights) - 3, 1e-4, floor=1)
    assert_close(medial_correlation(dist), 4 * dist.cdf([0.5, 0.5]) - 1, 1e-10, floor=1)
    far = joint([stats.laplace()] * 2, dist)
    limits = np.array([far.logcdf([-200, -200]), far.logsf([200, 200])]) - stats.laplace.logsf(200)
    assert_close(tail_dependence(dist), np.exp(limits), 1e-9, floor=1)


@every_copula
def test_derivatives_agree_with_differences(family, theta):
    dist, step, count = family(*theta), 2e-3, len(theta)
    centre = np.array([*theta, 0.7, 0.4, 0.5, 1e-3])
    moves = centre * np.random.default_rng(0).uniform(-1, 1, len(centre))
    for kinds in ("oo", "or", "rr", "lo", "ri", "ll", "ii", "mo"):

        def term(values, kinds=kinds):
            x = [0.0 if kind in "ml" else x for kind, x in zip(kinds, values[count:])]
            widths = [w if kind in "li" else None for kind, w in zip(kinds, values[count + 2 :])]
            widths = widths if set(kinds) & set("li") else None
            return log_box(dist, x, [kind == "o" for kind in kinds], widths, values[:count])

        jet = term([Jet(np.full(1, c), {0: move}, {}) for c, move in zip(centre, moves)])
        f = term(list(centre[:, None] + np.outer(moves, step * np.arange(-2, 3))))
        assert_close(jet.value, f[2], floor=1)
        assert_close(jet.first[0], f @ [1, -8, 0, 8, -1] / (12 * step), 1e-7, floor=1)
        bend = f @ [-1, 16, -30, 16, -1] / (12 * step**2)
        assert_close(jet.second.get((0, 0), 0.0), bend, 1e-5, floor=1)


@every_copula
def test_fits_recover_their_parameters_under_every_censoring(family, theta):
    """Entries are censored on either side or to intervals, or missing; rows are truncated."""
    model, rng = joint([stats.expon] * 2, family), np.random.default_rng(3)
    truth = model(*theta, scale=[1, 2])
    x = truth.rvs(400, random_state=rng)
    x = x[(x > 0.05).all(axis=1)]
    kind = rng.integers(5, size=x.shape)
    right, left = (kind == 0) & (x > 1.5), (kind == 1) & (x < 0.5)
    coarse = left | (kind == 2) & (x > 0.5)
    low = np.select([right, left, coarse, kind == 3], [1.5, 0.05, np.floor(2 * x) / 2, np.nan], x)
    upper = np.select([right, left, coarse], [np.inf, 0.5, low + 0.5], low)
    complete = np.isfinite(low).all(axis=1)
    truncated = model.fit(low[complete], upper=upper[complete], entry=0.05)
    x = truth.rvs(400, random_state=rng)
    gaps = np.where(rng.random(x.shape) < [0.2, 0], np.nan, np.clip(x, 0.3, 2))
    clipped = model.fit(gaps, censored=np.sign(x - np.clip(x, 0.3, 2)), nan_policy="marginal")
    for result in truncated, clipped:
        assert result.success
        for name in result.free:
            assert abs(result.params[name] - truth.params[name]) < 4 * result.stderr[name], name
