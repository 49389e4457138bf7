"""Birnbaum-Saunders type laws: (sqrt(z) - 1 / sqrt(z)) / alpha follows a baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .._numerics.jet import Array, Value, any_jet, localise, value_of, with_derivatives
from .._numerics.parameter import Parameter
from .._numerics.ranges import greatest, least
from .anchor import anchor
from .extreme_value import Maxima, Minima
from .law import Law, Limit, Margin
from .normal import Normal
from .wrapper import Wrapper

_ALPHA = Parameter("alpha", search=(1e-6, 1e3))
_LOG_QUARTILE_HAZARDS = np.log(-np.log([0.75, 0.25]))
_NAMES: dict[Law, str] = {Maxima(): "evbs_max", Minima(): "evbs_min"}


def _stretch_derivatives(z: Array, _: Array) -> tuple[Array, Array]:
    unit = 0.5 / (z * np.sqrt(z))
    return (z + 1.0) * unit, -(0.5 + 1.5 / z) * unit


@with_derivatives(_stretch_derivatives)
def _stretch(z: Value) -> Value:
    return (z - 1.0) / np.sqrt(z)


@with_derivatives(lambda z, _: (1 / (1 + z) - 1.5 / z, 1.5 / (z * z) - 1 / (1 + z) ** 2))
def _log_twice_slope(z: Value) -> Value:
    return np.log1p(z) - 1.5 * np.log(z)


def _to_baseline(z: Value, alpha: Value) -> Value:
    w = _stretch(z) * (1.0 / alpha)
    # NaN in place of an infinity would hide from the baseline that the point is outside.
    if greatest(value_of(w)) <= np.inf:
        return w
    return np.where(z < 0.0, -np.inf, np.where(z >= np.inf, np.inf, w))


def _log_slope(z: Value, alpha: Value) -> Value:
    return _log_twice_slope(z) - np.log(2.0 * alpha)


def _unstretch_derivatives(y: Array, z: Array) -> tuple[Array, Array]:
    rate = 2.0 / np.hypot(2.0, y)
    return z * rate, z * rate * rate * (1.0 - 0.25 * y * rate)


@with_derivatives(_unstretch_derivatives)
def _unstretch(y: Value) -> Value:
    return np.exp(2.0 * np.arcsinh(0.5 * y))


def _from_baseline(w: Value, alpha: Value) -> Value:
    return _unstretch(alpha * w)


def _moved_end(end: Value, alpha: Value, limit: float) -> Value:
    """An infinite end goes to its `limit`, where the formula's derivatives would be NaN."""
    if not any_jet(end, alpha):
        return _from_baseline(end, alpha)
    if not (finite := ~np.isinf(value_of(end))).any():
        return np.float64(limit)
    return np.where(finite, _from_baseline(end, alpha), limit)


class BirnbaumSaunders(Wrapper):
    @property
    def name(self) -> str:
        return _NAMES.get(self.baseline, f"bst({self.baseline.name})")

    @property
    def own_shapes(self) -> tuple[Parameter, ...]:
        edges = (f"it tends to the {self.baseline.name} law", "")
        return (replace(_ALPHA, edges=edges),)

    @property
    def bounds(self) -> tuple[float, float]:
        low, high = self.baseline.bounds
        return 0.0 if low < 0 else 1.0, np.inf if high > 0 else 1.0

    @property
    def given_by_cdf(self) -> bool:
        return self.baseline.given_by_cdf

    def support(self, *shapes: Value) -> tuple[Value, Value]:
        if self.baseline.bounds == (-np.inf, np.inf) and not self.baseline.shapes:
            return self.bounds
        low, high = self.baseline.support(*shapes[1:])
        return _moved_end(low, shapes[0], 0.0), _moved_end(high, shapes[0], np.inf)

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        alpha, *rest = shapes
        cumulative, log_hazard = self.baseline.hazards(_to_baseline(z, alpha), *rest)
        return cumulative, log_hazard + _log_slope(z, alpha)

    def _cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return self.baseline.cumulative_hazard(_to_baseline(z, shapes[0]), *shapes[1:])

    def reversed_cumulative(self, z: Array, *shapes: Value) -> Array:
        return self.baseline.reversed_cumulative(_to_baseline(z, shapes[0]), *shapes[1:])

    def log_density(self, z: Value, *shapes: Value) -> Value:
        alpha, *rest = shapes
        density = localise(self.baseline.log_density, _to_baseline(z, alpha), *rest)
        total = density + _log_slope(z, alpha)
        if least(value_of(density)) > -np.inf:
            return total
        return np.where(density <= -np.inf, -np.inf, total)

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return self.baseline.log_cumulative_hazard(_to_baseline(z, shapes[0]), *shapes[1:])

    def _log_tiny_growth(self, z: Value, *shapes: Value) -> Value:
        alpha, *rest = shapes
        return self.baseline._log_tiny_growth(_to_baseline(z, alpha), *rest) + _log_slope(z, alpha)

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return _from_baseline(self.baseline.inverse(log_cumulative, *shapes[1:]), shapes[0])

    def reversed_inverse(self, log_reversed: Array, *shapes: Value) -> Array:
        return _from_baseline(self.baseline.reversed_inverse(log_reversed, *shapes[1:]), shapes[0])

    def closed_anchor(self, *shapes: Value) -> tuple[Value, Value]:
        w, log_hazard = anchor(self.baseline, shapes[1:])
        z = _from_baseline(w, shapes[0])
        return z, log_hazard + _log_slope(z, shapes[0])

    def closed_moments(self, *shapes: Value) -> tuple[Value, ...]:
        if self.baseline != Normal():
            return ()
        square = shapes[0] ** 2
        spread = 5 * square + 4
        share = square / spread
        skewness = 4 * np.sqrt(share) * (11 * share + 6 / spread)
        return 1 + square / 2, square * spread / 4, skewness, 6 * share * (93 * share + 40 / spread)

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        """Match the distance between the quartiles, with the median for the scale."""
        if self.baseline.bounds[0] >= 0 or self.baseline.bounds[1] <= 0:
            return []
        x, size = np.sort(x, axis=-1), x.shape[-1]
        w = _to_baseline(x / x[..., size // 2, None], 1.0)
        spread = w[..., -1 - size // 4] - w[..., size // 4]
        spread = np.where(spread > 0, spread, w.std(axis=-1))
        found = []
        for rest in self._baseline_guesses(w):
            columns = (np.asarray(shape)[..., None] for shape in rest)
            standard = np.diff(self.baseline.inverse(_LOG_QUARTILE_HAZARDS, *columns))[..., 0]
            found.append((np.clip(spread / standard, *_ALPHA.search), *rest))
        return found

    def limit(self, shape: int, upper: bool, margin: Margin) -> Limit | None:
        if shape or upper:
            return None
        alpha, *rest = margin.shapes
        kept = {parameter.name: value for parameter, value in zip(self.baseline.shapes, rest)}
        placing = {"loc": margin.loc + margin.scale, "scale": alpha * margin.scale}
        return Limit(self.baseline.name, kept | placing)


@dataclass(frozen=True)
class FatigueLife(BirnbaumSaunders):
    baseline: Law = field(default_factory=Normal)
    name = "fatiguelife"
    own_shapes = (replace(_ALPHA, name="c", edges=("it tends to a normal law", "")),)
