"""Chi-squared, F, z and t: each owns its formula for ln BF10 given g.

g is the prior variance of the effect, in units of its sampling variance.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import scipy

from sm_bayesfactor.core.base import Test
from sm_bayesfactor.core.numerics import special
from sm_bayesfactor.core.numerics.arrays import Floats, Numbers, floats
from sm_bayesfactor.core.numerics.hypergeometric import CONFLUENT, log_half_2f1
from sm_bayesfactor.core.numerics.quadrature import Pick, log_integral
from sm_bayesfactor.core.numerics.search import golden_maximum


class Statistic(Test):
    """A statistic that is central under H0 and noncentral under H1."""

    families: ClassVar[tuple[str, ...]] = ("effect",)
    suitable: ClassVar[str] = "GPrior(1), JZS() or Moment(0.3)"
    #: Cohen's small, medium and large values of the effect size that goes with this statistic.
    effect_sizes: ClassVar[tuple[float, float, float]]
    #: Whether it comes from a table of counts, whose priors Johnson indexes by c.
    of_counts: ClassVar[bool] = False

    def log_bf10_under(self, prior: Any) -> Floats:
        return floats(prior.log_bf10(self))

    @abstractmethod
    def log_bf10(self, g: Numbers) -> Floats:
        """ln BF10 under a normal prior on the effect."""

    @abstractmethod
    def log_moment_bf10(self, g: Numbers, order: int) -> Floats:
        """ln BF10 under that prior times the squared length of the effect to the power `order`."""

    @abstractmethod
    def log_size_bf10(self, g: Numbers) -> Floats:
        """ln BF10 when the effect's length is half-normal, whatever the degrees of freedom."""

    @abstractmethod
    def best_g(self) -> Floats:
        """The g at which `log_bf10` is highest."""

    def rough_g(self) -> Floats:
        """A quick stand-in for `best_g`."""
        return self.best_g()

    def directionless(self) -> "Statistic":
        """The same test as a statistic with which BF10 rises."""
        return self

    @abstractmethod
    def null_log_pdf(self) -> Floats: ...

    @abstractmethod
    def chance_above(self, effect: Numbers) -> Floats:
        """The chance of a larger statistic than this, when the true effect size is not 0."""


def _log_polynomial(order: int, term_ratio: Callable[[int], Floats]) -> Floats:
    """The log of a sum of order + 1 positive terms that starts at 1."""
    total = floats(0.0)
    for j in reversed(range(order)):
        total = np.logaddexp(0, total + np.log((order - j) / (j + 1) * term_ratio(j)))
    return total


class ShownAsChi2(Test):
    """A test that reports a chi-squared statistic, whether or not its BF10 follows from that."""

    df: Floats

    symbol = "chi2"

    @property
    def degrees(self) -> tuple[Numbers, Numbers]:
        return self.df, np.nan

    def p_value(self) -> Floats:
        return floats(scipy.special.chdtrc(self.df, self.value))


@dataclass(frozen=True, eq=False, repr=False)
class Chi2(ShownAsChi2, Statistic):
    value: Floats
    df: Floats
    n: Floats

    families = ("effect", "cells")
    suitable = "Dirichlet(c), GPrior(1) or JZS()"
    effect_sizes = (0.1, 0.3, 0.5)
    per_row = ("value", "df", "n")

    def log_bf10(self, g: Numbers) -> Floats:
        """Equation 1 of Johnson's 2005 note on consistency, with g = n / (1 + c)."""
        return floats(self.value / 2 * (g / (1 + g)) - self.df / 2 * np.log1p(g))

    def log_moment_bf10(self, g: Numbers, order: int) -> Floats:
        x = self.value / 2 * (g / (1 + g))
        polynomial = _log_polynomial(order, lambda j: x / (self.df / 2 + j))
        return floats(self.log_bf10(g) - order * np.log1p(g) + polynomial)

    def log_size_bf10(self, g: Numbers) -> Floats:
        x = self.value / 2 * (g / (1 + g))
        return floats(log_half_2f1(CONFLUENT, self.df / 2, x / CONFLUENT) - np.log1p(g) / 2)

    def best_g(self) -> Floats:
        return np.maximum(self.value / self.df - 1, 0)

    def null_log_pdf(self) -> Floats:
        return floats(scipy.stats.chi2.logpdf(self.value, self.df))

    def chance_above(self, effect: Numbers) -> Floats:
        return floats(scipy.stats.ncx2.sf(self.value, self.df, self.n * effect**2))


class CountsChi2(Chi2):
    """The chi-squared statistic of a table of counts."""

    of_counts = True


@dataclass(frozen=True, eq=False, repr=False)
class F(Statistic):
    value: Floats
    df_num: Floats
    df_denom: Floats
    n: Floats

    symbol = "F"
    effect_sizes = (0.1, 0.25, 0.4)
    per_row = ("value", "df_num", "df_denom", "n")

    @property
    def degrees(self) -> tuple[Numbers, Numbers]:
        return self.df_num, self.df_denom

    def gain(self, g: Numbers) -> Floats:
        """(1 + q) / (1 + q / (1 + g)) - 1 with q = kf / m, in a form that does not cancel."""
        q = self.df_num * self.value / self.df_denom
        return q * (g / (g + (1 + q)))

    def log_bf10(self, g: Numbers) -> Floats:
        """Equation 2 of Johnson's 2005 note on consistency, with g = n tau*."""
        k, m = self.df_num, self.df_denom
        return floats((k + m) / 2 * np.log1p(self.gain(g)) - k / 2 * np.log1p(g))

    def log_moment_bf10(self, g: Numbers, order: int) -> Floats:
        k, m, gain = self.df_num, self.df_denom, self.gain(g)
        polynomial = _log_polynomial(order, lambda j: gain * ((k + m) / 2 + j) / (k / 2 + j))
        return floats(self.log_bf10(g) - order * np.log1p(g) + polynomial)

    def log_size_bf10(self, g: Numbers) -> Floats:
        k, m = self.df_num, self.df_denom
        return floats(log_half_2f1((k + m) / 2, k / 2, self.gain(g)) - np.log1p(g) / 2)

    def best_g(self) -> Floats:
        return np.maximum(self.value - 1, 0)

    def p_value(self) -> Floats:
        return floats(scipy.special.fdtrc(self.df_num, self.df_denom, self.value))

    def null_log_pdf(self) -> Floats:
        k, m, log_f = self.df_num, self.df_denom, np.log(self.value)
        return floats(special.log_logit_beta_pdf(k / 2, m / 2, log_f + np.log(k / m)) - log_f)

    def chance_above(self, effect: Numbers) -> Floats:
        noncentrality = self.n * effect**2
        return floats(scipy.stats.ncf.sf(self.value, self.df_num, self.df_denom, noncentrality))


class Signed(Statistic):
    """A statistic with a direction. Two-sided, it is its own square on one degree of freedom."""

    effect_sizes = (0.2, 0.5, 0.8)

    @abstractmethod
    def squared(self) -> Chi2 | F: ...

    @abstractmethod
    def _log_one_sided(self, g: Numbers) -> Floats:
        """ln BF10 + ln(1 + g) / 2, under a half-normal prior."""

    @abstractmethod
    def _log_opposed_moment(self, g: Numbers, order: int) -> Floats:
        """The one-sided moment ln BF10 of data that point the wrong way, less its value at 0."""

    @property
    def toward_h1(self) -> Floats:
        """The statistic, positive where it agrees with a one-sided H1."""
        return self.side * self.value

    def log_bf10(self, g: Numbers) -> Floats:
        if not self.side:
            return self.squared().log_bf10(g)
        return floats(self._log_one_sided(g) - np.log1p(g) / 2)

    def log_moment_bf10(self, g: Numbers, order: int) -> Floats:
        two_sided = self.squared().log_moment_bf10(g, order)
        if not self.side:
            return two_sided
        opposed = self._log_opposed_moment(g, order) - (order + 0.5) * np.log1p(g)
        return np.where(self.toward_h1 <= 0, opposed, special.log_other_side(two_sided, opposed))

    def log_size_bf10(self, g: Numbers) -> Floats:
        return self.log_bf10(g)

    def best_g(self) -> Floats:
        if not self.side:
            return self.squared().best_g()
        guess = np.log(np.maximum(self.value**2, 1e-200))
        best = golden_maximum(lambda u: self.log_bf10(np.exp(u)), guess - 3, guess + 3)
        return np.where(self.toward_h1 <= 0, 0.0, np.exp(best))

    def rough_g(self) -> Floats:
        return np.where(self.toward_h1 < 0, 0.0, self.squared().best_g())

    def directionless(self) -> Statistic:
        if not self.side:
            return self.squared()
        return self.changed(value=self.toward_h1, alternative="greater")


def _log_damped_moment(
    order: int, pull: Floats, kernel: Callable[[Floats, Pick], Floats]
) -> Floats:
    """ln of the integral over y > 0 of y^(2 order) exp(-kernel(y^2 + 2 pull y)), for pull >= 0."""
    power = 2 * order + 1
    centre = np.log(2 * power / (pull + np.sqrt(pull**2 + 4 * power)))

    def integrand(u: Floats, pick: Pick) -> Floats:
        y = np.exp(u)
        return power * u - kernel(y * (y + 2 * pick(pull)), pick)

    return log_integral(integrand, centre, 2 / np.sqrt(power), centre - 1 - 24 / power, centre + 12)


@dataclass(frozen=True, eq=False, repr=False)
class Z(Signed):
    value: Floats
    n: Floats
    alternative: str = "two-sided"

    symbol = "z"
    per_row = ("value", "n")

    @property
    def degrees(self) -> tuple[Numbers, Numbers]:
        return 1.0, np.nan

    def squared(self) -> Chi2:
        return Chi2(self.value**2, floats(1.0), self.n)

    def _log_one_sided(self, g: Numbers) -> Floats:
        return special.log_scaled_normal_cdf(self.toward_h1 * np.sqrt(g / (1 + g)))

    def _log_opposed_moment(self, g: Numbers, order: int) -> Floats:
        pull = np.abs(self.value) * np.sqrt(g / (1 + g))
        at_zero = (order - 0.5) * np.log(2) + scipy.special.gammaln(order + 0.5)
        return floats(_log_damped_moment(order, pull, lambda x, _: x / 2) - at_zero)

    def p_value(self) -> Floats:
        if not self.side:
            return self.squared().p_value()
        return floats(scipy.special.ndtr(-self.toward_h1))

    def null_log_pdf(self) -> Floats:
        return floats(scipy.stats.norm.logpdf(self.value))

    def chance_above(self, effect: Numbers) -> Floats:
        return floats(scipy.special.ndtr(effect * np.sqrt(self.n) - self.value))


@dataclass(frozen=True, eq=False, repr=False)
class T(Signed):
    value: Floats
    df: Floats
    n: Floats
    alternative: str = "two-sided"

    symbol = "t"
    per_row = ("value", "df", "n")

    @property
    def degrees(self) -> tuple[Numbers, Numbers]:
        return 1.0, self.df

    def squared(self) -> F:
        return F(self.value**2, floats(1.0), self.df, self.n)

    def _log_one_sided(self, g: Numbers) -> Floats:
        posterior_t = np.sign(self.toward_h1) * np.sqrt((self.df + 1) * self.squared().gain(g))
        return special.log_scaled_student_cdf(posterior_t, self.df + 1)

    def _log_opposed_moment(self, g: Numbers, order: int) -> Floats:
        total = self.df + 2 * order + 2
        pull = np.abs(self.value) * np.sqrt(g / (1 + g) * total / (self.df + self.value**2))

        def kernel(x: Floats, pick: Pick) -> Floats:
            return floats(pick(total) / 2 * np.log1p(x / pick(total)))

        at_zero = (order + 0.5) * np.log(total) + special.log_beta(order + 0.5, (self.df + 1) / 2)
        return floats(_log_damped_moment(order, pull, kernel) - at_zero + np.log(2))

    def p_value(self) -> Floats:
        if not self.side:
            return self.squared().p_value()
        return floats(scipy.special.stdtr(self.df, -self.toward_h1))

    def null_log_pdf(self) -> Floats:
        scale = np.log(self.df) / 2 + special.log_beta(self.df / 2, 0.5)
        return floats(-(self.df + 1) / 2 * np.log1p(self.value**2 / self.df) - scale)

    def chance_above(self, effect: Numbers) -> Floats:
        return floats(scipy.stats.nct.sf(self.value, self.df, effect * np.sqrt(self.n)))
