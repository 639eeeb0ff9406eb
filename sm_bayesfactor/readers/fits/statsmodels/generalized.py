"""GLM, Logit, Probit and Poisson."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from sm_bayesfactor.core.inference.checks import is_perfect
from sm_bayesfactor.core.inference.policy.likelihoods import Generalized
from sm_bayesfactor.core.inference.responses import Response
from sm_bayesfactor.core.numerics.arrays import Floats
from sm_bayesfactor.readers.fits.statsmodels import surfaces
from sm_bayesfactor.readers.fits.statsmodels.common import dependence_of
from sm_bayesfactor.readers.fits.statsmodels.families import FamilySurface, is_glm, kind_of, link_of
from sm_bayesfactor.readers.fits.statsmodels.fitted import Fitted

#: Under these links the observed information, in statsmodels' sandwich, is the expected one.
_CANONICAL = (("Binomial", "logit"), ("Poisson", "log"), ("Gaussian", "identity"))


def _scale_estimator(fitted: Fitted, family: FamilySurface) -> Literal["", "X2", "dev"]:
    """How the user had the dispersion estimated, or "" if it is fixed.

    It is told from the value, since the model keeps only the choice of its latest fit.
    """
    model, dispersion = fitted.result.model, family.dispersion
    if not is_glm(model) or (dispersion == 1 and kind_of(family.family) != "measured"):
        return ""
    # statsmodels leaves the trials of a two-column binomial response out of X2.
    response = replace(family.response(fitted.theta), trials=model.var_weights)
    total = dispersion * fitted.result.df_resid
    if np.isclose(total, response.pearson, rtol=1e-6, atol=0) or is_perfect(response):
        return "X2"
    deviance = -2 * family.value(fitted.theta) * dispersion
    return "dev" if np.isclose(total, deviance, rtol=1e-6, atol=0) else ""


def read_generalized(result: Any) -> Generalized:
    fitted, dependence = Fitted.of(result), dependence_of(result)
    family = FamilySurface.of(result, fitted.orthonormal)
    surface = surfaces.generalized(family, fitted.theta)
    estimator, kind = _scale_estimator(fitted, family), kind_of(family.family)
    is_canonical = (family.name, link_of(family.family)) in _CANONICAL
    # statsmodels' sandwich also takes a row's copies for one row.
    if dependence is not None and (not is_canonical or np.any(family.copies != 1)):
        dependence = replace(dependence, is_plain=False)

    def response_at(point: Floats) -> Response:
        deviance = -2 * family.value(point) * family.dispersion if estimator == "dev" else np.nan
        return replace(family.response(point), deviance=deviance)

    # The penalty is on the expected information, which only the logit's own slopes give.
    scored = surface if surface.around else replace(surface, surface=family)
    facts = {"scale": estimator, "clusters": dependence and dependence.units}
    return Generalized(
        **fitted.estimated_glm(family, facts, dependence),
        robust_option="cov_type='HC1'",
        response_at=response_at,
        whitened_at=family.whitened,
        scale=family.dispersion,
        scale_estimator=estimator,
        surface=surface,
        firth=scored.penalised(family.jeffreys) if kind == "binomial" else None,
    )
