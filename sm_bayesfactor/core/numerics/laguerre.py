"""Means over a Gamma(1/2) variable, by Gauss-Laguerre rules that check themselves.

A rule of N nodes also gives the integrand's first N Laguerre coefficients, and its error is about
the 2Nth. It is trusted where its last two are negligible, and gives NaN elsewhere.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import scipy

from sm_bayesfactor.core.numerics.arrays import Floats, floats

#: For each number of nodes, the largest last coefficients that keep the error near 1e-10.
TOLERANCES = {6: 1e-4, 12: 1e-5, 32: 1e-6}


@cache
def _rule(nodes: int, power: float) -> tuple[Floats, Floats, Floats]:
    """The nodes, the logs that divide out their weight function, and three rows of weights."""
    alpha, orders = power - 0.5, np.array([[0], [nodes - 2], [nodes - 1]])
    u, weights = scipy.special.roots_genlaguerre(nodes, alpha)
    polynomials = scipy.special.eval_genlaguerre(orders, alpha, u)
    polynomials /= np.sqrt(scipy.special.binom(orders + alpha, orders))
    return u, u - power * np.log(u), polynomials * weights / np.sqrt(np.pi)


def log_gamma_mean(
    function: Callable[[Floats], Floats], power: float, decay: Floats, nodes: int
) -> Floats:
    """ln of the mean of exp(function(y)), which near 0 goes like y^power exp(-decay y).

    `decay` is one number, or a flat array with one for each row. `function` gets the nodes along
    the first axis, and returns a new array.
    """
    u, offsets, weights = _rule(nodes, power)
    if decay.ndim:
        u, offsets = u[:, None], offsets[:, None]
    rate = 1 + decay
    y = u / rate
    height = function(y)
    height += offsets - y
    first = height[0].copy()
    height -= first
    total, before, last = weights @ np.exp(height, out=height)
    trusted = abs(before) + abs(last) < TOLERANCES[nodes] * total
    return floats(np.where(trusted, first + np.log(total / np.sqrt(rate)), np.nan))
