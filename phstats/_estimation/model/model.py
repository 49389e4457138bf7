"""A family as a fit sees it: laws, a dependence model and names for their parameters."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..._dependence.dependence import Dependence
from ..._dependence.independence import Independence
from ..._joint import moments
from ..._joint.joint import Joint
from ..._margins.law import Law, Margin
from ..._margins.proportional import ProportionalHazard
from ..._numerics.jet import Array, Jet, Value
from ..._numerics.parameter import Parameter, real


class Names(NamedTuple):
    """What one margin's parameters are called. Margins with the same names share them."""

    shapes: tuple[str, ...]
    loc: str
    scale: str
    coefficients: tuple[str, ...] = ()

    @property
    def all(self) -> tuple[str, ...]:
        """The law's own parameters."""
        return (*self.shapes, self.loc, self.scale)


@dataclass(frozen=True)
class Model:
    name: str
    laws: tuple[Law, ...]
    dependence: Dependence
    names: tuple[Names, ...]
    #: Every parameter, in the order of a result.
    order: tuple[str, ...]
    #: Values at which a fit holds parameters unless ``start`` names them.
    held: Mapping[str, float] = field(default_factory=dict)
    sign: float = 1.0
    #: What each margin's covariates act on: "location", "scale" or "hazard".
    effects: tuple[str, ...] = ()

    @classmethod
    def univariate(cls, law: Law) -> "Model":
        names = Names(tuple(shape.name for shape in law.shapes), "loc", "scale")
        return cls(law.name, (law,), Independence(), (names,), names.all)

    @classmethod
    def multivariate(
        cls, name: str, laws: Sequence[Law], dependence: Dependence, leading: str | None = None
    ) -> "Model":
        """Number each margin's parameters from 1.

        With `leading`, each margin's first shape takes that name and the others follow the
        dependence parameters.
        """
        own = [parameter.name for parameter in dependence.parameters]
        names, taken = [], set(own)
        for j, law in enumerate(laws, start=1):
            shapes = []
            for i, shape in enumerate(law.shapes):
                label = f"{leading if leading and i == 0 else shape.name}{j}"
                while label in taken:
                    label = f"baseline_{label}"
                taken.add(label)
                shapes.append(label)
            names.append(Names(tuple(shapes), f"loc{j}", f"scale{j}"))
        early = [shape for group in names for shape in group.shapes[: 1 if leading else None]]
        late = [shape for group in names for shape in group.shapes if shape not in early]
        order = (
            *early,
            *own,
            *late,
            *(group.loc for group in names),
            *(group.scale for group in names),
        )
        held = {group.loc: 0.0 for group, law in zip(names, laws) if law.bounds[0] == 0}
        held |= {p.name: p.held for p in dependence.parameters if p.held is not None}
        return cls(name, tuple(laws), dependence, tuple(names), order, held)

    @property
    def dim(self) -> int:
        return len(self.laws)

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        found = {parameter.name: parameter for parameter in self.dependence.parameters}
        for law, names in zip(self.laws, self.names):
            placing = real(names.loc), Parameter(names.scale, search=(0.0, np.inf))
            found |= dict(zip(names.all, (*law.shapes, *placing)))
            found |= {name: real(name) for name in names.coefficients}
        return {name: replace(found[name], name=name) for name in self.order}

    @cached_property
    def groups(self) -> dict[Names, list[int]]:
        """The components that have each set of parameters."""
        return {
            names: [j for j in range(self.dim) if self.names[j] == names] for names in self.names
        }

    @property
    def exact_derivatives(self) -> bool:
        return all(law.exact_derivatives for law in self.laws)

    def effect(self, j: int) -> str | None:
        return self.effects[j] if self.names[j].coefficients else None

    def working_law(self, j: int) -> Law:
        """The margin's law, with a first shape that multiplies the hazard if covariates do."""
        law = self.laws[j]
        plain = self.effect(j) != "hazard" or isinstance(law, ProportionalHazard)
        return law if plain else ProportionalHazard(law)

    def hazard_intercept(self, j: int) -> str | None:
        """The name of the parameter that can multiply a margin's hazard, if it has one."""
        law = self.laws[j]
        own = (*(shape.name for shape in law.shapes), "loc", "scale")
        return dict(zip(own, self.names[j].all)).get(law.hazard_intercept or "")

    def renamed(self, new: Mapping[str, str]) -> "Model":
        def rename(name: str) -> str:
            return new.get(name, name)

        names = [
            n._replace(
                shapes=tuple(map(rename, n.shapes)), loc=rename(n.loc), scale=rename(n.scale)
            )
            for n in self.names
        ]
        order = tuple(dict.fromkeys(map(rename, self.order)))
        held = {rename(name): value for name, value in self.held.items()}
        return replace(self, names=tuple(names), order=order, held=held)

    def shared(self) -> "Model":
        """Give all margins one set of parameters, named as in the univariate law."""
        holds = {tuple(self.held.get(name) for name in names.all) for names in self.names}
        if len(set(self.laws)) > 1 or len(holds) > 1:
            raise ValueError("`shared=True` needs the same law in every margin.")
        taken = [parameter.name for parameter in self.dependence.parameters]
        common = Model.univariate(self.laws[0]).order
        common = tuple(f"margin_{name}" if name in taken else name for name in common)
        return self.renamed(
            {old: new for names in self.names for old, new in zip(names.all, common)}
        )

    def regression(
        self, effect: str | None, responses: Sequence[str], covariates: Sequence[Sequence[str]]
    ) -> "Model":
        """Add a coefficient for each margin's covariates."""
        if effect not in (None, "location", "scale", "hazard"):
            raise ValueError(f"`effect` must be 'location', 'scale' or 'hazard', not {effect!r}.")
        usual = ["location" if np.isinf(law.bounds).all() else "scale" for law in self.laws]
        names, order = list(self.names), list(self.order)
        for own, (first, *others) in self.groups.items():
            for column in covariates[first]:
                name = column if len(self.groups) == 1 else f"{responses[first]}:{column}"
                while name in order:
                    name = f"exog:{name}"
                order.append(name)
                own = own._replace(coefficients=(*own.coefficients, name))
            for j in (first, *others):
                names[j] = own
        effects = tuple(effect or default for default in usual)
        return replace(self, names=tuple(names), order=tuple(order), effects=effects)

    def reported(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """The parameters as users know them, with each intercept at covariates of zero."""
        return dict(values)

    def linked(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """`reported` on each parameter's link scale, where no intercept can overflow."""
        return {name: self.parameters[name].link(value) for name, value in values.items()}

    def joint_at(self, values: Mapping[str, Value], exog: Sequence[Array]) -> Joint:
        """The joint law at covariates, which are on the first axis of each margin's array."""
        joint = self.joint(values)
        margins = list(joint.margins)
        for j, (_, shapes, loc, scale) in enumerate(margins):
            law, effect = self.working_law(j), self.effect(j)
            shift = sum(values[name] * u for name, u in zip(self.names[j].coefficients, exog[j]))
            if effect == "hazard":
                beta, *rest = shapes if law == self.laws[j] else (1.0, *shapes)
                shapes = [beta * np.exp(shift), *rest]
            margins[j] = Margin(
                law,
                shapes,
                loc + shift if effect == "location" else loc,
                scale * np.exp(shift) if effect == "scale" else scale,
            )
        return replace(joint, margins=margins)

    def joint(self, values: Mapping[str, Value]) -> Joint:
        """The joint law where all covariates are zero."""
        margins = [
            Margin(
                law, [values[name] for name in names.shapes], values[names.loc], values[names.scale]
            )
            for law, names in zip(self.laws, self.names)
        ]
        theta = [values[parameter.name] for parameter in self.dependence.parameters]
        return Joint(margins, self.dependence, theta, self.sign)

    def expected_information(self, joint: Joint, held: Collection[str]) -> Array:
        """The information in one complete observation, on the parameters that are not `held`."""
        if joint.shape or tuple(margin.law for margin in joint.margins) != self.laws:
            raise ValueError(
                "`fisher_information` needs one value for each of the family's parameters."
            )
        values = self.values(joint)
        free = [name for name in values if name not in held]
        if not free:
            return np.empty((0, 0))
        values |= {name: Jet.variable(values[name], i) for i, name in enumerate(free)}
        with np.errstate(all="ignore"):
            return moments.fisher_information(joint, self.joint(values), len(free))

    def values(self, joint: Joint) -> dict[str, Value]:
        """The inverse of `joint`."""
        found = {p.name: value for p, value in zip(self.dependence.parameters, joint.theta)}
        for names, margin in zip(self.names, joint.margins):
            found |= dict(zip(names.all, (*margin.shapes, margin.loc, margin.scale), strict=True))
        return {name: found[name] for name in self.order}
