"""Proportional hazards: H = beta * L for a baseline with cumulative hazard L."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .._numerics.jet import Array, Value
from .._numerics.parameter import Parameter
from .anchor import anchor, tabulated_anchor
from .cure import Cure
from .law import Law, Limit, Margin
from .lifetimes import Lognormal
from .normal import Normal
from .wrapper import Distortion


class ProportionalHazard(Distortion):
    hazard_intercept = "beta"

    @property
    def name(self) -> str:
        return "phn" if self.baseline == Normal() else f"phf({self.baseline.name})"

    @property
    def own_shapes(self) -> tuple[Parameter, ...]:
        if self.baseline != Normal():
            return (Parameter("beta"),)
        edges = ("it tends to a Rayleigh law", "it tends, slowly, to `gumbel_l`")
        return (Parameter("beta", edges=edges, offset=0.02),)

    @property
    def unimodal(self) -> bool:
        return self.baseline == Normal()

    def hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        beta, *rest = shapes
        cumulative, log_hazard = self.baseline.hazards(z, *rest)
        return cumulative * beta, log_hazard + np.log(beta)

    _hazards = hazards  # the baseline has dealt with the ends

    def cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return shapes[0] * self.baseline.cumulative_hazard(z, *shapes[1:])

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return np.log(shapes[0]) + self.baseline.log_cumulative_hazard(z, *shapes[1:])

    def _log_tiny_growth(self, z: Value, *shapes: Value) -> Value:
        return self.baseline._log_tiny_growth(z, *shapes[1:])

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return self.baseline.inverse(log_cumulative - np.log(shapes[0]), *shapes[1:])

    def rough_inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return self.baseline.rough_inverse(log_cumulative - np.log(shapes[0]), *shapes[1:])

    def closed_anchor(self, *shapes: Value) -> tuple[Value, Value] | None:
        if isinstance(self.baseline, Cure):  # H may never reach 1
            return anchor(self.baseline, shapes[1:])
        return tabulated_anchor(self, *shapes) if isinstance(self.baseline, Normal) else None

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        if self.baseline != Normal():
            rests = self._baseline_guesses(x)
            return [(beta, *rest) for beta in (1.0, 0.1, 10.0) for rest in rests[:1]]
        # The likelihood often has a second maximum at the Rayleigh edge.
        centred = x - x.mean(axis=-1, keepdims=True)
        squares = centred * centred
        skewness = np.vecdot(squares, centred) * x.shape[-1] ** 0.5 / squares.sum(axis=-1) ** 1.5
        return [(np.exp(np.interp(skewness, _SKEWNESS, _LOG_BETA)),), (self.shapes[0].search[0],)]

    def limit(self, shape: int, upper: bool, margin: Margin) -> Limit | None:
        if self.baseline != Normal():
            return None
        if not upper:
            scale = margin.scale / np.sqrt(margin.shapes[0])
            return Limit("Rayleigh", {"threshold": margin.loc, "scale": scale})
        z, log_hazard = anchor(self, margin.shapes)
        loc, scale = margin.loc + margin.scale * z, margin.scale * np.exp(-log_hazard)
        return Limit("gumbel_l", {"loc": loc, "scale": scale})


@dataclass(frozen=True)
class PowerNormal(ProportionalHazard):
    """phn under scipy's names."""

    baseline: Law = field(default_factory=Normal)
    name = "powernorm"
    hazard_intercept = "c"

    @property
    def own_shapes(self) -> tuple[Parameter, ...]:
        return (replace(super().own_shapes[0], name="c"),)


@dataclass(frozen=True)
class PowerLognormal(PowerNormal):
    baseline: Law = field(default_factory=Lognormal)
    name = "powerlognorm"


# The skewness of phn at some values of log(beta), for a starting value. It stops short of the
# small shapes: a search from above meets an interior maximum before the one at the edge.
_SKEWNESS = (-0.76, -0.66, -0.41, -0.2, 0.0, 0.2)
_LOG_BETA = (7.0, 4.6, 2.3, 1.0, 0.0, -1.0)
