"""What a binomial result adds to `BayesFactor`: its two models, and the posterior."""

from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from sm_bayesfactor.core.likelihoods.binomial import Beta, Binomial
from sm_bayesfactor.display import curves, numbers
from sm_bayesfactor.results.bayes_factor import BayesFactor
from sm_bayesfactor.results.frames import from_log

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class BinomialBayesFactor(BayesFactor):
    """The `BayesFactor` of a binomial test.

    Examples
    --------
    >>> smbf.bf_from_binomial(15, 25).posterior
    Beta(a=16, b=11)
    """

    statistic: Binomial
    prior: Beta

    @property
    def posterior(self) -> Beta:
        """The probability of success after the data. A one-sided H1 keeps one side of it."""
        return self.prior.update(self.statistic.value, self.statistic.n)

    def models(self) -> pd.DataFrame:
        """What H0 and H1 predict before the data.

        The marginal likelihood of the observed count, and the mean, variance and coefficient of
        variation of the probability of success (``p_``) and of the count (``count_``).

        Examples
        --------
        >>> smbf.bf_from_binomial(15, 25).models()[["marginal_likelihood", "count_variance"]]
            marginal_likelihood  count_variance
        H0             0.097417            6.25
        H1             0.038462           56.25
        """

        def table(one: Self) -> pd.DataFrame:
            test, n = one.statistic, one.statistic.n
            mean, variance = np.array([(test.p, 0), test.prior_moments(one.prior)], dtype=float).T
            count_variance = n * mean * (1 - mean) + n * (n - 1) * variance
            log_marginal = test.null_log_pmf() + np.array([0, one._log_bf10])
            columns = {
                "marginal_likelihood": from_log(log_marginal),
                "log_marginal_likelihood": log_marginal,
                "p_mean": mean,
                "p_variance": variance,
                "p_cv": np.sqrt(variance) / mean,
                "count_mean": n * mean,
                "count_variance": count_variance,
                "count_cv": np.sqrt(count_variance) / (n * mean),
            }
            return pd.DataFrame(columns, index=["H0", "H1"])

        with np.errstate(all="ignore"):
            return self._stacked(table)

    def plot_posterior(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the prior and the posterior of the probability of success under H1.

        Examples
        --------
        >>> smbf.bf_from_binomial(15, 25).plot_posterior().get_xlabel()
        'probability of success'
        """
        if self._log_bf10.ndim:
            raise ValueError("plot_posterior() draws one test. Select it with result[label].")
        test, posterior = self.statistic, self.posterior
        with np.errstate(all="ignore"):
            mean, variance = test.prior_moments(posterior)
            spread = np.sqrt(variance)
            # A posterior too narrow to see on the whole range is shown from closer, with the null.
            half = 1.0 if spread > 0.005 else 1.2 * abs(mean - test.p) + 6 * spread
            low, high = np.clip([mean - half, mean + half], 1e-3 * spread, 1 - 1e-3 * spread)
            near = mean + spread * np.linspace(-6, 6, 200)
            grid = np.r_[np.linspace(low, high, 400), near, test.p - 1e-12, test.p + 1e-12]
            grid = np.unique(grid.clip(low, high))
            densities = {
                f"prior {self.prior!r}": test.density(self.prior, grid),
                f"posterior {posterior!r}": test.density(posterior, grid),
            }
        return curves.plot_densities(ax, grid, densities, float(test.p), numbers.statistic(test))
