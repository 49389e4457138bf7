"""The result of a significance test."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from ..._estimation.solver.diagnosis import Termination
from ..._numerics.jet import Array
from ..reporting.tables import Report, Table, read_only
from .replications import Resampled, require_some_success, warn_of_failures


class Significance(Resampled):
    """The result of a test. It prints as a table, and unpacks to `statistic` and `pvalue`.

    Attributes
    ----------
    statistic, pvalue : float
    method : {"bootstrap", "chi-square", "chi-square mixture"}
        Where the law of the statistic under the null hypothesis came from.
    df : int or None
        For a likelihood ratio, how many more free parameters the full model has.
    null_distribution : ndarray
        The statistic in each resample, with NaN where it failed. It is empty without a bootstrap.

    Examples
    --------
    >>> from phstats import phn
    >>> result = phn.fit(phn.rvs(0.5, size=200, random_state=1))
    >>> statistic, pvalue = result.goodness_of_fit(99, rng=1)
    >>> pvalue > 0.05
    True
    """

    def __init__(
        self, title: str, statistic: float, pvalue: float, method: str, df: int | None = None
    ) -> None:
        self._title, self.method, self.df = title, method, df
        self.statistic, self.pvalue = float(statistic), float(pvalue)
        self.null_distribution: Array = np.empty(0)

    @classmethod
    def simulated(
        cls, title: str, statistic: float, null: Array, terminations: Array, df: int | None = None
    ) -> Self:
        """The data count as one more resample, so that the p-value is never zero."""
        lost = np.isnan(null) & (terminations == Termination.CONVERGED)
        terminations = np.where(lost, Termination.NO_START, terminations)
        require_some_success(terminations)
        success = terminations == Termination.CONVERGED
        warn_of_failures((~success).sum())
        null = np.where(success, null, np.nan)
        pvalue = (1 + (null >= statistic).sum()) / (1 + success.sum())
        result = cls(title, statistic, pvalue, "bootstrap", df)
        result.null_distribution, result._terminations = read_only(null), terminations
        return result

    def __iter__(self) -> Iterator[float]:
        return iter((self.statistic, self.pvalue))

    def summary(self) -> Report:
        """The statistic, the p-value and how it was found."""
        rows = [
            ("statistic", self.statistic),
            ("degrees of freedom", self.df),
            ("p-value", f"{self.pvalue:.3g}"),
            ("null law", self.method),
        ]
        table = Table(self._title, (), [row for row in rows if row[1] is not None])
        notes = [self._describe_failures()] if len(self._terminations) else []
        return Report.of(table, *notes)
