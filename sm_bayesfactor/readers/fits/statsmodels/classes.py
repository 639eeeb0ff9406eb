"""What differs between statsmodels' model classes. A new class is one more entry."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.core.inference.fit import count_clusters
from sm_bayesfactor.core.numerics.arrays import Floats, floats
from sm_bayesfactor.readers.fits.statsmodels import surfaces as likelihoods
from sm_bayesfactor.readers.fits.statsmodels.mixed import MixedLikelihood

Units = tuple[float, str]


def _rows(result: Any) -> Units:
    return len(result.model.endog), ""


def _glm_units(result: Any) -> Units:
    model = result.model
    copies, weights = floats(model.freq_weights), floats(model.var_weights)
    rows = float(copies @ (weights > 0))
    if type(model.family).__name__ == "Binomial":
        trials = weights * model.n_trials
        if np.all(trials % 1 == 0):
            return float(copies @ trials), "trials"
    if np.all((weights == 1) | (weights == 0)) or _glm_residual_rows(result):
        return rows, "rows, times any frequency weights"
    return np.nan, "with var_weights and a fixed scale, a row may stand for one unit or for many"


def _glm_residual_rows(result: Any) -> float | None:
    """The rows behind an estimated scale, or None if the scale is fixed."""
    model = result.model
    if result.scale == 1 and type(model.family).__name__ in (
        "Binomial",
        "Poisson",
        "NegativeBinomial",
    ):
        return None
    if isinstance(model.scaletype, float | int) and model.scaletype == result.scale:
        return None
    return float(model.freq_weights @ (model.var_weights > 0))


def _groups(count: int) -> Units:
    return (count, "groups") if count > 1 else (np.nan, "the model has a single group")


def _cox_groups(result: Any) -> Any:
    return getattr(result, "groups", result.model.groups)


def _cox_clusters(result: Any) -> int | None:
    return None if _cox_groups(result) is None else len(pd.unique(_cox_groups(result)))


def _flagged(result: Any) -> bool:
    optimiser = getattr(result, "mle_retvals", None) or {}
    return bool(getattr(result, "converged", True) and optimiser.get("converged", True))


def _settled(history: list[Any], result: Any) -> bool:
    """For fits that keep no flag: whether the last step was small beside the standard errors."""
    return len(history) > 1 and not np.any(
        np.abs(history[-1] - history[-2]) > 1e-2 * floats(result.bse)
    )


def _mixed_objection(result: Any) -> str:
    if result.cov_pen is not None or result.model.fe_pen is not None:
        return "the fit is penalised"
    if result.method == "REML":
        return "REML likelihoods of other fixed effects cannot be compared; fit with reml=False"
    return ""


def _glm_structure(model: Any) -> Any:
    family, link = model.family, model.family.link
    shapes = [
        getattr(part, key, None)
        for part in (family, link)
        for key in ("alpha", "power", "var_power")
    ]
    return f"{type(family).__name__} {type(link).__name__.lower()} {shapes}"


def _mixed_structure(model: Any) -> Any:
    parts = [
        pd.factorize(model.groups)[0],
        model.exog_re,
        *(m for c in model.exog_vc.mats for m in c),
    ]
    return np.concatenate([np.ravel(part) for part in parts if part is not None])


@dataclass(frozen=True)
class ModelClass:
    #: Builds the likelihood from the fit, an orthonormal design and theta.
    likelihood: Callable[[Any, Floats, Floats], likelihoods.Likelihood] | None = None
    #: Why the likelihood ratio is not valid for a fit, or "".
    objection: Callable[[Any], str] = lambda result: ""
    #: Whether the estimate should be the likelihood's maximum.
    maximises: bool = True
    #: Whether a Wald test also looks at the likelihood, for separation and for the scale.
    always_refits: bool = True
    #: n, and what it counts.
    units: Callable[[Any], Units] = _rows
    #: The number of clusters, if the covariance is built from them.
    clusters: Callable[[Any], int | None] = count_clusters
    converged: Callable[[Any], bool] = _flagged
    #: The covariance that the model alone implies.
    model_covariance: Callable[[Any], Any] = lambda result: result.cov_params()
    residual_rows: Callable[[Any], float | None] = lambda result: None
    #: For a model whose intercepts are implicit: the groups of rows that share one.
    baselines: Callable[[Any], Any] | None = None
    #: The names of its equations, if it has several.
    equations: Callable[[Any], list[str]] | None = None
    #: Whatever else must be equal in models that are compared.
    structure: Callable[[Any], Any] = lambda model: ""


def _inverse_hessian(result: Any) -> Any:
    return result.normalized_cov_params * result.scale


_Discrete = partial(ModelClass, model_covariance=_inverse_hessian)
_NO_LIKELIHOOD = "the model has no likelihood"

CLASSES: dict[str, ModelClass] = {
    "GLM": _Discrete(
        likelihoods.generalized,
        units=_glm_units,
        residual_rows=_glm_residual_rows,
        structure=_glm_structure,
    ),
    "Logit": _Discrete(partial(likelihoods.binary, link="logit")),
    "Probit": _Discrete(partial(likelihoods.binary, link="probit")),
    "Poisson": _Discrete(likelihoods.poisson),
    "NegativeBinomial": _Discrete(
        likelihoods.negative_binomial, structure=lambda model: model.loglike_method
    ),
    "MNLogit": _Discrete(
        likelihoods.multinomial,
        equations=lambda model: [
            f"{model.endog_names}{level}" for level in list(model._ynames_map.values())[1:]
        ],
    ),
    "OrderedModel": _Discrete(
        likelihoods.ordinal,
        baselines=lambda model: None,
        structure=lambda model: model.distr.cdf(floats([-1, 1])),
    ),
    "PHReg": ModelClass(
        likelihoods.cox,
        units=lambda result: (float(np.sum(result.model.status)), "events"),
        clusters=_cox_clusters,
        baselines=lambda model: model.strata,
        structure=lambda model: model.ties,
    ),
    "MixedLM": ModelClass(
        MixedLikelihood,
        objection=_mixed_objection,
        always_refits=False,
        units=lambda result: _groups(result.model.n_groups),
        structure=_mixed_structure,
    ),
    "GEE": ModelClass(
        likelihoods.generalized,  # only to detect separation
        objection=lambda result: _NO_LIKELIHOOD,
        maximises=False,
        units=lambda result: _groups(result.model.num_group),
        clusters=lambda result: None if result.cov_type == "naive" else result.model.num_group,
        model_covariance=lambda result: result.cov_naive,
        structure=lambda model: _glm_structure(model) + type(model.cov_struct).__name__,
    ),
    "RLM": ModelClass(
        objection=lambda result: _NO_LIKELIHOOD,
        converged=lambda result: _settled(result.fit_history["params"], result),
        structure=lambda model: type(model.M).__name__,
    ),
    "QuantReg": ModelClass(
        objection=lambda result: _NO_LIKELIHOOD,
        converged=lambda result: _settled(result.history["params"], result),
    ),
}
