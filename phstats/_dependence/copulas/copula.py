"""The interface of a copula that can be mixed over a frailty."""

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from ..._numerics.jet import Array, Value, value_of
from ..._numerics.parameter import Parameter
from ..dependence import Values
from ..frailties.frailty import Frailty
from ..hazard_range import localise_in_range
from .logs import capped

#: A closed form that cancels may carry this many rounding errors.
TOLERATED = 1e4


@dataclass(frozen=True)
class Copula:
    """A survival copula C with one parameter `theta`, as a function of cumulative hazards x.

    `log_given` is its own term. `log_term` and `log_box` are those of `Dependence` for the mean
    of C(Z x) over a frailty. They integrate `log_given`, unless a subclass has a closed form.
    """

    #: The largest number of components that its formulas can take.
    most_components = np.inf
    #: Whether two of three or more components are joined by this same copula, or independent.
    links_pairs = True
    #: Whether its density has no finite, positive limit where a hazard is 0.
    singular = False

    @property
    def name(self) -> str:
        raise NotImplementedError

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        raise NotImplementedError

    def log_given(self, x: Values, observed: Values, log_widths: Values, theta: Value) -> Value:
        """`Dependence.log_box` with no frailty. All log widths may be None."""
        raise NotImplementedError

    def log_given_logs(self, logs: Values, observed: Values, theta: Value) -> Value:
        """`log_given` from log x, for a row with no intervals."""
        x = [np.exp(capped(log)) for log in logs]
        return self.log_given(x, observed, [None] * len(x), theta)

    def stiffness(self, theta: Array) -> Value:
        """How many times faster than exp(-x) a part of C can vary."""
        return 1.0

    def draw(self, dim: int, size: int, theta: Value, rng: Any) -> list[Array]:
        """Draw log x for each component."""
        raise NotImplementedError

    def guess(self, tau: Array) -> Value:
        """A theta at which the copula alone gives about this Kendall's tau."""
        raise NotImplementedError

    def kendall_tau(self, frailty: Frailty, shape: Array, theta: Array) -> Array | None:
        """The mixture's tau, if it follows from the frailty's."""
        return None

    def tail_dependence(self, lower: Value, upper: Value, theta: Array) -> tuple[Array, Array]:
        """The mixture's coefficients, from the frailty's `tail_indices` b and a."""
        raise NotImplementedError

    def log_term(
        self, frailty: Frailty, x: Values, observed: Values, shape: Value, theta: Value
    ) -> Value:
        return self.log_integral(frailty, x, observed, [None] * len(x), shape, theta)

    def log_box(
        self,
        frailty: Frailty,
        x: Values,
        observed: Values,
        log_widths: Values,
        shape: Value,
        theta: Value,
    ) -> Value:
        return self.log_integral(frailty, x, observed, log_widths, shape, theta)

    def log_integral(
        self,
        frailty: Frailty,
        x: Values,
        observed: Values,
        log_widths: Values,
        shape: Value,
        theta: Value,
    ) -> Value:
        """The mean over Z by quadrature. Its integrand is positive, so nothing cancels."""

        def integral(shape: Value, theta: Value, *rest: Value) -> Value:
            own, widths = rest[: len(x)], rest[len(x) :]
            log_rate = self.log_rate(own, widths, theta)
            arguments = own, observed, widths, theta
            return frailty.log_mean(self._log_at, log_rate, shape, *arguments, order=sum(observed))

        return localise_in_range(integral, shape, theta, *x, *log_widths)

    def log_rate(self, x: Values, log_widths: Values, theta: Value) -> Array:
        total = np.log(reduce(add, map(value_of, x)))
        widths = [value_of(value) for value in log_widths if value is not None]
        return reduce(np.maximum, widths, total) + np.log(self.stiffness(value_of(theta)))

    def _log_at(
        self, log_z: Value, x: Values, observed: Values, log_widths: Values, theta: Value
    ) -> Value:
        widths = [None if value is None else capped(value + log_z) for value in log_widths]
        return self.log_given(scaled(x, log_z), observed, widths, theta)


def scaled(x: Values, log_z: Value) -> list[Value]:
    """Z x. A constant 0 stays one, as formulas take a short cut for it."""
    z = np.exp(capped(log_z, 700.0))
    return [0.0 if isinstance(value, float) and value == 0 else z * value for value in x]
