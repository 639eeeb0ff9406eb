"""What a meta-analysis adds to `BayesFactor`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import scipy

from sm_bayesfactor.core.likelihoods.pooled import Heterogeneity, Product
from sm_bayesfactor.core.record import Record, Wording
from sm_bayesfactor.display import effect_plots
from sm_bayesfactor.results.bayes_factor import BayesFactor
from sm_bayesfactor.results.frames import from_log

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MODELS = ["fixed, no effect", "fixed effect", "random, no effect", "random effects"]


@dataclass(frozen=True, eq=False, repr=False)
class MetaBayesFactor(BayesFactor):
    """The `BayesFactor` of a meta-analysis, for a common effect. Get it from `bf_meta`.

    References
    ----------
    Gronau and others (2017), A Bayesian model-averaged meta-analysis of the power pose effect.

    Examples
    --------
    >>> studies = smbf.bf_from_t([2.39, 2.42, 2.43], [149, 96, 98], [150, 97, 99], prior=smbf.JZS())
    >>> round(smbf.bf_meta(studies).heterogeneity.bf01, 1)
    2.5
    """

    _studies: Product
    _names: list[str]
    _spread: Heterogeneity
    #: The prior on tau, in words.
    _tau: str

    @property
    def heterogeneity(self) -> BayesFactor:
        """The evidence that the studies' true effects differ, whether or not their mean is 0."""
        claims = "the studies share one true effect", "their true effects differ"
        wording = Wording("heterogeneity", *claims, notes=(self._tau,))
        details = replace(self.record.details, estimate=None, std_error=None)
        return BayesFactor(Record.of(self._spread, self.prior, wording, None, details))

    def models(self) -> pd.DataFrame:
        """The four models, each with a prior probability of 1/4, on normal likelihoods.

        Returns
        -------
        DataFrame
            `log_marginal_likelihood`, `bf10` and `log_bf10` against the first model, and
            `prior_probability` and `posterior_probability`.

        References
        ----------
        Gronau and others (2017), A Bayesian model-averaged meta-analysis of the power pose effect.

        Examples
        --------
        >>> smbf.bf_meta(smbf.bf_from_z([2, 1], 50)).models()["posterior_probability"].round(2)
        model
        fixed, no effect     0.28
        fixed effect         0.25
        random, no effect    0.32
        random effects       0.15
        Name: posterior_probability, dtype: float64
        """
        with np.errstate(all="ignore"):
            marginals = self._spread.log_marginals(self.prior)
        columns = {
            "log_marginal_likelihood": marginals,
            "prior": self.prior.label,
            "bf10": from_log(marginals - marginals[0]),
            "log_bf10": marginals - marginals[0],
            "prior_probability": 0.25,
            "posterior_probability": scipy.special.softmax(marginals),
        }
        return pd.DataFrame(columns, index=pd.Index(_MODELS, name="model"))

    def plot_forest(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw each study's estimate and 95% interval, and the pooled posterior below them.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> smbf.bf_meta(smbf.bf_from_z([2, 1], 50)).plot_forest().get_xlabel()
        "Cohen's d"
        """
        estimates, errors = self._studies.normal_form()
        limits = estimates + np.outer(scipy.special.ndtri([0.025, 0.5, 0.975]), errors)
        with np.errstate(all="ignore"):
            pooled = self.record.posterior().quantiles([0.025, 0.5, 0.975])
        labels = [*self._names, "pooled posterior"]
        return effect_plots.plot_forest(
            ax, labels, np.column_stack([limits, pooled]), len(estimates), self.record
        )
