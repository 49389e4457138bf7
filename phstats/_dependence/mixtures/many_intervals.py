"""A shared frailty's term for clusters with any number of left- or interval-censored members.

Each such member adds g(y + w) to the log integrand over y = log Z, where w is its log width and
g is `log_cdf`. No sum of the widths determines the total. So each member's slope g'(y + w) is
regressed, under the frailty's posterior, on those of a few reference members, and the coefficients
sum by cluster. The value and the gradient are exact, and the Hessian lacks only the residuals.
"""

import numpy as np

from ..._numerics.jet import Array, Jet, Value, apply_linear, compose, value_of
from ..._numerics.special import log_cdf
from ..._numerics.subsets import merge, shape_of, take
from ..clusters import Clusters
from ..frailties.frailty import Frailty
from ..logs import capped

_MOST_REFERENCES = 8
#: Members of like widths are collinear. This share of their variances keeps the regression defined.
_RIDGE = 1e-14


def _slopes(log: Array) -> tuple[Array, Array]:
    jet = log_cdf(Jet.variable(log, 0))
    return jet.first[0], jet.second[0, 0]


def log_terms(
    frailty: Frailty,
    shape: Value,
    events: Array,
    total: Value,
    bounded: Array,
    log_width: Value,
    clusters: Clusters,
) -> Value:
    """log E Z**events exp(-Z total) times the `bounded` members' factors, or 0 with none."""
    counts = clusters.total(bounded * 1)
    layout, index = shape_of(counts, total), np.flatnonzero(counts)
    shape, events, total = take([shape, events, total], layout, index)
    counts, widths = (
        counts.take(index),
        np.broadcast_to(value_of(log_width), bounded.shape)[bounded],
    )
    starts, numbers = counts.cumsum() - counts, np.arange(len(index))

    def log_likelihood(y: Value, number: Array, total: Value, *changes: Value) -> Value:
        own = counts[number := np.atleast_1d(number)]
        firsts = own.cumsum() - own
        members = np.arange(own.sum()) + np.repeat(starts[number] - firsts, own)
        logs = np.repeat(value_of(y) + 0 * number, own, axis=1) + widths[members]
        factors = log_cdf(Jet.variable(logs, 0) if isinstance(y, Jet) else logs)
        found = compose(apply_linear(lambda x: np.add.reduceat(x, firsts, 1), factors), [y])
        for change, reference, mean in changes:
            if isinstance(change, Jet):
                slope, bend = _slopes(value_of(y) + reference)
                found = found + change * compose(Jet(slope - mean, {0: bend}, {}), [y])
        return found - total * np.exp(capped(y, 700.0))

    log_rate = np.maximum(np.log(value_of(total)), np.maximum.reduceat(widths, starts))
    changes: list[Value] = []
    constant: Value = 0.0
    if isinstance(log_width, Jet):
        given = log_likelihood, log_rate, value_of(shape), numbers, value_of(total)
        y, mass = frailty.posterior(*given, order=events)
        ranks = np.linspace(0, counts - 1, min(counts.max(), _MOST_REFERENCES)).round().astype(int)
        references = widths[np.lexsort((widths, numbers.repeat(counts)))][starts + ranks]
        means, projections = _regression(_slopes(y + references[:, None])[0], mass)
        slopes = np.array(_slopes(y.repeat(counts, axis=1) + widths))

        def summed(projection: Array) -> Jet:
            """Over a cluster's members, what changes in their widths add to one coefficient."""
            table = np.zeros((2, *bounded.shape))
            table[:, bounded] = np.einsum("kqm,qm->km", slopes, projection.repeat(counts, axis=1))
            change: Value = log_width.chain(0.0, *table)
            return take(clusters.total(np.where(bounded, change, 0.0)), layout, index)

        constant, changes = summed(mass), [*zip(map(summed, projections), references, means)]
    mean = frailty.log_mean(log_likelihood, log_rate, shape, numbers, total, *changes, order=events)
    return merge(layout, [(index, mean + constant)])


def _regression(basis: Array, mass: Array) -> tuple[Array, Array]:
    """The means of functions by (function, node, cluster), and the maps to their coefficients."""
    means = (basis * mass).sum(axis=1)
    centred = (basis - means[:, None]).transpose(2, 0, 1)
    weighted = centred * mass.T[:, None]
    gram = weighted @ centred.mT
    ridge = (_RIDGE * gram.trace(axis1=1, axis2=2) + _RIDGE**2)[:, None, None] * np.eye(len(basis))
    return means, np.linalg.solve(gram + ridge, weighted).transpose(1, 2, 0)
