"""The normal law."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from .._numerics import normal
from .._numerics.jet import Array, Jet, Value, with_derivatives
from .._numerics.subsets import amend
from .._numerics.table import Table
from .law import Law

_TABLE_START, _CELLS_PER_UNIT, _CELLS = -8.0, 256, 8192


@cache
def _log_cumulative_table() -> Table:
    """log H alone takes half the operations of H with its hazard."""

    def log_cumulative(position: Array) -> Array:
        return np.log(-special.log_ndtr(-_TABLE_START - position / _CELLS_PER_UNIT))

    return Table(log_cumulative, _CELLS, degree=3)


def _log_ndtr_derivatives(z: Array, _: Array) -> tuple[Array, Array]:
    excess = normal.hazards(z)[2]
    return excess - z, (z - excess) * excess


_log_lower_tail = with_derivatives(_log_ndtr_derivatives)(lambda z: special.log_ndtr(z))


@dataclass(frozen=True)
class Normal(Law):
    name = "norm"

    def hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        if not isinstance(z, Jet):
            return normal.hazards(z)[:2]
        cumulative, log_hazard, excess = normal.hazards(z.value)
        hazard = np.exp(log_hazard)
        slope = np.where(z.value < 0.0, hazard - z.value, excess)  # w - z cancels for z > 0
        growth = hazard * slope
        return z.chain(cumulative, hazard, growth), z.chain(log_hazard, slope, growth - 1.0)

    _hazards = hazards  # right on the whole line as it stands

    def cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        if isinstance(z, Jet):
            return self.hazards(z)[0]
        position = (z - _TABLE_START) * _CELLS_PER_UNIT
        cumulative = np.exp(_log_cumulative_table()(position))
        beyond = (position < 0) | (position > _CELLS)
        return amend(cumulative, beyond, lambda z: normal.hazards(np.atleast_1d(z))[0], z)

    def reversed_cumulative(self, z: Array, *shapes: Value) -> Array:
        return self.cumulative_hazard(-z)

    def reversed_inverse(self, log_reversed: Array, *shapes: Value) -> Array:
        return -normal.inverse(log_reversed)

    def log_density(self, z: Value, *shapes: Value) -> Value:
        return -0.5 * z * z - normal.LOG_SQRT_2PI

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return _log_lower_tail(z)

    def _log_tiny_growth(self, z: Value, *shapes: Value) -> Value:
        return self.hazards(-z)[1]

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return normal.inverse(log_cumulative)
