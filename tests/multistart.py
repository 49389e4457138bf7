"""The default fit against the best of 16 separate searches."""

import warnings
from itertools import product

import numpy as np

from phstats import FitWarning, bphn, phn
from phstats._estimation.estimate import trial_arithmetic
from phstats._estimation.solver.multistart import Multistart
from phstats._estimation.solver.objective import Objective
from phstats._inference.fitting import prepare

SHAPES = (1e-6, 0.1, 10.0, 1e6)
STARTS = {
    phn: [{"beta": beta} for beta in np.geomspace(1e-6, 1e6, 16)],
    bphn: [{"alpha1": a, "alpha2": b} for a, b in product(SHAPES, SHAPES)],
}


def best_of_many(family, samples):
    """Each start is climbed alone, to its end, whereas `start=` would race it with the others."""
    best = np.full(len(samples), -np.inf)
    for start in STARTS[family]:
        spec, sample, _ = prepare(family._model, samples, stacked=True, start=start)
        with trial_arithmetic():
            objective = Objective(spec, sample)
            best = np.fmax(best, Multistart(objective).all(objective.starts()[:, :1])[0].value)
    return best


def shortfalls(family, shapes, n, count, seed=0):
    """The default fit gets the data in other units, and far from zero."""
    samples = family.rvs(*shapes, size=(count, n), random_state=seed)
    unit = 1e4
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FitWarning)
        results = family.fit_many(unit * (samples + 1e3))
    found = np.where(results.success, results.loglik + samples[0].size * np.log(unit), -np.inf)
    return best_of_many(family, samples) - found
