"""Box probabilities of normal and t vectors, against a plain rule for one-factor correlations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from phstats._dependence.elliptical import boxes, orthant
from phstats._dependence.elliptical.boxes import log_box
from phstats._numerics.jet import Jet

from . import one_factor

#: By the number of variables, the error allowed in a log probability.
ALLOWED = {1: 1e-11, 2: 1e-10, 3: 1e-10, 5: 1e-3, 12: 5e-3}


@pytest.fixture(autouse=True)
def _quiet():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize("df", [np.inf, 4.0])
@pytest.mark.parametrize("dim", ALLOWED)
def test_boxes_in_the_body_and_the_tails(dim, df):
    rng = np.random.default_rng(dim)
    for reach in (1, 3):
        lower, upper, loadings = one_factor.random_box(rng, dim, reach)
        found = log_box(lower[:, None], upper[:, None], one_factor.correlations(loadings), 1 / df)
        assert_allclose(found, one_factor.log_box(lower, upper, loadings, df), 0, ALLOWED[dim])


@pytest.mark.parametrize("inverse_df", [0.0, 0.01, 0.25, 1.0])
@pytest.mark.parametrize("rho", [-0.9999, -0.6, 0.2, 0.99])
def test_the_quick_rules_are_trusted_only_where_they_hold(rho, inverse_df):
    rng = np.random.default_rng(0)
    h, k = rng.normal(size=(2, 400)) * rng.choice([0, 0.01, 1, 1, 3, 10], (2, 400))
    k[:100] = rng.choice([-1, 1], 100) * h[:100] + 10 ** rng.uniform(-6, 0, 100)
    arguments = h, k, np.arctanh(rho), inverse_df
    assert_allclose(orthant.log_orthant(*arguments), orthant._adaptively(*arguments), 1e-10, 1e-10)


@pytest.mark.parametrize("inverse_df", [0.0, 0.25])
@pytest.mark.parametrize(("dim", "allowed"), [(2, 1e-7), (3, 1e-7), (5, 0.03)])
def test_derivatives_along_a_line(dim, allowed, inverse_df):
    rng = np.random.default_rng(1)
    lower, upper, loadings = one_factor.random_box(rng, dim, 1)
    point = np.r_[lower, upper, one_factor.correlations(loadings), inverse_df]
    direction = rng.normal(size=len(point)) / 10

    def at(step):
        line = Jet.variable(np.array([step]), 0)
        x = [line * d + x if np.isfinite(x) and x else float(x) for x, d in zip(point, direction)]
        return log_box(x[:dim], x[dim : 2 * dim], x[2 * dim : -1], x[-1])

    before, here, after = map(at, (-1e-5, 0.0, 1e-5))
    assert_allclose(here.first[0], (after.value - before.value) / 2e-5, rtol=1e-6)
    assert_allclose(here.second[0, 0], (after.first[0] - before.first[0]) / 2e-5, rtol=allowed)


@pytest.mark.parametrize(
    ("df", "reach", "loading"), [(1.0, 1, 0.9), (4.0, 3, 0.9), (4.0, 1, 0.995)]
)
def test_twelve_components_with_narrow_ranges(df, reach, loading):
    rng = np.random.default_rng(0)
    lower, loadings = reach * rng.normal(size=12), loading * rng.uniform(0.95, 1, 12)
    upper = np.where(np.arange(12) % 3, lower + 0.1, np.inf)
    found = log_box(lower[:, None], upper[:, None], one_factor.correlations(loadings), 1 / df)
    assert_allclose(found, one_factor.log_box(lower, upper, loadings, df), 0, 2e-3)


def test_a_range_far_below_its_mean_given_the_others():
    lower, loadings = np.array([20.0, 20.0, -1.0, 0.0]), np.full(4, 0.99)
    upper = np.array([np.inf, np.inf, 1.0, 1.0])
    found = log_box(lower[:, None], upper[:, None], one_factor.correlations(loadings), 0.0)
    assert_allclose(found, one_factor.log_box(lower, upper, loadings), 0, 1e-3)


def test_an_estimate_does_not_jump_as_a_range_crosses_zero():
    lower = np.array([[-0.5 - 1e-12, -0.5 + 1e-12], [0.3] * 2, [1.0] * 2, [-0.2] * 2])
    found = log_box(lower, lower + 1, [0.5] * 6, 0.0)
    assert_allclose(*found, rtol=1e-10)


def test_rows_with_the_same_limits_share_an_integral(monkeypatch):
    sizes, integral = [], boxes._by_integral

    def counted(lower, *rest):
        sizes.append(len(lower[0]))
        return integral(lower, *rest)

    monkeypatch.setattr(boxes, "_by_integral", counted)
    found = log_box([np.tile([0.0, 1.0], 50), 0.0, 0.0], [np.inf] * 3, [0.5] * 3, 0.0)
    assert sizes == [2]
    assert_allclose(np.exp(found[::2]), 1 / 4)
