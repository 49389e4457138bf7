"""A test of the whole model, by parametric bootstrap with refits."""

from functools import partial
from typing import Any

import numpy as np

from ..._estimation.estimate import estimate, trial_arithmetic
from ..._estimation.model.specification import Specification
from ..._estimation.ranks import as_fitted
from ..._numerics.jet import Array
from ..fitted import Fitted
from .discrepancy import discrepancy
from .parametric import Parametric
from .replicate import Schedule
from .significance import Significance


def goodness_of_fit(fitted: Fitted, schedule: Schedule, left: Any, right: Any) -> Significance:
    fitted.require_success()
    scheme = Parametric.like(fitted, left, right)
    with trial_arithmetic():
        (statistic,) = discrepancy(fitted.model, fitted.estimates.values, scheme.design)
    if np.isnan(statistic):
        raise ValueError("The fitted law gives some of the data no probability.")
    null, terminations = schedule.run(
        "fit test", partial(_batch, fitted.spec, scheme), fitted.spec, scheme.size
    )
    title = f"Anderson-Darling test of {fitted.model.name}: {scheme.description}"
    return Significance.simulated(title, statistic, null, terminations)


def _batch(spec: Specification, scheme: Parametric, which: slice, rng: Any) -> tuple[Array, Array]:
    sample = as_fitted(spec, scheme.draw(which, rng))
    estimates, statistics = estimate(spec, sample, rng), np.full(sample.count, np.nan)
    sound = np.flatnonzero(estimates.success)
    if len(sound):
        statistics[sound] = discrepancy(spec.model, estimates.values[sound], sample.select(sound))
    return statistics, estimates.termination
