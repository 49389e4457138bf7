"""What to fit, apart from the data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..._data.arrays import as_parameter
from ..._data.sample import Sample
from ..._numerics.jet import Array
from ..._numerics.products import product
from .model import Model
from .orthogonal import orthogonalised
from .predictor import Predictor

METHODS = ("ml", "two-stage", "augmented")
#: A Hessian of this many takes 200 MB, and a fit holds several.
_MOST_FREE = 5000


@dataclass(frozen=True, eq=False)
class Specification:
    model: Model
    fixed: Mapping[str, float]
    #: Each gives one more start, and may leave parameters out.
    starts: Sequence[Mapping[str, float]] = ()
    method: str = "ml"
    #: Another library's estimator, from one complete univariate sample to the parameters.
    external: Callable[[Array], Sequence[float]] | None = None
    cov_type: str = "information"
    #: Whether the data are ranks, as the data of a refit must then be made.
    ranks: bool = False
    #: The matrices of `orthogonalised`, by the names of their coefficients.
    bases: Mapping[tuple[str, ...], Array] = field(default_factory=dict)

    @classmethod
    def checked(
        cls,
        model: Model,
        sample: Sample,
        fixed: Any,
        start: Any,
        method: str,
        other_start: Mapping[str, float] | None = None,
        cov_type: str | None = None,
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
        # What a law holds only because its shapes do that work, it holds at the mean covariates.
        spare = {model.roles(j)[role] for j, law in enumerate(model.laws) for role in law.held}
        pinned = fixed.keys() | held.keys() - spare
        fixed = {name: np.float64(value) for name, value in (held | fixed).items()}
        if (count := len(model.order) - len(fixed)) > _MOST_FREE:
            raise ValueError(
                f"A model can have at most {_MOST_FREE:,} free parameters, and this has {count:,}."
            )
        model, bases = orthogonalised(model, pinned, sample) if model.predictors else (model, {})
        starts = [values for values in (start, other) if values]
        return cls(
            model, fixed, starts, method, None, _read_cov_type(cov_type, model, sample), bases=bases
        )

    @cached_property
    def free(self) -> tuple[str, ...]:
        return tuple(name for name in self.model.order if name not in self.fixed)

    @cached_property
    def positions(self) -> dict[str, int]:
        """Where each free parameter is in a point."""
        return {name: i for i, name in enumerate(self.free)}

    @cached_property
    def held_working(self) -> dict[str, float]:
        """The held parameters as working values. A held loc is its own origin."""
        held = dict(self.fixed)
        for names in self.model.groups:
            if names.loc in held:
                held[names.loc] = 0.0
            if names.scale in held:
                held[names.scale] = np.log(self.fixed[names.scale])
        return held

    @cached_property
    def basis(self) -> Array:
        """Takes a point with orthogonalised coefficients to one with the model's own."""
        matrix = np.eye(len(self.free))
        for names, block in self.bases.items():
            index = np.array([self.positions[name] for name in names])
            matrix[index[:, None], index] = block
        return matrix

    def design(self, predictor: Predictor, exog: Array, out: Array) -> Array | None:
        """Put the orthogonalised covariates in `out`. Return the effect of held coefficients.

        `exog` has the axes (covariate, sample, row), and `out` (sample, coefficient, row).
        """
        centred = exog.transpose(1, 0, 2) - np.array(predictor.centre)[:, None]
        index = np.array(self.moving(predictor), int)
        block = self.basis[index[:, None], index].T
        if len(index) == len(exog):
            product(block, centred, out)
            return None
        product(block, centred[:, [name in self.positions for name in predictor.coefficients]], out)
        held = [self.fixed.get(name, 0.0) for name in predictor.coefficients]
        return np.einsum("k,skn->sn", held, centred)

    def moving(self, predictor: Predictor) -> list[int]:
        """The positions of a predictor's free coefficients."""
        return [self.positions[name] for name in predictor.coefficients if name in self.positions]


def _read_cov_type(given: Any, model: Model, sample: Sample) -> str:
    if given not in (None, "information", "robust"):
        raise ValueError(f"`cov_type` must be 'information' or 'robust', not {given!r}.")
    unmodelled = sample.cluster is not None and not model.clustered
    return given or ("robust" if unmodelled or sample.has_sampling_weights else "information")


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
    if all(parameter.name in values for parameter in model.dependence.parameters):
        model.dependence.require([values[p.name] for p in model.dependence.parameters])
    return values
