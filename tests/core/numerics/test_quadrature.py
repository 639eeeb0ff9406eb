"""Integrals against mpmath and scipy, each from the definition of its Bayes factor."""

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, special, stats

import sm_bayesfactor as smbf
from sm_bayesfactor.core.numerics.quadrature import log_integral
from sm_bayesfactor.core.numerics.sums import log_sum
from tests.support import close, log_uniform


def test_a_poor_guess_costs_no_accuracy():
    mean, sd = np.array([0, 50, -20, 3.0]), np.array([1, 0.01, 5, 1e-6])

    def integrand(u, pick):
        return stats.norm.logpdf(u, pick(mean), pick(sd))

    assert log_integral(integrand, np.zeros(4), 1.0, -80.0, 80.0) == close([0, 0, 0, 0])


def test_two_peaks_are_both_counted():
    def integrand(u, pick):
        return np.logaddexp(stats.norm.logpdf(u, 0, 0.2), stats.norm.logpdf(u, 25, 2))

    assert log_integral(integrand, 0.0, 0.3, -10.0, 50.0) == close(np.log(2))


def test_an_unconverged_integral_is_never_returned():
    with pytest.raises(smbf.ConvergenceError, match="did not converge"):
        log_integral(lambda u, pick: np.where(np.abs(u) < 1, 0.0, -50.0), 0.0, 1.0, -5.0, 5.0)


@pytest.mark.parametrize("last", [0, 3, 511, 512, 513, 40_000, 3_000_000])
@pytest.mark.parametrize("power", [-0.7, 2.5, 400])
def test_long_sums_equal_adding_every_term(last, power):
    def log_term(x, pick=None):
        return power * np.log(x + 1) + 3 * np.log(last - x + 2)

    expected = special.logsumexp(log_term(np.arange(last + 1.0)))
    assert log_sum(log_term, 0, last, noise=0) == close(expected, 1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_mixtures_equal_a_dense_sum_over_g(seed):
    rng = np.random.default_rng(seed)
    u = np.linspace(-60, 120, 60_001)
    g = np.exp(u)
    for _ in range(25):
        k, m, n = log_uniform(rng, 1, [2000, 1e9, 1e9]).round()
        k = rng.choice([1, k])
        f = rng.choice([log_uniform(rng, 1e-4, 1e6), rng.chisquare(1)])
        r, a = log_uniform(rng, 1e-3, 10), 2 + log_uniform(rng, 0.05, 20)
        q = k * f / m
        given_g = (k + m) / 2 * np.log1p(q * g / (1 + g + q)) - k / 2 * np.log1p(g)
        densities = {
            smbf.JZS(r): stats.invgamma.logpdf(g, 0.5, scale=n * r * r / 2),
            smbf.HyperG(a): stats.lomax.logpdf(g, a / 2 - 1),
            smbf.HyperGN(a): stats.lomax.logpdf(g, a / 2 - 1, scale=n),
        }
        for prior, density in densities.items():
            expected = special.logsumexp(given_g + density + u) + np.log(u[1] - u[0])
            assert smbf.bf_from_f(f, k, m, n, prior=prior).log_bf10 == close(expected, 3e-9)


@pytest.mark.parametrize("order", [0, 1, 4])
@pytest.mark.parametrize(("t", "df"), [(2.2, 12), (-2.2, 12), (-35, 400), (-300, 3)])
def test_one_sided_t_from_its_definition(t, df, order):
    """With delta = b sqrt(precision), the precision integrates out and b remains."""
    n, effect = 30, 0.4
    g = mp.mpf(n) * effect**2 / max(2 * order, 1)
    half = mp.mpf(df + 2) / 2 + order

    def integrand(b):
        return b ** (2 * order) * ((df + (t - b) ** 2 + b * b / g) / (df + t * t)) ** -half

    constant = 2 * mp.gamma(half) / mp.gamma(mp.mpf(df + 1) / 2) / mp.sqrt(2 * mp.pi * g)
    constant *= (2 / mp.mpf(df + t * t)) ** (order + 0.5) / g**order / mp.fac2(2 * order - 1)
    expected = mp.log(constant * mp.quad(integrand, [0, 0.1, 1, 3, 10, 100, 1000, mp.inf]))
    prior = smbf.Moment(effect, order) if order else smbf.GPrior(effect**2)
    result = smbf.bf_from_t(t, df, n, prior=prior, alternative="greater")
    assert result.log_bf10 == close(float(expected))


@pytest.mark.parametrize("order", [1, 3])
def test_moment_priors_average_the_noncentral_density(order):
    k, m, n, effect, f = 3, 40, 50, 0.3, 4.2
    noncentrality = stats.gamma(k / 2 + order, scale=2 * n * effect**2 / (k + 2 * order - 1))
    marginal = integrate.quad(lambda v: stats.ncf.pdf(f, k, m, v) * noncentrality.pdf(v), 0, 200)[0]
    result = smbf.bf_from_f(f, k, m, n, prior=smbf.Moment(effect, order))
    assert result.bf10 == pytest.approx(marginal / stats.f.pdf(f, k, m), rel=1e-7)


@pytest.mark.parametrize(("r", "n", "kappa"), [(0.3, 3, 1), (-0.999, 8, 0.2), (0.6, 21, 2)])
def test_correlation_from_its_likelihood(r, n, kappa):
    def likelihood(rho):
        series = mp.hyp2f1(0.5, 0.5, n - 0.5, (1 + rho * r) / 2)
        return (1 - rho**2) ** ((n - 1) / 2) * (1 - rho * r) ** (1.5 - n) * series

    half = mp.quad(
        lambda rho: likelihood(-rho) * (1 - rho**2) ** (1 / kappa - 1), [0, 0.9, 0.999, 1]
    )
    expected = mp.log(2 * half / mp.beta(0.5, 1 / kappa) / likelihood(0))
    assert smbf.bf_from_r(r, n, kappa=kappa, alternative="less").log_bf10 == close(float(expected))


def test_correlations_are_finite_everywhere_and_their_sides_average():
    rng = np.random.default_rng(2)
    r = np.r_[0, np.tanh(rng.normal(size=200) * log_uniform(rng, 1e-5, 5, 200))]
    n, kappa = log_uniform(rng, 3, 1e9, 201).round(), log_uniform(rng, 1e-3, 50, 201)
    greater, less, both = (
        smbf.bf_from_r(r, n, kappa=kappa, alternative=side).log_bf10
        for side in ("greater", "less", "two-sided")
    )
    assert np.isfinite(greater + less).all()
    assert np.logaddexp(greater, less) - np.log(2) == close(both)
