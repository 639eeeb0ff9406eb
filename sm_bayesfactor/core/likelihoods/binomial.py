"""The exact binomial Bayes factor: a point null against a beta prior."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy

from sm_bayesfactor.core.base import Dial, Prior, Test
from sm_bayesfactor.core.numerics.arrays import Floats, Labels, Numbers, floats, refuse
from sm_bayesfactor.core.numerics.search import first_integer
from sm_bayesfactor.core.numerics.special import (
    half_deviance,
    log_beta_cdf,
    log_factorial_excess,
    log_rising_excess,
)

#: Floats hold every whole number up to about here.
LARGEST_COUNT = 1e15


def check_counts(values: Floats, name: str, labels: Labels = None) -> None:
    """Refuse anything but NaN and whole numbers from 0."""
    bad = (values < 0) | (values > LARGEST_COUNT) | (np.floor(values) < values)
    refuse(bad, values, f"{name} must be a whole number from 0 to {LARGEST_COUNT:g}", labels)


def check_trials(successes: Floats, n: Floats, labels: Labels = None) -> None:
    check_counts(successes, "successes (a count, not a proportion)", labels)
    check_counts(n, "n", labels)
    refuse(successes > n, successes, "successes cannot exceed n, the number of trials", labels)


@dataclass(frozen=True, eq=False, repr=False)
class Beta(Prior):
    """A beta prior on a probability of success.

    Its scale, for `sensitivity` and `maximum`, is the concentration a + b at the same mean.

    Parameters
    ----------
    a, b : float or array, default 1
        Both above 0. The default is uniform.

    Examples
    --------
    >>> round(smbf.bf_from_binomial(15, 25, prior=smbf.Beta(1, 1)).bf01, 4)
    2.5328
    """

    a: Numbers = 1.0
    b: Numbers = 1.0

    family = "proportion"
    dial = Dial("concentration", "a + b, at the same mean", (0.2, 1e3), searched=(1e-10, 1e12))
    per_row = ("a", "b")

    def __post_init__(self) -> None:
        self._check("a", 0)
        self._check("b", 0)

    @property
    def concentration(self) -> Numbers:
        """The sum a + b."""
        return self.a + self.b

    def set_to(self, values: Numbers) -> Self:
        factor = values / self.concentration
        return self.changed(a=self.a * factor, b=self.b * factor)

    def update(self, successes: Any, n: Any) -> "Beta":
        """The posterior after `successes` in `n` trials, for use as the prior of later data.

        Judging the same data under their own posterior uses them twice, and overstates BF10.

        Examples
        --------
        >>> smbf.Beta(1, 1).update(15, 25)
        Beta(a=16, b=11)
        """
        check_trials(floats(successes), floats(n))
        return Beta(self.a + successes, self.b + n - successes)


@dataclass(frozen=True, eq=False, repr=False)
class Binomial(Test):
    value: Floats
    n: Floats
    p: Floats
    alternative: str = "two-sided"

    symbol = "successes"
    families = ("proportion",)
    suitable = "Beta(a, b)"
    per_row = ("value", "n", "p")

    def _log_likelihood_ratio(self) -> Floats:
        """The highest likelihood over that of the null."""
        x, n, p = self.value, self.n, self.p
        return half_deviance(x, n * p) + half_deviance(n - x, n * (1 - p))

    def log_side_mass(self, a: Numbers, b: Numbers) -> tuple[Floats, Floats]:
        """The log mass of Beta(a, b) on H1's side of p, and its Mills ratio."""
        logit = scipy.special.logit(self.p)
        return log_beta_cdf(a, b, logit) if self.side < 0 else log_beta_cdf(b, a, -logit)

    def log_bf10_under(self, prior: Any) -> Floats:
        x, n, a, b = self.value, self.n, prior.a, prior.b
        excess = log_rising_excess(a, x) + log_rising_excess(b, n - x) - log_rising_excess(a + b, n)
        two_sided = self._log_likelihood_ratio() + excess
        if not self.side:
            return two_sided
        before, mills_before = self.log_side_mass(a, b)
        after, mills_after = self.log_side_mass(a + x, b + (n - x))
        # Far out, the posterior mass cancels the two-sided value, a ratio of densities at p.
        return np.where(after < -30, mills_after - mills_before, two_sided + after - before)

    def null_log_pmf(self) -> Floats:
        x, n = self.value, self.n
        excess = log_factorial_excess(n) - log_factorial_excess(x) - log_factorial_excess(n - x)
        return excess - self._log_likelihood_ratio()

    def chance_outside(self, low: Numbers, high: Numbers, p: Numbers) -> Floats:
        """The chance of fewer than `low` or more than `high` successes, at a true probability."""
        binom = scipy.stats.binom
        return floats(np.minimum(binom.cdf(low - 1, self.n, p) + binom.sf(high, self.n, p), 1))

    def p_value(self) -> Floats:
        """The exact p-value. Two-sided, it is the chance of an outcome no likelier than this."""
        if self.side:
            low, high = (0.0, self.value - 1) if self.side > 0 else (self.value + 1, self.n)
            return self.chance_outside(low, high, self.p)
        limit = self.null_log_pmf() + 1e-7
        mode = np.floor((self.n + 1) * self.p) + 0 * limit
        low = first_integer(lambda x: self.changed(value=x).null_log_pmf() > limit, 0, mode)
        high = first_integer(lambda x: self.changed(value=x).null_log_pmf() <= limit, mode, self.n)
        return self.chance_outside(low, high - 1, self.p)

    def prior_moments(self, prior: Beta) -> tuple[Floats, Floats]:
        """The mean and variance of the probability of success under H1."""
        a, b, total = prior.a, prior.b, prior.concentration
        if not self.side:
            return floats(a / total), floats(a * b / (total**2 * (total + 1)))
        # Integration by parts gives both from the density at p, the one edge of the support.
        edge = self.side * np.exp(-self.log_side_mass(a, b)[1]) / total
        mean = a / total + edge
        variance = (mean * (1 - mean) + total * edge * (self.p - mean)) / (total + 1)
        return floats(mean), np.maximum(variance, 0)

    def density(self, beta: Beta, probability: Floats) -> Floats:
        """The density of a beta distribution that is cut off on the far side of p."""
        log_pdf = scipy.stats.beta.logpdf(probability, beta.a, beta.b)
        if self.side:
            log_pdf -= self.log_side_mass(beta.a, beta.b)[0]
        return np.exp(np.where(self.side * (probability - self.p) >= 0, log_pdf, -np.inf))
