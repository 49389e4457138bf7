"""From a formula's text to its terms."""

import keyword
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

MOST_TERMS, MOST_FACTORS_IN_A_TERM, MOST_COLUMNS = 500, 6, 2_000
#: formulaic lists every product before it drops the repeats, so these are counted first.
_MOST_PRODUCTS = 20_000

_STRING = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_QUOTED = re.compile(rf"{_STRING}|`((?:[^`]|``)+)`")
_HIDDEN = re.compile(rf"{_STRING}|\b_column_((?:[0-9a-f]{{2}})+)\b")
_DOT = re.compile(rf"{_STRING}|(?<![\w.)])(\.)(?![\w.])")
_PLAIN = re.compile(r"(?!np\.|_column_)[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", re.ASCII)

#: Factors by position, each with whether it leaves out the level that the intercept stands for.
Product = tuple[tuple[int, bool], ...]


def require_formulaic() -> Any:
    try:
        import formulaic
    except ImportError as error:
        raise ImportError("Formulas need formulaic: `pip install 'phstats[formula]'`.") from error
    return formulaic


def quote(name: str) -> str:
    """A column's name as a formula spells it."""
    plain = _PLAIN.fullmatch(name) and not any(map(keyword.iskeyword, name.split(".")))
    return name if plain else "`" + name.replace("`", "``") + "`"


def hide_names(text: str) -> str:
    """Spell each name in backticks as an identifier, so that no parser sees its characters."""

    def hide(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        name = match[1].replace("``", "`")
        return f" {name if quote(name) == name else '_column_' + name.encode().hex()} "

    return _QUOTED.sub(hide, text)


def column_name(identifier: str) -> str:
    match = _HIDDEN.fullmatch(identifier)
    return bytes.fromhex(match[1]).decode() if match and match[1] else identifier


def show_names(text: str) -> str:
    return _HIDDEN.sub(lambda match: quote(column_name(match[0])) if match[1] else match[0], text)


@lru_cache(maxsize=256)
def sides(formula: str) -> tuple[str, str]:
    """What stands before the tilde, which may be nothing, and after it."""
    text = hide_names(formula)
    masked = re.sub(_STRING, lambda match: " " * len(match[0]), text)
    at = masked.find("~")
    return show_names(text[: max(at, 0)]).strip(), show_names(text[at + 1 :]).strip()


def expand_dot(right: str, others: Sequence[str]) -> str:
    """Write out ``.``, which stands for all `others`."""
    if "." not in right:
        return right
    every = f"({' + '.join(map(quote, others)) or 1})"
    return show_names(_DOT.sub(lambda match: every if match[1] else match[0], hide_names(right)))


@lru_cache(maxsize=256)
def read_terms(right: str) -> tuple[tuple[str, ...], tuple[tuple[int, ...], ...]]:
    """The code of each factor, and each term but the intercept as positions among those."""
    formulaic = require_formulaic()
    text = hide_names(right)
    flags = formulaic.parser.DefaultFormulaParser.FeatureFlags.NONE
    parser = formulaic.parser.DefaultFormulaParser(feature_flags=flags)
    try:
        within = _count_products(parser.get_ast(text)) <= _MOST_PRODUCTS
        terms = list(formulaic.Formula(text, _parser=parser)) if within else []
    except RecursionError:
        within = False
    except Exception as error:  # formulaic lets errors of several kinds through
        reason = show_names(str(error).split("\n")[0])
        raise ValueError(f"Cannot read the formula {right!r}: {reason}") from error
    if (
        not within
        or len(terms) > MOST_TERMS + 1
        or any(t.degree > MOST_FACTORS_IN_A_TERM for t in terms)
    ):
        raise ValueError(
            f"A formula can have at most {MOST_TERMS} terms, of {MOST_FACTORS_IN_A_TERM} factors "
            "each."
        )
    if not terms or terms[0] != "1":
        raise ValueError(
            f"The formula {right!r} removes the intercept, which is the law's own parameter. To "
            "hold that, use `fixed`."
        )
    codes: dict[str, int] = {}
    found = [
        tuple(codes.setdefault(_code(factor), len(codes)) for factor in term.factors)
        for term in terms[1:]
    ]
    return tuple(codes), tuple(found)


@lru_cache(maxsize=256)
def bare_names(right: str) -> list[str]:
    """The columns that stand alone in it, including those that it only takes away."""
    tokens = require_formulaic().parser.DefaultFormulaParser().get_tokens(hide_names(right))
    return [column_name(token.token) for token in tokens if token.kind.value == "name"]


def _code(factor: Any) -> str:
    is_name = factor.eval_method.value == "lookup"
    return quote(column_name(factor.expr)) if is_name else show_names(factor.expr)


def _count_products(node: Any) -> float:
    """At most how many terms formulaic forms on the way."""
    if not hasattr(node, "operator"):
        return 1
    first, *rest = counts = [_count_products(part) for part in node.args]
    if node.operator.symbol in ("**", "^"):
        if first == 1:  # formulaic would drop the power silently
            raise ValueError("between terms, a power crosses them. For a square, write I(x ** 2).")
        return first ** min(float(node.args[1].token), 64)
    if node.operator.symbol in (":", "*"):
        return first * rest[0] + sum(counts) * (node.operator.symbol == "*")
    return sum(counts)


@lru_cache(maxsize=256)
def full_rank(
    terms: tuple[tuple[int, ...], ...], categorical: tuple[bool, ...]
) -> tuple[tuple[Product, ...], ...]:
    """The products that span each term, less what the intercept and earlier terms span.

    That depends only on which factors are categorical, so formulaic works it out on two rows.
    """
    formulaic = require_formulaic()
    import pandas as pd

    rows = pd.DataFrame(
        {
            f"f{i}": pd.Categorical([0, 1]) if is_one else [0, 1]
            for i, is_one in enumerate(categorical)
        },
        index=range(2),
    )
    names = ["1", *(":".join(f"f{i}" for i in term) for term in terms)]
    spec = formulaic.Formula(names, _ordering="none").get_model_matrix(rows).model_spec
    return tuple(
        tuple(
            tuple((int(part.factor.expr[1:]), part.reduced) for part in product.factors)
            for product in term.scoped_terms
        )
        for term in spec.structure[1:]
    )
