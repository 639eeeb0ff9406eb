"""`logrank`: survival in two or more groups."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.analyses.defaults import effect_prior, is_directional, joint_prior
from sm_bayesfactor.analyses.labelling import Labelling
from sm_bayesfactor.analyses.reasons import first_reason
from sm_bayesfactor.core.base import Prior, Test
from sm_bayesfactor.core.hypotheses import Claims, Side
from sm_bayesfactor.core.inference.logrank import RiskTable
from sm_bayesfactor.core.likelihoods.hazards import Course, HazardRatio
from sm_bayesfactor.core.likelihoods.signed import Z
from sm_bayesfactor.core.likelihoods.statistics import COHEN_W, Chi2
from sm_bayesfactor.core.numerics.arrays import Bools, Floats, Ints, blanks, floats
from sm_bayesfactor.core.phrases import listing
from sm_bayesfactor.core.record import Details, Record
from sm_bayesfactor.readers.columns import as_list, exact_names
from sm_bayesfactor.readers.labels import groups
from sm_bayesfactor.readers.layout import Grouping, Layout
from sm_bayesfactor.readers.variables import durations, events

_MOST_GROUPS, _MOST_TESTS = 200, 2000
_TIES = "the log-rank test, with Efron's rule for ties in the hazard ratio"
_NEVER_TOGETHER = "no two groups are at risk together at any event"


def _claims(layout: Layout, strata: list[Hashable], side: Side) -> Claims:
    group = layout.arms.name
    within = f" within each level of {listing(strata)}" if strata else ""
    if layout.is_joint:
        return (
            f"the hazard is the same for every {group}{within}",
            f"the hazard depends on {group}{within}",
        )
    first, second = (f"{group} = {layout.labels_of(place)[0]}" for place in range(2))
    if len(layout.sets) > 1:
        first = f"each {group}"
    return side.claims(f"the hazard for {first}", f"that for {second}{within}", "equals")


def _risk_tables(
    layout: Layout, time: Floats, status: Floats, stratum: Ints, usable: Bools
) -> Iterator[RiskTable]:
    """One for each test, from the rows of its own arms."""
    for arms in layout.rows_of_tests(usable):
        rows = np.concatenate(arms)
        arm = np.repeat(np.arange(len(arms)), list(map(len, arms)))
        weights = layout.sizes[rows]
        yield RiskTable.of(
            time[rows], status[rows], arm, stratum=stratum[rows], weights=weights, arms=len(arms)
        )


def _hazard_ratio(tables: list[RiskTable], blank: Floats) -> HazardRatio:
    """Of the first of two arms against the second. `blank` is NaN where there is no test."""
    courses = [Course.of(*table.untied(), table.observed[0]) for table in tables]
    variance = floats([table.covariance[0, 0] for table in tables]) + blank
    return HazardRatio.of(courses, variance**-0.5)


def logrank(
    data: pd.DataFrame,
    duration: Hashable,
    event: Hashable,
    grouping: Grouping,
    *,
    strata: Any,
    prior: Prior | None,
    side: Side,
) -> Record:
    strata = as_list(strata, data)
    duration, event, *_ = exact_names(
        data, [duration, event, *strata, *grouping.keys(data), grouping.counts]
    )
    if grouping.group is None:
        raise ValueError("Name the column of groups, with group=.")
    layout = replace(grouping, several="joint", directional=is_directional(side, prior)).read(data)
    if len(layout.arms.labels) > _MOST_GROUPS or len(layout.cells) > _MOST_TESTS:
        raise ValueError(
            f"{layout.arms.name!r} has {len(layout.arms.labels)} groups, in {len(layout.cells)} "
            f"tests. The limits are {_MOST_GROUPS} groups and {_MOST_TESTS:,} tests."
        )
    time = durations(data, duration)
    status = events(data, event)
    stratum = groups(data, strata)[0]
    usable = ~np.isnan(time + status) & (stratum >= 0)
    tables = list(_risk_tables(layout, time, status, stratum, usable))
    chi2, df, is_capped = floats([table.statistic() for table in tables]).T
    observed = floats([table.observed for table in tables])
    sizes = layout.by_cell(layout.sizes * usable)
    n = observed.sum(axis=1) + blanks(chi2)
    outside = 1 - sizes.max(axis=1) / (sizes.sum(axis=1) + blanks(chi2))
    details = Details(sizes.sum(axis=1), reason=first_reason({_NEVER_TOGETHER: np.isnan(chi2)}))
    test: Test
    if layout.is_joint:
        test = Chi2(chi2, df, n)
        prior = joint_prior(prior, outside=outside)
    else:
        ratio = _hazard_ratio(tables, blanks(chi2))
        z = np.sign([one.observed[0] - one.expected[0] for one in tables]) * np.sqrt(chi2)
        test = Z(z, n, side=side, size=COHEN_W, effect=ratio)
        prior = effect_prior(prior, outside)
        n1, n2 = sizes.T.astype(int)
        details = replace(
            details, n1=n1, n2=n2, estimate=np.exp(ratio.estimate), std_error=ratio.std_error
        )
    has_ties = any(np.any(table.events > 1) for table in tables)
    names = np.where(is_capped, "log-rank, capped at its deviance", "log-rank").astype(object)
    topic = layout.topic(
        "survival",
        event,
        n=sizes,
        missing=layout.by_cell(layout.sizes * ~usable),
        events=observed,
        exposure=layout.by_cell(layout.sizes * np.where(usable, time, 0)),
    )
    topic = replace(topic, given=tuple(map(str, strata)), events=observed.sum(axis=1))
    labelling = Labelling.of(layout, topic, _claims(layout, strata, side), sizes.sum(axis=1))
    return labelling.record(
        test,
        prior,
        names,
        details,
        "events",
        phrase=_TIES,
        must_say=has_ties and not layout.is_joint,
    )
