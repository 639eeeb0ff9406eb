"""The one integration routine: a trapezoid rule on a sinh-stretched grid, in logs.

For a smooth integrand the rule's error is the integrand's Fourier coefficient at the sampling
frequency, and those coefficients fall geometrically. The estimate is the size of the coefficient
at 0.45 of that frequency, plus the mass at the two ends. It is far above the true error, and,
unlike the difference of two rules, it cannot vanish through a lucky phase.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np

from sm_bayesfactor.core.numerics.arrays import Floats, Ints, Numbers, floats
from sm_bayesfactor.core.numerics.search import golden_maximum, neighbours

#: Selects the rows now being integrated from any array that broadcasts to all rows.
Pick: TypeAlias = Callable[[Any], Any]
#: Takes nodes, shaped (nodes, rows), and returns the log of the integrand as a new array.
Integrand: TypeAlias = Callable[[Floats, Pick], Floats]

_QUICK_NODES = (32, 72, 160)  # on the caller's guess at the peak
_QUICK_TOLERANCE = 1e-7
_QUICK_SPAN = 70  # over a wider range these grids could step across a second peak
_REFINED_NODES = tuple(2**power for power in range(8, 16))
_REFINED_TOLERANCE = 1e-9
_EXTRA_REACH = 200
_BLOCK = 2**14  # nodes times rows: the temporaries of a block stay in the processor's cache


class ConvergenceError(ArithmeticError):
    """An integral missed its tolerance, so no Bayes factor can be given.

    Examples
    --------
    >>> issubclass(smbf.ConvergenceError, ArithmeticError)
    True
    """


def log_integral(
    integrand: Integrand,
    centre: Numbers,
    width: Numbers,
    lower: Numbers,
    upper: Numbers,
    *,
    noise: float = 0.0,
) -> Floats:
    """The log of the integral of exp(integrand) over the real line, for each row.

    `centre` and `width` are guesses at the narrowest peak, and [lower, upper] holds every peak.
    Poor guesses cost time, not accuracy. Rows in which one of them is NaN give NaN. `noise` is the
    absolute rounding error of the integrand, where that is more than its size suggests.
    """
    shape = np.broadcast(centre, width, lower, upper).shape
    result = np.full(shape, np.nan).reshape(-1)
    open_ = np.flatnonzero(~np.isnan(centre + width + lower + upper))
    for nodes in _QUICK_NODES:
        missed = [open_[:0]]
        for rows in blocks(open_, nodes):
            pick = partial(pick_rows, shape, rows)
            low, high = pick(lower), pick(upper)
            value, error = _trapezoid(integrand, pick, pick(centre), pick(width), low, high, nodes)
            result[rows] = value
            missed.append(rows[~((error <= _QUICK_TOLERANCE) & (high - low < _QUICK_SPAN))])
        open_ = np.concatenate(missed)
    for rows in blocks(open_, 32):
        pick = partial(pick_rows, shape, rows)
        grid = np.broadcast_arrays(pick(centre), pick(width), pick(lower), pick(upper), rows)[:4]
        result[rows] = _refine(integrand, shape, rows, np.array(grid, dtype=float), noise)
    return result.reshape(shape)


def blocks(rows: Ints, nodes: int) -> Iterator[Ints]:
    size = max(1, _BLOCK // nodes)
    return (rows[start : start + size] for start in range(0, len(rows), size))


def pick_rows(shape: tuple[int, ...], rows: Ints, values: Any) -> Any:
    if getattr(values, "ndim", 0) == 0:
        return values
    if len(shape) == 1 and values.shape == shape:
        return values[rows]
    return np.broadcast_to(values, shape).flat[rows]


@cache
def _rule(nodes: int) -> tuple[Floats, Floats]:
    """Nodes in [0, 1] as a column, and the weights of the sum, its Fourier term and its ends."""
    index = np.arange(nodes)
    ends = 50.0 * ((index == 0) | (index == nodes - 1))
    phase = 0.9 * np.pi * index
    weights = np.stack([np.ones(nodes), np.cos(phase), np.sin(phase), ends])
    return (index / (nodes - 1))[:, None], weights


def _trapezoid(
    integrand: Integrand,
    pick: Pick,
    centre: Floats,
    width: Floats,
    lower: Floats,
    upper: Floats,
    nodes: int,
) -> tuple[Floats, Floats]:
    """The log integral and its estimated error."""
    unit, weights = _rule(nodes)
    start = np.arcsinh((lower - centre) / width)
    length = np.arcsinh((upper - centre) / width) - start
    rising = np.exp(length * unit + (start + np.log(width / 2)))
    falling = (width / 2) ** 2 / rising
    height = integrand(rising - falling + centre, pick)
    top = height.max(axis=0)
    height -= top
    mass = np.exp(height, out=height)
    mass *= rising + falling
    total, cosine, sine, ends = weights @ mass
    value = top + np.log(total * length / (nodes - 1))
    return value, (np.hypot(cosine, sine) + ends) / total


def _refine(
    integrand: Integrand, shape: tuple[int, ...], rows: Ints, grid: Floats, noise: float
) -> Floats:
    """Centre each row on its peak, then double its nodes until it meets the tolerance."""
    pick = partial(pick_rows, shape, rows)
    reach = _EXTRA_REACH * np.minimum(grid[1], 1)
    grid[2:] += [-reach, reach]
    grid[:2] = _nearest_peak(lambda u: integrand(u, pick), *grid)
    result = np.empty(len(rows))
    open_: Ints = np.arange(len(rows))
    for nodes in _REFINED_NODES:
        missed = []
        for block in blocks(open_, nodes):
            centre, width, lower, upper = grid[:, block]
            pick = partial(pick_rows, shape, rows[block])
            value, error = _trapezoid(integrand, pick, centre, width, lower, upper, nodes)
            result[block] = value
            allowed = noise + _REFINED_TOLERANCE * np.maximum(1, np.abs(value))
            missed.append(block[~(error <= allowed)])
        open_ = np.concatenate(missed)
        if not open_.size:
            return result
    raise ConvergenceError(
        f"The integral for row {rows[open_[0]]} did not converge on {nodes} nodes. "
        "Check that row's statistic, degrees of freedom and prior for extreme values."
    )


def _nearest_peak(
    function: Callable[[Floats], Floats],
    centre: Floats,
    width: Floats,
    lower: Floats,
    upper: Floats,
) -> tuple[Floats, Floats]:
    """The position and width of the peak that lies uphill from the guess.

    Not the highest peak: the grid resolves a broad peak from afar, a narrow one only from close.
    """
    side = np.linspace(0, 1, 25)[:, None]
    fine = width / 8
    left, right = (np.arcsinh(np.abs(end - centre) / fine) * side for end in (lower, upper))
    nodes = centre + fine * np.sinh(np.concatenate([-left[:0:-1], right]))
    step = np.diff(function(nodes), axis=0)
    middle = len(side) - 1
    to_right = np.cumprod(step[middle:] > 0, axis=0).sum(axis=0)
    to_left = np.cumprod(step[middle - 1 :: -1] < 0, axis=0).sum(axis=0)
    peak = golden_maximum(
        function, *neighbours(nodes, middle + np.where(to_right > 0, to_right, -to_left))
    )
    steps = width * 0.25 ** np.arange(14)[:, None]
    drop = function(peak) - np.minimum(function(peak - steps), function(peak + steps))
    return peak, floats(width * 0.25 ** np.sum(~(drop < 4), axis=0))
