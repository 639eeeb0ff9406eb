"""Fits other than least squares: the choice of test, and the checks that it rests on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.core.inference.coefficients import Coefficients
from sm_bayesfactor.core.inference.design import Constraint, Design
from sm_bayesfactor.core.inference.fit import CHANGED, Fit
from sm_bayesfactor.core.numerics.arrays import Floats, floats
from sm_bayesfactor.readers.fits.statsmodels.classes import ModelClass
from sm_bayesfactor.readers.fits.statsmodels.surfaces import FamilySurface, Likelihood, offset_of

_SHORTFALL = 0.1  # how far below the maximum of the log likelihood the user's fit may lie
_SEPARATED = "The data are separated: an estimate is infinite, and its Wald test says nothing."
_COMPARED = ("status", "entry", "strata", "freq_weights", "var_weights", "n_trials")


def _preparation(model: Any, kind: ModelClass) -> Callable[[Floats], Floats]:
    """What takes columns to the space in which coefficients can be estimated."""
    if kind.baselines is None:
        counted = getattr(model, "iweights", np.ones(len(model.endog))) > 0
        return lambda columns: columns * counted[:, None]
    shared = kind.baselines(model)
    blocks = np.zeros(len(model.endog)) if shared is None else shared

    def centred(columns: Floats) -> Floats:
        rest = columns - pd.DataFrame(columns).groupby(blocks).transform("mean").to_numpy()
        varies = np.linalg.norm(rest, axis=0) > 1e-13 * np.linalg.norm(columns, axis=0)
        return floats(rest * varies)

    return centred


def _scale(result: Any, orthonormal: Floats, point: Floats, df: float) -> float:
    """A GLM's scale at the maximum, by the rule that the user chose."""
    surface = FamilySurface.of(result, orthonormal)
    pearson, size = surface.pearson(point)
    if df < 1 or not pearson > 1e-26 * size:
        raise ValueError(
            "The fit is perfect, so its scale cannot be estimated and no test is valid."
        )
    if np.isclose(result.scale, result.deviance / result.df_resid, rtol=1e-9, atol=0):
        return -2 * surface.value(point) * surface.scale / df
    return pearson / df


@dataclass(frozen=True)
class _Peak:
    """What the maximum of the likelihood shows. The defaults stand where none was sought."""

    #: The directions in which the estimate is infinite.
    runaway: Floats
    likelihood: Likelihood | None = None
    height: float = np.nan
    #: The residual degrees of freedom, and the user's scale over the one at the maximum.
    df_denom: float = np.inf
    rescaling: float = 1.0

    def deviance(self, constraint: Constraint) -> float:
        assert self.likelihood is not None
        with np.errstate(all="ignore"):
            return 2 * (self.height - self.likelihood.highest(constraint)[1]) * self.rescaling


def _find_peak(result: Any, kind: ModelClass, orthonormal: Floats, theta: Floats) -> _Peak:
    assert kind.likelihood is not None
    likelihood = kind.likelihood(result, orthonormal, theta)
    if np.isnan(likelihood.at_fit) and kind.converged(result):
        raise ValueError(
            "The fit predicts means that its family cannot have, such as negative ones. "
            "Choose a link that keeps them in range, such as the log or the logit."
        )
    rows = kind.residual_rows(result)
    df = rows - len(theta) if rows else np.inf
    if rows:
        _scale(result, orthonormal, theta, df)  # refuses a perfect fit, which cannot be climbed
    point, height = likelihood.highest(Constraint(np.zeros((len(theta), 0)), np.zeros(0)))
    rescaling = result.scale / _scale(result, orthonormal, point, df) if rows else 1.0
    return _Peak(likelihood.runaway(point), likelihood, height, df, rescaling)


def _check_convergence(result: Any, kind: ModelClass, peak: _Peak) -> None:
    if not kind.converged(result):
        raise ValueError(
            "The fit did not converge. Raise maxiter, try another method, or rescale the "
            "regressors." + f" {_SEPARATED}" * bool(peak.runaway.size)
        )
    if kind.maximises and peak.likelihood and not peak.height - peak.likelihood.at_fit < _SHORTFALL:
        raise ValueError(CHANGED)


def _choose_test(result: Any, kind: ModelClass, test: str) -> tuple[bool, bool, str]:
    """Whether the test is Wald's, whether its covariance is robust, and its name."""
    cov_type = getattr(result, "cov_type", "nonrobust")
    robust = kind.clusters(result) is not None or cov_type not in ("nonrobust", "naive")
    objection = kind.objection(result) or "a robust covariance calls for a Wald test" * robust
    if test == "lr" and objection:
        raise ValueError(f"There is no valid likelihood ratio: {objection}. Use test='wald'.")
    if test != "wald" and not objection:
        return False, False, "likelihood-ratio {}"
    label = "cluster" if cov_type in ("nonrobust", "robust") else cov_type
    return True, robust, f"robust Wald {{}} ({label})" if robust else "Wald {}"


def _covariance(result: Any, getter: Callable[[Any], Any], design: Design) -> Floats:
    forward, width = design.forward, len(design.lengths)
    try:
        return forward @ floats(getter(result))[:width, :width] @ forward.T
    except (ValueError, TypeError):  # statsmodels found none
        return np.full((design.rank, design.rank), np.nan)


def _sample(result: Any, kind: ModelClass) -> dict[str, Any]:
    model = result.model
    return {
        "response": model.endog,
        "offset": offset_of(model),
        "family or random effects": kind.structure(model),
        "quantile": getattr(result, "q", None),
        **{key: getattr(model, key, None) for key in _COMPARED},
    }


def general_fit(result: Any, kind: ModelClass, test: str) -> Fit:
    model, parameters = result.model, floats(result.params).ravel(order="F")
    if not np.isfinite(parameters).all():
        raise ValueError("The fit did not converge: it has NaN estimates. Rescale or simplify it.")
    exog, prepare = floats(model.exog), _preparation(model, kind)
    matrix, ones = prepare(exog), prepare(np.ones((len(exog), 1)))[:, 0]
    design = Design.factorise(matrix, ones, ones)[0]
    orthonormal, coefficients = matrix @ design.inverse, Coefficients.of(model, len(parameters))
    if kind.equations:
        equations = kind.equations(model)
        design, coefficients = design.repeated(len(equations)), coefficients.repeated(equations)
    theta = design.forward @ parameters[: len(design.lengths)]

    wald, robust, name = _choose_test(result, kind, test)
    peak = _Peak(np.zeros((design.rank, 0)))
    if kind.likelihood and (kind.always_refits or not wald):
        peak = _find_peak(result, kind, orthonormal, theta)
    separated = bool(peak.runaway.size)
    if wald or not separated:
        _check_convergence(result, kind, peak)
    covariance = _covariance(result, lambda fit: fit.cov_params(), design)
    if wald and not np.isfinite(covariance).all():
        raise ValueError("The fit has no finite covariance, so there is no Wald test. Simplify it.")

    clusters = kind.clusters(result)
    n, unit = (clusters, "clusters") if clusters else kind.units(result)
    most = clusters - 1.0 if clusters else np.inf
    fault = "it has collinear or empty columns" if design.null.size else ""
    return Fit(
        coefficients,
        design,
        exog,
        prepare,
        theta,
        covariance=covariance if robust else covariance / peak.rescaling,
        model_covariance=_covariance(result, kind.model_covariance, design),
        df_denom=most if clusters and peak.df_denom < np.inf else peak.df_denom,
        n=n,
        unit=unit,
        name=name,
        sample=_sample(result, kind),
        deviance=None if wald else peak.deviance,
        blind=(peak.runaway, f"{_SEPARATED} Fit without cov_type.") if test == "auto" else None,
        most_restrictions=most,
        table_fault="its data are separated" if separated else fault,
        notes=(_SEPARATED + " The likelihood ratio is still valid." * (not wald),) * separated,
    )
