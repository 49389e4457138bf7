"""Proportional-hazard distributions, univariate and joint, beside `scipy.stats`."""

from ._distributions.bivariate import bphf, bphn, bpn
from ._distributions.copula import joint, pareto_copula
from ._distributions.measures import kendall_tau, medial_correlation, spearman_rho, tail_dependence
from ._distributions.proportional import phf, phn

__all__ = [
    "bphf",
    "bphn",
    "bpn",
    "joint",
    "kendall_tau",
    "medial_correlation",
    "pareto_copula",
    "phf",
    "phn",
    "spearman_rho",
    "tail_dependence",
]
