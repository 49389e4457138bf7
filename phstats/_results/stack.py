"""The results of fitting a stack of samples."""

import operator
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._inference.intervals.intervals import intervals
from .._inference.quantities.requests import read_quantities
from .._inference.reporting.parameter_table import parameter_table
from .._inference.reporting.tables import Report, Table, frame, read_only
from .._joint.joint import Joint
from .._numerics.jet import Array
from .fields import Fields
from .result import FitResult


class FitResults(Fields):
    """The immutable result of ``fit_many``: the fields of `FitResult`, as arrays by sample.

    ``results[i]`` is the `FitResult` of sample i. A sample that cannot be fitted, such as one with
    a constant column, has ``success`` False and NaN estimates, and its ``message`` says why.

    Examples
    --------
    >>> from phstats import phn
    >>> results = phn.fit_many(phn.rvs(1, size=(20, 500), random_state=1))
    >>> results.params["beta"].shape, results.cov.shape
    ((20,), (20, 3, 3))
    """

    def _field(self, by_sample: Array) -> Any:
        return read_only(by_sample)

    def __len__(self) -> int:
        return self._fitted.sample.count

    def __getitem__(self, index: int) -> FitResult:
        i = range(len(self))[operator.index(index)]
        one = self._fitted.select(np.array([i]))
        return FitResult(replace(one, labels=replace(one.labels, stacked=False)))

    def __iter__(self) -> Iterator[FitResult]:
        return map(self.__getitem__, range(len(self)))

    @property
    def at_edge(self) -> Mapping[str, Array]:
        """`at_boundary` as a boolean array for each parameter."""
        return self._by_name(self._fitted.estimates.edge != 0)

    @property
    def _joint(self) -> Joint:
        estimates = self._fitted.estimates
        if not estimates.success.all():
            raise ValueError(
                f"The fit of sample {estimates.success.argmin()} failed. "
                "Select the others by `success`."
            )
        return self._fitted.model.joint(self._fitted.named(estimates.values))

    @property
    def dist(self) -> Any:
        """The fitted frozen distribution, with a set of parameters for each sample."""
        if self._fitted.model.predictors:
            raise ValueError("For a stack of regressions, use `results[i].predict`.")
        return self._fitted.distribution(self._joint)

    def confint(
        self, level: float = 0.95, method: str | None = None, *, of: Any = None
    ) -> dict[str, tuple[Array, Array]]:
        """As `FitResult.confint`, for parameters and dependence measures, by sample."""
        quantities = read_quantities(self._fitted, of)
        return {
            label: tuple(np.moveaxis(limits, -1, 0).reshape(2, len(self), *quantities[label].shape))
            for label, limits in intervals(self._fitted, quantities, level, method).items()
        }

    def to_frame(self, backend: Any = "pandas", *, level: float = 0.95) -> Any:
        """The tables of `FitResult.to_frame` end to end, after a column for the ``sample``."""
        table = parameter_table(self._fitted, level)
        table = {"sample": np.indices(table["estimate"].shape)[0], **table}
        return frame({key: column.ravel() for key, column in table.items()}, backend)

    def summary(self) -> Report:
        """The quartiles of the estimates, and how often each was at an edge."""
        fitted, found = self._fitted, self._fitted.estimates.success
        title = f"{fitted.model.name} fitted to {len(self)} samples; {(~found).sum()} failed"
        rows = [
            (name, *np.quantile(self.params[name][found], [0.25, 0.5, 0.75]), edges[found].mean())
            for name, edges in self.at_edge.items()
            if found.any()
        ]
        return Report.of(Table(title, ("parameter", "25%", "median", "75%", "at an edge"), rows))
