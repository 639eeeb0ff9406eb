"""lifelines, against statsmodels and its own statistics."""

import lifelines
import numpy as np
import pytest
import statsmodels.formula.api as smf
from lifelines.datasets import load_rossi

import sm_bayesfactor as smbf
from tests.support import chi2_log_bf, close

TERMS = "fin + age + prio"


def cox(data, **options):
    return lifelines.CoxPHFitter().fit(
        data,
        "week",
        "arrest",
        formula=TERMS,
        fit_options={"precision": 1e-12, "r_precision": 1e-14},
        **options,
    )


@pytest.mark.parametrize("H", ["fin", "fin = 0, age = 0"])
def test_cox_equals_phreg(H):
    data = load_rossi()
    theirs = smf.phreg(f"week ~ {TERMS}", data, status="arrest", ties="efron").fit()
    expected = smbf.bf_from_model(theirs, H, test="wald")
    result = smbf.bf_from_model(cox(data), H)
    assert [result.log_bf10, result.n] == close([expected.log_bf10, 114], 1e-5)


def test_its_summary_and_the_hazard_ratio():
    fit = cox(load_rossi())
    table = smbf.bf_table(fit, by="coef")
    assert fit.summary.bf.add(result=fit).log_bf10.tolist() == close(table.log_bf10.tolist())
    assert fit.summary.bf.add(n=114).log_bf10.tolist() == close(table.log_bf10.tolist())
    wide = smbf.bf_from_model(fit, "fin", prior=smbf.Normal(0, 1000)).posterior
    assert np.exp(wide.median()) == close(fit.hazard_ratios_["fin"], 1e-6)


@pytest.mark.parametrize("name", ["Weibull", "LogNormal", "LogLogistic"])
def test_accelerated_failure_time(name):
    fit = getattr(lifelines, f"{name}AFTFitter")().fit(
        load_rossi(), "week", "arrest", formula=TERMS
    )
    z = fit.summary.z.xs("prio", level="covariate").item()
    assert smbf.bf_from_model(fit, "prio").log_bf10 == close(chi2_log_bf(z * z, 1, 114))
    assert sorted(smbf.bf_table(fit).index) == ["age", "fin", "prio"]
    assert "prio" in smbf.bf_summary_col([fit, cox(load_rossi())]).as_text()


def test_clusters_use_the_robust_errors():
    data = load_rossi().assign(site=lambda d: d.index % 12)
    fit = cox(data, cluster_col="site")
    result = smbf.bf_from_model(fit, "prio")
    assert result.log_bf10 == close(smbf.bf_from_t(fit.summary.z["prio"], 11, 12).log_bf10)
    with pytest.raises(ValueError, match="single coefficients"):
        smbf.bf_from_model(fit, "fin = 0, age = 0")


def test_refusals():
    with pytest.raises(TypeError, match="not fitted"):
        smbf.bf_table(lifelines.CoxPHFitter())
    with pytest.raises(ValueError, match="penalizer=0"):
        smbf.bf_table(lifelines.CoxPHFitter(penalizer=0.1).fit(load_rossi(), "week", "arrest"))
