"""Common scipy laws, with what makes their fits quick. Their tails are still scipy's."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

from .._numerics.jet import Array, Jet, Value, value_of
from .._numerics.parameter import Parameter
from .._numerics.remainders import exp_remainder
from .._numerics.special import LOG_2, log_sum
from .scipy_law import ScipyLaw


class Gamma(ScipyLaw):
    unimodal = True
    shapes = (Parameter("a", edges=("", "it tends to a normal law")),)

    def _tail_scales(
        self, logs: Callable[..., Array], centre: Array, z: Array, *shapes: Value
    ) -> list[Value]:
        return [1.0, shapes[0].value / np.sqrt(1 + shapes[0].value)]

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        """Thom's approximation to the maximum, for complete data."""
        gap = np.maximum(np.log(x.mean(axis=-1)) - np.log(x).mean(axis=-1), 1e-6)
        return [((1 + np.sqrt(1 + 4 * gap / 3)) / (4 * gap),)]

    def closed_moments(self, *shapes: Value) -> tuple[Value, ...]:
        (a,) = shapes
        return a, a, 2 / np.sqrt(a), 6 / a


class StudentT(ScipyLaw):
    shapes = (Parameter("df", edges=("", "it tends to a normal law"), offset=0.1, inverted=True),)

    def closed_anchor(self, *shapes: Value) -> tuple[Value, Value]:
        """The centre stands in: for a small df, H reaches 1 only far out in the tail."""
        return 0.0, 0.0

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        return [(5.0,), (0.5,)]

    def closed_moments(self, *shapes: Value) -> tuple[Value, ...]:
        (df,) = shapes
        variance = np.where(df > 2, 1 + np.divide(2.0, df - 2), np.inf)
        return np.where(df > 1, 0.0, np.nan), np.where(df > 1, variance, np.nan)


class _ClosedDrift(ScipyLaw):
    """A law whose survival function rises with its one shape at a rate that has a closed form."""

    exact_derivatives = True
    costly_tails = True

    def _log_drift(self, z: Array, shape: Value) -> Value:
        raise NotImplementedError

    def _in_shapes(self, z: Array, log: Array, *shapes: Value) -> Jet:
        drift, cumulative = self._log_drift(z, Jet.variable(shapes[0].value, -1)), np.exp(log)
        slope = -np.exp(drift.value + cumulative - log)
        return shapes[0].chain(log, slope, slope * (drift.first[-1] + (cumulative - 1) * slope))


class SkewNormal(_ClosedDrift):
    def _log_drift(self, z: Array, shape: Value) -> Value:
        spread = 1.0 + shape * shape
        return spread * (-0.5 * z * z) - np.log(np.pi * spread)

    def closed_moments(self, *shapes: Value) -> tuple[Value, ...]:
        mean = np.sqrt(2 / np.pi) * shapes[0] / np.hypot(1.0, shapes[0])
        return mean, 1 - mean * mean


class InverseGaussian(_ClosedDrift):
    unimodal = True

    def closed_anchor(self, *shapes: Value) -> tuple[Value, Value]:
        """Near the median, from a normal law at a small mu to Levy's at a large one."""
        z = 1.0 / (1.0 / shapes[0] + 0.5)
        return z, -1.5 * np.log(z)

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        """The maximum for complete data."""
        return [(np.maximum(x.mean(axis=-1) * (1 / x).mean(axis=-1) - 1, 1e-6),)]

    def _log_drift(self, z: Array, shape: Value) -> Value:
        inverse, root = 1.0 / shape, np.sqrt(z)
        return (
            special.log_ndtr(-root * inverse - 1 / root) + 2 * (inverse + np.log(inverse)) + LOG_2
        )

    def closed_moments(self, *shapes: Value) -> tuple[Value, ...]:
        (mu,) = shapes
        return mu, mu**3, 3 * np.sqrt(mu), 15 * mu


class TukeyLambda(ScipyLaw):
    def _density_jet(self, z: Value, *shapes: Value) -> Jet:
        """The law is given by its quantiles. Two Newton steps carry the jets to the tail's mass."""
        (lam,), size = shapes, np.abs(z)
        log_tail = np.log(special.tklmbda(-value_of(size), value_of(lam)))
        for _ in range(3):
            logs = np.log1p(-np.exp(log_tail)), log_tail
            density = -log_sum([log * (lam - 1.0) for log in logs])
            upper, lower = (log * (1.0 + lam * log * exp_remainder(lam * log)) for log in logs)
            miss = upper - lower - size
            log_tail = log_tail + (miss - value_of(miss)) * np.exp(density - log_tail)
        return density


COMMON = {
    "gamma": Gamma,
    "invgauss": InverseGaussian,
    "skewnorm": SkewNormal,
    "t": StudentT,
    "tukeylambda": TukeyLambda,
}
