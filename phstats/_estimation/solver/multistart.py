"""Find each sample's highest maximum, from several starts."""

from dataclasses import replace

import numpy as np

from ..._dependence.dependence import Dependence
from ..._numerics.jet import Array
from ..likelihood.likelihood import Likelihood
from .covariance import invert_information
from .diagnosis import Termination
from .kinks import climb_without_derivatives, curvature_misleads
from .newton import Ascent, maximise
from .objective import Objective
from .pruning import Pruning

#: Maxima closer than this in log-likelihood are the same one, and the earlier start is kept.
_TIE = 1e-7
#: On a pilot sample, a maximum this far below the best is not pursued.
_HOPELESS = 6.0


class Multistart:
    """Climbs one of a objective's likelihoods, with some coordinates held at their starts.

    Maxima within `slack` of the best are wanted too.
    """

    def __init__(
        self,
        objective: Objective,
        held: Array | None = None,
        dependence: Dependence | None = None,
        slack: float = 0.0,
    ) -> None:
        self.objective, self._held, self._slack = objective, held, slack
        self.likelihood, self._pilot = objective.likelihood, objective.pilot
        if dependence:
            self.likelihood = replace(self.likelihood, dependence=dependence)
            self._pilot = self._pilot and replace(self._pilot, dependence=dependence)

    def best(self, starts: Array) -> tuple[Ascent, Array]:
        """The best ascent of each sample, and its termination."""
        ascents, terminations = self.all(starts)
        count, width = starts.shape[:2]
        values, terminations = (
            ascents.value.reshape(count, width),
            terminations.reshape(count, width),
        )
        # A spike is never an estimate, but it explains a failure better than a stalled search.
        ranks = np.where(
            terminations == Termination.CONVERGED, 0, 1 + (terminations != Termination.UNBOUNDED)
        )
        ranked = np.where(ranks == ranks.min(axis=1, keepdims=True), values, -np.inf)
        choice = (ranked >= ranked.max(axis=1, keepdims=True) - _TIE).argmax(axis=1)
        firsts = np.arange(count) * width
        best, termination = ascents.take(firsts + choice), terminations.ravel()[firsts + choice]
        if not self.objective.spec.model.exact_derivatives:
            highest = np.where(terminations == Termination.UNBOUNDED, -np.inf, values).argmax(
                axis=1
            )
            self._settle_kinks(best, termination, ascents.take(firsts + highest))
        return best, termination

    def _settle_kinks(self, best: Ascent, terminations: Array, highest: Ascent) -> None:
        """Where the `highest` ascent is in doubt, finish it with no derivatives, into `best`."""
        objective, samples = self.objective, np.arange(len(terminations))
        low, high = self._bounds(highest.point, samples)
        cov, flat, *_ = invert_information(objective, best, low < high)
        room = np.minimum(best.point - low, high - best.point)
        stalled = (terminations == Termination.NOT_CONVERGED) | (highest.value > best.value + 1e-3)
        for i in samples[terminations <= Termination.NOT_CONVERGED]:

            def values_at(points: Array, i: int = i) -> Array:
                points = np.clip(points, low[i], high[i])
                return objective.values(points, np.full(len(points), i), self.likelihood)

            if (stalled[i] and flat[i].any()) or curvature_misleads(
                values_at, best.point[i], room[i], cov[i], flat[i], objective.sample.size
            ):
                terminations[i] = Termination.NOT_CONVERGED
            elif not stalled[i]:
                continue
            if found := climb_without_derivatives(values_at, highest.point[i], low[i], high[i]):
                (best.point[i], best.value[i]), terminations[i] = found, Termination.KINK
                best.hessian[i] = -np.eye(low.shape[1])  # no direction is known to be flat

    def _bounds(self, points: Array, samples: Array) -> list[Array]:
        bounds = [self.objective.low[samples], self.objective.high[samples]]
        return bounds if self._held is None else [np.where(self._held, points, x) for x in bounds]

    def all(self, starts: Array) -> tuple[Ascent, Array]:
        """An ascent for each start, flattened, and its termination. Some are left unfinished."""
        count, width, _ = starts.shape
        if self._pilot is None:
            return self._climb(starts, self.likelihood)
        rough, terminations = self._climb(starts, self._pilot)
        found = (terminations == Termination.CONVERGED).reshape(count, width)
        values = np.where(found, rough.value.reshape(count, width), -np.inf)
        points = rough.point.reshape(starts.shape)
        repeated = np.tril(np.abs(values[..., None] - values[:, None]) < 1e-5, -1).any(axis=-1)
        promising = found & ~repeated & (values > values.max(axis=1, keepdims=True) - _HOPELESS)
        ascents, terminations = self._climb(points, self.likelihood, promising)
        failed = (
            (terminations != Termination.CONVERGED).reshape(count, width).all(axis=1, keepdims=True)
        )
        if failed.any():
            again = np.where(failed[..., None], starts, ascents.point.reshape(starts.shape))
            return self._climb(again, self.likelihood, failed | promising)
        return ascents, terminations

    def _climb(
        self, starts: Array, likelihood: Likelihood, wanted: Array | None = None
    ) -> tuple[Ascent, Array]:
        objective, (count, width, dim) = self.objective, starts.shape
        samples = np.arange(count).repeat(width)
        points = starts.reshape(len(samples), dim)
        low, high = self._bounds(points, samples)
        slack = self._slack + _HOPELESS * (likelihood is self._pilot)
        pruning = Pruning(objective, points, low, width, slack) if width > 1 else None
        ascents = maximise(
            lambda points, rows: objective.sums(points, samples[rows], likelihood),
            points,
            low,
            high,
            likelihood.sample.size,
            None if wanted is None else np.flatnonzero(wanted),
            pruning,
        )
        terminations = np.where(ascents.converged, Termination.CONVERGED, Termination.NOT_CONVERGED)
        for coordinates in objective.margins:
            for name in coordinates.gaps:
                i = objective.spec.free.index(name)
                spike = coordinates.is_spike(
                    name, ascents.point[:, i], ascents.gradient[:, i], samples
                )
                terminations[spike] = Termination.UNBOUNDED
        terminations[ascents.value == -np.inf] = Termination.NO_START
        return ascents, terminations
