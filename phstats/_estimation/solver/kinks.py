"""Maxima that Newton's method cannot confirm: those on a kink, as Laplace's is."""

from collections.abc import Callable

import numpy as np
from scipy import optimize

from ..._numerics.jet import Array

#: With more coordinates than this, a simplex can stall on a kink that is no maximum.
_MOST_COORDINATES = 6
#: The data's own scale is 1, so a point this far out is running off.
_FARTHEST = 25.0
_STRIDES = np.array([-4, -2, -1, 1, 2, 4])[:, None, None]


def climb_without_derivatives(
    values_at: Callable[[Array], Array], point: Array, low: Array, high: Array
) -> tuple[Array, float] | None:
    """A finite local maximum near `point` and its value, if one is found.

    `values_at` takes points as rows, and clips them to the bounds. A simplex can collapse early,
    so it starts afresh, turned another way, until that gains nothing.
    """
    moving = low < high
    dim, rng = int(moving.sum()), np.random.default_rng(0)
    if not 0 < dim <= _MOST_COORDINATES:
        return None
    bounds = low[moving], high[moving]

    def losses(rows: Array) -> Array:
        points = np.tile(point, (len(rows), 1))
        points[:, moving] = rows
        values = values_at(points)
        return np.where(np.isfinite(values), -values, np.inf)

    best, least = point[moving], np.inf
    for attempt in range(8):
        turned = np.linalg.qr(rng.normal(size=(dim, dim))).Q
        simplex = best + np.vstack([np.zeros(dim), turned]) * (0.01 if attempt % 2 else 0.2)
        options = {"initial_simplex": simplex, "xatol": 1e-11, "fatol": 1e-8, "maxfev": 300 * dim}
        found = optimize.minimize(
            lambda row: losses(row[None])[0], best, method="Nelder-Mead", options=options
        )
        gain, best, least = least - found.fun, np.clip(found.x, *bounds), found.fun
        # The likelihood drops at once off a spike, or past a wall that the simplex is stuck on.
        falls = losses(best + 1e-9 * np.vstack([turned, -turned])) - least
        if np.abs(best).max() > _FARTHEST or not (falls < 1e-3).all():
            return None
        # A simplex can also come to rest on a plateau.
        far = (best + _STRIDES * np.eye(dim)).reshape(-1, dim).clip(*bounds)
        if (beyond := losses(far)).min() < least - 1e-3:
            best = far[beyond.argmin()]
        elif gain < 1e-6:
            point = point.copy()
            point[moving] = best
            return point, -least
    return None


def curvature_misleads(
    values_at: Callable[[Array], Array],
    point: Array,
    room: Array,
    cov: Array,
    flat: Array,
    size: int,
) -> bool:
    """Between kinks a likelihood can look flat, and across one too curved. So take real steps.

    `room` is each coordinate's distance from its nearer bound.
    """
    errors, flat = np.sqrt(cov.diagonal()), flat.T[flat.any(axis=0)]
    curved = 0.3 * cov[errors > 0] / errors[errors > 0, None]
    curved = curved[(np.abs(curved) <= room).all(axis=1)]
    flat = flat / np.linalg.norm(flat, axis=1, keepdims=True)
    steps = np.vstack([curved, flat * (2 / np.sqrt(size))])
    values = values_at(point + np.vstack([np.zeros(len(point)), steps, -steps]))
    falls = (values[0] - values[1:]).reshape(2, -1)
    too_curved = falls[:, : len(curved)].sum(axis=0) < 0.6 * 0.3**2
    if too_curved.any() or not (np.abs(falls[:, len(curved) :]) < 0.2).all():
        return True
    # A plateau, unlike a ridge, rises somewhere along it.
    farther = (point + _STRIDES * flat).reshape(-1, len(point))
    return len(flat) > 0 and bool((values_at(farther) > values[0] + 1e-3).any())
