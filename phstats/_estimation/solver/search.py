"""Find each sample's highest maximum, and say what kind of point it is.

The usual starts climb first. If every law is `unimodal` and the best of them ends at a clean
maximum, that is all. Otherwise the search goes on from wherever there is a sign of another one.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, islice, product

import numpy as np

from ..._numerics.jet import Array
from .clumps import clump_starts
from .coordinates import REMOTE
from .covariance import LOOSE, Information
from .diagnosis import Termination
from .incumbent import GAIN, Incumbent
from .kinks import finish, misled
from .multistart import Multistart
from .newton import Ascent
from .ridges import follow_ridges
from .rivals import try_other_strengths
from .roughness import scan
from .spikes import FAR, STEEP, far_without_limit, on_wall
from .trimming import inliers

_MOST_ROUNDS = 4
#: How far out a corner is on each shape's link scale, and the most corners that are tried.
_CORNER, _MOST_CORNERS = 4.0, 8
#: Where the other shapes start when one is far out. Many laws change their kind at 0 itself.
_PLAIN = -0.3
#: Some values of a shape, on its link scale, that are near no limit.
_ORDINARY = (0.1, 0.7, -0.7, -1.5)
#: Up to this many rows, a maximum at one edge often has a rival at another.
_SMALL = 50
#: The coordinate of a gap that costs next to nothing, but still holds a shape at its bound.
_NARROW_GAP = 3e-3
#: A step so short that only a wall makes the likelihood vanish within it.
_NEAR = 1e-4


def search(climber: Multistart, starts: Array) -> tuple[Ascent, Array, Information]:
    """The best ascent of each sample, its termination and its information."""
    best = Incumbent(climber, starts)
    try_other_strengths(best)
    inverse, flat, _, edge, _ = best.information
    if (
        not climber.unimodal
        or best.terminations.any()
        or flat.any()
        or (climber.objective.sample.truncated and edge.any())
        or inverse.max(initial=0.0) > LOOSE
        or np.abs(best.ascent.point * edge).max(initial=0.0) >= REMOTE
    ):
        _settle(best, _explore(best, starts))
    return best.ascent, best.terminations, best.information


def _explore(best: Incumbent, starts: Array) -> Array:
    """Look for higher maxima. Return the side on which each coordinate rises to a limit, or 0."""
    climber, samples = best.climber, np.arange(len(starts))
    limits = np.zeros(best.ascent.point.shape, np.int8)
    for turn in range(_MOST_ROUNDS):
        before = best.peaks
        if climber.rough.any():
            centres = best.ascent.point[samples, None]
            if not turn and climber.pilot is None:  # a large sample's starts are too far away
                centres = np.concatenate([centres, starts], axis=1)
            # A kink that moves onto an end of the support lets the gap there close.
            closed = np.where(np.diag(climber.gaps)[climber.gaps], _NARROW_GAP, centres[:, :1])
            centres = np.concatenate([centres, closed], axis=1)
            best.restart(scan(climber, centres, samples, before[samples] == -np.inf), samples)
        if not turn and (more := [*_other_starts(best)]):
            best.restart(np.concatenate(more, axis=1), samples, far=True)
        limits[samples] = follow_ridges(best, starts[samples, 0], samples)
        if not len(samples := np.flatnonzero(best.peaks > before + GAIN)):
            break
    return limits


def _other_starts(best: Incumbent) -> Iterator[Array]:
    """Batches of starts, padded with NaN, that may lead to maxima far from the usual ones."""
    climber, objective = best.climber, best.climber.objective
    if objective.spec.bases:
        rows = (climber.pilot or climber.likelihood).sample
        weights = 1.0 if rows.weights is None else rows.weights
        for kept in inliers(objective.spec, rows):
            yield objective.starts_from(replace(rows, weights=kept * weights))
    yield from clump_starts(climber, best.ascent.point)
    parameters = objective.spec.model.parameters
    # Truncation distorts the data's shape, and so the usual guesses.
    if objective.sample.truncated and climber.held is None and climber.shapes.any():
        shapes = [*compress(objective.spec.free, climber.shapes)]
        for x in _ORDINARY:
            yield objective.start_at({name: parameters[name].inverse_link(x) for name in shapes})
    # Several shapes have limits that none of them reaches alone, so start with all far out, and
    # with each. One shape is traced to its limits, except among kinks.
    small, rough = objective.sample.size <= _SMALL, climber.rough.any()
    unsure = (best.peaks == -np.inf) | small & best.information.edge.any(axis=1)
    fewest = 1 if rough else 2
    for own in objective.margins if unsure.any() and climber.pilot is None else ():
        free = [parameters[n] for n in own.names.shapes if n in own.free]
        if len(free) >= fewest and not own.law.unimodal and own.law in objective.spec.model.laws:
            far = [*islice(product((_CORNER, -_CORNER), repeat=len(free)), _MOST_CORNERS)]
            faces = np.kron(np.eye(len(free)), [[_CORNER], [-_CORNER]]) + _PLAIN
            corners = [
                objective.start_at({p.name: p.inverse_link(x) for p, x in zip(free, corner)})
                for corner in [*far, *faces]
            ]
            yield np.where(unsure[:, None, None], np.concatenate(corners, axis=1), np.nan)


def _settle(best: Incumbent, limits: Array) -> None:
    """Decide which maxima are on a kink, and which are limits."""
    climber, ascent, terminations = best.climber, best.ascent, best.terminations
    if not climber.objective.spec.model.exact_derivatives:
        smooth = (terminations == Termination.CONVERGED) & ~limits.any(axis=1)
        rows = misled(climber, ascent, best.information, np.flatnonzero(smooth))
        before = ascent.take(rows)
        finish(climber, ascent, terminations, rows, rows)
        # Among cusps a cloud can hop from a true maximum onto a spike.
        hopped = (terminations[rows] == Termination.UNBOUNDED) & climber.rough.any()
        ascent.put(rows[hopped], before.take(hopped))
        terminations[rows[hopped]] = Termination.KINK
    if len(rows := np.flatnonzero(terminations == Termination.KINK)):
        # Far out on a ridge, derivatives fail for lack of digits, and there need be no kink.
        point = ascent.point[rows]
        far = np.sign(point) * (climber.shapes & (np.abs(point) > FAR))
        limits[rows] = np.where(far, far, limits[rows])
        terminations[rows[_blocked(climber, ascent.take(rows), rows, limits[rows])]] = (
            Termination.NOT_CONVERGED
        )
    if len(rows) or limits.any():
        best.note_limits(limits)


def _blocked(climber: Multistart, ascent: Ascent, samples: Array, limits: Array) -> Array:
    """Whether the arithmetic, and not a maximum or a limit, has ended a search."""
    (count, dim), point = ascent.point.shape, ascent.point
    around = (point[:, None] + _NEAR * np.vstack([np.eye(dim), -np.eye(dim)])).reshape(-1, dim)
    own = samples.repeat(2 * dim)
    around = np.clip(around, *climber.bounds(around, own))
    model, natural = climber.objective.spec.model, climber.objective.natural(around, own, False)
    lost = np.isinf(climber.values(around, own))
    for j, law in enumerate(model.laws):  # a maximum may rest on the edge of the shapes' domain
        lost &= np.ravel(law.admits(*model.margin(natural, j).shapes))
    blocked = np.asarray(lost.reshape(count, -1).any(axis=1))
    if blocked.any():
        blocked &= ~on_wall(climber.objective, point, samples)
    if len(rows := np.flatnonzero(blocked & limits.any(axis=1))):
        back, _ = climber.climb((point - limits)[rows], samples[rows], held=limits[rows] != 0)
        blocked[rows] = back.converged & (ascent.value[rows] - back.value > STEEP)
    return blocked | far_without_limit(climber, point, samples).any(axis=1)
