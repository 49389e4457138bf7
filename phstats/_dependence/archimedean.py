"""Copulas of the form psi(t), where t is the sum of a generator over the components.

psi is the Laplace transform of a frailty V, given which the components are independent.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from .._numerics.blocks import cut
from .._numerics.jet import Array, Value, any_jet, localise, value_of
from .._numerics.quadrature import exponential_rule, legendre
from .._numerics.ranges import least
from .._numerics.special import log1mexp, log_cdf, log_sum
from .._numerics.subsets import by_case, recompute, shape_of
from .boxes import log_integral_from_zero
from .clusters import Clusters
from .dependence import Dependence, Given, Values
from .differences import MOST_SHORT_STEPS, MOST_STEPS, Differences
from .entries import exponentials, largest_last, observed_sum, on_new_axis, pair_ends, weighted_mean
from .independence import Independence
from .logs import LOG_ZERO, capped, finite_log, finite_logs, is_log_zero, log_add, restore_infinity

#: What a family tends to at its edges.
INDEPENDENT = "the components tend to independence (this copula has no negative dependence)"
PERFECT = "the components tend to perfect dependence"
#: Where the generator grows by less than this share, its slope is integrated.
_NARROW = 0.02
#: Stands in for the log of an infinite step.
_ENDLESS = 1e30
#: A short formula is trusted above this value, and where a difference keeps this share.
_SMALLEST, _UNCANCELLED = 1e-140, 1e-2


class Archimedean(Dependence):
    """A subclass must give `name`, `parameters`, `log_generator` and `log_derivative`.

    An entry of `observed` may be a count, of members that stand together in one entry.
    """

    exchangeable = sums_by_cluster = cheap_terms = True
    #: A method (order, log t, log step, theta) for orders 0 and 1, if there is a closed form:
    #: the log of the amount by which `log_derivative` falls over a step in t.
    log_fall: Callable[..., Value] | None = None
    #: A method (x, other, theta) for arrays, if there is a short formula: how far a pair's log
    #: survival is below -x. It may overflow or underflow.
    quick_fall: Callable[..., Array] | None = None
    #: A method (log G, the given log H, theta), if there is one, for `conditional_inverse` given
    #: one component. Where it is not finite, the general route takes over.
    quick_inverse: Callable[..., Array] | None = None
    #: A method (size, theta, rng) that draws log V, if there is one.
    draw_frailty: Callable[..., Array] | None = None
    #: A method (order, log t, log steps, theta) that takes the mean of `log_given_frailty` times
    #: V**order, if there is one. A family of more than three components needs it.
    log_frailty_mean: Callable[..., Value] | None = None

    def log_generator(self, x: Value, log_x: Value, theta: Values) -> Value:
        """Required: the log t at which psi(t) = exp(-x)."""
        raise NotImplementedError

    def log_derivative(self, order: Value, log_t: Value, theta: Values) -> Value:
        """Required: log of the absolute value of a derivative of psi. `order` may vary by row."""
        raise NotImplementedError

    def log_generator_slope(self, x: Value, log_x: Value, log_t: Value, theta: Values) -> Value:
        """log dt/dx, at a component's own t."""
        return -x - self.log_derivative(1, log_t, theta)

    def log_inverse_generator(self, log_t: Value, theta: Values) -> Value:
        """log x, where psi(t) = exp(-x)."""
        if self.log_fall:
            return self.log_fall(0, LOG_ZERO, log_t, theta)
        return np.log(-self.log_derivative(0, log_t, theta))

    def marginal(self, components: Sequence[int], theta: Values) -> tuple[Dependence, Values]:
        count = len(components)
        return (replace(self, dim=count), theta) if count > 1 else (Independence(), ())

    def log_box(
        self,
        cumulative: Values,
        observed: Values,
        log_widths: Values,
        theta: Values,
        logs: Values | None = None,
    ) -> Value:
        row, below = (
            (cumulative, observed, log_widths, theta, logs),
            [w is not None for w in log_widths],
        )
        plain = not (any(map(np.any, observed)) or any_jet(*cumulative, *log_widths, *theta))
        if not (self.quick_fall and plain and any(below) and (ends := pair_ends(*row[:3]))):
            return self._log_any_box(*row)
        box = _log_quadrant(partial(self.quick_fall, theta=theta), ends, below)
        return recompute(box, np.isnan(box), self._log_any_box, *row)

    def _log_any_box(
        self, x: Values, observed: Values, log_widths: Values, theta: Values, logs: Values | None
    ) -> Value:
        log_t, steps, log_jacobian = self.to_sum(x, observed, log_widths, theta, logs)
        box = localise(partial(self._log_local, sum(observed), len(theta)), log_t, *theta, *steps)
        return restore_infinity(box + log_jacobian)

    def _log_local(self, order: Value, parameters: int, log_t: Value, *rest: Value) -> Value:
        return self.log_difference(order, log_t, rest[parameters:], rest[:parameters])

    def log_mixed_term(self, x: Values, observed: Values, below: Values, theta: Values) -> Value:
        """Rows are grouped by how many steps they have. Those with many share one integral."""

        def box(
            count: int, order: Value, below: Values, log_t: Value, own: Values, theta: Values
        ) -> Value:
            if count > 2 and self.log_frailty_mean:
                steps = [np.where(mask, step, _ENDLESS) for mask, step in zip(below, own)]
                return self.log_frailty_mean(order, log_t, steps, theta)
            places = np.cumsum(np.broadcast_arrays(*below), axis=0)
            picks = (
                [mask & (place == k + 1) for mask, place in zip(below, places)]
                for k in range(count)
            )
            steps = [observed_sum(pick, own) for pick in picks]
            return localise(partial(self._log_local, order, len(theta)), log_t, *theta, *steps)

        def boxes(log_t: Value, *rest: Value) -> Value:
            count = np.minimum(sum(below), 3) if self.log_frailty_mean else sum(below)
            count = np.broadcast_to(count, shape_of(count, log_t, *rest))
            return by_case(count, box, sum(observed), below, log_t, rest[: len(x)], rest[len(x) :])

        points = self._points(x, None, theta)
        own = [point[2] for point in points]
        log_t = reduce(log_add, [np.where(mask, LOG_ZERO, t) for mask, t in zip(below, own)])
        term = localise(boxes, log_t, *own, *theta)
        return restore_infinity(term + self._log_jacobian(points, observed, theta))

    def to_sum(
        self, x: Values, observed: Values, log_widths: Values, theta: Values, logs: Values | None
    ) -> tuple[Value, Values, Value]:
        """log t, the log of each interval's step in t, and the log of the observed dt/dx."""
        points = self._points(x, logs, theta)
        steps = [
            self.log_step(*point, log_width, theta)
            for point, log_width in zip(points, log_widths)
            if log_width is not None
        ]
        log_t = reduce(log_add, [point[2] for point in points])
        return log_t, steps, self._log_jacobian(points, observed, theta)

    def _points(
        self, x: Values, logs: Values | None, theta: Values
    ) -> list[tuple[Value, Value, Value]]:
        """Each component's x, log x and log t."""
        return [
            (own, log, self._log_t(own, log, theta)) for own, log in zip(x, finite_logs(x, logs))
        ]

    def _log_jacobian(self, points: Values, observed: Values, theta: Values) -> Value:
        slopes = [
            mask is not False and self.log_generator_slope(x, log_x, log_t, theta)
            for (x, log_x, log_t), mask in zip(points, observed)
        ]
        return observed_sum(observed, slopes)

    def _log_t(self, x: Value, log_x: Value, theta: Values) -> Value:
        if is_log_zero(log_x):
            return LOG_ZERO
        log_t = self.log_generator(x, log_x, theta)
        zero = least(value_of(log_x)) <= LOG_ZERO
        return np.where(log_x > LOG_ZERO, log_t, LOG_ZERO) if zero else log_t

    def merge_members(
        self, cumulative: Value, logs: Value, theta: Values, clusters: Clusters
    ) -> tuple[Value, Value, Value]:
        own = [clusters.spread(value) for value in theta]
        log_x = finite_log(cumulative) if logs is None else logs
        log_t = self._log_t(cumulative, log_x, own)
        # A cluster with no hazard gets some, and loses it again, so that no derivative is NaN.
        some = (log_total := clusters.log_total(log_t)) > LOG_ZERO
        log_total = np.where(some, log_total, 0.0)
        log_merged = self.log_inverse_generator(log_total, theta)
        merged = np.exp(log_merged)
        return (
            np.where(some, merged, 0.0) if logs is None else np.where(some, log_merged, LOG_ZERO),
            self.log_generator_slope(cumulative, log_x, log_t, own),
            self.log_generator_slope(merged, log_merged, log_total, theta),
        )

    def log_step(
        self, x: Value, log_x: Value, log_t: Value, log_width: Value, theta: Values
    ) -> Value:
        """log of the generator's growth from x, where its log is `log_t`, over a width."""

        def at(x: Value, log_x: Value, log_offset: Value, theta: Values) -> Values:
            point = x + np.exp(log_offset), log_add(log_x, log_offset)
            return *point, self.log_generator(*point, theta)

        def narrow(x: Value, log_x: Value, log_width: Value, theta: Values) -> Value:
            points = [at(x, log_x, log_width + np.log(node), theta) for node in legendre(4)[0]]
            slopes = [self.log_generator_slope(end, log, t, theta) for end, log, t in points]
            return log_width + log_sum(list(map(add, slopes, np.log(legendre(4)[1]))))

        log_end = at(x, log_x, log_width, theta)[2]
        if is_log_zero(log_x):
            return log_end
        growth = capped(log_end - log_t)
        step = log_end + log1mexp(growth)
        return recompute(step, growth < _NARROW, narrow, x, log_x, log_width, theta)

    def log_difference(self, order: Value, log_t: Value, steps: Values, theta: Values) -> Value:
        """log of the difference of psi's derivative of that `order` over all the log `steps`."""

        def slope(offset: Value, order: Value, log_t: Value, rest: Values, theta: Values) -> Value:
            return self.log_difference(order + 1, log_add(log_t, offset), rest, theta)

        def integral(order: Value, log_t: Value, steps: Values, theta: Values) -> Value:
            if self.log_frailty_mean and len(steps) > 2:
                return self.log_frailty_mean(order, log_t, steps, theta)
            *rest, shortest = (-step for step in largest_last([-step for step in steps]))
            return log_integral_from_zero(slope, shortest, order, log_t, rest, theta)

        if not steps:
            return self.log_derivative(order, log_t, theta)
        most = MOST_SHORT_STEPS if any_jet(log_t, *steps, *theta) else MOST_STEPS
        if self.log_frailty_mean and len(steps) > most:
            return integral(order, log_t, steps, theta)
        differences = Differences(self.log_derivative, self.exact_near_one, self.log_fall)
        value = differences.log(order, log_t, steps, theta)
        cancelled = np.isnan(value) & np.isfinite(sum(map(value_of, steps), value_of(log_t)))
        return recompute(value, cancelled, integral, order, log_t, steps, theta)

    def _log_own(self, log_x: Array, theta: Values) -> Array:
        return self.log_generator(np.exp(log_x), log_x, theta)

    def conditional(self, component: int, log_x: Array, given: Given, theta: Values) -> Array:
        if len(given) != 1 or not self.log_fall:
            return super().conditional(component, log_x, given, theta)
        log_t, log_step = (self._log_own(log, theta) for log in (*given.values(), log_x))
        return recompute(self.log_fall(1, log_t, log_step, theta), np.isinf(log_x), np.copy, log_x)

    def conditional_inverse(
        self, component: int, log_target: Array, given: Given, theta: Values
    ) -> Array:
        general = partial(super().conditional_inverse, component)
        if len(given) != 1 or not self.quick_inverse:
            return general(log_target, given, theta)

        def stalled(log_target: Array, log: Array, theta: Values) -> Array:
            return general(np.atleast_1d(log_target), dict.fromkeys(given, log), theta)

        (log,) = given.values()
        root = self.quick_inverse(log_target, log, theta)
        return recompute(root, ~np.isfinite(root), stalled, log_target, log, theta)

    def draw(self, size: int, theta: Values, rng: Any) -> list[Array]:
        if not self.draw_frailty:
            return super().draw(size, theta, rng)
        log_v = self.draw_frailty(size, theta, rng)
        logs = (np.log(exponentials(rng, size)) - log_v for _ in range(self.dim))
        return [self.log_inverse_generator(log_t, theta) for log_t in logs]

    def draw_members(self, owner: Array, place: Array, theta: Values, rng: Any) -> Array:
        if not (self.draw_frailty and self.open_ended):
            return super().draw_members(owner, place, theta, rng)
        log_v = self.draw_frailty(owner.max() + 1, theta, rng)[owner]
        log_t = np.log(exponentials(rng, len(owner))) - log_v
        return self.log_inverse_generator(log_t, [cut(value, owner) for value in theta])

    def kendall_tau(self, theta: Values) -> Array:
        """1 - 4 E t |psi'(t)|, over one component's t."""
        (nodes, weights), theta = exponential_rule(), on_new_axis(theta)
        log_t = self._log_own(nodes, theta)
        return 1 - 4 * weighted_mean(np.exp(log_t + self.log_derivative(1, log_t, theta)), weights)


def _log_quadrant(fall: Callable[..., Array], ends: Values, below: Values) -> Array:
    """A pair's chance that H is at most its end where `below`, and above it elsewhere; or NaN."""
    low, x = ends if below[0] else ends[::-1]
    if all(below):
        low, x = np.minimum(low, x), np.maximum(low, x)
    drop = fall(x, low)
    chance = np.exp(-x) * -np.expm1(-drop)
    sound = (drop < np.inf) & (np.minimum(low, x) > _SMALLEST)
    if all(below):
        whole = -np.expm1(-low)
        chance = whole - chance
        sound &= (chance > _UNCANCELLED * whole) & (x < np.inf)
    return np.where(sound & (chance > _SMALLEST), np.log(chance), np.nan)


def log_given_frailty(log_v: Value, log_t: Value, steps: Values) -> Value:
    """log of exp(-V t) prod(1 - exp(-V step))."""
    factors = (log_cdf(capped(log_v + step)) for step in steps)
    return reduce(add, factors, -np.exp(capped(log_v + log_t)))


def log_fastest_rate(log_t: Value, steps: Values) -> Array:
    finite = (np.where(step < _ENDLESS, value_of(step), -np.inf) for step in steps)
    return reduce(np.maximum, finite, value_of(log_t))
