"""The likelihood of an effect in its own units, given an estimate and its standard error."""

from dataclasses import dataclass

import numpy as np

from sm_bayesfactor.core.densities import Likelihood, Unit
from sm_bayesfactor.core.numerics.arrays import Floats, Numbers, floats
from sm_bayesfactor.core.numerics.panels import Peak
from sm_bayesfactor.core.numerics.special import log_student_kernel


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(Likelihood):
    """Student's curve around the estimate; a normal one on infinite degrees of freedom."""

    value: Numbers
    std_error: Numbers
    df: Numbers
    unit: Unit
    null: Numbers = 0.0

    per_row = ("value", "std_error", "df", "null")

    @property
    def is_normal(self) -> bool:
        return not np.any(self.df < np.inf)

    def log_ratio(self, effect: Floats) -> Floats:
        at_effect = log_student_kernel((self.value - effect) / self.std_error, self.df)
        at_null = log_student_kernel((self.value - self.null) / self.std_error, self.df)
        return floats(at_effect - at_null)

    def peak(self) -> Peak:
        return self.value, self.std_error
