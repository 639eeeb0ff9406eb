"""The reporting tables that `add` knows, as data. A new one is one more entry in `LAYOUTS`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.core.numerics.arrays import Floats
from sm_bayesfactor.readers.columns import get_column, plain_name, refuse_unsplit

#: Inputs by role: t, z, f, chi2, df_num, df_denom, n; "t_or_z" where a table does not say.
Inputs = Mapping[str, Floats]
_LABELS = ("source", "term", "unnamed: 0", "index", "")
_RESIDUAL = ("residual", "residuals", "within", "error")


def keys(labels: Any) -> Any:
    return np.array([plain_name(label) for label in labels], dtype=object)


def _row_names(table: pd.DataFrame, *wanted: str) -> Any:
    """The row labels, from the index level or label column in which one of these stands."""
    places = [table.index.get_level_values(level) for level in range(table.index.nlevels)]
    places += [pd.Index(column) for name, column in table.items() if plain_name(name) in _LABELS]
    names = (keys(place) for place in places)
    return next((found for found in names if set(found) & set(wanted)), np.full(len(table), ""))


def _from_residual_row(table: pd.DataFrame, read: Inputs) -> Inputs:
    names, untested = _row_names(table, *_RESIDUAL), np.isnan(read["f"])
    residual = np.isin(names, _RESIDUAL) & untested
    if np.count_nonzero(residual) != 1:
        return {}
    has_intercept = np.isin(names, ("intercept", "(intercept)", "1")).any()
    df = np.where((names == "total") & untested, 0, read["df_num"])
    return {"df_denom": df[residual][0], "n": np.nansum(df) + (not has_intercept)}


def _subjects(table: pd.DataFrame, read: Inputs) -> Inputs:
    n = read["df_denom"] / read["df_num"] + 1
    return {"n": n} if np.allclose(n, np.round(n), atol=0.01, rtol=0, equal_nan=True) else {}


def _subjects_from_error_row(table: pd.DataFrame, read: Inputs) -> Inputs:
    found = _from_residual_row(table, read)
    return found and {"df_denom": found["df_denom"], **_subjects(table, {**read, **found})}


def _one_way(table: pd.DataFrame, read: Inputs) -> Inputs:
    """Welch's fractional degrees of freedom do not tell n."""
    whole = not np.any(read["df_denom"] % 1 > 0)
    return {"n": read["df_num"] + read["df_denom"] + 1} if whole else {}


def _between_subjects(table: pd.DataFrame, read: Inputs) -> Inputs:
    complete = len(table) == 3 and _row_names(table, "interaction")[-1] == "interaction"
    return {"n": read["df_num"][0] + read["df_denom"][0] + 1} if complete else {}


def _last_model(table: pd.DataFrame, read: Inputs) -> Inputs:
    return {"df_denom": get_column(table, "df_resid").dropna().to_numpy(dtype=float)[-1:]}


def _stored_df(table: pd.DataFrame, read: Inputs) -> Inputs:
    df = getattr(table, "df_resid_", None)
    return {} if df is None else {"df_denom": np.asarray(df, dtype=float)}


@dataclass(frozen=True)
class Layout:
    name: str
    #: The column that holds each role.
    roles: Mapping[str, str]
    #: Further columns that tell this table from others.
    marks: tuple[str, ...] = ()
    #: What else follows from the table as a whole.
    derive: Callable[[pd.DataFrame, Inputs], Inputs] | None = None
    #: Whether statsmodels builds it without regard to weights and robust covariance.
    sequential: bool = False
    #: Whether its chi-squared is that of a count table, and not of a model.
    counts: bool = False
    #: Whether its t is that of one or two samples.
    samples: bool = False


_ANOVA = {"f": "F", "df_num": "df"}
_DDOF = {"f": "F", "df_num": "ddof1", "df_denom": "ddof2"}

#: The first that matches is taken.
LAYOUTS = (
    Layout(
        "anova_lm of several models",
        {"f": "F", "df_num": "df_diff"},
        ("df_resid",),
        _last_model,
        sequential=True,
    ),
    Layout("anova_lm, type I", _ANOVA, ("mean_sq",), _from_residual_row, sequential=True),
    Layout("pingouin rm_anova, detailed", _ANOVA, ("Source", "eps"), _subjects_from_error_row),
    Layout("an ANOVA table", _ANOVA, (), _from_residual_row),
    Layout("AnovaRM", {"f": "F Value", "df_num": "Num DF", "df_denom": "Den DF"}, (), _subjects),
    Layout(
        "wald_test_terms", {"f": "statistic", "df_num": "df_constraint", "df_denom": "df_denom"}
    ),
    Layout("wald_test_terms", {"chi2": "statistic", "df_num": "df_constraint"}),
    Layout("wald_test_terms", {"f": "F", "df_num": "df constraint", "df_denom": "df denom"}),
    Layout("wald_test_terms", {"chi2": "chi2", "df_num": "df constraint"}),
    Layout("summary2", {"t": "t"}, ("Coef.", "Std.Err.")),
    Layout("summary2", {"z": "z"}, ("Coef.", "Std.Err.")),
    Layout("t_test", {"t": "t"}, ("coef", "std err")),
    Layout("t_test", {"z": "z"}, ("coef", "std err")),
    Layout(
        "pingouin t test", {"t": "T", "df_denom": "dof", "alternative": "alternative"}, samples=True
    ),
    Layout("pingouin rm_anova", _DDOF, ("eps",), _subjects),
    Layout("pingouin anova", _DDOF, (), _one_way),
    Layout(
        "pingouin mixed_anova",
        {"f": "F", "df_num": "DF1", "df_denom": "DF2"},
        ("Source", "eps"),
        _between_subjects,
    ),
    Layout("pingouin chi2_independence", {"chi2": "chi2", "df_num": "dof"}, counts=True),
    Layout("pingouin linear_regression", {"t": "T"}, ("coef", "se"), _stored_df),
    Layout("pingouin logistic_regression", {"z": "z"}, ("coef", "se")),
    Layout("pyfixest tidy", {"t": "t value"}, ("Estimate", "Std. Error")),
    Layout(
        "broom ANOVA", {"f": "statistic", "df_num": "df"}, ("term", "sumsq"), _from_residual_row
    ),
    Layout("broom coefficients", {"t_or_z": "statistic"}, ("estimate", "std.error")),
    Layout("broom ANOVA", {"f": "statistic", "df_num": "df"}, ("term",), _from_residual_row),
)


def recognise(table: pd.DataFrame) -> Layout:
    present = {plain_name(name) for name in table.columns}
    for layout in LAYOUTS:
        if present >= {plain_name(name) for name in (*layout.roles.values(), *layout.marks)}:
            return layout
    refuse_unsplit(table)
    raise ValueError(
        f"The columns {list(table.columns)} match no table that add() knows. Name them, as in "
        "add(t='t', df='df', n='n'), add(f=, df_num=, df_denom=, n=), add(chi2=, df=, n=), "
        "add(z=, n=) or add(estimate=, se=, n=)."
    )
