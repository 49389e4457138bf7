"""Everything that a fit knows, for the rest of this layer to work from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._data.labels import Labels
from .._estimation.maximum import Maximum
from .._estimation.solver.diagnosis import EXPLANATIONS
from .._joint.joint import Joint
from .._joint.terms import INTERVAL, LEFT, MISSING, RIGHT
from .._numerics.jet import Array
from .messages import describe


class Family(Protocol):
    name: str

    def _distribution(self, joint: Joint, columns: Any = None) -> Any:
        """The frozen distribution that users know."""

    def _arguments(self, joint: Joint) -> tuple[Any, ...]:
        """The arguments that would make that distribution."""


class Thresholds(NamedTuple):
    """Known censoring thresholds, shaped like `Sample.x`, and infinite where there is none."""

    left: Array
    right: Array

    def censor(self, x: Array) -> tuple[Array, Array]:
        """Return `x` as it would be recorded, and the flags that `censored` takes."""
        return np.clip(x, self.left, self.right), (x >= self.right) * 1 - (x <= self.left)


class Census(NamedTuple):
    """What a summary says of the data."""

    rows: int
    clusters: int | None
    sampling_weights: bool
    #: By component, how many entries are right-censored, left-censored, intervals and missing.
    counts: Array


@dataclass(frozen=True, eq=False)
class Fitted(Maximum):
    """The fits of a stack of samples. Members that speak of one fit need a stack of one."""

    family: Family
    labels: Labels
    thresholds: Thresholds | None = None

    @cached_property
    def census(self) -> Census:
        sample, clusters = self.sample, self.labels.clusters
        weights = 1.0 if sample.weights is None or sample.has_sampling_weights else sample.weights
        codes = RIGHT, LEFT, INTERVAL, MISSING
        counts = np.array([(weights * (sample.codes == code)).sum(axis=(1, 2)) for code in codes])
        size = None if clusters is None else len(clusters)
        if sample.cluster is not None and sample.weights is not None:  # a stack keeps omitted rows
            size = len(np.unique(sample.cluster[0, sample.weights.any(axis=0)]))
        return Census(sample.size, size, sample.has_sampling_weights, counts)

    @cached_property
    def dummies(self) -> list[list[str]]:
        return self.labels.covariates.dummies(self.covariates()) if self.labels.covariates else []

    @cached_property
    def message(self) -> str:
        return describe(self.spec, self.estimates, 0)

    @property
    def values(self) -> dict[str, Any]:
        return self.named(self.estimates.values[0])

    def named(self, values: Array) -> dict[str, Any]:
        """Name the last axis of `values`, which runs over the model's parameters."""
        return dict(zip(self.model.order, np.moveaxis(values, -1, 0)))

    def covariates(self, exog: Any = None, on: Any = None, *, missing: bool = False) -> list[Array]:
        """New covariates as `Model.joint_at` takes them, or else the fit's own.

        If `missing`, one that is unknown is NaN. Otherwise it is refused, or in the fit's own rows
        has a filler, which serves only for entries that count for nothing.
        """
        if exog is not None or on:
            if self.labels.covariates is None:
                raise ValueError("This fit has no covariates, so it takes no `exog`.")
            return self.labels.covariates.read_new(exog, on, missing=missing)
        if not self.model.predictors:
            return [np.empty(0)] * self.model.dim
        assert self.sample.exog
        own, kept = [matrix[:, 0] for matrix in self.sample.exog], self.labels.kept
        for i, gaps in enumerate(self.labels.gaps if missing else ()):
            own[i] = np.where(gaps if kept is None else gaps[kept], np.nan, own[i])
        return own

    def joint(self, exog: Any = None, on: Any = None, *, missing: bool = False) -> Joint:
        """The fitted law: at `exog`, or else with one set of parameters for each fitted row."""
        self.require_success()
        covariates = self.covariates(exog, on, missing=missing)
        joint = self.model.joint_at(self.values, covariates)
        rows = np.broadcast_shapes(*(x.shape[1:] for x in covariates))
        # A margin that no covariate moves has the same rows as the others.
        moved = {p.component for p in self.model.predictors}
        margins = [
            margin if j in moved else margin._replace(loc=margin.loc + np.zeros(rows))
            for j, margin in enumerate(joint.margins)
        ]
        return replace(joint, margins=margins)

    def distribution(self, joint: Joint) -> Any:
        """`joint` as users know it, with the names of the data's columns."""
        return self.family._distribution(joint, self.labels.columns)

    def require_success(self) -> None:
        if not self.estimates.success[0]:
            raise ValueError(f"The fit failed. {EXPLANATIONS[self.estimates.termination[0]]}")

    def require_ml(self, subject: str) -> None:
        if self.spec.method != "ml":
            raise ValueError(
                f"{subject} valid for maximum likelihood only, and this fit's method is "
                f"{self.spec.method!r}."
            )
