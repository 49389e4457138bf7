"""Small random models that cross laws, dependence, kinds of data and predictors, with an oracle.

The oracle takes each margin's hazards from scipy or a textbook formula. It joins them by
differences of the dependence model's survival function on unit exponential margins.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import special, stats

import phstats

KNOTS = np.array([0.2, 1.0, 3.0])


def _scipy(law):
    def hazards(z, *shapes):
        return -law.logsf(z, *shapes), np.exp(law.logpdf(z, *shapes) - law.logsf(z, *shapes))

    return hazards


def _cure(z, cured, c):
    sf = cured + (1 - cured) * stats.weibull_min.sf(z, c)
    return -np.log(sf), (1 - cured) * stats.weibull_min.pdf(z, c) / sf


def _spline(z, gamma0, gamma1, gamma2):
    x, (low, inner, high) = np.log(z), np.log(KNOTS)
    share = (high - inner) / (high - low)
    cubes = [(1, inner), (-share, low), (share - 1, high)]
    value = gamma1 * x + gamma2 * sum(w * np.maximum(x - k, 0) ** 3 for w, k in cubes)
    slope = gamma1 + gamma2 * sum(3 * w * np.maximum(x - k, 0) ** 2 for w, k in cubes)
    return np.exp(gamma0 + value), np.exp(gamma0 + value) * slope / z


class Law(NamedTuple):
    family: object
    shapes: dict
    #: The cumulative hazard and the hazard of the standard law.
    hazards: object
    positive: bool = True


LAWS = {
    "weibull": Law(stats.weibull_min, {"c": 1.5}, _scipy(stats.weibull_min)),
    "lognorm": Law(stats.lognorm, {"s": 0.7}, _scipy(stats.lognorm)),
    "gamma": Law(stats.gamma, {"a": 2.0}, _scipy(stats.gamma)),
    "gengamma": Law(stats.gengamma, {"a": 1.0, "c": 1.5}, _scipy(stats.gengamma)),
    "spline": Law(phstats.spline(KNOTS), {"gamma0": 0, "gamma1": 1.5, "gamma2": 0.05}, _spline),
    "cure": Law(phstats.cure(stats.weibull_min), {"cured": 0.3, "c": 2.5}, _cure),
    "phn": Law(phstats.phn, {"beta": 0.5}, _scipy(stats.norm), False),
    "t": Law(stats.t, {"df": 3.0}, _scipy(stats.t), False),
    "reflected": Law(phstats.reflected(stats.gumbel_r), {}, _scipy(stats.gumbel_l), False),
    "Normal": Law(stats.Normal, {}, _scipy(stats.norm), False),
}
#: Each with its parameters, and whether it keeps three components dependent.
COPULAS = {
    "independence": ({}, True),
    "pareto": ({"alpha": 1.0}, True),
    "clayton": ({"theta": 1.0}, True),
    "gumbel": ({"theta": 1.6}, True),
    "frank": ({"theta": 3.0}, True),
    "joe": ({"theta": 1.8}, True),
    "gaussian": ({"rho": 0.4}, True),
    "t": ({"rho": 0.4, "df": 3.0}, True),
    "bb1": ({"theta": 0.7, "delta": 1.4}, False),
    "fgm": ({"theta": 0.3}, False),
    "skew_conditional": ({"skew": 1.0}, False),
}
FRAILTIES = {
    "gamma": {"variance": 0.6},
    "inverse-gaussian": {"variance": 0.8},
    "stable": {"index": 0.7},
    "lognormal": {"sigma2": 0.6},
    "folded-normal": {"ratio": 1.5},
}
#: The ends of each parameter that is not simply positive.
ENDS = dict.fromkeys(["loc", "gamma0", "gamma1", "gamma2", "skew"], (-np.inf, np.inf))
ENDS |= {"cured": (0, 1), "index": (0, 1), "rho": (-1, 1), "delta": (1, np.inf)}
THETA_ENDS = {"gumbel": (1, np.inf), "joe": (1, np.inf), "fgm": (-1, 1)}
BY_ENTRY = "x", "censored", "upper", "entry", "cutoff", "at_risk"


def moved(value, shift, ends=(0, np.inf)):
    low, high = ends
    if high == np.inf:
        return value + shift if low == -np.inf else low + (value - low) * np.exp(shift)
    return low + (high - low) * special.expit(special.logit((value - low) / (high - low)) + shift)


@dataclass
class Case:
    """`data` has a row for each unit, with components or a cluster's members on a second axis."""

    laws: list
    copula: str
    degrees: int
    frailty: str | None
    long: bool
    data: dict
    #: ``fixed``, ``shared``, ``effect`` and ``cov_type``.
    options: dict
    #: Columns by name, each shaped like the data.
    exog: dict
    on: dict

    def __str__(self):
        model = self.laws, self.copula, self.degrees, self.frailty, "long" * self.long
        return f"{model} {[*self.data][1:]} {self.options} exog={[*self.exog]} on={[*self.on]}"

    @property
    def dim(self):
        return len(self.laws)

    @property
    def one_law(self):
        return self.long or self.dim == 1

    @property
    def link(self):
        family = getattr(phstats, f"{self.copula}_copula")
        return family.rotated(self.degrees) if self.degrees else family

    def joined(self, margins):
        if self.frailty:
            return phstats.frailty_copula(margins, self.frailty, self.link)
        return phstats.joint(margins, self.link)

    @property
    def family(self):
        families = [LAWS[law].family for law in self.laws]
        return families[0] if self.one_law else self.joined(families)

    @property
    def dependence(self):
        """True values of its parameters."""
        own = FRAILTIES.get(self.frailty, {}) | COPULAS[self.copula][0]
        if "rho" in own and self.dim == 3:
            own |= dict.fromkeys(["rho12", "rho13", "rho23"], own.pop("rho"))
        return own

    def unit_law(self, theta):
        """The dependence model on unit exponential margins."""
        return self.joined([stats.expon] * self.dim)(**theta)

    def rows(self, index):
        def take(arrays):
            return {name: array[index] for name, array in arrays.items()}

        on = {key: take(columns) for key, columns in self.on.items()}
        return replace(self, data=take(self.data), exog=take(self.exog), on=on)

    def arguments(self):
        """Those of `fit`."""
        shape = self.data["x"].shape
        kept = ~np.isnan(self.data["x"])

        def flat(array):
            return np.broadcast_to(array.reshape(len(array), -1), shape)[kept]

        def design(columns, common=False):
            if self.one_law:
                return {name: flat(column) for name, column in columns.items()}
            each = [{name: u[:, j] for name, u in columns.items()} for j in range(self.dim)]
            return each[0] if common else each

        found = {name: flat(array) if self.one_law else array for name, array in self.data.items()}
        if self.long:
            found |= {"cluster": flat(np.arange(shape[0])), "frailty": self.frailty}
            found["copula"] = self.link
        if self.exog:
            found["exog"] = design(self.exog)
        if self.on:
            found["on"] = {k: design(u, k in self.dependence) for k, u in self.on.items()}
        return found | self.options | {"nan_policy": "marginal"}

    def fit(self, **more):
        return phstats.fit(self.family, **self.arguments() | more)

    def _shift(self, params, columns, j, *prefixes):
        def coefficient(name):
            return next(params[key] for p in prefixes if (key := p + name) in params)

        return sum(coefficient(name) * column[:, j] for name, column in columns.items())

    def hazards(self, params, x):
        """The cumulative hazard and the hazard of each entry, with the frailty at 1."""
        found = []
        for j, law in enumerate(LAWS[name] for name in self.laws):
            values = {}
            for role in dict.fromkeys([*law.shapes, "loc", "scale", "beta"]):
                name = next((n for n in (f"{role}{j + 1}", f"margin_{role}") if n in params), role)
                name = role if self.one_law and f"margin_{role}" not in params else name
                values[role] = params.get(name, 1.0)
                if (key := name if name in self.on else role) in self.on.keys() - self.dependence:
                    shift = self._shift(params, self.on[key], j, f"{name}:", f"{key}:")
                    ends = ENDS.get(role, (0, np.inf))
                    ends = ENDS["loc"] if (self.laws[j], role) == ("gengamma", "c") else ends
                    values[role] = moved(values[role], shift, ends)
            eta = self._shift(params, self.exog, j, f"x{j + 1}:", "")
            default = "hazard" if "gamma0" in values else "scale" if law.positive else "location"
            effect = self.options.get("effect", default)
            role = {"location": "loc", "scale": "scale", "hazard": "beta"}[effect]
            values[role] = moved(values[role], eta, ENDS.get(role, (0, np.inf)))
            beta = values.pop("beta")
            *shapes, loc, scale = values.values()
            with np.errstate(all="ignore"):
                cumulative, hazard = law.hazards((x[:, j] - loc) / scale, *shapes)
            cumulative = np.where(np.isinf(x[:, j]), np.maximum(x[:, j], 0), beta * cumulative)
            found.append([cumulative, beta * hazard / scale])
        return np.transpose(found, (1, 2, 0))

    def theta(self, params):
        found = {name: params[name] for name in self.dependence}
        for name in self.on.keys() & found:
            ends = ENDS.get(name.rstrip("123"), (0, np.inf))
            if name == "theta":
                pair = self.copula == "frank" and self.dim == 2
                ends = ENDS["loc"] if pair else THETA_ENDS.get(self.copula, ends)
            found[name] = moved(
                found[name], self._shift(params, self.on[name], 0, f"{name}:"), ends
            )
        return found

    def log_box(self, params, low, high, observed):
        """The log chance of boxes of cumulative hazards, with a density along `observed` sides."""
        if self.copula == "independence" and not self.frailty:
            return (np.log(np.where(observed, 1, -np.expm1(low - high))) - low).sum(axis=1)
        ends = np.array(list(product([False, True], repeat=self.dim)))[:, None]
        dist, found = self.unit_law(self.theta(params)), []
        for step in 0.02, 0.01:
            half = np.where(observed, step * np.minimum(low, 1), 0)
            corners = np.where(ends, np.where(observed, low + half, high), low - half)
            volume = np.where(observed, 2 * half, 1).prod(axis=1)
            found.append((-1.0) ** ends.sum(axis=2)[:, 0] @ dist.sf(corners) / volume)
        return np.log((4 * found[1] - found[0]) / 3)

    def terms(self, params):
        """Each unit's log-likelihood."""
        x, get = self.data["x"], self.data.get
        code, upper = get("censored", 0 * x), get("upper", np.nan * x)
        missing, never = np.isnan(x), np.full(x.shape, np.inf)
        risk = np.where(missing, -np.inf, get("at_risk", -never))
        entry, cutoff = get("entry", -never), get("cutoff", never)
        observed = ~missing & (code == 0) & np.isnan(upper)
        low = np.where(missing | (code < 0), np.maximum(entry, risk), x)
        high = np.where(missing | (code > 0), cutoff, np.fmax(x, upper))
        start, low, high, entry, cutoff = (
            self.hazards(params, t)[0] for t in (risk, low, high, entry, cutoff)
        )
        terms = self.log_box(params, low - start, high - start, observed)
        if "entry" in self.data or "cutoff" in self.data:
            terms -= self.log_box(params, entry, cutoff, np.zeros_like(observed))
        return terms + np.log(np.where(observed, self.hazards(params, x)[1], 1)).sum(axis=1)

    def loglik(self, params):
        return np.sum(self.terms(params) * self.data.get("weights", 1))


def make(seed, size=70):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def chance(p):
        return rng.random() < p

    dim, long = pick(
        (1, False), (2, False), (2, False), (2, False), (3, False), (3, True), (3, True)
    )
    alike = long or chance(0.5)
    laws = [pick(*LAWS)] * dim if alike else [pick(*LAWS) for _ in range(dim)]
    frailty = pick(*FRAILTIES) if dim > 1 and chance(0.5 if long else 0.25) else None
    copulas = [name for name, (_, many) in COPULAS.items() if many or dim == 2]
    copulas = [name for name in copulas if not (long and name in ("gaussian", "t"))]
    copula = "independence" if dim == 1 or (frailty and chance(0.8)) else pick(*copulas[1:])
    copula = pick("gumbel", "clayton") if frailty and copula != "independence" else copula
    degrees = 0 if copula == "independence" else pick(0, 180, *[90, 270] * (dim == 2))
    degrees = 180 if frailty and degrees else degrees
    case = Case(laws, copula, degrees, frailty, long, {}, {}, {}, {})

    shape = size * (2 if dim == 1 else 1), dim
    unit = stats.expon() if dim == 1 else case.unit_law(case.dependence)
    hazards = unit.rvs(shape[0], random_state=rng).reshape(shape).clip(max=30)
    x, limits = np.empty(shape), np.empty((4, *shape))
    for j, law in enumerate(LAWS[name] for name in laws):
        dist = (law.family if law.family is not stats.Normal else stats.norm)(*law.shapes.values())
        x[:, j] = dist.isf(np.exp(-hazards[:, j]))
        bands = [(0.02, 0.2), (0.1, 0.3), (0.5, 0.95), (0.8, 0.99)]
        top = 1 - law.shapes.get("cured", 0)
        limits[..., j] = [dist.ppf(top * rng.uniform(*band, shape[0])) for band in bands]
    early, left, right, late = limits

    data = {}
    if chance(0.35):
        key = "at_risk" if copula == "independence" and chance(0.5) else "entry"
        data[key] = np.where((rng.random(shape) < 0.5) & (x > early), early, -np.inf)
    if "at_risk" not in data and chance(0.2):
        data["cutoff"] = np.where((rng.random(shape) < 0.5) & (x < late), late, np.inf)
    code = np.zeros(shape, int)
    if "cure" in laws or chance(0.6):
        right = np.where(right < data.get("cutoff", np.inf), right, np.inf)
        code, x = (x > right) * 1, np.minimum(x, right)
    if chance(0.25):
        code, x = np.where(x < left, -1, code), np.maximum(x, left)
        x = np.minimum(x, data.get("cutoff", np.inf))
    if chance(0.25):
        upper = np.minimum(x + rng.uniform(0.1, 0.6, shape), data.get("cutoff", np.inf))
        data["upper"] = np.where((code == 0) & (rng.random(shape) < 0.3), upper, np.nan)
    if code.any() or dim == 1 or chance(0.2):
        data["censored"] = code
    if dim > 1 and chance(0.7 if long else 0.25):
        gaps = (rng.random(shape) < 0.2) & (np.arange(dim) != rng.integers(dim, size=(shape[0], 1)))
        x[gaps] = data.get("upper", x)[gaps] = np.nan
        for key in data.keys() & {"entry", "cutoff"} if long else ():
            data[key][gaps] = np.inf if key == "cutoff" else -np.inf
    if chance(0.35):
        data["weights"] = pick(rng.integers(0, 4, shape[0]), rng.uniform(0.5, 2, shape[0]))
    if not long and chance(0.12):
        data["cluster"] = rng.integers(0, 30, shape[0])
    case.data = {"x": x, **data}

    options, roles = (
        case.options,
        [*LAWS[laws[0]].shapes, "scale" if laws[0] != "spline" else "gamma1"],
    )
    if chance(0.6):
        case.exog = {"age": rng.normal(1, 1, shape), "arm": 1.0 * (rng.random(shape) < 0.5)}
        if chance(0.5):
            real = not any(LAWS[name].positive for name in laws)
            options["effect"] = pick("hazard", "hazard", "scale", *["location"] * real)
    if chance(0.45):
        key = pick(
            *roles[:-1], *case.dependence, *case.dependence, *roles[-1:] * (not case.exog), ""
        )
        dose = rng.uniform(0, 1, shape)
        dose = dose[:, [0] * dim] if key in case.dependence else dose
        if key and not (key in ("gamma0", "beta") and case.exog):
            case.on = {key: {"dose": dose}}
    if not case.one_law and alike and chance(0.5):
        options["shared"] = pick(True, [pick(*roles)], [pick(*roles), *[*case.exog][:1]])
    elif not case.one_law and case.exog and chance(0.2):
        options["shared"] = ["arm"]
    if chance(0.25):
        held = {name: value for name, value in case.dependence.items() if chance(0.4)}
        if case.one_law:
            held |= {name: 0.1 for name in case.exog if chance(0.5)}
        elif case.exog and not options.get("shared"):
            held["x1:age"] = 0.1
        options["fixed"] = held
    if chance(0.1):
        options["cov_type"] = "robust"
    return case
