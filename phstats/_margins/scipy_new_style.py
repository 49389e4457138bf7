"""scipy's new-style laws, such as ``stats.Normal()``, as the classic laws that phstats reads."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from .._numerics.jet import Array, Value
from . import scipy_internals

#: The classic name of each new class, and its loc and scale.
_NAMESAKES: dict[str, tuple[str, Callable[[Any], tuple[Value, Value]]]] = {
    "Normal": ("norm", lambda law: (law.mu, law.sigma)),
    "StandardNormal": ("norm", lambda law: (0.0, 1.0)),
    "Logistic": ("logistic", lambda law: (0.0, 1.0)),
    "Uniform": ("uniform", lambda law: (law.a, law.b - law.a)),
}


def _method(name: str) -> Callable[..., Array]:
    def method(self: "NewStyle", x: Array, *shapes: Array) -> Array:
        return getattr(self._instance(shapes), name)(x)

    return method


class NewStyle(stats.rv_continuous):
    """Any new-style class or instance, through its public methods."""

    def __init__(self, source: Any, **options: Any) -> None:
        self.source, family = source, isinstance(source, type)
        self._parameters = scipy_internals.new_style_shapes(source) if family else ()
        shapes = ", ".join(shape.name for shape in self._parameters) or None
        name = source.__name__ if family else " ".join(str(source).split())
        if not shapes and np.ndim(self._get_support()[0]):
            raise ValueError(f"`{name}` must have scalar parameters here, not arrays.")
        super().__init__(**{"name": name, "shapes": shapes} | options)

    def _updated_ctor_param(self) -> dict[str, Any]:
        return super()._updated_ctor_param() | {"source": self.source}

    def _instance(self, shapes: tuple[Array, ...]) -> Any:
        if not isinstance(self.source, type):
            return self.source
        return self.source(**{p.name: value for p, value in zip(self._parameters, shapes)})

    def _shape_info(self) -> list[Any]:
        return [scipy_internals.shape_info(shape) for shape in self._parameters]

    def _get_support(self, *shapes: Array) -> tuple[Array, Array]:
        return self._instance(shapes).support()

    def _argcheck(self, *shapes: Array) -> Array:
        return ~np.isnan(self._get_support(*shapes)[0])

    _pdf, _logpdf = _method("pdf"), _method("logpdf")
    _cdf, _sf = _method("cdf"), _method("ccdf")
    _ppf, _isf = _method("icdf"), _method("iccdf")


def classic_family(family: type) -> Any:
    """The `rv_continuous` for a new-style class."""
    if family.__module__.startswith("scipy.") and family.__name__ in _NAMESAKES:
        return getattr(stats, _NAMESAKES[family.__name__][0])
    return scipy_internals.made_from(family) or NewStyle(family)


def classic_parts(law: Any) -> tuple[Any, list[Value], Value, Value]:
    """An `rv_continuous`, shapes, loc and scale for a new-style instance. Scale may be negative."""
    if inner := scipy_internals.before_shift(law):
        dist, shapes, loc, scale = classic_parts(inner)
        return dist, shapes, loc * law.scale + law.loc, scale * law.scale
    family = type(law)
    if family.__module__.startswith("scipy.") and family.__name__ in _NAMESAKES:
        return classic_family(family), [], *_NAMESAKES[family.__name__][1](law)
    if dist := scipy_internals.made_from(family):
        names = [shape.name for shape in scipy_internals.shape_parameters(dist)]
        return dist, [getattr(law, name) for name in names], 0.0, 1.0
    return NewStyle(law), [], 0.0, 1.0
