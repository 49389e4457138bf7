"""Means and measures of dependence for a pair, under a copula mixed with a frailty."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import interpolate, special

from ..._numerics.jet import Array, Value
from ..._numerics.quadrature import exponential_rule
from ..._numerics.special import LOG_2, softplus
from ..._numerics.table import PiecewisePolynomial
from ..dependence import Dependence, Values
from ..frailties.frailty import Frailty
from ..frailties.gamma import GammaFrailty
from ..means import MASS_TOLERANCE, on_new_axis, representable

#: Beyond this log ratio of two frailties, discordance follows its asymptote to within exp(-32).
_WIDEST = 16.0
#: Polynomials in a unit of that ratio. A table of them is far quicker to read than a spline.
_CELLS = 4


def kendall_tau(frailty: Frailty, copula: Dependence, shape: Value, own: Values) -> Array:
    """1 - 2 P(two rows are discordant), which depends on Z only through their log ratio w."""

    def given_both(log_z: Array, other: Array) -> Array:
        w = np.abs(log_z - other)
        return table(np.minimum(w, _WIDEST) * _CELLS) + _log_independent_discordance(w)

    def given_one(log_z: Array) -> Array:
        return frailty.log_mean(given_both, -log_z, shape, log_z)

    w, chances = _discordance(copula, own)
    if not np.all(chances > 0):
        return np.full((), np.nan)
    excess = interpolate.make_interp_spline(w, np.log(chances) - _log_independent_discordance(w), 9)
    table = PiecewisePolynomial(lambda cell: excess(cell / _CELLS), int(_WIDEST * _CELLS), 7)
    return 1 - 2 * np.exp(frailty.log_mean(given_one, np.zeros(()), shape))


def _log_independent_discordance(w: Array) -> Array:
    return LOG_2 - w - 2 * softplus(-w)


def _discordance(copula: Dependence, own: Values) -> tuple[Array, Array]:
    """Values of w, and the chance that a draw of H is neither above nor below another times e**w.

    A frailty moves both log hazards alike. On an even grid in the larger one, every shift by a
    whole number of steps is a diagonal of one product of matrices.
    """
    for step in 0.25 / 2 ** np.arange(5):
        larger, (gaps, spacing) = np.arange(-36.0, 4.0, step)[:, None], _gap_rule(step)
        H = np.exp(larger), np.exp(larger - gaps)
        pairs = [H] if copula.exchangeable else [H, H[::-1]]
        cells = H[0] * H[1] * (spacing * step * 2 / len(pairs))
        masses = np.hstack([np.exp(copula.log_term(H, [True] * 2, own)) * cells for H in pairs])
        if (miss := abs(masses.sum() - 1)) < 1e-10:
            break
    if not miss < MASS_TOLERANCE:
        return np.zeros(1), np.full(1, np.nan)
    survivals = np.hstack([np.exp(copula.log_term(H, [False] * 2, own)) for H in pairs])
    table, mass = masses @ survivals.T, masses.sum(axis=1)
    shifts = np.arange(-round((_WIDEST + 1) / step), round((_WIDEST + 1) / step) + 1)
    index, below_grid = np.arange(len(mass)), np.cumsum([0, *mass])  # where the survival is 1
    diagonals = np.bincount((index - index[:, None]).ravel() + len(mass), table.ravel())
    above = diagonals[shifts + len(mass)] + below_grid[np.maximum(-shifts, 0)]
    return shifts * step, mass.sum() - above - above[::-1]


def pair_rule(model: Dependence, theta: Values, far: bool) -> tuple[list[Array], Array]:
    """The larger log H runs over the margin's quantiles. The law of the gap is free of Z."""
    (nodes, weights), (gaps, spacing) = exponential_rule(far), _gap_rule(0.25)
    theta, weights = on_new_axis(on_new_axis(theta)), weights[:, None]
    larger = model.conditional_inverse(0, nodes[:, None], {}, theta)
    log_H = representable(larger)
    pair = np.exp(log_H), np.exp(log_H - gaps)
    log_total = model.conditional(0, log_H, {}, theta)
    log_margin = model.conditional_slope(0, log_H, log_total, {}, theta) - np.exp(log_total)

    def masses(pair: Values) -> Array:
        log_given = model.log_term(pair, [True, True], theta) - log_margin + (log_H - gaps)
        found = weights * np.exp(log_given) * spacing
        return np.where(np.isnan(found) & (weights < 1e-13), 0.0, found)

    def flat(*halves: Array) -> Array:
        """Where the first component is the larger, then where the second is."""
        both = np.stack([np.broadcast_to(half, first.shape) for half in halves], axis=-3)
        return both.reshape(*first.shape[:-2], -1)

    first, smaller = masses(pair), larger - gaps
    second = first if model.exchangeable else masses(pair[::-1])
    return [flat(larger, smaller), flat(smaller, larger)], flat(first, second)


@cache
def _gap_rule(step: float) -> tuple[Array, Array]:
    """Nodes and weights on (0, inf). A log scale near 0 resolves a narrow ridge on the diagonal."""
    t = np.arange(-15.6, 16.5, step)
    left, right = np.exp(-12.0 - t), np.exp(t / 2 - 5.0)
    u = t - left + right
    return softplus(u), step * special.expit(u) * (1 + left + right / 2)


def tail_dependence(
    copula: Dependence, upper: Value, lower: Value, own: Values
) -> tuple[Array, Array]:
    """From the frailty's `tail_indices`: means over G ~ gamma of r(G) = C(G, G) exp(G)."""

    def log_ratio(log_g: Array, own: Values) -> Array:
        return copula.log_term([np.exp(log_g)] * 2, [False] * 2, own) + np.exp(log_g)

    def log_slope(log_g: Array, own: Values) -> Array:  # (1 - r) / G
        log_g = np.maximum(log_g, -100.0)
        H = np.exp(log_g)
        return copula.log_box([0.0, H], [False] * 2, [log_g, None], own) + H - log_g

    def gamma_mean(function: Callable[..., Array], power: Array) -> Array:
        def integrand(log_z: Array, power: Array, own: Values) -> Array:
            return function(np.minimum(log_z + np.log(power), 20.0), own)

        log_rate = np.log(power) + np.log1p(sum(map(np.abs, own)))
        return np.exp(GammaFrailty().log_mean(integrand, log_rate, 1 / power, power, own))

    heavy, reaches_zero = lower < 1, upper < np.inf
    slope = gamma_mean(log_slope, np.where(heavy, 1 - lower, 1.0))
    ratio = gamma_mean(log_ratio, np.where(reaches_zero, upper, 1.0))
    plain = copula.tail_dependence(own)
    return np.where(heavy, 1 - lower * slope, plain[0]), np.where(reaches_zero, ratio, plain[1])
