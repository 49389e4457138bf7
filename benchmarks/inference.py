"""Intervals, resampling and simulation studies."""

from phstats import bphn

from .designs import logliks, pairs
from .refits import bootstrap_race, study_race
from .timing import Cost


def cases():
    samples = pairs((5, 90))
    results = [bphn.fit(x) for x in samples]
    yield Cost(
        "profile intervals, 7 parameters, 5 samples of 90",
        lambda: [result.confint() for result in results],
        "their fits",
        logliks(bphn.fit, samples),
        20,
    )
    yield bootstrap_race()
    yield study_race()
