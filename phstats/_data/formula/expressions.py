"""What a factor may say, and its value.

Python only parses the text. Each kind of node that is allowed becomes a call of NumPy here, and any
other is refused, so checking an expression and giving it a meaning cannot come apart.
"""

import ast
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from ..._numerics.jet import Array
from .nodes import arguments_of, called, column_of, dotted_name, label_of, literal, parse
from .syntax import show_names
from .transforms import BASES, STANDARDISING, Learned, transform
from .variables import Categories, Variable

_UNARY = ("abs", "sqrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos")
FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    **{name: (getattr(np, name), 1) for name in (*_UNARY, "tan", "tanh", "floor", "ceil", "sign")},
    **{name: (getattr(np, name), 2) for name in ("minimum", "maximum", "power")},
    "I": (np.positive, 1),
    "clip": (np.clip, 3),
    "where": (np.where, 3),
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    **{ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide},
    **{ast.Pow: np.power, ast.FloorDiv: np.floor_divide, ast.Mod: np.mod},
    **{ast.USub: np.negative, ast.UAdd: np.positive, ast.Invert: np.logical_not},
    **{ast.BitAnd: np.logical_and, ast.BitOr: np.logical_or},
    **{ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal},
    **{ast.Eq: np.equal, ast.NotEq: np.not_equal},
}
_ADVICE = {
    "Surv": "Put the time alone before the tilde, and pass `event=` and `entry=`.",
    "cluster": "Pass `cluster=`.",
    "frailty": "Pass `cluster=` and `frailty=`.",
    "factor": "Write C(...).",
    "ns": "A natural spline is cr(...).",
    "strata": "Give the shape its own formula, with `on=`.",
}

Evaluate = Callable[[Mapping[str, Variable], list[Learned]], Any]


class Expression:
    """One checked factor or response. Make it with `read_expression`."""

    def __init__(self, code: str) -> None:
        #: The raw columns that it uses, and the number of its transforms that learn.
        self.columns: list[str] = []
        self.learners = 0
        #: The arguments of an outer ``C(...)``, or None if there is none.
        self.coding: dict[str, Any] | None = None
        node = parse(code)
        function = called(node)
        self.is_basis = function in BASES
        if function == "C":
            node, self.coding = arguments_of(node, ("contrasts", "levels"))
        self.evaluate = self._transformed(node) if self.is_basis else self._value(node)
        self.label = label_of(node)
        if not self.columns:
            raise ValueError("it uses no column")

    def _value(self, node: ast.expr) -> Evaluate:
        """Numbers or categories."""
        if dotted_name(node) == "np.pi":
            node = ast.Constant(np.pi)
        if (name := column_of(node)) is not None:
            self.columns.append(name)
            return lambda variables, learned: variables[name]
        function = called(node)
        match node:
            case ast.Constant(value=int() | float() as number):
                constant = np.float64(number)  # so that a huge power is inf, and quick
                return lambda variables, learned: constant
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as op], [ast.Constant(str()) as one]):
                return self._among(left, [literal(one)], isinstance(op, ast.NotEq))
            case ast.Compare(
                left, [ast.In() | ast.NotIn() as op], [ast.List() | ast.Tuple() as some]
            ):
                return self._among(left, literal(some), isinstance(op, ast.NotIn))
            case ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
                return self._applied(_OPERATORS[type(op)], left, right)
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return self._applied(_OPERATORS[type(operator)], left, right)
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                return self._applied(_OPERATORS[type(sign)], operand)
            case ast.Call(_, args, []) if FUNCTIONS.get(function, (None, -1))[1] == len(args):
                return self._applied(FUNCTIONS[function][0], *args)
            case ast.Call() if function in STANDARDISING:
                columns = self._transformed(node)
                return lambda variables, learned: columns(variables, learned)[0]
        allowed = (
            f"A factor takes columns, numbers, the operators + - * / // % ** & | ~, one comparison "
            f"or `in`, and the functions {', '.join([*FUNCTIONS, *STANDARDISING])}; and outermost, "
            f"C, {', '.join(BASES)}."
        )
        raise ValueError(f"{label_of(node)} is not allowed. {_ADVICE.get(function, allowed)}")

    def _numbers(self, node: ast.expr) -> Evaluate:
        value = self._value(node)

        def evaluate(variables: Mapping[str, Variable], learned: list[Learned]) -> Array:
            if isinstance(found := value(variables, learned), Categories):
                raise TypeError(f"{label_of(node)} holds categories or text, which are not numbers")
            return found

        return evaluate

    def _applied(self, function: Callable[..., Any], *nodes: ast.expr) -> Evaluate:
        parts = [self._numbers(node) for node in nodes]

        def evaluate(variables: Mapping[str, Variable], learned: list[Learned]) -> Array:
            values = [part(variables, learned) for part in parts]
            result = function(*values)
            if function is np.where:
                return np.where(np.isnan(values[0]), np.nan, result)
            # A comparison with a missing value is missing, not false.
            gaps = np.isnan(values[0]) | np.isnan(values[-1])
            return np.where(gaps, np.nan, result) if result.dtype == bool else result

        return evaluate

    def _among(self, node: ast.expr, levels: list[Any], negated: bool) -> Evaluate:
        value = self._value(node)

        def evaluate(variables: Mapping[str, Variable], learned: list[Learned]) -> Array:
            found = Categories.of(value(variables, learned), label_of(node))
            if len({isinstance(level, str) for level in (*found.levels[:1], *levels[:1])}) > 1:
                raise TypeError("it compares text with numbers")
            flags = [(level in levels) != negated for level in found.levels]
            return np.array([*flags, np.nan])[found.codes]

        return evaluate

    def _transformed(self, node: ast.expr) -> Evaluate:
        name = called(node)
        first, options = arguments_of(node, (STANDARDISING | BASES)[name])
        x, k = self._numbers(first), self.learners
        self.learners += 1
        return lambda variables, learned: transform(
            name, np.atleast_1d(x(variables, learned)), options, learned[k]
        )


@lru_cache(maxsize=1024)
def read_expression(code: str) -> Expression:
    try:
        return Expression(code)
    except (ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"Cannot use {code[:80]!r} in a formula: {error}") from None


@lru_cache(maxsize=256)
def read_responses(left: str) -> tuple[str, ...]:
    """The code of each response. As in formulaic, ``a + b`` names two."""
    try:
        node = parse(left)
    except ValueError as error:
        raise ValueError(f"Cannot read the response {left!r}: {error}") from None
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        parts = (show_names(ast.unparse(part)) for part in (node.left, node.right))
        return tuple(code for part in parts for code in read_responses(part))
    return (left,)
