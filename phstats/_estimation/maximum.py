"""Estimates together with the likelihood that they maximise."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from .._data.sample import Sample
from .._numerics.jet import Array
from .estimate import Estimates, trial_arithmetic
from .likelihood.assembly import as_columns
from .model.model import Model
from .model.specification import Specification
from .solver.objective import Objective
from .uncertainty import Uncertainty


@dataclass(frozen=True, eq=False)
class Maximum:
    """Of each of a stack of samples."""

    spec: Specification
    sample: Sample
    estimates: Estimates

    @property
    def model(self) -> Model:
        return self.spec.model

    def select(self, samples: Array | slice) -> Self:
        sample, estimates = self.sample.select(samples), self.estimates.take(samples)
        return replace(self, sample=sample, estimates=estimates)

    @cached_property
    def objective(self) -> Objective:
        with trial_arithmetic():
            return Objective(self.spec, self.sample)

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return Uncertainty.of(self.objective, self.estimates)

    def values_at(self, points: Array, samples: Array) -> Array:
        """From the solver's points to rows like `Estimates.values`."""
        natural = self.objective.natural(points, samples, jets=False)
        return as_columns(list(natural.values()), len(points))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "objective"}
