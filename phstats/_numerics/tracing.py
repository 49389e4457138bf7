"""Carry jets through a formula that was written for arrays, such as one of scipy's densities."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from scipy import special

from .differences import differentiate
from .jet import Array, Jet, Value, any_jet, value_of, with_derivatives
from .stencil import smooth_scales


def _power(base: Value, exponent: Value) -> Value:
    if any_jet(exponent):
        return np.power(base, exponent)
    if np.ndim(exponent) == 0 and exponent == 2:
        return base * base
    x = base.value
    value = x**exponent
    slope = exponent * value / x
    return base.chain(value, slope, (exponent - 1) * slope / x)


def _hypot(a: Value, b: Value) -> Value:
    size = np.hypot(value_of(a), value_of(b))
    return size * _power((a / size) ** 2 + (b / size) ** 2, 0.5)


def by_differences(function: Callable[..., Value], *arguments: Value) -> Value:
    """Call a positive function on arrays or jets."""
    if not any_jet(*arguments):
        return function(*arguments)

    def logs(*points: Value) -> Value:
        return np.log(function(*points))[None]

    values = [np.atleast_1d(value_of(x)) for x in arguments]
    arguments = tuple(x + np.zeros(1) for x in arguments)
    centre = logs(*values)
    scales = smooth_scales(logs, centre, arguments, [1 + np.abs(x) for x in values])
    return np.exp(differentiate(logs, arguments, scales, centre)[0])


def _i0e_derivatives(x: Array, y: Array) -> tuple[Array, Array]:
    sign, other = np.copysign(1.0, x), special.i1e(x)
    return other - sign * y, 2 * (y - sign * other) - np.where(x == 0, 0.5, other / x)


def _k1e_derivatives(x: Array, y: Array) -> tuple[Array, Array]:
    slope = y - special.k0e(x) - y / x
    return slope, slope * (2 - 1 / x) + y * (1 + 1 / x) / x


#: The ufuncs that jets do not know, in terms of those that they do.
_RULES: dict[Any, Callable[..., Value]] = {
    np.power: _power,
    np.square: lambda x: x * x,
    np.sqrt: lambda x: _power(x, 0.5),
    np.hypot: _hypot,
    np.cosh: lambda x: (np.exp(x) + np.exp(-x)) / 2,
    special.log1p: np.log1p,
    special.expm1: np.expm1,
    special.cosm1: lambda x: -2 * np.sin(x / 2) ** 2,
    special.logit: lambda x: np.log(x) - np.log1p(-x),
    special.xlogy: lambda a, x: a * np.log(x),
    special.xlog1py: lambda a, x: a * np.log1p(x),
    special.gamma: lambda x: np.exp(special.gammaln(x)),
    special.beta: lambda a, b: np.exp(special.betaln(a, b)),
    special.gammainc: partial(by_differences, special.gammainc),
    special.i0e: with_derivatives(_i0e_derivatives)(special.i0e),
    special.k1e: with_derivatives(_k1e_derivatives)(special.k1e),
}
_STEPS = {np.sign, np.equal, np.not_equal, np.isinf}


def apply(ufunc: np.ufunc, *arguments: Value) -> Value:
    """Call a ufunc on arrays or jets, also if only `_RULES` knows its derivatives."""
    return (_RULES.get(ufunc, ufunc) if any_jet(*arguments) else ufunc)(*arguments)


class _Traced(NDArrayOperatorsMixin):
    """A jet or an array that is never changed in place."""

    def __init__(self, inner: Value) -> None:
        self.inner = inner

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or set(options) - {"out"}:
            return NotImplemented
        values = [x.inner if isinstance(x, _Traced) else x for x in inputs]
        result = ufunc(*map(value_of, values)) if ufunc in _STEPS else apply(ufunc, *values)
        return _Traced(result) if isinstance(result, Jet) else result

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if function is not np.where:
            return NotImplemented
        return _Traced(np.where(*(x.inner if isinstance(x, _Traced) else x for x in args)))

    def __array__(self, *args: Any, **options: Any) -> Any:
        raise TypeError("An array would drop the derivatives.")

    def __bool__(self) -> bool:
        raise TypeError("A jet has no truth value.")


def trace(formula: Callable[..., Any], *arguments: Value) -> Jet | None:
    """The formula's jet, or None if it does anything that a jet cannot follow."""
    try:
        result = formula(*map(_Traced, arguments))
    except Exception:  # an error that is not about jets comes again on arrays
        return None
    return result.inner if isinstance(result, _Traced) and isinstance(result.inner, Jet) else None


def takes_jets(function: Callable[..., Value], count: int) -> bool:
    """Whether a function of `count` arguments, such as a `trace`, gives a jet and not None."""
    with np.errstate(all="ignore"):
        return function(*(Jet.variable(np.ones(1), i) for i in range(count))) is not None
