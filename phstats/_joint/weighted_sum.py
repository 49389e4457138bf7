"""The law of a pair's weighted sum."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._dependence.dependence import Dependence, Values
from .._margins import moments
from .._margins.inversion import invert
from .._margins.law import TINY, Law, Margin, nan_if_out_of_reach, refuse
from .._margins.normal import Normal
from .._numerics.blocks import cut, fill, flatten
from .._numerics.complement import mirror
from .._numerics.jet import Array, Value
from .._numerics.parameter import Parameter, real
from .._numerics.scores import KNOTS, score_means
from .._numerics.subsets import shape_of
from .functions import box
from .joint import Joint

_RTOL = 1e-10
_NORMAL = Normal()


@dataclass(frozen=True)
class WeightedSum(Law):
    """Its shapes are two weights that are not 0, the dependence parameters, then each law's."""

    laws: tuple[Law, ...]
    dependence: Dependence

    name = property(lambda self: f"sum({self.laws[0].name}, {self.laws[1].name})")
    exact_derivatives = property(lambda self: False)

    @cached_property
    def shapes(self) -> tuple[Parameter, ...]:
        own = [replace(p, name=f"{p.name}_{j + 1}") for j in (0, 1) for p in self.laws[j].shapes]
        return real("weight1"), real("weight2"), *self.dependence.parameters, *own

    def parts(self, shapes: Values) -> tuple[Values, Joint]:
        """The weights, and the joint law of the standardised components."""
        rest = iter(shapes[2:])
        theta = [next(rest) for _ in self.dependence.parameters]
        margins = [Margin(law, [next(rest) for _ in law.shapes]) for law in self.laws]
        return shapes[:2], Joint(margins, self.dependence, theta)

    def support(self, *shapes: Value) -> tuple[Value, Value]:
        weights, joint = self.parts(shapes)
        ends = [[w * x for x in m.law.support(*m.shapes)] for w, m in zip(weights, joint.margins)]
        return sum(np.minimum(*pair) for pair in ends), sum(np.maximum(*pair) for pair in ends)

    def closed_moments(self, *shapes: Value) -> tuple[Value, ...]:
        weights, joint = self.parts(shapes)
        terms = zip(weights, map(joint.component, (0, 1)))
        return (sum(w * moments.describe(m.law, *m.shapes, order=1)[0] for w, m in terms),)

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        shape = shape_of(z, *shapes)
        flat = [flatten(x, shape) for x in (z, *shapes)]
        with nan_if_out_of_reach():
            found = fill(lambda at: self._masses(*(cut(x, at) for x in flat)), shape, 3, block=64)
        if (np.isnan(found[..., 0]) & np.isfinite(z)).any():
            refuse(f"`{self.name}` is out of reach this far in its components' tails.")
        below, above, density = np.moveaxis(np.where(found < TINY, 0.0, found), -1, 0)
        cumulative = np.where(above < 0.5, -np.log(above), -np.log1p(-below))
        return cumulative, np.log(density) + cumulative

    def _masses(self, total: Array, *shapes: Value) -> Array:
        """The cdf, the survival function and the density, in columns.

        Signs are turned so that the total t is positive. The line on which the terms add up to t is
        cut where they are equal, and each half is followed by its smaller term: the other is then a
        difference that does not cancel. The quadrants that meet at the cut complete the masses.
        """
        sign, half = np.where(total < 0, -1.0, 1.0), np.abs(total) / 2
        weights, joint = self.parts(shapes)
        turned = np.array([sign * w for w in weights])
        corner, far = half / turned, turned * np.inf
        near, beyond, density = sum(_half_line(joint, j, turned, half) for j in (0, 1))
        near = near - box(joint, np.maximum(corner, -far), np.minimum(corner, -far))
        beyond = beyond + box(joint, np.maximum(corner, far), np.minimum(corner, far))
        return np.c_[np.where(sign > 0, near, beyond), np.where(sign > 0, beyond, near), density]

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        def logs(z: Array, *shapes: Value) -> tuple[Array, Array]:
            cumulative, log_hazard = self.hazards(z, *shapes)
            return np.log(cumulative), log_hazard - np.log(cumulative)

        shape = shape_of(log_cumulative, *shapes)
        target, *flat = (flatten(x, shape) for x in (log_cumulative, *shapes))
        low, high = (end + np.zeros(len(target)) for end in self.support(*flat))
        root = np.where(target == -np.inf, low, np.where(target == np.inf, high, np.nan))
        rows = np.flatnonzero((np.log(TINY) < target) & (target < np.log(-np.log(TINY))))
        if len(rows):
            goal, *flat = (cut(x, rows) for x in (target, *flat))
            weights, joint = self.parts(flat)
            with nan_if_out_of_reach():
                start = sum(  # the quantile under perfect dependence
                    w * joint.component(j).quantile(np.where(w > 0, goal, mirror(goal)))
                    for j, w in enumerate(weights)
                )
                root[rows] = invert(logs, goal, np.asarray(start), low[rows], high[rows], *flat)
        if (np.isnan(root) & ~np.isnan(target)).any():
            refuse(f"A quantile of `{self.name}` is out of reach this far in its tail.")
        return root.reshape(shape)


def _half_line(joint: Joint, j: int, weights: Array, half: Array) -> Array:
    """Where term j is below `half`: the masses on either side of twice that, and the density."""

    def masses(z: Array, line: Array) -> Array:
        part = joint.map(lambda x: x[line, None] if np.ndim(x) else x)
        own, other = weights[j, line, None], weights[1 - j, line, None]
        target = _NORMAL.log_cumulative_hazard(np.sign(own) * z)
        log = part.dependence.conditional_inverse(j, target, {}, part.theta)
        rest = (2 * half[line, None] - own * part.margins[j].quantile(log)) / other
        law, shapes, _, _ = part.conditional(1 - j, {j: log})
        cumulative, log_hazard = law.hazards(rest, *shapes)
        sides = np.array([-np.expm1(-cumulative), np.exp(-cumulative)])
        density = np.nan_to_num(np.exp(log_hazard - cumulative), posinf=0.0) / np.abs(other)
        found = np.r_[np.where(other > 0, sides, sides[::-1]), density[None]]
        # Only the farthest nodes may lie out of a law's reach.
        return np.where(np.isnan(found) & (np.abs(z) > 8), 0.0, found)

    law, shapes, _, _ = joint.component(j)
    end = _NORMAL.inverse(law.log_cumulative_hazard(half / weights[j], *shapes))
    edges = np.minimum(KNOTS, (np.sign(weights[j]) * end)[:, None])
    used = np.diff(edges) > 0
    used[:, 0] = True  # a line that is empty has a panel of no width
    return score_means(masses, edges, used, _RTOL, most=32).value
