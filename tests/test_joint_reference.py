"""bphn and its mirror image against stored values, and far in their tails."""

import numpy as np
import pytest
from scipy import stats

from phstats import bphn, bpn, frailty_copula, joint, pareto_copula

from .reference import CORE, EXTENSIONS, assert_close

ROWS = CORE["bphn"]
ARGS, X = np.array([row["args"] for row in ROWS]).T, np.array([row["x"] for row in ROWS])
QUANTITIES = {
    "logpdf": lambda dist, x: dist.logpdf(x),
    "logsf": lambda dist, x: dist.logsf(x),
    "logcdf": lambda dist, x: dist.logcdf(x),
    "logsf_of_1_given_2": lambda dist, x: dist.conditional(x2=x[..., 1]).logsf(x[..., 0]),
    "hazard_gradient_1": lambda dist, x: dist.hazard_gradient(x)[..., 0],
}


@pytest.mark.parametrize("name", QUANTITIES)
def test_stored_values_at_any_array_size(name):
    expected, floor = [row[name] for row in ROWS], float(name == "logpdf")
    one_by_one = [QUANTITIES[name](bphn(*args), x) for args, x in zip(ARGS.T, X)]
    assert_close(one_by_one, expected, floor=floor)
    assert_close(QUANTITIES[name](bphn(*ARGS), np.tile(X, (700, 1, 1))), expected, floor=floor)


@pytest.mark.parametrize(
    ("name", "mirrored"), [("logpdf",) * 2, ("logsf", "logcdf"), ("logcdf", "logsf")]
)
def test_the_mirror_image(name, mirrored):
    found = getattr(bpn, mirrored)(-X, *ARGS)
    assert_close(found, [row[name] for row in ROWS], floor=float(name == "logpdf"))


@pytest.mark.parametrize("row", [row for row in EXTENSIONS if row["model"] == "bphn"])
def test_stored_survival(row):
    assert_close(bphn(**row["parameters"]).logsf(row["point"]["t"]), row["value"])


@pytest.mark.parametrize("alpha", [1e-3, 0.5, 1e6])
@pytest.mark.parametrize("given", [12, 40])
def test_conditioning_far_in_the_tail(alpha, given):
    law, q = bphn(1, 1, alpha).conditional(x2=given), np.array([1e-9, 0.01, 0.5, 0.99])
    x = law.ppf(q)
    assert np.isfinite(x).all()
    assert np.all(np.diff(x) > 0)
    assert_close(law.cdf(x), q, 1e-8)


@pytest.mark.parametrize("c", [2.06, 2.1, 2.5, 3, 8])
def test_covariance_of_heavy_tails(c):
    lomax = joint([stats.lomax(c)] * 2, pareto_copula(c))
    assert_close(lomax.cov()[0, 1], 1 / ((c - 1) ** 2 * (c - 2)), rtol=1e-7)
    shared = frailty_copula([stats.expon] * 2)(variance=1 / c)
    assert_close(shared.cov()[0, 1], c**2 / ((c - 1) ** 2 * (c - 2)), rtol=1e-7)


def test_a_covariance_out_of_reach_is_refused():
    with pytest.raises(ValueError, match="out of reach"):
        joint([stats.lomax(2.005)] * 2, pareto_copula(2)).cov()
    one_heavy = joint([stats.lomax(2.005), stats.norm()], pareto_copula(2)).cov()
    assert 0 < one_heavy[0, 1] < np.sqrt(one_heavy[0, 0])
