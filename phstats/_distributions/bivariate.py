"""The bivariate proportional-hazard families, and their mirror image."""

from collections.abc import Mapping
from typing import Any

from .._dependence.copulas.clayton import ParetoCopula
from .._dependence.rotated import flipped
from .._estimation.model.model import Model
from .._joint.joint import Joint
from .._joint.normal_pairs import MirroredNormalPair, NormalPair
from .._margins.law import Law
from .._margins.normal import Normal
from .._margins.proportional import ProportionalHazard
from .._margins.reflected import Reflected
from .baselines import read_baseline
from .frozen_joint import JointDistribution
from .joint_family import JointFamily


def _model(name: str, first: Law, second: Law) -> Model:
    laws = ProportionalHazard(first), ProportionalHazard(second)
    return Model.multivariate(name, laws, ParetoCopula(2), leading="alpha")


class NormalPairFamily(JointFamily):
    _kind: type[Joint] = NormalPair

    def _distribution(
        self, joint: Joint, columns: Any = None, seed: Any = None
    ) -> JointDistribution:
        joint = self._kind(joint.margins, joint.dependence, joint.theta)
        return JointDistribution(self, joint, seed, columns)


class PowerNormalFamily(NormalPairFamily):
    _kind = MirroredNormalPair

    def _check_options(self, options: Mapping[str, Any]) -> None:
        if options.get("entry") is not None or options.get("effect") == "hazard":
            raise ValueError(
                f"`{self.name}` is a mirror image, so it refuses `entry` and `effect='hazard'`, "
                "whose meanings do not reflect."
            )


bphn = NormalPairFamily(
    _model("bphn", Normal(), Normal()),
    doc=r"""The bivariate proportional-hazard normal family: `phn` margins on the Pareto copula.

    ``bphn(alpha1, alpha2, alpha, loc=0, scale=1, seed=None)`` is a `JointDistribution`. Its
    methods also work unfrozen, as in ``bphn.logpdf(x, alpha1, alpha2, alpha)``.

    Parameters
    ----------
    alpha1, alpha2 : array_like
        The margins' positive shapes.
    alpha : array_like
        The copula's positive parameter. Dependence is perfect near 0 and fades as it grows.
    loc, scale : array_like, optional
        Scalars, or pairs on the last axis.
    seed : int, Generator or RandomState, optional
        The source of ``rvs``.

    Notes
    -----
    With :math:`S_j = (1 - \Phi(z_j))^{\alpha_j}`, the joint survival function is

    .. math:: S = (S_1^{-1/\alpha} + S_2^{-1/\alpha} - 1)^{-\alpha}.

    Examples
    --------
    >>> from phstats import bphn
    >>> dist = bphn(2, 0.5, 1.5)
    >>> print(f"{dist.logsf([6, 12]):.8f}")
    -41.59049949
    >>> result = bphn.fit(dist.rvs(500, random_state=1))
    >>> result.success, round(result.params["alpha"], 1)
    (True, 1.5)
    """,
)

bpn = PowerNormalFamily(
    Model.multivariate(
        "bpn",
        [Reflected(law) for law in bphn._model.laws],
        flipped(ParetoCopula(2), [True, True]),
        leading="alpha",
    ),
    doc=r"""The bivariate power-normal family, the mirror image of `bphn`.

    It has the parameters and methods of `bphn`. If X is ``bphn(a1, a2, a, loc, scale)``, then -X
    is ``bpn(a1, a2, a, -loc, scale)``. Its ``fit`` refuses ``entry`` and ``effect="hazard"``,
    whose meanings do not reflect.

    Notes
    -----
    With :math:`F_j = \Phi(z_j)^{\alpha_j}`, the joint cdf is Clayton's,

    .. math:: F = (F_1^{-1/\alpha} + F_2^{-1/\alpha} - 1)^{-\alpha},

    so the dependence is strongest in the lower tail.

    Examples
    --------
    >>> from phstats import bpn
    >>> print(f"{bpn(2, 0.5, 1.5).logcdf([-6, -12]):.8f}")
    -41.59049949
    """,
)


def bphf(baseline1: Any, baseline2: Any = None) -> JointFamily:
    r"""Make the bivariate proportional-hazard family over two baselines.

    Parameters
    ----------
    baseline1, baseline2 : rv_continuous, frozen or not
        The margins' baselines, as for `phf`. The second is the first by default.

    Returns
    -------
    JointFamily
        It is used like `bphn`. Its parameters are ``alpha1``, ``alpha2`` and ``alpha``, the shapes
        of any unfrozen baseline with the margin's number appended, then ``loc`` and ``scale``.

    Notes
    -----
    With :math:`S_j = S_{0j}(z_j)^{\alpha_j}`, the joint survival function is

    .. math:: S = (S_1^{-1/\alpha} + S_2^{-1/\alpha} - 1)^{-\alpha}.

    Examples
    --------
    >>> from scipy import stats
    >>> from phstats import bphf
    >>> family = bphf(stats.gamma, stats.logistic)
    >>> family
    <phstats bphf(gamma, logistic)(alpha1, alpha2, alpha, a1, loc=0, scale=1, seed=None)>
    >>> print(f"{family(0.5, 2, 1, a1=3).sf([2, 0]):.6f}")
    0.237211
    """
    first = read_baseline(baseline1)
    second = first if baseline2 is None else read_baseline(baseline2)
    name = f"bphf({first.name}, {second.name})"
    return JointFamily(_model(name, first, second), doc=bphf.__doc__)
