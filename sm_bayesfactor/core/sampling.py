"""How a statistic varies from study to study, and which of its values leave BF10 below a cut.

Those values form an interval. The statistic's density under H1 is BF10 times that under H0, so
nothing is asked of the prior but `height`, which gives ln BF10 for a test.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeAlias

import numpy as np
import scipy

from sm_bayesfactor.core.numerics.arrays import LARGEST, Bools, Floats, Numbers, floats
from sm_bayesfactor.core.numerics.panels import log_area
from sm_bayesfactor.core.numerics.quadrature import Pick, log_integral
from sm_bayesfactor.core.numerics.search import bisect, first_integer, golden_maximum
from sm_bayesfactor.core.numerics.sums import log_sum

Height: TypeAlias = Callable[[Any], Floats]
Span: TypeAlias = tuple[Floats, Floats]

#: Discrete outcomes whose ln BF10 differ by less are equal.
TIE = 1e-10
#: Critical values are sought up to sinh of these.
_REACH, _VALLEY_REACH = 60.0, 12.0


class Continuous(Protocol):
    @property
    def value(self) -> Floats: ...

    def at(self, value: Numbers) -> Self: ...

    def null_log_pdf(self) -> Floats: ...

    def chance_above(self, effect: Numbers) -> Floats: ...


class Discrete(Protocol):
    @property
    def n(self) -> Floats: ...

    @property
    def p(self) -> Floats: ...

    def at(self, value: Numbers) -> Self: ...

    def null_log_pmf(self) -> Floats: ...

    def chance_outside(self, low: Numbers, high: Numbers, p: Numbers) -> Floats: ...


class Sampling(ABC):
    @abstractmethod
    def below(self, height: Height, cuts: Numbers) -> Span:
        """The ends of the interval in which ln BF10 is below each cut."""

    @abstractmethod
    def below_observed(self, height: Height) -> tuple[Span, Span]:
        """The same for the observed ln BF10: without, and then with, outcomes that tie with it."""

    @abstractmethod
    def chance_outside(self, span: Span, effect: Numbers) -> Floats:
        """At a true effect size, which is 0 under H0."""

    @abstractmethod
    def mass_inside(self, height: Height, span: Span, noise: float) -> Floats:
        """Under H1, for one test. `noise` is the rounding error of `height`."""

    def nudged(self, cuts: Floats, direction: Numbers) -> Floats:
        """Cuts moved so that outcomes which tie with them fall on a known side."""
        return cuts


def _chance_above(statistic: Continuous, critical: Floats, effect: Numbers) -> Floats:
    finite = np.isfinite(critical)
    chance = statistic.at(np.where(finite, critical, 1.0)).chance_above(effect)
    return np.where(finite, chance, critical < 0)


def _crossing(reached: Callable[[Floats], Bools], start: Numbers, end: float) -> Floats:
    """Going from `start` to `end`, in asinh of the statistic: where a condition comes to hold."""
    found = np.sinh(bisect(reached, start, end))
    return np.where(reached(floats(end)), found, np.sign(end) * np.inf)


@dataclass(frozen=True)
class Rising(Sampling):
    """BF10 rises with the statistic, from 0 or, if it is `signed`, from minus infinity."""

    statistic: Continuous
    signed: bool

    def below(self, height: Height, cuts: Numbers) -> Span:
        def reached(position: Floats) -> Bools:
            return height(self.statistic.at(np.sinh(position))) >= cuts

        start, lowest = (-_REACH, -np.inf) if self.signed else (0.0, 0.0)
        high = np.where(reached(floats(start)), lowest, _crossing(reached, start, _REACH))
        return np.full(high.shape, lowest), high

    def below_observed(self, height: Height) -> tuple[Span, Span]:
        span = floats(-np.inf if self.signed else 0), self.statistic.value
        return span, span

    def chance_outside(self, span: Span, effect: Numbers) -> Floats:
        return _chance_above(self.statistic, span[1], np.abs(effect))

    def mass_inside(self, height: Height, span: Span, noise: float) -> Floats:
        critical = span[1]

        def log_density(x: Floats) -> Floats:
            tame = self.statistic.at(np.clip(x, -LARGEST, LARGEST))
            return height(tame) + self.statistic.at(x).null_log_pdf()

        def positive(u: Floats, pick: Pick) -> Floats:
            x = pick(critical) * scipy.special.expit(u)
            return floats(log_density(x) + np.log(x) + scipy.special.log_expit(-u))

        def negative(u: Floats, pick: Pick) -> Floats:
            return log_density(np.minimum(pick(critical), 0) - np.exp(u)) + u

        log_size = np.log(np.where(np.isfinite(critical) & (critical > 0), critical, np.nan))
        lower = -np.maximum(log_size, 0) - 45
        parts = [log_integral(positive, 0.0, 1.0, lower, 30.0, noise=noise)]
        if self.signed:
            centre = np.where(np.isfinite(critical), 0.0, np.nan)
            parts.append(log_integral(negative, centre, 1.0, -40.0, 40.0, noise=noise))
        return np.where(critical == np.inf, 1.0, np.nansum(np.exp(parts), axis=0))


@dataclass(frozen=True)
class Valley(Sampling):
    """BF10 falls and then rises with a signed statistic, as under a prior that is not symmetric."""

    statistic: Continuous

    def below(self, height: Height, cuts: Numbers) -> Span:
        def at(position: Floats) -> Floats:
            return height(self.statistic.at(np.sinh(position)))

        def reached(position: Floats) -> Bools:
            return at(position) >= cuts

        reach = floats(_VALLEY_REACH)
        floor = golden_maximum(lambda position: -at(position), -reach, reach, steps=30)
        low, high = (_crossing(reached, floor, end) for end in (-_VALLEY_REACH, _VALLEY_REACH))
        empty = reached(floor)
        return np.where(empty, 0.0, low), np.where(empty, 0.0, high)

    def below_observed(self, height: Height) -> tuple[Span, Span]:
        span = self.below(height, height(self.statistic))
        return span, span

    def chance_outside(self, span: Span, effect: Numbers) -> Floats:
        above_low, above_high = (_chance_above(self.statistic, end, effect) for end in span)
        return 1 - above_low + above_high

    def mass_inside(self, height: Height, span: Span, noise: float) -> Floats:
        largest = np.sinh(_VALLEY_REACH)

        def log_density(x: Floats, _: Pick) -> Floats:
            tame = self.statistic.at(np.clip(x, -largest, largest))
            return height(tame) + self.statistic.at(x).null_log_pdf()

        return np.exp(log_area(log_density, span[0].shape, *span, [(0.0, 1.0)]))


def counts_below(height: Callable[[Floats], Floats], n: Floats, side: int, cuts: Numbers) -> Span:
    """The first and last count whose height, which is convex, is below a cut; they may cross."""
    zero: Floats = np.zeros(np.broadcast(n, cuts).shape)
    if side:
        lowest = zero + n if side < 0 else zero
    else:
        lowest = first_integer(lambda x: height(x + 1) > height(x), zero, n - 1)
    low = first_integer(lambda x: height(x) < cuts, zero, lowest)
    return low, first_integer(lambda x: height(x) >= cuts, lowest, n) - 1


@dataclass(frozen=True)
class Counts(Sampling):
    """A binomial count."""

    test: Discrete
    side: int

    def below(self, height: Height, cuts: Numbers) -> Span:
        return counts_below(lambda x: height(self.test.at(x)), self.test.n, self.side, cuts)

    def below_observed(self, height: Height) -> tuple[Span, Span]:
        without, with_ties = (self.nudged(height(self.test), sign) for sign in (-1, 1))
        return self.below(height, without), self.below(height, with_ties)

    def nudged(self, cuts: Floats, direction: Numbers) -> Floats:
        return cuts + TIE * np.maximum(1, np.abs(cuts)) * direction

    def chance_outside(self, span: Span, effect: Numbers) -> Floats:
        return self.test.chance_outside(*span, self.test.p + effect)

    def mass_inside(self, height: Height, span: Span, noise: float) -> Floats:
        def log_term(x: Floats, _: Pick) -> Floats:
            return height(self.test.at(x)) + self.test.at(x).null_log_pmf()

        low, high = span
        split = np.floor(self.test.n * self.test.p)  # a one-sided prior ends here
        first = floats([low, np.maximum(low, split + 1)])
        last = floats([np.minimum(high, split), high])
        return floats(np.exp(log_sum(log_term, first, last, noise=noise)).sum(axis=0))
