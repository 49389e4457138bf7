"""The Hessian in many correlations, summed over rows: by row it would not fit in memory."""

from collections.abc import Sequence

import numpy as np

from ..._numerics.jet import Array, Jet, Value
from ..pairwise import SummedCurvature
from .dense import DenseTerms
from .sweep import Sweep


def summed_curvature(
    terms: DenseTerms, slopes: Sequence[Array], weights: Value
) -> tuple[Value, SummedCurvature]:
    """See `Pairwise.dense_probability`."""
    dim, (count, size), variables = terms.dim, terms.shape[-2:], terms.variables
    moving = np.flatnonzero([isinstance(x, Jet) for x in variables])
    plain = np.array(
        [dim <= e < len(variables) - dim - 1 and _is_plain(variables[e]) for e in moving]
    )
    # A feature is the slope of one of the other variables in one parameter.
    links = [
        (k, *link) for k in np.flatnonzero(~plain) for link in variables[moving[k]].first.items()
    ]
    owners = np.array([k for k, v, _ in links for _ in range(slopes[v].shape[1])], int)
    features = np.zeros((count * size, 0))
    if links:
        features = terms.columns(
            [x * own for _, v, x in links for own in slopes[v].transpose(1, 0, 2)]
        )
    weights, samples = (
        terms.columns([1.0 if weights is None else weights])[:, 0],
        np.arange(count).repeat(size),
    )
    half = np.triu_indices(dim)
    through_inputs = np.zeros((count, len(owners) + plain.sum(), plain.sum()))
    crossed, paired = (
        np.zeros((count, len(owners), dim, dim)),
        np.zeros((count, *[len(half[0])] * 2)),
    )

    def visit(rows: Array, sweep: Sweep, slopes: Array) -> None:
        sample, weight, curvature = (
            samples[rows[0]],
            weights[rows, None, None],
            sweep.derivatives[1],
        )
        used = np.flatnonzero(curvature.any(axis=(0, 1)))
        slopes, own = slopes[:, used], features[rows]
        right = (curvature[:, used[:, None], used] * weight) @ slopes[..., plain]
        left = np.concatenate([slopes[..., owners] * own[:, None], slopes[..., plain]], axis=2)
        through_inputs[sample] += np.tensordot(left, right, ([0, 1], [0, 1]))
        inverse, other = sweep.factors[0], sweep.factors[1] * weight
        for k, (i, j) in enumerate(sweep.cells(moving).T):
            for f in np.flatnonzero(owners == k):
                for a, b in ((i, j), (j, i)) if j < dim else ((i, j),):
                    crossed[sample, f] += (inverse[:, a, :dim] * own[:, f, None]).T @ other[
                        :, b, :dim
                    ]
        other = other if len(inverse) > 1 else other.sum(axis=0, keepdims=True)
        paired[sample] += inverse[:, *half].T @ other[:, *half]

    term = terms.total(set(moving[plain]), visit, samples)
    i, j = (side[moving[plain] - dim] for side in np.triu_indices(dim, 1))
    cross, block = np.split(through_inputs, [len(owners)], axis=1)
    cross += crossed[..., i, j] + crossed[..., j, i]
    place = np.zeros((dim, dim), int)
    place[half] = place[half[::-1]] = np.arange(len(half[0]))
    for a, b in ((i, j), (j, i)):
        for c, d in ((i, j), (j, i)):
            block += paired[:, place[a][:, c], place[b][:, d]]
    own = [number for e in moving[plain] for number in variables[e].first]
    return term, SummedCurvature([*(v for _, v, _ in links), *own], own, through_inputs)


def _is_plain(rho: Jet) -> bool:
    """Whether it is a variable itself, with no covariates."""
    return len(rho.first) == 1 and not rho.second
