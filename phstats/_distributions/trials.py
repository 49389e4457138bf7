"""Fit the candidates of a selection, and keep each one's fit or the reason why it has none."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._estimation.model.model import Model
from .._inference.fitted import Fitted
from .._inference.fitting import run
from .._inference.messages import describe
from .._inference.reporting.parameter_table import criteria
from .._inference.resampling.workers import Workers, run_jobs
from .._joint.terms import INTERVAL, OBSERVED
from .._numerics.threads import single_threaded
from .._results.comparison.comparison import Selection
from .._results.log_likelihood import LogLikelihood
from .._results.result import FitResult
from .any_law import prepared
from .baselines import is_frozen, read_baseline
from .copula import joint
from .univariate import family_of

_TIES = (
    "Its density peaks at tied values more sharply than their rounding can show. Give rounded "
    "values as intervals, with `upper`."
)
#: A fit feeds on ties if it leads with them, and trails by this much in the criterion without.
_DECISIVE = 10.0


class Candidate(NamedTuple):
    """One law, some laws and a copula, or a copula alone."""

    laws: tuple[Any, ...]
    copula: Any = None
    #: Whether one law that starts at zero holds loc there, as a joint model's margins do.
    positive: bool = False
    #: Each margin's own fit, to start from.
    alone: Sequence[Fitted] = ()

    @property
    def name(self) -> str:
        laws = ", ".join(read_baseline(law).name for law in self.laws)
        copula = self.copula and getattr(self.copula, "family", self.copula)._model.name
        return "; ".join(filter(None, (laws, copula)))

    def fit(self, x: Any, options: dict[str, Any]) -> Fitted | str:
        """Its fit, or the reason why it has none."""
        try:
            family = joint(self.laws, self.copula) if self.alone else self.copula or self.laws[0]
            if not self.copula and is_frozen(family):  # it is held, as in a joint model
                family = family_of(read_baseline(family))
                options = {**options, "floc": 0, "fscale": 1}
            family, spec, sample, labels = prepared(family, x, options, lifetime=self.positive)
            if self.alone:
                spec = replace(spec, starts=(*spec.starts, self._start(spec.model)))
            fitted = run(family, spec, sample, labels)
        except ValueError as error:
            return str(error)
        if not fitted.estimates.success[0]:
            return describe(spec, fitted.estimates, 0)
        return fitted

    def _start(self, model: Model) -> dict[str, float]:
        start: dict[str, float] = {}
        for j, own in enumerate(self.alone):
            values = own.model.reported(own.values)
            names = list(model.roles(j).items())
            for mine, theirs in zip(own.model.predictors, model.predictors_of(j)):
                if len(mine.coefficients) == len(theirs.coefficients):
                    names += zip(mine.coefficients, theirs.coefficients)
            start |= {name: values[role] for role, name in names if role in own.spec.free}
        return start


def _loss_as_intervals(fitted: Fitted) -> float:
    """How much a criterion rises when rounded values stand for the intervals around them.

    Two such columns show a peak on the diagonal, and each one more would double the work.
    """
    sample, widths = fitted.sample, np.zeros(fitted.sample.x.shape)
    for x, exact, width in zip(sample.x[:, 0], sample.codes[:, 0] == OBSERVED, widths[:, 0]):
        values, which = np.unique(x[exact], return_inverse=True)
        counts = np.bincount(which, sample.row_weights[exact])
        if 1 < len(values) < counts.sum() / 2 and widths.any(axis=2).sum() < 2:
            ranks = counts[which] / (counts.sum() + 1)
            width[exact] = ranks if fitted.spec.ranks else np.diff(values).min()
    # Covariates can rightly place a value more finely than the gaps between values.
    if fitted.model.predictors or not widths.any():
        return 0.0
    status = np.where(widths > 0, np.int8(INTERVAL), sample.codes)
    cells = replace(sample, x=sample.x - widths / 2, upper=sample.tops + widths / 2, status=status)
    loglik = LogLikelihood(fitted.spec, cells)
    return 2 * (fitted.estimates.loglik[0] - loglik([fitted.values[n] for n in loglik.names]))


@dataclass
class Trials:
    x: Any
    rows: int
    options: dict[str, Any]
    criterion: str
    workers: Workers
    progress: bool | None
    fits: dict[str, Any] = field(default_factory=dict)
    failures: dict[str, Any] = field(default_factory=dict)
    #: Each fit's criterion with rounded values taken as intervals.
    untied: dict[str, float] = field(default_factory=dict)

    def fit(self, candidates: Sequence[Candidate]) -> list[Any]:
        """Each candidate's fit, or None. They are noted by name too."""
        job, sizes = partial(_fit_one, candidates, self.x, self.options), [1] * len(candidates)
        # Small fits spend their time in Python, where threads would only queue.
        with single_threaded() if self.rows < 10_000 else nullcontext():
            results = run_jobs("select", job, sizes, self.workers, self.progress)
        names = []
        for candidate, result in zip(candidates, results):
            name = candidate.name
            while name in self.fits or name in self.failures:
                name += "'"
            (self.failures if isinstance(result, str) else self.fits)[name] = result
            names.append(name)
        self._drop_spikes(names)
        return list(map(self.fits.get, names))

    def _drop_spikes(self, names: Sequence[str]) -> None:
        new = {name: self.fits[name] for name in names if name in self.fits}
        self.untied |= {name: self.score(x) + _loss_as_intervals(x) for name, x in new.items()}
        for name, fitted in new.items():
            best = min(self.fits, key=self.untied.__getitem__)
            leads = self.score(fitted) < self.score(self.fits[best])
            if leads and self.untied[name] > self.untied[best] + _DECISIVE:
                self.failures[name] = _TIES
                del self.fits[name]

    def score(self, fitted: Fitted | None) -> float:
        return criteria(fitted)[self.criterion][0] if fitted else np.inf

    @property
    def reasons(self) -> str:
        first = {reason: name for name, reason in reversed(self.failures.items())}
        return " ".join(f"{name}: {reason}" for reason, name in reversed(first.items()))

    def selection(self) -> Selection:
        if not self.fits:
            raise ValueError(f"No candidate could be fitted. {self.reasons}")
        results = {name: FitResult(fitted) for name, fitted in self.fits.items()}
        return Selection(results, self.failures, self.criterion)


def _fit_one(candidates: Sequence[Candidate], x: Any, options: Any, k: int) -> Fitted | str:
    return candidates[k].fit(x, options)
