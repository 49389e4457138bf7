"""Maxima that Newton's method cannot confirm: on a kink, as Laplace's is, or against a wall."""

import numpy as np

from ..._numerics.jet import Array
from .cloud import LEVEL, polish
from .covariance import Information
from .diagnosis import Termination
from .local import climb_locally
from .multistart import Multistart
from .newton import Ascent
from .spikes import has_no_limit

#: The step that tests a curvature, in standard errors. The falls to both sides sum to its square.
_PROBE = 0.3


def finish(
    climber: Multistart,
    ascents: Ascent,
    terminations: Array,
    rows: Array,
    samples: Array,
    wanted: Array | float = -np.inf,
) -> None:
    """Carry on with some `rows` of ascents, in place, unless they cannot reach `wanted`."""
    # Along a chart's wall, a cloud would creep for minutes to a point that is no estimate.
    if not len(rows) or climber.objective.charts.walls:
        return
    points, kinds = climb_locally(climber, ascents.point[rows], samples)
    if (left := kinds == Termination.NOT_CONVERGED).any():
        wanted = np.broadcast_to(wanted, len(rows))[left]
        points[left], kinds[left] = polish(climber, points[left], samples[left], wanted)
    ascents.point[rows], ascents.value[rows] = points, climber.values(points, samples)
    ascents.gradient[rows], ascents.hessian[rows] = 0.0, -np.eye(points.shape[1])  # not known now
    terminations[rows] = kinds
    kinked = terminations[rows] == Termination.KINK
    if kinked.any() and not climber.rough.any():
        # Newton's method may only have lost its way to a smooth maximum.
        at = rows[kinked]
        smooth, kinds = climber.climb(ascents.point[at], samples[kinked], steps=8)
        # Its last step is unchecked, and may have crossed a wall.
        kept = climber.values(smooth.point, samples[kinked]) > ascents.value[at] - LEVEL
        kept &= kinds == Termination.CONVERGED
        ascents.put(at[kept], smooth.take(kept))
        terminations[at[kept]] = Termination.CONVERGED
        terminations[at[kept & has_no_limit(climber, smooth, samples[kinked])]] = (
            Termination.UNBOUNDED
        )


def misled(climber: Multistart, ascent: Ascent, information: Information, samples: Array) -> Array:
    """Those of `samples` whose Hessian gives a false picture, as real steps show.

    Between kinks a likelihood can look flat, and across one too curved.
    """
    point, cov, flat = (
        ascent.point[samples],
        information.inverse[samples],
        information.flat[samples],
    )
    low, high = (bound[:, None] for bound in climber.bounds(point, samples))
    point, errors = point[:, None], np.sqrt(cov.diagonal(axis1=1, axis2=2))
    lengths = np.linalg.norm(flat, axis=1) * np.sqrt(climber.objective.sample.size) / 2
    steps = np.concatenate([_PROBE * cov / errors[..., None], flat.mT / lengths[..., None]], axis=1)
    curved = np.arange(steps.shape[1]) < point.shape[-1]
    inside = (np.abs(steps) <= np.minimum(point - low, high - point)).all(axis=2)
    rows, axes = np.nonzero(np.where(curved, inside, np.isfinite(steps).all(axis=2)))
    if not len(rows):
        return rows
    trials = np.clip(
        point[rows, 0] + np.multiply.outer([1, -1], steps[rows, axes]), low[rows, 0], high[rows, 0]
    )
    values = climber.values(trials.reshape(2 * len(rows), -1), np.tile(samples[rows], 2))
    falls = ascent.value[samples[rows]] - values.reshape(2, -1)
    too_curved, not_flat = falls.sum(axis=0) < 0.6 * _PROBE**2, ~(np.abs(falls) < 0.2).all(axis=0)
    return samples[np.unique(rows[np.where(curved[axes], too_curved, not_flat)])]
