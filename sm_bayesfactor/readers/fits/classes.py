"""Which reader takes which class of fit. A new one is one more entry in `READERS`."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from sm_bayesfactor.core.inference.fit import Fit
from sm_bayesfactor.core.numerics.arrays import check_choice
from sm_bayesfactor.readers.fits.statsmodels import (
    discrete,
    estimating,
    generalized,
    linear,
    mixed,
    survival,
)
from sm_bayesfactor.readers.fits.statsmodels.common import check_fitted

TestName: TypeAlias = Literal["auto", "lr", "wald"]
_LEAST_SQUARES = ("statsmodels.OLS", "statsmodels.WLS", "statsmodels.GLS", "statsmodels.GLSAR")
#: What `bf_from_ols` takes.
OF_LEAST_SQUARES = (*_LEAST_SQUARES, "sm_bayesfactor.Estimates")

#: By the library and the name of a fit's model, or of the fit itself. Nothing is imported for this.
READERS: dict[str, Callable[[Any, str], Fit]] = {
    **dict.fromkeys(_LEAST_SQUARES, linear.read_linear),
    "statsmodels.GLM": generalized.read_generalized,
    "statsmodels.Logit": generalized.read_generalized,
    "statsmodels.Probit": generalized.read_generalized,
    "statsmodels.Poisson": generalized.read_generalized,
    "statsmodels.NegativeBinomial": discrete.read_negative_binomial,
    "statsmodels.MNLogit": discrete.read_multinomial,
    "statsmodels.OrderedModel": discrete.read_ordinal,
    "statsmodels.PHReg": survival.read_cox,
    "statsmodels.MixedLM": mixed.read_mixed,
    "statsmodels.GEE": estimating.read_gee,
    "statsmodels.RLM": estimating.read_rlm,
    "statsmodels.QuantReg": estimating.read_quantile,
}


def _name(thing: Any) -> str:
    """A subclass from elsewhere gets another name, since it may change what a fit means."""
    return f"{type(thing).__module__.partition('.')[0]}.{type(thing).__name__}"


def class_name(result: Any) -> str:
    model = None if isinstance(result, pd.DataFrame) else getattr(result, "model", None)
    if model is not None:
        return _name(model)
    if _name(result).startswith(("statsmodels.", "linearmodels.")) and hasattr(result, "fit"):
        raise TypeError(
            f"This {type(result).__name__} model is not fitted. Pass the result of its .fit()."
        )
    return _name(result)


def read_fit(result: Any, test: str = "auto") -> Fit:
    check_choice("test", test, get_args(TestName))
    name = class_name(result)
    if name not in READERS:
        raise TypeError(
            f"{name} is not supported. Expected the result of a statsmodels fit, or of one by "
            "pyfixest, linearmodels or lifelines. Any other fit can be given by its estimates, as "
            "in Estimates(fit.params, fit.cov_params(), n=200, df=195), where df is that of its t "
            "tests."
        )
    if name.startswith("statsmodels.") and hasattr(result, "model"):
        check_fitted(result)
    with np.errstate(all="ignore"):
        return READERS[name](result, test)
