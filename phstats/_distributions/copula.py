"""Any margins joined by any copula, or by a frailty and a copula given it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._dependence.names import read_dependence
from .copula_family import CopulaFamily
from .copulas import pareto_copula
from .frozen_joint import JointDistribution
from .joint_family import JointFamily
from .univariate import family_of


def joint(margins: Sequence[Any], copula: Any = pareto_copula) -> Any:
    """Join two or more continuous laws by a copula.

    Parameters
    ----------
    margins : sequence of rv_continuous, frozen or not
        Any continuous laws of `scipy.stats` or phstats.
    copula : copula family, frozen or not, optional
        Such as `gumbel_copula` or ``clayton_copula(2).rotated(90)``. It takes its number of
        components from the margins.

    Returns
    -------
    JointFamily or JointDistribution
        A distribution if the margins and the copula are all frozen. Otherwise a family, used like
        `bphn`, whose parameters are the unfrozen margins' shapes with the margin's number
        appended, the copula's, ``loc`` and ``scale``. Its ``fit`` holds whatever is frozen, and
        holds ``loc`` at 0 for a margin whose support starts there, unless ``start`` names it.

    Examples
    --------
    >>> from scipy import stats
    >>> from phstats import joint, pareto_copula
    >>> joint([stats.weibull_min, stats.lognorm])
    <phstats joint(weibull_min, lognorm)(c1, s2, alpha, loc=0, scale=1, seed=None)>
    >>> dist = joint([stats.expon(), stats.norm(), stats.gamma(2)], pareto_copula(1))
    >>> print(f"{dist.sf([1, 0, 0]):.6f}")
    0.268941
    """
    frozen = isinstance(copula, JointDistribution)
    given = copula.family if frozen else copula
    if not isinstance(given, CopulaFamily):
        raise TypeError(
            f"`copula` must be one such as `gumbel_copula`, frozen or not, but got {copula!r}. "
            "Names are for `frailty_copula`, where they join survival functions."
        )
    margins = _list_of_margins(margins, "margins")
    link = given._with_components(len(margins))._model
    own = [parameter.name for parameter in link.dependence.parameters]
    name = "joint({})" if link.name == pareto_copula.name else f"joint({{}}; {link.name})"
    family = JointFamily.of(margins, link.dependence, name)
    if own and not frozen:
        return family
    if frozen and own != [parameter.name for parameter in given._model.dependence.parameters]:
        raise ValueError(
            f"The copula has {copula.dim} components, but there are {len(margins)} margins."
        )
    theta = dict(zip(own, copula._joint.theta)) if frozen else {}
    if set(family._model.order) == {*family._known, *theta}:
        # As for any frozen distribution, its values only start a fit.
        laws = [family_of(law) for law in family._model.laws]
        return JointFamily.of(laws, link.dependence, name)._checked(family._known | theta, None)
    for parameter, value in zip(link.dependence.parameters, theta.values()):
        if np.ndim(value):
            raise ValueError(
                f"With unfrozen margins, a frozen copula must have one value of {parameter.name}."
            )
        parameter.require(value)
    return JointFamily(family._model, family._known | theta)


def _list_of_margins(margins: Any, argument: str) -> list[Any]:
    if not isinstance(margins, Sequence) or len(margins) < 2:
        raise ValueError(f"`{argument}` must be a list of two or more laws, but got {margins!r}.")
    return list(margins)


def frailty_copula(
    baselines: Sequence[Any], frailty: str | None = "gamma", copula: Any = "independence"
) -> JointFamily:
    r"""Make a family of lifetimes that share a frailty and, given it, a copula.

    Parameters
    ----------
    baselines : sequence of rv_continuous, frozen or not
        Each component's law at a frailty of 1. There must be two or more. A fit holds the
        parameters of a frozen one.
    frailty : str or None, optional
        The law of the factor :math:`Z` that multiplies all the hazards of a row:

        ======================= ============ ================================================
        frailty                 parameter    law, with :math:`N` standard normal
        ======================= ============ ================================================
        "gamma"                 ``variance`` mean 1
        "inverse-gaussian"      ``variance`` mean 1
        "lognormal"             ``sigma2``   :math:`\exp(\sigma N)`
        "stable"                ``index``    Laplace transform :math:`\exp(-s^{index})`
        "truncated-normal"      ``ratio``    :math:`ratio + |N|`, over its mean
        "zero-truncated-normal" ``ratio``    :math:`ratio + N` given that it is positive, over
                                             its mean
        "folded-normal"         ``ratio``    :math:`|ratio + N|`, over its mean
        None                                 1
        ======================= ============ ================================================
    copula : str or copula family, optional
        The copula given :math:`Z`: "independence", "clayton", "gumbel", "fgm", "frank", "joe" or
        "bb1". These names join **survival functions**, so "gumbel" is
        ``gumbel_copula.rotated(180)``, and has its parameters. A family such as `gumbel_copula`
        keeps its own meaning.

    Returns
    -------
    JointFamily
        It is used like `bphn`. Its parameters are the unfrozen baselines' shapes with the
        component's number appended, the frailty's parameter, the copula's, ``loc``, ``scale`` and
        ``frailty_scale``.

    Notes
    -----
    With baseline cumulative hazards :math:`\Lambda_j`, the joint survival function is

    .. math:: S(t) = E\, C(e^{-Z \Lambda_1(t_1)}, \dots, e^{-Z \Lambda_k(t_k)}).

    ``frailty_scale`` multiplies :math:`Z`. Most baselines absorb it, so it is 1 by default and a
    fit holds it unless ``start`` names it. A gamma frailty of shape :math:`a` and scale :math:`b`
    has ``variance=1/a, frailty_scale=a*b``. A lognormal one has ``frailty_scale=exp(mu)``. One
    made from a normal law has ``ratio=mu/sigma`` and its mean as ``frailty_scale``.

    Densities and survival functions are closed forms under "independence", "gumbel" and "fgm",
    unless the frailty is lognormal. All others are integrated, with a convergence check on every
    value. With Weibull
    baselines, the stable frailty and Gumbel's copula cannot be told apart.

    Under a frailty, the FGM copula takes at most 10 components and Clayton's 50. Gumbel's and BB1
    take 2000.

    Examples
    --------
    >>> from scipy import stats
    >>> from phstats import frailty_copula, kendall_tau
    >>> family = frailty_copula([stats.weibull_min] * 2, "gamma", "gumbel")
    >>> dist = family(1, 1, variance=0.5, theta=1.5)
    >>> print(f"{dist.logsf([0.5, 1.25]):.8f} {kendall_tau(dist):.4f}")
    -1.09207815 0.4667
    """
    baselines = _list_of_margins(baselines, "baselines")
    dependence, description = read_dependence(len(baselines), frailty, copula)
    name = f"frailty_copula([{{}}], {description})"
    return JointFamily.of(baselines, dependence, name, frailty_copula.__doc__)
