"""One factor of a formula, with what it learned from the fit's data."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ..._numerics.jet import Array
from .expressions import Expression, read_expression
from .syntax import MOST_COLUMNS, require_formulaic
from .transforms import Learned
from .variables import Categories, Level, Variable, is_missing

#: Text with more levels than this that look like numbers is a measurement that was misread.
_MOST_NUMERALS = 10
NUMERAL = re.compile(r"\W*\d[\d\WeE]*")


@dataclass(frozen=True)
class Factor:
    code: str
    #: Those of a categorical factor, or None.
    levels: tuple[Level, ...] | None = None
    learned: list[Learned] = field(default_factory=list)

    @property
    def expression(self) -> Expression:
        return read_expression(self.code)

    @property
    def label(self) -> str:
        return self.expression.label

    @property
    def reference(self) -> Level:
        """The level that the others are compared with."""
        _, chosen = (self.expression.coding or {}).get("contrasts", (None, None))
        return (self.levels or (0,))[0] if chosen is None else chosen

    @classmethod
    def learn(cls, code: str, variables: Mapping[str, Variable]) -> tuple[Self, Variable]:
        expression = read_expression(code)
        factor = cls(code, learned=[{} for _ in range(expression.learners)])
        value, coding = factor.raw(variables), expression.coding
        if coding is None and not isinstance(value, Categories):
            return factor, value
        value = Categories.of(value, factor.label)
        if coding is None and not value.declared:
            _refuse_misread(value.levels, factor.label)
        if coding and coding.get("levels") is not None:
            value = value.recoded(read_levels(coding["levels"]), factor.label)
        if len(value.levels) < 2:
            raise ValueError(f"`{factor.label}` needs two levels, but has {list(value.levels)}.")
        return replace(factor, levels=value.levels), value

    def value(self, variables: Mapping[str, Variable]) -> Variable:
        """At new rows."""
        return self.coded(self.raw(variables))

    def coded(self, value: Variable) -> Variable:
        if self.levels is not None:
            return Categories.of(value, self.label).recoded(self.levels, self.label)
        if isinstance(value, Categories):
            raise TypeError(f"`{self.label}` held numbers in the fit, but now categories or text.")
        return value

    def raw(self, variables: Mapping[str, Variable]) -> Variable:
        """Before any coding by levels."""
        expression = self.expression
        try:
            with np.errstate(all="ignore"):
                value = expression.evaluate(variables, self.learned)
        except (TypeError, ValueError, LookupError, ArithmeticError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"Cannot evaluate {self.label}: {str(error).rstrip('.')}.") from error
        if not isinstance(value, Categories) and not np.isfinite(value).all():
            # Left as NaN, the logarithm of a negative number would pass for a missing value.
            bad = ~np.isfinite(np.atleast_2d(value)).all(axis=0)
            for name in expression.columns:
                bad &= ~is_missing(variables[name])
            if bad.any():
                raise ValueError(f"`{self.label}` must be finite: see row {bad.argmax()}.")
        return value

    def width(self, value: Variable, reduced: bool) -> int:
        if isinstance(value, Categories):
            return len(value.levels) - reduced
        return len(np.atleast_2d(value))

    def columns(self, value: Variable, reduced: bool) -> dict[str, Array]:
        """By name. A `reduced` categorical factor has one fewer than it has levels."""
        label = self.label
        if isinstance(value, Categories):
            fields, coding = self._coding(value.levels, reduced)
            rows = np.append(coding, np.full((len(coding), 1), np.nan), axis=1)[:, value.codes]
            return {f"{label}[{name}]": row for name, row in zip(fields, rows)}
        if self.expression.is_basis:
            return {f"{label}[{k}]": row for k, row in enumerate(value, start=1)}
        return {label: value}

    def _coding(self, levels: tuple[Level, ...], reduced: bool) -> tuple[list[Any], Array]:
        """The name of each column, and its value at each level."""
        name, reference = (self.expression.coding or {}).get("contrasts", ("treatment", None))
        if reference is not None and reference not in levels:
            raise ValueError(f"`{self.label}` has no level {reference!r}, only {list(levels)}.")
        if name == "treatment" or not reduced:
            kept = [k for k, level in enumerate(levels) if level != self.reference or not reduced]
            return [levels[k] for k in kept], np.eye(len(levels))[kept]
        contrast = getattr(require_formulaic().transforms.ContrastsRegistry, name)()
        table = contrast.get_coding_matrix(list(levels))
        return [f"{name} {str(part).lstrip('.')}" for part in table], table.to_numpy(float).T


def read_levels(levels: Any) -> tuple[Level, ...]:
    listed = isinstance(levels, list) and all(isinstance(level, Level) for level in levels)
    if not listed or len(set(levels)) < max(len(levels), 2):
        raise ValueError("`levels` must list two or more different numbers or texts.")
    if len(levels) > MOST_COLUMNS:
        raise ValueError(f"A factor can have at most {MOST_COLUMNS} levels.")
    return tuple(levels)


def _refuse_misread(levels: tuple[Level, ...], label: str) -> None:
    """Plain text becomes categories unasked, which would hide a damaged column."""
    ordered = sorted(map(str, levels), key=lambda level: not NUMERAL.fullmatch(level))
    if len(ordered) > _MOST_NUMERALS and NUMERAL.fullmatch(ordered[_MOST_NUMERALS]):
        raise ValueError(
            f"`{label}` is text that looks like numbers or dates, from {ordered[0]!r} to "
            f"{ordered[-1]!r}. Convert it, or write C({label}) if these are categories."
        )
    spellings: dict[str, Level] = {}
    for level in levels:
        text = " ".join(unicodedata.normalize("NFKC", str(level)).split())
        # In short codes, such as the genotypes AA and Aa, case carries meaning.
        if (other := spellings.setdefault(text.casefold() if text[2:] else text, level)) != level:
            raise ValueError(
                f"`{label}` has the levels {other!r} and {level!r}, which look like one. Mend the "
                f"spelling, or write C({label}) to keep them apart."
            )
