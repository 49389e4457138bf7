"""Correlation matrices, and their entries above the diagonal in the order 12, 13, ..., 23, ...."""

import math
from itertools import combinations

import numpy as np

from ..._numerics.jet import Array
from ..dependence import Values

#: A start keeps this far from singular, where the likelihood is no cliff, if held entries allow.
_LEAST_EIGENVALUE = 2e-3
_MOST_SWEEPS = 200


def correlation_matrix(entries: Array) -> Array:
    """From entries on the last axis."""
    dim = (1 + math.isqrt(1 + 8 * entries.shape[-1])) // 2
    matrix = np.ones((*entries.shape[:-1], dim, dim))
    rows, columns = np.triu_indices(dim, 1)
    matrix[..., rows, columns] = matrix[..., columns, rows] = entries
    return matrix


def least_eigenvalue(matrices: Array) -> Array:
    """It is 0 for a matrix that is not finite."""
    finite = np.isfinite(matrices).all(axis=(-2, -1), keepdims=True)
    return np.linalg.eigvalsh(np.where(finite, matrices, 0.0))[..., 0]


def is_positive_definite(matrices: Array) -> Array:
    """By a margin that rounding in a factorisation cannot undo."""
    return least_eigenvalue(matrices) > matrices.shape[-1] * np.finfo(float).eps


def matrix_of(rho: Values) -> Array:
    """From a list of entries that broadcast."""
    return correlation_matrix(np.stack(np.broadcast_arrays(*rho), axis=-1))


def completed(matrices: Array, held: Array) -> Array:
    """The entries of correlation matrices near some rough ones, with the `held` that are not NaN.

    Iterative proportional scaling gives each held pair its law, and keeps the rest's given it.
    """
    values, vectors = np.linalg.eigh(matrices)
    matrices = (vectors * np.maximum(values, _LEAST_EIGENVALUE)[..., None, :]) @ vectors.mT
    above, free = np.array(np.triu_indices(matrices.shape[-1], 1)), np.isnan(held)
    for _ in range(_MOST_SWEEPS):
        spreads = np.sqrt(matrices.diagonal(axis1=-2, axis2=-1))
        matrices = matrices / (spreads[..., None] * spreads[..., None, :])
        entries = np.where(free, matrices[..., *above], held)
        if np.all(least_eigenvalue(correlation_matrix(entries)) > least_eigenvalue(matrices) / 2):
            break
        for pair, rho in zip(above.T[~free], held[~free]):
            own = matrices[..., pair[:, None], pair]
            slopes = np.linalg.pinv(own, hermitian=True) @ matrices[..., pair, :]
            matrices = matrices + slopes.mT @ ([[1.0, rho], [rho, 1.0]] - own) @ slopes
    return entries


def rho_names(dim: int) -> list[str]:
    if dim == 2:
        return ["rho"]
    joint = "_" if dim > 9 else ""
    return [f"rho{i}{joint}{j}" for i, j in combinations(range(1, dim + 1), 2)]
