"""How an estimator behaves over many samples from a known law."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._data.sample import Sample
from ..._estimation.estimate import Estimates
from ..._estimation.model.specification import Specification
from ..._joint.terms import OBSERVED
from ..._numerics.jet import Array
from ..intervals.intervals import intervals
from ..quantities.requests import read_quantities
from ..reporting.tables import Report, Table, frame_by_name
from .replications import Refits, Replications, require_some_success

#: The heading and the format of each figure in a study's table.
_SHOWN = {
    "truth": ("true", ".4g"),
    "median": ("median", "#.4g"),
    "iqr": ("IQR", "#.3g"),
    "edge_share": ("at an edge", ".1%"),
    "mean": ("mean", "#.4g"),
    "bias": ("bias", "#.2g"),
    "std": ("std", "#.3g"),
}


def refits_with_limits(
    fit: Any, level: float | None, method: str | None, sample: Sample, estimates: Estimates
) -> tuple[Array, ...]:
    """What a study keeps of a batch. `fit` makes a `Fitted` of its sample and estimates."""
    fitted, limits = fit(sample=sample, estimates=estimates), np.empty((sample.count, 0, 2))
    if level is not None and fitted.spec.free:
        found = intervals(fitted, read_quantities(fitted, fitted.spec.free), level, method)
        limits = np.concatenate(list(found.values()), axis=1)
    censored = (sample.codes != OBSERVED).mean(axis=(0, 2))
    return *Refits.of(estimates, np.zeros(1, bool)), censored, limits


class Study(Replications):
    """The result of `simulation_study`. It prints as a table, and its figures are by name.

    Attributes
    ----------
    truth : dict
        The parameters that the samples were drawn from.
    censored : float
        The share of all values that were censored.

    Examples
    --------
    >>> from phstats import phn, simulation_study
    >>> study = simulation_study(phn(0.5), 30, 200, rng=1)
    >>> 0.2 < study.edge_share["beta"] < 0.6
    True
    """

    def __init__(
        self, spec: Specification, size: int, truth: Any, level: float | None, kept: list[Array]
    ) -> None:
        """`kept` has the arrays of `refits_with_limits`."""
        *refits, censored, self._limits = kept
        super().__init__(spec.model, Refits(*refits))
        require_some_success(self._terminations)
        self.truth = {name: float(value) for name, value in truth.items()}
        self.censored, self._free, self._level = float(censored.mean()), spec.free, level
        self._title = f"{spec.model.name}: {len(censored)} samples of {size}"

    @property
    def interior(self) -> Array:
        """Whether each fit succeeded with no parameter at an edge."""
        return self.success & ~self._refits.edge.any(axis=1)

    def _over(
        self, chosen: Array, figure: Callable[[Array], Any], least: int = 1
    ) -> dict[str, float]:
        params, enough = self.params, chosen.sum() >= least
        return {n: float(figure(params[n][chosen])) if enough else np.nan for n in self._free}

    @property
    def median(self) -> dict[str, float]:
        """The median of all successful fits."""
        return self._over(self.success, np.median)

    @property
    def iqr(self) -> dict[str, float]:
        """The interquartile range of all successful fits."""
        return self._over(self.success, lambda x: np.ptp(np.quantile(x, [0.25, 0.75])))

    @property
    def edge_share(self) -> dict[str, float]:
        """The share of successful fits in which each parameter is at an edge."""
        return {name: self._edge_share(name) for name in self._free}

    @property
    def mean(self) -> dict[str, float]:
        """The mean of the interior fits. Over all fits, it would measure the search bound."""
        return self._over(self.interior, np.mean)

    @property
    def bias(self) -> dict[str, float]:
        """That mean, less the truth."""
        return {name: mean - self.truth[name] for name, mean in self.mean.items()}

    @property
    def std(self) -> dict[str, float]:
        """The standard deviation of the interior fits."""
        return self._over(self.interior, lambda x: x.std(ddof=1), least=2)

    @property
    def intervals(self) -> dict[str, tuple[Array, Array]]:
        """Every replication's ``(low, high)``, with NaN where it has none."""
        if self._level is None:
            raise ValueError("This study has no intervals. Ask for them with `coverage=True`.")
        return {name: tuple(self._limits[:, k].T) for k, name in enumerate(self._free)}

    @property
    def coverage(self) -> dict[str, float]:
        """The share of successful fits whose interval holds the truth. No interval is a miss."""
        truth, limits = self.truth, self.intervals
        held = {n: (low <= truth[n]) & (truth[n] <= high) for n, (low, high) in limits.items()}
        return {name: float(flags[self.success].mean()) for name, flags in held.items()}

    def _columns(self) -> dict[str, dict[str, float]]:
        keys = [*_SHOWN, *["coverage"] * (self._level is not None)]
        figures = {key: getattr(self, key) for key in keys}
        return {key: {name: figures[key][name] for name in self._free} for key in keys}

    def to_frame(self, backend: Any = "pandas") -> Any:
        """The figures for each free parameter. `backend` is as in `FitResult.to_frame`."""
        return frame_by_name("parameter", self._columns(), backend)

    def summary(self) -> Report:
        """The figures for each free parameter, and the failures."""
        shown, columns = dict(_SHOWN), self._columns()
        notes = [
            f"The mean, bias and std are over the {self.interior.sum()} fits that are at no edge.",
            self._describe_failures(),
        ]
        if self._level is not None:
            shown["coverage"] = f"{self._level * 100:g}% coverage", ".1%"
            if lacking := np.isnan(self._limits[self.success]).any(axis=(1, 2)).sum():
                notes += [f"A missing interval counts as a miss: {lacking} of the fits lack one."]
        rows = [
            (name, *(format(columns[key][name], form) for key, (_, form) in shown.items()))
            for name in self._free
        ]
        title = self._title + (f", {self.censored:.1%} censored" if self.censored else "")
        header = "parameter", *(heading for heading, _ in shown.values())
        return Report.of(Table(title, header, rows), *notes)
