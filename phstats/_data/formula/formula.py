"""The right side of a formula as it was fitted: it makes the same columns from any rows."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import reduce
from itertools import product
from math import prod
from typing import Any, Self

import numpy as np

from ..._numerics.jet import Array
from ..arrays import Numbers
from ..frames import pick_columns
from .expressions import read_expression
from .factors import Factor, read_levels
from .syntax import MOST_COLUMNS, MOST_FACTORS_IN_A_TERM, MOST_TERMS, Product, full_rank, read_terms
from .variables import Categories, Variable, read_variables


@dataclass(frozen=True)
class Formula:
    factors: tuple[Factor, ...]
    #: The products of factors that make each term's columns, by the term's name.
    products: Mapping[str, Sequence[Product]]
    #: The names of each term's columns. They are known once any rows have been encoded.
    terms: dict[str, list[str]] = field(default_factory=dict, compare=False)
    #: The variables that it was fitted to. A loaded formula has none.
    data: Mapping[str, Variable] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def learn(
        cls, right: str, variables: Mapping[str, Variable], size: int
    ) -> tuple[Self, Numbers]:
        """Take levels, knots, centres and scales from the data, and encode them."""
        codes, terms = read_terms(right)
        learned = [Factor.learn(code, variables) for code in codes]
        factors, values = tuple(pair[0] for pair in learned), [pair[1] for pair in learned]
        spans = full_rank(terms, tuple(factor.levels is not None for factor in factors))
        names = [":".join(factors[i].label for i in term) for term in terms]
        _refuse_repeats(names)
        formula = cls(factors, dict(zip(names, spans)), data=deepcopy(variables))
        formula._refuse_wide(values)
        for term in terms:
            _refuse_empty_groups({factors[i].label: values[i] for i in term})
        return formula, formula.assemble(values, size)

    @property
    def variables(self) -> list[str]:
        """The raw columns that it needs."""
        return list(dict.fromkeys(name for f in self.factors for name in f.expression.columns))

    def dummies(self) -> list[str]:
        """The variables and factors that were zeros and ones in the fit."""
        values = {**self.data, **{f.label: f.value(self.data) for f in self.factors}}
        numbers = {name: x for name, x in values.items() if not isinstance(x, Categories)}
        return [name for name, x in numbers.items() if np.isin(x[~np.isnan(x)], (0, 1)).all()]

    def read(self, data: Any) -> tuple[dict[str, Variable], tuple[int, ...]]:
        """Its variables at new rows, and the shape of those."""
        names = self.variables
        if (frame := pick_columns(data, names, "exog")) is None:
            raise TypeError(f"A formula needs a data frame or a mapping with the columns {names}.")
        return read_variables(frame, names, "exog")[:2]

    def encode(self, data: Any) -> Numbers:
        """The columns at new rows. They are NaN where a variable that they use is missing."""
        variables, shape = self.read(data)
        values, columns, _ = self.assemble([f.value(variables) for f in self.factors], prod(shape))
        return Numbers(values.reshape(*shape, values.shape[-1]), columns)

    def _refuse_wide(self, values: Sequence[Variable]) -> None:
        widths = {
            term: sum(prod(self.factors[i].width(values[i], cut) for i, cut in p) for p in products)
            for term, products in self.products.items()
        }
        if sum(widths.values()) > MOST_COLUMNS:
            widest = max(widths, key=widths.__getitem__)
            raise ValueError(
                f"A formula can make at most {MOST_COLUMNS} columns, and the term {widest} alone "
                f"makes {widths[widest]}. For very many groups, use `cluster` and a `frailty`."
            )

    def assemble(self, values: Sequence[Variable], size: int) -> Numbers:
        names: list[str] = []
        columns: list[Array] = []
        for term, products in self.products.items():
            start = len(names)
            for factors in products:
                parts = [self.factors[i].columns(values[i], cut).items() for i, cut in factors]
                for chosen in product(*parts[::-1]):  # the first factor varies fastest, as in R
                    names.append(":".join(name for name, _ in chosen[::-1]))
                    columns.append(reduce(np.multiply, (column for _, column in chosen)))
            self.terms[term] = names[start:]
        _refuse_repeats(names)
        return Numbers(np.array(columns).reshape(len(columns), size).T, tuple(names))

    def to_plain(self) -> dict[str, Any]:
        """Lists, dicts, texts and numbers that JSON keeps exactly. There is no row of data."""
        return {
            "factors": [
                {"code": f.code, "levels": f.levels and list(f.levels), "learned": f.learned}
                for f in self.factors
            ],
            "terms": {
                term: [[list(part) for part in factors] for factors in products]
                for term, products in self.products.items()
            },
        }

    @classmethod
    def from_plain(cls, plain: Any) -> Self:
        """The inverse of `to_plain`, for data from anywhere. It runs none of them as code.

        Whatever is wrong with them is a ValueError.
        """
        try:
            if max(len(plain["factors"]), len(plain["terms"])) > MOST_TERMS:
                raise ValueError(f"it has more than {MOST_TERMS} terms")
            factors = tuple(_read_factor(**entry) for entry in plain["factors"])
            products = {
                term: tuple(_read_product(entry, factors) for entry in entries)
                for term, entries in plain["terms"].items()
            }
            formula = cls(factors, products)
            no_rows = dict.fromkeys(formula.variables, np.empty(0))
            before = repr(factors)
            values = [factor.value(no_rows) for factor in factors]
            if repr(factors) != before:
                raise ValueError("it lacks a knot, centre or scale")
            formula._refuse_wide(values)
            formula.assemble(values, 0)
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
            raise ValueError(f"The stored formula is damaged: {error}") from error
        return formula


def _read_factor(code: str, levels: Any, learned: Any) -> Factor:
    expression = read_expression(code)
    numbers = (np.array(value, float) for part in learned for value in part.values())
    if len(learned) != expression.learners or not all(np.isfinite(a).all() for a in numbers):
        raise ValueError(f"{code!r} needs finite knots, centres and scales")
    if (expression.coding is not None and levels is None) or (expression.is_basis and levels):
        raise ValueError(f"the levels of {code!r} do not suit it")
    return Factor(code, None if levels is None else read_levels(levels), [*map(dict, learned)])


def _read_product(entry: Any, factors: Sequence[Factor]) -> Product:
    found = tuple((range(len(factors)).index(i), bool(reduced)) for i, reduced in entry)
    if not 0 < len(found) <= MOST_FACTORS_IN_A_TERM:
        raise ValueError(f"a term must have from 1 to {MOST_FACTORS_IN_A_TERM} factors")
    return found


def _refuse_repeats(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"The formula has two terms or columns that are both named {twice!r}.")


def _refuse_empty_groups(values: Mapping[str, Variable]) -> None:
    """Each level, and each cell of an interaction, has a coefficient and so needs rows."""
    groups = {name: value for name, value in values.items() if isinstance(value, Categories)}
    if not groups:
        return
    # A missing code, -1, wraps round to one more level, which is then cut off.
    shape = [len(group.levels) + 1 for group in groups.values()]
    cells = np.ravel_multi_index([group.codes for group in groups.values()], shape, mode="wrap")
    counts = np.bincount(cells, minlength=prod(shape)).reshape(shape)[(slice(-1),) * len(shape)]
    if not counts.all():
        cell = np.argwhere(counts == 0)[0]
        group = " and ".join(
            f"{name} = {g.levels[k]!r}" for (name, g), k in zip(groups.items(), cell)
        )
        remedy = "Remove the unused level" if len(groups) == 1 else "Drop the interaction"
        raise ValueError(f"The group with {group} is empty. {remedy}, or merge levels.")
