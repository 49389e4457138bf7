"""The numbers of points at which methods are timed, and what is asked at each."""

from ..timing import Peer, Race

SIZES = (1, 100, 10_000, 1_000_000)
#: Plain NumPy checks no argument, so it is a peer only where the arithmetic dominates.
NUMPY_FROM = 10_000


def race(label, family, n, ours, rivals, **options):
    """`rivals` maps names to calls, or to None. No peer may be faster, and at 1e6 not half so."""
    peers = [
        Peer(name, call, 2 if n == SIZES[-1] else 1)
        for name, call in rivals.items()
        if call and (n >= NUMPY_FROM or name != "NumPy")
    ]
    return Race(label, ours, peers, seconds=0.006, set=f"{family} {n}", **options)
