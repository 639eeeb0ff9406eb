"""Small, lopsided and misfitted designs, each run through a public call.

A design takes a generator and an effect, 0 for H0 and 1 for H1, and returns ln BF10: one value, or
many from independent studies.
"""

from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import signal, special
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.tsa.api import ARIMA

import sm_bayesfactor as smbf

BATCH = 200


def tested(fit, columns):
    names = fit.model.exog_names
    return smbf.bf_from_model(fit, [names[i] for i in columns]).log_bf10


def regressors(rng, rows, k):
    return np.column_stack([np.ones(rows), rng.normal(size=(rows, k))])


def clustered(groups):
    return {"cov_type": "cluster", "cov_kwds": {"groups": groups}}


def overdispersed(rng, effect, rows=100):
    x = regressors(rng, rows, 1)
    y = rng.poisson(rng.gamma(0.5, 20, rows) * np.exp(0.7 * effect * x[:, 1]))
    return tested(sm.GLM(y, x, sm.families.Poisson()).fit(), [1])


def overdispersed_shares(rng, effect):
    x = regressors(rng, 30, 1)
    won = rng.binomial(50, special.expit(rng.normal(size=30) + 0.8 * effect * x[:, 1]))
    return tested(sm.GLM(np.column_stack([won, 50 - won]), x, sm.families.Binomial()).fit(), [1])


def few_treated(rng, effect, treated, count, size):
    groups = np.repeat(np.arange(count), size)
    x = np.column_stack([np.ones(len(groups)), groups < treated])
    y = rng.normal(size=count)[groups] + rng.normal(size=len(groups)) + 6 * effect * x[:, 1]
    options = clustered(groups) if size > 1 else {"cov_type": "HC1"}
    return tested(sm.OLS(y, x).fit(**options), [1])


def few_clusters(rng, effect):
    groups, x = np.repeat(np.arange(10), 10), regressors(rng, 100, 5)
    y = rng.normal(size=10)[groups] + rng.normal(size=100) + effect * x[:, 1:].sum(axis=1)
    return tested(sm.OLS(y, x).fit(**clustered(groups)), range(1, 6))


def two_way(rng, effect):
    ways = np.indices((12, 8)).reshape(2, -1)
    x, e = (
        rng.normal(size=12)[ways[0]] + rng.normal(size=8)[ways[1]] + rng.normal(size=96)
        for _ in "xe"
    )
    return tested(sm.OLS(e + effect * x, sm.add_constant(x)).fit(**clustered(ways.T)), [1])


def between(rng, effect, count, size):
    """Three predictors that vary between groups only."""
    groups = np.repeat(np.arange(count), size)
    x = regressors(rng, count, 3)[groups]
    y = rng.normal(size=count)[groups] + rng.normal(size=len(x)) + effect * x[:, 1:].sum(axis=1)
    return y, x, groups


def gee(rng, effect):
    return tested(sm.GEE(*between(rng, 3 * effect, 12, 8)).fit(), [1, 2, 3])


def mixed(rng, effect, reml):
    return tested(sm.MixedLM(*between(rng, 3 * effect, 8, 6)).fit(reml=reml), [1, 2, 3])


def serial(rng, effect, rho, k=1):
    e, *x = signal.lfilter([1], [1, -rho], rng.normal(size=(k + 1, 200)))[:, 100:]
    model = sm.OLS(e + effect * sum(x), sm.add_constant(np.transpose(x)))
    return tested(model.fit(cov_type="HAC", cov_kwds={"maxlags": 4}), range(1, k + 1))


def arima(rng, effect):
    y = signal.lfilter([1], [1, -0.6 * effect], rng.normal(size=30))
    return smbf.bf_from_model(ARIMA(y, order=(2, 0, 0)).fit(), "ar.L1 = 0, ar.L2 = 0").log_bf10


def dense(rng, effect, kind, rows=100, k=30):
    """Many slopes for the rows. Under H1 the first has an effect."""
    x = regressors(rng, rows, k)
    latent, noise = 2 * effect * x[:, 1], rng.logistic(size=rows)
    if kind == "logit":
        fit = sm.GLM(1.0 * (latent + noise > 0), x, sm.families.Binomial()).fit()
    elif kind == "poisson":
        fit = sm.GLM(rng.poisson(0.5 * np.exp(latent / 2)), x, sm.families.Poisson()).fit()
    elif kind == "multinomial":
        fit = sm.MNLogit(np.digitize(latent + noise, [-0.7, 0.7]), x).fit(disp=0)
    elif kind == "ordinal":
        model = OrderedModel(np.digitize(latent + noise, [-0.7, 0.7]), x[:, 1:], distr="logit")
        return tested(
            model.fit(method="bfgs", gtol=1e-3, maxiter=300, disp=0, skip_hessian=True), range(k)
        )
    else:
        time = rng.exponential(np.exp(latent / 2))
        return tested(sm.PHReg(time, x[:, 1:], rng.random(rows) < 0.6).fit(), range(k))
    return tested(fit, range(1, k + 1))


def cox(rng, effect, count, treated=0):
    groups = np.repeat(np.arange(count), 3)
    x = (groups < treated)[:, None] * 1.0 if treated else rng.normal(size=(count, 3))[groups]
    time = rng.exponential(
        np.exp(0.5 * rng.normal(size=count)[groups] + 2 * effect * x.sum(axis=1))
    )
    return tested(sm.PHReg(time, x).fit(groups=groups), range(x.shape[1]))


def quantile(rng, effect):
    x = regressors(rng, 50, 3)
    y = rng.normal(size=50) + effect * x[:, 1:].sum(axis=1)
    return tested(sm.QuantReg(y, x).fit(q=0.9), [1, 2, 3])


def robust(rng, effect):
    x = regressors(rng, 20, 5)
    y = rng.normal(size=20) + effect * x[:, 1:].sum(axis=1)
    return tested(sm.RLM(y, x).fit(), range(1, 6))


def repeated(rng, effect):
    trend = np.linspace(-1, 1, 8)
    y = 0.3 * rng.normal(size=(20, 8)) + np.outer(rng.normal(size=20) + effect, trend)
    subject, time = np.indices(y.shape).reshape(2, -1)
    data = pd.DataFrame({"y": y.ravel(), "id": subject, "time": time})
    return data.bf.anova("y", within="time", subject="id").log_bf10.item()


def welch(rng, effect, size):
    first, second = rng.normal(4 * effect, 1, (BATCH, size)), rng.normal(size=(BATCH, 50))
    summaries = [
        part for own in (first, second) for part in (own.mean(1), own.std(1, ddof=1), own.shape[1])
    ]
    return smbf.bf_from_means(*summaries).log_bf10


def rare_events(rng, effect):
    counts = (
        rng.binomial(20, 0.01 + 0.25 * effect, BATCH),
        20,
        rng.binomial(2000, 0.01, BATCH),
        2000,
    )
    return smbf.bf_from_proportions(*counts).log_bf10


def outcomes(rng, tied, shift):
    """Heavy tails, or three values of which one is usual."""
    values = rng.standard_cauchy(len(shift)) + shift
    return np.digitize(values, [3, 10]) if tied else values


def ranks(rng, effect, sizes, tied):
    group = np.repeat(np.arange(len(sizes)), sizes)
    data = pd.DataFrame({"y": outcomes(rng, tied, 8 * effect * (group == 0)), "g": group})
    return data.bf.ranktest("y", "g").log_bf10


def ranks_within(rng, effect, levels, tied):
    subject, level = np.indices((15, levels)).reshape(2, -1)
    data = pd.DataFrame(
        {"y": outcomes(rng, tied, 5 * effect * (level == 0)), "g": level, "id": subject}
    )
    return data.bf.ranktest("y", "g", subject="id").log_bf10


def rank_correlation(rng, effect, method):
    x = outcomes(rng, True, np.zeros(40))
    data = pd.DataFrame({"x": x, "y": outcomes(rng, True, 6 * effect * x)})
    return data.bf.corr(method=method).log_bf10.item()


def trend(rng, effect):
    dose = np.repeat([0, 1, 10], [100, 20, 4])
    data = pd.DataFrame({"dose": dose, "ill": rng.random(124) < 0.03 + 0.08 * effect * dose})
    return data.bf.trend("dose", "ill").log_bf10


def logrank(rng, effect):
    arm = np.arange(104) < 4
    time = rng.exponential(np.exp(-3 * effect * arm))
    data = pd.DataFrame({"time": np.minimum(time, 0.2), "died": time < 0.2, "arm": arm})
    return data.bf.logrank("time", "died", "arm").log_bf10


def looks(rng, rates, per_day, prior, spread=0):
    """A look on each of 30 days. With a `spread`, each buyer spends a lognormal amount."""
    arm, day = np.indices((2, 30, per_day))[:2].reshape(2, -1)
    value = 1.0 * (rng.random(len(arm)) < np.take(rates, arm))
    if spread:
        value *= rng.lognormal(0, spread, len(arm))
    data = pd.DataFrame({"y": value, "arm": arm, "day": day})
    return data.bf.sequential(
        "y", "arm", "day", control=0, measure="ratio", prior=prior, interval=None
    ).log_bf10


def daily(rng, effect, rate, per_day, spread=0):
    rates = [rate, rate * (1 + effect)]
    return looks(rng, rates, per_day, smbf.Normal(0, 0.5), spread).max()


def difference_in_differences(rng, effect):
    import pyfixest

    unit, year = np.indices((30, 6)).reshape(2, -1)
    data = pd.DataFrame({"unit": unit, "year": year, "d": 1.0 * ((unit < 3) & (year >= 3))})
    data["y"] = rng.normal(size=(30, 6)).cumsum(axis=1).ravel() + 8 * effect * data.d
    fit = pyfixest.feols("y ~ d | unit + year", data, vcov={"CRV1": "unit"})
    return smbf.bf_from_model(fit, "d").log_bf10


DESIGNS = {
    "Poisson, 100 rows, variance 21 times the mean": overdispersed,
    "Poisson, the same on 15 rows": partial(overdispersed, rows=15),
    "Binomial GLM, 30 overdispersed groups": overdispersed_shares,
    "OLS, 1 treated of 20 clusters": partial(few_treated, treated=1, count=20, size=5),
    "OLS, 2 treated of 40 clusters": partial(few_treated, treated=2, count=40, size=5),
    "OLS, 3 treated of 50 clusters": partial(few_treated, treated=3, count=50, size=5),
    "OLS, HC1, 3 treated of 50 rows": partial(few_treated, treated=3, count=50, size=1),
    "OLS, 10 clusters, k = 5": few_clusters,
    "OLS, 12 by 8 crossed clusters": two_way,
    "pyfixest, 3 treated of 30 units over 6 years": difference_in_differences,
    "GEE, 12 clusters, k = 3 between them": gee,
    "MixedLM by REML, 8 groups, k = 3 between them": partial(mixed, reml=True),
    "MixedLM, the same by ML": partial(mixed, reml=False),
    "HAC, 100 periods, autocorrelation 0.8": partial(serial, rho=0.8),
    "HAC, autocorrelation 0.95": partial(serial, rho=0.95),
    "HAC, autocorrelation 0.9, k = 3": partial(serial, rho=0.9, k=3),
    "ARIMA, 30 periods, 2 lags": arima,
    "Logit, 100 rows, 30 slopes": partial(dense, kind="logit"),
    "Poisson, 100 rows, 50 events, 20 slopes": partial(dense, kind="poisson", k=20),
    "MNLogit, 90 rows, 3 classes, 10 slopes": partial(dense, kind="multinomial", rows=90, k=10),
    "Ordinal, 36 rows, 12 slopes": partial(dense, kind="ordinal", rows=36, k=12),
    "Cox, 50 rows, 30 events, 15 slopes": partial(dense, kind="cox", rows=50, k=15),
    "Cox, 10 clusters, k = 3": partial(cox, count=10),
    "Cox, 3 treated of 30 clusters": partial(cox, count=30, treated=3),
    "QuantReg, 50 rows, quantile 0.9, k = 3": quantile,
    "RLM, 20 rows, k = 5": robust,
    "Repeated measures, 20 by 8, epsilon 0.18": repeated,
    "Welch, 2 against 50": partial(welch, size=2),
    "Welch, 5 against 50": partial(welch, size=5),
    "Proportions of 1%, 20 against 2,000": rare_events,
    "Mann-Whitney, 5 against 40, Cauchy": partial(ranks, sizes=[5, 40], tied=False),
    "Mann-Whitney, 3 against 60, many ties": partial(ranks, sizes=[3, 60], tied=True),
    "Kruskal-Wallis, 3, 5 and 60, many ties": partial(ranks, sizes=[3, 5, 60], tied=True),
    "Wilcoxon, 15 pairs, Cauchy": partial(ranks_within, levels=2, tied=False),
    "Friedman, 15 by 5, many ties": partial(ranks_within, levels=5, tied=True),
    "Spearman, 40 rows, many ties": partial(rank_correlation, method="spearman"),
    "Kendall, the same": partial(rank_correlation, method="kendall"),
    "Trend, 100, 20 and 4 at each dose": trend,
    "Log-rank, 4 against 100": logrank,
    "30 daily looks, 0.5% convert, 200 a day": partial(daily, rate=0.005, per_day=200),
    "30 daily looks, skewed revenue, 200 a day": partial(daily, rate=0.05, per_day=200, spread=1.5),
}


def simulate(design, effect, runs, seed=0):
    """ln BF10 of at least `runs` studies. One that is refused has NaN."""
    rng, found = np.random.default_rng(seed), []
    while len(found) < runs:
        try:
            found += np.ravel(design(rng, effect)).tolist()
        except (ValueError, np.linalg.LinAlgError):
            found.append(np.nan)
    return np.array(found)
