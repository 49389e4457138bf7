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


def is_plain(t: Values) -> bool:
    """Whether D's own definition does not overflow."""
    return all(greatest(value) < 700.0 for value in t)


def log_term(H: Values, observed: Values, parameter: Value) -> Value:
    alpha, count, moving = value_of(parameter), sum(observed, 0.0), any_jet(*H, parameter)
    t = [value_of(value) / alpha for value in H]
    seen = observed_sum(observed, t)
    if is_plain(t):
        excess = reduce(add, parts := [np.expm1(value) for value in t])
        term = seen - (alpha + count) * (total := np.log1p(excess))
        shares = [(part + 1.0) / (excess + 1.0) for part in parts if moving]
    else:
        largest, rest = split_total(t)
        gaps, total = [value - largest for value in t], largest + rest
        term = observed_sum(observed, gaps) - alpha * largest - (alpha + count) * rest
        shares = [np.exp(gap - rest) for gap in gaps if moving]
    if moving:
        curved = wants_hessian(*H, parameter)
        local = _derivatives(term, t, shares, total, seen, observed, count, alpha, curved)
        term = compose(local, [*H, parameter])
    return term + log_rising(count, 1.0 / parameter)


def _derivatives(
    term: Array,
    t: Values,
    shares: Values,
    total: Array,
    seen: Value,
    observed: Values,
    count: Value,
    alpha: Value,
    curved: bool,
) -> Jet:
    """The term as a jet in (H..., alpha). ``shares[j]`` is dD/dt_j; `seen` sums observed t."""
    own, inverse = len(t), 1.0 / alpha
    slope = (alpha + count) * inverse
    weighted = [share * value for share, value in zip(shares, t)]
    mean = reduce(add, weighted)
    surplus = (seen - count * mean) * inverse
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
