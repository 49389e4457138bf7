"""Every use of scipy's private names, in one place."""

import math
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import stats
from scipy.stats._distribution_infrastructure import (
    ContinuousDistribution,
    ShiftedScaledDistribution,
)

from .._numerics.jet import Array, Value
from .._numerics.parameter import Parameter, real

#: scipy does not export the class of its frozen continuous laws.
FrozenContinuous: Any = type(stats.uniform())
#: Bounds the calls that are spent on finding which elements overflow.
_MOST_HALVINGS = 8


class WholeNumber(Parameter):
    """A shape that takes integer values only."""


def is_scipys_own(dist: Any) -> bool:
    return type(getattr(stats, dist.name, None)) is type(dist)


def settings(dist: Any) -> tuple[Any, ...]:
    """The options that a user can set on one of scipy's laws, such as ``parameterization``."""
    values = (getattr(dist, name) for name in vars(type(dist)) if not name.startswith("_"))
    return tuple(value for value in values if not callable(value))


def overrides(dist: Any, method: str) -> bool:
    """Whether a law has its own formula for `method`, such as "sf", in place of scipy's default."""
    return getattr(type(dist), f"_{method}") is not getattr(stats.rv_continuous, f"_{method}")


def formula(dist: Any, method: str) -> Callable[..., Any]:
    return getattr(dist, f"_{method}")


def call(dist: Any, method: str, *arguments: Value, broadcast: bool = True) -> Array:
    """Call the formula behind a public method, on valid arguments, without the checks around it.

    Formulas may count on vectors of one length. Without `broadcast`, scalars stay scalars.
    """
    shape = np.broadcast(*arguments).shape
    if 0 in shape:
        return np.empty(shape)
    vectors = [
        np.array([x]) if isinstance(x, float) and not broadcast else _vector(x, shape)
        for x in arguments
    ]
    result = _around_overflow(formula(dist, method), vectors, _MOST_HALVINGS)
    return (
        result.reshape(shape) if result.size == math.prod(shape) else np.full(shape, result.item())
    )


def _vector(x: Value, shape: tuple[int, ...]) -> Array:
    return x.flatten() if getattr(x, "shape", None) == shape else np.full(shape, x).ravel()


def _around_overflow(formula: Callable[..., Any], vectors: Sequence[Array], halvings: int) -> Array:
    """Boost raises for a whole call if one element overflows. Give NaN near those elements."""
    try:
        return np.asarray(formula(*vectors), dtype=float)
    except (OverflowError, SystemError):  # the second, if it goes on to warn of another element
        size = max(map(len, vectors))
        if size == 1 or not halvings:
            return np.full(size, np.nan)
    halves = zip(*(np.array_split(np.broadcast_to(x, size), 2) for x in vectors))
    return np.concatenate([_around_overflow(formula, half, halvings - 1) for half in halves])


def _alike(shapes: Sequence[Value]) -> Sequence[Array]:
    return np.broadcast_arrays(*shapes) if len(shapes) > 1 else [np.asarray(x) for x in shapes]


def admits(dist: Any, *shapes: Value) -> Value:
    return np.asarray(dist._argcheck(*_alike(shapes)), dtype=bool)[()]


def support(dist: Any, *shapes: Value) -> tuple[Value, Value]:
    low, high = dist._get_support(*_alike(shapes))
    return np.asarray(low, dtype=float), np.asarray(high, dtype=float)


def frozen_arguments(frozen: Any) -> tuple[Sequence[Value], Value, Value]:
    """The shapes, loc and scale of a frozen law."""
    return frozen.dist._parse_args(*frozen.args, **frozen.kwds)


def shape_parameters(dist: Any) -> tuple[Parameter, ...]:
    names = dist.shapes.replace(",", " ").split() if dist.shapes else []
    if not hasattr(dist, "_shape_info"):
        return tuple(
            real(name, 1e6) if overrides(dist, "argcheck") else Parameter(name) for name in names
        )
    return tuple(map(_parameter, names, dist._shape_info()))


def _parameter(name: str, domain: Any) -> Parameter:
    # An end that depends on another shape is left to `admits`.
    low, high = (
        far if isinstance(end, str) or callable(end) else float(end)
        for end, far in zip(domain.endpoints, (-np.inf, np.inf))
    )
    search = (
        low + 1e-6 if low > -np.inf else min(high, 0.0) - 1e6,
        high - 1e-6 if high < np.inf else max(low, 0.0) + 1e6,
    )
    kind = WholeNumber if getattr(domain, "integrality", False) else Parameter
    return kind(name, low, high, tuple(domain.inclusive), search)


def is_new_style(dist: Any) -> bool:
    """Whether this is a continuous law of scipy's new kind, as a class or as an instance."""
    kind = dist if isinstance(dist, type) else type(dist)
    return issubclass(kind, ContinuousDistribution | stats.Mixture)


def new_style_shapes(family: Any) -> tuple[Parameter, ...]:
    parameters = family._parameterizations[0].parameters if family._parameterizations else {}
    return tuple(_parameter(name, parameter.domain) for name, parameter in parameters.items())


def made_from(family: type) -> Any:
    """The `rv_continuous` that `make_distribution` made this class from, if it did."""
    for formula in "_pdf_formula", "_logpdf_formula", "_cdf_formula":
        dist = getattr(vars(family).get(formula), "__self__", None)
        if isinstance(dist, stats.rv_continuous):
            return dist
    return None


def before_shift(law: Any) -> Any:
    """X, if a new-style law is ``law.scale * X + law.loc``."""
    return law._dist if isinstance(law, ShiftedScaledDistribution) else None


def shape_info(parameter: Parameter) -> SimpleNamespace:
    """What `scipy.stats.fit` and `make_distribution` read from ``_shape_info()``."""
    ends = (parameter.low, parameter.high)
    domain = [
        end if closed or np.isinf(end) else np.nextafter(end, other)
        for end, other, closed in zip(ends, ends[::-1], parameter.closed)
    ]
    return SimpleNamespace(
        name=parameter.name,
        integrality=isinstance(parameter, WholeNumber),
        domain=domain,
        endpoints=ends,
        inclusive=parameter.closed,
    )


def censored_columns(data: Any) -> tuple[Array, Array, Array]:
    """Turn a `scipy.stats.CensoredData` into ``x``, ``censored`` and ``upper``."""
    groups = data._uncensored, data._right, data._left, data._interval[:, 0]
    x = np.concatenate(groups)
    upper = np.full(len(x), np.nan)
    upper[len(x) - len(data._interval) :] = data._interval[:, 1]
    return x, np.repeat([0, 1, -1, 0], [len(group) for group in groups]), upper
