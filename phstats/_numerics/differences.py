"""Numerical derivatives, for functions that cannot take jets."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from .jet import Array, Jet, Value, compose, value_of
from .subsets import shape_of

#: Balances the fourth-order truncation error against rounding in the second derivative.
_RELATIVE_STEP = 2.0**-9
_MULTIPLES = (1, -1, 2, -2)


def differentiate(
    function: Callable[..., Sequence[Array] | Array],
    arguments: Sequence[Value],
    scales: Sequence[Value],
    centre: Sequence[Array] | Array | None = None,
) -> list[Value]:
    """Evaluate an elementwise `function` with several outputs on jets, by central differences.

    ``scales[i]`` is the distance over which the function is smooth in argument i. The function
    is called once, with the stencil along a new first axis. Pass the outputs as `centre` if known.
    """
    varying = [i for i, x in enumerate(arguments) if isinstance(x, Jet)]
    directions = [(i,) for i in varying] + list(combinations(varying, 2))
    steps = {i: np.exp2(np.round(np.log2(scales[i]))) * _RELATIVE_STEP for i in varying}
    axes = (1,) * len(shape_of(*arguments))
    points = [value_of(x) for x in arguments]
    for i in varying:
        moves = [m * (i in direction) for direction in directions for m in _MULTIPLES]
        moves += [0] * (centre is None)
        points[i] = points[i] + np.reshape(moves, (-1, *axes)) * steps[i]
    outputs = function(*points)
    if not varying:
        return list(outputs)
    centre = [values[-1] for values in outputs] if centre is None else centre
    return [
        compose(_read_stencil(*own, directions, steps), arguments) for own in zip(outputs, centre)
    ]


def _read_stencil(
    values: Array, centre: Array, directions: Sequence[tuple[int, ...]], steps: dict[int, Value]
) -> Jet:
    jet = Jet(centre, {}, {})
    bends = {}
    for k, direction in enumerate(directions):
        up, down, far_up, far_down = values[4 * k : 4 * k + 4] - centre
        bends[direction] = bend = (16 * (up + down) - (far_up + far_down)) / 12
        i, j = direction[0], direction[-1]
        if i == j:
            jet.first[i] = (8 * (up - down) - (far_up - far_down)) / (12 * steps[i])
        else:
            bend = (bend - bends[i,] - bends[j,]) / 2
        jet.second[i, j] = bend / steps[i] / steps[j]
    return jet
