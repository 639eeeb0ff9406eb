"""Fits other than least squares: the choice of test, and the checks that it rests on."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.adapters.models.classes import ModelClass
from sm_bayesfactor.adapters.models.coefficients import Coefficients
from sm_bayesfactor.adapters.models.fit import CHANGED, Fit
from sm_bayesfactor.adapters.models.likelihoods import FamilySurface, Likelihood, offset_of
from sm_bayesfactor.core.arrays import Floats, floats
from sm_bayesfactor.core.design import Constraint, Design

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


def _deviance(likelihood: Likelihood, peak: float, factor: float, constraint: Constraint) -> float:
    with np.errstate(all="ignore"):
        return 2 * (peak - likelihood.highest(constraint)[1]) * factor


def general_fit(result: Any, kind: ModelClass, test: str) -> Fit:
    model, parameters = result.model, floats(result.params).ravel(order="F")
    if not np.isfinite(parameters).all():
        raise ValueError("The fit did not converge: it has NaN estimates. Rescale or simplify it.")
    exog, prepare = floats(model.exog), _preparation(model, kind)
    matrix, ones = prepare(exog), prepare(np.ones((len(exog), 1)))[:, 0]
    design = Design.factorise(matrix, ones, ones)[0]
    orthonormal, rank = matrix @ design.inverse, design.rank
    coefficients = Coefficients.of(model, len(parameters))
    if kind.equations:
        equations = kind.equations(model)
        design, coefficients = design.repeated(len(equations)), coefficients.repeated(equations)
    forward, width = design.forward, len(design.lengths)
    theta = forward @ parameters[:width]

    clusters, cov_type = kind.clusters(result), getattr(result, "cov_type", "nonrobust")
    robust = clusters is not None or cov_type not in ("nonrobust", "naive")
    objection = kind.objection(result) or "a robust covariance calls for a Wald test" * robust
    if test == "lr" and objection:
        raise ValueError(f"There is no valid likelihood ratio: {objection}. Use test='wald'.")
    wald = test == "wald" or bool(objection)

    runaway = floats(np.zeros((design.rank, 0)))
    deviance, df_denom, factor, short = None, np.inf, 1.0, False
    if kind.likelihood and (kind.always_refits or not wald):
        likelihood = kind.likelihood(result, orthonormal, theta)
        if np.isnan(likelihood.at_fit) and kind.converged(result):
            raise ValueError(
                "The fit predicts means that its family cannot have, such as negative ones. "
                "Choose a link that keeps them in range, such as the log or the logit."
            )
        if rows := kind.residual_rows(result):
            df_denom = rows - rank
            _scale(result, orthonormal, theta, df_denom)  # a perfect fit cannot be climbed
        point, peak = likelihood.highest(Constraint(runaway, np.zeros(0)))
        runaway = likelihood.runaway(point)
        short = kind.maximises and not peak - likelihood.at_fit < _SHORTFALL
        if rows:
            factor = result.scale / _scale(result, orthonormal, point, df_denom)
            df_denom = clusters - 1.0 if clusters else df_denom
        deviance = partial(_deviance, likelihood, peak, factor)
    if not (runaway.size and not wald):
        if not kind.converged(result):
            raise ValueError(
                "The fit did not converge. Raise maxiter, try another method, or rescale the "
                "regressors." + f" {_SEPARATED}" * bool(runaway.size)
            )
        if short:
            raise ValueError(CHANGED)

    def in_theta(getter: Callable[[Any], Any]) -> Floats:
        try:
            return forward @ floats(getter(result))[:width, :width] @ forward.T
        except (ValueError, TypeError):  # statsmodels found no covariance
            return np.full((design.rank, design.rank), np.nan)

    covariance = in_theta(lambda fit: fit.cov_params()) / (1 if robust else factor)
    if wald and not np.isfinite(covariance).all():
        raise ValueError("The fit has no finite covariance, so there is no Wald test. Simplify it.")
    name = "likelihood-ratio {}"
    if wald:
        label = "cluster" if cov_type in ("nonrobust", "robust") else cov_type
        name = f"robust Wald {{}} ({label})" if robust else "Wald {}"
    n, unit = (clusters, "clusters") if clusters else kind.units(result)
    sample = {
        "response": model.endog,
        "offset": offset_of(model),
        "family or random effects": kind.structure(model),
    }
    sample |= {key: getattr(model, key, None) for key in _COMPARED} | {
        "quantile": getattr(result, "q", None)
    }
    fault = "it has collinear or empty columns" if design.null.size else ""
    notes: tuple[str, ...] = ()
    if runaway.size:
        fault = "its data are separated"
        notes = (_SEPARATED + " The likelihood ratio is still valid." * (not wald),)
    return Fit(
        coefficients, design, exog, prepare,
        theta, covariance, in_theta(kind.model_covariance), df_denom, n, unit, name, sample,
        deviance=None if wald else deviance,
        blind=(runaway, f"{_SEPARATED} Use a fit without cov_type.") if test == "auto" else None,
        most_restrictions=clusters - 1 if clusters else np.inf,
        table_fault=fault,
        notes=notes,
    )  # fmt: skip
