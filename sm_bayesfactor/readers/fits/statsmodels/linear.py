"""Least-squares fits, solved again from their whitened data, since `f_test` loses restrictions."""

import warnings
from typing import Any

import numpy as np

from sm_bayesfactor.core.inference.coefficients import Coefficients
from sm_bayesfactor.core.inference.design import EPSILON, Design
from sm_bayesfactor.core.inference.fit import CHANGED, Fit, count_clusters
from sm_bayesfactor.core.numerics.arrays import Floats, floats

LINEAR = ("OLS", "WLS", "GLS", "GLSAR")
_COPIED_OPTIONS = ("maxlags", "weights_func", "use_correction")
_LEVERAGE = (
    "The hypothesis depends on an observation with leverage 1, whose variance {} cannot estimate. "
    "Drop that observation, or merge its category with another."
)


def _check_coefficients(result: Any, design: Design, theta: Floats, residual: float) -> None:
    """Compare with statsmodels' solution, where the design is tame enough for it to be right."""
    condition = design.condition * design.lengths.max() / design.lengths.min()
    if condition < 1e11 and not design.null.size:
        gap = np.linalg.norm(design.forward @ floats(result.params) - theta)
        if not gap <= 1e-6 * residual + 1e3 * EPSILON * condition * (
            np.linalg.norm(theta) + residual
        ):
            raise ValueError(CHANGED)


def _white(kind: str, orthonormal: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """An HC covariance, and the rows whose variance it cannot estimate."""
    rows, rank = orthonormal.shape
    power = {"HC2": 1, "HC3": 2}.get(kind, 0)
    room = 1 - np.einsum("ij,ij->i", orthonormal, orthonormal)
    full = (room < 1e-9) & bool(power)
    weights = residuals**2 / np.where(full, np.inf, room) ** power
    factor = rows / (rows - rank) if kind == "HC1" else 1
    return factor * (orthonormal.T * weights) @ orthonormal, orthonormal[full].T


def _sandwich(result: Any, used: Any, orthonormal: Floats, residuals: Floats) -> Floats:
    """statsmodels' own HAC or cluster covariance, taken on the orthonormal design."""
    from statsmodels.regression.linear_model import OLS

    given, rank = result.cov_kwds, orthonormal.shape[1]
    options = {key: given[key] for key in _COPIED_OPTIONS if key in given}
    options |= {
        k: np.asarray(given[k])[used] for k in ("groups", "time") if given.get(k) is not None
    }
    # Its small-sample factor counts columns, estimable or not.
    padded = np.pad(orthonormal, [(0, 0), (0, result.model.exog.shape[1] - rank)])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        refit = OLS(residuals, padded, hasconst=False).fit(
            cov_type=result.cov_type, cov_kwds=options
        )
    return floats(refit.cov_params())[:rank, :rank]


def linear_fit(result: Any, kind: str) -> Fit:
    model = result.model
    if np.ndim(model.wendog) > 1:
        raise ValueError("The model has several responses. Fit and test one at a time.")
    used: Any = slice(None)
    if kind == "WLS" and not np.all(model.weights > 0):
        used = model.weights > 0

    matrix, response = floats(model.wexog)[used], floats(model.wendog)[used]
    ones = floats(model.whiten(np.ones(len(model.endog))))[used]
    design, theta, residual = Design.factorise(matrix, ones, response)
    n, unit, m = (
        len(response),
        "rows with positive weight" * (kind == "WLS"),
        len(response) - design.rank,
    )
    if m < 1:
        raise ValueError("The model has no residual degrees of freedom. Use fewer coefficients.")
    size = np.linalg.norm(theta) + np.linalg.norm(design.inverse @ theta * design.lengths)
    if residual <= design.tolerance * size:
        raise ValueError(
            "The fit is perfect: its residuals are rounding error, so no test is valid. Check "
            "whether the response is constant or is among the regressors."
        )
    _check_coefficients(result, design, theta, residual)
    fault = ""
    if design.null.size or result.df_resid != m:
        fault = "it has zero weights, or columns that are collinear, empty or badly scaled"
    classical = covariance = floats(np.eye(design.rank) * residual**2 / m)
    cov_type, df_denom, name, blind = result.cov_type, float(m), "{}", None
    if cov_type.startswith("fixed"):
        classical = covariance = np.eye(design.rank) * result.cov_kwds["scale"]
        df_denom, name = np.inf, "Wald {} (fixed scale)"
    elif cov_type != "nonrobust":
        orthonormal, name = matrix @ design.inverse, f"robust Wald {{}} ({cov_type})"
        residuals = response - orthonormal @ theta
        residuals -= orthonormal @ (residuals @ orthonormal)
        if cov_type.upper() in ("HC0", "HC1", "HC2", "HC3"):
            covariance, rows = _white(cov_type.upper(), orthonormal, residuals)
            blind = rows, _LEVERAGE.format(cov_type)
        else:
            covariance = _sandwich(result, used, orthonormal, residuals)
        if clusters := count_clusters(result, used):
            by_period = cov_type.lower() == "hac-groupsum"
            n, unit = clusters, "time periods" if by_period else "clusters"
            if result.cov_kwds["adjust_df"]:
                df_denom = float(result.df_resid_inference if by_period else clusters - 1)
    sample = {"response": model.endog, "weights": ones, "weighted response": response}
    return Fit(
        Coefficients.of(model, matrix.shape[1]), design, floats(model.exog), model.whiten,
        theta, covariance, classical, df_denom, n, unit, name, sample,
        blind=blind, table_fault=fault,
        notes=("GLSAR's estimated autocorrelation is taken as known.",) * (kind == "GLSAR"),
    )  # fmt: skip
