"""What is read in the same way from every statsmodels fit."""

import re
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.core.inference.coefficients import Coefficients
from sm_bayesfactor.core.inference.fit import Means, Remarks
from sm_bayesfactor.core.inference.robust import Dependence
from sm_bayesfactor.core.numerics.arrays import Ints, floats
from sm_bayesfactor.core.summaries.ranks import codes_of
from sm_bayesfactor.readers.fits.formulas import MarginalMeans, read_terms

CHANGED = (
    "The fit's coefficients do not belong to its data. Either the data were edited after fitting, "
    "or the fit is regularised or stopped short of the maximum. Fit the model again."
)
REGULARISED = "A regularised fit has no valid test statistics. Fit the model with .fit()."
_LEVEL = re.compile(r"(.+)\[(.+)\]")


def check_fitted(result: Any) -> None:
    """Refuse what is not an ordinary fit with its data."""
    kind = type(result).__name__
    # The wrapper does not pass on this flag. GEE leaves no mark but a missing covariance.
    state = vars(getattr(result, "_results", result))
    flagged = state.get("regularized") or (kind.startswith("GEE") and "cov_naive" not in state)
    if "Regularized" in kind or kind.startswith("L1") or flagged:
        raise ValueError(REGULARISED)
    if getattr(result, "k_constr", 0) or getattr(result.model, "constraint", None) is not None:
        raise ValueError(
            "This fit is constrained. Fit the full model, and give the constraint as H."
        )
    if getattr(result.model, "endog", 0) is None:
        raise ValueError("The fit's data are gone after remove_data(). Fit the model again.")


def has_converged(result: Any) -> bool:
    optimiser = getattr(result, "mle_retvals", None) or {}
    return bool(getattr(result, "converged", True) and optimiser.get("converged", True))


def check_converged(result: Any, *, settled: bool = True, remark: str = "") -> None:
    """`settled` is the verdict on a fit that keeps no flag."""
    if not (settled and has_converged(result)):
        raise ValueError(
            "The fit did not converge. Raise maxiter, try another method, or rescale the "
            f"regressors. {remark}".strip()
        )


def read_names(model: Any, parameters: int) -> tuple[Coefficients, Means | None]:
    """The coefficients of one equation, and their marginal means if there is a formula."""
    width, data = model.exog.shape[1], model.data
    every = [str(name) for name in getattr(data, "param_names", model.exog_names)]
    names = [str(name) for name in model.exog_names[:width]]
    nuisance = [*every[width:], *["a nuisance parameter"] * parameters][: parameters - width]
    spec = getattr(data, "model_spec", None) or getattr(data, "design_info", None)
    if spec is None:
        return Coefficients.of_columns(names, nuisance), None
    frame, exog = getattr(data, "frame", None), floats(model.exog)
    coefficients = read_terms(spec, frame, names, exog, nuisance)
    dropped = getattr(data, "missing_row_idx", ())
    return coefficients, MarginalMeans(spec, frame, dropped, coefficients, exog)


def remarks_on(model: Any, notes: list[str], *, prints_alike: bool) -> Remarks:
    names = model.endog_names
    names = [names] if isinstance(names, str) else [str(name) for name in names]
    # A boolean or text response becomes two columns, of which a binomial GLM models the first.
    labels = [_LEVEL.fullmatch(name) for name in names]
    first, last = labels[0], labels[-1]
    modelled = ""
    if len(names) == 2 and first and last and first[1] == last[1]:
        modelled = f"{first[1]} = {first[2]}"
        notes = [*notes, f"The coefficients are for the chance of {modelled}."]
    formula = str(getattr(model, "formula", ""))
    return Remarks(formula, names[0], tuple(notes), modelled, prints_alike)


def cluster_codes(labels: Any) -> Ints:
    return pd.factorize(np.asarray(labels), use_na_sentinel=False)[0]


def dependence_of(result: Any, used: Any = slice(None)) -> Dependence | None:
    """What the fit's `cov_type` allows for, or None if it is not robust."""
    options = getattr(result, "cov_kwds", {})
    kind = str(getattr(result, "cov_type", "nonrobust")).lower()
    if kind.startswith("hc"):
        return Dependence()
    if kind == "hac":
        return Dependence(serial=True)
    if kind == "hac-groupsum":
        return Dependence(serial=True, periods=codes_of(np.asarray(options["time"])[used]))
    if options.get("groups") is not None:
        groups = np.asarray(options["groups"])[used]
        return Dependence([cluster_codes(way) for way in groups.reshape(len(groups), -1).T])
    if kind != "hac-panel":
        return None
    # statsmodels takes each fall in the time for the start of a new unit.
    time = np.asarray(options["time"])[used]
    units = np.r_[0, np.cumsum(time[1:] < time[:-1])]
    repeats = np.bincount(codes_of(time)).max()
    if np.any(time[1:] == time[:-1]) or units[-1] >= 2 * repeats:
        raise ValueError(
            "cov_type='hac-panel' with time= needs the rows sorted by unit and then by time, and "
            "these are not. Sort them, and fit again."
        )
    return Dependence([units])
