"""The terms of Clayton's copula with their derivatives, in alpha = 1 / theta.

With t = H / alpha and D = log(sum(exp(t)) - (dim - 1)), the log survival function is -alpha * D.
"""

from functools import reduce
from operator import add

import numpy as np

from ..._numerics.jet import Array, Jet, Value, any_jet, compose, value_of, wants_hessian
from ..._numerics.ranges import greatest
from ..._numerics.rising import log_rising
from ..entries import Values, observed_sum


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


def plain_total(t: Values) -> Array | None:
    """D by its definition, unless that would overflow."""
    if not all(greatest(value) < 700.0 for value in t):
        return None
    return np.log1p(reduce(add, map(np.expm1, t)))


def log_term(H: Values, observed: Values, parameter: Value) -> Value:
    alpha, count = value_of(parameter), sum(observed, 0.0)
    t = [value_of(value) / alpha for value in H]
    plain = not any_jet(*H, parameter)
    rising = log_rising(count, 1.0 / (alpha if plain else Jet.variable(alpha, len(t))))
    if plain and (total := plain_total(t)) is not None:
        return (observed_sum(observed, t) + rising) - (alpha + count) * total
    largest, rest = split_total(t)
    gaps = [value - largest for value in t]
    term = observed_sum(observed, gaps) - alpha * largest - (alpha + count) * rest
    if plain:
        return term + rising
    shares = [np.exp(gap - rest) for gap in gaps]
    curved = wants_hessian(*H, parameter)
    local = _derivatives(term, t, shares, largest + rest, observed, count, alpha, curved)
    return compose(local + rising, [*H, parameter])


def _derivatives(
    term: Array,
    t: Values,
    shares: Values,
    total: Array,
    observed: Values,
    count: Value,
    alpha: Value,
    curved: bool,
) -> Jet:
    """The term as a jet in (H..., alpha). ``shares[j]`` is dD/dt_j."""
    own, inverse = len(t), 1.0 / alpha
    slope = (alpha + count) * inverse
    weighted = [share * value for share, value in zip(shares, t)]
    mean = reduce(add, weighted)
    surplus = (observed_sum(observed, t) - count * mean) * inverse
    first = {j: inverse * observed[j] - slope * share for j, share in enumerate(shares)}
    jet = Jet(term, first | {own: (mean - total) - surplus}, {})
    if not curved:
        return jet
    curvature, scatter = slope * inverse, 0.0
    for j, share in enumerate(shares):
        bent, deviation = curvature * share, t[j] - mean
        jet.second[j, j] = bent * (share - 1.0)
        for k in range(j + 1, own):
            jet.second[j, k] = bent * shares[k]
        jet.second[j, own] = bent * deviation - inverse * (first[j] + share)
        scatter = scatter + weighted[j] * deviation
    jet.second[own, own] = (2.0 * inverse) * surplus - curvature * scatter
    return jet
