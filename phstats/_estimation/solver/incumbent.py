"""The best that a search has found so far for each sample."""

import numpy as np

from ..._numerics.jet import Array
from .covariance import invert_information
from .crossing import beside_zero, stopped_at_zero
from .diagnosis import Termination
from .kinks import finish
from .multistart import Multistart
from .newton import Ascent
from .roughness import gather
from .shapes import has_passing_end
from .spikes import STEEP, has_no_limit

#: Maxima closer than this in log-likelihood are the same one, and the earlier is kept.
_TIE = 1e-7
#: A difference in log-likelihood that neither rounding nor an unfinished ascent explains.
GAIN = 1e-3
#: An ascent that stalled this far below the best maximum is not finished, unless a wall may have
#: stopped it far from its own.
_BEHIND = 3.0
#: Stalled ascents are finished as one if they are this close in log-likelihood; or, among the
#: kinks of a large sample, in typical standard errors.
_SAME_VALUE, _SAME_POINT = 1e-4, 0.5
#: By termination. A spike is never an estimate, but it explains a failure better than a stall.
_RANKS = np.full(Termination.COUNT, 3)
_RANKS[[Termination.CONVERGED, Termination.KINK]] = 0
_RANKS[[Termination.UNBOUNDED, Termination.NOT_CONVERGED]] = 1, 2


class Incumbent:
    def __init__(self, climber: Multistart, starts: Array) -> None:
        """`starts` has the axes (sample, start, coordinate)."""
        self.climber, count = climber, len(starts)
        self.ascent, self.terminations = self._best_of(starts, np.arange(count), -np.inf, True)
        self.note_limits(None)

    def note_limits(self, limits: Array | None) -> None:
        objective, moving = self.climber.objective, self.climber.moving
        self.information = invert_information(objective, self.ascent, moving, limits)

    @property
    def peaks(self) -> Array:
        """The value of each sample's best maximum, or -inf."""
        return np.where(_RANKS[self.terminations] == 0, self.ascent.value, -np.inf)

    def restart(self, starts: Array, samples: Array, far: bool = False) -> None:
        """Climb from more starts, which may be padded with NaN, and keep what does better.

        Only those that are `far` from a maximum gain by a pilot. It would lead the others astray.
        """
        real = np.asarray(np.isfinite(starts).all(axis=2))
        if not real.any():
            return
        starts, samples = starts[real.any(axis=1)][:, real.any(axis=0)], samples[real.any(axis=1)]
        # The best maximum joins in, so that ascents which only return to it are given up.
        smooth = self.terminations[samples] == Termination.CONVERGED
        joins = smooth | (self.peaks[samples] > -np.inf) & self.climber.rough.any()
        leaders = np.where(joins[:, None], self.ascent.point[samples], np.nan)
        starts = np.concatenate([leaders[:, None], starts], axis=1)
        found, kinds = self._best_of(starts, samples, self.peaks[samples], far)
        old, new = _RANKS[self.terminations[samples]], _RANKS[kinds]
        margin = np.where(smooth & (kinds == Termination.KINK), GAIN, _TIE)  # a kink has no errors
        better = (new < old) | (new == old) & (found.value > self.ascent.value[samples] + margin)
        if better.any():
            self.ascent.put(samples[better], found.take(better))
            self.terminations[samples[better]] = kinds[better]
            self.note_limits(None)

    def _best_of(
        self, starts: Array, samples: Array, peaks: Array | float, far: bool
    ) -> tuple[Ascent, Array]:
        """The best ascent from each sample's starts. Any that stall near `peaks` are finished."""
        climber, (count, width, _) = self.climber, starts.shape
        flat = starts.reshape(count * width, -1), samples.repeat(width), width
        ascents, terminations = climber.all(starts, samples) if far else climber.climb(*flat)
        values, kinds = ascents.value.reshape(count, width), terminations.reshape(count, width)
        steep = np.abs(ascents.gradient).max(axis=1, initial=0.0) > STEEP
        if len(rows := np.flatnonzero(steep & (terminations == Termination.CONVERGED))):
            endless = has_no_limit(climber, ascents.take(rows), samples[rows // width])
            terminations[rows[endless]] = Termination.UNBOUNDED

        def highest() -> Array:
            return np.maximum(peaks, np.where(_RANKS[kinds] == 0, values, -np.inf).max(axis=1))

        if (stalled := terminations == Termination.NOT_CONVERGED).any():
            wanted, own = highest().repeat(width), samples.repeat(width)
            walls = any(map(has_passing_end, climber.objective.spec.model.laws))
            hopeful = stalled & ((ascents.value > wanted - _BEHIND) | walls)
            if crowded := climber.pilot is not None and climber.rough.any():
                gather(climber, ascents, np.flatnonzero(hopeful), own[hopeful])
            hopeful &= ~(np.abs(ascents.value - wanted) < _SAME_VALUE)
            reach = crowded * _SAME_POINT / np.sqrt(climber.objective.sample.size)
            rows = np.flatnonzero(hopeful & ~_repeats(ascents, width, reach))
            finish(climber, ascents, terminations, rows, own[rows], wanted[rows])
        if climber.gaps.any():
            self._cross_zero(ascents, terminations, samples.repeat(width))
        if width == 1:
            return ascents, terminations
        # Ascents that were given up for a leader which then failed have another chance.
        misled = (kinds == Termination.GIVEN_UP) & (values > (wanted := highest())[:, None])
        if len(again := np.flatnonzero(misled.any(axis=1))):
            points = np.where(misled[..., None], ascents.point.reshape(starts.shape), np.nan)
            found, kind = self._best_of(points[again], samples[again], wanted[again], False)
            rows = again * width + misled[again].argmax(axis=1)
            ascents.put(rows, found)
            terminations[rows] = kind
        ranks = _RANKS[kinds]
        ranked = np.where(ranks == ranks.min(axis=1, keepdims=True), values, -np.inf)
        choice = (ranked >= ranked.max(axis=1, keepdims=True) - _TIE).argmax(axis=1)
        choice += np.arange(count) * width
        return ascents.take(choice), terminations[choice]

    def _cross_zero(self, ascents: Ascent, terminations: Array, samples: Array) -> None:
        """Carry on, in place, the ascents that are higher just past a shape's zero."""
        stopped = stopped_at_zero(self.climber, ascents.point, samples)
        stopped = stopped & (_RANKS[terminations] == 0)[:, None]
        for i in np.flatnonzero(stopped.any(axis=0)).tolist():
            rows = np.flatnonzero(stopped[:, i])
            points, values = beside_zero(self.climber, ascents.point[rows], samples[rows], i)
            if (rises := values > ascents.value[rows] + GAIN).any():
                rows, starts = rows[rises], points[rises, None]
                found, terminations[rows] = self._best_of(starts, samples[rows], -np.inf, False)
                ascents.put(rows, found)


def _repeats(ascents: Ascent, width: int, reach: float) -> Array:
    """The ascents that a rival is only just above, or is above and within `reach` of."""
    values = ascents.value.reshape(-1, width)
    points = ascents.point.reshape(*values.shape, -1)
    lead = values[:, None] - values[..., None]
    near = (np.abs(points[:, None] - points[:, :, None]) < reach).all(axis=-1)
    return ((lead > 0) & (near | (lead < _SAME_VALUE))).any(axis=2).ravel()
