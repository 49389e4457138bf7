"""The interface of a dependence model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, ClassVar, TypeAlias

import numpy as np
from scipy import stats

from .._numerics.jet import Array, Value, any_jet
from .._numerics.parameter import Parameter
from .._numerics.quadrature import exponential_rule
from .._numerics.special import LOG_2
from .._numerics.subsets import leaves, recompute, shape_of
from . import corners
from .boxes import MOST_NESTED, log_integrated_box
from .clusters import Clusters, History, Members
from .conditioning import Conditioning
from .entries import Logs, count_intervals, exponentials
from .entries import Values as Values
from .logs import LOG_ZERO
from .means import SOBOL_POINTS, SobolDraws, on_new_axis, representable, rule_mean

#: The log H of some components, by their positions.
Given: TypeAlias = Mapping[int, Value]


@dataclass(frozen=True)
class Dependence:
    """A joint survival function S of `dim` cumulative hazards H.

    A subclass must give `name`, `parameters` and `log_term`. Every other method has a correct
    default, to be overridden for speed or for the far tails.

    `theta` holds values for the `parameters`. All arguments broadcast, callers silence
    floating-point warnings, and `log_term` and `log_box` take jets. Each H is finite; one that is
    0 and not observed drops its component. `logs`, unless None, has each log H, which still holds
    where an H has underflowed: see `finite_logs`.
    """

    dim: int

    #: The largest `dim` that its formulas take.
    most_components: ClassVar[Any] = 2
    #: Whether each H is the marginal cumulative hazard, as it is not under a frailty.
    is_copula = True

    # Traits that save work, or allow more, where they hold.

    independent = False
    #: The order of the components does not matter.
    exchangeable = False
    #: It is its own rotation by 180 degrees.
    symmetric = False
    #: Its terms are smooth at H = 0, and need no `logs`.
    smooth_at_zero = False
    #: A log survival near 0 has all its digits.
    exact_near_one = False
    #: A few terms cost less than its `log_box`, so a fit sums them wherever they do not cancel.
    cheap_terms = False
    #: Its terms depend on the hazards through their sum, as under a frailty alone.
    additive = False
    #: It has `merge_members`, so a cluster's cost is linear in its size.
    sums_by_cluster = False
    #: Its terms take lists of any length, whatever `dim` is.
    open_ended = property(lambda self: self.sums_by_cluster)

    # The three required members.

    @property
    def name(self) -> str:
        raise NotImplementedError

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        raise NotImplementedError

    def log_term(self, H: Values, observed: Values, theta: Values, logs: Logs = None) -> Value:
        """log of S, differentiated and negated once in each H that is `observed`.

        An entry of `observed` is a bool, or a mask by row. A `log_box` that also serves rows with
        no widths may stand in for it.
        """
        if type(self).log_box is Dependence.log_box:
            raise NotImplementedError
        return self.log_box(H, observed, [None] * len(H), theta, logs)

    # Parameters and subsets of the components.

    def admits(self, theta: Values) -> Value:
        """Where values that are each in their own domain go together. Elsewhere terms are NaN."""
        return True

    def require(self, theta: Values) -> None:
        if (valid := self.admits(theta)) is not True and not np.all(valid):
            names = ", ".join(parameter.name for parameter in self.parameters)
            raise ValueError(f"The {self.name} does not admit these values of {names} together.")

    def guesses(self, tau: Array) -> Sequence[Values]:
        """Starting values for samples whose Kendall's tau is about `tau`, most likely first."""
        if not self.parameters:
            return [()]
        grid, strengths = _candidates(self)
        nearest = np.nanargmin(np.abs(strengths - np.nan_to_num(tau)[..., None]), axis=-1)
        return [[values[nearest] for values in grid]]

    def marginal(self, components: Sequence[int], theta: Values) -> tuple["Dependence", Values]:
        """The model of some components, in that order, and its own `theta`."""
        order = sorted(components) if self.exchangeable else list(components)
        whole = order == list(range(self.dim))
        return self if whole else Subset(len(order), self, tuple(order)), theta

    # Censored rows.

    def log_probability(
        self, H: Values, observed: Values, log_widths: Values, theta: Values, logs: Logs = None
    ) -> Value:
        """A row's term for any pattern of censoring: the one entry point of a likelihood."""
        if not (count := count_intervals(log_widths)):
            return self.log_term(H, observed, theta, logs)
        row = H, observed, log_widths, theta, logs
        summed = self.cheap_terms and count <= 2 and not logs
        if not (summed and any_jet(*H, *log_widths, *theta)):
            return self.log_box(*row)
        box = corners.log_box(self, *row[:4])
        return recompute(box, np.isnan(box), self.log_box, *row)

    def log_box(
        self, H: Values, observed: Values, log_widths: Values, theta: Values, logs: Logs = None
    ) -> Value:
        """As `log_term`, with H confined to (H, H + width] wherever a log width is not None."""
        row = H, observed, log_widths, theta, logs
        if count_intervals(log_widths) > MOST_NESTED:
            return corners.log_box(self, *row[:4])
        box = np.full(shape_of(*leaves(row)), np.nan) if logs else corners.log_box(self, *row[:4])
        integral = partial(log_integrated_box, self.log_probability)
        return recompute(box, np.isnan(box), integral, *row)

    def log_hazard_shares(self, H: Values, theta: Values, logs: Logs = None) -> list[Array]:
        """log(-d log S / dH) for each component."""
        masks = [[j == k for k in range(self.dim)] for j in range(-1, self.dim)]
        log_survival, *terms = (self.log_term(H, mask, theta, logs) for mask in masks)
        return [term - log_survival for term in terms]

    # Short formulas, for the few families that have them.

    #: A method (H, observed, below, theta), if there is one: the term in which H is an upper
    #: bound in the rows marked `below`. It saves `Rotated` a call for each pattern of those.
    log_orthant: ClassVar[Callable[..., Value] | None] = None

    def quick_box(
        self, start: Values | None, widths: Values, theta: Values
    ) -> tuple[Array, float] | None:
        """A box's probability by a short formula, if any, and the least value to be trusted."""
        return None

    def quick_conditional(
        self, component: int, H: Array, given: Given, theta: Values
    ) -> tuple[Array, Array] | None:
        """G and log dG/dH by a short formula, if there is one that holds for every H."""
        return None

    # Clusters.

    def log_cluster_terms(
        self, members: Members, theta: Values, clusters: Clusters
    ) -> tuple[Value, Value]:
        """Parts by member and by cluster, which add up to `log_probability` for each cluster.

        `theta` is by cluster.
        """

        def from_logs(logs: Values, observed: Values, widths: Values, theta: Values) -> Value:
            return self.log_probability([*map(np.exp, logs)], observed, widths, theta, logs)

        history, by_member, by_cluster = self.history(members, theta, clusters)
        dim = None if self.open_ended else self.dim
        if members.logs is None:
            return by_member, history.apply(self.log_probability, dim, theta) + by_cluster
        return by_member, history.apply(from_logs, dim, theta, absent=LOG_ZERO) + by_cluster

    def history(
        self, members: Members, theta: Values, clusters: Clusters
    ) -> tuple[History, Value, Value]:
        """See `History.of`."""
        merge = partial(self.merge_members, theta=theta, clusters=clusters)
        return History.of(members, clusters, merge if self.sums_by_cluster else None)

    def merge_members(
        self, H: Value, logs: Value, theta: Values, clusters: Clusters
    ) -> tuple[Value, Value, Value]:
        """Where S depends on a sum t: the one H that gives a cluster's t, or with `logs` its log.

        Then log dt/dH at each member, and at that one H.
        """
        raise NotImplementedError

    def draw_members(self, owner: Array, place: Array, theta: Values, rng: Any) -> Array:
        """Draw log H for members with these clusters and places in them. `theta` is by cluster."""
        return np.array(self.draw(owner.max() + 1, theta, rng))[place, owner]

    # One component given others. With none given, these are its marginal law.

    def conditioning(self, component: int, given: Given) -> Conditioning:
        return Conditioning(self.log_probability, self.dim, component, tuple(given))

    def conditional(self, component: int, log_H: Array, given: Given, theta: Values) -> Array:
        """log G, the log cumulative hazard of one component, given others."""
        if self.is_copula and not given:
            return log_H
        return self.conditioning(component, given).log_total(log_H, [*given.values()], theta)

    def conditional_slope(
        self, component: int, log_H: Array, log_total: Array, given: Given, theta: Values
    ) -> Array:
        """log dG/dH, where log G is `log_total`."""
        if self.is_copula and not given:
            return np.zeros_like(log_H)
        ratios = self.conditioning(component, given)
        return ratios.log_slope(log_H, log_total, [*given.values()], theta)

    def conditional_inverse(
        self, component: int, log_target: Array, given: Given, theta: Values
    ) -> Array:
        """The log H at which log G is `log_target`."""
        if self.is_copula and not given:
            return log_target
        ratios = self.conditioning(component, given)
        return ratios.inverse(log_target, log_target, [*given.values()], theta)

    # Draws and means.

    def draw(self, size: int, theta: Values, rng: Any) -> list[Array]:
        """Draw log H for each component, from a `Generator` or a `RandomState`."""
        return self.from_independent([*np.log(exponentials(rng, (self.dim, size)))], theta)

    def from_independent(self, log_exponentials: Values, theta: Values) -> list[Array]:
        """Map logs of independent unit exponentials to log H, one component at a time."""
        logs: dict[int, Array] = {}
        for j, log_target in enumerate(log_exponentials):
            logs[j] = self.conditional_inverse(j, log_target, logs, theta)
        return list(logs.values())

    def rule(self, theta: Values, far: bool = False) -> tuple[list[Array], Array]:
        """Nodes log H and weights for means, on a new last axis.

        A product rule serves pairs, and can reach `far` into the tails. More components get a fixed
        Sobol' set, good to about 1e-3.
        """
        if self.dim > 2:
            logs = self.draw(SOBOL_POINTS, on_new_axis(theta), SobolDraws(self.dim))
            return list(np.broadcast_arrays(*logs)), np.full(SOBOL_POINTS, 1 / SOBOL_POINTS)
        nodes, weights = exponential_rule(far)
        grid = [axis.ravel() for axis in np.meshgrid(*[nodes] * self.dim)]
        weights = np.outer(weights, weights).ravel() if self.dim == 2 else weights
        return list(np.broadcast_arrays(*self.from_independent(grid, on_new_axis(theta)))), weights

    def log_density_mean(self, theta: Values) -> Array:
        """The mean log density of the survival copula: the components' mutual information."""

        def log_density(logs: Values, theta: Values) -> Array:
            total = self.log_term([np.exp(log) for log in logs], [True] * self.dim, theta, logs)
            for j, log in enumerate(logs):
                own = self.conditional(j, log, {}, theta)
                total = total + np.exp(own) - self.conditional_slope(j, log, own, {}, theta)
            return total

        return rule_mean(self, log_density, theta)

    # Measures of a pair, which `marginal` takes from more components.

    def kendall_tau(self, theta: Values) -> Array:
        def survival(logs: Values, theta: Values) -> Array:
            return np.exp(self.log_term([*map(np.exp, logs)], [False] * 2, theta, logs))

        return 4 * rule_mean(self, survival, theta) - 1

    def spearman_rho(self, theta: Values) -> Array:
        def squared_gap(logs: Values, theta: Values) -> Array:
            u, v = (np.exp(-np.exp(self.conditional(0, log, {}, theta))) for log in logs)
            return (u - v) ** 2

        return 1 - 6 * rule_mean(self, squared_gap, theta)

    def medial_correlation(self, theta: Values) -> Array:
        """From the joint survival over the marginal one, which holds if the median overflows."""
        log_H = representable(self.conditional_inverse(0, np.log([LOG_2]), {}, theta))
        joint = self.log_term([np.exp(log_H)] * 2, [False] * 2, theta)
        return np.expm1(LOG_2 + joint + np.exp(self.conditional(0, log_H, {}, theta)))

    def tail_dependence(self, theta: Values) -> tuple[Array, Array]:
        """A copula's lower and upper coefficient, extrapolated from far along the diagonal."""
        depth, theta, beyond = np.array([100.0, 200.0, 300.0]), on_new_axis(theta), [False] * 2
        lower = self.log_probability([0.0, 0.0], beyond, [-depth] * 2, theta)
        upper = self.log_term([depth] * 2, beyond, theta)
        return _limit(np.exp(lower + depth)), _limit(np.exp(upper + depth))


@dataclass(frozen=True)
class Subset(Dependence):
    """Some components of a copula, with the others dropped."""

    model: Dependence
    components: tuple[int, ...]

    name = property(lambda self: self.model.name)
    parameters = property(lambda self: self.model.parameters)

    def log_box(
        self, H: Values, observed: Values, log_widths: Values, theta: Values, logs: Logs = None
    ) -> Value:
        def placed(values: Values, dropped: Value) -> Values:
            own = dict(zip(self.components, values))
            return [own.get(j, dropped) for j in range(self.model.dim)]

        row = placed(H, 0.0), placed(observed, False), placed(log_widths, None)
        return self.model.log_probability(*row, theta, logs and placed(logs, -np.inf))


@lru_cache(maxsize=32)
def _candidates(model: Dependence) -> tuple[list[Array], Array]:
    """Scattered values of the parameters, and their medial correlations, which are near tau."""
    spread = 8 * stats.qmc.Sobol(len(model.parameters), rng=0).random_base2(8).T - 4
    grid = [np.clip(p.inverse_link(z), *p.search) for p, z in zip(model.parameters, spread)]
    pair, own = model.marginal((0, 1), grid)
    with np.errstate(all="ignore"):
        return grid, np.where(model.admits(grid), pair.medial_correlation(own), np.nan)


def _limit(values: Array) -> Array:
    """Aitken's limit of three terms on the last axis. Differences at rounding level are noise."""
    first, second, third = np.moveaxis(values, -1, 0)
    step, bend = third - second, third - 2 * second + first
    limit = np.where(np.abs(bend) > 1e-11, third - step * step / bend, third)
    return np.where(limit < 1e-15, 0.0, limit)
