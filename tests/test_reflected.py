"""A reflected law is the mirror image of the law that it wraps, in fits too."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from phstats import FitWarning, evbs_max, fit, phn, reflected


@pytest.mark.parametrize("censor", [False, True])
@pytest.mark.parametrize(
    ("law", "shapes", "held"),
    [
        (phn, (0.7,), {}),
        (stats.genextreme, (-0.2,), {}),
        (stats.weibull_min, (5.0,), {}),
        (stats.weibull_min, (0.6,), {"floc": 0}),
        (stats.gamma, (4.0,), {"floc": 0}),
        (stats.lognorm, (0.5,), {}),
        (evbs_max, (0.5, 0.1), {"floc": 0}),
    ],
)
def test_a_fit_is_the_mirror_image(law, shapes, held, censor):
    x = law.rvs(*shapes, scale=30, size=200, random_state=2)
    codes = (x > np.quantile(x, 0.8)) * censor
    options = held or {"loc": 0}
    plain = fit(law, x, censored=1 * codes, **options)
    mirror = fit(reflected(law), -x, censored=-1 * codes, **options)
    assert plain.success
    assert mirror.success
    assert_allclose(mirror.loglik, plain.loglik, rtol=1e-9)
    for name, value in plain.params.items():
        assert_allclose(mirror.params[name], -value if name == "loc" else value, rtol=1e-4)
        assert_allclose(mirror.stderr[name], plain.stderr[name], rtol=1e-3)


def test_an_edge_names_the_mirrored_limit():
    x = stats.rayleigh.rvs(loc=5, size=60, random_state=3)
    with pytest.warns(FitWarning):
        result = reflected(phn).fit(-x)
    assert "Rayleigh law, mirrored" in result.message
    threshold = stats.rayleigh.fit(x)[0]
    assert "mirrored Rayleigh" in str(result)
    assert f"{-threshold:.2f}"[:4] in str(result)


def test_a_frozen_law_stays_frozen():
    law = reflected(stats.gamma(2, loc=1, scale=3))
    assert_allclose([law.mean(), *law.support()], [-7, -np.inf, -1])
    assert reflected(law).dist.name == "gamma"
