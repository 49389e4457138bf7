"""Lifetimes that share a frailty, and are joined by a copula given it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .._dependence.names import read_dependence
from .copula import list_of_margins
from .joint_family import JointFamily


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
    baselines = list_of_margins(baselines, "baselines")
    dependence, description = read_dependence(len(baselines), frailty, copula)
    family = JointFamily.of("", baselines, dependence)
    name = f"frailty_copula([{family.name[1:-1]}], {description})"
    return JointFamily(replace(family._model, name=name), family._known, frailty_copula.__doc__)
