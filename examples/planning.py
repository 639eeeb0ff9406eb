"""How many people does a two-group experiment need, to show an effect or to rule one out?"""

import sm_bayesfactor as smbf

for prior in (smbf.JZS(), smbf.Moment(0.5)):
    plan = smbf.TTestPlan(prior=prior, threshold=10, alternative="greater")
    print(f"\nAn 80% chance of a Bayes factor of 10, under {prior}:")
    for truth, effect in (("d = 0.5", 0.5), ("no effect", 0)):
        print(f"  {truth}: {plan.solve_power(effect_size=effect, power=0.8)} per group")

chances = plan.chances(effect_size=[0, 0.2, 0.5], nobs=[50, 150])
print(
    f"\nUnder {plan.prior}:",
    chances[["compelling", "misleading", "inconclusive"]].round(3),
    sep="\n",
)

plan.plot_power(0.5).figure.savefig("planning.png")
print("Saved planning.png")
