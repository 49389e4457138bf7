"""Fit any continuous law, or get its likelihood."""

from collections.abc import Mapping
from typing import Any

from .._data.labels import Labels
from .._data.sample import Sample
from .._estimation.model.specification import Specification
from .._inference.fitted import Family
from .._results.log_likelihood import LogLikelihood
from .._results.result import FitResult
from .baselines import is_frozen, read_frozen, read_law
from .fitting import JointFitting
from .univariate import Univariate, family_of


def fit(law: Any, x: Any, *guesses: float, **options: Any) -> FitResult:
    """Fit any continuous law of `scipy.stats` or phstats.

    Parameters
    ----------
    law : rv_continuous or joint family, frozen or not
        The parameters of a frozen law are one more start.
    x : array_like or scipy.stats.CensoredData
        The data.
    *guesses, **options
        As for ``phn.fit``, or for `JointFamily.fit`.

    Returns
    -------
    FitResult
        Its ``dist`` is the same law with phstats' methods, such as ``hazard``.

    Notes
    -----
    As in scipy, loc is free. For lifetimes that start at zero, pass ``floc=0``.

    Examples
    --------
    >>> from scipy import stats
    >>> import phstats
    >>> times = [3.1, 4.4, 6.0, 7.5, 9.0, 9.0]
    >>> result = phstats.fit(stats.expon, times, censored=[0, 0, 0, 0, 1, 1], floc=0)
    >>> print(f"{result.params['scale']:.4f} {result.stderr['scale']:.4f}")
    9.7500 4.8750
    """
    if isinstance(law, JointFitting):
        return FitResult(law._fit(x, *guesses, **options))
    family, start = family_and_start(law)
    return FitResult(family._fit(x, guesses, options, other_start=start))


def likelihood(family: Any, x: Any, **fit_arguments: Any) -> LogLikelihood:
    """The log-likelihood that `fit` would maximise, as a fast function with exact derivatives.

    Parameters
    ----------
    family : rv_continuous or joint family
        Any that `fit` takes.
    x, **fit_arguments
        The data, with any censoring, covariates, clusters and held parameters, as for `fit`.

    Returns
    -------
    LogLikelihood

    Examples
    --------
    >>> from phstats import bphn, likelihood
    >>> x = bphn.rvs(0.5, 1.2, 0.6, size=100, random_state=1)
    >>> ll = likelihood(bphn, x, fixed={"alpha1": 0.5, "alpha2": 1.2})
    >>> ll.names
    ('alpha', 'loc1', 'loc2', 'scale1', 'scale2')
    >>> print(f"{ll([0.6, 0, 0, 1, 1]):.6f} {bphn.logpdf(x, 0.5, 1.2, 0.6).sum():.6f}")
    -286.356185 -286.356185
    """
    return LogLikelihood(*prepared(family, x, fit_arguments)[1:3])


def prepared(
    family: Any, x: Any, options: Mapping[str, Any], lifetime: bool = False
) -> tuple[Family, Specification, Sample, Labels]:
    """All that a fit does before its search. A `lifetime` starts at zero in any call."""
    if isinstance(family, JointFitting):
        return family._prepare(x, **options)
    own, start = family_and_start(family)
    options = {name: value for name, value in options.items() if name != "method"}
    return own, *own._prepare(x, (), options, lifetime, other_start=start)


def family_and_start(law: Any) -> tuple[Univariate, dict[str, Any] | None]:
    """A law's family, and its parameters if it is frozen."""
    if not is_frozen(law):
        return family_of(read_law(law)), None
    inner, shapes, loc, scale = read_frozen(law)
    return (family := family_of(inner)), dict(zip(family._model.order, (*shapes, loc, scale)))
