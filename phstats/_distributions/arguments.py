"""Argument handling that univariate and joint distributions share."""

import operator
from collections.abc import Callable, Mapping, Sequence
from inspect import signature
from typing import Any

import numpy as np
from scipy import stats

from .._data.arrays import as_float
from .._numerics.jet import Array, Value


def random_source(seed: Any, default: Any) -> Any:
    """Read ``random_state`` as scipy does: an integer seeds a `RandomState`."""
    if seed is None:
        return default
    if isinstance(seed, (np.random.Generator, np.random.RandomState)):
        return seed
    if isinstance(seed, int | np.integer):
        return np.random.RandomState(seed)
    raise ValueError(f"`random_state` must be an integer, a Generator or a RandomState: {seed!r}.")


class Seeded:
    _random_state: Any = None

    @property
    def random_state(self) -> Any:
        """The source of `rvs`: the seed that it was given, or else NumPy's global one."""
        return self._random_state or stats.uniform.random_state

    @random_state.setter
    def random_state(self, seed: Any) -> None:
        self._random_state = random_source(seed, stats.uniform.random_state)


def draw_shape(size: Any, parameter_shape: tuple[int, ...]) -> tuple[int, ...]:
    if size is None:
        return parameter_shape
    if type(size) is int and size >= 0 and not parameter_shape:
        return (size,)
    shape = tuple(map(operator.index, size if np.iterable(size) else [size]))
    if min(shape, default=0) < 0:
        raise ValueError(f"`size` must not be negative: {size}.")
    padded = (1,) * (len(parameter_shape) - len(shape)) + shape
    if any(have not in (1, want) for have, want in zip(parameter_shape[::-1], padded[::-1])):
        raise ValueError(f"`size` {shape} does not match the parameters' shape {parameter_shape}.")
    return padded


def per_component(given: Any, dim: int, argument: str) -> Sequence[Value]:
    """Split a scalar, or an array with the components on its last axis, into copies."""
    if isinstance(given, (float, int)):
        return [np.float64(given)] * dim
    value = as_float(given, argument)
    if value.shape == (dim,):
        return [value[j] for j in range(dim)]
    if value.shape[-1:] not in ((), (1,), (dim,)):
        raise ValueError(
            f"`{argument}` must be a scalar or have {dim} entries on its last axis, "
            f"but its shape is {value.shape}."
        )
    value = np.atleast_1d(value)
    return [value[..., j % value.shape[-1]].copy()[()] for j in range(dim)]


def show_arguments(values: Mapping[str, Value]) -> str:
    shown = {
        name: f"<array {np.shape(value)}>" if np.ndim(value) else f"{value:.6g}"
        for name, value in values.items()
    }
    return ", ".join(f"{name}={text}" for name, text in shown.items())


def of_components(g: Callable[..., Any], dim: int) -> Callable[..., Array]:
    """A user's function of points, as one of an index into its value and of each component."""
    count = getattr(g, "nin", None) or sum(
        p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD
        for p in signature(g).parameters.values()
    )

    def evaluate(index: tuple[int, ...], *components: Array) -> Array:
        points = np.array(np.broadcast_arrays(*components))
        flat = points.reshape(dim, -1)
        values: Value = np.asarray(g(*flat) if count == dim else g(flat.T), dtype=float)
        if values.shape[:1] != flat.shape[1:]:
            raise ValueError(
                f"`g` must return a value for each point, but gave the shape {values.shape} for "
                f"points of shape {flat.T.shape}. The first component is `x[..., 0]`."
            )
        return values.reshape(points.shape[1:] + values.shape[1:])[..., *index]

    return evaluate
