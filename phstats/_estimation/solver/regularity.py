"""Where an estimated end of a support breaks the usual theory of maximum likelihood.

Near an end, the chance of lying beyond goes as a power of the distance from it. Below a power
of 2 the information is infinite, and the estimate of that end is not asymptotically normal.
"""

from collections.abc import Mapping

import numpy as np

from ..._margins.law import Law
from ..._numerics.jet import Array
from .coordinates import MarginCoordinates


def irregular_parameters(
    coordinates: MarginCoordinates, law: Law, values: Mapping[str, Array]
) -> dict[str, Array]:
    """By name, the samples in which an estimate has no valid error."""
    names = coordinates.names
    shapes = [values[name] for name in names.shapes]
    gaps = {side: name for name, (side, _) in coordinates.gaps.items()}
    found: dict[str, Array] = {}

    def is_free(*parameters: str) -> bool:
        return any(name in coordinates.free or name in coordinates.varying for name in parameters)

    shifts, stretches = is_free(names.loc), is_free(names.scale)
    for side, end, bound in zip((-1, 1), law.support(*shapes), law.bounds):
        moves = shifts | stretches & (end != 0) | is_free(*names.shapes) & (end != bound)
        blunt = moves & np.isfinite(end)
        if np.any(blunt):
            blunt = blunt & (_power(law, shapes, side, end) < 1.999)
            # An end that is one parameter's own is found so fast that the others do not feel it.
            for name in [gaps[side]] if side in gaps else values:
                found[name] = found.get(name, False) | blunt
    return found


def _power(law: Law, shapes: list[Array], side: int, end: Array) -> Array:
    distances = np.where(end == 0, 1e-40, np.abs(end) * 2.0**-40) * np.array([[1.0], [16.0]])
    near, far = law.log_density(end - side * distances, *shapes)
    return 1 + (far - near) / np.log(16.0)
