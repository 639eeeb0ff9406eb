"""Chi-squared and F: each owns its formula for ln BF10 given g.

g is the prior variance of the effect, in units of its sampling variance.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
import scipy

from sm_bayesfactor.core.base import Notation, Prior, Test
from sm_bayesfactor.core.densities import Likelihood, Unit
from sm_bayesfactor.core.likelihoods.noncentral import NoncentralF
from sm_bayesfactor.core.numerics import special
from sm_bayesfactor.core.numerics.arrays import Floats, Numbers, floats
from sm_bayesfactor.core.numerics.hypergeometric import CONFLUENT, log_half_2f1
from sm_bayesfactor.core.sampling import MonotoneSampling, Sampling


@dataclass(frozen=True)
class Size:
    """One of Cohen's effect sizes, with his small, medium and large values."""

    letter: str
    landmarks: tuple[float, float, float]
    #: Whether it is that of a table of counts, whose priors Johnson indexes by c.
    of_counts: bool = False
    #: What it is pooled as, where that is not its letter.
    measure: str = ""

    def unit(self, *, signed: bool) -> Unit:
        measure = (self.measure or self.letter) if signed else f"|{self.letter}|"
        return Unit(f"Cohen's {self.letter}", standardized=True, measure=measure)


COHEN_D = Size("d", (0.2, 0.5, 0.8))
#: Of pairs, and of one sample, which a bare t does not tell from pairs.
COHEN_DZ = Size("d_z", COHEN_D.landmarks)
D_OF_ONE_SAMPLE = Size("d", COHEN_D.landmarks, measure="d_z")
COHEN_F = Size("f", (0.1, 0.25, 0.4))
COHEN_W = Size("w", (0.1, 0.3, 0.5))
W_OF_COUNTS = Size("w", COHEN_W.landmarks, of_counts=True)


class Statistic(Test):
    """A statistic that is central under H0 and noncentral under H1."""

    suitable: ClassVar[str] = "EffectSize(rms), GPrior(1), JZS() or Moment(0.3)"
    is_signed: ClassVar[bool] = False
    size: Size

    @property
    def families(self) -> tuple[str, ...]:
        return ("centred", "posterior")

    def at(self, value: Numbers) -> Self:
        """The same test, had the statistic been another."""
        return self.changed(value=value)

    def sampling(self, prior: Prior) -> Sampling:
        return MonotoneSampling(self, signed=False)

    def log_dirichlet_bf10(self, c: Numbers) -> Floats:
        """ln BF10 under a Dirichlet prior of concentration c, for which g = n / (1 + c)."""
        return self.log_bf10(self.n / (1 + c))

    def best_concentration(self) -> Floats | None:
        """The c of `best_g`."""
        return np.maximum(self.n / self.best_g() - 1, 0)

    def best_size(self) -> Floats:
        """The effect size that the best of the normal priors expects."""
        return np.sqrt(self.degrees[0] * self.best_g() / self.n)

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

    @abstractmethod
    def null_log_pdf(self) -> Floats: ...

    @abstractmethod
    def _tail(self, effect: Numbers) -> Floats:
        """`chance_above`, at an effect size that is not 0."""

    def _null_tail(self) -> Floats:
        return self.p_value()

    def chance_above(self, effect: Numbers) -> Floats:
        """The chance of a larger statistic than this, at a true effect size."""
        if not np.any(effect):
            return np.broadcast_arrays(self._null_tail(), effect)[0].copy()
        return np.where(effect == 0, self._null_tail(), self._tail(effect))


def _log_polynomial(order: int, term_ratio: Callable[[int], Floats]) -> Floats:
    """ln of the sum over j from 0 to `order` of (order choose j) times j ratios of terms.

    This is the polynomial by which a moment prior multiplies the normal prior's BF10 (Johnson,
    Pramanik and Shudde, 2023). It is summed by Horner's rule, in logs.
    """
    total = floats(0.0)
    for j in reversed(range(order)):
        total = np.logaddexp(0, total + np.log((order - j) / (j + 1) * term_ratio(j)))
    return total


class ShownAsChi2(Test):
    """A test that reports a chi-squared statistic, whether or not its BF10 follows from that."""

    df: Floats

    notation = Notation("chi2", "chi2({k}) = {value}, {sizes}", "χ²({k}, {Sizes}) = {value}")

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
    size: Size = field(default=COHEN_W, repr=False)

    suitable = "EffectSize(rms), Dirichlet(c), GPrior(1) or JZS()"
    families = ("centred", "posterior", "cells")
    per_row = ("value", "df", "n")

    def standardised(self) -> Likelihood:
        unit = self.size.unit(signed=False)
        return NoncentralF(self.value / self.df, self.df, floats(CONFLUENT), self.n, unit)

    def log_bf10(self, g: Numbers) -> Floats:
        """Equation 1 of Johnson's 2005 note on consistency, with g = n / (1 + c)."""
        return floats(self.value / 2 * (g / (1 + g)) - self.df / 2 * np.log1p(g))

    def log_moment_bf10(self, g: Numbers, order: int) -> Floats:
        x = self.value / 2 * (g / (1 + g))
        polynomial = _log_polynomial(order, lambda j: x / (self.df / 2 + j))
        return floats(self.log_bf10(g) - order * np.log1p(g) + polynomial)

    def log_size_bf10(self, g: Numbers) -> Floats:
        """BF10 = 1F1(1/2; df / 2; x) / sqrt(1 + g), with x = chi2 g / (2 (1 + g))."""
        x = self.value / 2 * (g / (1 + g))
        return floats(log_half_2f1(CONFLUENT, self.df / 2, x / CONFLUENT) - np.log1p(g) / 2)

    def best_g(self) -> Floats:
        return np.maximum(self.value / self.df - 1, 0)

    def null_log_pdf(self) -> Floats:
        return floats(scipy.stats.chi2.logpdf(self.value, self.df))

    def _tail(self, effect: Numbers) -> Floats:
        return floats(scipy.stats.ncx2.sf(self.value, self.df, self.n * effect**2))


@dataclass(frozen=True, eq=False, repr=False)
class F(Statistic):
    value: Floats
    df_num: Floats
    df_denom: Floats
    n: Floats
    size: Size = field(default=COHEN_F, repr=False)

    notation = Notation("F", "F({k}, {m}) = {value}, {sizes}")
    per_row = ("value", "df_num", "df_denom", "n")

    @property
    def degrees(self) -> tuple[Numbers, Numbers]:
        return self.df_num, self.df_denom

    def standardised(self) -> Likelihood:
        unit = self.size.unit(signed=False)
        return NoncentralF(self.value, self.df_num, self.df_denom, self.n, unit)

    def gain(self, g: Numbers) -> Floats:
        """(1 + q) / (1 + q / (1 + g)) - 1 with q = kf / m, in a form that does not cancel."""
        q = self.df_num * self.value / self.df_denom
        gain = g / (g + (1 + q))
        gain *= q
        return gain

    def log_bf10(self, g: Numbers) -> Floats:
        """Equation 2 of Johnson's 2005 note on consistency, with g = n tau*."""
        k, m = self.df_num, self.df_denom
        log_bf10 = np.log1p(self.gain(g))
        log_bf10 *= (k + m) * 0.5  # in place, since this is the inner loop of every mixture
        log_bf10 -= k * 0.5 * np.log1p(g)
        return floats(log_bf10)

    def log_moment_bf10(self, g: Numbers, order: int) -> Floats:
        k, m = self.df_num, self.df_denom
        gain = self.gain(g)
        polynomial = _log_polynomial(order, lambda j: gain * ((k + m) / 2 + j) / (k / 2 + j))
        return floats(self.log_bf10(g) - order * np.log1p(g) + polynomial)

    def log_size_bf10(self, g: Numbers) -> Floats:
        """BF10 = 2F1(1/2, (k + m) / 2; k / 2; gain / (1 + gain)) / sqrt(1 + g)."""
        k, m = self.df_num, self.df_denom
        return floats(log_half_2f1((k + m) / 2, k / 2, self.gain(g)) - np.log1p(g) / 2)

    def best_g(self) -> Floats:
        return np.maximum(self.value - 1, 0)

    def p_value(self) -> Floats:
        return floats(scipy.special.fdtrc(self.df_num, self.df_denom, self.value))

    def null_log_pdf(self) -> Floats:
        k, m = self.df_num, self.df_denom
        log_f = np.log(self.value)
        return floats(special.log_logit_beta_pdf(k / 2, m / 2, log_f + np.log(k / m)) - log_f)

    def _tail(self, effect: Numbers) -> Floats:
        noncentrality = self.n * effect**2
        return floats(scipy.stats.ncf.sf(self.value, self.df_num, self.df_denom, noncentrality))
