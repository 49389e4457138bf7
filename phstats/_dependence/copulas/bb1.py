"""The BB1 copula: psi(t) = (1 + theta t**(1 / delta))**(-1 / theta).

It is Gumbel's under a gamma frailty, whose margins are then made uniform.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..._numerics.jet import Array, Value, value_of
from ..._numerics.special import log_softplus, softplus
from ..archimedean import PERFECT, Archimedean
from ..differences import log_fastest_rate
from ..entries import Values
from ..frailties.gamma import GammaFrailty
from ..rotated import SURVIVALS
from . import outer_power
from .clayton import Clayton
from .gumbel import THETA, Gumbel, power_tail

_CLAYTON, _GUMBEL = Clayton(2), Gumbel(2)


def _log_moment(order: Value, log_radius: Value, theta: Value) -> Value:
    return _CLAYTON.log_derivative(order, log_radius, [theta])


class BB1(Archimedean):
    name, most_components, exact_near_one = "BB1 copula", Gumbel.most_components, True
    parameters = (
        replace(
            Clayton.parameters[0],
            edges=(f"the copula tends to Gumbel's with delta, joining {SURVIVALS}", PERFECT),
        ),
        replace(
            THETA,
            name="delta",
            edges=(f"the copula tends to Clayton's with theta, joining {SURVIVALS}", PERFECT),
        ),
    )

    def log_generator(self, H: Value, log_H: Value, theta: Values) -> Value:
        return theta[1] * _CLAYTON.log_generator(H, log_H, theta[:1])

    def log_generator_slope(self, H: Value, log_H: Value, log_t: Value, theta: Values) -> Value:
        return (theta[1] - 1.0) / theta[1] * log_t + theta[0] * H + np.log(theta[1])

    def log_derivative(self, order: Value, log_t: Value, theta: Values) -> Value:
        return outer_power.log_derivative(_log_moment, order, log_t, theta[1], theta[0])

    def log_fall(self, order: Value, log_t: Value, log_step: Value, theta: Values) -> Value:
        log_rise, log_growth = outer_power.log_growths(log_t, log_step, 1.0 / theta[1])
        log_theta = np.log(theta[0])
        log_odds = (log_rise + log_theta) - softplus(log_t / theta[1] + log_theta)
        log_fall = log_softplus(log_odds) + np.log(1.0 / theta[0] + order)
        return outer_power.add_power_fall(log_fall, order, log_growth, theta[1])

    def quick_fall(self, H: Array, other: Array, theta: Values) -> Array:
        own, power = np.expm1(theta[0] * H), theta[1]
        share = np.exp(power * np.log(np.expm1(theta[0] * other) / own))
        return np.log1p(outer_power.root_growth(share, power) * own / (1.0 + own)) / theta[0]

    def draw_frailty(self, size: int, theta: Values, rng: Any) -> Array:
        log_gamma = GammaFrailty().draw(size, theta[0], rng)
        return theta[1] * log_gamma + _GUMBEL.draw_frailty(size, theta[1:], rng)

    def log_frailty_mean(self, order: Value, log_t: Value, steps: Values, theta: Values) -> Value:
        def given(log_z: Value, order: Value, log_t: Value, steps: Values, delta: Value) -> Value:
            shift = delta * log_z
            moved = log_t + shift, [step + shift for step in steps]
            return order * shift + _GUMBEL.log_frailty_mean(order, *moved, [delta])

        log_rate = log_fastest_rate(log_t, steps) / value_of(theta[1])
        return GammaFrailty().log_mean(given, log_rate, theta[0], order, log_t, steps, theta[1])

    def guesses(self, tau: Array) -> Sequence[Values]:
        delta = (1 - np.clip(tau, 0.04, 0.98)) ** -0.5  # the two tails share the dependence
        return [(2 * (delta - 1), delta)]

    def kendall_tau(self, theta: Values) -> Array:
        return (theta[1] - 1 + theta[0] / (theta[0] + 2)) / theta[1]

    def tail_dependence(self, theta: Values) -> tuple[Array, Array]:
        return power_tail(theta[1] + 0 * theta[0]), np.exp2(-1 / (theta[0] * theta[1]))
