"""The columns of result tables, each made in one place."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.core import sensitivity
from sm_bayesfactor.core.base import Prior, Test
from sm_bayesfactor.core.grades import grading_named
from sm_bayesfactor.core.numerics.arrays import Floats, Ints
from sm_bayesfactor.display import numbers
from sm_bayesfactor.display.wording import prior_labels

#: The columns of `BayesFactor.to_frame` that follow `test`.
STANDARD = (
    "statistic", "df_num", "df_denom", "n", "prior", "bf10", "log_bf10", "evidence", "p_value",
)  # fmt: skip
#: Those that `preview` shows. An exact p-value can cost far more than its Bayes factor.
PREVIEWED = tuple(name for name in STANDARD if name not in ("bf10", "p_value"))
_PREVIEW_ROWS = 20


def from_log(log_values: Any) -> Any:
    with np.errstate(over="ignore", under="ignore"):
        return np.exp(log_values)


def flat(values: Any, shape: tuple[int, ...]) -> Any:
    return np.broadcast_to(values, shape).flatten()


def _categorical(codes: Ints, scale: str, *, bound: bool = False) -> Any:
    categories = pd.Index(grading_named(scale).grades(bound=bound))
    return pd.Categorical.from_codes(codes.ravel(), categories, ordered=True)


def grades(log_bf10: Floats, scale: str, *, bound: bool = False) -> Any:
    return _categorical(grading_named(scale).codes(log_bf10), scale, bound=bound)


def column(
    name: str, test: Test, prior: Prior, log_bf10: Floats, scale: str, *, bound: bool
) -> Any:
    """One column, by its name in result tables."""
    shape = log_bf10.shape
    if name == "evidence":
        return grades(log_bf10, scale, bound=bound)
    if name == "prior":
        labels, codes = prior_labels(prior, shape, test.alternative, bound=bound)
        codes = np.where(np.isnan(log_bf10).ravel(), -1, codes)
        return pd.Index([*labels, ""]).array.take(codes, allow_fill=True)
    makers: dict[str, Callable[[], Any]] = {
        "statistic": lambda: test.value,
        "df_num": lambda: test.degrees[0],
        "df_denom": lambda: test.degrees[1],
        "n": lambda: test.n,
        "p_value": test.p_value,
        "bf10": lambda: from_log(log_bf10),
        "bf01": lambda: from_log(-log_bf10),
        "log_bf10": lambda: log_bf10,
        "two_log_bf10": lambda: 2 * log_bf10,
    }
    with np.errstate(all="ignore"):
        return flat(makers[name](), shape)


def curve(test: Test, prior: Prior, values: Floats, scale: str) -> pd.DataFrame:
    log_bf10 = sensitivity.curve(test, prior, values)
    names = ("bf10", "log_bf10", "two_log_bf10", "evidence")
    columns = {name: column(name, test, prior, log_bf10, scale, bound=False) for name in names}
    return pd.DataFrame({prior.dial.name: values, **columns})


def regions(test: Test, prior: Prior, scale: str) -> pd.DataFrame:
    best = float(sensitivity.maximum(test, prior)[0])
    ends, codes = sensitivity.regions(test, prior, grading_named(scale), best)
    return pd.DataFrame(
        {"lower": ends[:-1], "upper": ends[1:], "evidence": _categorical(codes, scale)}
    )


def label_texts(index: pd.Index) -> list[str]:
    return [", ".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in index]


def preview(frame: pd.DataFrame, *, bound: bool) -> tuple[str, str]:
    """The ends of a result table as text and as HTML, with BF10 printed from its log."""
    shown = frame.dropna(axis=1, how="all")
    if "reason" in shown and not (shown["reason"] != "").any():
        shown = shown.drop(columns="reason")
    heading = "BF10 at most" if bound else "BF10"
    options: dict[str, Any] = {
        "formatters": {heading: numbers.bayes_factor, "n": numbers.size},
        "float_format": numbers.general,
        "na_rep": "",
        "max_rows": _PREVIEW_ROWS,
    }
    shown = shown.rename(columns={"log_bf10": heading})
    return shown.to_string(**options), shown.to_html(**options)
