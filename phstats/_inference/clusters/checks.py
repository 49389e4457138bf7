"""Refuse data that have no meaning under a model's dependence."""

import numpy as np

from ..._data.labels import Labels
from ..._data.sample import Sample
from ..._dependence.entries import MOST_INTERVALS
from ..._estimation.model.model import Model
from ..._joint.terms import LEFT, MISSING
from ..._numerics.jet import Array, Value
from ..dependent_censoring import is_design, ties_within


def refuse_misfits(model: Model, sample: Sample, labels: Labels) -> None:
    if sample.at_risk is not None and not model.dependence.additive:
        raise ValueError(
            "`at_risk` needs components that are independent, or independent given a frailty. "
            "Under a copula, use `entry` for left truncation."
        )
    if sample.entry is not None and not model.dependence.is_copula:
        owner: Value = sample.cluster if model.clustered else np.arange(sample.size)
        owner = owner + sample.size * np.arange(sample.count)[:, None]
        labels.refuse(
            _continued_entries(sample, owner),
            "An `entry` starts where another time with the same frailty ends. For recurrent events "
            "or covariates that change, pass those starts as `at_risk`; `entry` is truncation",
            sample.entry,
        )
    if sample.cluster is not None and not model.clustered and not sample.cluster.any():
        raise ValueError("`cluster` has only one label, and robust errors need many.")
    if model.clustered:
        _refuse_unlike_members(model, sample.filled_from_fellows(), labels)
        if not model.dependence.additive:
            _refuse_many_intervals(model, sample)


def _continued_entries(sample: Sample, owner: Array) -> Array:
    """Mark the entry times at which a fellow member's follow-up ends, if they do so by design.

    `owner` numbers the cluster of each of `sample.x`.
    """
    assert sample.entry is not None
    present = sample.codes != MISSING
    entry = np.broadcast_to(sample.entry, present.shape)[present]
    owner, entered = np.broadcast_to(owner, present.shape)[present], entry > -np.inf
    ends = sample.tops[present]  # one that is censored at its own entry continues nothing
    found, chances = ties_within(owner, entry, owner, np.where(ends > entry, ends, np.inf), own=1)
    first = np.full(owner.max() + 1, np.inf)
    np.minimum.at(first, owner, entry)
    # Follow-up that is split at set times ties in every cluster, so accident seems to explain it.
    chained = found[entry > first[owner]].all()
    marks = np.zeros(present.shape, bool)
    marks[present] = found & (chained or is_design(found[entered].sum(), chances[entered].sum()))
    return marks


def _refuse_unlike_members(model: Model, sample: Sample, labels: Labels) -> None:
    assert sample.cluster is not None
    member = np.zeros(sample.cluster.max() + 1, int)
    member[sample.cluster[0]] = np.arange(sample.size)
    fellow = member[sample.cluster[0]]
    if sample.weights is not None:
        complaint = "Under a frailty or a copula, `weights` must be the same throughout a cluster"
        labels.refuse(sample.weights != sample.weights[:, fellow], complaint, sample.weights)
    own = [parameter.name for parameter in model.dependence.parameters]
    keys = labels.covariates.on if labels.covariates else ()
    for key, matrix in zip(keys, (sample.exog or ())[1:]):
        if key in own:
            complaint = f"The covariates on `{key}` must be the same throughout a cluster"
            unlike = (matrix != matrix[..., fellow]).any(axis=0)
            labels.refuse(unlike & (sample.weights is None or sample.weights > 0), complaint)


def _refuse_many_intervals(model: Model, sample: Sample) -> None:
    assert sample.cluster is not None
    bounded = sample.codes >= LEFT
    if sample.cutoff is not None:
        bounded = bounded | (sample.cutoff < np.inf)
    most = max(np.bincount(sample.cluster[0], row).max() for row in bounded[0])
    if most > MOST_INTERVALS:
        raise ValueError(
            f"Under the {model.dependence.name}, at most {MOST_INTERVALS} members of a cluster can "
            f"be left- or interval-censored or have a `cutoff`; one has {most:g}. "
            "A frailty alone has no such limit."
        )
