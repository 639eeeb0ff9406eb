"""Bayes factor columns for a table of test statistics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from sm_bayesfactor.analyses.defaults import joint_prior
from sm_bayesfactor.analyses.models.coefficients import class_name, read_fit
from sm_bayesfactor.analyses.statistics import bf_from_chi2, bf_from_f, bf_from_t, bf_from_z
from sm_bayesfactor.core.base import SIDES, Prior
from sm_bayesfactor.core.numerics.arrays import check_choice, refuse
from sm_bayesfactor.core.summaries.samples import effective_n
from sm_bayesfactor.readers.columns import as_list, get_column
from sm_bayesfactor.readers.numbers import Numeric, align
from sm_bayesfactor.readers.tables.layouts import Layout, keys, recognise
from sm_bayesfactor.results.bayes_factor import BayesFactor

#: A column's name, a number, or one number for each row.
Source: TypeAlias = str | Numeric | None

ADDED = ("bf10", "log_bf10", "evidence", "bf_n", "bf_prior")
_AVAILABLE = (*ADDED, "bf01", "two_log_bf10")
#: The degrees of freedom that each statistic needs. `df=` stands for the first.
_NEEDS = {"t": ["df_denom"], "z": [], "f": ["df_num", "df_denom"], "chi2": ["df_num"]}
_SIGNED = ("t", "z")
_STATISTICS = (*_NEEDS, "estimate", "se")
_BY_NAME = Layout("the named columns", {}, counts=True)


def _read(table: pd.DataFrame, sources: Mapping[str, Any]) -> dict[str, Any]:
    """Each source as a number, or as an array in the order of the rows."""
    names = {role: f"column {s!r}" if isinstance(s, str) else role for role, s in sources.items()}
    inputs = {
        names[role]: get_column(table, source) if isinstance(source, str) else source
        for role, source in sources.items()
    }
    rows = pd.Series(np.broadcast_to(0, len(table)), index=table.index, copy=False)
    arrays = dict(zip(inputs, align(**{"the table": rows}, **inputs)[0][1:], strict=True))
    return {role: arrays[name] for role, name in names.items()}


def _from_fit(result: Any, layout: Layout, read: dict[str, Any]) -> dict[str, Any]:
    """The table's inputs with the fit's n, and as the statistic that `bf_from_model` would use."""
    fit = read_fit(result, "wald")
    fault = fit.table_fault
    if layout.sequential and (class_name(result) != "OLS" or result.cov_type != "nonrobust"):
        fault = "a sequential ANOVA ignores its weights or its robust covariance"
    if fault:
        raise ValueError(
            f"statsmodels' tables of this fit cannot be trusted, since {fault}. Use bf_table "
            "or bf_compare, which compute the tests afresh."
        )
    read = {**read, "n": np.asarray(fit.n)} if np.isfinite(fit.n) else read
    exact = np.isfinite(fit.df_denom)
    if layout is not _BY_NAME:
        if signed := [read.pop(role) for role in ("t", "z", "t_or_z") if role in read]:
            read["t" if exact else "z"] = signed[0]
        elif exact and "chi2" in read:
            read["f"] = read.pop("chi2") / read["df_num"]
        elif not exact and "f" in read:
            read["chi2"] = read.pop("f") * read["df_num"]
        read.pop("df_denom", None)
    if exact and not {"z", "chi2"} & read.keys():
        read["df_denom"] = np.asarray(fit.df_denom)
    return read


@dataclass(frozen=True)
class Addition:
    """A request for columns, which can be applied to a table or to each of its partitions."""

    sources: Mapping[str, Source]
    result: Any
    prior: Prior | None
    alternative: str | None
    scale: str
    columns: Sequence[str]

    def __post_init__(self) -> None:
        check_choice("alternative", self.alternative, (None, *SIDES))
        for name in as_list(self.columns):
            check_choice("Each of columns", name, _AVAILABLE)

    @property
    def _given(self) -> dict[str, Any]:
        return {role: source for role, source in self.sources.items() if source is not None}

    def _layout(self, table: pd.DataFrame) -> Layout:
        named = [role for role in _STATISTICS if role in self._given]
        if named and named != ["estimate", "se"] and (len(named) > 1 or named[0] not in _NEEDS):
            raise ValueError("Give one of t=, z=, f= and chi2=, or both of estimate= and se=.")
        return _BY_NAME if named else recognise(table)

    def check_by_row(self, table: pd.DataFrame) -> None:
        """Refuse a request whose rows cannot be worked out one partition at a time."""
        per_row = any(np.ndim(source) for source in self._given.values())
        per_row |= bool(getattr(self.prior, "shape", ()))
        if per_row or self._layout(table).derive:
            raise ValueError(
                "On Dask, name the statistic's column, and give every other input as a column name "
                "or as one number. For an ANOVA table, call .compute() first."
            )

    def _inputs(self, table: pd.DataFrame, layout: Layout) -> tuple[str, dict[str, Any]]:
        """The kind of statistic and its inputs: the user's, else the fit's, else the table's."""
        given = _read(table, self._given)
        read = _read(table, {k: name for k, name in layout.roles.items() if k != "alternative"})
        read |= layout.derive(table, read) if layout.derive else {}
        if "f" in read:  # a sum of squares of 0 can round to just below it
            read["f"] = np.where((read["f"] < 0) & (read["f"] > -1e-8), 0, read["f"])
        read |= {role: given.pop(role) for role in _STATISTICS if role in given}
        if self.result is not None:
            read = _from_fit(self.result, layout, read)
        has_df = bool({"df", "df_denom"} & (given.keys() | read.keys()))
        if "se" in read:
            refuse(read["se"] <= 0, read["se"], "se must be above 0", table.index)
            read["t" if has_df else "z"] = read.pop("estimate") / read.pop("se")
        if "t_or_z" in read:
            if not has_df:
                raise ValueError(
                    "The column 'statistic' may hold t or z. For a linear model give df= and n=; "
                    "for a GLM, give z='statistic' and n=."
                )
            read["t"] = read.pop("t_or_z")
        kind = next(role for role in _NEEDS if role in read)
        if "df" in given and _NEEDS[kind] and _NEEDS[kind][0] not in given:
            given[_NEEDS[kind][0]] = given.pop("df")
        needed = [*_NEEDS[kind], "n"]
        if unused := given.keys() - {*needed, *["n2"] * (kind in _SIGNED)}:
            raise ValueError(f"{min(unused)}= has no use with this {kind} statistic. Leave it out.")
        read |= given
        if missing := [role for role in needed if role not in read]:
            asked = " and ".join(
                f"{role if kind == 'f' or role == 'n' else 'df'}=" for role in missing
            )
            raise ValueError(
                f"{asked} cannot be told from {layout.name}. Give {asked} as a number or a column, "
                "or give the statsmodels fit as result=."
                + " For two samples, give their sizes as n= and n2=."
                * (kind in _SIGNED)
            )
        return kind, read

    def _results(self, table: pd.DataFrame) -> list[BayesFactor]:
        """One result for each alternative in the table, with NaN in the rows of the others."""
        layout = self._layout(table)
        kind, read = self._inputs(table, layout)
        tested = ~np.isnan(np.broadcast_to(read[kind], len(table)))
        # Rows without a test, such as a baseline model, may hold any degrees of freedom.
        x = {
            role: v if tested.all() or not np.ndim(v) else np.where(tested, v, np.nan)
            for role, v in read.items()
        }
        x["n"] = _sample_size(x, table.index, strict=layout.samples)
        rest = [x[role] for role in (*_NEEDS[kind], "n")]
        of_counts = layout.counts and self.result is None
        prior = joint_prior(self.prior) if kind == "chi2" and not of_counts else self.prior
        side: Any = np.array(self.alternative or "two-sided", dtype=object)
        if "alternative" in layout.roles and self.alternative is None:
            side = np.where(
                tested, keys(get_column(table, layout.roles["alternative"])), "two-sided"
            )
        compute: Any = {"t": bf_from_t, "z": bf_from_z, "f": bf_from_f, "chi2": bf_from_chi2}[kind]
        results = []
        for alternative in sorted(set(side.ravel())) or ["two-sided"]:
            if alternative != "two-sided" and kind not in _SIGNED:
                raise ValueError(f"{kind} has no direction. A one-sided test needs t or z.")
            options = {"alternative": alternative} if kind in _SIGNED else {}
            values = np.where(side == alternative, x[kind], np.nan) if side.ndim else x[kind]
            results.append(
                compute(pd.Series(values, table.index, copy=False), *rest, prior=prior, **options)
            )
        return results

    def __call__(self, table: pd.DataFrame) -> pd.DataFrame:
        if "bf_prior" in table.columns:  # the columns of an earlier call are replaced
            table = table.drop(columns=[name for name in _AVAILABLE if name in table.columns])
        names = [str(name) for name in as_list(self.columns)]
        if taken := [name for name in names if name in table.columns]:
            raise ValueError(f"The table has a column {taken[0]!r} of its own. Rename or drop it.")
        parts = [self._columns(result, names) for result in self._results(table)]
        added = reduce(lambda first, second: first.where(first.notna(), second), parts)
        return table.assign(**{name: added[name].array for name in names})

    def _columns(self, result: BayesFactor, names: list[str]) -> pd.DataFrame:
        columns = {name: result._column(name.removeprefix("bf_"), self.scale) for name in names}
        if "bf_n" in columns:
            columns["bf_n"][np.isnan(result._log_bf10)] = np.nan
        return pd.DataFrame(columns, copy=False)


def _sample_size(x: Mapping[str, Any], index: pd.Index, *, strict: bool) -> Any:
    """n, or its counterpart for two samples. A row is of one sample if its df are n - 1."""
    n, n2 = x["n"], x.get("n2")
    one_sample = x.get("df_denom", np.nan) == n - 1
    if n2 is None:
        if strict:
            message = "For two samples, give both sizes as n= and n2=. One sample has n - 1 df"
            refuse(~one_sample & ~np.isnan(x["t"] + n), x["df_denom"], message, index)
        return n
    for name, size in (("n", n), ("n2", n2)):
        refuse((size <= 0) | np.isinf(size), size, f"{name} must be finite and above 0", index)
    return np.where(np.isnan(n2) & one_sample, n, effective_n(n, n2))
