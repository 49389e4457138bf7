"""Proportional-hazard distributions, univariate and joint, beside `scipy.stats`."""

from importlib import import_module
from typing import TYPE_CHECKING

from . import datasets
from ._distributions.any_law import fit, likelihood
from ._distributions.birnbaum_saunders import bst, evbs_max, evbs_min
from ._distributions.bivariate import bphf, bphn, bpn
from ._distributions.copula import frailty_copula, joint
from ._distributions.copula_family import CopulaFamily, FrozenCopula
from ._distributions.copulas import (
    bb1_copula,
    clayton_copula,
    fgm_copula,
    frank_copula,
    gumbel_copula,
    independence_copula,
    joe_copula,
    pareto_copula,
)
from ._distributions.elliptical import gaussian_copula, skew_conditional_copula, t_copula
from ._distributions.flexible import cure, spline
from ._distributions.frozen_joint import JointDistribution
from ._distributions.joint_family import JointFamily
from ._distributions.measures import kendall_tau, medial_correlation, spearman_rho, tail_dependence
from ._distributions.proportional import kwg, phf, phn, reflected
from ._inference.messages import FitWarning
from ._inference.reporting.wald_tests import TermTests
from ._inference.resampling.bootstrap import Bootstrap
from ._inference.resampling.significance import Significance
from ._results.estimate import Estimate
from ._results.frailties import Frailties
from ._results.log_likelihood import LogLikelihood
from ._results.result import FitResult
from ._results.stack import FitResults

# What only builds on a fit is loaded on first use, as scipy's subpackages are.
if TYPE_CHECKING:
    from . import plotting
    from ._distributions.load import load
    from ._distributions.regress import regress
    from ._distributions.select import select
    from ._distributions.study import simulation_study
    from ._distributions.tobit import sur_tobit
    from ._inference.resampling.study import Study
    from ._results.comparison.comparison import Comparison, Selection, compare
    from ._results.comparison.likelihood_ratio import likelihood_ratio_test
    from ._results.tobit.result import TobitResult
else:
    _HOMES = {
        "load": "._distributions.load",
        "regress": "._distributions.regress",
        "select": "._distributions.select",
        "simulation_study": "._distributions.study",
        "sur_tobit": "._distributions.tobit",
        "Study": "._inference.resampling.study",
        "Comparison": "._results.comparison.comparison",
        "Selection": "._results.comparison.comparison",
        "compare": "._results.comparison.comparison",
        "likelihood_ratio_test": "._results.comparison.likelihood_ratio",
        "TobitResult": "._results.tobit.result",
    }

    def __getattr__(name):
        if name == "plotting":
            return import_module(".plotting", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name], __name__), name)

    def __dir__():
        return sorted({*globals(), *__all__})


__version__ = "0.2.3"

__all__ = [
    "Bootstrap",
    "Comparison",
    "CopulaFamily",
    "Estimate",
    "FitResult",
    "FitResults",
    "FitWarning",
    "Frailties",
    "FrozenCopula",
    "JointDistribution",
    "JointFamily",
    "LogLikelihood",
    "Selection",
    "Significance",
    "Study",
    "TermTests",
    "TobitResult",
    "bb1_copula",
    "bphf",
    "bphn",
    "bpn",
    "bst",
    "clayton_copula",
    "compare",
    "cure",
    "datasets",
    "evbs_max",
    "evbs_min",
    "fgm_copula",
    "fit",
    "frailty_copula",
    "frank_copula",
    "gaussian_copula",
    "gumbel_copula",
    "independence_copula",
    "joe_copula",
    "joint",
    "kendall_tau",
    "kwg",
    "likelihood",
    "likelihood_ratio_test",
    "load",
    "medial_correlation",
    "pareto_copula",
    "phf",
    "phn",
    "plotting",
    "reflected",
    "regress",
    "select",
    "simulation_study",
    "skew_conditional_copula",
    "spearman_rho",
    "spline",
    "sur_tobit",
    "t_copula",
    "tail_dependence",
]
