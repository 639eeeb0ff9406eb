"""Special functions in logs, where scipy's underflow or lose digits at large arguments."""

import numpy as np
import scipy

from sm_bayesfactor.core.numerics.arrays import Bools, Floats, Numbers, floats

_HALF_LOG_TWO_PI = np.log(2 * np.pi) / 2
_AS_NORMAL = 1e150  # degrees of freedom


def _stirling_error(x: Numbers) -> Floats:
    """ln Gamma(x) less Stirling's approximation to it."""
    small, large = np.minimum(x, 15.0), np.maximum(x, 15.0)
    direct = scipy.special.gammaln(small) - (small - 0.5) * np.log(small) + small
    w = large**-2.0
    series = (1 / 12 - w * (1 / 360 - w * (1 / 1260 - w * (1 / 1680 - w / 1188)))) / large
    return np.where(floats(x) < 15, direct - _HALF_LOG_TWO_PI, series)


def log_rising_excess(alpha: Numbers, count: Numbers) -> Floats:
    """ln[Gamma(alpha + y) / Gamma(alpha)] - (y ln y - y), for a count y.

    The part taken out is what cancels in a ratio of Dirichlet-multinomial probabilities, so sums
    of this function keep their digits at any n.
    """
    y = np.where(count == 0, 1.0, count)
    excess = (alpha - 0.5) * np.log1p(y / alpha) + y * np.log1p(alpha / y)
    return np.where(count == 0, 0.0, excess + _stirling_error(alpha + y) - _stirling_error(alpha))


def log_factorial_excess(count: Numbers) -> Floats:
    """ln y! - (y ln y - y)."""
    return log_rising_excess(1.0, count)


def half_deviance(count: Numbers, expected: Numbers) -> Floats:
    """y ln(y / mu) - y + mu, accurate also where y is large and close to mu."""
    gap = floats(count - expected)
    near = np.abs(gap) < expected / 2
    close = count * np.log1p(np.where(near, gap / expected, 0.0)) - gap
    return np.where(near, close, scipy.special.kl_div(count, expected))


def _beta_correction(a: Numbers, b: Numbers) -> Floats:
    """ln B(a, b) less a ln(a / (a + b)) + b ln(b / (a + b))."""
    errors = _stirling_error(a) + _stirling_error(b) - _stirling_error(a + b)
    return floats(_HALF_LOG_TWO_PI + np.log(1 / a + 1 / b) / 2 + errors)


def log_beta(a: Numbers, b: Numbers) -> Floats:
    return floats(_beta_correction(a, b) - a * np.log1p(b / a) - b * np.log1p(a / b))


def log_logit_beta_pdf(a: Numbers, b: Numbers, logit: Numbers) -> Floats:
    """Log density of the logit of a Beta(a, b) variable."""
    x, y = scipy.special.expit(logit), scipy.special.expit(-logit)
    total = a + b
    central = -half_deviance(a, total * x) - half_deviance(b, total * y) - _beta_correction(a, b)
    outer = a * scipy.special.log_expit(logit) + b * scipy.special.log_expit(-logit)
    return np.where(np.abs(logit) < 500, central, outer - log_beta(a, b))


def _log_tail_fraction(a: Floats, b: Numbers, odds: Floats) -> Floats:
    """ln 2F1(1 - b, 1; a + 1; -odds) by Gauss's continued fraction, far in a beta's lower tail."""
    numerators, denominators = np.full_like(odds, np.inf), np.ones_like(odds)
    value = np.ones_like(odds)
    for j in range(1000):
        odd = -odds * (a + j) * (b - 1 - j) / ((a + 2 * j) * (a + 2 * j + 1))
        even = odds * (j + 1) * (a + b + j) / ((a + 2 * j + 1) * (a + 2 * j + 2))
        before = value
        for term in (odd, even):
            denominators = 1 / (1 + term * denominators)
            numerators = 1 + term / numerators
            value = value * numerators * denominators
        if np.all(np.abs(value - before) <= 1e-14 * value):
            return floats(np.log(value))
    raise ArithmeticError("The tail of a beta distribution did not converge.")


def _beta_cdf(a: Floats, b: Floats, x: Floats, complement: Floats) -> Floats:
    """The beta cdf, from whichever of x and 1 - x is held with more digits."""
    cdf, low = np.empty(x.shape), x < 0.5
    cdf[low] = scipy.special.betainc(a[low], b[low], x[low])
    cdf[~low] = scipy.special.betaincc(b[~low], a[~low], complement[~low])
    return cdf


def log_beta_cdf(a: Numbers, b: Numbers, logit: Numbers) -> tuple[Floats, Floats]:
    """The log cdf of Beta(a, b) at a logit, and the log of that cdf over the logit's density.

    The second, a Mills ratio, stays moderate in the lower tail, where the first is huge.
    """
    a, b, logit = np.broadcast_arrays(floats(a), floats(b), floats(logit))
    log_pdf = log_logit_beta_pdf(a, b, logit)
    far: Bools = (log_pdf < -300) & (logit < np.log(a / b))
    near = ~far
    log_cdf, log_mills = np.empty(a.shape), np.empty(a.shape)
    x, complement = scipy.special.expit(logit[near]), scipy.special.expit(-logit[near])
    log_cdf[near] = np.log(_beta_cdf(a[near], b[near], x, complement))
    log_mills[near] = log_cdf[near] - log_pdf[near]
    odds = np.exp(logit[far])
    log_mills[far] = _log_tail_fraction(a[far], b[far], odds) + np.log1p(odds) - np.log(a[far])
    log_cdf[far] = log_mills[far] + log_pdf[far]
    return log_cdf, log_mills


def log_beta_tail(a: Numbers, b: Numbers, logit: Floats) -> Floats:
    """The log cdf of Beta(a, b) at a logit, which may be infinite."""
    finite = np.isfinite(logit)
    log_cdf = log_beta_cdf(a, b, np.where(finite, logit, 0.0))[0]
    return np.where(finite, log_cdf, np.minimum(logit, 0))


def log_student_kernel(z: Numbers, df: Numbers) -> Floats:
    """The log density of Student's distribution, less its value at 0. df may be infinite."""
    df = np.minimum(df, _AS_NORMAL)
    return floats(-(df + 1) / 2 * np.log1p(z * z / df))


def log_student_pdf(z: Numbers, df: Numbers) -> Floats:
    df = np.minimum(df, _AS_NORMAL)
    return floats(log_student_kernel(z, df) - np.log(df) / 2 - log_beta(df / 2, 0.5))


def log_student_cdf(z: Numbers, df: Numbers) -> Floats:
    if np.all(df == np.inf):
        return floats(scipy.special.log_ndtr(z))
    df = np.minimum(df, _AS_NORMAL)
    tail = log_beta_tail(df / 2, 0.5, floats(np.log(df) - 2 * np.log(np.abs(z)))) - np.log(2)
    return floats(np.where(floats(z) < 0, tail, np.log1p(-np.exp(tail))))


def log_scaled_normal_cdf(w: Floats) -> Floats:
    """w^2 / 2 + ln 2 Phi(w), without the cancellation of those two terms below zero."""
    mirrored = scipy.special.erfcx(np.abs(w) / np.sqrt(2))
    half_square = w * w / 2
    upper = half_square + np.log(2 - mirrored * np.exp(-half_square))
    return floats(np.where(w < 0, np.log(mirrored), upper))


def log_scaled_student_cdf(w: Floats, df: Floats) -> Floats:
    """(df / 2) ln(1 + w^2 / df) + ln 2 T(w), without cancellation or underflow below zero."""
    w, df = np.broadcast_arrays(w, df)
    cdf = scipy.special.stdtr(df, np.maximum(w, -30))
    result = np.array(df / 2 * np.log1p(w * w / df) + np.log(2 * cdf))
    far = w < -30
    if far.any():
        half, odds = df[far] / 2, df[far] / w[far] ** 2
        scale = np.log1p(odds) / 2 - np.log(half) - log_beta(half, 0.5)
        result[far] = scale + _log_tail_fraction(half, 0.5, odds)
    return result


def log_other_side(two_sided: Floats, weaker_side: Floats) -> Floats:
    """The stronger one-sided ln BF10, from the fact that the two sides average to the whole."""
    return floats(two_sided + np.log(2 - np.exp(np.minimum(weaker_side - two_sided, 0))))
