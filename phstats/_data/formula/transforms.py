"""Transforms that learn from the fit's data, and then treat new rows alike."""

from typing import Any

import numpy as np

from ..._numerics.jet import Array
from .syntax import require_formulaic

#: What a transform has learned: centres, scales, knots or coefficients, as floats and lists.
Learned = dict[str, Any]

_SPLINE = ("df", "knots", "lower_bound", "upper_bound", "constraints", "extrapolation")
#: The options of each, in the order in which they may go by position.
STANDARDISING = {"center": (), "scale": ("center", "scale", "ddof")}
BASES = {
    "poly": ("degree", "raw"),
    "bs": ("df", "knots", "degree", "lower_bound", "upper_bound", "extrapolation"),
    "cr": _SPLINE,
    "cc": _SPLINE,
}
MOST_BASIS_COLUMNS = 100


def transform(name: str, x: Array, options: dict[str, Any], learned: Learned) -> Array:
    """The columns on the first axis, NaN where `x` is not finite. An empty `learned` is filled."""
    for option, value in (options | learned).items():
        size = value if option in ("df", "degree") else np.size(value)
        if size is not None and not 0 <= size <= MOST_BASIS_COLUMNS + 2:
            raise ValueError(f"its `{option}` must make from 1 to {MOST_BASIS_COLUMNS} columns")
    known = np.isfinite(x)
    # With no rows at all, one stand-in shows how many columns there are.
    inside = x[known] if known.any() else np.array([learned.get("lower_bound", 0.0)], float)
    values = _apply(name, inside, options, learned)
    if not len(values):
        raise ValueError("it makes no column")
    if known.any() and known.all():
        return values
    columns = np.full((len(values), len(x)), np.nan)
    columns[:, known] = values[:, : known.sum()]
    return columns


def _apply(name: str, x: Array, options: dict[str, Any], learned: Learned) -> Array:
    functions = require_formulaic().transforms.TRANSFORMS
    state: dict[str, Any] = {}
    found: Learned
    if name == "poly":
        state |= learned
        values = np.asarray(functions[name](x, **options, _state=state)).T
        found = {key: [float(part[k]) for k in range(len(part))] for key, part in state.items()}
    elif name in STANDARDISING:
        options = options if name == "scale" else {"scale": False}
        values = functions["scale"](x, **options | learned, _state=state)[None]
        found = {key: float(state[key]) for key in ("center", "scale") if state[key] is not None}
    else:
        # What was learned goes back in through public options, which will not change.
        settled = options | learned | ({"df": None} if learned else {})
        values = np.array(list(functions[name](x, **settled, _state=state).values()))
        ends = 1 + (options.get("degree", 3) if name == "bs" else 0)
        found = {key: float(state[key]) for key in ("lower_bound", "upper_bound")}
        found["knots"] = state["knots"][ends:-ends]
        if state.get("constraints") is not None:
            found["constraints"] = state["constraints"].tolist()
        elif name != "bs":
            values = values[1:]  # the columns sum to 1, which the intercept spans
    learned.update(learned or found)
    return values
