"""Centre and orthogonalise the designs, so that no covariate's zero or units reach the solver."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from ..._data.sample import Sample
from ..._joint.terms import MISSING
from ..._numerics.blocks import BLOCK, slices
from ..._numerics.jet import Array
from ..._numerics.products import inner, product
from .model import Model
from .predictor import Predictor

#: Beyond this size of data, or below its reciprocal, an estimate's variance would leave float64.
LARGEST_SIZE = 1e140
SIZES = f"{1 / LARGEST_SIZE:g} to {LARGEST_SIZE:g}".replace("+", "")
#: A combination of columns that is this small beside the columns themselves is mostly rounding.
_COLLINEAR = 1e-12
#: A Gram matrix resolves variances down to the first. Above the second, one pass is enough.
_UNRESOLVED, _RESOLVED = 1e-14, 1e-8


def _rows(sample: Sample, predictor: Predictor) -> Array:
    """A predictor's covariates, with a column for each entry that is there, in all samples."""
    assert sample.exog
    matrix = sample.exog[predictor.design]
    flat = matrix.reshape(len(matrix), -1)
    if sample.status is None or predictor.component is None:
        return flat
    present = sample.status[predictor.component] != MISSING
    if present.all():
        return flat
    present = present.any(axis=0) if matrix.shape[1] == 1 else present.ravel()
    return flat.compress(present, axis=1)


def orthogonalised(
    model: Model, fixed: Collection[str], sample: Sample
) -> tuple[Model, dict[tuple[str, ...], Array]]:
    """The model with centred predictors, and a matrix T for each set of free coefficients.

    Those coefficients are T @ u, where the covariates that go with u are orthonormal. A set is the
    coefficients that the same predictors have.
    """
    rows = [_rows(sample, predictor) for predictor in model.predictors]
    centres = _centres(model, fixed, rows)
    predictors = tuple(p._replace(centre=c) for p, c in zip(model.predictors, centres))
    users: dict[str, list[int]] = {}
    for i, predictor in enumerate(predictors):
        for name in predictor.coefficients:
            users.setdefault(name, []).append(i)
    sets: dict[tuple[int, ...], list[str]] = {}
    for name in (name for name in users if name not in fixed):
        sets.setdefault(tuple(users[name]), []).append(name)
    bases = {}
    for which, names in sets.items():
        parts = []
        for i in which:
            index = list(map(predictors[i].coefficients.index, names))
            whole = index == list(range(len(rows[i])))
            parts.append((rows[i] if whole else rows[i][index], np.array(centres[i])[index, None]))
        bases[tuple(names)] = _basis(parts, names, predictors[which[0]])
    return replace(model, predictors=predictors), bases


def _centres(model: Model, fixed: Collection[str], rows: Sequence[Array]) -> list[tuple]:
    """The mean covariates, where a free intercept can take up their effect, and else zeros."""
    users: dict[str, list[int]] = {}
    for i, predictor in enumerate(model.predictors):
        users.setdefault(predictor.parameter, []).append(i)
    centres = [predictor.centre for predictor in model.predictors]
    for name, which in users.items():
        owners = [names for names in model.names if name in names.all]
        hazard = model.predictors[which[0]].effect == "hazard"
        # A shared loc or scale moves the hazards of unlike margins by different factors.
        if name in fixed or len(which) < len(owners) or (hazard and len(set(owners)) > 1):
            continue
        totals = [
            dict(zip(model.predictors[i].coefficients, rows[i].sum(axis=1).tolist())) for i in which
        ]
        count = max(sum(rows[i].shape[1] for i in which), 1)
        common = set(totals[0]).intersection(*totals)
        means = {c: sum([total[c] for total in totals]) / count for c in common}
        for i in which:
            centres[i] = tuple([means.get(c, 0.0) for c in model.predictors[i].coefficients])
    return centres


def _basis(parts: Sequence[tuple[Array, Array]], names: Sequence[str], user: Predictor) -> Array:
    """`parts` pairs covariates with their centre. Collinear columns are refused."""
    count = sum(matrix.shape[1] for matrix, _ in parts)
    sizes = reduce(
        np.maximum, (np.maximum(u.max(1, initial=0), -u.min(1, initial=0)) for u, _ in parts)
    )
    sizes = np.where(sizes > 0, sizes, 1.0)

    def refuse(involved: Array, fault: str) -> None:
        labels = dict(zip(user.coefficients, user.columns))
        columns = [labels[name] for name, used in zip(names, involved) if used]
        argument = "exog" if user.design == user.component else "on"
        raise ValueError(f"The columns {columns} of `{argument}` {fault}.")

    if (extreme := np.maximum(sizes, 1 / sizes) > LARGEST_SIZE).any():
        refuse(
            extreme, f"have sizes outside {SIZES}, so variances would overflow. Change their units"
        )
    basis = np.diag(1 / sizes)
    if count <= len(names):  # too few rows, which the fit reports
        return basis
    # Raw powers of a year are so nearly collinear that it takes a second pass to part them.
    for _ in range(2):
        gram = np.zeros_like(basis)
        for matrix, centre in parts:
            for part in slices(matrix.shape[1], BLOCK // 4):
                centred = matrix[:, part] - centre
                product(basis.T, centred, turned := np.empty_like(centred))
                gram += inner(turned, turned) / count
        deviations = np.maximum(np.sqrt(gram.diagonal()), _UNRESOLVED)
        variances, directions = np.linalg.eigh(gram / deviations / deviations[:, None])
        basis = basis / deviations @ (directions / np.sqrt(np.maximum(variances, _UNRESOLVED)))
        if variances[0] > _RESOLVED:
            break
    shares = np.abs(basis) * sizes[:, None]
    if shares.max() > 1 / _COLLINEAR:
        involved = shares.max(axis=1) > 1e-4 * shares.max()
        refuse(involved, "are collinear, with each other or with the intercept. Drop one of them")
    return basis
