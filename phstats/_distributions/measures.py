"""The dependence measures, as module functions."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._data.arrays import as_parameter
from .._dependence.copulas.clayton import ParetoCopula
from .._inference.quantities.requests import read_pair
from .._joint import measures
from .._joint.joint import Joint


def _read(d: Any, data: tuple[Any, ...], alpha: ArrayLike | None) -> Joint:
    if (d is None) == (alpha is None):
        raise TypeError("Pass either a distribution, a fit result or one number, or `alpha=`.")
    joint = getattr(d, "_joint", None)
    if isinstance(joint, Joint) and not data:
        if joint.dependence.dim < 2:
            raise ValueError("A univariate fit has no dependence to measure.")
        return joint
    if d is not None and (callable(d) or hasattr(d, "pdf")):
        raise TypeError(f"Expected a frozen joint distribution or a fit result, not {d!r}.")
    if np.ndim(d) or data:
        raise TypeError(
            "An array here looks like data. For a sample's measures use `scipy.stats.kendalltau` "
            "or `scipy.stats.spearmanr`; for many values of the Pareto copula's alpha, `alpha=`."
        )
    value = as_parameter(alpha if d is None else d, "alpha")
    ParetoCopula.parameters[0].require(value)
    return Joint((), ParetoCopula(2), [value])


def _read_pair(d: Any, data: Any, alpha: Any, pair: Any) -> tuple[Joint, measures.Pair]:
    joint = _read(d, data, alpha)
    columns = None if pair is None else getattr(getattr(d, "dist", d), "columns", None)
    return joint, read_pair(joint.dependence, pair, columns, "pair")


def kendall_tau(
    d: Any = None, *_data: Any, alpha: ArrayLike | None = None, pair: Any = None
) -> Any:
    r"""Kendall's tau of a joint model.

    Parameters
    ----------
    d : JointDistribution, FitResult or float
        A frozen joint distribution, a fit, or the Pareto copula's alpha.
    alpha : array_like, optional
        Many values of the Pareto copula's alpha, in place of `d`.
    pair : two of int or str, optional
        The components, by position from 0 or by name. It is needed only where pairs can differ.

    Returns
    -------
    float or ndarray
        It is shaped like the dependence parameters.

    See Also
    --------
    scipy.stats.kendalltau : The measure of a sample.

    Notes
    -----
    For the Pareto copula, :math:`\tau = 1 / (2\alpha + 1)`.

    Examples
    --------
    >>> from phstats import bphn, kendall_tau
    >>> print(kendall_tau(bphn(1, 1, 0.5)))
    0.5
    >>> kendall_tau(alpha=[0.5, 2])
    array([0.5, 0.2])
    """
    return measures.kendall_tau(*_read_pair(d, _data, alpha, pair))


def spearman_rho(
    d: Any = None, *_data: Any, alpha: ArrayLike | None = None, pair: Any = None
) -> Any:
    r"""Spearman's rho of a joint model. The arguments are those of `kendall_tau`.

    Notes
    -----
    For the Pareto copula,
    :math:`\rho = 3\,({}_3F_2(1, 1, \alpha; 2\alpha + 1, 2\alpha + 1; 1) - 1)`.

    Examples
    --------
    >>> from phstats import spearman_rho
    >>> print(f"{spearman_rho(1):.6f}")
    0.478418
    """
    return measures.spearman_rho(*_read_pair(d, _data, alpha, pair))


def medial_correlation(
    d: Any = None, *_data: Any, alpha: ArrayLike | None = None, pair: Any = None
) -> Any:
    r"""Blomqvist's medial correlation. The arguments are those of `kendall_tau`.

    Notes
    -----
    It is :math:`4P - 1`, with :math:`P` the probability that both components pass their medians.
    For the Pareto copula, :math:`P = (2^{1 + 1/\alpha} - 1)^{-\alpha}`.

    Examples
    --------
    >>> from phstats import medial_correlation
    >>> print(f"{medial_correlation(1):.6f}")
    0.333333
    """
    return measures.medial_correlation(*_read_pair(d, _data, alpha, pair))


def tail_dependence(
    d: Any = None, *_data: Any, alpha: ArrayLike | None = None, pair: Any = None
) -> tuple[Any, Any]:
    r"""The (lower, upper) coefficients of tail dependence. See `kendall_tau` for the arguments.

    Notes
    -----
    For the Pareto copula they are 0 and :math:`2^{-\alpha}`; `bpn` swaps them.

    Examples
    --------
    >>> from phstats import tail_dependence
    >>> print(*tail_dependence(2))
    0.0 0.25
    """
    joint, pair = _read_pair(d, _data, alpha, pair)
    return measures.lower_tail(joint, pair), measures.upper_tail(joint, pair)
