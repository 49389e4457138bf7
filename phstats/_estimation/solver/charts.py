"""The margins that a search moves in other parameters than their own: see `Chart`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..._margins.chart import Chart
from ..._numerics.jet import Array, Value
from ..model.specification import Specification


class Charts:
    """A chart mixes its parameters, so they must be free, and without covariates or partners."""

    def __init__(self, spec: Specification) -> None:
        model, laws = spec.model, list(spec.model.laws)
        varying = {predictor.parameter for predictor in model.predictors}
        #: Each chart with the names of its shapes and of its scale.
        self._charts: list[tuple[Chart, tuple[str, ...], str]] = []
        for names, members in model.groups.items():
            law = laws[members[0]]
            if not (chart := law.chart):
                continue
            shapes = names.shapes[-chart.count :]
            mixed = {*shapes, *([] if law.held else [names.scale])}
            shared = {name for other in model.groups if other != names for name in other.all}
            moved = varying - {names.scale, model.roles(members[0]).get(law.covariate_shape or "")}
            if mixed.isdisjoint({*spec.fixed, *shared, *moved}):
                self._charts.append((chart, shapes, names.scale))
                for j in members:
                    laws[j] = chart.law
        #: What the search and its likelihood see.
        self.spec = replace(spec, model=replace(model, laws=tuple(laws))) if self._charts else spec

    def bend(self, working: dict[str, Value]) -> None:
        for chart, shapes, _ in self._charts:
            working.update(zip(shapes, chart.bent([working[name] for name in shapes])))

    def to_natural(self, working: dict[str, Value]) -> None:
        """`working` has the free parameters, with the log of each scale."""
        for chart, shapes, scale in self._charts:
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
        for chart, shapes, _ in self._charts:
            index = [self.spec.positions[name] for name in shapes]
            parameters, k = chart.law.shapes[-chart.count :], index[0]
            values = [p.from_search(x) for p, x in zip(parameters, point.T[index])]
            least, most = chart.nameable(values)
            low[:, k] = np.where(below := values[0] < least, least, low[:, k])
            high[:, k] = np.where(above := values[0] > most, most, high[:, k])
            narrowed |= bool((below | above).any())
            for escape in chart.escapes(values):
                starts.append(point.copy())
                starts[-1].T[index] = [p.to_search(x) for p, x in zip(parameters, escape)]
        return np.stack(starts, axis=1) if narrowed or len(starts) > 1 else None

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
