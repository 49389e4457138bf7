"""Fit any continuous law."""

from typing import Any

from .._results.result import FitResult
from .baselines import is_frozen, read_frozen, read_law
from .fitting import JointFitting
from .univariate import family_of, named_parameters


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
    if not is_frozen(law):
        return FitResult(family_of(read_law(law))._fit(x, guesses, options))
    margin = read_frozen(law)
    family = family_of(margin.law)
    return FitResult(family._fit(x, guesses, options, other_start=named_parameters(margin)))
