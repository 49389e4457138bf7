"""Climb from several starts for each sample, as rows of one batch."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..._dependence.dependence import Dependence
from ..._dependence.pairwise import Pairwise
from ..._numerics.jet import Array
from .diagnosis import Termination
from .newton import MOST_STEPS, Ascent, maximise
from .objective import Objective
from .pruning import Pruning
from .shapes import has_passing_end, is_rough

#: On a pilot sample, a maximum this far below the best is not pursued.
_HOPELESS = 6.0
#: On fewer rows, the steps that a pilot saves an easy climb cost less than the pilot.
_FEW_ROWS = 20_000


class Multistart:
    """Climbs one of an objective's likelihoods, with some coordinates held at their starts.

    Maxima within `slack` of the best are wanted too.
    """

    def __init__(
        self,
        objective: Objective,
        held: Array | None = None,
        dependence: Dependence | None = None,
        slack: float = 0.0,
    ) -> None:
        self.objective, self.held, self._slack = objective, held, slack
        self.likelihood, self.pilot = objective.likelihood, objective.pilot
        self.moving: Array | bool = True if held is None else ~held
        self._doubtful = [
            m for m in objective.margins if not m.law.unimodal and self.among(m.free).any()
        ]
        #: Whether the usual starts are known to reach every maximum.
        self.unimodal = not self._doubtful
        if dependence:
            self.likelihood = replace(self.likelihood, dependence=dependence)
            self.pilot = self.pilot and replace(self.pilot, dependence=dependence)

    def among(self, names: Iterable[str]) -> Array:
        wanted = set(names)
        return np.array([name in wanted for name in self.objective.spec.free], bool) & self.moving

    @cached_property
    def shapes(self) -> Array:
        """Which coordinates are the margins' shapes, and move."""
        return self.among(name for m in self.objective.margins for name in m.names.shapes)

    @cached_property
    def gaps(self) -> Array:
        return self.among(name for m in self.objective.margins for name in m.gaps)

    @cached_property
    def scales(self) -> Array:
        return self.among(m.names.scale for m in self.objective.margins) & ~self.gaps

    @cached_property
    def rough(self) -> Array:
        """The shapes and loc of margins with a rough density: what can move it across the data."""
        rough = [m.names for m in self._doubtful if is_rough(m.law)]
        return self.among(name for names in rough for name in (*names.shapes, names.loc))

    @cached_property
    def _patience(self) -> int:
        """Among kinks, by a wall or in the noise of differences, other methods are quicker."""
        if self._doubtful and self.rough.any():
            return 15
        model = self.objective.spec.model
        smooth = model.exact_derivatives and not any(map(has_passing_end, model.laws))
        return MOST_STEPS if smooth else 60

    def values(self, points: Array, samples: Array) -> Array:
        """The log-likelihood, with -inf wherever it is not finite."""
        values = self.objective.values(points, samples, self.likelihood)
        return np.where(values < np.inf, values, -np.inf)

    def bounds(self, points: Array, samples: Array, held: Array | None = None) -> list[Array]:
        bounds = [self.objective.low[samples], self.objective.high[samples]]
        for mask in (self.held, held):
            bounds = bounds if mask is None else [np.where(mask, points, x) for x in bounds]
        return bounds

    def all(self, starts: Array, samples: Array | None = None) -> tuple[Ascent, Array]:
        """An ascent for each start that is not NaN, flattened, and its termination.

        `starts` has the axes (sample, start, coordinate), for all samples or else for `samples`.
        """
        count, width, dim = starts.shape
        own = (np.arange(count) if samples is None else samples).repeat(width)
        starts = starts.reshape(len(own), dim)
        easy = width == 1 and self.unimodal and self.likelihood.sample.size < _FEW_ROWS
        if self.pilot is None or easy:
            return self.climb(starts, own, width)
        rough, terminations = self.climb(starts, own, width, pilot=True)
        found = (terminations == Termination.CONVERGED).reshape(count, width)
        values = np.where(found, rough.value.reshape(count, width), -np.inf)
        repeated = np.tril(np.abs(values[..., None] - values[:, None]) < 1e-5, -1).any(axis=-1)
        promising = found & ~repeated & (values > values.max(axis=1, keepdims=True) - _HOPELESS)
        points = np.where(promising.reshape(-1, 1), rough.point, np.nan)
        ascents, terminations = self.climb(points, own, width)
        failed = (terminations != Termination.CONVERGED).reshape(count, width).all(axis=1)
        if failed.any():
            again = np.where(failed.repeat(width)[:, None], starts, ascents.point)
            return self.climb(again, own, width)
        return ascents, terminations

    def climb(
        self,
        points: Array,
        samples: Array,
        width: int = 1,
        pilot: bool = False,
        held: Array | None = None,
        goal: Array | None = None,
        steps: int | None = None,
    ) -> tuple[Ascent, Array]:
        """Each `width` consecutive rows are rivals. `goal` and `steps` are as for `maximise`."""
        objective, likelihood = self.objective, self.pilot if pilot else self.likelihood
        assert likelihood
        low, high = self.bounds(points, samples, held)
        slack = self._slack + _HOPELESS * pilot
        pruning = Pruning(objective, points, low, high, width, slack) if width > 1 else None
        ascents = maximise(
            lambda points, rows: objective.sums(points, samples[rows], likelihood),
            points,
            low,
            high,
            likelihood.sample.size,
            pruning=pruning,
            goal=goal,
            steps=steps or self._patience,
        )
        terminations = np.where(ascents.converged, Termination.CONVERGED, Termination.NOT_CONVERGED)
        if pruning:
            terminations[pruning.given_up & ~ascents.converged] = Termination.GIVEN_UP
        for coordinates in objective.margins:
            for name in coordinates.gaps:
                i = objective.spec.free.index(name)
                spike = coordinates.is_spike(
                    name, ascents.point[:, i], ascents.gradient[:, i], samples
                )
                terminations[spike] = Termination.UNBOUNDED
        stalled = np.flatnonzero(terminations == Termination.NOT_CONVERGED)
        if len(stalled) and isinstance(dependence := likelihood.dependence, Pairwise):
            values = objective.natural(ascents.point[stalled], samples[stalled], jets=False)
            singular = dependence.is_singular([values[p.name] for p in dependence.parameters])
            terminations[stalled[np.resize(singular, len(stalled))]] = Termination.SINGULAR
        terminations[ascents.value == -np.inf] = Termination.NO_START
        return ascents, terminations
