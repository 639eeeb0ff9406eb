"""Dask equals pandas, on a cluster of two worker processes."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import sm_bayesfactor as smbf
import sm_bayesfactor.dask
from tests.support import regression_data


@pytest.fixture(scope="module", autouse=True)
def _cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster):
        yield


@pytest.fixture(params=["text", "category"])
def frames(request):
    """Sorted so that partitions miss levels, and filtered so that some are empty."""
    data = regression_data(400).sort_values(["g", "h"], ignore_index=True)
    data = data.assign(y=data.y + 1e9, n=np.arange(400) % 4, row=np.arange(400))
    data.loc[::17, "h"], data.loc[::23, "y"], data.loc[::31, "g"] = None, np.nan, None
    lazy = dd.from_pandas(data, npartitions=20)
    if request.param == "category":
        data, lazy = (frame.astype({"g": "category", "h": "category"}) for frame in (data, lazy))
    return tuple(frame[(frame.row >= 40) & (frame.row < 370)] for frame in (data, lazy))


def assert_same(first, second):
    assert first.log_bf10.notna().any()
    assert list(first.index) == list(second.index)
    pd.testing.assert_frame_equal(
        first.reset_index(drop=True), second.reset_index(drop=True), rtol=1e-10
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"by": "cluster", "counts": "n"}, {"strata": "cluster"}, {"prior": smbf.GunelDickey()}],
)
def test_chi2(frames, options):
    assert_same(*(frame.bf.chi2("g", "h", **options).to_frame() for frame in frames))


@pytest.mark.parametrize(
    "options",
    [{"mu": 1e9}, {"group": "h", "by": ["g", "n"]}, {"paired_with": "x1", "mu": 1e9, "by": "g"}],
)
def test_ttest(frames, options):
    assert_same(*(frame.bf.ttest("y", **options).to_frame() for frame in frames))


def test_add_is_lazy_and_equals_pandas(frames):
    data, lazy = frames
    options = {"t": "x1", "df": 30, "n": "row", "prior": smbf.JZS()}
    added = lazy.bf.add(**options)
    new = list(added.columns[-5:])
    assert isinstance(added, dd.DataFrame)
    computed = added.compute()[new]
    assert computed.log_bf10.notna().any()
    assert computed.dtypes.equals(added.dtypes[new])
    pd.testing.assert_frame_equal(computed, data.bf.add(**options)[new], check_dtype=False)
    failing = lazy.bf.add(z="x1", n="x2")
    with pytest.raises(ValueError, match="above 0"):
        failing.compute()


def test_mistakes_are_refused_before_any_work(frames):
    lazy = frames[1]
    with pytest.raises(ValueError, match="no column 'nope'"):
        lazy.bf.chi2("g", "nope")
    with pytest.raises(ValueError, match="On Dask"):
        lazy.rename(columns={"x1": "F", "n": "df"}).bf.add()
    with pytest.raises(ValueError, match="On Dask"):
        lazy.bf.add(z="x1", n=np.ones(330))


LONG = pd.DataFrame({"arm": list("AABB"), "won": [1, 0, 1, 0], "n": [12, 30, 40, 11]})
BY_SEX = pd.concat([LONG.assign(sex="F"), LONG.assign(sex="M")], ignore_index=True)
DOSES = pd.DataFrame({"arm": list("ABC"), "won": [3, 9, 15], "n": 20})


@pytest.mark.parametrize(
    ("data", "counts", "message"),
    [
        (LONG, None, "counts='n'"),
        (LONG.rename(columns={"n": "Anzahl"}), None, "counts='Anzahl'"),
        (BY_SEX, None, "counts='n'"),
        (DOSES, "n", "seems to hold the events"),
        (BY_SEX.replace({"sex": {"M": "Total"}}), "n", "count twice"),
    ],
)
def test_misread_counts_are_refused_as_in_pandas(data, counts, message):
    for frame in (data, dd.from_pandas(data, npartitions=3)):
        with pytest.raises(ValueError, match=message):
            frame.bf.compare("won", "arm", counts=counts)
        with pytest.raises(ValueError, match=message):
            frame.bf.chi2("arm", "won", counts=counts)
