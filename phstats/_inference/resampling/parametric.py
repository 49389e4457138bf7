"""Draw samples from a model, and record them as the data were recorded."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..._data.sample import Sample
from ..._data.thresholds import read_threshold
from ..._dependence.clusters import Clusters
from ..._joint.joint import Joint
from ..._joint.terms import INTERVAL, LEFT, MISSING, OBSERVED, RIGHT
from ..._margins.functions import cumulative_hazard
from ..._numerics.blocks import cut
from ..._numerics.jet import Array
from ..._numerics.threads import quietly
from ..dependent_censoring import competing_risks, gap_times
from ..fitted import Fitted
from .censoring import Known, ReverseKaplanMeier, Source
from .rows import frequencies

#: Each observation that a weight stands for is drawn, so their number has a limit.
_MOST_OBSERVATIONS = 10**7


def obstacle(fitted: Fitted, left: Any = None, right: Any = None) -> str | None:
    """What keeps data like these from being simulated, if anything."""
    sample, codes = fitted.sample, fitted.sample.codes
    if sample.has_sampling_weights:
        return "they have sampling weights, and the design behind those is unknown"
    if sample.cluster is not None and not fitted.model.clustered:
        return "no frailty or copula says how the rows of a cluster depend on each other"
    if sample.at_risk is not None:
        return "each time at risk may depend on the events before it"
    if (codes == INTERVAL).any():
        return "some values are intervals, and the times of inspection behind them are unknown"
    alone = fitted.model.dim == 1 and not fitted.model.clustered and left is None
    if sample.entry is not None and not alone:
        return (
            "left truncation is simulated only for one response with no left-censoring or clusters"
        )
    if sample.cutoff is not None and not (alone and right is None and (codes == OBSERVED).all()):
        return "right truncation is simulated only for one response with no censoring or clusters"
    unknown = fitted.thresholds is None and left is None and right is None
    if unknown and (codes == LEFT).any() and (codes == RIGHT).any():
        return "they are censored on both sides, at limits that `left` and `right` do not give"
    if sample.weights is not None and sample.nobs[0] > max(_MOST_OBSERVATIONS, sample.size):
        return f"their weights stand for more than {_MOST_OBSERVATIONS:,} observations"
    return competing_risks(fitted) or gap_times(fitted)


def observations(sample: Sample) -> Sample:
    """A single sample with a row for each observation, and no weights."""
    if sample.weights is None:
        return sample
    counts = frequencies(sample)
    whole = replace(sample, weights=None).map(lambda array: array.repeat(counts, axis=-1))
    if whole.cluster is None:
        return whole
    copy = np.arange(whole.size) - (counts.cumsum() - counts).repeat(counts)
    _, cluster = np.unique(whole.cluster[0] * counts.max() + copy, return_inverse=True)
    return replace(whole, cluster=cluster[None])


@dataclass(frozen=True, eq=False)
class Parametric:
    #: The law, with a set of parameters for each row if there are covariates.
    joint: Joint
    #: One sample, whose covariates, truncation, clusters and missing entries every draw keeps.
    design: Sample
    left: Source | None = None
    right: Source | None = None

    @classmethod
    def like(
        cls, fitted: Fitted, left: Any = None, right: Any = None, larger: Fitted | None = None
    ) -> Self:
        """Samples from the fitted law. `left` and `right` are the user's limits, if any.

        A `larger` model that is to be fitted to them too decides whether the rows have clusters.
        """
        judged = fitted
        if larger and larger.model.clustered:
            judged = larger
            fitted = replace(fitted, sample=replace(larger.sample, exog=fitted.sample.exog))
        if reason := obstacle(judged, left, right):
            raise ValueError(
                f"Data like these cannot be drawn from the model: {reason}. A bootstrap can still "
                "resample them, with `kind='rows'`."
            )
        design = observations(fitted.sample)
        sources = _source(fitted, design, left, -1), _source(fitted, design, right, 1)
        return cls(replace(fitted, sample=design).joint(), design, *sources)

    @property
    def size(self) -> int:
        return self.design.size

    @property
    def description(self) -> str:
        ways = {Known: "at the known limits", ReverseKaplanMeier: "by the reverse Kaplan-Meier law"}
        sides = {"left": self.left, "right": self.right}
        censoring = [f"{name}-censored {ways[type(way)]}" for name, way in sides.items() if way]
        return ", ".join(["draws from the fitted model", *censoring])

    def draw(self, which: slice, rng: Any) -> Sample:
        count, design = which.stop - which.start, self.design
        x = self._latent(count, rng)
        status = np.full(x.shape, OBSERVED, np.int8)
        for source, code, beyond in ((self.right, RIGHT, np.greater), (self.left, LEFT, np.less)):
            if source:
                limits = source.draw(count, rng)
                censored = beyond(x, limits)
                x, status[censored] = np.where(censored, limits, x), code
        if self.right and (never := x == np.inf).any():  # the cured stay as long as any did
            x, status[never] = np.where(never, design.x.max(axis=-1, keepdims=True), x), RIGHT
        missing = design.codes == MISSING
        if missing.any():
            filler = np.take_along_axis(x, missing.argmin(axis=-1, keepdims=True), axis=-1)
            x, status = np.where(missing, filler, x), np.where(missing, np.int8(MISSING), status)
        entry = None if design.entry is None else np.broadcast_to(design.entry, x.shape)
        return replace(design, x=x, status=status if status.any() else None, entry=entry)

    def _latent(self, count: int, rng: Any) -> Array:
        shape, entry, cutoff = (count, self.size), self.design.entry, self.design.cutoff
        if self.design.cluster is not None:
            return self._members(self.design.cluster[0], count, rng)
        if entry is None and cutoff is None:
            return np.ascontiguousarray(np.moveaxis(self.joint.draw(shape, rng), -1, 0))
        (margin,) = self.joint.margins
        ends = -np.inf if entry is None else entry[0], np.inf if cutoff is None else cutoff[0]
        start, end = (quietly(cumulative_hazard, margin, x + np.zeros(self.size)) for x in ends)
        # Past the time of entry, the cumulative hazard grows by a unit exponential, up to its end.
        growth = -np.log1p(np.expm1(-rng.exponential(1, shape)) * -np.expm1(start - end))
        return np.clip(self.joint.quantiles([np.log(start + growth)]), *ends)

    def _members(self, codes: Array, count: int, rng: Any) -> Array:
        order = codes.argsort(kind="stable")
        clusters, logs = Clusters(codes[order]), np.empty((count, self.size))
        place = np.arange(self.size) - clusters.starts[clusters.owner]
        owner = clusters.owner + len(clusters.starts) * np.arange(count)[:, None]
        theta = [cut(value, np.tile(order[clusters.starts], count)) for value in self.joint.theta]
        drawn = self.joint.dependence.draw_members(owner.ravel(), np.tile(place, count), theta, rng)
        logs[:, order] = drawn.reshape(logs.shape)
        return np.array(self.joint.quantiles([logs]))


def _source(fitted: Fitted, design: Sample, given: Any, sign: int) -> Source | None:
    name, code = ("right", RIGHT) if sign > 0 else ("left", LEFT)
    sample, labels = fitted.sample, fitted.labels
    if given is not None:
        present = sample.codes != MISSING
        table = labels.by_row(np.where(present, sample.x, np.nan)[:, 0].T)
        limits = read_threshold(given, name, table, sign * np.inf, labels.columns, labels.index)
        limits = limits if labels.kept is None else limits[..., labels.kept]
        beyond = present & (sign * sample.x > sign * limits)
        labels.refuse(beyond, f"No value may be beyond its limit `{name}`", sample.x)
        elsewhere = (sample.codes == code) & (sample.x != limits)
        labels.refuse(elsewhere, f"A {name}-censored value must equal its limit `{name}`", sample.x)
    elif fitted.thresholds is not None:
        limits = fitted.thresholds[sign > 0]
    else:
        return ReverseKaplanMeier(design, code, sign) if (design.codes == code).any() else None
    if not np.isfinite(limits).any():
        return None
    return Known(limits.repeat(frequencies(sample), axis=-1))
