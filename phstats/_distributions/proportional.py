"""The univariate proportional-hazard laws, and other laws over a baseline."""

from typing import Any

from .._margins.kumaraswamy import Kumaraswamy
from .._margins.normal import Normal
from .._margins.proportional import ProportionalHazard
from .._margins.reflected import Reflected
from .baselines import is_frozen, read_baseline, read_frozen, read_law
from .univariate import Univariate, family_of

phn = Univariate(
    ProportionalHazard(Normal()),
    doc=r"""The proportional-hazard normal law, a `scipy.stats.rv_continuous`.

    Besides scipy's methods it has ``hazard``, ``cumulative_hazard``, ``fisher_information`` and
    ``fit_many``, and its ``fit`` returns a `FitResult`.

    Parameters
    ----------
    beta : array_like
        The positive shape. Below 1 the law is skewed to the right, above 1 to the left.
    loc, scale : array_like, optional
        Location and scale.

    See Also
    --------
    phf : The same construction on any baseline.
    scipy.stats.powernorm : The same law, less accurate in the tails.

    Notes
    -----
    With :math:`\Phi` the normal cdf, the survival function is

    .. math:: S(x) = (1 - \Phi(x))^\beta.

    For an integer :math:`\beta` this is the least of :math:`\beta` normal variables.

    Examples
    --------
    >>> from phstats import phn
    >>> print(f"{phn.sf(9, 1):.7e}")
    1.1285884e-19
    >>> print(f"{phn(1e-4).median():.5f}")
    117.69269
    """,
)


def phf(baseline: Any) -> Univariate:
    r"""Make the proportional-hazard family over a baseline law.

    Parameters
    ----------
    baseline : rv_continuous, frozen or not
        Any continuous law of `scipy.stats` or phstats.

    Returns
    -------
    rv_continuous
        A law with the methods of `phn`. Its shapes are ``beta``, then the baseline's; a frozen
        baseline adds none. A baseline's own ``beta``, as in `scipy.stats.gennorm`, is named
        ``baseline_beta``.

    Notes
    -----
    With :math:`S_0` the baseline's survival function,

    .. math:: S(x) = S_0(x)^\beta,

    so the hazard is :math:`\beta` times the baseline's. A small :math:`\beta` moves the body of
    the law far into the baseline's tail. Where the baseline's ``logsf`` underflows there, it is
    recovered from ``logpdf``; where that underflows too, methods raise `ValueError`.

    Examples
    --------
    >>> from scipy import stats
    >>> from phstats import phf
    >>> print(f"{phf(stats.gamma).logsf(800, 1e-3, 2):.8f}")
    -0.79331414
    >>> phf(stats.gennorm).shapes
    'beta, baseline_beta'
    """
    return Univariate(ProportionalHazard(read_baseline(baseline)), doc=phf.__doc__)


def kwg(baseline: Any) -> Univariate:
    r"""Make the Kumaraswamy-G family over a baseline law.

    Parameters
    ----------
    baseline : rv_continuous, frozen or not
        Any continuous law of `scipy.stats` or phstats.

    Returns
    -------
    rv_continuous
        A law with the methods of `phn`. Its shapes are ``a`` and ``b``, then the baseline's; a
        frozen baseline adds none. A baseline's own ``a`` or ``b``, as in `scipy.stats.gamma`, is
        named ``baseline_a`` or ``baseline_b``.

    See Also
    --------
    phf : The case ``a = 1``.

    Notes
    -----
    With :math:`G` the baseline's cdf, the survival function is

    .. math:: S(x) = (1 - G(x)^a)^b.

    A small :math:`a` lengthens the lower tail, and a small :math:`b` the upper one.

    Examples
    --------
    >>> from scipy import stats
    >>> from phstats import kwg
    >>> print(f"{kwg(stats.uniform).sf(0.5, 2, 3):.6f}")
    0.421875
    >>> kwg(stats.gamma).shapes
    'a, b, baseline_a'
    """
    return Univariate(Kumaraswamy(read_baseline(baseline)), doc=kwg.__doc__)


def reflected(law: Any) -> Any:
    """Make the family of -X, where X has the given law.

    Parameters
    ----------
    law : rv_continuous, frozen or not
        Any continuous law of `scipy.stats` or phstats.

    Returns
    -------
    rv_continuous, frozen if `law` is
        A law with the methods of `phn` and the shapes of `law`. If X is
        ``law(*shapes, loc, scale)``, then -X is ``reflected(law)(*shapes, -loc, scale)``.

    Examples
    --------
    The generalised extreme-value law of minima:

    >>> from scipy import stats
    >>> from phstats import reflected
    >>> minima = reflected(stats.genextreme)
    >>> print(f"{minima.cdf(-2, 0.1):.6f} {stats.genextreme.sf(2, 0.1):.6f}")
    0.101810 0.101810
    """
    if is_frozen(law):
        inner, shapes, loc, scale = read_frozen(law)
        return reflected(family_of(inner))(*shapes, loc=0.0 - loc, scale=scale)
    return Univariate(Reflected.of(read_law(law)), doc=reflected.__doc__)
