"""Redo the tables and figures of the paper on the bivariate proportional-hazard law.

Run ``python -m benchmarks.main_paper [replications for each setting]``. The figures go to
``benchmarks/output``.
"""

import sys
import time
import warnings
from operator import attrgetter
from pathlib import Path

from matplotlib.figure import Figure
from scipy import stats

from phstats import (
    FitWarning,
    bphn,
    compare,
    datasets,
    gaussian_copula,
    joint,
    phn,
    plotting,
    simulation_study,
    skew_conditional_copula,
)

from .paper_design import SETTINGS, law, print_table

OUTPUT = Path(__file__).parent / "output"
#: The shapes alpha1, alpha2 and alpha of the contour plots.
CONTOURS = {
    "figure1": [(1.75, 2.25, 2), (0.5, 0.75, 0.75)],
    "figure2": [(1.5, 0.75, 3.5), (0.75, 2, 0.5)],
}
PRINTED_AIC = {"BVSNC": 842.99, "BVBS": 835.82, "BPHN": 828.27}


def simulate(replications):
    start = time.perf_counter()
    studies = {
        (n, alpha): simulation_study(law(alpha), n, replications, rng=seed, workers=-1)
        for seed, (n, alpha) in enumerate(SETTINGS)
    }
    seconds = time.perf_counter() - start
    for title, figure, form in (
        ("Table 1: mean of the interior fits", "mean", ".3f"),
        ("Table 2: standard deviation of the interior fits", "std", ".3f"),
        ("Median of all fits", "median", ".3f"),
        ("Interquartile range of all fits", "iqr", ".3f"),
        ("Share at an edge", "edge_share", ".1%"),
    ):
        print_table(title, studies, attrgetter(figure), form)
    failed = sum(study.n_failed for study in studies.values())
    print(f"\n{len(studies) * replications} fits took {seconds:.1f} s, and {failed} failed.")


def compare_models(x, result):
    models = {
        "BVSNC": joint([stats.norm] * 2, skew_conditional_copula).fit(x),
        "BVBS": joint([stats.fatiguelife] * 2, skew_conditional_copula).fit(x),
        "BPHN": result,
        "normal": joint([stats.norm] * 2, gaussian_copula).fit(x),
    }
    print(f"\nTable 3: the boards\n{compare(models)}\nPrinted AIC: {PRINTED_AIC}")


def draw(x, result):
    figures = {}
    for name, pair in CONTOURS.items():
        figures[name] = Figure((9, 4.2), layout="constrained")
        for shapes, ax in zip(pair, figures[name].subplots(1, 2)):
            plotting.contour(bphn(*shapes), ax=ax).set_title(f"bphn{shapes}")
    figures["figure3"] = Figure((12, 4), layout="constrained")
    *margins, both = figures["figure3"].subplots(1, 3)
    for column, name, ax in zip(x.T, ("shock", "vibration"), margins):
        plotting.qq(phn.fit(column), ax=ax).set(ylabel=name, title="phn, fitted alone")
    plotting.contour(result, ax=both).set(xlabel="shock", ylabel="vibration", title="bphn")
    OUTPUT.mkdir(exist_ok=True)
    for name, figure in figures.items():
        figure.savefig(OUTPUT / f"{name}.png")
    print(f"\nFigures 1 to 3 are in {OUTPUT}.")


def main(replications=10_000):
    simulate(replications)
    x = datasets.boards()
    with warnings.catch_warnings(action="ignore", category=FitWarning):  # both margins' edges
        result = bphn.fit(x)
    compare_models(x, result)
    draw(x, result)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
