"""The kinds of study that can be planned."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sm_bayesfactor.analyses.defaults import cells_prior, joint_prior
from sm_bayesfactor.analyses.planning.plan import Plan
from sm_bayesfactor.core.base import Prior, Test
from sm_bayesfactor.core.hypotheses import Alternative, Side
from sm_bayesfactor.core.likelihoods.binomial import Binomial
from sm_bayesfactor.core.likelihoods.signed import T
from sm_bayesfactor.core.likelihoods.statistics import Chi2, F
from sm_bayesfactor.core.numerics.arrays import Floats, check_choice, floats, refuse
from sm_bayesfactor.core.summaries.samples import effective_n
from sm_bayesfactor.results.binomial import Beta


def _check_count(name: str, value: float, least: int) -> None:
    if not (value >= least and value % 1 == 0):
        raise ValueError(f"{name} must be a whole number, at least {least}; got {value}.")


@dataclass(frozen=True)
class Chi2Plan(Plan):
    """Plan a chi-squared test of a table. The effect size is Cohen's w, and `nobs` the total count.

    Parameters
    ----------
    df : int
        (rows - 1) (columns - 1), or cells - 1 for goodness of fit.
    prior : Prior, default EffectSize(3**-0.5)
    threshold : float or pair, default 10

    References
    ----------
    Schönbrodt and Wagenmakers (2018), Bayes factor design analysis.

    Examples
    --------
    >>> smbf.Chi2Plan(df=6).solve_power(effect_size=0.2, power=0.8)
    607
    """

    df: int

    def __post_init__(self) -> None:
        _check_count("df", self.df, 1)
        super().__post_init__()

    @property
    def _prior(self) -> Prior:
        return cells_prior(self.prior, None)

    def _test(self, nobs: Floats) -> Test:
        return Chi2(floats(1), floats(self.df), nobs)


@dataclass(frozen=True)
class FPlan(Plan):
    """Plan an F test of a linear restriction. The effect size is Cohen's f.

    Parameters
    ----------
    df_num : int
        The number of restrictions.
    n_params : int
        The number of coefficients in the full model, with its constant.
    prior : Prior, default EffectSize(1)
    threshold : float or pair, default 10

    References
    ----------
    Schönbrodt and Wagenmakers (2018), Bayes factor design analysis.

    Examples
    --------
    >>> smbf.FPlan(df_num=2, n_params=5).solve_power(effect_size=0.25, power=0.8)
    311
    """

    df_num: int
    n_params: int

    def __post_init__(self) -> None:
        _check_count("df_num", self.df_num, 1)
        _check_count("n_params", self.n_params, self.df_num)
        super().__post_init__()

    @property
    def _prior(self) -> Prior:
        return joint_prior(self.prior)

    @property
    def _smallest_n(self) -> int:
        return self.n_params + 1

    def _test(self, nobs: Floats) -> Test:
        return F(floats(1), floats(self.df_num), nobs - self.n_params, nobs)


@dataclass(frozen=True)
class TTestPlan(Plan):
    """Plan a t test with equal variances. The effect size is Cohen's d.

    Parameters
    ----------
    samples : {2, 1}
        1 for a one-sample or paired test. With 2, `nobs` is the size of the first group.
    ratio : float, default 1
        The size of the second group over that of the first.
    alternative : {"two-sided", "greater", "less"}
    prior : Prior, default GPrior(1)
    threshold : float or pair, default 10

    References
    ----------
    Schönbrodt and Wagenmakers (2018), Bayes factor design analysis.

    Examples
    --------
    >>> smbf.TTestPlan(prior=smbf.JZS()).solve_power(effect_size=0.5, power=0.8)
    120
    """

    samples: int = 2
    ratio: float = 1
    alternative: Alternative = "two-sided"

    def __post_init__(self) -> None:
        check_choice("samples", self.samples, (1, 2))
        if not 0 < self.ratio < np.inf or (self.samples == 1 and self.ratio != 1):
            raise ValueError(f"ratio must be above 0, and is for two samples; got {self.ratio}.")
        super().__post_init__()

    @property
    def _smallest_n(self) -> int:
        return int(np.ceil(2 / min(self.ratio, 1)))

    @property
    def _nobs_label(self) -> str:
        return "n" if self.samples == 1 else "n in the first group"

    def _test(self, nobs: Floats) -> Test:
        if self.samples == 1:
            return T(floats(1), nobs - 1, nobs, side=Side.named(self.alternative))
        second = self.ratio * nobs
        return T(
            floats(1),
            nobs + second - 2,
            effective_n(nobs, second),
            side=Side.named(self.alternative),
        )


@dataclass(frozen=True)
class BinomialPlan(Plan):
    """Plan a binomial test. The effect size is the true probability less `p`.

    Counts are discrete, so the power rises with n in a sawtooth: a slightly larger n than the
    smallest one can fall just short.

    Parameters
    ----------
    p : float, default 0.5
        The probability of success under H0.
    alternative : {"two-sided", "greater", "less"}
    prior : Beta, default Beta(1, 1)
    threshold : float or pair, default 10

    References
    ----------
    Schönbrodt and Wagenmakers (2018), Bayes factor design analysis.

    Examples
    --------
    >>> smbf.BinomialPlan(p=0.5).solve_power(effect_size=0.2, power=0.8)
    83
    """

    p: float = 0.5
    alternative: Alternative = "two-sided"

    _largest_n = 1e7

    def __post_init__(self) -> None:
        if not 0 < self.p < 1:
            raise ValueError(f"p must lie strictly between 0 and 1; got {self.p}.")
        super().__post_init__()

    @property
    def _prior(self) -> Prior:
        return Beta() if self.prior is None else self.prior

    def _effects(self, effect_size: ArrayLike) -> Floats:
        effect = super()._effects(effect_size)
        message = f"effect_size is the true probability less p, from {-self.p:g} to {1 - self.p:g}"
        refuse(np.abs(self.p + effect - 0.5) > 0.5, effect, message)
        return effect

    def _largest_effect(self, nobs: Floats) -> float:
        return self.p if Side.named(self.alternative) < 0 else 1 - self.p

    def _lookback(self, nobs: float) -> int:
        """The teeth are as high as the chance of one count, about 1 / sqrt(n p (1 - p))."""
        return int(50 + 10 * np.sqrt(nobs / (self.p * (1 - self.p))))

    def _test(self, nobs: Floats) -> Test:
        return Binomial(floats(0), nobs, floats(self.p), Side.named(self.alternative))
