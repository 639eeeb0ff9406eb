"""A mixed design, from the data to its table, post-hoc tests and paragraph.

Data: the weights in grams of 50 chicks on four diets, from Crowder and Hand (1990), as ChickWeight
in R's datasets package.
"""

from pathlib import Path

import pandas as pd
import statsmodels.formula.api as smf

import sm_bayesfactor as smbf

chicks = pd.read_csv(Path(__file__).parent / "data" / "ChickWeight.csv")
chicks = chicks[chicks["Time"].isin([0, 6, 12, 18, 21])]

table = chicks.bf.anova("weight", between="Diet", within="Time", subject="Chick")
shown = ["statistic", "df_num", "df_denom", "partial_eta_squared", "evidence", "n_dropped"]
print(table[shown].round(2).to_string(), end="\n\n")

last = smf.ols("weight ~ C(Diet)", chicks[chicks["Time"] == 21]).fit()
pairs = smbf.bf_pairwise(last, "Diet")
print("Pairs of diets on day 21:")
print(pairs[["estimate", "lower", "upper", "bf10", "posterior_probability"]].round(2), end="\n\n")

orders = smbf.bf_hypotheses(last, ["1 < (2, 3, 4)", "1 = 2 = 3 = 4"], factor="Diet")
print(orders[["bf_complement", "posterior_probability"]].round(2), end="\n\n")

gain = smbf.bf_contrast(last, "Diet", {1: -1, 2: 1 / 3, 3: 1 / 3, 4: 1 / 3})
birth = chicks[chicks["Time"] == 0].bf.ttest("weight", "Diet", levels=(3, 4))
print(gain.report(), birth.interval_null(-1, 1, standardized=False).report())

pairs.bf.plot().figure.savefig("mixed_design.png")
print("Saved mixed_design.png")
