"""Measures of dependence for a pair, under a copula mixed with a frailty."""

import numpy as np

from .._numerics.jet import Array, Value
from .._numerics.quadrature import exponential_rule
from .._numerics.special import LOG_2
from .copulas.copula import Copula
from .dependence import weighted_mean
from .frailties.frailty import Frailty
from .mixture_rules import new_axes, ordered_pairs, representable


def _mean(values: Array, weights: Array) -> Array:
    return weighted_mean(values, weights).sum(axis=-1)


def _log_survival_ratio(
    frailty: Frailty, copula: Copula, log_x: Array, gap: Value, shape: Value, theta: Value
) -> Array:
    """log of the joint survival at (x, x exp(-gap)) over the marginal one at x."""
    log_x = representable(log_x)
    pair = np.exp(log_x), np.exp(log_x - gap)
    joint = copula.log_term(frailty, pair, [False, False], shape, theta)
    return joint - frailty.log_moment(0, pair[0], shape)


def kendall_tau(frailty: Frailty, copula: Copula, shape: Value, theta: Value) -> Array:
    known = copula.kendall_tau(frailty, shape, theta)
    if known is not None:
        return known
    larger, smaller, weights = ordered_pairs(frailty, copula, shape, theta)
    shape, theta = new_axes(shape, theta)
    ratio = _log_survival_ratio(frailty, copula, larger, larger - smaller, shape, theta)
    return _mean(4 * np.exp(ratio - np.exp(exponential_rule()[0])[:, None]) - 1, weights)


def spearman_rho(frailty: Frailty, copula: Copula, shape: Value, theta: Value) -> Array:
    larger, smaller, weights = ordered_pairs(frailty, copula, shape, theta)
    first, second = (
        np.exp(-np.exp(frailty.log_marginal(log_x, *new_axes(shape))))
        for log_x in (larger, smaller)
    )
    return 1 - 6 * _mean((first - second) ** 2, weights)


def medial_correlation(frailty: Frailty, copula: Copula, shape: Value, theta: Value) -> Array:
    median = frailty.log_marginal_inverse(np.full(1, np.log(LOG_2)), shape)
    return np.expm1(LOG_2 + _log_survival_ratio(frailty, copula, median, 0.0, shape, theta))
