"""A family with uniform margins, in any of its rotations and numbers of components."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from inspect import Parameter as Argument
from typing import Any, Self, cast

import numpy as np

from .._data.arrays import as_float, as_parameter
from .._dependence.dependence import Dependence
from .._dependence.names import require_few_components
from .._dependence.rotated import flipped, what_it_joins
from .._estimation.model.model import Model
from .._joint.joint import Joint
from .._margins.lifetimes import Uniform
from .._numerics.jet import Value
from .frozen_joint import JointDistribution
from .joint_family import JointFamily

#: Whether each rotation flips the first component, and whether it flips the others.
_FLIPS = {0: (False, False), 90: (True, False), 270: (False, True), 180: (True, True)}


class FrozenCopula(JointDistribution):
    """A copula with fixed parameters: a `JointDistribution` with uniform margins."""

    def rotated(self, degrees: int) -> "FrozenCopula":
        """The same parameters in `CopulaFamily.rotated`."""
        family = self.family.rotated(degrees)
        joint = replace(self._joint, dependence=family._model.dependence)
        return family._distribution(joint, self.columns, self._random_state)


class CopulaFamily(JointFamily):
    """A family of copulas, such as `gumbel_copula`.

    Call it with its parameters, and optionally ``dim`` and ``seed``, for a `FrozenCopula`. Its
    methods also work unfrozen, and ``fit`` takes the number of components from the data.
    """

    def __init__(
        self,
        name: str,
        copula: Dependence,
        doc: str | None = None,
        joins_cdfs: bool = True,
        degrees: int = 0,
    ) -> None:
        """With `joins_cdfs`, the formula that `copula` gives as its S is the family's cdf."""
        self._definition, self._degrees = (name, copula, doc, joins_cdfs), degrees
        first, others = (flip != joins_cdfs for flip in _FLIPS[degrees])
        flips = [first, *[others] * (copula.dim - 1)]
        name = f"{name}.rotated({degrees})" if degrees else name
        joins = f"[joins {what_it_joins(flips)}]" if joins_cdfs and not copula.symmetric else ""
        model = Model.multivariate(name + joins, [Uniform()] * copula.dim, flipped(copula, flips))
        known = {n.loc: 0.0 for n in model.names} | {n.scale: 1.0 for n in model.names}
        super().__init__(model, known, doc)
        self.name = name
        self._resized: dict[int, Self] = {}

    def __repr__(self) -> str:
        return f"<phstats {self._model.name}{self.__signature__}>"

    def rotated(self, degrees: int) -> Self:
        """The family with some components flipped, from u to 1 - u.

        Parameters
        ----------
        degrees : {90, 180, 270}
            90 flips the first of a pair and 270 the second, which reverses the dependence. 180
            flips all components, so that a copula of the cdfs joins the survival functions. A
            second rotation flips its components again.

        Examples
        --------
        >>> from phstats import gumbel_copula
        >>> gumbel_copula.rotated(180)
        <phstats gumbel_copula.rotated(180)[joins survival functions](theta, dim=2, seed=None)>
        """
        if not np.isscalar(degrees) or degrees not in _FLIPS:
            raise ValueError(f"A rotation is by 90, 180 or 270 degrees, not {degrees!r}.")
        flips = tuple(map(operator.ne, _FLIPS[self._degrees], _FLIPS[degrees]))
        return self._variant(self.dim, next(key for key, own in _FLIPS.items() if own == flips))

    def _variant(self, dim: int, degrees: int) -> Self:
        name, copula, doc, joins_cdfs = self._definition
        if dim < 2:
            raise ValueError(f"A copula needs at least two components, not {dim}.")
        require_few_components(dim, copula.most_components, f"`{self._model.name}`")
        if dim > 2 and degrees in (90, 270):
            raise ValueError(
                f"A rotation by {degrees} degrees applies to a pair, but there are {dim} "
                "components. Only 180 applies to more."
            )
        return type(self)(name, replace(copula, dim=dim), doc, joins_cdfs, degrees)

    def _marginal(self, joint: Joint, components: Sequence[int]) -> JointFamily:
        for degrees in (self._degrees, *_FLIPS) if len(components) == 2 else (self._degrees,):
            family = self._variant(len(components), degrees)
            if family._model.dependence == joint.dependence:
                return family
        return super()._marginal(joint, components)

    def _with_components(self, dim: int) -> Self:
        if dim != self.dim and dim not in self._resized:
            self._resized[dim] = self._variant(dim, self._degrees)
        return self._resized.get(dim, self)

    @property
    def _own_arguments(self) -> list[str]:
        """What a call takes. A family that gathers its parameters overrides this and `_read`."""
        return [parameter.name for parameter in self._model.dependence.parameters]

    def _read(self, arguments: Mapping[str, Any], dim: int) -> tuple[int, dict[str, Value]]:
        """The number of components and each parameter's value, from the arguments of a call."""
        return dim, {name: as_parameter(value, name) for name, value in arguments.items()}

    @cached_property
    def _defaults(self) -> dict[str, Any]:
        return dict.fromkeys(self._own_arguments, Argument.empty) | {"dim": self.dim, "seed": None}

    def __call__(self, *args: Any, **kwds: Any) -> FrozenCopula:
        """Fix the parameters."""
        given = self._bound(args, kwds)
        seed, dim = given.pop("seed"), given.pop("dim")
        dim, values = self._read(given, self.dim if dim is None else operator.index(dim))
        family = self._with_components(dim)
        return cast(FrozenCopula, family._checked(family._known | values, seed))

    def _subject(self, x: Any) -> tuple[JointFamily, Model, None]:
        shape = as_float(x, "x").shape
        # With more columns than rows, the check of the shape suggests a transpose.
        fits = len(shape) > 1 and 2 < shape[-1] <= shape[-2]
        family = self._with_components(shape[-1]) if fits else self
        return family, family._model, None

    def _distribution(self, joint: Joint, columns: Any = None, seed: Any = None) -> FrozenCopula:
        return FrozenCopula(self, joint, seed, columns)
