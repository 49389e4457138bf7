"""One component's law given others, for any dependence model, as ratios of its terms."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._numerics.increasing_root import increasing_root, newton_root
from .._numerics.jet import Array, Value, value_of
from .._numerics.special import log_hazard_of_log_cdf
from .._numerics.subsets import recompute
from .entries import Values, with_entry

#: The log H of a component that a term leaves out.
_DROPPED = np.full(1, -np.inf)


@dataclass(frozen=True)
class Conditioning:
    """See `Dependence.conditional`. `given` has the log H of `others`, and may be jets."""

    log_probability: Callable[..., Value]
    dim: int
    component: int
    others: tuple[int, ...]

    def log_total(self, log_H: Value, given: Values, theta: Values) -> Value:
        """log G."""
        return self._log_total(log_H, self._log_part(_DROPPED, given, theta), given, theta)

    def log_slope(self, log_H: Value, log_total: Value, given: Values, theta: Values) -> Value:
        """log dG/dH."""
        whole = self._log_part(_DROPPED, given, theta)
        return self._log_part(log_H, given, theta, observed=True) - whole + np.exp(log_total)

    def inverse(self, log_target: Array, start: Array, given: Values, theta: Values) -> Array:
        """The log H at which log G is `log_target`: by Newton's method, or else by bracketing."""

        def function(log_H: Array, whole: Array, *rest: Array) -> Array:
            return self._log_total(log_H, whole, rest[: len(given)], rest[len(given) :])

        def with_slope(log_H: Array, whole: Array, *rest: Array) -> tuple[Array, Array]:
            log_total = function(log_H, whole, *rest)
            log_density = self._log_part(log_H, rest[: len(given)], rest[len(given) :], True)
            return log_total, (log_density - whole) + np.exp(log_total) + (log_H - log_total)

        def bracketed(log_target: Value, *rest: Value) -> Array:
            return increasing_root(function, np.atleast_1d(log_target), *rest)

        arguments = log_target, start, self._log_part(_DROPPED, given, theta), *given, *theta
        root = newton_root(with_slope, *arguments)
        return recompute(root, np.isnan(root), bracketed, *arguments)

    def _log_part(
        self,
        log_H: Value,
        given: Values,
        theta: Values,
        observed: bool = False,
        width: Value = None,
    ) -> Value:
        """The term of the component beside the observed `given`, with any others dropped."""
        known = dict(zip(self.others, given)) | {self.component: log_H}
        logs = [known.get(j, -np.inf) for j in range(self.dim)]
        masks = with_entry([j in known for j in range(self.dim)], self.component, observed)
        widths = with_entry([None] * self.dim, self.component, width)
        return self.log_probability([np.exp(log) for log in logs], masks, widths, theta, logs)

    def _log_total(self, log_H: Value, whole: Value, given: Values, theta: Values) -> Value:
        """log G, where `whole` is the term of the `given` alone."""

        def from_cdf(log_H: Value, whole: Value, given: Values, theta: Values) -> Value:
            log_box = self._log_part(-np.inf, given, theta, width=log_H + np.zeros(1))
            return log_hazard_of_log_cdf(log_box - whole)

        inside = np.isfinite(log_H)
        total = whole - self._log_part(log_H, given, theta)
        # A small G is the difference of two near logs. The box below H has it in full.
        cancelled = inside & (total < np.minimum(1e-2 + 1e-3 * np.abs(value_of(whole)), 1.0))
        log_total = recompute(np.log(total), cancelled, from_cdf, log_H, whole, given, theta)
        overflows = np.exp(value_of(log_H)) >= np.inf
        return np.where(overflows, np.inf, np.where(inside, log_total, value_of(log_H)))
