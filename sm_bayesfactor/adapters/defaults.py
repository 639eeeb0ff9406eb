"""The default priors, and the paper's shorthands for them."""

from typing import Any

import numpy as np

from sm_bayesfactor.core.arrays import Floats
from sm_bayesfactor.core.base import Prior
from sm_bayesfactor.core.priors import Dirichlet, GPrior


def _not_both(shorthand: str, value: Any, prior: Prior | None) -> None:
    if value is not None and prior is not None:
        raise ValueError(
            f"{shorthand}= is short for a prior. Give {shorthand}= or prior=, not both."
        )


def effect_prior(prior: Prior | None, tau_star: Any = None) -> Prior:
    """The unit-information prior, unless the user chose another."""
    _not_both("tau_star", tau_star, prior)
    return GPrior(1.0 if tau_star is None else tau_star) if prior is None else prior


def cells_prior(prior: Prior | None, c: Any, df: Floats) -> Prior:
    """Dirichlet(df + 1), which is flat for equal cells, unless the user chose another."""
    _not_both("c", c, prior)
    if prior is not None:
        return prior
    if c is None:
        known = df[~np.isnan(df)]
        c = df + 1 if np.any(known != known[:1]) else np.append(known, 1)[0] + 1
    return Dirichlet(c)
