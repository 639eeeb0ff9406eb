"""Tests that cannot be made: an error for a single one, NaN and a reason among many."""

from typing import Any

import numpy as np
import pandas as pd


def first_reason(conditions: dict[str, Any]) -> Any:
    """For each test, the first text whose condition holds, or ""."""
    codes = np.select(list(conditions.values()), range(1, len(conditions) + 1), 0)
    return np.array(["", *conditions], dtype=object)[codes]


def only(values: Any, reasons: Any, index: pd.Index | None) -> Any:
    """The values, with NaN where there is a reason. Without an index, one value or an error."""
    if index is not None:
        return np.where(reasons == "", values, np.nan)
    if reasons[0]:
        raise ValueError(f"No test is possible: {reasons[0]}.")
    return values[0]


def details_of(columns: dict[str, Any], reasons: Any, index: pd.Index | None) -> dict[str, Any]:
    """A result's further columns, with the reasons. Without an index, the one test's values."""
    if index is None:
        return {name: values[0] for name, values in columns.items()}
    return {**columns, "reason": reasons}
