"""Compare awkward joint fits with climbs from a grid of held strengths of dependence.

Run ``python -m benchmarks.dependence_maxima [count [first seed]]``.
"""

import sys
import warnings
from contextlib import suppress

import numpy as np

from tests.awkward import FAMILIES, draw_case, fit_case

#: On each parameter's link scale.
GRID = np.linspace(-4.5, 4.5, 7)
#: The first does not maximise the likelihood, and the second takes minutes.
LEFT_OUT = "bphn, two-stage", "three margins, gaussian"


def rivals(result, model, x, censored):
    """Hold each dependence parameter at each value of the grid, and then let it go."""

    def fit(**options):
        return fit_case(model._replace(options=model.options | options), x, censored)

    for parameter in result._fitted.model.dependence.parameters:
        values = parameter.inverse_link(GRID) if parameter.low > -np.inf else np.sinh(GRID)
        inside = (parameter.search[0] < values) & (values < parameter.search[1])
        for value in values[inside & (parameter.name in result.free)]:
            with suppress(ValueError):  # a failed fit's values are no start
                held = fit(fixed={parameter.name: value})
                yield fit(start={name: held.params[name] for name in result.free})


def main(count=4000, first=0):
    warnings.simplefilter("ignore")
    gaps = []
    for seed in range(first, first + count):
        name, kind, x, censored = draw_case(seed)
        model = FAMILIES[name]
        if model.dim == 1 or name in LEFT_OUT or kind == "censored":
            continue
        with suppress(ValueError):
            if (result := fit_case(model, x, censored)).success:
                found = [r.loglik for r in rivals(result, model, x, censored) if r.success]
                gaps.append(max(found, default=-np.inf) - result.loglik)
                if gaps[-1] > 0.01:
                    print(f"seed {seed}: {name}, {kind}, n = {len(x)}: {gaps[-1]:.2f}", flush=True)
    print(f"{np.sum(np.array(gaps) > 0.01)} of {len(gaps)} successes are over 0.01 short")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
