"""Two small published data sets."""

from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

__all__ = ["boards", "kidney"]


def _lines(name: str) -> list[str]:
    return resources.files(__name__).joinpath(name).read_text(encoding="utf-8").splitlines()


def boards() -> NDArray[np.float64]:
    """The stiffness of 30 boards, measured by a shock wave and by vibration.

    Returns
    -------
    ndarray, shape (30, 2)
        The columns are shock and vibration.

    Notes
    -----
    The figures are from Table 4.3 of R. A. Johnson and D. W. Wichern, *Applied Multivariate
    Statistical Analysis*.

    Examples
    --------
    >>> from phstats import datasets
    >>> datasets.boards()[0]
    array([1889., 1651.])
    """
    return np.loadtxt(_lines("boards.csv"), delimiter=",", skiprows=1)


def kidney(long: bool = False) -> NDArray[Any]:
    """Two times to infection, in days, for each of 38 patients on portable dialysis.

    Parameters
    ----------
    long : bool, optional
        Give a row for each catheter, with the field ``patient``, in place of one for each patient.

    Returns
    -------
    structured ndarray, shape (38,) or (76,)
        The fields ``time``, ``event`` and ``age`` are a catheter's, and ``female`` and ``disease``
        a patient's. ``event`` is True for an infection.

    Notes
    -----
    The figures are from C. A. McGilchrist and C. W. Aisbett (1991), "Regression with frailty in
    survival analysis", *Biometrics* 47, 461-466.

    Examples
    --------
    >>> from phstats import datasets
    >>> data = datasets.kidney()
    >>> data["time"].shape, int(data["event"].sum())
    ((38, 2), 58)
    >>> datasets.kidney(long=True)[["patient", "time"]][:3].tolist()
    [(1, 8.0), (1, 16.0), (2, 23.0)]
    """
    fields: list[Any] = [
        ("time", float, 2),
        ("event", bool, 2),
        ("age", float, 2),
        ("female", bool),
        ("disease", "U5"),
    ]
    wide = np.loadtxt(
        _lines("kidney.csv"), fields, delimiter=",", skiprows=1, usecols=(1, 3, 2, 4, 5, 6, 7, 8)
    )
    if not long:
        return wide
    rows = np.empty((len(wide), 2), [("patient", int), *(field[:2] for field in fields)])
    rows["patient"].T[:] = np.arange(1, len(wide) + 1)
    for name, *_ in fields:
        rows[name].T[:] = wide[name].T
    return rows.ravel()
