"""Imports run one way, names are unique, and optional packages wait until they are needed."""

import ast
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import phstats

LAYERS = ["_numerics", "_margins", "_dependence", "_joint", "_data", "_estimation", "_inference"]
LAYERS += ["plotting", "_results", "_distributions"]
ROOT = Path(phstats.__file__).parent
PATHS = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}
TREES = {module: ast.parse(path.read_text(encoding="utf-8")) for module, path in PATHS.items()}


def imports(module):
    """The package's modules that this one imports, inside a function or for a type hint too."""
    package = module if PATHS[module].stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for name in (f"{source}.{alias.name}" for alias in node.names):
                yield from {name if name in TREES else source} & TREES.keys()


def layer_of(module):
    return f"{module}.".split(".")[1]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    used = {layer_of(name) for own in TREES if layer_of(own) == layer for name in imports(own)}
    assert used <= set(LAYERS[: LAYERS.index(layer) + 1])
    assert used - {layer} or layer == LAYERS[0]


def test_only_estimation_knows_the_solvers_coordinates():
    for module, tree in TREES.items():
        if layer_of(module) != "_estimation":
            read = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
            assert not read & {"point", "point_cov", "point_flat", "objective", "seeds"}, module
            used = {name.rpartition(".")[2] for name in imports(module) if ".solver." in name}
            assert used <= {"diagnosis"}, module


def test_there_is_no_import_cycle():
    graph = {module: set(imports(module)) for module in TREES}
    assert set(TopologicalSorter(graph).static_order()) == set(TREES)  # a cycle raises, by name


def test_no_two_classes_have_one_name():
    homes = defaultdict(list)
    for module, tree in TREES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(module)
    assert not {name: modules for name, modules in homes.items() if len(modules) > 1}


def test_import_needs_only_numpy_and_scipy():
    optional = {"formulaic", "matplotlib", "narwhals", "pandas", "tqdm"}
    check = f"import sys, phstats; assert not {optional} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_what_builds_on_a_fit_is_loaded_on_first_use():
    later = {"phstats.plotting", "phstats._data.formula", "phstats._inference.storage"}
    check = f"import sys, phstats; assert not {later} & set(sys.modules); from phstats import *"
    subprocess.run([sys.executable, "-c", check], check=True)
    assert set(phstats.__all__) <= set(dir(phstats))
    assert not hasattr(phstats, "no_such_name")
