"""Each function prints ratios to a peer that does the same job."""

import compileall
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pingouin as pg
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import anova_lm

import sm_bayesfactor as smbf
from tests.benchmarks.measure import best_times, peak_megabytes, report

PEER_CALLS = 500


def t_tests(size):
    rng = np.random.default_rng(0)
    return rng.normal(0, 2, size), rng.integers(10, 500, size)


def jzs(t, n, **options):
    return smbf.bf_from_t(t, n - 1, n, prior=smbf.JZS(), **options)


def priors():
    t, n = t_tests(100_000)
    few = list(zip(t[:PEER_CALLS].tolist(), n[:PEER_CALLS].tolist(), strict=True))
    peer, bulk, one_sided, single = best_times(
        lambda: [pg.bayesfactor_ttest(*pair) for pair in few],
        lambda: jzs(t, n),
        lambda: jzs(t, n, alternative="greater"),
        lambda: [jzs(*pair).bf10 for pair in few],
    )
    per_batch = peer / PEER_CALLS * len(t)
    report("100,000 JZS t tests: times faster than pingouin", per_batch / bulk, at_least=100)
    report("  one-sided: times faster than pingouin's two-sided", per_batch / one_sided)
    report("one JZS t test: time over pingouin's", single / peer, at_most=2)
    r = t / np.sqrt(t**2 + n - 2)
    for alternative, calls in (("two-sided", PEER_CALLS), ("greater", 50)):
        pairs = list(zip(r[:calls].tolist(), n[:calls].tolist(), strict=True))
        peer, bulk = best_times(
            lambda p=pairs, a=alternative: [pg.bayesfactor_pearson(*x, alternative=a) for x in p],
            partial(smbf.bf_from_r, r, n, alternative=alternative),
        )
        report(f"100,000 correlations, {alternative}: times faster", peer / calls * len(r) / bulk)
    million = t_tests(1_000_000)
    small, large = best_times(lambda: jzs(t, n), lambda: jzs(*million), repeats=3)
    report("a million JZS tests: time over that of 100,000", large / small)
    report("a million JZS tests: peak MB", peak_megabytes(lambda: jzs(*million)), at_most=300)
    table = [[100_000, 100_500], [99_500, 100_000]]
    for a in (1, 2):
        call = partial(smbf.bf_from_crosstab, table, prior=smbf.GunelDickey("hypergeometric", a))
        report(f"hypergeometric, 100,000 a cell, a = {a}: seconds", best_times(call)[0], at_most=1)


def tables():
    rng = np.random.default_rng(0)
    k, m = rng.integers(1, 8, 10**6), rng.integers(20, 500, 10**6)
    table = pd.DataFrame({"F": rng.f(k, m), "k": k, "m": m, "n": k + m + 1})
    ours, peer = best_times(
        lambda: table.bf.add(f="F", df_num="k", df_denom="m", n="n"),
        lambda: stats.f.sf(table.F, table.k, table.m),
    )
    report("add() on a million F: time over scipy.stats.f.sf", ours / peer, at_most=0.5)


IMPORTS = """
from time import perf_counter
start = perf_counter()
import pandas
peer = perf_counter()
import sm_bayesfactor
print((perf_counter() - start) / (peer - start))
"""


def imports():
    """Both in one fresh process, since start-up times differ widely between processes."""
    compileall.compile_dir(smbf.__path__[0], quiet=1)  # as an install does
    ratios = [float(subprocess.check_output([sys.executable, "-c", IMPORTS])) for _ in range(15)]
    report("import: time over pandas'", np.median(ratios), at_most=1.5)


def models():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(20_000, 46))).add_prefix("x")
    data[list("abcde")] = rng.choice(list("pqrs"), (20_000, 5))
    formula = "x0 ~ " + " + ".join(data.columns[1:])
    fit = smf.ols(formula, data).fit()
    ours, peer = best_times(
        lambda: smbf.bf_table(fit), lambda: anova_lm(smf.ols(formula, data).fit(), typ=2)
    )
    report("bf_table, 50 terms, 20,000 rows: time over fit + anova_lm", ours / peer, at_most=1)
    ours, peer = best_times(
        lambda: smbf.bf_from_ols(fit, "x1 = x2"),
        lambda: sm.OLS(fit.model.endog, fit.model.exog).fit(),
    )
    report("bf_from_ols on that model: time over the fit, from arrays", ours / peer, at_most=1)


def segments(rows, groups):
    rng = np.random.default_rng(0)
    columns = {"arm": rng.choice(["A", "B"], rows), "won": rng.random(rows) < 0.3}
    return pd.DataFrame({"segment": rng.integers(groups, size=rows), **columns})


def by_segment(data):
    return data.bf.chi2("arm", "won", by="segment")


def groups():
    data = segments(10**6, 10_000)
    ours, counting = best_times(
        lambda: by_segment(data), lambda: data.groupby(["segment", "arm", "won"]).size()
    )
    (loop,) = best_times(
        lambda: [
            stats.chi2_contingency(pd.crosstab(part.arm, part.won), correction=False)
            for _, part in data.groupby("segment")
        ],
        repeats=1,
    )
    report("10,000 tables, a million rows: times faster than a loop", loop / ours, at_least=100)
    report("  time over groupby.size", ours / counting, at_most=4)
    memory = peak_megabytes(lambda: by_segment(data))
    for rows, count in ((10**7, 10_000), (10**6, 100_000), (10**7, 100_000)):
        call = partial(by_segment, segments(rows, count))
        what = f"  {rows:,} rows in {count:,} groups:"
        report(f"{what} time over that", best_times(call, repeats=3)[0] / ours)
        report(f"{what} memory over that", peak_megabytes(call) / memory)
