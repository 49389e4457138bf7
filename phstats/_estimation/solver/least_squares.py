"""Starting coefficients by least squares, and the data with their effect taken out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._data.sample import Sample
from ..._joint.terms import INTERVAL, MISSING, OBSERVED
from ..._numerics.jet import Array
from ..model.predictor import Predictor
from ..model.specification import Specification


def is_linear(spec: Specification, p: Predictor) -> bool:
    """Whether a predictor shifts the data, as a loc's does, or the logarithms of lifetimes."""
    if p.component is None:
        return False
    names, low = spec.model.names[p.component], spec.model.laws[p.component].bounds[0]
    return p.parameter == names.loc or (
        p.parameter == names.scale and low >= 0 and names.loc in spec.fixed
    )


def without_covariates(spec: Specification, sample: Sample) -> tuple[Sample, Array]:
    """Also return the orthogonalised coefficients, as points that are zero elsewhere.

    They are on the link scale of their parameter. Only those of a loc, or of a lifetime's scale,
    are estimated: the others start at zero.
    """
    model, slopes = spec.model, np.zeros((sample.count, len(spec.free)))
    alike: dict[tuple[str, ...], list[Predictor]] = {}
    for p in model.predictors:
        if is_linear(spec, p):
            alike.setdefault(p.coefficients, []).append(p)
    if not alike:
        return replace(sample, exog=None), slopes
    x, upper = sample.x.copy(), None if sample.upper is None else sample.upper.copy()
    for predictors in alike.values():
        slopes[:, spec.moving(predictors[0])], effects = _regress(spec, sample, predictors)
        for p, effect in zip(predictors, effects):
            j = p.component or 0
            for ends in (x,) if upper is None else (x, upper):
                if p.parameter == model.names[j].loc:
                    ends[j] -= effect
                else:
                    loc = spec.fixed[model.names[j].loc]
                    ends[j] = loc + (ends[j] - loc) * np.exp(-effect)
    return replace(sample, x=x, upper=upper, exog=None), slopes


def _regress(
    spec: Specification, sample: Sample, predictors: Sequence[Predictor]
) -> tuple[Array, list[Array]]:
    """The coefficients that some predictors have in common, and each one's effect by row."""
    assert sample.exog
    width, designs = len(spec.moving(predictors[0])), []
    gram, moments, spared = 1e-12 * np.eye(width), 0.0, 0.0
    for p in predictors:
        j, exog = p.component or 0, sample.exog[p.design]
        design = np.empty((exog.shape[1], width, sample.size))
        held = spec.design(p, exog, design)
        offset = 0.0 if held is None or p.effect == "hazard" else held
        designs.append((design, offset))
        codes = sample.codes[j]
        weights = (codes != MISSING) * (1.0 if sample.weights is None else sample.weights)
        weights /= weights.sum(axis=-1, keepdims=True) * len(predictors)
        y = response(spec, sample, p) - offset
        if p.parameter not in spec.fixed:
            design = design - np.vecdot(design, weights[:, None])[..., None] * len(predictors)
        weighted = design * weights[:, None]
        gram, moments = gram + weighted @ design.mT, moments + weighted @ y[..., None]
        spared = spared + np.vecdot((codes == OBSERVED) | (codes == INTERVAL), weights)
    # Censoring shrinks the slopes by about the share of entries that it spares.
    slopes = np.linalg.solve(gram, moments)[..., 0] / np.maximum(spared, 0.25)[:, None]
    return slopes, [(slopes[:, None] @ design)[:, 0] + offset for design, offset in designs]


def response(spec: Specification, sample: Sample, predictor: Predictor) -> Array:
    """The data on the link scale of a loc or a scale, less the intercept if that is held."""
    j, name = predictor.component or 0, predictor.parameter
    loc = spec.model.names[j].loc
    middle = sample.x[j] if sample.upper is None else (sample.x[j] + sample.upper[j]) / 2
    if name == loc:
        return middle - spec.fixed.get(name, middle[:, :1])
    distance = (middle - spec.fixed[loc]) / spec.fixed.get(name, 1.0)
    least = np.where(distance > 0, distance, np.inf).min(axis=-1, keepdims=True)
    return np.log(np.maximum(distance, np.where(least < np.inf, least, 1.0)))
