"""Type III tests of a factorial design, between and within subjects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations

import numpy as np
import scipy

from sm_bayesfactor.core.inference.design import Design, UntestableError
from sm_bayesfactor.core.numerics.arrays import Floats, Ints, floats
from sm_bayesfactor.core.summaries.samples import is_rounding


@dataclass(frozen=True)
class Effect:
    """One row of an ANOVA. The degrees of freedom are not yet multiplied by epsilon."""

    between: tuple[int, ...]
    within: tuple[int, ...]
    f: float = np.nan
    df_num: float = np.nan
    df_denom: float = np.nan
    epsilon: float = np.nan
    partial_eta_squared: float = np.nan
    reason: str = ""


def _subsets(count: int) -> list[tuple[int, ...]]:
    return [own for size in range(count + 1) for own in combinations(range(count), size)]


def _contrasts(levels: int) -> Floats:
    """Orthonormal columns that sum to zero."""
    return floats(scipy.linalg.helmert(levels).T)


def _product(left: Floats, right: Floats) -> Floats:
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)


def _between_terms(factors: Sequence[Ints], covariates: Floats) -> dict[tuple[int, ...], Floats]:
    """Each term's columns. Covariates are numbered after the factors, and interact with none."""
    ones = floats(np.ones((len(covariates), 1)))
    mains = [_contrasts(int(codes.max()) + 1)[codes] for codes in factors]
    terms = {own: reduce(_product, (mains[i] for i in own), ones) for own in _subsets(len(factors))}
    centred = covariates - covariates.mean(axis=0)
    centred[:, is_rounding(centred.std(axis=0), np.abs(covariates).max(axis=0))] = 0
    return terms | {(len(factors) + i,): centred[:, [i]] for i in range(covariates.shape[1])}


def effects(
    means: Floats, within: Sequence[int], factors: Sequence[Ints], covariates: Floats
) -> Iterator[Effect]:
    """`means` has a row for each subject, and a column for each cell of the `within` levels.

    Each within term is a regression of its orthonormal contrasts on the between design.
    """
    terms = _between_terms(factors, covariates)
    matrix, subjects = np.hstack(list(terms.values())), len(means)
    design = Design.factorise(matrix, matrix[:, 0], matrix[:, 0])[0]
    orthonormal, residual_df = matrix @ design.inverse, subjects - design.rank
    if residual_df < 1:
        raise ValueError(
            "The design has no residual degrees of freedom: each group has one subject."
        )
    owner = np.repeat(np.arange(len(terms)), [block.shape[1] for block in terms.values()])
    bases: dict[tuple[int, ...], Floats | str] = {}
    for position, between in enumerate(terms):
        try:
            bases[between] = design.between(design.columns[:, owner != position]).basis
        except UntestableError:
            bases[between] = "empty cells, or a covariate, leave nothing of this term to test"
    magnitude, means = np.abs(means).max(), means - means.mean()
    for own in _subsets(len(within)):
        parts = [
            _contrasts(n) if i in own else np.full((n, 1), n**-0.5) for i, n in enumerate(within)
        ]
        scores = means @ reduce(np.kron, parts) if parts else means
        theta = orthonormal.T @ scores
        residuals = scores - orthonormal @ theta
        error = residuals.T @ residuals
        squares, count = float(np.trace(error)), len(error)
        for between, basis in bases.items():
            if not between and not own:
                continue
            if isinstance(basis, str):
                yield Effect(between, own, reason=basis)
            elif is_rounding(np.sqrt(squares / residuals.size), magnitude):
                yield Effect(between, own, reason="the error term is zero, so F is undefined")
            else:
                explained, k, m = (
                    float(np.sum((basis.T @ theta) ** 2)),
                    basis.shape[1] * count,
                    residual_df * count,
                )
                epsilon = squares**2 / (count * float(np.sum(error**2)))
                yield Effect(
                    between,
                    own,
                    explained / k / (squares / m),
                    k,
                    m,
                    epsilon,
                    explained / (explained + squares),
                )
