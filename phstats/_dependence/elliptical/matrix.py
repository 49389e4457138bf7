"""Correlation matrices, and their entries above the diagonal in the order 12, 13, ..., 23, ...."""

import math
from itertools import combinations

import numpy as np

from ..._numerics.jet import Array
from ..dependence import Values

#: A start keeps its eigenvalues near this or above, so that its likelihood is not a cliff.
_LEAST_START = 0.01
_MOST_PROJECTIONS = 200


def correlation_matrix(entries: Array) -> Array:
    """From entries on the last axis."""
    dim = (1 + math.isqrt(1 + 8 * entries.shape[-1])) // 2
    matrix = np.ones((*entries.shape[:-1], dim, dim))
    rows, columns = np.triu_indices(dim, 1)
    matrix[..., rows, columns] = matrix[..., columns, rows] = entries
    return matrix


def is_positive_definite(matrices: Array) -> Array:
    """By a margin that rounding in a factorisation cannot undo."""
    finite = np.isfinite(matrices).all(axis=(-2, -1))
    least = np.linalg.eigvalsh(np.where(finite[..., None, None], matrices, 0.0))[..., 0]
    return least > matrices.shape[-1] * np.finfo(float).eps


def matrix_of(rho: Values) -> Array:
    """From a list of entries that broadcast."""
    return correlation_matrix(np.stack(np.broadcast_arrays(*rho), axis=-1))


def completed(matrices: Array, held: Array) -> Array:
    """The entries of correlation matrices near some rough ones, with the `held` that are not NaN.

    It projects in turn on the held entries and on the positive definite matrices.
    """
    above = np.triu_indices(matrices.shape[-1], 1)
    for _ in range(_MOST_PROJECTIONS):
        entries = np.where(np.isnan(held), matrices[..., *above], held)
        values, vectors = np.linalg.eigh(correlation_matrix(entries))
        if values.min() > _LEAST_START / 10:
            break
        matrices = (vectors * np.maximum(values, _LEAST_START)[..., None, :]) @ vectors.mT
        spreads = np.sqrt(matrices.diagonal(axis1=-2, axis2=-1))
        matrices = matrices / (spreads[..., None] * spreads[..., None, :])
    return entries


def rho_names(dim: int) -> list[str]:
    if dim == 2:
        return ["rho"]
    joint = "_" if dim > 9 else ""
    return [f"rho{i}{joint}{j}" for i, j in combinations(range(1, dim + 1), 2)]
