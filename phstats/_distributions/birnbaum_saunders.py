"""The Birnbaum-Saunders type laws."""

from typing import Any

from .._margins.birnbaum_saunders import BirnbaumSaunders
from .._margins.extreme_value import Maxima, Minima
from .baselines import read_baseline
from .univariate import Univariate


def bst(baseline: Any) -> Univariate:
    r"""Make the Birnbaum-Saunders type family over a baseline law.

    Parameters
    ----------
    baseline : rv_continuous, frozen or not
        Any continuous law of `scipy.stats` or phstats.

    Returns
    -------
    rv_continuous
        A law with the methods of `phn`. Its shapes are ``alpha``, then the baseline's; a frozen
        baseline adds none. A baseline's own ``alpha`` is named ``baseline_alpha``.

    See Also
    --------
    evbs_max, evbs_min : The cases with an extreme-value baseline.
    scipy.stats.fatiguelife : The case with a normal baseline.

    Notes
    -----
    With :math:`F_0` the baseline's cdf, for :math:`x > 0`,

    .. math:: F(x) = F_0\left(\frac{\sqrt{x} - 1 / \sqrt{x}}{\alpha}\right).

    ``scale`` is the parameter often written :math:`\delta`, and ``loc`` is the threshold.

    Examples
    --------
    >>> from scipy import stats
    >>> from phstats import bst
    >>> print(f"{bst(stats.norm).logsf(200, 0.5, scale=2):.6f}")
    -199.927155
    >>> bst(stats.t).shapes
    'alpha, df'
    """
    return Univariate(BirnbaumSaunders(read_baseline(baseline)), doc=bst.__doc__)


_PARAMETERS = r"""It is a `scipy.stats.rv_continuous` with the methods of `phn`.

    Parameters
    ----------
    alpha : array_like
        The positive shape of `bst`. As it tends to 0 the law tends to its extreme-value baseline.
    gamma : array_like
        The extreme-value index, any real number. It is ``-c`` of `scipy.stats.genextreme`.
    loc, scale : array_like, optional
        The threshold, and the scale often written :math:`\delta`."""

evbs_max = Univariate(
    BirnbaumSaunders(Maxima()),
    doc=rf"""The extreme-value Birnbaum-Saunders law for maxima.

    {_PARAMETERS}

    See Also
    --------
    evbs_min, bst

    Notes
    -----
    With :math:`z = (\sqrt x - 1 / \sqrt x) / \alpha`, where :math:`1 + \gamma z > 0`,

    .. math:: F(x) = \exp(-(1 + \gamma z)^{{-1 / \gamma}}),

    which is :math:`\exp(-\exp(-z))` at :math:`\gamma = 0`. For :math:`\gamma < 0` the support has
    an upper end. For :math:`\gamma > 0` it starts above 0, and only moments of order below
    :math:`1 / (2 \gamma)` are finite.

    Examples
    --------
    The level that is passed once in 100 years, on average:

    >>> from phstats import evbs_max
    >>> print(f"{{evbs_max.isf(1 / 100, 0.5, 0.25, scale=2):.4f}}")
    41.1747
    """,
)

evbs_min = Univariate(
    BirnbaumSaunders(Minima()),
    doc=rf"""The extreme-value Birnbaum-Saunders law for minima.

    {_PARAMETERS}

    See Also
    --------
    evbs_max : The law of the reciprocal.
    bst

    Notes
    -----
    With :math:`z = (\sqrt x - 1 / \sqrt x) / \alpha`, where :math:`1 - \gamma z > 0`,

    .. math:: S(x) = \exp(-(1 - \gamma z)^{{-1 / \gamma}}),

    which is :math:`\exp(-\exp(z))` at :math:`\gamma = 0`. For :math:`\gamma < 0` the support starts
    above 0, and for :math:`\gamma > 0` it has an upper end. With ``loc`` free and
    :math:`\gamma \ge 1/4`, a fit's standard errors are not valid.

    Examples
    --------
    >>> from phstats import evbs_min
    >>> print(f"{{evbs_min.logcdf(1e-30, 0.5, 0.25, scale=2):.6f}}")
    -136.768811
    """,
)
