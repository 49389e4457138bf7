"""The rows that follow one regression, for starts that outliers cannot drag.

With heavy-tailed errors, each group of rows that a plane fits well can have its own maximum, and
least squares may start near none but the outliers'. These are Rousseeuw's least trimmed squares.
"""

from collections.abc import Iterator

import numpy as np

from ..._data.sample import Sample
from ..._joint.terms import INTERVAL, OBSERVED
from ..._numerics.jet import Array
from ..model.specification import Specification
from .least_squares import is_linear, response

#: Planes through random rows, the rows that they are tried on, and the planes that are refined.
_PLANES, _TRIAL_ROWS, _REFINED = 128, 200, 4
#: In units of the median absolute residual: the farthest inlier, and planes that are the same one.
_OUTLIER, _SAME = 4.0, 0.3


def inliers(spec: Specification, sample: Sample) -> Iterator[Array]:
    """Masks of rows, for each regression whose law may have several maxima, that move its plane."""
    for p in spec.model.predictors:
        j = p.component or 0
        if not (is_linear(spec, p) and spec.moving(p)) or spec.model.laws[j].unimodal:
            continue
        assert sample.exog
        design = np.ones((sample.count, len(spec.moving(p)) + 1, sample.size))
        exog = np.broadcast_to(sample.exog[p.design], (len(p.columns), *sample.x.shape[1:]))
        offset = spec.design(p, exog, design[:, 1:])
        y = response(spec, sample, p) - (0.0 if offset is None else offset)
        exact = np.isin(sample.codes[j], (OBSERVED, INTERVAL))[:, None]
        kept, planes, spreads = _trim(design, y[:, None], exact)
        seen = _fit(design, y[:, None], exact)
        for k in range(_REFINED):
            # The design is orthonormal, so a distance between slopes is one between fitted values.
            distance = np.linalg.norm(seen[..., 1:] - planes[:, k, None, 1:], axis=-1).min(axis=1)
            if (distance > _SAME * spreads[:, k, 0]).any():
                seen = np.concatenate([seen, planes[:, k, None]], axis=1)
                yield kept[:, k] | ~exact[:, 0]


def _fit(design: Array, y: Array, masks: Array) -> Array:
    """Least squares on each mask of rows. The axes are (sample, mask, coefficient)."""
    weighted = design[:, None] * masks[:, :, None]
    gram = weighted @ design.mT[:, None] + 1e-9 * np.eye(design.shape[1])
    return np.linalg.solve(gram, weighted @ y[..., None])[..., 0]


def _residuals(planes: Array, design: Array, y: Array, usable: Array) -> tuple[Array, Array]:
    """The absolute residuals, and the greatest in their better half."""
    sizes = np.where(usable, np.abs(y - planes @ design), np.inf)
    half = (usable.sum(axis=-1, keepdims=True) + design.shape[1]) // 2
    return sizes, np.take_along_axis(np.sort(sizes), half.clip(max=sizes.shape[-1] - 1), axis=-1)


def _trim(design: Array, y: Array, usable: Array) -> tuple[Array, Array, Array]:
    """The inliers of the best few planes; those planes; and their typical residuals."""
    rng, (count, width, size) = np.random.default_rng(0), design.shape
    rows = rng.permutation(size)[:_TRIAL_ROWS]
    trial = design[..., rows], y[..., rows], usable[..., rows]
    draws = np.argsort(rng.random((_PLANES, len(rows))) + ~trial[2])[..., :width]
    samples = np.arange(count)[:, None, None]
    through, heights = trial[0].mT[samples, draws], trial[1][samples, 0, draws, None]
    planes = np.linalg.solve(through.mT @ through + 1e-9 * np.eye(width), through.mT @ heights)[
        ..., 0
    ]
    best = np.argsort(_residuals(planes, *trial)[1], axis=1)[:, :_REFINED]
    planes = np.take_along_axis(planes, best, axis=1)
    for reach in (1.0, 1.0, _OUTLIER, _OUTLIER):
        sizes, spreads = _residuals(planes, design, y, usable)
        kept = usable & (sizes <= reach * spreads)
        planes = _fit(design, y, kept)
    return kept, planes, spreads
