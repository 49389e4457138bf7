"""The ``fit`` and ``fit_many`` methods."""


class JointFitting:
    pass


class UnivariateFitting:
    pass
