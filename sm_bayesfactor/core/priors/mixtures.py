"""Priors that average over g. A new one needs a density and a mode, and nothing else."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from sm_bayesfactor.core.base import Dial, Prior, Test
from sm_bayesfactor.core.likelihoods.statistics import Statistic
from sm_bayesfactor.core.numerics.arrays import Floats, Numbers, floats
from sm_bayesfactor.core.numerics.quadrature import Pick, log_integral

_TAIL = 22.0  # how far a tail that falls like exp(-|ln g|) is followed


class Mixture(Prior, ABC):
    family = "effect"

    @abstractmethod
    def log_density(self, log_g: Floats, g: Floats, n: Floats) -> Floats:
        """The log density of ln g."""

    @abstractmethod
    def mode(self, n: Floats) -> Numbers:
        """The g at which that density is highest."""

    def _lower_limit(self, lowest_peak: Floats) -> Floats:
        """The ln g below which the integrand is negligible."""
        return np.minimum(lowest_peak, 0) - _TAIL

    def _tail_rate(self, k: Numbers) -> Numbers:
        """The power of 1 / g with which the integrand falls for large g, or 1 if that is less."""
        return 1.0

    def log_bf10(self, statistic: Statistic) -> Floats:
        def integrand(log_g: Floats, pick: Pick) -> Floats:
            rows, g = statistic.mapped(pick), np.exp(log_g)
            return rows.log_bf10(g) + self.mapped(pick).log_density(log_g, g, rows.n)

        k, mode, rough = statistic.degrees[0], self.mode(statistic.n), statistic.rough_g()
        # The data weigh as k observations of g, and the prior as one.
        peak = np.log((k * rough + mode) / (k + 1)) + statistic.blanks()
        lower = self._lower_limit(np.minimum(peak, np.log(mode)))
        upper = np.maximum(peak, 0) + _TAIL / self._tail_rate(k)
        # With few degrees of freedom the nodes are needed on the steep flank below the peak.
        centre = peak - 2.4 / np.maximum(k, 1)
        return log_integral(integrand, centre, 4 / np.sqrt(k + 3), lower, upper)


@dataclass(frozen=True, eq=False, repr=False)
class JZS(Mixture):
    """The Jeffreys-Zellner-Siow prior: a Cauchy distribution on the standardised effect.

    g is inverse gamma with shape 1/2 and scale n r^2 / 2. This is the prior of the t tests in
    JASP, R BayesFactor and pingouin.

    Parameters
    ----------
    r : float or array, default sqrt(2) / 2
        The Cauchy scale. Half of the prior's mass lies on effects smaller than `r`.

    Examples
    --------
    >>> round(smbf.bf_from_t(3.5, 19, n=20, prior=smbf.JZS()).bf10, 2)
    17.18
    """

    r: Numbers = 2**0.5 / 2

    dial = Dial("r", "Cauchy scale of the standardised effect", (0.005, 1.7), log_axis=False)
    per_row = ("r",)

    def __post_init__(self) -> None:
        self._check("r", 0)

    def log_density(self, log_g: Floats, g: Floats, n: Floats) -> Floats:
        scale = self.mode(n) / 2
        return floats(np.log(scale / np.pi) / 2 - 0.5 * log_g - scale / g)

    def mode(self, n: Floats) -> Numbers:
        return n * self.r**2

    def _lower_limit(self, lowest_peak: Floats) -> Floats:
        return lowest_peak - 3.8  # the density falls like exp(-1 / g)

    def landmarks(self, test: Test) -> dict[str, float]:
        return {"medium": 2**0.5 / 2, "wide": 1.0, "ultrawide": 2**0.5}


@dataclass(frozen=True, eq=False, repr=False)
class HyperG(Mixture):
    """The hyper-g prior, with density (a - 2) / 2 * (1 + g)^(-a / 2).

    It does not depend on n, so its evidence for a true null does not grow with n. `HyperGN` is
    the consistent version.

    Parameters
    ----------
    a : float or array, default 3
        Above 2. Larger values expect smaller effects.

    Examples
    --------
    >>> round(smbf.bf_from_f(5.0, 2, 57, n=60, prior=smbf.HyperG()).bf10, 2)
    4.6
    """

    a: Numbers = 3.0

    dial = Dial("a", "larger expects smaller effects", (0.05, 30), 2.0, searched=(1e-12, 1e30))
    per_row = ("a",)

    def __post_init__(self) -> None:
        self._check("a", 2)

    def _unit(self, n: Floats) -> Numbers:
        return 1.0

    def log_density(self, log_g: Floats, g: Floats, n: Floats) -> Floats:
        unit = self._unit(n)
        return floats(np.log((self.a / 2 - 1) / unit) + log_g - self.a / 2 * np.log1p(g / unit))

    def mode(self, n: Floats) -> Numbers:
        return 2 * self._unit(n) / (self.a - 2)

    def _tail_rate(self, k: Numbers) -> Numbers:
        return np.clip((k + self.a) / 2 - 1, 0.25, 1)


class HyperGN(HyperG):
    """The hyper-g/n prior, with density (a - 2) / (2 n) * (1 + g / n)^(-a / 2).

    Parameters
    ----------
    a : float or array, default 3
        Above 2. Larger values expect smaller effects.

    Examples
    --------
    >>> round(smbf.bf_from_f(5.0, 2, 57, n=60, prior=smbf.HyperGN()).bf10, 2)
    1.63
    """

    def _unit(self, n: Floats) -> Numbers:
        return n
