"""Looks at growing data, and plans for two proportions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sm_bayesfactor as smbf
from tests.support import close

LIFT = {"measure": "ratio", "prior": smbf.Normal(0, 0.1)}


def visits(n=600):
    rng = np.random.default_rng(5)
    data = pd.DataFrame({"arm": rng.choice(["a", "b"], n), "day": rng.integers(1, 13, n)})
    return data.assign(bought=rng.random(n) < 0.2, spent=rng.exponential(20, n))


@pytest.mark.parametrize("column", ["bought", "spent"])
@pytest.mark.parametrize("options", [LIFT, {"prior": smbf.JZS()}])
def test_each_look_is_the_test_of_the_data_so_far(column, options):
    data = visits()
    looks = data.bf.sequential(column, "arm", "day", control="a", **options)
    assert looks.index.tolist() == list(range(1, 13))
    shown = ["log_bf10", "estimate", "lower", "upper"]
    for day in (1, 7, 12):
        so_far = data[data.day <= day].bf.compare(column, "arm", "a", **options)
        assert looks.loc[day, shown].tolist() == close(so_far[shown].iloc[0].tolist(), 1e-7)


def test_one_sample_by_row():
    data = visits(30)
    looks = data.bf.sequential("spent", mu=15, prior=smbf.JZS())
    assert np.isnan(looks.log_bf10.iloc[0])
    assert looks.log_bf10.iloc[19] == close(
        data[:20].bf.ttest("spent", mu=15, prior=smbf.JZS()).log_bf10
    )
    shares = data.bf.sequential("bought", mu=0.3, prior=smbf.Beta(3, 7))
    k = data.bought.sum()
    assert shares.bf10.iloc[-1] == close(
        stats.betabinom.pmf(k, 30, 3, 7) / stats.binom.pmf(k, 30, 0.3)
    )


def test_dates_as_text_are_ordered_or_refused():
    data = visits()
    dates = pd.Timestamp("2024-01-25") + pd.to_timedelta(data.day, "D")
    expected = data.bf.sequential("bought", "arm", "day", **LIFT).log_bf10.to_numpy()
    written = data.assign(day=dates.dt.strftime("%Y-%m-%d"))
    assert written.bf.sequential("bought", "arm", "day", **LIFT).log_bf10.to_numpy() == close(
        expected
    )
    line = written.bf.plot_sequential("bought", "arm", "day", **LIFT).lines[-1]
    assert len(line.get_xdata()) in (2, 12)
    with pytest.raises(ValueError, match="to_datetime"):
        data.assign(day=dates.dt.strftime("%d/%m/%Y")).bf.sequential("bought", "arm", "day", **LIFT)


def test_the_prior_must_be_chosen():
    with pytest.raises((TypeError, ValueError), match="size of effect matters"):
        visits().bf.sequential("bought", "arm", "day")


@pytest.mark.parametrize(
    ("options", "effect", "treated", "nobs"),
    [
        ({}, 0.2, 0.4, 60),
        ({"alternative": "less"}, -0.1, 0.1, 300),
        (LIFT, 1.1, 0.22, 5000),
        ({"measure": "odds-ratio", "prior": smbf.Normal(0.5, 0.3)}, 2, 1 / 3, 100),
    ],
)
def test_plans_agree_with_simulation(options, effect, treated, nobs):
    rng = np.random.default_rng(0)
    counts = rng.binomial(nobs, treated, 6000), nobs, rng.binomial(nobs, 0.2, 6000), nobs
    share = np.mean(smbf.bf_from_proportions(*counts, **options).bf10 >= 10)
    plan = smbf.ProportionsPlan(0.2, **options)
    assert plan.power(effect_size=effect, nobs=nobs) == pytest.approx(share, abs=0.02)


def test_solving_for_n_and_for_the_effect():
    plan = smbf.ProportionsPlan(0.2)
    nobs = plan.solve_power(effect_size=0.1, power=0.8)
    assert (
        plan.power(effect_size=0.1, nobs=nobs)
        >= 0.8
        > plan.power(effect_size=0.1, nobs=0.9 * nobs // 1)
    )
    assert plan.solve_power(nobs=nobs, power=0.8) == pytest.approx(0.1, abs=0.003)
    with pytest.raises(ValueError, match="between 0 and 1"):
        plan.power(effect_size=0.9, nobs=50)


def test_a_threshold_for_each_hypothesis():
    pair = smbf.TTestPlan(threshold=(1 / 6, 10))
    assert pair.power(effect_size=0.4, nobs=90) == close(
        smbf.TTestPlan(threshold=10).power(effect_size=0.4, nobs=90)
    )
    assert pair.power(effect_size=0, nobs=90) == close(
        smbf.TTestPlan(threshold=6).power(effect_size=0, nobs=90)
    )
