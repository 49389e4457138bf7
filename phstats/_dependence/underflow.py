"""Terms of a mixture at hazards that have underflowed, from their logs.

Most terms are smooth at H = 0, so an underflow is harmless. Gumbel's copula and a frailty with no
mean follow powers of H all the way down.
"""

from functools import reduce
from operator import or_

import numpy as np

from .._numerics.jet import Array, Value, value_of
from .._numerics.special import log1mexp, log_cdf
from .._numerics.subsets import by_case, shape_of
from .copulas.copula import Copula
from .copulas.logs import capped
from .dependence import Values
from .frailties.frailty import Frailty, NoFrailty

#: Below this, a hazard starts to lose digits.
LEAST_HAZARD = 1e-300


def is_lost(copula: Copula, logs: Values, observed: Values) -> Array:
    """Mark the rows whose term depends on a hazard that has underflowed."""
    logs = [value_of(log) for log in logs]
    tiny = [(log < np.log(LEAST_HAZARD)) & (log > -np.inf) for log in logs]
    lost = reduce(or_, tiny) & (reduce(np.maximum, logs) < np.log(1e20 * LEAST_HAZARD))
    return reduce(or_, (a & b for a, b in zip(tiny, observed)), lost) if copula.singular else lost


def refuse_as_given(frailty: Frailty, copula: Copula, given: Values) -> None:
    """At H = 0 such a conditional law is degenerate, and an underflow cannot be told from it."""
    if copula.singular or not frailty.has_mean:
        deciding = reduce(np.minimum if copula.singular else np.maximum, given)
        if np.any(deciding < LEAST_HAZARD):
            raise ValueError(
                "Under Gumbel's copula or a stable frailty, a given value must have a cumulative "
                f"hazard above {LEAST_HAZARD:g}: it is too near the start of its support."
            )


def log_term(
    frailty: Frailty, copula: Copula, logs: Values, observed: Values, shape: Value, theta: Value
) -> Value:
    def term(log_z: Value, logs: Values, observed: Values, theta: Value) -> Value:
        return copula.log_given_logs([log_z + log for log in logs], observed, theta)

    def complement(log_z: Value, logs: Values, observed: Values, theta: Value) -> Value:
        # Near the origin, log C is homogeneous in the hazards.
        shift = np.minimum(value_of(log_z) + reduce(np.maximum, map(value_of, logs)) + 100.0, 0.0)
        x = [np.exp(capped(log_z + (log - shift))) for log in logs]
        log_survival = copula.log_term(NoFrailty(), x, [False] * len(x), 0.0, theta)
        return log_cdf(np.log(-log_survival) + shift)

    def mean(near_one: int, logs: Values, observed: Values, shape: Value, theta: Value) -> Value:
        log_rate = reduce(np.maximum, map(value_of, logs))
        arguments = (
            log_rate + np.log(copula.stiffness(value_of(theta))),
            shape,
            logs,
            observed,
            theta,
        )
        if near_one:
            return log1mexp(-frailty.log_mean(complement, *arguments))
        return frailty.log_mean(term, *arguments, order=sum(observed))

    near_one = np.broadcast_to(sum(observed) + frailty.power == 0, shape_of(*logs, shape, theta))
    return by_case(near_one, mean, logs, observed, shape, theta)
