"""A law in outline, from its density on a grid: enough for starts, where quantiles are dear."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._numerics.jet import Array, Value, apply_linear, value_of
from .._numerics.parameter import Parameter

_SHARES = np.linspace(0.0, 1.0, 48)
#: The grid covers where the log density is within this of its peak.
_DEPTH = 12.0
_FIRST_REACH, _MOST_ZOOMS = 8.0, 8


@dataclass(frozen=True)
class Stretch:
    """A map of a support onto the whole line, on which tails fall at least exponentially."""

    low: float
    high: float

    @cached_property
    def _domain(self) -> Parameter | None:
        whole = self.low == -np.inf and self.high == np.inf
        return None if whole else Parameter("", self.low, self.high)

    def forward(self, z: Value) -> Value:
        return self._domain.link(z) if self._domain else np.arcsinh(z)

    def back(self, y: Value) -> Value:
        return self._domain.inverse_link(y) if self._domain else (np.expm1(y) - np.expm1(-y)) / 2

    def log_slope(self, z: Value) -> Value:
        """log(dz / dy), but for the width of a finite support."""
        gaps = [np.log(np.abs(z - end)) for end in (self.low, self.high) if np.isfinite(end)]
        return sum(gaps) if gaps else 0.5 * np.log1p(z * z)


class Outline:
    """The grid is on a new last axis. It stays put as the shapes move a little."""

    def __init__(self, log_density: Callable[..., Array], stretch: Stretch, *shapes: Value) -> None:
        self.stretch = stretch
        self.shapes = [apply_linear(lambda x: np.asarray(x)[..., None], s) for s in shapes]
        values = [value_of(shape) for shape in self.shapes]
        start, width = np.full(1, -_FIRST_REACH), np.full(1, 2 * _FIRST_REACH)
        for _ in range(_MOST_ZOOMS):
            y = start + width * _SHARES
            z = stretch.back(y)
            logs = np.fmax(log_density(z, *values) + stretch.log_slope(z), -np.inf)
            logs -= logs.max(axis=-1, keepdims=True)
            covered = np.where(logs > -_DEPTH, _SHARES, np.nan)
            first, last = (f.reduce(covered, axis=-1, keepdims=True) for f in (np.fmin, np.fmax))
            moving = (last - first < 0.4) | (first == 0) | (last == 1)
            if not moving.any():
                break
            first = np.where(first == 0, -0.5, first - _SHARES[1])
            last = np.where(last == 1, 1.5, last + _SHARES[1])
            start = np.where(moving, start + width * first, start)
            width = np.where(moving, width * (last - first), width)
        self.y, self.z, self.logs = np.broadcast_arrays(y, z, logs)

    def quantile(self, probability: Array) -> Array:
        mass = np.exp(self.logs)
        cdf = (mass.cumsum(axis=-1) - mass / 2) / mass.sum(axis=-1, keepdims=True)
        steps = np.diff(cdf) + 1e-300
        cells = ((probability[..., None] - cdf[..., :-1]) / steps).clip(0, 1).sum(axis=-1)
        return self.stretch.back(self.y[..., 0] + cells * (self.y[..., 1] - self.y[..., 0]))

    def anchor(self, log_density: Callable[..., Value]) -> tuple[Value, Value]:
        """The mean on the stretched line, and minus the log of the spread there; on jets."""
        matters = self.logs > -2 * _DEPTH
        peak = np.take_along_axis(self.z, self.logs.argmax(axis=-1)[..., None], axis=-1)
        logs = log_density(np.where(matters, self.z, peak), *self.shapes)
        mass = np.exp(logs - value_of(logs)) * np.where(matters, np.exp(self.logs), 0.0)
        offset = self.y - self.stretch.forward(peak)
        total, first, second = (
            apply_linear(lambda x: x.sum(axis=-1), mass * offset**power) for power in range(3)
        )
        mean = first / total
        z = self.stretch.back(mean + self.stretch.forward(peak[..., 0]))
        return z, -0.5 * np.log(second / total - mean * mean) - self.stretch.log_slope(z)
