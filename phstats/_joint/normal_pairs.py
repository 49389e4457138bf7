"""The log density of `bphn` in its body, in as few calls into NumPy as it allows.

With L = -log(Phi(-z)), t = beta L / alpha and D = log1p(expm1(t1) + expm1(t2)), it is

    constant + sum(-z**2 / 2 + L + t) - (alpha + 2) D,

which is linear in five rows of one table. An MCMC loop spends its time here.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from .._dependence.copulas.clayton import ParetoCopula
from .._dependence.dependence import Given
from .._margins.law import Margin
from .._margins.normal import Normal
from .._margins.proportional import ProportionalHazard
from .._margins.reflected import Reflected
from .._numerics import normal
from .._numerics.complement import mirror
from .._numerics.jet import Array, Value
from .._numerics.threads import quietly
from . import functions as f
from .joint import Joint

#: While z**2 and D are below this, the terms cancel by under 1e-12.
_BODY = 256.0
#: With a smaller beta or alpha, much of the law lies outside that body.
_LEAST_BETA, _LEAST_ALPHA = 0.05, 0.02

PHN = ProportionalHazard(Normal())
_IMAGES: dict[Any, Any] = {f.sf: f.cdf, f.cdf: f.sf, f.logsf: f.logcdf, f.logcdf: f.logsf}
_IMAGES |= {same: same for same in (f.pdf, f.logpdf, f.box, f.log_box)}


class NormalPair(Joint):
    """A joint law of `bphn`."""

    @cached_property
    def quick_density(self) -> "NormalPairDensity | None":
        (alpha,), (first, second) = self.theta, self.margins
        if self.shape or alpha < _LEAST_ALPHA or min(*first.shapes, *second.shapes) < _LEAST_BETA:
            return None
        return NormalPairDensity(self.margins, alpha)


class MirroredNormalPair(Joint):
    """A joint law of `bpn`. It takes from `bphn` at -x what would otherwise be flipped twice."""

    @cached_property
    def _image(self) -> NormalPair:
        margins = [m._replace(law=PHN, loc=-m.loc) for m in self.margins]
        return NormalPair(margins, ParetoCopula(2), self.theta)

    def evaluate(self, method: Callable[..., Array], *points: Array, vector: bool = False) -> Array:
        if method not in _IMAGES:
            return super().evaluate(method, *points, vector=vector)
        image = _IMAGES[method]
        return self._image.evaluate(
            lambda joint, *x: image(joint, *map(np.negative, x[::-1])), *points
        )

    def draw(self, shape: tuple[int, ...], rng: Any) -> Array:
        draws = self._image.draw(shape, rng)
        return np.negative(draws, out=draws)

    def conditional(self, index: int, given: Given) -> Margin:
        image = self._image.conditional(index, {j: quietly(mirror, x) for j, x in given.items()})
        return image._replace(law=Reflected(image.law), loc=-image.loc)


class NormalPairDensity:
    __slots__ = ("_constant", "_loc", "_rate", "_standardise", "_weights")

    def __init__(self, margins: Sequence[Margin], alpha: float) -> None:
        (_, (beta1,), loc1, scale1), (_, (beta2,), loc2, scale2) = margins
        rate1, rate2 = -beta1 / alpha, -beta2 / alpha
        constant = math.log(beta1) + math.log(beta2) - math.log(scale1) - math.log(scale2)
        constant += math.log1p(1 / alpha) - 2 * normal.LOG_SQRT_2PI
        diagonals = -1 / scale1, 0.0, 0.0, -1 / scale2, rate1, 0.0, 0.0, rate2
        weights = -0.5, -0.5, rate1 - 1, rate2 - 1, -2 - alpha
        packed = np.array([*diagonals, loc1, loc2, *weights, constant])
        # A diagonal matrix scales the rows of a small array in half the time of broadcasting.
        matrices = packed.reshape(4, 2, 2)
        self._standardise, self._rate, self._loc = matrices[0], matrices[1], packed[8:10, None]
        self._weights, self._constant = packed[10:15], packed[15, ...]

    def __call__(self, x: Array) -> tuple[Array, Value]:
        """The log densities, and a mask of the points outside the body, or None."""
        table = np.empty((5, x.shape[1]))
        minus_z, log_tails = table[:2], table[2:4]
        self._standardise.dot(np.subtract(x, self._loc, log_tails), minus_z)
        few = minus_z.size <= normal.FEW
        if few:
            special.log_ndtr(minus_z, log_tails)
        else:
            np.negative(normal.cumulative_hazard(-minus_z), log_tails)
        minus_z *= minus_z
        excess = self._rate.dot(log_tails)
        np.expm1(excess, excess)
        np.log1p(excess[0] + excess[1], table[4])
        # On a large table, BLAS would sum in an order that depends on its own threads.
        total = self._weights.dot(table) if few else np.einsum("i,ij->j", self._weights, table)
        total += self._constant
        return total, None if table.item(table.argmax()) < _BODY else ~(table < _BODY).all(axis=0)
