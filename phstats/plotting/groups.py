"""A group of rows: what its data alone give, and the mean of its fitted curves."""

from collections.abc import Iterator
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from .._estimation.estimate import trial_arithmetic
from .._inference.intervals.wald import delta_method
from .._inference.quantities.contrasts import Average, Contrast
from .._inference.quantities.curves import marginal, of_margin
from .._inference.quantities.functionals import CovariateRows
from .._inference.quantities.quantities import Smooth
from .._joint.terms import MISSING
from .._margins import functions
from .._numerics.jet import Array
from .._numerics.threads import quietly
from .columns import read_groups
from .empirical import Empirical
from .view import View

#: A group's curve is the mean of at most this many rows' curves.
_MOST_AVERAGED = 400


class Stratum(NamedTuple):
    label: str
    #: The range of its follow-up.
    span: tuple[float, float]
    data: Empirical | None
    rows: CovariateRows

    @classmethod
    def whole(cls, view: View, j: int) -> "Stratum":
        assert view.fitted
        return cls(
            "fit", view.span(j, 0.5), view.empirical(j), CovariateRows(view.fitted, view.covariates)
        )


def groups_of(view: View, j: int, by: Any) -> Iterator[Stratum]:
    fitted, sample = view.fitted, view.recorded(j)
    assert fitted
    weights, comparable = sample.row_weights, not view.obstacle(j)
    middle = np.full(sample.size, np.median(sample.x))
    risks = quietly(functions.cumulative_hazard, fitted.joint().margins[j], middle)
    for label, index in read_groups(fitted, by).items():
        if not len(index := index[sample.codes[0, 0, index] != MISSING]):
            continue
        own, shares = sample.map(itemgetter((..., index))), weights[index]
        if len(index) > _MOST_AVERAGED:
            # Equal steps through the rows in order of their risk keep the mean of their curves.
            index = index[risks[index].argsort()]
            marks = (np.arange(_MOST_AVERAGED) + 0.5) / _MOST_AVERAGED * shares.sum()
            index = index[weights[index].cumsum().searchsorted(marks)]
            shares = np.ones(_MOST_AVERAGED)
        rows = CovariateRows(
            fitted, [u[:, index] if len(u) else u for u in fitted.covariates()], shares
        )
        data = Empirical.of(own, partial(_survival, rows, j)) if comparable else None
        yield Stratum(label, (own.x.min(), own.tops.max()), data, rows)


def _survival(rows: CovariateRows, j: int, x: Array) -> Array:
    return curve(rows, j, "sf", x, 0.0)[0]


def curve(rows: CovariateRows, j: int, of: str, x: Array, z: float) -> list[Array]:
    """The "sf" or "hazard" of the mixture of the rows' laws, and its limits at `z` errors."""

    def mean(name: str) -> Smooth:
        each = of_margin(rows, name, x, marginal(j))
        return each if rows.count == 1 else Average.of(each, rows)

    with trial_arithmetic():
        if of == "hazard" and rows.count > 1:
            quantity: Smooth = Contrast(rows.fitted, [mean("pdf"), mean("sf")], "ratio", x.shape)
        else:
            quantity = mean(of)
        value, _, low, high = delta_method(rows.fitted, quantity, z, widen=z > 0)
    return [value[0], low[0], high[0]]
