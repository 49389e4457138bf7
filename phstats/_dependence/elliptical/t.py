"""The t copula: the Gaussian one's scores, divided by a common chi radius."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from ..._numerics import student
from ..._numerics.jet import Array, Jet, Value
from ..._numerics.parameter import Parameter
from ..._numerics.quadrature import exponential_rule
from ..._numerics.special import softplus
from ..dependence import Values
from ..entries import exponentials
from ..logs import log_add
from .gaussian import GaussianCopula

DF = Parameter(
    "df",
    search=(1e-2, 1e6),
    edges=(
        "the components tend to be equally far from their medians",
        "the copula tends to the Gaussian one",
    ),
    offset=0.1,
    inverted=True,
)
#: Above so many degrees of freedom, the general rule for means is the more accurate one.
_NEARLY_NORMAL = 20.0


class StudentCopula(GaussianCopula):
    name = "t copula"

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return (*super().parameters, DF)

    def _split(self, theta: Values) -> tuple[Values, Value]:
        return theta[:-1], 1.0 / theta[-1]

    def guesses(self, tau: Array) -> Sequence[Values]:
        return [[*rho, 6.0] for rho in super().guesses(tau)]

    def _roots(self, normal: Array, s: Value, rng: Any) -> Array:
        # For a small df the chi-square would underflow, so it is drawn as a log.
        size = normal.shape[1]
        boosted = np.log(2 * rng.standard_gamma(0.5 / s + 1, size))
        log_chi = boosted - 2 * s * exponentials(rng, size)
        return np.copysign(np.sqrt(softplus(np.log(normal * normal) - log_chi) / s), normal)

    def rule(self, theta: Values, far: bool = False) -> tuple[list[Array], Array]:
        """A pair's is polar, since at a small df a conditional law splits into two narrow modes.

        The scores are a radius times two sines. Each arc between their zeros has its own nodes.
        """
        if self.dim != 2 or np.min(theta[-1]) > _NEARLY_NORMAL:
            return super().rule(theta, far)
        rho, df = (value[..., None, None, None] for value in np.broadcast_arrays(*theta))
        arcs = np.arccos(rho * np.array([-1, -1, 1, 1])[:, None, None])
        steps = np.linspace(-3.2, 3.2, 65)[:, None]
        shares = special.expit(np.pi * np.sinh(steps))
        along = shares * shares[::-1] * np.cosh(steps)
        nodes, outwards = exponential_rule(far)
        stretch = 2 * np.exp(nodes) / df
        log_square = stretch + np.log(-np.expm1(-stretch))  # of the radius, over df

        def log_cumulative(shares: Array, *signs: int) -> Array:
            roots = np.sqrt(df * softplus(log_square + 2 * np.log(np.sin(arcs * shares))))
            return student.log_cumulative(roots * np.array(signs)[:, None, None], 1 / df)

        first, second, weights = (
            array.reshape(*array.shape[:-3], -1)
            for array in (
                log_cumulative(shares, 1, -1, 1, -1),
                log_cumulative(shares[::-1], 1, -1, -1, 1),
                arcs / (2 * np.pi) * along / along.sum() * outwards,
            )
        )
        return [first, second], weights

    def log_density_mean(self, theta: Values) -> Array:
        s = 1.0 / theta[-1]

        def entropy(dim: int) -> Array:
            """Of the spherical law, up to a multiple of `dim`. Its digammas would cancel."""
            constant = student.log_constant(Jet.variable(s, -1), dim)
            return (1.0 + dim * s) * (dim / 2 - s * constant.first[-1]) - constant.value

        return super().log_density_mean(theta) + self.dim * entropy(1) - entropy(self.dim)

    def spearman_rho(self, theta: Values) -> Array:
        return np.vectorize(_spearman_rho, "d")(*theta)

    def tail_dependence(self, theta: Values) -> tuple[Array, Array]:
        rho, df = theta
        both = 2 * special.stdtr(df + 1, -np.sqrt((df + 1) * (1 - rho) / (1 + rho)))
        return both, both


def _spearman_rho(rho: float, df: float) -> float:
    """The normal formula, averaged over the logs of two chi-squares' ratios to a third."""
    df = min(df, 1e12)  # beyond it the density would cancel, and nothing changes
    reach = 4.5 + np.log1p(1 / df)
    nodes = np.arange(-reach, reach, 0.05 * np.clip(df, 0.2, 1.0))
    x, log_step = np.sinh(nodes) * 2 / np.sqrt(1 + df), np.log(np.cosh(nodes))
    log_total = log_add(softplus(x)[:, None], x)
    log_density = df / 2 * (np.add.outer(x, x) - 3 * log_total)
    weights = special.softmax(log_density + np.add.outer(log_step, log_step))
    shares = np.sqrt(special.expit(x))
    return 6 / np.pi * np.sum(weights * np.arcsin(rho * np.outer(shares, shares)))
