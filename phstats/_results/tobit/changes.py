"""Change one variable of the data, in every column of covariates that is made from it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from ..._data.formula.factors import Factor
from ..._data.formula.formula import Formula
from ..._data.formula.variables import Categories, Level, Variable, select
from ..._estimation.model.predictor import Predictor
from ..._inference.fitted import Fitted
from ..._numerics.jet import Array

#: A formula is differenced over this share of a variable, which keeps about seven digits.
_STEP = 1e-8


class Change(NamedTuple):
    #: A column of the data, or a factor such as ``I(x > 3)`` that sorts the rows into groups.
    variable: str
    #: A level and its reference, or None for a slope.
    levels: tuple[Level, Level] | None


class Encoder(NamedTuple):
    """One predictor's covariates at some rows, as a function of their variables."""

    predictor: Predictor
    variables: Mapping[str, Variable]
    formula: Formula | None
    #: The variables and factors that are zeros and ones.
    dummies: list[str]

    @classmethod
    def read(cls, fitted: Fitted, p: Predictor, exog: Any, matrix: Array, rows: Array) -> Self:
        """`matrix` has the covariates at `rows` of `exog`, or of the rows that were fitted."""
        assert fitted.labels.covariates
        columns, kept = fitted.labels.covariates.matrices[p.design], fitted.labels.kept
        dummies = fitted.dummies[p.design]
        if not isinstance(formula := columns.encoding, Formula):
            # Only by its name can a column be known to act on several parameters.
            names = p.columns if columns.named else p.coefficients
            dummies = [name for name, column in zip(names, p.columns) if column in dummies]
            return cls(p, dict(zip(names, matrix)), None, dummies)
        if exog is None:
            variables, rows = formula.data, rows if kept is None else np.flatnonzero(kept)[rows]
        else:
            own = exog[p.design % fitted.model.dim] if isinstance(exog, list | tuple) else exog
            variables, shape = formula.read(own)
            rows = rows % (shape[0] if shape else 1)
        return cls(p, {name: select(x, rows) for name, x in variables.items()}, formula, dummies)

    def changes(self) -> Iterator[tuple[str, Change]]:
        """Each with its label, which is that of its coefficient if it has just one."""
        if self.formula is None:
            yield from zip(self.predictor.coefficients, map(self._of_number, self.variables))
            return
        names = dict(zip(self.predictor.columns, self.predictor.coefficients))
        for term, products in self.formula.products.items():
            for column in [c for c in self.formula.terms[term] if c in names][:1]:
                prefix = names[column].removesuffix(column)
                for i in dict.fromkeys(i for product in products for i, _ in product):
                    for label, change in self._of_factor(self.formula.factors[i]):
                        yield names.get(label, prefix + label), change

    def _of_number(self, name: str) -> Change:
        return Change(name, (1, 0) if name in self.dummies else None)

    def _of_factor(self, f: Factor) -> list[tuple[str, Change]]:
        if f.levels:
            others = [level for level in f.levels if level != f.reference]
            return [(f"{f.label}[{x}]", Change(f.label, (x, f.reference))) for x in others]
        names = [f.label] if f.label in self.dummies else f.expression.columns
        numbers = [name for name in names if not isinstance(self.variables.get(name), Categories)]
        return [(name, self._of_number(name)) for name in numbers]

    def matrix(self, name: str, value: Any) -> Array:
        """The covariates, with `value` for the variable or the factor that has this `name`.

        A `value` for each row is a step toward a slope, which moves no row to another group.
        """
        variables, first = dict(self.variables), next(iter(self.variables.values()))
        size = len(first.codes if isinstance(first, Categories) else first)
        new: Variable = Categories(np.zeros(size, int), (value,))
        if not isinstance(value, str) and not isinstance(variables.get(name), Categories):
            new = np.full(size, value, float)
        if name in variables:
            variables[name] = new
        if self.formula is None:
            return np.array(list(variables.values()))
        factors = []
        for f in self.formula.factors:
            held = np.ndim(value) and (f.levels or f.label in self.dummies)
            source = self.variables if held else variables
            factors.append(f.coded(new) if f.label == name and not held else f.value(source))
        table, names, _ = self.formula.assemble(factors, size)
        assert names
        return table.T[[*map(names.index, self.predictor.columns)]]

    def slopes(self, name: str) -> Array:
        """Of each covariate in one variable. A jump, as in ``floor(x)``, counts for nothing."""
        if name not in self.variables:
            return np.zeros((len(self.predictor.columns), 1))
        x = np.asarray(self.variables[name])
        usual = np.abs(x).mean() or 1.0
        step = _STEP * np.where(x == 0, usual, np.maximum(np.abs(x), usual / 1000))
        # Steps go inward, since a spline or a root may have no value past the data.
        step = step * np.where(x > (x.min() + x.max()) / 2, -1, 1) * np.arange(1, 4)[:, None]
        try:
            points, tables = x + step, [self.matrix(name, x + h) for h in step]
        except ValueError:  # every row is at the upper end
            points, tables = x - step, [self.matrix(name, x - h) for h in step]
        near, far = np.diff(tables, axis=0) / np.diff(points, axis=0)[:, None]
        return np.where(np.abs(near) < np.abs(far), near, far)
