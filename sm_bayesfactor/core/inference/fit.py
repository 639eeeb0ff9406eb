"""A fitted model of any class, reduced to what a test of its coefficients needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.core.inference.coefficients import Coefficients
from sm_bayesfactor.core.inference.design import Constraint, Design, UntestableError, lengths_of
from sm_bayesfactor.core.likelihoods.statistics import Chi2, F, Statistic, T, Z
from sm_bayesfactor.core.numerics.arrays import Floats, floats
from sm_bayesfactor.display.wording import Wording
from sm_bayesfactor.readers.numbers import to_floats

CHANGED = (
    "The fit's coefficients do not match its data. The data were edited after fitting, or the fit "
    "is penalised or stopped short of the maximum. Fit the model again."
)


@dataclass(frozen=True, eq=False)
class Fit:
    coefficients: Coefficients
    design: Design
    #: The model's design matrix, and what weights or centres such columns as the fit does.
    exog: Floats
    whiten: Callable[[Floats], Floats]
    #: The estimate, its covariance, and the covariance that the model alone implies.
    theta: Floats
    covariance: Floats
    model_covariance: Floats
    #: inf where the statistic is chi-squared.
    df_denom: float
    #: NaN where the user must say; `unit` then holds the reason.
    n: float
    unit: str
    #: The name of the test, with {} for the statistic.
    name: str
    #: What must be equal in models that are compared.
    sample: Mapping[str, Any]
    #: Twice the log likelihood that a constraint costs. Without it the test is Wald's.
    deviance: Callable[[Constraint], float] | None = None
    #: Directions of theta that the covariance cannot speak for, and why.
    blind: tuple[Floats, str] | None = None
    #: The highest rank that the covariance can have.
    most_restrictions: float = np.inf
    #: Why statsmodels' own tables of this fit are wrong, if they are.
    table_fault: str = ""
    notes: tuple[str, ...] = ()

    def with_n(self, n: Any) -> "Fit":
        if n is None:
            if np.isnan(self.n):
                raise ValueError(f"Give n=, the number of independent units: {self.unit}.")
            return self
        size = to_floats(n, "n")
        if size.ndim or not 0 < size < np.inf:
            raise ValueError(f"n must be one finite number above 0; got {n!r}.")
        return replace(self, n=float(size), unit="")

    @property
    def _equations(self) -> int:
        return len(self.design.lengths) // int(self.exog.shape[1])

    @cached_property
    def _orthonormal(self) -> Floats:
        inverse = self.design.inverse[: self.exog.shape[1], : self.design.rank // self._equations]
        return self.whiten(self.exog) @ inverse

    def coordinates(self, columns: Floats) -> Floats | None:
        """Other columns as unit vectors in this design, or None if they lie outside it."""
        rest = self.whiten(columns)
        rest = rest / lengths_of(rest, 0)
        found = np.zeros((self._orthonormal.shape[1], rest.shape[1]))
        # Repeating the projection removes the error of an ill-conditioned design.
        for _ in range(3):
            step = self._orthonormal.T @ rest
            found, rest = found + step, rest - self._orthonormal @ step
        if np.any(np.linalg.norm(rest, axis=0) > 1e-9):
            return None
        return floats(np.kron(np.eye(self._equations), found))

    def _wald(self, constraint: Constraint) -> float:
        basis = constraint.basis
        if self.blind and np.any(np.abs(basis.T @ self.blind[0]) > 1e-4):
            raise UntestableError(self.blind[1])
        covariance = basis.T @ self.covariance @ basis
        try:
            root = np.linalg.cholesky(basis.T @ self.model_covariance @ basis)
            ratio = np.linalg.solve(root, np.linalg.solve(root, covariance).T)
            sound = np.linalg.eigvalsh(ratio).min() > 1e-10
        except np.linalg.LinAlgError:
            sound = False
        if not sound or basis.shape[1] > self.most_restrictions:
            raise UntestableError(
                f"The fit's covariance has too low a rank for {basis.shape[1]} restrictions, as "
                "happens with too few clusters. Test fewer at once, or use another cov_type."
            )
        scores = np.linalg.solve(
            np.linalg.cholesky(covariance), self.theta @ basis - constraint.target
        )
        return float(np.sum(scores[constraint.given :] ** 2))

    def discrepancy(self, constraint: Constraint) -> float:
        """The test statistic, on the scale of chi-squared."""
        if self.deviance is None:
            return self._wald(constraint)
        under_h1 = self.deviance(constraint.under_h1) if constraint.given else 0.0
        return max(self.deviance(constraint) - under_h1, 0.0)

    def estimate(self, weights: Floats) -> tuple[float, float]:
        """An estimable combination of the coefficients, and its standard error."""
        direction = weights @ self.design.inverse
        variance = float(direction @ self.covariance @ direction)
        return float(direction @ self.theta), variance**0.5 if variance >= 0 else np.nan

    def joint(self, discrepancy: Any, df: Any) -> Statistic:
        value, k, n = floats(discrepancy), floats(df), floats(self.n)
        return (
            Chi2(value, k, n)
            if np.isinf(self.df_denom)
            else F(value / k, k, floats(self.df_denom), n)
        )

    def wording(self, statistic: Statistic, null: str = "", alternative: str = "") -> Wording:
        """Rows of a table state no hypotheses."""
        return Wording(self.name.format(statistic.symbol), null, alternative, self.unit, self.notes)

    def signed(self, value: Any, alternative: str) -> Statistic:
        if np.isinf(self.df_denom):
            return Z(floats(value), floats(self.n), alternative)
        return T(floats(value), floats(self.df_denom), floats(self.n), alternative)


def check_fitted(result: Any) -> None:
    """Refuse what is not an ordinary fit with its data."""
    kind = type(result).__name__
    if hasattr(result, "fit") and not hasattr(result, "model"):
        raise TypeError(f"This {kind} model is not fitted. Pass the result of its .fit().")
    if not hasattr(result, "model") or isinstance(result, pd.DataFrame):
        raise TypeError(f"Expected the result of a statsmodels fit; got {kind}.")
    if "Regularized" in kind or kind.startswith("L1") or getattr(result, "regularized", False):
        raise ValueError(
            "A regularised fit has no valid test statistics. Fit the model with .fit()."
        )
    if getattr(result, "k_constr", 0) or getattr(result.model, "constraint", None) is not None:
        raise ValueError(
            "This fit is constrained. Fit the full model, and give the constraint as H."
        )
    if getattr(result.model, "endog", 0) is None:
        raise ValueError("The fit's data are gone after remove_data(). Fit the model again.")


def count_clusters(result: Any, used: Any = slice(None)) -> int | None:
    """The number of clusters behind a robust covariance, or None if it has none."""
    options, kind = getattr(result, "cov_kwds", {}), str(getattr(result, "cov_type", "")).lower()
    if options.get("groups") is not None:
        groups = np.asarray(options["groups"])[used]
        return min(len(pd.unique(way)) for way in groups.reshape(len(groups), -1).T)
    if options.get("time") is None:
        return None
    time = np.asarray(options["time"])[used]
    return len(pd.unique(time)) if kind == "hac-groupsum" else int(np.sum(time[1:] < time[:-1])) + 1
