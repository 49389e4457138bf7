"""The law of -Z, whose survival function is the cdf of Z."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from .._numerics.jet import Array, Value, any_jet
from .._numerics.parameter import Parameter
from .._numerics.special import log_cdf
from .._numerics.subsets import recompute
from .anchor import anchor
from .law import DEEP, Law, Limit, Margin
from .wrapper import Wrapper


class Reflected(Wrapper):
    @classmethod
    def of(cls, law: Law) -> Law:
        """A second reflection undoes the first."""
        return law.baseline if isinstance(law, cls) else cls(law)

    @property
    def name(self) -> str:
        return f"reflected({self.baseline.name})"

    @cached_property
    def shapes(self) -> tuple[Parameter, ...]:
        def mirrored(clause: str) -> str:
            return clause and f"{clause}, mirrored"

        return tuple(
            replace(shape, edges=(mirrored(shape.edges[0]), mirrored(shape.edges[1])))
            for shape in self.baseline.shapes
        )

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0 - self.baseline.bounds[1], 0.0 - self.baseline.bounds[0]

    @property
    def given_by_cdf(self) -> bool:
        return not self.baseline.given_by_cdf

    def for_data(self, events: Array, weights: Array | None) -> Law:
        return super().for_data(-events, weights)

    @property
    def unimodal(self) -> bool:
        return self.baseline.unimodal

    def support(self, *shapes: Value) -> tuple[Value, Value]:
        low, high = self.baseline.support(*shapes)
        return 0.0 - high, 0.0 - low

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        law = self.baseline
        opposite, log_hazard = law.hazards(-z, *shapes)
        cumulative = -log_cdf(law.log_cumulative_hazard(-z, *shapes, known=opposite))
        log_hazard = np.where(opposite >= np.inf, -np.inf, log_hazard - opposite + cumulative)
        deep = (cumulative > DEEP) & (cumulative < np.inf)
        return cumulative, recompute(log_hazard, deep, law._log_tiny_growth, -z, *shapes)

    def _cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        if any_jet(z, *shapes):
            return -log_cdf(self.baseline.log_cumulative_hazard(-z, *shapes))
        return self.baseline.reversed_cumulative(-z, *shapes)

    def reversed_cumulative(self, z: Array, *shapes: Value) -> Array:
        return self.baseline.cumulative_hazard(-z, *shapes)

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return -self.baseline.cumulative_hazard(-z, *shapes)

    def _log_tiny_growth(self, z: Value, *shapes: Value) -> Value:
        return self.baseline.hazards(-z, *shapes)[1]

    def log_density(self, z: Value, *shapes: Value) -> Value:
        return self.baseline.log_density(-z, *shapes)

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        return -self.baseline.reversed_inverse(log_cumulative, *shapes)

    def reversed_inverse(self, log_reversed: Array, *shapes: Value) -> Array:
        return -self.baseline.inverse(log_reversed, *shapes)

    def closed_anchor(self, *shapes: Value) -> tuple[Value, Value]:
        """The baseline's own, so that a search here is the mirror image of one there."""
        z, log_hazard = anchor(self.baseline, shapes)
        return -z, log_hazard

    def closed_moments(self, *shapes: Value) -> tuple[Value, ...]:
        found = self.baseline.closed_moments(*shapes)
        return tuple(sign * moment for sign, moment in zip((-1, 1, -1, 1), found))

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        if self.baseline.bounds[0] != 0 or self.bounds[0] == 0:
            return self.baseline.guesses(-x)
        # The baseline wants distances from the end of its support: zero, or just past the data.
        top, spread = x.max(axis=-1, keepdims=True), x.std(axis=-1, keepdims=True)
        ends = np.where(top < 0, 0.0, top + spread), top + 0.1 * spread, top + 10 * spread
        first, *others = (self.baseline.guesses(end - x) for end in ends)
        return [*first, *(guess for guesses in others for guess in guesses[:1])]

    def limit(self, shape: int, upper: bool, margin: Margin) -> Limit | None:
        opposite = margin._replace(law=self.baseline, loc=-margin.loc)
        limit = self.baseline.limit(shape, upper, opposite)
        if limit is None:
            return None
        placed = {n: -x for n, x in limit.parameters.items() if n in ("loc", "threshold")}
        return Limit(f"mirrored {limit.name}", limit.parameters | placed)
