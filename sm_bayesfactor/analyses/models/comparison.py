"""`bf_compare`: several models against the first, and their posterior probabilities."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy

from sm_bayesfactor.analyses.defaults import joint_prior
from sm_bayesfactor.analyses.models.coefficients import class_name, read_fit
from sm_bayesfactor.core.base import Prior
from sm_bayesfactor.core.grades import GradingName
from sm_bayesfactor.core.inference.design import UntestableError
from sm_bayesfactor.core.inference.fit import Fit
from sm_bayesfactor.core.numerics.arrays import Floats, floats
from sm_bayesfactor.display.wording import Wording
from sm_bayesfactor.readers.fits.statsmodels.linear import LINEAR
from sm_bayesfactor.readers.numbers import Numeric, to_floats
from sm_bayesfactor.results.bayes_factor import BayesFactor


def _same(first: Any, second: Any) -> bool:
    first, second = np.asarray(first), np.asarray(second)
    if first.shape == second.shape and first.dtype.kind == second.dtype.kind == "f":
        return bool(np.allclose(first, second, rtol=1e-12, atol=0))
    return np.array_equal(first, second)


def _facts(result: Any, fit: Fit) -> dict[str, Any]:
    name = class_name(result)
    return {
        "model class": "linear" if name in LINEAR else name,
        "rows": len(result.model.endog),
        **fit.sample,
        "test or covariance type": fit.name,
        "clusters": np.nan_to_num(fit.n),  # NaN where the user must give n
    }


def _check_alike(results: Sequence[Any], fits: Sequence[Fit], names: pd.Index) -> None:
    first, labels = _facts(results[0], fits[0]), results[0].model.data.row_labels
    for name, result, fit in zip(names[1:], results[1:], fits[1:], strict=True):
        facts, own = _facts(result, fit), result.model.data.row_labels
        differing = [key for key in first if not _same(first[key], facts.get(key))]
        if labels is not None and own is not None and not labels.equals(own):
            differing.insert(0, "rows")
        if differing:
            raise ValueError(
                f"{name!r} and the first model differ in their {differing[0]}. Fit all models in "
                "the same way to the same data; drop rows with missing values beforehand."
            )


def _log_prior(probabilities: Any, names: pd.Index) -> Floats:
    if isinstance(probabilities, dict | pd.Series):
        probabilities = pd.Series(probabilities).reindex(names)
    weights = to_floats(
        np.ones(len(names)) if probabilities is None else probabilities, "prior_probabilities"
    )
    if weights.shape != names.shape or not (
        np.all((weights >= 0) & (weights < np.inf)) and weights.any()
    ):
        raise ValueError(
            f"prior_probabilities must hold a number from 0 for each of the models {list(names)}."
        )
    with np.errstate(divide="ignore"):
        return floats(np.log(weights))


def _names(results: Sequence[Any], names: Sequence[str] | None) -> pd.Index:
    if names is None:
        names = [str(getattr(result.model, "formula", "")) for result in results]
        if "" in names or len(set(names)) < len(names):
            names = [f"model {number}" for number in range(len(results))]
    if len(set(names)) != len(results) or len(names) != len(results):
        raise ValueError(f"names must hold {len(results)} different names, one for each model.")
    return pd.Index(names, name="model")


def bf_compare(
    *results: Any,
    names: Sequence[str] | None = None,
    prior: Prior | None = None,
    prior_probabilities: Numeric | dict[str, float] | None = None,
    n: float | None = None,
    scale: GradingName = "kass-raftery",
) -> pd.DataFrame:
    """Bayes factors of models against the first, and the posterior probability of each.

    Parameters
    ----------
    *results : statsmodels results
        Fits to the same rows, response and weights. The first must be nested in all others.
    names : list of str, optional
        By default, the formulas.
    prior : Prior, default GPrior(1)
        The prior on the coefficients that a model adds to the first.
    prior_probabilities : list or dict, optional
        Equal by default. They are scaled to sum to 1.
    n, scale
        As in `bf_table`.

    Examples
    --------
    >>> data = sm.datasets.stackloss.load_pandas().data
    >>> terms = ["AIRFLOW", "AIRFLOW + WATERTEMP", "AIRFLOW + ACIDCONC"]
    >>> fits = [smf.ols(f"STACKLOSS ~ {right}", data).fit() for right in terms]
    >>> smbf.bf_compare(*fits)["posterior_probability"].round(2).tolist()
    [0.04, 0.95, 0.01]
    """
    if len(results) < 2:
        raise TypeError("Give two or more fits as separate arguments: bf_compare(*fits).")
    chosen = joint_prior(prior)
    if getattr(chosen, "is_bound", False):
        raise ValueError(f"{chosen!r} gives bounds, and so no probabilities. Choose another prior.")
    fits = [read_fit(result) for result in results]
    if any(getattr(result, "method", "") == "REML" for result in results):
        raise ValueError(
            "REML fits with different fixed effects cannot be compared. Use reml=False."
        )
    index = _names(results, names)
    _check_alike(results, fits, index)
    rows = []
    for name, unsized in zip(index, fits, strict=True):
        fit = unsized.with_n(n)
        smaller = fit.coordinates(fits[0].exog)
        if smaller is None:
            raise ValueError(f"The first model is not nested in {name!r}. Put the smallest first.")
        try:
            constraint = fit.design.between(smaller)
        except UntestableError:  # the first model, or the same in other terms
            statistic, test = fit.joint(np.nan, np.nan), "null model"
            row = BayesFactor(statistic, chosen, floats(0), Wording(test, "", ""))
        else:
            statistic = fit.joint(fit.discrepancy(constraint), constraint.df)
            row = BayesFactor._of(statistic, chosen, fit.wording(statistic))
        rows.append(row.to_frame(scale))
    table = pd.concat(rows).set_axis(index)
    table.loc[table["statistic"].isna(), "evidence"] = np.nan
    log_prior = _log_prior(prior_probabilities, index)
    return table.assign(
        prior_probability=scipy.special.softmax(log_prior),
        posterior_probability=scipy.special.softmax(log_prior + table["log_bf10"].to_numpy()),
    )
