"""NegativeBinomial, MNLogit and OrderedModel."""

from typing import Any

import numpy as np

from sm_bayesfactor.core.inference.fit import Link, Sample
from sm_bayesfactor.core.inference.policy.likelihoods import MaximumLikelihood
from sm_bayesfactor.core.inference.refits.canonical import Softmax
from sm_bayesfactor.core.inference.responses import EFFECTIVE_EVENTS, of_categories
from sm_bayesfactor.core.inference.robust.sandwich import Whitened
from sm_bayesfactor.core.numerics.arrays import Floats, floats
from sm_bayesfactor.readers.fits.estimates import looked_up
from sm_bayesfactor.readers.fits.statsmodels import surfaces
from sm_bayesfactor.readers.fits.statsmodels.common import dependence_of
from sm_bayesfactor.readers.fits.statsmodels.families import offset_of
from sm_bayesfactor.readers.fits.statsmodels.fitted import Fitted, centring

#: A negative binomial's variance is its mean times 1 + alpha * mean ** power.
_POWERS = {"nb1": 0, "nb2": 1, "geometric": 1}


def _estimated(fitted: Fitted, family: Any, sizes: Floats | None = None) -> dict[str, Any]:
    dependence = dependence_of(fitted.result)
    facts = {"family": family, "clusters": dependence and dependence.units}
    return fitted.estimated(facts, dependence, sizes=sizes)


def _stand_in(fitted: Fitted) -> Whitened:
    return Whitened(fitted.orthonormal, np.zeros(len(fitted.orthonormal)), is_orthonormal=True)


def read_negative_binomial(result: Any) -> MaximumLikelihood:
    fitted, method, offset = Fitted.of(result), result.model.loglike_method, offset_of(result.model)
    mean = np.exp(fitted.orthonormal @ fitted.theta + offset)
    alpha = 1.0 if method == "geometric" else max(float(floats(result.params)[-1]), 0)
    events = np.sum(mean / (1 + alpha * mean ** looked_up(_POWERS, method, "loglike_method")))
    return MaximumLikelihood(
        **_estimated(fitted, method, np.exp(offset)),
        ratio_name="rate ratio",
        events=float(result.model.endog.sum()),
        surface=surfaces.negative_binomial(result, fitted.orthonormal, fitted.theta),
        sample=Sample(len(mean), float(events), EFFECTIVE_EVENTS),
        stand_in=_stand_in(fitted),
    )


def _categories(result: Any) -> dict[str, Any]:
    counts = np.unique(result.model.endog, return_counts=True)[1]
    return {"sample": of_categories(counts), "rarer_cases": float(counts.sum() - counts.max())}


def read_multinomial(result: Any) -> MaximumLikelihood:
    model = result.model
    levels = list(vars(model)["_ynames_map"].values())
    fitted = Fitted.of(result, equations=[f"{model.endog_names}{level}" for level in levels[1:]])
    surface = surfaces.multinomial(result, fitted.orthonormal, fitted.theta)
    return MaximumLikelihood(
        **_estimated(fitted, ""),
        **_categories(result),
        ratio_name="odds ratio",
        surface=surface,
        firth=surface.penalised(Softmax(fitted.orthonormal, floats(model.wendog)).jeffreys),
        stand_in=_stand_in(fitted) if len(levels) == 2 else None,
    )


def read_ordinal(result: Any) -> MaximumLikelihood:
    fitted, distribution = Fitted.of(result, centring(None)), result.model.distr
    return MaximumLikelihood(
        **_estimated(fitted, distribution.cdf(floats([-1, 1]))),
        **_categories(result),
        ratio_name="odds ratio" if getattr(distribution, "name", "") == "logistic" else "",
        link=Link("latent"),
        surface=surfaces.ordinal(result, fitted.orthonormal, fitted.theta),
        stand_in=_stand_in(fitted),
    )
