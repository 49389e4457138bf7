"""Tables that print in a terminal and in a notebook, or become data frames."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..._numerics.jet import Array


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


class FixedMapping(dict[str, Any]):
    """A dictionary that cannot be changed, and that pandas, json and pickle still take."""

    def _refuse(self, *args: Any, **kwds: Any) -> Any:
        raise TypeError("A fit's result cannot be changed. Copy this mapping with `dict`.")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


def frame(columns: Mapping[str, Any], backend: Any = "pandas", index: str | None = None) -> Any:
    """A data frame of the library `backend`, in which the column `index` labels pandas' rows."""
    import narwhals

    try:
        table = narwhals.from_dict(columns, backend=backend)
    except ImportError as error:
        raise ImportError(
            f"A data frame needs {backend}. Install it, or name a library that you have: "
            "`backend` may be 'pandas', 'polars' or 'pyarrow'."
        ) from error
    return (narwhals.maybe_set_index(table, index) if index else table).to_native()


def frame_by_name(label: str, columns: Mapping[str, Mapping[Any, Any]], backend: Any) -> Any:
    """A frame of columns that map names to figures. The first has every name, in order."""
    names = list(next(iter(columns.values())))
    lists = {key: [column[name] for name in names] for key, column in columns.items()}
    return frame({label: names, **lists}, backend, label)


class Table(NamedTuple):
    """A title, then rows under a header. A cell is text, a number, or None for a blank."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def cells(self) -> list[list[str]]:
        rows = [self.header, *self.rows] if self.header else self.rows
        return [[_show(cell) for cell in row] for row in rows]


def _show(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.6g}"
    text = "" if cell is None else str(cell)
    return text if text.isprintable() else repr(text)[1:-1]


class Report(str):
    """Text that a notebook shows as HTML. Its parts are tables and paragraphs."""

    _parts: Sequence[Table | str]

    @classmethod
    def of(cls, *parts: Table | str) -> "Report":
        report = cls("\n\n".join(map(_as_text, parts)))
        report._parts = parts
        return report

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        # These classes stop a notebook from reading dollar signs in a name as mathematics.
        body = "\n".join(map(_as_html, self._parts))
        return f'<div class="tex2jax_ignore mathjax_ignore">\n{body}\n</div>'


def _as_text(part: Table | str) -> str:
    if isinstance(part, str):
        return textwrap.fill(_show(part), 88, break_long_words=False, break_on_hyphens=False)
    cells = part.cells()
    widths = [max(map(len, column)) for column in zip(*cells)]
    lines = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in cells
    ]
    return "\n".join([_as_text(part.title), *lines] if part.title else lines)


def _as_html(part: Table | str) -> str:
    from html import escape  # only notebooks need its large tables

    if isinstance(part, str):
        return f"<p>{escape(part)}</p>"
    rows = []
    for i, row in enumerate(part.cells()):
        tag = "th" if part.header and i == 0 else "td"
        rows.append(f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in row)}</tr>")
    return f"<table><caption>{escape(part.title)}</caption>{''.join(rows)}</table>"


class Printed:
    """Shows an object as its `summary`."""

    def summary(self) -> Report:
        raise NotImplementedError

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()
