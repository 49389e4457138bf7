"""Newton's method in a box, for many maximisations at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ..._numerics.jet import Array, Value
from ..._numerics.ranges import greatest, least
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
_SHORT, _SHORT_GAIN = 1e-5, 1e-4
MOST_STEPS = 400
#: A long climb's progress is reviewed after each stage of so many steps.
_STAGE = 10


class Ascent(NamedTuple):
    point: Array
    value: Array
    gradient: Array
    hessian: Array
    converged: Array

    def take(self, rows: Array) -> "Ascent":
        return Ascent._make([field[rows] for field in self])

    def put(self, rows: Array, others: "Ascent") -> None:
        for field, new in zip(self, others):
            field[rows] = new


class _Position(NamedTuple):
    """Where some climbs are, as in `Ascent`."""

    point: Array
    value: Array
    gradient: Array
    hessian: Array

    def take(self, rows: Array) -> "_Position":
        return _Position._make([field.take(rows, 0) for field in self])

    def is_finite(self) -> Array:
        return np.isfinite(self.value + self.gradient.sum(axis=1) + self.hessian.sum(axis=(1, 2)))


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
    return Curvature(values, directions, np.vecdot(directions.mT, directions.mT))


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
    ends = Ascent(start.clip(low, high), *blank, np.zeros(count, bool))
    if not len(rows):
        return ends
    here, before = _Position(ends.point[rows], *function(ends.point[rows], rows)), None
    if not least(feasible := here.is_finite()):
        rows, here = rows[feasible], here.take(np.flatnonzero(feasible))
    low, high = low[rows], high[rows]
    radius, last_gain = np.full(len(rows), 2.0), np.full(len(rows), np.inf)
    reviewed = np.full(count, -np.inf)
    for turn in range(steps if dim and len(rows) else 0):
        point, value = here.point, here.value
        ceiling = pruning.ceiling(rows, low, high) if pruning else high
        step, gain, curvature = _propose(here, before, low, ceiling, radius, size)
        done, short = _has_arrived(step, gain, last_gain, curvature, radius)
        if goal is not None:
            done = done | (curvature > 0) & (10 * gain < goal[rows] - value)
        if pruning:
            step, done = pruning.shorten(step, point - low), done & ~pruning.pinned[rows]
        trial = _advance(point, step, low, ceiling)
        length, stops = np.abs(trial - point).max(axis=1), done | (radius <= 1e-11)
        if pruning:
            stops |= pruning.judge(rows, value, gain, curvature > 0, point, trial)
        if turn and not turn % _STAGE:
            rise, reviewed[rows] = value - reviewed[rows], value
            done, stops = done | (rise < _NOISE) & (gain < _NOISE), stops | (rise < _NOISE)
            if pruning:
                stops |= pruning.too_slow(rows, value, rise * (steps - turn) / _STAGE)
        if greatest(stops):
            last = done & (short | (length < 1e-3) & (gain < _TOLERANCE))  # it needs no check
            reached = np.where(last[:, None], trial, point), np.where(last, value + gain, value)
            for field, new in zip(ends, (*reached, here.gradient, here.hessian, done)):
                field[rows] = new
            if least(stops):
                return ends
            going, kept = np.flatnonzero(~stops), (rows, trial, gain, length, radius, low, high)
            rows, trial, gain, length, radius, low, high = [x.take(going, 0) for x in kept]
            here = here.take(going)
        there, last_gain = _Position(trial, *function(trial, rows)), gain
        rounding = 1e-14 * (np.abs(here.value) + size)
        if least(better := there.is_finite() & (there.value >= here.value - rounding)):
            here, before, radius = there, here, np.maximum(radius, 2 * length)
            continue
        here = _Position._make([np.where(better, new.T, old.T).T for new, old in zip(there, here)])
        radius = np.where(better, np.maximum(radius, 2 * length), np.minimum(radius, length) / 4)
        before = None
    for field, new in zip(ends, (*here, not dim)):
        field[rows] = new
    return ends


def _has_arrived(
    step: Array, gain: Array, last_gain: Array, curvature: Array, radius: Array
) -> tuple[Value, Value]:
    """Which climbs are at a maximum, and which of those have a short last step to it."""
    if least(gain) >= _SHORT_GAIN:
        return False, False
    short = (np.abs(step).max(axis=1) < _SHORT) & (curvature >= _AMPLE) & (gain < _SHORT_GAIN)
    short &= radius > 1e-3
    if least(short) or least(gain) >= _NOISE:
        return short, short
    # A flat ridge's curvature is only as small as the gradient, so go on while it helps.
    close = gain < (1e-4 * curvature**2).clip(1e-17, _TOLERANCE)
    stalled = (gain < _TOLERANCE) & (gain > last_gain / 2) | (gain < _NOISE) & (radius < 1e-5)
    return short | (close | stalled) & (curvature > -1e-5), short


def _propose(
    here: _Position,
    before: _Position | None,
    low: Array,
    high: Array,
    radius: Array,
    size: float,
) -> tuple[Array, Array, Array]:
    """The step, the gain that it would bring without `radius`, and the least curvature."""
    point, _, gradient, hessian = here
    top, bottom = point >= high, point <= low
    if len(point) == 1 and not greatest(top | bottom):
        step = _plain_step(here, before, size)
        if step is not None and step @ step < radius[0] ** 2:
            return step[None], gradient @ step / 2, np.array([_AMPLE])
    held = np.where(gradient > 0, top, bottom)
    step, gain, curvature = _step(gradient, hessian, ~held, radius, size)
    # The other coordinates may drag one out of the box, though its own slope points inward.
    dragged = np.where(step > 0, top, bottom) & ~held
    if greatest(dragged):
        rows = np.flatnonzero(dragged.any(axis=1))
        moving = ~(held | dragged)[rows]
        step[rows] = _step(gradient[rows], hessian[rows], moving, radius[rows], size)[0]
    return step, gain, curvature


def _plain_step(here: _Position, before: _Position | None, size: float) -> Array | None:
    """A lone climb's step, if every curvature is `_AMPLE`. That takes no eigenvalues to find out.

    The change in the Hessian over the last move gives the third derivatives along it. With them,
    Chebyshev's correction to Newton's step saves about one evaluation in ten.
    """
    gradient, curvature = here.gradient[0], -here.hessian[0]
    if lapack.dpotrf(curvature - np.diag(_AMPLE * np.maximum(curvature.diagonal(), 1e-3 * size)))[
        1
    ]:
        return None
    factor, step, _ = lapack.dposv(curvature, gradient)
    if not before:
        return step
    move, change = (here.point - before.point)[0], (here.hessian - before.hessian)[0]
    share = gradient @ move / (move @ curvature @ move)
    pull = change @ (share * (step - share / 2 * move))
    correction = lapack.dpotrs(factor, pull)[0]
    return step + correction if correction @ pull < gradient @ step / 4 else step


def _step(
    gradient: Array, hessian: Array, moving: Array, radius: Array, size: float
) -> tuple[Array, Array, Array]:
    values, directions, lengths = diagonalise(hessian, moving, size)
    slopes = (gradient[:, None] @ directions)[:, 0]
    floor = (_FLAT * size * lengths).clip(1e-13, _FLAT)
    moves = slopes / np.maximum(np.abs(values), floor)
    gain = np.vecdot(moves, slopes) / 2
    if least(values) < -1e-5:
        saddle = (values < -1e-5) & (gain < 1e-3)[:, None]
        moves = np.where(saddle, np.copysign(np.inf, slopes), moves)
    # Each direction is capped alone, so that a flat one does not hold up the others.
    reach = radius[:, None] / np.sqrt(lengths)
    step = (directions @ moves.clip(-reach, reach)[..., None])[..., 0]
    return step, gain, values[:, 0]


def _advance(point: Array, step: Array, low: Array, high: Array) -> Array:
    """Go along `step` as far as the first bound that it meets."""
    target = point + step
    trial = np.minimum(np.maximum(target, low), high)
    if not greatest(cut := (trial != target) & (trial != point)):
        return trial
    shares = np.where(cut, (trial - point) / step, 1.0)
    share = shares.min(axis=1, keepdims=True)
    return np.where(cut & (shares == share), trial, np.clip(point + share * step, low, high))
