"""The normal law."""

from scipy import special

from .._numerics import normal
from .._numerics.jet import Array, Jet, Value, with_derivatives
from .law import Law


def _log_ndtr_derivatives(z: Array, _: Array) -> tuple[Array, Array]:
    excess = normal.hazards(z)[2]
    return excess - z, (z - excess) * excess


_log_lower_tail = with_derivatives(_log_ndtr_derivatives)(lambda z: special.log_ndtr(z))


class Normal(Law):
    name = "norm"
    unimodal = True

    def hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        if not isinstance(z, Jet):
            return normal.cumulative_and_log_hazard(z)
        cumulative, log_hazard, hazard, slope = normal.hazards_and_slope(z.value)
        growth = hazard * slope
        return z.chain(cumulative, hazard, growth), z.chain(log_hazard, slope, growth - 1.0)

    _hazards = hazards  # right on the whole line as it stands

    def cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return self.hazards(z)[0] if isinstance(z, Jet) else normal.cumulative_hazard(z)

    def reversed_cumulative(self, z: Array, *shapes: Value) -> Array:
        return self.cumulative_hazard(-z)

    def reversed_inverse(self, log_reversed: Array, *shapes: Value) -> Array:
        return -normal.inverse(log_reversed)

    def log_density(self, z: Value, *shapes: Value) -> Value:
        return normal.log_density(z)

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return _log_lower_tail(z)

    def _log_tiny_growth(self, z: Value, *shapes: Value) -> Value:
        return self.hazards(-z)[1]

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return normal.inverse(log_cumulative)

    def closed_moments(self, *shapes: Value) -> tuple[Value, ...]:
        return 0.0, 1.0, 0.0, 0.0
