"""Proportional-hazard distributions, univariate and joint, beside `scipy.stats`."""

from ._distributions.birnbaum_saunders import bst, evbs_max, evbs_min
from ._distributions.bivariate import bphf, bphn, bpn
from ._distributions.copula import joint, pareto_copula
from ._distributions.frailty import frailty_copula
from ._distributions.measures import kendall_tau, medial_correlation, spearman_rho, tail_dependence
from ._distributions.proportional import kwg, phf, phn

__all__ = [
    "bphf",
    "bphn",
    "bpn",
    "bst",
    "evbs_max",
    "evbs_min",
    "frailty_copula",
    "joint",
    "kendall_tau",
    "kwg",
    "medial_correlation",
    "pareto_copula",
    "phf",
    "phn",
    "spearman_rho",
    "tail_dependence",
]
