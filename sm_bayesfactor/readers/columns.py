"""The columns of a frame, by the names that users give them."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.core.numerics.arrays import LARGEST, Floats, refuse
from sm_bayesfactor.core.phrases import listing
from sm_bayesfactor.core.summaries.samples import Moments
from sm_bayesfactor.readers.numbers import to_floats


def as_list(names: Any) -> list[Hashable]:
    """None, one column name, or several."""
    if names is None:
        return []
    return list(names) if pd.api.types.is_list_like(names) else [names]


def plain_name(name: object) -> str:
    """A name without its letter case and the spaces around it."""
    return str(name).strip().casefold()


def refuse_unsplit(data: pd.DataFrame) -> None:
    if data.shape[1] == 1 and {";", "\t"} & set(str(data.columns[0])):
        raise ValueError(
            f"The frame has one column, {data.columns[0]!r}. Give read_csv the file's separator "
            "with sep=."
        )


def has_column(data: pd.DataFrame, name: str) -> bool:
    return plain_name(name) in map(plain_name, data.columns)


def get_column(data: pd.DataFrame, name: Any) -> pd.Series:
    """A column or an index level, by its exact name or else by its plain one."""
    if not pd.api.types.is_hashable(name) or isinstance(name, pd.Series):
        raise TypeError(f"Give one column by its name; got a {type(name).__name__}.")
    if name in data.columns:
        column = data[name]
        if isinstance(column, pd.DataFrame) and data.columns.nlevels > 1:
            raise ValueError(f"{name!r} heads several columns. Name one by its whole tuple.")
        if isinstance(column, pd.DataFrame):
            raise ValueError(f"Several columns are named {name!r}. Rename all but one.")
        return column
    if name is not None and name in data.index.names:
        level = list(data.index.names).index(name)
        return pd.Series(data.index.get_level_values(level), index=data.index, name=name)
    alike = [label for label in data.columns if plain_name(label) == plain_name(name)]
    if len(alike) > 1:
        raise ValueError(f"{name!r} could be any of the columns {alike}. Give its exact name.")
    if not alike:
        refuse_unsplit(data)
        raise ValueError(
            f"There is no column {name!r}. The columns are {listing(map(repr, data.columns), 30)}."
        )
    return get_column(data, alike[0])


def exact_names(data: pd.DataFrame, names: Iterable[Hashable]) -> list[Hashable]:
    """The names as the frame spells them. None stays, and no column may be named twice."""
    found = [None if name is None else get_column(data, name).name for name in names]
    for name, count in Counter(found).items():
        if name is not None and count > 1:
            raise ValueError(f"Column {name!r} is given twice. Each column can have one role.")
    return found


def measurements(data: pd.DataFrame, name: Hashable) -> Floats:
    """A column of finite numbers, with NaN where one is missing."""
    values = to_floats(get_column(data, name), f"Column {name!r}")
    message = (
        f"Column {name!r} must be finite, and at most {LARGEST:g} in size. Rescale it, or set such "
        "values to NaN to drop them"
    )
    refuse(np.abs(values) > LARGEST, values, message, data.index)
    return values


def coarseness(column: pd.Series) -> float:
    """The column's rounding error, over that of an ordinary float."""
    dtype: Any = getattr(column.dtype, "numpy_dtype", column.dtype)
    if dtype.kind != "f":
        return 1.0
    return max(float(np.finfo(dtype).eps) / float(np.finfo(float).eps), 1.0)


def read_moments(data: pd.DataFrame, name: Hashable) -> Moments:
    """Each measurement as a sample of one."""
    values = measurements(data, name)
    return Moments.of_values(values, np.abs(values) * coarseness(get_column(data, name)))


def ordinals(data: pd.DataFrame, name: Hashable) -> Floats:
    """`measurements`, or the positions in an ordered categorical."""
    column = get_column(data, name)
    if not isinstance(column.dtype, pd.CategoricalDtype):
        try:
            return measurements(data, name)
        except ValueError as error:
            raise ValueError(f"{error} Labels must be an ordered categorical.") from error
    if column.dtype.ordered:
        return np.where(column.isna(), np.nan, column.cat.codes)
    if column.dtype.categories.dtype.kind not in "biuf":
        raise ValueError(
            f"Column {name!r} has labels with no order. Make it an ordered categorical, as in "
            "pd.Categorical(values, ['low', 'mid', 'high'], ordered=True)."
        )
    return measurements(data, name)
