"""The Bayes factor as a random variable: its chance of passing a threshold, with no simulation."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from sm_bayesfactor.core.base import Prior, Test
from sm_bayesfactor.core.evidence import evaluate
from sm_bayesfactor.core.numerics.arrays import Floats, Numbers, floats
from sm_bayesfactor.core.sampling import TIE

#: A Bayes factor for either hypothesis, or two values of BF10, such as (1/6, 10).
Threshold: TypeAlias = float | tuple[float, float]
#: From a true effect size to the chances of evidence for H1 and for H0.
Chances: TypeAlias = Callable[[Numbers], tuple[Floats, Floats]]


def log_cuts(threshold: Any) -> tuple[float, float]:
    """The ln BF10 from which the evidence is for H1, and that up to which it is for H0."""
    if isinstance(threshold, Real):
        if not 1 <= float(threshold) < np.inf:
            raise ValueError(
                f"threshold is a Bayes factor, finite and at least 1; got {threshold}."
            )
        return float(np.log(float(threshold))), float(-np.log(float(threshold)))
    pair = np.sort(floats(threshold).ravel())
    if len(pair) != 2 or not 0 < pair[0] <= 1 <= pair[1] < np.inf:
        raise ValueError(
            "A pair of thresholds holds two values of BF10: one below 1 for H0 and one above 1 "
            f"for H1, as in threshold=(1/6, 10); got {threshold}."
        )
    return float(np.log(pair[1])), float(np.log(pair[0]))


def calibrate(test: Test, prior: Prior, threshold: Threshold) -> Floats:
    """For one test: rows H0 and H1; columns for H1, for H0, inconclusive and as extreme."""
    sampling, height = test.sampling(prior), partial(evaluate, prior=prior)
    noise = 1e-9 + 1e-14 * abs(float(height(test)))
    cuts = sampling.nudged(floats(log_cuts(threshold)), floats([-1, 1]))
    with np.errstate(all="ignore"):
        spans = [sampling.below(height, cuts), *sampling.below_observed(height)]
        low, high = (np.hstack(ends) for ends in zip(*spans, strict=True))
        for_h1, not_for_h0, as_large, _ = sampling.chance_outside((low, high), 0.0)
        proper = partial(evaluate, prior=prior.fitted(test))
        below = sampling.mass_inside(proper, (low, high), noise)
    table = [
        [for_h1, 1 - not_for_h0, not_for_h0 - for_h1, as_large],
        [1 - below[0], below[1], below[0] - below[1], below[3]],
    ]
    return floats(np.clip(table, 0, 1))


def true_effect_chances(test: Test, prior: Prior, threshold: Threshold) -> Chances:
    """The critical values do not depend on the effect, so they are found once."""
    sampling, height = test.sampling(prior), partial(evaluate, prior=prior)
    high, low = log_cuts(threshold)
    with np.errstate(all="ignore"):
        short_of_h1, for_h0 = (sampling.below(height, cut) for cut in (high - TIE, low + TIE))

    def chances(effect: Numbers) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            for_h1 = sampling.chance_outside(short_of_h1, effect)
            return for_h1, 1 - sampling.chance_outside(for_h0, effect)

    return chances
