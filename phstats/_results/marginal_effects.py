"""How the mean of a censored response changes with each covariate, averaged over rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from .._estimation.estimate import trial_arithmetic
from .._inference.fitted import Fitted, Limits
from .._inference.quantities.contrasts import Average
from .._inference.quantities.functionals import PLACING, CovariateRows
from .._inference.quantities.linearisation import Linearisation
from .._inference.quantities.quantities import Functional
from .._inference.quantities.scales import Scale
from .._inference.reporting.tables import frame
from .._margins.functions import sf
from .._margins.law import Margin
from .._numerics.jet import Array, Value
from .._numerics.quadrature import legendre

#: A slope is a difference over this share of a unit of the linear predictor.
_STEP = 1e-4
#: Up to so many scales, a shift of loc is integrated by a fixed rule, to about ten digits.
_SHORT_SHIFT, _NODES = 2.0, 10
#: The mean of a margin that is clipped to two thresholds.
ClippedMean = Callable[[Margin, Array, Array], Array]


class Effect(float):
    """A number that has a standard error, ``stderr``, and Wald's limits, ``low`` and ``high``."""

    stderr: float
    low: float
    high: float
    #: Whether it is a dummy's change from 0 to 1, rather than a slope.
    discrete: bool

    @classmethod
    def of(cls, value: float, stderr: float, z: float, discrete: bool) -> Self:
        effect = cls(value)
        effect.stderr, effect.discrete = float(stderr), discrete
        effect.low, effect.high = float(value - z * stderr), float(value + z * stderr)
        return effect


class MarginalEffects(dict[str, Effect]):
    def to_frame(self, backend: Any = "pandas") -> Any:
        """A row for each effect, with its error and limits."""
        columns = {"coefficient": list(self), "value": list(map(float, self.values()))}
        for field in ("stderr", "low", "high", "discrete"):
            columns[field] = [getattr(effect, field) for effect in self.values()]
        return frame(columns, backend, "coefficient")


def marginal_effects(
    fitted: Fitted, exog: Any, limits: Limits, clipped_mean: ClippedMean, z: float
) -> MarginalEffects:
    effects = MarginalEffects()
    found: dict[tuple[str, bool], list[tuple[Array, Array]]] = {}
    with trial_arithmetic():
        for j, ends in enumerate(zip(*limits)):
            rows = CovariateRows.read(fitted, exog, component=j).broadcast(*ends)
            table = np.array([np.broadcast_to(end, rows.shape).ravel() for end in ends])
            known = np.flatnonzero(rows.complete & ~np.isnan(table).any(axis=0))
            rows, (low, high) = rows.take(known), table[:, known, None]
            for name, after, before, step in _changes(rows, j):
                change = _change(rows, j, after, before, low, high, clipped_mean)
                value, gradient = Average.of(change, rows).natural(fitted.uncertainty)
                width = step or 1.0
                found.setdefault((name, not step), []).append((value / width, gradient / width))
    for (name, discrete), parts in found.items():  # a shared coefficient has one for each response
        linear = Linearisation.of(*(np.mean(part, axis=0) for part in zip(*parts)))
        effect, stderr = linear.value.item(), linear.stderr(fitted.uncertainty).item()
        if fitted.estimates.unidentified[0, fitted.model.order.index(name)]:
            effect = stderr = np.nan
        effects[name] = Effect.of(effect, stderr, z, discrete)
    return effects


def _changes(rows: CovariateRows, j: int) -> Iterator[tuple[str, list[Array], list[Array], float]]:
    """For each covariate: its coefficient, the rows after and before a change, and any step."""
    fitted, covariates = rows.fitted, rows.fitted.labels.covariates
    places: dict[Any, list[tuple[Any, int]]] = {}
    for p in fitted.model.predictors_of(j):
        assert covariates
        for k, column in enumerate(p.columns):  # a named column may act on several parameters
            key = column if covariates.matrices[p.design].named else (p.design, k)
            places.setdefault(key, []).append((p, k))
    for group in places.values():
        (p, k), (after, before) = group[0], ([x.copy() for x in rows.exog] for _ in range(2))
        name, step = p.coefficients[k], 0.0
        if p.columns[k] not in fitted.dummies[p.design]:
            unit = np.min(rows.example().margins[j].scale) if p.effect == "location" else 1.0
            error = fitted.estimates.stderr[0, fitted.model.order.index(name)]
            step = _STEP * unit / (np.nansum([abs(fitted.values[name]), error]) or 1.0)
        for p, k in group:
            if step:
                after[p.design][k] += step / 2
                before[p.design][k] -= step / 2
            else:
                levels = [*map(p.columns.index, fitted.dummies[p.design][p.columns[k]])]
                after[p.design][levels] = before[p.design][levels] = 0.0
                after[p.design][k] = 1.0
        yield name, after, before, step


def _change(
    rows: CovariateRows,
    j: int,
    after: list[Array],
    before: list[Array],
    low: Array,
    high: Array,
    clipped_mean: ClippedMean,
) -> Functional:
    model = rows.fitted.model
    law = model.laws[j]

    def arguments(values: Mapping[str, Value], _: Any) -> list[Value]:
        margins = (model.joint_at(values, exog).margins[j] for exog in (after, before))
        return [x for margin in margins for x in (*margin.shapes, margin.loc, margin.scale)]

    def curve(arguments: Sequence[Value], _: Any) -> Array:
        halves = arguments[: len(arguments) // 2], arguments[len(arguments) // 2 :]
        new, old = (Margin(law, half[:-2], *half[-2:]) for half in halves)
        shift = new.loc - old.loc
        alike = map(np.array_equal, (*new.shapes, new.scale), (*old.shapes, old.scale))
        size = np.max(np.abs(shift) / old.scale)
        if not (all(alike) and size < _SHORT_SHIFT):
            return clipped_mean(new, low, high) - clipped_mean(old, low, high)
        # The mean's slope in loc is the chance of not being censored, which is far cheaper.
        nodes, weights = legendre(1 if size < 2 * _STEP else _NODES)
        path = old._replace(loc=old.loc + shift * nodes)
        return shift * ((sf(path, low) - sf(path, high)) @ weights)[:, None]

    parameters, scale = [*law.shapes, *PLACING] * 2, Scale.between(-np.inf, np.inf, 1)
    return Functional(rows.fitted, arguments, parameters, curve, [], rows.count, rows.shape, scale)
