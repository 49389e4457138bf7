"""A progress bar, where someone is watching."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from ..._data.arrays import as_flag

#: The seconds that work may take before a bar appears unasked.
_PATIENCE = 1


@contextmanager
def progress_bar(label: str, total: int, wanted: bool | None) -> Iterator[Callable[[int], object]]:
    """Give a function to call with each count of finished samples.

    By default the bar shows in a terminal or a notebook, if tqdm is there.
    """
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (watched and find_spec("tqdm") if wanted is None else as_flag(wanted, "progress")):
        yield lambda count: None
        return
    try:
        from tqdm import tqdm
    except ImportError as error:
        raise ImportError("A progress bar needs tqdm: install `phstats[progress]`.") from error
    delay = 0 if wanted else _PATIENCE
    with tqdm(desc=label, total=total, unit="sample", leave=False, delay=delay) as bar:
        yield bar.update
