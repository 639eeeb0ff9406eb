"""`bf_table`: a Bayes factor for each term or coefficient of a fit."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from sm_bayesfactor.analyses.defaults import effect_prior, joint_prior
from sm_bayesfactor.analyses.models.coefficients import TestName, read_fit
from sm_bayesfactor.core.base import SIDES, Alternative, Prior
from sm_bayesfactor.core.grades import GradingName
from sm_bayesfactor.core.inference.design import Constraint, UntestableError
from sm_bayesfactor.core.inference.fit import Fit
from sm_bayesfactor.core.inference.terms import term_constraints
from sm_bayesfactor.core.numerics.arrays import Floats, check_choice
from sm_bayesfactor.results.bayes_factor import BayesFactor

_TYPES = {1: 1, 2: 2, 3: 3, "I": 1, "II": 2, "III": 3}


def _run(fit: Fit, builders: list[Callable[[], Constraint]]) -> tuple[Floats, Floats, Any]:
    """The statistic and the df of each hypothesis, or NaN and the reason why it has none."""
    values, df = np.full((2, len(builders)), np.nan)
    reasons = np.full(len(builders), "", dtype=object)
    for row, build in enumerate(builders):
        try:
            constraint = build()
            df[row] = constraint.df
            values[row] = fit.discrepancy(constraint)
        except UntestableError as error:
            reasons[row] = str(error)
    return values, df, reasons


def _by_term(fit: Fit, typ: int, prior: Prior) -> BayesFactor:
    builders: Mapping[str, Callable[[], Constraint]] = term_constraints(fit, typ)
    values, df, reasons = _run(fit, list(builders.values()))
    statistic = fit.joint(values, df)
    wording = fit.wording(statistic)
    return BayesFactor._of(
        statistic, prior, wording, pd.Index(builders, name="term"), reason=reasons
    )


def by_coefficient(fit: Fit, columns: list[int], prior: Prior, alternative: str) -> BayesFactor:
    rows = np.eye(len(fit.coefficients.names))[columns]
    equations = partial(fit.design.equations, values=np.zeros(1), in_part=np.zeros(1, dtype=bool))
    values, df, reasons = _run(fit, [partial(equations, row[None]) for row in rows])
    found = np.array([fit.estimate(row) for row in rows]).reshape(-1, 2)
    estimate, error = np.where(np.isnan(df), np.nan, found.T)
    statistic = fit.signed(np.copysign(np.sqrt(values), estimate), alternative)
    index = pd.Index([fit.coefficients.names[column] for column in columns], name="coefficient")
    wording = fit.wording(statistic)
    details = {"estimate": estimate, "std_error": error, "reason": reasons}
    return BayesFactor._of(statistic, prior, wording, index, **details)


def bf_table(
    result: Any,
    by: Literal["term", "coef"] = "term",
    typ: int | str = 2,
    *,
    test: TestName = "auto",
    prior: Prior | None = None,
    alternative: Alternative = "two-sided",
    n: float | None = None,
    scale: GradingName = "kass-raftery",
) -> pd.DataFrame:
    """A table with the evidence for each term or each coefficient of a fit.

    A row that cannot be tested has NaN and a `reason`. Other parameters are those of
    `bf_from_model`.

    Parameters
    ----------
    by : {"term", "coef"}
        Rows by coefficient also have `estimate` and `std_error`, and may be one-sided.
    typ : {2, 1, 3}
        For terms. Type II tests a term after all that do not contain it, type I after those above
        it, and type III after all others, with factors coded to sum to zero whatever the formula.
    scale : str
        The scale of evidence, as in `BayesFactor.evidence`.

    Examples
    --------
    >>> data = sm.datasets.stackloss.load_pandas().data
    >>> fit = smf.ols("STACKLOSS ~ AIRFLOW + ACIDCONC", data).fit()
    >>> smbf.bf_table(fit)["evidence"].tolist()
    ['very strong for H1', 'positive for H0']
    """
    check_choice("by", by, ("term", "coef"))
    check_choice("typ", typ, _TYPES)
    check_choice("alternative", alternative, SIDES)
    if by == "term" and SIDES[alternative]:
        raise ValueError("A term has no direction. For one-sided tests use by='coef'.")
    fit, chosen = read_fit(result, test).with_n(n), effect_prior(prior)
    if by == "term":
        return _by_term(fit, _TYPES[typ], joint_prior(prior)).to_frame(scale)
    every = list(range(len(fit.coefficients.names)))
    table = by_coefficient(fit, every, chosen, alternative).to_frame(scale)
    first = ["estimate", "std_error"]
    return table[first + [name for name in table.columns if name not in first]]
