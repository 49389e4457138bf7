"""Wald intervals."""

import numpy as np

from ..._numerics.jet import Array, Jet
from ..fitted import Fitted
from .quantities import Quantity, with_differences


def parameter_limits(fitted: Fitted, z: float) -> Array:
    """On the log or logit scale where there are bounds. The axes: (sample, parameter, end)."""
    estimates = fitted.estimates
    limits = np.empty((*estimates.values.shape, 2))
    for k, parameter in enumerate(fitted.model.parameters.values()):
        stretched = parameter.link(Jet.variable(estimates.values[:, k, None], 0))
        error = stretched.first[0] * estimates.stderr[:, k, None]
        limits[:, k] = parameter.inverse_link(stretched.value + np.array([-z, z]) * error)
    return limits


def function_limits(fitted: Fitted, quantity: Quantity, z: float) -> Array:
    """By the delta method, on the quantity's own scale. The axes: (sample, element, end)."""
    estimates, samples = fitted.estimates, np.arange(fitted.sample.count)
    value, slopes, _ = with_differences(quantity, fitted.objective, estimates.point, samples, False)
    variance = np.vecdot(slopes @ estimates.point_cov, slopes)
    drift = np.vecdot(slopes @ estimates.point_flat, slopes) * fitted.objective.unit[:, None] ** -1
    error = np.where(drift > 1e-6 * variance, np.nan, np.sqrt(variance))
    return value[..., None] + np.array([-z, z]) * error[..., None]
