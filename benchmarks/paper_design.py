"""The simulation design of the paper that introduced the bivariate proportional-hazard law."""

from itertools import product

from phstats import bphn

SIZES = (90, 150)
ALPHAS = (0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.5)
SETTINGS = list(product(SIZES, ALPHAS))
#: In the order of the paper's tables.
NAMES = ("loc1", "scale1", "alpha1", "loc2", "scale2", "alpha2", "alpha")


def law(alpha):
    return bphn(0.5, 1.2, alpha, loc=(1.5, -0.5))


def print_table(title, studies, figure, form):
    """Print one of a study's figures, with a row for each setting."""
    print(f"\n{title}\n{'n':>4}{'alpha':>6}" + "".join(f"{name:>10}" for name in NAMES))
    for (n, alpha), study in studies.items():
        figures = figure(study)
        print(f"{n:4}{alpha:6}" + "".join(f"{figures[name]:10{form}}" for name in NAMES))
