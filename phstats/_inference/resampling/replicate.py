"""Draw and fit many samples, a batch at a time.

The batches and their random streams depend on the spec and the seed alone, so the result is the
same with any workers. A batch is drawn where it is fitted, and only its summary comes back.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from ..._data.sample import Sample
from ..._estimation.estimate import Estimates, estimate, trial_arithmetic
from ..._estimation.model.specification import Specification
from ..._numerics.blocks import slices
from ..._numerics.jet import Array
from ..fitted import Fitted
from .workers import Workers, run_jobs

#: From a batch of samples and their fits to arrays with a first axis for the samples.
Summary = Callable[[Sample, Estimates], Sequence[Array]]


class Scheme(Protocol):
    """A way to make samples."""

    @property
    def size(self) -> int: ...

    def draw(self, which: slice, rng: Any) -> Sample: ...


class Schedule:
    """How many replications to make, and with what. `argument` is the user's name for `count`."""

    def __init__(
        self,
        count: int,
        rng: Any = None,
        workers: Workers = 1,
        progress: bool | None = None,
        argument: str = "n_resamples",
    ) -> None:
        if not isinstance(count, int | np.integer) or count < 1:
            raise ValueError(f"`{argument}` must be a positive integer, not {count!r}.")
        self.count: int = int(count)
        self._rng, self._workers, self._progress = rng, workers, progress

    def run(self, label: str, spec: Specification, scheme: Scheme, summary: Summary) -> list[Array]:
        """Fit `spec` to the samples of `scheme`, and join the arrays that `summary` returns."""
        batches = slices(self.count, _batch_size(spec, scheme.size))
        entropy = int.from_bytes(np.random.default_rng(self._rng).bytes(16))
        job = partial(_run_batch, spec, scheme, summary, batches, entropy)
        sizes = [batch.stop - batch.start for batch in batches]
        parts = run_jobs(label, job, sizes, self._workers, self._progress)
        return [np.concatenate(arrays) for arrays in zip(*parts)]


def _batch_size(spec: Specification, rows: int) -> int:
    """Large enough to share each array operation, and small enough to end in about a second."""
    if spec.external:
        return 8
    quick = spec.model.exact_derivatives and spec.model.dependence.is_copula
    return int(np.clip((2**16 if quick else 2**12) // rows, 1, 250))


def _run_batch(
    spec: Specification,
    scheme: Scheme,
    summary: Summary,
    batches: list[slice],
    entropy: int,
    k: int,
) -> Sequence[Array]:
    rng = np.random.default_rng([entropy, k])
    with trial_arithmetic():
        sample = scheme.draw(batches[k], rng)
        return summary(sample, estimate(spec, sample, rng))


def simulate(
    label: str, fitted: Fitted, scheme: Scheme, schedule: Schedule, statistic: Any
) -> list[Array]:
    """`statistic`, a function of a stack of fits, for each refit; and how each one ended."""
    return schedule.run(label, fitted.spec, scheme, partial(_statistics, fitted, statistic))


def _statistics(fitted: Fitted, statistic: Any, sample: Sample, estimates: Estimates) -> Any:
    found = np.full(sample.count, np.nan)
    if len(sound := np.flatnonzero(estimates.success)):
        found[sound] = statistic(replace(fitted, sample=sample, estimates=estimates).select(sound))
    return found, estimates.termination
