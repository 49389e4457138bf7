"""The Pareto copula, and any margins joined by it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from phstats import bphn, joint, pareto_copula, phn

from . import frailty_oracle as oracle
from .frailty_cases import log_box
from .reference import assert_close


def test_strong_dependence_does_not_overflow():
    assert_close(pareto_copula(1e-3).logpdf([0.5, 0.5]), 6.2149145, 1e-7)
    u = pareto_copula(1e-3).rvs(100_000, random_state=0)
    assert np.all((u > 0) & (u < 1))


def test_the_lower_corner_does_not_cancel():
    assert_close(pareto_copula(0.5).cdf([2.0**-40] * 2), 2.4815418e-24, 1e-7)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.data())
def test_many_intervals(data):
    kinds = data.draw(st.text("li", min_size=3, max_size=5)) + data.draw(st.text("or", max_size=2))
    alpha = 10 ** data.draw(st.floats(-2, 6))
    sizes = st.floats(-12, 0.7).map(lambda e: 10**e) | st.floats(0.01, 3)
    x = [0.0 if kind == "l" else data.draw(sizes) for kind in kinds]
    widths = [data.draw(sizes) if kind in "li" else None for kind in kinds]
    row = x, [kind == "o" for kind in kinds], widths
    digits = 100 + int(3 * max(x) / alpha)
    expected = oracle.log_box(None, 0, "clayton", 1 / alpha, *row, digits=digits)
    assert_close(log_box(pareto_copula(alpha, len(kinds)), *row), expected, floor=1)


def test_too_many_intervals_are_refused():
    with pytest.raises(ValueError, match="At most 12 components"):
        pareto_copula(1, 13).cdf([0.5] * 13)
    assert pareto_copula(1, 13).sf([0.5] * 13) == pytest.approx(1 / 14)


def test_joint_of_phn_margins_is_bphn():
    ours = joint([phn(2, 1, 3), phn(0.5, -1, 2)], pareto_copula(1.5))
    theirs, x = bphn(2, 0.5, 1.5, [1, -1], [3, 2]), [[0.3, 2.0], [-20, 25]]
    for method in ("logpdf", "logsf", "logcdf", "hazard_gradient"):
        assert_close(getattr(ours, method)(x), getattr(theirs, method)(x), 1e-14)


def test_frozen_parts_stay_fixed_in_a_family():
    x = [1.0, 2.0]
    expected = joint([stats.gamma(2, scale=3), stats.lognorm(0.5)], pareto_copula(2)).logpdf(x)
    assert joint([stats.gamma(2, scale=3), stats.lognorm])(0.5, 2).logpdf(x) == expected
    family = joint([stats.gamma, stats.lognorm], pareto_copula(2))
    assert family(2, 0.5, scale=[3, 1]).logpdf(x) == expected


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pareto_copula(1, dim=1), ValueError, "at least two"),
        (lambda: pareto_copula(0), ValueError, "`alpha` must be in"),
        (lambda: joint([stats.norm]), ValueError, "two or more"),
        (lambda: joint([stats.norm, stats.poisson]), TypeError, "continuous law"),
        (lambda: joint([stats.norm] * 2, "gumbel"), TypeError, "frailty_copula"),
        (lambda: joint([stats.norm([0, 1]), stats.norm]), ValueError, "scalar parameters"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
