"""The Pareto copula, and any margins joined by it."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from inspect import Parameter as Argument
from inspect import Signature
from typing import Any

from scipy import stats

from .._data.arrays import as_float, as_parameter
from .._dependence.pareto import Pareto
from .._estimation.model.model import Model
from .baselines import unfrozen_family
from .frozen_joint import JointDistribution
from .joint_family import JointFamily


class Copula(JointFamily):
    """A family with uniform margins, in any number of dimensions."""

    @cached_property
    def __signature__(self) -> Signature:
        defaults = {"alpha": Argument.empty, "dim": self.dim, "seed": None}
        kind = Argument.POSITIONAL_OR_KEYWORD
        return Signature([Argument(name, kind, default=value) for name, value in defaults.items()])

    def __call__(self, alpha: Any, dim: int | None = None, seed: Any = None) -> JointDistribution:
        """Fix the parameters."""
        family = self if dim is None else self._with_components(operator.index(dim))
        return family._checked(family._known | {"alpha": as_parameter(alpha, "alpha")}, seed)

    def _subject(self, x: Any) -> tuple[JointFamily, Model, None]:
        shape = as_float(x, "x").shape
        # With more columns than rows, the check of the shape suggests a transpose.
        family = (
            self._with_components(shape[-1])
            if len(shape) > 1 and 2 < shape[-1] <= shape[-2]
            else self
        )
        return family, family._model, None

    def _with_components(self, dim: int) -> "Copula":
        if dim < 2:
            raise ValueError(f"A copula needs at least two components, not {dim}.")
        return _pareto_copula(dim)


@lru_cache(maxsize=16)
def _pareto_copula(dim: int) -> Copula:
    family = JointFamily.of("pareto_copula", [stats.uniform()] * dim, Pareto(dim))
    return Copula(replace(family._model, name="pareto_copula"), family._known)


pareto_copula = _pareto_copula(2)
pareto_copula.__doc__ = r"""The Pareto copula: Clayton's, with its dependence in the upper tail.

    ``pareto_copula(alpha, dim=2, seed=None)`` is a `JointDistribution` with uniform margins. Its
    methods also work unfrozen, and ``fit`` takes the number of components from the data.

    Parameters
    ----------
    alpha : array_like
        Positive. Dependence is perfect near 0 and fades as it grows. Clayton's theta is 1 / alpha.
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
    """


def joint(margins: Sequence[Any], copula: Any = pareto_copula) -> Any:
    """Join two or more continuous laws by a copula.

    Parameters
    ----------
    margins : sequence of rv_continuous, frozen or not
        Any continuous laws of `scipy.stats` or phstats.
    copula : optional
        `pareto_copula`, frozen or not. A frozen one lends its alpha to any number of margins.

    Returns
    -------
    JointFamily or JointDistribution
        A distribution if the margins and the copula are all frozen. Otherwise a family, used like
        `bphn`, whose parameters are the unfrozen margins' shapes with the margin's number
        appended, ``alpha``, ``loc`` and ``scale``. Its ``fit`` holds whatever is frozen, and holds
        ``loc`` at 0 for a margin whose support starts there, unless ``start`` names it.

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
    if not isinstance(copula.family if frozen else copula, Copula):
        raise TypeError(
            f"`copula` must be `pareto_copula`, frozen or not, but got {copula!r}. "
            "For other copulas use `frailty_copula` with `frailty=None`."
        )
    margins = list_of_margins(margins, "margins")
    family = JointFamily.of("joint", margins, Pareto(len(margins)))
    if not frozen:
        return family
    alpha = copula.params["alpha"]
    if set(family._model.order) - set(family._known) == {"alpha"}:
        # As for any frozen distribution, its values only start a fit.
        unfrozen = JointFamily.of(
            "joint", list(map(unfrozen_family, margins)), Pareto(len(margins))
        )
        return unfrozen._checked(family._known | {"alpha": alpha}, None)
    if alpha.ndim:
        raise ValueError("With unfrozen margins, a frozen copula must have one value of alpha.")
    return JointFamily(family._model, family._known | {"alpha": alpha})


def list_of_margins(margins: Any, argument: str) -> list[Any]:
    if not isinstance(margins, Sequence) or len(margins) < 2:
        raise ValueError(f"`{argument}` must be a list of two or more laws, but got {margins!r}.")
    return list(margins)
