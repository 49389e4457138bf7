"""The public copulas that are built on normal or t scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._data.arrays import as_parameter
from .._dependence.elliptical.gaussian import GaussianCopula
from .._dependence.elliptical.matrix import matrix_of, rho_names
from .._dependence.elliptical.skew_conditional import SkewConditional
from .._dependence.elliptical.t import StudentCopula
from .._joint.joint import Joint
from .._numerics.jet import Array, Value
from .copula_family import CopulaFamily

#: Rounding leaves a computed correlation matrix this far from symmetry and from a unit diagonal.
_ROUNDING = 1e-6


class EllipticalFamily(CopulaFamily):
    """A family whose correlations come in one argument, ``rho``."""

    @property
    def _own_arguments(self) -> list[str]:
        return ["rho", *super()._own_arguments[len(rho_names(self.dim)) :]]

    def _read(self, arguments: Mapping[str, Any], dim: int) -> tuple[int, dict[str, Value]]:
        values = {name: as_parameter(value, name) for name, value in arguments.items()}
        rho = values.pop("rho")
        if np.ndim(rho) < 2 or 1 in rho.shape[-2:]:
            return dim, dict.fromkeys(rho_names(dim), rho) | values
        _require_shape_of_correlations(rho)
        if dim not in (self.dim, rho.shape[-1]):
            raise ValueError(f"`dim` is {dim}, but `rho` has the shape {rho.shape}.")
        entries = np.moveaxis(rho[..., *np.triu_indices(rho.shape[-1], 1)], -1, 0)
        return rho.shape[-1], dict(zip(rho_names(rho.shape[-1]), entries)) | values

    def _arguments(self, joint: Joint) -> tuple[Any, ...]:
        theta, count = [float(value) for value in joint.theta], len(rho_names(self.dim))
        return matrix_of(theta[:count]) if self.dim > 2 else theta[0], *theta[count:], self.dim


def _require_shape_of_correlations(rho: Array) -> None:
    if rho.shape[-1] != rho.shape[-2]:
        fault = f"be square, but its shape is {rho.shape}"
    elif not np.isfinite(rho).all():
        fault = "be finite"
    elif not np.allclose(rho.diagonal(axis1=-2, axis2=-1), 1.0, rtol=0.0, atol=_ROUNDING):
        fault = "have ones on its diagonal"
    elif not np.allclose(rho, rho.mT, rtol=0.0, atol=_ROUNDING):
        fault = "be symmetric"
    else:
        return
    raise ValueError(f"`rho` is not a correlation matrix: it must {fault}.")


gaussian_copula = EllipticalFamily(
    "gaussian_copula",
    GaussianCopula(2),
    doc="""The copula of a multivariate normal law, which is dependent in neither tail.

    ``gaussian_copula(rho, dim=2, seed=None)`` is used like `pareto_copula`.

    Parameters
    ----------
    rho : array_like
        A positive definite correlation matrix, or one correlation for every pair. Past two
        components the parameters are ``rho12``, ``rho13``, ..., and past nine ``rho1_2``, ....
    dim : int, optional
        The number of components, unless a matrix gives it.
    seed : int, Generator or RandomState, optional
        The source of ``rvs``.

    Notes
    -----
    A row may have up to 12 censored components, and a cdf that many limits. Past three, their
    probability comes from fixed quasi-random points, and has three or four digits.

    Examples
    --------
    >>> from phstats import gaussian_copula
    >>> print(f"{gaussian_copula(0.5).cdf([0.5, 0.5]):.6f}")
    0.333333
    >>> rho = [[1, 0.5, 0.2], [0.5, 1, -0.3], [0.2, -0.3, 1]]
    >>> u = gaussian_copula(rho).rvs(2000, random_state=0)
    >>> print(f"{gaussian_copula.fit(u).params['rho23']:.1f}")
    -0.3
    """,
)

t_copula = EllipticalFamily(
    "t_copula",
    StudentCopula(2),
    doc="""The copula of a multivariate t law, which is equally dependent in both tails.

    ``t_copula(rho, df, dim=2, seed=None)`` is used like `gaussian_copula`, to which it tends as
    ``df``, any positive number, grows.

    Examples
    --------
    >>> from phstats import t_copula, tail_dependence
    >>> print("{:.4f} {:.4f}".format(*tail_dependence(t_copula(0.5, 4))))
    0.2532 0.2532
    """,
)

skew_conditional_copula = CopulaFamily(
    "skew_conditional_copula",
    SkewConditional(2),
    doc=r"""The copula under which each normal score is skew-normal, given the other.

    ``skew_conditional_copula(skew, dim=2, seed=None)`` is used like `pareto_copula`, for a pair.
    With any real ``skew`` :math:`\lambda`, its density is :math:`2\Phi(\lambda z_1 z_2)`, where
    :math:`z_j = \Phi^{-1}(u_j)`. Kendall's tau lies between -1/2 and 1/2.

    Examples
    --------
    >>> from phstats import kendall_tau, skew_conditional_copula
    >>> print(f"{kendall_tau(skew_conditional_copula(2)):.4f}")
    0.4111
    """,
)
