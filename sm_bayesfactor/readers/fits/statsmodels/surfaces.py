"""The log likelihood of each model class, on an orthonormal design."""

import copy
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import scipy

from sm_bayesfactor.core.inference.design import Constraint
from sm_bayesfactor.core.inference.newton import Index, RowSum, Surface, climb
from sm_bayesfactor.core.numerics.arrays import Floats, floats
from sm_bayesfactor.core.numerics.special import half_deviance, log_rising_excess

_ALL = slice(None)
_LOG_CDFS = {"logit": "log_expit", "probit": "log_ndtr"}


class Likelihood(Protocol):
    @property
    def at_fit(self) -> float:
        """The log likelihood at the user's estimate."""

    def highest(self, constraint: Constraint) -> tuple[Floats, float]:
        """The best parameters that meet the constraint, and their log likelihood."""

    def runaway(self, point: Floats) -> Floats:
        """The directions of theta in which the maximum lies at infinity."""


@dataclass(frozen=True)
class Smooth:
    """A likelihood that Newton's method can climb. The first start is the user's estimate."""

    surface: Surface
    starts: list[Floats]
    orthonormal: Floats
    equations: int = 1
    #: Whether the predictor is a log or a logit, on which infinite estimates can be told.
    can_separate: bool = True
    fitted: Floats | None = None

    @property
    def at_fit(self) -> float:
        return self.surface.value(self.starts[0] if self.fitted is None else self.fitted)

    def highest(self, constraint: Constraint) -> tuple[Floats, float]:
        return climb(self.surface, self.starts, constraint)

    def runaway(self, point: Floats) -> Floats:
        information, axes = np.linalg.eigh(self.surface.slopes(point)[1])
        rank = self.orthonormal.shape[1]
        axes = axes[: rank * self.equations]
        reach = np.abs(self.orthonormal @ axes.reshape(self.equations, rank, -1)).max(axis=(0, 1))
        flat = (information < 1e-7 * reach**2) & (np.linalg.norm(axes, axis=0) > 0.1)
        return floats(axes[:, flat & self.can_separate])


def offset_of(model: Any) -> Floats:
    """The offset plus the exposure, which statsmodels holds as a log."""
    parts = (getattr(model, name, None) for name in ("offset", "exposure"))
    return sum((floats(part) for part in parts if part is not None), np.zeros(len(model.endog)))


def _level(orthonormal: Floats, predictor: Any, offset: Floats) -> Floats:
    """The theta that comes closest to a constant predictor."""
    return floats(np.nan_to_num(predictor - offset.mean()) * orthonormal.sum(axis=0))


def binary(
    result: Any, orthonormal: Floats, theta: Floats, link: str, weights: Any = 1.0
) -> Smooth:
    y, log_cdf = floats(result.model.endog), getattr(scipy.special, _LOG_CDFS[link])
    surface = RowSum(
        lambda eta: weights * (y * log_cdf(eta) + (1 - y) * log_cdf(-eta)),
        [Index(orthonormal, _ALL, offset_of(result.model))],
    )
    return Smooth(surface, [theta, _level(orthonormal, 0, offset_of(result.model))], orthonormal)


def _log_rate(model: Any, orthonormal: Floats) -> Floats:
    offset = offset_of(model)
    log_rate = np.log(np.sum(model.endog) + 0.5) - scipy.special.logsumexp(offset)
    return _level(orthonormal, log_rate + offset.mean(), offset)


def poisson(result: Any, orthonormal: Floats, theta: Floats, weights: Any = 1.0) -> Smooth:
    y = floats(result.model.endog)
    surface = RowSum(
        lambda eta: -weights * half_deviance(y, np.exp(eta)),
        [Index(orthonormal, _ALL, offset_of(result.model))],
    )
    return Smooth(surface, [theta, _log_rate(result.model, orthonormal)], orthonormal)


def negative_binomial(result: Any, orthonormal: Floats, theta: Floats) -> Smooth:
    model, rank = result.model, len(theta)
    y, root = floats(model.endog), np.sqrt(len(model.endog))

    def rows(eta: Floats, log_alpha: Floats | float = 0.0) -> Floats:
        mean, size = np.exp(eta), np.exp(eta * (model.loglike_method == "nb1") - log_alpha)
        excess = log_rising_excess(size, y) - size * np.log1p(mean / size)
        return floats(excess - scipy.special.xlog1py(y, size / mean))

    indices = [Index(orthonormal, slice(rank), offset_of(model), step=1e-3)]
    starts = [theta, _log_rate(model, orthonormal)]
    if model.loglike_method == "geometric":
        return Smooth(RowSum(rows, indices), starts, orthonormal)
    indices.append(Index(np.full((len(y), 1), 1 / root), slice(rank, None), step=2e-3))
    # Near alpha = 0 the likelihood is flat, and a climb that started there would stay.
    own, safe = root * np.log(np.maximum(floats(result.params)[-1], [1e-12, 0.1]))
    starts = [np.append(start, safe) for start in starts]
    return Smooth(RowSum(rows, indices), starts, orthonormal, fitted=np.append(theta, own))


def multinomial(result: Any, orthonormal: Floats, theta: Floats) -> Smooth:
    chosen, rank = floats(result.model.wendog).T, orthonormal.shape[1]

    def rows(*predictors: Floats) -> Floats:
        eta = np.stack([np.zeros(len(orthonormal)), *predictors])
        rivals = np.where(chosen > 0, -np.inf, eta - np.sum(chosen * eta, axis=0))
        return floats(-np.logaddexp(0, np.logaddexp.reduce(rivals, axis=0)))

    indices = [
        Index(orthonormal, slice(start, start + rank)) for start in range(0, len(theta), rank)
    ]
    return Smooth(RowSum(rows, indices), [theta, 0 * theta], orthonormal, len(indices))


def ordinal(result: Any, orthonormal: Floats, theta: Floats) -> Smooth:
    model, root = result.model, np.sqrt(len(orthonormal))
    seen, level, counts = np.unique(model.endog, return_inverse=True, return_counts=True)
    distribution, offset = model.distr, offset_of(model)

    def rows(lower: Floats, upper: Floats) -> Floats:
        below, above = distribution.cdf(lower), distribution.sf(upper)
        inside = np.where(
            lower > 0, distribution.sf(lower) - above, distribution.cdf(upper) - below
        )
        return floats(np.where(inside > 0.5, np.log1p(-below - above), np.log(inside)))

    cuts = np.eye(len(seen) + 1)[:, 1:-1] / root
    ends = np.r_[-np.inf, np.zeros(len(seen) - 1), np.inf]
    indices = [
        Index(np.hstack([-orthonormal, cuts[at]]), _ALL, ends[at] - offset, step=2e-5)
        for at in (level, level + 1)
    ]
    parameters = floats(result.params)
    shift = model.exog.mean(axis=0) @ parameters[: model.exog.shape[1]]  # the design is centred
    own = model.transform_threshold_params(parameters)[seen[:-1] + 1] - shift
    neutral = distribution.ppf(np.cumsum(counts)[:-1] / counts.sum()) + offset.mean()
    starts = [np.r_[theta, root * own], np.r_[0 * theta, root * neutral]]
    return Smooth(RowSum(rows, indices), starts, orthonormal)


@dataclass(frozen=True)
class _ModelSurface:
    model: Any

    def value(self, point: Floats) -> float:
        value = float(self.model.loglike(point))
        return value if np.isfinite(value) else np.nan

    def slopes(self, point: Floats) -> tuple[Floats, Floats]:
        return self.model.score(point), -self.model.hessian(point)


def cox(result: Any, orthonormal: Floats, theta: Floats) -> Smooth:
    model = result.model
    kept = {name: getattr(model, name) for name in ("status", "entry", "strata", "offset", "ties")}
    surface = _ModelSurface(type(model)(model.endog, orthonormal, **kept))
    return Smooth(surface, [theta, 0 * theta], orthonormal)


@dataclass(frozen=True)
class FamilySurface:
    """Minus half the deviance of a GLM, in units of `scale`."""

    family: Any
    y: Floats
    weights: Floats
    predictor: Index
    scale: float

    @classmethod
    def of(cls, result: Any, orthonormal: Floats) -> "FamilySurface":
        model, family = result.model, copy.copy(result.model.family)
        family.n = 1  # a binomial family keeps the trials of whichever model used it last
        weights = model.freq_weights * model.var_weights * model.n_trials
        index = Index(orthonormal, _ALL, offset_of(model))
        return cls(family, floats(model.endog), weights, index, float(result.scale))

    def value(self, point: Floats) -> float:
        mean, name = self.family.fitted(self.predictor.at(point)), type(self.family).__name__
        if (name != "Gaussian" and mean.min() < 0) or (name == "Binomial" and mean.max() > 1):
            return np.nan
        return float(-self.family.deviance(self.y, mean, self.weights) / (2 * self.scale))

    def slopes(self, point: Floats) -> tuple[Floats, Floats]:
        eta, matrix = self.predictor.at(point), self.predictor.matrix
        mean, slope = self.family.fitted(eta), self.family.link.inverse_deriv(eta)
        pull = self.weights * slope / (self.family.variance(mean) * self.scale)
        return pull * (self.y - mean) @ matrix, matrix.T * (pull * slope) @ matrix

    def pearson(self, point: Floats) -> tuple[float, float]:
        """The Pearson statistic, and the same sum for the response itself."""
        mean = self.family.fitted(self.predictor.at(point))
        weights = self.weights / self.family.variance(mean)
        return float(weights @ (self.y - mean) ** 2), float(weights @ self.y**2)


def generalized(result: Any, orthonormal: Floats, theta: Floats) -> Smooth:
    surface = FamilySurface.of(result, orthonormal)
    family, link = type(surface.family).__name__, type(surface.family.link).__name__.lower()
    # statsmodels clips probabilities and rates. The common families are taken in logs instead.
    if family == "Binomial" and link in _LOG_CDFS:
        return binary(result, orthonormal, theta, link, surface.weights / surface.scale)
    if (family, link) == ("Poisson", "log"):
        return poisson(result, orthonormal, theta, surface.weights / surface.scale)
    typical = surface.family.link(np.average(surface.y, weights=surface.weights))
    starts = [theta, _level(orthonormal, typical, offset_of(result.model))]
    can_separate = family != "Gaussian" and not hasattr(surface.family.link, "power")
    return Smooth(surface, starts, orthonormal, can_separate=can_separate)
