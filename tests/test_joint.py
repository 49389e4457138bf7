"""The contract that every joint distribution keeps."""

import copy
import pickle
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from phstats import bphf, bphn, bpn, frailty_copula, joint, pareto_copula, phf, phn

from .frailty_cases import COPULAS, FRAILTIES, PAIRS
from .reference import assert_close

PLACED = {"loc": [1, -2], "scale": [0.5, 3]}
STEEP = stats.weibull_min(4)
#: Each family, with values for its parameters.
CASES = {
    "bphn": (bphn, {"alpha1": 2, "alpha2": 0.5, "alpha": 1.5, **PLACED}),
    "bpn": (bpn, {"alpha1": 2, "alpha2": 0.5, "alpha": 0.8, **PLACED}),
    "bphf": (bphf(stats.gamma, stats.logistic), {"alpha1": 0.7, "alpha2": 2, "alpha": 1, "a1": 3}),
    **{f"pareto_copula{dim}": (pareto_copula, {"alpha": 0.9, "dim": dim}) for dim in range(2, 6)},
    "joint2": (joint([stats.weibull_min, phn]), {"c1": 1.7, "beta2": 0.3, "alpha": 2, **PLACED}),
    "joint3": (joint([stats.lognorm, stats.norm, stats.beta(2, 3)]), {"s1": 0.5, "alpha": 0.7}),
    **{
        f"{frailty}-{copula}{dim}": (
            frailty_copula([stats.weibull_min, stats.norm, STEEP][:dim], frailty, copula),
            {"c1": 3.0, **FRAILTIES[frailty], **COPULAS[copula]}
            | ({"frailty_scale": 1.3} if frailty else {}),
        )
        for dim, pairs in (
            (2, PAIRS),
            (3, [("gamma", "fgm"), ("stable", "gumbel"), ("inverse-gaussian", "clayton")]),
        )
        for frailty, copula in pairs
    },
}
METHODS = ["pdf", "logpdf", "cdf", "logcdf", "sf", "logsf", "hazard_gradient"]
#: A case of each kind, for checks that are slow or do not depend on the formulas.
FEW = ["bphn", "bpn", "bphf", "pareto_copula3", "joint3", "gamma-gumbel2", "lognormal-fgm2"]
FEW += ["stable-clayton2", "None-gumbel2", "gamma-fgm3"]
every_case = pytest.mark.parametrize("name", CASES)
few_cases = pytest.mark.parametrize("name", FEW)


@cache
def setting(name):
    """The distribution, and a few points in its bulk."""
    family, values = CASES[name]
    dist = family(**values)
    return dist, dist.rvs(4, random_state=3)


def corners(function, low, high):
    """The alternating sum of `function` over the corners of a rectangle."""
    choices = product((False, True), repeat=low.shape[-1])
    return sum((-1) ** sum(up) * function(np.where(up, high, low)) for up in choices)


def given_others(dist, x, j):
    return dist.conditional(**{f"x{k + 1}": x[..., k] for k in range(dist.dim) if k != j})


@every_case
def test_shapes(name):
    dist, x = setting(name)
    for method in METHODS:
        function, extra = getattr(dist, method), (dist.dim,) * (method == "hazard_gradient")
        whole = function(x)
        assert np.shape(function(x[0])) == extra
        assert function(x[:1]).shape == (1, *extra)
        assert function(x[:0]).shape == (0, *extra)
        assert_close(function(x.reshape(2, 1, 2, -1)), whole.reshape(2, 1, 2, *extra), 1e-13)
    for size, shape in [(None, ()), (1, (1,)), ((3, 1), (3, 1)), (0, (0,))]:
        assert dist.rvs(size, random_state=0).shape == (*shape, dist.dim)


@every_case
def test_parameters_broadcast(name):
    (family, values), x = CASES[name], setting(name)[1]
    varied = [key for key in values if key not in ("loc", "scale", "dim")]
    factors = np.array([[1.0], [0.9]])
    dist = family(**values | {key: values[key] * factors for key in varied})
    last = family(**values | {key: values[key] * 0.9 for key in varied})
    for method in METHODS:
        assert_close(getattr(dist, method)(x)[1], getattr(last, method)(x), 1e-12)
    assert dist.rvs(random_state=0).shape == (2, 1, dist.dim)
    assert dist.rvs((5, 2, 3), random_state=0).shape == (5, 2, 3, dist.dim)
    quantiles = np.broadcast_to(dist.marginal(0).ppf([0.1, 0.7]), (2, 2))
    assert_close(quantiles[1], last.marginal(0).ppf([0.1, 0.7]))
    assert_close(given_others(dist, x, 0).median()[1], given_others(last, x, 0).median())


@few_cases
def test_wrong_shapes_are_refused(name):
    dist = setting(name)[0]
    for shape, message in [((), r"\(\)"), ((7, 1), r"\(7, 1\)"), ((dist.dim, 7), "transposed")]:
        for method in METHODS:
            with pytest.raises(ValueError, match=message):
                getattr(dist, method)(np.ones(shape))
    with pytest.raises(TypeError, match="real numbers"):
        dist.pdf(["a"] * dist.dim)


@every_case
def test_infinities_and_points_outside_the_support(name):
    dist, x = setting(name)
    for j in range(dist.dim):
        margin, own = dist.marginal(j), np.arange(dist.dim) == j
        low, high = margin.support()
        for below, above in [(-np.inf, np.inf), (low - 1, high + 1), (-1e308, np.inf)]:
            before, after = np.where(own, below, x), np.where(own, above, x)
            for zero in (dist.pdf(before), dist.pdf(after), dist.cdf(before), dist.sf(after)):
                np.testing.assert_array_equal(zero, 0)
        assert_close(dist.sf(np.where(own, x, -np.inf)), margin.sf(x[:, j]))
        assert_close(dist.cdf(np.where(own, x, np.inf)), margin.cdf(x[:, j]))
    ends = np.full((dist.dim, 2), [-np.inf, np.inf]).T
    np.testing.assert_array_equal([dist.cdf(ends), dist.sf(ends)], [[0, 1], [1, 0]])
    np.testing.assert_array_equal(dist.logpdf(ends), -np.inf)


@every_case
def test_nan_spoils_only_its_row(name):
    dist, x = setting(name)
    holed = x.copy()
    holed[1, 0] = holed[2, -1] = np.nan
    for method in METHODS:
        found = getattr(dist, method)(holed)
        assert np.isnan(found[1:3]).all(), method
        assert_close(found[::3], getattr(dist, method)(x)[::3], 1e-13)


@every_case
def test_rectangles(name):
    dist, x = setting(name)
    low, high = np.minimum(x[:2], x[2:]), np.maximum(x[:2], x[2:])
    found = dist.cdf(high, lower_limit=low)
    np.testing.assert_allclose(found, corners(dist.sf, low, high), rtol=0, atol=2e-14)
    assert_close(dist.cdf(x), corners(dist.sf, np.full(x.shape, -np.inf), x), 1e-13, floor=1)
    np.testing.assert_array_equal(dist.cdf(x, lower_limit=x), 0)
    # A tiny rectangle has the density times its volume.
    start = x - 1e-12 * np.abs(x)
    volume = np.log(x - start).sum(axis=-1)
    assert_close(dist.logcdf(x, lower_limit=start) - volume, dist.logpdf(x), 1e-9, floor=1)
    with pytest.raises(ValueError, match="lower_limit"):
        dist.cdf(low, lower_limit=high)


@every_case
def test_derivatives_of_the_survival_function(name):
    dist, x = setting(name)
    room = np.transpose([1 / dist.marginal(j).hazard(x[:, j]) for j in range(dist.dim)])
    room = np.minimum(room, np.minimum(np.abs(x), 1))

    def density(fraction):
        step = fraction * room
        return corners(dist.sf, x - step, x + step) / (2 * step).prod(axis=-1)

    fraction = {2: 1e-3, 3: 1e-2}.get(dist.dim, 4e-2)
    extrapolated = (4 * density(fraction) - density(2 * fraction)) / 3
    assert_close(extrapolated, dist.pdf(x), 1e-5 if dist.dim < 4 else 2e-3)
    for j, step in enumerate(1e-5 * room * np.eye(dist.dim)[:, None]):
        slope = (dist.logsf(x - step) - dist.logsf(x + step)) / (2 * step[:, j])
        assert_close(dist.hazard_gradient(x)[:, j] * room[:, j], slope * room[:, j], 1e-7, floor=1)


@every_case
def test_draws_follow_the_law(name):
    (dist, x), n = setting(name), 100_000
    draws = dist.rvs(n, random_state=np.random.default_rng(5))
    assert np.isfinite(draws).all()
    points = np.concatenate([x, np.quantile(draws, [0.02, 0.3, 0.9], axis=0)])
    for method, compare in [(dist.sf, np.greater), (dist.cdf, np.less_equal)]:
        p, counts = method(points), compare(draws, points[:, None]).all(axis=-1).sum(axis=-1)
        assert np.all(np.abs(counts - n * p) < 4.5 * np.sqrt(n * p * (1 - p)) + 2)
    np.testing.assert_array_equal(dist.rvs(4, random_state=3), x)


@every_case
def test_marginals_and_conditionals(name):
    dist, x = setting(name)
    q = np.array([[1e-12], [0.3], [0.999]])
    for j in (0, dist.dim - 1):
        for law in (dist.marginal(j), given_others(dist, x, j)):
            # A quantile just above loc keeps few digits of its distance from there.
            assert_close(law.cdf(law.ppf(q)), q, 1e-7)
            assert_close(law.sf(law.isf(q[1:])), q[1:], 1e-10)
            np.testing.assert_array_equal(law.cdf([[-np.inf], [np.inf]])[:, 0], [0, 1])
            np.testing.assert_array_equal(
                law.ppf([[0], [1]])[:, 0], np.ravel(dist.marginal(j).support())
            )
    if dist.dim == 2:
        first, second = dist.marginal(0), given_others(dist, x, 1)
        assert_close(first.logpdf(x[:, 0]) + second.logpdf(x[:, 1]), dist.logpdf(x), floor=1)
        partial = dist.hazard_gradient(x)[:, 0] * dist.sf(x)
        assert_close(first.pdf(x[:, 0]) * second.sf(x[:, 1]), partial, 1e-10)


@pytest.mark.parametrize(
    "name", [*FEW, "truncated-normal-independence2", "inverse-gaussian-clayton2"]
)
def test_means_over_the_law_match_draws(name):
    dist, n = setting(name)[0], 40_000
    x = dist.rvs(n, random_state=np.random.default_rng(6))
    centred = x - dist.mean()
    for terms, expected in [
        (x, dist.mean()),
        (centred[:, :, None] * centred[:, None], dist.cov()),
        (-dist.logpdf(x), dist.entropy()),
    ]:
        assert np.all(np.abs(terms.mean(axis=0) - expected) < 4.5 * terms.std(axis=0) / n**0.5)


@pytest.mark.parametrize("name", ["bphn", "gamma-gumbel2", "gamma-fgm3"])
def test_means_broadcast(name):
    family, values = CASES[name]
    key = "alpha" if "alpha" in values else "variance"
    dist, last = (family(**values | {key: value}) for value in ([[0.5], [0.4]], 0.4))
    for method in ("mean", "cov", "entropy"):
        assert_close(getattr(dist, method)()[1, 0], getattr(last, method)())


@pytest.mark.parametrize(
    "name",
    [
        "bphn",
        "bpn",
        "joint3",
        "gamma-clayton2",
        "stable-gumbel2",
        "folded-normal-fgm2",
        "gamma-fgm3",
    ],
)
def test_fisher_information_is_the_variance_of_the_score(name):
    dist, n = setting(name)[0], 10_000
    model, x = dist.family._model, dist.rvs(n, random_state=np.random.default_rng(7))

    def logpdf(key, step):
        return dist.family._checked(dist.params | {key: dist.params[key] + step}, None).logpdf(x)

    free = [key for key in dist.params if key not in model.held]
    scores = np.transpose([(logpdf(key, 1e-5) - logpdf(key, -1e-5)) / 2e-5 for key in free])
    products = scores[:, :, None] * scores[:, None]
    error = np.abs(products.mean(axis=0) - dist.fisher_information())
    assert np.all(error < 5 * products.std(axis=0) / n**0.5)


@every_case
def test_pickles_and_copies(name):
    (family, values), (dist, x) = CASES[name], setting(name)
    for clone in (
        pickle.loads(pickle.dumps(dist)),
        copy.deepcopy(dist),
        pickle.loads(pickle.dumps(family))(**values),
    ):
        np.testing.assert_array_equal(clone.logpdf(x), dist.logpdf(x))
        assert repr(clone) == repr(dist)
    law = given_others(dist, x, 0)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(law)).sf(x[:, 0]), law.sf(x[:, 0]))


@few_cases
def test_any_container_gives_the_same_result(name):
    (family, values), (dist, x) = CASES[name], setting(name)
    locked = np.asfortranarray(x)
    locked.flags.writeable = False
    frame = pd.DataFrame(x)
    for method in METHODS:
        expected = getattr(dist, method)(x)
        for data in (x.tolist(), locked, frame, frame.astype("Float64"), np.ma.array(x)):
            np.testing.assert_array_equal(getattr(dist, method)(data), expected)
        np.testing.assert_array_equal(getattr(family, method)(x, **values), expected)
    assert dist.sf([1] * dist.dim) == dist.sf([1.0] * dist.dim)
    np.testing.assert_array_equal(family.rvs(**values, size=4, random_state=3), x)
    np.testing.assert_array_equal(family(**values, seed=3).rvs(4), x)


@few_cases
def test_parameters_outside_their_domain_are_refused(name):
    family, values = CASES[name]
    for key in set(values) & {"alpha", "theta", "variance", "sigma2", "index", "frailty_scale"}:
        for bad in (-2, np.nan, np.inf):
            with pytest.raises(ValueError, match=f"`{key}` must be in"):
                family(**values | {key: bad})


@pytest.mark.parametrize("name", ["bphn", "gamma-gumbel2", "lognormal-independence2"])
def test_a_conditional_law_serves_as_a_baseline(name):
    dist, x = setting(name)
    law = dist.conditional(x1=x[0, 0])
    assert_close(phf(law).logsf(x[:, 1], 2.0), 2 * law.logsf(x[:, 1]))
    # Its information on loc, through its derivatives, is the mean square of its density's slope.
    q, step = (np.arange(4000) + 0.5) / 4000, 1e-5
    slope = (law.logpdf(law.ppf(q) + step) - law.logpdf(law.ppf(q) - step)) / (2 * step)
    assert_close(law.fisher_information()[-2, -2], np.mean(slope**2), 1e-2)
