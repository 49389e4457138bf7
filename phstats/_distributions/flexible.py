"""Flexible laws for lifetimes: splines, and a cured share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._data.arrays import as_float
from .._margins.cure import Cure
from .._margins.spline import MOST_KNOTS, SCALES, Spline
from .baselines import read_baseline
from .univariate import Univariate


def cure(law: Any) -> Univariate:
    r"""Make the mixture cure family, in which a share never fails.

    Parameters
    ----------
    law : rv_continuous, frozen or not
        The law of those who do fail: any continuous law of `scipy.stats` or phstats.

    Returns
    -------
    rv_continuous
        A law with the methods of `phn`. Its shapes are ``cured``, in [0, 1), then those of `law`;
        a frozen law adds none.

    Notes
    -----
    With :math:`p` the cured share, the survival function levels off:

    .. math:: S(x) = p + (1 - p) S_0(x).

    The cured have the value inf. So a quantile beyond the plateau is inf, and so are the mean and
    a share of the draws. In a fit, ``exog`` acts on `law`, and ``on={"cured": ...}`` on the log
    odds of cure. A fit that finds no cure ends at an edge.

    Examples
    --------
    >>> from scipy import stats
    >>> from phstats import cure
    >>> law = cure(stats.weibull_min)(0.3, 1.5, scale=2)
    >>> law.sf([2, 200]).round(4), law.ppf([0.5, 0.8]).round(4)
    (array([0.5575, 0.3   ]), array([2.3242,    inf]))
    """
    return Univariate(Cure(read_baseline(law)), doc=cure.__doc__)


def spline(knots: int | ArrayLike = 3, scale: str = "hazard") -> Univariate:
    r"""Make Royston and Parmar's spline family, a flexible law for lifetimes.

    Parameters
    ----------
    knots : int or array_like, default 3
        The number of inner knots, at most 100. A fit places them at even quantiles of the log
        event times, with boundary knots at the first and the last. Or the increasing times of all
        knots, those at the boundaries included.
    scale : {"hazard", "odds"}, default "hazard"
        Whether the spline is the log cumulative hazard or the log odds of failure. With no inner
        knots these give the Weibull and the log-logistic law.

    Returns
    -------
    rv_continuous
        A law with the methods of `phn`, and the attribute ``knots``. Its shapes are ``gamma0``,
        ``gamma1`` and one more for each inner knot. With a number of knots, it can be fitted but
        not evaluated: the result's ``dist`` has the knots that were placed.

    Notes
    -----
    With :math:`u = \log x`, log knots :math:`k_0 < \dots < k_{m+1}` and
    :math:`\lambda_j = (k_{m+1} - k_j) / (k_{m+1} - k_0)`, the spline is that of R's flexsurv:

    .. math:: \gamma_0 + \gamma_1 u + \sum_{j=1}^m \gamma_{j+1} \left[(u - k_j)_+^3
        - \lambda_j (u - k_0)_+^3 - (1 - \lambda_j) (u - k_{m+1})_+^3\right].

    Shapes that would make it fall anywhere are outside the domain, so a fitted hazard is never
    negative. A fit whose hazard touches zero ends at an edge. A fit holds loc at 0 and scale at
    1, and ``exog`` acts on ``gamma0``: its coefficients are log hazard ratios or log odds ratios.

    Examples
    --------
    >>> from phstats import spline
    >>> law = spline([1, 5, 20])(-3, 1.5, 0.05)
    >>> law.hazard([1, 10]).round(4)
    array([0.0747, 0.1453])
    """
    if not isinstance(scale, str) or scale not in SCALES:
        raise ValueError(f"`scale` must be 'hazard' or 'odds', not {scale!r}.")
    times = np.empty(0)
    if isinstance(knots, int | np.integer) and not isinstance(knots, bool):
        count = int(knots)
    else:
        times = as_float(knots, "knots")
        count = times.size - 2
        valid = times.ndim == 1 and count >= 0 and times[0] > 0 and times[-1] < np.inf
        if not (valid and (np.diff(times) > 0).all()):
            raise ValueError(
                "`knots` must be a whole number of inner knots, or two or more increasing, "
                f"positive times that include the boundary knots, not {knots!r}."
            )
    if not 0 <= count <= MOST_KNOTS:
        raise ValueError(f"A spline takes from 0 to {MOST_KNOTS} inner knots, not {count}.")
    return Univariate(Spline(scale, count, tuple(times.tolist())), doc=spline.__doc__)
