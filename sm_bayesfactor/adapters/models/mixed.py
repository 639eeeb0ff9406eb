"""A mixed model's likelihood, which statsmodels maximises."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from sm_bayesfactor.core.arrays import Floats
from sm_bayesfactor.core.design import Constraint, complement


def _resized(parameters: Any, width: int) -> Any:
    """Variance parameters, or their pattern, for a model with another number of fixed effects."""
    if parameters is None:
        return None
    return parameters.from_components(np.ones(width), parameters.cov_re, vcomp=parameters.vcomp)


@dataclass(frozen=True)
class MixedLikelihood:
    result: Any
    orthonormal: Floats
    theta: Floats

    @property
    def at_fit(self) -> float:
        return float(self.result.llf)

    def _refit(self, constraint: Constraint, start: Any, method: str) -> list[float]:
        """The log likelihood that one attempt reaches, if it converges."""
        model = self.result.model
        endog = model.endog - self.orthonormal @ constraint.basis @ constraint.target
        exog = self.orthonormal @ complement(constraint.basis) * np.sqrt(len(endog))
        start, free = (_resized(given, exog.shape[1]) for given in (start, self.result.freepat))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                refit = type(model)(endog, exog, model.groups, model.exog_re, model.exog_vc)
                fit = refit.fit(start, reml=False, method=method, free=free)
            except (np.linalg.LinAlgError, ValueError):
                return []
            return [float(fit.llf)] if fit.converged and np.isfinite(fit.llf) else []

    def highest(self, constraint: Constraint) -> tuple[Floats, float]:
        """The better of a warm and a cold start, since variances can stick at zero."""
        found = [] if constraint.df else [self.at_fit]
        for start in (self.result.params_object, None):
            found += self._refit(constraint, start, "bfgs")
        found = found or self._refit(constraint, None, "powell")
        if not found:
            raise ValueError("A refit of the mixed model did not converge. Use test='wald'.")
        return self.theta, max(found)

    def runaway(self, point: Floats) -> Floats:
        return np.zeros((len(point), 0))
