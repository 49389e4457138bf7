"""The bootstrap and the main paper's study, against a loop of composed draws and fits."""

from functools import partial

import numpy as np

from phstats import bphn, simulation_study

from . import peers
from .agreement import same_law
from .designs import pairs
from .paper_design import SETTINGS, law
from .timing import Peer, Race

#: The two routes draw different samples, so it is the laws of these estimates that must agree.
COMPARED = ("alpha", "loc1")


def composed_refits(dist, n, count):
    def refit(x):
        point = peers.composed_search(x).x
        return np.exp(point[2]), point[3]

    rng, values = np.random.default_rng(1), np.array(list(dist.params.values()))
    parameters = values[:2], values[2], values[3:5], values[5:]
    return np.array([refit(peers.composed_rvs(n, rng, *parameters)) for _ in range(count)])


def _estimates(replications):
    return np.column_stack([replications.params[name] for name in COMPARED])


def bootstrap_race(count=999, timed=50):
    result = bphn.fit(pairs(90))
    loop = Peer("composed", partial(composed_refits, result.dist, 90, timed), 150, timed / count)
    label = f"bootstrap of bphn, {count} resamples of 90"
    return Race(label, lambda: _estimates(result.bootstrap(count, rng=1)), [loop], same_law)


def study_race(count=10_000, timed=5):
    def ours():
        studies = (simulation_study(law(a), n, count, rng=1, workers=-1) for n, a in SETTINGS)
        return np.concatenate([_estimates(study)[:1000] for study in studies])

    def theirs():
        return np.concatenate([composed_refits(law(alpha), n, timed) for n, alpha in SETTINGS])

    label = f"simulation_study, {len(SETTINGS)} settings of {count:,} samples"
    return Race(label, ours, [Peer("composed", theirs, 200, timed / count)], same_law)
