"""A family as a fit sees it: laws, a dependence model and names for their parameters."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..._dependence.dependence import Dependence
from ..._dependence.independence import Independence
from ..._joint import moments
from ..._joint.joint import Joint
from ..._margins.law import Law, Margin
from ..._numerics.jet import Array, Jet, Value
from ..._numerics.parameter import Parameter, real
from .predictor import Predictor, shifted

_REAL, _SCALE = real("loc"), Parameter("scale", search=(0.0, np.inf))


@lru_cache(maxsize=4096)
def _named(parameter: Parameter, name: str) -> Parameter:
    return replace(parameter, name=name)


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
    """Values of its parameters have each intercept at its predictor's centre: see `reported`.

    With one law and a dependence model, the rows are members of clusters.
    """

    name: str
    laws: tuple[Law, ...]
    dependence: Dependence
    names: tuple[Names, ...]
    #: Every parameter, in the order of a result.
    order: tuple[str, ...]
    #: Values at which a fit holds parameters unless ``start`` names them.
    held: Mapping[str, float] = field(default_factory=dict)
    predictors: tuple[Predictor, ...] = ()

    @classmethod
    def univariate(cls, law: Law) -> "Model":
        names = Names(tuple(shape.name for shape in law.shapes), "loc", "scale")
        return cls(law.name, (law,), Independence(), (names,), names.all, law.held)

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
        for group, law in zip(names, laws):
            held |= {getattr(group, role): value for role, value in law.held.items()}
        held |= {p.name: p.held for p in dependence.parameters if p.held is not None}
        return cls(name, tuple(laws), dependence, tuple(names), order, held)

    @property
    def dim(self) -> int:
        return len(self.laws)

    @property
    def clustered(self) -> bool:
        return self.dim == 1 and not self.dependence.independent

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        found = {parameter.name: parameter for parameter in self.dependence.parameters}
        for law, names in zip(self.laws, self.names):
            found |= {name: _named(shape, name) for name, shape in zip(names.shapes, law.shapes)}
            found[names.scale] = _named(_SCALE, names.scale)
        return {name: found.get(name) or _named(_REAL, name) for name in self.order}

    @cached_property
    def groups(self) -> dict[Names, list[int]]:
        """The components that have each set of parameters."""
        groups: dict[Names, list[int]] = {}
        for j, names in enumerate(self.names):
            groups.setdefault(names, []).append(j)
        return groups

    @cached_property
    def exact_derivatives(self) -> bool:
        return all(law.exact_derivatives for law in self.laws)

    def roles(self, j: int) -> dict[str, str]:
        """The name here of each parameter of a margin's law."""
        own = (*(shape.name for shape in self.laws[j].shapes), "loc", "scale")
        return dict(zip(own, self.names[j].all))

    def predictors_of(self, j: int | None) -> list[Predictor]:
        """Those of one margin, or with None of the dependence model."""
        return [predictor for predictor in self.predictors if predictor.component == j]

    def renamed(self, new: Mapping[str, str]) -> "Model":
        def rename(name: str) -> str:
            return new.get(name, name)

        return replace(
            self,
            names=tuple(
                Names(tuple(map(rename, n.shapes)), rename(n.loc), rename(n.scale))
                for n in self.names
            ),
            order=tuple(dict.fromkeys(map(rename, self.order))),
            held={rename(name): value for name, value in self.held.items()},
            predictors=tuple(p._replace(parameter=rename(p.parameter)) for p in self.predictors),
        )

    def shared(self, roles: Collection[str] | None = None) -> "Model":
        """Give the margins some parameters, or all, in common, named as in their law."""
        if roles is None and len(set(self.laws)) > 1:
            raise ValueError("`shared=True` needs the same law in every margin.")
        taken = [parameter.name for parameter in self.dependence.parameters]
        new: dict[str, str] = {}
        for role in (role for role in self.roles(0) if roles is None or role in roles):
            names = [self.roles(j).get(role) for j in range(self.dim)]
            kinds = {
                name and (_named(self.parameters[name], role), self.held.get(name))
                for name in names
            }
            if len(kinds) > 1:
                raise ValueError(f"Sharing `{role}` needs the same law in every margin.")
            new |= dict.fromkeys(map(str, names), f"margin_{role}" if role in taken else role)
        return self.renamed(new)

    def in_clusters(self, dependence: Dependence, title: str) -> "Model":
        """Join the members of each cluster, which all have this univariate model's law."""
        if dependence.independent:
            return self
        own = [parameter.name for parameter in dependence.parameters]
        model = self.renamed({name: f"margin_{name}" for name in own})
        held = {p.name: p.held for p in dependence.parameters if p.held is not None}
        order, name = (*model.order, *own), f"{self.name} with {title}"
        return replace(
            model, name=name, dependence=dependence, order=order, held={**model.held, **held}
        )

    def margin(self, values: Mapping[str, Value], j: int) -> Margin:
        names = self.names[j]
        shapes = [values[name] for name in names.shapes]
        return Margin(self.laws[j], shapes, values[names.loc], values[names.scale])

    def joint(self, values: Mapping[str, Value]) -> Joint:
        """The joint law at the centre of the covariates."""
        theta = [values[parameter.name] for parameter in self.dependence.parameters]
        return Joint([self.margin(values, j) for j in range(self.dim)], self.dependence, theta)

    def joint_at(self, values: Mapping[str, Value], exog: Sequence[Array]) -> Joint:
        """The joint law at covariates, which are on the first axis of each array."""
        return self.joint_shifted(
            values, [p.shift(values, exog[p.design]) for p in self.predictors]
        )

    def joint_shifted(self, values: Mapping[str, Value], shifts: Sequence[Value]) -> Joint:
        """The joint law at a value of each linear predictor."""
        own: dict[int | None, dict[str, Value]] = {}
        for predictor, shift in zip(self.predictors, shifts, strict=True):
            moved = own.setdefault(predictor.component, dict(values))
            moved[predictor.parameter] = self._moved(values, predictor, shift)
        margins = [self.margin(own.get(j, values), j) for j in range(self.dim)]
        return replace(self.joint(own.get(None, values)), margins=margins)

    def on_link_scale(
        self, values: Mapping[str, Value], predictor: Predictor, shift: Value
    ) -> Value:
        """How far a linear predictor moves its parameter's link."""
        if predictor.effect != "hazard" or predictor.component is None:
            return shift
        margin = self.margin(values, predictor.component)
        return shift * margin.law.hazard_slope(margin.shapes, margin.scale)

    def _moved(self, values: Mapping[str, Value], predictor: Predictor, shift: Value) -> Value:
        name = predictor.parameter
        shift = self.on_link_scale(values, predictor, shift)
        return shifted(self.parameters[name], values[name], shift)

    @cached_property
    def _centred(self) -> list[Predictor]:
        """A predictor for each intercept that is not at covariates of zero."""
        return list({p.parameter: p for p in self.predictors if any(p.centre)}.values())

    @np.errstate(all="ignore")
    def reported(self, values: Mapping[str, Value], sign: float = 1.0) -> dict[str, Value]:
        """The parameters as users know them, with each intercept at covariates of zero.

        One may then be beyond float64. With a `sign` of -1 this is its own inverse.
        """
        moved = {
            p.parameter: self._moved(values, p, sign * p.shift(values, None)) for p in self._centred
        }
        return {**values, **moved}

    def linked(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """`reported` on each parameter's link scale, where no intercept can overflow."""
        linked = {name: self.parameters[name].link(value) for name, value in values.items()}
        for p in self._centred:
            shift = self.on_link_scale(values, p, p.shift(values, None))
            linked[p.parameter] = linked[p.parameter] + shift
        return linked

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
