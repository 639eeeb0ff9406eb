"""Bayes factors from test statistics, for pandas and statsmodels.

Importing the package registers the ``.bf`` accessor on DataFrame and Series.
"""

import pandas as _pd

from sm_bayesfactor.accessor import DataFrameAccessor, SeriesAccessor
from sm_bayesfactor.adapters.bare import (
    bf_bound,
    bf_from_binomial,
    bf_from_chi2,
    bf_from_f,
    bf_from_r,
    bf_from_t,
    bf_from_z,
)
from sm_bayesfactor.adapters.counts.crosstab import bf_from_crosstab
from sm_bayesfactor.adapters.models.hypotheses import bf_from_model, bf_from_ols
from sm_bayesfactor.adapters.planning import Plan
from sm_bayesfactor.adapters.studies import BinomialPlan, Chi2Plan, FPlan, TTestPlan
from sm_bayesfactor.binomial_result import BinomialBayesFactor
from sm_bayesfactor.core.base import Prior
from sm_bayesfactor.core.binomial import Beta
from sm_bayesfactor.core.gunel_dickey import GunelDickey
from sm_bayesfactor.core.mixtures import JZS, HyperG, HyperGN
from sm_bayesfactor.core.priors import Dirichlet, EffectSize, EmpiricalBayes, GPrior, Moment
from sm_bayesfactor.core.quadrature import ConvergenceError
from sm_bayesfactor.result import BayesFactor
from sm_bayesfactor.tables.compare import bf_compare
from sm_bayesfactor.tables.models import bf_table
from sm_bayesfactor.tables.side_by_side import bf_summary_col

__version__ = "0.2.0"
__all__ = [
    "JZS",
    "BayesFactor",
    "Beta",
    "BinomialBayesFactor",
    "BinomialPlan",
    "Chi2Plan",
    "ConvergenceError",
    "DataFrameAccessor",
    "Dirichlet",
    "EffectSize",
    "EmpiricalBayes",
    "FPlan",
    "GPrior",
    "GunelDickey",
    "HyperG",
    "HyperGN",
    "Moment",
    "Plan",
    "Prior",
    "SeriesAccessor",
    "TTestPlan",
    "bf_bound",
    "bf_compare",
    "bf_from_binomial",
    "bf_from_chi2",
    "bf_from_crosstab",
    "bf_from_f",
    "bf_from_model",
    "bf_from_ols",
    "bf_from_r",
    "bf_from_t",
    "bf_from_z",
    "bf_summary_col",
    "bf_table",
]

_pd.api.extensions.register_dataframe_accessor("bf")(DataFrameAccessor)
_pd.api.extensions.register_series_accessor("bf")(SeriesAccessor)
