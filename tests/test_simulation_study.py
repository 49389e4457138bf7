import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from phstats import bphn, bpn, frailty_copula, phn, simulation_study

from .resampling_cases import NORMALS, WEIBULLS

EXOG = pd.DataFrame(np.random.default_rng(1).normal(size=(300, 2)), columns=["age", "dose"])
SHAPES = {"alpha1": 0.5, "alpha2": 2}


def test_a_normal_mean_has_its_exact_figures():
    study = simulation_study(stats.norm(3, 2), 10, 4000, coverage=0.9, interval="wald", rng=1)
    law = stats.norm(3, 2 / 10**0.5)
    assert stats.kstest(study.params["loc"], law.cdf).pvalue > 0.01
    found = [getattr(study, figure)["loc"] for figure in ("mean", "median", "std", "iqr")]
    assert_allclose(found, [3, 3, law.std(), np.ptp(law.interval(0.5))], atol=0.04)
    exact = 2 * stats.t.cdf(stats.norm.ppf(0.95) * 0.9**0.5, 9) - 1
    assert_allclose(study.coverage["loc"], exact, atol=0.015)
    assert "90% coverage" in str(study)


def test_means_leave_out_the_edges_and_medians_keep_them():
    study = simulation_study(phn(0.5), 30, 400, rng=1)
    beta, edge = study.params["beta"], study.at_edge["beta"]
    assert 0.2 < study.edge_share["beta"] == edge.mean() < 0.6
    assert study.median["beta"] == np.median(beta)
    assert study.mean["scale"] == study.params["scale"][~edge].mean()
    with pytest.raises(ValueError, match="coverage=True"):
        _ = study.coverage


@pytest.mark.parametrize(
    ("dist", "options", "censored"),
    [
        (bphn(0.5, 2, 0.6, loc=(1, -1)), {"fixed": SHAPES}, 0),
        (bpn(0.5, 2, 0.6, loc=(1, -1)), {"fixed": SHAPES, "right": [1, None]}, 0.1464),
        (NORMALS(0.5), {"left": -1, "right": 1, "method": "two-stage"}, 0.3173),
        (WEIBULLS(1, 1, 0.5, loc=0), {"censoring": stats.expon(scale=3)}, 0.25),
        (WEIBULLS(1, 1, 0.5), {"censoring": [stats.expon(), None], "right": 1}, 0.4678),
        (WEIBULLS(2, 2, 0.5, loc=5), {"shared": True}, 0),
        (NORMALS(0.5), {"exog": EXOG, "coefficients": [[1, 0], [-1, 2]]}, 0),
        (NORMALS(0.5), {"exog": [EXOG, None], "coefficients": {"x1:age": 1, "x1:dose": 2}}, 0),
        (stats.expon(), {"exog": EXOG, "coefficients": [1, -1], "fixed": {"loc": 0}}, 0),
        (
            frailty_copula([stats.weibull_min] * 2)(2, 2, 0.7),
            {"exog": EXOG, "coefficients": [1, 0.5], "effect": "hazard", "shared": True},
            0,
        ),
    ],
)
def test_each_design_recovers_its_truth(dist, options, censored):
    study = simulation_study(dist, 300, 120, coverage=True, interval="wald", rng=1, **options)
    assert study.n_failed == 0
    assert_allclose(study.censored, censored, atol=0.01)
    for name, mean in study.mean.items():
        assert abs(mean - study.truth[name]) < 0.45 * study.std[name]
        assert study.coverage[name] > 0.87


def test_coefficients_go_to_their_names():
    study = simulation_study(NORMALS(1), 300, 2, exog=EXOG, coefficients=[[1, 2], [3, 4]], rng=1)
    assert [study.truth[n] for n in ("x1:age", "x1:dose", "x2:age", "x2:dose")] == [1, 2, 3, 4]


def test_failures_are_counted():
    study = simulation_study(stats.expon(), 5, 1000, right=0.2, fixed={"loc": 0}, rng=1)
    assert abs(study.n_failed - 1000 * np.exp(-1)) < 50
    assert f"{study.n_failed} of the 1000 fits failed" in str(study)
    with pytest.raises(ValueError, match="too few rows"):
        simulation_study(bphn(1, 1, 1), 3, 10)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dist": bphn}, "frozen distribution"),
        ({"dist": bphn(1, 1, [1, 2])}, "one value for each parameter"),
        ({"n": 0}, "`n` must be"),
        ({"replications": -1}, "`replications` must be"),
        ({"coverage": 95}, "between 0 and 1"),
        ({"interval": "wald"}, "not asked for"),
        ({"exog": EXOG}, "`coefficients` must give"),
        ({"exog": EXOG, "coefficients": [1, 2, 3]}, "x1:age"),
        ({"exog": EXOG[:9], "coefficients": [1, 2]}, "300 rows"),
        ({"coefficients": [1]}, "needs `exog`"),
        ({"shared": True}, "same parameters"),
        ({"left": 1, "right": 0}, "below `right`"),
        ({"censoring": 3.0}, "frozen law"),
    ],
)
def test_bad_designs_are_refused(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        simulation_study(**{"dist": bphn(1, 2, 1), "n": 300, "replications": 5} | options)
