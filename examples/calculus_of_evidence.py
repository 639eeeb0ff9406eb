"""15 successes in 25 trials: is the probability one half?

The figures of Rastogi and Verma, "Bayes factor: A calculus of Evidence". Their K is BF01, their
M1 is H0, and their M2 is H1.
"""

import sm_bayesfactor as smbf


def show(title, result):
    print(f"\n{title}: {result.prior}")
    print(f"  marginal likelihoods: {result.models()['marginal_likelihood'].round(7).to_dict()}")
    print(f"  K = {result.bf01:.4f}")
    for scale in ("jeffreys", "kass-raftery-bf"):
        print(f"  {scale}: {result.evidence(scale)}")


flat = smbf.bf_from_binomial(15, 25)
show("Cases I and II, a uniform prior", flat)
print("\nWhat each model predicts:", flat.models().T.round(4), sep="\n")

# This uses the data twice, once to build the prior and once to judge it, so it flatters H1.
show("Case III, the posterior as the prior", smbf.bf_from_binomial(15, 25, prior=flat.posterior))

# The sound use of the same call: new data, judged by what the first study found.
show("A made-up replication with 64 of 100", smbf.bf_from_binomial(64, 100, prior=flat.posterior))

print("\nBF10 as a random variable, with a threshold of 3:", flat.calibration(3).round(3), sep="\n")
flat.plot_posterior().figure.savefig("calculus_of_evidence.png")
print("Saved calculus_of_evidence.png")
