"""`ranktest`: Mann-Whitney, Wilcoxon, Kruskal-Wallis or Friedman, as the layout implies."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sm_bayesfactor.analyses.defaults import is_directional, means_prior, term_prior
from sm_bayesfactor.analyses.labelling import Labelling
from sm_bayesfactor.analyses.reasons import first_reason
from sm_bayesfactor.analyses.statistics import TWO_SAMPLES
from sm_bayesfactor.core.base import Prior, Test
from sm_bayesfactor.core.hypotheses import Claims, Side
from sm_bayesfactor.core.inference.ranks import RankStatistic, rank_statistic
from sm_bayesfactor.core.likelihoods.ranks import RANK_D, RANK_F, RankBiserial
from sm_bayesfactor.core.likelihoods.signed import Z
from sm_bayesfactor.core.likelihoods.statistics import Chi2
from sm_bayesfactor.core.numerics.arrays import blanks, floats
from sm_bayesfactor.core.record import Details, Record
from sm_bayesfactor.core.summaries.balance import balance
from sm_bayesfactor.readers.columns import as_list, exact_names
from sm_bayesfactor.readers.crosstabs.long import refuse_misread_counts
from sm_bayesfactor.readers.layout import Grouping, Layout
from sm_bayesfactor.readers.ranked import RankedColumn
from sm_bayesfactor.readers.variables import ordinals
from sm_bayesfactor.readers.wide import is_column, is_wide, regrouped
from sm_bayesfactor.results.bayes_factor import BayesFactor
from sm_bayesfactor.results.table import Part

_ALL_TIED = "all the values are tied, or too few are present"
_TENDENCY = {Side.BOTH: "above or below", Side.GREATER: "above", Side.LESS: "below"}


class _Kind(NamedTuple):
    name: str
    #: The column of its effect size, and what its n counts.
    effect: str
    counted: str


#: By whether the test is joint, and whether it is within subjects.
_KINDS = {
    (False, False): _Kind("Mann-Whitney", "rank_biserial", TWO_SAMPLES),
    (False, True): _Kind("Wilcoxon signed-rank", "rank_biserial", "pairs"),
    (True, False): _Kind("Kruskal-Wallis", "epsilon_squared", ""),
    (True, True): _Kind("Friedman", "kendalls_w", "subjects"),
}


def _claims(column: RankedColumn, mu: float, side: Side) -> Claims:
    layout = column.layout
    value, group = column.name, layout.arms.name
    if layout.is_joint:
        return (f"{value} ranks alike for every {group}", f"the ranks of {value} depend on {group}")
    if layout.sets.shape[1] == 1:
        first, second = str(value), f"{mu:.12g}"
    else:
        prefix = "" if column.was_wide else f"{value} for {group} = "
        first, second = (f"{prefix}{layout.labels_of(place)[0]}" for place in range(2))
        if len(layout.sets) > 1:
            first, second = f"{value} in the first group", "that in the second"
        second += f" plus {mu:.12g}" if mu else ""
    return (
        f"{first} tends to lie neither above nor below {second}",
        f"{first} tends to lie {_TENDENCY[side]} {second}",
    )


def _record(
    column: RankedColumn,
    index: pd.Index | None,
    *,
    paired: bool,
    mu: float = 0.0,
    prior: Prior | None,
    side: Side,
) -> Record:
    """All the layout's tests. Those whose pairing is not as `paired` says are left blank."""
    layout, sizes = column.layout, column.sizes
    statistics = [
        rank_statistic(arms, mu, column.coarseness) if arms.is_paired == paired else RankStatistic()
        for arms in column.compared
    ]
    chi2, df, effect, dispersion, is_capped = floats(statistics).T
    is_within = paired or sizes.shape[1] == 1
    kind = _KINDS[layout.is_joint, is_within]
    used = sizes.max(axis=1) if is_within else sizes.sum(axis=1)
    n = used + blanks(chi2)
    details = Details(
        columns={kind.effect: effect}, reason=first_reason({_ALL_TIED: np.isnan(chi2)})
    )
    test: Test
    if layout.is_joint:
        test = Chi2(chi2, df, n, RANK_F)
        prior = term_prior(prior, df, balance=balance(sizes), within=paired)
    else:
        if not is_within:
            n = sizes.prod(axis=1) / n
            details = replace(details, n1=sizes[:, 0].astype(int), n2=sizes[:, 1].astype(int))
        biserial = RankBiserial(effect, dispersion)
        z = np.sign(effect) * np.sqrt(chi2)
        test = Z(z, n, side=side, size=RANK_D, effect=biserial)
        prior = means_prior(prior)
        details = replace(details, estimate=effect, std_error=biserial.peak()[1])
    name = f"{kind.name} {test.notation.symbol}"
    names = np.where(is_capped, f"{name}, capped at G2", name).astype(object)
    topic = replace(column.topic, paired=paired)
    labelling = replace(Labelling.of(layout, topic, _claims(column, mu, side), used), index=index)
    counted = kind.counted if sizes.shape[1] > 1 else ""
    phrase = f"the {kind.name} test"
    return labelling.record(test, prior, names, details, counted, phrase=phrase, must_say=True)


def rank_tests(
    layout: Layout,
    data: pd.DataFrame,
    value: Hashable,
    index: pd.Index,
    *,
    prior: Prior | None,
    side: Side,
) -> list[Part]:
    """Each test of a layout, as the rows of a table: the paired ones, and the others."""
    column = RankedColumn.read(data, value, layout)
    parts = []
    for paired in np.unique(layout.paired).tolist():
        rows = np.flatnonzero(layout.paired == paired)
        record = _record(column, index, paired=paired, prior=prior, side=side)
        parts.append(Part(rows, record.row(rows, index[rows])))
    return parts


def ranktest(
    data: pd.DataFrame,
    value: Any,
    grouping: Grouping,
    *,
    paired_with: Hashable,
    mu: float,
    prior: Prior | None,
    side: Side,
) -> BayesFactor:
    if np.ndim(mu) or not np.isfinite(mu):
        raise ValueError(f"mu must be one finite number; got {mu}.")
    was_wide = paired_with is not None or is_wide(data, value)
    if was_wide:
        if any(is_column(data, name) for name in as_list(grouping.group, data)):
            raise ValueError(
                "Give group= for samples, or paired_with= or a list of columns for the same "
                "subjects, not both. For a test within each group, give by=."
            )
        columns = value if paired_with is None else [value, paired_with]
        long, grouping = regrouped(data, columns, grouping, ordinals)
        data, value = long.data, long.value
    exact_names(data, [value, *grouping.keys(data), grouping.counts])
    directional = is_directional(side, prior) or bool(mu)
    layout = replace(grouping, several="joint", directional=directional).read(data)
    column = RankedColumn.read(data, value, layout, was_wide=was_wide)
    if column.labels and (mu or grouping.group is None):
        raise ValueError(
            f"{column.name!r} holds ordered labels, so mu has no place among them. Test their "
            "numbers, as in column.cat.codes, with mu= as the middle one."
        )
    if grouping.subject is None:
        refuse_misread_counts(data, [value], grouping.keys(data), grouping.counts, are_ratings=True)
    paired = bool(layout.paired.any())
    has_two_arms = np.count_nonzero(layout.by_cell(layout.sizes), axis=1) > 1
    if paired and not layout.paired[has_two_arms].all():
        raise ValueError(
            "Some of these groups hold the same subjects, and others do not. Test the two kinds "
            "apart, or with pairwise(method='rank')."
        )
    return BayesFactor(_record(column, layout.index, paired=paired, mu=mu, prior=prior, side=side))
