"""The ranked candidates of `select`."""

from collections.abc import Mapping
from typing import Any

from ..._inference.reporting.tables import Report, Table
from ..result import FitResult
from .comparison import Comparison
from .same_data import read_rivals

#: A summary has so many rows in a table, and so many failures.
_SHOWN = 5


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
        self.best, self._criterion = results[self.best], criterion

    def summary(self) -> Report:
        """The best copulas and margins, each with the winner's other part; and the failures."""
        split = {name: name.rstrip("'").partition("; ")[::2] for name in self.results}
        margins, copula = next(iter(split.values()))
        if copula:
            copulas = {name: own for name, (other, own) in split.items() if other == margins}
            laws = {name: own for name, (own, other) in split.items() if other == copula}
            tables = [self._table("copula", copulas), self._table("margins", laws)]
        else:
            tables = [self._table("fit", {name: name for name in split})]
        best = getattr(self, self._criterion.lower())[next(iter(split))]
        note = f"The least {self._criterion} of {len(split)} fits is {best:.2f}. "
        note += "Each table changes one part of that fit. " * bool(copula)
        failures = [f"{name} failed. {reason}" for name, reason in self.failures.items()]
        if len(failures) > _SHOWN:
            failures[_SHOWN - 1 :] = [f"`failures` has all {len(failures)} that failed."]
        return Report.of(*tables, f"{note}`to_frame()` has them all.", *failures)

    def _table(self, heading: str, labels: Mapping[str, str]) -> Table:
        scores = getattr(self, self._criterion.lower())
        least = min(scores.values())
        rows = [
            (label, self.n_params[name], f"{self.loglik[name]:.2f}", f"{scores[name] - least:+.2f}")
            for name, label in labels.items()
        ]
        return Table("", (heading, "k", "loglik", self._criterion), rows[:_SHOWN])
