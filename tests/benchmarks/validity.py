"""How often a true null gets BF10 >= K, which must be at most 1/K, and the power beside it."""

import os
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy import stats

import sm_bayesfactor as smbf
from tests.benchmarks.measure import report
from tests.designs import DESIGNS, looks, simulate

RUNS = int(os.environ.get("RUNS", "2000"))
K = np.array([10, 100, 1000])


def row(name):
    warnings.simplefilter("ignore")
    try:
        null, effect = simulate(DESIGNS[name], 0, RUNS), simulate(DESIGNS[name], 1, RUNS // 10)
    except ModuleNotFoundError as error:
        return f"| {name} | needs {error.name} |"
    counts = np.sum(null[:, None] >= np.log(K), axis=0)
    broken = stats.binom.sf(counts - 1, len(null), 1 / K) < 0.02
    shares = [
        f"{c / len(null):.4f}{' BROKEN' if b else ''}" for c, b in zip(counts, broken, strict=True)
    ]
    power, refused = np.mean(effect >= np.log(10)), np.isnan(null).mean()
    return f"| {name} | {' | '.join(shares)} | {power:.2f} | {refused:.2f} |"


def stops_for_h0(seed):
    path = looks(np.random.default_rng(seed), [0.05, 0.056], 1000, smbf.Normal(0, 0.1))
    crossed = path[path.abs() >= np.log(10)]
    return len(crossed) > 0 and crossed.iloc[0] < 0


def validity():
    """The environment's DESIGN keeps the designs whose name holds it."""
    names = [name for name in DESIGNS if os.environ.get("DESIGN", "") in name]
    print(
        f"| Design, {RUNS:,} runs | K = 10 | 100 | 1000 | Power | Refused "
        "|\n|---|---|---|---|---|---|"
    )
    with ProcessPoolExecutor() as pool:
        for line in pool.map(row, names):
            print(line, flush=True)
        share = np.mean(list(pool.map(stops_for_h0, range(RUNS // 4))))
    report("5.0% against 5.6%, 1,000 an arm a day: share that stop for H0", share, at_most=0.02)
