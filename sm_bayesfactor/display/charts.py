"""Plots of many Bayes factors side by side: one row each, or a grid of pairs."""

from typing import TYPE_CHECKING

import numpy as np

from sm_bayesfactor.core.grades import Grading
from sm_bayesfactor.core.numerics.arrays import Floats
from sm_bayesfactor.display import numbers
from sm_bayesfactor.display.canvas import LITERAL, axes, evidence_axis, legend
from sm_bayesfactor.display.colours import INK, grade_colours
from sm_bayesfactor.display.extras import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS = 200
_MOST_WITH_NUMBERS = 15
_BLANK = "#cfcfcf"


def check_size(count: int) -> None:
    if not 0 < count <= _MOST_ROWS:
        raise ValueError(
            f"A plot shows 1 to {_MOST_ROWS} labels, and this table has {count}. Select some rows, "
            "as in table.nlargest(30, 'log_bf10')."
        )


def plot_rows(
    ax: "Axes | None",
    name: str,
    labels: list[str],
    log_bf10: Floats,
    grading: Grading,
    caption: str,
) -> "Axes":
    check_size(len(labels))
    ax = axes(ax, (7.5, 2.1 + 0.3 * len(labels)))
    rows = np.arange(len(labels))
    ax.hlines(rows, 0, np.nan_to_num(2 * log_bf10), color=INK, linewidth=1)
    ax.plot(2 * log_bf10, rows, "o", color=INK)
    ax.set_yticks(rows, labels, **LITERAL)
    ax.set_ylabel(name, **LITERAL)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    at = ax.get_yaxis_transform()
    for row, value in enumerate(log_bf10):
        ax.text(1.01, row, numbers.bayes_factor(value) or "no test", transform=at, va="center")
    ax.text(1.01, 1.01, "BF10", transform=ax.transAxes, va="bottom", weight="bold")
    evidence_axis(ax, "x", 2 * log_bf10, grading)
    ax.set_xlabel(f"{ax.get_xlabel()}\n{caption}", size=9, wrap=True, **LITERAL)
    return ax


def plot_grid(
    ax: "Axes | None",
    rows: list[str],
    columns: list[str],
    log_bf10: Floats,
    grading: Grading,
    caption: str,
) -> "Axes":
    """A heat map of the grades. Pairs without a test are grey."""
    numbered = max(len(rows), len(columns)) <= _MOST_WITH_NUMBERS
    width, height = (0.85, 0.5) if numbered else (0.22, 0.22)
    ax = axes(ax, (4.5 + width * len(columns), max(3, 1.9 + height * len(rows))))
    colours = grade_colours(grading)
    palette = require("matplotlib.colors", "plot").to_rgba_array([*colours, _BLANK])
    ax.imshow(palette[grading.codes(log_bf10)], aspect="auto", interpolation="nearest")
    ax.set_yticks(range(len(rows)), rows, **LITERAL)
    ax.set_xticks(range(len(columns)), columns, rotation=45, ha="right", **LITERAL)
    if numbered:
        for (row, column), value in np.ndenumerate(log_bf10):
            ax.text(
                column, row, numbers.bayes_factor(float(value)), ha="center", va="center", size=8
            )
    ax.set_title("BF10", size=10)
    ax.set_xlabel(caption, size=9, wrap=True, **LITERAL)
    patch = require("matplotlib.patches", "plot").Patch
    handles = [patch(facecolor=colour, edgecolor=_BLANK) for colour in reversed(colours)]
    legend(ax, handles, grading.grades()[::-1], loc="upper left", bbox_to_anchor=(1.01, 1))
    return ax
