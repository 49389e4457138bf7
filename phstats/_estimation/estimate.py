"""Fit a spec to a stack of samples."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import stats

from .._data.sample import Sample
from .._dependence.independence import Independence
from .._margins.functions import logpdf
from .._margins.law import nan_if_out_of_reach
from .._numerics.blocks import slices
from .._numerics.jet import Array
from .._numerics.threads import map_threads
from .augmented import augmented_estimate
from .likelihood.assembly import as_columns, jacobian
from .model.specification import Specification
from .ranks import as_fitted
from .solver.coordinates import REMOTE
from .solver.covariance import Information, sandwich
from .solver.diagnosis import Termination, degeneracy
from .solver.multistart import Multistart
from .solver.newton import Ascent
from .solver.objective import Objective
from .solver.robust import rank_scores, score_variance
from .solver.search import search
from .solver.verdict import judge

#: The most samples, and the most rows in all, that share one search.
_CHUNK_SAMPLES, _CHUNK_ROWS = 1000, 2**17


class Estimates(NamedTuple):
    """Arrays with a first axis for the samples. Parameters are in the model's order.

    Intercepts are at the centre of the covariates. The flags speak of them as reported, at zero.
    """

    values: Array
    #: NaN in the rows and columns of parameters with no valid error, and zero for held ones.
    cov: Array
    #: The same with no NaN: it serves any function that is identified, and no artefact of an edge.
    full_cov: Array
    loglik: Array
    nobs: Array
    termination: Array
    #: -1 or 1 for a parameter at its lower or upper edge.
    edge: Array
    unidentified: Array
    #: The parameters for which the usual theory of maximum likelihood fails: often all of them.
    irregular: Array
    #: The estimate in the coordinates of a `Objective` on the same sample, and its covariance.
    point: Array
    point_cov: Array
    #: The outer product of the directions in which the likelihood is flat.
    point_flat: Array

    @classmethod
    def blank(cls, spec: Specification, sample: Sample, terminations: Array) -> "Estimates":
        count, named, free = sample.count, len(spec.model.order), len(spec.free)
        return cls(
            values=np.full((count, named), np.nan),
            cov=np.full((count, named, named), np.nan),
            full_cov=np.full((count, named, named), np.nan),
            loglik=np.full(count, np.nan),
            nobs=sample.nobs,
            termination=terminations,
            edge=np.zeros((count, named), np.int8),
            unidentified=np.zeros((count, named), bool),
            irregular=np.zeros((count, named), bool),
            point=np.full((count, free), np.nan),
            point_cov=np.full((count, free, free), np.nan),
            point_flat=np.zeros((count, free, free)),
        )

    @classmethod
    def joined(cls, parts: Sequence["Estimates"]) -> "Estimates":
        return parts[0] if len(parts) == 1 else cls._make(map(np.concatenate, zip(*parts)))

    def take(self, samples: Array | slice) -> "Estimates":
        return Estimates._make(field[samples] for field in self)

    @property
    def success(self) -> Array:
        return self.termination == Termination.CONVERGED

    @property
    def remote(self) -> Array:
        """Which free parameters are so far out that float64, and no bound of theirs, ends them."""
        return np.abs(self.point) >= REMOTE

    @property
    def stderr(self) -> Array:
        return np.sqrt(np.abs(self.cov.diagonal(axis1=1, axis2=2)))


@contextmanager
def trial_arithmetic() -> Iterator[None]:
    """A trial point that overflows, or is out of a baseline's reach, is only a bad point."""
    with np.errstate(all="ignore"), nan_if_out_of_reach():
        yield


def chunks_of(sample: Sample) -> list[slice]:
    return slices(sample.count, min(_CHUNK_SAMPLES, max(_CHUNK_ROWS // sample.size, 1)))


def estimate(
    spec: Specification, sample: Sample, rng: np.random.Generator | None = None
) -> Estimates:
    """Fit every sample. A degenerate one fails alone. Only the augmented method uses `rng`."""
    sample, chunks = as_fitted(spec, sample), chunks_of(sample)
    random = spec.method == "augmented"
    streams = np.random.default_rng(rng).spawn(len(chunks)) if random else [None] * len(chunks)
    with trial_arithmetic():
        parts = map_threads(
            lambda k: _estimate_chunk(spec, sample.select(chunks[k]), streams[k]),
            range(len(chunks)),
        )
    return Estimates.joined(parts)


def _estimate_chunk(
    spec: Specification, sample: Sample, rng: np.random.Generator | None
) -> Estimates:
    terminations = degeneracy(spec, sample)
    if not terminations.any():
        return _estimate_sound(spec, sample, rng)
    blank = Estimates.blank(spec, sample, terminations)
    sound = np.flatnonzero(terminations == 0)
    if len(sound):
        for field, found in zip(blank, _estimate_sound(spec, sample.select(sound), rng)):
            field[sound] = found
    return blank


def _estimate_sound(
    spec: Specification, sample: Sample, rng: np.random.Generator | None
) -> Estimates:
    if spec.external:
        return _estimate_externally(spec, spec.external, sample)
    objective = Objective(spec, sample)
    if spec.method != "ml":
        return _report(objective, *_in_two_stages(objective, rng))
    ascent, terminations, information = search(Multistart(objective), objective.starts())
    for _ in range(3):
        if (more := objective.charts.restarts(ascent.point, objective.low, objective.high)) is None:
            break
        ascent, terminations, information = search(Multistart(objective), more)
    if spec.cov_type == "robust":
        meat = score_variance(
            objective,
            ascent.point,
            partial(rank_scores, objective) if spec.ranks else objective.scores,
        )
        information = information._replace(inverse=information.inverse @ meat @ information.inverse)
    return _report(objective, ascent, terminations, information)


def _estimate_externally(
    spec: Specification, external: Callable[[Array], Sequence[float]], sample: Sample
) -> Estimates:
    found = Estimates.blank(spec, sample, np.full(sample.count, Termination.NOT_CONVERGED, np.int8))
    for i, x in enumerate(sample.x[0]):
        with suppress(stats.FitError):
            found.values[i] = external(x)
            found.termination[i] = Termination.CONVERGED
            (margin,) = spec.model.joint(dict(zip(spec.model.order, found.values[i]))).margins
            found.loglik[i] = logpdf(margin, x).sum()
    return found


def _in_two_stages(
    objective: Objective, rng: np.random.Generator | None
) -> tuple[Ascent, Array, Information]:
    model = objective.spec.model
    late = np.isin(objective.spec.free, [p.name for p in model.dependence.parameters])
    alone = Multistart(objective, held=late, dependence=Independence(model.dim))
    first, first_terminations, margins = search(alone, objective.starts())
    if rng is None or not late.any():
        second, terminations, _ = search(Multistart(objective, held=~late), first.point[:, None])
    else:
        points = augmented_estimate(objective, first.point, late, rng)
        second, terminations, _ = search(Multistart(objective, np.ones_like(late)), points[:, None])
    information = sandwich(objective, second, margins, alone.likelihood, late)
    sound = np.isin(first_terminations, (Termination.CONVERGED, Termination.KINK))
    return (
        second,
        np.where(sound & (terminations != 0), terminations, first_terminations),
        information,
    )


def _report(
    objective: Objective, ascent: Ascent, terminations: Array, information: Information
) -> Estimates:
    """Go from the coordinates of the search to the model's parameters."""
    natural, (count, dim) = objective.natural(ascent.point, slice(None)), ascent.point.shape
    jets = list(natural.values())
    values, slopes = as_columns(jets, count), jacobian(jets, count, dim)
    found = (terminations == Termination.CONVERGED) | (terminations == Termination.KINK)
    terminations[found & ~np.isfinite(values).all(axis=1)] = Termination.NOT_CONVERGED
    *flags, invalid = judge(objective, terminations, information, natural, values, slopes)
    terminations[terminations == Termination.KINK] = Termination.CONVERGED
    values[terminations == Termination.NO_START] = np.nan
    point_cov = information.inverse / objective.unit[:, None, None]
    full_cov = slopes @ point_cov @ slopes.mT
    full_cov = (full_cov + full_cov.mT) / 2
    cov = np.where(invalid[:, None] | invalid[..., None], np.nan, full_cov)
    totals = ascent.value * objective.unit, objective.sample.nobs, terminations.astype(np.int8)
    searched = ascent.point, point_cov, information.flat @ information.flat.mT
    return Estimates._make((values, cov, full_cov, *totals, *flags, *searched))
