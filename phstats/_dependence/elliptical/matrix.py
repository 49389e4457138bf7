"""Correlation matrices, and their entries above the diagonal in the order 12, 13, ..., 23, ...."""

import math

import numpy as np

from ..._numerics.jet import Array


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
