"""`df.bf` for Dask DataFrames. Importing this module registers it."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.analyses import tallies
from sm_bayesfactor.analyses.arms import Comparison
from sm_bayesfactor.analyses.counts.observations import chi2_of_columns
from sm_bayesfactor.analyses.means import Means
from sm_bayesfactor.analyses.ttest import TTest
from sm_bayesfactor.core.base import Prior
from sm_bayesfactor.core.grades import GradingName
from sm_bayesfactor.core.hypotheses import Alternative, Side
from sm_bayesfactor.core.likelihoods.proportions import Measure
from sm_bayesfactor.core.summaries.tables import Method
from sm_bayesfactor.display.extras import require
from sm_bayesfactor.readers.columns import as_list, plain_name
from sm_bayesfactor.readers.tables.rows import Source
from sm_bayesfactor.results.bayes_factor import BayesFactor
from sm_bayesfactor.tables.add import ADDED, Addition

_dask = require("dask", "dask")
_dataframe = require("dask.dataframe", "dask")
_FAN_IN = 8


def _stacked(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Where partitions found their own categories, the order must not rest on which came first."""
    stack: pd.DataFrame = _dataframe.dispatch.concat(list(parts), ignore_index=True)
    for name, column in stack.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            found = column.cat.categories
            if not all(part[name].cat.categories.equals(found) for part in parts):
                stack[name] = column.cat.reorder_categories(found.sort_values())
    return stack


def _merge(parts: list[list[pd.DataFrame]]) -> list[pd.DataFrame]:
    return [tallies.merged(_stacked(alike)) for alike in zip(*parts, strict=True)]


def _counted(data: pd.DataFrame, keys: list[Hashable], counts: Hashable) -> list[pd.DataFrame]:
    return [tallies.count_rows(data, keys, counts)]


def _measured(data: pd.DataFrame, test: TTest) -> list[pd.DataFrame]:
    return [tallies.pooled(data, test.keys, test.moments_of_rows(data), np.ones(len(data)))]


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

    @property
    def _empty(self) -> pd.DataFrame:
        """The columns and their types, with no rows."""
        empty: pd.DataFrame = _dataframe.utils.make_meta(self._data)
        return empty

    def _reduce(
        self, names: list[Hashable], tally: Callable[[pd.DataFrame], list[pd.DataFrame]]
    ) -> list[pd.DataFrame]:
        """Tally each partition, and merge the tallies in a tree."""
        tally(self._empty)  # a wrong name fails here, before any work
        wanted = set(map(plain_name, names))
        data = self._data[[name for name in self._data.columns if plain_name(name) in wanted]]
        parts = [_dask.delayed(tally)(partition) for partition in data.to_delayed()]
        while len(parts) > 1:
            starts = range(0, len(parts), _FAN_IN)
            parts = [_dask.delayed(_merge)(parts[i : i + _FAN_IN]) for i in starts]
        return list(parts[0].compute())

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
        (long,) = self._reduce([*keys, counts], partial(_counted, keys=keys, counts=counts))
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
            source=self._empty if counts is None else None,
        )

    def ttest(
        self,
        value: Hashable,
        group: Hashable = None,
        *,
        subject: Hashable = None,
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
        means = Means(Side.named(alternative), prior, mu, equal_var)
        test = TTest(
            value=value,
            group=group,
            subject=subject,
            paired_with=paired_with,
            by=as_list(by),
            levels=levels,
            means=means,
        )
        (pooled,) = self._reduce([value, paired_with, *test.keys], partial(_measured, test=test))
        return test.finish(pooled, *tallies.stored_moments(pooled))

    def compare(
        self,
        columns: Hashable | Sequence[Hashable] = None,
        group: Hashable = None,
        control: Hashable = None,
        by: Hashable | Sequence[Hashable] = None,
        measure: Measure = "difference",
        *,
        prior: Prior | None = None,
        alternative: Alternative = "two-sided",
        scale: GradingName = "kass-raftery",
        interval: float = 0.95,
    ) -> pd.DataFrame:
        """Tally every column on the cluster in one pass, and test here. This computes at once.

        Examples
        --------
        >>> import dask.dataframe as dd, sm_bayesfactor.dask
        >>> data = dd.from_pandas(sm.datasets.spector.load_pandas().data, npartitions=3)
        >>> data.bf.compare(["GPA", "GRADE"], "PSI", control=0)["estimate"].round(2).tolist()
        [0.04, 0.4]
        """
        request = Comparison(
            columns=columns,
            group=group,
            control=control,
            by=as_list(by),
            measure=measure,
            prior=prior,
            side=Side.named(alternative),
            scale=scale,
            interval=interval,
        )
        names = request.names(self._empty)
        return request.finish(names, self._reduce([*names, group, *request.by], request.tally))

    def add(
        self,
        *,
        t: Source = None,
        z: Source = None,
        f: Source = None,
        chi2: Source = None,
        r: Source = None,
        estimate: Source = None,
        se: Source = None,
        ci: Sequence[Source] | None = None,
        level: float = 0.95,
        ratio: bool | None = None,
        df: Source = None,
        df_num: Source = None,
        df_denom: Source = None,
        n: Source = None,
        n2: Source = None,
        epsilon: Source = None,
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
        sources: dict[str, Any] = {"t": t, "z": z, "f": f, "chi2": chi2, "r": r, "epsilon": epsilon}
        sources |= {"estimate": estimate, "se": se, "ci": ci, "n": n, "n2": n2}
        sources |= {"df": df, "df_num": df_num, "df_denom": df_denom}
        addition = Addition(
            sources=sources,
            prior=prior,
            alternative=alternative,
            ratio=ratio,
            level=level,
            scale=scale,
            columns=columns,
        )
        addition.check_by_row(self._empty)
        return self._data.map_partitions(addition.of_partition, meta=addition(self._empty))


require("dask.dataframe.extensions", "dask").register_dataframe_accessor("bf")(
    DaskDataFrameAccessor
)
