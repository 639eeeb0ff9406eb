"""The logs of hypergeometric functions with positive terms, at any size of their arguments."""

import numpy as np
import scipy

from sm_bayesfactor.core.numerics.arrays import Floats, Numbers, floats
from sm_bayesfactor.core.numerics.quadrature import Pick, blocks, log_integral, pick_rows
from sm_bayesfactor.core.numerics.special import log_beta, log_rising_excess

#: A parameter this large turns 2F1 into 1F1, or 1F1 into 0F1, to the precision of floats.
CONFLUENT = 1e40
#: A series ends where the rest is below this share of its sum.
_NEGLIGIBLE = 1e-14
_TERMS_PER_CHECK = 8
_MOST_TERMS = 160
#: From a power of e^36 on, the expansion about 1 reaches `_NEGLIGIBLE` unless b is large.
_EXPANSION_FROM = 36
_MOST_EXPANSION_TERMS = 40
#: Beyond a power of e to this plus b, the defining series cannot end within `_MOST_TERMS`.
_SERIES_UP_TO = 100
#: For 1F1: how many terms suffice, by where the largest one comes.
_TERMS_UP_TO_PEAK = {10: 50, 35: 100, 100: 200}
#: Beyond that, terms are sampled at these steps from the largest, each so many of the bell's SDs.
_STEPS, _STEP_IN_WIDTHS = np.arange(-12, 15), 0.7


def log_2f1_by_series(a: Numbers, b: Numbers, c: Numbers, x: Numbers, most_terms: int) -> Floats:
    """ln 2F1(a, b; c; x) by Gauss's series of (a)_j (b)_j x^j / ((c)_j j!), with positive terms.

    The arguments broadcast. The result is NaN where that many terms are too few.
    """
    shape = np.broadcast(a, b, c, x).shape
    result = np.full(shape, np.nan)
    pending = np.arange(result.size)
    a, b, c, x = (pick_rows(shape, pending, values) for values in (a, b, c, x))
    term, total = np.ones(result.size), np.ones(result.size)
    for start in range(0, most_terms, _TERMS_PER_CHECK):
        for j in range(start, start + _TERMS_PER_CHECK):
            ratio = (a + j) / (j + 1) * (b + j) / (c + j) * x
            term *= ratio
            total += term
        # The ratios move toward x, so the rest is below a geometric series.
        done = term < _NEGLIGIBLE * total * (1 - np.maximum(ratio, x))
        result.flat[pending[done]] = total[done]
        left = np.flatnonzero(~done & ~np.isnan(term))
        if not left.size:
            break
        a, b, c, x = (pick_rows(pending.shape, left, values) for values in (a, b, c, x))
        pending, term, total = pending[left], term[left], total[left]
    return floats(np.log(result))


def _power_series(a: Floats, b: Floats, gain: Floats) -> Floats:
    return log_2f1_by_series(0.5, a, b, gain / (1 + gain), _MOST_TERMS)


def _expansion(a: Floats, b: Floats, gain: Floats) -> Floats:
    """By the asymptotic series in 1 / gain; NaN where its terms do not get small enough."""
    beta = b - 0.5
    term, total = np.ones(len(a)), np.ones(len(a))
    for j in range(_MOST_EXPANSION_TERMS):
        ratio = (j + 0.5) / (j + 1) * (beta + j) / (gain * (a - beta - j - 1))
        falling = np.where((ratio > 0) & (ratio < 1), ratio, np.nan)
        term = np.where(term < _NEGLIGIBLE, 0, term * falling)
        total += term
        if not np.any(term > _NEGLIGIBLE):
            break
    leading = log_beta(beta, a - beta) - log_beta(beta, 0.5) - beta * np.log(gain)
    return np.where(term < _NEGLIGIBLE, a * np.log1p(gain) + leading + np.log(total), np.nan)


def _euler_integral(first: float, a: Floats, b: Floats, gain: Floats) -> Floats:
    """ln 2F1(first, a; b; y) by Euler's integral: a mean over a beta variable, in its logit."""
    second = b - first

    def integrand(u: Floats, pick: Pick) -> Floats:
        log_w = scipy.special.log_expit(u)
        power = pick(a) * np.log1p(pick(gain) * np.exp(log_w))
        return floats(pick(second) * log_w + first * (log_w - u) - power)

    # The power pulls the beta's peak toward w = 0.
    unpulled = np.log(second / first)
    pulled = np.log(second / (first + np.maximum((a - second) * gain - second, 0)))
    # The tails fall like exp(second u) and exp(-first u), and are followed to e^-30.
    lower = pulled - 3 - 30 / second
    upper = unpulled + 60
    integral = log_integral(integrand, pulled, 2 / np.sqrt(np.minimum(second, 9)), lower, upper)
    return floats(a * np.log1p(gain) + integral - log_beta(first, second))


def _by_integral(a: Floats, b: Floats, gain: Floats) -> Floats:
    """A contiguous relation first raises b, since the integral diverges as b falls to 1/2."""
    factor = np.log(a * gain / (1 + gain) / (2 * b * (b + 1)))
    return np.logaddexp(
        _euler_integral(0.5, a, b + 1, gain), factor + _euler_integral(1.5, a + 1, b + 2, gain)
    )


def log_half_2f1(a: Numbers, b: Numbers, gain: Numbers) -> Floats:
    """ln 2F1(1/2, a; b; y) for a >= b > 0, given gain = y / (1 - y)."""
    shape = np.broadcast(a, b, gain).shape
    a, b, gain = (np.broadcast_to(floats(v), shape).ravel() for v in (a, b, gain))
    power = a * np.log1p(gain)
    result = np.where(b == 0.5, power, np.nan)
    routes = {
        _expansion: power > _EXPANSION_FROM,
        _power_series: power < _SERIES_UP_TO + b,
        _by_integral: power >= 0,
    }
    for route, suits in routes.items():
        for rows in blocks(np.flatnonzero(suits & np.isnan(result) & (b > 0)), 2):
            result[rows] = route(a[rows], b[rows], gain[rows])
    return result.reshape(shape)


def log_1f1_by_series(a: Floats, b: Floats, z: Floats, terms: int) -> Floats:
    """ln 1F1(a; b; z) for flat arrays, by that many terms of (a)_j z^j / ((b)_j j!)."""
    j = np.arange(float(terms))
    ratios = (a[:, None] + j) * z[:, None]
    ratios /= (b[:, None] + j) * (j + 1)
    return floats(np.log1p(np.cumprod(ratios, axis=1, out=ratios).sum(axis=1)))


def _sum_around(peak: Floats, a: Floats, b: Floats, z: Floats) -> Floats:
    """The terms form a smooth bell, so a sample of them, times its step, gives their sum."""
    step = _STEP_IN_WIDTHS / np.sqrt(1 / (b + peak) + 1 / (peak + 1) - 1 / (a + peak))
    j = peak + step * _STEPS[:, None]
    rising = log_rising_excess(a, j) - log_rising_excess(b, j) - log_rising_excess(1.0, j)
    log_terms = rising + j * (np.log(z / j) + 1)
    return floats(scipy.special.logsumexp(log_terms, axis=0) + np.log(step))


def log_1f1(a: Numbers, b: Numbers, z: Numbers) -> Floats:
    """ln 1F1(a; b; z) for a >= b > 0 and z >= 0."""
    shape = np.broadcast(a, b, z).shape
    a, b, z = (np.broadcast_to(floats(v), shape).ravel() for v in (a, b, z))
    # The largest term is where the ratio of neighbours, (a + j) z / ((b + j) j), is 1.
    peak = (z - b + np.sqrt((z - b) ** 2 + 4 * a * z)) / 2
    result = np.full(len(z), np.nan)
    lowest = -np.inf
    for highest, terms in _TERMS_UP_TO_PEAK.items():
        for rows in blocks(np.flatnonzero((peak >= lowest) & (peak < highest)), terms):
            result[rows] = log_1f1_by_series(a[rows], b[rows], z[rows], terms)
        lowest = highest
    for rows in blocks(np.flatnonzero(peak >= lowest), len(_STEPS)):
        result[rows] = _sum_around(peak[rows], a[rows], b[rows], z[rows])
    return result.reshape(shape)
