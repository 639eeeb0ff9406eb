"""Bayes factor columns for a table of test statistics."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.analyses.reported import Choices, Part, tests_in
from sm_bayesfactor.core.base import Prior
from sm_bayesfactor.core.hypotheses import Side
from sm_bayesfactor.core.numerics.arrays import check_choice
from sm_bayesfactor.core.record import Record
from sm_bayesfactor.readers.columns import as_list
from sm_bayesfactor.readers.tables.rows import Rows, called_total, layout_of, says_ratio
from sm_bayesfactor.results import frames

ADDED = ("bf10", "log_bf10", "evidence", "bf_n", "bf_prior")
_POSTERIOR = ("bf_effect", "bf_median", "bf_lower", "bf_upper")
_AVAILABLE = (*ADDED, "bf01", "two_log_bf10", "bf_n_obs", "bf_test", *_POSTERIOR)


@dataclass(frozen=True, kw_only=True)
class Addition:
    """A request for columns, which can be applied to a table or to each of its partitions."""

    sources: Mapping[str, Any]
    result: Any = None
    prior: Prior | None
    alternative: str | None
    ratio: bool | None
    level: float
    scale: str
    columns: Sequence[str]

    def __post_init__(self) -> None:
        for name in as_list(self.columns):
            check_choice("Each of columns", name, _AVAILABLE)
        estimate, ci = self.sources["estimate"], self.sources["ci"]
        if ci is not None and (isinstance(ci, str) or len(ci) != 2):
            raise TypeError("ci names the two ends of the interval, as in ci=('low', 'high').")
        if self.ratio and estimate is None:
            raise ValueError("ratio=True goes with estimate=. Name that column, or leave it out.")
        if self.ratio is None and says_ratio(estimate):
            raise ValueError(
                "The estimate's heading is that of a ratio, whose null is 1. Say ratio=True, with "
                "ci= or with se= of its log; or ratio=False if the column holds logs."
            )

    @property
    def _given(self) -> dict[str, Any]:
        given = {role: source for role, source in self.sources.items() if source is not None}
        if "ci" in given:
            given["lower"], given["upper"] = given.pop("ci")
        return given

    def check_by_row(self, table: pd.DataFrame) -> None:
        """Refuse a request whose rows cannot be worked out one partition at a time."""
        per_row = any(np.ndim(source) for source in self._given.values())
        per_row |= bool(getattr(self.prior, "shape", ()))
        layout = layout_of(table, self._given)
        if per_row or (layout.derive and not layout.by_row):
            raise ValueError(
                "On Dask, name the statistic's column, and give every other input as a column name "
                "or as one number. For an ANOVA table, call .compute() first."
            )

    def of_partition(self, table: pd.DataFrame) -> pd.DataFrame:
        if called_total(table).any():
            raise ValueError(
                "A row is called a total, and one partition cannot show whether it is a sum of the "
                "others. Drop or rename it, or call .compute() first."
            )
        return self(table)

    def _parts(self, table: pd.DataFrame) -> Iterable[Part]:
        side = None if self.alternative is None else Side.named(self.alternative)
        rows, choices = (
            Rows.of(table, self._given, side),
            Choices(self.prior, bool(self.ratio), self.level),
        )
        if self.result is None:
            return tests_in(rows, choices)
        from sm_bayesfactor.analyses.models.matching import tests_of_fit

        return tests_of_fit(rows, self.result, choices)

    def _columns(self, record: Record, names: list[str]) -> pd.DataFrame:
        columns = {}
        if set(names) & set(_POSTERIOR):
            columns = {f"bf_{k}": v for k, v in frames.posterior_columns(record, 0.95).items()}
        for name in names:
            if name not in columns:
                columns[name] = frames.column(name.removeprefix("bf_"), record, self.scale)
        for name in {"bf_n", "bf_n_obs"} & columns.keys():
            columns[name] = np.where(np.isnan(record.log_bf10), np.nan, columns[name])
        return pd.DataFrame(columns, copy=False)

    def __call__(self, table: pd.DataFrame) -> pd.DataFrame:
        if "bf_prior" in table.columns:  # the columns of an earlier call are replaced
            table = table.drop(columns=[name for name in _AVAILABLE if name in table.columns])
        names = [str(name) for name in as_list(self.columns)]
        if taken := [name for name in names if name in table.columns]:
            raise ValueError(f"The table has a column {taken[0]!r} of its own. Rename or drop it.")
        parts = [self._columns(record, names).set_axis(rows) for rows, record in self._parts(table)]
        added = parts[0] if len(parts) == 1 else pd.concat(parts)
        if len(parts) > 1 or len(added) < len(table):
            added = added.reindex(range(len(table)))
        return table.assign(**{name: added[name].array for name in names})
