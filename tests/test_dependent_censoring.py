"""Data in which one component censors another are told from those that tie by accident."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import phstats
from phstats._data.labels import Labels
from phstats._data.sample import Sample
from phstats._inference.dependent_censoring import competing_risks, gap_times
from phstats._joint.terms import LEFT, MISSING, RIGHT

from .resampling_cases import WEIBULLS, right_censored

TIMES = 5 * phstats.joint([stats.weibull_min] * 3).rvs(1, 1.3, 1, 0.5, size=400, random_state=0)
END = np.random.default_rng(0).uniform(2, 12, (400, 1))


def verdict(x, limits, unit=None, code=RIGHT, missing=False):
    recorded, status = np.minimum(x, limits), np.where(missing, MISSING, (x > limits) * code)
    recorded = np.ceil(recorded / unit) if unit else recorded
    sample = Sample(recorded.T[:, None] * (1 if code == RIGHT else -1), status.T[:, None])
    labels = Labels("x", x.shape[1], None, False)
    fitted = SimpleNamespace(sample=sample, labels=labels, model=SimpleNamespace(clustered=False))
    return competing_risks(fitted) or gap_times(fitted)


def ended_by(k, j, lag=0.0, rows=slice(None)):
    limits = END.repeat(3, axis=1)
    limits[rows, j] = np.minimum(limits[:, j], TIMES[:, k] + lag)[rows]
    return limits


@pytest.mark.parametrize("unit", [None, 0.01, 1])
@pytest.mark.parametrize(("k", "j"), [(0, 1), (1, 0), (2, 0)])
def test_semi_competing_risks_in_any_order(k, j, unit):
    clause = f"an event in column {k} censors column {j}"
    assert verdict(TIMES, ended_by(k, j), unit) == clause
    assert verdict(TIMES, ended_by(k, j), unit, LEFT) == clause


def test_other_designs():
    assert verdict(TIMES, TIMES.min(axis=1, keepdims=True))
    assert verdict(TIMES[:12], TIMES[:12].min(axis=1, keepdims=True))
    assert verdict(TIMES, ended_by(1, 0, lag=0.3))
    assert verdict(TIMES, ended_by(1, 0, rows=slice(60)))
    left = END - TIMES.cumsum(axis=1) + TIMES
    assert "only after an event" in verdict(TIMES, left, missing=left < 0)


@pytest.mark.parametrize("unit", [None, 0.01, 0.1, 1, 3])
def test_independent_censoring_is_not_mistaken_for_it(unit):
    rng = np.random.default_rng(1)
    for size in (20, 100, 400) * 5:
        x = TIMES[rng.choice(400, size, replace=False)]
        for limits in (4.0, END[:size], rng.exponential(6, x.shape)):
            assert not verdict(x, limits, unit, missing=rng.random(x.shape) < 0.1)


def test_the_fit_test_refuses_and_the_bootstrap_draws_rows():
    result = WEIBULLS.fit(**right_censored(TIMES[:, :2], ended_by(1, 0)[:, :2]))
    for call in (result.goodness_of_fit, lambda: result.bootstrap(kind="parametric")):
        with pytest.raises(ValueError, match="an event in column 1 censors column 0"):
            call()
    assert result.bootstrap(5, rng=1).kind == "rows"
