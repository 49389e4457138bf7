"""Turn formulas, column names and one data frame into the arguments of a fit."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ..._numerics.jet import Array
from ..arrays import Numbers, as_float
from ..columns import Encoded
from ..frames import Frame, column_names, read_frame, require_columns, wrap
from ..groups import read_groups
from .expressions import read_expression, read_responses
from .factors import NUMERAL, Factor
from .formula import Formula
from .syntax import bare_names, expand_dot, read_terms, sides
from .variables import Categories, Variable, blanked, is_missing, read_variables

#: The arguments with a value for each row and response, and what None stands for in a list.
_BY_RESPONSE = {"censored": 0, "event": 1, "upper": np.nan, "cutoff": np.inf, "right": np.inf}
_BY_RESPONSE |= dict.fromkeys(("entry", "at_risk", "left"), -np.inf)


def read_model(formula: Any, data: Any, options: dict[str, Any]) -> tuple[Numbers, dict[str, Any]]:
    """The responses, and `options` with `exog`, and with columns in place of their names."""
    responses, rights = _read_formulas(formula)
    data = data if (wrapped := wrap(data)) is None else wrapped
    if (available := column_names(data)) is None:
        raise TypeError(f"`data` must be a data frame or a mapping of columns, not {type(data)}.")
    named = [name for key in (*_BY_RESPONSE, "weights") for name in _texts(options.get(key))]
    named += [options["cluster"]] if isinstance(options.get("cluster"), str) else []
    outcomes = [name for code in responses for name in read_expression(code).columns]
    others = [name for name in available if name not in named and name not in outcomes]
    on = options["on"] if isinstance(options.get("on"), Mapping) else {}
    expanded = {right: expand_dot(right, others) for right in rights}
    expanded |= {text: expand_dot(_right_only(text), others) for text in _texts(on)}
    uses = {
        right: [name for code in read_terms(right)[0] for name in read_expression(code).columns]
        for right in expanded.values()
    }
    needed = dict.fromkeys([*outcomes, *(name for names in uses.values() for name in names)])
    mentioned = [name for right in uses for name in bare_names(right)]
    require_columns(available, dict.fromkeys([*needed, *named, *mentioned]), "data")
    for code, right in zip(responses, rights):
        first, *more = read_expression(code).columns
        if not more and first in uses[expanded[right]]:
            raise ValueError(f"The response `{first}` is on both sides of its formula.")
    frame = read_frame(data, {*needed, *named})
    assert frame
    variables, shape, index = read_variables(frame, needed, "data")
    if not shape or not shape[0]:
        raise ValueError("`data` has no rows.")
    size = shape[0]
    options = options | _row_arguments(options, frame, len(responses), size)
    dropped = _dropped_rows(variables, outcomes, uses, options, size)
    encoded = {}
    for right, names in uses.items():
        own = {name: variables[name] for name in names}
        if (rows := dropped[right]).any():
            own = {name: blanked(variable, rows) for name, variable in own.items()}
        encoding, numbers = Formula.learn(right, own, size)
        encoded[right] = Encoded(numbers, encoding)

    def covariates(given: Any) -> Any:
        if isinstance(given, str):
            return encoded[expanded[given]]
        if not _texts(given):
            return given
        parts = [covariates(part) for part in given]
        _refuse_unshared_bases(parts, options.get("shared"))
        return parts

    options["exog"] = covariates(rights if len(set(rights)) > 1 else rights[0])
    if on:
        options["on"] = {key: covariates(given) for key, given in on.items()}
    columns = [_response(code, variables) for code in responses]
    labels = tuple(read_expression(code).label for code in responses)
    if len(set(labels)) < len(labels):
        raise ValueError(f"Each response can have only one formula, but they are {list(labels)}.")
    return Numbers(np.array(columns).T, labels, index), options


def _read_formulas(formula: Any) -> tuple[list[str], list[str]]:
    """The code of each response, and its right side."""
    formulas = formula if isinstance(formula, list | tuple) else [formula]
    if not formulas or not all(isinstance(text, str) for text in formulas):
        raise TypeError(
            f"`formula` must be text like 'time ~ age', or a list of such: {formula!r}."
        )
    responses: list[str] = []
    rights = []
    for text in formulas:
        left, right = sides(text)
        if not (left and right):
            raise ValueError(f"A formula needs both sides, as in 'time ~ age', but got {text!r}.")
        responses += read_responses(left)
        rights += [right] * len(read_responses(left))
    return responses, rights


def _right_only(text: str) -> str:
    left, right = sides(text)
    if left:
        raise ValueError(f"A formula in `on` has no left side: write '~ {right}'.")
    return right


def _texts(given: Any) -> list[str]:
    """Every string in an argument: itself, or those in its lists and mappings."""
    if isinstance(given, Mapping):
        return [text for part in given.values() for text in _texts(part)]
    if isinstance(given, list | tuple):
        return [part for part in given if isinstance(part, str)]
    return [given] if isinstance(given, str) else []


def _response(code: str, variables: Mapping[str, Variable]) -> Array:
    expression = read_expression(code)
    factor = Factor(code, learned=[{} for _ in range(expression.learners)])
    if expression.is_basis or expression.coding is not None:
        raise ValueError(f"A response is one column of numbers, which {code!r} is not.")
    if isinstance(value := factor.raw(variables), Categories):
        odd = [level for level in value.levels if not NUMERAL.fullmatch(str(level))]
        raise TypeError(
            f"The response `{factor.label}` must hold numbers, but it has categories or text, "
            f"such as {[*odd, *value.levels, None][0]!r}."
        )
    return value


def _row_arguments(options: Mapping[str, Any], frame: Frame, dim: int, size: int) -> dict[str, Any]:
    def column(given: Any) -> Any:
        is_name = isinstance(given, str)
        return as_float(frame.columns[given], f"data[{given!r}]") if is_name else given

    found = {}
    for key, given in options.items():
        if key == "cluster" and isinstance(given, str):
            found[key] = frame.columns[given]
        elif key == "weights":
            found[key] = column(given)
        elif key in _BY_RESPONSE and isinstance(given, Mapping):
            found[key] = {response: column(part) for response, part in given.items()}
        elif key in _BY_RESPONSE and _texts(given):
            parts = [given] * dim if isinstance(given, str) else given
            if len(parts) != dim:
                raise ValueError(
                    f"`{key}` must name one column, or one for each of {dim} responses."
                )
            table = np.empty((dim, size))
            for row, part in zip(table, parts):
                row[:] = _BY_RESPONSE[key] if part is None else column(part)
            found[key] = table.T
    return found


def _dropped_rows(
    variables: Mapping[str, Variable],
    outcomes: Sequence[str],
    uses: Mapping[str, Sequence[str]],
    options: Mapping[str, Any],
    size: int,
) -> dict[str, Array]:
    """For each right side, the rows that the fit will leave out."""
    policy, dropped = options.get("nan_policy", "raise"), np.zeros(size, bool)
    gaps = {name: is_missing(variable) for name, variable in variables.items()}
    if np.shape(options.get("weights", ())) == (size,):
        dropped = as_float(options["weights"], "weights") == 0
    if policy == "raise":
        for name, gap in gaps.items():
            if gap.any():
                raise ValueError(
                    f"`data[{name!r}]` has a NaN or missing value (`nan_policy` can omit it): see "
                    f"row {gap.argmax()}."
                )
        return dict.fromkeys(uses, dropped)
    lost = np.any if policy == "omit" else np.all  # whether a row goes with one response, or all
    dropped = dropped | lost([gaps[name] for name in outcomes], axis=0)
    for key in options.keys() & {*_BY_RESPONSE, "weights"} - {"upper"}:
        if np.shape(options[key])[:1] == (size,):
            dropped |= lost(np.isnan(as_float(options[key], key)).reshape(size, -1), axis=1)
    if np.shape(options.get("cluster", ())) == (size,):
        dropped |= read_groups(options["cluster"], "cluster")[0] < 0
    return {
        right: np.any([dropped, *(gaps[n] for n in (gaps if policy == "omit" else names))], axis=0)
        for right, names in uses.items()
    }


def _refuse_unshared_bases(parts: Sequence[Any], shared: Any) -> None:
    """A coefficient can be shared only if its column means the same in every margin."""
    encodings = [part.encoding for part in parts if isinstance(part, Encoded)]
    meanings = [
        {f.code: repr((f.levels, f.learned)) for f in formula.factors if f.levels or f.learned}
        for formula in encodings
        if isinstance(formula, Formula)
    ]
    by_name = all(a[code] == b[code] for a, b in combinations(meanings, 2) for code in a.keys() & b)
    by_position = len({tuple(sorted(own.values())) for own in meanings}) < 2
    if (shared and not by_name) or (shared is True and not by_position):
        raise ValueError(
            "With `shared`, the formulas need the same levels, knots, centres and scales. "
            "Write them out, as in C(x, levels=[...]), or use long data."
        )
