"""Find each sample's highest maximum, and say what kind of point it is.

The usual starts climb first. If every law is `unimodal` and the best of them ends at a clean
maximum, that is all. Otherwise the search goes on from wherever there is a sign of another one.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..._numerics.jet import Array
from .coordinates import REMOTE
from .covariance import LOOSE, Information, invert_information
from .diagnosis import Termination
from .kinks import MOST_COORDINATES, curvature_misleads, evolve
from .multistart import Multistart
from .newton import MOST_STEPS, Ascent
from .ridges import trace
from .roughness import is_rough, scan
from .spikes import FAR, STEEP, has_no_limit, on_spike
from .trimming import inliers

#: Maxima closer than this in log-likelihood are the same one, and the earlier is kept.
_TIE = 1e-7
#: A gain in log-likelihood that is worth another round of search.
_GAIN = 1e-3
#: An ascent that stalled this far below the best maximum is not finished.
_BEHIND = 3.0
#: By termination. A spike is never an estimate, but it explains a failure better than a stall.
_RANKS = np.full(len(Termination), 3)
_RANKS[[Termination.CONVERGED, Termination.KINK]] = 0
_RANKS[[Termination.UNBOUNDED, Termination.NOT_CONVERGED]] = 1, 2


class Search(Multistart):
    def run(self, starts: Array) -> tuple[Ascent, Array, Information]:
        """The best ascent of each sample, its termination and its information."""
        objective, everyone = self.objective, np.arange(len(starts))
        self._moving: Array | bool = True if self.held is None else ~self.held
        self._trusted = all(coordinates.law.unimodal for coordinates in objective.margins)
        self._trusted |= self.held is not None and not self._among(self._margins).any()
        self.best, self.terminations = self._race(starts, everyone, np.full(len(starts), -np.inf))
        information = invert_information(objective, self.best, self._moving)
        clean = not (self.terminations.any() or information.flat.any())
        clean &= np.abs(self.best.point * information.edge).max(initial=0.0) < REMOTE
        if not (clean and self._trusted and information.inverse.max(initial=0.0) < LOOSE):
            information = self._explore(starts, information)
        return self.best, self.terminations, information

    @property
    def patience(self) -> int:
        """Among kinks, or in the noise of differences, a search with no derivatives is quicker."""
        if not self._trusted and self._rough:
            return 15
        return MOST_STEPS if self.objective.spec.model.exact_derivatives else 50

    @cached_property
    def _shapes(self) -> Array:
        return self._among([name for own in self.objective.margins for name in own.names.shapes])

    @cached_property
    def _gaps(self) -> Array:
        return self._among([name for own in self.objective.margins for name in own.gaps])

    @property
    def _margins(self) -> list[str]:
        return [name for own in self.objective.margins for name in own.free]

    def _among(self, names: list[str]) -> Array:
        return np.array([name in names for name in self.objective.spec.free], bool) & self._moving

    @cached_property
    def _rough(self) -> list[str]:
        """The shapes and loc of rough margins: what can move a kink across the data."""
        rough = [own.names for own in self.objective.margins if is_rough(own.law)]
        return [name for names in rough for name in (*names.shapes, names.loc)]

    @property
    def _peaks(self) -> Array:
        """The value of each sample's best maximum so far, or -inf."""
        return np.where(_RANKS[self.terminations] == 0, self.best.value, -np.inf)

    def _race(self, starts: Array, samples: Array, peaks: Array) -> tuple[Ascent, Array]:
        """The best ascent from each sample's starts. Any that stall near `peaks` are finished."""
        (count, width, _), (ascents, terminations) = starts.shape, self.all(starts, samples)
        values, kinds = ascents.value.reshape(count, width), terminations.reshape(count, width)
        slopes = np.abs(ascents.gradient).max(axis=1, initial=0.0)
        if len(rows := np.flatnonzero((slopes > STEEP) & (terminations == Termination.CONVERGED))):
            watched = self._among(self._margins) & ~self._gaps
            endless = has_no_limit(self.objective, ascents.take(rows), samples[rows // width], watched)
            terminations[rows[endless]] = Termination.UNBOUNDED
        if (stalled := kinds == Termination.NOT_CONVERGED).any():
            peaks = np.maximum(peaks, np.where(kinds == 0, values, -np.inf).max(axis=1))
            rows = np.flatnonzero(stalled & (values > peaks[:, None] - _BEHIND))
            self._finish(ascents, terminations, rows, samples[rows // width], peaks[rows // width])
        if width == 1:
            return ascents, terminations
        ranks = _RANKS[kinds]
        if ranks.min(axis=1).any():
            # Ascents that were given up for a leader which then failed have another chance.
            misled = (kinds == Termination.GIVEN_UP) & ranks.all(axis=1, keepdims=True)
            if (again := misled.any(axis=1)).any():
                points = np.where(misled[..., None], ascents.point.reshape(starts.shape), np.nan)
                found, kind = self._race(points[again], samples[again], peaks[again])
                rows = np.flatnonzero(again) * width + misled[again].argmax(axis=1)
                for field, new in zip((*ascents, terminations), (*found, kind)):
                    field[rows] = new
                ranks = _RANKS[kinds]
        ranked = np.where(ranks == ranks.min(axis=1, keepdims=True), values, -np.inf)
        choice = (ranked >= ranked.max(axis=1, keepdims=True) - _TIE).argmax(axis=1)
        choice += np.arange(count) * width
        return ascents.take(choice), terminations[choice]

    def _finish(
        self, ascents: Ascent, terminations: Array, rows: Array, samples: Array, peaks: Array
    ) -> None:
        """Carry on with some `rows` of ascents, in place, with no derivatives."""
        dim, wanted = ascents.point.shape[1], peaks.copy()
        going, gain = np.arange(len(rows)), np.full(len(rows), np.inf)
        terminations[rows] = Termination.NOT_CONVERGED
        # A cloud can collapse early, so it starts afresh until that gains nothing.
        for width in (0.3, 1e-3, 0.03, 1e-3, 0.03, None):
            if not len(going):
                return
            spike = on_spike(self.objective, ascents.point[rows[going]], samples[going])
            arrived = ~spike & (gain[going] < 0.1 * _GAIN)
            terminations[rows[going[spike]]] = Termination.UNBOUNDED
            terminations[rows[going[arrived]]] = Termination.KINK
            going = going[~spike & ~arrived]
            at, own = rows[going], samples[going]
            low, high = self.bounds(ascents.point[at], own)
            if not (width and 0 < (low < high).sum(axis=1).max(initial=0) <= MOST_COORDINATES):
                return
            ascents.point[at], values = evolve(
                lambda points, index, own=own: self.values(points, own[index]),
                ascents.point[at],
                low,
                high,
                width / np.sqrt(self.objective.sample.size),
                wanted[going],
            )
            gain[going], ascents.value[at] = values - ascents.value[at], values
            ascents.gradient[at], ascents.hessian[at] = 0.0, -np.eye(dim)  # none is known
            going = going[values > wanted[going]]

    def _restart(self, starts: Array, samples: Array) -> None:
        """Race from more starts, and keep what beats the best so far."""
        if not (some := np.isfinite(starts).all(axis=2)).any():
            return
        starts, samples = starts[some.any(axis=1)][:, some.any(axis=0)], samples[some.any(axis=1)]
        # The best maximum leads the race, so that ascents which only return to it are given up.
        smooth = self.terminations[samples, None] == Termination.CONVERGED
        leaders = np.where(smooth, self.best.point[samples], np.nan)[:, None]
        starts = np.concatenate([leaders, starts], axis=1)
        found, kinds = self._race(starts, samples, self._peaks[samples])
        old, new = _RANKS[self.terminations[samples]], _RANKS[kinds]
        # To give up a maximum's errors takes more than a gain that rounding might explain.
        margin = np.where(smooth[:, 0] & (kinds == Termination.KINK), _GAIN, _TIE)
        better = (new < old) | (new == old) & (found.value > self.best.value[samples] + margin)
        for field, values in zip((*self.best, self.terminations), (*found, kinds)):
            field[samples[better]] = values[better]

    def _explore(self, starts: Array, information: Information) -> Information:
        objective, going = self.objective, np.arange(len(starts))
        ridge = np.zeros(self.best.point.shape, np.int8)
        axes = np.flatnonzero(self._among(self._rough)) if not self._trusted else []
        if objective.spec.bases and not self._trusted:
            rows = (self._pilot or self.likelihood).sample
            weights = 1.0 if rows.weights is None else rows.weights
            for kept in inliers(objective.spec, rows):
                self._restart(objective.starts_from(replace(rows, weights=kept * weights)), going)
                information = invert_information(objective, self.best, self._moving)
        for turn in range(4):
            before, points = self._peaks, self.best.point.copy()
            if len(axes):
                centres = self.best.point[going, None]
                centres = centres if turn else np.concatenate([centres, starts], axis=1)
                self._restart(scan(self, centres, going, axes, before[going] == -np.inf), going)
                information = invert_information(objective, self.best, self._moving)
            ridge[going] = self._follow_ridges(starts[going, 0], going, information)
            if (self.best.point != points).any():
                information = invert_information(objective, self.best, self._moving)
            if not len(going := np.flatnonzero(self._peaks > before + _GAIN)):
                break
        if not objective.spec.model.exact_derivatives:
            self._check_curvature(information, ~ridge.any(axis=1))
        kinked = self.terminations == Termination.KINK
        remote = kinked[:, None] & self._shapes & (np.abs(self.best.point) > FAR)
        ridge = np.where(remote, np.sign(self.best.point), ridge).astype(np.int8)
        if ridge.any() or kinked.any():
            return invert_information(objective, self.best, self._moving, ridge)
        return information

    def _follow_ridges(self, starts: Array, samples: Array, information: Information) -> Array:
        """Trace the coordinates in doubt, and restart from them. Return the sides of any limits."""
        objective, peaks = self.objective, self._peaks[samples]
        kinds = self.terminations[samples, None]
        strides = np.minimum((objective.high - objective.low)[samples] / 4, 1.0)
        flat = np.abs(information.flat[samples])
        doubtful = (flat > 0.1 * flat.max(axis=1, keepdims=True, initial=0.0)).any(axis=2)
        variances = information.inverse[samples].diagonal(axis1=1, axis2=2)
        remote = (np.abs(self.best.point * information.edge)[samples] >= REMOTE).any(axis=1)
        doubtful |= (variances > LOOSE) | self._shapes & remote[:, None]
        if not self._trusted:
            loose = (variances > strides**2 / 4) | (information.edge[samples] != 0)
            doubtful |= self._shapes & (loose | doubtful.any(axis=1, keepdims=True))
        unconfirmed = (self._shapes | self._gaps) & (objective.pilot is None)
        doubtful = np.where(kinds == 0, doubtful, unconfirmed & (not self._rough))
        ridge = np.zeros(doubtful.shape, np.int8)
        if not doubtful.any():
            return ridge
        owners, axes = (index.repeat(2) for index in np.nonzero(doubtful))
        sides, dim = np.resize([-1, 1], len(axes)), doubtful.shape[1]
        base, failed = self.best.take(samples[owners]), peaks[owners] == -np.inf
        base.point[failed], base.value[failed] = starts[owners[failed]], -np.inf
        base.hessian[failed] = -np.eye(dim)
        moves = np.eye(dim)[axes] * (sides * strides[owners, axes])[:, None]
        growth = np.where(failed, 1.4, 2.0)
        found = trace(self, base, samples[owners], moves, growth, peaks[owners])
        table = np.full((len(samples), dim, 2, dim), np.nan)
        table[owners, axes, (sides + 1) // 2] = found.promising
        self._restart(table.reshape(len(samples), -1, dim), samples)
        level = (found.holds | remote[owners]) & (found.fall == 0) & ~failed
        limit = level & (found.fall.reshape(-1, 2)[:, ::-1].ravel() > _GAIN)
        # The way back can be too long or too curved to trace. Then ask how high the start can get.
        behind = np.vecdot(base.point - starts[owners], moves) > 1
        if len(rows := np.flatnonzero(level & ~limit & behind)):
            own, held = samples[owners[rows]], moves[rows] != 0
            back, kinds = self.climb(starts[owners[rows]], own, held=held)
            inside = (back.point > objective.low[own]) & (back.point < objective.high[own]) | held
            limit[rows] = (
                (kinds == 0) & inside.all(axis=1) & (back.value < base.value[rows] - _GAIN)
            )
        ridge[owners[limit], axes[limit]] = sides[limit]
        return ridge

    def _check_curvature(self, information: Information, wanted: Array) -> None:
        """Finish with no derivatives where differences gave a false picture of a maximum."""
        best, size, misled = self.best, self.objective.sample.size, []
        low, high = self.bounds(best.point, np.arange(len(wanted)))
        room = np.minimum(best.point - low, high - best.point)
        for i in np.flatnonzero(wanted & (self.terminations == Termination.CONVERGED)):

            def values_at(points: Array, i: int = i) -> Array:
                return self.values(np.clip(points, low[i], high[i]), np.full(len(points), i))

            cov, flat = information.inverse[i], information.flat[i]
            if curvature_misleads(values_at, best.point[i], room[i], cov, flat, size):
                misled.append(i)
        rows = np.array(misled, int)
        self._finish(best, self.terminations, rows, rows, np.full(len(rows), -np.inf))
