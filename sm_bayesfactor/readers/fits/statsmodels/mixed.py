"""A mixed model's likelihood, with the coefficients and the scale profiled out.

Refits by statsmodels often stall where a variance nears zero, which would inflate a likelihood
ratio. Here the parameters are square roots of variances, in which zero is an ordinary point.
"""

from typing import Any

import numpy as np
import scipy

from sm_bayesfactor.core.inference.design import Constraint, complement
from sm_bayesfactor.core.inference.newton import Index, RowSum, climb
from sm_bayesfactor.core.numerics.arrays import Floats, floats


def _dense(matrix: Any) -> Floats:
    return floats(matrix.toarray() if scipy.sparse.issparse(matrix) else matrix)


class MixedLikelihood:
    def __init__(self, result: Any, orthonormal: Floats, theta: Floats) -> None:
        model, parameters = result.model, result.params_object
        self.at_fit, self._theta, self._rows = float(result.llf), theta, len(model.endog)
        self._lower = np.tril_indices(model.k_re)
        self._correlated = model.k_re
        # Each group's random-effect columns, padded with zeros to the same number for all.
        widths = [max(matrix.shape[1] for matrix in part) for part in model.exog_vc.mats]
        self._component = np.repeat(np.arange(model.k_vc), widths).astype(int)
        data = np.column_stack([orthonormal, model.endog - orthonormal @ theta])
        inner, outer = [], []
        for group, label in enumerate(model.group_labels):
            rows = model.row_indices[label]
            blocks = [model.exog_re[rows]] if model.k_re else []
            for part, width in zip(model.exog_vc.mats, widths, strict=True):
                blocks.append(
                    np.pad(_dense(part[group]), [(0, 0), (0, width - part[group].shape[1])])
                )
            random = np.hstack(blocks)
            inner.append(random.T @ random)
            outer.append(random.T @ data[rows])
        self._inner, self._outer, self._total = floats(inner), floats(outer), data.T @ data

        # The parameters are in units that give each random-effect column a mean square of 1.
        squares = np.einsum("gii->i", self._inner) / self._rows
        by_component = np.bincount(self._component, squares[model.k_re :], minlength=model.k_vc)
        self._unit = np.sqrt(np.r_[squares[self._lower[0]], by_component] + 1e-300)
        self._own = floats(parameters.get_packed(use_sqrt=True, has_fe=False))
        pattern = result.freepat and result.freepat.get_packed(use_sqrt=False, has_fe=False)
        self._free = np.ones(len(self._own), dtype=bool) if pattern is None else pattern != 0

    def _value(self, point: Floats, offset: Floats, free: Floats) -> float:
        """The log likelihood where theta may move from its estimate less `offset` along `free`."""
        packed, k = self._own.copy(), self._correlated
        packed[self._free] = np.sinh(point) / self._unit[self._free]
        count = len(self._lower[0])
        root = np.diag(np.r_[np.zeros(k), packed[count:][self._component]])
        root[self._lower] = packed[:count]
        try:
            factor = np.linalg.cholesky(root.T @ self._inner @ root + np.eye(len(root)))
            explained = np.linalg.solve(factor, root.T @ self._outer).reshape(-1, len(offset))
            cross = self._total - explained.T @ explained
            pull = free.T @ cross @ offset
            squares = offset @ cross @ offset - pull @ np.linalg.solve(free.T @ cross @ free, pull)
        except np.linalg.LinAlgError:
            return np.nan
        log_det = 2 * np.log(np.diagonal(factor, axis1=1, axis2=2)).sum()
        value = -(log_det + self._rows * (1 + np.log(2 * np.pi * squares / self._rows))) / 2
        return float(value) if np.isfinite(value) else np.nan

    def highest(self, constraint: Constraint) -> tuple[Floats, float]:
        """The best of several climbs, since a variance that starts at zero would stay there."""
        basis = constraint.basis
        offset = np.append(basis @ (self._theta @ basis - constraint.target), 1)
        free = np.pad(complement(basis), [(0, 1), (0, 0)])
        size = np.count_nonzero(self._free)
        surface = RowSum(
            lambda *point: floats([self._value(np.ravel(point), offset, free)]),
            [Index(np.ones((1, 1)), slice(i, i + 1), step=2e-4) for i in range(size)],
        )
        diagonal = np.r_[np.equal(*self._lower), np.ones(len(self._own) - len(self._lower[0]))]
        starts = (np.arcsinh(self._own * self._unit), 0.3 * diagonal, 3 * diagonal)
        anywhere = Constraint(np.zeros((size, 0)), np.zeros(0))
        return self._theta, max(climb(surface, [s[self._free]], anywhere)[1] for s in starts)

    def runaway(self, point: Floats) -> Floats:
        return np.zeros((len(point), 0))
