"""Repeat a piece of work on many samples, a batch at a time.

The batches and their random streams depend on the spec and the seed alone, so the result is the
same with any workers. A batch is drawn where it is fitted, and only its summary comes back.
"""

import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np

from ..._estimation.estimate import Estimates, trial_arithmetic
from ..._estimation.model.specification import Specification
from ..._estimation.solver.diagnosis import Termination
from ..._numerics.blocks import slices
from ..._numerics.jet import Array
from ..messages import FitWarning, user_stacklevel
from .progress import progress_bar
from .workers import Workers, map_jobs

#: From a range of replications and a random stream to arrays with a first axis for them.
Work = Callable[[slice, np.random.Generator], Sequence[Array]]


@dataclass(frozen=True)
class Schedule:
    """How many replications to make, and with what."""

    count: int
    rng: Any = None
    workers: Workers = 1
    progress: bool | None = None
    argument: str = "n_resamples"

    def __post_init__(self) -> None:
        if not isinstance(self.count, Integral) or self.count < 1:
            raise ValueError(f"`{self.argument}` must be a positive integer, not {self.count!r}.")

    def run(self, label: str, work: Work, spec: Specification, rows: int) -> list[Array]:
        """Join the arrays that `work` returns. It fits `spec` to samples of so many `rows`."""
        most = _batch_size(spec, rows)
        batches = slices(int(self.count), most)
        entropy = int.from_bytes(np.random.default_rng(self.rng).bytes(16))
        job, parts = partial(_run_batch, work, int(self.count), len(batches), entropy), []
        with (
            progress_bar(label, self.count, self.progress) as advance,
            closing(map_jobs(job, len(batches), self.workers)) as results,
        ):
            for part in results:
                parts.append(part)
                advance(len(part[0]))
        if len(parts) != len(batches):
            raise ValueError(
                "A callable `workers` must return one result for each job, like `map`."
            )
        return [np.concatenate(arrays) for arrays in zip(*parts)]


def _batch_size(spec: Specification, rows: int) -> int:
    """Large enough to share each array operation, and small enough to end in about a second."""
    if spec.external:
        return 8
    quick = spec.model.exact_derivatives and spec.model.dependence.is_copula
    return int(np.clip((2**16 if quick else 2**12) // rows, 1, 250))


def _run_batch(work: Work, total: int, batches: int, entropy: int, k: int) -> list[Array]:
    which = slice(total * k // batches, total * (k + 1) // batches)
    with trial_arithmetic():
        return list(work(which, np.random.default_rng([entropy, k])))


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


def count_failures(terminations: Array) -> dict[str, int]:
    codes, counts = np.unique(
        terminations[terminations != Termination.CONVERGED], return_counts=True
    )
    return {_REASONS[code]: count for code, count in zip(codes.tolist(), counts.tolist())}


def describe_failures(terminations: Array) -> str:
    failures = count_failures(terminations)
    if not failures:
        return f"None of the {len(terminations)} fits failed."
    reasons = ", ".join(f"{count} {reason}" for reason, count in failures.items())
    return (
        f"{sum(failures.values())} of the {len(terminations)} fits failed: {reasons}. "
        "These figures rest on the others."
    )


def warn_of_failures(count: int) -> None:
    if count:
        text = (
            "Some resamples could not be fitted. A bootstrap or a test counts them in `failures`."
        )
        warnings.warn(text, FitWarning, stacklevel=user_stacklevel())


def require_some_success(terminations: Array, kind: str = "sample") -> None:
    if (terminations != Termination.CONVERGED).all():
        reasons = ", ".join(f"{n} {reason}" for reason, n in count_failures(terminations).items())
        raise ValueError(f"No {kind} could be fitted: {reasons}.")
