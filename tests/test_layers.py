"""A layer imports only from those above it, and optional packages wait until they are needed."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import phstats

LAYERS = ["_numerics", "_margins", "_dependence", "_joint", "_data", "_estimation", "_inference"]
LAYERS += ["plotting", "_distributions"]
ROOT = Path(phstats.__file__).parent


def imported_layers(path):
    """Of a module's own imports: a method may reach `plotting`, and a type hint anything."""
    depth = len(path.relative_to(ROOT).parts)
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.ImportFrom) and node.level == depth:
            yield (node.module or node.names[0].name).split(".")[0]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    used = {name for path in (ROOT / layer).rglob("*.py") for name in imported_layers(path)}
    assert used <= set(LAYERS[: LAYERS.index(layer)])
    assert used or layer == LAYERS[0]


def test_import_needs_only_numpy_and_scipy():
    check = "import sys, phstats; assert not {'matplotlib', 'pandas', 'tqdm'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
