"""Lifetimes that share a frailty, and are joined by a copula given it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from .._dependence.clayton import Clayton
from .._dependence.copulas.clayton import MixedClayton
from .._dependence.copulas.copula import Copula
from .._dependence.copulas.fgm import FGM
from .._dependence.copulas.gumbel import Gumbel
from .._dependence.copulas.product import Product
from .._dependence.frailties.frailty import Frailty, NoFrailty
from .._dependence.frailties.gamma import GammaFrailty
from .._dependence.frailties.inverse_gaussian import InverseGaussianFrailty
from .._dependence.frailties.lognormal import LognormalFrailty
from .._dependence.frailties.normal import (
    FoldedNormalFrailty,
    TruncatedNormalFrailty,
    ZeroTruncatedNormalFrailty,
)
from .._dependence.frailties.stable import StableFrailty
from .._dependence.mixture import Mixture
from .._dependence.shared_gamma import SharedGamma
from .copula import list_of_margins
from .joint_family import JointFamily

Choice = TypeVar("Choice")

_FRAILTIES: dict[str | None, Frailty] = {
    frailty.name: frailty
    for frailty in (
        GammaFrailty(),
        LognormalFrailty(),
        TruncatedNormalFrailty(),
        ZeroTruncatedNormalFrailty(),
        FoldedNormalFrailty(),
        InverseGaussianFrailty(),
        StableFrailty(),
    )
}
_FRAILTIES[None] = NoFrailty()
_COPULAS: dict[str | None, Copula] = {
    copula.name: copula for copula in (Product(), MixedClayton(), Gumbel(), FGM())
}


def frailty_copula(
    baselines: Sequence[Any], frailty: str | None = "gamma", copula: str = "independence"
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
    copula : {"independence", "clayton", "gumbel", "fgm"}, optional
        The survival copula given :math:`Z`. Its parameter ``theta`` is positive for Clayton's, at
        least 1 for Gumbel's (the exponent) and within [-1, 1] for the Farlie-Gumbel-Morgenstern
        copula, which leaves the pairs among three or more components independent.

    Returns
    -------
    JointFamily
        It is used like `bphn`. Its parameters are the unfrozen baselines' shapes with the
        component's number appended, the frailty's parameter, ``theta``, ``loc``, ``scale`` and
        ``frailty_scale``.

    Notes
    -----
    With baseline cumulative hazards :math:`\Lambda_j`, the joint survival function is

    .. math:: S(t) = E\, C(e^{-Z \Lambda_1(t_1)}, \dots, e^{-Z \Lambda_k(t_k)}).

    ``frailty_scale`` multiplies :math:`Z`. Most baselines absorb it, so it is 1 by default and a
    fit holds it unless ``start`` names it. A gamma frailty of shape :math:`a` and scale :math:`b`
    has ``variance=1/a, frailty_scale=a*b``. A lognormal one has ``frailty_scale=exp(mu)``. One
    made from a normal law has ``ratio=mu/sigma`` and its mean as ``frailty_scale``.

    Clayton's copula and the lognormal frailty are integrated numerically, with a convergence
    check on every value; all other densities and survival functions are closed forms. With Weibull
    baselines, the stable frailty and Gumbel's copula cannot be told apart.

    The FGM copula takes at most 10 components, Clayton's under a frailty 50, and Gumbel's
    2000.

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
    dim = len(baselines)
    law, link = _choose(_FRAILTIES, frailty, "frailty"), _choose(_COPULAS, copula, "copula")
    model = (SharedGamma if (law, link) == (GammaFrailty(), Product()) else Mixture)(dim, law, link)
    plain = frailty is None and copula == "clayton"
    if dim > link.most_components and not plain:
        raise ValueError(
            f"The {copula!r} copula takes at most {link.most_components} components; got {dim}."
        )
    family = JointFamily.of("", baselines, Clayton(dim) if plain else model)
    name = f"frailty_copula([{family.name[1:-1]}], {frailty!r}, {copula!r})"
    return JointFamily(replace(family._model, name=name), family._known, frailty_copula.__doc__)


def _choose(options: Mapping[str | None, Choice], name: Any, argument: str) -> Choice:
    if not isinstance(name, str | None) or name not in options:
        raise ValueError(
            f"`{argument}` must be one of {', '.join(map(repr, options))}, not {name!r}."
        )
    return options[name]
