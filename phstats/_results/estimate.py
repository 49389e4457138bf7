"""Predictions with their errors and limits."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._inference.reporting.tables import Printed, Report, Table, frame
from .._numerics.jet import Array

#: A longer table is printed by its two ends.
_MOST_PRINTED = 20


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(Printed):
    """The result of `FitResult.estimate`. It prints as a table.

    Attributes
    ----------
    value, stderr, low, high : float or ndarray
        The estimate, its standard error and its confidence limits. The axes are those of the rows
        of ``exog`` and then those of ``at``, or of a function's result.
    level : float
        The confidence level.
    method : str
        How the limits were found.

    Examples
    --------
    >>> from phstats import phn
    >>> found = phn.fit(phn.rvs(0.5, size=500, random_state=2)).estimate("sf", [0, 1])
    >>> found.to_frame().columns.tolist()
    ['at', 'value', 'stderr', 'low', 'high']
    """

    value: Any
    stderr: Any
    low: Any
    high: Any
    level: float
    method: str
    _title: str
    #: The columns that say which number each is. They broadcast against `value`.
    _keys: dict[str, Array]

    def _columns(self) -> dict[str, Array]:
        columns = self._keys | {n: getattr(self, n) for n in ("value", "stderr", "low", "high")}
        return {n: np.broadcast_to(x, np.shape(self.value)).flatten() for n, x in columns.items()}

    def to_frame(self, backend: Any = "pandas") -> Any:
        """A long table, with a row for each number.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, optional
            The frame's library.

        Returns
        -------
        data frame
            ``row``, the position in ``exog``; ``at``, or a column for each component of a point,
            or the ``element`` of a function's result; and ``value``, ``stderr``, ``low``, ``high``.
        """
        return frame(self._columns(), backend)

    def summary(self) -> Report:
        """The table of `to_frame`, or both ends of a long one."""
        columns, half = self._columns(), _MOST_PRINTED // 2
        parts = [slice(None)]
        if np.size(self.value) > _MOST_PRINTED:
            parts = [slice(half), slice(-half, None)]
        start, *end = (list(zip(*(x[part].tolist() for x in columns.values()))) for part in parts)
        rows = [*start, ("...",) * len(columns), *end[0]] if end else start
        title = f"{self._title}, with {self.level * 100:g}% {self.method} limits"
        return Report.of(Table(title, list(columns), rows))


def keys_of(
    shape: tuple[int, ...], row_axes: int, at: Array | None, components: Any
) -> dict[str, Array]:
    """Label a table of `shape`, whose first axes are the rows. `components` name a point's axes."""
    rows, own, keys = shape[:row_axes], shape[row_axes:], {}
    if rows:
        keys["row"] = np.arange(np.prod(rows)).reshape(rows + (1,) * len(own))
    if at is not None and at.shape == own:
        keys["at"] = at
    elif at is not None and at.shape == (*own, len(components)):
        keys |= {f"at:{name}": x for name, x in zip(components, np.moveaxis(at, -1, 0))}
    elif own:
        keys["element"] = np.arange(np.prod(own)).reshape(own)
    return keys
