"""The chance that a normal or Student vector meets linear inequalities, to a relative tolerance.

Variables are drawn one by one within their limits (Genz, 1992), from normal distributions that
are shifted to make the weights nearly constant (Botev, 2017). The points are quasi-random, from
a fixed seed, so a call always gives the same number.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from sm_bayesfactor.core.numerics.arrays import Floats, Ints, floats
from sm_bayesfactor.core.numerics.quadrature import ConvergenceError
from sm_bayesfactor.core.numerics.special import log_student_cdf

_REPLICATES = 8
#: Relative standard errors: the one that is sought, and the most that is accepted.
_SOUGHT, _ACCEPTED = 1e-4, 3e-4
_FIRST_POINTS, _MOST_POINTS = 2**10, 2**19
_DEPENDENT = 1e-8
#: A part that is less likely than another by e to this power does not change their sum.
_UNFELT = 15


def is_feasible(rows: Floats, lower: Floats) -> bool:
    """Whether some z has rows @ z > lower, for rows of length 1."""
    gain = np.r_[np.zeros(rows.shape[1]), -1]
    limits = [(None, None)] * rows.shape[1] + [(None, 1)]
    best = scipy.optimize.linprog(gain, np.c_[-rows, np.ones(len(rows))], -lower, bounds=limits)
    return bool(best.status == 0 and -best.fun > 1e-7 + 1e-12 * np.abs(lower).max())


def _failing(rows: Floats, lower: Floats, held: Ints, failed: int) -> tuple[Floats, Floats]:
    return np.vstack([rows[held], -rows[failed]]), np.r_[lower[held], -lower[failed]]


def needed(rows: Floats, lower: Floats) -> Ints:
    """The inequalities that do not follow from the others."""
    kept = np.arange(len(rows))
    if np.linalg.matrix_rank(rows) < len(rows):
        for row in range(len(rows)):
            if not is_feasible(*_failing(rows, lower, kept[kept != row], row)):
                kept = kept[kept != row]
    return kept


def _mills(limit: Floats) -> Floats:
    """The mean of a standard normal variable above a limit."""
    return floats(np.sqrt(2 / np.pi) / scipy.special.erfcx(limit / np.sqrt(2)))


def _nearest(rows: Floats, lower: Floats) -> tuple[float, Floats]:
    """The squared distance to the region, and which inequalities bind at its nearest point."""
    size = max(lower.max(), 1)
    stacked, target = np.vstack([rows.T, lower / size]), np.r_[np.zeros(rows.shape[1]), 1]
    weights = scipy.optimize.nnls(stacked, target, maxiter=100 * len(rows))[0]
    rest = stacked @ weights - target
    return float(np.sum((size * rest[:-1] / rest[-1]) ** 2)), weights > 1e-10


@dataclass(frozen=True)
class _Ordered:
    """The inequalities in triangular form: each is a limit on the last variable that it has."""

    rows: Floats
    lower: Floats
    last: Ints
    #: For each variable, the inequality that defined it.
    pivots: list[int]

    @classmethod
    def of(cls, rows: Floats, lower: Floats, binding: Floats) -> "_Ordered":
        """The hardest inequality comes first."""
        columns: list[Floats] = []
        rest, pivots = rows.copy(), []
        last, expected = np.zeros(len(rows), dtype=int), np.zeros(len(rows))
        while (open_ := (lengths := np.linalg.norm(rest, axis=1)) > _DEPENDENT).any():
            limits = (lower - expected) / np.maximum(lengths, _DEPENDENT)
            first = open_ & (binding > 0)
            pivot = int(np.argmax(np.where(first if first.any() else open_, limits, -np.inf)))
            direction = rest[pivot] / lengths[pivot]
            column = np.where(open_, rest @ direction, 0)
            last[open_] = len(columns)
            rest = np.where(open_[:, None], rest - np.outer(column, direction), 0)
            expected += column * _mills(limits[pivot])
            columns.append(column)
            pivots.append(pivot)
        return cls(np.column_stack(columns), lower, last, pivots)

    def shifts(self, radius: float) -> Floats:
        """Botev's saddle point, for limits that are multiplied by `radius`. Any shift is valid."""
        triangle = self.rows[self.pivots]
        diagonal, identity = np.diag(triangle), np.eye(len(triangle))
        triangle, limits = triangle / diagonal[:, None], radius * self.lower[self.pivots] / diagonal
        coupling = triangle @ triangle.T - identity

        def equations(a: Floats) -> tuple[Floats, Floats]:
            means = _mills(a)
            return a + coupling @ means - limits, identity + coupling * (means * (means - a))

        found = scipy.optimize.root(equations, np.minimum(limits, 0), jac=True, method="lm").x
        return floats((triangle - identity).T @ _mills(found))

    def log_weights(self, points: Floats, radius: Floats, shifts: Floats) -> Floats:
        drawn, total = np.zeros((len(self.pivots), len(radius))), np.zeros(len(radius))
        for j, (u, shift) in enumerate(zip(points, shifts, strict=True)):
            own = self.last == j
            slopes = self.rows[own, j]
            limits = (np.outer(self.lower[own], radius) - self.rows[own, :j] @ drawn[:j]) / slopes[
                :, None
            ] - shift
            low = limits[slopes > 0].max(axis=0)
            high = np.maximum(limits[slopes < 0].min(axis=0, initial=np.inf), low)
            # Work in the upper tail, where probabilities keep their digits.
            sign = np.where(low + high < 0, -1, 1)
            near = scipy.special.log_ndtr(-np.minimum(sign * low, sign * high))
            share = np.ones(len(low))
            if (slopes < 0).any():
                share = -np.expm1(
                    scipy.special.log_ndtr(-np.maximum(sign * low, sign * high)) - near
                )
            drawn[j] = shift - sign * scipy.special.ndtri_exp(
                near + np.log1p(-share * np.where(sign > 0, u, 1 - u))
            )
            total += near + np.log(share) + shift * (shift / 2 - drawn[j])
        return total


def log_probability(rows: Floats, lower: Floats, df: float) -> float:
    """ln P(rows @ z > lower), for rows of length 1 and a spherical Student z on `df`."""
    if len(rows) == 1:
        return float(log_student_cdf(-lower[0], df))
    distance, binding = _nearest(rows, lower)
    ordered = _Ordered.of(rows, lower, binding)
    student = bool(df < 1e12 and np.abs(lower).max() > 1e-12)
    # Student's z is a normal one over a radius, which is drawn smaller to meet a far region.
    shrink = df / (df + distance) if student else 1.0

    def radius_at(u: Floats) -> Floats:
        return floats(np.sqrt(2 * shrink * scipy.special.gammaincinv(df / 2, u) / df))

    knots = radius_at(floats([1e-4, 0.05, 0.5, 0.95, 1 - 1e-4])) if student else np.ones(1)
    knot_shifts = np.array([ordered.shifts(knot) for knot in knots]).T

    def log_sum(engine: Any, count: int) -> float:
        points = engine.random(count).T.clip(1e-12, 1 - 1e-12)
        radius, log_weights = floats(np.ones(count)), np.zeros(count)
        if student:
            radius, points = radius_at(points[0]), points[1:]
            log_weights += df / 2 * (np.log(shrink) + radius**2 * (1 / shrink - 1))
        shifts = floats([np.interp(radius, knots, own) for own in knot_shifts])
        return float(
            scipy.special.logsumexp(log_weights + ordered.log_weights(points, radius, shifts))
        )

    engines = [
        scipy.stats.qmc.Sobol(len(ordered.pivots) + student, seed=seed)
        for seed in range(_REPLICATES)
    ]
    sums, count = np.full(_REPLICATES, -np.inf), 0
    while True:
        more = count or _FIRST_POINTS
        sums, count = (
            np.logaddexp(sums, [log_sum(engine, more) for engine in engines]),
            count + more,
        )
        mean = float(scipy.special.logsumexp(sums) - np.log(_REPLICATES))
        error = np.exp(sums - mean).std(ddof=1) / np.sqrt(_REPLICATES)
        if error < _SOUGHT or (count >= _MOST_POINTS and error < _ACCEPTED * max(1, -mean / 30)):
            return mean - float(np.log(count))
        if count >= _MOST_POINTS:
            raise ConvergenceError(
                "The probability of these inequalities missed its tolerance. State fewer at once."
            )


def log_inside_and_outside(rows: Floats, lower: Floats, df: float) -> tuple[float, float]:
    """Also ln of the chance that some inequality fails, which is never 1 less a number near 1."""
    inside = log_probability(rows, lower, df)
    if inside < np.log(0.5):
        return inside, float(np.log(-np.expm1(inside)))
    # The first few hold and the next fails. These parts do not overlap.
    order, parts = np.argsort(-lower, kind="stable"), [-np.inf]
    for position, row in enumerate(order):
        part = _failing(rows, lower, order[:position], row)
        matters = log_student_cdf(lower[row], df) > max(parts) - _UNFELT
        if matters and is_feasible(*part):
            parts.append(log_probability(*part, df))
    outside = float(scipy.special.logsumexp(parts))
    return float(np.log1p(-np.exp(outside))), outside
