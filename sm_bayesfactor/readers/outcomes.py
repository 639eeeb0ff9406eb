"""Columns of outcomes, whose kind is told from their values: numbers, yes or no, or categories."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from sm_bayesfactor.core.numerics.arrays import Bools, Floats, refuse
from sm_bayesfactor.readers.columns import get_column
from sm_bayesfactor.readers.numbers import parse_numbers

_WORDS = {"true": 1, "false": 0}


def numbers_or_truths(series: pd.Series) -> tuple[Floats, Bools]:
    """`parse_numbers`, with the words True and False as 1 and 0."""
    if series.dtype.kind not in "biuf":
        cells = [_WORDS.get(str(cell).strip().lower(), cell) for cell in series]
        series = pd.Series(cells, index=series.index, dtype=object)
    return parse_numbers(series)


def is_measured(values: Floats) -> Bools:
    """Which values are neither 0, 1 nor missing."""
    return np.asarray((values != 0) & (values != 1) & ~np.isnan(values))


def zeros_and_ones(series: pd.Series, remedy: str) -> Floats:
    values, unread = numbers_or_truths(series)
    bad = unread | is_measured(values)
    if bad.any():
        message = f"The outcomes must be True and False, or 1 and 0. {remedy}"
        refuse(bad, series.astype(str).to_numpy(dtype=object), message, series.index)
    return values


def events(data: pd.DataFrame, name: Hashable) -> Floats:
    remedy = f"Say which value of {name!r} is the event, as in df[{name!r}].eq(2)"
    return zeros_and_ones(get_column(data, name), remedy)
