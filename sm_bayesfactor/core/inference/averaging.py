"""Averages over models: their probabilities, the inclusion of terms, and the coefficients."""

from collections.abc import Iterable, Sequence

import numpy as np
import scipy

from sm_bayesfactor.core.base import Prior
from sm_bayesfactor.core.evidence import evaluate
from sm_bayesfactor.core.inference.subsets import Models
from sm_bayesfactor.core.likelihoods.statistics import F, Statistic
from sm_bayesfactor.core.numerics.arrays import Bools, Floats, Ints, floats

_NEGLIGIBLE = 1e-14  # a model's probability
_STEP = 0.02  # in a chi-squared statistic


def log_model_prior(masks: Ints, terms: int, kind: str) -> Floats:
    """The beta-binomial prior makes each number of terms equally likely."""
    log_prior = np.zeros(len(masks))
    if kind == "beta-binomial":
        sizes = np.zeros(len(masks), dtype=np.int8)
        for term in range(terms):
            sizes += masks & 1 << term > 0
        log_prior = -np.log(scipy.special.comb(terms, np.arange(terms + 1)))[sizes]
    return floats(log_prior - scipy.special.logsumexp(log_prior))


class Weights:
    """Probabilities of models, whose sums are taken in logs only where they would underflow."""

    def __init__(self, logs: Floats) -> None:
        self.logs, self.values = logs, np.exp(logs)

    def log_sum(self, chosen: Bools) -> float:
        total = float(self.values @ chosen)
        return float(
            np.log(total) if total > 1e-280 else scipy.special.logsumexp(self.logs[chosen])
        )


def inclusion(masks: Ints, parents: Sequence[int], prior: Weights, posterior: Weights) -> Floats:
    """For each term: its prior and posterior probability, and its log Bayes factor.

    The Bayes factor is between matched models: those that could have the term or lack it.
    """
    rows = []
    for term, needed in enumerate(parents):
        has = masks & 1 << term > 0
        with_term, without = has, ~has
        if higher := sum(1 << other for other, own in enumerate(parents) if own >> term & 1):
            with_term = has & (masks & higher == 0)
        if needed:
            without = without & (masks & needed == needed)
        before, after = (
            own.log_sum(with_term) - own.log_sum(without) for own in (prior, posterior)
        )
        rows.append([prior.values @ has, min(posterior.values @ has, 1), after - before])
    return floats(rows)


def _shrinkage(test: Statistic, prior: Prior, *, exact: bool) -> tuple[Floats, Floats, Floats]:
    """The posterior mean and variance of s = g / (1 + g), and R squared where it is `exact`.

    Both follow from BF10 itself, for any prior: at the same R squared on fewer df, or else at
    nearby values of the statistic.
    """
    own, (k, m) = evaluate(test, prior), test.degrees
    if exact:
        share = k * test.value / (k * test.value + m)
        # The posterior means of 1 - s R^2, and of its square.
        first, second = (
            np.exp(
                evaluate(F(test.value * (m - drop) / m, floats(k), floats(m - drop), test.n), prior)
                - own
            )
            for drop in (2, 4)
        )
        mean, variance = (1 - first) / share, (second - first**2) / share**2
    else:
        share, unit = np.zeros(own.shape), np.where(np.isnan(m), 1, k)
        low = np.maximum(test.value * unit - _STEP, 0)
        down, middle, up = (evaluate(test.at((low + i * _STEP) / unit), prior) for i in range(3))
        mean, variance = (up - down) / _STEP, 4 * (up - 2 * middle + down) / _STEP**2
        mean = mean * np.nan_to_num((m + k * test.value) / (m + k), nan=1)
    return np.nan_to_num(mean).clip(0, 2), np.nan_to_num(variance).clip(-1, 1), np.nan_to_num(share)


def coefficients(
    batches: Iterable[Models], probabilities: Floats, prior: Prior, *, exact: bool
) -> tuple[Floats, Floats]:
    """The posterior mean and SD of each coefficient, over all models in the order of `batches`."""
    start, first, second = 0, floats(0), floats(0)
    for batch in batches:
        if not start:  # the model with no candidate term comes first
            base, base_variance = batch.coefficients[:, :1], batch.variances[:, :1]
        weights = probabilities[start : start + len(batch.masks)]
        start, used = start + len(weights), np.flatnonzero(weights > _NEGLIGIBLE)
        test = batch.statistic.selected(used)
        mean, variance, share = _shrinkage(test, prior, exact=exact)
        gap = batch.coefficients[:, used] - base
        of_own = mean - share * (variance + mean**2)
        spread = of_own * batch.variances[:, used] + (1 - share * mean - of_own) * base_variance
        first = first + (mean * gap) @ weights[used]
        second = second + (spread + (variance + mean**2) * gap**2) @ weights[used]
    return base[:, 0] + first, np.sqrt(np.maximum(second - first**2, 0))
