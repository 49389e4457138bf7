"""The interface of a margin."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._numerics.complement import LOG_RANGE, complement, mirror
from .._numerics.jet import Array, Value, value_of
from .._numerics.parameter import Parameter
from .._numerics.quadrature import legendre
from .._numerics.ranges import greatest, least, within
from .._numerics.special import log1mexp, log_sum_first_axis
from .._numerics.subsets import recompute, shape_of
from .chart import Chart, Transformation

#: A cumulative hazard below this may have lost digits to underflow.
TINY = 1e-290
#: Two cumulative hazards closer than this, relatively, are not subtracted.
NARROW = 2e-3
#: Where -log(cdf) is above this, H has underflowed and log h - log H starts to cancel.
DEEP = 1e3

_lenient = ContextVar("lenient", default=False)


class OutOfReach(ValueError):
    """A value lies so far in a baseline's tail that the baseline's own functions cannot give it."""


@contextmanager
def nan_if_out_of_reach() -> Iterator[None]:
    """In this thread, give NaN in the places that would raise `OutOfReach`."""
    token = _lenient.set(True)
    try:
        yield
    finally:
        _lenient.reset(token)


def refusing() -> bool:
    return not _lenient.get()


def refuse(message: str) -> None:
    if refusing():
        raise OutOfReach(message)


class Limit(NamedTuple):
    """The law that a margin tends to at an edge, and that law's own parameters."""

    name: str
    parameters: dict[str, Value]


@dataclass(frozen=True)
class Law(ABC):
    """A continuous law with loc 0 and scale 1, given by its cumulative hazard H and hazard h.

    A subclass with fields of its own is a frozen dataclass too. Only three members are required.
    `z` is an array of one or more axes and the shapes, which are valid, broadcast against it.
    Callers silence floating-point warnings. Methods that take `z` take jets too: either they are
    written in NumPy's ufuncs, or they go through `differentiate`.
    """

    # Required.

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        """H and log h. Only values inside the support, and log h at its start, are used."""

    @abstractmethod
    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        """The z at which log H is `log_cumulative`; -inf and inf give the support's ends."""

    # The domain: by default no shapes, and the whole line.

    @property
    def shapes(self) -> tuple[Parameter, ...]:
        return ()

    @property
    def bounds(self) -> tuple[float, float]:
        """The tightest interval that holds the support for all shapes."""
        return -np.inf, np.inf

    def support(self, *shapes: Value) -> tuple[Value, Value]:
        """The ends of the support, with their derivatives if the shapes are jets."""
        return self.bounds

    def admits(self, *shapes: Value) -> Value:
        valid: Value = np.True_
        for parameter, value in zip(self.shapes, shapes):
            valid = valid & parameter.admits(value)
        return valid

    # Optional, for digits far in the lower tail.

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        """log H at points inside the support where H is below `TINY`."""
        return np.log(self._hazards(z, *shapes)[0])

    def _log_tiny_growth(self, z: Value, *shapes: Value) -> Value:
        """log(h / H) where H underflows. Laws with a light lower tail avoid the subtraction."""
        return self.hazards(z, *shapes)[1] - self.log_cumulative_hazard(z, *shapes)

    # Optional, for speed.

    def _cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        """H at points that are all inside the support. Override it to save the work on log h."""
        return self._hazards(z, *shapes)[0]

    @property
    def unimodal(self) -> bool:
        """Whether `guesses` lead to every maximum of a likelihood, so a fit looks no farther."""
        return False

    @property
    def given_by_cdf(self) -> bool:
        """Whether `reversed_cumulative` and `reversed_inverse` are the shorter formulas."""
        return False

    @property
    def logarithm(self) -> "Law | None":
        """The law of log Z, with the same shapes. A fit then takes the data's logs only once."""
        return None

    def closed_anchor(self, *shapes: Value) -> tuple[Value, Value] | None:
        """The z at which H is 1 and log h there, in closed forms that take jets.

        A law may give another point that stays near its body, if that suits a search better.
        """
        return None

    def rough_inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        """`inverse`, as nearly as a starting value needs it."""
        return self.inverse(log_cumulative, *shapes)

    def closed_moments(self, *shapes: Value) -> tuple[Value, ...]:
        """Mean, variance, skewness and excess kurtosis, as far as they have closed forms."""
        return ()

    # Optional, for fits.

    def guesses(self, x: Array) -> Sequence[Sequence[Value]]:
        """Starting shapes for the samples in the rows of `x`, most likely first.

        Where `bounds` starts at zero, `x` is the distance above loc. With no guesses, the fit
        screens a grid.
        """
        return []

    def limit(self, shape: int, upper: bool, margin: "Margin") -> Limit | None:
        """The law that `margin` tends to at a search bound of one shape, where it is known."""
        return None

    @property
    def exact_derivatives(self) -> bool:
        return True

    @property
    def costly_tails(self) -> bool:
        """Whether H costs much more than the density, so that only censored rows should ask."""
        return not self.exact_derivatives

    @property
    def held(self) -> Mapping[str, float]:
        """Values of loc and scale that a fit holds, because the shapes already do their work."""
        return {}

    @property
    def covariate_shape(self) -> str | None:
        """The shape that covariates act on by default, in place of loc or scale."""
        return None

    @property
    def odds_intercept(self) -> str | None:
        """The shape that is added to the log odds of failure at every time, if there is one."""
        return None

    def for_data(self, events: Array, weights: Array | None) -> "Law":
        """The law to fit to a sample with these event times: a spline places its knots."""
        return self

    @property
    def chart(self) -> Chart | None:
        return None

    @property
    def transformation(self) -> Transformation | None:
        return None

    @property
    def hazard_intercept(self) -> str | None:
        """The parameter, if any, that can multiply the hazard: "loc", "scale" or a shape."""
        return None

    def hazard_slope(self, shapes: Sequence[Value], scale: Value) -> Value:
        """How far the link of `hazard_intercept` must move to multiply the hazard by e."""
        return 1.0

    # What callers use. These follow from the above; a law with a shorter formula overrides them.

    def hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        """H and log h on the whole line."""
        cumulative, log_hazard = self._hazards(z, *shapes)
        low, high = self.support(*map(value_of, shapes))
        z = value_of(z)
        if within(z, low, high):
            return cumulative, log_hazard
        below, above = z <= low, z >= high
        if below.any():
            cumulative = np.where(below, 0.0, cumulative)
            outside = (z < low) | (z == -np.inf) | below & np.isnan(log_hazard)
            log_hazard = np.where(outside, -np.inf, log_hazard)
        if above.any():
            cumulative = np.where(above, np.inf, cumulative)
            log_hazard = np.where(above & (z < np.inf), np.inf, log_hazard)
        return cumulative, log_hazard

    def cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        if within(value_of(z), *self.support(*map(value_of, shapes))):
            return self._cumulative_hazard(z, *shapes)
        return self.hazards(z, *shapes)[0]

    def log_cumulative_hazard(self, z: Value, *shapes: Value, known: Value = None) -> Value:
        """log H, also where H underflows. Pass H as `known` if it is at hand."""
        cumulative = self.cumulative_hazard(z, *shapes) if known is None else known
        if least(value_of(cumulative)) > TINY:
            return np.log(cumulative)
        tiny = cumulative < TINY
        tiny &= z > self.support(*map(value_of, shapes))[0]
        return recompute(np.log(cumulative), tiny, self._log_tiny_cumulative_hazard, z, *shapes)

    def reversed_cumulative(self, z: Array, *shapes: Value) -> Array:
        """-log(cdf), on arrays only."""
        cumulative = self.cumulative_hazard(z, *shapes)
        if within(cumulative, TINY, LOG_RANGE):
            return complement(cumulative)
        depth = np.where(cumulative > LOG_RANGE, np.exp(-cumulative), complement(cumulative))
        tiny = (cumulative < TINY) & (z > self.support(*shapes)[0])
        return -recompute(-depth, tiny, self._log_tiny_cumulative_hazard, z, *shapes)

    def reversed_inverse(self, log_reversed: Array, *shapes: Value) -> Array:
        """The z at which log(-log(cdf)) is `log_reversed`."""
        return self.inverse(mirror(log_reversed), *shapes)

    def log_density(self, z: Value, *shapes: Value) -> Value:
        cumulative, log_hazard = self.hazards(z, *shapes)
        density = log_hazard - cumulative
        if greatest(value_of(cumulative)) < np.inf:
            return density
        return np.where(cumulative >= np.inf, -np.inf, density)

    def log_increment(self, z: Value, upper: Value, width: Value, *shapes: Value) -> Value:
        """log(H(upper) - H(z)), where `width` is ``upper - z`` without its rounding."""
        log_end = self.log_cumulative_hazard(upper, *shapes)
        log_start = self.log_cumulative_hazard(z, *shapes)
        growth = log_end - log_start
        inside = np.isfinite(growth)
        increment = np.where(inside, log_end + log1mexp(growth), log_end)
        return recompute(increment, growth < NARROW, self.log_narrow_increment, z, width, *shapes)

    def log_narrow_increment(self, z: Value, width: Value, *shapes: Value) -> Value:
        """`log_increment` as the integral of h, where H grows by less than the share `NARROW`."""
        nodes, weights = (rule[:, None] for rule in legendre(6))
        points = z + width * nodes + np.zeros(shape_of(*shapes))
        log_hazard = self.hazards(points, *shapes)[1]
        return np.log(width) + log_sum_first_axis(log_hazard + np.log(weights))


class Margin(NamedTuple):
    """A law with values for its parameters."""

    law: Law
    shapes: Sequence[Value]
    loc: Value = 0.0
    scale: Value = 1.0

    @property
    def _standard(self) -> bool:
        scalars = isinstance(self.loc, float) and isinstance(self.scale, float)
        return scalars and self.loc == 0 and self.scale == 1

    def standardise(self, x: Value) -> Value:
        return x if self._standard else (x - self.loc) / self.scale

    def place(self, z: Array) -> Array:
        return z if self._standard else z * self.scale + self.loc

    def quantile(self, log_cumulative: Array) -> Array:
        return self.place(self.law.inverse(log_cumulative, *self.shapes))
