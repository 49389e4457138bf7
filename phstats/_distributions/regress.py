"""Regression from a formula and a data frame."""

from collections.abc import Sequence
from typing import Any, TypeAlias, overload

from .._data.formula.table import read_model
from .._results.result import FitResult
from .._results.tobit.result import TobitResult
from .any_law import fit
from .copula import frailty_copula, joint
from .fitting import JointFitting
from .tobit import sur_tobit

Formulas: TypeAlias = str | Sequence[str]


@overload
def regress(
    family: Any, formula: Formulas, data: Any, *, left: Any, **more: Any
) -> TobitResult: ...
@overload
def regress(
    family: Any, formula: Formulas, data: Any, *, right: Any, **more: Any
) -> TobitResult: ...
@overload
def regress(family: Any, formula: Formulas, data: Any, **more: Any) -> FitResult: ...
def regress(
    family: Any,
    formula: Formulas,
    data: Any,
    *,
    frailty: str | None = None,
    copula: Any = None,
    left: Any = None,
    right: Any = None,
    **fit_arguments: Any,
) -> FitResult:
    """Fit a regression that is written as a formula. It needs the extra ``formula``.

    Parameters
    ----------
    family : continuous law or joint family
        Anything that `fit` takes. Several responses need a joint family; or a law, or a list of one
        for each, with a `copula` or a `frailty` to join them.
    formula : str or list of str
        Such as ``"time ~ age + C(stage)"``, or a list of one for each response. The law's own
        parameter is the intercept. :doc:`/regression` lists what a formula may use.
    data : data frame or mapping of columns
        From pandas, polars, pyarrow or any other library that narwhals reads.
    frailty, copula : optional
        Named as in `frailty_copula`. With one response, they join the rows of each ``cluster``.
        With several, they join the responses, and `copula` may also be a family, as in `joint`.
        With thresholds it must be a family.
    left, right : float, str or list of these, optional
        Thresholds, or their columns. They make this a `sur_tobit`, with errors from `family`.
    **fit_arguments
        Those of ``fit`` or `sur_tobit`. ``event``, ``censored``, ``upper``, ``entry``, ``at_risk``,
        ``cutoff``, ``weights`` and ``cluster`` may name a column, and all but the last two may name
        one for each response. ``on`` takes formulas, as in ``{"c": "~ stage"}``.

    Returns
    -------
    FitResult
        Its ``predict`` takes a raw frame, and encodes it with the fit's levels and knots.

    Examples
    --------
    >>> from scipy import stats
    >>> from phstats import regress
    >>> data = {
    ...     "months": [2, 3, 7, 12, 5, 9, 12, 12],
    ...     "relapsed": [1, 1, 1, 0, 1, 1, 0, 0],
    ...     "arm": ["control"] * 4 + ["drug"] * 4,
    ... }
    >>> result = regress(stats.expon, "months ~ arm", data, event="relapsed")
    >>> print(f"{result.params['arm[drug]']:.3f}")
    0.865
    >>> result.predict({"arm": ["control", "drug"]}).mean().round(1)
    array([ 8., 19.])
    """
    if "exog" in fit_arguments:
        raise TypeError("`regress` takes its covariates from the formula, not from `exog`.")
    own = {"frailty": frailty, "copula": copula, "left": left, "right": right}
    options = {name: given for name, given in own.items() if given is not None}
    is_tobit, is_joint = left is not None or right is not None, isinstance(family, JointFitting)
    if is_joint and options:
        raise ValueError(f"With {list(options)}, `family` is the law of a margin, not a joint one.")
    if is_tobit and frailty is not None:
        raise ValueError(
            "A Tobit model takes no `frailty`. Pass `censored` in place of thresholds."
        )
    y, options = read_model(formula, data, options | fit_arguments)
    dim = y.values.shape[1]
    if is_tobit:
        return sur_tobit(y, margins=family, **options)
    if dim > 1 and not is_joint:
        family = _joined(family, dim, options.pop("frailty", None), options.pop("copula", None))
    if dim != getattr(family, "dim", 1):
        raise ValueError(f"The family has {family.dim} components, so it needs as many responses.")
    return fit(family, y, **options)


def _joined(laws: Any, dim: int, frailty: str | None, copula: Any) -> Any:
    margins = laws if isinstance(laws, Sequence) else [laws] * dim
    if frailty is None and copula is None:
        raise ValueError(f"{dim} responses need a joint family, or a `copula` or a `frailty`.")
    if frailty is None and not isinstance(copula, str):
        return joint(margins, copula)
    return frailty_copula(margins, frailty, copula or "independence")
