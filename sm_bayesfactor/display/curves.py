"""Line plots: evidence over the prior's scale or over time, densities, and a study's chances."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from sm_bayesfactor.core import sensitivity
from sm_bayesfactor.core.base import Prior, Test, evaluate
from sm_bayesfactor.core.grades import Grading
from sm_bayesfactor.core.numerics.arrays import Floats, floats
from sm_bayesfactor.display import numbers
from sm_bayesfactor.display.canvas import LITERAL, axes, evidence_axis, legend
from sm_bayesfactor.display.colours import BLUE, GREY, INK, ORANGE, VERMILION

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_sensitivity(
    ax: "Axes | None",
    curves: list[tuple[str, Test, Prior]],
    values: Floats,
    scale: Grading,
    title: str,
    *,
    bound: bool,
) -> "Axes":
    """2 ln BF10 over the prior's scale for each test, with its maximum and its prior marked."""
    ax, single = axes(ax), len(curves) == 1
    _, test, prior = curves[0]
    name, landmarks = prior.dial.name, prior.landmarks(test)
    values = np.sort(values)
    heights, handles, labels = [], [], []
    for label, test, prior in curves:
        heights.append(2 * sensitivity.curve(test, prior, values))
        (line,) = ax.plot(values, heights[-1], color=INK if single else None)
        marks = [("maximum", *sensitivity.maximum(test, prior), "^", VERMILION)]
        if not bound:
            marks.append(("prior in use", floats(prior.setting), evaluate(test, prior), "o", INK))
        for role, at, height, marker, colour in marks:
            inside = values[0] <= at <= values[-1]
            # A maximum beyond the axis is marked at the end of the curve that leads to it.
            end = 0 if at < values[0] else -1
            point = (at, 2 * height) if inside else (values[end], heights[-1][end])
            shape = marker if inside else "<>"[end]
            style = {"color": colour if single else line.get_color(), "mec": "white", "ms": 9}
            handles += ax.plot(*point, shape, clip_on=False, zorder=4, **style)  # type: ignore[arg-type]
            relation = "→" if role == "maximum" and at in (prior.dial.floor, np.inf) else "="
            factor = numbers.bayes_factor(abs(float(height)))
            labels.append(
                f"{role}: {name} {relation} {numbers.setting(float(at))}, "
                f"{'BF10' if height >= 0 else 'BF01'} = {factor}"
            )
        if not single:
            handles[-len(marks) :], labels[-len(marks) :] = [line], [label]
    if not single:
        title += "\ntriangles: maximum" + ("" if bound else "; circles: prior in use")
    ax.set_xscale("log" if prior.dial.log_axis else "linear")
    ax.set_xlim(values[0] if prior.dial.log_axis else min(values[0], prior.dial.floor), values[-1])
    ax.set_xlabel(f"{name} ({prior.dial.meaning})")
    ax.set_title(title, size=10, **LITERAL)
    for word, position in landmarks.items():
        if values[0] <= position <= values[-1]:
            ax.axvline(position, color=GREY, linestyle=":", linewidth=1)
            at_top = ax.get_xaxis_transform()
            ax.text(position, 0.985, f" {word}", transform=at_top, va="top", size=8, clip_on=True)
    evidence_axis(ax, "y", np.concatenate(heights), scale)
    legend(ax, handles, labels)
    return ax


def plot_sequence(ax: "Axes | None", log_bf10: Floats, scale: Grading, title: str) -> "Axes":
    ax = axes(ax)
    ax.plot(np.arange(1, len(log_bf10) + 1), 2 * log_bf10, color=INK)
    ax.set(xlabel="observations so far", xlim=(0, len(log_bf10)))
    ax.set_title(title, size=10, **LITERAL)
    evidence_axis(ax, "y", 2 * log_bf10, scale)
    return ax


def plot_densities(
    ax: "Axes | None", grid: Floats, densities: Mapping[str, Floats], null: float, title: str
) -> "Axes":
    """The prior and then the posterior of a probability."""
    ax = axes(ax)
    prior, posterior = densities.values()
    handles = ax.plot(grid, prior, "--", color=ORANGE) + ax.plot(grid, posterior, color=BLUE)
    handles.append(ax.axvline(null, color=GREY, linestyle=":"))
    ax.set(xlabel="probability of success", ylabel="density", xlim=(grid[0], grid[-1]))
    ax.set_ylim(bottom=0)
    ax.set_title(title, size=10, **LITERAL)
    legend(ax, handles, [*densities, f"H0: {null:g}"])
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
