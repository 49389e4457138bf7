"""Fit a task to a stack of samples."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np
from scipy import stats

from .._dependence.independence import Independence
from .._margins.functions import logpdf
from .._margins.law import nan_if_out_of_reach
from .._numerics.blocks import slices
from .._numerics.jet import Array
from .._numerics.threads import map_threads
from .assembly import as_columns, jacobian
from .augmented import augmented_estimate
from .covariance import Information, invert_information, sandwich
from .newton import Ascent
from .outcome import LARGEST_SIZE, Outcome, degeneracy
from .placement import Placement
from .problem import Problem
from .regularity import irregular_parameters
from .sample import Sample
from .search import Search
from .task import Task

#: The most samples, and the most rows in all, that share one search.
_CHUNK_SAMPLES, _CHUNK_ROWS = 1000, 2**17


class Estimates(NamedTuple):
    """Arrays with a first axis for the samples. Parameters are in the model's order."""

    values: Array
    #: NaN in the rows and columns of parameters with no valid error, and zero for held ones.
    cov: Array
    loglik: Array
    nobs: Array
    outcome: Array
    #: -1 or 1 for a parameter at its lower or upper edge.
    edge: Array
    unidentified: Array
    #: The parameters for which the usual theory of maximum likelihood fails: often all of them.
    irregular: Array
    #: The estimate in the coordinates of a `Problem` on the same sample, and its covariance.
    point: Array
    point_cov: Array
    #: The outer product of the directions in which the likelihood is flat.
    point_flat: Array

    @classmethod
    def blank(cls, task: Task, sample: Sample, outcomes: Array) -> "Estimates":
        count, named, free = sample.count, len(task.model.order), len(task.free)
        return cls(
            values=np.full((count, named), np.nan),
            cov=np.full((count, named, named), np.nan),
            loglik=np.full(count, np.nan),
            nobs=sample.nobs,
            outcome=outcomes,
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
        return self.outcome == Outcome.CONVERGED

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


def estimate(task: Task, sample: Sample, rng: np.random.Generator | None = None) -> Estimates:
    """Fit every sample. A degenerate one fails alone. Only the augmented method uses `rng`."""
    chunks = chunks_of(sample)
    random = task.method == "augmented"
    streams = np.random.default_rng(rng).spawn(len(chunks)) if random else [None] * len(chunks)
    with trial_arithmetic():
        parts = map_threads(
            lambda k: _estimate_chunk(task, sample.select(chunks[k]), streams[k]),
            range(len(chunks)),
        )
    return Estimates.joined(parts)


def _estimate_chunk(task: Task, sample: Sample, rng: np.random.Generator | None) -> Estimates:
    outcomes = degeneracy(task, sample)
    if not outcomes.any():
        return _estimate_sound(task, sample, rng)
    blank = Estimates.blank(task, sample, outcomes)
    sound = np.flatnonzero(outcomes == 0)
    if len(sound):
        for field, found in zip(blank, _estimate_sound(task, sample.select(sound), rng)):
            field[sound] = found
    return blank


def _estimate_sound(task: Task, sample: Sample, rng: np.random.Generator | None) -> Estimates:
    if task.external:
        return _estimate_externally(task, task.external, sample)
    problem = Problem(task, sample)
    if task.method != "ml":
        return _report(problem, *_in_two_stages(problem, rng))
    ascent, outcomes = Search(problem).best(problem.starts())
    return _report(problem, ascent, outcomes, invert_information(problem, ascent))


def _estimate_externally(
    task: Task, external: Callable[[Array], Sequence[float]], sample: Sample
) -> Estimates:
    found = Estimates.blank(task, sample, np.full(sample.count, Outcome.NOT_CONVERGED, np.int8))
    for i, x in enumerate(sample.x[0]):
        with suppress(stats.FitError):
            found.values[i] = external(x)
            found.outcome[i] = Outcome.CONVERGED
            (margin,) = task.model.joint(dict(zip(task.model.order, found.values[i]))).margins
            found.loglik[i] = logpdf(margin, x).sum()
    return found


def _in_two_stages(
    problem: Problem, rng: np.random.Generator | None
) -> tuple[Ascent, Array, Information]:
    model = problem.task.model
    late = np.isin(problem.task.free, [p.name for p in model.dependence.parameters])
    alone = Search(problem, held=late, dependence=Independence(model.dim))
    first, first_outcomes = alone.best(problem.starts())
    if rng is None or not late.any():
        second, outcomes = Search(problem, held=~late).best(first.point[:, None])
    else:
        points = augmented_estimate(problem, first.point, late, rng)
        second, outcomes = Search(problem, held=np.ones_like(late)).best(points[:, None])
    margins = invert_information(problem, first, ~late)
    information = sandwich(problem, second, margins, alone.likelihood, late)
    sound = np.isin(first_outcomes, (Outcome.CONVERGED, Outcome.KINK))
    return second, np.where(sound & (outcomes != 0), outcomes, first_outcomes), information


def _report(
    problem: Problem, ascent: Ascent, outcomes: Array, information: Information
) -> Estimates:
    """Go from the coordinates of the search to the model's parameters."""
    task, (count, dim) = problem.task, ascent.point.shape
    order = task.model.order
    natural = problem.natural(ascent.point, slice(None))
    values = as_columns(list(natural.values()), count)
    kinked = outcomes == Outcome.KINK
    outcomes = np.where(kinked, Outcome.CONVERGED, outcomes)
    overflowed = (outcomes == Outcome.CONVERGED) & ~np.isfinite(values).all(axis=1)
    outcomes = np.where(overflowed, Outcome.NOT_CONVERGED, outcomes).astype(np.int8)
    if task.model.effects:
        positive = [p.low == 0 and p.name in task.free for p in task.model.parameters.values()]
        remote = (np.abs(np.log10(values[:, positive])) > np.log10(LARGEST_SIZE)).any(axis=1)
        outcomes[overflowed | remote & (outcomes == Outcome.CONVERGED)] = Outcome.FAR_ORIGIN
    found = (outcomes == Outcome.CONVERGED)[:, None]
    slopes = jacobian(list(natural.values()), count, dim)
    point_cov = information.inverse / problem.unit[:, None, None]
    drift = np.abs(slopes @ information.flat).max(axis=2, initial=0.0)
    unidentified = found & (
        drift > 1e-3 * (np.abs(slopes) @ information.scaling[..., None])[..., 0]
    )
    free = [order.index(name) for name in task.free]
    edge = np.zeros(values.shape, np.int8)
    edge[:, free] = information.edge * (outcomes <= Outcome.NOT_CONVERGED)[:, None]
    invalid, irregular = unidentified | (edge != 0) | ~found, np.zeros(values.shape, bool)
    for placement in problem.placements:
        _mark_artefacts(placement, order, edge, invalid)
        for name, blunt in irregular_parameters(placement, dict(zip(order, values.T))).items():
            irregular[:, order.index(name)] |= blunt
    irregular &= ~invalid | irregular.all(axis=1, keepdims=True)
    irregular = (irregular | kinked[:, None]) & found
    invalid = (invalid | irregular) & np.array([name not in task.fixed for name in order])
    cov = slopes @ point_cov @ slopes.transpose(0, 2, 1)
    cov = np.where(
        invalid[:, None] | invalid[..., None], np.nan, (cov + cov.transpose(0, 2, 1)) / 2
    )
    values[outcomes == Outcome.NO_START] = np.nan
    loglik, nobs = ascent.value * problem.unit, problem.sample.nobs
    searched = ascent.point, point_cov, information.flat @ information.flat.transpose(0, 2, 1)
    return Estimates(values, cov, loglik, nobs, outcomes, edge, unidentified, irregular, *searched)


def _mark_artefacts(
    placement: Placement, order: Sequence[str], edge: Array, invalid: Array
) -> None:
    """Mark the parameters of a margin whose values an edge makes artefacts of the search bound."""
    names = placement.names
    shapes = [order.index(name) for name in names.shapes]
    placing = [order.index(names.loc), order.index(names.scale)]
    invalid[:, placing] |= edge[:, shapes].any(axis=1, keepdims=True)
    for name in placement.gaps:
        invalid[:, shapes + placing] |= edge[:, order.index(name), None] > 0
