"""Tests of independence on raw or long data: one table, a table for each group, or strata."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sm_bayesfactor.analyses.counts.independence import Independence, independent
from sm_bayesfactor.core.base import Prior
from sm_bayesfactor.core.numerics.arrays import Floats, Ints, floats, label_at
from sm_bayesfactor.core.summaries.tables import Tables, pair_up
from sm_bayesfactor.display.wording import dropped_note, listing
from sm_bayesfactor.readers.columns import as_list, exact_names, get_column
from sm_bayesfactor.readers.crosstabs.cells import whole_counts
from sm_bayesfactor.readers.crosstabs.margins import refuse_total_level
from sm_bayesfactor.readers.labels import categories, groups, pairs_of
from sm_bayesfactor.readers.numbers import to_floats
from sm_bayesfactor.results.bayes_factor import BayesFactor

_MOST_CODES = 10  # a numeric column with no more whole values than this is taken as categorical


def read_counts(data: pd.DataFrame, counts: Hashable, labels: Sequence[Hashable]) -> Floats | None:
    """The counts of long data. They may be missing only in rows without labels."""
    if counts is None:
        return None
    values = to_floats(get_column(data, counts), f"Column {counts!r}")
    missing = np.flatnonzero(np.isnan(values))
    labelled = missing[groups(data.iloc[missing], labels)[0] >= 0]
    if labelled.size:
        raise ValueError(
            f"The count in row {label_at(data.index, labelled[0])} of column {counts!r} is "
            "missing. If nothing was observed there, fill it with 0."
        )
    return np.nan_to_num(
        whole_counts(values, lambda i: f"row {label_at(data.index, i)} of column {counts!r}")
    )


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
) -> BayesFactor:
    by, strata = as_list(by), as_list(strata)
    row, col, counts, *_ = exact_names(data, [row, col, counts, *by, *strata])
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
    if not strata:
        tables = Tables.tally(size, owner, rows, columns, weights)
        return choices.of_tables(tables, raw=True, n_dropped=dropped)
    table, table_group, _ = pair_up(owner, layer)
    unit = "observations in strata where both variables vary"
    choices = replace(choices, wording=replace(choices.wording, unit=unit))
    tables = Tables.tally(len(table_group), table, rows, columns, weights)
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
    if columns is None:
        names = [
            name for name, column in data.items() if name != counts and _is_categorical(column)
        ]
    pairs, index = pairs_of(data, names, against)
    used = list(dict.fromkeys(name for pair in pairs for name in pair))
    codes = {name: categories(data, name)[0] for name in used}
    weights = read_counts(data, counts, used)
    cells, dropped = [], []
    for number, (first, second) in enumerate(pairs):
        _, (rows, cols), kept, lost = _complete(weights, codes[first], codes[second])
        cell, row, col = pair_up(rows, cols)
        cells.append((np.full(len(row), number), row, col, np.bincount(cell, kept)))
        dropped.append(int(lost.sum()))
    table, row, col, count = (np.concatenate(part) for part in zip(*cells, strict=True))
    choices = Independence(c, prior, method, independent("one column", "the other"), index)
    tables = Tables.tally(len(pairs), table, row, col, count)
    return choices.of_tables(tables, raw=True, n_dropped=np.array(dropped))
