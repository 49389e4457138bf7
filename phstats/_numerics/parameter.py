"""A named real number with a domain, and its maps to the real line."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from .jet import Jet, Value, value_of


@dataclass(frozen=True)
class Parameter:
    name: str
    low: float = 0.0
    high: float = np.inf
    closed: tuple[bool, bool] = (False, False)
    #: A fit looks between these bounds, and reports an estimate on one as an edge. By default they
    #: are 1e-6 inside a finite end of the domain, and 1e6 towards an infinite one.
    search: tuple[float, float] = (np.nan, np.nan)
    #: What a model tends to at each search bound, as a clause.
    edges: tuple[str, str] = ("", "")
    #: Where a likelihood is smooth in the value at `low`, Newton's method creeps there on the
    #: log scale. On log(value - low + offset) it arrives in a step or two.
    offset: float = 0.0
    #: The smooth edge is the upper one, so the offset goes on the reciprocal.
    inverted: bool = False
    #: The value that a fit holds it at, unless the user frees it.
    held: float | None = None

    def __post_init__(self) -> None:
        if self.search[0] != self.search[0]:
            low = self.low + 1e-6 if self.low > -np.inf else min(self.high, 0.0) - 1e6
            high = self.high - 1e-6 if self.high < np.inf else max(self.low, 0.0) + 1e6
            object.__setattr__(self, "search", (low, high))

    @property
    def domain(self) -> str:
        return f"{'(['[self.closed[0]]}{self.low:g}, {self.high:g}{')]'[self.closed[1]]}"

    def admits(self, value: Value) -> Value:
        above = value >= self.low if self.closed[0] else value > self.low
        return above & (value <= self.high if self.closed[1] else value < self.high)

    def require(self, value: Value) -> None:
        if isinstance(value, float) and self.low < value < self.high:
            return
        valid = self.admits(value)
        if valid is not np.True_ and not np.all(valid):
            bad = np.asarray(value)[~np.asarray(valid)].flat[0]
            raise ValueError(f"`{self.name}` must be in {self.domain}, not {bad}.")

    def to_search(self, value: Value) -> Value:
        """The coordinate in which a fit moves."""
        if self.inverted:
            return -np.log(1.0 / (value - self.low) + self.offset)
        if self._bounded and any(self.closed):  # the search can reach an end that is closed
            return value if self.closed[0] else np.log(value - self.low)
        return self.link(value if self._bounded else value + self.offset)

    def from_search(self, coordinate: Value) -> Value:
        if self.inverted:
            return self._from_reciprocal(coordinate)
        if self._bounded and any(self.closed):
            return coordinate if self.closed[0] else self.low + np.exp(coordinate)
        if self.low > -np.inf and not self._bounded:
            return np.exp(coordinate) + (self.low - self.offset)
        return self.inverse_link(coordinate)

    def _from_reciprocal(self, coordinate: Value) -> Value:
        decay = np.exp(-value_of(coordinate))
        excess = 1.0 / (decay - self.offset)
        if not isinstance(coordinate, Jet):
            return self.low + excess
        share = decay * excess
        return coordinate.chain(self.low + excess, share * excess, share * excess * (2 * share - 1))

    def link(self, value: Value) -> Value:
        """Map the open domain onto the whole line, increasingly: by log, logit or not at all."""
        if self._bounded:
            return np.log(value - self.low) - np.log(self.high - value)
        if self.low > -np.inf:
            return np.log(value - self.low)
        return -np.log(self.high - value) if self.high < np.inf else value

    def inverse_link(self, stretched: Value) -> Value:
        if self._bounded:
            return self.low + (self.high - self.low) * special.expit(stretched)
        if self.low > -np.inf:
            return self.low + np.exp(stretched)
        return self.high - np.exp(-stretched) if self.high < np.inf else stretched

    @property
    def _bounded(self) -> bool:
        return self.high - self.low < np.inf


class WideParameter(Parameter):
    """One on the whole line whose limits are far out, so that a fit moves it by factors there."""

    def to_search(self, value: Value) -> Value:
        return np.arcsinh(value)

    def from_search(self, coordinate: Value) -> Value:
        return np.sinh(coordinate)


def real(name: str, bound: float = np.inf) -> Parameter:
    """A parameter on the whole line, sought within `bound` of zero."""
    return Parameter(name, -np.inf, np.inf, search=(-bound, bound))
