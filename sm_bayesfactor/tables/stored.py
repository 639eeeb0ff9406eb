"""Reading the Bayes factors back out of a table, to plot or to style it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, get_args

import numpy as np
import pandas as pd

from sm_bayesfactor.core.grades import Grading, GradingName, grading_named
from sm_bayesfactor.core.numerics.arrays import Floats
from sm_bayesfactor.core.phrases import listing
from sm_bayesfactor.display import charts, numbers, priors
from sm_bayesfactor.readers.columns import get_column
from sm_bayesfactor.readers.numbers import to_floats
from sm_bayesfactor.results.frames import grades, label_texts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PRIORS = 3
_LABEL_COLUMNS = ("term", "Source", "names")


def _our_columns(
    table: pd.DataFrame, tested: pd.DataFrame
) -> tuple[str | None, str | None, str | None]:
    """The columns of the prior, the n and the observations, if they are ours and not the user's."""

    def first(*names: str) -> str | None:
        return next((name for name in names if name in table.columns), None)

    if first("bf_prior", "bf_n", "bf_n_obs"):
        return first("bf_prior"), first("bf_n"), first("bf_n_obs")
    if first("prior") and all(map(priors.is_label, get_column(tested, "prior").dropna().unique())):
        return "prior", first("n"), first("n_obs")
    return None, None, None


@dataclass(frozen=True)
class StoredTests:
    log_bf10: Floats
    grading: Grading
    prior_column: str | None
    labels: list[str]
    #: The n that scales the prior, and the observations.
    sizes: Floats
    observations: Floats

    @classmethod
    def of(cls, table: pd.DataFrame, scale: str | None) -> Self:
        """Without a `scale`, the one that the table's own grades follow."""
        if "log_bf10" not in table.columns:
            raise ValueError("The table has no log_bf10 column. Call .bf.add() on it first.")
        log_bf10 = to_floats(get_column(table, "log_bf10"), "log_bf10")
        tested = table[~np.isnan(log_bf10)]
        prior, *counts = _our_columns(table, tested)
        labels = [] if prior is None else [str(text) for text in tested[prior].dropna().unique()]
        if scale is None and "evidence" in table.columns:
            graded = table["evidence"].notna().to_numpy()
            bound = any(priors.BOUND_MARK in text for text in labels)
            own = table["evidence"][graded].tolist()
            fitting = (
                s
                for s in get_args(GradingName)
                if list(grades(log_bf10[graded], s, bound=bound)) == own
            )
            scale = next(fitting, None)
        sizes, observations = (
            np.empty(0) if name is None else to_floats(tested[name].dropna(), name)
            for name in counts
        )
        grading = grading_named(scale or "kass-raftery")
        return cls(log_bf10, grading, prior, labels, sizes, observations)

    @property
    def caption(self) -> str:
        """The prior in words, and n."""
        prior = "; ".join(map(priors.in_words, self.labels)) or "not recorded in this table"
        if len(self.labels) > _MOST_PRIORS:
            prior = f"{priors.in_words(self.labels[0])} and {len(self.labels) - 1} others"
        if any(priors.BOUND_MARK in text for text in self.labels):
            prior += ", so each BF10 is at most the value shown"
        parts = [f"Prior: {prior}"]
        if self.observations.size:
            parts.append(f"n = {numbers.span(self.observations)}")
        if self.sizes.size and not np.array_equal(self.sizes, self.observations):
            parts.append(f"effective n = {numbers.span(self.sizes)}")
        return "; ".join(parts) + "."


def plot_table(table: pd.DataFrame, scale: str | None, ax: "Axes | None") -> "Axes":
    found, labels = StoredTests.of(table, scale), table.index
    if isinstance(labels, pd.RangeIndex):
        labels = next((pd.Index(table[name]) for name in _LABEL_COLUMNS if name in table), labels)
    name = ", ".join(str(level) for level in labels.names if level is not None)
    texts = label_texts(labels)
    return charts.plot_rows(ax, name, texts, found.log_bf10, found.grading, found.caption)


def plot_pairs(table: pd.DataFrame, scale: str | None, ax: "Axes | None") -> "Axes":
    """The lower triangle for pairs of one set of columns, and otherwise a rectangle."""
    found, index = StoredTests.of(table, scale), table.index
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
    # A label with no test at all is named below the grid, and takes no room in it.
    down_used, across_used = (
        ~np.isnan(grid).all(axis=axis) | np.isnan(grid).all() for axis in (1, 0)
    )
    shown = {*rows[down_used], *columns[across_used]}
    untested = [name for name in dict.fromkeys([*columns, *rows]) if name not in shown]
    caption = found.caption + (f" No test: {listing(untested)}." if untested else "")
    labels = label_texts(rows[down_used]), label_texts(columns[across_used])
    return charts.plot_grid(ax, *labels, grid[down_used][:, across_used], found.grading, caption)
