"""A test of the whole model, by parametric bootstrap with refits."""

from functools import partial
from typing import Any

import numpy as np

from ..._estimation.estimate import estimate, trial_arithmetic
from ..._estimation.task import Task
from ..._numerics.jet import Array
from ..fitted import Fitted
from .discrepancy import discrepancy
from .parametric import Parametric
from .replicate import Plan
from .significance import Significance


def goodness_of_fit(fitted: Fitted, plan: Plan, left: Any, right: Any) -> Significance:
    fitted.require_success()
    scheme = Parametric.like(fitted, left, right)
    with trial_arithmetic():
        (statistic,) = discrepancy(fitted.model, fitted.estimates.values, scheme.design)
    if np.isnan(statistic):
        raise ValueError("The fitted law gives some of the data no probability.")
    null, outcomes = plan.run(
        "fit test", partial(_batch, fitted.task, scheme), fitted.task, scheme.size
    )
    title = f"Anderson-Darling test of {fitted.model.name}: {scheme.description}"
    return Significance.simulated(title, statistic, null, outcomes)


def _batch(task: Task, scheme: Parametric, which: slice, rng: Any) -> tuple[Array, Array]:
    sample = scheme.draw(which, rng)
    estimates, statistics = estimate(task, sample, rng), np.full(sample.count, np.nan)
    sound = np.flatnonzero(estimates.success)
    if len(sound):
        statistics[sound] = discrepancy(task.model, estimates.values[sound], sample.select(sound))
    return statistics, estimates.outcome
