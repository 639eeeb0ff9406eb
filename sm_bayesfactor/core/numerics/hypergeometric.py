"""The logs of hypergeometric functions with positive terms, at any size of their arguments."""

import numpy as np
import scipy

from sm_bayesfactor.core.numerics.arrays import Floats, Numbers, floats
from sm_bayesfactor.core.numerics.quadrature import Pick, blocks, log_integral
from sm_bayesfactor.core.numerics.special import log_beta, log_rising_excess

#: A parameter this large turns 2F1 into 1F1, or 1F1 into 0F1, to the precision of floats.
CONFLUENT = 1e40
_NEGLIGIBLE = 1e-14
_TERMS_PER_CHECK = 8
_MOST_TERMS = 160
#: From a power of e^36 on, the expansion about 1 reaches `_NEGLIGIBLE` unless b is large.
_EXPANSION_FROM = 36
_MOST_EXPANSION_TERMS = 40


def _power_series(a: Floats, b: Floats, gain: Floats) -> Floats:
    """By the defining series; NaN where that is too slow."""
    y = gain / (1 + gain)
    result, open_ = np.full(len(y), np.nan), np.arange(len(y))
    top, term, total = a * y, np.ones(len(y)), np.ones(len(y))
    for start in range(0, _MOST_TERMS, _TERMS_PER_CHECK):
        for j in range(start, start + _TERMS_PER_CHECK):
            ratio = top / (b + j)
            term *= ratio
            term *= (j + 0.5) / (j + 1)
            total += term
            top += y
        # The ratios move toward y, so the rest is below a geometric series.
        done = term < _NEGLIGIBLE * total * (1 - np.maximum(ratio, y))
        if done.any():
            result[open_[done]] = total[done]
            left = np.flatnonzero(~done)
            open_, y, b = open_[left], y[left], b[left]
            top, term, total = top[left], term[left], total[left]
        if not open_.size:
            break
    return floats(np.log(result))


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
    """2F1(first, a; b; y) as a mean over a beta distribution, in the logit of that variable."""
    second = b - first

    def integrand(u: Floats, pick: Pick) -> Floats:
        log_w = scipy.special.log_expit(u)
        power = pick(a) * np.log1p(pick(gain) * np.exp(log_w))
        return floats(pick(second) * log_w + first * (log_w - u) - power)

    # The power pulls the beta's peak toward w = 0.
    unpulled = np.log(second / first)
    pulled = np.log(second / (first + np.maximum((a - second) * gain - second, 0)))
    lower, upper = pulled - 3 - 30 / second, unpulled + 60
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
    large = power > _EXPANSION_FROM
    routes = ((_expansion, large), (_power_series, power < 100 + b), (_by_integral, power >= 0))
    for route, suits in routes:
        for rows in blocks(np.flatnonzero(suits & np.isnan(result) & (b > 0)), 2):
            result[rows] = route(a[rows], b[rows], gain[rows])
    return result.reshape(shape)


def _sum_from_zero(a: Floats, b: Floats, z: Floats, terms: int) -> Floats:
    j = np.arange(terms)[:, None]
    log_terms = np.cumsum(np.log((a + j) * z / ((b + j) * (j + 1))), axis=0)
    top = np.maximum(log_terms.max(axis=0), 0)
    return floats(top + np.log(np.exp(-top) + np.exp(log_terms - top).sum(axis=0)))


def _sum_around(peak: Floats, a: Floats, b: Floats, z: Floats) -> Floats:
    """The terms form a smooth bell, so a sample of them, times its step, gives their sum."""
    step = 0.7 / np.sqrt(1 / (b + peak) + 1 / (peak + 1) - 1 / (a + peak))
    j = peak + step * np.arange(-12, 15)[:, None]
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
    for low, high, terms in ((-np.inf, 10, 50), (10, 100, 200)):
        for rows in blocks(np.flatnonzero((peak >= low) & (peak < high)), terms):
            result[rows] = _sum_from_zero(a[rows], b[rows], z[rows], terms)
    for rows in blocks(np.flatnonzero(peak >= 100), 27):
        result[rows] = _sum_around(peak[rows], a[rows], b[rows], z[rows])
    return result.reshape(shape)
