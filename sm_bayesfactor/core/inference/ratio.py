"""Likelihood ratio tests: plain, divided by a dispersion, or with Firth's penalty."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

import numpy as np

from sm_bayesfactor.core.inference.design import Constraint
from sm_bayesfactor.core.inference.newton import Surface, climb, climb_together
from sm_bayesfactor.core.inference.rules import Outcome, Rule, Wald
from sm_bayesfactor.core.numerics.arrays import Floats, floats

#: From changes of the parameters, as columns, to the changes of the log likelihood and its scores.
Around: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]
#: With fewer refits than this, Newton's method takes each on its own.
_MANY = 4


def unconstrained(rank: int) -> Constraint:
    return Constraint(np.zeros((rank, 0)), np.zeros(0))


class Maximisable(Protocol):
    @property
    def at_fit(self) -> float:
        """The log likelihood at the user's estimate."""

    def highest(self, constraint: Constraint) -> tuple[Floats, float]:
        """The best parameters that meet the constraint, and their log likelihood."""

    def drops(self, constraints: Sequence[Constraint], peak: Floats, height: float) -> Floats:
        """How far below the peak each constraint holds the log likelihood."""

    def runaway(self, point: Floats) -> Floats:
        """The directions of theta in which the maximum lies at infinity."""


@dataclass(frozen=True, eq=False)
class Smooth:
    """A likelihood that Newton's method can climb. The first start is the user's estimate."""

    surface: Surface
    starts: list[Floats]
    orthonormal: Floats
    equations: int = 1
    #: Whether the predictor is a log or a logit, on which infinite estimates can be told.
    can_separate: bool = True
    fitted: Floats | None = None
    #: Given a peak, a quick way to evaluate many points near it.
    around: Callable[[Floats], Around] | None = None

    @property
    def at_fit(self) -> float:
        return self.surface.value(self.starts[0] if self.fitted is None else self.fitted)

    def highest(self, constraint: Constraint) -> tuple[Floats, float]:
        return climb(self.surface, self.starts, constraint)

    def drops(self, constraints: Sequence[Constraint], peak: Floats, height: float) -> Floats:
        drops = np.full(len(constraints), np.nan)
        if self.around is not None and len(constraints) >= _MANY:
            information = self.surface.slopes(peak)[1]
            drops = -climb_together(self.around(peak), peak, information, constraints)
        for position in np.flatnonzero(np.isnan(drops)).tolist():
            drops[position] = height - self.highest(constraints[position])[1]
        return drops

    def runaway(self, point: Floats) -> Floats:
        information, axes = np.linalg.eigh(self.surface.slopes(point)[1])
        rank = self.orthonormal.shape[1]
        # No row of an orthonormal design is longer than 1, so only these can be flat.
        slight = information < 1e-7
        information, axes = information[slight], axes[: rank * self.equations, slight]
        predictors = self.orthonormal @ axes.reshape(self.equations, rank, len(information))
        reach = np.abs(predictors).max(axis=(0, 1))
        flat = (information < 1e-7 * reach**2) & (np.linalg.norm(axes, axis=0) > 0.1)
        return floats(axes[:, flat & self.can_separate])

    def penalised(self, jeffreys: Callable[[Floats], tuple[Floats, Floats]]) -> "Smooth":
        return replace(self, surface=_Firth(self.surface, jeffreys), around=None)


@dataclass(frozen=True, eq=False)
class _Firth:
    """The log likelihood plus half the log determinant of its information (Firth, 1993)."""

    plain: Surface
    #: The penalty's score, and roughly its information.
    jeffreys: Callable[[Floats], tuple[Floats, Floats]]

    def _penalty(self, point: Floats) -> float:
        information = self.plain.slopes(point)[1]
        if not np.isfinite(information).all():
            return np.nan
        sign, log_determinant = np.linalg.slogdet(information)
        return float(log_determinant / 2) if sign > 0 else np.nan

    def value(self, point: Floats) -> float:
        return self.plain.value(point) + self._penalty(point)

    def slopes(self, point: Floats) -> tuple[Floats, Floats]:
        score, information = self.plain.slopes(point)
        pull, stiffness = self.jeffreys(point)
        return score + pull, information + stiffness


@dataclass(frozen=True, eq=False)
class LikelihoodRatio(Rule):
    name: str
    theta: Floats
    likelihood: Maximisable
    peak: Floats
    height: float
    #: The fit's Wald test, for its covariance and its denominator degrees of freedom.
    wald: Wald
    dispersion: float = 1.0
    #: If given, the ratio is turned into F as that of a linear model with these rows would be.
    rows: int | None = None

    def covariance(self, basis: Floats) -> tuple[Floats, float]:
        return self.wald.covariance(basis)

    def test(self, constraint: Constraint) -> Outcome:
        return self.test_each([constraint])[0]

    def test_each(self, constraints: Sequence[Constraint]) -> list[Outcome]:
        nested = [i for i, constraint in enumerate(constraints) if constraint.given]
        refits = [*constraints, *(constraints[i].under_h1 for i in nested)]
        with np.errstate(all="ignore"):
            found = self.likelihood.drops(refits, self.peak, self.height)
        drops = found[: len(constraints)]
        drops[nested] -= found[len(constraints) :]
        ratios = np.maximum(2 * drops, 0) / self.dispersion
        if self.rows is None:
            return [Outcome(float(ratio), self.wald.df_denom) for ratio in ratios]
        df = max(self.rows - len(self.theta), 1)
        return [Outcome(float(df * np.expm1(ratio / self.rows)), df) for ratio in ratios]

    def as_f(self, rows: int) -> "LikelihoodRatio":
        """For a model with many coefficients for its data, where the plain ratio runs high."""
        return replace(self, name="likelihood ratio as a small-sample {}", rows=rows)
