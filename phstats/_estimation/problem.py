"""A task on a stack of samples, as a function of the coordinates of the search."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from .._dependence.dependence import Dependence, Values
from .._numerics.jet import Array, Jet, Value
from .assembly import Sums
from .likelihood import Inputs, Likelihood
from .placement import Placement
from .sample import Sample
from .sketch import Sketch, rough_tau
from .starts import margin_starts
from .task import Task

#: Larger samples are first searched on about this many of their rows.
_PILOT_ROWS = 2048
_MOST_COMBINATIONS = 9


class Problem:
    """A point has a row for each member of a batch, and `samples` says whose each row is."""

    def __init__(self, task: Task, sample: Sample) -> None:
        self.task, self.sample, model = task, sample, task.model
        #: The solver's tolerances are for weights near 1, so it sees them in this unit.
        self.unit = np.ones(sample.count)
        if sample.weights is not None:
            self.unit = sample.nobs / np.maximum(np.count_nonzero(sample.weights, axis=-1), 1)
            sample = replace(sample, weights=sample.weights / self.unit[:, None])
        pilot = _pilot(sample) if sample.size > 2 * _PILOT_ROWS else sample
        oriented = pilot if model.sign > 0 else pilot.mirrored()
        self._status = oriented.status
        self._pooled = {group[0]: oriented.pooled(group) for group in model.groups.values()}
        self._reflected = _reflected_names(task) if model.sign < 0 else set()
        self._fixed = self._reflect(task.fixed)
        self._sketches = [Sketch(model, j, part, self._fixed) for j, part in self._pooled.items()]
        self.placements = [
            Placement(model, j, sketch, self._fixed, sample.size)
            for j, sketch in zip(self._pooled, self._sketches)
        ]
        self._group_of = [list(model.groups).index(names) for names in model.names]
        columns = [self.placements[group].column for group in self._group_of]
        self.likelihood = Likelihood(sample, columns, model.dependence, model.sign)
        self.pilot = None if pilot is sample else replace(self.likelihood, sample=pilot)
        bounds = {p.name: tuple(map(p.to_search, p.search)) for p in model.dependence.parameters}
        for placement in self.placements:
            bounds |= placement.bounds()
        #: The coordinates whose lower edge is soft: see `Race`.
        self.soft = [task.free.index(name) for p in self.placements for name in p.soft_shapes]
        self.low, self.high = (
            self._table({name: bounds.get(name, (-np.inf, np.inf))[end] for name in task.free})
            for end in (0, 1)
        )

    def _reflect(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """A mirrored model is fitted to -x, so its locations change sign."""
        return {
            name: -value if name in self._reflected else value for name, value in values.items()
        }

    def _table(self, point: Mapping[str, Value], *leading: int) -> Array:
        table = np.empty((*leading, self.sample.count, len(self.task.free)))
        for i, name in enumerate(self.task.free):
            table[..., i : i + 1] = point.get(name, np.nan)
        return table

    def _named(self, points: Array, jets: bool) -> dict[str, Value]:
        columns = zip(self.task.free, points[0] if len(points) == 1 else points.T[..., None])
        return {name: Jet.variable(x, i) if jets else x for i, (name, x) in enumerate(columns)}

    def theta(self, points: Array, jets: bool = True) -> Values:
        """The dependence model's parameters."""
        return self._theta(self._named(points, jets))

    def _theta(self, point: Mapping[str, Value]) -> Values:
        return [
            p.from_search(point[p.name]) if p.name in point else self._fixed[p.name]
            for p in self.task.model.dependence.parameters
        ]

    def inputs(self, points: Array, samples: Any, jets: bool = True) -> tuple[list[Inputs], Values]:
        """Each component's parameters and the dependence model's."""
        point = self._named(points, jets)
        groups = [placement.inputs(point, samples) for placement in self.placements]
        return [groups[group] for group in self._group_of], self._theta(point)

    def sums(self, points: Array, samples: Array, likelihood: Likelihood | None = None) -> Sums:
        likelihood = likelihood or self.likelihood
        return likelihood.sums(*self.inputs(points, samples), samples, points.shape[1])

    def values(self, points: Array, samples: Array, likelihood: Likelihood | None = None) -> Array:
        """The log-likelihood alone."""
        likelihood = likelihood or self.likelihood
        return likelihood.sums(*self.inputs(points, samples, jets=False), samples, 0).value

    def terms(self, point: Array, dependence: Dependence) -> Array:
        """Each row's own log-likelihood in a single sample, under some dependence model.

        Truncation is left out.
        """
        samples = np.zeros(1, int)
        likelihood = replace(
            self.likelihood,
            sample=replace(self.likelihood.sample, entry=None),
            dependence=dependence,
        )
        return likelihood.terms(*self.inputs(point[None], samples, jets=False))

    def natural(self, points: Array, samples: Any, jets: bool = True) -> dict[str, Value]:
        """The model's parameters by name. A free one is a column, or a scalar in a batch of one."""
        return self.natural_of(*self.inputs(points, samples, jets), samples)

    def natural_of(
        self, margins: Sequence[Inputs], theta: Values, samples: Any
    ) -> dict[str, Value]:
        model = self.task.model
        found = {p.name: value for p, value in zip(model.dependence.parameters, theta)}
        for placement, j in zip(self.placements, self._pooled):
            found |= placement.natural(margins[j], samples)
        found = self._reflect(found) | dict(self.task.fixed)
        return {name: found[name] for name in model.order}

    def starts(self) -> Array:
        """Points with the axes (sample, start, coordinate), most likely first."""
        given = [self._starts(self._reflect(start) | self._fixed)[:1] for start in self.task.starts]
        return np.concatenate([*given, self._starts(self._fixed)]).transpose(1, 0, 2)

    def _starts(self, known: Mapping[str, Value]) -> Array:
        model, sketches = self.task.model, self._sketches
        if known is not self._fixed and model.effects:
            sketches = [Sketch(model, j, part, known) for j, part in self._pooled.items()]
        parts = []
        for placement, sketch in zip(self.placements, sketches):
            inputs = margin_starts(placement, sketch, known)
            parts.append(self._table(placement.point(inputs), len(inputs.loc)))
        if model.dependence.parameters:
            parts.append(self._dependence_starts(known))
        choices = _combinations([len(part) for part in parts])
        return np.fmax.reduce([part[choice] for part, choice in zip(parts, choices)])

    def _dependence_starts(self, known: Mapping[str, Value]) -> Array:
        dependence, first = self.task.model.dependence, self._sketches[0]
        if len(self._sketches) == dependence.dim:
            orders = [sketch.order for sketch in self._sketches]
        else:
            orders = [part.argsort(axis=-1) for part in np.split(first.values, dependence.dim, -1)]
        parameters, points = dependence.parameters, []
        for guess in dependence.guesses(rough_tau(orders, self._status)):
            point = {p.name: p.to_search(known.get(p.name, x)) for p, x in zip(parameters, guess)}
            points.append(self._table(point))
        return np.stack(points)


def _reflected_names(task: Task) -> set[str]:
    model = task.model
    slopes = [n.coefficients for j, n in enumerate(model.names) if model.effect(j) == "location"]
    return {names.loc for names in model.names}.union(*slopes)


def _combinations(counts: Sequence[int]) -> Array:
    """Which guess each part takes in each start: every mix, or else one change at a time."""
    if np.prod(counts, dtype=float) <= _MOST_COMBINATIONS:
        return np.array(list(product(*map(range, counts)))).T
    parts = range(len(counts))
    single = [tuple(k * (i == j) for i in parts) for j in parts for k in range(counts[j])]
    together = [tuple(min(k, count - 1) for count in counts) for k in range(max(counts))]
    return np.array(list(dict.fromkeys(single + together))).T


def _pilot(sample: Sample) -> Sample:
    """Scattered rows, and the extreme ones, which decide where a support may end."""
    golden = (np.sqrt(5) - 1) / 2
    scattered = (np.arange(_PILOT_ROWS) * golden % 1 * sample.size).astype(int)
    below, above = sample.extremes()
    extreme = np.concatenate([below.argmin(axis=-1), above.argmax(axis=-1)]).T
    rows = np.broadcast_to(scattered, (sample.count, _PILOT_ROWS))
    return sample.take_rows(np.concatenate([rows, extreme], axis=1))
