"""A family of joint distributions: call it to fix the parameters, or pass them to a method."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from inspect import Parameter as Argument
from inspect import Signature
from typing import Any, Self

import numpy as np

from .._data.arrays import as_parameter
from .._dependence.dependence import Dependence
from .._estimation.model.model import Model
from .._joint.joint import Joint
from .._margins.lifetimes import Uniform
from .._numerics.jet import Array, Value
from .arguments import Seeded, per_component
from .baselines import is_frozen, read_frozen, read_law
from .fitting import JointFitting
from .frozen_joint import JointDistribution


def _unfrozen(name: str, leading: str | None = None, keywords: str = "") -> Callable[..., Any]:
    """A frozen method that takes the parameters too, after its `leading` argument if it has one.

    `keywords` is a pattern for the names of its other arguments.
    """

    def method(self: "JointFamily", *args: Any, **kwds: Any) -> Any:
        own = {k: kwds.pop(k) for k in list(kwds) if k == leading or re.fullmatch(keywords, k)}
        count = int(leading is not None and leading not in own)
        return getattr(self(*args[count:], **kwds), name)(*args[:count], **own)

    method.__name__, method.__qualname__ = name, f"JointFamily.{name}"
    method.__doc__ = f"See `JointDistribution.{name}`."
    return method


class JointFamily(JointFitting, Seeded):
    """A family of joint distributions, such as `bphn`.

    Call it with its parameters for a `JointDistribution`, or pass them to any of that class's
    methods here, after the method's own leading argument. ``loc`` and ``scale`` are scalars, or
    have one entry for each component on their last axis.
    """

    def __init__(
        self, model: Model, known: Mapping[str, float] | None = None, doc: str | None = None
    ) -> None:
        """`known` has the parameters of frozen margins: a fit holds them, and a call omits them."""
        self._known = {name: np.float64(value) for name, value in (known or {}).items()}
        self._model = replace(model, held={**model.held, **self._known})
        self.name, self.dim = model.name, model.dim
        self.__doc__ = doc or self.__doc__

    @classmethod
    def of(cls, margins: Sequence[Any], dependence: Dependence, name: str, doc: Any = None) -> Self:
        """Join scipy or phstats laws, frozen or not. Their names take the place of {} in `name`."""
        frozen = {j: read_frozen(margin) for j, margin in enumerate(margins) if is_frozen(margin)}
        laws = [frozen[j].law if j in frozen else read_law(dist) for j, dist in enumerate(margins)]
        names = [law.name for law in laws]
        many = len(names) > 6 and len(set(names)) == 1
        name = name.replace("{}", f"{len(names)} of {names[0]}" if many else ", ".join(names), 1)
        model = Model.multivariate(name, laws, dependence)
        known = {
            label: float(value)
            for j, (_, shapes, loc, scale) in frozen.items()
            for label, value in zip(model.names[j].all, (*shapes, loc, scale))
        }
        return cls(model, known, doc)

    def __repr__(self) -> str:
        return f"<phstats {self.name}{self.__signature__}>"

    @cached_property
    def _placing(self) -> dict[str, list[str]]:
        names = self._model.names
        return {"loc": [group.loc for group in names], "scale": [group.scale for group in names]}

    @cached_property
    def _is_bare_copula(self) -> bool:
        """Whether every margin is held at the standard uniform law."""
        placed = {(self._known.get(n.loc), self._known.get(n.scale)) for n in self._model.names}
        return set(self._model.laws) == {Uniform()} and placed == {(0, 1)}

    @cached_property
    def _defaults(self) -> dict[str, Any]:
        """Each argument of a call, in order, with its default or `Argument.empty`."""
        optional = {p.name: p.held for p in self._model.dependence.parameters if p.held is not None}
        implied = {*self._known, *optional, *self._placing["loc"], *self._placing["scale"]}
        found: dict[str, Any] = {n: Argument.empty for n in self._model.order if n not in implied}
        for argument, usual in (("loc", 0), ("scale", 1)):
            values = tuple(float(self._known.get(name, usual)) for name in self._placing[argument])
            found[argument] = values if self._known else usual
        return found | optional | {"seed": None}

    @cached_property
    def __signature__(self) -> Signature:
        kind = Argument.POSITIONAL_OR_KEYWORD
        return Signature([Argument(name, kind, default=x) for name, x in self._defaults.items()])

    @cached_property
    def _optional(self) -> dict[str, Any]:
        return {name: x for name, x in self._defaults.items() if x is not Argument.empty}

    def _bound(self, args: tuple[Any, ...], kwds: dict[str, Any]) -> dict[str, Any]:
        # `Signature.bind` costs as much as a small `logpdf`, so it only words the errors.
        passed = dict(zip(self._defaults, args), **kwds)
        given = self._optional | passed
        if len(passed) != len(args) + len(kwds) or given.keys() != self._defaults.keys():
            try:
                self.__signature__.bind(*args, **kwds)
            except TypeError as error:
                raise TypeError(f"{self.name} takes {self.__signature__}: {error}") from None
        return given

    def __call__(self, *args: Any, **kwds: Any) -> JointDistribution:
        """Fix the parameters."""
        given = self._bound(args, kwds)
        seed, values = given.pop("seed"), self._known.copy()
        for argument, names in self._placing.items():
            values.update(zip(names, per_component(given.pop(argument), self.dim, argument)))
        for argument, value in given.items():
            values[argument] = as_parameter(value, argument)
        return self._checked(values, seed)

    def _checked(self, values: Mapping[str, Value], seed: Any) -> JointDistribution:
        for name, parameter in self._model.parameters.items():
            parameter.require(values[name])
        joint = self._model.joint(values)
        for law, shapes, _, _ in joint.margins:
            if not law.exact_derivatives and not law.admits(*shapes).all():
                raise ValueError(f"`{law.name}` does not admit the shapes {shapes}.")
        joint.dependence.require(joint.theta)
        return self._distribution(joint, seed=seed)

    def _subject(self, x: Any) -> tuple["JointFamily", Model, None]:
        return self, self._model, None

    def _distribution(
        self, joint: Joint, columns: Any = None, seed: Any = None
    ) -> JointDistribution:
        return JointDistribution(self, joint, seed, columns)

    def _check_options(self, options: Mapping[str, Any]) -> None:
        """Refuse any arguments of ``fit`` that mean nothing in this family."""

    def _arguments(self, joint: Joint) -> tuple[Any, ...]:
        values = {name: float(value) for name, value in self._model.values(joint).items()}
        groups = {key: tuple(map(values.get, names)) for key, names in self._placing.items()}
        found = values | groups | {"dim": self.dim}
        return tuple(found[name] for name in self._defaults if name != "seed")

    def _marginal(self, joint: Joint, components: Sequence[int]) -> "JointFamily":
        """The family of `joint`, which is the law of these components of one of this family's."""
        name, laws = f"{self._model.name}.marginal({components})", [m.law for m in joint.margins]
        model = Model.multivariate(name, laws, joint.dependence)
        known = {
            new: self._known[old]
            for names, j in zip(model.names, components)
            for new, old in zip(names.all[::-1], self._model.names[j].all[::-1])
            if old in self._known
        }
        return JointFamily(model, known)

    pdf, logpdf = _unfrozen("pdf", "x"), _unfrozen("logpdf", "x")
    sf, logsf = _unfrozen("sf", "x"), _unfrozen("logsf", "x")
    cdf, logcdf = _unfrozen("cdf", "x", "lower_limit"), _unfrozen("logcdf", "x", "lower_limit")
    hazard_gradient = _unfrozen("hazard_gradient", "x")
    rosenblatt = _unfrozen("rosenblatt", "x")
    inverse_rosenblatt = _unfrozen("inverse_rosenblatt", "u")
    mean, cov, entropy = _unfrozen("mean"), _unfrozen("cov"), _unfrozen("entropy")
    fisher_information = _unfrozen("fisher_information")
    marginal, expect = _unfrozen("marginal", "i"), _unfrozen("expect", "g")
    conditional = _unfrozen("conditional", None, r"component|x\d+")
    sum = _unfrozen("sum", None, "weights")

    def rvs(self, *args: Any, **kwds: Any) -> Array:
        """See `JointDistribution.rvs`. Its ``size`` and ``random_state`` follow the parameters."""
        count = len(self._defaults) - 1  # all but the seed
        drawing = {name: kwds.pop(name) for name in ("size", "random_state") if name in kwds}
        dist = self(*args[:count], **{"seed": self._random_state} | kwds)
        return dist.rvs(*args[count:], **drawing)
