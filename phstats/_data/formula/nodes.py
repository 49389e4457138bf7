"""Read names, calls and constants off a factor's syntax tree."""

import ast
from typing import Any

from .syntax import column_name, hide_names, show_names

MOST_CHARACTERS = 2_000
#: Each spelling of a contrast, and its name in formulaic's ``contr``.
CONTRASTS = {
    spelling: name
    for name in ("treatment", "sum", "helmert", "diff", "poly")
    for spelling in (f"contr.{name}", name.capitalize())
}


def parse(code: str) -> ast.expr:
    if len(code) > MOST_CHARACTERS:
        raise ValueError(f"it has more than {MOST_CHARACTERS} characters")
    try:
        return ast.parse(hide_names(code).strip(), mode="eval").body
    except (SyntaxError, MemoryError):  # the parser's own limit on nesting is a MemoryError
        raise ValueError("it is no expression. An unusual name goes in backticks.") from None


def dotted_name(node: ast.expr) -> str | None:
    if isinstance(node, ast.Attribute) and (stem := dotted_name(node.value)):
        return f"{stem}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def called(node: ast.expr) -> str:
    name = dotted_name(node.func) if isinstance(node, ast.Call) else None
    return (name or "").removeprefix("np.")


def column_of(node: ast.expr) -> str | None:
    """A name, whose dots are part of it, as in R; or ``Q("name")``."""
    match node:
        case ast.Call(ast.Name("Q"), [ast.Constant(str() as name)], []):
            return name
    return (identifier := dotted_name(node)) and column_name(identifier)


def label_of(node: ast.expr) -> str:
    return column_of(node) or show_names(ast.unparse(node))


def arguments_of(node: Any, names: tuple[str, ...]) -> tuple[ast.expr, dict[str, Any]]:
    """A call's first argument, and its options, which are constants."""
    given = dict(zip(names[:3], node.args[1:])) | {part.arg: part.value for part in node.keywords}
    if len(given) + 1 != len(node.args) + len(node.keywords) or given.keys() - set(names):
        raise ValueError(f"{called(node)} takes a column and the options {list(names)}")
    return node.args[0], {
        name: (_contrast if name == "contrasts" else literal)(part) for name, part in given.items()
    }


def _contrast(node: ast.expr) -> tuple[str, Any]:
    """Its name, and the reference level of a treatment contrast, if that is not the first."""
    name = CONTRASTS.get(called(node) or dotted_name(node) or "")
    given = []
    if isinstance(node, ast.Call):
        given = [*node.args, *(part.value for part in node.keywords)]
    if name is None or len(given) > (name == "treatment"):
        raise ValueError(
            f"the contrasts are {', '.join(CONTRASTS)}, and only a treatment takes an argument"
        )
    return name, literal(given[0]) if given else None


def literal(node: ast.expr, nested: bool = False) -> Any:
    match node:
        case ast.Constant(value=int() | float() | str() | None as value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(value=int() | float() as number)):
            return -number
        case ast.List(items) | ast.Tuple(items) if not nested:
            return [literal(item, nested=True) for item in items]
    raise ValueError(f"{label_of(node)} must be written out as a number, text or list of these")
