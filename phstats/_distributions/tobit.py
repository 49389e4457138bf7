"""Seemingly unrelated Tobit regressions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from .._data.arrays import Numbers, read_numbers
from .._data.labels import Labels
from .._data.thresholds import read_threshold, settle_ties
from .._estimation.model.model import Model
from .._inference.fitted import Thresholds
from .._inference.fitting import prepare, run
from .._inference.messages import warn
from .._margins.law import Law
from .._results.tobit.result import TobitResult
from .baselines import read_baseline
from .copula import joint
from .copulas import pareto_copula
from .univariate import family_of


def sur_tobit(
    y: Any,
    exog: Any,
    *,
    left: Any = None,
    right: Any = None,
    margins: Any = stats.norm,
    copula: Any = pareto_copula,
    on: Mapping[str, Any] | None = None,
    method: str = "ml",
    fixed: Mapping[str, float] | None = None,
    start: Mapping[str, float] | None = None,
    weights: ArrayLike | None = None,
    cluster: Any = None,
    cov_type: str | None = None,
    nan_policy: str = "raise",
    rng: Any = None,
) -> TobitResult:
    r"""Fit censored regressions whose errors are joined by a copula.

    Parameters
    ----------
    y : array_like or data frame, shape (n, d) or (n,)
        The responses. One that equals its threshold is censored. A single response gives the
        ordinary Tobit model.
    exog : array_like or data frame of shape (n, k), or a list of one for each response
        Covariates. Each response gets an intercept, and a constant column is taken as that.
    left, right : float or array_like
        Thresholds: one number, one for each response (None for a response without one), one for
        each row with the shape (n, 1), an array shaped like `y`, or a mapping from its columns'
        names to numbers or columns. At least one of the two is needed. Ties that miss a threshold
        only by rounding are taken as censored, or refused where that is in doubt.
    margins : rv_continuous or a list of them, optional
        The law of the errors, such as `phn` or ``stats.t``. Its shapes are fitted, unless frozen.
    copula : copula family, frozen or not, optional
        What joins the errors of several responses, as in `joint`.
    on : mapping, optional
        Covariates for other parameters. ``{"scale": covariates}`` makes the errors
        heteroskedastic.
    method : {"ml", "two-stage", "augmented"}, optional
        Maximum likelihood; or each Tobit alone and then the copula; or the same with the censored
        errors drawn by stochastic EM. The last two have sandwich errors.
    fixed, start, weights, cluster, cov_type, nan_policy : optional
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
    :math:`y^*_j` clipped to the thresholds. With the default copula, the errors are most
    dependent in the upper tail.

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
    if left is None and right is None:
        raise ValueError("A Tobit model needs a threshold: pass `left`, such as 0, or `right`.")
    values, columns, index = read_numbers(y, "y")
    if values.size == 0:
        raise ValueError(f"`y` is empty: its shape is {values.shape}.")
    if values.ndim not in (1, 2):
        raise ValueError(f"`y` must have the shape (rows, responses), but it is {values.shape}.")
    table = values.reshape(len(values), -1)
    dim = table.shape[1]
    limits = Thresholds(
        read_threshold(left, "left", table, -np.inf, columns, index, nan_policy != "raise"),
        read_threshold(right, "right", table, np.inf, columns, index, nan_policy != "raise"),
    )
    x, named = table.T[:, None].copy(), Labels("y", dim, columns, stacked=False)
    named.refuse(limits.left >= limits.right, "`left` must be below `right`", limits.left)
    for name, threshold in limits._asdict().items():
        x[np.isnan(threshold)] = np.nan
        settle_ties(x, threshold, name, named)
    named.refuse(x < limits.left, "`y` must not be below its threshold `left`", x)
    named.refuse(x > limits.right, "`y` must not be above its threshold `right`", x)
    if dim == 1 and method in ("two-stage", "augmented"):
        method, cov_type = "ml", cov_type or "robust"  # there is no second stage
    family = _family(margins, dim, copula)
    prefixes = [f"{name}:" for name in named.responses] if dim > 1 else [""]
    spec, sample, labels = prepare(
        _with_intercepts(family._model, prefixes),
        Numbers(x[:, 0].T, columns, index),
        argument="y",
        censored=limits.censor(x)[1][:, 0].T,
        exog=exog,
        effect=None if exog is None else "location",
        on=on,
        method=method,
        fixed=fixed,
        start=start,
        weights=weights,
        cluster=cluster,
        cov_type=cov_type,
        nan_policy=nan_policy,
        scipy_call=True,  # an intercept is free, even where the errors' support starts at 0
    )
    covariates = labels.covariates.names if labels.covariates else [[]] * dim
    if any("intercept" in names for names in covariates[:dim]):
        raise ValueError("`exog` has a column that is not constant but is named 'intercept'.")
    linear = [p + name for p, names in zip(prefixes, covariates) for name in ("intercept", *names)]
    order = dict.fromkeys(name for name in (*linear, *spec.model.order) if name in spec.model.order)
    spec = replace(spec, model=replace(spec.model, order=tuple(order)))
    fitted = run(family, spec, sample, labels, rng)
    if labels.kept is not None:
        limits = Thresholds._make(end[..., labels.kept] for end in limits)
    warn(fitted.estimates)
    return TobitResult(replace(fitted, thresholds=limits))


def _with_intercepts(model: Model, prefixes: Sequence[str]) -> Model:
    """Call each loc an intercept, and leave it free."""
    intercepts = {names.loc: f"{p}intercept" for names, p in zip(model.names, prefixes)}
    held = {name: value for name, value in model.held.items() if name not in intercepts}
    name = "sur_tobit" if model.dim > 1 else "tobit"
    if model.name != _family(stats.norm, model.dim, pareto_copula)._model.name:
        name += model.name.removeprefix("joint") if model.dim > 1 else f"({model.name})"
    return replace(model, name=name, held=held).renamed(intercepts)


def _family(margins: Any, dim: int, copula: Any) -> Any:
    if not isinstance(margins, Sequence):
        margins = [margins] * dim
    if len(margins) != dim:
        raise ValueError(f"`margins` has {len(margins)} laws, but `y` has {dim} responses.")
    if dim == 1 and copula is not pareto_copula:
        raise ValueError("`copula` joins two or more responses, but `y` has one.")
    return _family_of(tuple(map(read_baseline, margins)), copula)


@lru_cache(maxsize=16)
def _family_of(laws: tuple[Law, ...], copula: Any) -> Any:
    families = [family_of(law) for law in laws]
    return families[0] if len(laws) == 1 else joint(families, copula)
