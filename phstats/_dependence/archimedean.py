"""Copulas of the form psi(t), where t is the sum of a generator over the components.

psi is the Laplace transform of a frailty V, given which the components are independent.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from .._numerics.blocks import cut, elementwise
from .._numerics.jet import Array, Value, any_jet, localise, value_of
from .._numerics.quadrature import exponential_rule, legendre
from .._numerics.ranges import least
from .._numerics.special import log1mexp, log_sum
from .._numerics.subsets import by_case, recompute, shape_of
from .clusters import Clusters
from .corners import is_quadrant
from .dependence import Dependence, Given, Values
from .differences import ENDLESS, Differences
from .entries import Logs, exponentials, observed_sum
from .independence import Independence
from .logs import LOG_ZERO, capped, finite_log, finite_logs, is_log_zero, log_add, restore_infinity
from .means import on_new_axis, weighted_mean

#: What a family tends to at its edges.
INDEPENDENT = "the components tend to independence (this copula has no negative dependence)"
PERFECT = "the components tend to perfect dependence"
#: Where the generator grows by less than this share, its slope is integrated.
_NARROW = 0.02
#: `_log_quadrant` is trusted above this value, and where its one difference keeps this share.
_SMALLEST, _UNCANCELLED = 1e-140, 1e-2


class Archimedean(Dependence):
    """A subclass must give `name`, `parameters`, `log_generator` and `log_derivative`.

    The hooks that are None by default save time or reach further into the tails.
    An entry of `observed` may be a count, of members that stand together in one entry.
    """

    exchangeable = sums_by_cluster = cheap_terms = True
    #: A method (order, log t, log step, theta) for orders 0 and 1, if there is a closed form:
    #: the log of the amount by which `log_derivative` falls over a step in t.
    log_fall: Callable[..., Value] | None = None
    #: A method (H, other, theta) for arrays, if there is a short formula: how far a pair's log
    #: survival is below -H. It may overflow or underflow.
    quick_fall: Callable[..., Array] | None = None
    #: A method (log G, the given log H, theta), if there is one, for `conditional_inverse` given
    #: one component. Where it is not finite, the general route takes over.
    quick_inverse: Callable[..., Array] | None = None
    #: A method (size, theta, rng) that draws log V, if there is one.
    draw_frailty: Callable[..., Array] | None = None
    #: A method (order, log t, log steps, theta), if there is one: the log mean of V**order times
    #: `differences.log_given_frailty`. A family of more than three components needs it.
    log_frailty_mean: Callable[..., Value] | None = None

    def log_generator(self, H: Value, log_H: Value, theta: Values) -> Value:
        """Required: the log t at which psi(t) = exp(-H)."""
        raise NotImplementedError

    def log_derivative(self, order: Value, log_t: Value, theta: Values) -> Value:
        """Required: log of the absolute value of a derivative of psi. `order` may vary by row."""
        raise NotImplementedError

    def log_generator_slope(self, H: Value, log_H: Value, log_t: Value, theta: Values) -> Value:
        """log dt/dx, at a component's own t."""
        return -H - self.log_derivative(1, log_t, theta)

    def log_inverse_generator(self, log_t: Value, theta: Values) -> Value:
        """log H, where psi(t) = exp(-H)."""
        if self.log_fall:
            return self.log_fall(0, LOG_ZERO, log_t, theta)
        return np.log(-self.log_derivative(0, log_t, theta))

    def marginal(self, components: Sequence[int], theta: Values) -> tuple[Dependence, Values]:
        count = len(components)
        return (replace(self, dim=count), theta) if count > 1 else (Independence(), ())

    def log_box(
        self, H: Values, observed: Values, log_widths: Values, theta: Values, logs: Logs = None
    ) -> Value:
        row = H, observed, log_widths, theta, logs
        plain = not (any(map(np.any, observed)) or any_jet(*H, *log_widths, *theta))
        if not (self.quick_fall and plain and is_quadrant(H, observed, log_widths)):
            return self._log_any_box(*row)
        box = _log_quadrant(partial(self.quick_fall, theta=theta), H, log_widths)
        return recompute(box, np.isnan(box), self._log_any_box, *row)

    def _log_any_box(
        self, H: Values, observed: Values, log_widths: Values, theta: Values, logs: Logs
    ) -> Value:
        log_t, steps, log_jacobian = self.to_sum(H, observed, log_widths, theta, logs)
        box = localise(self._differences.log, sum(observed), log_t, steps, theta)
        return restore_infinity(box + log_jacobian)

    @property
    def _differences(self) -> Differences:
        hooks = self.exact_near_one, self.log_fall, self.log_frailty_mean
        return Differences(self.log_derivative, *hooks)

    def log_orthant(self, H: Values, observed: Values, below: Values, theta: Values) -> Value:
        """Rows are grouped by how many steps they have. Those with many share one integral."""

        def box(
            count: int, order: Value, below: Values, log_t: Value, own: Values, theta: Values
        ) -> Value:
            if count > 2 and self.log_frailty_mean:
                steps = [np.where(mask, step, ENDLESS) for mask, step in zip(below, own)]
                return self.log_frailty_mean(order, log_t, steps, theta)
            places = np.cumsum(np.broadcast_arrays(*below), axis=0) * np.broadcast_arrays(*below)
            steps = [observed_sum([*(places == k + 1)], own) for k in range(count)]
            return localise(self._differences.log, order, log_t, steps, theta)

        points = self._points(H, None, theta)
        own = [point[2] for point in points]
        log_t = reduce(log_add, [np.where(mask, LOG_ZERO, t) for mask, t in zip(below, own)])
        count = np.minimum(sum(below), 3) if self.log_frailty_mean else sum(below)
        count = np.broadcast_to(count, shape_of(count, log_t, *theta))
        term = localise(partial(by_case, count, box), sum(observed), below, log_t, own, theta)
        return restore_infinity(term + self._log_jacobian(points, observed, theta))

    def to_sum(
        self, H: Values, observed: Values, log_widths: Values, theta: Values, logs: Logs
    ) -> tuple[Value, Values, Value]:
        """log t, the log of each interval's step in t, and the log of the observed dt/dx."""
        points = self._points(H, logs, theta)
        steps = [
            self.log_step(*point, log_width, theta)
            for point, log_width in zip(points, log_widths)
            if log_width is not None
        ]
        log_t = reduce(log_add, [point[2] for point in points])
        return log_t, steps, self._log_jacobian(points, observed, theta)

    def _points(self, H: Values, logs: Logs, theta: Values) -> list[tuple[Value, Value, Value]]:
        """Each component's H, log H and log t."""
        return [
            (own, log, self._log_t(own, log, theta)) for own, log in zip(H, finite_logs(H, logs))
        ]

    def _log_jacobian(self, points: Values, observed: Values, theta: Values) -> Value:
        slopes = [
            mask is not False and self.log_generator_slope(H, log_H, log_t, theta)
            for (H, log_H, log_t), mask in zip(points, observed)
        ]
        return observed_sum(observed, slopes)

    def _log_t(self, H: Value, log_H: Value, theta: Values) -> Value:
        if is_log_zero(log_H):
            return LOG_ZERO
        log_t = self.log_generator(H, log_H, theta)
        zero = least(value_of(log_H)) <= LOG_ZERO
        return np.where(log_H > LOG_ZERO, log_t, LOG_ZERO) if zero else log_t

    def merge_members(
        self, H: Value, logs: Value, theta: Values, clusters: Clusters
    ) -> tuple[Value, Value, Value]:
        own = [clusters.spread(value) for value in theta]
        log_H = finite_log(H) if logs is None else logs
        log_t = self._log_t(H, log_H, own)
        # A cluster with no hazard gets a trace, and loses it again, so that no derivative is NaN.
        some = (log_total := clusters.log_total(log_t)) > LOG_ZERO
        log_total = np.where(some, log_total, -100.0)
        log_merged = self.log_inverse_generator(log_total, theta)
        merged = np.exp(log_merged)
        return (
            np.where(some, merged, 0.0) if logs is None else np.where(some, log_merged, LOG_ZERO),
            self.log_generator_slope(H, log_H, log_t, own),
            self.log_generator_slope(merged, log_merged, log_total, theta),
        )

    def log_step(
        self, H: Value, log_H: Value, log_t: Value, log_width: Value, theta: Values
    ) -> Value:
        """log of the generator's growth from H, where its log is `log_t`, over a width."""

        def at(H: Value, log_H: Value, log_offset: Value, theta: Values) -> Values:
            point = H + np.exp(log_offset), log_add(log_H, log_offset)
            return *point, self.log_generator(*point, theta)

        def narrow(H: Value, log_H: Value, log_width: Value, theta: Values) -> Value:
            points = [at(H, log_H, log_width + np.log(node), theta) for node in legendre(4)[0]]
            slopes = [self.log_generator_slope(end, log, t, theta) for end, log, t in points]
            return log_width + log_sum(list(map(add, slopes, np.log(legendre(4)[1]))))

        log_end = at(H, log_H, log_width, theta)[2]
        if is_log_zero(log_H):
            return log_end
        growth = capped(log_end - log_t)
        step = log_end + log1mexp(growth)
        return recompute(step, growth < _NARROW, narrow, H, log_H, log_width, theta)

    def _log_own(self, log_H: Array, theta: Values) -> Array:
        return self.log_generator(np.exp(log_H), log_H, theta)

    def conditional(self, component: int, log_H: Array, given: Given, theta: Values) -> Array:
        if len(given) != 1 or not self.log_fall:
            return super().conditional(component, log_H, given, theta)
        log_t, log_step = (self._log_own(log, theta) for log in (*given.values(), log_H))
        return recompute(self.log_fall(1, log_t, log_step, theta), np.isinf(log_H), np.copy, log_H)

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

    def spearman_rho(self, theta: Values) -> Array:
        """12 E (S - u v) for independent u and v.

        The variables are the lesser H and the other's excess over it. Logs of those resolve the
        ridge that strong dependence has on the diagonal.
        """

        def mean(_: Array, *theta: Value) -> Array:
            nodes, weights = exponential_rule()
            lesser, excess = np.exp(nodes)[:, None] / 2, np.exp(nodes)
            H = np.broadcast_arrays(lesser, lesser + excess)
            log_survival = self.log_term(H, [False] * 2, on_new_axis(on_new_axis(theta)))
            gaps = np.exp(log_survival) * -np.expm1(-(H[0] + H[1]) - log_survival)
            return 12 * gaps @ weights @ weights

        return elementwise(mean, np.zeros(()), *theta, size=8)  # each takes 10,000 nodes


def _log_quadrant(fall: Callable[..., Array], starts: Values, log_widths: Values) -> Array:
    """A pair's box from a `quick_fall`, or NaN. One H is an upper bound, or both are."""
    bounds = [np.exp(log) for log in log_widths if log is not None]
    if both := len(bounds) == 2:
        low, H = np.minimum(*bounds), np.maximum(*bounds)
    else:
        low, H = bounds[0], starts[log_widths[0] is not None]
    drop = fall(H, low)
    chance = np.exp(-H) * -np.expm1(-drop)
    sound = (drop < np.inf) & (np.minimum(low, H) > _SMALLEST)
    if both:
        whole = -np.expm1(-low)
        chance = whole - chance
        sound &= (chance > _UNCANCELLED * whole) & (np.inf > H)
    return np.where(sound & (chance > _SMALLEST), np.log(chance), np.nan)
