"""The bare numbers of published tests: scalars, arrays or Series, broadcast together."""

from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.core.numerics.arrays import LARGEST, refuse
from sm_bayesfactor.readers.numbers import align

#: These may be None.
_OPTIONAL = ("n2", "c", "tau_star", "kappa")
_POSITIVE = ("n", "n1", "n2", "se", "df", "df_num", "df_denom", "tau_star", "kappa")
_NOT_NEGATIVE = ("c", "sd1", "sd2")


def read_inputs(**inputs: Any) -> tuple[dict[str, Any], pd.Index | None]:
    """Align the inputs, and check that each is finite and, by its name, in range."""
    given = {name: v for name, v in inputs.items() if v is not None or name not in _OPTIONAL}
    for name, values in given.items():
        if hasattr(values, "pvalue") and hasattr(values, "statistic"):  # a result of scipy's
            given[name] = values.pvalue if name == "p_value" else values.statistic
    arrays, index = align(**given)
    for name, values in zip(given, arrays, strict=True):
        refuse(np.abs(values) > LARGEST, values, f"{name} must be finite", index)
        if name in _POSITIVE:
            refuse(values <= 0, values, f"{name} must be above 0", index)
        elif name in _NOT_NEGATIVE:
            refuse(values < 0, values, f"{name} must be at least 0", index)
    return dict.fromkeys(inputs) | dict(zip(given, arrays, strict=True)), index
