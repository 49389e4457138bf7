"""All that the delta method needs of a fit. It holds no data."""

from typing import NamedTuple, Self

import numpy as np

from .._numerics.jet import Array
from .estimate import Estimates, trial_arithmetic
from .likelihood.assembly import jacobian
from .solver.objective import Objective


class Uncertainty(NamedTuple):
    """Arrays with the axes (sample, parameter, direction), for the parameters in `values`."""

    #: `Estimates.values`.
    values: Array
    #: Their covariance is ``root @ root.T``. Unlike `Estimates.cov` it is valid at an edge: there
    #: it is that of the limit law. It is NaN for a fit that has no errors at all.
    root: Array
    #: The directions in which the likelihood is flat, if there are any.
    flat: Array

    @classmethod
    def of(cls, objective: Objective, estimates: Estimates) -> Self:
        with trial_arithmetic():
            natural = objective.natural(estimates.point, np.arange(len(estimates.point)))
            slopes = jacobian(list(natural.values()), *estimates.point.shape)
            root = slopes @ _square_root(estimates.point_cov)
            flat = slopes @ _square_root(estimates.point_flat / objective.unit[:, None, None])
        root[~estimates.success | estimates.irregular.all(axis=1)] = np.nan
        return cls(estimates.values, root, flat if estimates.point_flat.any() else flat[..., :0])


def _square_root(matrices: Array) -> Array:
    """By eigenvalues, since the rows of coordinates at an edge are zero."""
    matrices = np.nan_to_num(matrices)
    sizes = np.sqrt(np.abs(matrices.diagonal(axis1=1, axis2=2)))[..., None]
    units = np.where(sizes > 0, sizes, 1.0)
    values, vectors = np.linalg.eigh(matrices / units / units.mT)
    return sizes * vectors * np.sqrt(np.maximum(values, 0.0))[:, None]
