"""Numbers as users hold them: scalars, lists, Series, nullable types and text."""

from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sm_bayesfactor.core.arrays import Bools, Floats, refuse
from sm_bayesfactor.display.wording import listing

#: A number, or a list, array or Series of numbers.
Numeric: TypeAlias = ArrayLike | pd.Series

_BLANKS = ["", "-", "\u2013", "\u2014", ".", "na", "n/a", "nan", "none", "null", "nr"]
_SIGNS = str.maketrans({"\u2212": "-", "\u2013": "-"})


def _plain(value: Any) -> Any:
    """A cell as a number, or as text for pandas to parse."""
    if isinstance(value, np.ndarray) and value.size == 1:
        return value.item()
    if isinstance(value, str):
        text = value.strip().removeprefix("'")
        return None if text.lower() in _BLANKS else text.translate(_SIGNS).rstrip("* ") or text
    if isinstance(value, Real):
        return float(value)
    return None if value is None or value is pd.NA else str(value)


def parse_numbers(values: pd.Series) -> tuple[Floats, Bools]:
    """A new array of floats, with NaN for blanks, and a mask of the cells that are not numbers."""
    if values.dtype.kind in "biuf":
        numbers = values.to_numpy(dtype=float, na_value=np.nan, copy=True)
        return numbers, np.zeros(len(values), dtype=bool)
    cells = pd.Series([_plain(value) for value in values], dtype=object)
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(
        dtype=float, na_value=np.nan, copy=True
    )
    return numbers, np.isnan(numbers) & cells.notna().to_numpy()


def to_floats(values: Any, name: str) -> Floats:
    """A private copy as floats. Text that is not plainly a number is an error."""
    if values is None or isinstance(values, pd.DataFrame | dict | set):
        raise TypeError(
            f"{name} must be a number, an array or a Series; got {type(values).__name__}."
        )
    if isinstance(values, pd.Series):
        series, shape = values, values.shape
    else:
        array = (
            np.ma.filled(values.astype(float), np.nan) if np.ma.isMA(values) else np.array(values)
        )
        if array.dtype.kind in "biuf":
            return array.astype(float, copy=False)
        series, shape = pd.Series(array.ravel(), dtype=object), array.shape
    numbers, bad = parse_numbers(series)
    if bad.any():
        message = (
            f"{name} must hold plain numbers, with a decimal point and no thousands separator "
            "(read_csv has decimal= and thousands=). Correct or blank the cell"
        )
        texts = np.array([str(value) for value in series], dtype=object).reshape(shape)
        refuse(bad.reshape(shape), texts, message, series.index)
    return numbers.reshape(shape)


def align(**inputs: Any) -> tuple[list[Floats], pd.Index | None]:
    """The inputs as arrays that broadcast, in the order of the first Series, and its index."""
    index, owner, arrays = None, "", []
    for name, values in inputs.items():
        ordered = values
        if isinstance(values, pd.Series):
            if index is None:
                index, owner = values.index.copy(), name
            elif not index.equals(values.index):
                unique = index.is_unique and values.index.is_unique
                if not (unique and len(index) == len(values) and index.isin(values.index).all()):
                    raise ValueError(
                        f"{owner} and {name} have different indexes. Give them the same labels, "
                        "or pass .to_numpy() to pair them by position."
                    )
                ordered = values.reindex(index)
        arrays.append(to_floats(ordered, name))
        arrays[-1].flags.writeable = False
    try:
        shape = np.broadcast(0, *arrays).shape
    except ValueError:
        shape = None
    if shape is None or (index is not None and shape != index.shape):
        shapes = listing(
            f"{name} {array.shape}" for name, array in zip(inputs, arrays, strict=True)
        )
        raise ValueError(
            f"The shapes do not match: {shapes}. Give one value, or one for each test."
        )
    return arrays, index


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


def get_column(data: pd.DataFrame, name: Any) -> pd.Series:
    """A column or an index level, by its exact name or else by its plain one."""
    if not pd.api.types.is_hashable(name) or isinstance(name, pd.Series):
        raise TypeError(f"Give one column by its name; got a {type(name).__name__}.")
    if name in data.columns:
        column = data[name]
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
    for position, name in enumerate(found):
        if name is not None and name in found[:position]:
            raise ValueError(f"Column {name!r} is given twice. Each column can have one role.")
    return found


def measurements(data: pd.DataFrame, name: Hashable) -> Floats:
    """A column of finite numbers, with NaN where one is missing."""
    values = to_floats(get_column(data, name), f"Column {name!r}")
    message = f"Column {name!r} must be finite. Set such values to NaN to drop them"
    refuse(np.isinf(values), values, message, data.index)
    return values
