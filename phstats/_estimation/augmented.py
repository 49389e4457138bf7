"""Stochastic EM for the dependence parameters, with the margins held.

Censored entries are drawn given the rest of their row, the dependence is refitted to the
completed rows, and so on. The iterates never settle, so they are averaged.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from .._dependence.dependence import Dependence, Values
from .._joint.joint import Joint
from .._joint.terms import INTERVAL, LEFT, OBSERVED, RIGHT
from .._numerics.jet import Array, Value
from .._numerics.subsets import take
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
    sample = objective.likelihood.sample
    low, high = (np.where(late, bound, points) for bound in (objective.low, objective.high))
    total = np.zeros_like(points)
    for iteration in range(_BURN_IN + _AVERAGED):
        joint = _joint(objective, points)
        theta = joint.theta
        for j in range(dependence.dim):
            index = np.flatnonzero(codes[j] != OBSERVED)
            given = take([lower[j], upper[j], [*np.log(cumulative)], theta], codes[j].shape, index)
            cumulative[j].put(index, _draw_between(dependence, j, rng.random(len(index)), *given))
        x = np.where(codes == OBSERVED, sample.x, joint.quantiles([*np.log(cumulative)]))
        completed = replace(
            objective.likelihood, sample=replace(sample, x=x, status=None, upper=None)
        )
        sums = partial(objective.sums, likelihood=completed)
        points = maximise(sums, points, low, high, sample.size).point
        total += points * (iteration >= _BURN_IN)
    return np.clip(total / _AVERAGED, low, high)


def _joint(objective: Objective, points: Array) -> Joint:
    values = objective.natural(points, slice(None), jets=False)
    return objective.spec.model.joint_at(values, objective.sample.exog or ())


def _hazard_bounds(objective: Objective, points: Array) -> tuple[Array, Array, Array]:
    """The interval in which each entry's cumulative hazard is known to lie, and its status."""
    sample, joint = objective.sample, _joint(objective, points)
    at_x, at_upper = (np.array(joint.hazards(x)[0]) for x in (sample.x, sample.tops))
    codes = sample.codes
    lower = np.where(np.isin(codes, (OBSERVED, RIGHT, INTERVAL)), at_x, 0.0)
    return lower, np.where(np.isin(codes, (LEFT, INTERVAL)), at_upper, np.inf), codes


def _draw_between(
    dependence: Dependence,
    j: int,
    uniform: Array,
    lower: Value,
    upper: Value,
    logs: Values,
    theta: Values,
) -> Array:
    """Given the others, a component's own cumulative hazard is a unit exponential."""
    others = {k: log for k, log in enumerate(logs) if k != j}
    start, end = (
        np.exp(dependence.conditional(j, np.log(x), others, theta)) for x in (lower, upper)
    )
    end = np.where(upper < np.inf, end, np.inf)
    target = start - np.log1p(uniform * np.expm1(start - end))
    return np.clip(
        np.exp(dependence.conditional_inverse(j, np.log(target), others, theta)), lower, upper
    )
