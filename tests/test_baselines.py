"""The scipy laws that phstats evaluates by its own formulas."""

import numpy as np
import pytest
from scipy import stats

from phstats import phf
from phstats._distributions.baselines import read_law
from phstats._margins.from_scipy import _OWN_FORMULAS

from .reference import assert_close

CASES = [
    stats.burr12(2.5, 0.7),
    stats.expon(),
    stats.fatiguelife(0.7),
    stats.fisk(3.0),
    stats.genextreme(0.3),
    stats.genextreme(0.0),
    stats.genextreme(-0.4),
    stats.genpareto(-0.3),
    stats.genpareto(0.0),
    stats.genpareto(0.6),
    stats.gengamma(2, 1.5),
    stats.gengamma(0.7, -3),
    stats.gompertz(0.4),
    stats.gumbel_l(),
    stats.gumbel_r(),
    stats.laplace(),
    stats.logistic(),
    stats.lognorm(0.8),
    stats.lomax(2.5),
    stats.norm(),
    stats.pareto(2.5),
    stats.powerlognorm(2, 0.5),
    stats.powernorm(0.7),
    stats.rayleigh(),
    stats.uniform(),
    stats.weibull_min(1.7),
]


def test_every_law_with_own_formulas_has_a_case():
    assert {type(case.dist) for case in CASES} == set(_OWN_FORMULAS)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.dist.name}{case.args}")
def test_own_formulas_are_scipys_law(case):
    law = read_law(case.dist)
    assert law.exact_derivatives or law.name in ("laplace", "gengamma")  # a kink; a special tail
    assert ", ".join(shape.name for shape in law.shapes) == (case.dist.shapes or "")
    own = phf(case.dist)(1, *case.args)
    q = np.array([0.001, 0.1, 0.5, 0.8, 0.999])
    low, high = case.support()
    x = np.array([*case.ppf(q), low - 1, high + 1, np.nan])
    for method in "pdf", "logpdf", "cdf", "logcdf", "sf", "logsf":
        with np.errstate(all="ignore"):
            expected = getattr(case, method)(x)
        keep = np.isfinite(x) | ~np.isnan(expected)
        np.testing.assert_allclose(getattr(own, method)(x)[keep], expected[keep], 1e-11, 1e-15)
    assert_close(own.ppf(q), case.ppf(q), floor=1e-3)
    assert_close(own.support(), case.support())
    assert_close(own.ppf([0, 1]), case.support())
