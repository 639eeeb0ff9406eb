"""`df.bf` for Dask DataFrames. Importing this module registers it."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from sm_bayesfactor.analyses import tallies
from sm_bayesfactor.analyses.counts.observations import chi2_of_columns
from sm_bayesfactor.analyses.means import TTest
from sm_bayesfactor.core.base import Alternative, Prior
from sm_bayesfactor.core.grades import GradingName
from sm_bayesfactor.core.summaries.tables import Method
from sm_bayesfactor.display.extras import require
from sm_bayesfactor.readers.columns import as_list, plain_name
from sm_bayesfactor.results.bayes_factor import BayesFactor
from sm_bayesfactor.tables.add import ADDED, Addition, Source

_dask = require("dask", "dask")
_dataframe = require("dask.dataframe", "dask")
_FAN_IN = 8


def _merge(
    parts: list[pd.DataFrame], condense: Callable[[pd.DataFrame], pd.DataFrame]
) -> pd.DataFrame:
    return condense(_dataframe.dispatch.concat(parts, ignore_index=True))


class DaskDataFrameAccessor:
    """The ``.bf`` of a Dask DataFrame. Arguments and results are those of `DataFrameAccessor`.

    Examples
    --------
    >>> import dask.dataframe as dd, sm_bayesfactor.dask
    >>> data = pd.DataFrame({"t": [0.5, 4.0]})
    >>> dd.from_pandas(data, npartitions=2).bf.add(t="t", df=29, n=30).compute()["bf10"].round(1)
    0      0.2
    1    100.4
    Name: bf10, dtype: float64
    """

    def __init__(self, data: Any) -> None:
        self._data = data

    def _reduce(
        self,
        names: list[Hashable],
        tally: Callable[[pd.DataFrame], pd.DataFrame],
        condense: Callable[[pd.DataFrame], pd.DataFrame],
    ) -> pd.DataFrame:
        """Tally each partition, and merge the tallies in a tree."""
        tally(self._data._meta)  # a wrong name fails here, before any work
        wanted = set(map(plain_name, names))
        data = self._data[[name for name in self._data.columns if plain_name(name) in wanted]]
        parts = [_dask.delayed(tally)(partition) for partition in data.to_delayed()]
        while len(parts) > 1:
            starts = range(0, len(parts), _FAN_IN)
            parts = [_dask.delayed(_merge)(parts[i : i + _FAN_IN], condense) for i in starts]
        return pd.DataFrame(parts[0].compute())

    def chi2(
        self,
        row: Hashable,
        col: Hashable,
        *,
        counts: Hashable = None,
        by: Hashable | Sequence[Hashable] = None,
        strata: Hashable | Sequence[Hashable] = None,
        c: float | None = None,
        prior: Prior | None = None,
        method: Method = "auto",
    ) -> BayesFactor:
        """Count on the cluster, and test the counts here. This computes at once.

        Examples
        --------
        >>> import dask.dataframe as dd, sm_bayesfactor.dask
        >>> data = pd.DataFrame({"a": list("xxyy"), "b": list("uvuv"), "n": [12, 3, 4, 11]})
        >>> round(dd.from_pandas(data, npartitions=2).bf.chi2("a", "b", counts="n").log_bf10, 4)
        2.6972
        """
        keys = [row, col, *as_list(by), *as_list(strata)]
        tally = partial(tallies.count_rows, keys=keys, counts=counts)
        condense = partial(tallies.count_rows, keys=keys, counts=tallies.ROWS)
        long = self._reduce([*keys, counts], tally, condense)
        return chi2_of_columns(
            long,
            row,
            col,
            counts=tallies.ROWS,
            by=by,
            strata=strata,
            c=c,
            prior=prior,
            method=method,
            margins=False if counts is None else None,
        )

    def ttest(
        self,
        value: Hashable,
        group: Hashable = None,
        *,
        paired_with: Hashable = None,
        mu: float = 0,
        by: Hashable | Sequence[Hashable] = None,
        levels: Sequence[Hashable] | None = None,
        equal_var: bool = False,
        alternative: Alternative = "two-sided",
        prior: Prior | None = None,
    ) -> BayesFactor:
        """Take moments on the cluster, and test them here. This computes at once.

        Examples
        --------
        >>> import dask.dataframe as dd, sm_bayesfactor.dask
        >>> data = pd.DataFrame({"gain": [1.2, 0.4, 1.9, 0.8, 1.1, 1.5]})
        >>> dd.from_pandas(data, npartitions=3).bf.ttest("gain").evidence()
        'positive for H1'
        """
        test = TTest(
            value, group, paired_with, as_list(by), levels, mu, equal_var, alternative, prior
        )
        pooled = self._reduce(
            [value, paired_with, *test.keys],
            partial(tallies.moments_of_rows, test=test),
            partial(tallies.merge_moments, keys=test.keys),
        )
        return test.finish(pooled, *tallies.stored_moments(pooled))

    def add(
        self,
        *,
        t: Source = None,
        z: Source = None,
        f: Source = None,
        chi2: Source = None,
        estimate: Source = None,
        se: Source = None,
        df: Source = None,
        df_num: Source = None,
        df_denom: Source = None,
        n: Source = None,
        n2: Source = None,
        prior: Prior | None = None,
        alternative: Alternative | None = None,
        scale: GradingName = "kass-raftery",
        columns: Sequence[str] = ADDED,
    ) -> Any:
        """Add Bayes factor columns lazily, partition by partition.

        Each input is a column name or one number. Tables whose rows depend on each other, such as
        an ANOVA table, are refused: they are small, so compute them first.

        Examples
        --------
        >>> import dask.dataframe as dd, sm_bayesfactor.dask
        >>> data = dd.from_pandas(pd.DataFrame({"z": [0.5, 4.0]}), npartitions=2)
        >>> list(data.bf.add(z="z", n=500, columns=["log_bf10"]).columns)
        ['z', 'log_bf10']
        """
        sources = {"t": t, "z": z, "f": f, "chi2": chi2, "estimate": estimate, "se": se}
        sources |= {"df": df, "df_num": df_num, "df_denom": df_denom, "n": n, "n2": n2}
        addition = Addition(sources, None, prior, alternative, scale, columns)
        addition.check_by_row(self._data._meta)
        return self._data.map_partitions(addition, meta=addition(self._data._meta))


require("dask.dataframe.extensions", "dask").register_dataframe_accessor("bf")(
    DaskDataFrameAccessor
)
