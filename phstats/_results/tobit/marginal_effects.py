"""How the mean of a censored response changes with each variable, averaged over rows."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from ..._estimation.estimate import trial_arithmetic
from ..._inference.fitted import Fitted, Thresholds
from ..._inference.quantities.contrasts import Average
from ..._inference.quantities.functionals import PLACING, CovariateRows
from ..._inference.quantities.linearisation import Linearisation
from ..._inference.quantities.quantities import Functional
from ..._inference.quantities.scales import Scale
from ..._inference.reporting.tables import frame
from ..._margins.functions import sf
from ..._margins.law import Margin
from ..._numerics.jet import Array, Value
from ..._numerics.quadrature import legendre
from .changes import Change, Encoder
from .means import recorded_mean

#: A slope is a difference over this share of a unit of the linear predictor.
_STEP = 1e-4
#: Up to so many scales, a shift of loc is integrated by a fixed rule, to about ten digits.
_SHORT_SHIFT, _NODES = 2.0, 10


class Effect(float):
    """A number that has a standard error, ``stderr``, and Wald's limits, ``low`` and ``high``."""

    stderr: float
    low: float
    high: float
    #: Whether it is a change from a reference level, rather than a slope.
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


def marginal_effects(fitted: Fitted, exog: Any, limits: Thresholds, z: float) -> MarginalEffects:
    found: dict[tuple[str, bool], list[tuple[Array, Array]]] = {}
    with trial_arithmetic():
        for j, ends in enumerate(zip(*limits)):
            rows = CovariateRows.read(fitted, exog, component=j)
            grid = np.broadcast_arrays(np.arange(rows.count).reshape(rows.shape), *ends)
            index, low, high = (x.ravel() for x in grid)
            known = rows.complete[index] & ~np.isnan(low) & ~np.isnan(high)
            index, low, high = index[known], low[known, None], high[known, None]
            rows = rows.take(index)
            encoders = [
                Encoder.read(fitted, p, exog, rows.exog[p.design], index)
                for p in fitted.model.predictors_of(j)
            ]
            for change, name in _named_changes(encoders).items():
                after, before, width = _apply(change, encoders, rows, j)
                gain = _gain(rows, j, after, before, low, high)
                value, gradient = Average(gain, rows).natural(fitted.uncertainty)
                parts = found.setdefault((name, bool(change.levels)), [])
                parts.append((value / width, gradient / width))
    effects = MarginalEffects()
    for (name, discrete), parts in found.items():  # a shared coefficient has one for each response
        linear = Linearisation.of(*(np.mean(part, axis=0) for part in zip(*parts)))
        stderr = linear.stderr(fitted.uncertainty).item()
        effects[name] = Effect.of(linear.value.item(), stderr, z, discrete)
    return effects


def _named_changes(encoders: Sequence[Encoder]) -> dict[Change, str]:
    """A variable that acts on several parameters is named for the first."""
    names: dict[Change, str] = {}
    for encoder in encoders:
        for name, change in encoder.changes():
            names.setdefault(change, name)
    return names


def _apply(
    change: Change, encoders: Sequence[Encoder], rows: CovariateRows, j: int
) -> tuple[list[Array], list[Array], float]:
    """The covariates after and before a change, and its size, or NaN if it is not identified."""
    fitted, after, before, width = rows.fitted, list(rows.exog), list(rows.exog), 1.0
    if change.levels:
        for encoder in encoders:
            i = encoder.predictor.design
            after[i], before[i] = (encoder.matrix(change.variable, x) for x in change.levels)
    else:
        slopes = {encoder.predictor: encoder.slopes(change.variable) for encoder in encoders}
        errors, pace = fitted.named(np.nan_to_num(fitted.estimates.stderr[0])), 0.0
        for p, slope in slopes.items():
            unit = np.min(rows.example().margins[j].scale) if p.effect == "location" else 1.0
            sizes = [abs(fitted.values[name]) + errors[name] for name in p.coefficients]
            pace = max(pace, np.max(sizes @ np.abs(slope)) / unit)
        width = _STEP / (pace or 1.0)
        for p, slope in slopes.items():
            after[p.design] = rows.exog[p.design] + width / 2 * slope
            before[p.design] = rows.exog[p.design] - width / 2 * slope
    unidentified = fitted.named(fitted.estimates.unidentified[0])
    for p, *_ in encoders:
        moved = np.compress((after[p.design] != before[p.design]).any(axis=1), p.coefficients)
        if any(unidentified[name] for name in moved):
            width = np.nan
    return after, before, width


def _gain(
    rows: CovariateRows, j: int, after: list[Array], before: list[Array], low: Array, high: Array
) -> Functional:
    """Each row's rise in the recorded mean, from the covariates `before` to those `after`."""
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
            return recorded_mean(new, low, high) - recorded_mean(old, low, high)
        # The mean's slope in loc is the chance of not being censored, which is far cheaper.
        nodes, weights = legendre(1 if size < 2 * _STEP else _NODES)
        path = old._replace(loc=old.loc + shift * nodes)
        return shift * ((sf(path, low) - sf(path, high)) @ weights)[:, None]

    parameters, scale = [*law.shapes, *PLACING] * 2, Scale.between(-np.inf, np.inf, 1)
    return Functional(rows.fitted, arguments, parameters, curve, [], rows.count, rows.shape, scale)
