"""The interface of a dependence model."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add
from typing import Any, TypeAlias

import numpy as np
from scipy import special, stats

from .._numerics.jet import Array, Value
from .._numerics.parameter import Parameter
from .._numerics.quadrature import exponential_rule

Values: TypeAlias = Sequence[Value]

#: The work doubles with each interval in a row.
MOST_INTERVALS = 12


def count_intervals(log_widths: Values) -> int:
    return sum(value is not None for value in log_widths)


def require_few_intervals(count: int) -> None:
    if count > MOST_INTERVALS:
        raise ValueError(
            f"At most {MOST_INTERVALS} components of one row can be bounded from above, as in a "
            f"cdf or by left or interval censoring; here {count} are."
        )


def largest_last(values: Values) -> list[Value]:
    """Move the largest to the end, element by element."""
    values = list(values)
    for j in range(1, len(values)):
        pair = values[j - 1], values[j]
        values[j - 1], values[j] = np.minimum(*pair), np.maximum(*pair)
    return values


def observed_sum(observed: Values, values: Values) -> Value:
    """The sum of the values whose masks are true."""
    terms = [
        x if mask is True else mask * x for mask, x in zip(observed, values) if mask is not False
    ]
    return reduce(add, terms) if terms else 0.0


def exponentials(rng: Any, size: Any) -> Array:
    """Unit exponential draws, none of which is 0."""
    return rng.standard_exponential(size) + 1e-20


def weighted_mean(values: Array, weights: Array) -> Array:
    """Apply a rule. Its farthest nodes, of no weight, may have overflowed."""
    return np.vecdot(np.where(np.isfinite(values) | (weights > 1e-13), values, 0.0), weights)


class Dependence:
    """An exchangeable joint survival function S of `dim` cumulative hazards H.

    A subclass is an immutable, hashable dataclass. `theta` holds values for its `parameters`.
    All arguments broadcast, callers silence floating-point warnings, and `log_term` and `log_box`
    take jets. Each H is finite; one that is 0 and not observed drops its component.
    """

    dim: int
    independent = False
    #: Its terms depend on the hazards through their sum, as under a frailty alone.
    additive = False
    sums_by_cluster = False

    @property
    def name(self) -> str:
        raise NotImplementedError

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return ()

    @property
    def is_copula(self) -> bool:
        """Whether each H is the marginal cumulative hazard, as it is not under a frailty."""
        return True

    def log_probability(
        self,
        cumulative: Values,
        observed: Values,
        log_widths: Values,
        theta: Values,
        logs: Values | None = None,
    ) -> Value:
        """A row's term for any pattern of censoring. `logs` has each log H, if one underflowed."""
        if count_intervals(log_widths):
            return self.log_box(cumulative, observed, log_widths, theta)
        term = self.log_term(cumulative, observed, theta)
        if logs is None:
            return term
        return self.mend_underflow(term, cumulative, lambda: logs, observed, theta)

    def log_term(self, cumulative: Values, observed: Values, theta: Values) -> Value:
        """log of S, differentiated and negated once in each H that is `observed` (a mask)."""
        raise NotImplementedError

    def log_box(
        self, cumulative: Values, observed: Values, log_widths: Values, theta: Values
    ) -> Value:
        """As `log_term`, with H confined to (H, H + width] wherever a log width is not None."""
        raise NotImplementedError

    def mend_underflow(
        self,
        term: Value,
        cumulative: Values,
        find_logs: Callable[[], Values],
        observed: Values,
        theta: Values,
    ) -> Value:
        """Correct a `log_term` where it depends on an H that has underflowed, from each log H."""
        return term

    def weighted_by_frailty(self) -> "Dependence":
        """The model whose terms have one more factor Z inside their mean over the frailty.

        Their ratio to this model's terms is the mean frailty given a row. They take no jets.
        """
        raise ValueError(
            f"The {self.name} has no frailty. Use `frailty_copula` with a `frailty` for one."
        )

    def log_hazard_shares(self, cumulative: Values, theta: Values) -> list[Array]:
        """log(-d log S / dH) for each component."""
        components = range(self.dim)
        log_survival = self.log_term(cumulative, [False] * self.dim, theta)
        return [
            self.log_term(cumulative, [j == k for k in components], theta) - log_survival
            for j in components
        ]

    def conditional(
        self, cumulative: Array, log_cumulative: Array, given: Values, theta: Values
    ) -> tuple[Array, Array]:
        """log G and log dG/dH, where G is one component's cumulative hazard given others' H.

        With nothing `given`, G is the marginal cumulative hazard.
        """
        raise NotImplementedError

    def conditional_inverse(self, log_target: Array, given: Values, theta: Values) -> Array:
        """The log H at which log G is `log_target`."""
        raise NotImplementedError

    def guesses(self, tau: Array) -> Sequence[Values]:
        """Starting values for samples whose Kendall's tau is about `tau`, most likely first."""
        return [()]

    def draw(self, size: int, theta: Values, rng: Any) -> list[Array]:
        """Draw log H for each component, from a `Generator` or a `RandomState`."""
        return self.from_independent([*np.log(exponentials(rng, (self.dim, size)))], theta)

    def from_independent(self, log_exponentials: Values, theta: Values) -> list[Array]:
        """Map logs of independent unit exponentials to log H, one component at a time."""
        logs = [self.conditional_inverse(log_exponentials[0], (), theta)]
        given = []
        for log_target in log_exponentials[1:]:
            given.append(np.exp(logs[-1]))
            logs.append(self.conditional_inverse(log_target, given, theta))
        return logs

    def rule(self, count: int, theta: Values, far: bool = False) -> tuple[list[Array], Array]:
        """Nodes log H and weights for means over `count` components, on a new last axis.

        A product rule serves pairs, and can reach `far` into the tails. More components get a fixed
        Sobol' set, good to about 1e-3.
        """
        if count <= 2:
            nodes, weights = exponential_rule(far)
            grid = [axis.ravel() for axis in np.meshgrid(*[nodes] * count)]
            weights = np.outer(weights, weights).ravel() if count == 2 else weights
        else:
            uniform = stats.qmc.Sobol(count, rng=0).random_base2(17).T
            grid, weights = list(np.log(-special.log1p(-uniform))), np.full(2**17, 2.0**-17)
        logs = self.from_independent(grid, [np.asarray(value)[..., None] for value in theta])
        return list(np.broadcast_arrays(*logs)), weights

    def log_density_mean(self, theta: Values) -> Array:
        """The mean log density of the survival copula: the components' mutual information."""
        logs, weights = self.rule(self.dim, theta)
        theta = [np.asarray(value)[..., None] for value in theta]
        cumulative = [np.exp(log) for log in logs]
        total = self.log_term(cumulative, [True] * self.dim, theta)
        for value, log in zip(cumulative, logs):
            log_marginal, log_slope = self.conditional(value, log, (), theta)
            total = total + np.exp(log_marginal) - log_slope
        return weighted_mean(total, weights)

    def kendall_tau(self, theta: Values) -> Array:
        raise NotImplementedError

    def spearman_rho(self, theta: Values) -> Array:
        raise NotImplementedError

    def medial_correlation(self, theta: Values) -> Array:
        raise NotImplementedError

    def tail_dependence(self, theta: Values) -> tuple[Array, Array]:
        """The lower and the upper coefficient."""
        raise NotImplementedError
