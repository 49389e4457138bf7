"""A family as a fit sees it: laws, a dependence model and names for their parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._dependence.dependence import Dependence
from .._dependence.independence import Independence
from .._joint.joint import Joint
from .._margins.law import Law, Margin
from .._numerics.jet import Value
from .._numerics.parameter import Parameter, real


class Names(NamedTuple):
    """What one margin's parameters are called. Margins with the same names share them."""

    shapes: tuple[str, ...]
    loc: str
    scale: str

    @property
    def all(self) -> tuple[str, ...]:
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
        return {name: replace(found[name], name=name) for name in self.order}

    def renamed(self, new: Mapping[str, str]) -> "Model":
        def rename(name: str) -> str:
            return new.get(name, name)

        names = [
            Names(tuple(map(rename, n.shapes)), rename(n.loc), rename(n.scale)) for n in self.names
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

    def joint(self, values: Mapping[str, Value]) -> Joint:
        margins = [
            Margin(
                law, [values[name] for name in names.shapes], values[names.loc], values[names.scale]
            )
            for law, names in zip(self.laws, self.names)
        ]
        theta = [values[parameter.name] for parameter in self.dependence.parameters]
        return Joint(margins, self.dependence, theta, self.sign)

    def values(self, joint: Joint) -> dict[str, Value]:
        """The inverse of `joint`."""
        found = {p.name: value for p, value in zip(self.dependence.parameters, joint.theta)}
        for names, margin in zip(self.names, joint.margins):
            found |= dict(zip(names.all, (*margin.shapes, margin.loc, margin.scale), strict=True))
        return {name: found[name] for name in self.order}
