"""Priors that set g to one value. They work with every `Statistic`."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from sm_bayesfactor.core.base import Dial, Prior, Test
from sm_bayesfactor.core.likelihoods.statistics import Statistic
from sm_bayesfactor.core.numerics.arrays import Floats, Numbers, floats

_HIGHEST_ORDER = 100


@dataclass(frozen=True, eq=False, repr=False)
class GPrior(Prior):
    """A normal prior on the standardised effect: g = n * tau_star.

    This is equation 2 of Johnson (2005). Holding `tau_star` fixed as n grows makes the Bayes
    factor consistent.

    Parameters
    ----------
    tau_star : float or array, default 1
        The prior variance of the standardised effect. 1 is the unit-information prior.

    Examples
    --------
    >>> round(smbf.bf_from_f(5.0, 2, 57, n=60, prior=smbf.GPrior(0.25)).bf10, 2)
    5.33
    """

    tau_star: Numbers = 1.0

    family = "effect"
    dial = Dial("tau_star", "prior variance of the standardised effect", usual=(1e-3, 10))
    per_row = ("tau_star",)

    def __post_init__(self) -> None:
        self._check("tau_star", 0)

    def log_bf10(self, statistic: Statistic) -> Floats:
        return statistic.log_bf10(statistic.n * self.tau_star)

    def best_setting(self, test: Test) -> Floats | None:
        return test.best_g() / test.n if isinstance(test, Statistic) else None


@dataclass(frozen=True, eq=False, repr=False)
class Dirichlet(Prior):
    """A Dirichlet prior on cell probabilities, centred on the null: g = n / (1 + c).

    This is equation 1 of Johnson (2005), for chi-squared tests only.

    Parameters
    ----------
    c : float or array
        The concentration, at least 0. A cell probability p has prior standard deviation
        sqrt(p (1 - p) / (1 + c)), so a large `c` expects small departures from the null.

    Examples
    --------
    >>> round(smbf.bf_from_chi2(12.65, 6, n=707, prior=smbf.Dirichlet(636)).two_log_bf10, 2)
    2.17
    """

    c: Numbers

    family = "cells"
    dial = Dial("c", "concentration; larger expects smaller effects", usual=(1, 1e4))
    per_row = ("c",)

    def __post_init__(self) -> None:
        self._check("c", 0, inclusive=True)

    def log_bf10(self, statistic: Statistic) -> Floats:
        return statistic.log_bf10(statistic.n / (1 + self.c))

    def best_setting(self, test: Test) -> Floats | None:
        return np.maximum(test.n / test.best_g() - 1, 0) if isinstance(test, Statistic) else None


@dataclass(frozen=True, eq=False, repr=False)
class EffectSize(Prior):
    """A half-normal prior on the effect size: Cohen's f, w or absolute d.

    This is the default for F and chi-squared. It expects the same size of effect whatever the
    degrees of freedom. It is Johnson's formula averaged over its scale, so `sensitivity`,
    `regions`, `maximum` and `plot` show the curve that is averaged. On one degree of freedom it
    is ``GPrior(rms**2)``.

    Parameters
    ----------
    rms : float or array, default 1
        The root mean square of the effect size. Its median is 0.674 times this.

    Examples
    --------
    >>> round(smbf.bf_from_f(3.5, 9, 90, n=100, prior=smbf.EffectSize(1)).bf10, 2)
    26.6
    """

    rms: Numbers = 1.0

    family = "effect"
    dial = Dial("rms", "root mean square of the effect size", (0.01, 3))
    per_row = ("rms",)

    def __post_init__(self) -> None:
        self._check("rms", 0)

    def log_bf10(self, statistic: Statistic) -> Floats:
        return statistic.log_size_bf10(statistic.n * self.rms**2)

    def varied(self, test: Test) -> Prior:
        if getattr(test, "of_counts", False):
            return Dirichlet(test.degrees[0] + 1)
        return GPrior(self.rms**2)


@dataclass(frozen=True, eq=False, repr=False)
class EmpiricalBayes(Prior):
    """The g that suits the data best: Johnson's marginal maximum likelihood estimate.

    The result is an upper bound on BF10 over all normal priors and their mixtures. It is never
    below 1, so it cannot support the null, and it is not consistent.

    Examples
    --------
    >>> smbf.bf_from_chi2(12.65, 6, n=707, prior=smbf.EmpiricalBayes()).evidence()
    'at most positive for H1'
    """

    family = "effect"
    is_bound = True

    def log_bf10(self, statistic: Statistic) -> Floats:
        return np.maximum(statistic.log_bf10(statistic.best_g()), statistic.blanks())

    def fitted(self, test: Test) -> Prior:
        return GPrior().set_to(floats(GPrior().best_setting(test)))


@dataclass(frozen=True, eq=False, repr=False)
class Moment(Prior):
    """A non-local prior, with no mass at the null (Johnson, Pramanik and Shudde, 2023).

    Parameters
    ----------
    effect : float or array
        The prior's mode: Cohen's d for t and z, f for F, and w for chi-squared.
    order : int, default 1
        From 1 to 100. Higher orders hold the prior closer to its mode.

    Examples
    --------
    >>> round(smbf.bf_from_t(2.5, 39, n=40, prior=smbf.Moment(0.4)).bf10, 2)
    6.13
    """

    effect: Numbers
    order: int = 1

    family = "effect"
    dial = Dial("effect", "the prior's most likely effect size", (0.005, 1), log_axis=False)
    per_row = ("effect",)

    def __post_init__(self) -> None:
        self._check("effect", 0)
        if not isinstance(self.order, Real) or self.order not in range(1, _HIGHEST_ORDER + 1):
            raise ValueError(
                f"Moment's order must be an integer from 1 to {_HIGHEST_ORDER}; got {self.order!r}."
            )
        object.__setattr__(self, "order", int(self.order))

    def log_bf10(self, statistic: Statistic) -> Floats:
        g = statistic.n * self.effect**2 / (statistic.degrees[0] + 2 * self.order - 1)
        return statistic.log_moment_bf10(g, self.order)

    def landmarks(self, test: Test) -> dict[str, float]:
        sizes = test.effect_sizes if isinstance(test, Statistic) else ()
        return dict(zip(("small", "medium", "large"), sizes, strict=True))
