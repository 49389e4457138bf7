"""The mean of a law beyond a threshold, and of its values clipped to two thresholds."""

import numpy as np

from ..._dependence.dependence import Values
from ..._margins import moments
from ..._margins.law import Law, Margin
from ..._margins.reflected import Reflected
from ..._numerics.blocks import cut, fill, flatten
from ..._numerics.jet import Array, Value
from ..._numerics.quadrature import exponential_rule


def mean_beyond(law: Law, shapes: Values, z: Array) -> Array:
    """Past z, the cumulative hazard grows by a unit exponential."""
    nodes, weights = exponential_rule()
    with np.errstate(all="ignore"):
        mean = moments.mean(law, *shapes)
    if not np.isfinite(mean).all():
        raise ValueError(f"`{law.name}` has no mean, so its latent responses have none.")

    def block(rows: slice) -> Array:
        own = [cut(shape, rows) for shape in shapes]
        cumulative = law.cumulative_hazard(z[rows], *own)
        return weights @ law.inverse(np.log(cumulative + np.exp(nodes)[:, None]), *own)

    return fill(block, z.shape, block=512)


def recorded_mean(margin: Margin, low: Array, high: Array) -> Array:
    ends = margin.standardise(low), margin.standardise(high)
    return margin.loc + margin.scale * _clipped_mean(margin.law, margin.shapes, *ends)


def _clipped_mean(law: Law, shapes: Values, low: Value, high: Value) -> Array:
    """The mean of Z clipped to [low, high], from the mean excess beyond each threshold."""
    shape = np.broadcast_shapes(*map(np.shape, (low, high, *shapes)))
    low, high = (np.broadcast_to(end, shape).ravel() for end in (low, high))
    shapes = [flatten(value, shape) for value in shapes]
    with np.errstate(all="ignore"):
        mean = moments.mean(law, *shapes)

        def nearer_excess(z: Array) -> Array:
            """E max(Z - z, 0) or E max(z - Z, 0), whichever is the smaller."""
            gain = np.zeros(z.shape)
            for side, tail, end in ((z >= mean, law, z), (z < mean, Reflected(law), -z)):
                chance = np.exp(-tail.cumulative_hazard(end, *shapes))
                rows = side & (chance > 0)
                own = [cut(shape, rows) for shape in shapes]
                gain[rows] = (mean_beyond(tail, own, end[rows]) - end[rows]) * chance[rows]
            return gain

        return (np.clip(mean, low, high) + nearer_excess(low) - nearer_excess(high)).reshape(shape)
