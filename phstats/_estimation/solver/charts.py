"""The margins that a search moves in other parameters than their own: see `Chart`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from operator import mul
from typing import Any

import numpy as np
from scipy import special

from ..._data.sample import Sample, pick
from ..._margins.chart import Chart
from ..._margins.law import Law
from ..._numerics.jet import Array, Value, value_of
from ..model.specification import Specification

#: Where rows tie for the least shift, a search stays about this far from the wall, and is smooth.
_ROUNDING = 1e-4


class Charts:
    """A chart mixes its parameters, so they must be free, and without covariates or partners."""

    def __init__(self, spec: Specification) -> None:
        model, laws = spec.model, list(spec.model.laws)
        varying = {predictor.parameter for predictor in model.predictors}
        #: Each chart with the names of its shapes and of its scale.
        self._charts: list[tuple[Chart, tuple[str, ...], str]] = []
        #: The `wall` of each chart that has one and cannot be used.
        self.walls: set[str] = set()
        #: Each `lift` that has covariates. Its chart describes the row in which it is least.
        self.lifts: list[str] = []
        for names, members in model.groups.items():
            law = laws[members[0]]
            if not (chart := law.chart):
                continue
            shapes = names.shapes[-chart.count :]
            mixed = {*shapes, *([] if law.held else [names.scale])}
            shared = {name for other in model.groups if other != names for name in other.all}
            moved = varying - {names.scale, model.roles(members[0]).get(law.covariate_shape or "")}
            lift = set() if chart.lift is None else moved & {shapes[chart.lift]}
            if mixed.isdisjoint({*spec.fixed, *shared, *moved - lift}):
                self._charts.append((chart, shapes, names.scale))
                self.lifts += lift
                for j in members:
                    laws[j] = chart.law
            elif chart.wall:
                self.walls.add(chart.wall)

        def with_laws(laws: list[Law]) -> Specification:
            return replace(spec, model=replace(model, laws=tuple(laws))) if self._charts else spec

        #: What the search sees; and what its likelihood does, which needs a lift's own law.
        self.spec = with_laws(laws)
        lifted = (set(self.lifts) & set(names.shapes) for names in model.names)
        self.evaluated = with_laws([a if c else b for a, b, c in zip(model.laws, laws, lifted)])

    def bend(self, working: dict[str, Value], least: Mapping[str, Value]) -> None:
        """`least` has the least linear predictor of each of `lifts`."""
        for chart, shapes, _ in self._charts:
            working.update(zip(shapes, chart.bent([working[name] for name in shapes])))
            for lift in least.keys() & shapes:
                working.update(zip(shapes, chart.natural([working[n] for n in shapes], 0.0)[0]))
                working[lift] = working[lift] - least[lift]

    def to_natural(self, working: dict[str, Value]) -> None:
        """`working` has the free parameters, with the log of each scale."""
        for chart, shapes, scale in self._charts:
            if set(self.lifts).isdisjoint(shapes):
                found, log_scale = chart.natural([working[n] for n in shapes], working.get(scale))
                working.update(zip((*shapes, scale), (*found, log_scale)))

    def searched(self, start: Mapping[str, Value]) -> dict[str, Value]:
        """A start for only some of a chart's shapes has no counterpart, and is left out."""
        known = dict(start)
        for chart, shapes, scale in self._charts:
            given = [known.pop(name) for name in shapes if name in known]
            if len(given) == len(shapes):
                found, log_scale = chart.searched(given, np.log(known.get(scale, 1.0)))
                known.update(zip(shapes, found))
                known.update({scale: np.exp(log_scale)} if scale in known else {})
            elif scale not in self.spec.fixed:
                known.pop(scale, None)
        return known

    def restarts(self, point: Array, low: Array, high: Array) -> Array | None:
        """Starts with the axes (sample, start, coordinate), if a search must go on from `point`.

        It narrows the bounds of any sample whose point is not `nameable`.
        """
        starts, narrowed = [point], False
        for chart, index, values in self._at(point):
            parameters, k = chart.law.shapes[-chart.count :], index[0]
            least, most = chart.nameable(values)
            low[:, k] = np.where(below := values[0] < least, least, low[:, k])
            high[:, k] = np.where(above := values[0] > most, most, high[:, k])
            narrowed |= bool((below | above).any())
            for escape in chart.escapes(values):
                starts.append(point.copy())
                starts[-1].T[index] = [p.to_search(x) for p, x in zip(parameters, escape)]
        return np.stack(starts, axis=1) if narrowed or len(starts) > 1 else None

    def near_poles(self, points: Array) -> Array:
        """Where a coordinate is too near zero to be `nameable`, the least size that is. Else 0."""
        sizes = np.zeros(points.shape)
        for chart, index, values in self._at(points):
            nameable = np.clip(values[0], *chart.nameable(values))
            sizes[:, index[0]] = np.where(nameable == values[0], 0.0, np.abs(nameable))
        return np.nan_to_num(sizes)

    def _at(self, points: Array) -> Iterator[tuple[Chart, list[int], list[Array]]]:
        """Each chart, with the positions of its shapes and their values."""
        for chart, shapes, _ in self._charts:
            index, own = (
                [self.spec.positions[name] for name in shapes],
                chart.law.shapes[-chart.count :],
            )
            yield chart, index, [p.from_search(x) for p, x in zip(own, points.T[index])]

    @property
    def shapes(self) -> set[str]:
        return {name for _, shapes, _ in self._charts for name in shapes}

    def open_at_poles(self, limits: Mapping[str, Array]) -> None:
        """A profile steps over a pole. Open the `limits`, (sample, end), that have one inside."""
        for chart, shapes, scale in self._charts:
            if limits.keys() >= set(shapes):
                holds = chart.holds_pole([limits[name] for name in shapes])
                limits[shapes[0]][holds, 1] = np.inf
                if scale in limits:
                    limits[scale][holds] = 0.0, np.inf

    def orient(self, edge: Array, slopes: Array) -> None:
        """Turn an edge of each first coordinate into one of the natural shape, which may fall."""
        for _, (name, *_), _ in self._charts:
            i = self.spec.model.order.index(name)
            edge[:, i] *= np.where(slopes[:, i, self.spec.positions[name]] < 0, -1, 1)


class LeastShift:
    """The least of a parameter's linear predictors over the rows, with its corners rounded."""

    def __init__(self, spec: Specification, sample: Sample, name: str) -> None:
        assert sample.exog
        own, parts = [p for p in spec.model.predictors if p.parameter == name], []
        self._names = [spec.free[i] for i in spec.moving(own[0])]
        for predictor in own:
            part = np.zeros((sample.count, len(self._names) + 1, sample.size))
            held = spec.design(predictor, sample.exog[predictor.design], part[:, :-1])
            part[:, -1] = 0.0 if held is None else held
            parts.append(part)
        self._rows = np.unique(np.concatenate(parts, axis=-1), axis=-1)

    def __call__(self, point: Mapping[str, Value], samples: Any, count: int) -> Value:
        own, rows = [point[name] for name in self._names], pick(self._rows.swapaxes(0, 1), samples)
        shifts = sum((value_of(x) * row for x, row in zip(own, rows)), rows[-1])
        shares = special.softmax(-shifts / _ROUNDING, axis=-1)
        least = -_ROUNDING * special.logsumexp(-shifts / _ROUNDING, axis=-1)

        def column(x: Array) -> Value:
            return x[0] if count == 1 else x[:, None]

        # Its expansion to second order, in steps that are zero but for their derivatives.
        found, steps, means = column(least), [x - value_of(x) for x in own], np.vecdot(rows, shares)
        for step, row, mean in zip(steps, rows - means[..., None], means):
            bends = np.vecdot(rows, shares * row) / (2 * _ROUNDING)
            found = found + step * (column(mean) - sum(map(mul, steps, map(column, bends))))
        return found
