"""BF10 as a function of the prior's scale: its curve, its maximum and its regions of evidence."""

import numpy as np

from sm_bayesfactor.core.base import Dial, Prior, Test, evaluate
from sm_bayesfactor.core.grades import Grading
from sm_bayesfactor.core.numerics.arrays import Floats, Ints, floats
from sm_bayesfactor.core.numerics.search import bisect, golden_maximum, neighbours

_BLOCK = 2**20  # scales times tests
_FLAT = 1e-9  # a peak that rises less than this above an end of the range is rounding


def curve(test: Test, prior: Prior, values: Floats) -> Floats:
    """ln BF10 at each of a list of scales, along a new first axis."""
    shape = np.broadcast_shapes(test.shape, prior.shape)
    step = max(1, _BLOCK // max(1, int(np.prod(shape))))
    column = values.reshape(-1, *[1] * len(shape))
    parts = [
        np.broadcast_to(evaluate(test, prior.set_to(block)), (len(block), *shape))
        for block in np.split(column, range(step, len(column), step))
    ]
    return np.concatenate(parts)


def _search_grid(scale: Dial) -> Floats:
    """Log distances above the floor: close together in the usual range, wider outside it."""
    centre = np.log(scale.usual).mean()
    ends = np.arcsinh((np.log(scale.searched) - centre) / 3)
    return floats(centre + 3 * np.sinh(np.linspace(ends[0], ends[1], 65)))


def maximum(test: Test, prior: Prior) -> tuple[Floats, Floats]:
    """The best scale and its ln BF10. The scale is a limit, such as 0, if no peak lies inside."""
    with np.errstate(all="ignore"):
        best = prior.best_setting(test)
    if best is not None:
        return best, evaluate(test, prior.set_to(best))
    floor, grid = prior.dial.floor, _search_grid(prior.dial)

    def height(log_distance: Floats) -> Floats:
        return evaluate(test, prior.set_to(floor + np.exp(log_distance)))

    heights = curve(test, prior, floor + np.exp(grid))
    nodes = np.broadcast_to(grid.reshape(-1, *[1] * (heights.ndim - 1)), heights.shape)
    peak = golden_maximum(height, *neighbours(nodes, heights.argmax(axis=0)), steps=36)
    top, first, last = height(peak), heights[0], heights[-1]
    end = np.maximum(first, last)
    inside = top - end > _FLAT * np.maximum(1, np.abs(top))
    limit = np.where(first >= last, floor, np.inf) + 0 * top
    end = np.where(np.abs(end) < 10 * _FLAT, 0.0, end)
    return np.where(inside, floor + np.exp(peak), limit), np.where(inside, top, end)


def regions(test: Test, prior: Prior, evidence: Grading, best: float) -> tuple[Floats, Ints]:
    """For one test: the scales at which the grade changes, both ends, and the grades between.

    `best` is the scale of the maximum, around which a narrow region may lie.
    """
    floor, grid = prior.dial.floor, _search_grid(prior.dial)
    distance = best - floor
    if 0 < distance < np.inf:
        grid = np.sort(np.append(grid, np.log(distance)))
    codes = evidence.codes(curve(test, prior, floor + np.exp(grid))).astype(int)
    steps = np.diff(codes)
    node = np.repeat(np.arange(len(steps)), np.abs(steps))
    sign = np.sign(steps)[node]
    after = codes[0] + np.cumsum(sign)
    cuts = evidence.edges[np.minimum(after, after - sign)]

    def crossed(log_distance: Floats) -> np.ndarray:
        return np.asarray(sign * (curve(test, prior, floor + np.exp(log_distance)) - cuts) > 0)

    crossings = bisect(crossed, grid[node], grid[node + 1]) if len(node) else cuts
    return np.r_[floor, floor + np.exp(crossings), np.inf], np.r_[codes[0], after]


def checked_settings(prior: Prior, values: Floats) -> Floats:
    """Scales that a user chose, held to the limits of the prior's own parameters."""
    if not values.size or np.isnan(values).any():
        raise ValueError(f"values must hold at least one {prior.dial.name}, and no NaN.")
    prior.set_to(values.reshape(-1, *[1] * len(prior.shape))).__post_init__()
    return values


def default_settings(test: Test, prior: Prior) -> Floats:
    """Scales that span the usual range, the prior in use and the peak of the curve."""
    scale = prior.dial
    marks = np.r_[np.ravel(prior.setting), np.ravel(maximum(test, prior)[0])]
    marks = marks[(marks > scale.floor) & (marks < np.inf)]
    reach = 15 if scale.log_axis else 1.5
    low = np.min((marks - scale.floor) / reach, initial=scale.usual[0])
    high = np.max((marks - scale.floor) * reach, initial=scale.usual[1])
    spaced = np.geomspace(low, high, 200 if scale.log_axis else 50)
    if not scale.log_axis:
        spaced = np.r_[spaced, np.linspace(low, high, 150)]
    return np.unique(np.r_[scale.floor + spaced, marks if len(marks) <= 2 else []])
