"""The frozen law of a weighted sum of components."""

from typing import Any, cast

import numpy as np

from .._data.arrays import as_flag
from .._joint.joint import Joint
from .._joint.weighted_sum import WeightedSum, tail_mean
from .._margins.law import Margin
from .._margins.reflected import Reflected
from .._numerics.jet import Array, Value
from .arguments import draw_shape, random_source
from .univariate import FrozenUnivariate, family_of, freeze_margin


class FrozenSum(FrozenUnivariate):
    """Each quantile costs several integrals, so draws and tail means come from the pair itself."""

    def _parts(self) -> Any:
        return cast(WeightedSum, self._margin.law).parts(self._margin.shapes)

    def rvs(self, size: Any = None, random_state: Any = None) -> Value:
        """Random draws, of shape `size`, from the generator or seed `random_state`."""
        (first, second), joint = self._parts()
        rng = random_source(random_state, self.random_state)
        z = joint.draw(draw_shape(size, self._valid.shape), rng)
        return self._margin.place(first * z[..., 0] + second * z[..., 1])

    def expect(
        self,
        func: Any = None,
        lb: Any = None,
        ub: Any = None,
        conditional: bool = False,
        **kwds: Any,
    ) -> Any:
        """Integral of ``func(x) * pdf(x)`` from `lb` to `ub`, as for any univariate law."""
        limit, side = (lb, 1.0) if ub is None else (ub, -1.0)
        one_tail = (lb is None) != (ub is None) and not (func or kwds or self._valid.shape)
        if one_tail and 0 < (mass := self.sf(lb) if ub is None else self.cdf(ub)) < 1:
            weights, joint = self._parts()
            turned = [side * weight for weight in weights]
            mean = side * tail_mean(joint, turned, side * self._margin.standardise(limit)) / mass
            if not np.isnan(mean):
                mean = self._margin.place(mean)
                return mean if as_flag(conditional, "conditional") else mean * mass
        return super().expect(func, lb, ub, conditional, **kwds)


def weighted_sum(joint: Joint, weights: Array) -> FrozenUnivariate:
    terms = np.flatnonzero(weights).tolist()
    if not np.isfinite(weights).all() or weights.ndim != 1 or len(terms) not in (1, 2):
        raise ValueError(
            "`sum` needs a finite weight for each component, of which one or two are not 0, but "
            f"got {weights}."
        )
    loc = sum(weights[j] * joint.margins[j].loc for j in terms)
    scales = [weights[j] * joint.margins[j].scale for j in terms]
    if len(terms) == 1:
        law, shapes, _, _ = joint.component(terms[0])
        law = law if weights.sum() > 0 else Reflected(law)
        return freeze_margin(Margin(law, shapes, loc, abs(scales[0])))
    pair = joint.marginal(terms)
    family = family_of(WeightedSum(tuple(m.law for m in pair.margins), pair.dependence))
    shapes = [*scales, *pair.theta, *(shape for m in pair.margins for shape in m.shapes)]
    return FrozenSum(family, shapes, {"loc": loc})
