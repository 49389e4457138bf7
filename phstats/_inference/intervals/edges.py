"""What a shape at an edge adds to Wald's limits.

The delta method holds such a shape, though the data may allow it to be well inside its range. So
the limits also take in a few points of its profile, each with what is left of the cut-off there.
"""

import numpy as np
from scipy.interpolate import make_interp_spline

from ..._estimation.estimate import trial_arithmetic
from ..._estimation.profile.profiler import Profiler
from ..._estimation.profile.targets import ParameterTarget, is_shape
from ..._numerics.jet import Array
from ..fitted import Fitted
from ..quantities.quantities import Smooth

#: The roots of the deviance at the points that are kept. A quantity is nearly linear in the root.
ROOTS = np.array([1.0, 2.0, 3.0])
#: The shares of the cut-off at which the profile is tried.
_SHARES = np.array([0.4, 0.7, 0.9, 1.0])


def edge_profiles(fitted: Fitted) -> Array:
    """`Estimates.values` with the axes (shape at an edge, root, parameter). `load` sets them."""
    if "edge_profiles" not in vars(fitted):
        with trial_arithmetic():
            vars(fitted)["edge_profiles"] = _follow(fitted)
    return vars(fitted)["edge_profiles"]


def _follow(fitted: Fitted) -> Array:
    model, estimates = fitted.model, fitted.estimates
    sides = fitted.named((estimates.edge * ~(estimates.unidentified | estimates.irregular))[0])
    names = [name for name in model.order if sides[name] and is_shape(model.parameters[name])]
    if not names or fitted.spec.method != "ml" or fitted.spec.external:
        return np.empty((0, len(ROOTS), len(model.order)))
    roots, weights = ROOTS, fitted.sample.row_weights
    if fitted.sample.has_sampling_weights:
        roots = roots * np.sqrt(np.square(weights).sum() / weights.sum())  # Kish's effective size
    each = [name for name in names for _ in roots]
    cutoffs = np.tile(roots, len(names)).repeat(2)
    values = Profiler(fitted, roots[-1]).limits(ParameterTarget(fitted, each), True, cutoffs)[1]
    inward = values[[2 * k + (sides[name] < 0) for k, name in enumerate(each)]]
    return inward.reshape(len(names), len(roots), -1)


def widened(
    fitted: Fitted, quantity: Smooth, z: float, error: Array, low: Array, high: Array
) -> tuple[Array, Array]:
    """`error` and the limits are on the quantity's scale, for one fit."""
    rest = z * np.sqrt(1 - _SHARES**2)[:, None, None] * error
    for profile in edge_profiles(fitted):
        values = quantity.values(np.vstack([fitted.estimates.values, profile]))
        path = make_interp_spline([0, *ROOTS], values, k=1, check_finite=False)
        centres = quantity.scale.link(path(z * _SHARES).reshape(rest.shape))
        low, high = np.fmin.reduce([low, *centres - rest]), np.fmax.reduce([high, *centres + rest])
    return low, high
