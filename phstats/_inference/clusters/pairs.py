"""Clusters taken apart into pairs, on which a check of the dependence is linear in the members."""

from dataclasses import replace

import numpy as np

from ..._data.sample import Sample
from ..._dependence.clusters import Clusters
from ..._joint.joint import Joint
from ..._joint.terms import MISSING
from ..._numerics.jet import Array


def paired(sample: Sample) -> Sample:
    """A wide sample with each member in one pair. One that is left over has a missing partner."""
    assert sample.cluster is not None
    shuffled = np.random.default_rng(0).permutation(sample.size)  # the rows may be sorted by time
    order = shuffled[sample.cluster[0, shuffled].argsort(kind="stable")]
    clusters = Clusters(sample.cluster[0, order])
    first = np.flatnonzero((np.arange(sample.size) - clusters.starts[clusters.owner]) % 2 == 0)
    alone = np.append(clusters.leads, True)[first + 1]
    rows = order[[first, first + ~alone]]

    def side_by_side(array: Array) -> Array:
        return np.moveaxis(array[0][:, rows], 1, 0)

    status = side_by_side(sample.codes)
    status[1][:, alone] = MISSING
    exog = sample.exog and tuple(matrix[..., side] for side in rows for matrix in sample.exog)
    return Sample(side_by_side(sample.x), status, exog=exog)


def law_of_pairs(first: Joint, second: Joint) -> Joint:
    dependence, theta = first.dependence.marginal((0, 1), first.theta)
    margins = [*first.margins, *second.margins]
    return replace(first, margins=margins, dependence=dependence, theta=theta)
