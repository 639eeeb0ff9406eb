"""Line plots: evidence over time, and a study's chances."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from sm_bayesfactor.core.grades import Grading
from sm_bayesfactor.core.numerics.arrays import Floats, Labels
from sm_bayesfactor.core.record import Record
from sm_bayesfactor.display import priors
from sm_bayesfactor.display.canvas import LITERAL, axes, evidence_axis, legend
from sm_bayesfactor.display.colours import BLUE, GREY, INK, VERMILION

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_sequence(ax: "Axes | None", record: Record, times: Labels, grading: Grading) -> "Axes":
    """The evidence at each look: over `times` if there are any, and else over the observations."""
    ax, heights = axes(ax), 2 * record.log_bf10
    looks = (
        np.broadcast_to(record.observations, record.shape) if times is None else times.to_numpy()
    )
    if looks.dtype.kind not in "iufM":
        step = max(1, len(looks) // 10)
        ax.set_xticks(range(0, len(looks), step), [str(look) for look in looks[::step]], **LITERAL)
        looks = np.arange(len(looks))
    ax.plot(looks, heights, color=INK)
    ax.margins(x=0)
    if times is not None and times.dtype.kind not in "iuf":
        ax.tick_params(axis="x", labelrotation=30)
    ax.set_xlabel("observations so far" if times is None else str(times.name), **LITERAL)
    title = f"H1: {record.wording.alternative}\nprior {priors.named(record)}"
    ax.set_title(title, size=10, wrap=True, **LITERAL)
    evidence_axis(ax, "y", heights, grading)
    return ax


def plot_chances(
    ax: "Axes | None", nobs: Floats, chances: Mapping[str, Floats], xlabel: str, title: str
) -> "Axes":
    """The chances of compelling, misleading and inconclusive evidence, in that order, over n."""
    ax = axes(ax)
    styles = [(BLUE, "-"), (VERMILION, "--"), (GREY, ":")]
    handles = [
        ax.plot(nobs, chance, color=colour, linestyle=dashes)[0]
        for chance, (colour, dashes) in zip(chances.values(), styles, strict=True)
    ]
    ax.set(xlabel=xlabel, ylabel="chance", ylim=(-0.02, 1.02))
    ax.set_xscale("log" if nobs.max() > 300 * nobs.min() else "linear")
    ax.set_title(title, size=10, **LITERAL)
    ax.grid(alpha=0.3)
    legend(ax, handles, list(chances))
    return ax
