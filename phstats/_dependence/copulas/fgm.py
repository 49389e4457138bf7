"""The Farlie-Gumbel-Morgenstern copula: prod(u) (1 + theta prod(1 - u)), with u = exp(-x)."""

from dataclasses import dataclass
from functools import partial, reduce
from itertools import compress, product
from operator import add, mul
from typing import Any

import numpy as np

from ..._numerics.jet import Array, Value, any_jet, value_of
from ..._numerics.parameter import Parameter
from ..._numerics.subsets import recompute
from ..dependence import Values, exponentials
from ..frailties.frailty import NEAR_ONE, Frailty, NoFrailty
from ..hazard_range import localise_in_range
from .copula import TOLERATED, Copula
from .product import Product

THETA = Parameter(
    "theta",
    -1.0,
    1.0,
    closed=(True, True),
    search=(-1 + 1e-6, 1 - 1e-6),  # at the very ends, the density vanishes in two corners
    edges=(
        "the copula is at its most negative dependence, a Kendall's tau of -2/9",
        "the copula is at its most positive dependence, a Kendall's tau of 2/9",
    ),
)


@dataclass(frozen=True)
class FGM(Copula):
    name = "fgm"
    parameters = (THETA,)
    most_components = 10  # a term sums over all subsets of them
    links_pairs = False

    def log_given(self, x: Values, observed: Values, log_widths: Values, theta: Value) -> Value:
        # Each component gives a factor 1 - 2 u, averaged over its range of u. Sorting their
        # product into its positive and negative parts leaves nothing to cancel.
        even, odd = 1.0, 0.0
        for value, mask, log_width in zip(x, observed, log_widths):
            if log_width is None:
                end = np.where(mask, value, 1e3 + 0 * value)
            else:
                end = value + np.exp(log_width)
            low, high = np.exp(-value) + np.exp(-end), -np.expm1(-value) - np.expm1(-end)
            even, odd = 0.5 * (even * high + odd * low), 0.5 * (even * low + odd * high)
        factor = np.log((1.0 + theta) * even + (1.0 - theta) * odd)
        return Product().log_given(x, observed, log_widths, theta) + factor

    def stiffness(self, theta: Array) -> Value:
        return 2.0

    def log_term(
        self, frailty: Frailty, x: Values, observed: Values, shape: Value, theta: Value
    ) -> Value:
        integral = partial(super().log_term, frailty)
        # Each subset costs an integral of its own, or a whole Hessian.
        most = 4 if any_jet(shape, theta, *x) else self.most_components
        if len(x) > (most if frailty.closed_orders else 2):
            return integral(x, observed, shape, theta)

        def term(shape: Value, theta: Value, *x: Value) -> Value:
            count, total = sum(observed), reduce(add, x)
            independent = frailty.log_moment(count, total, shape)
            signs = [-1.0 - mask for mask in observed]
            tilt, size = reduce(mul, (1.0 + sign for sign in signs)), 0.0
            for subset in list(product((False, True), repeat=len(x)))[1:]:
                moment = frailty.log_moment(count, reduce(add, compress(x, subset), total), shape)
                weight = reduce(mul, compress(signs, subset))
                tilt, size = tilt + weight * np.expm1(moment - independent), size + np.abs(weight)
            dropped = reduce(np.logical_or, ((v <= 0) & (s == -1) for v, s in zip(x, signs)))
            tilt = theta * (np.where(dropped, 0.0, tilt) if np.any(dropped) else tilt)
            # The sum cancels where the copula's density nearly vanishes.
            cancelled = tilt < np.minimum(1e-4 * size, 0.5) - 1
            return recompute(
                independent + np.log1p(tilt), cancelled, integral, x, observed, shape, theta
            )

        return localise_in_range(term, shape, theta, *x)

    def log_box(
        self,
        frailty: Frailty,
        x: Values,
        observed: Values,
        log_widths: Values,
        shape: Value,
        theta: Value,
    ) -> Value:
        integral = partial(self.log_integral, frailty)
        # A lone copula needs no integral, and the expansion grows fourfold with each component.
        if frailty == NoFrailty() or not frailty.closed_orders or len(x) > 3:
            return integral(x, observed, log_widths, shape, theta)

        def expanded(shape: Value, theta: Value, *rest: Value) -> Value:
            own, widths = rest[: len(x)], rest[len(x) :]
            return _log_expanded_box(frailty, own, observed, widths, shape, theta)

        box = localise_in_range(expanded, shape, theta, *x, *log_widths)
        return recompute(box, np.isnan(box), integral, x, observed, log_widths, shape, theta)

    def draw(self, dim: int, size: int, theta: Value, rng: Any) -> list[Array]:
        others = [exponentials(rng, size) for _ in range(dim - 1)]
        # Given the others, u has the quadratic cdf u (1 + a (1 - u)). Solve for its odds.
        a = theta * reduce(mul, (1 - 2 * np.exp(-value) for value in others))
        odds = np.expm1(exponentials(rng, size))  # (1 - q) / q at a uniform level q
        low, high = 1 - a, 1 + a
        root = np.sqrt((high * high * odds + low * low) / (1 + odds))
        last = np.log1p(odds * (high + root) / (low + root))
        return [np.log(value) for value in (*others, last)]

    def guess(self, tau: Array) -> Value:
        return np.clip(4.5 * tau, -0.8, 0.8)

    def kendall_tau(self, frailty: Frailty, shape: Array, theta: Array) -> Array | None:
        return 2 * theta / 9 if frailty == NoFrailty() else None

    def tail_dependence(self, lower: Value, upper: Value, theta: Array) -> tuple[Array, Array]:
        def excess(power: Value) -> Array:
            return theta * (2.0**power - 2 * 3.0**power + 4.0**power)

        independent = Product().tail_dependence(lower, upper, theta)
        return independent[0] - excess(lower), independent[1] + excess(-upper)


def _exponentials(x: Value, observed: Value, log_width: Value) -> list[list[tuple[Value, Value]]]:
    """A component's factors in prod(u) and in prod(u (1 - u)), over Z**observed exp(-Z x).

    Each is a sum of ``weight * exp(-Z shift)``, given as (shift, weight) pairs.
    """
    if log_width is None:
        return [[(0.0, 1.0)], [(0.0, 1.0), (x, -1.0 - observed)]]
    width = np.exp(log_width)
    ends = [(0.0, 1.0), (width, -1.0)]
    if isinstance(x, float) and x == 0:
        return [ends, [(width, -1.0), (2.0 * width, 1.0)]]
    return [ends, [*ends, (x, -1.0), (x + 2.0 * width, 1.0)]]


def _log_expanded_box(
    frailty: Frailty, x: Values, observed: Values, log_widths: Values, shape: Value, theta: Value
) -> Value:
    """The box as a signed sum of the frailty's moments, or NaN where that sum cancels."""
    count, start = sum(observed), reduce(add, x)
    base = frailty.log_moment(count, start, shape)
    total, size = 0.0, 0.0
    for factor, parts in zip((1.0, theta), zip(*map(_exponentials, x, observed, log_widths))):
        part = 0.0
        for choice in product(*parts):
            shifts, weights = zip(*choice)
            weight = reduce(mul, weights)
            moment = frailty.log_moment(count, reduce(add, shifts, start), shape)
            part, size = part + weight * np.exp(moment - base), size + np.abs(weight)
        total = total + factor * part
    accurate = TOLERATED * value_of(total) > size * (1.0 + np.abs(value_of(base)))
    # A log near 0 would keep only absolute accuracy.
    box = base + np.log(total)
    return np.where(accurate & ((box < -NEAR_ONE) | (count > 0)), box, np.nan)
