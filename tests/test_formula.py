"""A formula makes formulaic's columns, keeps what it learned as plain data, and runs no code."""

import ast
import json
import pickle
import random
import sys

import formulaic
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from phstats._data.formula import expressions
from phstats._data.formula.formula import Formula
from phstats._data.formula.syntax import quote
from phstats._data.formula.table import read_model

RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "y": RNG.normal(size=120),
        "x": RNG.uniform(1, 9, 120),
        "z": RNG.normal(size=120),
        "a": RNG.choice(["lo", "mid", "hi"], 120),
        "b": pd.Categorical(RNG.choice(["v", "u"], 120), ["v", "u"]),
        "k": RNG.integers(1, 4, 120),
        "odd name": RNG.normal(size=120),
    }
)
RIGHT_SIDES = [
    "x + a + b + C(k)",
    "a * b * x",
    "a:b + a:x",
    "b / x + (z + k + a) ** 2 - z:k",
    "np.log(x) + I(x ** 2 - 3 * z) + {z / x} + np.maximum(z, 0) + np.sin(2 * np.pi * x)",
    "center(x) + I(center(x) ** 2) + scale(z, ddof=0) + scale(k, center=1)",
    "poly(x, 3) + poly(z, 2, raw=True)",
    "bs(x, df=5) + bs(z, knots=[-1, 0.5], degree=2):b",
    "cr(x, df=4, constraints='center') + cc(z, df=3, constraints='center')",
    "C(a, contr.treatment('mid')) + C(k, Treatment(reference=3)) + C(b, levels=['u', 'v'])",
    "C(a, contr.sum) + C(k, contr.poly) + C(b, Helmert)",
    "`odd name` + exp(`odd name`):C(a, contr.diff)",
]


def encoded(right, data=DATA, **options):
    return read_model(f"y ~ {right}", data, options)[1]["exog"]


@pytest.mark.parametrize("right", RIGHT_SIDES)
def test_columns_are_formulaics_and_survive_storage(right):
    numbers, formula = encoded(right)
    assert_allclose(numbers.values, formulaic.model_matrix(right, DATA).iloc[:, 1:], atol=1e-13)
    stored = Formula.from_plain(json.loads(json.dumps(formula.to_plain(), allow_nan=False)))
    assert stored == formula == pickle.loads(pickle.dumps(formula))
    assert stored.terms == formula.terms
    assert_allclose(stored.encode(DATA[5:7]).values, numbers.values[5:7], atol=1e-13)
    assert_array_equal(stored.encode(DATA.iloc[5]).values, formula.encode(DATA[5:6]).values[0])
    assert np.isnan(stored.encode(dict.fromkeys(DATA, (None,))).values).all()


def test_names_and_terms():
    formula = encoded("C(k) + x * b + log(`odd name` + 9) + bs(z, df=3)").encoding
    assert formula.terms == {
        "k": ["k[2]", "k[3]"],
        "x": ["x"],
        "b": ["b[u]"],
        "log(`odd name` + 9)": ["log(`odd name` + 9)"],
        "bs(z, df=3)": [f"bs(z, df=3)[{k}]" for k in (1, 2, 3)],
        "x:b": ["x:b[u]"],
    }


def test_levels_are_matched_by_value():
    formula = encoded("C(k) + flag", DATA.assign(flag=pd.Categorical(DATA.z > 0))).encoding
    found = formula.encode({"k": [3.0, 1.0], "flag": [True, False]})
    assert found.columns == ("k[2]", "k[3]", "flag[True]")
    assert_array_equal(found.values, [[0, 1, 1], [0, 0, 0]])


def test_a_natural_spline_leaves_the_intercept_out():
    ours = np.c_[np.ones(120), encoded("cr(x, df=4)").numbers.values]
    theirs = formulaic.model_matrix("cr(x, df=4) - 1", DATA)
    assert np.linalg.matrix_rank(ours) == np.linalg.matrix_rank(np.c_[ours, theirs]) == 4


def test_a_comparison_with_a_missing_value_is_missing():
    right = (
        "I(x > 5) + I(a == 'lo') + I(k not in [1, 2]) + I((x > 5) | (z > 0)) + where(x > 5, 1, 2)"
    )
    new = {"x": [6, 1, np.nan], "a": ["hi", "lo", None], "k": [3, 1, np.nan], "z": -1}
    expected = [[1, 0, 1, 1, 1], [0, 1, 0, 0, 2], [np.nan] * 5]
    assert_array_equal(encoded(right).encoding.encode(new).values, expected)


NAMES = [
    "exit()",
    "__import__('os')",
    "a`b",
    "1",
    "x + z",
    "class",
    "ph.ecog",
    "C",
    "np.pi",
    "µ ~ '",
]


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    st.text(st.characters(codec="utf-8"), min_size=1, max_size=8).filter(lambda name: name != "y")
)
def check_any_name(name):
    check_name(name)


def check_name(name):
    data = {"y": DATA.y, name: DATA.x}
    numbers, formula = encoded(f". + log({quote(name)})", data)
    assert numbers.columns[0] == name
    stored = Formula.from_plain(formula.to_plain())
    assert_allclose(stored.encode(data).values, np.c_[DATA.x, np.log(DATA.x)])


def test_a_columns_name_is_only_a_name():
    for name in NAMES:
        check_name(name)
    check_any_name()


@pytest.mark.parametrize(
    ("right", "match"),
    [
        ("x - 1", "removes the intercept"),
        ("0 + a", "removes the intercept"),
        ("x + x ** 2", r"write I\(x \*\* 2\)"),
        (". - zz", r"lacks the columns \['zz'\]"),
        ("x + log(y + 9)", "`y` is on both sides"),
        ("x +", "Cannot read the formula"),
        ("x | a", "Cannot read the formula"),
        ("x ~ a", "Cannot read the formula"),
        ("2:x", "uses no column"),
        ("x + w", r"`data` lacks the columns \['w'\]"),
        ("print(x)", r"print\(x\) is not allowed.* log, "),
        ("I(x.sum())", "not allowed"),
        ("I(x[0])", "not allowed"),
        ("strata(a)", "`on=`"),
        ("log(bs(x, df=4))", "not allowed"),
        ("bs(x, df=k)", "must be written out"),
        ("bs(x, df=4, _state=1)", "takes a column and the options"),
        ("poly(x, 10 ** 9)", "must be written out"),
        ("poly(x, 1000000000)", "from 1 to 100 columns"),
        ("log(a)", "a holds categories or text"),
        ("log(z)", r"`log\(z\)` must be finite: see row \d"),
        ("I(x * 9 ** 9 ** 9)", "must be finite"),
        ("I(k == '1')", "compares text with numbers"),
        ("C(a, Treatment('top'))", "`a` has no level 'top'"),
        ("C(k, levels=[1, 2])", "`k` has the level 3"),
        ("C(k, levels=[1, 2, 3, 4])", "The group with k = 4 is empty"),
        ("a * C(a == 'lo')", "a = 'hi' and a == 'lo' = 1 is empty"),
        ("C(x > 0)", "needs two levels"),
        ("C(x):C(z)", "at most 2000 columns"),
        ("k + C(k)", "both named 'k'"),
        ("(x + z + k + a + b) ** 40", "at most 500 terms"),
        (" * ".join(f"x{i}" for i in range(40)), "at most 500 terms"),
    ],
)
def test_bad_formulas_are_explained(right, match):
    with pytest.raises((TypeError, ValueError), match=match):
        encoded(right)


PIECES = (
    *("x", "z", "a", "`odd name`", "2", "-1.5", "'lo'", "[1, 2]", "None", "np.pi", "x.T", "f'{x}'"),
    *("log({})", "np.exp({})", "scale({})", "poly({}, {})", "bs({}, df={})", "C({}, {})", "Q({})"),
    *("({} + {})", "({} ** {})", "({} == {})", "({} in {})", "(~{})", "where({}, {}, {})"),
    *("eval({})", "np.load({})", "{}.__class__", "{}[{}]", "({})({})", "(lambda: {})", "(q := {})"),
    *("[{} for q in {}]", "({} if {} else {})", "log(*{})", "scale(x, **{})", "({} @ {})", "({}"),
)
LISTED = {*expressions.FUNCTIONS, *expressions.STANDARDISING, *expressions.BASES, "C", "Q"}
SAFE_NODES = (ast.Expression, ast.Name, ast.Attribute, ast.Constant, ast.List, ast.Load, ast.Call)
SAFE_NODES += (
    ast.BinOp,
    ast.UnaryOp,
    ast.Compare,
    ast.operator,
    ast.unaryop,
    ast.cmpop,
    ast.keyword,
)


def random_code(rng, depth=3):
    piece = rng.choice(PIECES if depth else PIECES[:12])
    while "{}" in piece:
        piece = piece.replace("{}", random_code(rng, rng.randrange(depth)), 1)
    return piece


def test_fuzzed_factors_are_refused_or_use_only_what_is_listed():
    rng, accepted = random.Random(0), 0
    for code in {random_code(rng) for _ in range(3000)}:
        try:
            expressions.read_expression(code)
        except ValueError:
            continue
        accepted += 1
        for node in ast.walk(ast.parse(code.replace("`odd name`", "odd"), mode="eval")):
            assert isinstance(node, SAFE_NODES), code
            if isinstance(node, ast.Call):
                assert ast.unparse(node.func).removeprefix("np.") in LISTED, code
    assert 50 < accepted < 1000


def damaged(plain, rng):
    """Replace or remove one value, at any depth."""
    if isinstance(plain, dict | list) and plain and rng.random() < 0.85:
        key = rng.choice(list(plain) if isinstance(plain, dict) else range(len(plain)))
        if rng.random() < 0.1:
            del plain[key]
        else:
            plain[key] = damaged(plain[key], rng)
        return plain
    junk = [None, True, -1, 0, 10**400, np.nan, "", [], {}, [[0]], {"df": 1e9}, [0.5] * 500]
    return rng.choice([*junk, random_code(rng)])


def test_damaged_storage_is_refused_or_still_encodes():
    right = "a * scale(x) + bs(x, df=4) + poly(z, 2) + cr(z, df=3, constraints='center')"
    text, rng, refused = json.dumps(encoded(right).encoding.to_plain()), random.Random(1), 0
    for _ in range(400):
        try:
            formula = Formula.from_plain(damaged(json.loads(text), rng))
            values = formula.encode(DATA).values
        except ValueError:
            refused += 1
        else:
            assert values.shape == (120, sum(map(len, formula.terms.values())))
            assert np.isfinite(values).all()
    assert 200 < refused < 400


def test_the_missing_extra_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "formulaic", None)
    with pytest.raises(ImportError, match=r"pip install .?phstats\[formula\]"):
        encoded("z + x + k")
