"""What is kept of many fits, and how those that failed are reported."""

import warnings
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from ..._estimation.estimate import Estimates
from ..._estimation.model.model import Model
from ..._estimation.solver.diagnosis import Termination
from ..._numerics.jet import Array
from ..messages import FitWarning, user_stacklevel
from ..reporting.tables import Printed, read_only

_UNIDENTIFIED = -1
_REASONS = {
    _UNIDENTIFIED: "left a parameter unidentified",
    Termination.NOT_CONVERGED: "did not converge",
    Termination.UNBOUNDED: "had an unbounded likelihood",
    Termination.SINGULAR: "had a singular correlation matrix",
    Termination.NO_START: "had no finite likelihood",
    Termination.TOO_FEW_ROWS: "had too few rows",
    Termination.CONSTANT: "had a constant column",
    Termination.NO_EVENT: "had a column with no event",
    Termination.OUT_OF_RANGE: "had values too large or too small",
}


class Refits(NamedTuple):
    """What is kept of many fits. The values are NaN for one that failed."""

    values: Array
    edge: Array
    termination: Array

    @classmethod
    def of(cls, estimates: Estimates, unidentified: Array) -> Self:
        """A fit fails too if it cannot identify more than the parameters in `unidentified`."""
        lost = (estimates.unidentified & ~unidentified).any(axis=1)
        termination = np.where(lost, _UNIDENTIFIED, estimates.termination).astype(np.int8)
        # With no event, the likelihood tends to 1.
        termination[lost & (np.abs(estimates.loglik) < 1e-6)] = Termination.NO_EVENT
        success = (termination == Termination.CONVERGED)[:, None]
        return cls(
            np.where(success, estimates.values, np.nan), estimates.edge * success, termination
        )

    @property
    def success(self) -> Array:
        return self.termination == Termination.CONVERGED


class Resampled(Printed):
    """A result that rests on many fits, some of which may have failed."""

    _terminations: Array = np.empty(0, np.int8)

    @property
    def failures(self) -> Mapping[str, int]:
        """The number of samples that could not be fitted, by cause."""
        return _count_failures(self._terminations)

    @property
    def n_failed(self) -> int:
        """The number of samples that could not be fitted."""
        return sum(self.failures.values())

    def _describe_failures(self) -> str:
        if not self.n_failed:
            return f"None of the {len(self._terminations)} fits failed."
        return (
            f"{self.n_failed} of the {len(self._terminations)} fits failed: "
            f"{_reasons(self._terminations)}. These figures rest on the others."
        )


class Replications(Resampled):
    """The fields that a bootstrap and a simulation study share."""

    def __init__(self, model: Model, refits: Refits) -> None:
        self._model, self._names, self._refits = model, model.order, refits
        self._terminations = refits.termination

    @property
    def params(self) -> Mapping[str, Array]:
        """Every replication's estimates by name, with NaN where the fit failed."""
        return self._model.reported(dict(zip(self._names, read_only(self._refits.values).T)))

    @property
    def at_edge(self) -> Mapping[str, Array]:
        """Whether each replication's estimate is at an edge, by name."""
        return dict(zip(self._names, self._refits.edge.T != 0))

    @property
    def success(self) -> Array:
        """Whether each replication was fitted. A maximum at an edge is a success."""
        return self._refits.success

    def _edge_share(self, name: str) -> float:
        return float(self.at_edge[name][self.success].mean())


def _count_failures(terminations: Array) -> dict[str, int]:
    failed = terminations[terminations != Termination.CONVERGED]
    return {_REASONS[code]: count for code, count in sorted(Counter(failed.tolist()).items())}


def _reasons(terminations: Array) -> str:
    return ", ".join(f"{n} {reason}" for reason, n in _count_failures(terminations).items())


def require_some_success(terminations: Array, kind: str = "sample") -> None:
    if (terminations != Termination.CONVERGED).all():
        raise ValueError(f"No {kind} could be fitted: {_reasons(terminations)}.")


def warn_of_failures(count: int) -> None:
    text = "Some resamples could not be fitted. A bootstrap or a test counts them in `failures`."
    if count:
        warnings.warn(text, FitWarning, stacklevel=user_stacklevel())
