"""The Bayes factor as a random variable: its chance of passing a threshold, with no simulation.

Only `evaluate` is asked of the prior. BF10 rises with a statistic, so a threshold on one is a
critical value of the other, and the statistic's density under H1 is BF10 times that under H0.
For the binomial, ln BF10 is convex in the count, so it is below a threshold on an interval.
"""

from collections.abc import Callable

import numpy as np
import scipy

from sm_bayesfactor.core.base import Prior, Test, evaluate
from sm_bayesfactor.core.likelihoods.binomial import Binomial
from sm_bayesfactor.core.likelihoods.statistics import Statistic
from sm_bayesfactor.core.numerics.arrays import LARGEST, Floats, Numbers, floats
from sm_bayesfactor.core.numerics.quadrature import Pick, log_integral
from sm_bayesfactor.core.numerics.search import bisect, first_integer
from sm_bayesfactor.core.numerics.sums import log_sum

_REACH = 60.0  # critical values are sought up to sinh of this
_TIE = 1e-10  # discrete outcomes whose ln BF10 differ by less are equal


def check_threshold(threshold: float) -> None:
    if not 1 <= threshold < np.inf:
        raise ValueError(f"threshold is a Bayes factor, finite and at least 1; got {threshold}.")


def _critical(statistic: Statistic, prior: Prior, log_bf10: Numbers) -> Floats:
    """The statistic at which ln BF10 reaches a value, or the end of its range."""

    def reached(position: Numbers) -> np.ndarray:
        return np.asarray(evaluate(statistic.changed(value=np.sinh(position)), prior) >= log_bf10)

    start, lowest = (-_REACH, -np.inf) if statistic.side else (0.0, 0.0)
    found = np.sinh(bisect(reached, start, _REACH))
    return np.where(reached(start), lowest, np.where(reached(_REACH), found, np.inf))


def _interval(test: Binomial, prior: Prior, log_bf10: Numbers) -> tuple[Floats, Floats]:
    """The first and last count with ln BF10 below a value. They cross if there is none."""

    def height(x: Floats) -> Floats:
        return evaluate(test.changed(value=x), prior)

    zero, n = 0 * (test.n + log_bf10), test.n
    if test.side:
        lowest = zero + n * (test.side < 0)
    else:
        lowest = first_integer(lambda x: height(x + 1) > height(x), zero, n - 1)
    low = first_integer(lambda x: height(x) < log_bf10, zero, lowest)
    return low, first_integer(lambda x: height(x) >= log_bf10, lowest, n) - 1


def _statistic_chance(statistic: Statistic, critical: Floats, effect: Numbers) -> Floats:
    finite = statistic.changed(value=np.where(np.isfinite(critical), critical, 1.0))
    chance = finite.p_value()
    if np.any(effect):
        chance = np.where(effect == 0, chance, finite.chance_above(effect))
    return np.where(np.isfinite(critical), chance, critical < 0)


def _chance_of_reaching(test: Test, prior: Prior, log_bf10: float) -> Callable[[Numbers], Floats]:
    """P(ln BF10 >= a value) as a function of the true effect size, which is 0 under H0."""
    if isinstance(test, Binomial):
        low, high = _interval(test, prior, log_bf10)
        return lambda effect: test.chance_outside(low, high, test.p + effect)
    statistic = _rising(test)
    critical = _critical(statistic, prior, log_bf10)
    return lambda effect: _statistic_chance(statistic, critical, np.abs(effect))


def _rising(test: Test) -> Statistic:
    if not isinstance(test, Statistic):
        raise TypeError(
            "calibration() covers chi-squared, F, t, z and binomial tests, where BF10 depends on "
            "the data through one statistic of known distribution. This test is none of them."
        )
    return test.directionless()


def _mass_below(statistic: Statistic, prior: Prior, critical: Floats, noise: float) -> Floats:
    """The chance under H1 of a statistic below each critical value."""

    def log_density(x: Floats) -> Floats:
        at_x = statistic.changed(value=x)
        tame = at_x.changed(value=np.clip(x, -LARGEST, LARGEST))
        return evaluate(tame, prior) + at_x.null_log_pdf()

    def positive(u: Floats, pick: Pick) -> Floats:
        x = pick(critical) * scipy.special.expit(u)
        return floats(log_density(x) + np.log(x) + scipy.special.log_expit(-u))

    def negative(u: Floats, pick: Pick) -> Floats:
        return log_density(np.minimum(pick(critical), 0) - np.exp(u)) + u

    log_size = np.log(np.where(np.isfinite(critical) & (critical > 0), critical, np.nan))
    lower = -np.maximum(log_size, 0) - 45
    parts = [log_integral(positive, 0.0, 1.0, lower, 30.0, noise=noise)]
    if statistic.side:
        centre = np.where(np.isfinite(critical), 0.0, np.nan)
        parts.append(log_integral(negative, centre, 1.0, -40.0, 40.0, noise=noise))
    return np.where(critical == np.inf, 1.0, np.nansum(np.exp(parts), axis=0))


def _mass_inside(test: Binomial, prior: Prior, low: Floats, high: Floats, noise: float) -> Floats:
    """The chance under H1 of a count in each interval."""

    def log_term(x: Floats, _: Pick) -> Floats:
        at_x = test.changed(value=x)
        return evaluate(at_x, prior) + at_x.null_log_pmf()

    split = np.floor(test.n * test.p)  # a one-sided prior ends here
    first, last = [low, np.maximum(low, split + 1)], [np.minimum(high, split), high]
    return floats(np.exp(log_sum(log_term, floats(first), floats(last), noise=noise)).sum(axis=0))


def calibrate(test: Test, prior: Prior, threshold: float) -> Floats:
    """For one test: rows H0 and H1; columns for H1, for H0, inconclusive and as extreme."""
    observed = float(evaluate(test, prior))
    noise = 1e-9 + 1e-14 * abs(observed)
    cuts = floats([np.log(threshold), -np.log(threshold), observed, observed])
    with np.errstate(all="ignore"):
        if isinstance(test, Binomial):
            cuts += _TIE * np.maximum(1, np.abs(cuts)) * [-1, 1, -1, 1]
            low, high = _interval(test, prior, cuts)
            null_above = test.chance_outside(low, high, test.p)
            below = _mass_inside(test, prior, low, high, noise)
        else:
            statistic = _rising(test)
            critical = np.r_[
                _critical(statistic, prior, cuts[:2]), statistic.value, statistic.value
            ]
            null_above = _statistic_chance(statistic, critical, 0.0)
            below = _mass_below(statistic, prior.fitted(test), critical, noise)
    for_h1, not_for_h0, as_large, _ = null_above
    table = [
        [for_h1, 1 - not_for_h0, not_for_h0 - for_h1, as_large],
        [1 - below[0], below[1], below[0] - below[1], below[3]],
    ]
    return floats(np.clip(table, 0, 1))


def true_effect_chances(
    test: Test, prior: Prior, threshold: float
) -> Callable[[Numbers], tuple[Floats, Floats]]:
    """The chances of BF10 >= threshold and of BF01 >= threshold, as a function of the true effect.

    The critical values do not depend on the effect, so they are found once.
    """
    cut = np.log(threshold) - _TIE
    with np.errstate(all="ignore"):
        for_h1, not_for_h0 = (_chance_of_reaching(test, prior, c) for c in (cut, -cut))

    def chances(effect: Numbers) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            return for_h1(effect), 1 - not_for_h0(effect)

    return chances
