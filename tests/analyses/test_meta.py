"""Meta-analysis, against published figures and direct integration."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import sm_bayesfactor as smbf
from tests.support import close

T, N = np.array([-0.15, 2.39, 2.42, 2.43]), np.array([100, 150, 97, 99])
D = np.array([0.250764, 0.227518, 0.318607, 0.283208, 0.146395, 0.150977])
SE = np.array([0.207140, 0.193105, 0.142323, 0.142136, 0.141611, 0.122117])


def test_fixed_effect_matches_r_bayesfactor():
    studies = smbf.bf_from_t(T, N - 1, N, prior=smbf.JZS(1), alternative="greater")
    assert smbf.bf_meta(studies, model="fixed").bf10 == close(38.68248, 1e-6)


def test_multiplying_bayes_factors_is_not_pooling():
    studies = smbf.bf_from_t(T, N - 1, N, prior=smbf.JZS())
    assert round(studies.bf10.prod(), 2) == 0.52
    assert round(smbf.bf_meta(studies, model="fixed").bf10, 1) == 26.6


@pytest.mark.parametrize(
    ("model", "bf10"), [("fixed", 89.570), ("random", 9.374), ("averaged", 33.136)]
)
@pytest.mark.parametrize("tau", [None, stats.invgamma(1, scale=0.15)])
def test_power_pose_matches_metabma(model, bf10, tau):
    studies = smbf.bf_from_estimate(D, SE, prior=smbf.Cauchy(0, 0.5**0.5), alternative="greater")
    assert smbf.bf_meta(studies, model=model, heterogeneity=tau).bf10 == pytest.approx(
        bf10, rel=1e-4
    )


def test_four_models_by_direct_integration():
    y, se, tau = (
        np.array([0.9, -0.2, 0.4, 0.5]),
        np.array([0.2, 0.25, 0.1, 0.3]),
        stats.halfnorm(scale=0.3),
    )

    def marginal(mean, sd, t):
        return stats.multivariate_normal.pdf(y, np.full(4, mean), np.diag(se**2 + t**2) + sd**2)

    fixed = [marginal(0, 0, 0), marginal(0.2, 0.5, 0)]
    random = [
        integrate.quad(lambda t, p=p: marginal(*p, t) * tau.pdf(t), 0, 5, epsabs=0)[0]
        for p in [(0, 0), (0.2, 0.5)]
    ]
    result = smbf.bf_meta(
        smbf.bf_from_estimate(y, se, prior=smbf.Normal(0.2, 0.5)), heterogeneity=tau
    )
    assert result.models()["log_marginal_likelihood"].to_numpy() == close(
        np.log(fixed + random), 1e-6
    )
    assert result.bf10 == close((fixed[1] + random[1]) / (fixed[0] + random[0]), 1e-6)
    assert result.heterogeneity.bf10 == close(sum(random) / sum(fixed), 1e-6)
    assert "true effects differ" in str(result.heterogeneity.summary())


def test_hazard_ratios_pool_on_the_log_and_are_shown_as_ratios():
    ratios = pd.Series({"A": 0.74, "B": 0.9, "C": 0.8})
    se = np.array([0.07, 0.1, 0.2])
    limits = ratios * np.exp(-1.959964 * se), ratios * np.exp(1.959964 * se)
    studies = smbf.bf_from_estimate(ratios, ci=limits, ratio=True, prior=smbf.Normal(0, 0.35))
    result = smbf.bf_meta(studies, model="fixed")
    mean = np.sum(np.log(ratios) / se**2) / (np.sum(1 / se**2) + 1 / 0.35**2)
    assert result.posterior.median() == close(np.exp(mean), 1e-6)
    labels = [label.get_text() for label in result.plot_forest().get_yticklabels()]
    assert labels == ["A", "B", "C", "pooled posterior"]
    assert "3 studies" in result.report()


def test_a_list_equals_a_vector_in_any_order():
    vector = smbf.bf_meta(smbf.bf_from_t(T, N - 1, N, prior=smbf.JZS()))
    listed = [smbf.bf_from_t(t, n - 1, n, prior=smbf.JZS()) for t, n in zip(T, N, strict=True)]
    assert smbf.bf_meta(listed[::-1]).log_bf10 == close(vector.log_bf10, 1e-7)
    assert smbf.bf_meta(dict(zip("abcd", listed, strict=True))).log_bf10 == close(vector.log_bf10)


def test_pooling_two_is_the_first_times_its_replication():
    first = smbf.bf_from_t(2.18, 19, 10, n2=11, prior=smbf.JZS())
    second = smbf.bf_from_t(3.06, 52, 27, n2=27, prior=smbf.JZS())
    assert smbf.bf_meta([first, second], model="fixed").bf10 / first.bf10 == close(40.0568, 1e-5)


@pytest.mark.parametrize(
    ("studies", "message"),
    [
        (lambda: smbf.bf_from_z(2, 50), "2 to"),
        (lambda: [1, 2], "list of results"),
        (lambda: smbf.bf_from_f([2, 3], 3, 50, 54), "with a sign"),
        (lambda: smbf.bf_from_z([2, np.nan], 50), "no estimate"),
        (
            lambda: [smbf.bf_from_z(2, 50), smbf.bf_from_z(2, 50, prior=smbf.JZS())],
            "differ in their prior",
        ),
    ],
)
def test_refusals(studies, message):
    with pytest.raises((TypeError, ValueError), match=message):
        smbf.bf_meta(studies())


def test_correlations_pool_under_a_prior_of_their_own():
    studies = smbf.bf_from_r([0.3, 0.2], [50, 60])
    with pytest.raises(TypeError, match="prior="):
        smbf.bf_meta(studies)
    prior = smbf.Uniform(-1, 1)
    first = smbf.bf_from_r(0.3, 50, prior=prior)
    expected = first.log_bf10 + smbf.bf_from_r(0.2, 60, prior=first.posterior).log_bf10
    assert smbf.bf_meta(studies, model="fixed", prior=prior).log_bf10 == close(expected, 1e-6)
