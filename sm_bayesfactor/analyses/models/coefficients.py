"""`bf_from_ols` and `bf_from_model`: one hypothesis about one fit."""

from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from sm_bayesfactor.analyses.defaults import joint_prior
from sm_bayesfactor.core.base import SIDES, Alternative, Prior
from sm_bayesfactor.core.inference.fit import Fit, check_fitted
from sm_bayesfactor.core.numerics.arrays import check_choice
from sm_bayesfactor.display.wording import compared, listing
from sm_bayesfactor.readers.fits.statsmodels.classes import CLASSES
from sm_bayesfactor.readers.fits.statsmodels.linear import LINEAR, linear_fit
from sm_bayesfactor.readers.fits.statsmodels.nonlinear import general_fit
from sm_bayesfactor.readers.restrictions.spellings import Hypothesis, read_restriction
from sm_bayesfactor.results.bayes_factor import BayesFactor

TestName: TypeAlias = Literal["auto", "lr", "wald"]


def class_name(result: Any) -> str:
    """The name of the model's class. A subclass from elsewhere may change what a fit means."""
    check_fitted(result)
    kind = type(result.model)
    own = kind.__module__.startswith("statsmodels.")
    return kind.__name__ if own else f"{kind.__module__}.{kind.__name__}"


def read_fit(result: Any, test: str = "auto") -> Fit:
    check_choice("test", test, get_args(TestName))
    name = class_name(result)
    with np.errstate(all="ignore"):
        if name in CLASSES:
            return general_fit(result, CLASSES[name], test)
        if name not in LINEAR:
            raise TypeError(
                f"{name} is not supported; these are: {listing([*LINEAR, *CLASSES], 20)}. Give its "
                "test statistic to bf_from_z, bf_from_t, bf_from_chi2 or bf_from_f."
            )
        if test == "lr" and result.cov_type != "nonrobust":
            raise ValueError("There is no valid likelihood ratio with cov_type. Use test='wald'.")
        return linear_fit(result, name)


def bf_of_hypothesis(
    fit: Fit, H: Hypothesis, xi: Any, prior: Prior, alternative: str
) -> BayesFactor:
    check_choice("alternative", alternative, SIDES)
    design, names = fit.design, fit.coefficients.names
    if H is None:
        if xi is not None:
            raise ValueError("xi holds the values of a restriction. Give H too.")
        constraint = design.between(design.constant)
        rest = " but the constant" if design.constant.size else ""
        words = f"every coefficient{rest} is 0", "at least one of them is not 0"
        slopes = [
            i for term in fit.coefficients.terms.values() if term.factors for i in term.columns
        ]
        if constraint.df == len(slopes) == 1:
            return bf_of_hypothesis(fit, np.eye(len(names))[slopes[0]], None, prior, alternative)
        single = None
    else:
        restriction = read_restriction(H, xi, fit.coefficients)
        constraint = design.equations(restriction.matrix, restriction.values, restriction.in_part)
        sides = restriction.sides(names)
        words = listing(" = ".join(pair) for pair in sides), "at least one of these does not hold"
        single = restriction if len(sides) == 1 else None
    discrepancy, details = fit.discrepancy(constraint), {}
    statistic = fit.joint(discrepancy, constraint.df)
    if single is not None:
        row = single.matrix.any(axis=1).argmax()
        estimate, error = fit.estimate(single.matrix[row])
        words, details = (
            compared(*sides[0], alternative, "="),
            {"estimate": estimate, "std_error": error},
        )
        if SIDES[alternative]:
            root = np.copysign(np.sqrt(discrepancy), estimate - single.values[row])
            statistic = fit.signed(root, alternative)
    elif SIDES[alternative]:
        raise ValueError(
            f"A one-sided alternative needs a single restriction, such as 'x1 = x2'; H0 here is "
            f"that {words[0]}."
        )
    return BayesFactor._of(statistic, prior, fit.wording(statistic, *words), None, **details)


def bf_from_ols(
    result: Any,
    H: Hypothesis = None,
    xi: ArrayLike | None = None,
    *,
    tau_star: float | None = None,
    prior: Prior | None = None,
    alternative: Alternative = "two-sided",
    n: float | None = None,
) -> BayesFactor:
    """The evidence against a linear restriction on an OLS, WLS or GLS fit.

    Parameters
    ----------
    result : statsmodels results
        A robust `cov_type` gives that covariance's Wald F.
    H : str, list of str, dict, Series, DataFrame, array or (R, q), optional
        The null hypothesis: equations such as ``"x1 = x2"``, names of coefficients or terms that
        are 0, or weights on the coefficients. By default, all but the constant are 0.
    xi : number or array, default 0
        The values that the weighted sums have under H0.
    tau_star : float, optional
        Short for ``prior=GPrior(tau_star)``.
    prior : Prior, default GPrior(1)
    alternative : {"two-sided", "greater", "less"}
        For a single restriction: whether H1 makes its left side greater or less than its right.
    n : float, optional
        The number of independent units. By default the rows, or the clusters.

    Examples
    --------
    >>> data = sm.datasets.stackloss.load_pandas().data
    >>> fit = smf.ols("STACKLOSS ~ AIRFLOW + WATERTEMP + ACIDCONC", data).fit()
    >>> round(smbf.bf_from_ols(fit, "ACIDCONC = 0").bf01, 2)
    2.95
    """
    if (name := class_name(result)) in CLASSES:
        raise TypeError(f"bf_from_ols takes OLS, WLS and GLS fits. For {name}, use bf_from_model.")
    fit = read_fit(result).with_n(n)
    return bf_of_hypothesis(fit, H, xi, joint_prior(prior, tau_star), alternative)


def bf_from_model(
    result: Any,
    H: Hypothesis = None,
    xi: ArrayLike | None = None,
    *,
    test: TestName = "auto",
    prior: Prior | None = None,
    alternative: Alternative = "two-sided",
    n: float | None = None,
) -> BayesFactor:
    """The evidence against a linear restriction on the coefficients of a statsmodels fit.

    It takes the linear models of `bf_from_ols`, whose parameters it shares, and GLM, Logit, Probit,
    Poisson, NegativeBinomial, MNLogit, OrderedModel, PHReg, MixedLM, GEE, RLM and QuantReg.

    Parameters
    ----------
    test : {"auto", "lr", "wald"}
        "auto" refits under H0 for a likelihood ratio. It takes the Wald test where the covariance
        is robust, the fit is by REML, or there is no likelihood.

    Examples
    --------
    >>> data = sm.datasets.spector.load_pandas().data
    >>> fit = smf.logit("GRADE ~ GPA + TUCE + PSI", data).fit(disp=False)
    >>> smbf.bf_from_model(fit, "PSI").evidence()
    'positive for H1'
    """
    fit = read_fit(result, test).with_n(n)
    return bf_of_hypothesis(fit, H, xi, joint_prior(prior), alternative)
