"""An A/B test with a sample-ratio check, several metrics and daily looks.

The data are simulated: 5% of visitors buy, and the new page lifts that by 6%.
"""

import numpy as np
import pandas as pd

import sm_bayesfactor as smbf

rng = np.random.default_rng(1)
size = 28 * 20_000
visits = pd.DataFrame({"day": rng.integers(1, 29, size), "arm": rng.choice(["new", "old"], size)})
visits["bought"] = rng.random(size) < np.where(visits["arm"] == "new", 0.053, 0.05)
visits["revenue"] = visits["bought"] * rng.lognormal(3, 1, size)
visits["pages"] = 1 + rng.poisson(3, size)

# For two equal arms, w = 0.01 is a split of 50.5 to 49.5.
split = visits["arm"].value_counts().bf.chi2().interval_null(upper=0.01)
print("Sample ratio:", split.report(), end="\n\n")

# Lifts of a few percent are what we expect: the prior is on the log of the ratio.
lift = smbf.Normal(0, 0.05)
metrics = visits.bf.compare(
    ["bought", "revenue", "pages"], "arm", control="old", measure="ratio", prior=lift
)
shown = ["mean old", "mean new", "median", "lower", "upper", "evidence"]
print(metrics[shown].round(3).to_string(), end="\n\n")

looks = visits.bf.sequential("bought", "arm", "day", control="old", measure="ratio", prior=lift)
print("BF10 first reached 10 on day", looks.index[looks["bf10"] >= 10][0])
ax = visits.bf.plot_sequential("bought", "arm", "day", control="old", measure="ratio", prior=lift)
ax.figure.savefig("ab_test.png")
print("Saved ab_test.png")
