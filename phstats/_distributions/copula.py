"""Any margins joined by any copula."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .baselines import unfrozen_family
from .copula_family import CopulaFamily
from .copulas import pareto_copula
from .frozen_joint import JointDistribution
from .joint_family import JointFamily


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
    margins = list_of_margins(margins, "margins")
    link = given._with_components(len(margins))._model
    own = [parameter.name for parameter in link.dependence.parameters]

    def joined(margins: Sequence[Any]) -> JointFamily:
        family = JointFamily.of("joint", margins, link.dependence)
        name = (
            family.name if link.name == pareto_copula.name else f"{family.name[:-1]}; {link.name})"
        )
        return JointFamily(replace(family._model, name=name), family._known)

    family = joined(margins)
    if own and not frozen:
        return family
    if frozen and own != [parameter.name for parameter in given._model.dependence.parameters]:
        raise ValueError(
            f"The copula has {copula.dim} components, but there are {len(margins)} margins."
        )
    theta = dict(zip(own, copula._joint.theta)) if frozen else {}
    if set(family._model.order) == {*family._known, *theta}:
        # As for any frozen distribution, its values only start a fit.
        return joined(list(map(unfrozen_family, margins)))._checked(family._known | theta, None)
    for parameter, value in zip(link.dependence.parameters, theta.values()):
        if np.ndim(value):
            raise ValueError(
                f"With unfrozen margins, a frozen copula must have one value of {parameter.name}."
            )
        parameter.require(value)
    return JointFamily(family._model, family._known | theta)


def list_of_margins(margins: Any, argument: str) -> list[Any]:
    if not isinstance(margins, Sequence) or len(margins) < 2:
        raise ValueError(f"`{argument}` must be a list of two or more laws, but got {margins!r}.")
    return list(margins)
