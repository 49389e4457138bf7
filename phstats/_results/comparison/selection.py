"""The ranked candidates of `select`."""

from collections.abc import Mapping
from typing import Any

from ..._inference.tables import Report
from ..result import FitResult
from .comparison import Comparison
from .same_data import read_rivals


class Selection(Comparison):
    """The result of `select`: a `Comparison` in the order of its criterion, with the fits.

    Attributes
    ----------
    best : FitResult
        The fit that ranks first.
    results : dict
        Every candidate's `FitResult` by name, best first.
    failures : dict
        The reason why each of the other candidates could not be fitted.
    """

    best: Any

    def __init__(
        self, results: Mapping[str, FitResult], failures: Mapping[str, str], criterion: str
    ) -> None:
        super().__init__(read_rivals(results, "Information criteria are"), None, criterion)
        self.results, self.failures = {name: results[name] for name in self.aic}, dict(failures)
        self.best = results[self.best]

    def summary(self) -> Report:
        """The criteria, weights and evidence as a table, and then the failures."""
        failures = (f"{name} failed. {reason}" for name, reason in self.failures.items())
        return Report.of(*super().summary()._parts, *failures)
