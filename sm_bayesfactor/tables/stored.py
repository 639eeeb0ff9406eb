"""Reading the Bayes factors back out of a table, to plot or to style it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, get_args

import numpy as np
import pandas as pd

from sm_bayesfactor.core.grades import Grading, GradingName, grading_named
from sm_bayesfactor.core.numerics.arrays import Floats
from sm_bayesfactor.display import charts, numbers
from sm_bayesfactor.display.wording import BOUND_MARK
from sm_bayesfactor.readers.columns import get_column
from sm_bayesfactor.readers.numbers import to_floats
from sm_bayesfactor.results.frames import grades, label_texts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PRIORS = 3
_LABEL_COLUMNS = ("term", "Source", "names")


@dataclass(frozen=True)
class TableEvidence:
    log_bf10: Floats
    scale: Grading
    prior_column: str | None
    priors: list[str]
    sizes: Floats

    @classmethod
    def of(cls, table: pd.DataFrame, scale: str | None) -> Self:
        """Without a `scale`, the one that the table's own grades follow."""
        if "log_bf10" not in table.columns:
            raise ValueError("The table has no log_bf10 column. Call .bf.add() on it first.")
        log_bf10 = to_floats(get_column(table, "log_bf10"), "log_bf10")
        tested = table[~np.isnan(log_bf10)]
        prior, n = (
            next((name for name in (f"bf_{word}", word) if name in table.columns), None)
            for word in ("prior", "n")
        )
        priors = [] if prior is None else [str(text) for text in tested[prior].dropna().unique()]
        if scale is None and "evidence" in table.columns:
            graded = table["evidence"].notna().to_numpy()
            bound = any(BOUND_MARK in text for text in priors)
            own = table["evidence"][graded].tolist()
            fitting = (
                s
                for s in get_args(GradingName)
                if list(grades(log_bf10[graded], s, bound=bound)) == own
            )
            scale = next(fitting, None)
        sizes = np.empty(0) if n is None else to_floats(tested[n].dropna(), n)
        return cls(log_bf10, grading_named(scale or "kass-raftery"), prior, priors, sizes)

    @property
    def caption(self) -> str:
        """The prior and n."""
        prior = "; ".join(self.priors) or "not recorded in this table"
        if len(self.priors) > _MOST_PRIORS:
            prior = f"{self.priors[0]} and {len(self.priors) - 1} others"
        if any(BOUND_MARK in text for text in self.priors):
            prior += ", so each BF10 is at most the value shown"
        ends = map(numbers.size, (self.sizes.min(), self.sizes.max())) if self.sizes.size else []
        n = " to ".join(dict.fromkeys(ends))
        return f"Prior: {prior}" + (f"; n = {n}." if n else ".")


def plot_table(table: pd.DataFrame, scale: str | None, ax: "Axes | None") -> "Axes":
    found, labels = TableEvidence.of(table, scale), table.index
    if isinstance(labels, pd.RangeIndex):
        labels = next((pd.Index(table[name]) for name in _LABEL_COLUMNS if name in table), labels)
    name = ", ".join(str(level) for level in labels.names if level is not None)
    texts = label_texts(labels)
    return charts.plot_rows(ax, name, texts, found.log_bf10, found.scale, found.caption)


def plot_pairs(table: pd.DataFrame, scale: str | None, ax: "Axes | None") -> "Axes":
    """The lower triangle for pairs of one set of columns, and otherwise a rectangle."""
    found, index = TableEvidence.of(table, scale), table.index
    if index.nlevels > 2 or not index.is_unique:
        raise ValueError("heatmap() needs unique rows, labelled by one or two levels.")
    down = index.get_level_values(-1)
    across = index.get_level_values(0)
    if index.nlevels == 1:
        across = pd.Index(np.full(len(index), str(index.name or "")))
    if index.nlevels == 2 and down.isin(across).any():  # undo any sorting of the rows
        order = across.value_counts(sort=False).sort_values(ascending=False, kind="stable").index
        columns, rows = order, order[order.isin(down)].append(down[~down.isin(order)].unique())
    else:
        columns, rows = across.unique(), down.unique()
    charts.check_size(max(len(rows), len(columns)))
    grid = np.full((len(rows), len(columns)), np.nan)
    grid[rows.get_indexer(down), columns.get_indexer(across)] = found.log_bf10
    return charts.plot_grid(
        ax, label_texts(rows), label_texts(columns), grid, found.scale, found.caption
    )
