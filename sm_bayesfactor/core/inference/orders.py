"""The prior and posterior probability of inequalities on a fit's coefficients."""

from dataclasses import dataclass

import numpy as np
import scipy

from sm_bayesfactor.core.hypotheses import Order
from sm_bayesfactor.core.inference.design import Constraint, UntestableError, lengths_of
from sm_bayesfactor.core.inference.fit import Fit
from sm_bayesfactor.core.inference.ratio import unconstrained
from sm_bayesfactor.core.numerics import orthants
from sm_bayesfactor.core.numerics.arrays import Floats, floats


@dataclass(frozen=True)
class Chances:
    """Logs of the chance that the inequalities hold, and that they do not."""

    posterior: tuple[float, float] = (0.0, -np.inf)
    prior: tuple[float, float] = (0.0, -np.inf)
    n: float = np.nan


def equalities(fit: Fit, order: Order) -> Constraint:
    if not len(order.equal):
        return unconstrained(fit.design.rank)
    return fit.design.equations(order.equal, order.equal_to, np.zeros(len(order.equal), dtype=bool))


def _contradiction(order: Order) -> ValueError:
    return ValueError(
        f"The parts of {order.text!r} contradict each other. Remove or correct one of them."
    )


def _free_rows(fit: Fit, order: Order, fixed: Constraint) -> tuple[Floats, Floats]:
    """The inequalities on what the equalities leave free, as unit rows on theta."""
    for row in order.greater[order.greater.any(axis=1)]:  # each must be estimable
        fit.design.equations(row[None], np.zeros(1), np.zeros(1, dtype=bool))
    whole = order.greater @ fit.design.inverse
    lower = order.greater_than - whole @ fixed.basis @ fixed.target
    rows = whole - whole @ fixed.basis @ fixed.basis.T
    lengths = np.linalg.norm(rows, axis=1)
    settled = lengths <= 1e-9 * lengths_of(whole, 1)
    if np.any(settled & (lower >= -1e-9 * np.abs(order.greater_than))):
        raise _contradiction(order)
    return rows[~settled] / lengths[~settled, None], lower[~settled] / lengths[~settled]


def chances(fit: Fit, order: Order, variance: float) -> Chances:
    """Under a g-prior with g = n `variance`, centred where the inequalities are equalities."""
    fixed = equalities(fit, order)
    rows, lower = _free_rows(fit, order, fixed)
    if not len(rows):
        return Chances()
    basis = floats(scipy.linalg.orth(rows.T, rcond=1e-9))
    joint, given = np.hstack([fixed.basis, basis]), fixed.df
    if joint.shape[1] > 1 and fit.is_infinite(joint):
        raise UntestableError(
            f"The data are separated, so an estimate in {order.text!r} is infinite and the order "
            "has no probability. Merge categories, or test one inequality at a time."
        )
    covariance = fit.rule.covariance(joint)[0]
    root = np.linalg.cholesky(covariance) if np.isfinite(covariance).all() else None
    if root is None:
        raise UntestableError("The fit has no finite covariance, so an order has no probability.")
    # From here on, the free directions are independent and have standard errors of 1.
    rows = rows @ basis @ root[given:, given:]
    lengths = np.linalg.norm(rows, axis=1)
    rows, lower = rows / lengths[:, None], lower / lengths
    if not orthants.is_feasible(rows, lower):
        raise _contradiction(order)
    kept = orthants.needed(rows, lower)
    rows, lower = rows[kept], lower[kept]
    centre = np.linalg.lstsq(rows, lower, rcond=None)[0]
    lower = lower - rows @ centre
    constraint = Constraint(joint, np.r_[fixed.target, root[given:, given:] @ centre])
    scores = np.linalg.solve(root, fit.rule.theta @ joint - constraint.target)
    # The scores take the length of the fit's own statistic, which need not be Wald's.
    outcome, wald = fit.rule.test(constraint), float(scores @ scores)
    stretch = np.sqrt(outcome.discrepancy / wald) if wald > 1e-20 else 1.0
    scores, lower = scores * stretch, lower * stretch

    n = fit.sample.n_for(constraint)
    shrinkage, df = n * variance / (1 + n * variance), outcome.df_denom + len(scores)
    squares = np.sum(scores[:given] ** 2) + (1 - shrinkage) * np.sum(scores[given:] ** 2)
    spread = np.sqrt(shrinkage * ((outcome.df_denom + squares) / df if df < np.inf else 1))
    after = (lower - shrinkage * rows @ scores[given:]) / spread
    with np.errstate(all="ignore"):
        posterior = orthants.log_inside_and_outside(rows, after, df)
        prior = orthants.log_inside_and_outside(rows, lower / np.sqrt(n * variance), np.inf)
    return Chances(posterior, prior, n)
