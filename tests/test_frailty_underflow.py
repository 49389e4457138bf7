"""Models that follow powers of the hazards to 0, at points where those hazards underflow."""

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

from phstats import frailty_copula

from . import frailty_oracle as oracle
from .awkward import attempt
from .reference import assert_close

STEEP = [stats.weibull_min(100)] * 2


@pytest.mark.parametrize(
    ("frailty", "shape", "copula", "theta"),
    [
        ("stable", 0.01, "independence", None),
        ("stable", 0.05, "gumbel", 1.5),
        ("stable", 0.02, "fgm", -0.5),
        ("gamma", 2.0, "gumbel", 1.01),
        (None, None, "gumbel", 1.2),
    ],
)
def test_against_arbitrary_precision(frailty, shape, copula, theta):
    dist = frailty_copula(STEEP, frailty, copula)(*filter(None, (shape, theta)))
    x = np.array([[1e-4, 1.01e-4], [1e-4, 2e-4], [1e-4, 1.0], [7e-4, 1.1e-3], [0.9, 1.0]])
    for row, logpdf, logsf in zip(x, dist.logpdf(x), dist.logsf(x)):
        model, hazards = (frailty, shape, copula, theta), [mp.mpf(v) ** 100 for v in row]
        log_hazards = np.sum(np.log(100) + 99 * np.log(row))
        density = oracle.log_box(*model, hazards, [True] * 2, digits=1000)
        assert_close(logpdf, density + log_hazards, floor=1)
        assert_close(logsf, oracle.log_box(*model, hazards, [False] * 2, digits=500))


def test_stable_clayton_follows_its_power_law():
    dist = frailty_copula(STEEP, "stable", "clayton")(0.3, 2.0, frailty_scale=3.0)
    x = np.array([[1e-2, 1.01e-2], [1e-4, 1.01e-4]])
    assert_close(np.diff(dist.logpdf(x)), (100 * 0.3 - 2) * np.log(1e-2))
    assert_close(np.diff(np.log(-dist.logsf(x))), 100 * 0.3 * np.log(1e-2))


@pytest.mark.parametrize(
    ("seed", "frailty", "expected"),
    [
        (158, "stable", "interior"),
        (198, "stable", "interior"),
        (1338, "stable", "edge"),
        (2156, "gamma", "interior"),
    ],
)
def test_fits_whose_hazards_span_float64(seed, frailty, expected):
    label, ending, fault = attempt(seed, f"{frailty} frailty")
    assert "frailty" in label
    assert (ending, fault) == (expected, "")
