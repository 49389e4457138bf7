"""Common scipy laws whose density has exact derivatives here, for quick fits to complete data.

Their tails are still scipy's.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from .._numerics.differences import differentiate
from .._numerics.jet import Array, Value, value_of, with_derivatives
from .._numerics.ranges import within
from .scipy_law import ScipyLaw


@with_derivatives(lambda a, _: (special.psi(a), special.zeta(2, a)))
def _log_gamma(a: Value) -> Value:
    return special.gammaln(a)


def _log_half_rise_derivatives(a: Array, _: Array) -> tuple[Array, Array]:
    return special.psi(a + 0.5) - special.psi(a), special.zeta(2, a + 0.5) - special.zeta(2, a)


@with_derivatives(_log_half_rise_derivatives)
def _log_half_rise(a: Value) -> Value:
    """log(Gamma(a + 1/2) / Gamma(a)), which would cancel as a difference."""
    return np.log(special.poch(a, 0.5))


class Gamma(ScipyLaw):
    def log_density(self, z: Value, *shapes: Value) -> Value:
        (a,) = shapes
        if not within(value_of(z), 0.0, np.inf):
            return super().log_density(z, a)
        return np.log(z) * (a - 1.0) - z - _log_gamma(a)

    def closed_anchor(self, *shapes: Value) -> tuple[Value, Value]:
        def log_quantile(a: Array) -> list[Array]:
            return [np.log(special.gammainccinv(a, np.exp(-1.0)))]

        a = shapes[0] + np.zeros(1)
        z = np.exp(differentiate(log_quantile, [a], [value_of(a)])[0])
        return z, self.log_density(z, a) + 1.0

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        """Thom's approximation to the maximum, for complete data."""
        gap = np.maximum(np.log(x.mean(axis=-1)) - np.log(x).mean(axis=-1), 1e-6)
        return [((1 + np.sqrt(1 + 4 * gap / 3)) / (4 * gap),)]


class StudentT(ScipyLaw):
    def log_density(self, z: Value, *shapes: Value) -> Value:
        (df,) = shapes
        if not (within(value_of(z), -1e100, 1e100) and within(value_of(df), 1e-100, 1e100)):
            return super().log_density(z, df)
        constant = _log_half_rise(0.5 * df) - 0.5 * np.log(np.pi * df)
        return np.log1p(z * z / df) * (-0.5 * df - 0.5) + constant

    def closed_anchor(self, *shapes: Value) -> tuple[Value, Value]:
        """The centre stands in: for a small df, H reaches 1 only far out in the tail."""
        return 0.0, 0.0

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        return [(5.0,), (0.5,)]
