"""Numbers as text."""

import math

from sm_bayesfactor.core.base import Test


def bayes_factor(log_value: float) -> str:
    """Three significant digits of exp(log_value), however far that is beyond a float."""
    if not math.isfinite(log_value):
        return ""
    exponent, fraction = divmod(log_value / math.log(10), 1)
    mantissa, carry = f"{10**fraction:.2e}".split("e")
    power = int(exponent) + int(carry)
    if -4 < power < 5:
        return f"{float(mantissa) * 10.0**power:.{max(2 - power, 0)}f}"
    return f"{mantissa}e{power:+03d}"


def size(value: float) -> str:
    """A sample size or degrees of freedom, which need not be whole."""
    return f"{value:.0f}" if value >= 1e4 else f"{round(value, 2) or value:g}"


def general(value: float) -> str:
    """Four significant digits, and all the digits of a large count."""
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"


def setting(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}" if math.isfinite(value) else "infinity"


def statistic(test: Test, *, apa: bool = False) -> str:
    """One test, as "F(2, 57) = 5.00, n = 60, p = 0.00997", or in APA style."""
    value, n, p = float(test.value), size(float(test.n)), float(test.p_value())
    k, m = (float(df) for df in test.degrees)
    shown = f"{value:.2f}" if abs(value) < 1e9 else f"{value:.3g}"
    if not apa:
        p_text = f"p = {p:.3g}" if p > 1e-300 else "p < 1e-300"
    elif 0.001 <= p < 0.9995:
        p_text = f"p = {p:.3f}".replace("0.", ".")
    else:
        p_text = "p < .001" if p < 0.001 else "p > .999"
    if apa and test.symbol == "r":
        shown = shown.replace("0.", ".")
    texts = {
        "chi2": f"χ²({size(k)}, N = {n}) = {shown}"
        if apa
        else f"chi2({size(k)}) = {shown}, n = {n}",
        "F": f"F({size(k)}, {size(m)}) = {shown}, n = {n}",
        "t": f"t({size(m)}) = {shown}, n = {n}",
        "r": f"r({size(m)}) = {shown}, n = {n}",
        "z": f"z = {shown}, n = {n}",
        "successes": f"{value:.0f} successes, n = {n}",
    }
    if test.symbol == "p":
        source = f"chi2({size(k)})" if math.isnan(m) else f"F({size(k)}, {size(m)})"
        return f"p = {p:.3g} from {source}, at any n"
    return f"{texts[test.symbol]}, {p_text}" + (" (one-sided)" if test.side else "")
