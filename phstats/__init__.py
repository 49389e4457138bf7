"""Proportional-hazard distributions, univariate and joint, beside `scipy.stats`."""

from ._distributions.bivariate import bphf, bphn, bpn
from ._distributions.proportional import phf, phn

__all__ = ["bphf", "bphn", "bpn", "phf", "phn"]
