"""The methods that an unfrozen and a frozen univariate law share."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._data.arrays import as_float, same_rows
from .._data.frames import index_of
from .._dependence.independence import Independence
from .._estimation.model.model import Model
from .._joint.joint import Joint
from .._margins import functions, moments
from .._margins.functions import Function
from .._margins.law import Margin
from .._numerics.blocks import BLOCK, elementwise
from .._numerics.jet import Array, Value
from .._numerics.subsets import by_case, merge, shape_of
from .._numerics.threads import quietly


def admissible(margin: Margin) -> Value:
    """Where the parameters are valid. It is `np.True_` only if all of them are scalars."""
    placed = (margin.scale > 0) & (margin.scale < np.inf) & (abs(margin.loc) < np.inf)
    return placed & margin.law.admits(*margin.shapes)


def _apply(function: Function, margin: Margin, valid: Value, x: Array) -> Array:
    """Evaluate in blocks. Invalid parameters give NaN, as in scipy."""
    if valid is np.True_ and 0 < x.size <= BLOCK:  # one block, and nothing to broadcast
        return quietly(function, margin, x.flatten()).reshape(x.shape)[()]

    def block(x: Array, loc: Value, scale: Value, *shapes: Value) -> Array:
        return function(Margin(margin.law, shapes, loc, scale), x)

    def guarded(x: Array, valid: Value, *rest: Value) -> Array:
        x, valid = np.broadcast_arrays(x, valid)
        return by_case(
            valid, lambda ok, x, *rest: block(np.atleast_1d(x), *rest) if ok else np.nan, x, *rest
        )

    arguments = margin.loc, margin.scale, *margin.shapes
    if np.count_nonzero(valid) == valid.size:
        return elementwise(block, x, *arguments)[()]
    return elementwise(guarded, x, valid, *arguments)[()]


def _summarise(function: Callable[[Margin], Sequence[Value]], margin: Margin, valid: Value) -> Any:
    """Give each of the function's results the parameters' shape, with NaN for invalid ones."""
    with np.errstate(all="ignore"):
        if valid is np.True_:
            return tuple(np.float64(value) for value in function(margin))
        shape = shape_of(valid, *margin.shapes)
        if np.all(valid):
            return tuple(np.full(shape, value)[()] for value in function(margin))
        index = np.flatnonzero(np.broadcast_to(valid, shape))
        *shapes, loc, scale = (
            np.broadcast_to(x, shape).take(index)
            for x in (*margin.shapes, margin.loc, margin.scale)
        )
        found = function(Margin(margin.law, shapes, loc, scale))
        return tuple(np.where(valid, merge(shape, [(index, x)]), np.nan)[()] for x in found)


def _support(margin: Margin) -> list[Value]:
    return [end * margin.scale + margin.loc for end in margin.law.support(*margin.shapes)]


def _describe(chosen: Sequence[int], margin: Margin) -> list[Value]:
    law, shapes, loc, scale = margin
    mean, variance, *rest = moments.describe(law, *shapes, order=chosen[-1] + 1)
    described = mean * scale + loc, variance * scale * scale, *rest
    return [described[i] for i in chosen]


def _moment(order: int, margin: Margin) -> list[Value]:
    law, shapes, loc, scale = margin
    return [moments.raw_moment(law, order, *shapes, centre=-loc / scale) * scale**order]


def _entropy(margin: Margin) -> list[Value]:
    return [moments.entropy(margin.law, *margin.shapes) + np.log(margin.scale)]


class UnivariateMethods:
    """What the unfrozen and the frozen law share. A frozen law's methods take no parameters."""

    #: The labels of the rows of covariates that the parameters belong to, if they had any.
    _index: Any = None

    def _bind(self, args: Sequence[Any], kwds: Mapping[str, Any]) -> tuple[Margin, Value]:
        """The margin that a call's parameters give, and where they are valid."""
        raise NotImplementedError

    def _call(self, function: Function, x: ArrayLike, args: Any, kwds: Any) -> Array:
        if self._index is not None:
            same_rows(self._index, index_of(x), "x")
        return _apply(function, *self._bind(args, kwds), as_float(x, "x"))

    def pdf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Value:
        """Probability density at `x`."""
        return self._call(functions.pdf, x, args, kwds)

    def logpdf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Value:
        """Log of the probability density at `x`."""
        return self._call(functions.logpdf, x, args, kwds)

    def cdf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Value:
        """Probability of a value at or below `x`."""
        return self._call(functions.cdf, x, args, kwds)

    def logcdf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Value:
        """Log of the probability of a value at or below `x`."""
        return self._call(functions.logcdf, x, args, kwds)

    def sf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Value:
        """Probability of a value above `x`."""
        return self._call(functions.sf, x, args, kwds)

    def logsf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Value:
        """Log of the probability of a value above `x`."""
        return self._call(functions.logsf, x, args, kwds)

    def ppf(self, q: ArrayLike, *args: Any, **kwds: Any) -> Value:
        """Quantile with probability `q` below it."""
        return self._call(functions.ppf, q, args, kwds)

    def isf(self, q: ArrayLike, *args: Any, **kwds: Any) -> Value:
        """Quantile with probability `q` above it."""
        return self._call(functions.isf, q, args, kwds)

    def hazard(self, x: ArrayLike, *args: Any, **kwds: Any) -> Value:
        """Hazard rate at `x`: ``pdf / sf``, also where both underflow."""
        return self._call(functions.hazard, x, args, kwds)

    def cumulative_hazard(self, x: ArrayLike, *args: Any, **kwds: Any) -> Value:
        """Cumulative hazard at `x`: ``-logsf``."""
        return self._call(functions.cumulative_hazard, x, args, kwds)

    def median(self, *args: Any, **kwds: Any) -> Value:
        """Median."""
        return self.ppf(0.5, *args, **kwds)

    def interval(self, confidence: ArrayLike, *args: Any, **kwds: Any) -> tuple[Value, Value]:
        """The range that holds probability `confidence`, with equal tails on either side."""
        level = as_float(confidence, "confidence")
        if ((level < 0) | (level > 1)).any():
            raise ValueError("`confidence` must be between 0 and 1.")
        bound, tail = self._bind(args, kwds), np.asarray((1 - level) / 2)
        return _apply(functions.ppf, *bound, tail), _apply(functions.isf, *bound, tail)

    def support(self, *args: Any, **kwds: Any) -> tuple[Value, Value]:
        """The ends of the support."""
        return _summarise(_support, *self._bind(args, kwds))

    def stats(self, *args: Any, moments: str = "mv", **kwds: Any) -> Any:
        """Mean (m), variance (v), skewness (s) and excess kurtosis (k), as named in `moments`.

        One that diverges is infinite, and one that is undefined is NaN.
        """
        if args and isinstance(args[-1], str):
            args, moments = args[:-1], args[-1]
        if not moments or set(moments) - set("mvsk"):
            raise ValueError(f"`moments` must be made of the letters m, v, s and k: {moments!r}.")
        chosen = [i for i, letter in enumerate("mvsk") if letter in moments]
        found = _summarise(partial(_describe, chosen), *self._bind(args, kwds))
        return found if len(found) > 1 else found[0]

    def mean(self, *args: Any, **kwds: Any) -> Value:
        """Mean."""
        return self.stats(*args, moments="m", **kwds)

    def var(self, *args: Any, **kwds: Any) -> Value:
        """Variance."""
        return self.stats(*args, moments="v", **kwds)

    def std(self, *args: Any, **kwds: Any) -> Value:
        """Standard deviation."""
        return np.sqrt(self.var(*args, **kwds))

    def moment(self, order: int, *args: Any, **kwds: Any) -> Value:
        """Mean of the power `order`, a non-negative integer."""
        if not (order >= 0 and float(order).is_integer()):
            raise ValueError(f"`order` must be a non-negative integer, not {order}.")
        return _summarise(partial(_moment, int(order)), *self._bind(args, kwds))[0]

    def entropy(self, *args: Any, **kwds: Any) -> Value:
        """Differential entropy, in nats."""
        return _summarise(_entropy, *self._bind(args, kwds))[0]

    def fisher_information(self, *args: Any, **kwds: Any) -> Array:
        """Expected information in one observation, on the shapes, loc and scale.

        Where the support starts at loc, loc is left out: its information is rarely finite.
        """
        margin = require_valid(*self._bind(args, kwds))
        model = Model.univariate(margin.law)
        held = ["loc"] if margin.law.bounds[0] == 0 else []
        return model.expected_information(as_joint(margin), held)


def require_valid(margin: Margin, valid: Value) -> Margin:
    if valid is not np.True_ and not np.all(valid):
        domains = [f"{shape.name} in {shape.domain}" for shape in margin.law.shapes]
        needs = ", ".join([*domains, "a finite loc and a positive scale"])
        raise ValueError(f"Domain error in arguments: `{margin.law.name}` needs {needs}.")
    return margin


def as_joint(margin: Margin) -> Joint:
    return Joint([margin], Independence(), ())
