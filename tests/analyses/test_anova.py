"""ANOVA and post-hoc tests from raw data, against afex and scipy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import sm_bayesfactor as smbf
from tests.support import close, f_default, from_r

MIXED = {"between": ["treatment", "gender"], "within": ["phase", "hour"], "subject": "id"}


def chicks():
    data = from_r("ChickWeight")
    data["birth"] = data.Chick.map(data[data.Time == 0].set_index("Chick").weight)
    return data[data.Time.isin([6, 12, 18, 21])]


@pytest.mark.parametrize(
    ("name", "n", "table"),
    [
        ("afex_obk", 16, lambda: from_r("OBrienKaiserLong").bf.anova("score", **MIXED)),
        (
            "afex_co2",
            12,
            lambda: from_r("CO2").bf.anova("uptake", ["Type", "Treatment"], "conc", "Plant"),
        ),
        ("afex_chicks", 45, lambda: chicks().bf.anova("weight", "Diet", "Time", "Chick", "birth")),
    ],
)
def test_matches_afex(name, n, table):
    ours, theirs = table(), from_r(name, index_col=0)
    assert sorted(ours.index) == sorted(theirs.index)
    ours = ours.loc[theirs.index]
    assert ours[["statistic", "df_num", "df_denom", "partial_eta_squared"]].to_numpy() == close(
        theirs[["F", "num Df", "den Df", "pes"]].to_numpy(), 1e-7
    )
    assert ours.log_bf10.to_numpy() == close(
        f_default(theirs.F, theirs["num Df"], theirs["den Df"], n), 1e-7
    )


def test_incomplete_subjects_are_counted():
    assert set(chicks().bf.anova("weight", "Diet", "Time", "Chick").n_dropped) == {4}


def test_days_as_a_factor():
    row = from_r("sleepstudy").bf.anova("Reaction", within="Days", subject="Subject").iloc[0]
    assert [row.statistic, row.df_num, row.df_denom] == close(
        [18.702698, 3.321269, 56.461566], 1e-6
    )


def test_two_levels_within_are_the_paired_t_test():
    data = from_r("sleep").sample(frac=1, random_state=0)
    wide = data.pivot(index="ID", columns="group", values="extra")
    t = stats.ttest_rel(wide[1], wide[2]).statistic
    expected = smbf.bf_from_t(t, 9, 10).log_bf10
    assert data.bf.anova("extra", within="group", subject="ID").log_bf10.item() == close(expected)
    paired = data.bf.ttest("extra", group="group", subject="ID")
    assert [paired.log_bf10, paired.statistic] == close([expected, t])
    assert data.bf.pairwise("extra", "group", subject="ID").log_bf10.item() == close(expected)


def test_between_subjects_is_the_type_three_table():
    data = from_r("mtcars")
    fit = smf.ols("mpg ~ C(cyl) * C(am) + wt", data).fit()
    ours = data.bf.anova("mpg", ["cyl", "am"], covariates="wt")
    assert sorted(ours.log_bf10) == close(sorted(smbf.bf_table(fit, typ=3).log_bf10))


def test_trials_are_averaged_and_order_does_not_matter():
    data = from_r("OBrienKaiserLong")
    trials = pd.concat([data.assign(score=data.score + step) for step in (-1, 1)])
    shuffled = trials.sample(frac=1, random_state=1).bf.anova("score", **MIXED)
    assert shuffled.log_bf10.to_dict() == close(data.bf.anova("score", **MIXED).log_bf10.to_dict())


def test_an_empty_cell_gives_a_reason():
    data = from_r("ToothGrowth").query("supp == 'OJ' or dose < 2")
    table = data.bf.anova("len", ["supp", "dose"])
    assert table.log_bf10.isna().any()
    assert (table.reason[table.log_bf10.isna()].str.len() > 10).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"within": "phase"}, "subject="),
        ({"between": "phase", "subject": "id"}, "one between group"),
        ({"within": "gender", "subject": "id"}, "every cell"),
        ({"between": "gender", "subject": "id", "covariates": "hour"}, "one value for each"),
        ({}, "at least one factor"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        from_r("OBrienKaiserLong").bf.anova("score", **options)


def test_each_pair_gets_its_own_t_test():
    data = from_r("chickwts")
    table = data.bf.pairwise("weight", "feed")
    assert len(table) == 15
    for (first, second), row in table.iterrows():
        a, b = (data.weight[data.feed == feed] for feed in (first, second))
        assert [row.statistic, row.estimate] == close(
            [stats.ttest_ind(a, b, equal_var=False).statistic, a.mean() - b.mean()]
        )
    assert round(1 / table.bf10["casein", "sunflower"], 1) == 2.6


def test_westfall_odds_enter_the_probability_only():
    table = from_r("chickwts").query("feed != 'casein'").bf.pairwise("weight", "feed")
    odds = 0.319508 * table.bf10
    assert table.posterior_probability.to_numpy() == close((odds / (1 + odds)).to_numpy(), 1e-6)


def test_pairs_within_subjects_by_group_against_a_control():
    data = from_r("OBrienKaiserLong").sample(frac=1, random_state=2)
    table = data.bf.pairwise("score", "phase", subject="id", by="gender", control="pre")
    wide = data[data.gender == "F"].pivot_table("score", "id", "phase")
    assert len(table) == 4
    assert table.statistic["F", "post", "pre"] == close(
        stats.ttest_rel(wide.post, wide.pre).statistic
    )


def test_repeated_rows_do_not_count_as_subjects():
    data = from_r("OBrienKaiserLong")
    means = data.groupby(["id", "treatment"], as_index=False).score.mean()
    assert data.bf.pairwise("score", "treatment", subject="id").log_bf10.to_numpy() == close(
        np.array(means.bf.pairwise("score", "treatment").log_bf10)
    )
