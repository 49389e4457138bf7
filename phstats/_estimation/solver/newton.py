"""Newton's method in a box, for many maximisations at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ..._numerics.jet import Array
from ..likelihood.assembly import Sums
from .pruning import Pruning

#: A maximum is reached when the next step promises less log-likelihood than this.
_TOLERANCE = 1e-9
#: Rounding, or numerical derivatives, can keep a step from gaining this much.
_NOISE = 1e-6
_FLAT = 1e-9
#: A scaled curvature that is far from flat.
_AMPLE = 4e-3
#: Over so short a step the Hessian, and so each standard error, keeps about five digits.
_SHORT = 1e-5
MOST_STEPS = 400


class Ascent(NamedTuple):
    point: Array
    value: Array
    gradient: Array
    hessian: Array
    converged: Array

    def take(self, rows: Array) -> "Ascent":
        return Ascent._make(field[rows] for field in self)


class Curvature(NamedTuple):
    """Minus a Hessian, diagonalised after scaling its diagonal to 1."""

    values: Array
    #: The eigenvectors as columns, in the unscaled coordinates. They are zero in held ones.
    directions: Array
    #: Their squared lengths.
    lengths: Array


def diagonalise(hessian: Array, moving: Array, size: float) -> Curvature:
    """`size` counts the rows. A coordinate with far less curvature than that is not scaled."""
    diagonal = np.abs(hessian.diagonal(axis1=1, axis2=2))
    scaling = moving / np.sqrt(np.maximum(diagonal, 1e-3 * size))
    scaled = np.multiply(hessian, -scaling[:, None] * scaling[..., None], order="C")
    scaled.reshape(len(scaled), -1)[:, :: moving.shape[1] + 1] += ~moving
    values, vectors = np.linalg.eigh(scaled)
    directions = vectors * scaling[..., None]
    return Curvature(values, directions, (directions * directions).sum(axis=1))


def maximise(
    function: Callable[[Array, Array], Sums],
    start: Array,
    low: Array,
    high: Array,
    size: float,
    rows: Array | None = None,
    pruning: Pruning | None = None,
    goal: Array | None = None,
    steps: int = MOST_STEPS,
) -> Ascent:
    """Climb from each row of `start`, or from `rows`, calling ``function(points, their rows)``.

    A row of NaN is left out. A maximum below its row's `goal` is only found roughly.
    """
    count, dim = start.shape
    rows = np.flatnonzero(~np.isnan(start).any(axis=1)) if rows is None else rows
    blank = np.full(count, -np.inf), np.zeros((count, dim)), np.zeros((count, dim, dim))
    state = Ascent(np.clip(start, low, high), *blank, np.zeros(count, bool))
    if len(rows):
        sums = function(state.point[rows], rows)
        feasible = _finite(sums)
        rows = rows[feasible]
        for field, new in zip(blank, sums):
            field[rows] = new[feasible]
    if not dim:
        return state._replace(converged=state.value > -np.inf)
    radius, last_gain = np.full(len(rows), 2.0), np.full(len(rows), np.inf)
    for _ in range(steps):
        if not len(rows):
            break
        point, value, gradient, hessian, _ = state.take(rows)
        floor, ceiling = low[rows], high[rows]
        if pruning:
            pinned = pruning.pinned[rows]
            ceiling = np.where(pinned, floor, ceiling)
        step, gain, least = _propose(point, gradient, hessian, floor, ceiling, radius, size)
        short = (np.abs(step).max(axis=1) < _SHORT) & (least >= _AMPLE) & (gain < 1e-4)
        short &= radius > 1e-3
        done, going = short | _has_arrived(gain, last_gain, least, radius), radius > 1e-11
        if goal is not None:
            done |= (least > 0) & (10 * gain < goal[rows] - value)
        if pruning:
            step = pruning.shorten(step, point - floor)
            done &= ~pinned.any(axis=1)
        trial = _advance(point, step, floor, ceiling)
        if pruning:
            going &= ~pruning.judge(rows, value, gain, least > 0, trial)
        length = np.abs(trial - point).max(axis=1)
        if done.any():
            going &= ~done
            state.converged[rows[done]] = True
            last = done & (short | (length < 1e-3) & (gain < _TOLERANCE))  # it needs no check
            state.point[rows[last]] = trial[last]
            state.value[rows[last]] += gain[last]
        if not going.all():
            kept = rows, trial, value, gain, length, radius
            rows, trial, value, gain, length, radius = (array[going] for array in kept)
            if not len(rows):
                break
        sums = function(trial, rows)
        better = _finite(sums) & (sums.value >= value - 1e-14 * (np.abs(value) + size))
        accepted = rows[better]
        for field, new in zip(state, (trial, *sums)):
            field[accepted] = new[better]
        radius = np.where(better, np.maximum(radius, 2 * length), np.minimum(radius, length) / 4)
        last_gain = gain
    return state


def _has_arrived(gain: Array, last_gain: Array, least_curvature: Array, radius: Array) -> Array:
    if not (gain < _NOISE).any():
        return np.zeros(len(gain), bool)
    # A flat ridge's curvature is only as small as the gradient, so go on while it helps.
    close = gain < np.clip(1e-4 * least_curvature**2, 1e-17, _TOLERANCE)
    stalled = (gain < _TOLERANCE) & (gain > last_gain / 2) | (gain < _NOISE) & (radius < 1e-5)
    return (close | stalled) & (least_curvature > -1e-5)


def _finite(sums: Sums) -> Array:
    return np.isfinite(sums.value + sums.gradient.sum(axis=1) + sums.hessian.sum(axis=(1, 2)))


def _propose(
    point: Array,
    gradient: Array,
    hessian: Array,
    low: Array,
    high: Array,
    radius: Array,
    size: float,
) -> tuple[Array, Array, Array]:
    """The step, the gain that it would bring without `radius`, and the least curvature."""
    top, bottom = point >= high, point <= low
    if len(point) == 1 and not (top | bottom).any():
        step = _plain_step(gradient[0], hessian[0], size)
        if step is not None and step @ step < radius[0] ** 2:
            return step[None], gradient @ step / 2, np.array([_AMPLE])
    held = np.where(gradient > 0, top, bottom)
    step, gain, least = _step(gradient, hessian, ~held, radius, size)
    # The other coordinates may drag one out of the box, though its own slope points inward.
    dragged = np.where(step > 0, top, bottom) & ~held
    if dragged.any():
        rows = np.flatnonzero(dragged.any(axis=1))
        moving = ~(held | dragged)[rows]
        step[rows] = _step(gradient[rows], hessian[rows], moving, radius[rows], size)[0]
    return step, gain, least


def _plain_step(gradient: Array, hessian: Array, size: float) -> Array | None:
    """Newton's step, if every curvature is `_AMPLE`. That takes no eigenvalues to find out."""
    curvature, diagonal = -hessian, np.maximum(-hessian.diagonal(), 1e-3 * size)
    if lapack.dpotrf(curvature - np.diag(_AMPLE * diagonal))[1]:
        return None
    return lapack.dposv(curvature, gradient)[1]


def _step(
    gradient: Array, hessian: Array, moving: Array, radius: Array, size: float
) -> tuple[Array, Array, Array]:
    values, directions, lengths = diagonalise(hessian, moving, size)
    slopes = (gradient[:, None] @ directions)[:, 0]
    floor = (_FLAT * size * lengths).clip(1e-13, _FLAT)
    moves = slopes / np.maximum(np.abs(values), floor)
    gain = np.vecdot(moves, slopes) / 2
    if values.min() < -1e-5:
        saddle = (values < -1e-5) & (gain < 1e-3)[:, None]
        moves = np.where(saddle, np.copysign(np.inf, slopes), moves)
    # Each direction is capped alone, so that a flat one does not hold up the others.
    reach = radius[:, None] / np.sqrt(lengths)
    step = (directions @ moves.clip(-reach, reach)[..., None])[..., 0]
    return step, gain, values[:, 0]


def _advance(point: Array, step: Array, low: Array, high: Array) -> Array:
    """Go along `step` as far as the first bound that it meets."""
    target = point + step
    trial = target.clip(low, high)
    cut = (trial != target) & (trial != point)
    if not cut.any():
        return trial
    shares = np.where(cut, (trial - point) / step, 1.0)
    share = shares.min(axis=1, keepdims=True)
    return np.where(cut & (shares == share), trial, np.clip(point + share * step, low, high))
