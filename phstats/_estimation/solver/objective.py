"""A spec on a stack of samples, as a function of the coordinates of the search."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from ..._data.sample import Sample
from ..._dependence.dependence import Dependence, Values
from ..._numerics.jet import Array, Jet, Value
from ..likelihood.assembly import Sums
from ..likelihood.likelihood import Inputs, Likelihood
from ..model.specification import Specification
from .coordinates import MarginCoordinates
from .empirical import EmpiricalMargin, rough_tau
from .starts import margin_starts

#: Larger samples are first searched on about this many of their rows.
_PILOT_ROWS = 2048
_MOST_COMBINATIONS = 9


class Objective:
    """A point has a row for each member of a batch, and `samples` says whose each row is."""

    def __init__(self, spec: Specification, sample: Sample) -> None:
        self.spec, self.sample, model = spec, sample, spec.model
        #: The solver's tolerances are for weights near 1, so it sees them in this unit.
        self.unit = np.ones(sample.count)
        if sample.weights is not None:
            self.unit = sample.nobs / np.maximum(np.count_nonzero(sample.weights, axis=-1), 1)
            sample = replace(sample, weights=sample.weights / self.unit[:, None])
        pilot = _pilot(sample) if sample.size > 2 * _PILOT_ROWS else sample
        oriented = pilot if model.sign > 0 else pilot.mirrored()
        self._status = oriented.status
        self._pooled = {group[0]: oriented.pooled(group) for group in model.groups.values()}
        self._reflected = _reflected_names(spec) if model.sign < 0 else set()
        self._fixed = self._reflect(spec.fixed)
        self._empiricals = [
            EmpiricalMargin(model, j, part, self._fixed) for j, part in self._pooled.items()
        ]
        self.margins = [
            MarginCoordinates(model, j, empirical, self._fixed, sample.size)
            for j, empirical in zip(self._pooled, self._empiricals)
        ]
        self._group_of = [list(model.groups).index(names) for names in model.names]
        columns = [self.margins[group].column for group in self._group_of]
        self.likelihood = Likelihood(sample, columns, model.dependence, model.sign)
        self.pilot = None if pilot is sample else replace(self.likelihood, sample=pilot)
        bounds = {p.name: tuple(map(p.to_search, p.search)) for p in model.dependence.parameters}
        for coordinates in self.margins:
            bounds |= coordinates.bounds()
        #: The coordinates whose lower edge is soft: see `Pruning`.
        self.soft = [spec.free.index(name) for p in self.margins for name in p.soft_shapes]
        self.low, self.high = (
            self._table({name: bounds.get(name, (-np.inf, np.inf))[end] for name in spec.free})
            for end in (0, 1)
        )

    def _reflect(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """A mirrored model is fitted to -x, so its locations change sign."""
        return {
            name: -value if name in self._reflected else value for name, value in values.items()
        }

    def _table(self, point: Mapping[str, Value], *leading: int) -> Array:
        table = np.empty((*leading, self.sample.count, len(self.spec.free)))
        for i, name in enumerate(self.spec.free):
            table[..., i : i + 1] = point.get(name, np.nan)
        return table

    def _named(self, points: Array, jets: bool) -> dict[str, Value]:
        columns = zip(self.spec.free, points[0] if len(points) == 1 else points.T[..., None])
        return {name: Jet.variable(x, i) if jets else x for i, (name, x) in enumerate(columns)}

    def theta(self, points: Array, jets: bool = True) -> Values:
        """The dependence model's parameters."""
        return self._theta(self._named(points, jets))

    def _theta(self, point: Mapping[str, Value]) -> Values:
        return [
            p.from_search(point[p.name]) if p.name in point else self._fixed[p.name]
            for p in self.spec.model.dependence.parameters
        ]

    def inputs(self, points: Array, samples: Any, jets: bool = True) -> tuple[list[Inputs], Values]:
        """Each component's parameters and the dependence model's."""
        point = self._named(points, jets)
        groups = [coordinates.inputs(point, samples) for coordinates in self.margins]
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
        model = self.spec.model
        found = {p.name: value for p, value in zip(model.dependence.parameters, theta)}
        for coordinates, j in zip(self.margins, self._pooled):
            found |= coordinates.natural(margins[j], samples)
        found = self._reflect(found) | dict(self.spec.fixed)
        return {name: found[name] for name in model.order}

    def starts(self) -> Array:
        """Points with the axes (sample, start, coordinate), most likely first."""
        given = [self._starts(self._reflect(start) | self._fixed)[:1] for start in self.spec.starts]
        return np.concatenate([*given, self._starts(self._fixed)]).transpose(1, 0, 2)

    def _starts(self, known: Mapping[str, Value]) -> Array:
        model, empiricals = self.spec.model, self._empiricals
        if known is not self._fixed and model.effects:
            empiricals = [
                EmpiricalMargin(model, j, part, known) for j, part in self._pooled.items()
            ]
        parts = []
        for coordinates, empirical in zip(self.margins, empiricals):
            inputs = margin_starts(coordinates, empirical, known)
            parts.append(self._table(coordinates.point(inputs), len(inputs.loc)))
        if model.dependence.parameters:
            parts.append(self._dependence_starts(known))
        choices = _combinations([len(part) for part in parts])
        return np.fmax.reduce([part[choice] for part, choice in zip(parts, choices)])

    def _dependence_starts(self, known: Mapping[str, Value]) -> Array:
        dependence, first = self.spec.model.dependence, self._empiricals[0]
        if len(self._empiricals) == dependence.dim:
            orders = [empirical.order for empirical in self._empiricals]
        else:
            orders = [part.argsort(axis=-1) for part in np.split(first.values, dependence.dim, -1)]
        parameters, points = dependence.parameters, []
        for guess in dependence.guesses(rough_tau(orders, self._status)):
            point = {p.name: p.to_search(known.get(p.name, x)) for p, x in zip(parameters, guess)}
            points.append(self._table(point))
        return np.stack(points)


def _reflected_names(spec: Specification) -> set[str]:
    model = spec.model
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
