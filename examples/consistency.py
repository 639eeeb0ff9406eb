"""Johnson's (2005) theorem, by simulation.

With c or tau* held fixed, BF10 goes to 0 under the null and to infinity under the alternative.
With the prior fitted to the data, or with tau = n tau* held fixed, it never goes to 0.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import sm_bayesfactor as smbf

rng = np.random.default_rng(2005)
n = np.geomspace(30, 100_000, 15).round().astype(int)
shape = (1000, len(n))


def medians(effect):
    """The median 2 ln BF10 at each n, for a fit of four equal cells and for a normal mean."""
    counts = rng.multinomial(n, (1 + effect * np.array([1, 1, -1, -1])) / 4, shape)
    chi2 = 4 * (counts**2).sum(axis=-1) / n - n
    f = n * rng.normal(effect, n**-0.5, shape) ** 2 / (rng.chisquare(n - 1, shape) / (n - 1))
    results = {
        "chi2, c fixed": smbf.bf_from_chi2(np.abs(chi2), 3, n, c=4),
        "F, tau* fixed": smbf.bf_from_f(f, 1, n - 1, n, tau_star=1),
        "F, tau fixed": smbf.bf_from_f(f, 1, n - 1, n, tau_star=10 / n),
        "chi2, EmpiricalBayes": smbf.bf_from_chi2(np.abs(chi2), 3, n, prior=smbf.EmpiricalBayes()),
    }
    columns = {name: np.median(result.two_log_bf10, axis=0) for name, result in results.items()}
    return pd.DataFrame(columns, index=pd.Index(n, name="n"))


figure, axes = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
for ax, title, effect in zip(axes, ["H0 true", "H1 true, effect 0.1"], [0, 0.1], strict=True):
    table = medians(effect)
    print(f"\nMedian 2 ln BF10, {title}:", table.iloc[::7].round(1).to_string(), sep="\n")
    table.plot(ax=ax, title=title, logx=True, style=["-", "--", "-.", ":"], legend=bool(effect))
    ax.set(ylabel="median 2 ln BF10", yscale="symlog" if effect else "linear")

figure.savefig("consistency.png")
print("Saved consistency.png")
