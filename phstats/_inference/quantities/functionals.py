"""The distributions at rows of covariates, and functions of them as quantities."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from math import prod
from typing import Any, Self

import numpy as np

from ..._data.arrays import as_float
from ..._joint.joint import Joint
from ..._joint.measures import MEASURES
from ..._margins.law import Margin
from ..._numerics.jet import Array, Jet, Value
from ..._numerics.parameter import Parameter, real
from ..fitted import Fitted
from .linearisation import Curve
from .quantities import Functional
from .scales import ALL

PLACING = real("loc"), Parameter("scale", search=(0.0, np.inf))


def whole(joint: Joint) -> Joint:
    return joint


class CovariateRows:
    """The distributions at some covariates, which are as `Fitted.covariates` gives them."""

    def __init__(self, fitted: Fitted, exog: Sequence[Array], weights: Array | None = None) -> None:
        self.fitted, self.weights = fitted, weights
        self.shape = np.broadcast_shapes(*(x.shape[1:] for x in exog))
        self.count = prod(self.shape)
        last = (np.moveaxis(x, 0, -1) if len(x) else np.empty(0) for x in exog)
        #: The axes of each are (covariate, row).
        self.exog = [
            np.broadcast_to(x, (*self.shape, x.shape[-1])).reshape(self.count, x.shape[-1]).T
            for x in last
        ]

    @classmethod
    def read(cls, fitted: Fitted, exog: Any, on: Any = None, component: int | None = None) -> Self:
        """With no `exog`, the rows that were fitted. A `component` needs only its covariates."""
        model, covariates = fitted.model, fitted.covariates(exog, on, missing=True)
        for p in model.predictors if component is not None else ():
            if p.component not in (component, None):
                covariates[p.design] = np.nan_to_num(covariates[p.design])
        rows = cls(fitted, covariates)
        if exog is None and not on and model.predictors:
            rows.weights = rows.complete * fitted.sample.row_weights
        return rows

    @classmethod
    def centre(cls, fitted: Fitted) -> Self:
        """One row, for a function on which the covariates have no effect."""
        centres = {p.design: np.array(p.centre) for p in fitted.model.predictors}
        designs = range(max(centres, default=0) + 1)
        return cls(fitted, [centres.get(i, np.empty(0)) for i in designs])

    @cached_property
    def complete(self) -> Array:
        """Which rows have all their covariates."""
        return ~np.any([np.isnan(x).any(axis=0) for x in self.exog], axis=0)

    def filled(self) -> "CovariateRows":
        """With a complete row, if there is one, in the place of each that is not."""
        if (complete := self.complete).all():
            return self
        rows = np.where(complete, np.arange(self.count), complete.argmax()).reshape(self.shape)
        exog = [np.nan_to_num(x[:, rows]) for x in self.exog]
        return CovariateRows(self.fitted, exog, self.weights)

    def take(self, rows: Any) -> "CovariateRows":
        weights = None if self.weights is None else self.weights[rows].ravel()
        return CovariateRows(self.fitted, [x[:, rows] for x in self.exog], weights)

    def example(self, jets: bool = False) -> Joint:
        """The first row's law. With `jets`, whatever a free parameter moves is a jet."""
        values, free = self.fitted.values, self.fitted.spec.free if jets else ()
        values |= {name: Jet.variable(values[name], -1) for name in free}
        return self.fitted.model.joint_at(values, [x[:, :1] for x in self.exog])

    def functional(
        self,
        part: Callable[[Joint], Joint],
        function: Callable[[Joint, Any], Array],
        shape: tuple[int, ...] = (),
        **options: Any,
    ) -> Functional:
        """`part` takes jets, and gives the part of the joint law that `function` needs.

        `function` takes that with columns for parameters, and an index as a `Curve` does.
        """
        model, example = self.fitted.model, part(self.example())
        parameters = [p for margin in example.margins for p in (*margin.law.shapes, *PLACING)]
        return Functional(
            self.fitted,
            lambda values, exog: _flatten(part(model.joint_at(values, exog))),
            [*parameters, *example.dependence.parameters],
            lambda arguments, columns: function(_rebuild(example, arguments), columns),
            self.exog,
            self.count,
            self.shape + shape,
            **options,
        )

    def measure(self, name: str, pair: Sequence[int]) -> Functional:
        def of_pair(joint: Joint) -> Joint:
            return Joint((), *joint.dependence.marginal(pair, joint.theta))

        return self.functional(of_pair, lambda joint, _: np.reshape(MEASURES[name](joint), (-1, 1)))

    def own(self, function: Callable[[Joint], Any]) -> Functional:
        """A user's `function` of one row's law."""
        example = self.example().map(lambda x: np.ravel(x)[0])
        shape = as_float(function(example), "of").shape
        curve = _row_by_row(lambda arguments: function(_rebuild(example, arguments)), shape)
        found = self.functional(whole, lambda joint, index: curve(_flatten(joint), index), shape)
        return replace(found, unchecked=True)


def of_all_rows(fitted: Fitted, function: Callable[[Any], Any], exog: list[Array]) -> Functional:
    """A user's function of the frozen distribution that has parameters for each row of `exog`."""
    model, rows = fitted.model, CovariateRows(fitted, exog)

    def of_law(joint: Joint) -> Any:
        return function(fitted.distribution(joint))

    given = model.joint_at(fitted.values, exog)
    if rows.count == 1:

        def of_one(joint: Joint) -> Any:
            pairs = zip(_flatten(joint), _flatten(given))
            return of_law(_rebuild(joint, [np.reshape(x, np.shape(y))[()] for x, y in pairs]))

        return rows.take(0).own(of_one)
    shape = as_float(of_law(given), "of").shape
    curve = _row_by_row(
        lambda row: of_law(model.joint_at(dict(zip(model.order, row)), exog)), shape
    )
    roles = {name: p for n in model.names for name, p in zip((n.loc, n.scale), PLACING)}
    parameters = list((model.parameters | roles).values())
    arguments = lambda values, _: [values[name] for name in model.order]  # noqa: E731
    return Functional(fitted, arguments, parameters, curve, [], 1, shape, unchecked=True)


def _row_by_row(function: Callable[[list[Value]], Any], shape: tuple[int, ...]) -> Curve:
    """A user's function need not broadcast, nor have a value at every trial point."""

    @lru_cache(maxsize=256)  # searches share their starts, and the function may be costly
    def at(*row: float) -> Any:
        with suppress(Exception):  # its call at the estimate has shown any error of its own
            return np.array(function(list(row)), float).reshape(prod(shape))
        return np.nan

    def curve(arguments: Sequence[Value], columns: Any) -> Array:
        rows = np.hstack(np.broadcast_arrays(*map(np.atleast_2d, arguments)))
        table = np.full((len(rows), prod(shape)), np.nan)
        for i in np.flatnonzero(np.isfinite(rows).all(axis=1)):
            table[i] = at(*rows[i])
        return table if columns is ALL else np.take_along_axis(table, columns, axis=1)

    return curve


def _flatten(joint: Joint) -> list[Value]:
    return [*(x for m in joint.margins for x in (*m.shapes, m.loc, m.scale)), *joint.theta]


def _rebuild(joint: Joint, arguments: Sequence[Value]) -> Joint:
    source = iter(arguments)
    margins = [
        Margin(m.law, [next(source) for _ in m.shapes], next(source), next(source))
        for m in joint.margins
    ]
    return replace(joint, margins=margins, theta=list(source))
