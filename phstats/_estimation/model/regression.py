"""Turn `exog`, `effect` and `on` into predictors."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..._margins.proportional import ProportionalHazard
from .model import Model
from .predictor import Predictor


def with_predictors(
    model: Model,
    effect: str | None,
    on: Sequence[str],
    columns: Sequence[Sequence[str]],
    responses: Sequence[str],
    shared: Collection[str] | bool,
) -> Model:
    """`columns` names the covariates of each matrix: `exog` by margin, then each key of `on`."""
    if effect not in (None, "location", "scale", "hazard"):
        raise ValueError(f"`effect` must be 'location', 'scale' or 'hazard', not {effect!r}.")

    def label(common: str, own: str) -> str:
        return common if (shared if isinstance(shared, bool) else common in shared) else own

    ancillary = []
    for k, key in enumerate(on, start=1):
        for name, j in _named(model, key):
            design = k * model.dim + (j or 0)
            names = tuple(label(f"{key}:{c}", f"{name}:{c}") for c in columns[design])
            ancillary += [Predictor(name, j, design, tuple(columns[design]), names)] * bool(names)
    main = []
    for j in (j for j in range(model.dim) if columns[j]):
        if effect == "hazard":
            model = _with_multiplier(model, j, any(p.component == j for p in ancillary))
        names = tuple(label(c, c if model.dim == 1 else f"{responses[j]}:{c}") for c in columns[j])
        role, kind = _target(model, j, effect)
        main.append(Predictor(model.roles(j)[role], j, j, tuple(columns[j]), names, kind))

    targets = [(p.parameter, p.component) for p in (*main, *ancillary)]
    if repeated := [name for name, j in targets if targets.count((name, j)) > 1 and ancillary]:
        raise ValueError(f"`{repeated[0]}` is given covariates twice, by `exog` or in `on`.")
    ancillary = [_apart(p, model.order) for p in ancillary]
    taken = {*model.order, *(name for p in ancillary for name in p.coefficients)}
    predictors = (*(_apart(p, taken) for p in main), *ancillary)
    coefficients = dict.fromkeys(name for p in predictors for name in p.coefficients)
    # A lifetime's loc is held at zero, but as an intercept it must be free, unless it is frozen.
    moved = {p.parameter for p in predictors}
    freed = {n.loc for n in model.names if n.loc in moved and n.scale not in model.held}
    held = {name: value for name, value in model.held.items() if name not in freed}
    return replace(model, order=(*model.order, *coefficients), held=held, predictors=predictors)


def _named(model: Model, key: str) -> list[tuple[str, int | None]]:
    """The parameters, with their margins, that have a name: in the model, or else in their law."""
    if any(parameter.name == key for parameter in model.dependence.parameters):
        return [(key, None)]
    components = range(model.dim)
    found = [j for j in components if key in model.names[j].all]
    if found:
        return [(key, j) for j in found]
    if found := [j for j in components if key in model.roles(j)]:
        return [(model.roles(j)[key], j) for j in found]
    raise ValueError(f"`on` names {key!r}, but the parameters are {', '.join(model.order)}.")


def _target(model: Model, j: int, effect: str | None) -> tuple[str, str | None]:
    """The parameter of a margin's law that `exog` acts on, and the name of that effect."""
    law = model.laws[j]
    if effect is None and law.covariate_shape:
        return (
            law.covariate_shape,
            "hazard" if law.covariate_shape == law.hazard_intercept else None,
        )
    effect = effect or ("location" if np.isinf(law.bounds).all() else "scale")
    return {"location": "loc", "scale": "scale", "hazard": str(law.hazard_intercept)}[
        effect
    ], effect


def _with_multiplier(model: Model, j: int, varies: bool) -> Model:
    """Give a margin a factor on its hazard, as `phf` has, unless a parameter of its own serves.

    Otherwise the model would depend on where each covariate is zero. A loc or a scale stands in for
    that factor only while no other parameter `varies` by row.
    """
    law, names = model.laws[j], model.names[j]
    if law.hazard_intercept and not (varies and law.hazard_intercept in ("loc", "scale")):
        return model
    name = "beta" if len(set(model.names)) == 1 else f"beta{j + 1}"
    while name in model.order:
        name = f"hazard_{name}"
    laws, groups = list(model.laws), list(model.names)
    for k in model.groups[names]:
        laws[k], groups[k] = (
            ProportionalHazard(laws[k]),
            names._replace(shapes=(name, *names.shapes)),
        )
    title = laws[0].name if model.name == law.name else model.name
    first = min(map(model.order.index, names.all))
    order = (*model.order[:first], name, *model.order[first:])
    return replace(model, name=title, laws=tuple(laws), names=tuple(groups), order=order)


def _apart(predictor: Predictor, taken: Collection[str]) -> Predictor:
    """Rename the coefficients whose names are `taken`."""
    names: list[str] = []
    for name in predictor.coefficients:
        while name in taken or name in names:
            name = f"exog:{name}"
        names.append(name)
    return predictor._replace(coefficients=tuple(names), centre=(0.0,) * len(names))
