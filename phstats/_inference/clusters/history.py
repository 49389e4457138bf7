"""What a cluster's data say of its frailty, and of a new member."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..._data.groups import read_groups
from ..._dependence.clusters import Clusters, History, Members
from ..._dependence.dependence import Dependence, Values
from ..._dependence.entries import Logs, by_pattern
from ..._joint.joint import Joint
from ..._joint.terms import LEFT, MISSING, OBSERVED
from ..._margins import functions
from ..._margins.law import Margin
from ..._numerics.blocks import cut
from ..._numerics.jet import Array, Value
from ..._numerics.parameter import Parameter, real
from ..diagnostics.records import Box
from ..fitted import Fitted


def frailty_means(fitted: Fitted) -> Array:
    """For each cluster of long data, or each row of wide data."""
    model: Any = fitted.model.dependence
    weighted = model.weighted_by_frailty()
    return _by_cluster(
        fitted, lambda *row: np.exp(weighted.log_probability(*row) - model.log_probability(*row))
    )


def frailty_quantiles(fitted: Fitted, level: float) -> Array:
    model: Any = fitted.model.dependence
    return _by_cluster(fitted, lambda *row: model.frailty_quantile(level, *row))


def _by_cluster(fitted: Fitted, function: Callable[..., Array]) -> Array:
    """Call a function that takes the arguments of `Dependence.log_probability`."""
    model = fitted.model.dependence
    if fitted.model.clustered:
        history, theta = _histories(fitted)
        return history.apply(function, None if model.open_ended else model.dim, theta)

    def on_rows(bounded: Values, H: Values, observed: Values, logs: Values, theta: Values) -> Array:
        return function(H, observed, [w if b else None for b, w in zip(bounded, logs)], theta)

    joint = fitted.joint()
    entries = (_entries(fitted, margin, j) for j, margin in enumerate(joint.margins))
    cumulative, observed, bounded, log_widths = zip(*entries)
    return by_pattern(bounded, on_rows, cumulative, observed, log_widths, joint.theta)


def _entries(fitted: Fitted, margin: Margin, j: int) -> tuple[Array, ...]:
    """A component's H while at risk, whether it is observed or bounded, and its log width."""
    sample = fitted.sample
    codes, (low, high) = sample.codes[j, 0], (ends[j] for ends in Box.recorded(sample))
    cumulative = functions.cumulative_hazard(margin, low)
    if sample.at_risk is not None:
        cumulative = cumulative - functions.cumulative_hazard(margin, sample.at_risk[j, 0])
    bounded = codes >= LEFT
    log_width: Value = np.zeros(sample.size)
    if bounded.any():
        law, z = margin.law, margin.standardise(np.where(low > -np.inf, low, high))
        top, width = margin.standardise(high), (high - low) / margin.scale
        log_width = np.where(
            low > -np.inf,
            law.log_increment(z, top, width, *margin.shapes),
            law.log_cumulative_hazard(top, *margin.shapes),
        )
    return np.where(codes == MISSING, 0.0, cumulative), codes == OBSERVED, bounded, log_width


def _histories(fitted: Fitted) -> tuple[History, Values]:
    """Each cluster's history, and its dependence parameters."""
    sample, joint = fitted.sample, fitted.joint()
    assert sample.cluster is not None
    # A cluster takes its parameters from its first row, so omitted rows come last.
    order = np.lexsort((sample.codes[0, 0] == MISSING, sample.cluster[0]))
    clusters = Clusters(sample.cluster[0, order])
    entries = _entries(fitted, joint.margins[0], 0)
    cumulative, observed, bounded, log_width = (x[order] for x in entries)
    theta = [cut(value, order[clusters.starts]) for value in joint.theta]
    members = Members(cumulative, observed, bounded if bounded.any() else None, log_width)
    return joint.dependence.history(members, theta, clusters)[0], theta


def in_cluster(fitted: Fitted, joint: Joint, labels: Any) -> Joint:
    """`joint`, the law of some new members, given the history of the clusters that they join."""
    if not fitted.model.clustered:
        raise ValueError("`cluster` needs a fit with `cluster` and a `frailty` or a `copula`.")
    assert fitted.sample.cluster is not None
    model, codes = joint.dependence, _read_clusters(fitted, labels)
    if codes.ndim and joint.shape not in ((), (1,), codes.shape):
        raise ValueError(f"`cluster` has {len(codes)} labels, for {joint.shape[0]} rows.")
    if not model.open_ended and np.bincount(fitted.sample.cluster[0])[codes].max() == model.dim:
        raise ValueError(
            f"This {model.name} joins {model.dim} members, so a full cluster takes no other."
        )
    history, theta = _histories(fitted)
    given = GivenHistory(1, model, len(history.cumulative), len(history.starts))
    values = [*theta, *(x for part in history[:-1] for x in part), history.intervals]
    return replace(joint, dependence=given, theta=[cut(1.0 * x, codes) for x in values])


def _read_clusters(fitted: Fitted, labels: Any) -> Array:
    """The fit's numbers for one label, or for one in each row."""
    assert fitted.labels.clusters is not None
    known = {label: code for code, label in enumerate(fitted.labels.clusters)}
    one = isinstance(labels, str | bytes) or not hasattr(labels, "__len__")
    if one or (isinstance(labels, tuple) and labels in known):
        codes, levels = np.zeros((), int), np.fromiter([labels], object)
    else:
        codes, levels = read_groups(labels, "cluster")
    unknown = [label for label in levels if label not in known] + [None] * bool((codes < 0).any())
    if unknown:
        raise ValueError(
            f"The fit has no cluster labelled {unknown[0]}. Pass the labels themselves, or leave "
            "`cluster` out for a member of a new cluster."
        )
    return np.array([known[label] for label in levels])[codes]


@dataclass(frozen=True)
class GivenHistory(Dependence):
    """One more member of a cluster. Its parameters are the model's, then those of a `History`.

    Its terms are not divided by the history's own, which `conditional` does.
    """

    model: Dependence
    #: How many entries the history has that are not bounded from above, and how many that are.
    free: int
    bounded: int

    is_copula = False
    name = property(lambda self: self.model.name)

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        count = 2 * (self.free + self.bounded) + 1
        return (*self.model.parameters, *(real(f"history{i + 1}") for i in range(count)))

    def log_probability(
        self, H: Values, observed: Values, log_widths: Values, theta: Values, logs: Logs = None
    ) -> Value:
        def joined(old: Values, events: Values, widths: Values, new: Values, own: Values) -> Value:
            row = [new[0], *old], [*observed, *events], [new[1], *widths]
            return self.model.log_probability(*row, own)

        rest, model = iter(theta), self.model
        sizes = len(model.parameters), self.free, self.free, self.bounded, self.bounded
        own, old, events, starts, widths = ([next(rest) for _ in range(size)] for size in sizes)
        kind = int if model.sums_by_cluster else bool
        events = [np.asarray(count).astype(kind) for count in events]
        history = History(old, events, starts, widths, np.asarray(next(rest)).astype(int))
        dim = None if model.open_ended else model.dim - 1
        return history.apply(joined, dim, [*H, *log_widths], own)
