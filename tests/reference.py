"""Stored high-precision values."""

import json
from pathlib import Path

import numpy as np

DATA = Path(__file__).parent / "data"
CORE = json.loads((DATA / "core.json").read_text())
EXTENSIONS = json.loads((DATA / "extensions.json").read_text())["values"]


def assert_close(actual, expected, rtol=1e-11, floor=0.0):
    """Compare relative to ``max(floor, abs(expected))``."""
    actual, expected = np.broadcast_arrays(actual, expected)
    allowed = rtol * np.maximum(floor, np.abs(expected))
    with np.errstate(invalid="ignore"):
        wrong = ~((actual == expected) | (np.abs(actual - expected) <= allowed))
    assert not wrong.any(), f"{actual[wrong][:5]!r} != {expected[wrong][:5]!r}"
