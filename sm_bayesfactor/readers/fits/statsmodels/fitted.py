"""What the readers of statsmodels' nonlinear models share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from sm_bayesfactor.core.inference.coefficients import Coefficients
from sm_bayesfactor.core.inference.design import Design
from sm_bayesfactor.core.inference.fit import CellWeights, Data, Regressors
from sm_bayesfactor.core.inference.robust.dependence import Dependence
from sm_bayesfactor.core.numerics.arrays import Floats, floats
from sm_bayesfactor.readers.fits.statsmodels.common import (
    covariance_of,
    has_converged,
    read_names,
    remarks_on,
)
from sm_bayesfactor.readers.fits.statsmodels.families import FamilySurface, kind_of, offset_of

_COMPARED = ("status", "entry", "strata", "freq_weights", "var_weights", "n_trials")


def centring(blocks: Any) -> Callable[[Floats], Floats]:
    """For a model whose intercepts are implicit: centres columns within the rows that share one."""

    def centred(columns: Floats) -> Floats:
        keys = np.zeros(len(columns)) if blocks is None else blocks
        rest = columns - pd.DataFrame(columns).groupby(keys).transform("mean").to_numpy()
        varies = np.linalg.norm(rest, axis=0) > 1e-13 * np.linalg.norm(columns, axis=0)
        return floats(rest * varies)

    return centred


def _copies(model: Any) -> Floats | None:
    """How many units each row of a GLM stands for, as a covariate's mean should count them."""
    if not hasattr(model, "iweights"):
        return None
    return floats(model.freq_weights * model.n_trials * (model.iweights > 0))


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fit's design in orthonormal coordinates, and its estimate in them."""

    result: Any
    coefficients: Coefficients
    means: CellWeights | None
    design: Design
    #: Takes columns to the space in which coefficients can be estimated.
    prepare: Callable[[Floats], Floats]
    orthonormal: Floats
    theta: Floats

    @classmethod
    def of(
        cls,
        result: Any,
        prepare: Callable[[Floats], Floats] | None = None,
        equations: list[str] | None = None,
    ) -> Self:
        model, parameters = result.model, floats(result.params).ravel(order="F")
        if not np.isfinite(parameters).all():
            raise ValueError(
                "The fit did not converge: it has NaN estimates. Rescale or simplify it."
            )
        counted = getattr(model, "iweights", np.ones(len(model.endog))) > 0
        prepare = prepare or (lambda columns: columns * counted[:, None])
        matrix = prepare(floats(model.exog))
        ones = prepare(np.ones((len(counted), 1)))[:, 0]
        design = Design.factorise(matrix, ones, ones)[0]
        orthonormal = matrix @ design.inverse
        coefficients, means = read_names(model, len(parameters), _copies(model))
        if equations:
            design, coefficients = design.repeated(len(equations)), coefficients.repeated(equations)
        theta = design.forward @ parameters[: len(design.lengths)]
        return cls(result, coefficients, means, design, prepare, orthonormal, theta)

    def in_theta(self, covariance: Any) -> Floats:
        forward, width = self.design.forward, len(self.design.lengths)
        return forward @ floats(covariance)[:width, :width] @ forward.T

    def described(self, facts: dict[str, Any], sizes: Floats | None = None) -> dict[str, Any]:
        """The fields of `Description` that every model has.

        `facts` must be equal in models that are compared. `sizes` are those of `Regressors`.
        """
        model, nuisance = self.result.model, None
        facts = {
            "model class": type(model).__name__,
            "rows": len(model.endog),
            "response": model.endog,
            "offset": offset_of(model),
            "covariance type": getattr(self.result, "cov_type", ""),
            **facts,
            **{key: getattr(model, key, None) for key in _COMPARED},
        }
        if count := len(self.coefficients.nuisance):
            estimates = floats(self.result.params)[-count:]
            errors = np.sqrt(np.diag(covariance_of(self.result)))[-count:]
            nuisance = np.column_stack([estimates, errors, np.full(count, np.nan)])
        return {
            "coefficients": self.coefficients,
            "remarks": replace(remarks_on(model, []), nuisance=nuisance),
            "means": self.means,
            "data": Data(floats(model.exog), self.prepare, facts, model.data.row_labels),
            "regressors": Regressors(floats(model.exog), sizes),
        }

    def estimated(
        self,
        facts: dict[str, Any],
        dependence: Dependence | None = None,
        *,
        sizes: Floats | None = None,
        converged: bool = True,
    ) -> dict[str, Any]:
        """The fields of `Estimated`. `converged` is the verdict on a fit that keeps no flag."""
        result, model_covariance = self.result, None
        if dependence is not None:
            model_covariance = self.in_theta(result.normalized_cov_params * result.scale)
        return self.described(facts, sizes) | {
            "design": self.design,
            "theta": self.theta,
            "covariance": self.in_theta(covariance_of(result)),
            "model_covariance": model_covariance,
            "dependence": dependence,
            "converged": converged and has_converged(result),
        }

    def estimated_glm(
        self, family: FamilySurface, facts: dict[str, Any], dependence: Dependence | None = None
    ) -> dict[str, Any]:
        """The same, with what the family and the link say of the response."""
        return self.estimated({"family": family.facts, **facts}, dependence, sizes=family.sizes) | {
            "is_measured": kind_of(family.family) == "measured",
            "ratio_name": family.ratio_name,
            "link": family.link(self.theta),
        }
