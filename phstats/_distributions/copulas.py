"""The public families of copulas, but for the elliptical ones."""

from .._dependence.copulas.bb1 import BB1
from .._dependence.copulas.clayton import Clayton, ParetoCopula
from .._dependence.copulas.fgm import FGM
from .._dependence.copulas.frank import Frank
from .._dependence.copulas.gumbel import Gumbel
from .._dependence.copulas.joe import Joe
from .._dependence.independence import Independence
from .copula_family import CopulaFamily

pareto_copula = CopulaFamily(
    "pareto_copula",
    ParetoCopula(2),
    joins_cdfs=False,
    doc=r"""The Pareto copula: Clayton's of the survival functions, dependent in the upper tail.

    ``pareto_copula(alpha, dim=2, seed=None)`` is a `JointDistribution` with uniform margins. Its
    methods also work unfrozen, and ``fit`` takes the number of components from the data.

    Parameters
    ----------
    alpha : array_like
        Positive. Dependence is perfect near 0 and fades as it grows. The copula is
        ``clayton_copula(1 / alpha).rotated(180)``.
    dim : int, optional
        The number of components.
    seed : int, Generator or RandomState, optional
        The source of ``rvs``.

    Notes
    -----
    The joint survival function in :math:`d` dimensions is

    .. math:: S(u) = \Big(\sum_j (1 - u_j)^{-1/\alpha} - (d - 1)\Big)^{-\alpha}.

    Examples
    --------
    >>> from phstats import pareto_copula
    >>> print(f"{pareto_copula(1e-3).logpdf([0.5, 0.5]):.7f}")
    6.2149145
    """,
)

clayton_copula = CopulaFamily(
    "clayton_copula",
    Clayton(2),
    doc=r"""Clayton's copula of the cdfs, which is dependent in the lower tail.

    ``clayton_copula(theta, dim=2, seed=None)`` is used like `pareto_copula`. With a positive
    ``theta``, its cdf is :math:`(\sum_j u_j^{-\theta} - (d - 1))^{-1/\theta}`.

    Examples
    --------
    >>> from phstats import clayton_copula
    >>> print(f"{clayton_copula(1).cdf([0.5, 0.5]):.4f}")
    0.3333
    """,
)

gumbel_copula = CopulaFamily(
    "gumbel_copula",
    Gumbel(2),
    doc=r"""Gumbel's copula of the cdfs, which is dependent in the upper tail.

    ``gumbel_copula(theta, dim=2, seed=None)`` is used like `pareto_copula`. With a ``theta`` of at
    least 1, its cdf is :math:`\exp(-(\sum_j (-\log u_j)^\theta)^{1/\theta})`.

    Examples
    --------
    >>> from phstats import gumbel_copula, kendall_tau
    >>> print(kendall_tau(gumbel_copula(2)), kendall_tau(gumbel_copula(2).rotated(90)))
    0.5 -0.5
    """,
)

joe_copula = CopulaFamily(
    "joe_copula",
    Joe(2),
    doc=r"""Joe's copula of the cdfs, which is dependent in the upper tail.

    ``joe_copula(theta, dim=2, seed=None)`` is used like `pareto_copula`. With a ``theta`` of at
    least 1, its cdf is :math:`1 - (1 - \prod_j (1 - (1 - u_j)^\theta))^{1/\theta}`.

    Examples
    --------
    >>> from phstats import joe_copula
    >>> print(f"{joe_copula(2).cdf([0.5, 0.5]):.4f}")
    0.3386
    """,
)

frank_copula = CopulaFamily(
    "frank_copula",
    Frank(2),
    doc=r"""Frank's copula of the cdfs, which is dependent in neither tail.

    ``frank_copula(theta, dim=2, seed=None)`` is used like `pareto_copula`. For a pair ``theta`` is
    any number, and 0 is independence. For more components it is positive. The cdf is

    .. math:: -\frac1\theta \log\Big(1 + \frac{\prod_j (e^{-\theta u_j} - 1)}
              {(e^{-\theta} - 1)^{d - 1}}\Big).

    Examples
    --------
    >>> from phstats import frank_copula, kendall_tau
    >>> print(f"{kendall_tau(frank_copula(-5)):.4f}")
    -0.4567
    """,
)

bb1_copula = CopulaFamily(
    "bb1_copula",
    BB1(2),
    doc=r"""The BB1 copula of the cdfs, which is dependent in both tails.

    ``bb1_copula(theta, delta, dim=2, seed=None)`` is used like `pareto_copula`. With a positive
    ``theta`` and a ``delta`` of at least 1, its cdf is
    :math:`(1 + (\sum_j (u_j^{-\theta} - 1)^\delta)^{1/\delta})^{-1/\theta}`. It is
    `clayton_copula` at ``delta=1``, and tends to `gumbel_copula` as ``theta`` tends to 0.

    Examples
    --------
    >>> from phstats import bb1_copula, tail_dependence
    >>> print("{:.4f} {:.4f}".format(*tail_dependence(bb1_copula(0.5, 2))))
    0.5000 0.5858
    """,
)

fgm_copula = CopulaFamily(
    "fgm_copula",
    FGM(2),
    doc=r"""The Farlie-Gumbel-Morgenstern copula of the cdfs, for weak dependence.

    ``fgm_copula(theta, dim=2, seed=None)`` is used like `pareto_copula`. With ``theta`` in [-1, 1],
    its cdf is :math:`\prod_j u_j\,(1 + \theta \prod_j (1 - u_j))`. Among three or more components,
    that leaves every pair independent.

    Examples
    --------
    >>> from phstats import fgm_copula
    >>> print(f"{fgm_copula(1).cdf([0.5, 0.5]):.4f}")
    0.3125
    """,
)

independence_copula = CopulaFamily(
    "independence_copula",
    Independence(2),
    doc="""The copula of independent components. It has no parameters, so it needs no freezing.

    Examples
    --------
    >>> from scipy import stats
    >>> from phstats import independence_copula, joint
    >>> print(joint([stats.norm(), stats.norm()], independence_copula).sf([0, 0]))
    0.25
    """,
)
