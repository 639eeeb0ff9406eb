"""The manual's calls for other programs' defaults. Values: R BayesFactor 0.9.12-4.4."""

import numpy as np
import pandas as pd
import pingouin as pg
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import sm_bayesfactor as smbf
from tests.support import close, jzs_over_effects

# `sleep` and `PlantGrowth` of R's datasets package
SLEEP = pd.DataFrame({
    "first": [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0],
    "second": [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4],
})  # fmt: skip
PLANTS = [4.17, 5.58, 5.18, 6.11, 4.50, 4.61, 5.17, 4.53, 5.33, 5.14, 4.81, 4.17, 4.41, 3.59, 5.87]
PLANTS += [3.83, 6.03, 4.89, 4.32, 4.69, 6.31, 5.12, 5.54, 5.50, 5.37, 5.29, 4.92, 6.15, 5.80, 5.26]


def as_r(value):
    """R integrates to about this."""
    return pytest.approx(value, rel=1e-4)


def test_ttestbf():
    assert SLEEP.bf.ttest("first", paired_with="second", prior=smbf.JZS()).bf10 == as_r(17.25888)
    options = {"group": "variable", "equal_var": True, "prior": smbf.JZS()}
    assert SLEEP.melt().bf.ttest("value", **options).bf10 == as_r(1.265925)
    assert SLEEP.melt().bf.ttest("value", alternative="less", **options).bf10 == as_r(2.357715)


def test_correlationbf():
    assert SLEEP.bf.corr(kappa=1 / 3).bf10.item() == as_r(6.278415)


def test_lmbf_and_its_ratio():
    data, prior = sm.datasets.stackloss.load_pandas().data, smbf.JZS(2**0.5 / 4)
    small, large = (
        smf.ols(f"STACKLOSS ~ AIRFLOW{more}", data).fit() for more in ("", " + WATERTEMP")
    )
    against_constant = [smbf.bf_from_ols(fit, prior=prior).bf10 for fit in (small, large)]
    assert against_constant[1] == as_r(17687512.6)
    assert against_constant[1] / against_constant[0] == as_r(10.242712)


def test_anovabf():
    fit = smf.ols("y ~ C(g)", pd.DataFrame({"y": PLANTS, "g": np.arange(30) // 10})).fit()
    assert smbf.bf_from_ols(fit, prior=smbf.JZS(0.5), n=10).bf10 == as_r(3.896995)


def test_bayesfactor_binom():
    assert smbf.bf_from_binomial(115, 200, 0.4).bf10 == close(pg.bayesfactor_binom(115, 200, 0.4))


@pytest.mark.parametrize("case", [(-6, 3, "greater"), (48.5, 100_000, "less")])
def test_jzs_is_a_cauchy_prior_on_the_effect(case):
    t, n, alternative = case
    found = smbf.bf_from_t(t, n - 1, n, alternative=alternative, prior=smbf.JZS())
    assert found.log_bf10 == close(jzs_over_effects(*case))
