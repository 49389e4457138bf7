"""The likelihood-ratio test of one fit against a larger one."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from ..._data.sample import Sample
from ..._estimation.estimate import Estimates, estimate
from ..._estimation.model.specification import Specification
from ..._inference.resampling.parametric import Parametric, observations
from ..._inference.resampling.replicate import Schedule
from ..._inference.resampling.significance import Significance
from ..._inference.resampling.workers import Workers
from ..._numerics.jet import Array
from ..result import FitResult
from .nesting import count_edges
from .same_data import read_rivals, rows_aligned, same_clusters


def likelihood_ratio_test(
    null: FitResult,
    full: FitResult,
    *,
    method: str | None = None,
    n_resamples: int = 999,
    left: Any = None,
    right: Any = None,
    rng: Any = None,
    workers: Workers = 1,
    progress: bool | None = None,
) -> Significance:
    """Test a model against a larger one that contains it.

    Parameters
    ----------
    null, full : FitResult
        Maximum-likelihood fits to the same data. `null` may hold parameters, share margins, drop
        covariates, or be of a family that is a special case or a limit of the other.
    method : {"bootstrap"}, optional
        Simulate the statistic's law even where theory gives its limit, as suits a small sample.
    n_resamples, left, right, rng, workers, progress : optional
        As in `FitResult.bootstrap`, if there is one. It draws from `null` and refits both.

    Returns
    -------
    Significance
        Its ``statistic`` is twice the gain in log-likelihood, and its ``method`` names the law.

    Notes
    -----
    The law is chi-square if the null model lies inside the full one. If it holds exactly one
    dependence parameter at an edge, as independence and the lack of a frailty do, it is the 50:50
    mixture of chi-squares with ``df - 1`` and ``df`` degrees of freedom. It is simulated in every
    other case: two edges, a margin that is only a limit of the other's (the GEV law within
    `evbs_max`), a null fit at an edge, an unidentified parameter or an irregular estimate.

    Examples
    --------
    >>> from phstats import bphn, likelihood_ratio_test
    >>> x = bphn.rvs(1, 1, 3, size=300, random_state=2)
    >>> test = likelihood_ratio_test(bphn.fit(x, fixed={"alpha": 1e6}), bphn.fit(x))
    >>> test.method, test.df, test.pvalue < 0.01
    ('chi-square mixture', 1, True)
    """
    if method not in (None, "bootstrap"):
        raise ValueError(f"`method` must be None or 'bootstrap', not {method!r}.")
    schedule = Schedule(n_resamples, rng, workers, progress)
    inner, outer = read_rivals({"null": null, "full": full}, "Likelihood-ratio tests are").values()
    if outer.sample.cluster is not None and outer.spec.cov_type == "robust":
        raise ValueError(
            "`full` has errors that are robust to clusters, but a likelihood ratio would take its "
            "rows as independent. Use `full.wald_test`, or give it a frailty."
        )
    df = len(full.free) - len(null.free)
    if df < 1:
        raise ValueError(
            f"`null` has {len(null.free)} free parameters and `full` has {len(full.free)}, so it "
            "is not nested. Pass the smaller model first, or use `compare`."
        )
    # The full model's search stops just short of a limit that the null model may be at.
    if full.loglik < null.loglik - 1e-2 - 1e-5 * full.nobs:
        raise ValueError(
            "`null` has the higher likelihood. Either it is not nested in `full`, and `compare` "
            "serves, or `full` missed its maximum and needs a `start`."
        )
    aligned = rows_aligned(inner.sample, outer.sample)
    if not aligned and (inner.model.predictors or outer.model.predictors):
        raise ValueError("With covariates, `null` and `full` need their rows in the same order.")
    if inner.model.clustered and not (aligned and same_clusters(inner.sample, outer.sample)):
        raise ValueError("`null` and `full` need the same clusters, with rows in the same order.")
    statistic = float(_statistic(null.loglik, full.loglik))
    title = f"Likelihood-ratio test of {inner.model.name} within {outer.model.name}"
    edges = None if method else count_edges(inner, outer)
    if edges == 0:
        return Significance(title, statistic, _tail(df, statistic), "chi-square", df)
    if edges == 1:
        pvalue = (_tail(df - 1, statistic) + _tail(df, statistic)) / 2
        return Significance(title, statistic, pvalue, "chi-square mixture", df)
    scheme = Parametric.like(inner, left, right, outer)
    summary = partial(_against_null, inner.spec, scheme.design.exog)
    scheme = replace(scheme, design=replace(scheme.design, exog=observations(outer.sample).exog))
    draws, terminations = schedule.run("likelihood ratio", outer.spec, scheme, summary)
    return Significance.simulated(title, statistic, draws, terminations, df)


def _statistic(null: Array, full: Array) -> Array:
    """A gain within the solver's tolerance is none: the law has an atom there."""
    gain = 2 * (full - null)
    return np.where(gain < 1e-6, 0.0, gain)


def _tail(df: int, statistic: float) -> float:
    return special.chdtrc(df, statistic) if df else float(statistic == 0)


def _against_null(null: Specification, exog: Any, sample: Sample, outer: Estimates) -> Any:
    inner = estimate(null, replace(sample, exog=exog))
    terminations = np.where(inner.success, outer.termination, inner.termination)
    return _statistic(inner.loglik, outer.loglik), terminations
