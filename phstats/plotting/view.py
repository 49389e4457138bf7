"""A fit as the pictures show it: one law, and data that should follow it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from .._data.arrays import as_flag
from .._data.labels import position_of
from .._data.sample import Sample
from .._inference.dependent_censoring import competing_risks, gap_times
from .._inference.diagnostics.empirical import Empirical
from .._inference.fitted import Fitted
from .._joint.joint import Joint
from .._joint.terms import MISSING, RIGHT
from .._margins import functions
from .._margins.law import Margin
from .._numerics.jet import Array
from .._numerics.threads import quietly
from .canvas import Axis


@runtime_checkable
class Result(Protocol):
    """What the pictures need of a `FitResult`, which calls them and so is not imported here."""

    _fitted: Fitted

    def profile(self, name: str) -> tuple[Array, Array]: ...


def fitted_of(result: Any) -> Fitted:
    if not isinstance(result, Result):
        raise TypeError(f"`result` must be the result of a `fit`, not {type(result).__name__}.")
    result._fitted.require_success()
    return result._fitted


@dataclass(frozen=True, eq=False)
class View:
    joint: Joint
    names: Sequence[str]
    #: It is None for a distribution that is drawn alone.
    fitted: Fitted | None = None
    #: The rows that are shown.
    rows: Array | slice = field(default_factory=lambda: slice(None))
    #: The covariates of `joint`, and what to add to a name on an axis, if data are moved to it.
    covariates: Sequence[Array] = ()
    qualifier: str = ""

    def __post_init__(self) -> None:
        # The pictures of a panel share a view, and each component's data are worked on once.
        vars(self).update(column=cache(self.column), empirical=cache(self.empirical))

    @classmethod
    def of(cls, result: Any, exog: Any) -> Self:
        if isinstance(result, cls):
            return result
        fitted = fitted_of(result)
        names, covariates = fitted.labels.responses, fitted.covariates(exog)
        if not any(map(len, covariates)):
            return cls(fitted.joint(), names, fitted, covariates=covariates)
        if exog is None:
            weights = fitted.sample.row_weights
            covariates = [u @ weights / weights.sum() for u in covariates]
        elif any(u.size != len(u) for u in covariates):
            raise ValueError("A picture shows one law, so `exog` must be a single row.")
        covariates = [u.ravel() for u in covariates]
        qualifier = f" at the {'mean' if exog is None else 'given'} covariates"
        joint = fitted.model.joint_at(fitted.values, covariates)
        return cls(joint, names, fitted, covariates=covariates, qualifier=qualifier)

    @cached_property
    def shown(self) -> Fitted:
        """The fit with the rows that are shown. It serves for their laws, but not for refits."""
        assert self.fitted
        sample = self.fitted.sample.map(lambda array: array[..., self.rows])
        return replace(self.fitted, sample=sample)

    def recorded(self, j: int) -> Sample:
        return replace(self.shown.sample, exog=None).pooled([j])

    def column(self, j: int) -> Sample:
        """One component's data. In a regression each keeps its quantile, in the law shown."""
        sample = self.recorded(j) if self.fitted else Sample(np.empty((1, 1, 0)))
        if not self.qualifier:
            return sample
        move = partial(_moved, self.shown.joint().margins[j], self.joint.margins[j])
        ends = "x", "upper", "entry", "at_risk", "cutoff"
        moved = replace(sample, **{end: move(getattr(sample, end)) for end in ends})
        # A value past the plateau of a law with a cured share has outlasted all the others.
        last = moved.tops.max(where=moved.tops < np.inf, initial=-np.inf)
        if (past := (moved.tops == np.inf) & (sample.codes != MISSING)).any():
            moved = replace(moved, status=np.where(past, RIGHT, sample.codes))
        upper = None if moved.upper is None else np.minimum(moved.upper, last)
        return replace(moved, x=np.minimum(moved.x, last), upper=upper)

    def index(self, component: int | str) -> int:
        return position_of(component, len(self.names), self.names)

    def axis(self, j: int, log: bool | None) -> Axis:
        low, median, high = quietly(functions.ppf, self.margin(j), np.array([0.005, 0.5, 0.995]))
        positive = self.span(j, 0.5)[0] > 0
        if log and not positive:
            raise ValueError(f"A log axis needs positive values, but {self.names[j]!r} has others.")
        skewed = positive and low > 0 and high > 9 * median - 8 * low
        log = bool(skewed) if log is None else as_flag(log, "log")
        return Axis(self.names[j] + self.qualifier, log)

    def margin(self, j: int) -> Margin:
        return self.joint.component(j)

    def span(self, j: int, tail: float, log: bool = False) -> tuple[float, float]:
        """The range of the data, widened to the law's quantiles if those are not far beyond."""
        ends = quietly(functions.ppf, self.margin(j), np.array([tail, 1 - tail]))
        sample = self.column(j)
        present = sample.codes != MISSING
        if not present.any():
            return max(ends[0], ends[1] * 1e-12) if log else ends[0], ends[1]
        low, high = sample.x[present].min(), sample.tops[present].max()
        room = ((high / low) ** 0.25 - 1 if log else (high - low) / 4) or 10 * np.ptp(ends)
        least, most = (low / (1 + room), high * (1 + room)) if log else (low - room, high + room)
        return np.clip(ends[0], least, low), np.clip(ends[1], high, most)

    def obstacle(self, j: int) -> str | None:
        """What keeps a component's recorded values from following its marginal law."""
        fitted = self.shown
        sample, joined = fitted.sample, len(self.names) > 1 or self.joint.theta
        if joined and any(end is not None for end in (sample.entry, sample.at_risk, sample.cutoff)):
            return "this is a truncated joint sample"
        return competing_risks(fitted, j) or gap_times(fitted, j)

    def empirical(self, j: int) -> Empirical:
        if reason := self.obstacle(j):
            raise ValueError(
                f"The values of {self.names[j]!r} do not follow its marginal law, since {reason}. "
                "Use `plotting.residuals`, or draw `result.dist.marginal(i)` alone."
            )
        sample = self.column(j)
        if (sample.codes == MISSING).all():
            raise ValueError(f"Every value of {self.names[j]!r} is missing.")
        found = Empirical.of(sample, partial(quietly, functions.sf, self.margin(j)))
        # The estimate from moved values is of no group's survival, so it must not read as one.
        adjusted = self.qualifier and found.name != "data"
        return found._replace(name="adjusted data") if adjusted else found


def _moved(source: Margin, target: Margin, x: Array | None) -> Any:
    """Carry each value to the point with the same cumulative hazard."""
    if x is None:
        return None
    with np.errstate(all="ignore"):
        logs = source.law.log_cumulative_hazard(source.standardise(x), *source.shapes)
        moved = target.quantile(logs)
    return np.where(np.isfinite(x) & (moved > -np.inf), moved, x)
