"""The covariance of estimates in the coordinates of the search, and what the data leave open."""

from typing import NamedTuple

import numpy as np

from ..._numerics.jet import Array
from ..likelihood.likelihood import Likelihood
from .coordinates import REMOTE
from .newton import Ascent, diagonalise
from .objective import Objective
from .robust import score_variance

#: A variance so great, in the coordinates of the search, that the likelihood may be flat.
LOOSE = 1e3


class Information(NamedTuple):
    """The observed information, inverted where it can be. Coordinates at an edge are held."""

    inverse: Array
    #: Columns along which the likelihood is flat, and zeros.
    flat: Array
    #: A typical move in each coordinate, on the scale of `flat`.
    scaling: Array
    #: -1 or 1 for a coordinate at its lower or upper edge.
    edge: Array
    #: Among the flat directions, one that leads to a limit at infinity, or zeros.
    ridge: Array


def invert_information(
    objective: Objective, ascent: Ascent, moving: Array | bool = True, limits: Array | None = None
) -> Information:
    """`limits` is -1 or 1 for a coordinate whose profile rises to a limit on that side."""
    size, point = objective.sample.size, ascent.point
    noise = 1e-8 if objective.spec.model.exact_derivatives else 1e-6
    # A coordinate that changes nothing is unidentified wherever it lies.
    slopes = np.abs(ascent.gradient) + np.abs(ascent.hessian.diagonal(axis1=1, axis2=2))
    matters = (slopes > 1e-3 * noise * size) & moving
    edge = matters * ((point >= objective.high).astype(np.int8) - (point <= objective.low))
    if limits is not None:
        edge = np.where(limits * (objective.high < REMOTE), limits, edge)
    values, directions, lengths = diagonalise(ascent.hessian, (edge == 0) & moving, size)
    # Strong dependence dwarfs some curvatures that are ample for the number of rows.
    flat = (values < np.clip(100 * noise * size * lengths, 1e-4 * noise, noise))[:, None]
    ridge = np.zeros(point.shape)
    if limits is not None:
        along = (limits * (edge == 0))[:, None] @ directions
        flat = flat | (along * along > LOOSE * values[:, None])
        ridge = np.vecdot(directions, along * flat)
    inverse = np.where(flat, 0.0, directions / values[:, None]) @ directions.mT
    return Information(inverse, directions * flat, np.linalg.norm(directions, axis=2), edge, ridge)


def sandwich(
    objective: Objective,
    ascent: Ascent,
    margins: Information,
    margin_likelihood: Likelihood,
    late: Array,
) -> Information:
    """Godambe's covariance, where the `late` coordinates were fitted after the others."""
    dependence = invert_information(objective, ascent, late)

    def scores(points: Array, samples: Array) -> Array:
        early = objective.scores(points, samples, margin_likelihood)
        return np.where(late[:, None], objective.scores(points, samples), early)

    bread = (
        margins.inverse + dependence.inverse + dependence.inverse @ ascent.hessian @ margins.inverse
    )
    return Information(
        bread @ score_variance(objective, ascent.point, scores) @ bread.mT,
        np.concatenate([margins.flat, dependence.flat], axis=2),
        margins.scaling + dependence.scaling,
        margins.edge + dependence.edge,
        margins.ridge,
    )
