"""Any continuous scipy law as a margin, on arrays."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .._numerics.blocks import flatten
from .._numerics.jet import Array, Value, value_of
from .._numerics.ranges import least, within
from .._numerics.subsets import recompute, take
from .inversion import invert
from .law import refuse, refusing
from .scipy_domain import ScipyDomain
from .scipy_tails import Tails

CUMULATIVE, LOG_CUMULATIVE, LOG_HAZARD, LOG_GROWTH = range(4)


class ScipyValues(ScipyDomain):
    @cached_property
    def _tails(self) -> Tails:
        return Tails(self.dist)

    def _rows(self, z: Value, *shapes: Value, hazard: bool = True) -> Array:
        """`Tails.evaluate` for any points and shapes, with NaN for invalid ones."""
        shape = np.broadcast(z, *shapes).shape
        low, high = self.support(*shapes)
        valid = self.admits(*shapes)
        inside = valid & (low < z) & (z < high)
        arguments = [
            np.full(shape, z).ravel(),
            *(flatten(x, shape) for x in (low, high, *shapes)),
        ]
        if inside.all():
            return self._tails.evaluate(*arguments, hazard=hazard).reshape(4, *shape)
        rows = np.full((4, *shape), np.nan)
        index = np.flatnonzero(np.broadcast_to(inside, shape))
        if len(index):
            rest = take(arguments[1:], arguments[0].shape, index)
            found = self._tails.evaluate(arguments[0][index], *rest, hazard=hazard)
            rows.reshape(4, -1)[:, index] = found
        at_start = valid & (z == low) & np.isfinite(z) & hazard
        rows[LOG_HAZARD] = recompute(rows[LOG_HAZARD], at_start, self._scipys_density, z, *shapes)
        return rows

    def _scipys_density(self, z: Value, *shapes: Value) -> Array:
        return self._tails.log_density(np.atleast_1d(z), *shapes)

    def _evaluate(self, wanted: Sequence[int], z: Value, *shapes: Value) -> list[Value]:
        """Some of `_rows`. What is out of reach is refused."""
        hazard = max(wanted) >= LOG_HAZARD
        rows = self._rows(z, *shapes, hazard=hazard)
        # A cumulative hazard of 0 is right to every digit that float64 has.
        lost = rows[CUMULATIVE] == np.inf
        if list(wanted) != [CUMULATIVE]:
            lost = np.isinf(rows[LOG_CUMULATIVE])
        if hazard:
            lost |= np.isnan(rows[LOG_HAZARD]) & ~np.isnan(rows[CUMULATIVE])
        if lost.any():
            self._refuse(f"at {np.broadcast_to(z, lost.shape)[lost][0]:.6g}")
            rows = np.where(lost, np.nan, rows)
        return [rows[row] for row in wanted]

    def _refuse(self, where: str) -> None:
        refuse(
            f"The tail of `{self.name}` is out of reach {where}: scipy's own functions, logpdf "
            "among them, underflow or lose their digits there. A small shape such as `beta` "
            "moves the body of a law that far into its baseline's tail."
        )

    def _is_plain(self, x: Value, *shapes: Value) -> bool:
        """Whether a call is on a vector with no derivatives, and on valid scalar shapes."""
        vector = isinstance(x, np.ndarray) and x.ndim == 1
        return (
            vector and all(isinstance(s, float) for s in shapes) and self._admits_scalars(*shapes)
        )

    def _plain_cumulative(self, z: Value, *shapes: Value) -> Array | None:
        if self._is_plain(z, *shapes) and within(z, *self.support(*shapes)):
            return self._tails.plain_cumulative(z, *shapes)
        return None

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        if (cumulative := self._plain_cumulative(z, *shapes)) is not None:
            log_hazard = self._tails.log_density(z, *shapes) + cumulative
            if least(log_hazard) > -np.inf:
                return cumulative, log_hazard
        cumulative, log_hazard = self._evaluate([CUMULATIVE, LOG_HAZARD], z, *shapes)
        return cumulative, log_hazard

    def cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        if (cumulative := self._plain_cumulative(z, *shapes)) is not None:
            return cumulative
        (cumulative,) = self._evaluate([CUMULATIVE], z, *shapes)
        low, high = self.support(*map(value_of, shapes))
        return np.where(z <= low, 0.0, np.where(z >= high, np.inf, cumulative))

    def log_density(self, z: Value, *shapes: Value) -> Value:
        density = self._density(z, *shapes)
        if least(density) > -np.inf:
            return density
        # The long way gives the ends of the support, and refuses a logpdf that has underflowed.
        (low, high), generic = self.support(*shapes), super().log_density
        density = np.where(self.admits(*shapes) & ((z < low) | (z > high)), -np.inf, density)
        doubtful = (z == low) | (z == high)
        if refusing():
            doubtful = (z >= low) & (z <= high) & ~np.isfinite(density)
        return recompute(density, doubtful, lambda z, *x: generic(np.atleast_1d(z), *x), z, *shapes)

    def _density(self, z: Value, *shapes: Value) -> Array:
        """scipy's log density, with NaN where it may not be asked."""
        low, high = self.support(*shapes)
        valid = self.admits(*shapes)
        inside = valid & (low < z) & (z < high)
        if inside.all():
            return self._tails.log_density(z, *shapes)
        if self._tails.broadcasts and valid.all():  # picking points would spread the shapes out
            return np.where(inside, self._tails.log_density(z, *shapes), np.nan)
        return recompute(np.full(inside.shape, np.nan), inside, self._scipys_density, z, *shapes)

    def _log_tiny_cumulative_hazard(self, z: Value, *shapes: Value) -> Value:
        return self._evaluate([LOG_CUMULATIVE], z, *shapes)[0]

    def _log_tiny_growth(self, z: Value, *shapes: Value) -> Value:
        return self._evaluate([LOG_GROWTH], z, *shapes)[0]

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        if self._is_plain(log_cumulative, *shapes):
            z = self._tails.plain_quantile(log_cumulative, *shapes)
            if z is not None and least(z) > -np.inf:
                return z
        valid = self.admits(*shapes) & ~np.isnan(log_cumulative)
        low, high = self.support(*shapes)
        z = np.where(valid, np.where(log_cumulative < 0, low, high), np.nan)
        inside = valid & np.isfinite(log_cumulative)
        z = recompute(z, inside, self._solve, log_cumulative, low, high, *shapes)
        lost = inside & np.isnan(z)
        if lost.any():
            level = np.exp(np.broadcast_to(log_cumulative, lost.shape)[lost][0])
            self._refuse(f"where its cumulative hazard is {level:.6g}")
        return z

    def _solve(self, target: Value, low: Value, high: Value, *shapes: Value) -> Array:
        target, low, high, *_ = np.broadcast_arrays(np.atleast_1d(target), low, high, *shapes)
        z, exact = self._tails.quantile(target, low, high, *shapes)

        def logs(z: Array, *shapes: Value) -> tuple[Array, Array]:
            rows = self._rows(z, *shapes)
            return rows[LOG_CUMULATIVE], rows[LOG_GROWTH]

        index = np.flatnonzero(~exact)
        if len(index):
            z[index] = invert(
                logs,
                target[index],
                z[index],
                low[index],
                high[index],
                *take(shapes, z.shape, index),
            )
        return z
