"""The log-likelihood of a stack of samples, as a function of the coordinates of the search."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from ..._data.sample import Sample, own
from ..._dependence.dependence import Values
from ..._dependence.pairwise import Pairwise
from ..._numerics.jet import Array, Jet, Value, value_of
from ..likelihood.assembly import Sums, jacobian, pull_back
from ..likelihood.likelihood import Likelihood
from ..model.specification import Specification
from .charts import Charts, LeastShift
from .coordinates import Inputs, MarginCoordinates
from .empirical import EmpiricalMargin, rough_tau, score_correlations, without_far_ends
from .least_squares import without_covariates
from .pilot import pilot_of
from .starts import margin_starts

_MOST_COMBINATIONS = 9
#: More margins than this change their guesses only together: each start is then a long climb.
_MOST_VARIED = 10


class Objective:
    """A point has a row for each member of a batch, and `samples` says whose each row is."""

    def __init__(
        self, spec: Specification, sample: Sample, near: Mapping[str, float] | None = None
    ) -> None:
        """The coordinates may be made to suit the neighbourhood of some values, in `near`."""
        self.spec, self.sample, model = spec, sample, spec.model
        #: The solver's tolerances are for weights near 1, so it sees them in this unit.
        self.unit = np.ones(sample.count)
        if sample.weights is not None:
            self.unit = sample.nobs / np.maximum(np.count_nonzero(sample.weights, axis=-1), 1)
            sample = replace(sample, weights=sample.weights / self.unit[:, None])
        pilot, searchable = pilot_of(spec, sample)
        self._summarise(pilot)
        self.charts = Charts(spec)
        self._least = {name: LeastShift(spec, sample, name) for name in self.charts.lifts}
        self.margins = self._place_margins(near or spec.fixed)
        origins = {m.names.loc: m.origin for m in self.margins}
        self.likelihood = Likelihood(self.charts.evaluated, sample, origins, model.dependence)
        self.pilot = replace(self.likelihood, sample=pilot) if searchable else None
        self._theta = [p for p in model.dependence.parameters if p.name in spec.positions]
        #: A coefficient's working value is its coordinate in this unit: the data's, for a loc's.
        self._units = np.ones((sample.count, len(spec.free)))
        for p in model.predictors:
            for m in self.margins if p.effect != "hazard" else ():
                if p.parameter == m.names.loc:
                    self._units[:, spec.moving(p)] = m.spread
        bounds = {p.name: tuple(map(p.to_search, p.search)) for p in self._theta}
        for coordinates in self.margins:
            bounds |= {k: ends for k, ends in coordinates.bounds().items() if k in coordinates.free}
        #: The coordinates whose lower edge is soft: see `Pruning`.
        self.soft = [spec.positions[name] for m in self.margins for name in m.soft_shapes]
        self.low, self.high = (
            self._table({name: ends[side] for name, ends in bounds.items()}, fill=fill)
            for side, fill in enumerate((-np.inf, np.inf))
        )

    def _summarise(self, rows: Sample) -> None:
        self._plain, self._slopes = without_covariates(self.spec, without_far_ends(rows))
        groups = self.spec.model.groups.values()
        self._empiricals = [EmpiricalMargin(self._plain.pooled(group)) for group in groups]

    def start_at(self, shapes: Mapping[str, Value]) -> Array:
        """The first start that has these shapes, with the axes of `starts`."""
        return self._starts({**self.spec.fixed, **shapes})[0][:, None]

    def starts_from(self, rows: Sample) -> Array:
        """The usual starts of other data, such as some of the rows, in these coordinates."""
        (other := copy(self))._summarise(rows)
        vars(other).pop("tau", None)  # it was cached for the whole sample
        return other._starts(self.spec.fixed).transpose(1, 0, 2)

    def _place_margins(self, near: Mapping[str, float]) -> list[MarginCoordinates]:
        """A parameter that margins share is moved by the first of them."""
        model, fixed, margins = self.charts.spec.model, self.spec.fixed, []
        taken, varying = set(fixed), {predictor.parameter for predictor in model.predictors}
        origins: dict[str, Array] = {}
        for (names, (j, *_)), empirical in zip(model.groups.items(), self._empiricals):
            for other, rival in zip(model.groups, self._empiricals):
                if other.loc == names.loc and other != names:  # one support must hold all the data
                    empirical.lowest = np.minimum(empirical.lowest, rival.lowest)
                    empirical.highest = np.maximum(empirical.highest, rival.highest)
            loc, free = names.loc, [name for name in names.all if name not in taken]
            origin = np.array([[fixed[loc]]]) if loc in fixed else origins.get(loc)
            arguments = empirical, self.sample.size, free, varying, origin, near
            margins.append(MarginCoordinates(model.laws[j], names, *arguments))
            taken.update(free)
            origins[loc] = margins[-1].origin
        return margins

    def _table(self, point: Mapping[str, Value], *leading: int, fill: float = np.nan) -> Array:
        table = np.full((*leading, self.sample.count, len(self.spec.free)), fill)
        for name, value in point.items():
            table[..., self.spec.positions[name], None] = value
        return table

    def _working(self, points: Array, samples: Any, jets: bool) -> tuple[Array, list[Value]]:
        """The points as the likelihood takes them: as a table, and as columns that may be jets."""
        spec, single = self.spec, len(points) == 1
        units = self._units if len(self._units) == 1 else self._units[samples]
        table, known = points * units, spec.held_working.copy()
        columns = zip(spec.free, points[0] if single else points.T.copy()[..., None])
        point = {name: Jet.variable(x, i) if jets else x for i, (name, x) in enumerate(columns)}
        for coordinates in self.margins:
            shapes, loc, log_scale = coordinates.inputs(point, samples, known)
            known.update(zip(coordinates.names.all, (*shapes, loc, log_scale)))
        least = {name: shift(point, samples, len(points)) for name, shift in self._least.items()}
        self.charts.bend(known, least)
        for parameter in self._theta:
            known[parameter.name] = parameter.from_search(point[parameter.name])
        found, scales = [], units[0] if len(units) == 1 else units.T[..., None]
        for i, name in enumerate(spec.free):
            if name in known:
                table[:, i : i + 1] = value_of(known[name])
            found.append(known[name] if name in known else Jet(None, {i: scales[i]}, {}))
        return table, found

    def sums(self, points: Array, samples: Array, likelihood: Likelihood | None = None) -> Sums:
        working, jets = self._working(points, samples, True)
        return pull_back((likelihood or self.likelihood).sums(working, samples), jets, len(jets))

    def values(self, points: Array, samples: Array, likelihood: Likelihood | None = None) -> Array:
        """The log-likelihood alone."""
        working, _ = self._working(points, samples, False)
        return (likelihood or self.likelihood).values(working, samples)

    def scores(self, points: Array, samples: Array, likelihood: Likelihood | None = None) -> Array:
        """Each row's gradient times its weight, with the axes (sample, coordinate, row)."""
        working, jets = self._working(points, samples, True)
        scores = (likelihood or self.likelihood).by_row(working, samples)[:, 1:]
        return jacobian(jets, *points.shape).mT @ scores

    def natural(self, points: Array, samples: Any, jets: bool = True) -> dict[str, Value]:
        """The model's parameters by name. A free one is a column, or a scalar in a batch of one."""
        spec, (working, columns) = self.spec, self._working(points, samples, jets)
        found = dict(zip(spec.free, columns))
        self.charts.to_natural(found)
        for m in self.margins:
            if m.free_loc:
                found[m.names.loc] = found[m.names.loc] + own(m.origin, samples)
            if m.free_scale:
                found[m.names.scale] = np.exp(found[m.names.scale])
        for names, basis in spec.bases.items():
            index = [spec.positions[name] for name in names]
            values = basis @ working[:, index].T
            values = values[:, 0] if len(points) == 1 else values[..., None]
            slopes = np.multiply.outer(basis, columns[index[0]].first[index[0]])
            for name, x, first in zip(names, values, slopes):
                found[name] = Jet(x, dict(zip(index, first)), {}) if jets else x
        found |= spec.fixed
        return {name: found[name] for name in spec.model.order}

    def starts(self) -> Array:
        """Points with the axes (sample, start, coordinate), most likely first."""
        given = [self._starts(*self._centred(start))[:1] for start in self.spec.starts]
        return np.concatenate([*given, self._starts(self.spec.fixed)]).transpose(1, 0, 2)

    def _centred(self, start: Mapping[str, float]) -> tuple[dict[str, Value], Array | None]:
        """A user's start, with its intercepts moved to the centre; and its working coefficients."""
        spec, known = self.spec, {**start, **self.spec.fixed}
        if not spec.model.predictors:
            return known, None
        usual = self.natural(self._starts(spec.fixed)[0], slice(None), jets=False)
        centred = spec.model.reported(usual | known, sign=-1.0)
        slopes = self._table({n: centred[n] for names in spec.bases for n in names}, fill=0.0)
        return {name: centred[name] for name in known}, slopes @ np.linalg.inv(spec.basis).T

    def _starts(self, known: Mapping[str, Value], slopes: Array | None = None) -> Array:
        parts, firsts, known = [], {}, self.charts.searched(known)
        frail = not self.spec.model.dependence.is_copula
        for coordinates, empirical in zip(self.margins, self._empiricals):
            firsts[coordinates.names] = inputs = margin_starts(coordinates, empirical, known, frail)
            parts.append(self._table(coordinates.point(inputs), len(inputs.loc)))
        if self._theta:
            parts.append(self.dependence_starts(self._usual_dependence(known), known))
        choices = _combinations([len(part) for part in parts])
        starts = np.fmax.reduce([part[choice] for part, choice in zip(parts, choices)])
        if self.spec.bases:
            slopes = self._usual_slopes(firsts) if slopes is None else slopes
            index = [self.spec.positions[name] for names in self.spec.bases for name in names]
            starts[..., index] = (slopes / self._units)[:, index]
        return starts

    def _usual_slopes(self, starts: Mapping[Any, Inputs]) -> Array:
        """The least-squares coefficients, with those of a hazard taken off their link scale."""
        model, slopes = self.spec.model, self._slopes.copy()
        for p in model.predictors:
            if p.effect == "hazard" and p.component is not None:
                shapes, _, log_scale = starts[model.names[p.component]]
                law, index = model.laws[p.component], self.spec.moving(p)
                slope = law.hazard_slope([shape[0] for shape in shapes], np.exp(log_scale[0]))
                slopes[:, index] = self._slopes[:, index] / slope
        return slopes

    @cached_property
    def tau(self) -> Array:
        """A rough Kendall's tau of each sample, as a column."""
        return rough_tau(self._plain, [empirical.order for empirical in self._empiricals])

    def _usual_dependence(self, known: Mapping[str, Value]) -> Sequence[Values]:
        dependence = self.spec.model.dependence
        if isinstance(dependence, Pairwise) and dependence.dim > 2:
            return [dependence.guess_from_pairs(score_correlations(self._plain), known)]
        return dependence.guesses(self.tau)

    def dependence_starts(self, guesses: Sequence[Values], known: Mapping[str, Value]) -> Array:
        """The axes are (guess, sample, coordinate). The margins' coordinates are NaN."""
        names, points = [p.name for p in self.spec.model.dependence.parameters], []
        for guess in guesses:
            values = dict(zip(names, guess)) | dict(known)
            points.append(self._table({p.name: p.to_search(values[p.name]) for p in self._theta}))
        return np.stack(points)


def _combinations(counts: Sequence[int]) -> Array:
    """Which guess each part takes in each start: every mix, or else one change at a time."""
    if np.prod(counts, dtype=float) <= _MOST_COMBINATIONS:
        return np.array(list(product(*map(range, counts)))).T
    parts = range(len(counts))
    single = [tuple(k * (i == j) for i in parts) for j in parts for k in range(counts[j])]
    single = single if len(parts) <= _MOST_VARIED else []
    together = [tuple(min(k, count - 1) for count in counts) for k in range(max(counts))]
    return np.array(list(dict.fromkeys(single + together))).T
