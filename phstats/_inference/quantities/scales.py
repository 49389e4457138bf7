"""Scales that map a quantity's range onto the whole line, so that no limit can leave the range."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special

from ..._numerics.jet import Array, Jet, Value

_Map = Callable[[Value, Array, Array], Value]
#: Each link and its inverse, on the range from a to b. All increase. The last two are log H.
_LINKS: dict[str, tuple[_Map, _Map]] = {
    "identity": (lambda x, a, b: x, lambda y, a, b: y),
    "log": (lambda x, a, b: np.log(x - a), lambda y, a, b: a + np.exp(y)),
    "mirrored log": (lambda x, a, b: -np.log(b - x), lambda y, a, b: b - np.exp(-y)),
    "logit": (
        lambda x, a, b: np.log(x - a) - np.log(b - x),
        lambda y, a, b: np.minimum(a + (b - a) * special.expit(y), b),
    ),
    "sf": (lambda x, a, b: -np.log(-np.log(x)), lambda y, a, b: np.exp(-np.exp(-y))),
    "cdf": (lambda x, a, b: np.log(-np.log1p(-x)), lambda y, a, b: -np.expm1(-np.exp(y))),
}
ALL = slice(None)


class Scale(NamedTuple):
    """A range and the name of a link for each column. `columns` says whose each value is."""

    low: Array
    high: Array
    links: Array

    @classmethod
    def between(cls, low: Value, high: Value, count: int, links: Any = "") -> Self:
        """A column with no name in `links` gets the log, the logit or none, as its range needs."""
        low, high = np.full(count, low, float), np.full(count, high, float)
        usual = np.array(list(_LINKS))[np.isfinite(low) + 2 * np.isfinite(high)]
        return cls(low, high, np.where(np.equal(links, ""), usual, links))

    def _apply(self, which: int, x: Value, columns: Any) -> Value:
        low, high, links = (field[columns] for field in self)
        first, *others = np.unique(self.links)
        result = _LINKS[first][which](x, low, high)
        for name in others:
            result = np.where(links == name, _LINKS[name][which](x, low, high), result)
        return result

    def link(self, x: Array, columns: Any = ALL) -> Array:
        linked = self._apply(0, np.clip(x, self.low[columns], self.high[columns]), columns)
        return np.where((self.low == self.high)[columns], np.inf, linked)

    def inverse(self, linked: Value, columns: Any = ALL) -> Value:
        return self._apply(1, linked, columns)

    def inverse_with_slope(self, linked: Array) -> tuple[Array, Array]:
        """The slope is zero at an end of the range, where the formulas give 0 times inf."""
        jet = self.inverse(Jet.variable(linked, -1))
        return jet.value, np.where(np.isnan(jet.first[-1]), 0.0, jet.first[-1])
