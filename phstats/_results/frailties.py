"""Predicted frailties, by cluster."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from .._estimation.estimate import trial_arithmetic
from .._inference.clusters.history import frailty_means, frailty_quantiles
from .._inference.fitted import Fitted
from .._inference.reporting.tables import Printed, Report, Table, frame, read_only
from .._numerics.jet import Array

_MOST_PRINTED = 20


class Frailties(Printed, Mapping[Any, float]):
    """Each cluster's mean frailty given its data, by label. It prints as a table.

    Attributes
    ----------
    labels : ndarray
        The clusters, sorted if they can be. For wide data, the numbers of the rows.
    value, low, high : ndarray
        The mean of each frailty, and the ends of its equal-tailed interval. They take the fitted
        parameters as known.
    level : float
        The probability in that interval.
    """

    def __init__(self, fitted: Fitted, level: float) -> None:
        self._fitted, self.level = fitted, level
        with trial_arithmetic():
            self.value = self._laid_out(frailty_means(fitted))
        labels = fitted.labels.clusters if fitted.model.clustered else None
        self.labels = read_only(np.arange(len(self.value)) if labels is None else labels)

    def _laid_out(self, values: Array) -> Array:
        fitted = self._fitted
        return read_only(values if fitted.model.clustered else fitted.labels.by_row(values))

    def _quantile(self, level: float) -> Array:
        with trial_arithmetic():
            return self._laid_out(frailty_quantiles(self._fitted, level))

    @cached_property
    def low(self) -> Array:
        return self._quantile((1 - self.level) / 2)

    @cached_property
    def high(self) -> Array:
        return self._quantile((1 + self.level) / 2)

    @cached_property
    def _by_label(self) -> dict[Any, float]:
        return dict(zip(self.labels, self.value.tolist()))

    def __getitem__(self, label: Any) -> float:
        return self._by_label[label]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.labels)

    def __len__(self) -> int:
        return len(self.labels)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.value, dtype, copy=copy)

    def to_frame(self, backend: str = "pandas") -> Any:
        """The columns cluster, estimate, low and high, in "pandas", "polars" or "pyarrow"."""
        labels = self.labels.tolist() if self.labels.dtype == object else self.labels
        columns = {"cluster": labels, "estimate": self.value, "low": self.low, "high": self.high}
        return frame(columns, backend, "cluster")

    def summary(self) -> Report:
        """The first rows of `to_frame`."""
        shown = slice(_MOST_PRINTED)
        rows = zip(map(str, self.labels[shown]), self.value, self.low, self.high)
        title = f"Frailties of {len(self)} clusters, with {100 * self.level:g}% intervals"
        table = Table(title, ("cluster", "estimate", "low", "high"), list(rows))
        return Report.of(table, *["`to_frame` has the rest."] * (len(self) > _MOST_PRINTED))
