"""`bf_compare`: several models against a common one, and their posterior probabilities."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy

from sm_bayesfactor.analyses.defaults import joint_prior
from sm_bayesfactor.analyses.models.rows import joint_tests, sized_fit
from sm_bayesfactor.core.base import Prior
from sm_bayesfactor.core.grades import GradingName
from sm_bayesfactor.core.inference.design import UntestableError
from sm_bayesfactor.core.inference.fit import Data, Fit
from sm_bayesfactor.core.inference.nesting import common_model
from sm_bayesfactor.core.numerics.arrays import Floats
from sm_bayesfactor.readers.fits.classes import TestName
from sm_bayesfactor.readers.numbers import Numeric, to_floats
from sm_bayesfactor.results import frames


def _same(first: Any, second: Any) -> bool:
    first, second = np.asarray(first), np.asarray(second)
    if first.shape == second.shape and first.dtype.kind == second.dtype.kind == "f":
        return bool(np.allclose(first, second, rtol=1e-12, atol=0))
    return np.array_equal(first, second)


def _check_alike(data: Sequence[Data], names: pd.Index) -> None:
    if any(own.facts.get("REML") for own in data):
        raise ValueError(
            "REML fits with different fixed effects cannot be compared. Use reml=False."
        )
    first, labels = data[0].facts, data[0].row_labels
    for name, own in zip(names[1:], data[1:], strict=True):
        differing = [key for key in first if not _same(first[key], own.facts.get(key))]
        if labels is not None and own.row_labels is not None and not labels.equals(own.row_labels):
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
        return np.log(weights)


def _names(fits: Sequence[Fit], names: Sequence[str] | None) -> pd.Index:
    if names is None:
        names = [fit.remarks.formula for fit in fits]
        if "" in names or len(set(names)) < len(names):
            names = [f"model {number}" for number in range(len(fits))]
    if len(set(names)) != len(fits) or len(names) != len(fits):
        raise ValueError(f"names must hold {len(fits)} different names, one for each model.")
    return pd.Index(names, name="model")


def _row(fit: Fit, common: Floats, prior: Prior, name: str, scale: str) -> pd.DataFrame:
    record = joint_tests(fit, [partial(fit.design.between, common)], prior, pd.Index([name]))
    row, reason = frames.frame(record, scale).drop(columns="reason"), record.details.reason[0]
    if not reason:
        return row
    if not np.isnan(record.test.degrees[0]):
        raise UntestableError(f"{name!r} cannot be compared. {reason}")
    # It is the common model itself, so there is nothing to test.
    return row.assign(test="null model", prior=prior.label, bf10=1.0, log_bf10=0.0)


def bf_compare(
    *results: Any,
    names: Sequence[str] | None = None,
    test: TestName = "auto",
    prior: Prior | None = None,
    prior_probabilities: Numeric | dict[str, float] | None = None,
    n: float | None = None,
    scale: GradingName = "kass-raftery",
) -> pd.DataFrame:
    """Bayes factors of models against a common one, and the posterior probability of each.

    The common model is the largest that they all contain. It is the first, if that is nested in
    the others; it need not be among them.

    Parameters
    ----------
    *results : statsmodels results
        Fits to the same rows, response and weights.
    names : list of str, optional
        By default, the formulas.
    prior : Prior, default EffectSize(1)
        The prior on the coefficients that a model adds to the common one.
    prior_probabilities : list or dict, optional
        Equal by default. They are scaled to sum to 1.
    test, n, scale
        As in `bf_table`.

    Returns
    -------
    DataFrame
        The columns of `BayesFactor.to_frame`, `prior_probability` and `posterior_probability`.

    References
    ----------
    Johnson (2008), Properties of Bayes factors based on test statistics.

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
    fits = [sized_fit(result, test, n, None) for result in results]
    index = _names(fits, names)
    _check_alike([fit.needs_data("bf_compare") for fit in fits], index)
    models = zip(fits, common_model(fits), index, strict=True)
    table = pd.concat(_row(fit, common, chosen, name, scale) for fit, common, name in models)
    table = table.set_axis(index)
    log_prior = _log_prior(prior_probabilities, index)
    return table.assign(
        prior_probability=scipy.special.softmax(log_prior),
        posterior_probability=scipy.special.softmax(log_prior + table["log_bf10"].to_numpy()),
    )
