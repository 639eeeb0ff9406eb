"""Planning a study: the chances of each verdict, and the n that makes one likely."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sm_bayesfactor.adapters.defaults import cells_prior, effect_prior
from sm_bayesfactor.adapters.inputs import to_floats
from sm_bayesfactor.core.arrays import Floats, Numbers, check_choice, floats, refuse
from sm_bayesfactor.core.base import SIDES, Alternative, Prior, Test, evaluate
from sm_bayesfactor.core.binomial import Beta, Binomial
from sm_bayesfactor.core.calibration import check_threshold, true_effect_chances
from sm_bayesfactor.core.moments import effective_n
from sm_bayesfactor.core.search import bisect, first_integer
from sm_bayesfactor.core.statistics import Chi2, F, T
from sm_bayesfactor.display import curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_VERDICTS = ("compelling", "misleading", "inconclusive")


@dataclass(frozen=True, kw_only=True)
class Plan(ABC):
    """What all plans can do. Every method takes an `effect_size` of 0 to mean that H0 is true.

    Evidence is compelling when it reaches `threshold` for the true hypothesis, and misleading
    when it does so for the false one. The power is the chance of compelling evidence.

    Examples
    --------
    >>> smbf.TTestPlan(threshold=3).solve_power(effect_size=0, power=0.8)
    89
    """

    prior: Prior | None = None
    threshold: float = 10

    _largest_n: ClassVar[float] = 1e9

    def __post_init__(self) -> None:
        check_threshold(self.threshold)
        if evaluate(self._test(floats(self._smallest_n)), self._prior).ndim:
            raise ValueError("A plan takes one prior, not an array of them.")

    @abstractmethod
    def _test(self, nobs: Floats) -> Test:
        """The test of a study of this size, with any value for its statistic."""

    @property
    def _prior(self) -> Prior:
        return effect_prior(self.prior)

    @property
    def _smallest_n(self) -> int:
        return 1

    @property
    def _nobs_label(self) -> str:
        return "n"

    def _largest_effect(self, nobs: Floats) -> float:
        return float(1e3 / np.sqrt(nobs))

    def _lookback(self, nobs: float) -> int:
        """How far below an n that reaches a target a smaller one might."""
        return 0

    def _effects(self, effect_size: ArrayLike) -> Floats:
        effect = to_floats(effect_size, "effect_size")
        refuse(~np.isfinite(effect), effect, "effect_size must be finite")
        side = self._test(floats(self._smallest_n)).side
        message = "effect_size must be 0, or have the sign that the one-sided alternative gives it"
        refuse(side * effect < 0, effect, message)
        return effect

    def _sizes(self, nobs: ArrayLike) -> Floats:
        n = to_floats(nobs, "nobs")
        inside = (n >= self._smallest_n) & (n <= self._largest_n) & (n == np.round(n))
        limits = f"from {self._smallest_n} to {self._largest_n:,.0f}"
        refuse(~inside, n, f"nobs must be a whole number {limits}")
        return n

    def _chances(self, effect: Numbers, nobs: Floats) -> dict[str, Floats]:
        for_h1, for_h0 = true_effect_chances(self._test(nobs), self._prior, self.threshold, effect)
        return {
            "compelling": np.where(effect == 0, for_h0, for_h1),
            "misleading": np.where(effect == 0, for_h1, for_h0),
            "inconclusive": np.maximum(1 - for_h1 - for_h0, 0),
            "favors_h1": for_h1,
            "favors_h0": for_h0,
        }

    def chances(self, effect_size: ArrayLike, nobs: ArrayLike) -> pd.DataFrame:
        """The chance of each verdict, with one row for each effect size and each n.

        Examples
        --------
        >>> smbf.TTestPlan().chances(0.5, 100).filter(["compelling", "inconclusive"]).round(2)
                          compelling  inconclusive
        effect_size nobs
        0.5         100         0.71          0.29
        """
        effect, n = self._effects(effect_size).ravel(), self._sizes(nobs).ravel()
        table = {key: values.ravel() for key, values in self._chances(effect[:, None], n).items()}
        levels: Any = [effect, n.astype(np.int64)]
        index = pd.MultiIndex.from_product(levels, names=["effect_size", "nobs"])
        return pd.DataFrame(table, index=index).assign(prior=repr(self._prior))

    def power(self, effect_size: ArrayLike, nobs: ArrayLike) -> Any:
        """The chance of compelling evidence. The arguments broadcast.

        Examples
        --------
        >>> round(smbf.Chi2Plan(df=1).power(effect_size=0.3, nobs=200), 2)
        0.89
        """
        power = self._chances(self._effects(effect_size), self._sizes(nobs))["compelling"]
        return power if power.ndim else float(power)

    def solve_power(
        self, effect_size: float | None = None, nobs: int | None = None, power: float | None = None
    ) -> Any:
        """Given two of the three, find the third. `nobs` is the smallest that reaches `power`.

        Examples
        --------
        >>> smbf.Chi2Plan(df=1).solve_power(effect_size=0.3, power=0.8)
        161
        """
        if power is not None and not 0 < power < 1:
            raise ValueError(f"power must lie strictly between 0 and 1; got {power}.")
        if effect_size is not None and nobs is not None and power is None:
            return self.power(effect_size, nobs)
        if effect_size is not None and nobs is None and power is not None:
            return self._solve_nobs(float(self._effects(effect_size)), power)
        if effect_size is None and nobs is not None and power is not None:
            return self._solve_effect(self._sizes(nobs), power)
        raise ValueError("Give exactly two of effect_size, nobs and power.")

    def _solve_nobs(self, effect: float, power: float) -> int:
        def reached(nobs: Floats) -> np.ndarray:
            return np.asarray(self._chances(effect, nobs)["compelling"] >= power)

        grid = np.unique(np.round(np.geomspace(self._smallest_n, self._largest_n, 100)))
        found = reached(grid)
        if not found.any():
            raise ValueError(self._out_of_reach(effect, power))
        step = int(found.argmax())
        nobs = first_integer(reached, grid[max(step - 1, 0)], grid[step])
        near = np.arange(max(self._smallest_n, nobs - self._lookback(float(nobs))), nobs + 1)
        return int(near[reached(near).argmax()])

    def _out_of_reach(self, effect: float, power: float) -> str:
        best = self.power(effect, self._largest_n)
        if effect:
            why = "The effect is too small for this prior."
        elif self._prior.is_bound:
            why = "An upper bound on BF10 can never favour H0. Choose another prior."
        else:
            why = "Evidence for H0 grows slowly, and under HyperG not at all. Try Moment(effect)."
        return (
            f"No n up to {self._largest_n:,.0f} gives a chance of {power:g} of a Bayes factor of "
            f"{self.threshold:g} for {'H1' if effect else 'H0'} under {self._prior!r}; at that n it "
            f"is {best:.3g}. {why} A lower threshold or power may also help."
        )

    def _solve_effect(self, nobs: Floats, power: float) -> float:
        largest = self._largest_effect(nobs) * (self._test(nobs).side or 1)

        def reached(effect: Numbers) -> np.ndarray:
            test = self._test(nobs)
            return np.asarray(
                true_effect_chances(test, self._prior, self.threshold, effect)[0] >= power
            )

        trials = largest * 0.5 ** np.arange(12.0)[::-1]
        found = reached(trials)
        if not found.any():
            raise ValueError(
                f"With nobs={nobs:g}, no effect gives a chance of {power:g} of a Bayes factor of "
                f"{self.threshold:g} under {self._prior!r}. Raise nobs, or lower the threshold."
            )
        return float(bisect(reached, 0.0, trials[found.argmax()]))

    def plot_power(
        self, effect_size: float, nobs: ArrayLike | None = None, *, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the chances of compelling, misleading and inconclusive evidence over n.

        By default n runs to twice the size at which the power is 0.8.

        Examples
        --------
        >>> smbf.TTestPlan().plot_power(0.5).get_xlabel()
        'n in the first group'
        """
        effect = float(self._effects(effect_size))
        if nobs is None:
            last = min(2 * self._solve_nobs(effect, 0.8), self._largest_n)
            nobs = np.linspace(self._smallest_n, last, 100).round()
        n = np.unique(self._sizes(nobs))
        chances = self._chances(effect, n)
        truth = f"True effect {effect:g}" if effect else "H0 true"
        title = f"{truth}; {self._prior!r}; Bayes factor of {self.threshold:g} or more"
        lines = {verdict: chances[verdict] for verdict in _VERDICTS}
        return curves.plot_chances(ax, n, lines, self._nobs_label, title)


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
    prior : Prior, default Dirichlet(df + 1)
    threshold : float, default 10

    Examples
    --------
    >>> smbf.Chi2Plan(df=6).solve_power(effect_size=0.2, power=0.8)
    971
    """

    df: int

    def __post_init__(self) -> None:
        _check_count("df", self.df, 1)
        super().__post_init__()

    @property
    def _prior(self) -> Prior:
        return cells_prior(self.prior, None, floats([self.df]))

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
    prior : Prior, default GPrior(1)
    threshold : float, default 10

    Examples
    --------
    >>> smbf.FPlan(df_num=2, n_params=5).solve_power(effect_size=0.25, power=0.8)
    374
    """

    df_num: int
    n_params: int

    def __post_init__(self) -> None:
        _check_count("df_num", self.df_num, 1)
        _check_count("n_params", self.n_params, self.df_num)
        super().__post_init__()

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
    threshold : float, default 10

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
        check_choice("alternative", self.alternative, SIDES)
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
            return T(floats(1), nobs - 1, nobs, self.alternative)
        second = self.ratio * nobs
        return T(floats(1), nobs + second - 2, effective_n(nobs, second), self.alternative)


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
    threshold : float, default 10

    Examples
    --------
    >>> smbf.BinomialPlan(p=0.5).solve_power(effect_size=0.2, power=0.8)
    83
    """

    p: float = 0.5
    alternative: Alternative = "two-sided"

    _largest_n = 1e7

    def __post_init__(self) -> None:
        check_choice("alternative", self.alternative, SIDES)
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
        return self.p if self.alternative == "less" else 1 - self.p

    def _lookback(self, nobs: float) -> int:
        """The teeth are as high as the chance of one count, about 1 / sqrt(n p (1 - p))."""
        return int(50 + 10 * np.sqrt(nobs / (self.p * (1 - self.p))))

    def _test(self, nobs: Floats) -> Test:
        return Binomial(floats(0), nobs, floats(self.p), self.alternative)
