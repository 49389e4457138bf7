"""A value with its gradient and Hessian, and the chain rule between sets of parameters."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..._numerics.jet import Array, Jet, Value, value_of


class Sums(NamedTuple):
    """A value for each row of a batch, with its gradient and Hessian."""

    value: Array
    gradient: Array
    hessian: Array


def as_columns(values: Sequence[Value], samples: int) -> Array:
    """Numbers, or arrays or jets of shape (samples, 1), side by side."""
    return _laid_out([value_of(value) for value in values], samples).T


def _laid_out(entries: list[Value], samples: int) -> Array:
    """Scalars, or arrays of the shape (samples, 1), as rows."""
    if samples == 1 and all(isinstance(entry, float) for entry in entries):
        return np.array(entries)[:, None]
    table = np.empty((len(entries), samples, 1))
    for k, entry in enumerate(entries):
        table[k] = entry
    return table[..., 0]


def jacobian(values: Sequence[Value], samples: int, count: int) -> Array:
    """The slopes of jets of shape (samples, 1) in `count` variables: (sample, jet, variable)."""
    jets = [(k, value.first) for k, value in enumerate(values) if isinstance(value, Jet)]
    slopes = np.zeros((samples, len(values) * count))
    entries = [entry for _, first in jets for entry in first.values()]
    slopes[:, [k * count + i for k, first in jets for i in first]] = _laid_out(entries, samples).T
    return slopes.reshape(samples, len(values), count)


def pull_back(sums: Sums, parameters: Sequence[Jet], count: int) -> Sums:
    """Turn derivatives in `parameters` into derivatives in the variables that they are jets in."""
    samples = len(sums.value)
    slopes = jacobian(parameters, samples, count)
    hessian = slopes.transpose(0, 2, 1) @ sums.hessian @ slopes
    if entries := [entry for jet in parameters for entry in jet.second.values()]:
        owners, cells = _cells(tuple(tuple(jet.second) for jet in parameters), count)
        bends = sums.gradient.take(owners, axis=1) * _laid_out(entries, samples).T
        cells = cells + np.arange(0, hessian.size, count * count)[:, None]
        halves = np.bincount(cells.ravel(), bends.ravel(), hessian.size).reshape(hessian.shape)
        hessian += np.where(halves, halves, halves.transpose(0, 2, 1))
    return Sums(sums.value, (sums.gradient[:, None] @ slopes)[:, 0], hessian)


@lru_cache(maxsize=64)
def _cells(keys: tuple[tuple[tuple[int, int], ...], ...], count: int) -> tuple[Array, Array]:
    """For each second derivative, its parameter and its flat place in the upper triangle."""
    owners, rows, columns = np.array([(k, *key) for k, own in enumerate(keys) for key in own]).T
    return owners, rows * count + columns
