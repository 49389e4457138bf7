"""Exact first and second derivatives, carried through NumPy expressions.

A formula written with NumPy's ufuncs and `np.where` takes arrays or jets alike, so its
derivatives are never written a second time. Where that is too slow or would cancel, a function
states its own with `compose` or `Jet.chain`.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special

Array: TypeAlias = NDArray[Any]
#: A number, an array or a `Jet`. They share their arithmetic, which no static type expresses.
Value: TypeAlias = Any
First: TypeAlias = dict[int, Value]
Second: TypeAlias = dict[tuple[int, int], Value]
_Entries: TypeAlias = dict[Any, Value]

_ONE = 1.0


# These loops run thousands of times in a fit, on arrays so small that a call to a helper, or a
# comprehension, would cost as much as the arithmetic.
def _add_times(entries: _Entries, factor: Value, terms: _Entries) -> _Entries:
    """Add `factor` times `terms` into `entries`, and return it."""
    for key, term in terms.items():
        term = factor if term is _ONE else term if factor is _ONE else factor * term
        entries[key] = entries[key] + term if key in entries else term
    return entries


def _subtract(entries: _Entries, terms: _Entries) -> _Entries:
    differences = entries.copy()
    for key, term in terms.items():
        differences[key] = entries[key] - term if key in entries else -term
    return differences


def _add_outer(
    second: Second, factor: Value, left: First, right: First, parallel: bool = True
) -> Second:
    """Add `factor` times the outer product of two gradients, and its transpose unless parallel."""
    for i, a in left.items():
        if i < 0:
            continue
        a = a if factor is _ONE else factor if a is _ONE else factor * a
        for j, b in right.items():
            if j < 0 or (i > j and parallel):
                continue
            term = b if a is _ONE else a if b is _ONE else a * b
            if i == j and not parallel:
                term = term + term
            key = (i, j) if i <= j else (j, i)
            second[key] = second[key] + term if key in second else term
    return second


class Jet:
    """A value with its derivatives in numbered variables.

    ``first[i]`` and ``second[i, j]``, with ``i <= j``, broadcast against ``value``. An absent
    entry is zero. Entries are shared between jets, so nothing may change one in place.
    A variable with a negative number has first derivatives only, for callers that want no Hessian.
    """

    __slots__ = ("first", "second", "value")

    def __init__(self, value: Value, first: First, second: Second) -> None:
        self.value, self.first, self.second = value, first, second

    @classmethod
    def variable(cls, value: Value, number: int) -> "Jet":
        return cls(value, {number: _ONE}, {})

    def map(self, linear: Callable[[Value], Value]) -> "Jet":
        """Apply a linear map, such as indexing, to the value and to every derivative."""
        return Jet(
            linear(self.value),
            {i: linear(entry) for i, entry in self.first.items()},
            {ij: linear(entry) for ij, entry in self.second.items()},
        )

    def scaled(self, factor: Value) -> "Jet":
        """The derivatives times `factor`, with a value of zero: one term of the chain rule."""
        return Jet(0.0, _add_times({}, factor, self.first), _add_times({}, factor, self.second))

    def chain(self, value: Value, slope: Value, curvature: Value) -> "Jet":
        """Return f(self), given f, f' and f'' at its value."""
        first, second = self.first, _add_times({}, slope, self.second) if self.second else {}
        return Jet(value, _add_times({}, slope, first), _add_outer(second, curvature, first, first))

    def __add__(self, other: Value) -> "Jet":
        if not isinstance(other, Jet):
            return Jet(self.value + other, self.first, self.second)
        first = _add_times(self.first.copy(), _ONE, other.first)
        second = _add_times(self.second.copy(), _ONE, other.second) if other.second else self.second
        return Jet(self.value + other.value, first, second)

    def __mul__(self, other: Value) -> "Jet":
        if not isinstance(other, Jet):
            second = _add_times({}, other, self.second) if self.second else {}
            return Jet(self.value * other, _add_times({}, other, self.first), second)
        a, b = self.value, other.value
        first = _add_times(_add_times({}, b, self.first), a, other.first)
        second = _add_times(_add_times({}, b, self.second), a, other.second)
        return Jet(a * b, first, _add_outer(second, _ONE, self.first, other.first, False))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> "Jet":
        return Jet(-self.value, _subtract({}, self.first), _subtract({}, self.second))

    def __sub__(self, other: Value) -> "Jet":
        if not isinstance(other, Jet):
            return Jet(self.value - other, self.first, self.second)
        first, second = _subtract(self.first, other.first), _subtract(self.second, other.second)
        return Jet(self.value - other.value, first, second)

    def __rsub__(self, other: Value) -> "Jet":
        return -self + other

    def __truediv__(self, other: Value) -> "Jet":
        return self * (1.0 / other)

    def __rtruediv__(self, other: Value) -> "Jet":
        inverse = 1.0 / self.value
        relative = _add_times({}, inverse, self.first)  # so that a tiny value is not squared
        value = other * inverse
        first = _add_times({}, -value, relative)
        second = _add_times({}, -value, _add_times({}, inverse, self.second))
        return Jet(value, first, _add_outer(second, -2.0, first, relative))

    def __pow__(self, exponent: Value) -> "Jet":
        return (
            self * self if isinstance(exponent, int) and exponent == 2 else _power(self, exponent)
        )

    def __lt__(self, other: Value) -> Array:
        return self.value < value_of(other)

    def __le__(self, other: Value) -> Array:
        return self.value <= value_of(other)

    def __gt__(self, other: Value) -> Array:
        return self.value > value_of(other)

    def __ge__(self, other: Value) -> Array:
        return self.value >= value_of(other)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Value, **options: Any) -> Any:
        if method != "__call__" or options or ufunc not in _UFUNCS:
            return NotImplemented
        return _UFUNCS[ufunc](*inputs)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return _where(*args) if function is np.where else NotImplemented


def value_of(x: Value) -> Value:
    return x.value if isinstance(x, Jet) else x


def as_jet(x: Value) -> Jet:
    return x if isinstance(x, Jet) else Jet(x, {}, {})


def any_jet(*values: Value) -> bool:
    return any(isinstance(x, Jet) for x in values)


def wants_hessian(*values: Value) -> bool:
    return any(isinstance(x, Jet) and max(x.first, default=-1) >= 0 for x in values)


def apply_linear(linear: Callable[[Value], Value], x: Value) -> Value:
    return x.map(linear) if isinstance(x, Jet) else linear(x)


def compose(outer: Value, arguments: Sequence[Value]) -> Value:
    """Substitute `arguments` for the variables 0, 1, ... of the jet `outer`."""
    if not isinstance(outer, Jet):
        return outer
    first: First = {}
    second: Second = {}
    for i, slope in outer.first.items():
        if isinstance(inner := arguments[i], Jet):
            _add_times(first, slope, inner.first)
            _add_times(second, slope, inner.second)
    for (i, j), curvature in outer.second.items():
        left, right = arguments[i], arguments[j]
        if isinstance(left, Jet) and isinstance(right, Jet):
            _add_outer(second, curvature, left.first, right.first, parallel=i == j)
    return Jet(outer.value, first, second)


def as_variables(*arguments: Value) -> list[Value]:
    """Each jet becomes the variable of its position, for `compose` to substitute afterwards."""
    return [Jet.variable(x.value, i) if isinstance(x, Jet) else x for i, x in enumerate(arguments)]


def curvature_of_sum(factors: Value, jets: Sequence[Jet]) -> Second:
    """The second derivatives of the sum of `jets`, each times its constant factor."""
    second: Second = {}
    for k, jet in enumerate(jets):
        if jet.second:
            _add_times(second, factors[k], jet.second)
    return second


def localise(function: Callable[..., Value], *arguments: Any) -> Value:
    """Call `function` with one variable for each jet argument, and apply the chain rule once.

    A long formula then carries few derivatives, however many its arguments have. They may be lists.
    """
    jets: list[Jet] = []
    return compose(function(*_seeds(arguments, jets)), jets)


def _seeds(arguments: Sequence[Any], jets: list[Jet]) -> list[Any]:
    """Put a new variable in place of each jet, which is appended to `jets`."""
    seeds = list(arguments)
    for i, x in enumerate(seeds):
        if isinstance(x, Jet):
            seeds[i] = Jet.variable(x.value, len(jets))
            jets.append(x)
        elif isinstance(x, list | tuple):
            seeds[i] = _seeds(x, jets)
    return seeds


def with_derivatives(
    derivatives: Callable[[Array, Array], tuple[Value, Value]],
) -> Callable[[Callable[[Value], Value]], Callable[[Value], Value]]:
    """Extend a function f of one array to jets; ``derivatives(x, f(x))`` gives f' and f''."""

    def extend(function: Callable[[Value], Value]) -> Callable[[Value], Value]:
        @wraps(function)
        def extended(x: Value) -> Value:
            if not isinstance(x, Jet):
                return function(x)
            value = function(x.value)
            return x.chain(value, *derivatives(x.value, value))

        return extended

    return extend


def _log(x: Jet, value: Value, argument: Value) -> Jet:
    inverse = 1.0 / argument
    first, second = _add_times({}, inverse, x.first), _add_times({}, inverse, x.second)
    return Jet(value, first, _add_outer(second, -1.0, first, first))


def _exp(x: Jet) -> Jet:
    value = np.exp(x.value)
    first, second = _add_times({}, value, x.first), _add_times({}, value, x.second)
    return Jet(value, first, _add_outer(second, _ONE, first, x.first))


def _expm1(x: Jet) -> Jet:
    result = _exp(x)
    return Jet(np.expm1(x.value), result.first, result.second)


def _power(base: Value, exponent: Value) -> Jet:
    result = np.exp(exponent * np.log(base))
    return Jet(value_of(base) ** value_of(exponent), result.first, result.second)


def _log_ndtr_derivatives(x: Array, _: Array) -> tuple[Array, Array]:
    slope = np.sqrt(2 / np.pi) / special.erfcx(x * -np.sqrt(0.5))
    return slope, -slope * (x + slope)


def _ndtri_exp_derivatives(_: Array, z: Array) -> tuple[Array, Array]:
    slope = np.sqrt(np.pi / 2) * special.erfcx(z * -np.sqrt(0.5))
    return slope, slope * (1.0 + z * slope)


def _expit_slope(x: Array) -> Array:
    return special.expit(x) * special.expit(-x)


def _normal_density(z: Array) -> Array:
    return np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi)


#: The first and second derivative of each function, from its argument x and its value y.
_DERIVATIVES: dict[np.ufunc, Callable[[Array, Array], tuple[Value, Value]]] = {
    np.absolute: lambda x, y: (np.copysign(1.0, x), 0.0),
    np.sin: lambda x, y: (np.cos(x), -y),
    np.cos: lambda x, y: (-np.sin(x), -y),
    np.sinh: lambda x, y: (np.cosh(x), y),
    np.arcsin: lambda x, y: (slope := ((1.0 - x) * (1.0 + x)) ** -0.5, x * slope**3),
    np.arcsinh: lambda x, y: (slope := 1.0 / np.hypot(1.0, x), -x * slope**3),
    np.tanh: lambda x, y: (slope := np.cosh(x) ** -2.0, -2.0 * y * slope),
    np.arctanh: lambda x, y: (slope := 1.0 / ((1.0 - x) * (1.0 + x)), 2.0 * x * slope * slope),
    special.expit: lambda x, y: (slope := _expit_slope(x), -slope * np.tanh(x / 2)),
    special.log_expit: lambda x, y: (special.expit(-x), -_expit_slope(x)),
    special.gammaln: lambda x, y: (special.digamma(x), special.zeta(2.0, x)),
    special.digamma: lambda x, y: (special.zeta(2.0, x), -2.0 * special.zeta(3.0, x)),
    special.ndtr: lambda x, y: (slope := _normal_density(x), -x * slope),
    special.ndtri: lambda x, y: (slope := 1.0 / _normal_density(y), y * slope * slope),
    special.log_ndtr: _log_ndtr_derivatives,
    special.ndtri_exp: _ndtri_exp_derivatives,
}


def spliced(choose: Callable[[Value, Value], Value], a: Value, b: Value) -> Value:
    """Apply a function that takes each element from one of two arrays, also to jets."""
    if not any_jet(a, b):
        return choose(a, b)
    a, b = as_jet(a), as_jet(b)

    def entries(left: _Entries, right: _Entries) -> _Entries:
        return {k: choose(left.get(k, 0.0), right.get(k, 0.0)) for k in left | right}

    return Jet(choose(a.value, b.value), entries(a.first, b.first), entries(a.second, b.second))


def _where(condition: Array, a: Value, b: Value) -> Jet:
    return spliced(partial(np.where, condition), a, b)


def _on_values(ufunc: np.ufunc) -> Callable[..., Array]:
    return lambda *inputs: ufunc(*map(value_of, inputs))


_UFUNCS: dict[np.ufunc, Callable[..., Value]] = {
    np.add: lambda a, b: a + b if isinstance(a, Jet) else b + a,
    np.subtract: lambda a, b: a - b if isinstance(a, Jet) else b.__rsub__(a),
    np.multiply: lambda a, b: a * b if isinstance(a, Jet) else b * a,
    np.true_divide: lambda a, b: a / b if isinstance(a, Jet) else b.__rtruediv__(a),
    np.negative: operator.neg,
    np.power: _power,
    np.sqrt: lambda x: _power(x, 0.5),
    np.exp: _exp,
    np.expm1: _expm1,
    np.log: lambda x: _log(x, np.log(x.value), x.value),
    np.log1p: lambda x: _log(x, np.log1p(x.value), 1.0 + x.value),
    special.betaln: lambda a, b: special.gammaln(a) + special.gammaln(b) - special.gammaln(a + b),
    **{ufunc: with_derivatives(slopes)(ufunc) for ufunc, slopes in _DERIVATIVES.items()},
    # At a tie the two pick different arguments, so their sum keeps its derivatives.
    np.maximum: lambda a, b: _where(value_of(a) >= value_of(b), a, b),
    np.minimum: lambda a, b: _where(value_of(a) >= value_of(b), b, a),
    **{
        ufunc: _on_values(ufunc)
        for ufunc in (np.less, np.less_equal, np.greater, np.greater_equal, np.isfinite, np.isnan)
    },
}
