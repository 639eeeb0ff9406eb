"""A trend across ordered doses: the linear-by-linear test of a table."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from sm_bayesfactor.analyses.defaults import cells_prior, is_directional
from sm_bayesfactor.core.base import Prior
from sm_bayesfactor.core.hypotheses import Side
from sm_bayesfactor.core.likelihoods.signed import Z
from sm_bayesfactor.core.likelihoods.statistics import W_OF_COUNTS
from sm_bayesfactor.core.numerics.arrays import Floats, floats
from sm_bayesfactor.core.phrases import dropped_note, listing
from sm_bayesfactor.core.record import Details, Record, Wording
from sm_bayesfactor.core.summaries.ranks import codes_of
from sm_bayesfactor.core.summaries.tables import Tables, takes_g2
from sm_bayesfactor.readers.columns import exact_names, get_column
from sm_bayesfactor.readers.crosstabs.long import read_counts, refuse_uncounted
from sm_bayesfactor.readers.labels import categories
from sm_bayesfactor.readers.outcomes import numbers_or_truths
from sm_bayesfactor.results.bayes_factor import BayesFactor


def _scores(data: pd.DataFrame, name: Hashable, *, directional: bool) -> Floats:
    """The labels' own numbers or, failing those, their order."""
    codes, levels = categories(data, name)
    scores, unread = numbers_or_truths(pd.Series(levels.tolist(), dtype=object))
    if unread.any() or not np.isfinite(scores).all():
        column = get_column(data, name)
        if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
            return np.where(codes < 0, np.nan, column.cat.codes)
        if len(levels) > 2 or directional:
            raise ValueError(
                f"Column {name!r} has labels with no order: {listing(map(repr, levels))}. Give "
                "them as numbers or booleans, or as pd.Categorical(values, order, ordered=True)."
            )
        scores = floats(np.arange(len(levels)))
    return floats(np.append(scores, np.nan)[codes])


def trend(
    data: pd.DataFrame,
    dose: Hashable,
    outcome: Hashable,
    *,
    counts: Hashable,
    prior: Prior | None,
    side: Side,
) -> BayesFactor:
    dose, outcome, counts = exact_names(data, [dose, outcome, counts])
    pair = np.array(
        [_scores(data, name, directional=is_directional(side, prior)) for name in (dose, outcome)]
    )
    given = read_counts(data, counts, [dose, outcome])
    weights = np.ones(len(data)) if given is None else given
    used = ~np.isnan(pair).any(axis=0) & (weights > 0)
    dropped, pair, weights = weights[~used].sum(), pair[:, used], weights[used]
    table = Tables.tally(
        1, np.zeros(len(weights), dtype=int), codes_of(pair[0]), codes_of(pair[1]), weights
    )
    if counts is None:
        refuse_uncounted(data, [dose, outcome], table)
    if np.isnan(table.df[0]):
        raise ValueError(
            f"No test is possible: {dose!r} and {outcome!r} must each have two levels with counts."
        )
    n, covariance = table.n[0], np.cov(pair, aweights=weights, ddof=0)
    r = covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])
    value, name = (n - 1) * r * r, "linear-by-linear z"
    if takes_g2(value, table.g2[0], "auto"):
        value, name = table.g2[0], f"{name}, capped at G2"
    test = Z(floats(np.sign(r) * np.sqrt(value)), n, side=side, size=W_OF_COUNTS)
    rising = {Side.BOTH: "rises or falls", Side.GREATER: "rises", Side.LESS: "falls"}[side]
    wording = Wording(
        name,
        f"{outcome} has no trend over {dose}",
        f"{outcome} {rising} with {dose}",
        notes=dropped_note(dropped),
    )
    details = Details(columns={"r": r, "n_dropped": int(dropped)})
    return BayesFactor(
        Record.of(test, cells_prior(prior, None, table.outside[0]), wording, None, details)
    )
