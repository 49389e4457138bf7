"""Simulation studies."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from .._data.arrays import as_float
from .._data.thresholds import read_threshold
from .._estimation.model.model import Model
from .._inference.fitted import Family, Fitted
from .._inference.fitting import prepare
from .._inference.intervals.intervals import read_level
from .._inference.resampling.censoring import Known, RandomTimes, Source
from .._inference.resampling.parametric import Parametric
from .._inference.resampling.replicate import Schedule
from .._inference.resampling.study import Study, refits_with_limits
from .._inference.resampling.workers import Workers
from .._numerics.jet import Array
from .any_law import family_and_start
from .baselines import is_frozen, read_frozen
from .frozen_joint import JointDistribution


def simulation_study(
    dist: Any,
    n: int,
    replications: int,
    *,
    rng: Any = None,
    workers: Workers = 1,
    progress: bool | None = None,
    coverage: bool | float = False,
    interval: str | None = None,
    left: Any = None,
    right: Any = None,
    censoring: Any = None,
    exog: Any = None,
    coefficients: Any = None,
    effect: str | None = None,
    shared: bool = False,
    fixed: Mapping[str, float] | None = None,
    method: str = "ml",
) -> Study:
    """Draw many samples from a distribution, fit its family to each, and describe the estimates.

    Parameters
    ----------
    dist : frozen distribution
        A joint one, or any continuous law of phstats or `scipy.stats`. The fits do not start from
        its parameters, but one that a fit holds by default is held at its true value.
    n, replications : int
        The size of each sample, and their number.
    rng, workers, progress : optional
        As in `FitResult.bootstrap`.
    coverage : bool or float, optional
        Also find how often intervals hold the truth: at 95%, or at the given level.
    interval : {"profile", "wald"}, optional
        Their method. The default is that of `FitResult.confint`.
    left, right : float or array_like, optional
        Fixed censoring limits, in the forms that `sur_tobit` takes.
    censoring : frozen law, or a list of one for each component, optional
        The law of a random right-censoring time: one for the whole row, or independent ones. None
        in the list leaves a component without.
    exog : array_like or data frame of shape (n, k), or a list of one for each margin, optional
        Covariates, the same in every sample. `dist` is the law where they are all zero.
    coefficients : array_like or mapping, optional
        Their true coefficients: k for all margins, a list of them for each, or by their names in
        a fit, such as ``"x1:age"``.
    effect, shared, fixed, method : optional
        As in `JointFamily.fit`.

    Returns
    -------
    Study
        For each parameter: the median, the interquartile range and the share at an edge, and then
        the mean and standard deviation of the fits that are interior.

    Examples
    --------
    >>> from scipy import stats
    >>> from phstats import simulation_study
    >>> law = stats.weibull_min(2, scale=10)
    >>> study = simulation_study(law, 100, 400, right=12, fixed={"loc": 0}, coverage=True, rng=1)
    >>> round(study.median["c"], 1), round(study.censored, 2), study.coverage["c"] > 0.92
    (2.0, 0.24, True)
    """
    schedule = Schedule(replications, rng, workers, progress, "replications")
    if not isinstance(n, Integral) or n < 1:
        raise ValueError(f"`n` must be a positive integer, not {n!r}.")
    if interval not in (None, "profile", "wald"):
        raise ValueError(f"`interval` must be 'profile' or 'wald', not {interval!r}.")
    if interval and not coverage:
        raise ValueError("`interval` is the method behind `coverage`, which was not asked for.")
    level = None if not coverage else 0.95 if coverage is True else read_level(coverage)
    family, model, values = _read_truth(dist)
    table = np.zeros((n, model.dim))
    options: dict[str, Any] = {"exog": exog, "effect": effect, "shared": shared, "method": method}
    options["scipy_call"] = all(x is None for x in (exog, left, right, censoring))
    spec, design, labels = prepare(model, table, other_start=values, fixed=fixed, **options)
    plain = model.shared() if shared and model.dim > 1 else model
    truth = plain.values(model.joint(values))
    if model.values(plain.joint(truth)) != values:
        raise ValueError("With `shared=True`, every margin of `dist` needs the same parameters.")
    truth |= _read_coefficients(coefficients, spec.model)
    truth = dict.fromkeys(spec.model.order, 1.0) | truth  # a hazard effect may bring a factor
    covariates = [u[:, 0] for u in design.exog] if design.exog else [np.empty(0)] * model.dim
    joint = spec.model.joint_at(spec.model.reported(truth, sign=-1.0), covariates)
    scheme = Parametric(joint, design, *_read_censoring(left, right, censoring, table))
    spec = replace(spec, starts=())
    fit = partial(Fitted, spec, family=family, labels=labels)
    keep = partial(refits_with_limits, fit, level, interval)
    return Study(spec, n, truth, level, schedule.run("study", spec, scheme, keep))


def _read_truth(dist: Any) -> tuple[Family, Model, Any]:
    if isinstance(dist, JointDistribution):
        return dist._subject(None)
    if not is_frozen(dist):
        raise TypeError(
            "`dist` must be a frozen distribution, such as `bphn(1, 1, 0.5)` or a fit's `dist`, "
            f"not {type(dist).__name__}."
        )
    family, values = family_and_start(dist)
    return family, family._model, values


def _read_coefficients(given: Any, model: Model) -> dict[str, Any]:
    groups = list(dict.fromkeys(predictor.coefficients for predictor in model.predictors))
    names = [name for group in groups for name in group]
    if given is None and not names:
        return {}
    if not names:
        raise ValueError("`coefficients` needs `exog`, with a column that is not constant.")
    if hasattr(given, "items"):
        found = {name: as_float(value, "coefficients") for name, value in given.items()}
    else:
        nested = hasattr(given, "__len__") and [*map(np.iterable, given)] == [True] * len(groups)
        rows = given if nested else [given] * len(groups)
        rows = [as_float(row, "coefficients").ravel() for row in rows]
        fits = list(map(len, rows)) == list(map(len, groups))
        found = dict(zip(names, np.concatenate(rows))) if fits else {}
    if set(found) != set(names) or not all(x.ndim == 0 and np.isfinite(x) for x in found.values()):
        raise ValueError(f"`coefficients` must give one finite number for each of {names}.")
    return {name: found[name][()] for name in names}


def _read_censoring(
    left: Any, right: Any, censoring: Any, table: Array
) -> tuple[Source | None, Source | None]:
    low = read_threshold(left, "left", table, -np.inf)
    high = read_threshold(right, "right", table, np.inf)
    if (low >= high).any():
        raise ValueError("`left` must be below `right`.")
    if censoring is None:
        return None if left is None else Known(low), None if right is None else Known(high)
    if left is not None:
        raise ValueError("`censoring` cannot go with `left`: a random time could fall below it.")
    laws = censoring if isinstance(censoring, Sequence) else [censoring]
    if len(laws) not in (1, len(low)) or not all(law is None or is_frozen(law) for law in laws):
        raise TypeError(f"`censoring` must be a frozen law, or a list of {len(low)} such or None.")
    return None, RandomTimes([None if law is None else read_frozen(law) for law in laws], high)
