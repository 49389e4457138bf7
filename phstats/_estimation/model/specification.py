"""What to fit, apart from the data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..._data.arrays import as_parameter
from ..._numerics.jet import Array
from .model import Model

METHODS = ("ml", "two-stage", "augmented")


@dataclass(frozen=True, eq=False)
class Specification:
    model: Model
    fixed: Mapping[str, float]
    #: Each gives one more start, and may leave parameters out.
    starts: Sequence[Mapping[str, float]] = ()
    method: str = "ml"
    #: Another library's estimator, from one complete univariate sample to the parameters.
    external: Callable[[Array], Sequence[float]] | None = None

    @classmethod
    def checked(
        cls,
        model: Model,
        fixed: Any,
        start: Any,
        method: str,
        other_start: Mapping[str, float] | None = None,
    ) -> "Specification":
        """Read the user's arguments. Unlike `start`, `other_start` frees no held parameter."""
        if method not in METHODS:
            raise ValueError(f"`method` must be one of {METHODS}, not {method!r}.")
        if method != "ml" and not (model.dependence.is_copula and model.dim > 1):
            raise ValueError(
                f"`method={method!r}` fits each margin alone, so it needs a copula model with two "
                "or more components and no frailty."
            )
        fixed, start = _read_values(fixed, "fixed", model), _read_values(start, "start", model)
        other = {name: value for name, value in (other_start or {}).items() if name in model.order}
        held = {
            name: other.get(name, value) for name, value in model.held.items() if name not in start
        }
        fixed = {name: np.float64(value) for name, value in (held | fixed).items()}
        return cls(model, fixed, [values for values in (start, other) if values], method)

    @cached_property
    def free(self) -> tuple[str, ...]:
        return tuple(name for name in self.model.order if name not in self.fixed)


def _read_values(given: Any, argument: str, model: Model) -> dict[str, float]:
    if given is None:
        return {}
    if not hasattr(given, "items"):
        raise TypeError(f"`{argument}` must map names to values, but got {given!r}.")
    values = {}
    for name, value in given.items():
        if name not in model.order:
            raise ValueError(
                f"`{argument}` names {name!r}, but the parameters are {', '.join(model.order)}."
            )
        values[name] = as_parameter(value, f"{argument}[{name!r}]")
        if np.ndim(values[name]):
            raise ValueError(f"`{argument}[{name!r}]` must be one number, not an array.")
        model.parameters[name].require(values[name])
    return values
