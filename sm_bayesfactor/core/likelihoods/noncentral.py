"""The likelihood of a standardised effect, given a t, F or chi-squared statistic."""

from dataclasses import dataclass

import numpy as np

from sm_bayesfactor.core.densities import Likelihood, Unit
from sm_bayesfactor.core.hypotheses import Region
from sm_bayesfactor.core.numerics.arrays import Floats, Numbers, floats
from sm_bayesfactor.core.numerics.hypergeometric import log_1f1
from sm_bayesfactor.core.numerics.panels import Peak
from sm_bayesfactor.core.numerics.quadrature import Pick, log_integral

#: Laplace's series for the integral of `_log_chi_integral`. Row j multiplies 1 / S^(j + 1), and
#: holds the coefficients of a polynomial in df / S, from the constant up.
_LAPLACE = (
    (1, -7 / 4, 5 / 6),
    (3, -57 / 4, 2387 / 96, -455 / 24, 385 / 72),
    (15, -1023 / 8, 68289 / 160, -279895 / 384, 391391 / 576, -95095 / 288, 85085 / 1296),
    (
        *(105, -10803 / 8, 559757 / 80, -37629449 / 1920, 67487563 / 2048),
        *(-79214135 / 2304, 453622169 / 20736, -40415375 / 5184, 37182145 / 31104),
    ),
)
#: The series is right to nine digits from either of these on.
_SERIES_FROM_DF, _SERIES_FROM_CURVATURE = 16, 300
#: A size this many times the estimate has no likelihood that could matter.
_FARTHEST = 1e4


def _log_chi_integral(df: Floats, curvature: Floats) -> Floats:
    """ln of the integral over v of exp(df (v - w) - (S - df) w^2 / 2), with w = e^v - 1.

    S is the curvature at the peak, v = 0. The factor sqrt(2 pi) is left out.
    """
    inverse = 1 / curvature
    share = df * inverse
    series = floats(0.0)
    for coefficients in reversed(_LAPLACE):
        polynomial = np.array(coefficients[-1] * share)
        for coefficient in reversed(coefficients[1:-1]):
            polynomial += coefficient
            polynomial *= share
        series = (series + polynomial + coefficients[0]) * inverse
    result = np.array(np.log((1 + series) * np.sqrt(inverse)))
    small = (df < _SERIES_FROM_DF) & (curvature < _SERIES_FROM_CURVATURE)
    if small.any():
        df, curvature = (np.broadcast_to(v, small.shape)[small] for v in (df, curvature))

        def integrand(v: Floats, pick: Pick) -> Floats:
            w = np.expm1(v)
            return floats(pick(df) * (v - w) - pick(curvature - df) * w * w / 2)

        width = 1 / np.sqrt(curvature)
        upper = np.log1p(10 * width + 24 / curvature)
        integral = log_integral(integrand, 0.0, 2 * width, -2 - 26 / df, upper)
        result[small] = integral - np.log(2 * np.pi) / 2
    return result


@dataclass(frozen=True, eq=False, repr=False)
class NoncentralT(Likelihood):
    """The mean of a normal likelihood over a chi variable on df + 1. Every term is positive."""

    t: Floats
    df: Floats
    n: Floats
    #: The observations, whose SD is itself an estimate.
    observations: Numbers
    unit: Unit

    per_row = ("t", "df", "n", "observations")

    def log_ratio(self, effect: Floats) -> Floats:
        shift, total, df = effect * np.sqrt(self.n), self.df + self.t**2, self.df + 1
        # The chi variable is most likely at sqrt(df) e^h.
        h = np.arcsinh(shift * (self.t / (2 * np.sqrt(total * df))))
        shrink = np.expm1(-2 * h)
        at_peak = df * (h - shrink / 2) - shift * shift * (self.df / (2 * total))
        around = _log_chi_integral(df, df * (1 + np.exp(2 * h))) - _log_chi_integral(df, 2 * df)
        return floats(at_peak + around)

    def peak(self) -> Peak:
        d = self.t / np.sqrt(self.n)
        return d, np.sqrt(1 / self.n + d * d / (2 * self.observations))


@dataclass(frozen=True, eq=False, repr=False)
class NoncentralF(Likelihood):
    """Of the size of a joint effect. Chi-squared is k F on very many denominator df."""

    f: Floats
    df_num: Floats
    df_denom: Floats
    n: Floats
    unit: Unit

    per_row = ("f", "df_num", "df_denom", "n")

    @property
    def support(self) -> Region:
        return 0.0, np.inf

    def log_ratio(self, effect: Floats) -> Floats:
        k, m = self.df_num, self.df_denom
        reach = _FARTHEST * (1 + np.sqrt(k * self.f))
        shift = effect * np.sqrt(self.n)
        half_square = np.minimum(shift, reach) ** 2 / 2
        series = log_1f1((k + m) / 2, k / 2, half_square * (k * self.f / (m + k * self.f)))
        return floats(series - half_square - np.maximum(shift - reach, 0) ** 2)

    def peak(self) -> Peak:
        k, total = self.df_num, self.df_num * self.f
        square = np.maximum(total - k, 0)
        spread = np.sqrt(2 * k + 4 * square + 2 * total**2 / self.df_denom)  # of that square
        width = spread / (2 * np.sqrt(square) + np.sqrt(spread))
        return np.sqrt(square / self.n), width / np.sqrt(self.n)
