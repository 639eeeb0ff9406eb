"""Is the site of a stomach cancer associated with blood group?

The analysis and the figure of Johnson (2005), "A Note on the Consistency and Interpretation of
Bayes Factors Based on Test Statistics". Data: White and Eisenberg (1959).
"""

import pandas as pd

import sm_bayesfactor  # noqa: F401  (registers .bf)

table = pd.DataFrame(
    [[104, 140, 52], [116, 117, 52], [28, 39, 11], [28, 12, 8]],
    index=pd.Index(["Pylorus and antrum", "Body and fundus", "Cardia", "Extensive"], name="site"),
    columns=pd.Index(["O", "A", "B or AB"], name="blood group"),
)
result = table.bf.chi2()
best = result.maximum()

print(table, result, sep="\n\n")
print("\nThe evidence over all alternatives; a larger c expects a smaller association:")
print(result.regions().round(1).to_string(index=False))
print(f"\nThe maximum is 2 ln BF10 = {best.two_log_bf10:.2f} at c = {best.prior.c:.0f}.")

result.plot().figure.savefig("stomach_cancer.png")
print("Saved stomach_cancer.png")
