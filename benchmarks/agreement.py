"""Checks that phstats and a peer gave the same answer. Each takes ours, then theirs."""

from typing import NamedTuple

import numpy as np
from scipy import stats


class Agreement(NamedTuple):
    holds: bool = True
    text: str = ""


def same_values(ours, theirs, rtol=1e-6):
    """To 1e-6, which is all that the peers keep. A peer may have done only the first points."""
    theirs = np.ravel(theirs)
    ours = np.ravel(ours)[: theirs.size]
    lost = ~np.isfinite(theirs) & (ours != theirs)
    close = np.isclose(ours, theirs, rtol=rtol, atol=1e-6)
    if not (close | lost).all() or np.isnan(ours).any():
        return Agreement(False, f"{np.sum(~close)} of {close.size} values differ")
    return Agreement(True, f"peer not finite at {lost.sum()} points" if lost.any() else "agree")


def same_law(ours, theirs):
    """Draws pass a two-sample test in each component, and in the first less the last."""
    ours, theirs = (np.reshape(x, (len(x), -1))[:20_000] for x in (ours, np.asarray(theirs)))
    ours, theirs = (np.column_stack([x, x[:, 0] - x[:, -1]]) for x in (ours, theirs))
    pvalue = stats.ks_2samp(ours, theirs, method="asymp").pvalue.min() if len(ours) > 1 else 1
    return Agreement(pvalue > 1e-6, "same law" if pvalue > 1e-6 else f"p = {pvalue:.1g}")


def same_maximum(ours, theirs):
    """Our log-likelihoods are not below those of the peer, on the samples that it fitted."""
    theirs = np.nan_to_num(np.ravel(theirs), nan=-np.inf)
    gain = np.ravel(ours)[: theirs.size] - theirs
    for side, holds, gaps in (("higher", False, -gain), ("lower", True, gain)):
        if count := np.sum(~(gaps <= 1e-3)):
            where = f" in {count} of {gain.size}, at most" if gain.size > 1 else ""
            return Agreement(holds, f"peer {side}{where} by {gaps.max():.2g}")
    return Agreement(True, "same maximum")


def not_comparable(ours, theirs):
    return Agreement()
