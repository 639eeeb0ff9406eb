"""Tests of independence on raw or long data: one table, a table for each group, or strata."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.analyses.counts.independence import Independence, independent
from sm_bayesfactor.core.base import Prior
from sm_bayesfactor.core.numerics.arrays import Floats, Ints, floats
from sm_bayesfactor.core.phrases import dropped_note, listing
from sm_bayesfactor.core.summaries.tables import Tables, pair_up
from sm_bayesfactor.readers.columns import as_list, exact_names
from sm_bayesfactor.readers.crosstabs.long import read_counts, refuse_uncounted
from sm_bayesfactor.readers.crosstabs.margins import refuse_total_level
from sm_bayesfactor.readers.labels import categories, groups, pairs_of
from sm_bayesfactor.results.bayes_factor import BayesFactor

_MOST_CODES = 10  # a numeric column with no more whole values than this is taken as categorical


def _complete(
    weights: Floats | None, *codes: Ints
) -> tuple[Any, list[Ints], Floats | None, Floats]:
    """Which rows lack a code; the codes and weights of the others; the weights of the first."""
    lacking = np.logical_or.reduce([code < 0 for code in codes])
    lost = floats(np.ones(np.count_nonzero(lacking)) if weights is None else weights[lacking])
    kept = ~lacking if lost.size else slice(None)
    return lacking, [code[kept] for code in codes], None if weights is None else weights[kept], lost


def chi2_of_columns(
    data: pd.DataFrame,
    row: Hashable,
    col: Hashable,
    *,
    counts: Hashable,
    by: Any,
    strata: Any,
    c: Any,
    prior: Prior | None,
    method: str,
    margins: bool | None,
    source: pd.DataFrame | None = None,
) -> BayesFactor:
    """Where `data` is a tally of raw rows, `source` has their columns."""
    by, strata = as_list(by), as_list(strata)
    row, col, counts, *others = exact_names(data, [row, col, counts, *by, *strata])
    (rows, row_levels), (columns, column_levels) = categories(data, row), categories(data, col)
    (group, index), (layer, layers) = groups(data, by), groups(data, strata)
    weights = read_counts(data, counts, [row, col, *by, *strata])
    if weights is not None and margins is None:
        for codes, levels in ((rows, row_levels), (columns, column_levels), (layer, layers)):
            refuse_total_level(codes, levels, weights)
    lacking, (owner, layer, rows, columns), weights, lost = _complete(
        weights, group, layer, rows, columns
    )
    size = 1 if index is None else len(index)
    dropped = np.bincount(group[lacking] + 1, lost, minlength=size + 1)[1:].astype(np.int64)
    wording = independent(row, col, f" within each level of {listing(strata)}" if strata else "")
    choices = Independence(c, prior, method, replace(wording, notes=dropped_note(lost)), index)
    table, table_group, _ = pair_up(owner, layer) if strata else (owner, np.arange(size), None)
    tables = Tables.tally(len(table_group), table, rows, columns, weights)
    if counts is None or source is not None:
        refuse_uncounted(data if source is None else source, [row, col, *others], tables)
    if not strata:
        return choices.of_tables(tables, raw=True, n_dropped=dropped)
    counted = "observations in strata where both variables vary"
    choices = replace(choices, wording=replace(choices.wording, counted=counted))
    return choices.of_strata(tables, table_group, n_dropped=dropped)


def _is_categorical(column: pd.Series) -> bool:
    if column.dtype.kind in "iuf":
        values = column.dropna().unique()
        return len(values) <= _MOST_CODES and bool(
            np.all(np.round(floats(values)) == floats(values))
        )
    return column.dtype.kind not in "mMc"


def associations(
    data: pd.DataFrame,
    columns: Any,
    *,
    against: Hashable,
    counts: Hashable,
    c: float | None,
    prior: Prior | None,
    method: str,
) -> BayesFactor:
    names, (counts,) = as_list(columns), exact_names(data, [counts])
    (against,), unsuited = exact_names(data, [against]), []
    if columns is None:
        names = [name for name in data.columns if name != counts]
        unsuited = [name for name in names if name != against and not _is_categorical(data[name])]
    pairs_of(data, [name for name in names if name not in unsuited], against)  # there must be one
    pairs, index = pairs_of(data, names, against)
    used = [
        name for name in dict.fromkeys(n for pair in pairs for n in pair) if name not in unsuited
    ]
    codes = {name: categories(data, name)[0] for name in used}
    weights = read_counts(data, counts, used)
    cells, dropped = [], []
    for number, (first, second) in enumerate(pairs):
        if first in unsuited or second in unsuited:
            dropped.append(0)
            continue
        _, (rows, cols), kept, lost = _complete(weights, codes[first], codes[second])
        cell, row, col = pair_up(rows, cols)
        cells.append((np.full(len(row), number), row, col, np.bincount(cell, kept)))
        dropped.append(int(lost.sum()))
    table, row, col, count = (np.concatenate(part) for part in zip(*cells, strict=True))
    choices = Independence(c, prior, method, independent("one column", "the other"), index)
    tables = Tables.tally(len(pairs), table, row, col, count)
    reasons = {
        f"{name!r} holds measurements or times; bin it, or name it in columns=": np.array(
            [name in pair for pair in pairs]
        )
        for name in unsuited
    }
    return choices.of_tables(tables, raw=True, excuses=reasons, n_dropped=np.array(dropped))
