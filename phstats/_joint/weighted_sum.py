"""The law of a pair's weighted sum."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import special

from .._dependence.dependence import Dependence, Values
from .._margins import moments
from .._margins.inversion import invert
from .._margins.law import Law, Margin, nan_if_out_of_reach, refuse
from .._margins.normal import Normal
from .._numerics.blocks import cut, fill, flatten
from .._numerics.complement import mirror
from .._numerics.jet import Array, Value
from .._numerics.parameter import Parameter, real
from .._numerics.scores import KNOTS, score_means
from .._numerics.subsets import shape_of
from .expectation import line_means
from .functions import box
from .joint import Joint

_RTOL = 1e-10
#: A smaller probability is taken as 0: it depends on what lies beyond the last of the `KNOTS`.
_LEAST = 1e-270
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
        return (sum(w * moments.mean(m.law, *m.shapes) for w, m in terms),)

    def _hazards(self, z: Value, *shapes: Value) -> tuple[Value, Value]:
        shape = shape_of(z, *shapes)
        flat = [flatten(x, shape) for x in (z, *shapes)]
        with nan_if_out_of_reach():
            found = fill(lambda at: self._block(*(cut(x, at) for x in flat)), shape, 2, block=64)
        low, high = self.support(*shapes)
        if (np.isnan(found[..., 0]) & (low < z) & (z < high)).any():
            refuse(f"`{self.name}` is out of reach this far in its components' tails.")
        return found[..., 0], found[..., 1]

    def _block(self, total: Array, *shapes: Value) -> Array:
        """H and log h, in columns.

        Signs are turned so that the total t is positive. The line on which the terms add up to t is
        cut where they are equal, and each half is followed by its smaller term: the other is then a
        difference that does not cancel. The quadrants that meet at the cut complete the masses.
        """
        sign, half = np.where(total < 0, -1.0, 1.0), np.abs(total) / 2
        weights, joint = self.parts(shapes)
        turned = np.array([sign * w for w in weights])
        corner, far = half / turned, turned * np.inf
        near, beyond, density, lost = np.add(*(_half_line(joint, j, turned, half) for j in (0, 1)))
        near = near - box(joint, np.maximum(corner, -far), np.minimum(corner, -far))
        beyond = beyond + box(joint, np.maximum(corner, far), np.minimum(corner, far))
        sides = np.where(sign > 0, [near, beyond], [beyond, near])
        sides = np.where(sides < _LEAST, 0.0, sides)
        cumulative = np.where(sides[1] < 0.5, -np.log(sides[1]), -np.log1p(-sides[0]))
        found = np.c_[cumulative, np.log(density) - np.log1p(half) + cumulative]
        return np.where((lost > _RTOL * sides.min(axis=0) + _LEAST)[:, None], np.nan, found)

    def inverse(self, log_cumulative: Array, *shapes: Value) -> Array:
        def logs(z: Array, *shapes: Value) -> tuple[Array, Array]:
            cumulative, log_hazard = self.hazards(z, *shapes)
            return np.log(cumulative), log_hazard - np.log(cumulative)

        shape = shape_of(log_cumulative, *shapes)
        target, *flat = (flatten(x, shape) for x in (log_cumulative, *shapes))
        low, high = (end + np.zeros(len(target)) for end in self.support(*flat))
        root = np.where(target == -np.inf, low, np.where(target == np.inf, high, np.nan))
        rows = np.flatnonzero((np.log(_LEAST) < target) & (target < np.log(-np.log(_LEAST))))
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


def _given_term(joint: Joint, j: int, own: Value, other: Value, total: Value, z: Array) -> Values:
    """Term j at its normal scores `z`. Given it, the sum's cdf, sf and density at `total`."""
    log = joint.reachable_log(j, _NORMAL.log_cumulative_hazard(np.sign(own) * z), {})
    term = own * joint.margins[j].quantile(log)
    law, shapes, _, _ = joint.conditional(1 - j, {j: log})
    cumulative, log_hazard = law.hazards((total - term) / other, *shapes)
    sides = np.where(np.isnan(log), np.nan, [-np.expm1(-cumulative), np.exp(-cumulative)])
    density = np.nan_to_num(np.exp(log_hazard - cumulative), posinf=0.0) / np.abs(other)
    return term, *np.where(other > 0, sides, sides[::-1]), density


def tail_mean(joint: Joint, weights: Values, total: float) -> float:
    """E(S; S > `total`) as a mean over each term, or NaN where that does not settle it."""

    def share(j: int, z: Array, _: Array) -> Array:
        term, _, beyond, _ = _given_term(joint, j, weights[j], weights[1 - j], total, z)
        return term * beyond

    with np.errstate(all="ignore"), nan_if_out_of_reach():
        shares = [line_means(partial(share, j), KNOTS[None], _RTOL, None) for j in (0, 1)]
        value, size, doubt = np.sum(shares, axis=0)[:, 0]
    return value if np.isinf(value) or doubt <= 1e-7 * size else np.nan


def _half_line(joint: Joint, j: int, weights: Array, half: Array) -> Array:
    """Where term j is below `half`: the masses on either side of twice that, and the density.

    The density is times 1 + `half`. Last comes the probability that was out of the laws' reach.
    """

    def masses(z: Array, line: Array) -> Array:
        part = joint.map(lambda x: x[line, None] if np.ndim(x) else x)
        own, other = weights[j, line, None], weights[1 - j, line, None]
        _, *found = _given_term(part, j, own, other, 2 * half[line, None], z)
        found[2] = found[2] * (1 + half[line, None])  # a heavy tail's density would underflow
        unknown = np.isnan(found[0])
        np.minimum.at(reach, line, np.where(unknown, np.abs(z), np.inf).min(axis=1))
        return np.where(unknown, 0.0, found)

    law, shapes, _, _ = joint.component(j)
    end = _NORMAL.inverse(law.log_cumulative_hazard(half / weights[j], *shapes))
    edges = KNOTS.clip(max=np.maximum(np.sign(weights[j]) * end, KNOTS[0])[:, None])
    used, reach = np.diff(edges) > 0, np.full(len(half), np.inf)
    used[:, 0] = True  # a line that is empty has a panel of no width
    return np.vstack([score_means(masses, edges, used, _RTOL, most=32).value, special.ndtr(-reach)])
