"""Stochastic EM for the dependence parameters, with the margins held.

Censored entries are drawn given the rest of their row, the dependence is refitted to the
completed rows, and so on. The iterates never settle, so they are averaged.
"""

import numpy as np

from .._data.sample import pick
from .._dependence.dependence import Dependence, Values
from .._joint.terms import INTERVAL, LEFT, OBSERVED, RIGHT
from .._numerics.jet import Array, Value
from .._numerics.subsets import take
from .likelihood.assembly import Sums, Variables, pull_back
from .solver.newton import maximise
from .solver.objective import Objective

_BURN_IN, _AVERAGED = 30, 50


def augmented_estimate(
    objective: Objective, points: Array, late: Array, rng: np.random.Generator
) -> Array:
    """Return `points` with new values in their `late` coordinates."""
    dependence = objective.spec.model.dependence
    lower, upper, codes = _hazard_bounds(objective, points)
    cumulative = np.where(codes == OBSERVED, lower, np.minimum(lower + 1, (lower + upper) / 2))
    weights = objective.likelihood.sample.weights
    low, high = (np.where(late, bound, points) for bound in (objective.low, objective.high))

    def completed_likelihood(points: Array, rows: Array) -> Sums:
        variables, theta = Variables((len(rows), objective.sample.size)), objective.theta(points)
        local = [
            variables.plain(value.value, i) if p.name in objective.spec.free else value
            for i, (p, value) in enumerate(zip(dependence.parameters, theta))
        ]
        terms = dependence.log_term(list(cumulative[:, rows]), [True] * dependence.dim, local)
        sums = variables.total(terms, None if weights is None else pick(weights, rows))
        return pull_back(sums, [theta[i] for i in variables.slots], points.shape[1])

    total = np.zeros_like(points)
    for iteration in range(_BURN_IN + _AVERAGED):
        theta = objective.theta(points, jets=False)
        for j in range(dependence.dim):
            index = np.flatnonzero(codes[j] != OBSERVED)
            others = [row for k, row in enumerate(cumulative) if k != j]
            given = take([lower[j], upper[j], others, theta], codes[j].shape, index)
            cumulative[j].put(index, _draw_between(dependence, rng.random(len(index)), *given))
        points = maximise(completed_likelihood, points, low, high, objective.sample.size).point
        total += points * (iteration >= _BURN_IN)
    return np.clip(total / _AVERAGED, low, high)


def _hazard_bounds(objective: Objective, points: Array) -> tuple[Array, Array, Array]:
    """The interval in which each entry's cumulative hazard is known to lie, and its status."""
    model, sample = objective.spec.model, objective.sample
    values = objective.natural(points, slice(None), jets=False)
    joint = model.joint_at(values, sample.exog or [np.empty(0)] * model.dim)
    at_x, at_upper = (np.array(joint.hazards(x)[0]) for x in (sample.x, sample.tops))
    codes = sample.codes
    if model.sign < 0:
        at_x, at_upper, codes = at_upper, at_x, sample.mirrored().codes
    lower = np.where(np.isin(codes, (OBSERVED, RIGHT, INTERVAL)), at_x, 0.0)
    return lower, np.where(np.isin(codes, (LEFT, INTERVAL)), at_upper, np.inf), codes


def _draw_between(
    dependence: Dependence,
    uniform: Array,
    lower: Value,
    upper: Value,
    others: Values,
    theta: Values,
) -> Array:
    """Given the others, a component's own cumulative hazard is a unit exponential."""
    start, end = (
        np.exp(dependence.conditional(x, np.log(x), others, theta)[0]) for x in (lower, upper)
    )
    end = np.where(upper < np.inf, end, np.inf)
    target = start - np.log1p(uniform * np.expm1(start - end))
    return np.clip(
        np.exp(dependence.conditional_inverse(np.log(target), others, theta)), lower, upper
    )
