"""An A/B test in 1,000 segments, of which 20 really differ. The data are simulated."""

import numpy as np
import pandas as pd

import sm_bayesfactor  # noqa: F401  (registers .bf)

rng = np.random.default_rng(1)
visits = pd.DataFrame(
    {"segment": rng.integers(1000, size=10**6), "arm": rng.choice(["A", "B"], 10**6)}
)
lifted = (visits["segment"] < 20) & (visits["arm"] == "B")
visits["converted"] = rng.random(len(visits)) < 0.2 + 0.12 * lifted

result = visits.bf.chi2("arm", "converted", by="segment")
table = result.to_frame()
print(table["evidence"].value_counts(sort=False).to_string())

# Expecting an effect in one segment of fifty takes the place of a correction for many tests.
likely = result.posterior_probability(prior_odds=1 / 49) > 0.5
print()
for rule, chosen in {"p < 0.05": table["p_value"] < 0.05, "P(H1) > 0.5": likely}.items():
    print(f"{rule}: {chosen.sum()} segments, of which {chosen.iloc[:20].sum()} really differ")

table.nlargest(25, "log_bf10").bf.plot().figure.savefig("ab_segments.png")
print("Saved ab_segments.png")
