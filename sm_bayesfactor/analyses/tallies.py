"""Small frames that stand for many rows, and that can be merged: counts, or moments, by label."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from sm_bayesfactor.analyses.counts.observations import read_counts
from sm_bayesfactor.analyses.means import TTest
from sm_bayesfactor.core.numerics.arrays import Floats, Ints, floats
from sm_bayesfactor.core.summaries.samples import Moments
from sm_bayesfactor.core.summaries.tables import pair_up, total
from sm_bayesfactor.readers.columns import exact_names, get_column

#: The column that holds how many observations a row stands for.
ROWS = "<rows>"
_MOMENTS = [f"<{name}>" for name in Moments._fields]


def _distinct(data: pd.DataFrame, keys: list[Hashable]) -> tuple[Ints, pd.DataFrame]:
    """The distinct rows of the key columns, missing labels included, and which each row is."""
    columns = [get_column(data, key) for key in exact_names(data, keys)]
    owner: Ints = np.zeros(len(data), dtype=np.intp)
    for column in columns:
        owner = pair_up(owner, pd.factorize(column)[0] + 1)[0]
    example = np.zeros(owner.max(initial=-1) + 1, dtype=np.intp)
    example[owner] = np.arange(len(data))
    labels = {column.name: column.array.take(example) for column in columns}
    return owner, pd.DataFrame(labels, index=range(len(example)))


def count_rows(data: pd.DataFrame, keys: list[Hashable], counts: Hashable) -> pd.DataFrame:
    owner, tally = _distinct(data, keys)
    tally[ROWS] = floats(np.bincount(owner, read_counts(data, counts, keys)))
    return tally


def _pooled(
    data: pd.DataFrame, keys: list[Hashable], moments: Moments, rows: Floats
) -> pd.DataFrame:
    owner, tally = _distinct(data, keys)
    columns = dict(zip(_MOMENTS, moments.pool(owner, len(tally)), strict=True))
    return tally.assign(**columns, **{ROWS: total(owner, rows, len(tally))})


def moments_of_rows(data: pd.DataFrame, test: TTest) -> pd.DataFrame:
    return _pooled(data, test.keys, test.moments_of_rows(data), np.ones(len(data)))


def stored_moments(tally: pd.DataFrame) -> tuple[Moments, Floats]:
    return Moments(*(tally[name].to_numpy() for name in _MOMENTS)), tally[ROWS].to_numpy()


def merge_moments(tally: pd.DataFrame, keys: list[Hashable]) -> pd.DataFrame:
    return _pooled(tally, keys, *stored_moments(tally))
