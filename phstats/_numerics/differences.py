"""Numerical derivatives, for functions that cannot take jets."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from .jet import Array, Jet, Value, compose, value_of
from .subsets import shape_of

#: Balances the fourth-order truncation error against rounding in the second derivative.
_RELATIVE_STEP = 2.0**-9
#: The steps along a line, and their weights in the slope and in the bend.
_MULTIPLES, _SLOPE, _BEND = np.array([[12, -12, 24, -24], [8, -8, -1, 1], [16, 16, -1, -1]]) / 12


@cache
def _stencil(count: int) -> tuple[Array, Array]:
    """Each variable's moves, and their weights in the slopes and then in the second derivatives.

    Each variable, and each pair, has a line. The last move is none.
    """
    pairs = np.array([*combinations_with_replacement(range(count), 2)])
    lines, alone = np.eye(count)[pairs].max(axis=1), pairs[:, 0] == pairs[:, 1]
    own = np.eye(len(pairs))
    # A pair's line bends by twice the mixed derivative, and by each one's own.
    bends = np.where(alone[:, None], own, (own - lines @ own[alone]) / 2)
    moves = np.pad(np.kron(lines.T, _MULTIPLES), [(0, 0), (0, 1)])
    return moves, np.vstack([np.kron(own[alone], _SLOPE), np.kron(bends, _BEND)])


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
    points = [value_of(x) for x in arguments]
    if not (varying := [i for i, x in enumerate(arguments) if isinstance(x, Jet)]):
        return list(function(*points))
    steps = {i: np.exp2(np.rint(np.log2(scales[i]))) * _RELATIVE_STEP for i in varying}
    (moves, weights), axes = _stencil(len(varying)), (1,) * len(shape_of(*arguments))
    size = weights.shape[1]
    for i, own in zip(varying, moves[:, : size + (centre is None)]):
        points[i] = points[i] + own.reshape(-1, *axes) * steps[i]
    jets = []
    for k, values in enumerate(function(*points)):
        middle = values[-1] if centre is None else centre[k]
        changes = values[:size] - middle
        sums = iter((weights @ changes.reshape(size, -1)).reshape(len(weights), *changes.shape[1:]))
        first = {i: next(sums) / steps[i] for i in varying}
        pairs = combinations_with_replacement(varying, 2)
        second = {(i, j): next(sums) / steps[i] / steps[j] for i, j in pairs}
        jets.append(compose(Jet(middle, first, second), arguments))
    return jets
