"""Integrals between any two limits, and their quantiles, by adaptive Clenshaw-Curtis panels.

The integrand may have kinks, heavy tails, and peaks of very different widths. The axis is
x = centre + width * sinh(u), which makes a tail short. A panel's ends are among its nodes, so a
peak at a cut is always seen; the caller says where the peaks may be.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import TypeAlias

import numpy as np

from sm_bayesfactor.core.numerics.arrays import Floats, Ints, Numbers, floats
from sm_bayesfactor.core.numerics.quadrature import ConvergenceError, Integrand, pick_rows

#: A position and a width.
Peak: TypeAlias = tuple[Numbers, Numbers]

_DEGREE = 24
#: On a panel's last Chebyshev coefficients. The integral's own error is far smaller.
_TOLERANCE = 1e-7
_ROWS = 256  # integrated together, so that their nodes stay in the processor's cache
_MOST_PANELS = 1000
_NARROWEST = 1e-14
_REACH = 150.0  # in u: x goes to 1e65 widths
#: With the axis this many widths wide, a cut at u = 2 lies nine widths from the centre.
_STRETCH, _SHOULDER = 2.5, 2.0


@cache
def _rule() -> tuple[Floats, Floats, Floats]:
    """Nodes in [-1, 1], and what turns values there into Chebyshev coefficients and integrals."""
    chebyshev = np.polynomial.chebyshev
    nodes = -np.cos(np.pi * np.arange(_DEGREE + 1) / _DEGREE)
    coefficients = np.linalg.inv(chebyshev.chebvander(nodes, _DEGREE))
    running = chebyshev.chebvander(nodes, _DEGREE + 1) @ chebyshev.chebint(coefficients, lbnd=-1)
    return nodes, floats(coefficients), floats(running)


def joint_peak(peaks: Sequence[Peak]) -> Peak:
    """The peak of a product, if its factors were normal."""
    narrowest = np.min(np.broadcast_arrays(*(width for _, width in peaks)), axis=0)
    weights = [(narrowest / width) ** 2 for _, width in peaks]
    centre = sum(weight * at for weight, (at, _) in zip(weights, peaks, strict=True))
    return centre / sum(weights), narrowest / np.sqrt(sum(weights))


class _Panels:
    """The panels of some rows, refined until each is small beside its row's whole integral."""

    def __init__(
        self, integrand: Integrand, shape: tuple[int, ...], rows: Ints, grid: Floats
    ) -> None:
        self._integrand, self._shape, self._rows = integrand, shape, rows
        self._lower, self._upper, self._centre, self._width = grid[:4]
        ends = np.arcsinh((np.delete(grid, [2, 3], axis=0) - self._centre) / self._width)
        ends = ends.clip(-_REACH, _REACH)
        far_peaks = np.where(np.abs(ends[2:]) > _SHOULDER, ends[2:], 0)
        shoulders = np.outer([-_SHOULDER, 0, _SHOULDER], np.ones(len(rows)))
        cuts = np.sort(np.vstack([ends[:2], shoulders, far_peaks]).clip(ends[0], ends[1]), axis=0)
        kept = cuts[1:] > cuts[:-1]
        self._refine(np.nonzero(kept)[1], cuts[:-1][kept], cuts[1:][kept])

    def _position(self, u: Floats, owner: Ints) -> Floats:
        x = self._centre[owner] + self._width[owner] * np.sinh(u)
        return floats(x.clip(self._lower[owner], self._upper[owner]))

    def _measure(self, owner: Ints, start: Floats, end: Floats) -> list[Floats]:
        """For each panel: the log of its unit, its values, its mass and its error in that unit."""
        nodes, coefficients, running = _rule()
        half = (end - start) / 2
        u = (start + half) + half * nodes[:, None]
        pick = partial(pick_rows, self._shape, self._rows[owner])
        height = self._integrand(self._position(u, owner), pick)
        top = np.maximum(height.max(axis=0), -1e300)
        values = np.exp(height - top) * np.cosh(u)
        error = np.abs(coefficients[-3:] @ values).sum(axis=0)
        return [top + np.log(half * self._width[owner]), values.T, running[-1] @ values, error]

    def _refine(self, owner: Ints, start: Floats, end: Floats) -> None:
        size = len(self._rows)
        # What rounding leaves uncertain in a position, in units of the width.
        blur = 1e-14 * np.abs(self._centre) / self._width
        found = self._measure(owner, start, end)
        while True:
            log_unit, values, mass, error = found
            top = np.full(size, -1e300)
            np.maximum.at(top, owner, log_unit)
            unit = np.exp(log_unit - top[owner])
            total = np.bincount(owner, mass * unit, minlength=size)
            allowed = total * (_TOLERANCE + 1e-12 * np.abs(top) + blur)
            split = error * unit > allowed[owner]
            split &= end - start > _NARROWEST * np.maximum(np.abs(start), 1e-9)
            if not split.any():
                break
            if np.bincount(owner).max() > _MOST_PANELS:
                raise ConvergenceError(
                    "An integral over the effect did not converge. Check the statistic and the "
                    "prior for extreme values."
                )
            middle = (start[split] + end[split]) / 2
            halves = (
                np.tile(owner[split], 2),
                np.concatenate([start[split], middle]),
                np.concatenate([middle, end[split]]),
            )
            owner, start, end, *found = (
                np.concatenate([old[~split], new])
                for old, new in zip(
                    (owner, start, end, *found), (*halves, *self._measure(*halves)), strict=True
                )
            )
        self.log_total = top + np.log(total)
        self._owner, self._start, self._end = owner, start, end
        self._values, self._unit = values, unit / total[owner]

    def quantiles(self, probabilities: Floats) -> Floats:
        """Shaped (probabilities, rows). Within a panel, the polynomial through its nodes."""
        chebyshev = np.polynomial.chebyshev
        nodes, coefficients, running = _rule()
        order = np.lexsort((self._start, self._owner))
        values = np.nan_to_num(self._values[order] * self._unit[order, None]).T
        shares = running[-1] @ values
        reached = np.cumsum(shares)
        rows = np.arange(len(self._rows))
        first = np.searchsorted(self._owner[order], rows)
        last = np.searchsorted(self._owner[order], rows, side="right") - 1
        wanted = (reached - shares)[first] + probabilities[:, None]
        panel = np.searchsorted(reached, wanted).clip(first, last).ravel()
        rest, values = wanted.ravel() - (reached - shares)[panel], values[:, panel]

        below = np.sum(running @ values < rest, axis=0).clip(1, _DEGREE)
        low, high = nodes[below - 1], nodes[below]
        density = coefficients @ values
        cumulative = chebyshev.chebint(density, lbnd=-1)
        at = (low + high) / 2
        for _ in range(6):  # Newton's method, between two neighbouring nodes
            excess = chebyshev.chebval(at, cumulative, tensor=False) - rest
            slope = np.maximum(chebyshev.chebval(at, density, tensor=False), 1e-300)
            at = (at - excess / slope).clip(low, high)
        panel = order[panel]
        u = self._start[panel] + (at + 1) / 2 * (self._end[panel] - self._start[panel])
        found = self._position(u, self._owner[panel]).reshape(len(probabilities), -1)
        return np.where(np.isfinite(self.log_total), found, np.nan)


def _grid(shape: tuple[int, ...], lower: Numbers, upper: Numbers, peaks: Sequence[Peak]) -> Floats:
    """For each row: the limits, the axis' centre and width, and the position of each peak."""
    centre, width = joint_peak(peaks)
    parts = [lower, upper, np.clip(centre, lower, upper), _STRETCH * width]
    parts += [at for at, _ in peaks]
    return np.array([np.broadcast_to(part, shape).ravel() for part in parts], dtype=float)


def _in_blocks(
    integrand: Integrand, shape: tuple[int, ...], grid: Floats
) -> Iterator[tuple[Ints, _Panels]]:
    usable = np.flatnonzero((grid[0] < grid[1]) & np.isfinite(grid[2:]).all(axis=0) & (grid[3] > 0))
    for start in range(0, len(usable), _ROWS):
        rows = usable[start : start + _ROWS]
        yield rows, _Panels(integrand, shape, rows, grid[:, rows])


def log_area(
    integrand: Integrand,
    shape: tuple[int, ...],
    lower: Numbers,
    upper: Numbers,
    peaks: Sequence[Peak],
) -> Floats:
    """The log integral of exp(integrand) for each row: -inf if its limits cross, NaN for NaN."""
    grid = _grid(shape, lower, upper, peaks)
    result = np.where(grid[0] >= grid[1], -np.inf, np.nan)
    for rows, panels in _in_blocks(integrand, shape, grid):
        result[rows] = panels.log_total
    return result.reshape(shape)


def quantiles(
    integrand: Integrand,
    shape: tuple[int, ...],
    lower: Numbers,
    upper: Numbers,
    peaks: Sequence[Peak],
    probabilities: Floats,
) -> Floats:
    """Where each share of the integral is reached, along a new first axis."""
    grid = _grid(shape, lower, upper, peaks)
    result = np.full((len(probabilities), grid.shape[1]), np.nan)
    for rows, panels in _in_blocks(integrand, shape, grid):
        result[:, rows] = panels.quantiles(probabilities)
    return result.reshape(len(probabilities), *shape)
