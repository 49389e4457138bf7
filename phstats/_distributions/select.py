"""Choose margins and a copula by an information criterion."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from .._data.arrays import read_numbers
from .._data.formula.table import read_model
from .._data.reading import read_sample
from .._data.sample import Sample
from .._inference.fitted import Fitted
from .._inference.messages import warn
from .._inference.resampling.workers import Workers
from .._joint.terms import INTERVAL, LEFT, MISSING, RIGHT
from .._results.comparison.comparison import Selection
from .any_law import prepared
from .candidates import are_positive, default_copulas, default_margins
from .trials import Candidate, Trials

#: A margin is also tried in the joint model if, alone, it is among so many best or this near the
#: best in the criterion. Dependence can change the order of close rivals.
_RUNNERS_UP, _NEAR = 3, 10.0
#: The arguments that say what was recorded, whatever the model.
_BY_ROW = "weights", "entry", "at_risk", "cutoff"
_DATA = {*_BY_ROW, "nan_policy", "censored", "event", "upper", "exog", "shared"}


def select(
    x: Any,
    margins: Any = None,
    copulas: Any = None,
    *,
    criterion: str = "aic",
    data: Any = None,
    workers: Workers = 1,
    progress: bool | None = None,
    **fit_arguments: Any,
) -> Selection:
    """Fit candidate models by maximum likelihood, and rank them.

    Parameters
    ----------
    x : array_like or data frame, shape (n,) or (n, d)
        The responses. With `data`, it is a formula or a list of them, as in `regress`.
    margins : list, optional
        For each component a law, a list of candidates, or None. For one variable it is the
        candidates. The default laws suit the data's support. A law that starts at zero holds
        ``loc`` there if the data are positive.
    copulas : list, optional
        The candidates, such as ``gumbel_copula.rotated(180)``. The default is every family, in
        every rotation that applies.
    criterion : {"aic", "bic", "hqic"}, optional
        What ranks the fits.
    data : data frame or mapping of columns, optional
        The columns that the formula and the other arguments name.
    workers, progress : optional
        As in `FitResult.bootstrap`.
    **fit_arguments
        Censoring, covariates and the rest, as for `JointFamily.fit`. With ``method="ranks"`` the
        copulas are fitted alone.

    Returns
    -------
    Selection
        A `Comparison` whose ``best`` is a `FitResult`.

    Notes
    -----
    Each margin's candidates are first fitted alone. Every copula is then fitted jointly with the
    best of them, from their estimates. The best copula is tried with each margin's close rivals,
    and if one wins, every copula is fitted again.

    Examples
    --------
    >>> from scipy import stats
    >>> from phstats import clayton_copula, gumbel_copula, joint, select
    >>> x = joint([stats.lognorm(1), stats.expon()], gumbel_copula(2)).rvs(300, random_state=1)
    >>> margins = [stats.lognorm, stats.gamma], stats.expon
    >>> table = select(x, margins, [clayton_copula, gumbel_copula])
    >>> table.best.dist.family.name
    'joint(lognorm, expon; gumbel_copula[joins cdfs])'
    """
    if str(criterion).lower() not in ("aic", "bic", "hqic"):
        raise ValueError(f"`criterion` must be 'aic', 'bic' or 'hqic', not {criterion!r}.")
    if fit_arguments.get("method", "ml") not in ("ml", "ranks"):
        raise ValueError("`select` compares likelihoods, so `method` must be 'ml' or 'ranks'.")
    if data is not None:
        x, fit_arguments = read_model(x, data, fit_arguments)
    elif isinstance(x, str):
        raise ValueError("A formula needs `data`, the frame with its columns.")
    elif not isinstance(x, stats.CensoredData):
        x = read_numbers(x, "x")
    shape: Sequence[int] = (len(x),) if isinstance(x, stats.CensoredData) else x.values.shape
    dim = shape[1] if len(shape) == 2 else 1
    if len(shape) == 2 and 0 < shape[0] < dim:
        raise ValueError(f"`x` has {dim} columns and only {shape[0]} rows. Is it transposed?")
    if dim == 1 and copulas is not None:
        raise ValueError("`copulas` join two or more variables, but `x` has one.")
    copulas = _listed(copulas, "copulas") or default_copulas(dim)
    sample = _recorded(x, dim, fit_arguments)
    trials = Trials(x, sample.size, fit_arguments, criterion.upper(), workers, progress)
    if fit_arguments.get("method") == "ranks":
        if margins is not None or dim == 1:
            raise ValueError(
                "`method='ranks'` fits copulas alone: to two or more columns, with no `margins`."
            )
        trials.fit([Candidate((), copula) for copula in copulas])
    elif dim == 1:
        laws = _listed(margins, "margins") or default_margins(sample)
        trials.fit([Candidate((law,), positive=are_positive(sample)) for law in laws])
    else:
        _search(trials, _screened(trials, sample, margins), copulas)
    selection = trials.selection()
    warn(selection.best._fitted.estimates)
    return selection


def _recorded(x: Any, dim: int, options: dict[str, Any]) -> Sample:
    """The data, checked once so that a fault in them is not every candidate's failure."""
    own = {name: value for name, value in options.items() if name in _DATA}
    sample = prepared(stats.norm, x, own)[2] if dim == 1 else read_sample(x, dim, **own)[0]
    if sample.has_sampling_weights:
        raise ValueError("`select` compares likelihoods, so `weights` must be whole numbers.")
    return sample


def _listed(given: Any, argument: str) -> list[Any]:
    if isinstance(given, Sequence) and (isinstance(given, str) or not given):
        raise ValueError(f"`{argument}` must hold one or more families, not {given!r}.")
    return [] if given is None else list(given) if isinstance(given, Sequence) else [given]


def _screened(trials: Trials, sample: Sample, margins: Any) -> list[list[tuple[Any, Fitted]]]:
    """For each component, its leading laws and their own fits, best first."""
    dim = len(sample.x)
    if margins is not None and not (isinstance(margins, Sequence) and len(margins) == dim):
        raise ValueError(f"`margins` must have an entry for each of the {dim} components.")
    shared = trials.options.get("shared") is True
    leaders = []
    for group in [range(dim)] if shared else [[j] for j in range(dim)]:
        own, j = sample.pooled(group), group[0]
        laws = _listed(margins and margins[j], "margins") or default_margins(own)
        x, options = _as_arguments(own, trials.options.get("effect"))
        alone = replace(trials, x=x, options=options, fits={}, failures={}, untied={})
        fits = alone.fit([Candidate((law,), positive=True) for law in laws])
        for name, why in alone.failures.items():
            trials.failures[f"{name} as margin {j + 1}"] = why
        scores = [trials.score(fit) for fit in fits]
        order = [k for k in np.argsort(scores, kind="stable") if fits[k]]
        if not order:
            raise ValueError(f"No law could be fitted to margin {j + 1}. {alone.reasons}")
        near = [k for k in order[_RUNNERS_UP:] if scores[k] < scores[order[0]] + _NEAR]
        leaders.append([(laws[k], fits[k]) for k in order[:_RUNNERS_UP] + near])
    return leaders


def _as_arguments(margin: Sample, effect: str | None) -> tuple[Any, dict[str, Any]]:
    """A univariate sample as `fit` takes it."""
    codes = margin.codes[0, 0]
    options = {
        "censored": (codes == RIGHT) * 1 - (codes == LEFT),
        "upper": np.where(codes == INTERVAL, margin.tops[0, 0], np.nan),
        "nan_policy": "omit",
        "cov_type": "information",
    }
    for name in _BY_ROW:
        if (array := getattr(margin, name)) is not None:
            options[name] = array.ravel()
    if margin.exog and len(margin.exog[0]):
        varying = np.ptp(margin.exog[0][:, 0], axis=1) > 0  # a shared one need not
        options |= {"exog": margin.exog[0][varying, 0].T, "effect": effect}
    return np.where(codes == MISSING, np.nan, margin.x[0, 0]), options


def _search(trials: Trials, leaders: list[list[tuple[Any, Fitted]]], copulas: list[Any]) -> None:
    """Change the copula, or one margin, for as long as that gains anything."""
    scores: dict[tuple[int, ...], float] = {}
    copies = trials.x.values.shape[1] // len(leaders)  # shared margins are chosen once

    def best_of(choices: list[tuple[int, ...]]) -> tuple[int, ...]:
        """A choice has the position of a copula, and then of a law for each margin."""
        new, candidates = [choice for choice in choices if choice not in scores], []
        for copula, *chosen in new:
            laws, alone = zip(*[own[k] for own, k in zip(leaders, chosen)] * copies)
            candidates.append(Candidate(laws, copulas[copula], alone=alone))
        scores.update(zip(new, map(trials.score, trials.fit(candidates))))
        return min(scores, key=scores.__getitem__)

    best, previous = (0,) * (1 + len(leaders)), None
    while best != previous:
        previous = best = best_of([(k, *best[1:]) for k in range(len(copulas))])
        for j, own in enumerate(leaders, start=1):
            best = best_of([(*best[:j], k, *best[j + 1 :]) for k in range(len(own))])
