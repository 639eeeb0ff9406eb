"""A trial: its Table 1, non-inferiority, a Cox model and a meta-analysis.

Data: the Veterans' Administration lung cancer trial, from Kalbfleisch and Prentice (1980), as
veteran in R's survival package. The margin and the two further studies are made up.
"""

from pathlib import Path

import pandas as pd
import statsmodels.formula.api as smf

import sm_bayesfactor as smbf

people = pd.read_csv(Path(__file__).parent / "data" / "veteran.csv")
people["arm"] = people["trt"].map({1: "standard", 2: "test"})
people["pretreated"] = people["prior"] > 0

baseline = people.bf.compare(["age", "karno", "pretreated", "celltype"], "arm", control="standard")
Path("trial.html").write_text(baseline.bf.style(caption="Table 1").to_html(), encoding="utf-8")
print(baseline[["estimate", "lower", "upper", "evidence"]].round(2).to_string(), end="\n\n")

# H0 is harm: 15 points more, or worse, of deaths within 20 days.
early = people.assign(died=people["time"] <= 20).groupby("arm")["died"].agg(["sum", "count"])
risk = smbf.bf_from_proportions(*early.loc["test"], *early.loc["standard"])
print(risk.interval_null(lower=0.15).report(), end="\n\n")

prior = smbf.Normal(0, 0.35)
cox = smf.phreg("time ~ arm + karno", people, status="status").fit()
own = smbf.bf_from_model(cox, "arm", prior=prior)
print(own.report(), end="\n\n")

studies = {
    "This trial": own,
    "Study A": smbf.bf_from_estimate(0.95, ci=(0.76, 1.19), ratio=True, prior=prior),
    "Study B": smbf.bf_from_estimate(1.04, ci=(0.88, 1.23), ratio=True, prior=prior),
}
pooled = smbf.bf_meta(studies)
print(pooled.report())
pooled.plot_forest().figure.savefig("trial.png")
print("Saved trial.html and trial.png")
