"""A fit as the pictures show it: one law, and data that should follow it."""

import operator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from .._data.sample import Sample
from .._inference.empirical import product_limit, turnbull
from .._inference.fitted import Fitted
from .._joint.joint import Joint
from .._joint.terms import LEFT, MISSING, OBSERVED, RIGHT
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


class Empirical(NamedTuple):
    """A law estimated with no model. It has mass at points, or somewhere within intervals."""

    low: Array
    high: Array
    #: The survival function before the first step, and then after each.
    survival: Array
    name: str

    @property
    def masses(self) -> Array:
        return -np.diff(self.survival)

    @property
    def middles(self) -> Array:
        return (self.low + self.high) / 2


def fitted_of(result: Any) -> Fitted:
    if not isinstance(result, Result):
        raise TypeError(f"`result` must be the result of a `fit`, not {type(result).__name__}.")
    result._fitted.require_success()
    return result._fitted


@dataclass(frozen=True, eq=False)
class View:
    joint: Joint
    sample: Sample
    names: list[str]
    #: What to add to a name on an axis.
    qualifier: str = ""

    @classmethod
    def of(cls, result: Any, exog: Any) -> Self:
        fitted = fitted_of(result)
        sample, names = fitted.sample, list(fitted.labels.responses)
        if exog is None and not any(map(len, fitted.covariates())):
            return cls(fitted.joint(), sample, names)
        if exog is None:
            weights = np.ones(sample.size) if sample.weights is None else sample.weights[0]
            covariates = [u @ weights / weights.sum() for u in fitted.covariates()]
        else:
            covariates = fitted.covariates(exog)
            if any(u.size != len(u) for u in covariates):
                raise ValueError("A picture shows one law, so `exog` must be a single row.")
        joint, own = (
            fitted.model.joint_at(fitted.values, [u.ravel() for u in covariates]),
            fitted.joint(),
        )
        x, upper, entry = (
            _moved(values, own, joint) for values in (sample.x, sample.upper, sample.entry)
        )
        qualifier = f" at the {'mean' if exog is None else 'given'} covariates"
        return cls(joint, replace(sample, x=x, upper=upper, entry=entry), names, qualifier)

    def index(self, component: int | str) -> int:
        if isinstance(component, str):
            if component in self.names:
                return self.names.index(component)
        elif -len(self.names) <= operator.index(component) < len(self.names):
            return component % len(self.names)
        raise ValueError(f"The components are {self.names}, counted from 0; got {component!r}.")

    def axis(self, j: int, log: bool | None) -> Axis:
        low, median, high = quietly(functions.ppf, self.margin(j), np.array([0.005, 0.5, 0.995]))
        positive = self.span(j, 0.5)[0] > 0
        if log and not positive:
            raise ValueError(f"A log axis needs positive values, but {self.names[j]!r} has others.")
        skewed = positive and low > 0 and high - median > 8 * (median - low)
        return Axis(self.names[j] + self.qualifier, bool(skewed if log is None else log))

    def margin(self, j: int) -> Margin:
        return self.joint.component(j)

    def span(self, j: int, tail: float, log: bool = False) -> tuple[float, float]:
        """The range of the data, widened to the law's quantiles if those are not far beyond."""
        ends = quietly(functions.ppf, self.margin(j), np.array([tail, 1 - tail]))
        present = self.sample.codes[j] != MISSING
        if not present.any():
            return max(ends[0], ends[1] * 1e-12) if log else ends[0], ends[1]
        low, high = self.sample.x[j][present].min(), self.sample.tops[j][present].max()
        room = ((high / low) ** 0.25 - 1 if log else (high - low) / 4) or 10 * np.ptp(ends)
        least, most = (low / (1 + room), high * (1 + room)) if log else (low - room, high + room)
        return np.clip(ends[0], least, low), np.clip(ends[1], high, most)

    @property
    def has_marginal_data(self) -> bool:
        """Truncation of one component changes the law of another's recorded values."""
        return self.sample.entry is None or len(self.names) == 1

    def empirical(self, j: int) -> Empirical:
        if not self.has_marginal_data:
            raise ValueError(
                "In a truncated joint sample a component does not follow its marginal law, so the "
                "two cannot be compared. Draw `result.dist.marginal(i)` alone."
            )
        sample, present = self.sample, self.sample.codes[j] != MISSING
        if not present.any():
            raise ValueError(f"Every value of {self.names[j]!r} is missing.")
        x, tops, codes = (array[j][present] for array in (sample.x, sample.tops, sample.codes))
        weights = np.ones(len(x)) if sample.weights is None else sample.weights[present]
        entry = np.full(len(x), -np.inf) if sample.entry is None else sample.entry[j][present]
        # Nothing is known of the time before the first entry, so that share is the model's.
        (start,) = quietly(functions.sf, self.margin(j), entry.min(keepdims=True))
        if np.isin(codes, (OBSERVED, RIGHT)).all():
            times, shares = product_limit(x, codes == OBSERVED, weights, entry)
            plain = sample.entry is None and not codes.any()
            survival = start * np.append(1.0, 1 - shares).cumprod()
            return Empirical(times, times, survival, "data" if plain else "Kaplan-Meier")
        if np.isin(codes, (OBSERVED, LEFT)).all():
            times, shares = product_limit(-x, codes == OBSERVED, weights)
            survival = 1 - np.append(1.0, 1 - shares).cumprod()[::-1]
            return Empirical(-times[::-1], -times[::-1], survival, "Kaplan-Meier")
        ends = np.where(codes == LEFT, -np.inf, x), np.where(codes == RIGHT, np.inf, tops)
        low, high, masses = turnbull(*ends, weights, entry)
        survival = start * np.append(masses[::-1].cumsum()[::-1], 0.0)
        first, stop = int(low[0] == -np.inf), len(low) - int(high[-1] == np.inf)
        return Empirical(low[first:stop], high[first:stop], survival[first : stop + 1], "Turnbull")


def _moved(x: Any, source: Joint, target: Joint) -> Any:
    """Carry each value to the point with the same cumulative hazard."""
    if x is None:
        return None
    with np.errstate(all="ignore"):
        logs = [
            law.log_cumulative_hazard(source.standardise(j, x[j]), *shapes)
            for j, (law, shapes, _, _) in enumerate(source.margins)
        ]
        moved = np.array(target.quantiles(logs))
    return np.where(np.isfinite(x) & np.isfinite(moved), moved, x)
