"""Seemingly unrelated Tobit regressions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from .._data.arrays import read_numbers, same_rows
from .._data.labels import Labels
from .._data.thresholds import read_threshold
from .._dependence.pareto import Pareto
from .._estimation.model.specification import Specification
from .._inference.fitted import Limits
from .._inference.fitting import prepare, run
from .._inference.messages import warn
from .._margins.law import Law
from .._results.tobit import TobitResult
from .baselines import read_baseline
from .joint_family import JointFamily
from .univariate import family_of


def sur_tobit(
    y: ArrayLike,
    exog: Any,
    *,
    left: Any = None,
    right: Any = None,
    margins: Any = stats.norm,
    method: str = "ml",
    fixed: Mapping[str, float] | None = None,
    start: Mapping[str, float] | None = None,
    weights: ArrayLike | None = None,
    nan_policy: str = "raise",
    rng: Any = None,
) -> TobitResult:
    r"""Fit censored regressions whose errors are joined by the Pareto copula.

    Parameters
    ----------
    y : array_like or data frame, shape (n, d) or (n,)
        The responses. One that equals its threshold is censored. A single response gives the
        ordinary Tobit model.
    exog : array_like or data frame of shape (n, k), or a list of one for each response
        Covariates. Each response gets an intercept, and a constant column is taken as that.
    left, right : float or array_like, optional
        Thresholds: one number, one for each response (None for a response without one), one for
        each row with the shape (n, 1), an array shaped like `y`, or a mapping from its columns'
        names to numbers or columns.
    margins : rv_continuous or a list of them, optional
        The law of the errors, such as `phn` or ``stats.t``. Its shapes are fitted, unless frozen.
    method : {"ml", "two-stage", "augmented"}, optional
        Maximum likelihood; or each Tobit alone and then the copula; or the same with the censored
        errors drawn by stochastic EM. The last two have sandwich errors.
    fixed, start, weights, nan_policy : optional
        As for `JointFamily.fit`.
    rng : int or Generator, optional
        Seeds the augmented method.

    Returns
    -------
    TobitResult
        Its coefficients are named ``"response:covariate"`` and ``"response:intercept"``, or by the
        covariate alone for a single response.

    Notes
    -----
    The latent responses are :math:`y^*_j = x_j^T \beta_j + \sigma_j e_j`, and what is recorded is
    :math:`y^*_j` clipped to the thresholds. The errors are most dependent in the upper tail. For
    dependence in the lower tail, negate the responses and swap the thresholds.

    Examples
    --------
    >>> import numpy as np
    >>> from phstats import bphn, sur_tobit
    >>> u = np.random.default_rng(1).normal(size=(1000, 1))
    >>> y = np.maximum(u * [1, 2] + bphn.rvs(1, 1, 0.5, size=1000, random_state=1), 0)
    >>> result = sur_tobit(y, u, left=0)
    >>> [round(result.params[name], 1) for name in ("y1:exog1", "y2:exog1", "alpha")]
    [1.0, 2.1, 0.5]
    """
    values, columns, index = y = read_numbers(y, "y")
    if values.size == 0:
        raise ValueError(f"`y` is empty: its shape is {values.shape}.")
    if values.ndim not in (1, 2):
        raise ValueError(f"`y` must have the shape (rows, responses), but it is {values.shape}.")
    table = values.reshape(len(values), -1)
    dim = table.shape[1]
    for name, given in (("left", left), ("right", right)):
        same_rows(index, getattr(given, "index", None) if hasattr(given, "iloc") else None, name)
    limits = Limits(
        read_threshold(left, "left", table, -np.inf, columns),
        read_threshold(right, "right", table, np.inf, columns),
    )
    x, named = table.T[:, None], Labels("y", dim, columns, stacked=False)
    named.refuse(limits.left >= limits.right, "`left` must be below `right`", limits.left)
    named.refuse(x < limits.left, "`y` must not be below its threshold `left`", x)
    named.refuse(x > limits.right, "`y` must not be above its threshold `right`", x)
    family = _family(margins, dim)
    spec, sample, labels = prepare(
        family._model,
        y,
        argument="y",
        censored=limits.censor(x)[1][:, 0].T,
        exog=exog,
        effect=None if exog is None else "location",
        weights=weights,
        nan_policy=nan_policy,
    )
    model = spec.model
    intercepts = [f"{name}:intercept" for name in labels.responses] if dim > 1 else ["intercept"]
    if clash := set(intercepts) & set(model.order):
        raise ValueError(f"`exog` has a column that is not constant but is named {clash.pop()!r}.")
    model = model.renamed({names.loc: new for names, new in zip(model.names, intercepts)})
    linear = [name for names in model.names for name in (names.loc, *names.coefficients)]
    order = (*linear, *(name for name in model.order if name not in linear))
    model = replace(model, name="sur_tobit" if dim > 1 else "tobit", order=order, held={})
    if dim == 1 and method in ("two-stage", "augmented"):
        method = "ml"  # there is no second stage
    fitted = run(family, Specification.checked(model, fixed, start, method), sample, labels, rng)
    if labels.kept is not None:
        limits = Limits._make(end[..., labels.kept] for end in limits)
    warn(fitted.estimates, stacklevel=2)
    return TobitResult(replace(fitted, limits=limits))


def _family(margins: Any, dim: int) -> Any:
    if not isinstance(margins, Sequence):
        margins = [margins] * dim
    if len(margins) != dim:
        raise ValueError(f"`margins` has {len(margins)} laws, but `y` has {dim} responses.")
    return _family_of(tuple(map(read_baseline, margins)))


@lru_cache(maxsize=16)
def _family_of(laws: tuple[Law, ...]) -> Any:
    families = [family_of(law) for law in laws]
    return families[0] if len(laws) == 1 else JointFamily.of("joint", families, Pareto(len(laws)))
