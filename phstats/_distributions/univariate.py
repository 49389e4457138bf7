"""A margin as a `scipy.stats.rv_continuous`, unfrozen and frozen."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from .._dependence.independence import Independence
from .._estimation.model import Model
from .._joint.joint import Joint
from .._margins import functions, moments, scipy_internals
from .._margins.law import Law, Margin
from .._numerics.arrays import as_float, as_parameter
from .._numerics.blocks import elementwise
from .._numerics.jet import Array, Value
from .._numerics.subsets import by_case
from .arguments import draw_shape, expected_information, random_source, show_arguments
from .fitting import UnivariateFitting

Function = Callable[[Margin, Array], Array]


def _admissible(margin: Margin) -> Value:
    placed = (margin.scale > 0) & (margin.scale < np.inf) & (abs(margin.loc) < np.inf)
    return placed & margin.law.admits(*margin.shapes)


def _apply(function: Function, margin: Margin, valid: Value, x: Array) -> Array:
    """Evaluate in blocks. Invalid parameters give NaN, as in scipy."""

    def block(x: Array, loc: Value, scale: Value, *shapes: Value) -> Array:
        return function(Margin(margin.law, shapes, loc, scale), x)

    def guarded(x: Array, valid: Value, *rest: Value) -> Array:
        valid = np.broadcast_to(valid, x.shape)
        return by_case(
            valid, lambda ok, x, *rest: block(np.atleast_1d(x), *rest) if ok else np.nan, x, *rest
        )

    arguments = margin.loc, margin.scale, *margin.shapes
    if valid is np.True_ or np.all(valid):
        return elementwise(block, x, *arguments)[()]
    return elementwise(guarded, x, valid, *arguments)[()]


class _Methods:
    """What the unfrozen and the frozen law share. A frozen law's methods take no parameters."""

    def _bind(self, args: Sequence[Any], kwds: Mapping[str, Any]) -> tuple[Margin, Value]:
        """The margin that a call's parameters give, and where they are valid."""
        raise NotImplementedError

    def _call(self, function: Function, x: ArrayLike, args: Any, kwds: Any) -> Array:
        return _apply(function, *self._bind(args, kwds), as_float(x, "x"))

    def pdf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Array:
        """Probability density at `x`."""
        return self._call(functions.pdf, x, args, kwds)

    def logpdf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Array:
        """Log of the probability density at `x`."""
        return self._call(functions.logpdf, x, args, kwds)

    def cdf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Array:
        """Probability of a value at or below `x`."""
        return self._call(functions.cdf, x, args, kwds)

    def logcdf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Array:
        """Log of the probability of a value at or below `x`."""
        return self._call(functions.logcdf, x, args, kwds)

    def sf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Array:
        """Probability of a value above `x`."""
        return self._call(functions.sf, x, args, kwds)

    def logsf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Array:
        """Log of the probability of a value above `x`."""
        return self._call(functions.logsf, x, args, kwds)

    def ppf(self, q: ArrayLike, *args: Any, **kwds: Any) -> Array:
        """Quantile with probability `q` below it."""
        return self._call(functions.ppf, q, args, kwds)

    def isf(self, q: ArrayLike, *args: Any, **kwds: Any) -> Array:
        """Quantile with probability `q` above it."""
        return self._call(functions.isf, q, args, kwds)

    def hazard(self, x: ArrayLike, *args: Any, **kwds: Any) -> Array:
        """Hazard rate at `x`: ``pdf / sf``, also where both underflow."""
        return self._call(functions.hazard, x, args, kwds)

    def cumulative_hazard(self, x: ArrayLike, *args: Any, **kwds: Any) -> Array:
        """Cumulative hazard at `x`: ``-logsf``."""
        return self._call(functions.cumulative_hazard, x, args, kwds)

    def fisher_information(self, *args: Any, **kwds: Any) -> Array:
        """Expected information in one observation, on the shapes, loc and scale.

        Where the support starts at loc, loc is left out: its information is rarely finite.
        """
        margin = _require_valid(*self._bind(args, kwds))
        model = Model.univariate(margin.law)
        held = ["loc"] if margin.law.bounds[0] == 0 else []
        return expected_information(model, _as_joint(margin), held)


def _require_valid(margin: Margin, valid: Value) -> Margin:
    if not np.all(valid):
        domains = [f"{shape.name} in {shape.domain}" for shape in margin.law.shapes]
        needs = ", ".join([*domains, "a finite loc and a positive scale"])
        raise ValueError(f"Domain error in arguments: `{margin.law.name}` needs {needs}.")
    return margin


def _as_joint(margin: Margin) -> Joint:
    return Joint([margin], Independence(), ())


def _draw(margin: Margin, valid: Value, size: Any, rng: Any) -> Array:
    joint = _as_joint(_require_valid(margin, valid))
    return joint.draw(draw_shape(size, joint.shape), rng)[..., 0][()]


def _hook(function: Function) -> Callable[..., Array]:
    """scipy's own code calls the underscored methods, with the shapes by position or by name."""

    def hook(self: "Univariate", x: Array, *args: Any, **kwds: Any) -> Array:
        return self._call(function, x, args, kwds)

    return hook


class Univariate(_Methods, UnivariateFitting, stats.rv_continuous):
    """A continuous law, given by its cumulative hazard."""

    def __init__(self, law: Law, doc: str | None = None, **options: Any) -> None:
        self._law = law
        shapes = ", ".join(shape.name for shape in law.shapes) or None
        low, high = law.bounds
        super().__init__(**{"name": law.name, "shapes": shapes, "a": low, "b": high} | options)
        self.__doc__ = doc or self.__doc__

    def __repr__(self) -> str:
        return f"<phstats {self.name}>"

    def _updated_ctor_param(self) -> dict[str, Any]:
        return super()._updated_ctor_param() | {"law": self._law, "doc": self.__doc__}

    @cached_property
    def _model(self) -> Model:
        return Model.univariate(self._law)

    def _bind(self, args: Sequence[Any], kwds: Mapping[str, Any]) -> tuple[Margin, Value]:
        shapes, loc, scale = self._parse_args(*args, **kwds)
        *shapes, loc, scale = map(as_parameter, (*shapes, loc, scale), self._model.order)
        margin = Margin(self._law, shapes, loc, scale)
        return margin, _admissible(margin)

    def _shapes(self, args: Sequence[Any], kwds: dict[str, Any]) -> Sequence[Value]:
        kwds.pop("moments", None)
        return self._bind(args, kwds)[0].shapes

    _pdf, _logpdf = _hook(functions.pdf), _hook(functions.logpdf)
    _cdf, _logcdf = _hook(functions.cdf), _hook(functions.logcdf)
    _sf, _logsf = _hook(functions.sf), _hook(functions.logsf)
    _ppf, _isf = _hook(functions.ppf), _hook(functions.isf)

    def _shape_info(self) -> list[Any]:
        return [scipy_internals.shape_info(shape) for shape in self._law.shapes]

    def _argcheck(self, *args: Any) -> Value:
        return np.asarray(self._bind(args, {})[1])[()]

    def _get_support(self, *args: Any, **kwds: Any) -> tuple[Value, Value]:
        with np.errstate(all="ignore"):
            return self._law.support(*self._shapes(args, kwds))

    def _rvs(self, *args: Any, size: Any = None, random_state: Any = None, **kwds: Any) -> Array:
        return _draw(*self._bind(args, kwds), size, random_state)

    def _stats(self, *args: Any, **kwds: Any) -> tuple[Array, ...]:
        with np.errstate(all="ignore"):
            return moments.describe(self._law, *self._shapes(args, kwds))

    def _munp(self, order: int, *args: Any, **kwds: Any) -> Array:
        with np.errstate(all="ignore"):
            return moments.raw_moment(self._law, order, *self._shapes(args, kwds))

    def _entropy(self, *args: Any, **kwds: Any) -> Array:
        with np.errstate(all="ignore"):
            return moments.entropy(self._law, *self._shapes(args, kwds))

    def rvs(self, *args: Any, size: Any = None, random_state: Any = None, **kwds: Any) -> Array:
        """Random draws, of shape `size`, from the generator or seed `random_state`."""
        if len(args) == self.numargs + 3:  # scipy takes size by position too
            *args, size = args  # type: ignore[assignment]
        return _draw(*self._bind(args, kwds), size, random_source(random_state, self.random_state))

    def freeze(self, *args: Any, **kwds: Any) -> "FrozenUnivariate":
        """Fix the parameters."""
        return FrozenUnivariate(self, args, kwds)


class FrozenUnivariate(_Methods, scipy_internals.FrozenContinuous):
    """A law with fixed parameters. Unlike scipy's, it does not rebuild its family."""

    def __init__(self, dist: Univariate, args: Sequence[Any], kwds: dict[str, Any]) -> None:
        self.dist, self.args, self.kwds = dist, tuple(args), kwds
        self._margin, self._valid = dist._bind(args, kwds)
        self._random_state = None

    def __repr__(self) -> str:
        values = self.dist._model.values(_as_joint(self._margin))
        return f"{self.dist.name}({show_arguments(values)})"

    def _bind(self, args: Sequence[Any], kwds: Mapping[str, Any]) -> tuple[Margin, Value]:
        if args or kwds:
            raise TypeError("A frozen law's methods take no parameters.")
        return self._margin, self._valid

    @property
    def a(self) -> Value:
        return self.dist._get_support(*self._margin.shapes)[0]

    @property
    def b(self) -> Value:
        return self.dist._get_support(*self._margin.shapes)[1]

    @property
    def random_state(self) -> Any:
        return self._random_state or self.dist.random_state

    @random_state.setter
    def random_state(self, seed: Any) -> None:
        self._random_state = random_source(seed, None)

    def rvs(self, size: Any = None, random_state: Any = None) -> Array:
        """Random draws, of shape `size`, from the generator or seed `random_state`."""
        return _draw(
            self._margin, self._valid, size, random_source(random_state, self.random_state)
        )


@lru_cache(maxsize=128)
def _family_of(law: Law) -> Univariate:
    return Univariate(law)


def freeze_margin(margin: Margin) -> FrozenUnivariate:
    return _family_of(margin.law)(*margin.shapes, loc=margin.loc, scale=margin.scale)
