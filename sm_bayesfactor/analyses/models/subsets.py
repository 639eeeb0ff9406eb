"""`bf_subsets`: which of a model's terms matter, averaged over all the others."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy

from sm_bayesfactor.analyses.models.rows import sized_fit
from sm_bayesfactor.core.base import Prior
from sm_bayesfactor.core.evidence import evaluate
from sm_bayesfactor.core.grades import GradingName, grading_named
from sm_bayesfactor.core.inference import averaging, subsets
from sm_bayesfactor.core.inference.coefficients import plain
from sm_bayesfactor.core.inference.design import lengths_of
from sm_bayesfactor.core.inference.fit import Fit
from sm_bayesfactor.core.inference.ratio import LikelihoodRatio
from sm_bayesfactor.core.inference.subsets import Candidates, Models
from sm_bayesfactor.core.numerics.arrays import Bools, Floats, check_choice
from sm_bayesfactor.core.phrases import listing
from sm_bayesfactor.core.priors.jzs import JZS
from sm_bayesfactor.readers.columns import as_list
from sm_bayesfactor.results.subsets import Enumeration, Subsets

_MOST_LINEAR, _MOST_REFITS = 2**24, 2**12
#: Each batch of models, with or without their coefficients.
Source = Callable[..., Iterable[Models]]


def _candidates(fit: Fit, always: Sequence[Any]) -> tuple[list[str], Candidates]:
    terms, design = fit.coefficients.terms, fit.design
    known = {plain(name): name for name in terms}
    if unknown := [name for name in always if plain(str(name)) not in known]:
        raise ValueError(f"{unknown[0]!r} is not a term. The terms are: {listing(terms, 60)}.")
    kept = [terms[known[plain(str(name))]].factors for name in always]
    # A column of ones is the constant, whatever its name.
    varying = design.columns - design.constant @ (design.constant.T @ design.columns)
    constant = np.linalg.norm(varying, axis=0) < 1e-12
    fixed = [
        n
        for n, t in terms.items()
        if constant[t.columns].all() or not t.factors or any(t.factors <= own for own in kept)
    ]
    if design.constant.size and not constant.any() and fit.equations == 1:
        raise ValueError(
            "The model's constant is hidden in a factor's columns. Fit it with an intercept."
        )
    names = sorted(
        (name for name in terms if name not in fixed), key=lambda name: len(terms[name].factors)
    )
    if not names:
        raise ValueError("No term is left to choose among. Name fewer in always=.")
    parents = [
        sum(1 << i for i, other in enumerate(names) if terms[other].factors < terms[name].factors)
        for name in names
    ]
    columns = [column for name in fixed for column in terms[name].columns]
    return names, Candidates(design, columns, [terms[name].columns for name in names], parents)


def _check_count(candidates: Candidates, most: int, kind: str) -> None:
    if candidates.count(most) > most:
        raise ValueError(
            f"These {len(candidates.columns)} terms make more than {most:,} models, the limit for "
            f"{kind}. Keep some terms in every model with always=, or drop some."
        )


def _source(fit: Fit, candidates: Candidates) -> Source:
    rule, residual, n = fit.rule, fit.data and fit.data.residual, fit.sample.n
    if residual:
        _check_count(candidates, _MOST_LINEAR, "a linear model")
        df = fit.sample.observations - fit.design.rank
        return partial(subsets.least_squares, candidates, rule.theta, residual, df, n)
    if not isinstance(rule, LikelihoodRatio):
        raise ValueError(
            "bf_subsets needs least squares with classical errors, or a likelihood. R squared and "
            "the likelihood ignore a robust or clustered covariance. Compare chosen models with "
            "bf_compare instead."
        )
    _check_count(candidates, _MOST_REFITS, "a model that must be refitted")
    batches = [subsets.refitted(candidates, rule, candidates.masks(_MOST_REFITS), n)]
    return partial(_stored, batches)


def _stored(batches: list[Models], *, estimates: bool) -> list[Models]:
    return batches


def _without_estimate(fit: Fit) -> Bools:
    """The coefficients that the data leave open, or send to infinity."""
    design = fit.design
    directions = design.inverse / lengths_of(design.inverse, 1)[:, None]
    infinite = np.array([fit.is_infinite(direction[:, None]) for direction in directions])
    return np.asarray((np.abs(design.null).sum(axis=1) > 1e-7) | infinite)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Averages:
    """The averaged coefficients, when they are asked for. It keeps no fit, and so it pickles."""

    source: Source
    probabilities: Floats
    prior: Prior
    #: The residual df of a linear model, and infinite for any other.
    df: float
    lost: Bools
    included: pd.Series

    def __call__(self) -> pd.DataFrame:
        if self.df < 5:
            raise ValueError(
                "Averaged coefficients need at least five residual degrees of freedom."
            )
        with np.errstate(all="ignore"):
            models, exact = self.source(estimates=True), self.df < np.inf
            found = averaging.coefficients(models, self.probabilities, self.prior, exact=exact)
        mean, sd = np.where(self.lost, np.nan, found)
        return pd.DataFrame({"mean": mean, "sd": sd, "inclusion_probability": self.included})


def bf_subsets(
    result: Any,
    always: str | Sequence[str] = (),
    model_prior: Literal["beta-binomial", "uniform"] = "beta-binomial",
    *,
    prior: Prior | None = None,
    n: float | None = None,
    scale: GradingName = "kass-raftery",
) -> Subsets:
    """The evidence for every subset of a model's terms, and for each term over all of them.

    A factor enters whole, and an interaction only with its lower terms. A linear model takes up
    to 2**24 models, with no refits; a GLM up to 4,096.

    Parameters
    ----------
    result : statsmodels results
        The model with every term, without a robust covariance.
    always : list of str, optional
        Terms that every model has.
    model_prior : {"beta-binomial", "uniform"}
        Equal probability for each number of terms, or for each model.
    prior : Prior, default JZS(2**0.5 / 4)
        On the coefficients that a model adds to `always`.
    n, scale
        As in `bf_table`.

    Returns
    -------
    Subsets

    References
    ----------
    Liang and others (2008), Mixtures of g priors for Bayesian variable selection.

    Examples
    --------
    >>> data = sm.datasets.stackloss.load_pandas().data
    >>> fit = smf.ols("STACKLOSS ~ AIRFLOW + WATERTEMP + ACIDCONC", data).fit()
    >>> smbf.bf_subsets(fit).inclusion["posterior_probability"].round(2).tolist()
    [1.0, 0.93, 0.36]
    """
    check_choice("model_prior", model_prior, ("beta-binomial", "uniform"))
    grading_named(scale)
    chosen = JZS(2**0.5 / 4) if prior is None else prior
    if getattr(chosen, "is_bound", False) or getattr(chosen, "shape", ()):
        raise ValueError(f"{chosen!r} gives no probabilities of models. Choose one proper prior.")
    fit = sized_fit(result, "auto", n, None)
    names, candidates = _candidates(fit, as_list(always))
    with np.errstate(all="ignore"):
        source = _source(fit, candidates)
        parts = [
            (b.masks, np.nan_to_num(evaluate(b.statistic, chosen))) for b in source(estimates=False)
        ]
        masks, log_bf10 = (np.concatenate(part) for part in zip(*parts, strict=True))
        before = averaging.Weights(averaging.log_model_prior(masks, len(names), model_prior))
        after = averaging.Weights(scipy.special.log_softmax(before.logs + log_bf10))
        inclusion = averaging.inclusion(masks, candidates.parents, before, after)
    included = np.ones(len(fit.coefficients.names))
    for columns, probability in zip(candidates.columns, inclusion[:, 1], strict=True):
        included[columns] = probability
    linear = fit.data is not None and fit.data.residual is not None
    averages = _Averages(
        source=source,
        probabilities=after.values,
        prior=chosen,
        df=fit.sample.observations - fit.design.rank if linear else np.inf,
        lost=_without_estimate(fit),
        included=pd.Series(included, pd.Index(fit.coefficients.names, name="coefficient")),
    )
    found = Enumeration(
        terms=names,
        masks=masks,
        log_bf10=log_bf10,
        before=before,
        after=after,
        inclusion=inclusion,
        coefficients=averages,
        prior=chosen,
        model_prior=model_prior,
        n=float(fit.sample.n),
        observations=float(fit.sample.observations),
        scale=scale,
    )
    return Subsets(found)
