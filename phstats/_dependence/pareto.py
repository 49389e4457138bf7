"""The Pareto copula: Clayton's, on the survival scale.

With t = H / alpha and D = log(sum(exp(t)) - (dim - 1)), the log survival function is -alpha * D.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import numpy as np
from scipy import special

from .._numerics.blocks import elementwise
from .._numerics.jet import Array, Jet, Value, any_jet, compose, localise, value_of
from .._numerics.parameter import Parameter
from .._numerics.ranges import greatest, within
from .._numerics.special import LOG_2, log_cdf, log_expm1_exp, log_softplus
from .dependence import Dependence, Values, observed_sum
from .pareto_intervals import log_interval_factor, pair_cdf
from .pareto_rho import spearman_rho

ALPHA = Parameter(
    "alpha",
    search=(1e-4, 1e6),
    edges=(
        "the components tend to perfect dependence",
        "the components tend to independence (this copula has no negative dependence)",
    ),
    offset=0.5,
    inverted=True,
)


def split_total(t: Values) -> tuple[Value, Value]:
    """Return M = max(t) and R = D - M, so that callers can cancel M on paper."""
    largest, rest = t[0], None
    for new in t[1:]:
        smaller, overtaken = np.minimum(largest, new), rest is not None and new > largest
        largest = np.maximum(largest, new)
        ratio = np.exp(smaller - largest)
        share = -np.expm1(-smaller) * ratio
        rest = share if rest is None else share + rest * np.where(overtaken, ratio, 1.0)
    return largest, 0.0 if rest is None else np.log1p(rest)


def _plain_total(t: Values) -> Array | None:
    """D by its definition, unless that would overflow."""
    if not all(greatest(value) < 700.0 for value in t):
        return None
    return np.log1p(reduce(add, map(np.expm1, t)))


def pair_probability(start: Values | None, widths: Values, alpha: Value) -> Array:
    """P(start < H <= start + width) in both components, as a sum of positive terms.

    This is `log_box` without its logarithms. It is not finite, or is 0, where it overflows.
    """
    first, second = (np.expm1(width / alpha) for width in widths)
    if start is None:
        return pair_cdf(first, second, -widths[0], -widths[1], alpha)
    excesses = [np.expm1(value / alpha) for value in start]
    excess = excesses[0] + excesses[1]
    total = excess + 1.0
    first *= (excesses[0] + 1.0) / total
    second *= (excesses[1] + 1.0) / total
    logs = np.log1p(first) * -alpha, np.log1p(second) * -alpha
    return pair_cdf(first, second, *logs, alpha) * np.exp(np.log1p(excess) * -alpha)


def orthant_probability(cumulative: Values, alpha: Value) -> Array:
    """P(H <= cumulative) in all components, by inclusion-exclusion: it errs by about 2**dim eps."""

    def alternating_sum(excess: Value, rest: Values) -> Value:
        if not rest:
            return np.exp(np.log1p(excess) * -alpha)
        return alternating_sum(excess, rest[1:]) - alternating_sum(excess + rest[0], rest[1:])

    excesses = [np.expm1(value / alpha) for value in cumulative]
    return np.where(reduce(add, excesses) < np.inf, alternating_sum(0.0, excesses), np.nan)


def _count(observed: Values) -> Value:
    return sum(observed, 0.0)


@dataclass(frozen=True)
class Pareto(Dependence):
    dim: int = 2
    name = "Pareto copula"
    parameters = (ALPHA,)

    def log_term(self, cumulative: Values, observed: Values, theta: Values) -> Value:
        alpha, count = value_of(theta[0]), _count(observed)
        t = [value_of(value) / alpha for value in cumulative]
        ranks, plain = range(1, self.dim), not any_jet(*cumulative, *theta)
        rising = reduce(add, (np.log1p(i / alpha) * (count > i) for i in ranks))
        if plain and (total := _plain_total(t)) is not None:
            return (observed_sum(observed, t) + rising) - (alpha + count) * total
        largest, rest = split_total(t)
        gaps = [value - largest for value in t]
        term = observed_sum(observed, gaps) - alpha * largest - (alpha + count) * rest
        if plain:
            return term + rising
        shares = [np.exp(gap - rest) for gap in gaps]
        local = _derivatives(term + rising, t, shares, largest + rest, observed, count, alpha)
        for i in ranks:
            fall = i / (alpha * (alpha + i)) * (count > i)
            local.first[self.dim] -= fall
            local.second[self.dim, self.dim] += fall * (1 / alpha + 1 / (alpha + i))
        return compose(local, [*cumulative, *theta])

    def log_box(
        self, cumulative: Values, observed: Values, log_widths: Values, theta: Values
    ) -> Value:
        widths = {j: value for j, value in enumerate(log_widths) if value is not None}
        factor = partial(self._log_factor, list(widths), _count(observed))
        term = self.log_term(cumulative, observed, theta)
        return term + localise(factor, *theta, *cumulative, *widths.values())

    def _log_factor(self, bounded: list[int], count: Value, alpha: Value, *rest: Value) -> Value:
        inverse, log_alpha = 1.0 / alpha, np.log(alpha)
        t = [value * inverse for value in rest[: self.dim]]
        # Components that start from H = 0, as left-censored ones do, add nothing to D.
        moving = [value for value, raw in zip(t, rest) if np.ndim(value_of(raw)) or raw > 0]
        largest, remainder = split_total(moving or [0.0])
        log_reaches = [
            (t[j] - largest - remainder) + log_expm1_exp(log_width - log_alpha)
            for j, log_width in zip(bounded, rest[self.dim :])
        ]
        return log_interval_factor(log_reaches, alpha + count)

    def log_hazard_shares(self, cumulative: Values, theta: Values) -> list[Array]:
        t = [value / theta[0] for value in cumulative]
        if (total := _plain_total(t)) is not None:
            return [value - total for value in t]
        largest, rest = split_total(t)
        return [value - largest - rest for value in t]

    def conditional(
        self, cumulative: Array, log_cumulative: Array, given: Values, theta: Values
    ) -> tuple[Array, Array]:
        if not given:
            return log_cumulative, np.zeros_like(cumulative)
        (alpha,) = theta
        t, others = cumulative / alpha, [value / alpha for value in given]
        given_largest, given_rest = split_total(others)
        power = alpha + len(given)
        if within(t, 1e-100, 700.0) and greatest(given_largest) < 400.0:
            minus_given = -given_rest - given_largest
            growth = np.log1p(np.expm1(t) * np.exp(minus_given))
            return np.log(growth * power), (t + minus_given - growth) + np.log(power / alpha)
        log_odds = (t - given_largest - given_rest) + log_cdf(log_cumulative - np.log(alpha))
        largest, rest = split_total([t, *others])
        log_share = np.where(t < np.inf, t - largest - rest, 0.0)
        return np.log(power) + log_softplus(log_odds), np.log(power / alpha) + log_share

    def conditional_inverse(self, log_target: Array, given: Values, theta: Values) -> Array:
        if not given:
            return log_target
        (alpha,) = theta
        largest, rest = split_total([value / alpha for value in given])
        log_odds = log_expm1_exp(log_target - np.log(alpha + len(given)))
        return np.log(alpha) + log_softplus(largest + (rest + log_odds))

    def guesses(self, tau: Array) -> Sequence[Values]:
        return [((1 / np.clip(tau, 0.02, 0.98) - 1) / 2,)]

    def log_density_mean(self, theta: Values) -> Array:
        # Each t has mean 1 / alpha, and D has the mean of 1 / (alpha + i) summed over i.
        (alpha,) = theta
        return reduce(
            add, (np.log1p(i / alpha) - (self.dim - i) / (alpha + i) for i in range(1, self.dim))
        )

    def kendall_tau(self, theta: Values) -> Array:
        return 1 / (2 * theta[0] + 1)

    def spearman_rho(self, theta: Values) -> Array:
        return elementwise(spearman_rho, theta[0], size=8)  # each takes 10,000 nodes

    def medial_correlation(self, theta: Values) -> Array:
        (alpha,) = theta
        # 4 S = exp(delta) at the medians. Each form of delta cancels on the other side of 1.
        weak = -alpha * np.log1p(-(np.expm1(-LOG_2 / alpha) ** 2))
        strong = LOG_2 - alpha * np.log1p(-np.expm1(-LOG_2 / alpha))
        return np.expm1(np.where(alpha > 1, weak, strong))

    def tail_dependence(self, theta: Values) -> tuple[Array, Array]:
        return np.zeros_like(theta[0]), special.exp2(-theta[0])


def _derivatives(
    term: Array,
    t: Values,
    shares: Values,
    total: Array,
    observed: Values,
    count: Value,
    alpha: Value,
) -> Jet:
    """The term as a jet in (H..., alpha). ``shares[j]`` is dD/dt_j."""
    own, inverse = len(t), 1.0 / alpha
    slope = (alpha + count) * inverse
    curvature = slope * inverse
    weighted = [share * value for share, value in zip(shares, t)]
    mean = reduce(add, weighted)
    jet, scatter = Jet(term, {}, {}), 0.0
    for j, share in enumerate(shares):
        jet.first[j] = inverse * observed[j] - slope * share
        bent, deviation = curvature * share, t[j] - mean
        jet.second[j, j] = bent * (share - 1.0)
        for k in range(j + 1, own):
            jet.second[j, k] = bent * shares[k]
        jet.second[j, own] = bent * deviation - inverse * (jet.first[j] + share)
        scatter = scatter + weighted[j] * deviation
    surplus = (observed_sum(observed, t) - count * mean) * inverse
    jet.first[own] = (mean - total) - surplus
    jet.second[own, own] = (2.0 * inverse) * surplus - curvature * scatter
    return jet
