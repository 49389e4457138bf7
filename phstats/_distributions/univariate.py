"""A margin as a `scipy.stats.rv_continuous`, unfrozen and frozen."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import stats

from .._data.arrays import as_flag, as_float, as_parameter
from .._joint.joint import Joint
from .._margins import functions, scipy_internals
from .._margins.expectation import expect
from .._margins.functions import Function
from .._margins.law import Law, Margin
from .._numerics.blocks import cut, fill_random, flatten
from .._numerics.jet import Array, Value
from .arguments import draw_shape, random_source, show_arguments
from .univariate_fitting import UnivariateFitting
from .univariate_methods import UnivariateMethods, admissible, as_joint, require_valid


def _draw(margin: Margin, valid: Value, size: Any, rng: Any) -> Array:
    law, shapes, loc, scale = require_valid(margin, valid)
    shape = draw_shape(size, valid.shape)
    flat = [flatten(x, shape) for x in (loc, scale, *shapes)] if valid.shape else []

    def block(rows: slice, rng: Any) -> Array:
        part = margin
        if flat:
            loc, scale, *shapes = (cut(x, rows) for x in flat)
            part = Margin(law, shapes, loc, scale)
        uniform = rng.random(rows.stop - rows.start)
        uniform += 2.0**-55  # lifts a zero, whose quantile is infinite, and rounds nothing to 1
        return functions.isf(part, uniform)

    return fill_random(block, rng, shape)[()]


def _hook(function: Function) -> Callable[..., Array]:
    """scipy's own code calls the underscored methods, with the shapes by position or by name."""

    def hook(self: "Univariate", x: Array, *args: Any, **kwds: Any) -> Array:
        return self._call(function, x, args, kwds)

    return hook


class Univariate(UnivariateMethods, UnivariateFitting, stats.rv_continuous):
    """A continuous law, given by its cumulative hazard."""

    def __init__(self, law: Law, doc: str | None = None, **options: Any) -> None:
        self._law = law
        shapes = ", ".join(shape.name for shape in law.shapes) or None
        low, high = law.bounds
        super().__init__(**{"name": law.name, "shapes": shapes, "a": low, "b": high} | options)
        self.__doc__ = doc or self.__doc__

    def __repr__(self) -> str:
        return f"<phstats {self.name}>"

    @property
    def knots(self) -> Array:
        """The times of a spline's knots, also under `cure` or `phf`."""
        law: Any = self._law
        while hasattr(law, "baseline"):
            law = law.baseline
        return np.array(law.knots)

    def _updated_ctor_param(self) -> dict[str, Any]:
        return super()._updated_ctor_param() | {"law": self._law, "doc": self.__doc__}

    def _bind(self, args: Sequence[Any], kwds: Mapping[str, Any]) -> tuple[Margin, Value]:
        shapes, loc, scale = self._parse_args(*args, **kwds)
        *shapes, loc, scale = map(as_parameter, (*shapes, loc, scale), self._model.order)
        margin = Margin(self._law, shapes, loc, scale)
        return margin, admissible(margin)

    def _distribution(self, joint: Joint, columns: Any = None) -> "FrozenUnivariate":
        margin = joint.component(0)
        family = self if margin.law == self._law else family_of(margin.law)
        return family(*margin.shapes, loc=margin.loc, scale=margin.scale)

    _pdf, _logpdf = _hook(functions.pdf), _hook(functions.logpdf)
    _cdf, _logcdf = _hook(functions.cdf), _hook(functions.logcdf)
    _sf, _logsf = _hook(functions.sf), _hook(functions.logsf)
    _ppf, _isf = _hook(functions.ppf), _hook(functions.isf)

    def _shape_info(self) -> list[Any]:
        return [scipy_internals.shape_info(shape) for shape in self._law.shapes]

    def _argcheck(self, *args: Any) -> Value:
        return np.asarray(self._bind(args, {})[1])[()]

    def _get_support(self, *args: Any, **kwds: Any) -> tuple[Value, Value]:
        # `stats.truncate` passes its own parameters along with the shapes.
        kwds = {name: value for name, value in kwds.items() if name in self._model.order[:-2]}
        with np.errstate(all="ignore"):
            return self._law.support(*self._bind(args, kwds)[0].shapes)

    def _rvs(self, *args: Any, size: Any = None, random_state: Any = None, **kwds: Any) -> Array:
        return _draw(*self._bind(args, kwds), size, random_state)

    def _stats(self, *args: Any, **kwds: Any) -> tuple[Array, ...]:
        return self.stats(*args, **kwds | {"moments": "mvsk"})

    def _munp(self, order: int, *args: Any, **kwds: Any) -> Array:
        return self.moment(order, *args, **kwds)

    def _entropy(self, *args: Any, **kwds: Any) -> Array:
        return self.entropy(*args, **kwds)

    def rvs(self, *args: Any, size: Any = None, random_state: Any = None, **kwds: Any) -> Value:
        """Random draws, of shape `size`, from the generator or seed `random_state`."""
        if len(args) == self.numargs + 3:  # scipy takes size by position too
            *args, size = args  # type: ignore[assignment]
        return _draw(*self._bind(args, kwds), size, random_source(random_state, self.random_state))

    def expect(
        self,
        func: Callable[[Any], Any] | None = None,
        args: Sequence[Any] = (),
        loc: float = 0,
        scale: float = 1,
        lb: float | None = None,
        ub: float | None = None,
        conditional: bool = False,
        **kwds: Any,
    ) -> Any:
        """Integral of ``func(x) * pdf(x)`` from `lb` to `ub`; by default, the mean.

        With `conditional` it is divided by the probability of that range. `args` holds the
        shapes. Jumps and kinks of `func`, as in an indicator or a layer, are found by a scan of
        round numbers in steps of about 1e-4 in probability, or 1e-2 if `func` takes no arrays.
        Give the ends of a band that could slip between them as ``points``.

        The result has about ten digits, so `scipy.integrate.quad`'s ``epsabs``, ``epsrel`` and
        ``limit`` are not needed. Its other keywords hand the integral to scipy.
        """
        if set(kwds) - {"points", "epsabs", "epsrel", "limit"}:
            return super().expect(func, args, loc, scale, lb, ub, conditional, **kwds)
        margin = require_valid(*self._bind(args, {"loc": loc, "scale": scale}))
        if as_joint(margin).shape:
            raise ValueError("`expect` needs one value for each parameter, not arrays.")
        limits = as_float([-np.inf if lb is None else lb, np.inf if ub is None else ub], "lb, ub")
        if func is None and limits.tolist() == [-np.inf, np.inf]:
            return self.mean(*args, loc=loc, scale=scale)
        flag = as_flag(conditional, "conditional")
        points = as_float(() if kwds.get("points") is None else kwds["points"], "points")
        with np.errstate(all="ignore"):
            return np.float64(expect(margin, func or np.positive, limits, flag, points))

    def freeze(self, *args: Any, **kwds: Any) -> "FrozenUnivariate":
        """Fix the parameters."""
        return FrozenUnivariate(self, args, kwds)

    def __call__(self, *args: Any, **kwds: Any) -> "FrozenUnivariate":
        return self.freeze(*args, **kwds)


class FrozenUnivariate(UnivariateMethods, scipy_internals.FrozenContinuous):
    """A law with fixed parameters. Unlike scipy's, it does not rebuild its family."""

    def __init__(
        self,
        dist: Univariate,
        args: Sequence[Any],
        kwds: dict[str, Any],
        bound: tuple[Margin, Value] | None = None,
    ) -> None:
        """`bound` is the result of `_bind`, if the caller has it already."""
        self.dist, self.args, self.kwds = dist, tuple(args), kwds
        self._margin, self._valid = bound or dist._bind(args, kwds)
        self._random_state = None

    def __repr__(self) -> str:
        values = self.dist._model.values(as_joint(self._margin))
        return f"{self.dist.name}({show_arguments(values)})"

    def _bind(self, args: Sequence[Any], kwds: Mapping[str, Any]) -> tuple[Margin, Value]:
        if args or kwds:
            raise TypeError("A frozen law's methods take no parameters.")
        return self._margin, self._valid

    @property
    def knots(self) -> Array:
        return self.dist.knots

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

    def rvs(self, size: Any = None, random_state: Any = None) -> Value:
        """Random draws, of shape `size`, from the generator or seed `random_state`."""
        rng = random_source(random_state, self.random_state)
        return _draw(self._margin, self._valid, size, rng)


@lru_cache(maxsize=128)
def family_of(law: Law) -> Univariate:
    return Univariate(law)


def freeze_margin(margin: Margin, valid: Value = None) -> FrozenUnivariate:
    """With `valid`, the parameters are neither checked nor copied."""
    family, placing = family_of(margin.law), {"loc": margin.loc, "scale": margin.scale}
    bound = None if valid is None else (margin._replace(law=family._law), valid)
    return FrozenUnivariate(family, margin.shapes, placing, bound)
