"""A pytest plugin: the names that examples in docstrings use, and plots without a screen."""

import os

import matplotlib
import matplotlib.pyplot as plt
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

matplotlib.use("agg")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # for the workers, which already share the cores


@pytest.fixture(autouse=True)
def _example_names(request, doctest_namespace, monkeypatch):
    """Pages of the manual get none: they must show their imports."""
    import sm_bayesfactor as smbf  # not at the top, which runs before coverage starts

    doctest_namespace.clear()
    if request.path.suffix == ".py":
        doctest_namespace.update(pd=pd, sm=sm, smf=smf, smbf=smbf)
    else:
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))  # they save figures
    yield
    plt.close("all")
