"""A copula with some of its components flipped, so that it joins their cdfs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add, or_
from typing import Any

import numpy as np

from .._numerics.complement import mirror
from .._numerics.jet import Array, Value, any_jet
from .._numerics.parameter import Parameter
from .._numerics.subsets import recompute
from . import corners
from .dependence import Dependence, Given, Values
from .entries import Logs, by_pattern
from .flips import FlippedEntry, boundary_limit, flip_entry, flip_moderate
from .logs import LOG_ZERO, finite_log, finite_logs, flushed

#: What an unflipped model joins. An edge that names a copula says so in these words.
SURVIVALS = "survival functions"
#: Up to so many components, a call for each pattern of censoring is quicker than an integral.
_FEW, _FEW_WITH_JETS = 7, 4


def flipped(copula: Dependence, flips: Sequence[bool]) -> Dependence:
    if not any(flips) or copula.independent or (all(flips) and copula.symmetric):
        return copula
    return Rotated(copula.dim, copula, tuple(flips))


def what_it_joins(flips: Sequence[bool]) -> str:
    if len(set(flips)) == 1:
        return "cdfs" if flips[0] else SURVIVALS
    kinds = ("cdf" if flip else "survival function" for flip in flips)
    return " and ".join(f"{kind} {j}" for j, kind in enumerate(kinds, start=1))


@dataclass(frozen=True)
class Rotated(Dependence):
    copula: Dependence
    flips: tuple[bool, ...]

    name = property(lambda self: f"{self.copula.name} of {what_it_joins(self.flips)}")
    exchangeable = property(lambda self: self.copula.exchangeable and all(self.flips))
    most_components = property(lambda self: self.copula.most_components)

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        def turned(clause: str) -> str:
            if SURVIVALS in clause:
                return clause.replace(SURVIVALS, what_it_joins(self.flips))
            if self._sign > 0 or not clause:
                return clause
            opposite = clause.replace("no negative", "no positive")
            return opposite if opposite != clause else f"{clause}, before its rotation"

        own = self.copula.parameters
        return tuple(replace(p, edges=(turned(p.edges[0]), turned(p.edges[1]))) for p in own)

    @property
    def _sign(self) -> float:
        return 1.0 if all(self.flips) else -1.0

    def admits(self, theta: Values) -> Value:
        return self.copula.admits(theta)

    def marginal(self, components: Sequence[int], theta: Values) -> tuple[Dependence, Values]:
        copula, theta = self.copula.marginal(components, theta)
        return flipped(copula, [self.flips[j] for j in components]), theta

    def log_term(self, H: Values, observed: Values, theta: Values, logs: Logs = None) -> Value:
        """A censored flip is bounded from above. Two short cuts take all such patterns at once."""
        row = H, observed, [None] * self.dim, theta, logs
        jets = any_jet(*H, *theta)
        censored = any(flip and mask is not True for flip, mask in zip(self.flips, observed))
        many = self.copula.log_orthant and self.dim > (_FEW_WITH_JETS if jets else _FEW)
        pair = jets and self.dim == 2 and self.copula.cheap_terms
        if logs or not censored or not (many or pair):
            return self.log_box(*row)
        turned, below, jacobian = flip_moderate(self.flips, H, observed)
        if self.copula.log_orthant and many:
            term = self.copula.log_orthant(turned, observed, below, theta) + jacobian
        else:
            term = corners.log_quadrant(self.copula, turned, observed, below, theta) + jacobian
        return recompute(term, np.isnan(term), self.log_box, *row)

    def log_box(
        self, H: Values, observed: Values, log_widths: Values, theta: Values, logs: Logs = None
    ) -> Value:
        starts, zero = (H, 0.0) if logs is None else (logs, LOG_ZERO)
        at_zero = [flip and np.asarray(start <= zero) for flip, start in zip(self.flips, starts)]
        # A lower bound becomes an upper one, and only rows that agree in those can share a call.
        bounded = [
            flip and mask is not True and ~(at | mask)
            for flip, at, mask in zip(self.flips, at_zero, observed)
        ]
        row = H, observed, log_widths, theta, logs
        term = by_pattern(bounded, self._log_flipped, *row)
        limits = [at & mask for at, mask in zip(at_zero, observed) if np.count_nonzero(at)]
        return recompute(term, reduce(or_, limits, False), self._log_limit, *row)

    def _log_flipped(
        self, bounded: Values, H: Values, masks: Values, widths: Values, theta: Values, logs: Any
    ) -> Value:
        entries = [
            flip_entry(bound, *entry) if flip else FlippedEntry(*entry)
            for flip, bound, *entry in zip(
                self.flips, bounded, H, logs or [None] * self.dim, masks, widths
            )
        ]
        H, own, masks, widths, jacobians = zip(*entries)
        logs, extreme = None, any(log is not None for log in own)
        if extreme and self.copula.smooth_at_zero:
            H = [*map(flushed, H)]
        elif extreme:
            logs = [finite_log(e.H) if e.log is None else e.log for e in entries]
        term = self.copula.log_probability(H, masks, widths, theta, logs)
        return reduce(add, [jacobian for jacobian in jacobians if jacobian is not None], term)

    def _log_limit(
        self, H: Values, masks: Values, widths: Values, theta: Values, logs: Logs
    ) -> Value:
        """At an observed H of 0 a flip is infinite. Take the limit."""
        logs = finite_logs(H, logs)

        def at(depth: float) -> Value:
            own = [
                np.where(flip & mask & (log <= LOG_ZERO), -depth, log)
                for flip, mask, log in zip(self.flips, masks, logs)
            ]
            return self.log_box(H, masks, widths, theta, own)

        return boundary_limit(at)

    def _turned(self, component: int, log: Array) -> Array:
        return mirror(log) if self.flips[component] else log

    def _through(
        self, method: Any, component: int, log: Array, given: Given, theta: Values
    ) -> Array:
        """A conditional law of a flipped component is the flip of the copula's own."""
        if not given:
            return log
        others = {j: self._turned(j, value) for j, value in given.items()}
        own = method(component, self._turned(component, log), others, theta)
        return self._turned(component, own)

    def conditional(self, component: int, log_H: Array, given: Given, theta: Values) -> Array:
        return self._through(self.copula.conditional, component, log_H, given, theta)

    def conditional_inverse(
        self, component: int, log_target: Array, given: Given, theta: Values
    ) -> Array:
        return self._through(self.copula.conditional_inverse, component, log_target, given, theta)

    def guesses(self, tau: Array) -> Sequence[Values]:
        return self.copula.guesses(self._sign * tau)

    def draw(self, size: int, theta: Values, rng: Any) -> list[Array]:
        return [self._turned(j, log) for j, log in enumerate(self.copula.draw(size, theta, rng))]

    def log_density_mean(self, theta: Values) -> Array:
        return self.copula.log_density_mean(theta)

    def kendall_tau(self, theta: Values) -> Array:
        return self._sign * self.copula.kendall_tau(theta)

    def spearman_rho(self, theta: Values) -> Array:
        return self._sign * self.copula.spearman_rho(theta)

    def medial_correlation(self, theta: Values) -> Array:
        return self._sign * self.copula.medial_correlation(theta)

    def tail_dependence(self, theta: Values) -> tuple[Array, Array]:
        if not all(self.flips):
            return super().tail_dependence(theta)
        upper, lower = self.copula.tail_dependence(theta)
        return lower, upper
