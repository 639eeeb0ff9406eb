"""Correlations between columns, each pair on the rows where both are present."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.analyses.reasons import first_reason, only
from sm_bayesfactor.core.base import SIDES
from sm_bayesfactor.core.likelihoods.correlation import Correlation, StretchedBeta
from sm_bayesfactor.core.numerics.arrays import check_choice
from sm_bayesfactor.display.wording import Wording, compared
from sm_bayesfactor.readers.columns import as_list, measurements
from sm_bayesfactor.readers.labels import pairs_of
from sm_bayesfactor.results.bayes_factor import BayesFactor


def correlations(
    data: pd.DataFrame, columns: Any, *, against: Hashable, kappa: float, alternative: str
) -> BayesFactor:
    check_choice("alternative", alternative, SIDES)
    names = as_list(columns)
    if columns is None:
        names = [name for name, column in data.items() if column.dtype.kind in "iuf"]
    pairs, index = pairs_of(data, names, against)
    position = {name: i for i, name in enumerate(dict.fromkeys(n for pair in pairs for n in pair))}
    values = pd.DataFrame({i: measurements(data, name) for name, i in position.items()})
    first, second = np.array([[position[name] for name in pair] for pair in pairs]).T
    seen = values.notna().to_numpy(dtype=float)
    n = (seen.T @ seen)[first, second]
    # Centring keeps the digits of data that lie far from zero.
    r = (values - values.mean()).corr().to_numpy()[first, second]
    reasons = first_reason({
        "fewer than three rows have both values": n < 3,
        "a column is constant": np.isnan(r),
        "the correlation is perfect, so BF10 has no finite value": np.abs(r) > 1 - 1e-14,
    })  # fmt: skip
    wording = Wording("correlation", *compared("the correlation", "0", alternative))
    test = Correlation(only(r, reasons, index), np.where(n < 3, np.nan, n), alternative)
    details = {"n_dropped": (len(data) - n).astype(np.int64), "reason": reasons}
    return BayesFactor._of(test, StretchedBeta(kappa), wording, index, **details)
